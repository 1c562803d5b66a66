"""Which hosts need a kernel of their own, and which `hardware` steps can run on one."""

import dataclasses
import re

from msgspec.structs import replace

from hetero_iac.catalog.platform_names import NicModel
from hetero_iac.device.sections import NEED_HARDWARE
from hetero_iac.device.step import Step
from hetero_iac.device.steps import ipsec, nvme, nvmet, soft_roce
from hetero_iac.device.steps.apt import AptPackages
from hetero_iac.device.steps.desktops import IommuKernel
from hetero_iac.device.steps.rdma import NcclDevices
from hetero_iac.device.steps.system import KernelModule, Service
from hetero_iac.lab.machines.image import PACKAGES
from hetero_iac.lab.machines.qemu import EMULATED_GPU
from hetero_iac.plan.model import Nic, Node, Plan
from hetero_iac.plan.nodes.exports import exports_of
from hetero_iac.render.device import Rendered
from hetero_iac.spec.fabric import Transport

_SOFT_ROCE = NicModel("soft-roce")
_NVME = "NVMe over Fabrics"
_STEPS = (
    *(soft_roce.SoftRoceDevice, soft_roce.RoceMarking),
    *(nvme.NativeMultipath, nvme.MultipathPolicy),
    *(nvmet.NvmeSubsystem, nvmet.NvmeNamespace, nvmet.NvmeListener),
    *(ipsec.IpsecConnections, ipsec.IpsecKeys),
)
_MODULES = {
    *("rdma_rxe", "rdma_ucm", "nvme_rdma", "nvme_tcp", "nvmet_rdma", "nvmet_tcp"),
    *("vfio", "vfio_iommu_type1", "vfio_pci"),
}
_IPSEC_OFFLOAD = re.compile(r"(?m)^ *hw_offload = packet\n")


def kernel_needs(plan: Plan, node: Node) -> list[str]:
    """What the host does that only a guest of its own can show."""
    profiles = [profile.spec for profile in plan.profiles_of(node)]
    needs = {
        "Soft-RoCE": any(nic.model == _SOFT_ROCE for nic in node.nics),
        _NVME: exports_of(plan, node) or _connects_to_our_targets(plan, node),
        "IPsec": any(profile.security.ipsec for profile in profiles),
        "IOMMU": node.hypervisor and node.gpus,
    }
    return [need for need, applies in needs.items() if applies]


def _connects_to_our_targets(plan: Plan, node: Node) -> bool:
    """False if any of its portals is the site's own, where nothing in the lab would answer."""
    targets = [
        plan.nodes.get(portal.host or "")
        for profile in plan.profiles_of(node)
        if not profile.spec.storage.snap
        for portal in profile.portals
    ]
    return bool(targets) and all(
        target and target.managed and exports_of(plan, target) for target in targets
    )


def emulated_gpus(node: Node) -> int:
    """QEMU can give a hypervisor its GPUs only if the spec's model for them is QEMU's device."""
    emulated = all(EMULATED_GPU in gpus.model.pci for gpus in node.gpus)
    return sum(gpus.total for gpus in node.gpus) if emulated else 0


def with_soft_roce(plan: Plan) -> Plan:
    """The same plan, with Soft-RoCE in place of the RDMA NICs of NVMe's targets and initiators."""
    hosts = {name for name, node in plan.nodes.items() if _NVME in kernel_needs(plan, node)}

    def stand_in(nic: Nic) -> Nic:
        on_roce = nic.host in hosts and plan.fabrics[nic.fabric].spec.transport is Transport.ROCE
        return replace(nic, model=_SOFT_ROCE) if on_roce else nic

    nodes = {
        n: replace(node, nics=tuple(map(stand_in, node.nics))) for n, node in plan.nodes.items()
    }
    links = (replace(link, nic=stand_in(link.nic)) if link.nic else link for link in plan.links)
    return replace(plan, nodes=nodes, links=tuple(links))


def without_hardware(
    plan: Plan, rendered: Rendered, *, own_guest: bool
) -> tuple[Rendered, list[str]]:
    """The device with only the steps that can run in the lab, and the headings of the others.

    Skipping them in an update is not enough, since the boot unit would run them.
    """
    sections, skipped = dict(rendered.steps.sections), []
    node = plan.nodes[rendered.steps.device] if own_guest else None
    for section in filter(sections.__contains__, NEED_HARDWARE):
        for heading, steps in sections.pop(section).items():
            if kept := [step for step in steps if node and _runs_in_a_guest(step, plan, node)]:
                sections.setdefault(section, {})[heading] = kept
            if len(kept) < len(steps):
                skipped.append(f"what needs a card in {heading}" if kept else heading)
    files = {path: _IPSEC_OFFLOAD.sub("", text) for path, text in rendered.own.items()}
    kept_steps = dataclasses.replace(rendered.steps, sections=sections)
    return replace(rendered, own=files, steps=kept_steps), skipped


def _runs_in_a_guest(step: Step, plan: Plan, node: Node) -> bool:
    match step:
        case AptPackages():
            return set(step.names) <= set(PACKAGES)
        case KernelModule():
            return step.name in _MODULES
        case IommuKernel():
            return set(step.modules) <= _MODULES
        case Service():
            return step.unit == "strongswan"
        case nvme.NvmePath():
            return _connects_to_our_targets(plan, node)
        case NcclDevices():
            return all(
                nic.model == _SOFT_ROCE for nic in node.nics if nic.interface in step.interfaces
            )
    return isinstance(step, _STEPS)
