"""Whether the pools fit with the spare hosts gone and, if not, what would."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from hetero_iac.diagnostics import Origin
from hetero_iac.plan.desktops.bounds import first_that, largest_that_fits
from hetero_iac.plan.desktops.host_capacity import (
    Capacities,
    Demand,
    HostCapacity,
    Options,
    Packing,
    with_options,
)
from hetero_iac.plan.desktops.packing import pack
from hetero_iac.plan.desktops.spares import Spares, Verdict, without
from hetero_iac.plan.model import Node
from hetero_iac.plan.model.gpu_shares import free_starts
from hetero_iac.plan.shortfalls import DesktopsDoNotFit

_MAX_REFUSALS = 5
"""Each refusal takes several packings of all the pools, and more of them would tell no more."""


class Capacity:
    """What a set of hosts can hold of these demands, if every desktop is free to go anywhere."""

    def __init__(
        self, nodes: Sequence[Node], demands: Sequence[Demand], *, less_spares: bool
    ) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._capacities = {node.name: HostCapacity.of(node) for node in nodes}
        self._demands = demands
        self._spares = Spares(nodes if less_spares else (), demands)
        self._hosts_added: dict[tuple[str, tuple[tuple[str, int], ...]], int] = {}

    def verdict(self) -> Verdict:
        return self._spares.judge(self._capacities, self._demands)

    def shortfalls(self, origins: Mapping[str, Origin]) -> Iterator[DesktopsDoNotFit]:
        """Pools that fit beside those before them are accepted, and the others get what is left."""
        accepted: list[Demand] = []
        refused: list[Demand] = []
        waiting = list(self._demands)
        while waiting and len(refused) < _MAX_REFUSALS:
            fitting = self._count_fitting(accepted, waiting)
            accepted += waiting[:fitting]
            refused += waiting[fitting : fitting + 1]
            del waiting[: fitting + 1]
        for demand in refused:
            untried = [other.pool for other in waiting] if demand is refused[-1] else []
            shortfall = self._shortfall(demand, accepted, origins[demand.pool], untried)
            accepted.append(replace(demand, count=shortfall.most))
            yield shortfall

    def _count_fitting(self, accepted: list[Demand], waiting: list[Demand]) -> int:
        """Counts how many of the first waiting pools fit beside the accepted ones."""
        return largest_that_fits(
            len(waiting),
            lambda count: self._spares.may_fit(self._capacities, accepted + waiting[:count]),
            lambda count: self._fits(self._capacities, accepted + waiting[:count]),
        )

    def _fits(self, capacities: Capacities, demands: Sequence[Demand]) -> bool:
        return self._spares.judge(capacities, demands).breaking_loss is None

    def _shortfall(
        self, demand: Demand, others: list[Demand], origin: Origin, untried: list[str]
    ) -> DesktopsDoNotFit:
        def cut_to(count: int) -> list[Demand]:
            return [*others, replace(demand, count=count)]

        most = largest_that_fits(
            demand.count - 1,
            lambda count: self._spares.may_fit(self._capacities, cut_to(count)),
            lambda count: self._fits(self._capacities, cut_to(count)),
        )
        loss = self._spares.judge(self._capacities, cut_to(most + 1)).breaking_loss or frozenset()
        left = {name: host.copy() for name, host in without(self._capacities, loss).items()}
        packing = pack(left, cut_to(most)) or {}
        for other, seats in packing.items():
            for seat in seats:
                left[seat.host].take(other, seat)
        shares = (share for on_host in demand.options.values() for share in on_host)
        return DesktopsDoNotFit(
            origin,
            pool=demand.pool,
            wanted=demand.count,
            most=most,
            resource=_exhausted(left, demand),
            more_hosts=self._hosts_to_add(demand, others),
            shares=list(dict.fromkeys(shares)),
            gpus=_gpus(self._capacities, demand),
            spare_hosts=len(demand.options.keys() & loss),
            spare_gpus=_gpus({name: self._capacities[name] for name in loss}, demand),
            gpus_of_others=_gpus_of_others(packing, demand),
            untried=untried,
        )

    def _hosts_to_add(self, demand: Demand, accepted: list[Demand]) -> int | None:
        """Counts hosts like the pool's largest, enough for all of the pools that could use them."""
        hosts = (host for host in demand.options if host in self._capacities)
        examples = {self._nodes[host].group: self._capacities[host] for host in hosts}
        like = max(examples.values(), key=demand.seats_on, default=None)
        if like is None or not demand.seats_on(like):
            return None
        whole = {other.pool: other for other in self._demands if other.seats_on(like)}
        wanted = list(({other.pool: other for other in accepted} | whole).values())
        # Pools that are refused on the same hosts all ask the same question.
        key = like.name, tuple(sorted((other.pool, other.count) for other in wanted))
        if key not in self._hosts_added:
            surely = sum(-(-other.count // other.seats_on(like)) for other in whole.values())
            self._hosts_added[key] = self._fewest_copies(like, wanted, surely)
        return self._hosts_added[key]

    def _fewest_copies(self, like: HostCapacity, wanted: list[Demand], surely_enough: int) -> int:
        def with_more(count: int) -> tuple[Capacities, list[Demand]]:
            added = {f"+{n}": replace(like, name=f"+{n}") for n in range(count)}

            def widened(options: Options) -> Options:
                if like.name not in options:
                    return options
                return {**options, **dict.fromkeys(added, options[like.name])}

            return {**self._capacities, **added}, with_options(wanted, widened)

        node = self._nodes[like.name]
        spares = node.hypervisor.spare_hosts if node.hypervisor and self._spares.are_kept else 0
        spares_lacking = spares - sum(other.group == node.group for other in self._nodes.values())
        too_few = first_that(
            range(1, surely_enough),
            lambda count: self._spares.may_fit(*with_more(count)),
            lambda count: self._fits(*with_more(count)),
        )
        return max(0, spares_lacking) + too_few + 1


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
    """Counts the GPUs that could serve the demand."""
    return sum(
        len(capacity.gpus[model])
        for name, capacity in capacities.items()
        for model in {share.model.name for share in demand.options.get(name, ())}
    )


def _gpus_of_others(packing: Packing, demand: Demand) -> dict[str, int]:
    """Counts, for each other pool, the GPUs that it has to itself and that the demand could use."""
    holders: dict[tuple[str, str, int | None], str] = {}
    for other, seats in sorted(packing.items(), key=lambda item: item[0].pool == demand.pool):
        for host, gpu, share, _ in seats:
            if share and any(share.model is own.model for own in demand.options.get(host, ())):
                holders[host, share.model.name, gpu] = other.pool
    return dict(Counter(pool for pool in holders.values() if pool != demand.pool))
