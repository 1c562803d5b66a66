"""The format of the catalog, built in or the user's own."""

import re
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from hetero_iac.catalog.features import DistroFeature
from hetero_iac.catalog.platform_names import NicModel, Os
from hetero_iac.values.base import (
    BadValueError,
    Choice,
    Count,
    Model,
    OnDemand,
    OneOrMore,
    Parsed,
    Text,
    doc,
    matching,
    scalar,
)
from hetero_iac.values.names import Interface, expand_names
from hetero_iac.values.quantities import BufferSize, Memory, PcieSlot, Power, Speed

Lanes = Annotated[int, Field(ge=1, le=8)]
PciAddress = Annotated[
    str,
    scalar(
        matching(
            r"(?i)[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]",
            "a PCI address",
            "write it like 0000:41:00.0",
        )
    ),
]
DriverVersion = Annotated[
    str,
    scalar(
        matching(r"\d{1,4}(\.\d{1,4}){0,3}", "a driver version", "write it like 570.158.01"),
        numeric=True,
    ),
]
ResourceName = Annotated[
    str,
    scalar(
        matching(r"[a-z0-9.-]+/[\w.-]+", "a Kubernetes resource name", "write it like amd.com/gpu")
    ),
]
Maker = Annotated[
    str,
    scalar(
        matching(r"\w[\w .&+-]{0,62}", "a maker's name", 'use letters, digits, spaces and "._&+-"')
    ),
]


class Entry(Model):
    name: Text = doc("The model's name, which is the entry's key.")
    extends: Text | None = doc("The catalog model whose keys this one inherits.", default=None)
    maker: Maker | None = doc("The company that makes the model, for `order.csv`.", default=None)
    source: Text | None = doc(
        "The source of the model's figures, such as a data sheet.", default=None
    )
    unverified: OneOrMore[Text] = doc(
        "The model's keys whose figures no public source confirms. They can only cause warnings.",
        default=(),
    )


class Split(Model):
    """A split is a breakout: a way to divide a cage into ports, with its restrictions."""

    ways: Lanes = doc("The number of ports into which the breakout splits one cage.")
    odd_cages_only: bool = doc("True if even cages cannot split this way.", default=False)
    disables_neighbour: bool = doc(
        "True if the breakout disables the other cage of its odd-even pair.", default=False
    )
    most_cages: Count | None = doc(
        "The number of cages that can split this way at once.", default=None
    )
    not_on: OneOrMore[Os] = doc(
        "The operating systems that cannot split a cage this way.", default=()
    )

    @property
    def restricted(self) -> bool:
        return self.odd_cages_only or self.disables_neighbour or self.most_cages is not None


BreakoutMode = Annotated[
    str,
    scalar(
        matching(
            r"[1248]x\d{1,6}G?(\[\d{1,6}G?(,\d{1,6}G?)*\])?",
            "a breakout mode",
            "write it as platform.json does, such as 2x200G[100G,50G]",
        )
    ),
]


class SonicCages(Model):
    """SONiC's platform.json has these entries for the cages. Lane numbers follow the wiring."""

    first_lanes: OneOrMore[Annotated[int, Field(ge=0)]] = doc(
        "The number that SONiC gives to the first lane of each cage.", min_length=1
    )
    step: Count | None = doc(
        "The step that continues `first_lanes` to the bank's last cage.", default=None
    )
    modes: OneOrMore[BreakoutMode] = doc(
        "The cages' breakout modes in SONiC, such as 2x400G[200G]."
    )
    eos_aliases: bool = doc(
        "True if ports' aliases are like Ethernet1/1, and not etp1.", default=False
    )

    def first_lane(self, index: int) -> int | None:
        """The first lane of the bank's cage `index`, which counts from 0."""
        beyond = index - len(self.first_lanes) + 1
        if beyond <= 0:
            return self.first_lanes[index]
        return self.step and self.first_lanes[-1] + beyond * self.step


class CageBank(Model):
    """A bank is a run of like cages. A port's speed is its lanes times one of `lane_speeds`."""

    count: Annotated[int, Field(ge=1, le=1024)] = doc("The number of cages in the run.")
    lanes: Lanes = doc("The number of lanes in each cage.")
    lane_speeds: OneOrMore[Speed] = doc("The speeds that one lane can run at.")
    splits: tuple[Split, ...] = doc(
        "The breakouts of a cage. Include `ways: 1` if the cage works whole.",
        default=(Split.model_construct(ways=1),),
    )
    service: bool = doc("True for a side port, which is never cabled automatically.", default=False)
    sonic: OnDemand[SonicCages] | None = doc(
        "The cages' entries in platform.json, without which SONiC cannot use them.", default=None
    )

    @model_validator(mode="after")
    def _splits_divide_lanes(self) -> Self:
        for split in self.splits:
            if self.lanes % split.ways:
                raise BadValueError(
                    f"{self.lanes} lanes do not split {split.ways} ways", key="splits"
                )
        return self


class SwitchModel(Entry):
    """A switch model describes a switch's ports, buffer, tables, size and power."""

    asic: Text | None = doc(
        "The switch's ASIC, such as Spectrum-4. Some QoS settings follow its family.", default=None
    )
    os: OneOrMore[Os] = doc(
        "The operating systems that the switch runs. `mlnx-os` or `nvos` makes it an "
        "InfiniBand switch."
    )
    cages: tuple[CageBank, ...] = doc(
        "The switch's runs of identical cages, in front-panel order.", min_length=1
    )
    most_ports: Count | None = doc(
        "The most ports that the ASIC has, however cages are split.", default=None
    )
    most_vrfs: Count | None = doc("The most VRFs that the switch holds.", default=None)
    most_routes: Count | None = doc(
        "The most IPv4 routes that the ASIC holds, in its default forwarding profile.", default=None
    )
    buffer: BufferSize | None = doc(
        "The size of the buffer pool that PFC headroom comes out of.", default=None
    )
    cell: BufferSize | None = doc(
        "The size of a cell, which is the unit in which the switch's buffer is allocated.",
        default=None,
    )
    delay_per_gbps: Annotated[int, Field(ge=0)] = doc(
        "The bytes in flight inside the ASIC, per Gb/s of port speed.", default=0
    )
    sonic_cable_lengths: OneOrMore[Count] = doc(
        "The cable lengths, in metres, for which SONiC's pg_profile_lookup.ini has PFC headroom.",
        default=(5, 40, 300),
    )
    adaptive_routing: OneOrMore[Speed] = doc(
        "The port speeds at which adaptive routing works.", default=()
    )
    flowlets: bool = doc(
        "True if the ASIC can move flowlets between the paths of an ECMP group.", default=False
    )
    mixed_lane_speeds: dict[Os, bool] = doc(
        "Whether the ports of one cage may run their lanes at different speeds, for each OS.",
        default={},
    )
    units: Count | None = doc("The switch's height in rack units.", default=None)
    power: Power | None = doc(
        "The switch's power, which is counted against its rack's.", default=None
    )

    @cached_property
    def infiniband(self) -> bool:
        return any(system.infiniband for system in self.os)


def _mig(value: object) -> dict[int | None, dict[str, int]]:
    """Counts by profile, under GPU indexes or under None for all GPUs."""
    if not isinstance(value, dict):
        raise BadValueError(
            "expected a mapping", "write it like {3g.40gb: 2}, or {0-3: {3g.40gb: 2}}"
        )
    by_index = any(isinstance(counts, dict) for counts in value.values())
    layouts: dict[int | None, dict[str, int]] = {}
    for key, counts in value.items() if by_index else [("", value)]:
        whole = isinstance(counts, dict) and all(
            re.fullmatch(r"\d{1,3}", str(n), re.ASCII) for n in counts.values()
        )
        if not whole or not re.fullmatch(r"(\d{1,2}(-\d{1,2})?(, ?|$))*", key, re.ASCII):
            raise BadValueError(
                "expected GPU indexes like 0-3, and a whole count for each profile", key=key
            )
        for index in map(int, expand_names(f"[{key}]")) if by_index else [None]:
            if index in layouts:
                raise BadValueError(f"GPU {index} has two layouts", key=key)
            layouts[index] = {name.lower(): int(n) for name, n in counts.items() if int(n)}
    return layouts


class SharingMode(Choice):
    TIME_SLICING = "time-slicing"


class GpuSharing(Model):
    """GPU sharing lets several Kubernetes pods take turns on each GPU."""

    mode: SharingMode = doc("The way in which pods share a GPU.", needs=())
    replicas: Annotated[int, Field(ge=2, le=1000)] = doc(
        "The number of pods that share each GPU. Quotas count these slices, and not whole GPUs.",
        needs=(),
    )


class GpuManager(Choice):
    GPU_OPERATOR = "gpu-operator"


class Boards(Model):
    """A `gpus` entry describes a node's GPU boards of one model."""

    model: Text = doc("The GPU boards' model, by its name in the catalog.", needs=())
    count: Annotated[int, Field(ge=1, le=64)] = doc(
        "The number of GPU boards, each of which may have several GPUs.", needs=(), default=1
    )
    mig: Annotated[dict[int | None, dict[str, int]], Parsed(_mig, {"type": "object"})] = doc(
        "The MIG instances by profile: for every GPU, or under indexes such as 0-3.",
        needs=(),
        default={},
    )
    driver: DriverVersion | None = doc(
        "The version of the host's GPU driver, or on a hypervisor of the vGPU Manager.",
        needs=DistroFeature.GPU_DRIVER,
        default=None,
    )
    sharing: OnDemand[GpuSharing] | None = doc(
        "The time-slicing by which several Kubernetes pods use each GPU.", needs=(), default=None
    )
    managed_by: GpuManager | None = doc(
        "The program that manages the GPUs. NVIDIA's GPU Operator installs the driver "
        "itself, and is given `mig` and `sharing`.",
        needs=(),
        default=None,
    )


class ComputeNic(Model):
    """A compute NIC carries the traffic of a server's GPUs, on one rail."""

    rdma: Interface | None = doc(
        "The NIC's RDMA device, such as mlx5_0. Default: the host looks it up.", default=None
    )
    pci: PciAddress = doc("The NIC's PCI address, which gives the interface its predictable name.")
    cage: Count | None = doc(
        "The number of the twin-port cage that the NIC shares with another. Default: its own.",
        default=None,
    )


class ServerModel(Entry):
    """A server model gives the figures that a node group inherits through its `model`."""

    cores: Count | None = doc("The number of physical cores in the server.", default=None)
    sockets: Count | None = doc("The number of CPU sockets in the server.", default=None)
    threads: Count | None = doc("The number of hardware threads of each CPU core.", default=None)
    gpu_sockets: OneOrMore[Annotated[int, Field(ge=0)]] = doc(
        "The socket that each GPU hangs from, counted from 0, in the order of their device files.",
        default=(),
    )
    memory: Memory | None = doc("The server's RAM.", default=None)
    gpus: OneOrMore[Boards] = doc("The GPU boards that the server comes with.", default=())
    double_width_slots: Count | None = doc(
        "The most double-width GPU boards that the server holds.", default=None
    )
    nics: tuple[ComputeNic, ...] = doc("The server's compute NICs, in rail order.", default=())
    pcie: PcieSlot | None = doc(
        "The generation and width of the PCIe slots of the server's GPUs and NICs.", default=None
    )
    nic_model: NicModel | None = doc("The model of the server's NICs.", default=None)
    nic_speed: Speed | None = doc(
        "The highest speed of a compute NIC, over all its ports.", default=None
    )
    nic_ports: Lanes = doc(
        "The most ports that a compute NIC can be split into, one for each plane.", default=1
    )
    nic_lanes: Lanes | None = doc(
        "The number of lanes of a compute NIC at full speed.", default=None
    )
    storage_ports: Count | None = doc(
        "The number of network ports that the server comes with, beside its compute NICs.",
        default=None,
    )
    dpus: Count | None = doc(
        "The number of BlueField-3 cards that the server's `storage_ports` are on.", default=None
    )
    units: Count | None = doc("The server's height in rack units.", default=None)
    power: Power | None = doc("The server's peak power.", default=None)

    @model_validator(mode="after")
    def _gpus_are_on_its_sockets(self) -> Self:
        if self.gpu_sockets and max(self.gpu_sockets) >= (self.sockets or 0):
            message = f"the server has no socket {max(self.gpu_sockets)}"
            raise BadValueError(message, "give `sockets`, which count from 0", key="gpu_sockets")
        return self


Generation = Annotated[int, Field(ge=2, le=3)]


class DpuModel(Entry):
    """A DPU model describes one BlueField card."""

    generation: Generation = doc("The card's BlueField generation.", default=3)
    ports: Annotated[int, Field(ge=1, le=2)] = doc("The number of network ports on the DPU.")
    speed: Speed = doc("The speed of each port.")
    lane_speeds: OneOrMore[Speed] = doc("The speeds that one lane of a port can run at.")
    pcie: PcieSlot | None = doc("The card's own PCIe link to its host.", default=None)
    supernic: bool = doc("True if the card ships in `nic` mode.", default=False)
    cores: Count | None = doc("The number of Arm cores on the DPU.", default=None)
    memory: Memory | None = doc("The memory of the DPU's Arm cores.", default=None)
    crypto: bool = doc("False if the part number has cryptography disabled.", default=True)

    @property
    def pci(self) -> str:
        return {2: "15b3:a2d6", 3: "15b3:a2dc"}[self.generation]
