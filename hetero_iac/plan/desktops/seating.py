"""Giving each desktop its seat, around those that the lock and the pins hold in place."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hetero_iac.plan.desktops.bounds import may_fit
from hetero_iac.plan.desktops.host_capacity import (
    Capacities,
    Demand,
    HostCapacity,
    Options,
    Packing,
)
from hetero_iac.plan.desktops.packing import pack
from hetero_iac.plan.model import Seat

_Gpu = tuple[str, str, int]
"""A host, and the model and index of one of its GPUs."""


class Unit(NamedTuple):
    """A desktop, or one of the seats in which a pool's desktops take turns."""

    name: str
    demand: Demand
    locked: Seat | None
    """The locked seat has no share if only its host still suits the pool."""
    bound_to: frozenset[str] | None
    """A pin or a disk allows the unit only on these hosts. None allows any."""


def seat_all(
    capacities: Capacities, units: Sequence[Unit], closed: set[str]
) -> dict[str, Seat] | None:
    """Everything locked stays if it can; else ever more GPUs are vacated, the emptiest first.

    The `closed` hosts keep what they have, and take nothing more.
    """
    wanted = Counter(unit.demand for unit in units)
    if not may_fit(capacities, [replace(demand, count=count) for demand, count in wanted.items()]):
        return None
    held = Counter(
        _gpu_of(unit.locked) for unit in units if unit.locked and unit.locked.host not in closed
    )
    # Desktops without a GPU come last: they are in the way only of memory and cores.
    emptiest = sorted(held, key=lambda gpu: (not gpu[1], held[gpu], gpu))
    vacated = 0
    while units:
        for same_host in (True, False):
            if seats := _attempt(capacities, units, closed, set(emptiest[:vacated]), same_host):
                return seats
        if vacated >= len(emptiest):
            return None
        vacated = vacated * 2 or 1
    return {}


def _gpu_of(seat: Seat) -> _Gpu:
    return seat.host, seat.share.model.name if seat.share else "", seat.gpu or 0


def _attempt(
    empty: Capacities, units: Sequence[Unit], closed: set[str], vacated: set[_Gpu], same_host: bool
) -> dict[str, Seat] | None:
    capacities = {name: capacity.copy() for name, capacity in empty.items()}
    seats: dict[str, Seat] = {}
    waiting: dict[tuple[Demand, frozenset[str] | None], list[Unit]] = defaultdict(list)
    for unit in sorted(units, key=lambda unit: unit.bound_to is None):
        locked, hosts = unit.locked, unit.bound_to
        if (
            locked
            and _gpu_of(locked) not in vacated
            and _stays(capacities[locked.host], unit, locked)
        ):
            seats[unit.name] = locked
            continue
        if locked and same_host:
            hosts = frozenset({locked.host})
        waiting[unit.demand, hosts].append(unit)
    groups = {}
    narrowed: dict[Hashable, Options] = {}  # so that like pools keep sharing their options
    for (demand, hosts), members in waiting.items():
        # A closed host takes back only desktops that were all on it.
        homes = {member.locked.host if member.locked else None for member in members}
        home = homes.pop() if len(homes) == 1 and homes <= closed else None
        if (key := (id(demand.options), hosts, home)) not in narrowed:
            narrowed[key] = {
                host: demand.options[host]
                for host in (demand.options if hosts is None else sorted(hosts))
                if host not in closed or host == home
            }
        groups[replace(demand, count=len(members), options=narrowed[key])] = members
    packing = pack(capacities, list(groups))
    return None if packing is None else seats | _matched(groups, packing)


def _stays(capacity: HostCapacity, unit: Unit, locked: Seat) -> bool:
    complete = bool(locked.share) == bool(unit.demand.options[capacity.name])
    return complete and capacity.take(unit.demand, locked)


def _matched(groups: Mapping[Demand, list[Unit]], packing: Packing) -> dict[str, Seat]:
    """Identical units can swap seats, so each takes the one most like the seat that it had."""
    seats: dict[str, Seat] = {}
    for demand, members in groups.items():
        free = list(packing[demand])
        for depth in (len(Seat._fields), 2, 1):  # the very seat, its GPU, its host
            by_place = defaultdict(list)
            for seat in free:
                by_place[seat[:depth]].append(seat)
            for unit in members:
                if unit.locked and unit.name not in seats and by_place.get(unit.locked[:depth]):
                    seats[unit.name] = by_place[unit.locked[:depth]].pop()
            free = [seat for alike in by_place.values() for seat in alike] if seats else free
        seats |= zip([unit.name for unit in members if unit.name not in seats], free, strict=True)
    return seats
