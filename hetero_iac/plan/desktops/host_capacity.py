"""What a host has left, and what is asked of hosts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import ceil
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from hetero_iac.plan.model import Node, PoolPlan, Seat
from hetero_iac.plan.model.gpu_shares import Load, Share, free_starts
from hetero_iac.spec.hypervisors import Placement

Options = Mapping[str, tuple[Share, ...]]
"""Each host that can run a desktop has its shares here, best first; none for software.

Like pools have the very same mapping, so that work on it is done once for all of them.
"""


class Demand(Struct, frozen=True, eq=False):
    """A number of identical desktops that need seats."""

    pool: str
    count: int
    memory: int
    vcpus: int
    options: Options
    takes_turns: bool = False
    placement: Placement | None = None
    """The placement policy, or None where only the fit matters, and not which seats are taken."""

    @property
    def shape(self) -> Hashable:
        """Demands of one shape differ only in their pools and counts."""
        return id(self.options), self.memory, self.vcpus

    def seats_on(self, host: "HostCapacity") -> int:
        """Counts how many such desktops an empty host holds by themselves."""
        if (shares := self.options.get(host.name)) is None:
            return 0
        per_gpu: dict[str, int] = defaultdict(int)
        for share in shares:
            per_gpu[share.model.name] = max(per_gpu[share.model.name], share.per_gpu)
        on_gpus = sum(len(host.gpus[model]) * count for model, count in per_gpu.items())
        return min(host.holds(self), on_gpus) if shares else host.holds(self)


def distinct_shapes(demands: Iterable[Demand]) -> list[Demand]:
    """Gives one demand for each shape, with the sum of the counts."""
    alike = defaultdict(list)
    for demand in demands:
        alike[demand.shape].append(demand)
    return [
        replace(members[0], count=sum(member.count for member in members))
        for members in alike.values()
    ]


def with_options(demands: Sequence[Demand], change: Callable[[Options], Options]) -> list[Demand]:
    """Changes each demand's options, so that those which were shared still are."""
    distinct = {id(demand.options): demand.options for demand in demands}
    changed = {identity: change(options) for identity, options in distinct.items()}
    return [replace(demand, options=changed[id(demand.options)]) for demand in demands]


def demand_of(pool: PoolPlan) -> Demand:
    """Gives what a planned pool asks of its hosts."""
    return Demand(pool.name, pool.running, pool.spec.memory, pool.spec.vcpus, pool.options)


class HostCapacity(Struct):
    name: str
    memory: int
    vcpus: int
    memory_overcommit: Fraction | None
    gpus: dict[str, list[Load]]
    """For each GPU model, this lists what each GPU holds, in the order of their indexes."""

    @classmethod
    def of(cls, node: Node) -> Self:
        assert node.hypervisor
        gpus: dict[str, list[Load]] = {}
        for boards in node.gpus:
            gpus.setdefault(boards.model.name, []).extend([()] * boards.total)
        overcommit = node.hypervisor.memory_overcommit
        return cls(
            node.name,
            max(0, (node.memory or 0) - node.hypervisor.reserved_memory),
            int((node.cores or 0) * node.hypervisor.cpu_overcommit),
            None if overcommit == 1 else overcommit,
            gpus,
        )

    def copy(self) -> Self:
        gpus = {model: list(loads) for model, loads in self.gpus.items()}
        return type(self)(self.name, self.memory, self.vcpus, self.memory_overcommit, gpus)

    def charge(self, demand: Demand) -> int:
        """A guest with a GPU has all its memory pinned, so only the others are overcommitted."""
        if self.memory_overcommit is None or demand.options[self.name]:
            return demand.memory
        return ceil(demand.memory / self.memory_overcommit)

    def holds(self, demand: Demand) -> int:
        """Counts how many more such desktops the host's memory and cores allow."""
        return min(self.memory // self.charge(demand), self.vcpus // demand.vcpus)

    def take(self, demand: Demand, seat: Seat) -> bool:
        """Puts one desktop in exactly that seat, and says whether it fitted."""
        if (charge := self.charge(demand)) > self.memory or demand.vcpus > self.vcpus:
            return False
        if seat.share:
            loads = self.gpus[seat.share.model.name]
            if seat.gpu is None or seat.gpu >= len(loads):
                return False
            if seat.start not in free_starts(loads[seat.gpu], seat.share):
                return False
            loads[seat.gpu] += ((seat.share, seat.start),)
        self.memory -= charge
        self.vcpus -= demand.vcpus
        return True


def hosts_by_disk_store(
    nodes: Mapping[str, Node], hosts: Iterable[str]
) -> dict[Hashable, frozenset[str]]:
    """Groups hosts into those between which a persistent desktop can move with its disk."""
    groups = defaultdict(set)
    for host in hosts:
        groups[nodes[host].disk_store].add(host)
    return {store: frozenset(names) for store, names in groups.items()}


Capacities = Mapping[str, HostCapacity]
Packing = dict[Demand, list[Seat]]
