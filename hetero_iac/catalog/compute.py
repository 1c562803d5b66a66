"""The format of FPGAs, of the links between GPUs, and of workloads' engines."""

from typing import Annotated

from hetero_iac.catalog.gpus import PciId
from hetero_iac.catalog.models import Entry, ResourceName
from hetero_iac.values.base import Choice, Count, Model, OneOrMore, Text, doc, matching, scalar
from hetero_iac.values.quantities import Power

Shell = Annotated[
    str,
    scalar(matching(r"\w{1,60}", "a shell's name", "write it like xilinx_u50_gen3x16_xdma_base_5")),
]


class FpgaModel(Entry):
    aliases: OneOrMore[Text] = doc("Other names for the card.", default=())
    pci: OneOrMore[PciId] = doc("The PCI ids of the card's management function.", default=())
    factory_pci: PciId | None = doc(
        "The PCI id that the card shows before it has any shell.", default=None
    )
    power: Power | None = doc("The card's power.", default=None)
    shell_prefix: Shell | None = doc(
        "What the names of the card's shells start with. Without it, the card takes none.",
        default=None,
    )
    shell: Shell | None = doc("The card's usual shell.", default=None)
    two_stage: bool = doc(
        "True if the shell is loaded at each boot, on a flashed base.", default=False
    )
    resource: ResourceName | None = doc(
        "The device plugin's name for the card, if that does not follow from the shell.",
        default=None,
    )
    needs_acs: bool = doc(
        "True if the card needs PCIe ACS on, which rules GPUDirect out.", default=False
    )


class Interconnect(Model):
    """What joins the GPUs of a server."""

    source: Text
    bandwidth: Count = doc("The GB/s from one GPU to the others, both ways together.")
    most_gpus: Count
    switched_from: Count | None = doc(
        "The number of GPUs from which a server has NVSwitches.", default=None
    )
    links_per_peer_fixed: bool = doc("True for a mesh whose unused links stay idle.", default=False)
    subnet_manager: bool = doc("True if the NVSwitches need nvlsm.", default=False)


class DomainKind(Choice):
    NVL72 = "nvl72"
    NVL36 = "nvl36"
    NVL36X2 = "nvl36x2"
    UALINK = "ualink"


class DomainFacts(Model):
    """A kind of multi-node scale-up domain."""

    title: Text
    source: Text
    gpus: Count
    nodes: Count | None = None
    racks: Count | None = None
    bandwidth: Count | None = doc("The GB/s of one GPU, both ways together.", default=None)
    deployable: bool = True


class Engine(Choice):
    SPARK = "spark"
    FLINK = "flink"
    TRITON = "triton"
    JOB = "job"
