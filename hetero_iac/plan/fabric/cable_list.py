"""A fabric as its cable list has it. This reads the list; rules judge the result."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from hetero_iac.diagnostics import Origin, quoted
from hetero_iac.plan.disjoint_sets import DisjointSets
from hetero_iac.plan.fabric.design import Design, Headroom, Wired, port_examples
from hetero_iac.plan.fabric.listed_names import ListedNames
from hetero_iac.plan.fabric.rails import LEAVES_IN_A_PAIR
from hetero_iac.plan.front_panel import LANE_COUNTS, Port
from hetero_iac.plan.lock.records import Lock
from hetero_iac.plan.model import End, Link, Nic, Position, Role, Switch
from hetero_iac.plan.model.fabric import max_shared_lanes
from hetero_iac.plan.shortfalls import (
    CageConflict,
    NoSuchPort,
    SpeedNotCarried,
    SplitLinkAddresses,
    StrayCable,
    WrongSwitchCount,
)
from hetero_iac.spec.cables import Cable
from hetero_iac.values.network import LinkAddresses

_HEIGHT = {Role.NODE: 0, Role.LEAF: 1, Role.SPINE: 2, Role.CORE: 3}
_MAX_GUESSES = 64  # matching names is slow
_ANY_LANES = frozenset(LANE_COUNTS)


class _Plug(Struct):
    """One end of a row. On a switch, `readings` narrows down to the port that its name means."""

    device: str
    port: str
    address: int | None
    origin: Origin
    """The origin is the cell of the list that names the port."""
    role: Role
    switch: Switch | None = None
    nic: Nic | None = None
    readings: list[Port] | None = None

    def lanes(self, speed: int) -> frozenset[int]:
        """Lists every lane count at which this end might run."""
        if not self.switch or not self.readings:
            return (self.nic and self.nic.lanes) or _ANY_LANES
        panel = self.switch.panel
        return frozenset[int]().union(
            *(panel.lanes(port.cage, port.ways, speed) for port in self.readings)
        )


class _Row(Struct):
    lower: _Plug
    upper: _Plug
    speed: int
    cable: Cable
    origin: Origin


def follow_cable_list(design: Design) -> Wired | None:
    if (switches := _switches(design)) is None:
        return None
    reader = _Reader(design, switches)
    rows = list(reader.rows())
    _settle_splits(design, rows)
    links = [_link(design, row) for row in rows]
    switches = _with_rails_and_pods(design, switches, links)
    return Wired(
        design, switches, links, Headroom(nics=design.nics_to_come), frozenset(reader.in_doubt)
    )


def _switches(design: Design) -> dict[str, Switch] | None:
    switches: dict[str, Switch] = {}
    for role, level in design.levels.items():
        if not level.given:
            reason = "a cable list needs the tier's `names` or `count`"
            design.planning.record(WrongSwitchCount(level.origin, role.value, 0, 1, 1, reason))
            return None
        names = level.spec.names or [
            name
            for plane in range(level.planes)
            for name in islice(design.generated_names(role, plane), level.given)
        ]
        for index, name in enumerate(names):
            if name in switches:
                design.planning.declare("device", name, switches[name].origin)
                design.planning.declare("device", name, level.given_origin)
                return None
            position = _position_by_order(design, role, *divmod(index, level.given))
            switches[name] = design.switch(role, name, position)
    return switches


def _position_by_order(design: Design, role: Role, plane: int, index: int) -> Position:
    """The order of a tier's names gives a first position, which the cables then correct."""
    if role is Role.LEAF:
        group, rail = divmod(index, design.rails)
        return Position(plane=plane, pod=0, group=group, rail=rail)
    if role is Role.SPINE:
        return Position(plane=plane, pod=0, core_group=index)
    return Position(plane=plane, core_group=0, rank=index)


class _Reader:
    def __init__(self, design: Design, switches: dict[str, Switch]) -> None:
        self._design, self._switches = design, switches
        self._names = ListedNames(design, switches)
        self.in_doubt: set[str] = set()

    def rows(self) -> Iterator[_Row]:
        design = self._design
        for index, cable in self._own_cables():
            origin = (*design.origin, "cables", index)
            a = self._plug(cable.a_device, cable.a_port, cable.a_address, origin, "a")
            b = self._plug(cable.b_device, cable.b_port, cable.b_address, origin, "b")
            if not a or not b:
                self._doubt(cable)
                continue
            lower, upper = sorted((a, b), key=lambda plug: _HEIGHT[plug.role])
            if self._joins_a_pair(a, b):
                order = list(self._switches)  # which a rename does not change
                lower, upper = sorted((a, b), key=lambda plug: order.index(plug.device))
            elif _HEIGHT[upper.role] - _HEIGHT[lower.role] != 1:
                design.planning.record(StrayCable(origin, (a.device, b.device), (a.role, b.role)))
                self._doubt(cable)
                continue
            usual = lower.nic.speed if lower.nic else design.uplink_speed
            yield _Row(lower, upper, cable.speed or usual, cable, origin)

    def _own_cables(self) -> list[tuple[int, Cable]]:
        cables = list(enumerate(self._design.spec.cables or ()))
        waived = {waiver.rule for waiver in self._design.planning.spec.waivers}
        uses_reserved_ports = "reserved-port-cabled" in waived
        own = [
            (index, cable)
            for index, cable in cables
            if not self._names.is_foreign(cable) or (uses_reserved_ports and self._is_uplink(cable))
        ]
        return own or cables  # a list with none is the wrong one, and its names show why

    def _is_uplink(self, cable: Cable) -> bool:
        names = map(self._names.device, (cable.a_device, cable.b_device))
        a, b = map(self._switches.get, names)
        return bool(a and b and abs(_HEIGHT[a.role] - _HEIGHT[b.role]) == 1)

    def _joins_a_pair(self, a: _Plug, b: _Plug) -> bool:
        """Two leaves may be cabled to each other where they are the whole of their plane."""
        levels = self._design.levels
        is_pair = Role.SPINE not in levels and levels[Role.LEAF].given == LEAVES_IN_A_PAIR
        return is_pair and a.role is b.role is Role.LEAF and a.device != b.device

    def _doubt(self, cable: Cable) -> None:
        known = self._names.known
        for name in map(self._names.device, (cable.a_device, cable.b_device)):
            if name in known:
                self.in_doubt.add(name)
            elif len(self.in_doubt) < _MAX_GUESSES:
                self.in_doubt.update(get_close_matches(name, known, n=8, cutoff=0.75))

    def _plug(
        self, device: str, port: str, address: int | None, row: Origin, side: str
    ) -> _Plug | None:
        planning = self._design.planning
        device = self._names.device(device)
        kind = f"device on the fabric {self._design.name}"
        if not planning.exists(self._names.known, kind, device, (*row, f"{side}_device")):
            return None
        origin = (*row, f"{side}_port")
        if switch := self._switches.get(device):
            if not (readings := switch.panel.readings(port)):
                examples = port_examples(switch.panel)
                planning.record(NoSuchPort(origin, device, switch.model.name, port, examples))
                port = port if port.isprintable() else quoted(port)  # other findings print it
            return _Plug(device, port, address, origin, switch.role, switch, None, readings)
        if not (nic := self._names.nic(device, port)):
            planning.record(NoSuchPort(origin, device, None, port, list(self._names.nics[device])))
            return None
        return _Plug(nic.device, nic.port, address, origin, Role.NODE, None, nic)


def _settle_splits(design: Design, rows: list[_Row]) -> None:
    """Chooses for each cage a split that suits all its cables: the locked one, else the least."""
    cages = defaultdict(list)
    locked_splits, kept_splits = _locked_splits(design.planning.locked), {}
    for row in rows:
        for plug, peer in ((row.lower, row.upper), (row.upper, row.lower)):
            if plug.switch and plug.readings:
                wanted = frozenset({row.cable.lanes}) if row.cable.lanes else peer.lanes(row.speed)
                cage = plug.readings[0].cage
                cages[plug.device, cage].append((plug, row.speed, wanted))
                far_device = peer.nic.host if peer.nic else peer.device
                if ways := locked_splits.get((plug.device, cage, far_device)):
                    kept_splits[plug.device, cage] = ways
    for (switch, cage), uses in cages.items():
        _settle_cage(design, cage, uses, kept_splits.get((switch, cage)))


def _locked_splits(lock: Lock) -> dict[tuple[str, int, str], int]:
    """Gives the ways that a cage is split, by its switch, its number and a device cabled to it."""
    splits = {
        (nic.leaf, nic.port.cage, host): nic.port.ways for (host, _), nic in lock.nics.items()
    }
    for (lower, port), link in lock.links.items():
        splits[lower, port.cage, link.upper] = port.ways
        splits[link.upper, link.port.cage, lower] = link.port.ways
    return splits


def _settle_cage(
    design: Design,
    cage: int,
    uses: list[tuple[_Plug, int, frozenset[int]]],
    locked_ways: int | None,
) -> None:
    switch = uses[0][0].switch
    assert switch
    panel = switch.panel
    plugs = [plug for plug, _, _ in uses]
    options = [{port.ways for port in plug.readings or ()} for plug in plugs]
    # Names that rule each other out are the fault, whatever their speeds.
    by_speed = uses if set.intersection(*options) else []
    for index, (plug, speed, _) in enumerate(by_speed):
        ways = {port.ways for port in plug.readings or () if panel.lanes(cage, port.ways, speed)}
        if not ways:
            design.planning.record(SpeedNotCarried(plug.origin, panel.model, speed, plug.port))
        options[index] = ways
    shared = set.intersection(*filter(None, options)) if any(options) else set()
    if any(options) and not shared:
        ports = list(dict.fromkeys(plug.port for plug in plugs))
        design.planning.record(CageConflict(plugs[-1].origin, switch.name, ports, plugs[0].origin))

    def merit(ways: int) -> tuple[bool, bool, bool, int]:
        agrees = all(panel.lanes(cage, ways, speed) & wanted for _, speed, wanted in uses)
        return agrees, ways == locked_ways, not panel.splits(cage)[ways].restricted, -ways

    best = max(shared, key=merit, default=None)
    for plug, _, _ in uses:
        plug.readings = [port for port in plug.readings or () if port.ways == best]


def _link(design: Design, row: _Row) -> Link:
    lower, upper = row.lower, row.upper
    addresses = LinkAddresses.of(lower.address)
    if upper.address is not None:
        if addresses is None:
            addresses = LinkAddresses(upper.address).reversed()
        elif addresses.remote != upper.address:
            origin = (*row.origin, "b_address")
            design.planning.record(SplitLinkAddresses(origin, (addresses.local, upper.address)))
    lower_end, upper_end = _end(lower, row), _end(upper, row)
    return Link(
        fabric=design.name,
        a=lower_end,
        b=upper_end,
        speed=row.speed,
        lanes=max_shared_lanes(lower_end.lanes, upper_end.lanes),
        length=row.cable.length or design.length_above(lower.role),
        origin=row.origin,
        nic=lower.nic,
        addresses=addresses,
        joins_leaves=lower.role is upper.role,
    )


def _end(plug: _Plug, row: _Row) -> End:
    if plug.switch and plug.readings:
        end = plug.switch.end(plug.readings[0], row.speed)
    else:
        lanes = plug.nic.lanes if plug.nic and row.speed == plug.nic.speed else None
        end = End(plug.device, plug.port, None, lanes)
    if row.cable.lanes and row.cable.lanes in (end.lanes or _ANY_LANES):
        return replace(end, lanes=frozenset({row.cable.lanes}))
    return end


def _with_rails_and_pods(
    design: Design, switches: dict[str, Switch], links: list[Link]
) -> dict[str, Switch]:
    """A leaf's rail is that of most of its NICs; a pod is what leaves and spines join."""
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    pods = DisjointSets()
    for link in links:
        if link.nic:
            votes[link.b.device][link.nic.rail] += 1
        elif switches[link.b.device].role is Role.SPINE:
            pods.union(link.a.device, link.b.device)
    pod_numbers: dict[int, dict[str, int]] = defaultdict(dict)
    taken_by_plane: dict[int, Counter[tuple[Role, int]]] = defaultdict(Counter)
    placed = {}
    for name, switch in switches.items():
        position = switch.position
        numbers, taken = pod_numbers[position.plane], taken_by_plane[position.plane]
        if Role.CORE in design.levels and position.pod is not None:
            position = replace(position, pod=numbers.setdefault(pods[name], len(numbers)))
        if switch.role is Role.LEAF:
            # The order of the names breaks a tie, as when one of two nodes is cross-cabled.
            tally = votes[name]
            rail = max(range(design.rails), key=lambda rail: (tally[rail], rail == position.rail))
            position = replace(position, group=taken[Role.LEAF, rail], rail=rail)
            taken[Role.LEAF, rail] += 1
        elif position.pod is not None:
            pod = position.pod
            position = replace(position, core_group=taken[Role.SPINE, pod])
            taken[Role.SPINE, pod] += 1
        placed[name] = replace(switch, position=position)
    return placed
