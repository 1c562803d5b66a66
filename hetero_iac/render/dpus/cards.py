"""The steps for a card's image, firmware settings and zero trust, on its Arm side or its host."""

from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import FILE_NAME, StepList
from hetero_iac.device.steps.card_image import CardFromHost, Image, ImageRelease
from hetero_iac.device.steps.firmware import FirmwareSettings, ZeroTrust
from hetero_iac.plan.dpus.firmware import card_settings, port_settings
from hetero_iac.plan.model import Dpu, Link, Node, Plan
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.impact import LIVE, NEW_FIRMWARE, NEW_IMAGE, Effect, FileEffect, worst
from hetero_iac.spec.dpus import DpuMode

_HEADING = "The cards' images and firmware"


def add_arm_card(steps: StepList, plan: Plan, dpu: Dpu, links: list[Link]) -> None:
    if not links:
        return
    profile, model, host_port = plan.profiles[dpu.profile], dpu.model, links[0].nic
    assert host_port
    settings = dict(sorted(profile.spec.firmware.items())) | card_settings(profile, model)
    for link in links:
        for key, value in port_settings(plan.fabrics[link.fabric]).items():
            settings[f"{key}_P{ArmPort.of(link).number + 1}"] = value
    card, arm_port = (dpu.name, model.generation, model.pci), ArmPort(0).uplink
    if image := _image(profile):
        steps.add(Section.FIRMWARE, _HEADING, ImageRelease(*card, arm_port, image["release"]))
    steps.add(
        Section.FIRMWARE,
        _HEADING,
        FirmwareSettings(*card, arm_port, settings),
        ZeroTrust(*card, arm_port, restricted=profile.mode is DpuMode.ZERO_TRUST),
    )
    from_host = CardFromHost(*card, host_port.interface, settings, image)
    steps.add(Section.CARD_FROM_HOST, _HEADING, from_host)


def add_host_cards(steps: StepList, plan: Plan, node: Node) -> None:
    """There is a step for each port: only the host knows which ports share a card."""
    for profile, link in plan.links_in_nic_mode(node):
        assert link.nic
        model = profile.model
        settings = dict(sorted(profile.spec.firmware.items())) | card_settings(profile, model)
        for key, value in port_settings(plan.fabrics[link.fabric]).items():
            settings[f"{key}_P?"] = value
        card = (f"the card of {link.a.port}", model.generation, model.pci, link.nic.interface)
        steps.add(Section.FIRMWARE, _HEADING, FirmwareSettings(*card, settings))


def _image(profile: Profile) -> Image | None:
    if not (image := profile.spec.image):
        return None
    return Image(
        source=str(image.path or image.url),
        sha256=image.sha256,
        release=image.expected_release,
        config=image.config,
    )


def effect_on_cards(old_text: str | None, new_text: str) -> Effect:
    """What it takes to go from one list of steps to another."""
    old, new = StepList.parse(old_text) if old_text else StepList(), StepList.parse(new_text)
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


CARD_EFFECTS: dict[str, FileEffect] = {f"etc/{FILE_NAME}": effect_on_cards}
