"""The settings that a device's resource spells out, so that a preview shows `mtu: 9000 => 4200`.

They only describe the device's files, which alone decide whether it is updated.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from hetero_iac.catalog.models import DpuModel
from hetero_iac.device.sections import Scope
from hetero_iac.plan.desktops.migration import asks_for_live_migration
from hetero_iac.plan.dpus.firmware import card_settings
from hetero_iac.plan.model import Device, Dpu, Node, Plan, Switch
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render import impact
from hetero_iac.render.impact import LIVE, NOTHING, Effect
from hetero_iac.spec.desktop_hardware import Image
from hetero_iac.spec.dpus import DpuMode
from hetero_iac.spec.hypervisors import Migration
from hetero_iac.values.names import folded_names
from hetero_iac.values.network import address_text
from hetero_iac.values.quantities import memory_text

Values = dict[str, Any]


class Setting(NamedTuple):
    type: str
    """The setting's type in Pulumi's schema."""
    description: str
    effect: Effect = LIVE
    """The effect of taking a new value."""
    removal: Effect | None = None
    """The effect of ceasing to have a value, if that is another."""


SETTINGS = {
    "state": Setting("string", "The device is `active`, or drained for `maintenance`."),
    "mtu": Setting("integer", "The largest MTU of its fabric ports.", impact.NEW_MTU, LIVE),
    "asn": Setting("integer", "The switch's BGP AS number.", impact.NEW_SESSIONS),
    "loopback": Setting("string", "The switch's loopback address.", impact.NEW_SESSIONS),
    "peering": Setting("string", "How the fabric's BGP sessions peer.", impact.NEW_SESSIONS),
    "fec": Setting("string", "The fabric's forward error correction.", impact.RETRAINED),
    "loadBalancing": Setting("string", "How the switch spreads traffic.", impact.NEW_BUFFERS),
    "losslessPriorities": Setting("string", "The priorities that have PFC.", impact.NEW_BUFFERS),
    "links": Setting("integer", "The number of the device's fabric links."),
    "tenant": Setting("string", "The tenant that the node is in.", impact.REHOUSED),
    "driver": Setting("string", "The GPU driver's version.", impact.NEW_DRIVER, NOTHING),
    "mig": Setting("string", "The MIG instances on all the node's GPUs.", impact.IDLE_FIRST),
    "fpgaShell": Setting("string", "The FPGA cards' shell.", impact.NEW_SHELL, NOTHING),
    "xrt": Setting("string", "The FPGA runtime's version.", impact.NEW_DRIVER, NOTHING),
    "bitstream": Setting("string", "The FPGA cards' bitstream.", impact.IDLE_FIRST, LIVE),
    "firmware": Setting("string", "The BlueField's firmware settings.", impact.NEW_FIRMWARE),
    "image": Setting("string", "The release of the DPU's image.", impact.NEW_IMAGE, NOTHING),
    "desktops": Setting("object", "The number of the host's desktops, by pool."),
    "names": Setting("string", "The names of the host's desktops, as ranges."),
    "migration": Setting("string", "It is `live` if desktops keep running as they move away."),
    "persistent": Setting(
        "object", "Whether a pool keeps its disks.", impact.NEXT_START, impact.DISK_SET_ASIDE
    ),
    "storage": Setting("object", "The folder of each pool's kept disks.", impact.DISK_LEFT_BEHIND),
    "localDisks": Setting("string", "The desktops whose kept disks no other host reaches."),
    "vcpus": Setting("object", "The vCPUs of a desktop, by pool.", impact.NEXT_START),
    "memory": Setting("object", "The memory of a desktop, by pool.", impact.NEXT_START),
    "vgpu": Setting("object", "The vGPU types of the desktops, by pool.", impact.STOP_FIRST),
    "images": Setting("object", "The image of each non-persistent pool.", impact.NEXT_START),
}


def settings_of(plan: Plan, device: Device, scope: Scope) -> Values:
    values: Values = {}
    if scope is Scope.DESKTOPS:
        values = _of_desktops(plan, plan.nodes[device.name])
    elif scope is Scope.DEVICE and isinstance(device, Switch):
        values = _of_switch(plan, device)
    elif scope is Scope.DEVICE and isinstance(device, Node):
        values = _of_node(plan, device)
    elif scope is Scope.DEVICE and isinstance(device, Dpu):
        profile = plan.profiles[device.profile]
        image = profile.spec.image
        values = {
            "firmware": _firmware(profile, device.model),
            "image": image and f"{image.expected_release} ({image.sha256[:12]})",
        }
    if not values:
        return {}
    return {"state": device.state.value} | {key: value for key, value in values.items() if value}


def has_settings(properties: Values) -> bool:
    """A resource that release 0.1 stored has none."""
    return "state" in properties


def effect_of_settings(old: Values, new: Values) -> Effect:
    """Gives the worst effect that the settings show."""
    return impact.worst(
        _effect(setting, old.get(key), new.get(key)) for key, setting in SETTINGS.items()
    )


def _effect(setting: Setting, old: Any, new: Any) -> Effect:
    if setting.type == "object":  # a pool that comes or goes changes no other pool's desktops
        old, new = old or {}, new or {}
        pools = old.keys() & new.keys()
        return impact.worst(_effect_of_value(setting, old[pool], new[pool]) for pool in pools)
    return _effect_of_value(setting, old, new)


def _effect_of_value(setting: Setting, old: Any, new: Any) -> Effect:
    if old == new:
        return NOTHING
    return setting.effect if new else setting.removal or setting.effect


def _of_switch(plan: Plan, switch: Switch) -> Values:
    fabric = plan.fabrics[switch.fabric]
    return {
        "mtu": switch.mtu,
        "asn": switch.asn,
        "loopback": switch.loopback and address_text(switch.loopback),
        "peering": fabric.spec.peering.value,
        "fec": fabric.spec.fec and fabric.spec.fec.value,
        "loadBalancing": fabric.spec.balancing.value,
        "losslessPriorities": _listed(
            traffic_class.priority for traffic_class in fabric.classes if traffic_class.lossless
        ),
        "links": len(plan.links_of(switch.name)),
    }


def _of_node(plan: Plan, node: Node) -> Values:
    routed = [nic for nic in node.nics if plan.fabrics[nic.fabric].routed]
    own_gpus = [] if node.hypervisor else [gpus for gpus in node.gpus if not gpus.managed_by]
    instances = Counter[str]()
    for layout in (layout for gpus in own_gpus for layout in gpus.mig.values()):
        instances.update(layout)
    own_cards = (profile for profile in plan.profiles_of(node) if profile.mode is DpuMode.NIC)
    return {
        "mtu": max(map(plan.mtu_of, routed), default=None),
        "links": len(node.nics),
        "tenant": node.nics and plan.overlay.tenant_of(node.name),
        "driver": _listed(gpus.driver for gpus in own_gpus),
        "mig": _listed(f"{count} x {kind}" for kind, count in instances.items()),
        "fpgaShell": _listed(cards.shell for cards in node.fpgas),
        "xrt": _listed(cards.spec.xrt for cards in node.fpgas),
        "bitstream": _listed(cards.spec.bitstream for cards in node.fpgas),
        "firmware": _listed(_firmware(profile, profile.model) for profile in own_cards),
    }


def _of_desktops(plan: Plan, host: Node) -> Values:
    assert host.hypervisor
    desktops = [vm for vm in plan.desktops_on(host.name) if not vm.spec.provisioned_by]
    pools = sorted({desktop.pool: desktop.spec for desktop in desktops}.items())
    shares = {
        (desktop.pool, desktop.seat.share.label) for desktop in desktops if desktop.seat.share
    }
    kept = [desktop.name for desktop in desktops if desktop.spec.persistent]
    return {
        "desktops": dict(sorted(Counter(desktop.pool for desktop in desktops).items())),
        "names": folded_names(desktop.name for desktop in desktops),
        "migration": asks_for_live_migration(host) and Migration.LIVE.value,
        "persistent": {name: pool.persistent for name, pool in pools},
        "storage": {name: host.hypervisor.storage_path for name, pool in pools if pool.persistent},
        "localDisks": not host.hypervisor.storage.shared and folded_names(kept),
        "vcpus": {name: pool.vcpus for name, pool in pools},
        "memory": {name: memory_text(pool.memory) for name, pool in pools},
        "vgpu": {
            name: labels
            for name, _ in pools
            if (labels := _listed(label for pool, label in shares if pool == name))
        },
        "images": {
            name: _image(pool.image) for name, pool in pools if pool.image and not pool.persistent
        },
    }


def _image(image: Image) -> str:
    """A URL may hold a password, so only its file's name is given."""
    file_name = urlsplit(image.url or "").path.rpartition("/")[2]
    return image.path or f"{file_name} ({str(image.sha256)[:12]})"


def _firmware(profile: Profile, model: DpuModel) -> str:
    settings = card_settings(profile, model) | profile.spec.firmware
    return _listed(f"{key}={value}" for key, value in settings.items())


def _listed(values: Iterable[object]) -> str:
    return ", ".join(sorted({str(value) for value in values if value is not None}))
