"""vSphere: ESXi hosts, driven through vCenter."""

from collections.abc import Iterator

from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks, clusters
from hetero_iac.render.device import Rendered


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    clusters.add_cluster_host(plan, node, rendered, "vsphere")


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    yield from clusters.refusals(plan, node)
    yield from checks.tpm_without_uefi(plan, node)
    yield from checks.uneven_memory(plan, node, 4)
    yield from checks.two_graphics_types(plan, node)
