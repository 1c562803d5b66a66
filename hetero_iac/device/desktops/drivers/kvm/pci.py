"""GPUs as sysfs shows them. A PCI device is its folder in /sys/bus/pci/devices."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from ....context import Device
from ....errors import DeviceError
from ...description import Gpu
from .gpu_xml import devices_of

DEVICES = "/sys/bus/pci/devices"
MDEVS = "/sys/bus/mdev/devices"
RUNNING_DOMAINS = "/run/libvirt/qemu"


def find(device: Device, gpu: Gpu) -> Path:
    """The planned GPU: the nth of its model, by PCI address."""
    found = [
        path
        for path in sorted(device.path(DEVICES).iterdir())
        if gpu.has_ids(f"{id_of(path)}:{id_of(path, 'device')}", id_of(path, "subsystem_device"))
        and not (path / "physfn").exists()  # some functions report their parent's id
    ]
    gpu.require_total(len(found))
    return found[gpu.index]


def id_of(path: Path, kind: str = "vendor") -> str:
    return (path / kind).read_text().strip()[2:]


def functions(gpu: Path) -> list[Path]:
    """A GPU's SR-IOV functions, found by their links, since their addresses follow no rule."""
    links = sorted(gpu.glob("virtfn*"), key=lambda link: int(link.name[len("virtfn") :]))
    return [gpu.with_name(link.resolve().name) for link in links]


def mdevs(device: Device, parent: Path) -> list[Path]:
    every = sorted(device.path(MDEVS).glob("*"))
    return [mdev for mdev in every if mdev.resolve().parent.name == parent.name]


def card_functions(gpu: Path) -> list[str]:
    """An IOMMU group goes to one VM, so the card's audio and USB functions go with its GPU."""
    group = gpu / "iommu_group/devices"
    if not group.exists():
        raise DeviceError(
            f"{gpu.name} is in no IOMMU group: turn on VT-d or AMD-Vi in the firmware"
        )
    return sorted(member.name for member in group.iterdir() if member.name[:-1] == gpu.name[:-1])


def render_node(gpu: Path) -> str:
    for node in gpu.glob("drm/renderD*"):
        return f"/dev/dri/{node.name}"
    raise DeviceError(f"{gpu.name} has no render node: its host driver is not loaded")


def users(device: Device) -> dict[str, str]:
    """The running VM, ours or not, on each device. libvirt's files tell that even at boot."""
    return {
        used: status.stem
        for status in device.path(RUNNING_DOMAINS).glob("*.xml")
        for used in devices_of(ElementTree.parse(status).getroot())
    }


def require_idle(device: Device, gpu: Path, purpose: str) -> None:
    """Fail if a VM is using the GPU, one of its functions, or anything on them."""
    parts = [gpu, *functions(gpu)]
    names = [path.name for part in parts for path in (part, *mdevs(device, part))]
    names += [f"/dev/dri/{node.name}" for part in parts for node in part.glob("drm/renderD*")]
    in_use = users(device)
    if busy := sorted({in_use[name] for name in names if name in in_use}):
        raise DeviceError(f"stop {', '.join(busy)} first: {gpu.name} must be idle to {purpose}")
