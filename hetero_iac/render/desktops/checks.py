"""Refusals that several hypervisors share."""

from collections.abc import Iterator

from hetero_iac.catalog import hypervisor_platform
from hetero_iac.catalog.features import HypervisorFeature
from hetero_iac.catalog.gpus import Mode
from hetero_iac.diagnostics import Origin, quoted
from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.spec.desktops import Firmware
from hetero_iac.values.quantities import MIB


def pools_on(plan: Plan, node: Node) -> Iterator[str]:
    """A pool's faults are the same on like hosts, so only one of those looks for them."""
    pools = plan.pools.items() if node.name in plan.sample_hosts else ()
    return (name for name, pool in pools if node.name in pool.options)


def paths(plan: Plan, node: Node) -> Iterator[tuple[Origin, str]]:
    """The images and the storage that the spec names for this host."""
    for name in pools_on(plan, node):
        if (image := plan.pools[name].spec.image) and (path := image.path):
            yield ("desktop_pools", name, "image"), path
    if node.hypervisor and (path := node.hypervisor.storage.path):
        yield ("nodes", node.group, "hypervisor", "storage", "path"), path


def relative_paths(plan: Plan, node: Node) -> Iterator[Refusal]:
    """Refuses a name in place of a path, which only a cluster can take."""
    assert node.hypervisor
    if HypervisorFeature.CLUSTER_API not in hypervisor_platform(node.hypervisor.kind).features:
        for origin, path in paths(plan, node):
            if not path.startswith("/") or path == "/":
                message = f"{quoted(path)} is not a usable path on the host"
                yield Refusal(origin, message, 'write "/" and then the rest of the path')


def unidentified_gpus(plan: Plan, node: Node) -> Iterator[Refusal]:
    for name in pools_on(plan, node):
        for share in plan.pools[name].options[node.name]:
            if not share.model.pci:
                message = f"the host cannot find the {share.model.name} without its `pci` id"
                yield Refusal(("desktop_pools", name), message, "add it to the catalog entry")


def uneven_memory(plan: Plan, node: Node, mebibytes: int) -> Iterator[Refusal]:
    for name in pools_on(plan, node):
        if plan.pools[name].spec.memory % (mebibytes * MIB):
            message = f"{title_of(node)} gives memory in multiples of {mebibytes}MiB"
            yield Refusal(("desktop_pools", name, "memory"), message)


def tpm_without_uefi(plan: Plan, node: Node) -> Iterator[Refusal]:
    for name in pools_on(plan, node):
        if (pool := plan.pools[name].spec).tpm and pool.firmware is Firmware.BIOS:
            message = f"on {title_of(node)} a TPM needs `firmware: uefi`"
            yield Refusal(("desktop_pools", name, "tpm"), message)


def two_graphics_types(plan: Plan, node: Node) -> Iterator[Refusal]:
    modes = {seat.share.mode for seat in plan.seats_on(node.name).values() if seat.share}
    if {Mode.SHARED, Mode.VGPU} <= modes:
        yield Refusal(
            ("nodes", node.group, "hypervisor"),
            f"{node.name} has both shared and vgpu desktops, and only one graphics type",
            "give each mode its own group of hosts",
        )


def title_of(node: Node) -> str:
    assert node.hypervisor
    return hypervisor_platform(node.hypervisor.kind).title
