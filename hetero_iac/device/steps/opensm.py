"""Steps for InfiniBand's subnet manager. Switches keep forwarding while a manager restarts."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import Iterable

from ..commands import wait_until
from ..context import Device
from ..step import Check, State, Step
from .rdma import rdma_device
from .system import is_active

# A record of ibnetdiscover: its heading, and then a line for each cabled port.
_SWITCH = re.compile(r'(?m)^Switch\s+\d+ "S-(\w+)"\s+# "(.*)".*\n((?:\[.*\n?)*)')


def cabling_shape(far_switches: Iterable[str]) -> str:
    """What switches that are cabled alike have in common, from the far end of each cable."""
    neighbours = Counter(Counter(far_switches).values())
    groups = (f"{count} x {cables}" for cables, count in sorted(neighbours.items()))
    return f"{' + '.join(groups) or 'no'} cables to other switches"


def _port_file(unit: str) -> str:
    """This file is written as the manager starts, and systemd removes it when it stops."""
    return f"/run/{unit}/port"


def prepare_start(device: Device, unit: str, port_name: str) -> str:
    """Note which port the manager runs on, and give its GUID, which only the node itself knows.

    `port_name` is an RDMA device or an interface.
    """
    name, port = port_name, 1
    if not device.path(f"/sys/class/infiniband/{name}").exists():
        name = rdma_device(device, port_name)
        port = int(device.read(f"/sys/class/net/{port_name}/dev_port")) + 1
    gid = device.read(f"/sys/class/infiniband/{name}/ports/{port}/gids/0").strip().replace(":", "")
    guid = f"0x{gid[16:]}"
    device.replace(_port_file(unit), f"{name} {port} {guid}\n")
    return guid


@dataclass
class SubnetManager(Step):
    """An OpenSM unit runs, and has started since its files last changed."""

    unit: str
    files: list[str]

    identity_fields = ("unit",)

    def read(self, device: Device) -> State:
        started = device.path(_port_file(self.unit))
        newest = max(device.path(name).stat().st_mtime for name in self.files)
        # A manager that has only just been started has yet to write its port.
        stale = started.exists() and started.stat().st_mtime < newest
        return {"active": is_active(device, f"{self.unit}.service"), "older than its files": stale}

    def wanted(self, device: Device) -> State:
        return {"active": True, "older than its files": False}

    def apply(self, device: Device) -> None:
        device.run("systemctl", "restart", f"{self.unit}.service")

    def undo(self, device: Device) -> None:
        device.run("systemctl", "stop", f"{self.unit}.service")


@dataclass
class SubnetIsRouted(Check):
    """A manager's port is active, the subnet has a master, and a fat tree is cabled as one."""

    fabric: str
    unit: str
    fat_tree: dict[str, int]
    """The number of switches of each `cabling_shape`. It is empty unless the plan is a fat tree."""

    identity_fields = ("fabric",)

    def read(self, device: Device) -> State:
        return {"the fault": self._fault(device)}

    def wanted(self, device: Device) -> State:
        return {"the fault": None}

    def converge(self, device: Device) -> None:
        if not device.check:
            wait_until(lambda: not self._fault(device), device.options.subnet_timeout, 1)
        super().converge(device)

    def differences(self, device: Device) -> str:
        return self._fault(device) or ""

    def _fault(self, device: Device) -> str | None:
        words = (device.read_if_present(_port_file(self.unit)) or "").split()
        if not words:
            return f"OpenSM is not running: see `journalctl -u {self.unit}`"
        name, port, guid = words
        if "State: Active" not in device.attempt("ibstat", name, port).output:
            return f"port {port} of {name} is not active"
        answer = device.attempt("sminfo", "-C", name, "-P", port).output
        if not (master := re.search(r"sm guid (0x\w+),.*SMINFO_MASTER", answer)):
            return "the subnet has no master"
        if int(master[1], 16) != int(guid, 16):
            return None  # a standby routes nothing
        log = f"/var/log/{self.unit}.log"
        text = device.read_if_present(log) or ""
        if "PARSE ERROR" in text:
            return f"OpenSM rejects partitions.conf: see {log}"
        # OpenSM says that the subnet is up whichever engine it had to fall back to.
        engines = re.findall(r"(\w+) tables configured on all switches", text)
        if not self.fat_tree or not engines or engines[-1] == "ftree":
            return None
        fallen_back = f"it is routed by {engines[-1]}, not ftree"
        topology = device.attempt("ibnetdiscover", "-C", name, "-P", port).output
        if miscabled := self._miscabled_switch(topology):
            return f"{fallen_back}, and {miscabled}: a cable is missing or misplaced"
        # A Quantum switch shows its SHARP aggregation node as an adapter, and ftree takes every
        # switch with an adapter for a leaf. updn routes such a tree without deadlock.
        if engines[-1] == "updn" and "Aggregation Node" in topology:
            return None
        return f"{fallen_back}, so a cable is missing or misplaced"

    def _miscabled_switch(self, topology: str) -> str | None:
        found: Counter[str] = Counter()
        for guid, description, ports in _SWITCH.findall(topology):
            shape = cabling_shape(re.findall(r'(?m)^\[\d+\]\s+"(S-\w+)"', ports))
            found[shape] += 1
            if found[shape] > self.fat_tree.get(shape, 0):
                return f"the switch {description} ({guid}) has {shape}, unlike the plan"
        missing = sum(self.fat_tree.values()) - sum(found.values())
        return f"{missing} of its switches do not answer" if missing else None
