"""The check of NVIDIA's vGPU Manager on a KVM host, which the site installs."""

from __future__ import annotations

from dataclasses import dataclass

from ..context import Device
from ..step import Check, State

_VERSION_FILE = "/sys/module/nvidia/version"


@dataclass
class VgpuManagerTakesGuests(Check):
    """The loaded vGPU Manager is of no branch that is known to refuse a pool's guest driver."""

    guest_driver: str
    refusing_branches: list[int]

    identity_fields = ("guest_driver",)

    def read(self, device: Device) -> State:
        return {"version": (device.read_if_present(_VERSION_FILE) or "").strip()}

    def wanted(self, device: Device) -> State:
        return {}

    def differences(self, device: Device) -> str:
        version = self.read(device)["version"]
        if device.hardware and version.partition(".")[0] in map(str, self.refusing_branches):
            return f"the vGPU Manager is {version}"
        return ""

    def complaint(self, differences: str) -> str:
        return f"{differences}, on which a guest's driver {self.guest_driver} does not load"
