"""NIC back ends: one module for each entry of the catalog, named for it."""

from collections.abc import Sequence
from typing import Protocol, cast

from hetero_iac.catalog.platform_names import NicModel
from hetero_iac.device.step_list import StepList
from hetero_iac.plan.model import Link, Plan, PlannedFabric
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.backends import backend_module


class Backend(Protocol):
    """What a NIC needs beyond the addresses, routes and MTU that the kernel sets on any."""

    def add_port_qos(
        self,
        steps: StepList,
        fabric: PlannedFabric,
        port: str,
        metres: float,
        profile: Profile | None,
    ) -> None:
        """Add DSCP trust, PFC and ETS, where the physical port is: on the host, or on its DPU."""

    def add_roce(self, steps: StepList, fabric: PlannedFabric, interface: str) -> None:
        """Add the host's RDMA settings for an interface on a RoCE fabric."""

    def add_own_routes(self, steps: StepList, plan: Plan, links: Sequence[Link]) -> None:
        """Tell the NICs of one host their routes. Only those with `own-routes` have this."""


def backend(model: NicModel) -> Backend:
    return cast(Backend, backend_module(__name__, model))
