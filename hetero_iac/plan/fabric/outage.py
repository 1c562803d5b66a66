"""An estate with some devices down: what still works, and who is cut off."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from hetero_iac.catalog import platform
from hetero_iac.catalog.features import SwitchFeature
from hetero_iac.plan.disjoint_sets import DisjointSets
from hetero_iac.plan.fabric.routes import Routes
from hetero_iac.plan.model import Link, Plan, Role
from hetero_iac.plan.topology import Topology
from hetero_iac.spec.estate import State
from hetero_iac.values.names import natural_order


class Reach(NamedTuple):
    """Which working nodes of one fabric reach each other. Names are in natural order."""

    isolated: list[str]
    """These nodes have no link, or are outside the largest part. In a tie, all are outside it."""
    parts: list[list[str]]
    """The nodes that have links, largest part first. No route leads from one part to another."""
    apart: list[tuple[list[str], list[str]]]
    """Nodes of one part that reach others in it, but not each other: nodes do not forward."""

    @property
    def is_split(self) -> bool:
        return len(self.parts) > 1 or bool(self.apart)


class Outage:
    """The loss of some devices, on top of those that the spec marks as failed."""

    def __init__(self, plan: Plan, topology: Topology, lost: Iterable[str] = ()) -> None:
        self.plan, self._topology = plan, topology
        down = {*lost, *(name for name, d in plan.devices.items() if d.state is State.FAILED)}
        self.down = down | {name for name, dpu in plan.dpus.items() if dpu.host in down}

    def works(self, link: Link) -> bool:
        host = link.nic.host if link.nic else None
        ends = (link.a.device, link.b.device, host)
        if not self.down.isdisjoint(ends) or self.plan.has_failed(link):
            return False
        own = self.plan.redundant_host(link) if host else None
        return not (own and own.is_bonded and self._holds_bonds_down(link.b.device))

    def _holds_bonds_down(self, leaf: str) -> bool:
        features, uplinks = (
            platform(self.plan.switches[leaf].os).features,
            self.plan.uplinks_of(leaf),
        )
        is_tracking = bool(uplinks) and SwitchFeature.UPLINK_TRACKING in features
        return is_tracking and not any(map(self.works, uplinks))

    def carrying_uplinks(self, switch: str) -> list[Link]:
        """A drained switch gets traffic only where there is no other way."""
        working = [link for link in self.plan.uplinks_of(switch) if self.works(link)]
        switches = self.plan.switches
        return [
            link for link in working if switches[link.b.device].state is State.ACTIVE
        ] or working

    @cached_property
    def reach(self) -> dict[str, Reach]:
        return {fabric: self._reach(fabric) for fabric in self.plan.fabrics}

    @cached_property
    def isolated(self) -> set[str]:
        """The working nodes that are cut off from any of their fabrics."""
        return {host for reach in self.reach.values() for host in reach.isolated}

    @cached_property
    def unusable(self) -> set[str]:
        """The nodes that can be given no work."""
        return (self.down & self.plan.nodes.keys()) | self.isolated

    @cached_property
    def remains(self) -> Plan:
        """The plan with the unusable nodes marked as failed."""
        nodes = self.plan.nodes
        failed = {name: replace(nodes[name], state=State.FAILED) for name in self.unusable}
        return replace(self.plan, nodes={**nodes, **failed})

    def routes(self, fabric: str) -> Routes:
        return self._topology.routes(fabric, self.down)

    def split_planes(self, fabric: str) -> list[int]:
        """Lists the planes in which two working leaves have no route to each other."""
        routes, switches = self.routes(fabric), self.plan.switches
        leaves = {twin for twin in routes.twin.values() if switches[twin].role is Role.LEAF}
        return sorted(
            {
                plane
                for one, other in combinations(leaves, 2)
                if (plane := switches[one].position.plane) == switches[other].position.plane
                and not routes.join(one, other)
            }
        )

    def _reach(self, fabric: str) -> Reach:
        routes = self.routes(fabric)
        entries: dict[str, set[str]] = defaultdict(set)
        for leaf in self.plan.switches_of(fabric, Role.LEAF):
            for link in self.plan.links_of(leaf.name):
                if link.nic and link.nic.host not in self.down:
                    entries[link.nic.host] |= (
                        {routes.twin[leaf.name]} if self.works(link) else set()
                    )
        # Nodes that enter by the same twins fare alike.
        kinds: dict[frozenset[str], list[str]] = defaultdict(list)
        for host in sorted(entries, key=natural_order):
            kinds[frozenset(entries[host])].append(host)
        unlinked = kinds.pop(frozenset(), [])
        leaves = {leaf for kind in kinds for leaf in kind}
        reached = {
            kind: {
                other
                for leaf in kind
                for other in leaves.intersection(routes.hearers(leaf))
                if routes.join(leaf, other)
            }
            for kind in kinds
        }
        joined = DisjointSets()
        for others in reached.values():
            joined.union(*others)
        by_part = defaultdict(list)
        for kind in kinds:
            by_part[joined[min(kind)]].append(kind)
        parts = [_in_order(kinds[kind] for kind in part) for part in by_part.values()]
        parts.sort(key=len, reverse=True)
        tied = len(parts) > 1 and len(parts[0]) == len(parts[1])
        apart = [
            (kinds[one], kinds[other])
            for part in by_part.values()
            for one, other in combinations(part, 2)
            if reached[one].isdisjoint(other)
        ]
        return Reach(_in_order([unlinked, *(parts if tied else parts[1:])]), parts, apart)


def _in_order(lists: Iterable[list[str]]) -> list[str]:
    return sorted((name for names in lists for name in names), key=natural_order)


def leaves_held_up(outage: Outage, fabric: str) -> dict[frozenset[str], list[str]]:
    """Groups the leaves that have no undrained way up by the drained switches in their way."""
    plan = outage.plan
    leaves = plan.switches_of(fabric, Role.LEAF)
    # Within one pod, no traffic between leaves needs a core.
    crosses_cores = len({leaf.position.pod for leaf in leaves}) > 1

    @cache
    def drained_above(name: str) -> frozenset[str]:
        """The set is empty if some way to the top avoids every drained switch."""
        if plan.switches[name].role is not Role.LEAF and not crosses_cores:
            return frozenset()
        uppers = {link.b.device for link in plan.uplinks_of(name) if outage.works(link)}
        ways = [
            {upper} if plan.switches[upper].state is State.MAINTENANCE else drained_above(upper)
            for upper in uppers
        ]
        return frozenset[str]().union(*ways) if all(ways) else frozenset()

    held_up = defaultdict(list)
    for leaf in leaves:
        if leaf.state is State.ACTIVE and (switches := drained_above(leaf.name)):
            held_up[switches].append(leaf.name)
    return held_up
