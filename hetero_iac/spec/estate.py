"""The spec as a whole."""

from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from hetero_iac.catalog import inherit
from hetero_iac.catalog.compute import FpgaModel
from hetero_iac.catalog.features import SwitchFeature
from hetero_iac.catalog.gpus import Edition, GpuModel
from hetero_iac.catalog.models import DpuModel, ServerModel, SwitchModel
from hetero_iac.diagnostics import quoted
from hetero_iac.spec.accelerators import NvlinkDomain
from hetero_iac.spec.access import Access, Reachable
from hetero_iac.spec.accounts import Account
from hetero_iac.spec.desktops import DesktopPin, DesktopPool, VgpuProfile
from hetero_iac.spec.dpus import DpuProfile
from hetero_iac.spec.fabric import Fabric, Version
from hetero_iac.spec.gateways import Gateway
from hetero_iac.spec.infiniband import Guid
from hetero_iac.spec.management import InventoryRow, Management
from hetero_iac.spec.networks import NamedNetwork
from hetero_iac.spec.nodes import NodeGroup, Rack
from hetero_iac.spec.prices import Prices
from hetero_iac.spec.queue_settings import AccountName
from hetero_iac.spec.queues import ObjectName, Queue, QueueName, Scheduler, Workload
from hetero_iac.spec.snippets import Snippet
from hetero_iac.spec.tenants import MAX_TENANTS, Tenant
from hetero_iac.spec.waivers import Waiver
from hetero_iac.values.base import (
    BadValueError,
    Choice,
    Model,
    OnDemand,
    OneOrMore,
    Parsed,
    Shorthand,
    Text,
    doc,
    matching,
    scalar,
    text_of,
)
from hetero_iac.values.names import Name, NamePattern, Names, PortName
from hetero_iac.values.network import Asn, Host, Loopback, Mtu, PortMac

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
    """A `devices` entry has facts and pins for single devices. A pin may lie outside its pool."""

    address: Host | None = doc(
        "The device's address on the management network.", needs=(), default=None
    )
    mac: PortMac | None = doc(
        "The MAC address of the device's management port, by which DHCP knows it.",
        needs=(),
        default=None,
    )
    bmc_address: Host | None = doc(
        "The address of the device's BMC, in place of one from the management subnet.",
        needs=(),
        default=None,
    )
    bmc_mac: PortMac | None = doc("The MAC address of the device's BMC.", needs=(), default=None)
    serial: Text | None = doc(
        "The device's serial number. A new one has the device configured afresh.",
        needs=(),
        default=None,
    )
    state: State = doc(
        "The device's state. It is drained in `maintenance`, and never contacted if it "
        "has `failed`.",
        needs={State.MAINTENANCE: (SwitchFeature.DRAIN,)},
        default=State.ACTIVE,
    )
    model: Text | None = doc(
        "The device's model, in place of its group's or tier's.", needs=(), default=None
    )
    mtu: Mtu | None = doc("The device's MTU, in place of the fabric's.", needs=(), default=None)
    rack: Name | None = doc("The rack that the device stands in.", needs=(), default=None)
    asn: Asn | None = doc(
        "The AS number of a switch, or of a host that speaks BGP, in place of one from the pool.",
        needs=(),
        default=None,
    )
    loopback: Loopback | None = doc(
        "A switch's loopback address, in place of one from the pool.", needs=(), default=None
    )
    version: Version | None = doc(
        "The version of a switch's OS, in place of its tier's.", needs=(), default=None
    )
    failed_ports: OneOrMore[PortName] = doc(
        "A switch's ports with dead cables, which no update waits for.", needs=(), default=()
    )
    guids: OneOrMore[Guid] = doc(
        "The GUIDs of a node's InfiniBand ports, for its tenant's partition. "
        "Default: the node is asked.",
        needs=(),
        default=(),
    )
    extra: Snippet | None = doc(
        "A switch's own configuration, which is added to its tier's `extra`.",
        needs=SwitchFeature.EXTRA,
        default=None,
    )
    renamed_from: Names = doc(
        "The device's previous name, whose allocations it keeps. A range takes as many names.",
        needs=(),
        default=(),
    )


class Catalog(Model):
    """A spec's catalog adds your own hardware models to the built-in ones."""

    needs_no_features = True

    switches: dict[ModelName, OnDemand[SwitchModel]] = doc(
        "Your own switch models, for a tier's `model`.", default={}
    )
    servers: dict[ModelName, OnDemand[ServerModel]] = doc(
        "Your own server models, for a node group's `model`.", default={}
    )
    gpus: dict[ModelName, OnDemand[GpuModel]] = doc(
        "Your own GPU boards, for the `model` of a `gpus` entry.", default={}
    )
    fpgas: dict[ModelName, OnDemand[FpgaModel]] = doc(
        "Your own FPGA and media cards, for the `model` of an `fpgas` entry.", default={}
    )
    dpus: dict[ModelName, OnDemand[DpuModel]] = doc(
        "Your own DPU models, for a DPU profile's `model`.", default={}
    )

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
    """A hetero-iac spec describes one estate: its fabrics, nodes, desktops and schedulers."""

    version: Annotated[int, Parsed(_format_version, {"enum": [1, "1"]})] = doc(
        "The version of the spec's format.", needs=()
    )
    name: Name = doc("The estate's name.", needs=())
    renamed_from: Name | None = doc(
        "The estate's previous name. Its desktops keep their identities and disks.",
        needs=(),
        default=None,
    )
    # The next two are resolved before validation; they are here for editors and suggestions.
    include: OneOrMore[Text] = doc(
        "The spec's further files, as paths and globs, relative to the root file.",
        needs=(),
        default=(),
    )
    extends: Text | None = doc(
        "The root file of which this one is a variant.", needs=(), default=None
    )
    access: Access = doc(
        "The login and the route by which the estate's devices are reached.",
        needs=(),
        default_factory=Access,
    )
    management: OnDemand[Management] | None = doc(
        "The out-of-band network, on which devices get their addresses and first boot.",
        needs=(),
        default=None,
    )
    racks: dict[NamePattern, OnDemand[Rack]] = doc(
        "The racks, whose space and power are checked. A key may be a range of names.",
        needs=(),
        default={},
    )
    fabrics: dict[Name, Fabric] = doc(
        "The leaf/spine (Clos) networks, by name.", needs=(), default={}
    )
    nodes: dict[Name, NodeGroup] = doc(
        "The groups of identical servers, by name.", needs=(), default={}
    )
    networks: dict[Name, OnDemand[NamedNetwork]] = doc(
        "The subnets on VLANs, which hosts' bonds and desktop pools name.", needs=(), default={}
    )
    tenants: dict[Name, OnDemand[Tenant]] = doc(
        "The tenants, which are sets of hosts that every fabric keeps apart: by a VRF and "
        "EVPN on Ethernet, and by a partition on InfiniBand.",
        needs=SwitchFeature.EVPN,
        default={},
        max_length=MAX_TENANTS,
    )
    nvlink_domains: dict[Name, OnDemand[NvlinkDomain]] = doc(
        "The scale-up domains that join the GPUs of several nodes, such as NVL72 racks.",
        needs=(),
        default={},
    )
    dpus: dict[Name, OnDemand[DpuProfile]] = doc(
        "The profiles of BlueField DPUs and SuperNICs, which `nics` entries name.",
        needs=(),
        default={},
    )
    vgpu_profiles: dict[Name, OnDemand[VgpuProfile]] = doc(
        "The ways to give desktops graphics, such as vGPU, SR-IOV or passthrough. A "
        "desktop pool names one as its `profile`.",
        needs=(),
        default={},
    )
    desktop_pools: dict[Name, OnDemand[DesktopPool]] = doc(
        "The pools of identical virtual desktops, by name.", needs=(), default={}
    )
    gateways: dict[Name, OnDemand[Gateway]] = doc(
        "The remote desktop gateways, which desktop pools name.", needs=(), default={}
    )
    licenses: dict[Edition, Annotated[int, Field(ge=0)]] | None = doc(
        "The NVIDIA licences that you own, by edition. They are checked if given.",
        needs=(),
        default=None,
    )
    schedulers: dict[Name, OnDemand[Scheduler]] = doc(
        "The batch schedulers, each with the node groups that it owns.", needs=(), default={}
    )
    queues: dict[QueueName, OnDemand[Queue]] = doc(
        "The queues, each with its quotas on one scheduler.", needs=(), default={}
    )
    accounts: dict[AccountName, OnDemand[Account]] = doc(
        "The schedulers' accounts, with their users, fair shares and limits.", needs=(), default={}
    )
    workloads: dict[ObjectName, OnDemand[Workload]] = doc(
        "The shapes of jobs, which are checked against their queues.", needs=(), default={}
    )
    devices: dict[NamePattern, OnDemand[DeviceFacts]] = doc(
        "The facts and pinned values of single devices, by name. A key may be a range of names.",
        needs=(),
        default={},
    )
    # By now a file's name has been replaced with its rows.
    inventory: Annotated[tuple[OnDemand[InventoryRow], ...], Shorthand(lambda rows: rows)] = doc(
        "A CSV file of MAC addresses, serial numbers and addresses, such as a shipping list or "
        "NetBox's device export. What `devices` says of a device comes first.",
        needs=(),
        default=(),
    )
    desktops: dict[Name, OnDemand[DesktopPin]] = doc(
        "The pinned user, host or identity of single desktops, by name.", needs=(), default={}
    )
    prices: OnDemand[Prices] | None = doc(
        "Your prices, with which `order.csv` has costs and `diff` gives the cost of a change.",
        needs=(),
        default=None,
    )
    catalog: OnDemand[Catalog] = doc(
        "Your own hardware models, which are added to the built-in catalog.",
        needs=(),
        default_factory=Catalog.model_construct,
    )
    waivers: tuple[OnDemand[Waiver], ...] = doc(
        "The findings of rules that you accept, each with its reason.", needs=(), default=()
    )
