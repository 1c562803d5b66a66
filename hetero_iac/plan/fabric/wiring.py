"""Cabling a fabric automatically, around whatever the lock holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from hetero_iac.plan.fabric.design import Design, Headroom, Wired
from hetero_iac.plan.fabric.layout import assign_groups, lay_out
from hetero_iac.plan.fabric.sizing import Shape, Sizer, UnbuildableError, divide_up
from hetero_iac.plan.front_panel import Panel, Port, PortMap
from hetero_iac.plan.lock.records import Place
from hetero_iac.plan.model import End, Link, Nic, Position, Role, Switch
from hetero_iac.plan.shortfalls import OutOfPorts

# The lock's word for each of a shape's sizes. It has always called a core group a plane.
_LOCK_WORDS = {size: size.replace("_", "-") for size in Shape._fields} | {
    "cores_per_group": "cores-per-plane"
}


@dataclass(slots=True)
class _Cable:
    """A cable from a NIC or a lower switch. Its ports are the locked ones until it is wired."""

    nic: Nic | None
    lower: Switch | None
    upper: Switch
    lower_port: Port | None = None
    upper_port: Port | None = None


class _Attempt(NamedTuple):
    wired: Wired
    shape: Shape
    moves: int


def wire(design: Design) -> Wired | None:
    """Keep the locked sizes if that moves nothing; else take whichever sizes move the least."""
    planning, sizer = design.planning, Sizer(design)
    locked = {
        dimension: size
        for dimension, word in _LOCK_WORDS.items()
        if (size := planning.locked.sizes.get((design.name, word)))
    }
    attempts: list[_Attempt] = []
    for sizes in (locked, {}) if locked else ({},):
        try:
            attempts.append(_attempt(design, sizer, sizes))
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


def _attempt(design: Design, sizer: Sizer, sizes: Mapping[str, int]) -> _Attempt:
    host_ports = sizer.host_ports(sizes)
    groups, group_of = assign_groups(design, host_ports)
    shape = sizer.shape(host_ports, groups, sizes)
    tiers = lay_out(design, shape, groups)
    switches = {switch.name: switch for tier in tiers.values() for switch in tier.values()}
    cables = [
        *_host_cables(design, tiers[Role.LEAF], group_of),
        *_uplinks(design, shape, tiers),
    ]
    _allocate_ports(design, sizer, switches, cables)
    links = list(_links(design, cables))
    headroom = _headroom(design, sizer, shape, groups)
    return _Attempt(
        Wired(design, switches, links, headroom), shape, _count_moves(design, switches, links)
    )


def _host_cables(
    design: Design, leaves: Mapping[Place, Switch], group_of: Mapping[str, int]
) -> Iterator[_Cable]:
    rails = design.rails
    for host, nics in design.members.items():
        for nic in nics:
            leaf = leaves[group_of[host], nic.position % rails]
            locked = design.locked_nics.get((host, nic.interface))
            port = locked.port if locked and locked.leaf == leaf.name else None
            yield _Cable(nic, None, leaf, None, port)


def _uplinks(
    design: Design, shape: Shape, tiers: Mapping[Role, Mapping[Place, Switch]]
) -> Iterator[_Cable]:
    locked: dict[tuple[str, str], list[tuple[Port | None, Port | None]]] = defaultdict(list)
    for (lower_name, port), link in design.planning.locked.links.items():
        locked[lower_name, link.upper].append((port, link.port))
    for role, upper_role, count in (
        (Role.LEAF, Role.SPINE, shape.links_per_spine),
        (Role.SPINE, Role.CORE, shape.links_per_core),
    ):
        above = defaultdict(list)
        for upper in tiers.get(upper_role, {}).values():
            above[_mesh(upper.position, upper_role)].append(upper)
        for lower in tiers.get(role, {}).values():
            for upper in above[_mesh(lower.position, upper_role)]:
                kept = sorted(locked.get((lower.name, upper.name), ()))[:count]
                for lower_port, upper_port in kept + [(None, None)] * (count - len(kept)):
                    yield _Cable(None, lower, upper, lower_port, upper_port)


def _mesh(position: Position, upper_role: Role) -> tuple[int, int | None]:
    """A leaf joins every spine of its pod, and a spine every core of its core group."""
    return position.plane, position.pod if upper_role is Role.SPINE else position.core_group


def _allocate_ports(
    design: Design, sizer: Sizer, switches: Mapping[str, Switch], cables: list[_Cable]
) -> None:
    downlinks, uplinks = defaultdict(list), defaultdict(list)
    for cable in cables:
        downlinks[cable.upper.name].append(cable)
        if cable.lower:
            uplinks[cable.lower.name].append(cable)
    fit = cache(partial(_fit, sizer))  # most switches of a tier are cabled alike
    for name, switch in switches.items():
        up, down = uplinks[name], downlinks[name]
        kind = switch.role, switch.panel, switch.reserved
        locked = tuple(cable.lower_port for cable in up), tuple(cable.upper_port for cable in down)
        # If the locked ports leave no room for the rest, this switch is cabled afresh.
        ports = fit(*kind, *locked) or fit(*kind, (None,) * len(up), (None,) * len(down))
        if ports is None:
            origin = switch.origin_of("model")
            raise UnbuildableError(OutOfPorts(origin, name, switch.model.name, len(up) + len(down)))
        for cable, port in zip(up, ports[0], strict=True):
            cable.lower_port = port
        for cable, port in zip(down, ports[1], strict=True):
            cable.upper_port = port


def _fit(
    sizer: Sizer,
    role: Role,
    panel: Panel,
    reserved: frozenset[int],
    up: tuple[Port | None, ...],
    down: tuple[Port | None, ...],
) -> list[list[Port]] | None:
    """Finds ports for a switch's uplinks and downlinks, the wanted ones where possible."""
    port_map = PortMap(panel, reserved)
    sides = []
    for wanted, upward in ((up, True), (down, False)):
        offer = sizer.offer(role, panel, reserved, upward=upward) if wanted else None
        kept = [
            port if offer and port and port_map.claim(port, offer.speed, upward=upward) else None
            for port in wanted
        ]
        sides.append((kept, offer, upward))
    ports = []
    for kept, offer, upward in sides:
        missing = kept.count(None)
        free = port_map.take(offer, missing, upward=upward) if offer else []
        if len(free) < missing:
            return None
        fresh = iter(free)
        ports.append([port or next(fresh) for port in kept])
    return ports


def _links(design: Design, cables: list[_Cable]) -> Iterator[Link]:
    length_above = cache(design.length_above)
    for cable in cables:
        assert cable.upper_port
        if nic := cable.nic:
            speed, role, origin = design.spec.speed, Role.NODE, nic.origin
            lower_end = End(nic.device, nic.port, None, nic.lanes)
        else:
            assert cable.lower and cable.lower_port
            speed, role, origin = design.uplink_speed, cable.lower.role, cable.upper.origin
            lower_end = cable.lower.end(cable.lower_port, speed)
        yield Link(
            fabric=design.name,
            a=lower_end,
            b=cable.upper.end(cable.upper_port, speed),
            speed=speed,
            length=length_above(role),
            origin=origin,
            nic=nic,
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
