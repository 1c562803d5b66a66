"""The modes of an NVIDIA GPU, which all vanish at reboot, and must be set in this order."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable

from ....commands import NOT_INSTALLED, wait_until
from ....context import Device
from ....errors import DeviceError
from ...description import GpuShare, VgpuSettings
from . import pci

VENDOR = "10de"
_SRIOV_MANAGE = "/usr/lib/nvidia/sriov-manage"
_DRIVER_SECONDS = 120
_BUSY_SECONDS = 30
# A row of `nvidia-smi mig -lgi`: GPU, name, profile id, instance id, start:size.
_INSTANCE = re.compile(r"^\|\s+\d+\s+MIG \S+\s+(\d+)\s+(\d+)\s+(\d+):\d+", re.MULTILINE)


def manage_functions(device: Device, option: str, address: str) -> None:
    """sriov-manage unbinds the GPU, which the driver refuses while any program has it open."""
    command = (_SRIOV_MANAGE, option, address)
    if wait_until(lambda: device.succeeds(*command), _BUSY_SECONDS):
        return
    done = device.attempt(*command)
    if done.status:
        said = " ".join(f"{done.output} {done.errors}".split())
        if "unbindLock" in said:
            said += ": stop the programs that have the GPU open, such as DCGM and its exporter"
        raise DeviceError(f"`{' '.join(command)}` failed: {said}")


class NvidiaGpu:
    def __init__(self, device: Device, path: Path, wanted: VgpuSettings) -> None:
        self._device, self._path, self._address, self._wanted = device, path, path.name, wanted

    def wait_for_driver(self) -> None:
        """Too early a call can leave the sysfs entries missing until the next reboot."""
        if not wait_until(self._driver_answers, _DRIVER_SECONDS):
            raise DeviceError(f"NVIDIA's vGPU Manager has not taken {self._address}")

    def _driver_answers(self) -> bool:
        done = self._device.attempt("nvidia-smi", "-i", self._address, "-L")
        if done.status == NOT_INSTALLED:
            raise DeviceError("nvidia-smi is not installed")
        return not done.status and bool(done.output)

    def modes_differ(self) -> bool:
        """Whether a mode has to change, for which the GPU must hold no vGPU at all."""
        wanted = self._wanted
        if wanted.mig is not None and self._is_mig() != wanted.mig:
            return True
        return wanted.mixed_sizes is not None and self._is_mixed() != wanted.mixed_sizes

    def set_modes(self, shares: Iterable[GpuShare]) -> None:
        device, wanted = self._device, self._wanted
        lacks_functions = wanted.on_functions and not pci.functions(self._path)
        if lacks_functions and self._changing_while_idle("enable its functions"):
            manage_functions(device, "-e", self._address)
            if not pci.functions(self._path):
                raise DeviceError(
                    f"{self._address} has no functions: turn on SR-IOV and ARI in the firmware"
                )
        if wanted.mig is not None:
            planned = {(share.mig_profile or 0, share.start or 0) for share in shares}
            self._set_mig(planned if wanted.mig else set())
        # After sriov-manage, which silently clears it.
        mixed = wanted.mixed_sizes
        if mixed is None or wanted.mig or self._is_mixed() == mixed:
            return
        if self._changing_while_idle(f"turn mixed sizes {'on' if mixed else 'off'}"):
            device.run("nvidia-smi", "vgpu", "-i", self._address, "-shm", int(mixed))
            if self._is_mixed() != mixed:
                raise DeviceError(f"{self._address} did not change its mixed-size mode")

    def _set_mig(self, planned: set[tuple[int, int]]) -> None:
        device, address, is_on = self._device, self._address, self._is_mig()
        present = self._instances() if is_on else {}
        for place in sorted(present.keys() - planned):
            # The driver refuses this for an instance that holds a vGPU.
            if device.changing(f"{address}: remove the MIG instance at {place[1]}"):
                device.run("nvidia-smi", "mig", "-i", address, "-dgi", "-gi", present[place])
        differs = is_on != self._wanted.mig
        if differs and self._changing_while_idle(f"turn MIG {'off' if is_on else 'on'}"):
            device.run("nvidia-smi", "-i", address, "-mig", int(not is_on))
            if self._is_mig() == is_on:
                raise DeviceError(f"{address} changes its MIG mode only after a reboot")
        for profile, start in sorted(planned - present.keys()):
            if device.changing(f"{address}: make a MIG instance at {start}"):
                device.run("nvidia-smi", "mig", "-i", address, "-cgi", f"{profile}:{start}")

    def _changing_while_idle(self, description: str) -> bool:
        pci.require_idle(self._device, self._path, description)
        return self._device.changing(f"{self._address}: {description}")

    def _is_mixed(self) -> bool:
        report = self._device.run("nvidia-smi", "-q", "-i", self._address)
        return bool(re.search(r"vGPU Heterogeneous Mode\s*:\s*Enabled", report))

    def _is_mig(self) -> bool:
        query = ("--query-gpu=mig.mode.current", "--format=csv,noheader")
        return self._device.run("nvidia-smi", "-i", self._address, *query).strip() == "Enabled"

    def _instances(self) -> dict[tuple[int, int], str]:
        """Each MIG instance's id, by its profile and start. The command fails if there is none."""
        listing = self._device.attempt("nvidia-smi", "mig", "-i", self._address, "-lgi").output
        rows = _INSTANCE.findall(listing)
        return {(int(profile), int(start)): number for profile, number, start in rows}
