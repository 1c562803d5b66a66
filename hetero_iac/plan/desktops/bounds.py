"""Sums that rule a packing out, in a time that does not grow with the number of desktops."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache

from hetero_iac.plan.desktops.host_capacity import Capacities, Demand, HostCapacity
from hetero_iac.plan.model.gpu_shares import Load, Share, free_starts

_ROUNDING = 1e-6


def may_fit(capacities: Capacities, demands: Sequence[Demand]) -> bool:
    """Returns False only if it is certain that the demands cannot be packed."""
    hosts: set[str] = set()
    models: set[tuple[str, str]] = set()
    memory = vcpus = 0
    gpus = 0.0
    for demand in (demand for demand in demands if demand.count):
        own = [capacities[name] for name in demand.options if name in capacities]
        if sum(_max_seats(capacity, demand) for capacity in own) < demand.count:
            return False
        options = {capacity.name: demand.options[capacity.name] for capacity in own}
        hosts.update(options)
        models.update((name, s.model.name) for name, shares in options.items() for s in shares)
        memory += demand.count * min(capacity.charge(demand) for capacity in own)
        vcpus += demand.count * demand.vcpus
        if all(options.values()):
            gpus += demand.count / max(s.most for shares in options.values() for s in shares)
    return (
        memory <= sum(capacities[name].memory for name in hosts)
        and vcpus <= sum(capacities[name].vcpus for name in hosts)
        and gpus - _ROUNDING
        <= sum(sum(map(_part_left, capacities[name].gpus[model])) for name, model in models)
    )


def first_that(counts: range, could: Callable[[int], bool], does: Callable[[int], bool]) -> int:
    """Finds the index of the first count that passes `does`, or their number if none passes.

    `could` is the cheap test, and nearly always right, so the search widens from its answer.
    """
    low, stride = bisect_left(counts, True, key=could), 1
    while (probe := low + stride - 1) < len(counts) and not does(counts[probe]):
        low, stride = probe + 1, stride * 2
    return bisect_left(counts, True, low, min(probe, len(counts)), key=does)


def largest_that_fits(most: int, could: Callable[[int], bool], does: Callable[[int], bool]) -> int:
    return most - first_that(range(most, 0, -1), could, does)


def _max_seats(capacity: HostCapacity, demand: Demand) -> int:
    if not (shares := demand.options[capacity.name]):
        return capacity.holds(demand)
    seats = sum(_seats_left(load, s) for s in shares for load in capacity.gpus[s.model.name])
    return min(capacity.holds(demand), seats)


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
