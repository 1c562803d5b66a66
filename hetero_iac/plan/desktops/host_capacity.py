"""What a host has left, and what is asked of hosts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Self

from hetero_iac.plan.model import Node, Seat
from hetero_iac.plan.model.gpu_shares import Load, Share, free_starts


@dataclass(frozen=True, eq=False)
class Demand:
    """A number of identical desktops that need seats."""

    pool: str
    count: int
    memory: int
    vcpus: int
    options: Mapping[str, tuple[Share, ...]]
    """Each host that can run the desktops has its shares here, best first; none for software."""
    takes_turns: bool = False


@dataclass(slots=True)
class HostCapacity:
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
