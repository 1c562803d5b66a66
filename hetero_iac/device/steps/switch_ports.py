"""Steps for the ports of a switch that runs plain Linux: breakout, speed, FEC and QoS."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..context import Device
from ..errors import DeviceError
from ..step import State, Step

_PRIORITIES = range(8)


@dataclass
class Breakout(Step):
    """A cage is split into this many ports."""

    cage: str
    ways: int

    identity_fields = ("cage",)

    def read(self, device: Device) -> State:
        return {"ways": len(list(device.path("/sys/class/net").glob(f"{self.cage}s*"))) or 1}

    def wanted(self, device: Device) -> State:
        return {"ways": self.ways}

    def apply(self, device: Device) -> None:
        self.undo(device)  # the kernel splits only a whole port
        _remake_ports(device, "split", self.cage, "count", self.ways)

    def undo(self, device: Device) -> None:
        if self.read(device)["ways"] > 1:
            _remake_ports(device, "unsplit", f"{self.cage}s0")


def _remake_ports(device: Device, *words: object) -> None:
    device.run("devlink", "port", *words)
    device.attempt("udevadm", "settle")  # the new ports get their names from a udev rule


@dataclass
class PortSpeed(Step):
    """A port's speed and lanes are forced."""

    interface: str
    megabits: int
    lanes: int

    identity_fields = ("interface",)

    def read(self, device: Device) -> State:
        shown = dict(
            re.findall(r"(?m)^\s*([\w -]+): (\S+)$", device.run("ethtool", self.interface))
        )
        # A port shows its speed and lanes only while it has a link.
        last_set = device.records.note(self.title, until_reboot=True) or " "
        speed, lanes = last_set.split(" ")
        if shown.get("Speed", "").endswith("Mb/s"):
            speed, lanes = shown["Speed"][: -len("Mb/s")], shown.get("Lanes", lanes)
        return {"auto-negotiation": shown.get("Auto-negotiation"), "speed": speed, "lanes": lanes}

    def wanted(self, device: Device) -> State:
        return {"auto-negotiation": "off", "speed": str(self.megabits), "lanes": str(self.lanes)}

    def apply(self, device: Device) -> None:
        forced = ("autoneg", "off", "speed", self.megabits, "lanes", self.lanes)
        device.run("ethtool", "-s", self.interface, *forced)
        device.records.write_note(self.title, f"{self.megabits} {self.lanes}", until_reboot=True)


@dataclass
class ForwardErrorCorrection(Step):
    """A port uses this FEC encoding, as ethtool names it, if its driver lets it be chosen."""

    interface: str
    encoding: str

    identity_fields = ("interface",)

    def read(self, device: Device) -> State:
        try:
            shown = device.run("ethtool", "--show-fec", self.interface)
        except DeviceError as error:
            if "Operation not supported" not in str(error):
                raise
            return self.wanted(device)  # as with mlxsw, which leaves FEC to the firmware
        shown = shown.lower().replace("none", "off")
        lines = dict(re.findall(r"(configured|active) fec encodings?:(.*)", shown))
        # The active encoding means something only while the port has a link.
        has_link = device.read(f"/sys/class/net/{self.interface}/operstate").strip() == "up"
        encodings = lines.get("active" if has_link else "configured", "").split()
        return {"encoding": self.encoding if self.encoding in encodings else " ".join(encodings)}

    def wanted(self, device: Device) -> State:
        return {"encoding": self.encoding}

    def apply(self, device: Device) -> None:
        device.run("ethtool", "--set-fec", self.interface, "encoding", self.encoding)


@dataclass
class DcbDscpMap(Step):
    """A port maps exactly these DSCP values to priorities. All others get priority 0."""

    interface: str
    priorities: dict[int, int]

    identity_fields = ("interface",)

    def read(self, device: Device) -> State:
        shown = device.run("dcb", "-N", "app", "show", "dev", self.interface, "dscp-prio")
        return {"dscp-prio": sorted(re.findall(r"\d+:\d", shown))}

    def wanted(self, device: Device) -> State:
        return {"dscp-prio": sorted(f"{dscp}:{to}" for dscp, to in self.priorities.items())}

    def apply(self, device: Device) -> None:
        wanted = self.wanted(device)["dscp-prio"]
        device.run("dcb", "app", "replace", "dev", self.interface, "dscp-prio", *wanted)
        if stale := [entry for entry in self.read(device)["dscp-prio"] if entry not in wanted]:
            device.run("dcb", "app", "del", "dev", self.interface, "dscp-prio", *stale)


@dataclass
class DcbFlowControl(Step):
    """A port has PFC on these priorities, and on no others."""

    interface: str
    lossless: list[int]

    identity_fields = ("interface",)

    def read(self, device: Device) -> State:
        shown = device.run("dcb", "pfc", "show", "dev", self.interface, "prio-pfc")
        return {"PFC": [int(priority) for priority in re.findall(r"(\d):on", shown)]}

    def wanted(self, device: Device) -> State:
        return {"PFC": self.lossless}

    def apply(self, device: Device) -> None:
        settings = (f"{n}:{'on' if n in self.lossless else 'off'}" for n in _PRIORITIES)
        device.run("dcb", "pfc", "set", "dev", self.interface, "prio-pfc", *settings)
