"""What it takes to change a file, whatever the cause."""

import json
from typing import Any

from hetero_iac.changes.desktops import NEXT_START
from hetero_iac.changes.impact import LIVE, NOTHING, Effect, Impact, worst
from hetero_iac.render.desktops.hypervisors import DESKTOPS_FOLDER

NEW_IMAGE = Effect(Impact.DESTRUCTIVE, "installing an image erases the card")
NEW_FIRMWARE = Effect(Impact.POWER_CYCLE, "a card takes its firmware settings at a cold start")

NEW_DRIVER = Effect(Impact.REBOOT, "a new driver loads at boot")
IDLE_FIRST = Effect(Impact.REBOOT, "all work on the cards has to stop, as for a reboot")

_KERNEL_OPTIONS = Effect(Impact.REBOOT, "the kernel takes its options at boot")
_BY_FOLDER = {
    **dict.fromkeys(
        ("etc/default/grub.d", "etc/modprobe.d", "etc/modules-load.d"), _KERNEL_OPTIONS
    ),
    "etc/apt/preferences.d": NEW_DRIVER,
    "etc/nvidia-mig-manager": IDLE_FIRST,
}
_CARDS = "etc/hetero-iac/cards.json"


def effect_of_file(path: str, old: str | None, new: str | None) -> Effect:
    """By its path in the build. None stands for no file."""
    if path.startswith("workloads/"):
        return NOTHING
    on_device = path.split("/", 2)[2] if path.startswith("hosts/") else ""
    if on_device == _CARDS and new:
        return _effect_on_cards(json.loads(old)["cards"] if old else [], json.loads(new)["cards"])
    # Options that are dropped can wait for whenever the host next boots.
    if new and (effect := _BY_FOLDER.get(on_device.rpartition("/")[0])):
        return effect
    if on_device.startswith(DESKTOPS_FOLDER) and path.endswith(".xml"):
        return NEXT_START
    return LIVE


def _effect_on_cards(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Effect:
    effects = [LIVE]
    for index, card in enumerate(new):
        before = old[index] if index < len(old) else {}
        # The same image from another place is not installed again.
        if card["image"] and _differ(before.get("image") or {}, card["image"], "sha256", "release"):
            effects.append(NEW_IMAGE)
        if _differ(before, card, "settings", "restricted"):
            effects.append(NEW_FIRMWARE)
    return worst(effects)


def _differ(old: dict[str, Any], new: dict[str, Any], *keys: str) -> bool:
    return any(old.get(key) != new.get(key) for key in keys)
