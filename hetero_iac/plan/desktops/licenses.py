"""How many licences the desktops hold at once."""

from collections import Counter, defaultdict
from collections.abc import Collection

from hetero_iac.catalog.gpus import Edition
from hetero_iac.plan.model import Plan, PoolPlan
from hetero_iac.plan.model.schedulers import ALWAYS


def peak_seats(plan: Plan, edition: Edition, busiest_for: Collection[Edition] = ()) -> Counter[str]:
    """Counts each pool's seats of an edition, in the windows in which that has the most users.

    `busiest_for` chooses the windows by the users of other editions together. The busiest windows
    of two schedulers are taken to overlap.
    """
    windows: dict[tuple[str, ...], dict[str, list[PoolPlan]]] = defaultdict(dict)
    for pool in plan.pools.values():
        for window in pool.spec.seats_by_window or [ALWAYS]:
            of_schedulers = windows[pool.follows if window else ()]
            of_schedulers.setdefault(window, []).append(pool.in_window(window))

    def count_users(pools: list[PoolPlan]) -> int:
        editions = busiest_for or [edition]
        return sum(_count_seats(pool, editions) * pool.spec.sessions for pool in pools)

    seats = Counter[str]()
    for of_schedulers in windows.values():
        busiest = list(of_schedulers.values())
        for pool in max(busiest, key=count_users) if len(busiest) > 1 else busiest[0]:
            seats[pool.name] = _count_seats(pool, [edition])
    return +seats


def peak_users(plan: Plan, edition: Edition, busiest_for: Collection[Edition] = ()) -> Counter[str]:
    """Counts the licences that each pool's `peak_seats` hold: one for each session."""
    seats = peak_seats(plan, edition, busiest_for)
    return Counter({name: count * plan.pools[name].spec.sessions for name, count in seats.items()})


def _count_seats(pool: PoolPlan, editions: Collection[Edition]) -> int:
    return sum(1 for seat in pool.seats.values() if seat.share and seat.share.edition in editions)
