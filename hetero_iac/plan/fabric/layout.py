"""Which group each node is in, and which switch stands in each place."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, islice

from hetero_iac.plan.fabric.design import Design
from hetero_iac.plan.fabric.sizing import Shape, UnbuildableError, divide_up
from hetero_iac.plan.lock.records import Place
from hetero_iac.plan.model import Position, Role, Switch
from hetero_iac.plan.shortfalls import WrongSwitchCount


def assign_groups(design: Design, host_ports: int) -> tuple[list[int], dict[str, int]]:
    """Gives the groups, and each node's. Locked nodes stay; the rest fill the first with room."""
    leaf, rails = design.levels[Role.LEAF], design.rails
    by_count = design.spec.nodes_per_group
    capacity = by_count or host_ports
    weights = {
        host: 1 if by_count else divide_up(len(nics), rails)
        for host, nics in design.members.items()
    }
    locked = _locked_groups(design)
    fixed = None
    if leaf.given:
        in_use = sorted(set(locked.values()))
        standing = sorted({group for group, _ in _locked_names(design, Role.LEAF)})
        preferred = [group for group in in_use if group in standing] + standing + in_use
        fixed = _pick(leaf.given // rails, preferred)
    load, group_of = Counter[int](), {}
    for host, group in locked.items():
        if load[group] + weights[host] <= capacity and (fixed is None or group in fixed):
            group_of[host] = group
            load[group] += weights[host]
    groups = sorted(load if fixed is None else fixed)
    with_room = [group for group in groups if load[group] < capacity]
    unused = (group for group in count() if group not in groups)
    for host, weight in weights.items():
        if host in group_of:
            continue
        found = next((group for group in with_room if load[group] + weight <= capacity), None)
        if found is None:
            found = next(unused)
            groups.append(found)
            with_room.append(found)
        group_of[host] = found
        load[found] += weight
        if load[found] == capacity:
            with_room.remove(found)
    if leaf.given and leaf.given != len(groups) * rails:
        least = max(1, len(+load)) * rails
        reason = (
            f"{rails} for each group of up to {capacity // max(weights.values(), default=1)} nodes"
        )
        raise UnbuildableError(
            WrongSwitchCount(leaf.given_origin, "leaf", leaf.given, least, rails, reason)
        )
    return sorted(groups) or [0], group_of


def lay_out(design: Design, shape: Shape, groups: list[int]) -> dict[Role, dict[Place, Switch]]:
    per_pod = shape.groups_per_pod
    pod_of = {group: group // per_pod if per_pod else 0 for group in groups}
    locked_spines, locked_cores = (_locked_names(design, role) for role in (Role.SPINE, Role.CORE))
    core_groups = _pick(shape.spines, sorted(core_group for _, core_group in locked_spines))
    ranks = _pick(shape.cores_per_group, sorted(rank for _, rank in locked_cores))
    positions = {
        Role.LEAF: [
            Position(pod=pod_of[group], group=group, rail=rail)
            for group in groups
            for rail in range(design.rails)
        ],
        Role.SPINE: [
            Position(pod=pod, core_group=core_group)
            for pod in sorted(set(pod_of.values()))
            for core_group in core_groups
        ],
        Role.CORE: [
            Position(core_group=core_group, rank=rank)
            for core_group in core_groups
            for rank in ranks
        ],
    }
    tiers = {}
    for role in design.levels:
        by_place = {position.place: position for position in positions[role]}
        tiers[role] = {
            place: design.switch(role, name, by_place[place])
            for place, name in _names(design, role, list(by_place)).items()
        }
    return tiers


def _names(design: Design, role: Role, places: list[Place]) -> dict[Place, str]:
    locked = _locked_names(design, role)
    kept = {locked[place] for place in places if place in locked}
    given = design.levels[role].spec.names
    # The name of a switch that goes with this change is not handed on: the lock has its cables.
    taken = kept if given else set(locked.values())
    free = (name for name in given or design.generated_names(role) if name not in taken)
    return {place: locked.get(place) or next(free) for place in places}


def _locked_names(design: Design, role: Role) -> dict[Place, str]:
    level = design.levels.get(role)
    given = set(level.spec.names or ()) if level else set()
    return {
        switch.place: name
        for name, switch in design.planning.locked.switches.items()
        if switch.fabric == design.name and switch.role == role and (not given or name in given)
    }


def _locked_groups(design: Design) -> Mapping[str, int]:
    """Gives each locked node's group, in port order, so that the last nodes give way first."""
    switches = design.planning.locked.switches
    ports = defaultdict(list)
    for (host, _), nic in design.locked_nics.items():
        if leaf := switches.get(nic.leaf):
            group, rail = leaf.place
            ports[host].append((group, rail, nic.port))
    first_ports = sorted((min(own), host) for host, own in ports.items())
    return {host: group for (group, _, _), host in first_ports}


def _pick(amount: int, preferred: Iterable[int]) -> list[int]:
    """Picks `amount` indexes: the preferred ones first, then the lowest of the rest."""
    return sorted(islice(dict.fromkeys((*preferred, *range(amount))), amount))
