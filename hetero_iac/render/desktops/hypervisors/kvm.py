"""KVM: a libvirt domain for each desktop, and what `hetero-desktop` needs to run them."""

import re
from collections.abc import Iterator
from typing import Any

from hetero_iac.catalog.gpus import GpuModel, Mechanism, Mode, SriovDriver
from hetero_iac.plan.model import Desktop, Node, Plan, Seat
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.render.desktops import checks
from hetero_iac.render.desktops.domain import Device, domain_xml
from hetero_iac.render.desktops.gpus import used_gpus
from hetero_iac.render.desktops.hypervisors import DESKTOPS_FOLDER
from hetero_iac.render.device import Refusal
from hetero_iac.render.formats import NOTICE, Files, as_json, fill, static_folder
from hetero_iac.spec.desktops import Hypervisor, VgpuInterface
from hetero_iac.values.quantities import GIB, MIB

_DEFAULT_STORAGE = "/var/lib/libvirt/images/hetero-iac"
_TOKEN_DISC = "/var/lib/hetero-iac/license-token.iso"
_FIRST_VENDOR_VFIO_KERNEL = (6, 8)


def storage_path(hypervisor: Hypervisor) -> str:
    return (hypervisor.storage.path or _DEFAULT_STORAGE).rstrip("/")


def render(plan: Plan, node: Node) -> Files:
    host = _Host(plan, node)
    files = {f"{DESKTOPS_FOLDER}/{each.name}.xml": host.domain(each) for each in host.desktops}
    return files | {
        f"{DESKTOPS_FOLDER}/desktops.json": as_json(host.index()),
        **static_folder("hetero_desktop", "usr/local/lib/hetero-iac/hetero_desktop"),
        "usr/local/sbin/hetero-desktop": fill("hetero-desktop"),
        "etc/systemd/system/hetero-desktop.service": fill("hetero-desktop.service"),
        # libvirt will not start a desktop whose throw-away overlay survived a power cut.
        "etc/tmpfiles.d/hetero-iac.conf": f'# {NOTICE}\nr! "{host.scratch}/*.TRANSIENT*"\n',
        **_kernel_files(host.shares),
    }


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    return checks.unidentified_gpus(plan, node)


class _Host:
    def __init__(self, plan: Plan, node: Node) -> None:
        assert node.hypervisor
        self._plan, self._node, self._hypervisor = plan, node, node.hypervisor
        self.desktops = sorted(plan.desktops_on(node.name), key=lambda each: each.name)
        self._seats = dict(sorted(plan.seats_on(node.name).items()))
        self.shares = list(dict.fromkeys(s.share for s in self._seats.values() if s.share))
        self._storage = storage_path(node.hypervisor)
        # On shared storage, one host must not delete the clone that another has just made.
        own = f"/{node.name}" if node.hypervisor.storage.shared else ""
        self.scratch = f"{self._storage}/clones{own}"

    def domain(self, desktop: Desktop) -> str:
        seat_name = self._seats_of(desktop)[0] if desktop.spec.concurrent else desktop.name
        share = self._seats[seat_name].share
        token = _TOKEN_DISC if self._hypervisor.license_token and share and share.edition else None
        return domain_xml(desktop, self._disk(desktop), self._device(seat_name), token)

    def index(self) -> dict[str, Any]:
        token = self._hypervisor.license_token
        return {
            "estate": self._plan.spec.name,
            "storage": self._storage,
            "license_token": token and {**token.model_dump(exclude_none=True), "disc": _TOKEN_DISC},
            "gpus": list(self._gpus()),
            "seats": {name: self._device(name) for name in self._seats},
            "desktops": [
                {
                    "name": each.name,
                    "image": each.spec.image.model_dump(exclude_none=True),
                    "disk": self._disk(each),
                    "persistent": each.spec.persistent,
                    "moved": each.name in self._plan.lock.moved,
                    "takes_turns_in": self._seats_of(each) if each.spec.concurrent else None,
                }
                for each in self.desktops
            ],
            "elsewhere": self._persistent_elsewhere(),
        }

    def _seats_of(self, desktop: Desktop) -> list[str]:
        return [name for name in self._seats if name.startswith(f"{desktop.pool}/")]

    def _disk(self, desktop: Desktop) -> str:
        folder = f"{self._storage}/clones" if desktop.spec.persistent else self.scratch
        return f"{folder}/{desktop.name}.qcow2"

    def _persistent_elsewhere(self) -> list[str]:
        """A desktop that leaves for one of these has moved, so its disk is not set aside."""
        if not self._hypervisor.storage.shared:
            return []
        plan, here = self._plan, self._node.name
        return sorted(
            each.name for each in plan.desktops if each.spec.persistent and each.host != here
        )

    def _device(self, seat_name: str) -> Device | None:
        if not (share := self._seats[seat_name].share):
            return None
        if share.mode is Mode.SHARED:
            return {"kind": "render-node"}
        if share.mode is not Mode.VGPU:
            return {"kind": "pci"}
        if self._interface(share.model) is VgpuInterface.VFIO:
            return {"kind": "nvidia-vf"}
        return {"kind": "mdev", "uuid": str(self._plan.stable_uuid(f"mdev/{seat_name}"))}

    def _interface(self, model: GpuModel) -> VgpuInterface:
        if not model.vgpu or model.vgpu.mechanism is not Mechanism.VF:
            return VgpuInterface.MDEV
        kernel = tuple(map(int, re.findall(r"\d+", self._hypervisor.kernel or "")[:2]))
        old = kernel and kernel < _FIRST_VENDOR_VFIO_KERNEL
        return self._hypervisor.vgpu_interface or (
            VgpuInterface.MDEV if old else VgpuInterface.VFIO
        )

    def _gpus(self) -> Iterator[dict[str, Any]]:
        for identity, share, seats in used_gpus(self._plan, self._node):
            vgpus = {name: _vgpu(seat) for name, seat in seats.items()}
            yield {**identity, **self._settings(share), "seats": vgpus}

    def _settings(self, share: Share) -> dict[str, Any]:
        model = share.model
        if share.mode is Mode.SRIOV and model.sriov:
            size = share.memory // MIB
            return {"driver": model.sriov.driver.value, "functions": share.most, "mebibytes": size}
        if share.mode is not Mode.VGPU or not model.vgpu:
            return {}
        return {
            "interface": self._interface(model).value,
            "on_functions": model.vgpu.mechanism is Mechanism.VF,
            "mixed_sizes": share.family == "mixed" if model.vgpu.mixed_sizes else None,
            "mig": share.family == "mig" if model.vgpu.mig else None,
        }


def _vgpu(seat: Seat) -> dict[str, Any]:
    if not seat.share or not (kind := seat.share.type):
        return {}
    return {
        "type": kind.full_name,
        "gigabytes": kind.memory // GIB,
        "start": seat.start,
        "mig_profile": kind.mig_profile,
    }


def _kernel_files(shares: list[Share]) -> Files:
    """IOMMU and drivers. `hetero-desktop kernel` makes them take effect at the next boot."""
    assigned = [share for share in shares if share.mode is not Mode.SHARED]
    if not assigned:
        return {}
    # AMD's IOMMU is on by default, and its kernels ignore Intel's argument.
    arguments = ["intel_iommu=on", "iommu=pt"]
    modules = ["vfio", "vfio_iommu_type1", "vfio_pci"]
    options = []
    for share in assigned:
        model, sriov = share.model, share.model.sriov if share.mode is Mode.SRIOV else None
        if share.mode is Mode.VGPU and model.vgpu and model.vgpu.mechanism is Mechanism.GVT:
            arguments.append("i915.enable_gvt=1")
            modules.append("kvmgt")
        elif share.mode is Mode.VGPU:
            options.append("blacklist nouveau")
        elif sriov and sriov.driver is SriovDriver.XPUM:
            arguments.append(f"i915.max_vfs={sriov.most}")
        elif sriov:
            options += ["blacklist amdgpu", "blacklist amdkfd", f"options gim vf_num={share.most}"]
            modules.append("gim")

    def lines(entries: list[str]) -> str:
        return "".join(f"{line}\n" for line in (f"# {NOTICE}", *dict.fromkeys(entries)))

    line = " ".join(dict.fromkeys(arguments))
    return {
        "etc/default/grub.d/hetero-iac.cfg": lines(
            [f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {line}"']
        ),
        "etc/modules-load.d/hetero-iac.conf": lines(modules),
        "etc/modprobe.d/hetero-iac.conf": lines(options),
    }
