"""For each switch OS, a module with its first-boot script and its out-of-band configuration."""

from collections.abc import Iterator
from typing import Protocol, cast

from hetero_iac.catalog.platform_names import Os
from hetero_iac.plan.model import ManagementSwitch
from hetero_iac.render.backends import Refusal, backend_module
from hetero_iac.render.device import Rendered
from hetero_iac.render.management.switches.intent import Bridging, FirstBoot


class Backend(Protocol):
    def first_boot(self, boot: FirstBoot) -> str:
        """The first-boot script. This is called only for an OS whose entry has `zero_touch`."""

    def render(self, bridging: Bridging) -> Rendered:
        """This and `refusals` are called only for an OS with the feature `management-switch`."""

    def refusals(self, switch: ManagementSwitch) -> Iterator[Refusal]:
        """What the OS cannot express."""


def backend(os: Os) -> Backend:
    return cast(Backend, backend_module(__name__, os))
