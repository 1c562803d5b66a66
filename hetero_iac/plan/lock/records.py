"""Every allocation, as data."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from hetero_iac.plan.model.front_panel import Port


class Slot(NamedTuple):
    """A leaf's group and rail, a spine's pod and plane, or a core's plane and rank."""

    fabric: str
    role: str
    major: int
    minor: int


class LockedNic(NamedTuple):
    fabric: str
    position: int
    leaf: str
    port: Port
    address: int | None


class LockedLink(NamedTuple):
    upper: str
    port: Port
    address: int | None


class LockedSeat(NamedTuple):
    host: str
    model: str | None = None
    gpu: int | None = None
    type: str | None = None
    start: int | None = None


def token(name: str) -> str:
    """A model's or type's name as one word."""
    return name.replace(" ", "_")


@dataclass
class Lock:
    sizes: dict[tuple[str, str], int] = field(default_factory=dict)
    """By fabric and dimension, such as the links per spine."""
    switches: dict[str, Slot] = field(default_factory=dict)
    asns: dict[str, int] = field(default_factory=dict)
    loopbacks: dict[str, int] = field(default_factory=dict)
    nics: dict[tuple[str, str], LockedNic] = field(default_factory=dict)
    """By host and interface."""
    links: dict[tuple[str, Port], LockedLink] = field(default_factory=dict)
    """By the lower switch and its port."""
    racks: dict[str, str] = field(default_factory=dict)
    desktops: dict[str, LockedSeat] = field(default_factory=dict)
    """By desktop, or by `pool/number` for a seat in which desktops take turns."""
    moved: set[str] = field(default_factory=set)
    """Persistent desktops that have changed host, and so have a disk already."""
    asn_marks: set[int] = field(default_factory=set)
    address_marks: set[int] = field(default_factory=set)
    """The highest value that each pool has handed out."""

    def names(self) -> set[str]:
        """What `without` can free."""
        return {
            *(fabric for fabric, _ in self.sizes),
            *self.switches,
            *(host for host, _ in self.nics),
            *self.racks,
            *self.desktops,
            *(seat.host for seat in self.desktops.values()),
        }

    def without(self, names: Collection[str]) -> "Lock":
        """The lock less the allocations of these devices or desktops, and these fabrics' sizes."""
        return Lock(
            {key: size for key, size in self.sizes.items() if key[0] not in names},
            {name: slot for name, slot in self.switches.items() if name not in names},
            {name: asn for name, asn in self.asns.items() if name not in names},
            {name: address for name, address in self.loopbacks.items() if name not in names},
            {k: nic for k, nic in self.nics.items() if k[0] not in names and nic.leaf not in names},
            {k: up for k, up in self.links.items() if k[0] not in names and up.upper not in names},
            {host: rack for host, rack in self.racks.items() if host not in names},
            {k: at for k, at in self.desktops.items() if k not in names and at.host not in names},
            self.moved,
            self.asn_marks,
            self.address_marks,
        )


class Reallocation(NamedTuple):
    """What `lock --reallocate` allows to move: what is named, or else all that must."""

    names: frozenset[str] = frozenset()

    def permits_moves_in(self, scope: str) -> bool:
        return not self.names or scope in self.names
