"""The record beside each disk of whose it is. It outlasts the disk's VM, and every host sees it."""

from __future__ import annotations

import json
from typing import NamedTuple

from ....context import LASTING_FOLDER, Device
from ....errors import DeviceError

SUFFIX = ".owner.json"
_INDEX = f"{LASTING_FOLDER}/disks.json"


class DiskRecord(NamedTuple):
    estate: str
    desktop: str
    persistent: bool
    host: str
    """The host that has the disk now. No other moves or deletes it."""
    generation: int = 0


class DiskRecords:
    """A host also lists the disks that it has, so that it need not search shared storage."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.listed: set[str] = set(json.loads(device.read_if_present(_INDEX) or "[]"))

    def read(self, disk: str) -> DiskRecord | None:
        text = self._device.read_if_present(disk + SUFFIX)
        try:
            return None if text is None else DiskRecord(**json.loads(text))
        except (ValueError, TypeError):
            raise DeviceError(f"{disk}{SUFFIX} is damaged: mend it, or remove it") from None

    def has(self, disk: str, record: DiskRecord) -> bool:
        return disk in self.listed and self.read(disk) == record

    def write(self, disk: str, record: DiskRecord) -> None:
        self._list(self.listed | {disk})
        if self.read(disk) != record:
            self._device.replace(disk + SUFFIX, json.dumps(record._asdict()))

    def forget(self, disk: str) -> None:
        self._list(self.listed - {disk})

    def _list(self, disks: set[str]) -> None:
        if disks != self.listed and not self._device.check:
            self._device.replace(_INDEX, json.dumps(sorted(disks), indent=2))
        self.listed = disks
