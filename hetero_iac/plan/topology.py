"""The plan as a graph."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import combinations

from hetero_iac.plan.fabric.routes import Routes
from hetero_iac.plan.model import Link, Plan, Role

_DOMAIN = "domain:"
_NETWORK = "network:"
_POOL = "pool:"


class Topology:
    """Devices, joined by cables and each DPU's slot, with scale-up domains, networks and pools."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def graph(self) -> dict[str, dict[str, int]]:
        """Maps each vertex to its neighbours, with the number of cables to each.

        NetworkX takes this as it is. It is imported only where one of its algorithms is needed,
        since that takes a sixth of a small `validate`.
        """
        plan = self._plan
        edges = Counter([(link.a.device, link.b.device) for link in plan.links])
        uncabled = [(dpu.host, name) for name, dpu in plan.dpus.items()]
        for name, domain in plan.domains.items():
            uncabled += [(host, _DOMAIN + name) for host in domain.hosts]
        for name, network in plan.overlay.networks.items():
            uncabled += [(host, _NETWORK + name) for host in network.hosts]
        for name, pool in plan.pools.items():
            if pool.spec.network and pool.spec.network.name in plan.overlay.networks:
                uncabled.append((_POOL + name, f"{_NETWORK}{pool.spec.network.name}"))
        graph: dict[str, dict[str, int]] = defaultdict(dict)
        for (one, other), cables in (dict.fromkeys(uncabled, 0) | edges).items():
            graph[one][other] = graph[other][one] = cables
        return graph

    def domains_of(self, host: str) -> list[str]:
        return [
            neighbour.removeprefix(_DOMAIN)
            for neighbour in self.graph[host]
            if neighbour.startswith(_DOMAIN)
        ]

    def hosts_on(self, network: str) -> set[str]:
        """Gives the hosts whose bonds carry one of a fabric's networks."""
        return self._plan.nodes.keys() & self.graph[_NETWORK + network]

    def pools_on(self, network: str) -> set[str]:
        names = self.graph[_NETWORK + network]
        return {name.removeprefix(_POOL) for name in names if name.startswith(_POOL)}

    def neighbours(self, device: str, role: Role) -> dict[str, int]:
        """Gives a device's neighbours in one role, with the number of links to each."""
        devices = self._plan.devices
        return {
            name: cables
            for name, cables in self.graph[device].items()
            if name in devices and devices[name].role is role
        }

    def articulation_switches(self) -> list[str]:
        """Lists the switches without which some of the others would not be connected."""
        switches = self._plan.switches
        neighbours = {name: frozenset(switches.keys() & self.graph[name]) for name in switches}
        twins = defaultdict(list)
        for name, own in neighbours.items():
            twins[own].append(name)
        # A switch is not needed if it has one neighbour, or a twin that has all of its neighbours.
        if all(len(own) < 2 or len(names) > 1 for own, names in twins.items()):
            return []
        import networkx as nx

        # More than two twins join nothing that two do not.
        kept = {name for names in twins.values() for name in names[:2]}
        among_switches: nx.Graph[str] = nx.Graph({name: neighbours[name] & kept for name in kept})
        return sorted(nx.articulation_points(among_switches))

    def routes(self, fabric: str, without: Collection[str] = ()) -> Routes:
        return Routes(self._plan, self.graph, fabric, without)

    def apart(self, fabric: str, without: Collection[str] = ()) -> tuple[Link, Link] | None:
        """Two host links of one plane with no route between; the less connected leaf's is first."""
        plan, routes = self._plan, self.routes(fabric, without)
        samples: dict[str, Link] = {}
        for switch, twin in routes.twin.items():
            if twin not in samples and (
                link := next((link for link in plan.links_of(switch) if link.nic), None)
            ):
                samples[twin] = link
        by_reach = sorted(samples, key=lambda twin: len(plan.ways_out_of(twin)))
        for one, other in combinations(by_reach, 2):
            same_plane = plan.switches[one].position.plane == plan.switches[other].position.plane
            if same_plane and not routes.join(one, other):
                return samples[one], samples[other]
        return None
