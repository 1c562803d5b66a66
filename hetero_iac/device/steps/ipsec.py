"""Steps for IPsec: strongSwan's connections and keys on a host, and offload on its DPU."""

from __future__ import annotations

import re
from base64 import b64encode
from dataclasses import dataclass

from ..approvals import Action
from ..context import UNTIL_REBOOT_FOLDER, Device
from ..errors import DeviceError
from ..step import State, Step

_KEYS_FILE = "/etc/swanctl/conf.d/hetero-iac-keys.conf"
_CARD_SETTINGS = "/etc/mellanox/mlnx-bf.conf"
_OFFLOAD_WAITS = f"{UNTIL_REBOOT_FOLDER}/ipsec-offload-waits"


def _load(device: Device, what: str) -> None:
    done = device.attempt("swanctl", f"--load-{what}", "--noprompt")
    if done.status:
        # It names every plugin that it lacks, which would bury the real fault.
        lines = (done.output + done.errors).splitlines()
        complaint = " ".join(line for line in lines if not line.startswith("plugin"))
        raise DeviceError(f"`swanctl --load-{what}` failed: {complaint}")


@dataclass
class IpsecConnections(Step):
    """strongSwan has loaded our connections from the file that has this digest."""

    digest: str

    def read(self, device: Device) -> State:
        return {
            "listed": "hetero-1:" in device.run("swanctl", "--list-conns"),
            "the loaded digest": device.records.note(self.title, until_reboot=True),
        }

    def wanted(self, device: Device) -> State:
        return {"listed": True, "the loaded digest": self.digest}

    def apply(self, device: Device) -> None:
        _load(device, "all")
        device.records.write_note(self.title, self.digest, until_reboot=True)

    def undo(self, device: Device) -> None:
        device.path(_KEYS_FILE).unlink(missing_ok=True)
        _load(device, "all")


@dataclass
class IpsecKeys(Step):
    """strongSwan has the pre-shared keys. Without a controller, only their presence is known."""

    def read(self, device: Device) -> State:
        present = device.read_if_present(_KEYS_FILE)
        keys = device.secrets.get("ipsec_keys")
        return {"stored": present == _keys_file(keys) if keys else present is not None}

    def wanted(self, device: Device) -> State:
        return {"stored": True}

    def apply(self, device: Device) -> None:
        if "ipsec_keys" not in device.secrets:
            raise DeviceError("only a controller has the keys")
        device.replace(_KEYS_FILE, _keys_file(device.secrets["ipsec_keys"]), mode=0o600)
        try:
            _load(device, "creds")
        except DeviceError:
            device.path(_KEYS_FILE).unlink()  # or the next run would take them for loaded
            raise


def _keys_file(keys_by_address: dict[str, str]) -> str:
    # In base64, so that no key can be read as syntax.
    entries = (
        f"    ike-hetero-{number} {{\n"
        f"        id = {address}\n"
        f"        secret = 0s{b64encode(key.encode()).decode()}\n"
        "    }\n"
        for number, (address, key) in enumerate(keys_by_address.items(), 1)
    )
    return f"secrets {{\n{''.join(entries)}}}\n"


@dataclass
class IpsecOffload(Step):
    """A DPU offloads IPsec. It reads that setting when it boots."""

    def read(self, device: Device) -> State:
        line = re.search(r'(?m)^IPSEC_FULL_OFFLOAD="?(\w+)', device.read(_CARD_SETTINGS))
        return {"IPSEC_FULL_OFFLOAD": line and line[1]}

    def wanted(self, device: Device) -> State:
        return {"IPSEC_FULL_OFFLOAD": "yes"}

    def apply(self, device: Device) -> None:
        self._set(device, "yes")
        device.replace(_OFFLOAD_WAITS, "")

    def undo(self, device: Device) -> None:
        self._set(device, "no")

    def converge(self, device: Device) -> None:
        super().converge(device)
        if device.path(_OFFLOAD_WAITS).exists():
            device.needs_restart(
                Action.POWER_CYCLE, "IPsec offload starts when the card next boots"
            )

    def _set(self, device: Device, value: str) -> None:
        lines = device.read(_CARD_SETTINGS).splitlines()
        others = [line for line in lines if not line.startswith("IPSEC_FULL_OFFLOAD=")]
        device.write(_CARD_SETTINGS, "\n".join([*others, f'IPSEC_FULL_OFFLOAD="{value}"', ""]))
