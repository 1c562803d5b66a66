"""Which GPUs, other than NVIDIA's, get a driver, and how its versions are numbered."""

from msgspec import Struct

from hetero_iac.plan.model import Gpus, Node


class Driver(Struct, frozen=True):
    branches: range
    """The numbers that the driver's versions start with."""
    example: str


# Its version is that of the Linux which it was taken from. AMD's releases count from 30.
AMDGPU = Driver(range(5, 20), "6.16.13")
HABANALABS = Driver(range(1, 3), "1.22.0")
_BY_MAKER = {"amd.com": AMDGPU, "habana.ai": HABANALABS}


def driver_of(node: Node, gpus: Gpus) -> Driver | None:
    """A hypervisor's drivers are the site's, and so are those of AMD's graphics boards."""
    if node.hypervisor or gpus.model.graphics:
        return None
    return _BY_MAKER.get(gpus.model.resource.partition("/")[0])
