"""Every device, link, desktop and rack as data, for the page's search and its details."""

from collections.abc import Iterator
from typing import Any

from hetero_iac.plan.model import Desktop, Device, Link, ManagementSwitch, Node, Plan, Switch
from hetero_iac.review.report.acceptance import Acceptance
from hetero_iac.review.report.colours import colours
from hetero_iac.review.report.racks import Elevation
from hetero_iac.values.names import natural_order
from hetero_iac.values.network import address_text, ipv4_or_none
from hetero_iac.values.quantities import size_text

_FAILED_PORT, _FAILED_CHECK = "failed port", "failed a check"


class Directory:
    """A DPU is shown as a part of its host. Links and drawings name devices by their index."""

    def __init__(self, plan: Plan, acceptance: Acceptance | None) -> None:
        self._plan, self._acceptance = plan, acceptance
        self._colours = colours(plan.spec.nodes)
        self._devices: list[Node | Switch | ManagementSwitch] = [
            *plan.switches.values(),
            *plan.management_switches.values(),
            *plan.nodes.values(),
        ]
        self.index = {device.name: number for number, device in enumerate(self._devices)}
        self.index |= {name: self.index[dpu.host] for name, dpu in plan.dpus.items()}
        self._dpus: dict[str, list[Device]] = {}
        for dpu in plan.dpus.values():
            self._dpus.setdefault(dpu.host, []).append(dpu)

    def data(self, racks: list[Elevation]) -> dict[str, Any]:
        desktops = sorted(self._plan.desktops, key=lambda desktop: natural_order(desktop.name))
        return {
            "devices": [self._device(device) for device in self._devices],
            "links": [self._link(link) for link in self._plan.all_links],
            "peers": list(self._peers()),
            "desktops": [self._desktop(desktop) for desktop in desktops],
            "racks": [_rack(rack) for rack in racks],
        }

    def _device(self, device: Node | Switch | ManagementSwitch) -> dict[str, Any]:
        """A search finds the device by its name, and by each of its `identifiers`."""
        facts = {"Model": device.model and device.model.name}
        facts |= self._node_facts(device) if isinstance(device, Node) else self._os_facts(device)
        entry = {
            "name": device.name,
            "role": device.role,
            "state": device.state,
            "rack": device.rack,
            "colour": self._colours[device.group] if isinstance(device, Node) else None,
            "facts": _stated(facts),
            "identifiers": [pair for pair in self._identifiers(device) if pair[1]],
        }
        results = self._acceptance.of_device(device.name) if self._acceptance else {}
        return {key: value for key, value in entry.items() if value is not None} | results

    def _node_facts(self, node: Node) -> dict[str, Any]:
        return {
            "Group": node.group,
            "Tenant": self._plan.overlay.tenant_of(node.name),
            "Cores": node.cores,
            "Memory": node.memory and size_text(node.memory),
            "GPUs": ", ".join(f"{gpus.total} \u00d7 {gpus.model.name}" for gpus in node.gpus),
        }

    def _os_facts(self, switch: Switch | ManagementSwitch) -> dict[str, Any]:
        facts: dict[str, Any] = {"OS": " ".join(filter(None, (switch.os, switch.version)))}
        if isinstance(switch, Switch):
            has_planes = self._plan.fabrics[switch.fabric].spec.planes > 1
            facts |= {"Plane": has_planes and switch.position.plane + 1, "ASN": switch.asn}
            facts["Failed ports"] = ", ".join(switch.failed_ports)
        return facts

    def _identifiers(self, device: Device) -> Iterator[tuple[str, str | None]]:
        yield "Address", _address_of(device)
        yield from (("BMC", device.bmc_address), ("MAC", device.mac), ("BMC's MAC", device.bmc_mac))
        yield "Serial", device.serial
        if isinstance(device, Switch) and device.loopback:
            yield "Loopback", address_text(device.loopback)
        for own in self._plan.redundancy_of(device) if isinstance(device, Node) else ():
            yield "Own address", f"{address_text(own.address)}, by {own.redundancy.upper()}"
        for dpu in self._dpus.get(device.name, ()):
            yield "DPU", dpu.name
            yield from ((f"{dpu.name}: {key}", value) for key, value in self._identifiers(dpu))

    def _link(self, link: Link) -> list[object]:
        """Gives the fabric, each end's device, port and address, the speed and any fault."""
        port = link.a.port
        if link.a.device in self._plan.dpus:
            on_dpu = f"{link.a.device} {port}"
            port = f"{link.nic.interface} ({on_dpu})" if link.nic else on_dpu
        lower, upper = (link.addresses_at(end.device) for end in (link.a, link.b))
        fault = _FAILED_PORT if self._plan.has_failed(link) else ""
        if not fault and self._acceptance and self._acceptance.has_failed(link):
            fault = _FAILED_CHECK
        return [
            link.fabric,
            *(self.index[link.a.device], port, lower.local_cidr if lower else ""),
            *(self.index[link.b.device], link.b.port, upper.local_cidr if upper else ""),
            *(link.speed, fault),
        ]

    def _peers(self) -> Iterator[list[object]]:
        for name, fabric in self._plan.fabrics.items():
            for peer in fabric.peers:
                failed = self._plan.switches[peer.end.device].failed_ports.values()
                has_failed = any(peer.end.position in ports for ports in failed)
                own = peer.addresses.local_cidr if peer.addresses else ""
                theirs = peer.addresses.remote_cidr if peer.addresses else ""
                yield [
                    *(name, self.index[peer.end.device], peer.end.port, own),
                    *(f"{peer.name} (AS {peer.asn})", theirs),
                    *(peer.speed, _FAILED_PORT if has_failed else ""),
                ]

    def _desktop(self, desktop: Desktop) -> list[object]:
        seat, options = desktop.seat, self._plan.pools[desktop.pool].options[desktop.host]
        if seat.share:
            graphics = f"{seat.share.label} on GPU {seat.gpu}"
        else:
            graphics = f"{options[0].label}, in turns" if options else "software"
        # A broker chooses its VMs' hosts and addresses.
        is_ours = not desktop.spec.provisioned_by
        return [
            *(desktop.name, desktop.pool, self.index[desktop.host], graphics),
            *(desktop.hostname or "", (is_ours and desktop.address_text) or ""),
            *(desktop.mac if is_ours and desktop.port else "", desktop.user or ""),
        ]


def _rack(rack: Elevation) -> dict[str, Any]:
    facts = {"Power": ", ".join(rack.power.lines), "Height": ", ".join(rack.units.lines)}
    return {"name": rack.name, "facts": facts}


def _address_of(device: Device) -> str | None:
    """The default address is the device's name in the domain of `access`, which is left out."""
    return device.address if "address" in device.pins or ipv4_or_none(device.address) else None


def _stated(facts: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in facts.items() if value}
