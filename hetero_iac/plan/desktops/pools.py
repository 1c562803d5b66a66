"""A pool's spec with its names, hosts and shares worked out."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from hetero_iac.catalog.gpus import Mode
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.context import Planning
from hetero_iac.plan.desktops.host_capacity import Demand, Options
from hetero_iac.plan.desktops.options import ADVISED_FOR_MEDIUM, GpuRequest, Shares, gpu_request_of
from hetero_iac.plan.model import Node
from hetero_iac.plan.model.desktops import seat_name
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.plan.shortfalls import NoGpuServes
from hetero_iac.spec.desktops import DesktopPool
from hetero_iac.spec.hypervisors import Placement


class Pool(Struct):
    name: str
    spec: DesktopPool
    desktops: list[str]
    demand: Demand
    """The demand counts only the desktops that run at once."""
    advised_options: Options | None = None
    """Larger shares than the demand's, where the tool chooses the size."""
    window: str = ""
    """The pool stands for only this one of its windows, if one is given."""

    def in_window(self, window: str) -> "Pool":
        if not (seats := self.spec.seats_by_window):
            return self
        running = min(len(self.desktops), seats.get(window, 0))
        return replace(self, demand=replace(self.demand, count=running), window=window)

    @property
    def size_origin(self) -> Origin:
        key = "names" if self.spec.names else "count"
        if self.window:
            return ("desktop_pools", self.name, "concurrent", self.window)
        limited = self.demand.count < len(self.desktops)
        return ("desktop_pools", self.name, "concurrent" if limited else key)

    @property
    def units(self) -> list[str]:
        """Each of these names gets a seat. No desktop's name has a slash."""
        if not self.spec.concurrent:
            return self.desktops
        if not self.window and (windows := self.spec.seats_by_window):
            return [unit for window in windows for unit in self.in_window(window).units]
        return [seat_name(self.name, n, self.window) for n in range(1, self.demand.count + 1)]


class _OptionFinder:
    """Looks at each host once for all the pools that ask the same of the same groups."""

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self._shares = Shares()
        self._hosts_by_group: dict[str, list[Node]] = defaultdict(list)
        for node in nodes.values():
            if node.hypervisor and node.cores and node.memory:
                self._hosts_by_group[node.group].append(node)
        self._order = {group: index for index, group in enumerate(self._hosts_by_group)}
        self._options: dict[Hashable, Options] = {}
        self.hosts_of = cache(self._hosts_of)

    def _hosts_of(self, groups: tuple[str, ...]) -> list[Node]:
        in_order = sorted(self._order.keys() & groups, key=self._order.__getitem__)
        return [node for group in in_order for node in self._hosts_by_group[group]]

    def options_of(self, pool: DesktopPool, request: GpuRequest) -> Options:
        displays = pool.displays and (pool.displays.count, pool.displays.resolution)
        if (key := (frozenset(pool.nodes), request, displays)) not in self._options:
            self._options[key] = dict(self._serving(pool, request))
        return self._options[key]

    def _serving(
        self, pool: DesktopPool, request: GpuRequest
    ) -> Iterator[tuple[str, tuple[Share, ...]]]:
        alike: dict[tuple[str, str | None], tuple[Share, ...]] = {}
        for node in self.hosts_of(pool.nodes):
            if (kind := (node.group, node.model.name if node.model else None)) not in alike:
                alike[kind] = self._shares.serving(request, pool, node)
            if alike[kind] or request.mode is Mode.SOFTWARE:
                yield node.name, alike[kind]


def pools_of(planning: Planning, nodes: Mapping[str, Node]) -> Iterator[Pool]:
    """Yields the pools that some host can serve."""
    finder = _OptionFinder(nodes)
    for name, spec in planning.spec.desktop_pools.items():
        origin: Origin = ("desktop_pools", name)
        size_origin = (*origin, "names" if spec.names else "count")
        for index, group in enumerate(spec.nodes):
            planning.exists(planning.spec.nodes, "node group", group, (*origin, "nodes", index))
        names = spec.names or [f"{name}-{n:03}" for n in range(1, (spec.count or 0) + 1)]
        desktops = [
            desktop for desktop in names if planning.declare("desktop", desktop, size_origin)
        ]
        hosts = finder.hosts_of(spec.nodes)
        # Without hosts or a profile, a rule on the spec has the cause.
        if not (request := gpu_request_of(planning, name, spec)) or not hosts:
            continue
        options = finder.options_of(spec, request)
        if not options:
            boards = {gpus.model.name: gpus.model for node in hosts for gpus in node.gpus}
            planning.record(
                NoGpuServes(origin, name, request.mode, request.boards, list(boards.values()))
            )
            continue
        limit = spec.concurrent if isinstance(spec.concurrent, int) else len(desktops)
        running = min(len(desktops), max(spec.seats_by_window.values(), default=limit))
        demand = Demand(name, running, spec.memory, spec.vcpus, options, bool(spec.concurrent))
        pool = Pool(name, spec, desktops, replace(demand, placement=_placement(planning, spec)))
        if request.mode is None:
            advised = request._replace(q_type_memory=ADVISED_FOR_MEDIUM)
            pool.advised_options = finder.options_of(spec, advised)
        yield pool


def _placement(planning: Planning, pool: DesktopPool) -> Placement:
    """A pool is packed only if all its groups say so."""
    groups = (planning.spec.nodes.get(name) for name in pool.nodes)
    choices = {group.hypervisor.placement for group in groups if group and group.hypervisor}
    return Placement.PACK if choices == {Placement.PACK} else Placement.SPREAD
