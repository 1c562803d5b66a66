"""Any maker's NIC. It declares no feature, so it is only ever on plain Ethernet."""

from hetero_iac.device.step_list import StepList
from hetero_iac.plan.model import PlannedFabric
from hetero_iac.plan.model.dpus import Profile


def add_port_qos(
    steps: StepList, fabric: PlannedFabric, port: str, metres: float, profile: Profile | None
) -> None:
    """A fabric with traffic classes is refused, so there is nothing to set."""


def add_roce(steps: StepList, fabric: PlannedFabric, interface: str) -> None:
    """A RoCE fabric is refused, so there is nothing to set."""
