"""The out-of-band network, as planned."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

from msgspec import Struct

from hetero_iac.catalog.models import SwitchModel
from hetero_iac.catalog.platform_names import Os
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.front_panel import Panel
from hetero_iac.plan.model.devices import Device, End
from hetero_iac.plan.model.fabric import Link
from hetero_iac.spec.management import MANAGEMENT, Management


def bmc_name(device: str) -> str:
    return f"{device}-bmc"


class ManagementSwitch(Device, frozen=True, kw_only=True):
    """An out-of-band switch. It only bridges, so it has no AS number or loopback."""

    fabric: ClassVar[str] = MANAGEMENT

    panel: Panel
    version: str | None
    rack: str | None
    reserved: frozenset[int]
    """These cages are in the VLAN too, for the site's gateway and whatever else is not ours."""
    depth: int
    """The number of switches on the way to this one. The first has 0, and is managed in band."""

    @property
    def model(self) -> SwitchModel:
        return self.panel.model

    @property
    def os(self) -> Os:
        return self.panel.os

    def origin_of(self, key: str) -> Origin:
        return self.pins.get(key, (*self.origin, key))


class Reservation(NamedTuple):
    """An address in the management subnet, and the ways to recognise who gets it."""

    name: str
    device: str
    address: str
    is_bmc: bool
    mac: str | None
    serial: str | None
    """The device has this serial number, and puts it in its DHCP requests."""
    port: End | None
    """Nothing else is cabled to this port of a management switch."""


class ManagementNetwork(Struct, frozen=True, kw_only=True, dict=True):
    spec: Management
    switches: Mapping[str, ManagementSwitch]
    """Each switch comes after the one that it hangs from."""
    links: tuple[Link, ...]
    """The end `b` is the one nearer the first switch."""
    reservations: Mapping[str, Reservation]
    """The reservations by name. A device whose `address` is pinned outside the subnet has none."""

    def reservation_of(self, device: Device, *, bmc: bool = False) -> Reservation | None:
        found = self.reservations.get(bmc_name(device.name) if bmc else device.name)
        return found if found and found.device == device.name else None

    def links_of(self, device: str) -> list[Link]:
        return self._links_by_device.get(device, [])

    @cached_property
    def _links_by_device(self) -> dict[str, list[Link]]:
        links = defaultdict(list)
        for link in self.links:
            links[link.a.device].append(link)
            links[link.b.device].append(link)
        return dict(links)
