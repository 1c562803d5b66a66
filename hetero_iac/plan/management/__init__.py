"""The out-of-band network: its switches and cables, and an address for every device and BMC."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

from msgspec.structs import replace

from hetero_iac.catalog import platform
from hetero_iac.plan.context import Planning
from hetero_iac.plan.management.addresses import assign_addresses
from hetero_iac.plan.management.cabling import Cabling, cable
from hetero_iac.plan.management.endpoints import Endpoint, endpoints_of
from hetero_iac.plan.model import Device, ManagementSwitch, Switch
from hetero_iac.plan.model.management import ManagementNetwork, Reservation

D = TypeVar("D", bound=Device)

_PLAIN_SERIAL = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)


def plan_management(planning: Planning, devices: Mapping[str, Device]) -> ManagementNetwork | None:
    if not (spec := planning.spec.management):
        return None
    if spec.server:
        planning.exists(devices, "node", spec.server, ("management", "server"))
    endpoints = endpoints_of(devices.values())
    for endpoint in endpoints:
        if endpoint.is_bmc:
            planning.declare("device", endpoint.name, endpoint.device.origin)
    cabling = cable(planning, spec, endpoints)
    endpoints = endpoints_of(cabling.switches.values()) + endpoints
    addresses = assign_addresses(planning, spec, endpoints)
    network = ManagementNetwork(
        spec=spec,
        switches=cabling.switches,
        links=tuple(cabling.links),
        reservations={found.name: found for found in _reservations(endpoints, addresses, cabling)},
    )
    return replace(network, switches=with_addresses(cabling.switches, network))


def with_addresses(devices: dict[str, D], network: ManagementNetwork | None) -> dict[str, D]:
    """The devices, reached at their addresses in the management subnet."""
    if not network:
        return devices

    def addressed(device: D) -> D:
        main, bmc = network.reservation_of(device), network.reservation_of(device, bmc=True)
        return replace(
            device,
            address=main.address if main else device.address,
            bmc_address=bmc.address if bmc else device.bmc_address,
        )

    return {name: addressed(device) for name, device in devices.items()}


def _reservations(
    endpoints: list[Endpoint], addresses: Mapping[str, str], cabling: Cabling
) -> Iterator[Reservation]:
    for endpoint in endpoints:
        if address := addresses.get(endpoint.name):
            device = endpoint.device
            yield Reservation(
                name=endpoint.name,
                device=device.name,
                address=address,
                is_bmc=endpoint.is_bmc,
                mac=device.bmc_mac if endpoint.is_bmc else device.mac,
                serial=_serial_in_dhcp(device),
                port=cabling.sockets.get(endpoint.name),
            )


def _serial_in_dhcp(device: Device) -> str | None:
    if not isinstance(device, Switch | ManagementSwitch) or not device.serial:
        return None
    zero_touch = platform(device.os).zero_touch
    is_sent = zero_touch and zero_touch.sends_serial and _PLAIN_SERIAL.fullmatch(device.serial)
    return device.serial if is_sent else None
