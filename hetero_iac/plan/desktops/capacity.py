"""Whether the pools fit with the spare hosts gone and, if not, what would."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, product
from typing import Literal

from hetero_iac.diagnostics import Origin
from hetero_iac.plan.desktops.bounds import first_that, largest_that_fits, may_fit
from hetero_iac.plan.desktops.host_capacity import Capacities, Demand, HostCapacity, Packing
from hetero_iac.plan.desktops.packing import pack
from hetero_iac.plan.model import Node
from hetero_iac.plan.model.gpu_shares import free_starts
from hetero_iac.plan.shortfalls import DesktopsDoNotFit


class Capacity:
    """Of a set of hosts, for desktops that are free to go anywhere."""

    def __init__(self, nodes: Sequence[Node], *, less_spares: bool) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._capacities = {node.name: HostCapacity.of(node) for node in nodes}
        self._losses = list(_losses(nodes)) if less_spares else [frozenset[str]()]

    def fits(self, demands: Sequence[Demand]) -> bool:
        return self._breaking_loss(demands, self._capacities) is None

    def shortfalls(
        self, demands: Sequence[Demand], origins: Mapping[str, Origin]
    ) -> Iterator[DesktopsDoNotFit]:
        """Pools that fit beside those before them are accepted, and the others get what is left."""
        accepted: list[Demand] = []
        refused: list[Demand] = []
        for demand in demands:
            (accepted if self.fits([*accepted, demand]) else refused).append(demand)
        for demand in refused:
            shortfall = self._shortfall(demand, accepted, demands, origins[demand.pool])
            accepted.append(replace(demand, count=shortfall.most))
            yield shortfall

    def _breaking_loss(
        self, demands: Sequence[Demand], capacities: Capacities
    ) -> frozenset[str] | None:
        for loss in self._losses:
            if pack(_without(capacities, loss), demands) is None:
                return loss
        return None

    def _may_fit(self, demands: Sequence[Demand], capacities: Capacities) -> bool:
        return all(may_fit(_without(capacities, loss), demands) for loss in self._losses)

    def _shortfall(
        self, demand: Demand, others: list[Demand], everyone: Sequence[Demand], origin: Origin
    ) -> DesktopsDoNotFit:
        def cut_to(count: int) -> list[Demand]:
            return [*others, replace(demand, count=count)]

        most = largest_that_fits(
            demand.count - 1,
            lambda count: self._may_fit(cut_to(count), self._capacities),
            lambda count: self.fits(cut_to(count)),
        )
        loss = self._breaking_loss(cut_to(most + 1), self._capacities)
        capacities = {
            name: capacity.copy()
            for name, capacity in _without(self._capacities, loss or ()).items()
        }
        packing = pack(capacities, cut_to(most)) or {}
        for other, seats in packing.items():
            for seat in seats:
                capacities[seat.host].take(other, seat)
        shares = list(dict.fromkeys(s for options in demand.options.values() for s in options))
        return DesktopsDoNotFit(
            origin,
            pool=demand.pool,
            wanted=demand.count,
            most=most,
            resource=_exhausted(capacities, demand),
            more_hosts=self._hosts_to_add(demand, others, everyone),
            shares=shares,
            gpus=_gpus(self._capacities, demand),
            spare_hosts=len(demand.options.keys() & (loss or ())),
            spare_gpus=_gpus({name: self._capacities[name] for name in loss or ()}, demand),
            gpus_of_others=_gpus_of_others(packing, demand),
        )

    def _hosts_to_add(
        self, demand: Demand, accepted: list[Demand], everyone: Sequence[Demand]
    ) -> int | None:
        """More like the pool's roomiest, enough also for all of the pools that could use them."""

        def alone(host: str, demand: Demand = demand) -> int:
            capacity = self._capacities[host]
            shares = demand.options[host]
            seats = sum(len(capacity.gpus[share.model.name]) * share.per_gpu for share in shares)
            return min(capacity.holds(demand), seats) if shares else capacity.holds(demand)

        hosts = [host for host in demand.options if host in self._capacities]
        like = max(
            {self._nodes[host].group: host for host in hosts}.values(), key=alone, default=None
        )
        if like is None or not alone(like):
            return None

        whole = {
            other.pool: other for other in everyone if like in other.options and alone(like, other)
        }
        wanted = list(({other.pool: other for other in accepted} | whole).values())

        def with_more(count: int) -> tuple[list[Demand], Capacities]:
            added = {f"+{n}": replace(self._capacities[like], name=f"+{n}") for n in range(count)}
            widened = [
                replace(d, options={**d.options, **dict.fromkeys(added, d.options[like])})
                if like in d.options
                else d
                for d in wanted
            ]
            return widened, {**self._capacities, **added}

        surely = sum(-(-other.count // alone(like, other)) for other in whole.values())
        node = self._nodes[like]
        spares = node.hypervisor.spare_hosts if node.hypervisor and any(self._losses) else 0
        spares_lacking = spares - sum(other.group == node.group for other in self._nodes.values())
        too_few = first_that(
            range(1, surely),
            lambda count: self._may_fit(*with_more(count)),
            lambda count: self._breaking_loss(*with_more(count)) is None,
        )
        return max(0, spares_lacking) + too_few + 1


def _losses(nodes: Sequence[Node]) -> Iterator[frozenset[str]]:
    """Every way for each group to lose its spare hosts. Hosts of one model are interchangeable."""
    groups: dict[str, dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    spares = {}
    for node in nodes:
        groups[node.group][node.model.name if node.model else None].append(node.name)
        spares[node.group] = node.hypervisor.spare_hosts if node.hypervisor else 0
    choices = []
    for group, kinds in groups.items():
        lost = min(spares[group], sum(map(len, kinds.values())))
        picks = map(Counter, combinations_with_replacement(kinds, lost))
        choices.append(
            [
                [host for kind, count in pick.items() for host in kinds[kind][:count]]
                for pick in picks
                if all(count <= len(kinds[kind]) for kind, count in pick.items())
            ]
        )
    return (frozenset(host for hosts in choice for host in hosts) for choice in product(*choices))


def _without(capacities: Capacities, lost: frozenset[str] | tuple[()]) -> Capacities:
    return {name: capacity for name, capacity in capacities.items() if name not in lost}


def _exhausted(capacities: Capacities, demand: Demand) -> Literal["GPUs", "memory", "cores"]:
    with_a_seat = [
        capacity
        for name, capacity in capacities.items()
        if (shares := demand.options.get(name)) is not None
        and (
            not shares
            or any(free_starts(load, s) for s in shares for load in capacity.gpus[s.model.name])
        )
    ]
    if not with_a_seat and any(demand.options.values()):
        return "GPUs"
    return (
        "cores"
        if any(capacity.memory >= capacity.charge(demand) for capacity in with_a_seat)
        else "memory"
    )


def _gpus(capacities: Capacities, demand: Demand) -> int:
    """That could serve the demand."""
    return sum(
        len(capacity.gpus[model])
        for name, capacity in capacities.items()
        for model in {share.model.name for share in demand.options.get(name, ())}
    )


def _gpus_of_others(packing: Packing, demand: Demand) -> dict[str, int]:
    """Of the GPUs that could serve the demand, how many each other pool has to itself."""
    holders: dict[tuple[str, str, int | None], str] = {}
    for other, seats in sorted(packing.items(), key=lambda item: item[0].pool == demand.pool):
        for host, gpu, share, _ in seats:
            if share and any(share.model is own.model for own in demand.options.get(host, ())):
                holders[host, share.model.name, gpu] = other.pool
    return dict(Counter(pool for pool in holders.values() if pool != demand.pool))
