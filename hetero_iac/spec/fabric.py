"""Leaf/spine networks."""

from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hetero_iac.catalog.models import Lanes, Os
from hetero_iac.diagnostics import quoted
from hetero_iac.spec.access import Reachable
from hetero_iac.values.base import (
    BadValueError,
    Choice,
    Count,
    Model,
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
from hetero_iac.values.names import Name, Names, PortName, check_port, expand_names
from hetero_iac.values.network import (
    PRIVATE_ASNS,
    Asn,
    AsnRange,
    LinkAddress,
    Mtu,
    PoolPrefix,
    Prefix,
)
from hetero_iac.values.quantities import BufferSize, Length, Percent, Ratio, Speed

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


def _snippet(value: object) -> str | dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        return "\n".join(line if isinstance(line, str) else text_of(line) for line in value)
    return value if isinstance(value, str) else text_of(value)


ReservedPorts = Annotated[
    int | tuple[str, ...], Parsed(_reserved, {"type": ["integer", "string", "array"]})
]
Snippet = Annotated[str | dict[str, Any], Parsed(_snippet, {"type": ["string", "array", "object"]})]
Version = Annotated[
    str,
    scalar(matching(r"\d[\w.+-]{0,39}", "a version", "write it like 5.15"), "5.15", numeric=True),
]
Switches = Annotated[int, Field(ge=1, le=10_000)]
Priority = Annotated[int, Field(ge=0, le=7)]


class Tier(Reachable):
    model: Text = doc("A switch in the catalog.")
    os: Os | None = doc("Left out on InfiniBand.", default=None)
    version: Version | None = doc("Of the OS. Cumulus needs it.", default=None)
    count: Switches | None = doc("With three tiers, spines are counted per pod.", default=None)
    names: Names | None = doc("Default: <fabric>-<tier>-01, ...", default=None)
    reserved_ports: ReservedPorts = doc(
        "Cages never cabled automatically: their names, or how many of the last ones.", default=()
    )
    extra: Snippet | None = doc("Configuration in the OS's own syntax.", default=None)


class Addresses(Model):
    loopbacks: OneOrMore[PoolPrefix] = doc("Each switch takes one address.", default=())
    links: OneOrMore[PoolPrefix] = doc("For numbered peering.", default=())
    hosts: OneOrMore[PoolPrefix] = doc("Each host NIC takes a /31.", default=())


class Ecn(Model):
    min: BufferSize = doc("The queue depth at which marking starts.")
    max: BufferSize = doc("The depth above which all packets are marked.")
    probability: Percent = doc("Of marking, at `max`. Default: 100%.", default=100)

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if not 0 < self.min < self.max:
            raise BadValueError("`min` must lie between 0 and `max`", key="min")
        return self


class TrafficClass(Model):
    dscp: Annotated[int, Field(ge=0, le=63)] = doc("What its packets carry.")
    priority: Priority = doc("Also the class's queue.")
    share: Percent | None = doc("Of a congested link. Default: part of the rest.", default=None)
    strict: bool | None = doc("Served before the others. Default: only `cnp`.", default=None)
    lossless: bool | None = doc("Protected by PFC. Default: only `roce`.", default=None)
    ecn: Ecn | None = doc("Needed if it is lossless.", default=None)


class CableLengths(Model):
    hosts: Length = doc("Node to leaf. Default: 5m.", default=5.0)
    uplinks: Length = doc("Leaf to spine. Default: 40m.", default=40.0)
    core: Length | None = doc("Spine to core. Default: as `uplinks`.", default=None)


class Medium(Choice):
    DAC = "dac"
    ACC = "acc"
    AOC = "aoc"
    MULTIMODE = "multimode"
    DR4 = "dr4"
    FR4 = "fr4"
    LR = "lr"


class CableMedia(Model):
    """What the cables are, so that their reach can be checked."""

    hosts: Medium | None = doc("Node to leaf.", default=None)
    uplinks: Medium | None = doc("Leaf to spine.", default=None)
    core: Medium | None = doc("Spine to core. Default: as `uplinks`.", default=None)


class Cable(Model):
    a_device: Name = doc("Either end may come first.")
    a_port: PortName = doc("As its device names it.")
    b_device: Name = doc("The other end.")
    b_port: PortName = doc("As its device names it.")
    a_address: LinkAddress | None = doc("A pin; the far end gets the other half.", default=None)
    b_address: LinkAddress | None = doc("The other half of the /31.", default=None)
    speed: Speed | None = doc("Default: the fabric's.", default=None)
    lanes: Lanes | None = doc("Default: as many as both ends have.", default=None)
    length: Length | None = doc("Default: the fabric's `cable_length`.", default=None)
    fabric: Text | None = doc("In a list that fabrics share: whose cable this is.", default=None)


class ExternalPeer(Model):
    """A BGP peer outside the fabric."""

    switch: Name = doc("The switch that it is cabled to.")
    port: PortName = doc("One of that switch's reserved ports.")
    asn: Asn = doc("The peer's AS number.")
    address: LinkAddress | None = doc("Our end of a /31. Default: unnumbered.", default=None)
    speed: Speed | None = doc("Default: the uplink speed.", default=None)
    prefixes: OneOrMore[Prefix] = doc("Networks behind it, which hosts route to.", default=())

    @model_validator(mode="after")
    def _leaves_the_default_route(self) -> Self:
        if any(prefix.prefixlen == 0 for prefix in self.prefixes):
            raise BadValueError(
                "the hosts' default route belongs to their management network",
                "list the networks behind the peer",
                key="prefixes",
            )
        return self


class Growth(Model):
    nodes: Annotated[int, Field(ge=1, le=200_000)] = doc("In all, with today's.")


def _pkey(text: str) -> int:
    matching(r"0x[0-9A-Fa-f]{1,4}|\d{1,5}", "a partition key", "write it like 0x10")(text)
    key = int(text, 16 if text.startswith("0x") else 10)
    if not 1 <= key < 0x7FFF:
        raise BadValueError(f"{quoted(text)} is outside 0x1 to 0x7ffe")
    return key


PartitionKey = Annotated[int, scalar(_pkey, "0x10", numeric=True)]
Guid = Annotated[
    str,
    scalar(matching(r"0x[0-9A-Fa-f]{16}", "a port GUID", "write 0x and 16 digits"), numeric=True),
]


class Partition(Model):
    pkey: PartitionKey = doc("Its partition key, of 15 bits.")
    members: OneOrMore[Guid] = doc("Port GUIDs. Default: every adapter.", default=())


def _for_all_cables(value: Any) -> Any:
    return {"hosts": value, "uplinks": value} if isinstance(value, str) else value


class Fabric(Model):
    transport: Transport = doc("`ethernet` is lossy.")
    speed: Speed = doc("Of host links.")
    uplink_speed: Speed | None = doc("Default: `speed`.", default=None)
    oversubscription: Ratio = doc("A leaf's host bandwidth over its uplinks'.", default=Fraction(1))
    rails: Annotated[int, Field(ge=1, le=64)] | None = doc(
        "Leaves in a group. Default: the largest NIC count.", default=None
    )
    nodes_per_group: Count | None = doc("Default: the most that fit a leaf.", default=None)
    groups_per_pod: Count | None = doc("With three tiers.", default=None)
    grow_to: Growth | None = doc("Size spines, cores and pools for this much.", default=None)
    leaf: Tier = doc("The switches that nodes are cabled to.")
    spine: Tier | None = doc("The tier above the leaves.", default=None)
    core: Tier | None = doc("A third tier, above the spines.", default=None)
    # By now a file's name has been replaced with its rows.
    cables: Annotated[tuple[Cable, ...], Shorthand(lambda rows: rows)] | None = doc(
        "A CSV file, or a list: nothing is then wired automatically.", default=None
    )
    cable_length: Annotated[CableLengths, Shorthand(_for_all_cables)] = doc(
        "One length, or one for each tier.", default_factory=CableLengths
    )
    cable_media: Annotated[CableMedia, Shorthand(_for_all_cables)] = doc(
        "One medium, or one for each tier.", default_factory=CableMedia
    )
    fec: Fec | None = doc("Default: RS from 25G up.", default=None)
    peering: Peering = doc("Of eBGP between switches.", default=Peering.UNNUMBERED)
    asns: AsnRange = doc("Default: the four-byte private range.", default=PRIVATE_ASNS)
    addresses: Addresses = doc("The pools that addresses come from.", default_factory=Addresses)
    external: dict[Name, ExternalPeer] = doc("BGP peers outside the fabric.", default={})
    mtu: Mtu = doc("At the hosts. Switches run the most that they all can.", default=9000)
    traffic_classes: dict[Name, TrafficClass] | None = doc(
        "Default: RoCE as DSCP 26 on priority 3, lossless.", default=None
    )
    adaptive_routing: bool = doc("Cumulus on Spectrum-4.", default=False)
    subnet_managers: Names = doc("InfiniBand: nodes that run OpenSM, master first.", default=())
    partitions: dict[Name, Partition] = doc("InfiniBand: beside the default one.", default={})
    renamed_from: Name | None = doc(
        "The fabric's previous name. It keeps its switches, ports and addresses.", default=None
    )

    @model_validator(mode="after")
    def _core_stands_on_spines(self) -> Self:
        if self.core and not self.spine:
            raise BadValueError("a `core` tier needs a `spine` tier below it", key="core")
        return self
