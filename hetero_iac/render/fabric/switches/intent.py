"""What one switch is to do, in no OS's terms. Back ends spell it."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import groupby
from math import ceil
from typing import NamedTuple

from hetero_iac.catalog import platform
from hetero_iac.plan.front_panel import Port
from hetero_iac.plan.model import Plan, PlannedFabric, Role, Switch
from hetero_iac.spec.estate import State
from hetero_iac.spec.fabric import Fec
from hetero_iac.values.network import LinkAddresses, address_text

DEFAULT_VRF = "default"


class Interface(NamedTuple):
    name: str
    port: Port
    speed: int
    lanes: int
    fec: Fec
    metres: int
    address: str | None
    """The address has its prefix length. Without one, the port peers over IPv6 link-local."""
    far_device: str
    far_port: str | None
    far_role: Role | None
    """The far end has no role if it is a peer outside the fabric."""
    far_address: str | None
    far_asn: int | None
    """The far end has no AS number if it speaks no BGP."""

    @property
    def description(self) -> str:
        return f"{self.far_device} {self.far_port}" if self.far_port else self.far_device

    @property
    def neighbour(self) -> str:
        """BGP knows the far end by this address, or by our port if the link is unnumbered."""
        return self.far_address or self.name


class RoutingInstance(NamedTuple):
    """One routing table, or VRF, with the BGP that fills it."""

    name: str
    peers: list[Interface]
    announced: list[str]

    @property
    def is_default(self) -> bool:
        return self.name == DEFAULT_VRF


class PortKind(NamedTuple):
    cage: int
    ways: int
    speed: int
    lanes: int


class Intent:
    def __init__(self, plan: Plan, switch: Switch) -> None:
        self.plan, self.switch = plan, switch
        self.fabric = plan.fabrics[switch.fabric]
        self.classes = self.fabric.classes
        self.lossless_priorities = [
            traffic_class.priority for traffic_class in self.classes if traffic_class.lossless
        ]
        self.loopback = address_text(switch.loopback or 0)
        self.drained = switch.state is State.MAINTENANCE
        self.max_ecmp_paths = platform(switch.os).max_ecmp_paths

    @cached_property
    def interfaces(self) -> list[Interface]:
        """The interfaces are in front-panel order."""
        return sorted((*self._links(), *self._external()), key=lambda interface: interface.port)

    @cached_property
    def routing_instances(self) -> list[RoutingInstance]:
        """The default VRF comes first. It is the underlay."""
        peers = [interface for interface in self.interfaces if interface.far_asn]
        return [RoutingInstance(DEFAULT_VRF, peers, self._underlay_prefixes())]

    @cached_property
    def peers(self) -> list[Interface]:
        """These are the BGP neighbours of all the routing instances."""
        return [peer for instance in self.routing_instances for peer in instance.peers]

    @cached_property
    def cages(self) -> dict[int, list[Interface]]:
        """The interfaces of each cage in use."""
        by_cage = groupby(self.interfaces, key=lambda interface: interface.port.cage)
        return {cage: list(interfaces) for cage, interfaces in by_cage}

    @cached_property
    def port_kinds(self) -> set[PortKind]:
        """All that most refusals need to know of the ports, and much cheaper than `interfaces`."""
        name = self.switch.name
        ends = [(link.end_at(name), link.speed, link.lanes) for link in self.plan.links_of(name)]
        ends += [
            (peer.end, peer.speed, max(peer.end.lanes or {0}))
            for peer in self.fabric.peers
            if peer.end.device == name
        ]
        kinds = {
            (end.position.cage, end.position.ways, speed, lanes)
            for end, speed, lanes in ends
            if end.position and end.lanes  # else it is at fault, which a rule reports
        }
        return set(map(PortKind._make, kinds))

    @cached_property
    def shares(self) -> dict[int, int]:
        """Gives the percentage of a link for each priority whose class is not strict.

        No share is 0, which some schedulers take for strict and the others starve.
        """
        shares = {
            traffic_class.priority: max(1, traffic_class.share)
            for traffic_class in self.classes
            if not traffic_class.strict
        }
        if (excess := sum(shares.values()) - 100) > 0:
            shares[max(shares, key=shares.__getitem__)] -= excess
        return shares

    @cached_property
    def priority_by_dscp(self) -> list[int]:
        """Maps all 64 DSCPs, since an OS's default map would put other traffic in our queues."""
        listed = {traffic_class.dscp: traffic_class.priority for traffic_class in self.classes}
        return [listed.get(dscp, 0) for dscp in range(64)]

    def planned_sessions(self) -> dict[str, object]:
        """The BGP sessions that are read back: those whose far end is ours to configure."""
        name, plan = self.switch.name, self.plan
        dead = {
            link.end_at(name).port
            for link in plan.failed_links
            if name in (link.a.device, link.b.device)
        }
        sessions = [
            {"neighbour": peer.neighbour, "device": peer.far_device, "asn": peer.far_asn}
            for peer in self.peers
            if peer.far_role and plan.devices[peer.far_device].contacted and peer.name not in dead
        ]
        return {"asn": self.switch.asn, "sessions": sessions}

    def _underlay_prefixes(self) -> list[str]:
        """Each host link is announced singly: a summary would draw traffic to one that is down."""
        links = self.plan.links_of(self.switch.name)
        hosts = sorted(link.addresses for link in links if link.nic and link.addresses)
        return [f"{self.loopback}/32", *(addresses.prefix_text for addresses in hosts)]

    def _links(self) -> Iterator[Interface]:
        name, devices = self.switch.name, self.plan.devices
        fec = cache(partial(fec_of, self.fabric))
        for link in self.plan.links_of(name):
            near, far, addresses = (
                link.end_at(name),
                link.end_opposite(name),
                link.addresses_at(name),
            )
            if not near.position:
                continue  # a port that does not exist, which a rule reports
            device = devices[far.device]
            yield Interface(
                name=near.port,
                port=near.position,
                speed=link.speed,
                lanes=link.lanes,
                fec=fec(link.speed),
                metres=ceil(link.length) or 1,
                address=_local_cidr(addresses),
                far_device=far.device,
                far_port=far.port,
                far_role=device.role,
                far_address=_remote_text(addresses),
                far_asn=device.asn if isinstance(device, Switch) else None,
            )

    def _external(self) -> Iterator[Interface]:
        for peer in self.fabric.peers:
            if peer.end.device == self.switch.name and peer.end.position and peer.end.lanes:
                yield Interface(
                    name=peer.end.port,
                    port=peer.end.position,
                    speed=peer.speed,
                    lanes=max(peer.end.lanes),
                    fec=fec_of(self.fabric, peer.speed),
                    metres=max(1, ceil(self.fabric.spec.cable_length.uplinks)),
                    address=_local_cidr(peer.addresses),
                    far_device=peer.name,
                    far_port=None,
                    far_role=None,
                    far_address=_remote_text(peer.addresses),
                    far_asn=peer.asn,
                )


def fec_of(fabric: PlannedFabric, speed: int) -> Fec:
    """FEC is set outright, since two OSes may disagree on what `auto` means."""
    return fabric.spec.fec or (Fec.OFF if speed in (1, 10, 40) else Fec.RS)


def _local_cidr(addresses: LinkAddresses | None) -> str | None:
    return addresses.local_cidr if addresses else None


def _remote_text(addresses: LinkAddresses | None) -> str | None:
    return address_text(addresses.remote) if addresses else None
