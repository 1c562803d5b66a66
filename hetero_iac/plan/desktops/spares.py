"""Whether desktops still fit when each group has lost its spare hosts, whichever those are.

Where a group's hosts differ, the ways to lose them multiply from group to group. Few need trying:
losing a host is never worse than losing one that has more of everything, and one packing on
hosts that have the least of everything settles many ways at once.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hetero_iac.plan.desktops.bounds import may_fit
from hetero_iac.plan.desktops.host_capacity import (
    Capacities,
    Demand,
    HostCapacity,
    distinct_shapes,
)
from hetero_iac.plan.desktops.packing import fits_at_once, pack
from hetero_iac.plan.model import Node

_MAX_SHAPES_WEIGHED = 4
_MAX_PLACEMENTS = 40_000
"""A search of the losses gives up after it has placed about this many desktops."""


class Verdict(NamedTuple):
    breaking_loss: frozenset[str] | None
    """The desktops do not fit without these hosts. It is None if no such loss was found."""
    is_certain: bool = True


class _Doubt(Struct, frozen=True):
    """One group has yet to lose `count` of these hosts, which are listed largest first."""

    hosts: tuple[HostCapacity, ...]
    count: int


class _Losses(Struct, frozen=True):
    """All the ways to lose the `lost` hosts, and those that each doubt leaves open."""

    lost: frozenset[str] = frozenset()
    doubts: tuple[_Doubt, ...] = ()

    def also(self, hosts: Sequence[HostCapacity], count: int) -> "_Losses":
        if 0 < count < len(hosts):
            return replace(self, doubts=(*self.doubts, _Doubt(tuple(hosts), count)))
        return replace(self, lost=self.lost | {host.name for host in hosts[:count]})

    def halves(self) -> Iterator["_Losses"]:
        """One doubtful host is either kept or lost."""
        *others, doubt = self.doubts
        rest, (first, *later) = replace(self, doubts=tuple(others)), doubt.hosts
        # If it is kept, then to lose a lesser one in its place is no worse.
        rivals = [host for host in later if not _covers(first, host)]
        if len(rivals) >= doubt.count:
            yield rest.also(rivals, doubt.count)
        yield rest.also([first], 1).also(later, doubt.count - 1)

    def heaviest(self, weight: Callable[[HostCapacity], int]) -> frozenset[str]:
        return self.lost.union(
            host.name
            for doubt in self.doubts
            for host in sorted(doubt.hosts, key=weight, reverse=True)[: doubt.count]
        )

    def least_left(self, capacities: Capacities) -> Capacities:
        """Gives hosts that have no more than is left after any one of these losses."""
        left = dict(without(capacities, self.lost))
        for doubt in self.doubts:
            for host in doubt.hosts[: doubt.count]:
                del left[host.name]
            for host in doubt.hosts[doubt.count :]:
                left[host.name] = _cut_down(host, doubt.hosts)
        return left


class Spares:
    def __init__(self, nodes: Iterable[Node], demands: Sequence[Demand]) -> None:
        shapes = distinct_shapes(demands)
        groups: dict[tuple[str, int], list[HostCapacity]] = defaultdict(list)
        for node in nodes:
            if node.hypervisor and node.hypervisor.spare_hosts:
                groups[node.group, node.hypervisor.spare_hosts].append(HostCapacity.of(node))
        self.are_kept = bool(groups)
        self._losses = _Losses()
        for (_, count), hosts in groups.items():
            self._losses = self._losses.also(_worst_to_lose(hosts, count, shapes), count)
        largest = sorted(shapes, key=lambda demand: -demand.count)[:_MAX_SHAPES_WEIGHED]
        weights: list[Callable[[HostCapacity], int]] = [demand.seats_on for demand in largest]
        weights += attrgetter("memory"), attrgetter("vcpus")
        self._likely_worst = list(dict.fromkeys(map(self._losses.heaviest, weights)))

    def may_fit(self, capacities: Capacities, demands: Sequence[Demand]) -> bool:
        return all(may_fit(without(capacities, loss), demands) for loss in self._likely_worst)

    def judge(self, capacities: Capacities, demands: Sequence[Demand]) -> Verdict:
        for loss in self._likely_worst:
            if pack(without(capacities, loss), demands) is None:
                return Verdict(loss)
        size = len(capacities) + sum(demand.count for demand in demands)
        tries, pending = max(1, _MAX_PLACEMENTS // max(1, size)), [self._losses]
        while pending and tries:
            losses, tries = pending.pop(), tries - 1
            if losses.doubts:
                if not fits_at_once(losses.least_left(capacities), demands):
                    pending += losses.halves()
                continue
            is_new = losses.lost not in self._likely_worst
            if is_new and pack(without(capacities, losses.lost), demands) is None:
                return Verdict(losses.lost)
        return Verdict(None, is_certain=not pending)


def without(capacities: Capacities, lost: frozenset[str]) -> Capacities:
    return {name: capacity for name, capacity in capacities.items() if name not in lost}


def _worst_to_lose(
    hosts: list[HostCapacity], count: int, shapes: Sequence[Demand]
) -> list[HostCapacity]:
    """Lists, largest first, the hosts of one group that may be among the `count` worst to lose."""
    sizes = Counter(map(_size, hosts))
    if len(sizes) == 1:
        return hosts[:count]
    examples = {_size(host): host for host in hosts}.values()
    served = (shape for shape in shapes if any(host.name in shape.options for host in examples))
    if len(users := list(islice(served, 2))) == 1:
        return sorted(hosts, key=users[0].seats_on, reverse=True)[:count]
    kept: list[HostCapacity] = []
    for host in sorted(hosts, key=_size, reverse=True):
        if sum(_covers(larger, host) for larger in kept) < count:
            kept.append(host)
    return kept


def _size(host: HostCapacity) -> tuple[int, int, int, tuple[tuple[str, int], ...]]:
    """A host that covers another never sorts below it by this."""
    gpus = tuple(sorted((model, len(loads)) for model, loads in host.gpus.items()))
    return host.memory, host.vcpus, sum(count for _, count in gpus), gpus


def _covers(host: HostCapacity, other: HostCapacity) -> bool:
    """Says whether a host has at least as much of everything as another of its group."""
    return (
        host.memory >= other.memory
        and host.vcpus >= other.vcpus
        and all(len(host.gpus.get(model, ())) >= len(loads) for model, loads in other.gpus.items())
    )


def _cut_down(host: HostCapacity, others: Sequence[HostCapacity]) -> HostCapacity:
    """Gives the host with only what each of the others has too."""
    gpus = {
        model: min((other.gpus.get(model, []) for other in others), key=len) for model in host.gpus
    }
    memory, vcpus = min(other.memory for other in others), min(other.vcpus for other in others)
    return replace(host, memory=memory, vcpus=vcpus, gpus=gpus)
