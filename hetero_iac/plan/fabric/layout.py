"""Which switch stands in each place of each plane."""

from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from hetero_iac.plan.fabric.design import Design
from hetero_iac.plan.fabric.sizing import Shape
from hetero_iac.plan.lock.records import Place
from hetero_iac.plan.model import Position, Role, Switch

Slot = tuple[int, Place]
"""A plane, and a place in it."""
Tiers = dict[Role, dict[Slot, Switch]]


def lay_out(design: Design, shape: Shape, groups: list[int]) -> Tiers:
    per_pod = shape.groups_per_pod
    pod_of = {group: group // per_pod if per_pod else 0 for group in groups}
    locked_spines, locked_cores = (locked_names(design, role) for role in (Role.SPINE, Role.CORE))
    core_groups = pick(shape.spines, sorted(core_group for _, (_, core_group) in locked_spines))
    ranks = pick(shape.cores_per_group, sorted(rank for _, (_, rank) in locked_cores))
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
        by_slot = {
            (plane, position.place): replace(position, plane=plane)
            for plane in range(design.spec.planes)
            for position in positions[role]
        }
        tiers[role] = {
            slot: design.switch(role, name, by_slot[slot])
            for slot, name in _names(design, role, list(by_slot)).items()
        }
    return tiers


def _names(design: Design, role: Role, slots: list[Slot]) -> dict[Slot, str]:
    locked = locked_names(design, role)
    kept = {locked[slot] for slot in slots if slot in locked}
    planes = range(design.spec.planes)
    if given := design.levels[role].spec.names:
        free = dict.fromkeys(planes, (name for name in given if name not in kept))
    else:
        # The name of a switch that goes with this change is not handed on: the lock has its cables.
        taken = set(locked.values())
        free = {
            plane: (name for name in design.generated_names(role, plane) if name not in taken)
            for plane in planes
        }
    return {
        (plane, place): locked.get((plane, place)) or next(free[plane]) for plane, place in slots
    }


def locked_names(design: Design, role: Role) -> dict[Slot, str]:
    level = design.levels.get(role)
    given = set(level.spec.names or ()) if level else set()
    return {
        (switch.plane, switch.place): name
        for name, switch in design.planning.locked.switches.items()
        if switch.fabric == design.name and switch.role == role and (not given or name in given)
    }


def pick(amount: int, preferred: Iterable[int]) -> list[int]:
    """Picks `amount` indexes: the preferred ones first, then the lowest of the rest."""
    return sorted(islice(dict.fromkeys((*preferred, *range(amount))), amount))
