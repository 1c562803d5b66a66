"""Every allocation, as data. `kinds` says how each table is written and read."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field

from hetero_iac.plan.front_panel import Port

Place = tuple[int, int]
"""A leaf's group and rail, a spine's pod and core group, or a core's core group and rank."""


class LockedSwitch(Struct, frozen=True):
    fabric: str
    role: str
    place: Place
    plane: int = 0


class LockedNic(Struct, frozen=True):
    fabric: str
    position: int
    leaf: str
    port: Port
    address: int | None
    """The host's end of the link has this address."""


class LockedLink(Struct, frozen=True):
    upper: str
    port: Port
    address: int | None
    """The lower switch's end of the link has this address."""


class LockedSeat(NamedTuple):
    host: str
    model: str | None = None
    gpu: int | None = None
    type: str | None = None
    start: int | None = None


def token(name: str) -> str:
    """Spells a model's or a type's name as one word."""
    return name.replace(" ", "_")


class Lock(Struct, kw_only=True):
    estate: dict[str, str | None] = field(default_factory=dict)
    """The one entry, if any, is the estate's name and, after a rename, its original name."""
    fabrics: dict[str, str] = field(default_factory=dict)
    """Each fabric that has been renamed has its original name here."""
    sizes: dict[tuple[str, str], int] = field(default_factory=dict)
    """The key is a fabric and a dimension, such as the links per spine."""
    switches: dict[str, LockedSwitch] = field(default_factory=dict)
    asns: dict[str, int] = field(default_factory=dict)
    loopbacks: dict[str, int] = field(default_factory=dict)
    nics: dict[tuple[str, str], LockedNic] = field(default_factory=dict)
    """The key is a host and its interface."""
    links: dict[tuple[str, Port], LockedLink] = field(default_factory=dict)
    """The key is the lower switch and its port."""
    addresses: dict[tuple[str, str], int] = field(default_factory=dict)
    """The key is a host with `redundancy` and its fabric. The value is the host's own address."""
    pod_subnets: dict[tuple[str, str, int], int] = field(default_factory=dict)
    """The key is a host, a fabric and a port's position. The value is where its subnet starts."""
    management_addresses: dict[tuple[str, str], int] = field(default_factory=dict)
    """The key is a device, and "main" or "bmc"."""
    management_ports: dict[tuple[str, str], tuple[str, int]] = field(default_factory=dict)
    """The key is a device, and "main", "bmc" or "uplink". The value is a switch and its cage."""
    tenants: dict[str, int] = field(default_factory=dict)
    """Each tenant has a number, from which its VNI, VRF table and partition key derive."""
    targets: dict[tuple[str, str], int] = field(default_factory=dict)
    """The key is an NQN and a node that exports it. Its controller ids derive from the number."""
    namespaces: dict[tuple[str, str, str], int] = field(default_factory=dict)
    """The key is an NQN, a node and one of its block devices. The value is the namespace's id."""
    flavors: dict[str, str] = field(default_factory=dict)
    """By node, the name of the set of nodes whose quotas it counts for."""
    racks: dict[str, str] = field(default_factory=dict)
    desktops: dict[str, LockedSeat] = field(default_factory=dict)
    """The key is a desktop, or `pool/number` for a seat in which desktops take turns."""
    desktop_addresses: dict[str, tuple[str, int]] = field(default_factory=dict)
    """Each desktop's network and its address there, by the desktop's name."""
    moved: dict[str, None] = field(default_factory=dict)
    """These persistent desktops have changed host, and so have a disk already."""
    left: dict[tuple[str, str], None] = field(default_factory=dict)
    """Each key is a desktop and a host that it has moved from, which may still have it."""
    generations: dict[str, int] = field(default_factory=dict)
    """For each name, the number of desktops that were removed while their host was failed."""
    marks: dict[tuple[str, int], None] = field(default_factory=dict)
    """Each key is "asn" or "address", and the highest value that one pool has handed out."""


class Renames(Struct, frozen=True, kw_only=True):
    """Each mapping leads from an old name to the new one."""

    estate: Mapping[str, str] = field(default_factory=dict)
    fabrics: Mapping[str, str] = field(default_factory=dict)
    devices: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.estate or self.fabrics or self.devices)

    def fabric(self, name: str) -> str:
        return self.fabrics.get(name, name)

    def device(self, name: str) -> str:
        return self.devices.get(name, name)


class Reallocation(NamedTuple):
    """`lock --reallocate` lets what is named move, or else all that must."""

    names: frozenset[str] = frozenset()
