"""Leaf/spine networks."""

from ipaddress import IPv4Network
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hetero_iac.catalog.features import NicFeature, SwitchFeature
from hetero_iac.catalog.platform_names import Os
from hetero_iac.spec.access import Reachable
from hetero_iac.spec.cables import Cable, CableLengths, CableMedia
from hetero_iac.spec.external import ExternalPeer
from hetero_iac.spec.fabric_shape import (
    LoadBalancing,
    Oversubscription,
    OversubscriptionOrRatio,
    RailOrder,
)
from hetero_iac.spec.infiniband import Partition, SubnetPrefix
from hetero_iac.spec.install import BootFile
from hetero_iac.spec.snippets import Snippet
from hetero_iac.spec.traffic_classes import TrafficClass
from hetero_iac.values.base import (
    BadValueError,
    Choice,
    Count,
    Model,
    OnDemand,
    OneOrMore,
    Parsed,
    Shorthand,
    Text,
    doc,
    fold,
    matching,
    scalar,
    text_of,
)
from hetero_iac.values.names import Name, Names, check_port, expand_names
from hetero_iac.values.network import (
    PRIVATE_ASNS,
    AsnRange,
    Mtu,
    PoolPrefix,
)
from hetero_iac.values.quantities import Speed

_UNDEPLOYABLE = {
    ("ultra-ethernet", "ultraethernet", "uet", "uec"): (
        "Ultra Ethernet",
        "no supported switch OS has a mode for it, and it needs new NICs",
    ),
    ("iwarp", "i-warp"): ("iWARP", "ConnectX and BlueField NICs do not speak it"),
}


class Transport(Choice):
    ROCE = "roce"
    INFINIBAND = "infiniband"
    ETHERNET = "ethernet"

    @classmethod
    def parse(cls, value: object) -> Self:
        for spellings, (title, reason) in _UNDEPLOYABLE.items():
            if fold(text_of(value)) in spellings:
                message = f"{title} is not deployable: {reason}"
                raise BadValueError(message, "use roce or infiniband", rule="not-deployable")
        return super().parse(value)


class Peering(Choice):
    UNNUMBERED = "unnumbered"
    NUMBERED = "numbered"


class Fec(Choice):
    RS = "rs"
    BASER = "baser"
    OFF = "off"


def _reserved(value: object) -> int | tuple[str, ...]:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 5:
        return int(value)
    return expand_names(value, check_port)


ReservedPorts = Annotated[
    int | tuple[str, ...], Parsed(_reserved, {"type": ["integer", "string", "array"]})
]
Version = Annotated[
    str,
    scalar(matching(r"\d[\w.+-]{0,39}", "a version", "write it like 5.15"), "5.15", numeric=True),
]
Switches = Annotated[int, Field(ge=1, le=10_000)]


class Tier(Reachable):
    """A tier is a set of like switches: leaves, spines, cores or management switches."""

    model: Text = doc("The switches' model, by its name in the catalog.", needs=())
    os: Os | None = doc(
        "The switches' operating system. It is left out on InfiniBand.", needs=(), default=None
    )
    version: Version | None = doc(
        "The version of the switches' operating system. Cumulus needs it.", needs=(), default=None
    )
    image: OnDemand[BootFile] | None = doc(
        "The installer that ONIE fetches from the management server, on a switch without an OS.",
        needs=SwitchFeature.ONIE,
        default=None,
    )
    count: Switches | None = doc(
        "The number of switches in each plane. With three tiers, spines are counted per pod.",
        needs=(),
        default=None,
    )
    names: Names | None = doc(
        "The switches' names, plane by plane. Default: <fabric>-<tier>-01 and so on, "
        "or with planes <fabric>-p1-<tier>-01.",
        needs=(),
        default=None,
    )
    racks: Names = doc(
        "The racks that the switches are spread over. A leaf stands with its nodes if it can.",
        needs=(),
        default=(),
    )
    reserved_ports: ReservedPorts = doc(
        "The switch cages that are never cabled automatically: their names, or how many "
        "of the last ones.",
        needs=(),
        default=(),
    )
    extra: Snippet | None = doc(
        "Further configuration for the switches, in their operating system's own syntax. "
        "${env:NAME} or ${file:PATH} in it stands for a secret.",
        needs=SwitchFeature.EXTRA,
        default=None,
    )


class Addresses(Model):
    """A fabric allocates its underlay's addresses from these pools."""

    loopbacks: OneOrMore[PoolPrefix] = doc(
        "The pool from which each switch takes one loopback address.", needs=(), default=()
    )
    links: OneOrMore[PoolPrefix] = doc(
        "The pool from which each link between switches takes a /31, in numbered peering.",
        needs=(),
        default=(),
    )
    hosts: OneOrMore[PoolPrefix] = doc(
        "The pool from which each host NIC takes a /31, and each host that speaks BGP an address.",
        needs=(),
        default=(),
    )
    pods: OneOrMore[PoolPrefix] = doc(
        "The pool from which each host NIC takes a /28 for its pods, under `rdma: sriov`.",
        needs=(),
        default=(),
    )

    @property
    def routed_by_hosts(self) -> tuple[IPv4Network, ...]:
        return (*self.hosts, *self.loopbacks, *self.pods)


class Growth(Model):
    """A fabric is planned for this future size, so that growing to it moves no cable."""

    needs_no_features = True

    nodes: Annotated[int, Field(ge=1, le=200_000)] = doc(
        "The number of nodes to plan for, including today's."
    )


def _for_all_cables(value: Any) -> Any:
    return {"hosts": value, "uplinks": value} if isinstance(value, str) else value


class Fabric(Model):
    """A fabric is a leaf/spine network, rail-optimized where nodes have several NICs."""

    transport: Transport = doc(
        "The fabric's transport: RDMA over Ethernet, InfiniBand or plain Ethernet. Plain "
        "`ethernet` is lossy.",
        needs={
            Transport.ROCE: (
                SwitchFeature.TRAFFIC_CLASSES,
                NicFeature.ROCE,
                NicFeature.TRAFFIC_CLASSES,
            ),
            Transport.INFINIBAND: (NicFeature.INFINIBAND,),
        },
    )
    speed: Speed = doc("The speed of the links to hosts.", needs=())
    uplink_speed: Speed | None = doc(
        "The speed of the links between switches. Default: `speed`.", needs=(), default=None
    )
    planes: Annotated[int, Field(ge=1, le=8)] = doc(
        "The number of planes, which are separate copies of the fabric's tiers. Each NIC "
        "has one port on each plane.",
        needs=(),
        default=1,
    )
    oversubscription: OversubscriptionOrRatio = doc(
        "The ratio of the bandwidth below a switch to that above it: one for the leaves, "
        "or one for each tier.",
        needs=(),
        default_factory=Oversubscription.model_construct,
    )
    rails: Annotated[int, Field(ge=1, le=64)] | None = doc(
        "The number of leaves in a rail-optimized group. Default: the largest NIC count.",
        needs=(),
        default=None,
    )
    rail_order: RailOrder = doc(
        "The order in which a node's NICs are cabled when they outnumber the `rails`: to "
        "each leaf in turn, or neighbouring NICs to the same leaf.",
        needs=(),
        default=RailOrder.ROUND_ROBIN,
    )
    leaf_links: Annotated[int, Field(ge=1, le=512)] | None = doc(
        "The number of links between the two leaves of a fabric that has no spine.",
        needs=(),
        default=None,
    )
    nodes_per_group: Count | None = doc(
        "The number of nodes on one group of leaves. "
        "Default: the most that fit, in whole NVLink domains and racks.",
        needs=(),
        default=None,
    )
    groups_per_pod: Count | None = doc(
        "The number of leaf groups in a pod, with three tiers.", needs=(), default=None
    )
    grow_to: OnDemand[Growth] | None = doc(
        "The size that spines, cores and address pools are planned for.", needs=(), default=None
    )
    leaf: Tier = doc("The leaf tier: the switches that nodes are cabled to.", needs=())
    spine: Tier | None = doc(
        "The spine tier: the switches that join the leaves.", needs=(), default=None
    )
    core: Tier | None = doc(
        "The core (super-spine) tier: the switches that join the pods' spines.",
        needs=(),
        default=None,
    )
    # By now a file's name has been replaced with its rows.
    cables: Annotated[tuple[OnDemand[Cable], ...], Shorthand(lambda rows: rows)] | None = doc(
        "The cables, as a list or a file: CSV, topology.dot, a containerlab topology or the output "
        "of ibnetdiscover. Nothing is then wired automatically.",
        needs=(),
        default=None,
    )
    cable_length: Annotated[CableLengths, Shorthand(_for_all_cables)] = doc(
        "The cables' length: one for all, or one for each tier.",
        needs=(),
        default_factory=CableLengths,
    )
    cable_media: Annotated[CableMedia, Shorthand(_for_all_cables)] = doc(
        "The cables' medium: one for all, or one for each tier.",
        needs=(),
        default_factory=CableMedia,
    )
    fec: Fec | None = doc(
        "The links' forward error correction. Default: RS from 25G up.",
        needs=SwitchFeature.FEC,
        default=None,
    )
    peering: Peering = doc(
        "How the underlay's eBGP sessions between switches are addressed.",
        needs={
            Peering.NUMBERED: (SwitchFeature.BGP_NUMBERED,),
            Peering.UNNUMBERED: (SwitchFeature.BGP_UNNUMBERED,),
        },
        default=Peering.UNNUMBERED,
    )
    bfd: bool = doc(
        "True runs BFD on the fabric's BGP sessions, which finds a dead path within a second.",
        needs=SwitchFeature.BFD,
        default=False,
    )
    asns: AsnRange = doc(
        "The range of AS numbers for the switches, and for hosts that speak BGP. "
        "Default: the four-byte private range.",
        needs=(),
        default=PRIVATE_ASNS,
    )
    addresses: Addresses = doc(
        "The pools from which the underlay's addresses are allocated (IPAM).",
        needs=(),
        default_factory=Addresses,
    )
    external: dict[Name, OnDemand[ExternalPeer]] = doc(
        "The BGP peers outside the fabric, such as border routers, by name.",
        needs=SwitchFeature.EXTERNAL_PEERS,
        default={},
    )
    mtu: Mtu = doc(
        "The MTU of the hosts' ports. Switches run the highest that they all can.",
        needs=(),
        default=9000,
    )
    traffic_classes: dict[Name, OnDemand[TrafficClass]] | None = doc(
        "The fabric's QoS classes, with their PFC, ECN and ETS settings. Default: RoCE as "
        "DSCP 26 on priority 3, lossless.",
        needs=(SwitchFeature.TRAFFIC_CLASSES, NicFeature.TRAFFIC_CLASSES),
        default=None,
    )
    load_balancing: LoadBalancing | None = doc(
        "The way in which switches spread traffic over equal-cost (ECMP) paths: each flow "
        "by its hash, each burst of a flow, or each packet, which the NICs then have to "
        "reorder. Default: hash.",
        needs={
            LoadBalancing.FLOWLET: (SwitchFeature.FLOWLETS,),
            LoadBalancing.PACKET: (SwitchFeature.ADAPTIVE_ROUTING, NicFeature.ADAPTIVE_ROUTING),
        },
        default=None,
    )
    adaptive_routing: bool = doc(
        "True turns on adaptive routing, which is `load_balancing: packet`.",
        needs=(SwitchFeature.ADAPTIVE_ROUTING, NicFeature.ADAPTIVE_ROUTING),
        default=False,
    )
    subnet_managers: Names = doc(
        "The nodes that run OpenSM for an InfiniBand fabric, master first.", needs=(), default=()
    )
    subnet_prefix: SubnetPrefix | None = doc(
        "The upper 64 bits of an InfiniBand fabric's GIDs. Default: the first from "
        "0xfe80000000000000 that no other fabric has, which the lock keeps.",
        needs=(),
        default=None,
    )
    partitions: dict[Name, OnDemand[Partition]] = doc(
        "The fabric's InfiniBand partitions, beside the default one.", needs=(), default={}
    )
    renamed_from: Name | None = doc(
        "The fabric's previous name. It keeps its switches, ports and addresses.",
        needs=(),
        default=None,
    )

    @property
    def balancing(self) -> LoadBalancing:
        implied = LoadBalancing.PACKET if self.adaptive_routing else LoadBalancing.HASH
        return self.load_balancing or implied

    @property
    def sprays_packets(self) -> bool:
        return self.balancing is LoadBalancing.PACKET

    @property
    def balancing_key(self) -> str:
        return "load_balancing" if self.load_balancing else "adaptive_routing"

    @model_validator(mode="after")
    def _balances_one_way(self) -> Self:
        stated = "adaptive_routing" in self.model_fields_set
        if stated and self.adaptive_routing != self.sprays_packets:
            message = f"`adaptive_routing` contradicts `load_balancing: {self.load_balancing}`"
            raise BadValueError(message, "remove it", key="adaptive_routing")
        return self

    @model_validator(mode="after")
    def _tiers_suit_each_other(self) -> Self:
        if self.core and not self.spine:
            raise BadValueError("a `core` tier needs a `spine` tier below it", key="core")
        if self.leaf_links and self.spine:
            message = "`leaf_links` joins two leaves in place of a `spine` tier"
            raise BadValueError(message, "remove one of them", key="leaf_links")
        if self.leaf_links and (self.rails or 0) > 2:
            raise BadValueError("a pair of leaves has one or two rails", key="rails")
        for key, tier in (("leaf", self.leaf), ("spine", self.spine), ("core", self.core)):
            if tier and tier.names and len(tier.names) % self.planes:
                message = f"{len(tier.names)} `names` do not divide among {self.planes} planes"
                raise BadValueError(message, "list as many for each plane", key=key)
        return self
