"""A device's LLDP neighbours, in the one view that `hetero-iac check-cables` reads.

Switch systems run LLDP by themselves, and are only read. On plain Linux, lldpd is started.
"""

from __future__ import annotations

import re
from typing import Any

from .commands import NOT_INSTALLED
from .context import Device
from .errors import DeviceError

_SECONDS = (86400, 3600, 60, 1)


def start_lldpd(device: Device, raise_ports: bool) -> list[str]:
    """The result is the ports that were down, and that `raise_ports` has brought up."""
    status = device.attempt("lldpcli", "show", "chassis").status
    if status == NOT_INSTALLED:
        raise DeviceError("lldpd is not installed")
    if status and device.changing("start lldpd"):
        device.run("systemctl", "start", "lldpd")
    raised = [
        link["ifname"]
        for link in _ethernet_links(device)
        if raise_ports
        and "UP" not in link["flags"]
        and link.get("linkinfo", {}).get("info_kind") in (None, "veth")  # no bridge, bond or tap
    ]
    for port in raised:
        if device.changing(f"bring {port} up"):
            device.attempt("ip", "link", "set", "dev", port, "up")  # the view shows if it failed
    return raised


def lower_ports(device: Device, ports: list[str]) -> None:
    for port in ports:
        if device.changing(f"put {port} down"):
            device.run("ip", "link", "set", "dev", port, "down")


def lldpd_view(device: Device) -> dict[str, Any]:
    own = {interface["name"]: interface for interface in _interfaces(device, "interfaces")}
    any_port = next(iter(own.values()), {})
    ports = {}
    for link in _ethernet_links(device):
        flags = link["flags"]
        ports[link["ifname"]] = {
            "state": "up" if "LOWER_UP" in flags else "no-link" if "UP" in flags else "disabled",
            "id": _value(own.get(link["ifname"], {}), "port", "id") or link.get("address", ""),
            "addresses": [
                f"{address['local']}/{address['prefixlen']}"
                for address in link.get("addr_info", [])
                if address.get("family") == "inet"
            ],
        }
    return {
        "chassis": _value(any_port, "chassis", "id"),
        "system": _value(any_port, "chassis", "name"),
        "ports": ports,
        "neighbours": [
            {
                "on": neighbour["name"],
                "chassis": _value(neighbour, "chassis", "id"),
                "system": _value(neighbour, "chassis", "name"),
                "port": _value(neighbour, "port", "id"),
                "description": _value(neighbour, "port", "descr"),
                "age": _seconds(neighbour.get("age", "")),
            }
            for neighbour in _interfaces(device, "neighbors")
        ],
    }


def _ethernet_links(device: Device) -> list[dict[str, Any]]:
    links = device.run_json("ip", "-json", "-details", "address", "show")
    return [link for link in links if link.get("link_type") == "ether"]


def _interfaces(device: Device, listing: str) -> list[dict[str, Any]]:
    document = device.run_json("lldpcli", "-f", "json0", "show", listing)
    return [interface for part in document["lldp"] for interface in part.get("interface", [])]


def _value(interface: dict[str, Any], tlv: str, key: str) -> str:
    return str(interface.get(tlv, [{}])[0].get(key, [{}])[0].get("value", ""))


def _seconds(age: str) -> int:
    """lldpd prints an age as "1 day, 02:03:04"."""
    return sum(int(number) * unit for number, unit in zip(re.findall(r"\d+", age), _SECONDS))
