"""What all devices have."""

from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Kind
from hetero_iac.plan.management.first_boot import AnySwitch, image_of
from hetero_iac.plan.model import Device
from hetero_iac.render.impact import LIVE, NEW_SWITCH_OS, NOTHING, Effect, Impact, by_hand
from hetero_iac.spec.estate import State

REPLACED = by_hand(Impact.POWER_CYCLE, "changing hardware takes the device off")
MOVED = by_hand(Impact.POWER_CYCLE, "moving to another rack takes the device off")

_CUT_OFF = Effect(Impact.LINK_FLAP, "its links go down; the device is forgotten, not wiped")
_TAKEN_OVER = Effect(Impact.LINK_FLAP, "it is configured for the first time, while in use")
_RECOGNISED = Effect(Impact.HITLESS, "DHCP knows the device by it")
_NEW_LEASE = Effect(
    Impact.HITLESS, "it cannot be managed until it has a lease for that address", by_files=False
)
_SERVER_MOVES = by_hand(Impact.HITLESS, "you give the management server that address first")
_STATES = {
    State.ACTIVE: LIVE,
    State.MAINTENANCE: Effect(Impact.HITLESS, "it is drained"),
    State.FAILED: Effect(Impact.NONE, "it is no longer contacted"),
}


def device_entity(build: Build, kind: Kind, device: Device, description: str) -> Entity:
    plan = build.plan
    entity = Entity(kind, device.name, description, felt_at=[device.name])
    entity.identity = build.renames.device(device.name)
    entity.note("name", device.name, LIVE, own=True)
    entity.removal = _CUT_OFF if plan.links_of(device.name) else LIVE
    if plan.is_configured(device):
        entity.files = build.take_device_files(device.name)
    entity.note("state", device.state, _STATES[device.state], leaving=NOTHING)
    entity.note(
        "managed", device.managed, _TAKEN_OVER if device.contacted else NOTHING, leaving=NOTHING
    )
    entity.note("address", device.address, _readdressing(build, device), own=True)
    afresh = Effect(Impact.HITLESS, "it is configured afresh", by_files=False)
    entity.note("serial", device.serial, afresh, own=True)
    entity.note("mac", device.mac, _RECOGNISED, own=True)
    entity.note("bmc_mac", device.bmc_mac, _RECOGNISED, own=True)
    entity.note("bmc_address", device.bmc_address, _readdressing(build, device, bmc=True), own=True)
    entity.note_all("access", device.access, NOTHING)
    return entity


def _readdressing(build: Build, device: Device, *, bmc: bool = False) -> Effect:
    """Without a reservation, an address only says where the device already is."""
    network = build.plan.management
    if not network or not network.reservation_of(device, bmc=bmc):
        return NOTHING
    return _SERVER_MOVES if device.name == network.spec.server and not bmc else _NEW_LEASE


def note_switch_system(entity: Entity, build: Build, switch: AnySwitch) -> None:
    entity.note("os", switch.os, NEW_SWITCH_OS)
    upgrade = by_hand(Impact.REBOOT, "you upgrade the OS, which reboots the switch")
    entity.note("version", switch.version, upgrade, leaving=NOTHING, first=NOTHING)
    for_new_switches = Effect(Impact.NONE, "only a switch without an OS installs it")
    entity.note_all("image", image_of(build.plan, switch), for_new_switches)
