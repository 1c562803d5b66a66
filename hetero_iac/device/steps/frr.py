"""Steps for FRR on a switch that runs plain Linux."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..commands import temporary_file
from ..context import Device
from ..errors import DeviceError
from ..step import State, Step
from ..switches import bgp
from ..switches.driver import Router
from .system import enablement

CONFIG_FILE = "/etc/frr/frr.conf"
RELOAD = "/usr/lib/frr/frr-reload.py"
_DAEMONS_FILE = "/etc/frr/daemons"


@dataclass
class BgpDaemon(Step):
    """FRR's bgpd runs, now and after a reboot."""

    def read(self, device: Device) -> State:
        return {
            "selected": "bgpd=yes" in device.read(_DAEMONS_FILE).splitlines(),
            "enabled": enablement(device, "frr") == "enabled",
            "running": device.succeeds("vtysh", "-d", "bgpd", "-c", "show version"),
        }

    def wanted(self, device: Device) -> State:
        return {"selected": True, "enabled": True, "running": True}

    def apply(self, device: Device) -> None:
        if not device.path(_DAEMONS_FILE).exists() or not device.path(RELOAD).exists():
            raise DeviceError("FRR is not installed: this switch needs frr and frr-pythontools")
        daemons = re.sub(r"(?m)^bgpd=.*$", "bgpd=yes", device.read(_DAEMONS_FILE))
        device.write(_DAEMONS_FILE, daemons)
        device.run("systemctl", "enable", "frr")
        if not self.read(device)["running"]:
            device.run("systemctl", "restart", "frr")


@dataclass
class FrrConfiguration(Step):
    """FRR runs its file. Only the difference is applied, so sessions that stay are not reset.

    If that costs a session that worked, FRR goes back to the configuration that it was running.
    """

    sessions_file: str

    def read(self, device: Device) -> State:
        with temporary_file(device.read_planned(CONFIG_FILE)) as planned:
            output = device.run(RELOAD, "--test", planned)
        listings = re.split(r"Lines To (?:Delete|Add)\n=+", output)[1:]
        lines = (line.strip() for listing in listings for line in listing.splitlines())
        return {"edits": [line for line in lines if line]}

    def wanted(self, device: Device) -> State:
        return {"edits": []}

    def converge(self, device: Device) -> None:
        edits = self.read(device)["edits"]
        if edits and not device.check:
            before = _running_config(device)
            self.apply(device)
            # FRR lists a line for ever if it prints that line in another spelling.
            edits = edits if _running_config(device) != before else []
        device.result.changes += edits

    def apply(self, device: Device) -> None:
        before, guard = _running_config(device), bgp.Guard(Router(device), self.sessions_file)
        if faults := _reload(device) or guard.losses():
            device.write(CONFIG_FILE, before)
            outcome = "could not roll back" if _reload(device) else "rolled back"
            raise DeviceError(f"{outcome}: {'; '.join(faults)}")


def _running_config(device: Device) -> str:
    return device.run("vtysh", "-c", "show running-config").partition("Current configuration:\n")[2]


def _reload(device: Device) -> list[str]:
    """Gives FRR's errors. A first pass fails on lines that went with a removed neighbour."""
    for _ in range(2):
        done = device.attempt(RELOAD, "--reload", "--stdout", CONFIG_FILE)
        if not done.status:
            return []
    errors = re.findall(r"(?:ERROR|WARNING)\S*:\s*(.*)", done.errors + done.output)
    return errors or [done.errors.strip()]
