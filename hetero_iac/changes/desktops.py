"""Desktops."""

from collections.abc import Iterator

from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Fact, Kind, only
from hetero_iac.plan.desktops.migration import asks_for_live_migration, migrates_live
from hetero_iac.plan.model import Desktop, Plan
from hetero_iac.render.device import DESKTOPS_FOLDER
from hetero_iac.render.impact import (
    DISK_LEFT_BEHIND,
    DISK_SET_ASIDE,
    LIVE,
    NEXT_START,
    NOTHING,
    STOP_FIRST,
    Effect,
    Impact,
)
from hetero_iac.spec.gateways import Broker
from hetero_iac.values.network import address_text
from hetero_iac.values.quantities import memory_text

MIGRATED = Effect(Impact.HITLESS, "it is migrated while it runs")
_BROKERS_OWN = Effect(Impact.NONE, "its broker makes, changes and removes its VM")
KEEPS_RUNNING = MIGRATED, _BROKERS_OWN
"""The effects of a new host for which an apply stops no desktop."""

_DELETED = Effect(Impact.DESTRUCTIVE, "it is stopped and deleted")
_DISOWNED = Effect(
    Impact.DESTRUCTIVE, "its VM and disk stay the old estate's, unless you give `renamed_from`"
)
_WONT_BOOT = Effect(Impact.DESTRUCTIVE, "its disk was made for the other firmware")
_SEALED_KEYS = Effect(Impact.DESTRUCTIVE, "a disk that its TPM unlocks will need its recovery key")
_HELD_BACK = Effect(Impact.NONE, "the rollout leaves it on the image that it has")
_JOBS_LOST = Effect(Impact.DESTRUCTIVE, "its scheduler forgets the node, and the jobs on it")
_NEW_SEED = Effect(
    Impact.DESKTOP_RESTART, "a guest takes this at its next start, and runs its first boot again"
)
_OWN_DISK = Effect(Impact.NONE, "a persistent desktop keeps the disk that it has")


def desktops(build: Build) -> Iterator[Entity]:
    for desktop in build.plan.desktops:
        entity = _desktop(build, desktop)
        if build.plan.nodes[desktop.host].contacted:
            entity.files = build.take_device_file(
                desktop.host, f"{DESKTOPS_FOLDER}/{desktop.name}.xml"
            )
        yield entity


def is_migrated(build: Build, name: str, former_host: str) -> bool:
    """Whether a desktop moves by live migration. `build` is that of the new plan."""
    plan, source = build.plan, build.plan.nodes.get(former_host)
    if not source or not asks_for_live_migration(source):
        return False
    moved = (vm for vm in plan.desktops_moved_from(former_host) if not vm.spec.provisioned_by)
    return any(desktop.name == name and migrates_live(plan, desktop, source) for desktop in moved)


def _desktop(build: Build, desktop: Desktop) -> Entity:
    plan, host = build.plan, build.renames.device(desktop.host)
    spec, seat, hypervisor = desktop.spec, desktop.seat, plan.nodes[desktop.host].hypervisor
    assert hypervisor
    kept, storage = spec.persistent, hypervisor.storage
    shares = [seat.share] if seat.share else []
    if spec.concurrent:
        seats = plan.seats_on(desktop.host).items()
        shares = [s.share for name, s in seats if s.share and name.startswith(f"{desktop.pool}/")]
    share = ", ".join(sorted({share.label for share in shares})) or "software"
    gpu = seat.share and f"{seat.share.model.name} {seat.gpu}"
    gpu = f"{gpu} at {seat.start}" if gpu and seat.start is not None else gpu

    entity = Entity(Kind.DESKTOP, desktop.name, f"pool {desktop.pool}, {share}")
    entity.place = f"on {desktop.host}" + (f", {gpu}" if gpu else "")
    entity.removal = DISK_SET_ASIDE if kept else _DELETED
    entity.devices = [desktop.host]
    entity.note("estate", plan.original_name, _DISOWNED)
    # The seats in which desktops take turns are named for their pool, and so are made anew.
    entity.note("pool", desktop.pool, STOP_FIRST if spec.concurrent and shares else NOTHING)
    leaving = DISK_LEFT_BEHIND if kept and not storage.shared else STOP_FIRST
    entity.note("host", desktop.host, STOP_FIRST, leaving=leaving, own=True, meaning=host)
    folder = hypervisor.storage_path
    entity.note("storage", folder, NEXT_START, leaving=DISK_LEFT_BEHIND if kept else NEXT_START)
    entity.note("type", share, STOP_FIRST)
    entity.note("gpu", gpu, STOP_FIRST, own=True)
    entity.note("mixed sizes", any(kind.family == "mixed" for kind in shares) or None, STOP_FIRST)
    entity.note("persistent", kept, NEXT_START, leaving=DISK_SET_ASIDE if kept else NEXT_START)
    entity.note("firmware", spec.firmware, NEXT_START, leaving=_WONT_BOOT if kept else NEXT_START)
    image = spec.image and (spec.image.path or f"{spec.image.url} ({spec.image.sha256})")
    is_held = desktop.name in plan.held_back
    new_image = _OWN_DISK if kept else _HELD_BACK if is_held else NEXT_START
    entity.note("image", image, new_image, leaving=NOTHING)
    entity.note_all("", only(spec, "rollout"), NOTHING)
    entity.note("held back", is_held or None, _HELD_BACK, leaving=NEXT_START)
    entity.note_all("", only(spec, "vcpus", "memory", "network"), NEXT_START)
    entity.note_all("", only(spec, "os", "guest"), NEXT_START)
    _note_named_network(entity, plan, desktop)
    entity.note("disk", spec.disk and memory_text(spec.disk), STOP_FIRST if kept else NEXT_START)
    if kept:
        entity.warnings["disk"] = "a persistent disk grows, and never shrinks"
    sealed = _SEALED_KEYS if kept else NEXT_START
    entity.note("tpm", spec.has_tpm or None, NEXT_START, leaving=sealed)
    entity.note(
        "secure_boot",
        spec.has_secure_boot,
        NEXT_START,
        leaving=sealed if spec.has_tpm else NEXT_START,
    )
    entity.note("address", desktop.address_text, NEXT_START, own=True)
    entity.note("uuid", desktop.uuid, NEXT_START, own=True)
    entity.note("mac", spec.network and desktop.mac, NEXT_START, own=True)
    # These guide placement. Where they reach the machine, its file shows it.
    if displays := spec.displays:
        entity.note("displays", "{} x {}x{}".format(displays.count, *displays.resolution), NOTHING)
    entity.note_all("", only(spec, "gateway", "protocol", "groups", "when_off", "sessions"), LIVE)
    entity.note("rdp_certificate", spec.rdp_certificate, LIVE)
    entity.note("user", desktop.user, LIVE, own=True)
    if spec.seats_by_window:
        entity.note_all("concurrent", spec.seats_by_window, LIVE)
        entity.note_all("", only(spec, "drain" if spec.joins else "idle_after"), LIVE)
    else:
        entity.note("concurrent", spec.concurrent, NOTHING)
    entity.note("joins", spec.joins, LIVE, leaving=_JOBS_LOST)
    if spec.joins:
        entity.note("node", desktop.hostname, LIVE, leaving=_JOBS_LOST, own=True)
    entity.note("guest_driver", spec.guest_driver, NOTHING)
    if spec.provisioned_by:
        _leave_to_broker(entity, spec.provisioned_by)
    return entity


def _note_named_network(entity: Entity, plan: Plan, desktop: Desktop) -> None:
    """What the desktop's NIC and its seed take from its entry of `networks`."""
    if not (network := plan.spec.networks.get(desktop.network_name or "")):
        return
    if desktop.port:
        entity.note("network.bridge", desktop.port.bridge, NEXT_START)
        entity.note("network.vlan", desktop.port.vlan, NEXT_START)
    if desktop.hostname:
        entity.note("network.netmask", str(network.subnet.netmask), _NEW_SEED)
        entity.note("network.gateway", address_text(network.gateway_address), _NEW_SEED)
        entity.note("network.dns", ", ".join(map(address_text, network.dns)), _NEW_SEED)
        entity.note("network.domain", network.domain, _NEW_SEED)


def _leave_to_broker(entity: Entity, broker: Broker) -> None:
    """No apply touches a broker's VM. Only one that we made before it is removed."""
    untouched = {"arriving": _BROKERS_OWN, "leaving": _BROKERS_OWN, "first": _BROKERS_OWN}
    entity.facts = {
        key: Fact(fact.text, fact.meaning, own=fact.own, **untouched)
        for key, fact in entity.facts.items()
    }
    entity.note("provisioned_by", broker, NOTHING, first=entity.removal)
    entity.removal = _BROKERS_OWN
