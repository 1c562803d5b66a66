"""The sample of hosts that probe a fabric while its switches change, and what each probes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse
from math import ceil
from operator import attrgetter
from typing import NamedTuple

from hetero_iac.plan.fabric.endpoints import Endpoint, endpoints
from hetero_iac.plan.model import Plan
from hetero_iac.values.network import address_text

_HOSTS_PER_FABRIC = 3
_MAX_TENANTS = 8
_MAX_LEAVES_PER_HOST = 128
# With this many flows for each equal path, one path in about 3,000 is taken by none of them.
_FLOWS_PER_UPLINK = 8


class Probe(NamedTuple):
    fabric: str
    host: str
    pairs: list[tuple[str, str]]
    """One of the host's addresses, and an address elsewhere in the fabric."""
    flows_per_pair: int


def probes(plan: Plan) -> Iterator[Probe]:
    by_fabric: dict[str, list[Endpoint]] = defaultdict(list)
    working = filterfalse(plan.has_failed, plan.links) if plan.failed_links else plan.links
    for endpoint in endpoints(plan, working):
        if endpoint.address is not None:
            by_fabric[endpoint.nic.fabric].append(endpoint)
    for fabric, found in sorted(by_fabric.items()):
        yield from _fabric_probes(plan, fabric, found)


def _fabric_probes(plan: Plan, fabric: str, found: list[Endpoint]) -> Iterator[Probe]:
    own: dict[str, dict[int, Endpoint]] = defaultdict(dict)
    by_leaf: dict[str, list[Endpoint]] = defaultdict(list)
    can_probe = {name for name, node in plan.nodes.items() if node.contacted and node.runs_linux}
    for endpoint in sorted(found, key=attrgetter("address")):
        for link in endpoint.links:
            by_leaf[link.b.device].append(endpoint)
        if (nic := endpoint.nic).host in can_probe:
            own[nic.host][nic.position] = endpoint
    leaves = sorted(by_leaf)
    stride = ceil(len(leaves) / _MAX_LEAVES_PER_HOST)
    for turn, host in enumerate(_sample(plan, sorted(own))):
        by_rail, pairs = own[host], []
        for leaf in leaves[turn % stride :: stride]:
            pairs += _pairs(plan, by_rail, by_leaf[leaf])
        if pairs := list(dict.fromkeys(pairs)):
            links = [link for endpoint in by_rail.values() for link in endpoint.links]
            uplinks = max(len(plan.ways_out_of(link.b.device)) for link in links)
            flows = ceil(_FLOWS_PER_UPLINK * uplinks * len(links) / len(pairs))
            yield Probe(fabric, host, pairs, max(flows, 2))


def _sample(plan: Plan, hosts: list[str]) -> list[str]:
    """A few hosts from all over, and one of each of the largest tenants, whose routes differ."""
    sample = {hosts[n * len(hosts) // _HOSTS_PER_FABRIC] for n in range(_HOSTS_PER_FABRIC) if hosts}
    by_tenant = defaultdict(list)
    for host in hosts:
        by_tenant[plan.overlay.tenant_of(host)].append(host)
    largest = sorted(by_tenant.values(), key=len, reverse=True)[:_MAX_TENANTS]
    return sorted(sample | {members[0] for members in largest if sample.isdisjoint(members)})


def _pairs(
    plan: Plan, by_rail: dict[int, Endpoint], on_leaf: list[Endpoint]
) -> list[tuple[str, str]]:
    """Each address of one other host on the leaf, of a tenant that this host reaches."""
    for target in on_leaf:
        in_plane = (own for own in by_rail.values() if own.nic.plane == target.nic.plane)
        if not (source := by_rail.get(target.nic.position) or next(in_plane, None)):
            return []
        if source.host != target.host and plan.overlay.reach(source.tenant, target.tenant):
            own = address_text(source.address or 0)
            return [(own, address_text(to)) for to in _addresses(plan, target) if to is not None]
    return []


def _addresses(plan: Plan, target: Endpoint) -> Iterator[int | None]:
    """Gives both ends of a link, since either may filter. Any leaf answers as a bond's gateway."""
    yield target.address
    if not target.is_bond:
        yield target.gateway
        if host := plan.redundant_host(target.links[0]):
            yield host.address
