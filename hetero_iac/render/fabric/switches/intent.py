"""What one switch is to do, in no OS's terms. Back ends spell it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hetero_iac.catalog import platform
from hetero_iac.plan.front_panel import Port
from hetero_iac.plan.model import Link, Plan, PlannedFabric, Role, Switch
from hetero_iac.render.fabric.switches import filters
from hetero_iac.render.fabric.switches.filters import PrefixList
from hetero_iac.render.fabric.switches.overlay import DEFAULT_VRF, Bond, SwitchOverlay, Vrf
from hetero_iac.spec.estate import State
from hetero_iac.spec.fabric import Fec
from hetero_iac.values.network import PodSubnet, address_text

NOT_SWITCHES = {None, Role.NODE, Role.DPU}


class Interface(Struct, frozen=True):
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
    vrf: str = DEFAULT_VRF
    bond: Bond | None = None
    accept: PrefixList | None = None
    announce: PrefixList | None = None
    """The prefixes that the peer is sent. Without a list, every route passes."""
    pods: PodSubnet | None = None
    """The port is also the gateway of the pods on its host's virtual functions."""

    @property
    def addresses(self) -> list[str]:
        """The link's own address comes first."""
        if not self.address:
            return []
        return [self.address, self.pods.gateway_cidr] if self.pods else [self.address]

    @property
    def leads_to_switch(self) -> bool:
        return self.far_role not in NOT_SWITCHES

    @property
    def is_shut(self) -> bool:
        return bool(self.bond and self.bond.is_shut)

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
    aggregates: list[str]
    """The prefixes that are aggregated from longer routes, for external peers."""
    vrf: Vrf | None
    """The tenant's VRF, or None for the default instance."""

    @property
    def is_default(self) -> bool:
        return self.name == DEFAULT_VRF

    @property
    def network_statements(self) -> list[str]:
        """FRR 8.4 cannot leak the route of a `network` statement, so its VRFs redistribute."""
        return [] if self.vrf else self.announced


class PortKind(NamedTuple):
    cage: int
    ways: int
    speed: int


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
        self.bfd = self.fabric.spec.bfd
        self.sprays_packets = self.fabric.spec.sprays_packets
        self.overlay = SwitchOverlay(plan, switch)
        self.max_ecmp_paths = platform(switch.os).max_ecmp_paths

    @cached_property
    def interfaces(self) -> list[Interface]:
        """The interfaces are in front-panel order."""
        return sorted((*self._links(), *self._external()), key=attrgetter("port"))

    @cached_property
    def routing_instances(self) -> list[RoutingInstance]:
        """The default VRF comes first. It is the underlay."""
        peers = defaultdict(list)
        for interface in self.interfaces:
            if interface.far_asn:
                peers[interface.vrf].append(interface)
        announced, aggregates = self._attached_prefixes(), self._aggregates()
        return [
            RoutingInstance(name, peers[name], announced[name], sorted(aggregates[name]), vrf)
            for name, vrf in {DEFAULT_VRF: None, **self.overlay.vrfs}.items()
        ]

    @cached_property
    def import_filters(self) -> list[PrefixList]:
        return [vrf.import_filter for vrf in self.overlay.vrfs.values() if vrf.import_filter]

    @cached_property
    def prefix_lists(self) -> list[PrefixList]:
        accepted = [peer.accept for peer in self.peers if peer.accept]
        announced = [peer.announce for peer in self.peers if peer.announce]
        return sorted({*accepted, *announced, *self.import_filters})

    @cached_property
    def peers(self) -> list[Interface]:
        """The BGP neighbours of all the routing instances."""
        return [peer for instance in self.routing_instances for peer in instance.peers]

    @cached_property
    def cages(self) -> dict[int, list[Interface]]:
        """The interfaces of each cage in use."""
        by_cage = groupby(self.interfaces, key=attrgetter("port.cage"))
        return {cage: list(interfaces) for cage, interfaces in by_cage}

    @cached_property
    def port_kinds(self) -> set[PortKind]:
        """The splits and speeds of the usable ports, which cost much less than `interfaces`."""
        name = self.switch.name
        of_links = {
            PortKind(end.position.cage, end.position.ways, link.speed)
            for link in self.plan.links_of(name)
            # An end without these is at fault, which a rule reports.
            if (end := link.end_at(name)).position and end.lanes
        }
        peers = self._external()
        return of_links | {PortKind(peer.port.cage, peer.port.ways, peer.speed) for peer in peers}

    @property
    def speeds_and_lanes(self) -> set[tuple[int, int]]:
        """Each speed at which a usable port runs, with its number of lanes."""
        name = self.switch.name
        of_links = {
            (link.speed, link.lanes)
            for link in self.plan.links_of(name)
            if (end := link.end_at(name)).position and end.lanes
        }
        return of_links | {(peer.speed, peer.lanes) for peer in self._external()}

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
        """The BGP sessions that are read back: those with the switches that we configure.

        Hosts are updated after their leaves, so each reads back its own.
        """
        name, plan = self.switch.name, self.plan
        dead = {
            link.end_at(name).port
            for link in plan.failed_links
            if name in (link.a.device, link.b.device)
        }
        sessions = [
            {"neighbour": peer.neighbour, "device": peer.far_device, "asn": peer.far_asn}
            for peer in self.peers
            if peer.leads_to_switch and peer.far_device in plan.contacted and peer.name not in dead
        ]
        return {"asn": self.switch.asn, "sessions": sessions}

    def _attached_prefixes(self) -> dict[str, list[str]]:
        """Each host link is announced singly: a summary would draw traffic to one that is down."""
        by_vrf: dict[str, list[str]] = defaultdict(list, {DEFAULT_VRF: [f"{self.loopback}/32"]})
        links = self.plan.links_of(self.switch.name)
        hosts = [(link.addresses, link.nic.host) for link in links if link.nic and link.addresses]
        for addresses, host in sorted(hosts, key=lambda pair: pair[0].local):
            by_vrf[self._vrf_of(host)].append(addresses.prefix_text)
        for pods, host in sorted(
            (link.pods, link.nic.host) for link in links if link.pods and link.nic
        ):
            by_vrf[self._vrf_of(host)].append(str(pods.prefix))
        for network in self.overlay.networks:
            by_vrf[self.overlay.vrf_name(network.spec.tenant)].append(str(network.spec.subnet))
        return by_vrf

    def _aggregates(self) -> dict[str, set[str]]:
        """A network's subnet, a link and a single address are routes already."""
        subnets = {network.spec.subnet for network in self.plan.overlay.networks.values()}
        subnets.update(
            link.pods.prefix for link in self.plan.links_of(self.switch.name) if link.pods
        )
        by_vrf: dict[str, set[str]] = defaultdict(set)
        for peer in self.fabric.peers:
            if peer.end.device == self.switch.name:
                by_vrf[self.overlay.vrf_name(peer.spec.tenant)].update(
                    str(prefix)
                    for prefix in peer.spec.announce
                    if prefix not in subnets and 0 < prefix.prefixlen < 31
                )
        return by_vrf

    def _vrf_of(self, host: str) -> str:
        if not self.overlay.runs_evpn:
            return DEFAULT_VRF
        return self.overlay.vrf_name(self.plan.overlay.tenant_of(host))

    def _to_host(self, interface: Interface, link: Link) -> Interface:
        """Adds what the host's tenant, pods and `redundancy` ask of its port."""
        assert link.nic
        host = self.plan.redundant_host(link)
        if host and host.is_bonded:
            return replace(interface, bond=self.overlay.bonds.get(host.host))
        if host:
            interface = replace(
                interface, far_asn=host.asn, accept=filters.accepted_from_host(host)
            )
        return replace(interface, vrf=self._vrf_of(link.nic.host), pods=link.pods)

    def _links(self) -> Iterator[Interface]:
        name, devices = self.switch.name, self.plan.devices
        fec = cache(partial(fec_of, self.fabric))
        hosts_differ = bool(
            self.overlay.runs_evpn or self.fabric.redundant_hosts or self.fabric.spec.addresses.pods
        )
        for link in self.plan.links_of(name):
            near, far = link.a, link.b
            address, far_address = link.addresses.texts if link.addresses else (None, None)
            if far.device == name:
                near, far, address, far_address = far, near, far_address, address
            if not near.position:
                continue  # a port that does not exist, which a rule reports
            device = devices[far.device]
            interface = Interface(
                name=near.port,
                port=near.position,
                speed=link.speed,
                lanes=link.lanes,
                fec=fec(link.speed),
                metres=ceil(link.length) or 1,
                address=address and f"{address}/31",
                far_device=far.device,
                far_port=far.port,
                far_role=device.role,
                far_address=far_address,
                far_asn=device.asn if isinstance(device, Switch) else None,
            )
            yield self._to_host(interface, link) if link.nic and hosts_differ else interface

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
                    address=peer.addresses.local_cidr if peer.addresses else None,
                    far_device=peer.name,
                    far_port=None,
                    far_role=None,
                    far_address=address_text(peer.addresses.remote) if peer.addresses else None,
                    far_asn=peer.asn,
                    vrf=self.overlay.vrf_name(peer.spec.tenant),
                    accept=filters.accepted_from_peer(peer),
                    announce=filters.announced_to_peer(self.plan, self.fabric.name, peer),
                )


def fec_of(fabric: PlannedFabric, speed: int) -> Fec:
    """FEC is set outright, since two OSes may disagree on what `auto` means."""
    return fabric.spec.fec or (Fec.OFF if speed in (1, 10, 40) else Fec.RS)
