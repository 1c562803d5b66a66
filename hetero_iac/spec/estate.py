"""The spec as a whole."""

from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from hetero_iac.catalog import inherit
from hetero_iac.catalog.compute import FpgaModel
from hetero_iac.catalog.gpus import Edition, GpuModel
from hetero_iac.catalog.models import DpuModel, ServerModel, SwitchModel
from hetero_iac.diagnostics import quoted
from hetero_iac.spec.accelerators import NvlinkDomain
from hetero_iac.spec.access import Access, Reachable
from hetero_iac.spec.desktops import DesktopPin, DesktopPool, VgpuProfile
from hetero_iac.spec.dpus import DpuProfile
from hetero_iac.spec.fabric import Fabric, Snippet, Version
from hetero_iac.spec.nodes import NodeGroup, Rack
from hetero_iac.spec.queues import ObjectName, Queue, QueueName, Scheduler, Workload
from hetero_iac.spec.waivers import Waiver
from hetero_iac.values.base import (
    BadValueError,
    Choice,
    Model,
    OnDemand,
    OneOrMore,
    Parsed,
    Text,
    doc,
    matching,
    scalar,
    text_of,
)
from hetero_iac.values.names import Name, NamePattern, Names, PortName
from hetero_iac.values.network import Asn, Host, Loopback, Mtu

FORMAT_VERSION = 1

ModelName = Annotated[
    str,
    scalar(
        matching(r"\w[\w .+-]{0,62}", "a model's name", 'use letters, digits, spaces and "._+-"')
    ),
]


def _format_version(value: object) -> int:
    if (text := text_of(value)) != str(FORMAT_VERSION):
        raise BadValueError(
            f"this release reads format version {FORMAT_VERSION}, not {quoted(text)}",
            f"write `version: {FORMAT_VERSION}`, or upgrade hetero-iac",
            rule="unsupported-version",
        )
    return FORMAT_VERSION


class State(Choice):
    ACTIVE = "active"
    MAINTENANCE = "maintenance"
    FAILED = "failed"


class DeviceFacts(Reachable):
    """Facts and pins for single devices. A pin may lie outside its pool."""

    address: Host | None = doc("On the management network.", default=None)
    serial: Text | None = doc("A new one has the device configured afresh.", default=None)
    state: State = doc("Drained in maintenance; never contacted if failed.", default=State.ACTIVE)
    model: Text | None = doc("In place of its group's or tier's.", default=None)
    mtu: Mtu | None = doc("In place of the fabric's.", default=None)
    rack: Name | None = doc("Where it stands.", default=None)
    asn: Asn | None = doc("Switches only.", default=None)
    loopback: Loopback | None = doc("Switches only.", default=None)
    version: Version | None = doc("Switches only.", default=None)
    failed_ports: OneOrMore[PortName] = doc(
        "Switches only: dead cables, which no update waits for.", default=()
    )
    extra: Snippet | None = doc("Switches only: added to the tier's.", default=None)
    renamed_from: Names = doc(
        "The device's previous name, whose allocations it keeps. A range takes as many names.",
        default=(),
    )


class Catalog(Model):
    """The user's own hardware models."""

    switches: dict[ModelName, OnDemand[SwitchModel]] = doc("For a tier's `model`.", default={})
    servers: dict[ModelName, OnDemand[ServerModel]] = doc("For a node group's `model`.", default={})
    gpus: dict[ModelName, OnDemand[GpuModel]] = doc("For a `gpus` entry's `model`.", default={})
    fpgas: dict[ModelName, OnDemand[FpgaModel]] = doc("For an `fpgas` entry's `model`.", default={})
    dpus: dict[ModelName, OnDemand[DpuModel]] = doc("For a DPU profile's `model`.", default={})

    @field_validator("*", mode="before")
    @classmethod
    def _inherit(cls, entries: Any, info: ValidationInfo) -> Any:
        if not isinstance(entries, dict):
            return entries
        return {
            name: inherit(str(info.field_name), name, entry) if isinstance(entry, dict) else entry
            for name, entry in entries.items()
        }


class Spec(Model):
    """A hetero-iac spec."""

    version: Annotated[int, Parsed(_format_version, {"enum": [1, "1"]})] = doc("Of the format.")
    name: Name = doc("The estate's name.")
    renamed_from: Name | None = doc(
        "The estate's previous name. Its desktops keep their identities and disks.", default=None
    )
    # The next two are resolved before validation; they are here for editors and suggestions.
    include: OneOrMore[Text] = doc("Paths and globs, relative to the root file.", default=())
    extends: Text | None = doc("The root file of which this one is a variant.", default=None)
    access: Access = doc("How devices are reached.", default_factory=Access)
    racks: dict[NamePattern, Rack] = doc(
        "Checked where nodes name them. A key may be a range.", default={}
    )
    fabrics: dict[Name, Fabric] = doc("Leaf/spine networks.", default={})
    nodes: dict[Name, NodeGroup] = doc("Groups of like servers.", default={})
    nvlink_domains: dict[Name, OnDemand[NvlinkDomain]] = doc(
        "Scale-up domains that span nodes.", default={}
    )
    dpus: dict[Name, OnDemand[DpuProfile]] = doc("Profiles, named on `nics` entries.", default={})
    vgpu_profiles: dict[Name, OnDemand[VgpuProfile]] = doc("Ways to share a GPU.", default={})
    desktop_pools: dict[Name, OnDemand[DesktopPool]] = doc("Like desktops.", default={})
    licenses: dict[Edition, Annotated[int, Field(ge=0)]] | None = doc(
        "NVIDIA seats owned, by edition. Checked when present.", default=None
    )
    schedulers: dict[Name, OnDemand[Scheduler]] = doc("Volcano, Slurm or YARN.", default={})
    queues: dict[QueueName, OnDemand[Queue]] = doc("Quotas on a scheduler.", default={})
    workloads: dict[ObjectName, OnDemand[Workload]] = doc("Job shapes.", default={})
    devices: dict[NamePattern, OnDemand[DeviceFacts]] = doc(
        "Facts and pins. A key may be a range.", default={}
    )
    desktops: dict[Name, OnDemand[DesktopPin]] = doc("Pins for single desktops.", default={})
    catalog: Catalog = doc("Your own hardware models.", default_factory=Catalog)
    waivers: tuple[Waiver, ...] = doc("Findings that are accepted, and why.", default=())
