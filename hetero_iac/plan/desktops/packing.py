"""Packing desktops into hosts and GPUs.

Greedy passes settle nearly every case, at any size. Where they fail on a small one, an exhaustive
search decides.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import islice

from hetero_iac.plan.desktops.bounds import may_fit
from hetero_iac.plan.desktops.host_capacity import Demand, HostCapacity, Packing, Rooms
from hetero_iac.plan.desktops.search import search
from hetero_iac.plan.model import Seat
from hetero_iac.plan.model.gpu_shares import Share, free_starts

_MOST_ORDERS = 4


class _Style(Enum):
    BY_GPU = auto()
    """A GPU at a time, on the roomiest host: wastes no GPU, and spreads a large pool."""
    BY_DESKTOP = auto()
    """A desktop at a time, on the roomiest host: mixes pools that need unlike memory."""
    FIRST_FIT = auto()


def pack(rooms: Rooms, demands: Sequence[Demand]) -> Packing | None:
    """A seat for every desktop, or None. The rooms are left as they are."""
    demands = [demand for demand in demands if demand.count]
    if not may_fit(rooms, demands):
        return None
    # Seats that desktops take turns in decide those desktops' hosts, so spread them if possible.
    preferred = {d: _Style.BY_DESKTOP if d.takes_turns else _Style.BY_GPU for d in demands}
    uniform = (dict.fromkeys(demands, style) for style in _Style)
    for styles in (preferred, *(each for each in uniform if each != preferred)):
        order = sorted(demands, key=_difficulty)
        for _ in range(_MOST_ORDERS):
            packing, stuck = _greedy(
                {name: room.copy() for name, room in rooms.items()}, order, styles
            )
            if stuck is None:
                return packing
            if stuck is order[0]:
                break
            order.sort(key=lambda demand: demand is not stuck)
    return search(rooms, demands)


def _difficulty(demand: Demand) -> tuple[object, ...]:
    """Those with the fewest places to go come first, and then the largest."""
    shares = next(iter(demand.options.values()), ())
    size = shares[0].memory if shares else 0
    return len(demand.options), not shares, len(shares), -size, -demand.memory, demand.pool


def _greedy(
    rooms: Rooms, order: list[Demand], styles: Mapping[Demand, _Style]
) -> tuple[Packing, Demand | None]:
    """The seats found, and the demand that was left short, if any."""
    packing: Packing = {}
    for demand in order:
        eligible = [rooms[name] for name in sorted(demand.options) if name in rooms]
        packing[demand] = list(islice(_seats(eligible, demand, styles[demand]), demand.count))
        if len(packing[demand]) < demand.count:
            return packing, demand
    return packing, None


def _seats(rooms: list[HostCapacity], demand: Demand, style: _Style) -> Iterator[Seat]:
    """Takes and yields seats for as long as it is asked to."""
    spread = style is not _Style.FIRST_FIT
    if not any(demand.options.values()):
        for room in _in_turn(rooms, demand, spread):
            room.take(demand, seat := Seat(room.name))
            yield seat
        return
    for share in dict.fromkeys(each for room in rooms for each in demand.options[room.name]):
        having = [room for room in rooms if share in demand.options[room.name]]
        # Fill the GPUs that are in use before giving another to this size.
        for room in having if style is not _Style.BY_DESKTOP else ():
            for index, load in enumerate(room.gpus[share.model.name]):
                if load:
                    yield from _fill(room, demand, share, index)
        for room in _in_turn(having, demand, spread, share):
            seats = _fill(room, demand, share, _open_gpus(room, share)[0])
            yield from islice(seats, 1 if style is _Style.BY_DESKTOP else None)


def _open_gpus(room: HostCapacity, share: Share) -> list[int]:
    """Those in use first."""
    loads = room.gpus[share.model.name]
    return sorted(
        (n for n, load in enumerate(loads) if free_starts(load, share)), key=lambda n: not loads[n]
    )


def _fill(room: HostCapacity, demand: Demand, share: Share, index: int) -> Iterator[Seat]:
    loads = room.gpus[share.model.name]
    while (starts := free_starts(loads[index], share)) and room.take(
        demand, seat := Seat(room.name, index, share, starts[0])
    ):
        yield seat


def _in_turn(
    rooms: list[HostCapacity], demand: Demand, spread: bool, share: Share | None = None
) -> Iterator[HostCapacity]:
    """Again and again the roomiest, or the first, of the rooms that can take one more."""

    def entry(index: int) -> tuple[int, int]:
        return -rooms[index].holds(demand) if spread else 0, index

    heap = [entry(index) for index in range(len(rooms))]
    heapq.heapify(heap)
    while heap:
        room = rooms[index := heap[0][1]]
        if room.holds(demand) and (share is None or _open_gpus(room, share)):
            yield room
            heapq.heapreplace(heap, entry(index))
        else:
            heapq.heappop(heap)
