"""What it takes to change a file, whatever the cause."""

from hetero_iac.changes.desktops import NEXT_START
from hetero_iac.changes.impact import LIVE, NOTHING, Effect, Impact, worst
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import FILE_NAME, StepList
from hetero_iac.device.steps.card_image import CardFromHost
from hetero_iac.device.steps.firmware import FirmwareSettings, ZeroTrust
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


def effect_of_file(path: str, old: str | None, new: str | None) -> Effect:
    """By its path in the build. None stands for no file."""
    if path.startswith("workloads/"):
        return NOTHING
    on_device = path.split("/", 2)[2] if path.startswith("hosts/") else ""
    if on_device.endswith(FILE_NAME) and new:
        return _effect_on_cards(StepList.parse(old) if old else StepList(), StepList.parse(new))
    # Options that are dropped can wait for whenever the host next boots.
    if new and (effect := _BY_FOLDER.get(on_device.rpartition("/")[0])):
        return effect
    if on_device.startswith(DESKTOPS_FOLDER) and path.endswith(".xml"):
        return NEXT_START
    return LIVE


def _effect_on_cards(old: StepList, new: StepList) -> Effect:
    effects = [LIVE]
    # A card may be renamed, so the steps are compared by what they set.
    if _firmware_settings(old) != _firmware_settings(new) and _firmware_settings(new):
        effects.append(NEW_FIRMWARE)
    if _images(old) != _images(new) and _images(new):
        effects.append(NEW_IMAGE)
    return worst(effects)


def _firmware_settings(steps: StepList) -> list[object]:
    return [
        step.settings if isinstance(step, FirmwareSettings) else step.restricted
        for step in steps.steps_of(Section.FIRMWARE)
        if isinstance(step, FirmwareSettings | ZeroTrust)
    ]


def _images(steps: StepList) -> list[tuple[str, str]]:
    """The same image from another place is not installed again."""
    return [
        (step.image["sha256"], step.image["release"])
        for step in steps.steps_of(Section.CARD_FROM_HOST)
        if isinstance(step, CardFromHost) and step.image
    ]
