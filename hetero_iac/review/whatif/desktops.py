"""The desktops that an outage stops, and where they could start again."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from enum import StrEnum
from operator import attrgetter

from msgspec.structs import replace

from hetero_iac.plan.desktops.bounds import largest_that_fits, may_fit
from hetero_iac.plan.desktops.host_capacity import Demand, HostCapacity, hosts_by_disk_store
from hetero_iac.plan.desktops.packing import pack
from hetero_iac.plan.desktops.seating import Unit, seat_all
from hetero_iac.plan.disjoint_sets import DisjointSets
from hetero_iac.plan.fabric.outage import Outage
from hetero_iac.plan.model import Desktop, Plan, PoolPlan, Seat
from hetero_iac.spec.estate import State


class Obstacle(StrEnum):
    LOCAL_DISK = "local-disk"
    PINNED = "pinned"
    NO_ROOM = "no-room"


@dataclasses.dataclass(frozen=True)
class Stopped:
    name: str
    pool: str
    host: str
    fits_on: str | None
    obstacle: Obstacle | None


@dataclasses.dataclass(frozen=True)
class PoolLoss:
    """How many of a pool's desktops can run at once, after those that fit elsewhere have moved."""

    name: str
    running_left: int
    running: int
    window: str | None = None
    """The numbers are those of this window, if the pool's seats vary."""


class Recovery:
    """The worst of all windows for each desktop, and each window's loss for each pool."""

    def __init__(self, outage: Outage) -> None:
        plan = outage.plan
        by_window = {name: _InWindow(outage, plan.in_window(name)) for name in plan.windows}
        by_window = by_window or {"": _InWindow(outage, plan)}
        fates: dict[str, Stopped] = {}
        losses: dict[tuple[str, str], PoolLoss] = {}
        for window, recovery in by_window.items():
            for desktop in recovery.stopped:
                # A desktop that takes turns needs a host that has seats in its fullest window.
                counts = plan.pools[desktop.pool].spec.fullest_window in ("", window)
                if counts and (desktop.obstacle or desktop.name not in fates):
                    fates[desktop.name] = desktop
            for loss in recovery.pools:
                if window in (windows := plan.pools[loss.name].spec.seats_by_window):
                    losses[loss.name, window] = dataclasses.replace(loss, window=window)
                elif not windows:
                    worst = losses.get((loss.name, ""), loss)
                    losses[loss.name, ""] = min(worst, loss, key=attrgetter("running_left"))
        self.stopped = [fates[desktop.name] for desktop in plan.desktops if desktop.name in fates]
        self.pools = list(losses.values())
        self.restarted = {name for outcome in by_window.values() for name in outcome.restarted}


class _InWindow:
    """A desktop stops only with its host. One that loses its network goes on running."""

    def __init__(self, outage: Outage, plan: Plan) -> None:
        self._plan = plan
        self._down = outage.down
        self._closed = {n for n, node in outage.remains.nodes.items() if node.state != State.ACTIVE}
        self._demands = {
            name: Demand(
                name,
                pool.running,
                pool.spec.memory,
                pool.spec.vcpus,
                {host: shares for host, shares in pool.options.items() if host not in self._down},
                bool(pool.spec.concurrent),
            )
            for name, pool in plan.pools.items()
        }
        self._hosts_by_store: dict[str, dict[Hashable, frozenset[str]]] = {}
        self._desktops = {desktop.name: desktop for desktop in plan.desktops}
        stopped = [desktop for desktop in plan.desktops if desktop.host in self._down]
        self._movable: dict[str, list[Desktop]] = defaultdict(list)
        for desktop in (desktop for desktop in stopped if not self._obstacle(desktop)):
            self._movable[desktop.pool].append(desktop)

        self.restarted: list[str] = []
        self._seats: dict[str, dict[str, Seat]] = {}
        for pools in self._sharing_hosts():
            self._reseat(pools)
        hosts = {name: host for pool in self._movable for name, host in self._new_hosts(pool)}
        self.stopped = [
            Stopped(
                desktop.name,
                desktop.pool,
                desktop.host,
                hosts.get(desktop.name),
                None if desktop.name in hosts else self._obstacle(desktop) or Obstacle.NO_ROOM,
            )
            for desktop in stopped
        ]
        left = Counter(desktop.pool for desktop in plan.desktops)
        left.subtract(desktop.pool for desktop in self.stopped if desktop.obstacle)
        self.pools = [
            PoolLoss(name, running, pool.running)
            for name, pool in plan.pools.items()
            if (running := min(left[name], len(self._seats[name]))) < pool.running
        ]

    def _obstacle(self, desktop: Desktop) -> Obstacle | None:
        """Says what ties a desktop to its host, if anything does."""
        hypervisor = self._plan.nodes[desktop.host].hypervisor
        if desktop.spec.persistent and not (hypervisor and hypervisor.storage.shared):
            return Obstacle.LOCAL_DISK
        pin = self._plan.spec.desktops.get(desktop.name)
        return Obstacle.PINNED if pin and pin.host else None

    def _allowed(self, desktop: Desktop) -> frozenset[str] | None:
        """Gives the working hosts that a desktop's pin and disk allow, or None if any does."""
        if self._obstacle(desktop):
            return frozenset({desktop.host})
        if not desktop.spec.persistent:
            return None
        nodes, pool = self._plan.nodes, desktop.pool
        if pool not in self._hosts_by_store:
            self._hosts_by_store[pool] = hosts_by_disk_store(nodes, self._demands[pool].options)
        return self._hosts_by_store[pool].get(nodes[desktop.host].disk_store, frozenset())

    def _sharing_hosts(self) -> Iterator[list[PoolPlan]]:
        groups = DisjointSets()
        for pool in self._plan.pools.values():
            groups.union(*pool.spec.nodes)
        for together in groups.to_sets():
            yield [pool for pool in self._plan.pools.values() if pool.spec.nodes[0] in together]

    def _units(self, pool: PoolPlan) -> Iterator[Unit]:
        demand = self._demands[pool.name]
        movable = self._movable.get(pool.name, [])
        lost = [name for name, seat in pool.seats.items() if seat.host in self._down]
        for name, seat in pool.seats.items():
            if seat.host not in self._down:
                # A seat that desktops take turns in stays with those desktops.
                here = frozenset({seat.host})
                stays = here if demand.takes_turns else self._allowed(self._desktops[name])
                yield Unit(name, demand, seat, stays)
        names = lost if demand.takes_turns else [desktop.name for desktop in movable]
        for name, desktop in zip(names, movable, strict=False):
            yield Unit(name, demand, None, self._allowed(desktop))

    def _reseat(self, pools: list[PoolPlan]) -> None:
        """Seats the pools as the planner would, or else as many as fit beside those running."""
        units = [unit for pool in pools for unit in self._units(pool)]
        hosts = sorted({host for pool in pools for host in self._demands[pool.name].options})
        capacities = {host: HostCapacity.of(self._plan.nodes[host]) for host in hosts}
        seats = seat_all(capacities, units, self._closed) or self._as_many_as_fit(capacities, units)
        self._seats |= {pool.name: {} for pool in pools}
        for unit in (unit for unit in units if unit.name in seats):
            seat = self._seats[unit.demand.pool][unit.name] = seats[unit.name]
            if unit.locked and unit.locked != seat and not unit.demand.takes_turns:
                self.restarted.append(unit.name)

    def _as_many_as_fit(
        self, capacities: dict[str, HostCapacity], units: list[Unit]
    ) -> dict[str, Seat]:
        seats, waiting = {}, defaultdict(list)
        for unit in units:
            if unit.locked:
                capacities[unit.locked.host].take(unit.demand, unit.locked)
                seats[unit.name] = unit.locked
            else:
                waiting[unit.demand, unit.bound_to].append(unit.name)
        accepted: dict[Demand, list[str]] = {}
        # Those that take turns come last, since they can make do with fewer seats.
        for demand, hosts in sorted(waiting, key=lambda key: key[0].takes_turns):
            usable = (demand.options.keys() if hosts is None else set(hosts)) - self._closed
            names = waiting[demand, hosts]
            whole = replace(demand, options={h: demand.options[h] for h in sorted(usable)})
            if most := _largest_beside(capacities, list(accepted), whole, len(names)):
                accepted[replace(whole, count=most)] = names
        for demand, found in (pack(capacities, list(accepted)) or {}).items():
            seats |= zip(accepted[demand], found, strict=False)
        return seats

    def _new_hosts(self, pool: str) -> Iterator[tuple[str, str]]:
        seats, movable = self._seats[pool], self._movable[pool]
        if not self._demands[pool].takes_turns:
            yield from ((d.name, seats[d.name].host) for d in movable if d.name in seats)
            return
        capacity = Counter(seat.host for seat in seats.values() if seat.host not in self._closed)
        load = Counter(
            d.host for host in capacity for d in self._plan.desktops_on(host) if d.pool == pool
        )
        for desktop in movable:
            allowed = self._allowed(desktop)
            if hosts := [host for host in capacity if allowed is None or host in allowed]:
                host = min(hosts, key=lambda candidate: load[candidate] / capacity[candidate])
                load[host] += 1
                yield desktop.name, host


def _largest_beside(
    capacities: dict[str, HostCapacity], others: list[Demand], demand: Demand, most: int
) -> int:
    return largest_that_fits(
        most,
        lambda count: may_fit(capacities, [*others, replace(demand, count=count)]),
        lambda count: pack(capacities, [*others, replace(demand, count=count)]) is not None,
    )
