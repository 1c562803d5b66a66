"""Ports, bonds, gateways and the VXLAN tunnel, as lines of EOS's configuration."""

from collections.abc import Iterator
from functools import cache

from hetero_iac.plan.front_panel import Port
from hetero_iac.render.fabric.switches.eos_qos import PROFILE
from hetero_iac.render.fabric.switches.intent import Intent, Interface
from hetero_iac.render.fabric.switches.overlay import Bond, Gateway
from hetero_iac.spec.fabric import Fec

SPEEDS = {
    (1, 1): "1g",
    (10, 1): "10g",
    (25, 1): "25g",
    (40, 4): "40g",
    **{
        (speed, lanes): f"{speed}g-{lanes}"
        for speed, counts in {50: (1, 2), 100: (1, 2, 4), 200: (1, 2, 4), 400: (2, 4, 8)}.items()
        for lanes in counts
    },
    (800, 4): "800g-4",
    (800, 8): "800g-8",
}
"""EOS's word for each speed and number of lanes."""

_FEC = {
    Fec.RS: "error-correction encoding reed-solomon",
    Fec.BASER: "error-correction encoding fire-code",
    Fec.OFF: "no error-correction encoding",
}


def interfaces(intent: Intent) -> Iterator[str]:
    for bond in intent.overlay.bonds.values():
        yield from _port_channel(intent, bond)
    yield from _ethernet_ports(intent)
    yield "interface Loopback0"
    yield f"   ip address {intent.loopback}/32"
    yield "!"
    for gateway in intent.overlay.gateways:
        yield from _vlan_interface(intent, gateway)
    if intent.overlay.ends_tunnels:
        yield from _vxlan_interface(intent)


def _port_channel(intent: Intent, bond: Bond) -> Iterator[str]:
    yield f"interface Port-Channel{bond.number}"
    yield f"   description {bond.host}"
    yield "   no shutdown"
    yield f"   switchport trunk allowed vlan {','.join(map(str, bond.vlans))}"
    yield "   switchport mode trunk"
    yield "   switchport"
    yield "   !"
    yield "   evpn ethernet-segment"
    yield f"      identifier 0000:{_grouped_mac(bond.system_mac, ':')}:0001"
    yield f"      route-target import {bond.system_mac}"
    yield f"   lacp system-id {_grouped_mac(bond.system_mac, '.')}"
    if intent.classes:
        yield f"   service-profile {PROFILE}"
    yield "   spanning-tree portfast"
    yield "!"


def _grouped_mac(mac: str, separator: str) -> str:
    """EOS writes a MAC address in groups of four digits."""
    return bytes.fromhex(mac.replace(":", "")).hex(separator, 2)


def _ethernet_ports(intent: Intent) -> list[str]:
    lines: list[str] = []
    mtu, vrfs = intent.switch.mtu, intent.overlay.vrfs
    ending = f"   service-profile {PROFILE}\n!" if intent.classes else "!"
    for cabled in intent.cages.values():
        next_part = 0
        for interface in cabled:
            if interface.port.part > next_part:
                lines += _unused_ports(intent, range(next_part, interface.port.part), cabled[-1])
            next_part = interface.port.part + 1
            lines.append(f"interface {interface.name}\n   description {interface.description}")
            if bond := interface.bond:
                lines += _bond_member(interface, bond)
            else:
                lines.append(_routed_port(mtu, interface.speed, interface.lanes, interface.fec))
                # EOS takes the address off a port that changes its VRF, so the VRF comes first.
                if interface.vrf in vrfs:
                    lines.append(f"   vrf {interface.vrf}")
                if not interface.address:
                    lines.append("   ipv6 enable")
                else:
                    lines.append(f"   ip address {interface.address}")
                    if interface.pods:
                        lines.append(f"   ip address {interface.pods.gateway_cidr} secondary")
            lines.append(ending)
    return lines


def _unused_ports(intent: Intent, parts: range, like: Interface) -> Iterator[str]:
    """A port exists only once those before it in its cage have a speed that leaves it lanes."""
    for part in parts:
        yield f"interface {intent.switch.panel.name(Port(like.port.cage, like.port.ways, part))}"
        yield _speed(like.speed, like.lanes)
        yield "!"


@cache
def _routed_port(mtu: int, speed: int, lanes: int, fec: Fec) -> str:
    """The lines that most ports of a fabric have in common."""
    link = (f"   mtu {mtu}", _speed(speed, lanes), f"   {_FEC[fec]}")
    return "\n".join(("   no shutdown", *link, "   no switchport"))


def _bond_member(interface: Interface, bond: Bond) -> Iterator[str]:
    yield "   shutdown" if bond.is_shut else "   no shutdown"
    yield _speed(interface.speed, interface.lanes)
    yield f"   {_FEC[interface.fec]}"
    yield f"   channel-group {bond.number} mode active"
    yield "   lacp timer fast"


def _speed(speed: int, lanes: int) -> str:
    """A speed that EOS lacks is refused, but the lines are still needed to check `extra`."""
    return f"   speed {SPEEDS.get((speed, lanes), '')}"


def _vlan_interface(intent: Intent, gateway: Gateway) -> Iterator[str]:
    yield f"interface Vlan{gateway.vlan}"
    yield f"   description {gateway.network}"
    yield "   no shutdown"
    yield f"   mtu {intent.overlay.mtu}"
    if gateway.vrf in intent.overlay.vrfs:
        yield f"   vrf {gateway.vrf}"
    yield f"   ip address virtual {gateway.address}"
    yield "!"


def _vxlan_interface(intent: Intent) -> Iterator[str]:
    yield "interface Vxlan1"
    yield "   vxlan source-interface Loopback0"
    yield "   vxlan udp-port 4789"
    for gateway in intent.overlay.gateways:
        yield f"   vxlan vlan {gateway.vlan} vni {gateway.vni}"
    for vrf in intent.overlay.vrfs.values():
        yield f"   vxlan vrf {vrf.name} vni {vrf.vni}"
    yield "   vxlan qos ecn propagation"
    yield "   vxlan qos dscp propagation encapsulation"
    yield "   vxlan qos map dscp to traffic-class decapsulation"
    yield "!"
