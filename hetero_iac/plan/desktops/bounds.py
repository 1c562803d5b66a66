"""Sums that rule a packing out, in a time that does not grow with the number of desktops."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache

from hetero_iac.plan.desktops.host_capacity import Demand, HostCapacity, Rooms
from hetero_iac.plan.model.gpu_shares import Load, Share, free_starts

_ROUNDING = 1e-6


def may_fit(rooms: Rooms, demands: Sequence[Demand]) -> bool:
    """False only if there is no packing."""
    hosts: set[str] = set()
    models: set[tuple[str, str]] = set()
    memory = vcpus = 0
    gpus = 0.0
    for demand in (each for each in demands if each.count):
        own = [rooms[name] for name in demand.options if name in rooms]
        if sum(_most_seats(room, demand) for room in own) < demand.count:
            return False
        options = {room.name: demand.options[room.name] for room in own}
        hosts.update(options)
        models.update((name, s.model.name) for name, shares in options.items() for s in shares)
        memory += demand.count * min(room.charge(demand) for room in own)
        vcpus += demand.count * demand.vcpus
        if all(options.values()):
            gpus += demand.count / max(s.most for shares in options.values() for s in shares)
    return (
        memory <= sum(rooms[name].memory for name in hosts)
        and vcpus <= sum(rooms[name].vcpus for name in hosts)
        and gpus - _ROUNDING
        <= sum(sum(map(_part_left, rooms[name].gpus[model])) for name, model in models)
    )


def first_that(counts: range, could: Callable[[int], bool], does: Callable[[int], bool]) -> int:
    """The index of the first count that `does`, or their number if none does.

    `could` is the cheap test, and nearly always right, so the search widens from its answer.
    """
    low, stride = bisect_left(counts, True, key=could), 1
    while (probe := low + stride - 1) < len(counts) and not does(counts[probe]):
        low, stride = probe + 1, stride * 2
    return bisect_left(counts, True, low, min(probe, len(counts)), key=does)


def most_that_fit(most: int, could: Callable[[int], bool], does: Callable[[int], bool]) -> int:
    return most - first_that(range(most, 0, -1), could, does)


def _most_seats(room: HostCapacity, demand: Demand) -> int:
    if not (shares := demand.options[room.name]):
        return room.holds(demand)
    seats = sum(_seats_left(load, s) for s in shares for load in room.gpus[s.model.name])
    return min(room.holds(demand), seats)


@lru_cache(maxsize=4096)
def _seats_left(load: Load, share: Share) -> int:
    if not free_starts(load, share):
        return 0
    left = share.most - len(load)
    return min(left, share.type.most) if share.starts and share.type else left


@lru_cache(maxsize=4096)
def _part_left(load: Load) -> float:
    """No GPU holds more desktops than the `most` of any, so these parts never add up to over 1."""
    return 1 - sum(1 / share.most for share, _ in load)
