"""The format of GPU boards, and of the ways to share them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hetero_iac.catalog.models import Entry, ResourceName
from hetero_iac.values.base import (
    BadValueError,
    Choice,
    Count,
    Model,
    OnDemand,
    OneOrMore,
    Text,
    doc,
    fold,
    matching,
    scalar,
)
from hetero_iac.values.quantities import Memory, Power, Resolution

PciId = Annotated[
    str, scalar(matching(r"[0-9a-f]{4}:[0-9a-f]{4}", "a PCI id", "write it like 10de:26b9"))
]
TypeName = Annotated[
    str,
    scalar(matching(r"\w[\w .-]{0,62}", "a vGPU type's name", "write it like A16-4Q"), "A16-4Q"),
]
Link = Annotated[
    str,
    scalar(
        matching(
            r"NVLink-[1-5]|Infinity-Fabric(-4)?|Gaudi-[23]-Ethernet",
            "an interconnect",
            "use NVLink-1 to NVLink-5, Infinity-Fabric, Infinity-Fabric-4, Gaudi-2-Ethernet "
            "or Gaudi-3-Ethernet",
        )
    ),
]
Series = Annotated[str, scalar(matching(r"[QBAC]", "a series", "use Q, B, A or C"))]
Gigabytes = Annotated[int, Field(ge=0, le=1024)]
PerGpu = Annotated[int, Field(ge=1, le=64)]


class Mode(Choice):
    """How a desktop gets its graphics."""

    SOFTWARE = "software"
    SHARED = "shared"
    VGPU = "vgpu"
    SRIOV = "sriov"
    PASSTHROUGH = "passthrough"

    @classmethod
    def parse(cls, value: object) -> Self:
        if isinstance(value, str) and fold(value).replace("-", "") == "remotefx":
            raise BadValueError(
                "RemoteFX vGPU is withdrawn: Microsoft removed it from Windows in April 2021",
                "on Hyper-V use `sriov` (GPU-P) or `passthrough` (DDA)",
                rule="mode-not-supported",
            )
        return super().parse(value)


class Mechanism(Choice):
    """What carries a board's vGPUs."""

    MDEV = "mdev"
    VF = "vf"
    LEGACY = "legacy"
    GVT = "gvt"


class SriovDriver(Choice):
    GIM = "gim"
    XPUM = "xpum"
    GPU_P = "gpu-p"
    SYSFS = "sysfs"


class Edition(Choice):
    VPC = "vpc"
    VWS = "vws"
    VAPPS = "vapps"
    AI_ENTERPRISE = "ai-enterprise"

    @property
    def brand(self) -> str:
        return {"vpc": "vPC", "vws": "vWS", "vapps": "vApps"}.get(self, "AI Enterprise")


class CollectiveLibrary(Choice):
    NCCL = "nccl"
    RCCL = "rccl"
    HCCL = "hccl"


_LIBRARY_BY_MAKER = {"amd.com": CollectiveLibrary.RCCL, "habana.ai": CollectiveLibrary.HCCL}


class Displays(Model):
    """A vGPU type drives displays up to these limits."""

    heads: Count = doc("The most monitors that the vGPU type drives at once.")
    resolution: Resolution = doc("The highest resolution of a single display.")
    pixels: Annotated[int, Field(ge=1)] | None = doc(
        "The most pixels that the vGPU type drives over all its displays.", default=None
    )
    unverified: bool = doc("True if no public source confirms these display limits.", default=False)


class NamedType(Model):
    """A named vGPU type lies outside NVIDIA's scheme of sizes and series."""

    memory: Memory = doc("The size of the vGPU type's frame buffer.")
    most: PerGpu = doc("The most vGPUs of this type on one GPU.")
    displays: Displays = doc("The limits on the displays that the vGPU type drives.")
    aperture: Memory | None = doc(
        "The type's part of the graphics aperture, under GVT-g.", default=None
    )
    unverified: bool = doc(
        "True if no public source confirms this type's memory size or count.", default=False
    )


class MigProfile(Model):
    """The places of one size of instance, in memory slices."""

    id: int | None = doc("The driver's id of the profile, if that is not its key.", default=None)
    size: Count
    starts: tuple[int, ...]
    most: PerGpu | None = None
    memory: Gigabytes | None = doc(
        "The instance's memory, where several vGPUs can share it.", default=None
    )


class Vgpu(Model):
    """A GPU's vGPU types follow from these series and sizes."""

    prefix: TypeName | None = doc(
        "The text that the names of the GPU's vGPU types start with, such as NVIDIA A16.",
        default=None,
    )
    mechanism: Mechanism = doc(
        "The mechanism that carries a vGPU: mdev on the GPU, an SR-IOV virtual function, "
        "the GRID K driver or GVT-g."
    )
    series: dict[Series, dict[Gigabytes, PerGpu]] = doc(
        "The most vGPUs on a GPU, by series and size in GB. Size 0 is 512 MB.", default={}
    )
    mixed_sizes: bool = doc("True if the GPU has a mixed-size mode.", default=False)
    starts: dict[Gigabytes, tuple[Gigabytes, ...]] = doc(
        "The positions at which a vGPU can start in mixed-size mode, for the sizes that "
        "cannot start at every even division.",
        default={},
    )
    last_branch: Annotated[int, Field(ge=1)] | None = doc(
        "The last branch of the vGPU Manager that runs the board, such as 535.", default=None
    )
    small_displays: bool = doc("True if Q types stop at 5K, as on Maxwell.", default=False)
    mig: dict[Text, Text] = doc(
        "The geometry in mig.yaml of each MIG-backed suffix, such as 1-10C.", default={}
    )
    types: dict[TypeName, NamedType] = doc("The vGPU types outside `series`, by name.", default={})
    unverified: OneOrMore[Text] = doc(
        "The suffixes or series whose counts no public source confirms.", default=()
    )

    @model_validator(mode="after")
    def _named(self) -> Self:
        if (self.series or self.mig) and not self.prefix:
            raise BadValueError("`series` and `mig` need a `prefix`")
        return self


class Sriov(Model):
    """SR-IOV divides a GPU into virtual functions, each of which one desktop gets."""

    driver: SriovDriver = doc(
        "The driver that makes the SR-IOV virtual functions: AMD's, Intel's or Hyper-V's, "
        "or sriov_numvfs in sysfs."
    )
    most: PerGpu = doc("The most virtual functions on one GPU.")
    memory: dict[PerGpu, Memory] = doc(
        "The memory of each virtual function, by the number of functions on the GPU. "
        "Default: any number, in equal parts.",
        default={},
    )


class GpuModel(Entry):
    """A GPU model describes one board, and the ways in which it can be shared."""

    aliases: OneOrMore[Text] = doc(
        "The other names by which a spec may call the GPU board.", default=()
    )
    architecture: Text | None = doc(
        "The GPU's architecture, such as Ampere. It decides which drivers suit.", default=None
    )
    pci: OneOrMore[PciId] = doc("The GPU's PCI vendor and device ids.", default=())
    subsystems: OneOrMore[Text] = doc(
        "The PCI subsystem ids, where other boards share the device id.", default=()
    )
    gpus: Annotated[int, Field(ge=1, le=8)] = doc("The number of GPUs on one board.", default=1)
    memory: Memory = doc("The memory of each GPU.")
    power: Power | None = doc("The power of the whole board.", default=None)
    double_width: bool = doc(
        "True if the board is known to take one of a server's `double_width_slots`.", default=False
    )
    resource: ResourceName = doc(
        "The resource name that the GPU's device plugin advertises.", default="nvidia.com/gpu"
    )
    render_nodes: Count = doc(
        "The number of /dev/dri/renderD files that each GPU takes, one for each of its possible "
        "partitions.",
        default=1,
    )
    graphics: bool = doc("False if the GPU only computes, and does no graphics.", default=True)
    licensed: bool = doc("True if guests take an NVIDIA licence.", default=False)
    vgpu: OnDemand[Vgpu] | None = doc("The GPU's vGPU types, if it has any.", default=None)
    sriov: OnDemand[Sriov] | None = doc(
        "The GPU's SR-IOV virtual functions, for the mode `sriov`.", default=None
    )
    mig: dict[Text, Text] = doc("The geometry in mig.yaml of each MIG profile.", default={})
    interconnect: Link | None = doc(
        "The GPU's link to the server's other GPUs, such as NVLink. Default: PCIe.", default=None
    )
    multi_node: bool = doc("True if the GPU's NVLink leaves the server.", default=False)

    @property
    def is_instinct(self) -> bool:
        """True for AMD's compute GPUs."""
        return self.resource.startswith("amd.com/") and not self.graphics

    @property
    def collective_library(self) -> CollectiveLibrary:
        return _LIBRARY_BY_MAKER.get(self.resource.partition("/")[0], CollectiveLibrary.NCCL)

    @property
    def is_nvidia(self) -> bool:
        return self.resource.startswith("nvidia.com/")
