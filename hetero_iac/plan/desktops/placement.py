"""Placing pools that share hosts: the proof of spare capacity, the seats, and what had to move."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from hetero_iac.plan.context import Planning
from hetero_iac.plan.desktops.capacity import Capacity
from hetero_iac.plan.desktops.host_capacity import HostCapacity, hosts_by_disk_store
from hetero_iac.plan.desktops.pools import Pool
from hetero_iac.plan.desktops.seating import Unit, seat_all
from hetero_iac.plan.desktops.windows import seat_windows
from hetero_iac.plan.lock.records import LockedSeat, token
from hetero_iac.plan.model import Node, Seat
from hetero_iac.plan.model.desktops import seat_name, window_of
from hetero_iac.plan.shortfalls import (
    DiskStaysBehind,
    HeldInPlace,
    NoSeatInService,
    PinDoesNotFit,
    SparesUnproven,
    WindowsDisagree,
)
from hetero_iac.spec.estate import State


class Placement:
    def __init__(self, planning: Planning, nodes: Mapping[str, Node], pools: list[Pool]) -> None:
        self._planning, self._nodes, self._pools = planning, nodes, pools
        options = {id(pool.demand.options): pool.demand.options for pool in pools}
        hosts = sorted(set[str]().union(*options.values()))
        self._hosts = [nodes[host] for host in hosts]
        self._closed = {node.name for node in self._hosts if node.state is not State.ACTIVE}
        self._closed |= planning.freed & set(hosts)  # naming a host drains it
        self._hosts_by_store: dict[int, dict[Hashable, frozenset[str]]] = {}
        self._is_trial = False
        self._windows = sorted({window for pool in pools for window in pool.spec.seats_by_window})
        self._locked = planning.locked.desktops
        draining = {name for name in self._closed if nodes[name].state is State.MAINTENANCE}
        if draining and planning.frees_all_that_must_move:
            self._locked = {
                k: seat for k, seat in self._locked.items() if seat.host not in draining
            }

    def seats_that_move_nothing(self, *, but: set[str]) -> dict[str, Seat] | None:
        """A trial, which leaves no trace if it fails. Only the pools `but` may lose their seats."""
        planning, self._is_trial = self._planning, True
        recorded, moved = len(planning.shortfalls), dict(planning.allocated.moved)
        seats = self.seats()
        held = (unit for pool in self._pools if pool.name not in but for unit in pool.units)
        if (
            seats
            and len(planning.shortfalls) == recorded
            and all(self._locked[u] == seats[u].as_locked() for u in held if u in self._locked)
        ):
            return seats
        del planning.shortfalls[recorded:]
        planning.allocated.moved = moved
        return None

    def seats(self) -> dict[str, Seat]:
        """Seats each desktop, and each `pool/number`. Gives nothing if the pools do not fit."""
        has_spares = any(node.hypervisor and node.hypervisor.spare_hosts for node in self._hosts)
        # A host that is out of service is what the spares are for, so here it still counts.
        if has_spares and self._record_shortfalls(self._hosts, less_spares=True):
            return {}
        capacities = {node.name: HostCapacity.of(node) for node in self._hosts}
        varying = [pool for pool in self._pools if pool.spec.seats_by_window]
        permanent = (pool for pool in self._pools if not pool.spec.seats_by_window)
        units = [unit for pool in permanent for unit in self._units(pool)]
        if varying:
            by_window = {
                window: [unit for pool in varying for unit in self._units(pool.in_window(window))]
                for window in self._windows
            }
            seats = seat_windows(capacities, units, by_window, self._closed)
        else:
            seats = seat_all(capacities, units, self._closed)
        if seats is None:
            if not self._is_trial:
                self._explain(units)
            return {}
        for pool in self._pools:
            if pool.spec.concurrent:
                seats |= self._hosts_for_turns(pool.in_window(pool.spec.fullest_window), seats)
            self._remember_moved_disks(pool, seats)
        return seats

    def _units(self, pool: Pool) -> Iterator[Unit]:
        if not pool.spec.concurrent:
            for name in pool.desktops:
                yield self._unit(pool, name, self._locked.get(name), self._bound_to(pool, name))
            return
        for name, before in zip(pool.units, self._former_names(pool), strict=False):
            yield self._unit(pool, name, self._locked.get(before), None)

    def _former_names(self, pool: Pool) -> list[str]:
        """A pool that begins to take turns, or gains or loses its windows, keeps its places."""
        previous, units = self._planning.previous.desktops, pool.units
        if not units or units[0] in previous or pool.window != pool.spec.fullest_window:
            return units
        is_new = previous.keys().isdisjoint(pool.desktops)
        seats = (name for name in (() if is_new else previous) if name.startswith(f"{pool.name}/"))
        for window, count in Counter(map(window_of, sorted(seats))).most_common(1):
            return [seat_name(pool.name, n + 1, window) for n in range(count)] + units[count:]
        return pool.desktops

    def _unit(
        self, pool: Pool, name: str, locked: LockedSeat | None, bound_to: frozenset[str] | None
    ) -> Unit:
        options = pool.demand.options
        if not locked or locked.host not in (options if bound_to is None else bound_to):
            return Unit(name, pool.demand, None, bound_to)
        seat = Seat(locked.host, locked.gpu)
        for share in options[locked.host]:
            if token(share.model.name) == locked.model and (
                not seat.share or share.token == locked.type
            ):
                seat = Seat(locked.host, locked.gpu, share, locked.start)
        return Unit(name, pool.demand, seat if seat.share else Seat(locked.host), bound_to)

    def _bound_to(self, pool: Pool, name: str) -> frozenset[str] | None:
        """Gives the hosts that a desktop's pin and disk allow. None if any does, or they clash."""
        planning, options = self._planning, pool.demand.options
        hosts = None
        if pool.spec.persistent and (before := planning.previous.desktops.get(name)):
            hosts = self._hosts_with_disks_of(pool, before.host)
            kept = name in self._locked and before.host in hosts
            if not kept and hosts <= self._closed:
                planning.record(DiskStaysBehind(("desktop_pools", pool.name), name, before.host))
                return None
        pin, origin = planning.spec.desktops.get(name), ("desktops", name, "host")
        if not pin or not pin.host or not planning.exists(self._nodes, "node", pin.host, origin):
            return hosts
        if pin.host not in options:
            planning.record(PinDoesNotFit(origin, name, pin.host, in_pool=False))
        elif hosts is not None and pin.host not in hosts:
            planning.record(DiskStaysBehind(origin, name, planning.previous.desktops[name].host))
        else:
            return frozenset({pin.host})
        return hosts

    def _hosts_with_disks_of(self, pool: Pool, host: str) -> frozenset[str]:
        options = pool.demand.options
        if id(options) not in self._hosts_by_store:
            self._hosts_by_store[id(options)] = hosts_by_disk_store(self._nodes, options)
        store = self._nodes[host].disk_store if host in self._nodes else None
        return self._hosts_by_store[id(options)].get(store, frozenset())

    def _hosts_for_turns(self, pool: Pool, seats: Mapping[str, Seat]) -> dict[str, Seat]:
        """Desktops that take turns go to hosts in service, in proportion to the seats there."""
        capacity = Counter(seats[unit].host for unit in pool.units)
        open_hosts = [host for host in capacity if host not in self._closed]
        open_among = cache(lambda allowed: sorted(allowed.intersection(open_hosts)))
        hosts, waiting = {}, []
        for name in pool.desktops:
            bound_to, locked = self._bound_to(pool, name), self._locked.get(name)
            pin = self._planning.spec.desktops.get(name)
            if locked and locked.host in capacity and locked.host in (bound_to or capacity):
                hosts[name] = locked.host
            elif bound_to is None:
                waiting.append(name)
            elif pin and pin.host in bound_to and pin.host in capacity:
                hosts[name] = pin.host
            elif allowed := open_among(bound_to):
                hosts[name] = allowed[len(hosts) % len(allowed)]
            else:
                self._record_stuck(pool, name, min(bound_to))
        if waiting and not open_hosts:
            origin = ("desktop_pools", pool.name, "concurrent")
            self._planning.record(NoSeatInService(origin, pool.name, waiting, sorted(capacity)))
            waiting = []
        load = Counter(hosts.values())
        if pool.spec.joins:
            # A worker goes to the seat of its number, so that a pool that shrinks loses both.
            homes = {
                name: seats[unit].host
                for name, unit in zip(pool.desktops, pool.units, strict=False)
            }
            for name in waiting:
                if (home := homes.get(name, "")) in open_hosts and load[home] < capacity[home]:
                    hosts[name] = home
                    load[home] += 1
            waiting = [name for name in waiting if name not in hosts]
        emptiest = sorted((load[host] / capacity[host], host) for host in open_hosts)
        for name in waiting:
            host = hosts[name] = emptiest[0][1]
            load[host] += 1
            heapq.heapreplace(emptiest, (load[host] / capacity[host], host))
        return {name: Seat(host) for name, host in hosts.items()}

    def _record_stuck(self, pool: Pool, name: str, host: str) -> None:
        if self._pinned_host(name):
            self._record_pin(name, host)
        else:
            self._planning.record(DiskStaysBehind(("desktop_pools", pool.name), name, host))

    def _pinned_host(self, name: str) -> str | None:
        pin = self._planning.spec.desktops.get(name)
        return pin.host if pin else None

    def _record_pin(self, name: str, host: str) -> None:
        origin, in_service = ("desktops", name, "host"), host not in self._closed
        self._planning.record(PinDoesNotFit(origin, name, host, True, in_service))

    def _remember_moved_disks(self, pool: Pool, seats: Mapping[str, Seat]) -> None:
        """Notes each moved disk, so that a host without it fails and makes no blank one."""
        previous = self._planning.previous
        for name in pool.desktops if pool.spec.persistent else ():
            before = previous.desktops.get(name)
            if name in previous.moved or (
                before and name in seats and before.host != seats[name].host
            ):
                self._planning.allocated.moved[name] = None

    def _record_shortfalls(self, hosts: list[Node], *, less_spares: bool) -> bool:
        """Says whether the pools do not fit these hosts, even with every desktop free to move."""
        windows = self._windows or [""]
        return any(self._record_shortfalls_in(window, hosts, less_spares) for window in windows)

    def _record_shortfalls_in(self, window: str, hosts: list[Node], less_spares: bool) -> bool:
        previous = self._planning.previous.desktops
        pools = [pool.in_window(window) for pool in self._pools]
        pools = [pool for pool in pools if pool.demand.count or not pool.window]
        if not pools:
            return False
        # The blame goes to pools that have grown.
        pools.sort(key=lambda pool: any(u not in previous for u in pool.units))
        demands = [replace(pool.demand, placement=None) for pool in pools]
        capacity = Capacity(hosts, demands, less_spares=less_spares)
        verdict = capacity.verdict()
        if not verdict.is_certain:
            self._planning.record(
                SparesUnproven(pools[-1].size_origin, [pool.name for pool in pools])
            )
        if verdict.breaking_loss is None:
            return False
        origins = {pool.name: pool.size_origin for pool in pools}
        for shortfall in () if self._is_trial else capacity.shortfalls(origins):
            self._planning.record(replace(shortfall, window=window))
        return True

    def _explain(self, units: list[Unit]) -> None:
        """Either the hosts in service are too few, or pins and disks keep desktops in the way."""
        in_service = [node for node in self._hosts if node.name not in self._closed]
        if self._record_shortfalls(in_service, less_spares=False):
            return
        pins = {unit.name: self._pinned_host(unit.name) for unit in units if not unit.locked}
        if shut_out := {name: host for name, host in pins.items() if host in self._closed}:
            for name, host in shut_out.items():
                self._record_pin(name, str(host))
            return
        # A disk that all of its pool's hosts share ties a desktop to none of them.
        bound = [u for u in units if u.bound_to and len(u.bound_to) < len(u.demand.options)]
        bound = bound or [u for u in units if u.bound_to and not self._windows]
        if self._windows and not bound:
            permanent = [pool for pool in self._pools if not pool.spec.seats_by_window]
            blamed = permanent or self._pools
            names = [pool.name for pool in blamed]
            self._planning.record(WindowsDisagree(blamed[-1].size_origin, names))
            return
        pinned = [unit.name for unit in bound if self._pinned_host(unit.name)]
        grown = (pool for pool in self._pools if any(u not in self._locked for u in pool.units))
        origin = (
            ("desktops", pinned[-1], "host") if pinned else next(grown, self._pools[0]).size_origin
        )
        self._planning.record(HeldInPlace(origin, [unit.name for unit in bound]))
