"""A DPU profile as planned: node groups resolved to the addresses that they were given."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network
from typing import NamedTuple

from msgspec import Struct

from hetero_iac.catalog.models import DpuModel
from hetero_iac.diagnostics import Origin
from hetero_iac.spec.dpus import DpuMode, DpuProfile
from hetero_iac.spec.dpus.security import Protocol
from hetero_iac.values.network import span_of, summarize
from hetero_iac.values.quantities import GIB

ROCE_PORT = 4791
_SNAP_HUGEPAGES = 4 * GIB


class Permit(NamedTuple):
    """One `allow` entry."""

    sources: tuple[IPv4Network, ...]
    protocol: Protocol | None
    ports: tuple[range, ...]

    def admits(self, protocol: Protocol, port: int | None) -> bool:
        open_port = not self.ports or any(port in span for span in self.ports)
        return self.protocol in (None, protocol) and open_port


class Portal(NamedTuple):
    """An address at which an NVMe subsystem listens."""

    address: int
    fabric: str | None
    """The fabric is None if none leads to the portal."""
    switches: tuple[str, ...]
    """The portal's leaf, or the switches whose external peers lead to it."""
    host: str | None
    position: int
    """The position counts one target's portals, or the listed ones, to pair them with ports."""
    siblings: int
    """The number of portals that are counted together, this one included."""
    origin: Origin


class Profile(Struct, frozen=True, eq=False):
    """A DPU profile. It is compared by identity, so back ends can cache what its hosts share."""

    name: str
    spec: DpuProfile
    model: DpuModel
    permits: tuple[Permit, ...] | None
    """A profile whose permits are None lets everything in."""
    portals: tuple[Portal, ...]
    addresses: Mapping[str, list[int]]
    """The addresses of the hosts behind the profile's cards, by fabric."""

    @property
    def origin(self) -> Origin:
        return ("dpus", self.name)

    @property
    def mode(self) -> DpuMode:
        return mode_of(self.spec, self.model)

    @property
    def hugepages(self) -> int | None:
        given = self.spec.hugepages
        return _SNAP_HUGEPAGES if given is None and self.spec.storage.snap else given

    def refused(self, sources: Iterable[int], protocol: Protocol, port: int | None) -> list[int]:
        """Picks out the addresses from which the profile's policy drops this traffic."""
        if self.permits is None:
            return []
        admitting = (permit for permit in self.permits if permit.admits(protocol, port))
        spans = map(span_of, summarize(p for prefix in admitting for p in prefix.sources))
        edges = [edge for span in spans for edge in (span.start, span.stop)]
        return [source for source in sources if bisect_right(edges, source) % 2 == 0]


def mode_of(profile: DpuProfile, model: DpuModel) -> DpuMode:
    return profile.mode or (DpuMode.NIC if model.supernic else DpuMode.DPU)
