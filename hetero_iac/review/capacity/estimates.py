"""How many more desktops a pool can have, by sums. A trial of the plan then starts from there."""

from collections import Counter
from collections.abc import Hashable, Iterator
from math import ceil
from typing import NamedTuple

from hetero_iac.catalog.gpus import Edition
from hetero_iac.plan.desktops.host_capacity import demand_of
from hetero_iac.plan.desktops.licenses import peak_users
from hetero_iac.plan.model import Plan, PoolPlan
from hetero_iac.review.capacity.hypervisors import Hypervisors, idle_hosts
from hetero_iac.review.capacity.use import Use


class Estimate(NamedTuple):
    more: int
    limited_by: str


class PoolEstimates:
    def __init__(self, plan: Plan, hypervisors: Hypervisors, uses: list[Use]) -> None:
        self._plan, self._hypervisors = plan, hypervisors
        self._free = {(use.group, use.window, use.resource, use.detail): use.free for use in uses}
        self._idle = {n.name for nodes in hypervisors.groups.values() for n in idle_hosts(nodes)}
        self._by_shape: dict[Hashable, tuple[Estimate, int]] = {}
        self._addresses_taken = Counter(desktop.network_name for desktop in plan.desktops)
        licensed = Edition if plan.spec.licenses is not None else ()
        self._users = {edition: peak_users(plan, edition).total() for edition in licensed}

    def of(self, pool: PoolPlan, window: str) -> Estimate:
        # Like pools share their options, so thousands of them cost no more than one.
        if (key := (demand_of(pool).shape, window)) not in self._by_shape:
            self._by_shape[key] = self._by_hardware(pool, window)
        by_sums, on_empty_hosts = self._by_shape[key]
        running = pool.in_window(window).running
        # Whole desktops leave a rest on each host, which the sums take for room.
        more = min(by_sums.more, on_empty_hosts - running)
        least = min((by_sums._replace(more=more), *self._by_other_limits(pool, running)))
        return least._replace(more=max(0, least.more))

    def _by_hardware(self, pool: PoolPlan, window: str) -> tuple[Estimate, int]:
        demand, hosts = demand_of(pool), self._hypervisors.empty_hosts
        samples = {self._plan.nodes[host].group: host for host in pool.options}
        by_group = []
        for group, host in samples.items():
            windows = self._hypervisors.windows_of(group)
            own = [window] if window in windows else windows
            by_group.append(min(min(self._limits(pool, group, host, when)) for when in own))
        on_empty = sum(demand.seats_on(hosts[h]) for h in pool.options if h not in self._idle)
        return Estimate(
            sum(estimate.more for estimate in by_group), max(by_group).limited_by
        ), on_empty

    def _limits(self, pool: PoolPlan, group: str, host: str, window: str) -> Iterator[Estimate]:
        def free(resource: str, model: str | None = None) -> int:
            return self._free.get((group, window, resource, model), 0)

        filled = self._hypervisors.gpus_filled[window]
        if shares := {share.model.name: share for share in reversed(pool.options[host])}:
            seats = 0
            for model, share in shares.items():
                begun = filled.get((group, model, share.family), 0)
                seats += int((free("gpu", model) + ceil(begun) - begun) * share.per_gpu)
            yield Estimate(seats, "GPUs")
        charge = self._hypervisors.empty_hosts[host].charge(demand_of(pool))
        yield Estimate(free("memory") // charge, "memory")
        yield Estimate(free("cpu") // pool.spec.vcpus, "cores")

    def _by_other_limits(self, pool: PoolPlan, running: int) -> Iterator[Estimate]:
        spec, estate = pool.spec, self._plan.spec
        waiting = (spec.count or len(spec.names or ())) - running  # these have addresses and disks
        edition = next((share.edition for share in pool.shares), None)
        if edition and estate.licenses is not None:
            editions = {edition, Edition.VWS} if edition is Edition.VPC else {edition}
            spare = sum(estate.licenses.get(usable, 0) - self._users[usable] for usable in editions)
            yield Estimate(spare // spec.sessions + pool.running - running, "licences")
        if spec.network and (network := estate.networks.get(spec.network.name or "")):
            spare = len(network.host_addresses) - 1 - self._addresses_taken[spec.network.name]
            yield Estimate(spare + waiting, "addresses")
        disks = [self._free.get((group, "", "disk", None)) for group in spec.nodes]
        if spec.disk and None not in disks:
            yield Estimate(sum((free or 0) // spec.disk for free in disks) + waiting, "disk")
