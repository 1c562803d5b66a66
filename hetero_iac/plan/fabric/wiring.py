"""Cabling a fabric automatically, around whatever the lock holds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from math import ceil
from typing import NamedTuple

from msgspec import Struct

from hetero_iac.plan.fabric.design import Design, Headroom, Wired
from hetero_iac.plan.fabric.groups import (
    Bundle,
    assign_groups,
    load_of,
    single_nodes,
    whole_domains_and_racks,
)
from hetero_iac.plan.fabric.layout import Slot, Tiers, lay_out
from hetero_iac.plan.fabric.ports import Plug, PortFinder
from hetero_iac.plan.fabric.room import suits_the_rest_of_the_spec
from hetero_iac.plan.fabric.sizing import Shape, Sizer, UnbuildableError, divide_up
from hetero_iac.plan.front_panel import Port
from hetero_iac.plan.model import End, Link, Nic, Position, Role, Switch
from hetero_iac.plan.model.fabric import max_shared_lanes
from hetero_iac.plan.shortfalls import OutOfPorts

# The lock's word for each of a shape's sizes. It has always called a core group a plane.
_LOCK_WORDS = {size: size.replace("_", "-") for size in Shape._fields} | {
    "cores_per_group": "cores-per-plane"
}


class _Cable(Struct):
    """A cable from a NIC or a lower switch. Its ports are the locked ones until it is wired."""

    nic: Nic | None
    lower: Switch | None
    upper: Switch
    lower_port: Port | None = None
    upper_port: Port | None = None
    joins_leaves: bool = False


class _Attempt(NamedTuple):
    wired: Wired
    shape: Shape
    moves: int


def wire(design: Design) -> Wired | None:
    """Keep the locked sizes if that moves nothing; else take whichever sizes move the least."""
    planning, sizer = design.planning, Sizer(design)
    cabler = _Cabler(design, sizer)
    locked = {
        dimension: size
        for dimension, word in _LOCK_WORDS.items()
        if (size := planning.locked.sizes.get((design.name, word)))
    }
    attempts: list[_Attempt] = []
    for sizes in (locked, {}) if locked else ({},):
        try:
            attempts.append(cabler.best_attempt(sizes))
        except UnbuildableError as error:
            if not sizes and not attempts:
                planning.record(error.shortfall)
                return None
        if attempts and not attempts[-1].moves:
            break
    wired, shape, _ = min(attempts, key=lambda attempt: attempt.moves)
    if changes := _changes_of_shape(locked, shape):
        planning.move_causes[design.origin] = f"the fabric has to change shape: {changes}"
    for dimension, size in shape._asdict().items():
        if size:
            planning.allocated.sizes[design.name, _LOCK_WORDS[dimension]] = size
    return wired


def _changes_of_shape(locked: Mapping[str, int], shape: Shape) -> str:
    return ", ".join(
        f"{dimension.replace('_', ' ')} {locked[dimension]} to {size}"
        for dimension, size in shape._asdict().items()
        if locked.get(dimension, size) != size
    )


class _Cabler:
    def __init__(self, design: Design, sizer: Sizer) -> None:
        self._design, self._sizer, self._ports = design, sizer, PortFinder(design, sizer)

    def best_attempt(self, sizes: Mapping[str, int]) -> _Attempt:
        """Groups hold whole NVLink domains and racks, unless that fails or moves a cable."""
        design, host_ports = self._design, self._sizer.host_ports(sizes)
        bundles = [] if design.spec.nodes_per_group else whole_domains_and_racks(design, host_ports)
        whole = []
        if any(len(bundle) > 1 for bundle in bundles):
            ports = {host_ports}
            if "host_ports" not in sizes:
                ports.add(self._ports_for_whole(bundles, host_ports))
            for count in sorted(ports):
                try:
                    whole.append(self._attempt(sizes, count, bundles))
                except UnbuildableError:
                    continue
        suitable = [a for a in whole if not a.moves and suits_the_rest_of_the_spec(a.wired)]
        if suitable:
            return min(suitable, key=_switches_at_full_size)
        plain = self._attempt(sizes, host_ports, single_nodes(design))
        # A fault that filling the groups does not cure either is no reason to split a domain.
        if plain.moves or not suits_the_rest_of_the_spec(plain.wired):
            return min((*whole, plain), key=lambda attempt: attempt.moves)
        return plain

    def _ports_for_whole(self, bundles: Sequence[Bundle], host_ports: int) -> int:
        """A group needs no uplinks for the ports that its usual bundles leave over."""
        design, per_node = self._design, self._sizer.ports_per_node
        nodes = max(len(design.members), design.spec.grow_to.nodes if design.spec.grow_to else 0)
        if nodes * per_node <= host_ports:
            return host_ports
        nodes_by_load = Counter[int]()
        for bundle in bundles:
            nodes_by_load[ceil(load_of(design, bundle))] += len(bundle)
        usual = max(nodes_by_load, key=lambda load: (nodes_by_load[load], load))
        return max(host_ports - host_ports % usual, *nodes_by_load, per_node)

    def _attempt(
        self, sizes: Mapping[str, int], host_ports: int, bundles: Sequence[Bundle]
    ) -> _Attempt:
        design, sizer = self._design, self._sizer
        has_ports = None
        if sizer.host_speeds.keys() - {design.spec.speed}:
            has_ports = partial(self._ports.group_has_ports, sizer.uplinks(host_ports, sizes))
        groups, group_of = assign_groups(design, host_ports, bundles, has_ports)
        shape = sizer.shape(host_ports, groups, sizes)
        tiers = lay_out(design, shape, groups)
        switches = {switch.name: switch for tier in tiers.values() for switch in tier.values()}
        cables = [*self._host_cables(tiers[Role.LEAF], group_of), *self._uplinks(shape, tiers)]
        self._allocate_ports(switches, cables)
        links = list(_links(design, cables))
        wired = Wired(design, switches, links, _headroom(design, sizer, shape, groups))
        return _Attempt(wired, shape, _count_moves(design, switches, links))

    def _host_cables(
        self, leaves: Mapping[Slot, Switch], group_of: Mapping[str, int]
    ) -> Iterator[_Cable]:
        for host, nics in self._design.members.items():
            for nic in nics:
                leaf = leaves[nic.plane, (group_of[host], nic.rail)]
                yield _Cable(nic, None, leaf, None, self._ports.locked_port(nic, leaf.name))

    def _uplinks(self, shape: Shape, tiers: Tiers) -> Iterator[_Cable]:
        if count := self._design.spec.leaf_links:
            leaves = list(tiers[Role.LEAF].values())
            for first, second in zip(leaves[::2], leaves[1::2], strict=True):
                yield from self._between(first, second, count)
        for role, upper_role, count in (
            (Role.LEAF, Role.SPINE, shape.links_per_spine),
            (Role.SPINE, Role.CORE, shape.links_per_core),
        ):
            above = defaultdict(list)
            for upper in tiers.get(upper_role, {}).values():
                above[_mesh(upper.position, upper_role)].append(upper)
            for lower in tiers.get(role, {}).values():
                for upper in above[_mesh(lower.position, upper_role)]:
                    yield from self._between(lower, upper, count)

    def _between(self, lower: Switch, upper: Switch, count: int) -> Iterator[_Cable]:
        kept = self._ports.locked_links.get((lower.name, upper.name), ())
        for index in range(count):
            lower_port, upper_port = kept[index] if index < len(kept) else (None, None)
            yield _Cable(None, lower, upper, lower_port, upper_port, lower.role is upper.role)

    def _allocate_ports(self, switches: Mapping[str, Switch], cables: list[_Cable]) -> None:
        lower_ends, upper_ends = defaultdict(list), defaultdict(list)
        for cable in cables:
            upper_ends[cable.upper.name].append(cable)
            if cable.lower:
                lower_ends[cable.lower.name].append(cable)
        speed, plug = self._design.uplink_speed, cache(Plug)
        for name, switch in switches.items():
            up, down = lower_ends[name], upper_ends[name]
            plugs = (
                *[plug(True, speed, cable.lower_port) for cable in up],
                *[
                    plug(c.joins_leaves, c.nic.speed if c.nic else speed, c.upper_port)
                    for c in down
                ],
            )
            find = partial(self._ports.find, switch.role, switch.panel, switch.reserved)
            ports = find(plugs)
            if ports is None:  # the locked ports leave no room, so this switch is cabled afresh
                ports = find(tuple(Plug(plug.upward, plug.speed) for plug in plugs))
            if ports is None:
                origin = switch.origin_of("model")
                raise UnbuildableError(OutOfPorts(origin, name, switch.model.name, len(plugs)))
            for cable, port in zip(up, ports[: len(up)], strict=True):
                cable.lower_port = port
            for cable, port in zip(down, ports[len(up) :], strict=True):
                cable.upper_port = port


def _switches_at_full_size(attempt: _Attempt) -> int:
    wired = attempt.wired
    return len(wired.switches) + wired.headroom.switches * wired.design.spec.planes


def _mesh(position: Position, upper_role: Role) -> tuple[int, int | None]:
    """A leaf joins every spine of its pod, and a spine every core of its core group."""
    return position.plane, position.pod if upper_role is Role.SPINE else position.core_group


def _links(design: Design, cables: list[_Cable]) -> Iterator[Link]:
    length_above, uplink_speed = cache(design.length_above), design.uplink_speed
    for cable in cables:
        assert cable.upper_port
        if nic := cable.nic:
            speed, role, origin = nic.speed, Role.NODE, nic.origin
            lower_end = End(nic.device, nic.port, None, nic.lanes)
        else:
            assert cable.lower and cable.lower_port
            speed, role, origin = uplink_speed, cable.lower.role, cable.upper.origin
            lower_end = cable.lower.end(cable.lower_port, speed)
        upper_end = cable.upper.end(cable.upper_port, speed)
        yield Link(
            fabric=design.name,
            a=lower_end,
            b=upper_end,
            speed=speed,
            lanes=max_shared_lanes(lower_end.lanes, upper_end.lanes),
            length=length_above(role),
            origin=origin,
            nic=nic,
            joins_leaves=cable.joins_leaves,
        )


def _count_moves(design: Design, switches: Mapping[str, Switch], links: list[Link]) -> int:
    """Counts the locked cables that an attempt would move, by which attempts are compared."""
    if not design.locked_nics and not design.planning.locked.links:
        return 0
    moves, uplinks = 0, {}
    for link in links:
        if not link.nic:
            uplinks[link.a.device, link.a.position] = link.b.device, link.b.position
            continue
        locked = design.locked_nics.get((link.nic.host, link.nic.interface))
        if locked and (locked.leaf, locked.port) != (link.b.device, link.b.position):
            moves += 1
    for (lower, port), was in design.planning.locked.links.items():
        both_remain = lower in switches and was.upper in switches
        if both_remain and uplinks.get((lower, port)) != (was.upper, was.port):
            moves += 1
    return moves


def _headroom(design: Design, sizer: Sizer, shape: Shape, groups: list[int]) -> Headroom:
    if not design.spec.grow_to:
        return Headroom()
    if design.spec.leaf_links:
        return Headroom(nics=design.nics_to_come)
    all_groups = sizer.groups_at_full_size(shape.host_ports, len(groups))
    leaves = (all_groups - len(groups)) * design.rails
    pods = 0
    if per_pod := shape.groups_per_pod:
        pods = max(0, divide_up(all_groups, per_pod) - len({group // per_pod for group in groups}))
    return Headroom(
        switches=leaves + pods * shape.spines,
        asns=leaves + pods,
        uplinks=shape.spines
        * (leaves * shape.links_per_spine + pods * shape.cores_per_group * shape.links_per_core),
        nics=design.nics_to_come,
    )
