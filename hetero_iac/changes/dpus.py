"""DPUs. A profile shows on its cards, so a card that changes profile is judged the same way."""

from collections.abc import Iterator

from hetero_iac.catalog.models import DpuModel
from hetero_iac.changes.build import Build
from hetero_iac.changes.devices import REPLACED, device_entity
from hetero_iac.changes.entities import Entity, Kind, only, without
from hetero_iac.changes.formatting import format_value
from hetero_iac.plan.dpus.firmware import card_settings
from hetero_iac.plan.model import Node
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.impact import LIVE, NEW_FIRMWARE, NEW_IMAGE, NOTHING, Effect, Impact
from hetero_iac.spec.dpus import DpuMode
from hetero_iac.values.network import address_text
from hetero_iac.values.quantities import memory_text

_NEW_ALERTS = Effect(Impact.HITLESS, by_files=False)  # they are in the monitoring's files
_OVS_RESTARTS = Effect(Impact.LINK_FLAP, "Open vSwitch restarts")
_NEW_TUNNELS = Effect(
    Impact.LINK_FLAP, "hosts lose each other until both ends have changed", by_files=False
)
_IPSEC_OFFLOAD = Effect(Impact.POWER_CYCLE, "a card turns IPsec offload on at a cold start")
_DISCONNECTED = Effect(Impact.LINK_FLAP, "NVMe connections are dropped")


def dpus(build: Build) -> Iterator[Entity]:
    for dpu in build.plan.dpus.values():
        entity = device_entity(build, Kind.DPU, dpu, f"profile {dpu.profile}, {dpu.model.name}")
        entity.felt_at = entity.devices = [dpu.host]
        entity.note("profile", dpu.profile, NOTHING)
        _note_profile(entity, build.plan.profiles[dpu.profile], dpu.model)
        yield entity


def note_own_cards(entity: Entity, build: Build, node: Node) -> None:
    """Notes the cards in `nic` mode, which are part of their node."""
    for fabric, name in {
        build.renames.fabric(nic.fabric): nic.profile for nic in node.nics
    }.items():
        if profile := build.plan.profiles.get(name or ""):
            card = Entity(Kind.DPU, profile.name)
            if profile.mode is DpuMode.NIC:
                _note_profile(card, profile, profile.model)
            else:
                card.note("mode", profile.mode, NEW_FIRMWARE)
            entity.facts |= {f"{fabric} card {key}": fact for key, fact in card.facts.items()}


def _note_profile(entity: Entity, profile: Profile, model: DpuModel) -> None:
    spec = profile.spec
    entity.note("model", model.name, REPLACED)
    entity.note("mode", profile.mode, NEW_FIRMWARE)
    entity.note_all("firmware", card_settings(profile, model) | spec.firmware, NEW_FIRMWARE)
    if image := spec.image:
        text = f"{image.expected_release} ({image.sha256[:12]})"
        entity.note("image", text, NEW_IMAGE, leaving=NOTHING, meaning=(text, image.sha256))
        entity.note("image source", image.path or image.url, NOTHING)
        # These are used only while an image is installed.
        entity.note_all("image", without(image, "path", "url", "sha256", "release"), NOTHING)
    entity.note_all("", only(spec, "crypto", "memory"), NOTHING)
    entity.note("hugepages", profile.hugepages and memory_text(profile.hugepages), LIVE)
    entity.note_all("alerts", spec.alerts, _NEW_ALERTS)

    network = spec.network
    entity.note("network.hw_offload", False if network.hw_offload is False else None, _OVS_RESTARTS)
    entity.note_all("network", without(network, "hw_offload") | {"vfs": network.vfs or None}, LIVE)

    security = spec.security
    if ipsec := security.ipsec:
        first = _NEW_TUNNELS if profile.mode is DpuMode.NIC else _IPSEC_OFFLOAD
        entity.note("security.ipsec", ipsec, _NEW_TUNNELS, first=first)
    mirror = security.mirror if security.mirrored else None
    entity.note(
        "security.mirror",
        mirror and f"to {address_text(mirror.to) if mirror.to else 'the card'}",
        LIVE,
    )
    entity.note("security.tls", security.tls or None, LIVE)
    # One fact for each entry, so that a long policy shows only what changes in it.
    entity.note("security.allow", None if security.allow is None else "only as listed", LIVE)
    for entry in security.allow or ():
        for port in entry.port or [None]:
            what = f"{entry.protocol or 'any'} {format_value(port)}".strip()
            for source in entry.sources:
                entity.note(f"security.allow {what} from {source}", "allowed", LIVE)

    entity.note_all(
        "storage", {k: v or None for k, v in without(spec.storage, "nvme_of").items()}, LIVE
    )
    if nvme := spec.storage.nvme_of:
        entity.note("storage.nvme_of.multipath", nvme.multipath, LIVE)
        for key, value in without(nvme, "multipath", "targets", "portals").items():
            entity.note(f"storage.nvme_of.{key}", value, _DISCONNECTED, first=LIVE)
        for portal in profile.portals:
            key = f"storage.nvme_of path to {address_text(portal.address)}"
            entity.note(key, portal.host or "a portal", _DISCONNECTED, first=LIVE)
