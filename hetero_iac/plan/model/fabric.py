"""Links, peers and traffic classes, as planned."""

from collections.abc import Mapping
from functools import cache
from ipaddress import IPv4Network
from typing import NamedTuple

from msgspec import Struct, field

from hetero_iac.diagnostics import Origin
from hetero_iac.plan.model.devices import End, Nic
from hetero_iac.plan.model.overlay import RedundantHost
from hetero_iac.plan.model.position import plane_name
from hetero_iac.spec.external import ExternalPeer
from hetero_iac.spec.fabric import Fabric, Transport
from hetero_iac.spec.traffic_classes import Ecn
from hetero_iac.values.network import LinkAddresses, PodSubnet, span_of


class Link(Struct, frozen=True):
    """One logical link. `a` is the end nearer the hosts."""

    fabric: str
    a: End
    b: End
    speed: int
    lanes: int
    length: float
    origin: Origin
    nic: Nic | None = None
    joins_leaves: bool = False
    """True between the two leaves of a pair, where neither end is above the other."""
    pods: PodSubnet | None = None
    """The pods' subnet, which the leaf's port also has under `rdma: sriov`."""
    addresses: LinkAddresses | None = None
    """The local address is `a`'s. An unnumbered link has none."""

    @property
    def a_address(self) -> int | None:
        return self.addresses.local if self.addresses else None

    @property
    def b_address(self) -> int | None:
        return self.addresses.remote if self.addresses else None

    def end_at(self, device: str) -> End:
        return self.b if self.b.device == device else self.a

    def end_opposite(self, device: str) -> End:
        return self.a if self.b.device == device else self.b

    def addresses_at(self, device: str) -> LinkAddresses | None:
        """The local address is that of the device's end."""
        if self.addresses and self.b.device == device:
            return self.addresses.reversed()
        return self.addresses


@cache
def max_shared_lanes(lower: frozenset[int] | None, upper: frozenset[int] | None) -> int:
    """A link runs on the most lanes that both ends have: fewer need faster signalling."""
    upper = upper or frozenset({1})
    return max(upper & (lower or upper) or upper)


class Peer(NamedTuple):
    """A BGP peer outside the fabric."""

    name: str
    end: End
    """The fabric's own end of the cable."""
    speed: int
    asn: int
    addresses: LinkAddresses | None
    """The local address is ours. An unnumbered peer has none."""
    origin: Origin
    spec: ExternalPeer
    plane: int

    def leads_to(self, address: int) -> bool:
        return any(address in span_of(prefix) for prefix in self.spec.prefixes)


class TrafficClass(NamedTuple):
    name: str
    dscp: int
    priority: int
    share: int
    """The class gets this percentage of a congested link. A strict class has 0."""
    strict: bool
    lossless: bool
    ecn: Ecn | None
    origin: Origin


class PlannedFabric(Struct, frozen=True, kw_only=True, eq=False):
    """A fabric as planned. Compared by identity, so that back ends can remember its settings."""

    name: str
    spec: Fabric
    rails: int
    classes: tuple[TrafficClass, ...]
    """The classes are in order of priority. Unlisted DSCPs take 0, which always has a class."""
    peers: tuple[Peer, ...]
    in_doubt: frozenset[str]
    """Devices on rows of its cable list that could not be read: they only seem to lack cables."""
    routes: tuple[IPv4Network, ...] = ()
    """Hosts route these prefixes into the fabric, or those of them that their tenant reaches."""
    own_prefixes: tuple[IPv4Network, ...] = ()
    """The prefixes that cover the switches' loopbacks and the hosts' links."""
    prefixes_by_plane: tuple[tuple[IPv4Network, ...], ...] = ()
    """Each plane leads to only these of `own_prefixes`. Between planes, the longest decides."""
    redundant_hosts: Mapping[str, RedundantHost] = field(default_factory=dict)
    subnet_prefixes: tuple[int, ...] = ()
    """The GIDs of each plane of an InfiniBand fabric start with these 64 bits."""

    @property
    def origin(self) -> Origin:
        return ("fabrics", self.name)

    @property
    def routed(self) -> bool:
        return self.spec.transport is not Transport.INFINIBAND

    def plane_name(self, plane: int) -> str:
        return plane_name(self.name, plane, self.spec.planes)

    def traffic_class(self, name: str) -> TrafficClass | None:
        return next(
            (traffic_class for traffic_class in self.classes if traffic_class.name == name), None
        )
