"""Exhaustive packing, for small cases.

It works out every combination of desktops that a GPU can take, then a host, then all hosts. A
combination is a vector of counts, one for each demand, and one way to reach it is kept.
"""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from operator import add, le

from hetero_iac.plan.desktops.host_capacity import Capacities, Demand, HostCapacity, Packing
from hetero_iac.plan.model import Seat
from hetero_iac.plan.model.gpu_shares import Load, free_starts

_MAX_VECTORS = 20_000
_MAX_STEPS = 300_000

_Vector = tuple[int, ...]
_Ways = dict[_Vector, tuple[tuple[int, Seat], ...]]
"""For each combination, its seats, each with the index of its demand."""


class _TooLargeError(Exception):
    pass


def search(capacities: Capacities, demands: Sequence[Demand]) -> Packing | None:
    """Returns None if there is no packing, or the case is too large to tell."""
    if prod(demand.count + 1 for demand in demands) > _MAX_VECTORS:
        return None
    try:
        seats = _Search(demands).across(capacities)
    except _TooLargeError:
        return None
    if seats is None:
        return None
    return {d: [seat for i, seat in seats if i == index] for index, d in enumerate(demands)}


class _Search:
    def __init__(self, demands: Sequence[Demand]) -> None:
        self._demands = demands
        self._wanted = tuple(demand.count for demand in demands)
        self._nothing: _Ways = {(0,) * len(demands): ()}
        self._steps = 0

    def across(self, capacities: Capacities) -> tuple[tuple[int, Seat], ...] | None:
        ways = self._nothing
        for name in sorted(capacities):
            ways = self._combined(ways, self._of_host(capacities[name]), lambda _: True)
            if self._wanted in ways:
                return ways[self._wanted]
        return None

    def _of_host(self, capacity: HostCapacity) -> _Ways:
        served = {i: d for i, d in enumerate(self._demands) if capacity.name in d.options}
        charges = {index: capacity.charge(demand) for index, demand in served.items()}

        def fits(vector: _Vector) -> bool:
            memory = sum(vector[index] * charge for index, charge in charges.items())
            vcpus = sum(vector[index] * demand.vcpus for index, demand in served.items())
            return memory <= capacity.memory and vcpus <= capacity.vcpus

        ways = self._nothing
        for index, demand in served.items():
            if not demand.options[capacity.name]:
                counts = range(min(demand.count, capacity.holds(demand)) + 1)
                alone = {self._unit(index, n): ((index, Seat(capacity.name)),) * n for n in counts}
                ways = self._combined(ways, alone, fits)
        for model, loads in capacity.gpus.items():
            for gpu, load in enumerate(loads):
                ways = self._combined(ways, self._of_gpu(capacity, served, model, gpu, load), fits)
        return ways

    def _of_gpu(
        self, capacity: HostCapacity, served: dict[int, Demand], model: str, gpu: int, held: Load
    ) -> _Ways:
        """Adds shares in the order of their starts, so only the last one's place matters."""
        ways = dict(self._nothing)
        pending = [(vector, seats, held) for vector, seats in ways.items()]
        seen = set()
        while pending:
            vector, seats, load = pending.pop()
            last = (seats[-1][1].start or 0) if seats else 0
            for index, seat in self._additions(capacity, served, model, gpu, load):
                self._step()
                larger = tuple(map(add, vector, self._unit(index, 1)))
                if (seat.start or 0) < last or larger[index] > self._wanted[index]:
                    continue
                assert seat.share
                fuller = (*load, (seat.share, seat.start))
                shares = tuple(sorted(id(share) for share, _ in fuller))
                if (state := (larger, shares, fuller[-1], fuller.count(fuller[-1]))) not in seen:
                    seen.add(state)
                    pending.append((larger, (*seats, (index, seat)), fuller))
                    ways.setdefault(larger, pending[-1][1])
        return ways

    def _additions(
        self, capacity: HostCapacity, served: dict[int, Demand], model: str, gpu: int, load: Load
    ) -> Iterator[tuple[int, Seat]]:
        for index, demand in served.items():
            for share in demand.options[capacity.name]:
                for start in free_starts(load, share) if share.model.name == model else ():
                    yield index, Seat(capacity.name, gpu, share, start)

    def _combined(self, these: _Ways, those: _Ways, fits: Callable[[_Vector], bool]) -> _Ways:
        self._step(len(these) * len(those))
        ways: _Ways = {}
        for one, seats in these.items():
            for other, more in those.items():
                total = tuple(map(add, one, other))
                if total not in ways and all(map(le, total, self._wanted)) and fits(total):
                    ways[total] = seats + more
        return ways

    def _unit(self, index: int, count: int) -> _Vector:
        return tuple(count if position == index else 0 for position in range(len(self._demands)))

    def _step(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise _TooLargeError
