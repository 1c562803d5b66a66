"""Steps for a BlueField card's image, which the card reports and its host installs."""

from __future__ import annotations

import json
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Optional, TypedDict

from ..approvals import Action
from ..commands import TIMED_OUT, wait_until
from ..context import LASTING_FOLDER, UNTIL_REBOOT_FOLDER, Device
from ..errors import DeviceError
from ..step import State
from .firmware import PCI_DEVICES, CardStep, FirmwareSettings, ZeroTrust

_SECONDS_FOR_RSHIM = 10
_SECONDS_TO_INSTALL = 3600
# bfb-install exits with 0 once any system has booted, and waits for ever if none does.
_INSTALL_FAILED = re.compile(r"CRITICAL ERROR|Installation failed|Failed to push")


class Image(TypedDict):
    source: str
    """A path on the host, or a URL."""
    sha256: str
    release: str
    config: Optional[str]  # noqa: UP045
    """The path of the site's bf.cfg on the host."""


def _approvals_to_reimage(device: Device) -> tuple[str, str]:
    return Action.REIMAGE.of(device.name), Action.POWER_CYCLE.of(device.machine)


@dataclass
class ImageRelease(CardStep):
    """A card runs this release. If it does not, the run stops here and goes on from the host."""

    release: str

    def read(self, device: Device) -> State:
        return {"the release": device.read("/etc/mlnx-release").strip()}

    def wanted(self, device: Device) -> State:
        return {"the release": self.release}

    def apply(self, device: Device) -> None:
        if device.approvals.allow(*_approvals_to_reimage(device)):
            # A restricted host cannot install.
            card = (self.card, self.generation, self.pci_id, self.interface)
            ZeroTrust(*card, restricted=False).converge(device)
        device.result.waits_for_host = True

    def converge(self, device: Device) -> None:
        running = device.result.facts["release"] = self.read(device)["the release"]
        if running != self.release and device.options.host_is_ours and not device.check:
            self.apply(device)


@dataclass
class CardFromHost(FirmwareSettings):
    """What only a card's host can do: install its image, and wake a card that does not answer.

    The Arm side of a card in NIC mode is off, and cannot change its own settings.
    """

    image: Image | None = None

    def converge(self, device: Device) -> None:
        running = device.facts.get("release")
        if self.image:
            self._install(device, self.image, running)
        if running is not None:
            return
        super().converge(device)
        if self.image and not device.result.restart_reasons and not device.result.changes:
            raise DeviceError(
                "it has been given its image, and does not answer. Accept its new host key; "
                f"or, to install again, remove {self._record(device)} on the host"
            )

    def _record(self, device: Device) -> str:
        return f"{LASTING_FOLDER}/image-{self.address(device)}.json"

    def _install(self, device: Device, image: Image, running: str | None) -> None:
        address, record = self.address(device), self._record(device)
        awaits_power_cycle = f"{UNTIL_REBOOT_FOLDER}/image-{address}"
        # The product data holds the serial number, and so tells a replacement from the old card.
        product_data = device.path(f"{PCI_DEVICES}/{address}/vpd").read_bytes()
        identity = json.dumps([image["sha256"], sha256(product_data).hexdigest()])
        installed = device.read_if_present(record) == identity
        if not installed and running != image["release"]:
            state = f"runs {running}" if running else "does not answer"
            reason = f"it {state}, and installing {image['release']} erases it"
            if device.check:
                device.changing(f"{self.title}: {reason}")
                return
            device.approvals.require(reason, *_approvals_to_reimage(device))
            if not self._push(device, image):
                return
            device.replace(record, identity)
            device.replace(awaits_power_cycle, identity)
            device.changing(f"install {image['release']} on {self.card}")
        if device.path(awaits_power_cycle).exists():
            self.needs_power_cycle(device, "has a new image")
        elif running not in (None, image["release"]):
            raise DeviceError(
                f"this image is on it already, and calls itself {running}: give that as its "
                f"`release`, or remove {record} on the host to install it again"
            )

    def _push(self, device: Device, image: Image) -> bool:
        """The result is False if the card cannot be reached before a power cycle."""
        with tempfile.TemporaryDirectory() as folder:
            bundle, config = _bundle(device, image, Path(folder)), Path(folder, "bf.cfg")
            config.write_text(_installer_settings(device, image), encoding="utf-8")
            device.run("systemctl", "start", "rshim")
            if not wait_until(lambda: self._rshim(device), _SECONDS_FOR_RSHIM, 1):
                reason = "has no rshim device, as after a spell in zero-trust mode"
                self.needs_power_cycle(device, reason)
                return False
            options = ("--rshim", self._rshim(device), "--bfb", bundle, "--config", config)
            # `timeout` also ends the script's children, which would keep rshim busy.
            limit = ("timeout", "--kill-after=30", _SECONDS_TO_INSTALL)
            done = device.attempt(*limit, "bfb-install", *options)
        log = " ".join((done.output + done.errors).split())
        if fault := _INSTALL_FAILED.search(log):
            raise DeviceError(f"installing its image failed: {log[fault.start() :][:500]}")
        if done.status == TIMED_OUT:
            minutes = _SECONDS_TO_INSTALL // 60
            raise DeviceError(f"it did not boot its new image in {minutes} minutes: {log[-500:]}")
        if done.status:
            raise DeviceError(f"`bfb-install` failed: {log[-500:]}")
        return True

    def _rshim(self, device: Device) -> str | None:
        """The numbers of rshim devices are arbitrary: each says which card it leads to."""
        slot = re.escape(self.address(device).rpartition(".")[0])
        for misc in device.path("/dev").glob("rshim*/misc"):
            if re.search(rf"DEV_NAME\s+pcie-{slot}\.", misc.read_text()):
                return misc.parent.name
        return None


def _bundle(device: Device, image: Image, folder: Path) -> Path:
    from urllib.request import urlopen  # slow to import, and seldom needed

    source = image["source"]
    path = device.path(source) if source.startswith("/") else folder / "image.bfb"
    if not source.startswith("/"):
        with urlopen(source, timeout=60) as download, path.open("wb") as file:
            shutil.copyfileobj(download, file)
    if not path.is_file():
        raise DeviceError(f"the host has no file {source}")
    if (found := device.run("sha256sum", path).split()[0]) != image["sha256"]:
        raise DeviceError(f"{source} has the sha256 {found}, not {image['sha256']}")
    return path


def _installer_settings(device: Device, image: Image) -> str:
    text = device.read(image["config"]) if image["config"] else ""
    if password := device.secrets.get("image_password"):
        if not password.startswith("$"):
            raise DeviceError(
                "the image's `password` is not a hash: make one with `openssl passwd`"
            )
        text += f"\nubuntu_PASSWORD={shlex.quote(password.strip())}\n"
    return text
