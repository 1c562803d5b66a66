"""Hypervisor back ends: one module for each kind, named for it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol, cast

from hetero_iac.catalog.platform_names import HypervisorKind
from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal, backend_module

if TYPE_CHECKING:  # `validate` starts sooner without the steps
    from hetero_iac.render.device import Rendered


class Backend(Protocol):
    def render(self, plan: Plan, node: Node, rendered: "Rendered") -> None:
        """Add the host's files and steps. This is only called on a plan without errors."""

    def refusals(self, plan: Plan, node: Node) -> Iterator[Refusal]:
        """What it cannot express, beyond what its catalog entry says. The plan may have errors."""


def backend(kind: HypervisorKind) -> Backend:
    return cast(Backend, backend_module(__name__, kind))
