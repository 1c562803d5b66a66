"""KVM. `host` imports most of the device's program, which `validate` starts sooner without."""

from collections.abc import Iterator

from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks
from hetero_iac.render.device import Rendered


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    from hetero_iac.render.desktops.hypervisors.kvm import host

    host.render(plan, node, rendered)


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    return checks.unidentified_gpus(plan, node)
