"""Steps for a BlueField card's firmware settings and zero trust."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ..approvals import Action
from ..context import Device
from ..errors import DeviceError
from ..step import State, Step

PCI_DEVICES = "/sys/bus/pci/devices"
# The columns are the default, the current value and that of the next boot, each like ETH(2).
# Before the name, "*" marks a changed setting and "RO" a read-only one.
_ROW = re.compile(r"(?m)^[* ](?:RO)? +([A-Z]\w+) +(\S+) +(\S+) +(\S+) *$")
_SOME_UNREADABLE = "Failed to query some of the TLVs"
_RESTRICTIONS = ("disable_rshim", "disable_tracer", "disable_counter_rd", "disable_port_owner")
_TRUST_CHANGED = "the host's privileges have changed"
_LINK_LAYERS = {"1": "InfiniBand", "2": "Ethernet"}


@dataclass
class CardStep(Step):
    """A step for one card, which is found by one of its interfaces."""

    card: str
    """The card's name in messages."""
    generation: int
    pci_id: str
    interface: str

    identity_fields = ("card",)

    def address(self, device: Device) -> str:
        """The card's PCI address. The card must be of the generation that the plan has."""
        # The same port has another name while it is set to the other link type.
        stem = re.sub(r"^(en|ib)|np\d$", "", self.interface)
        names = (self.interface, f"ib{stem}", f"en{stem}np0", f"en{stem}np1")
        links = [device.path(f"/sys/class/net/{name}/device") for name in names]
        found = [link.resolve() for link in links if link.exists()][:1]
        if not found:  # a host has no interface on a card whose Arm cores are down
            first_functions = device.path(PCI_DEVICES).glob("*.0")
            found = [path for path in first_functions if _pci_id(path) == self.pci_id]
        if len(found) != 1:
            raise DeviceError(f"there is no interface {self.interface}, by which to find the card")
        if _pci_id(found[0]) != self.pci_id:
            raise DeviceError(
                f"it should be a BlueField-{self.generation} ({self.pci_id}), "
                f"and {self.interface} is on a {_pci_id(found[0])}"
            )
        return found[0].name

    def needs_power_cycle(self, device: Device, reason: str) -> None:
        device.needs_restart(Action.POWER_CYCLE, f"{self.card} {reason}")


def _pci_id(path: Path) -> str:
    return ":".join((path / part).read_text().strip()[2:] for part in ("vendor", "device"))


@dataclass
class FirmwareSettings(CardStep):
    """A card boots with these mlxconfig settings. None applies before a power cycle."""

    settings: dict[str, str]
    """In a key, "?" stands for the interface's port number. A value may start with ">="."""

    def read(self, device: Device) -> State:
        """Each setting's value at the next boot, as the plan spells it if the two agree."""
        wanted = self.wanted(device)
        listed = {
            key: wanted[key] if key in wanted and _agrees(next_boot, wanted[key]) else next_boot
            for key, (_, next_boot) in self._query(device).items()
        }
        fixed = {
            key: value
            for key, value in wanted.items()
            if key not in listed and self._is_fixed_link_type(device, key, value)
        }
        return {**listed, **fixed}

    def wanted(self, device: Device) -> State:
        port = str(int(self.address(device)[-1]) + 1)
        return {key.replace("?", port): value for key, value in self.settings.items()}

    def apply(self, device: Device) -> None:
        """mlxconfig hides a key until the one that it depends on is set, so this goes in rounds."""
        wanted = self.wanted(device)
        done: set[str] = set()
        while True:
            present = self.read(device)
            stale = [key for key in wanted if present.get(key, wanted[key]) != wanted[key]]
            if done.issuperset(stale):
                break
            pairs = (f"{key}={wanted[key].lstrip('>=')}" for key in stale)
            device.run("mlxconfig", "-d", self.address(device), "-y", "set", *pairs)
            done.update(stale)
        if unknown := sorted(wanted.keys() - present.keys()):
            raise DeviceError(f"its firmware has no setting {', '.join(unknown)}")

    def converge(self, device: Device) -> None:
        super().converge(device)
        found = self._query(device)
        for key, value in self.wanted(device).items():
            if key in found and not _agrees(found[key][0], value):
                self.needs_power_cycle(device, f"runs with {key}={found[key][0]}, not {value}")

    def _is_fixed_link_type(self, device: Device, key: str, value: str) -> bool:
        """A port with only one link type has no key for it, and just has to be of that kind."""
        if not (port := re.fullmatch(r"LINK_TYPE_P(\d)", key)):
            return False
        function = device.path(f"{PCI_DEVICES}/{self.address(device)[:-1]}{int(port[1]) - 1}")
        layers = function.glob("infiniband/*/ports/1/link_layer")
        return all(path.read_text().strip() == _LINK_LAYERS[value] for path in layers)

    def _query(self, device: Device) -> dict[str, tuple[str, str]]:
        """Current and next-boot values. Without -e, mlxconfig shows only the latter."""
        query = ("mlxconfig", "-d", self.address(device), "-e", "query")
        done = device.attempt(*query)
        # One setting that cannot be read fails the command, which still prints all the others.
        has_table = not done.status or _SOME_UNREADABLE in done.output + done.errors
        rows = _ROW.findall(done.output if has_table else device.run(*query))
        return {
            key: (now, next_boot)
            for key, _, now, next_boot in rows
            if "N/A" not in (now, next_boot)
        }


def _agrees(shown: str, value: str) -> bool:
    spellings = re.findall(r"\w+", shown.upper())
    if value.startswith(">="):
        return int(spellings[-1]) >= int(value[2:])
    return _canonical(value) in map(_canonical, spellings)


def _canonical(text: str) -> str:
    return str(int(text, 16)) if re.fullmatch(r"0X[0-9A-F]+", text) else text


@dataclass
class ZeroTrust(CardStep):
    """The host may not manage the card, or may. Only the card's Arm side can change this.

    mlxprivhost shows the stored setting, which is in force only after a power cycle.
    """

    restricted: bool

    def read(self, device: Device) -> State:
        shown = device.run("mlxprivhost", "-d", self.address(device), "q")
        return dict(re.findall(r"(?m)^(level|disable_\w+) *: (\w+)", shown))

    def wanted(self, device: Device) -> State:
        if not self.restricted:
            return {"level": "PRIVILEGED"}
        return {"level": "RESTRICTED", **dict.fromkeys(_RESTRICTIONS, "TRUE")}

    def apply(self, device: Device) -> None:
        level = ["r", *(f"--{name}" for name in _RESTRICTIONS)] if self.restricted else ["p"]
        # Noted first, so that a run that is killed does not lose the power cycle.
        device.records.write_note(_TRUST_CHANGED, "yes", until_reboot=True)
        device.run("mlxprivhost", "-d", self.address(device), *level)

    def converge(self, device: Device) -> None:
        super().converge(device)
        if device.records.note(_TRUST_CHANGED, until_reboot=True):
            verb = "enter" if self.restricted else "leave"
            self.needs_power_cycle(device, f"has yet to {verb} zero-trust mode")
