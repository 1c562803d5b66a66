"""Desktops' disks, each a qcow2 clone of a base."""

from __future__ import annotations

import time
from pathlib import Path

from ....context import Device
from ...description import Desktop, Host
from .images import Bases, create_image


def clones_folder(host: Host, host_name: str, *, persistent: bool) -> str:
    """On shared storage, one host must not delete the throw-away clone that another has made."""
    own = f"/{host_name}" if host.shared_storage and not persistent else ""
    return f"{host.storage}/clones{own}"


def disk_path(host: Host, host_name: str, desktop: Desktop) -> str:
    return f"{clones_folder(host, host_name, persistent=desktop.persistent)}/{desktop.name}.qcow2"


class Disks:
    def __init__(self, device: Device, host: Host) -> None:
        self._device, self._host = device, host
        self.bases = Bases(device, str(host.storage))

    def path(self, desktop: Desktop) -> str:
        return disk_path(self._host, self._device.name, desktop)

    def is_current(self, desktop: Desktop) -> bool:
        """A persistent desktop keeps its disk, and another takes a new image at its next start."""
        disk = self.path(desktop)
        if not self._device.path(disk).exists():
            return False
        if desktop.persistent:
            return True
        info = self._device.run_json("qemu-img", "info", "--force-share", "--output=json", disk)
        return bool(info.get("backing-filename") == self.bases.path(desktop.image))

    def provide(self, desktop: Desktop) -> None:
        if not self.is_current(desktop):
            on_base = ("-f", "qcow2", "-F", "qcow2", "-b", self.bases.provide(desktop.image))
            create_image(self._device, self.path(desktop), 0o600, "create", *on_base)

    def set_aside(self, disk: str) -> None:
        """Keep a user's data where no later desktop of that name will find it."""
        if (file := self._device.path(disk)).exists():
            folder = file.parent.parent / "removed"
            folder.mkdir(exist_ok=True)
            file.rename(folder / f"{Path(disk).stem}-{time.strftime('%Y%m%dT%H%M%S')}.qcow2")
