"""A plan beside its facts, with the look-ups that the checks share."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from hetero_iac.catalog.platform_names import Os
from hetero_iac.diagnostics import UsageError, quoted
from hetero_iac.observe.facts import DeviceFacts, Facts, StepReading
from hetero_iac.observe.gathering import files_digest
from hetero_iac.observe.hardware_facts import Port, RdmaDevice
from hetero_iac.plan.front_panel import Panel
from hetero_iac.plan.model import End, Link, Nic, Plan
from hetero_iac.render.fabric.switches.overlay import SwitchOverlay
from hetero_iac.spec.estate import State

SKIPPED = "hardware is skipped"
_NOT_GATHERED: DeviceFacts = {"error": "the facts do not have this device"}


class LinkEnd(NamedTuple):
    name: str
    """The port's name in the plan."""
    port: Port | None
    """The port's facts, or None if the device has no such port."""
    link: Link


class Estate:
    def __init__(self, plan: Plan, facts: Facts, spec_digest: str) -> None:
        if facts.get("estate", plan.spec.name) not in (plan.spec.name, plan.spec.renamed_from):
            ours, theirs = quoted(plan.spec.name), quoted(facts["estate"])
            raise UsageError(f"the facts are of the estate {theirs}, and the spec is of {ours}")
        self.plan, self.facts = plan, facts
        self._is_same_spec = facts.get("spec_digest") == spec_digest
        self.all_devices = {
            name: facts["devices"].get(name) or _NOT_GATHERED
            for name, device in plan.all_devices.items()
            if plan.is_configured(device)
        }
        """Every device that should answer, with its facts."""
        self.devices = {name: own for name, own in self.all_devices.items() if name in plan.devices}
        """The same without the out-of-band switches."""

    def why_unread(self, device: str, topic: str) -> str:
        facts = self.all_devices[device]
        if "error" in facts:
            return "the device could not be read"
        return facts.get("unread", {}).get(topic) or f"the facts have no `{topic}`"

    @cached_property
    def links(self) -> list[Link]:
        """The links that should work: those that the spec has neither given up nor shut down."""
        plan = self.plan
        dead = {name for name, device in plan.devices.items() if device.state is State.FAILED}
        dead |= {name for name, dpu in plan.dpus.items() if dpu.host in dead}
        shut = {
            (name, port)
            for name, switch in plan.switches.items()
            if switch.state is State.MAINTENANCE
            for bond in SwitchOverlay(plan, switch).bonds.values()
            if bond.is_shut
            for port in bond.members
        }
        return [
            link
            for link in plan.links
            if link.a.device not in dead and link.b.device not in dead and not plan.has_failed(link)
            if link.b.device_and_port not in shut
        ]

    @cached_property
    def ends(self) -> dict[str, list[LinkEnd]]:
        """For each device that should answer, its ends of those links."""
        ends: dict[str, list[LinkEnd]] = {name: [] for name in self.devices}
        for link in self.links:
            for end in (link.a, link.b):
                if (own := ends.get(end.device)) is not None:
                    own.append(LinkEnd(end.port, self.port_at(end), link))
        return {name: own for name, own in ends.items() if own}

    def port_at(self, end: End) -> Port | None:
        ports = self._ports.get(end.device)
        return ports.get(self.real_name(end)) if ports else None

    def real_name(self, end: End) -> str:
        """A switch may run another OS than the plan's, as in the lab, and so have other names."""
        panel = self._other_panels.get(end.device)
        return panel.name(end.position) if panel and end.position else end.port

    def planned_name(self, device: str, port: str) -> str:
        if device not in self._other_panels:
            return port
        ends = (end.link.end_at(device) for end in self.ends.get(device, ()))
        return next((end.port for end in ends if self.real_name(end) == port), port)

    def is_up(self, link: Link) -> bool:
        """False only if an end that was read has no link."""
        return all(
            (self.port_at(end) or {}).get("state") == "up"
            for end in (link.a, link.b)
            if end.device in self._ports
        )

    def faulty_steps(self, device: str, kind: str) -> list[StepReading]:
        """The device's steps of one class that were read, and are not as planned."""
        steps = self.devices.get(device, {}).get("steps")
        others = steps["others"] if steps else ()
        return [s for s in others if s["kind"].endswith(f"/{kind}") and "differences" in s]

    def rdma_device(self, nic: Nic) -> tuple[str, RdmaDevice] | None:
        adapters = self.devices.get(nic.host, {}).get("rdma", {}).items()
        own = (pair for pair in adapters if pair[1].get("interface") == nic.interface)
        named = (pair for pair in adapters if pair[0] in (nic.rdma, nic.interface))
        return next(own, None) or next(named, None)

    def with_other_steps(self) -> Iterator[str]:
        """The devices whose steps were read under a spec that gave them other files."""
        if not self._is_same_spec:
            from hetero_iac.render.build import render_devices

            rendered = render_devices(self.plan)
            for name, facts in self.all_devices.items():
                if facts.get("files_digest") != files_digest(rendered[name]):
                    yield name

    @cached_property
    def _ports(self) -> dict[str, dict[str, Port]]:
        ports = {name: facts["ports"] for name, facts in self.devices.items() if "ports" in facts}
        for link in self.links:
            if (nic := link.nic) and not self.plan.fabrics[link.fabric].routed:
                found = self.rdma_device(nic)
                if found and nic.host in ports:
                    own = _infiniband_port(ports[nic.host].get(nic.interface, {}), found[1])
                    ports[nic.host] = ports[nic.host] | {nic.interface: own}
        return ports

    @cached_property
    def _other_panels(self) -> dict[str, Panel]:
        under = cache(lambda panel, os: Panel(panel.model, Os(os)))
        return {
            name: under(switch.panel, os)
            for name, switch in self.plan.switches.items()
            if (os := self.devices.get(name, {}).get("os")) != switch.os and os in Os.known()
        }


def _infiniband_port(interface: Port, adapter: RdmaDevice) -> Port:
    """RDMA needs no IPoIB interface, and works while one is down."""
    port = interface.copy()
    port["state"] = "up" if adapter.get("state") == "active" else "no-link"
    if "speed" in adapter:
        port["speed"] = adapter["speed"]
    if "errors" in adapter:
        port["counters"] = {"errors": adapter["errors"]}
    if "firmware" in adapter:
        port["firmware"] = adapter["firmware"]
    return port
