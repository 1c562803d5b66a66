"""BGP, its filters and the EVPN overlay, in NVUE's terms."""

from collections.abc import Iterator
from functools import cache, partial

from msgspec import Struct

from hetero_iac.render.fabric.switches.filters import PrefixList
from hetero_iac.render.fabric.switches.intent import Intent, Interface, RoutingInstance
from hetero_iac.render.fabric.switches.nvue_spelling import Spelling
from hetero_iac.render.fabric.switches.nvue_stencils import BranchStencil, StencilledBranch
from hetero_iac.render.fabric.switches.overlay import DEFAULT_VRF, GATEWAY_MAC, Vrf
from hetero_iac.render.fabric.switches.snippets import Tree

_BRIDGE = "br_default"
_BFD_PROFILE = "hetero"


class _PeerKind(Struct, frozen=True):
    """All that a BGP neighbour's settings depend on, but for its AS number and its name."""

    is_numbered: bool
    is_switch: bool
    accept: PrefixList | None
    announce: PrefixList | None


def router(intent: Intent, words: Spelling) -> Tree:
    bgp = {**words.enabled, "autonomous-system": intent.switch.asn, "router-id": intent.loopback}
    if intent.drained:
        bgp["graceful-shutdown"] = words.on
    tree: Tree = {"bgp": bgp}
    if intent.bfd and words.is_new:
        timers = {"detect-multiplier": 3, "min-rx-interval": 300, "min-tx-interval": 300}
        tree["bfd"] = {**words.enabled, "profile": {_BFD_PROFILE: timers}}
    if intent.overlay.gateways:
        tree["vrr"] = words.enabled
    if intent.prefix_lists:
        tree["policy"] = {"prefix-list": {p.name: _prefix_list(p) for p in intent.prefix_lists}}
    if intent.import_filters:
        tree["policy"]["route-map"] = {p.name: _route_map(p) for p in intent.import_filters}
    return tree


def vrfs(intent: Intent, words: Spelling) -> Tree:
    tree: Tree = {}
    for instance in intent.routing_instances:
        tree[instance.name] = {"router": {"bgp": _bgp(intent, instance, words)}}
        if instance.vrf:
            tree[instance.name]["evpn"] = {**words.enabled, "vni": {str(instance.vrf.vni): {}}}
    return tree


def overlay_sections(intent: Intent, words: Spelling) -> Tree:
    """The top-level sections that EVPN needs."""
    overlay = intent.overlay
    tree: Tree = {"evpn": dict(words.enabled)} if overlay.runs_evpn else {}
    if overlay.ends_tunnels:
        vxlan = {
            **words.enabled,
            "source": {"address": intent.loopback},
            "arp-nd-suppress": words.on,
            "mtu": intent.switch.mtu,
            "encapsulation": {"dscp": {"action": "copy"}},
            "decapsulation": {"dscp": {"action": "copy"}},
        }
        tree["nve"] = {"vxlan": vxlan}
    if overlay.gateways:
        tree["evpn"]["multihoming"] = words.enabled
        vlans: Tree = {
            str(gateway.vlan): {"vni": {str(gateway.vni): {}}} for gateway in overlay.gateways
        }
        tree["bridge"] = {"domain": {_BRIDGE: {"vlan": vlans}}}
    return tree


def overlay_interfaces(intent: Intent, words: Spelling) -> Iterator[tuple[str, Tree]]:
    for bond in intent.overlay.bonds.values():
        segment = {**words.enabled, "local-id": 1, "mac-address": bond.system_mac}
        trunk = {"vlan": {str(vlan): {} for vlan in bond.vlans}, "untagged": "none"}
        members: Tree = {port: {} for port in bond.members}
        settings = {
            "type": "bond",
            "description": bond.host,
            "bond": {"member": members, "mode": "lacp", "lacp-rate": "fast"},
            "link": {"mtu": intent.switch.mtu},
            "bridge": {"domain": {_BRIDGE: trunk}},
            "evpn": {"multihoming": {"segment": segment}},
        }
        yield f"bond{bond.number}", settings
    # With multihoming, an SVI needs no address of its own beside the anycast one.
    for gateway in intent.overlay.gateways:
        anycast = {**words.enabled, "address": {gateway.address: {}}, "mac-address": GATEWAY_MAC}
        vrf = None if gateway.vrf == DEFAULT_VRF else gateway.vrf
        svi = {"type": "svi", "vlan": gateway.vlan, "base-interface": _BRIDGE}
        yield f"vlan{gateway.vlan}", svi | words.addressed(vrf, vrr=anycast)


def _bgp(intent: Intent, instance: RoutingInstance, words: Spelling) -> Tree:
    ipv4: Tree = {**words.enabled, "multipaths": {"ebgp": intent.max_ecmp_paths}}
    if instance.network_statements:
        ipv4["network"] = {prefix: {} for prefix in instance.network_statements}
    if instance.aggregates:
        ipv4["aggregate-route"] = {prefix: {} for prefix in instance.aggregates}
    bgp: Tree = {
        **words.enabled,
        "path-selection": {"multipath": {"aspath-ignore": words.on}},
        "address-family": {"ipv4-unicast": ipv4},
    }
    if intent.overlay.runs_evpn:
        bgp["address-family"]["l2vpn-evpn"] = words.enabled
    if vrf := instance.vrf:
        ipv4 |= _exchanged_routes(vrf, words)
        bgp["route-import"] = {"from-evpn": {"route-target": {vrf.route_target: {}}}}
        bgp["route-export"] = {"to-evpn": {"route-target": {vrf.route_target: {}}}}
    if instance.peers:
        bgp["neighbor"] = _neighbours(intent, instance.peers, words)
    return bgp


def _exchanged_routes(vrf: Vrf, words: Spelling) -> Tree:
    tree: Tree = {
        "redistribute": {"connected": words.enabled},
        "route-export": {"to-evpn": words.enabled},
    }
    if vrf.import_filter:
        sources: Tree = {name: {} for name in vrf.imports}
        leak = {**words.enabled, "list": sources, "route-map": vrf.import_filter.name}
        tree["route-import"] = {"from-vrf": leak}
    return tree


def _neighbours(intent: Intent, peers: list[Interface], words: Spelling) -> Tree:
    tree: Tree = {}
    stencil_of = cache(lambda kind: BranchStencil(partial(_neighbour, intent, words, kind)))
    for peer in peers:
        kind = _PeerKind(bool(peer.address), peer.leads_to_switch, peer.accept, peer.announce)
        # Inside the fabric the read-back finds a wrong ASN, and names the cable.
        remote_as = "external" if peer.far_role and not peer.address else peer.far_asn
        assert remote_as
        tree[peer.neighbour] = StencilledBranch(stencil_of(kind), (remote_as, peer.far_device))
    return tree


def _neighbour(
    intent: Intent, words: Spelling, peer: _PeerKind, remote_as: str | int, description: str
) -> Tree:
    neighbour: Tree = {
        "type": "numbered" if peer.is_numbered else "unnumbered",
        "remote-as": remote_as,
        "description": description,
    }
    if intent.bfd:
        neighbour["bfd"] = {"profile": _BFD_PROFILE} if words.is_new else words.enabled
    if intent.overlay.runs_evpn and peer.is_switch:
        neighbour["address-family"] = {"l2vpn-evpn": words.enabled}
    elif peer.accept or peer.announce:
        filters = {"inbound": peer.accept, "outbound": peer.announce}
        policy = {
            way: {"prefix-list": prefix_list.name}
            for way, prefix_list in filters.items()
            if prefix_list
        }
        neighbour["address-family"] = {"ipv4-unicast": {"policy": policy}}
    return neighbour


def _prefix_list(prefixes: PrefixList) -> Tree:
    rules = {
        str(entry.sequence): {
            "action": entry.action,
            "match": {str(entry.prefix): {"max-prefix-len": 32} if entry.has_range else {}},
        }
        for entry in prefixes.entries
    }
    return {"type": "ipv4", "rule": rules}


def _route_map(prefixes: PrefixList) -> Tree:
    match = {"type": "ipv4", "ip-prefix-list": prefixes.name}
    return {"rule": {"10": {"action": {"permit": {}}, "match": match}}}
