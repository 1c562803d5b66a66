"""Desktops."""

from collections.abc import Iterator

from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Kind
from hetero_iac.changes.impact import NOTHING, Effect, Impact
from hetero_iac.plan.model import Desktop, Plan
from hetero_iac.render.desktops.hypervisors import DESKTOPS_FOLDER
from hetero_iac.render.desktops.hypervisors.kvm import storage_path

NEXT_START = Effect(Impact.DESKTOP_RESTART, "a desktop takes this at its next start")

_STOP_FIRST = Effect(Impact.DESKTOP_RESTART, "it has to be stopped first")
_DELETED = Effect(Impact.DESTRUCTIVE, "it is stopped and deleted")
_SET_ASIDE = Effect(Impact.DESTRUCTIVE, "its disk is set aside, and no later desktop gets it")
_LEFT_BEHIND = Effect(Impact.DESTRUCTIVE, "its disk stays behind")
_WONT_BOOT = Effect(Impact.DESTRUCTIVE, "its disk was made for the other firmware")
_OWN_DISK = Effect(Impact.NONE, "a persistent desktop keeps the disk that it has")


def desktops(build: Build) -> Iterator[Entity]:
    for desktop in build.plan.desktops:
        thing = _desktop(build.plan, desktop)
        if build.plan.nodes[desktop.host].contacted:
            thing.files = build.take_file(
                f"hosts/{desktop.host}/{DESKTOPS_FOLDER}/{desktop.name}.xml"
            )
        yield thing


def _desktop(plan: Plan, desktop: Desktop) -> Entity:
    spec, seat, hypervisor = desktop.spec, desktop.seat, plan.nodes[desktop.host].hypervisor
    assert hypervisor
    kept, storage = spec.persistent, hypervisor.storage
    shares = [seat.share] if seat.share else []
    if spec.concurrent:
        seats = plan.seats_on(desktop.host).items()
        shares = [s.share for name, s in seats if s.share and name.startswith(f"{desktop.pool}/")]
    share = ", ".join(sorted({each.label for each in shares})) or "software"
    gpu = seat.share and f"{seat.share.model.name} {seat.gpu}"
    gpu = f"{gpu} at {seat.start}" if gpu and seat.start is not None else gpu

    thing = Entity(Kind.DESKTOP, desktop.name, f"pool {desktop.pool}, {share}")
    thing.place = f"on {desktop.host}" + (f", {gpu}" if gpu else "")
    thing.removal = _SET_ASIDE if kept else _DELETED
    thing.note("pool", desktop.pool, NOTHING)
    leaving = _LEFT_BEHIND if kept and not storage.shared else _STOP_FIRST
    thing.note("host", desktop.host, _STOP_FIRST, leaving=leaving, own=True)
    folder = storage_path(hypervisor) if plan.nodes[desktop.host].runs_linux else storage.path
    thing.note("storage", folder, NEXT_START, leaving=_LEFT_BEHIND if kept else NEXT_START)
    thing.note("type", share, _STOP_FIRST)
    thing.note("gpu", gpu, _STOP_FIRST, own=True)
    thing.note("mixed sizes", any(each.family == "mixed" for each in shares) or None, _STOP_FIRST)
    thing.note("persistent", kept, NEXT_START, leaving=_SET_ASIDE if kept else NEXT_START)
    thing.note("firmware", spec.firmware, NEXT_START, leaving=_WONT_BOOT if kept else NEXT_START)
    image = spec.image.path or f"{spec.image.url} ({spec.image.sha256})"
    thing.note("image", image, _OWN_DISK if kept else NEXT_START)
    size = {"vcpus": spec.vcpus, "memory": spec.memory, "network": spec.network}
    thing.note_all("", size, NEXT_START)
    thing.note("uuid", desktop.uuid, NEXT_START, own=True)
    thing.note("mac", spec.network and desktop.mac, NEXT_START, own=True)
    # These guide placement. Where they reach the machine, its file shows it.
    if displays := spec.displays:
        thing.note("displays", "{} x {}x{}".format(displays.count, *displays.resolution), NOTHING)
    thing.note("concurrent", spec.concurrent, NOTHING)
    thing.note("guest_driver", spec.guest_driver, NOTHING)
    return thing
