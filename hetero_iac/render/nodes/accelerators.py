"""A compute node's GPUs and FPGAs: packages, services, and what has to be set at each boot."""

from functools import cache

from hetero_iac.catalog import interconnect, scheduler_platform
from hetero_iac.catalog.features import SchedulerFeature
from hetero_iac.catalog.platform_names import SchedulerKind
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.gpus import (
    AcsOff,
    ImexChannel,
    IommuPassthrough,
    MigLayout,
    NvidiaDriver,
    PeerMemory,
)
from hetero_iac.device.steps.system import KernelModule, Service, ServiceConfiguration, ServiceMask
from hetero_iac.device.versions import major_of
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.nodes.scale_up import island_of
from hetero_iac.plan.schedulers.workloads import has_blocks
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import NOTICE, Files, as_yaml, digest
from hetero_iac.render.impact import IDLE_FIRST, NEW_DRIVER
from hetero_iac.render.nodes import distros
from hetero_iac.render.nodes.distros import Software
from hetero_iac.render.nodes.gpu_drivers import add_other_makers_drivers
from hetero_iac.render.nodes.mig_parted import mig_entries
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.fabric import Transport

_MIG_FILE = "etc/nvidia-mig-manager/hetero-iac.yaml"
_IMEX_FILE = "etc/nvidia-imex/nodes_config.cfg"
_FIRST_OPEN = 560  # the first branch that has its own package for the open modules
_USER_LIMITS = "etc/security/limits.d/hetero-iac.conf"


def add_accelerators(rendered: Rendered, plan: Plan, node: Node) -> None:
    if node.hypervisor or not (node.gpus or node.fpgas):
        return
    files: Files = {}
    if node.gpus and plan.gpudirect_of(node):
        pci_ids = sorted({pci_id for gpus in node.gpus for pci_id in gpus.model.pci})
        rendered.steps.add(Section.HARDWARE, "Peer-to-peer DMA", AcsOff())
        rendered.steps.add(Section.HEALTH, "Peer-to-peer DMA", IommuPassthrough(pci_ids))
    if any(gpus.model.is_nvidia for gpus in node.gpus):
        files |= _nvidia(rendered, plan, node)
    add_other_makers_drivers(rendered, plan, node)
    if node.fpgas:
        from hetero_iac.render.nodes.fpgas import add_cards

        add_cards(rendered.steps, plan, node)
    if any(plan.spec.fabrics[nic.fabric].transport is not Transport.ETHERNET for nic in node.nics):
        files |= _unlimited_locked_memory()
    rendered.own.update(files)


@cache
def _unlimited_locked_memory() -> Files:
    """RDMA pins its buffers. A site may run any scheduler, whether or not the spec has it."""
    units = [scheduler_platform(kind).job_unit for kind in SchedulerKind.known()]
    service = f"# {NOTICE}\n[Service]\nLimitMEMLOCK=infinity\n"
    return {
        _USER_LIMITS: f"# {NOTICE}\n* soft memlock unlimited\n* hard memlock unlimited\n",
        **{f"etc/systemd/system/{unit}.d/hetero-iac.conf": service for unit in units if unit},
    }


def _nvidia(rendered: Rendered, plan: Plan, node: Node) -> Files:
    if node.has_gpu_operator:  # its driver's container also runs Fabric Manager and loads modules
        return _imex(rendered.steps, plan, node)
    files: Files = {}
    steps, island, direct = rendered.steps, island_of(node), plan.gpudirect_of(node)
    switched = bool(island and island.switched)
    managed_subnet = bool(island and switched and interconnect(island.link).subnet_manager)
    if driver := next((g.driver for g in node.gpus if g.driver and g.model.is_nvidia), None):
        distro = distros.backend(plan, node)
        software = _driver_software(plan, node, driver, switched)
        pins = distro.pin_driver(software[0], driver)
        files |= pins
        rendered.effects |= dict.fromkeys(pins, NEW_DRIVER)
        packages = [distro.install(software, driver)]
        if managed_subnet:
            packages.append(distro.install([Software.NVLINK_SUBNET_MANAGER]))
        if direct and direct.storage:
            packages.append(distro.install([Software.GPUDIRECT_STORAGE]))
        steps.add(Section.SETUP, "The NVIDIA driver", *packages)
        steps.add(Section.HARDWARE, "The NVIDIA driver", NvidiaDriver(driver))
    if switched:
        modules = [KernelModule("mlx5_core"), KernelModule("ib_umad")] if managed_subnet else []
        steps.add(Section.HARDWARE, "Fabric Manager", *modules, Service("nvidia-fabricmanager"))
    if direct:
        if direct.rdma:
            steps.add(Section.HARDWARE, "GPUDirect", PeerMemory())
        if direct.storage:
            steps.add(Section.HARDWARE, "GPUDirect", KernelModule("nvidia_fs"))
    if any(gpus.mig for gpus in node.gpus):
        layouts = {"hetero-iac": list(mig_entries(node))}
        files[_MIG_FILE] = as_yaml({"version": "v1", "mig-configs": layouts})
        rendered.effects[_MIG_FILE] = IDLE_FIRST
        # NVIDIA's package enables this unit, which would turn MIG off at each boot.
        steps.add(Section.SETUP, "MIG", ServiceMask("nvidia-mig-manager", masked=True))
        steps.add(Section.HARDWARE, "MIG", MigLayout(f"/{_MIG_FILE}", "hetero-iac"))
    return files | _imex(steps, plan, node)


def _driver_software(plan: Plan, node: Node, driver: str, switched: bool) -> list[Software]:
    """The software that must all have the driver's version."""
    branch, domain = major_of(driver), plan.domain_of(node.name)
    # The open modules start with Turing, and are the only ones for Blackwell.
    before_turing = any(
        gpus.model.architecture in ("Kepler", "Maxwell", "Pascal", "Volta") for gpus in node.gpus
    )
    proprietary = before_turing or branch < _FIRST_OPEN
    software = [Software.NVIDIA_PROPRIETARY_DRIVER if proprietary else Software.NVIDIA_OPEN_DRIVER]
    if switched:
        software.append(Software.FABRIC_MANAGER)
    if domain and domain.imex:
        software.append(Software.IMEX)
    return software


def _imex(steps: StepList, plan: Plan, node: Node) -> Files:
    domain, unit = plan.domain_of(node.name), "nvidia-imex"
    if not domain or not domain.imex:
        return {}
    if domain.imex is not ImexOwner.HOST:
        steps.add(Section.SETUP, "IMEX, which is the DRA driver's", ServiceMask(unit, masked=True))
        return {}
    peers = "".join(f"{plan.nodes[host].address}\n" for host in domain.hosts)
    unmask = ServiceMask(unit, masked=False)
    steps.add(Section.SETUP, "IMEX", unmask, ServiceConfiguration(unit, digest(peers)))
    steps.add(Section.HARDWARE, "IMEX", Service(unit))
    return {_IMEX_FILE: peers}


def hosts_with_imex_channel(plan: Plan) -> set[str]:
    """A scheduler with blocks gives each job a channel of its own, and deletes all others."""
    scheduled = {
        host
        for cluster in plan.clusters.values()
        if SchedulerFeature.BLOCK_TOPOLOGY in cluster.platform.features
        and has_blocks(plan, cluster)
        for host in cluster.offers
    }
    return {
        host
        for domain in plan.domains.values()
        if domain.imex is ImexOwner.HOST
        for host in domain.hosts
        if host not in scheduled and not plan.nodes[host].hypervisor
    }


def add_imex_channel(rendered: Rendered) -> None:
    rendered.steps.add(Section.HARDWARE, "IMEX", ImexChannel())
