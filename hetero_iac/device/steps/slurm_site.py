"""What must hold of the site's Slurm before any of our files reach it."""

from __future__ import annotations

from dataclasses import dataclass

from ..context import Device
from ..step import Check, State

_MAIN_FILE = "/etc/slurm/slurm.conf"
_ENFORCED_BY_US = {"associations", "limits", "qos"}


@dataclass
class SlurmMainFile(Check):
    """The host has a slurm.conf to include ours from, and so is not configless."""

    def read(self, device: Device) -> State:
        return {"present": device.path(_MAIN_FILE).exists()}

    def wanted(self, device: Device) -> State:
        return {"present": True} if device.hardware else {}

    def complaint(self, differences: str) -> str:
        return (
            f"there is no {_MAIN_FILE}, and one with only our Include would hide the "
            "configuration of a configless node; give the host the site's file"
        )
