"""Addresses and AS numbers: pinned ones stand, locked ones stay, the rest come from the pools."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from itertools import chain

from msgspec import Struct, field
from msgspec.structs import replace

from hetero_iac.diagnostics import Origin
from hetero_iac.plan.context import Planning
from hetero_iac.plan.fabric.design import Wired
from hetero_iac.plan.fabric.external import plan_peers
from hetero_iac.plan.fabric.planes import parts_for, prefixes_by_plane, spans_of_plane
from hetero_iac.plan.fabric.pools import NumberSpace
from hetero_iac.plan.fabric.qos import class_table
from hetero_iac.plan.fabric.redundancy import OwnAddresses
from hetero_iac.plan.fabric.subnet_prefixes import subnet_prefixes
from hetero_iac.plan.lock.records import Lock
from hetero_iac.plan.model import Link, PlannedFabric, Switch
from hetero_iac.plan.model.overlay import RedundantHost
from hetero_iac.plan.shortfalls import PoolTooSmall
from hetero_iac.spec.fabric import Peering, Transport
from hetero_iac.spec.nodes import Redundancy
from hetero_iac.values.network import POD_SUBNET_SIZE, LinkAddresses, PodSubnet, span_of, summarize


class _Holder(Struct, frozen=True):
    key: Hashable
    pinned: int | None
    locked: int | None
    shares_with: Hashable = None
    """Holders that agree in this take the same value, unless they have their own."""
    plane: int = 0


class _Demand(Struct):
    """One pool of one fabric, and who draws on it."""

    fabric: Wired
    pool: str
    space: NumberSpace
    spans: Sequence[range]
    width: int
    holders: list[_Holder]
    to_come: int
    """`grow_to` adds this many holders to each plane."""
    divided: bool = False
    """True if each plane draws on its own part of the pool, so that hosts can route to it."""
    values: dict[Hashable, int] = field(default_factory=dict)

    @property
    def origin(self) -> Origin:
        keys = (self.pool,) if self.pool == "asns" else ("addresses", self.pool)
        return (*self.fabric.design.origin, *keys)

    def holds(self, value: int) -> bool:
        return any(value in span for span in self.spans)


def number(
    planning: Planning, fabrics: list[Wired], ports_with_pods: Set[tuple[str, str]]
) -> dict[str, PlannedFabric]:
    """Number the fabrics' switches and links in place. Values are unique across the estate."""
    asns = NumberSpace(mark for space, mark in planning.locked.marks if space == "asn")
    addresses = NumberSpace(mark for space, mark in planning.locked.marks if space == "address")
    own = OwnAddresses(planning, fabrics, addresses)
    demands = {
        (fabric.design.name, demand.pool): demand
        for fabric in fabrics
        if fabric.design.spec.transport is not Transport.INFINIBAND
        for demand in chain(
            _demands(fabric, asns, addresses, own), _pod_demands(fabric, addresses, ports_with_pods)
        )
    }
    for fabric in fabrics:
        for peer in fabric.design.spec.external.values():
            asns.reserve(peer.asn)
            if peer.address is not None:
                addresses.reserve(peer.address, 2)
    for demand in demands.values():
        _keep(planning, demand)
    # The order decides between fabrics that share a range.
    for name, pool in sorted(demands, key=lambda key: (planning.fabric_order(key[0]), key[1])):
        demand = demands[name, pool]
        _allocate(planning, demand)
        _apply(demand)
    own.allocate()
    for name, space in (("asn", asns), ("address", addresses)):
        planning.allocated.marks.update(dict.fromkeys((name, mark) for mark in space.marks()))
    prefixes = subnet_prefixes(planning)
    return {
        fabric.design.name: _planned(
            fabric,
            prefixes.get(fabric.design.name, ()),
            own.hosts_of(fabric.design.name, planning.allocated.asns),
        )
        for fabric in fabrics
    }


def _demands(
    fabric: Wired, asns: NumberSpace, addresses: NumberSpace, own: OwnAddresses
) -> Iterator[_Demand]:
    design, headroom = fabric.design, fabric.headroom
    lock, pools = design.planning.locked, design.spec.addresses
    switches = fabric.switches.values()
    holders = [
        _Holder(switch.name, switch.asn, lock.asns.get(switch.name), switch.asn_group)
        for switch in switches
    ]
    holders += [
        _Holder(host, design.planning.facts(host).asn, lock.asns.get(host))
        for host in own.hosts_with_an_asn_from(design.name)
    ]
    yield _Demand(fabric, "asns", asns, [design.spec.asns], 1, holders, headroom.asns)
    holders = [
        _Holder(
            switch.name,
            switch.loopback,
            lock.loopbacks.get(switch.name),
            plane=switch.position.plane,
        )
        for switch in switches
    ]
    spans = [span_of(prefix) for prefix in pools.loopbacks]
    yield _Demand(fabric, "loopbacks", addresses, spans, 1, holders, headroom.switches, True)

    numbered = design.spec.peering is Peering.NUMBERED
    entries = own.entries[design.name]
    bonded = {host for host, entry in entries.items() if entry.redundancy is Redundancy.LACP}
    hosts, uplinks = [], []
    for index, link in enumerate(fabric.links):
        if link.nic and link.nic.host in bonded:
            continue
        pinned = link.a_address
        if link.nic:
            nic = design.locked_nics.get((link.nic.host, link.nic.interface))
            kept = nic.address if nic else None
            hosts.append(_Holder(index, pinned, kept, plane=link.nic.plane))
        elif numbered or pinned is not None:
            kept = _locked_address(lock, fabric.switches[link.a.device], link)
            uplinks.append(_Holder(index, pinned, kept))
    spans = [span_of(prefix) for prefix in pools.hosts]
    yield _Demand(fabric, "hosts", addresses, spans, 2, hosts, headroom.nics, True)
    spans = [span_of(prefix) for prefix in pools.links]
    yield _Demand(
        fabric, "links", addresses, spans, 2, uplinks, headroom.uplinks if numbered else 0
    )


def _pod_demands(
    fabric: Wired, addresses: NumberSpace, ports: Set[tuple[str, str]]
) -> Iterator[_Demand]:
    design, holders = fabric.design, []
    locked = design.planning.locked.pod_subnets
    for index, link in enumerate(fabric.links if ports else ()):
        if (nic := link.nic) and (nic.host, nic.interface) in ports:
            kept = locked.get((nic.host, design.name, nic.position))
            holders.append(_Holder(index, None, kept, plane=nic.plane))
    if holders:
        spans = [span_of(prefix) for prefix in design.spec.addresses.pods]
        # A prefix that is too small for a subnet in each plane has none to give.
        spans = [s for s in spans if len(s) >= POD_SUBNET_SIZE * parts_for(design.spec.planes)]
        to_come = fabric.headroom.nics
        yield _Demand(fabric, "pods", addresses, spans, POD_SUBNET_SIZE, holders, to_come, True)


def _locked_address(lock: Lock, lower: Switch, link: Link) -> int | None:
    """A cable that keeps its port's name keeps its address, even if the cage is split anew."""
    if not lock.links or not (port := link.a.position):
        return None
    was = lock.links.get((lower.name, port))
    if not was:
        namesakes = (lock.links.get((lower.name, other)) for other in lower.panel.namesakes(port))
        was = next(filter(None, namesakes), None)
    return was.address if was and was.upper == link.b.device else None


def _keep(planning: Planning, demand: _Demand) -> None:
    pinned = {holder.pinned for holder in demand.holders}
    for holder in demand.holders:
        value = holder.pinned
        if value is None and holder.locked is not None:
            # A spine may have taken its AS number from a pinned one, outside the range.
            if demand.holds(holder.locked) or (holder.shares_with and holder.locked in pinned):
                value = holder.locked
            else:
                planning.move_causes[demand.origin] = f"they lie outside `{demand.pool}`"
        if value is not None:
            demand.values[holder.key] = value
            demand.space.reserve(value, demand.width)


def _allocate(planning: Planning, demand: _Demand) -> None:
    planes = demand.fabric.design.spec.planes
    if not demand.divided:
        parts, copies = [replace(demand, to_come=demand.to_come * planes)], 1
    else:
        copies = parts_for(planes)
        parts = [
            replace(
                demand,
                spans=spans_of_plane(demand.spans, plane, planes),
                holders=[holder for holder in demand.holders if holder.plane == plane],
            )
            for plane in range(planes)
        ]
    if needed := max(_hand_out(part) for part in parts):
        design = demand.fabric.design
        size = sum(map(len, demand.spans)) // demand.width
        grow_to = design.spec.grow_to.nodes if demand.to_come and design.spec.grow_to else None
        planning.record(
            PoolTooSmall(demand.origin, design.name, demand.pool, needed * copies, size, grow_to)
        )


def _hand_out(demand: _Demand) -> int:
    """Fills in the values. If the pool is too small, gives the size that would do, and else 0."""
    values = demand.values
    shared = {
        holder.shares_with: values[holder.key]
        for holder in reversed(demand.holders)
        if holder.shares_with and holder.key in values
    }
    # A prefix's first address looks like a network to people.
    skip = 1 if demand.pool == "loopbacks" else 0
    free = demand.space.free_values(demand.spans, demand.width, skip=skip)
    unserved = set()
    for holder in demand.holders:
        if holder.key in values:
            continue
        value = shared.get(holder.shares_with) or next(free, None)
        if value is None:
            unserved.add(holder.shares_with or holder.key)
            continue
        values[holder.key] = value + demand.width - 1  # the lower end takes a /31's odd half
        if holder.shares_with:
            shared[holder.shares_with] = value
    size = sum(map(len, demand.spans)) // demand.width
    if unserved or demand.to_come:
        in_use = len(set(filter(demand.holds, values.values())))
        needed = in_use + len(unserved) + demand.to_come
        if unserved or needed > size:
            # Other fabrics, or pins, may hold a part of the pool.
            return needed + (size - in_use if unserved else 0)
    return 0


def _apply(demand: _Demand) -> None:
    switches, links = demand.fabric.switches, demand.fabric.links
    for key, value in demand.values.items():
        if isinstance(key, int) and demand.pool == "pods":
            links[key] = replace(links[key], pods=PodSubnet(value - value % POD_SUBNET_SIZE))
        elif isinstance(key, int):
            links[key] = replace(links[key], addresses=LinkAddresses(value))
        elif key not in switches:  # a host that speaks BGP
            demand.fabric.design.planning.allocated.asns[str(key)] = value
        elif demand.pool == "asns":
            switches[str(key)] = replace(switches[str(key)], asn=value)
        else:
            switches[str(key)] = replace(switches[str(key)], loopback=value)


def _planned(
    fabric: Wired, prefixes: tuple[int, ...], redundant_hosts: Iterable[RedundantHost]
) -> PlannedFabric:
    design = fabric.design
    spec = design.spec
    unpooled = [link.addresses for link in fabric.links if link.nic and link.addresses]
    for span in map(span_of, spec.addresses.hosts):
        unpooled = [addresses for addresses in unpooled if addresses.local not in span]
    outside_the_pool = (addresses.prefix for addresses in unpooled)
    behind_peers = (prefix for peer in spec.external.values() for prefix in peer.prefixes)
    networks = design.planning.spec.networks.values()
    subnets = (network.subnet for network in networks if network.fabric == design.name)
    own_prefixes = summarize((*spec.addresses.routed_by_hosts, *outside_the_pool))
    return PlannedFabric(
        name=design.name,
        spec=spec,
        rails=design.rails,
        classes=class_table(design.name, spec, {nics[0].model for nics in design.members.values()}),
        in_doubt=fabric.in_doubt,
        peers=plan_peers(fabric),
        subnet_prefixes=prefixes,
        routes=summarize((*own_prefixes, *subnets, *behind_peers)),
        own_prefixes=own_prefixes,
        prefixes_by_plane=prefixes_by_plane(fabric) if spec.planes > 1 else (own_prefixes,),
        redundant_hosts={host.host: host for host in redundant_hosts},
    )
