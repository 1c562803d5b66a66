"""A compute node's GPUs and FPGAs: packages, services, and what has to be set at each boot."""

from collections.abc import Iterator
from typing import Any

from hetero_iac.catalog import interconnect
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.nodes.scale_up import island_of
from hetero_iac.render.boot import BootScript, Section
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import NOTICE, Files, as_yaml, digest
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.fabric import Transport

_MIG_FILE = "etc/nvidia-mig-manager/hetero-iac.yaml"
_IMEX_FILE = "etc/nvidia-imex/nodes_config.cfg"
_FIRST_OPEN = 560  # the first branch with a package of this name for the open modules
_FIRST_UNBRANCHED = 580  # from here on, NVIDIA's package names no longer end in the branch
_MEMLOCK = {
    "etc/security/limits.d/hetero-iac.conf": "* soft memlock unlimited\n* hard memlock unlimited\n",
    **{
        f"etc/systemd/system/{unit}.service.d/hetero-iac.conf": "[Service]\nLimitMEMLOCK=infinity\n"
        for unit in ("containerd", "slurmd")
    },
}


def add_accelerators(rendered: Rendered, plan: Plan, node: Node) -> None:
    assert rendered.boot
    if node.hypervisor or not (node.gpus or node.fpgas):
        return
    files: Files = {}
    if any(gpus.model.is_nvidia for gpus in node.gpus):
        files |= _nvidia(rendered.boot, plan, node)
    _add_fpgas(rendered.boot, node)
    if any(plan.spec.fabrics[nic.fabric].transport is not Transport.ETHERNET for nic in node.nics):
        files |= {path: f"# {NOTICE}\n{text}" for path, text in _MEMLOCK.items()}
    rendered.boot.use("accelerator-steps.sh")
    rendered.own.update(files)


def _nvidia(boot: BootScript, plan: Plan, node: Node) -> Files:
    files, island, domain = {}, island_of(node), plan.domain_of(node.name)
    direct = plan.gpudirect_of(node)
    switched = bool(island and island.switched)
    managed_subnet = bool(island and switched and interconnect(island.link).subnet_manager)
    if driver := next((each.driver for each in node.gpus if each.driver), None):
        branch = driver.partition(".")[0]
        suffix = f"-{branch}" if int(branch) < _FIRST_UNBRANCHED else ""
        # The open modules start with Turing, and are the only ones for Blackwell.
        old = any(
            each.model.architecture in ("Kepler", "Maxwell", "Pascal", "Volta")
            for each in node.gpus
        )
        pinned = ["cuda-drivers" if old or int(branch) < _FIRST_OPEN else "nvidia-open"]
        pinned += ["nvidia-fabricmanager"] * switched + ["nvidia-imex"] * bool(
            domain and domain.imex
        )
        pin = (
            "Package: nvidia-* libnvidia-* cuda-drivers*\nPin: "
            f"version {driver}*\nPin-Priority: 1001\n"
        )
        files["etc/apt/preferences.d/hetero-iac-nvidia"] = f"# {NOTICE}\n{pin}"
        heading = "The NVIDIA driver"
        boot.add(Section.SETUP, heading, "packages", driver, *(name + suffix for name in pinned))
        for name in ["nvlsm"] * managed_subnet + ["nvidia-fs"] * bool(direct and direct.storage):
            boot.add(Section.SETUP, heading, "packages", "", name)
        boot.add(Section.HARDWARE, heading, "driver_is", driver)
    if switched:
        for module in ("mlx5_core", "ib_umad") if managed_subnet else ():
            boot.add(Section.HARDWARE, "Fabric Manager", "module", module)
        boot.add(Section.HARDWARE, "Fabric Manager", "service", "nvidia-fabricmanager")
    if direct:
        boot.add(Section.HARDWARE, "GPUDirect", "acs_off")
        steps = [("peer_memory",)] * direct.rdma + [("module", "nvidia_fs")] * direct.storage
        for step in steps:
            boot.add(Section.HARDWARE, "GPUDirect", *step)
    if any(gpus.mig for gpus in node.gpus):
        files[_MIG_FILE] = as_yaml(
            {"version": "v1", "mig-configs": {"hetero-iac": list(_mig(node))}}
        )
        boot.add(Section.HARDWARE, "MIG", "mig_layout", f"/{_MIG_FILE}", "hetero-iac")
    if domain and domain.imex is ImexOwner.HOST:
        files[_IMEX_FILE] = "".join(f"{plan.nodes[host].address}\n" for host in domain.hosts)
        boot.add(Section.SETUP, "IMEX", "unmasked", "nvidia-imex")
        boot.add(Section.SETUP, "IMEX", "restart_for", "nvidia-imex", digest(files[_IMEX_FILE]))
        boot.add(Section.HARDWARE, "IMEX", "imex_channel")
        boot.add(Section.HARDWARE, "IMEX", "service", "nvidia-imex")
    elif domain and domain.imex:
        boot.add(Section.SETUP, "IMEX, which is the DRA driver's", "masked", "nvidia-imex")
    return files


def _mig(node: Node) -> Iterator[dict[str, Any]]:
    """GPUs with one layout share an entry. Indexes run on through the node's NVIDIA boards."""
    alike: dict[tuple[tuple[str, int], ...] | None, list[int]] = {}
    first = 0
    for gpus in (each for each in node.gpus if each.model.is_nvidia):
        for index in range(gpus.total) if gpus.model.mig else ():
            layout = tuple(sorted(gpus.mig[index].items())) if index in gpus.mig else None
            alike.setdefault(layout, []).append(first + index)
        first += gpus.total
    for layout, indexes in alike.items():
        entry = {
            "devices": "all" if len(indexes) == first else indexes,
            "mig-enabled": layout is not None,
        }
        yield entry if layout is None else entry | {"mig-devices": dict(layout)}


def _add_fpgas(boot: BootScript, node: Node) -> None:
    for cards in node.fpgas:
        model, spec = cards.model, cards.spec
        if not cards.shell:
            continue  # a media card, which its own SDK sets up
        ids = ",".join(filter(None, (*model.pci, model.factory_pci)))
        heading = f"The {model.name} cards"
        boot.add(Section.SETUP, heading, "packages", spec.xrt or "", "xrt")
        if spec.flash and not model.two_stage:
            boot.add(Section.SETUP, heading, "flash_shell", ids, cards.shell)
        if model.two_stage:
            boot.add(Section.HARDWARE, heading, "load_shell", ids, cards.shell)
        boot.add(Section.HARDWARE, heading, "shell_is", ids, cards.shell, spec.count)
        if bitstream := spec.bitstream:
            boot.add(
                Section.HARDWARE,
                heading,
                "load_bitstream",
                ids,
                cards.shell,
                bitstream.path,
                bitstream.sha256,
            )
