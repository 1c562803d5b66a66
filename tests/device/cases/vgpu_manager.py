"""NVIDIA's kernel module gives its version in sysfs, as every module with MODULE_VERSION does."""

from hetero_iac.device.steps.vgpu_manager import VgpuManagerTakesGuests
from tests.device.cases import Case

VERSION = "/sys/module/nvidia/version"

CASES = [
    Case(
        VgpuManagerTakesGuests("553.24", [535, 580]),
        "the vGPU Manager is 580.95.02, on which a guest's driver 553.24 does not load",
        files={VERSION: "580.95.02\n"},
        appear={VERSION: "570.158.01\n"},
    )
]
