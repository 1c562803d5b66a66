"""cards.json: the firmware settings and the image that the hetero_card module brings about."""

from typing import Any

from hetero_iac.catalog.models import DpuModel
from hetero_iac.plan.dpus.firmware import card_settings, port_settings
from hetero_iac.plan.model import Dpu, Link, Node, Plan
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.formats import Files, as_json
from hetero_iac.spec.dpus import DpuMode

CARDS_FILE = "etc/hetero-iac/cards.json"


def arm_card(plan: Plan, dpu: Dpu, links: list[Link]) -> Files:
    profile = plan.profiles[dpu.profile]
    ports = {
        f"{key}_P{ArmPort.of(link).number + 1}": value
        for link in links
        for key, value in port_settings(plan.fabrics[link.fabric]).items()
    }
    card = _card(dpu.name, profile, dpu.model, links[0], ports) if links else None
    return {CARDS_FILE: as_json({"cards": [card] if card else []})}


def links_in_nic_mode(plan: Plan, node: Node) -> list[tuple[Profile, Link]]:
    profiles = (each for each in plan.profiles_of(node) if each.mode is DpuMode.NIC)
    return [(each, link) for each in profiles for link in plan.links_behind(each.name, node.name)]


def host_cards(plan: Plan, node: Node) -> Files:
    """An entry for each port: only the host knows which of them share a card."""
    cards = []
    for profile, link in links_in_nic_mode(plan, node):
        own = port_settings(plan.fabrics[link.fabric])
        ports = {f"{key}_P?": value for key, value in own.items()}
        cards.append(_card(f"the card of {link.a.port}", profile, profile.model, link, ports))
    return {CARDS_FILE: as_json({"cards": cards})} if cards else {}


def _card(
    name: str, profile: Profile, model: DpuModel, link: Link, ports: dict[str, str]
) -> dict[str, Any]:
    assert link.nic
    image = profile.spec.image
    return {
        "name": name,
        "generation": model.generation,
        "pci": model.pci,
        "interface": link.nic.interface,
        "settings": dict(sorted(profile.spec.firmware.items()))
        | card_settings(profile, model)
        | ports,
        "restricted": profile.mode is DpuMode.ZERO_TRUST,
        "image": image
        and {
            "source": image.path or image.url,
            "sha256": image.sha256,
            "release": image.expected_release,
            "config": image.config,
        },
    }
