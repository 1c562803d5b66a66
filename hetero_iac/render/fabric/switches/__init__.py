"""Switch back ends: one module for each OS, named for it, as is its driver."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol, cast

from hetero_iac.catalog.platform_names import Os
from hetero_iac.render.backends import Refusal, backend_module
from hetero_iac.render.fabric.switches.intent import Intent

if TYPE_CHECKING:  # `validate` starts sooner without the steps
    from hetero_iac.render.device import Rendered


class Backend(Protocol):
    def render(self, intent: Intent) -> "Rendered":
        """The switch's files. Only called on a plan without errors."""

    def refusals(self, intent: Intent) -> Iterator[Refusal]:
        """What the OS cannot express. Called on every switch of any plan, so it is cheap."""

    def collisions(self, intent: Intent) -> Iterator[Refusal]:
        """The faults of the switch's `extra` snippets. The plan may have other errors."""


def backend(os: Os) -> Backend:
    return cast(Backend, backend_module(__name__, os))
