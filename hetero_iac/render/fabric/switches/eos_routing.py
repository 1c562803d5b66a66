"""BGP, its filters and the leaks between VRFs, as lines of EOS's configuration."""

from collections.abc import Iterator
from typing import NamedTuple

from hetero_iac.render.fabric.switches.filters import PrefixList
from hetero_iac.render.fabric.switches.intent import Intent, Interface, RoutingInstance
from hetero_iac.render.fabric.switches.overlay import Vrf


class _PeerGroup(NamedTuple):
    name: str
    is_unnumbered: bool
    carries_evpn: bool
    accept: PrefixList | None = None
    announce: PrefixList | None = None

    @property
    def inbound_map(self) -> str:
        return self.accept.name if self.accept else "HETERO-IN"

    @property
    def outbound_map(self) -> str:
        return self.announce.name if self.announce else "HETERO-OUT"


class Routing:
    """Each public method gives one part of the configuration. Other parts stand between them."""

    def __init__(self, intent: Intent) -> None:
        self._intent = intent
        evpn = intent.overlay.runs_evpn
        self._numbered = _PeerGroup("HETERO-NUMBERED", is_unnumbered=False, carries_evpn=evpn)
        self._unnumbered = _PeerGroup("HETERO-UNNUMBERED", is_unnumbered=True, carries_evpn=evpn)
        self._group_of = {peer.name: self._peer_group(peer) for peer in intent.peers}
        self._groups = sorted(set(self._group_of.values()))
        self._vrfs_with_ipv6 = {peer.vrf for peer in intent.peers if not peer.address}
        self._announced_leaks = {
            vrf.name: _announced_leaks(vrf.name, vrf.import_filter)
            for vrf in intent.overlay.vrfs.values()
            if vrf.import_filter
        }

    def _peer_group(self, peer: Interface) -> _PeerGroup:
        """An unnumbered peer takes settings only from its group: one that differs has its own."""
        shared = self._numbered if peer.address else self._unnumbered
        if not (shared.carries_evpn or peer.accept or peer.announce) or peer.leads_to_switch:
            return shared
        name = f"HETERO-{'HOST' if peer.far_role else 'PEER'}-{peer.far_device}"
        return _PeerGroup(name, shared.is_unnumbered, False, peer.accept, peer.announce)

    def forwarding(self) -> Iterator[str]:
        yield "ip routing ipv6 interfaces" if self._vrfs_with_ipv6 else "ip routing"
        for vrf in self._intent.overlay.vrfs:
            if vrf in self._vrfs_with_ipv6:
                yield f"ip routing ipv6 interfaces vrf {vrf}"
                yield f"ipv6 unicast-routing vrf {vrf}"
            else:
                yield f"ip routing vrf {vrf}"
        yield "!"
        for prefixes in sorted({*self._intent.prefix_lists, *self._announced_leaks.values()}):
            yield f"ip prefix-list {prefixes.name}"
            yield from (f"   {entry.text}" for entry in prefixes.entries)
            yield "!"
        yield "ip community-list HETERO-DRAINED permit GSHUT"
        yield "!"
        if self._vrfs_with_ipv6:
            yield "ipv6 unicast-routing"
            yield "!"

    def route_maps(self) -> Iterator[str]:
        intent, asn = self._intent, self._intent.switch.asn
        inbound = {group.inbound_map: group.accept for group in self._groups}
        outbound = {group.outbound_map: group.announce for group in self._groups}
        # RFC 8326: what a draining neighbour announces is the last resort.
        last_resort = ("match community HETERO-DRAINED", "set local-preference 0")
        draining = (f"set as-path prepend {asn} {asn}", "set community GSHUT additive")
        for name, accepted in {"HETERO-IN": None, **inbound}.items():
            yield from _route_map(name, 10, accepted, last_resort)
            yield from _route_map(name, 20, accepted)
        for name, announced in {"HETERO-OUT": None, **outbound}.items():
            yield from _route_map(name, 10, announced, draining if intent.drained else ())
        for leaked in sorted({*intent.import_filters, *self._announced_leaks.values()}):
            yield from _route_map(leaked.name, 10, leaked)

    def bgp(self) -> Iterator[str]:
        intent = self._intent
        underlay, *tenants = intent.routing_instances
        yield f"router bgp {intent.switch.asn}"
        yield f"   router-id {intent.loopback}"
        yield f"   maximum-paths {intent.max_ecmp_paths} ecmp {intent.max_ecmp_paths}"
        yield "   bgp bestpath as-path multipath-relax"
        for group in self._groups:
            yield from self._group_settings(group)
        yield from self._neighbours(underlay, "   ")
        yield from self._evpn()
        yield "   !"
        yield "   address-family ipv4"
        yield from (f"      neighbor {group.name} activate" for group in self._groups)
        for group in self._groups:
            if group.is_unnumbered:
                yield f"      neighbor {group.name} next-hop address-family ipv6 originate"
        yield from [f"      network {prefix}" for prefix in underlay.announced]
        # EOS nests every other VRF inside the default one's `router bgp`.
        for instance in tenants:
            assert instance.vrf
            yield from self._tenant_bgp(instance, instance.vrf)

    def _group_settings(self, group: _PeerGroup) -> Iterator[str]:
        yield f"   neighbor {group.name} peer group"
        if self._intent.bfd:
            yield f"   neighbor {group.name} bfd"
        yield f"   neighbor {group.name} timers 3 9"
        yield f"   neighbor {group.name} route-map {group.inbound_map} in"
        yield f"   neighbor {group.name} route-map {group.outbound_map} out"
        yield f"   neighbor {group.name} send-community"
        yield f"   neighbor {group.name} maximum-routes 0"

    def _neighbours(self, instance: RoutingInstance, indent: str) -> list[str]:
        group_of = self._group_of
        numbered = [
            f"{indent}neighbor {peer.far_address} peer group {group_of[peer.name].name}\n"
            f"{indent}neighbor {peer.far_address} remote-as {peer.far_asn}\n"
            f"{indent}neighbor {peer.far_address} description {peer.far_device}"
            for peer in instance.peers
            if peer.address
        ]
        unnumbered = [
            f"{indent}neighbor interface {peer.name} "
            f"peer-group {group_of[peer.name].name} remote-as {peer.far_asn}"
            for peer in instance.peers
            if not peer.address
        ]
        aggregates = [f"{indent}aggregate-address {prefix}" for prefix in instance.aggregates]
        return numbered + unnumbered + aggregates

    def _evpn(self) -> Iterator[str]:
        for gateway in self._intent.overlay.gateways:
            yield "   !"
            yield f"   vlan {gateway.vlan}"
            yield f"      rd {self._intent.loopback}:{gateway.vni}"
            yield f"      route-target both {gateway.route_target}"
            yield "      redistribute learned"
        if groups := [group for group in self._groups if group.carries_evpn]:
            yield "   !"
            yield "   address-family evpn"
            yield from (f"      neighbor {group.name} activate" for group in groups)
            yield "      bgp next-hop-unchanged"

    def _tenant_bgp(self, instance: RoutingInstance, vrf: Vrf) -> Iterator[str]:
        intent = self._intent
        yield "   !"
        yield f"   vrf {vrf.name}"
        yield f"      rd {intent.loopback}:{vrf.number}"
        yield f"      route-target import evpn {vrf.route_target}"
        yield f"      route-target export evpn {vrf.route_target}"
        yield f"      router-id {intent.loopback}"
        yield f"      maximum-paths {intent.max_ecmp_paths} ecmp {intent.max_ecmp_paths}"
        if vrf.import_filter:
            yield f"      redistribute connected include leaked route-map {vrf.import_filter.name}"
            yield f"      redistribute bgp leaked route-map {self._announced_leaks[vrf.name].name}"
        yield from self._neighbours(instance, "      ")
        if instance.announced:
            yield "      !"
            yield "      address-family ipv4"
            yield from (f"         network {prefix}" for prefix in instance.announced)

    def leaks(self) -> Iterator[str]:
        if not self._intent.import_filters:
            return
        yield "!"
        yield "router general"
        for vrf in self._intent.overlay.vrfs.values():
            if leaked := vrf.import_filter:
                yield f"   vrf {vrf.name}"
                for source in vrf.imports:
                    yield f"      leak routes source-vrf {source} subscribe-policy {leaked.name}"


def _route_map(
    name: str, sequence: int, prefixes: PrefixList | None, clauses: tuple[str, ...] = ()
) -> Iterator[str]:
    yield f"route-map {name} permit {sequence}"
    if prefixes:
        yield f"   match ip address prefix-list {prefixes.name}"
    yield from (f"   {clause}" for clause in clauses)
    yield "!"


def _announced_leaks(vrf: str, leaked: PrefixList) -> PrefixList:
    """A network's host routes are leaked too, and BGP has only those of other leaves' hosts.

    Announcing them would draw each host's traffic to every leaf but its own.
    """
    if not any(entry.or_longer for entry in leaked.entries):
        return leaked
    exact = tuple(entry._replace(or_longer=False) for entry in leaked.entries)
    return PrefixList(f"HETERO-ANNOUNCED-IN-{vrf}", exact)
