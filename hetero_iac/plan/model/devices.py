"""Switches, nodes and DPUs, as planned."""

from collections.abc import Hashable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from hetero_iac.catalog import hypervisor_platform
from hetero_iac.catalog.compute import FpgaModel, FpgaRuntime, opae_resource
from hetero_iac.catalog.gpus import GpuModel
from hetero_iac.catalog.models import DpuModel, GpuManager, GpuSharing, ServerModel, SwitchModel
from hetero_iac.catalog.platform_names import NicModel, Os
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.front_panel import Panel, Port
from hetero_iac.plan.model.position import Position, Role
from hetero_iac.spec.accelerators import Fpgas
from hetero_iac.spec.access import Access
from hetero_iac.spec.estate import State
from hetero_iac.spec.hypervisors import Hypervisor
from hetero_iac.spec.snippets import Snippet
from hetero_iac.values.quantities import PcieLink


class Device(Struct, frozen=True, kw_only=True):
    name: str
    role: Role
    origin: Origin
    access: Access
    address: str
    """The device is reached at this address on the management network."""
    managed: bool
    state: State
    serial: str | None
    mac: str | None = None
    """The management port has this MAC address, if the spec says."""
    bmc_mac: str | None = None
    bmc_address: str | None = None
    renamed_from: str | None
    """The device's previous name, for as long as the spec gives it."""
    pins: Mapping[str, Origin]
    """Each key of the device's `devices` entry stands at this place in the spec."""

    @property
    def contacted(self) -> bool:
        return self.managed and self.state is not State.FAILED

    def origin_of(self, key: str) -> Origin:
        return self.pins.get(key, self.origin)


class Extra(NamedTuple):
    snippet: Snippet
    origin: Origin


class End(Struct, frozen=True):
    device: str
    port: str
    position: Port | None = None
    """A switch's end has this position on its front panel."""
    lanes: frozenset[int] | None = None
    """The lane counts at which this end can run the link's speed, if they are known."""

    @property
    def device_and_port(self) -> tuple[str, str]:
        return self.device, self.port


class Switch(Device, frozen=True, kw_only=True):
    fabric: str
    panel: Panel
    version: str | None
    mtu: int
    position: Position
    reserved: frozenset[int]
    extras: tuple[Extra, ...]
    rack: str | None
    asn: int | None
    loopback: int | None
    failed_ports: Mapping[str, list[Port]]
    """Each failed port's name, as typed, maps to the ports that it can mean."""

    @property
    def model(self) -> SwitchModel:
        return self.panel.model

    @property
    def os(self) -> Os:
        return self.panel.os

    @property
    def pod(self) -> tuple[str, int, int | None]:
        """A key that tells the switch's pod from all others. A plane's cores count as one pod."""
        return self.fabric, self.position.plane, self.position.pod

    @property
    def asn_group(self) -> Hashable:
        """A pod's spines share an AS, and so do the cores: BGP then refuses paths that zigzag.

        A leaf has an AS of its own, and None here.
        """
        return None if self.role is Role.LEAF else (self.role, self.pod)

    def origin_of(self, key: str) -> Origin:
        return self.pins.get(key, (*self.origin, key))

    def end(self, port: Port, speed: int) -> End:
        name, lanes = self.panel.name_and_lanes(port, speed)
        return End(self.name, name, port, lanes)


class Nic(Struct, frozen=True):
    """A host's interface on a fabric. With planes, it is one port of a NIC."""

    host: str
    interface: str
    fabric: str
    position: int
    """The position counts the host's ports on this fabric, from 0 and NIC by NIC."""
    speed: int
    rdma: str | None
    device: str
    port: str
    """The cable ends at `device` and `port`: the interface itself, or a DPU's port."""
    max_speed: int | None
    lanes: frozenset[int] | None
    """The NIC runs its speed at these lane counts, if they are known."""
    unverified: frozenset[str]
    """Those of "speed" and "lanes" that rest on an unverified figure."""
    origin: Origin
    model: NicModel
    profile: str | None = None
    """The profile of the DPU or SuperNIC that the port is on."""
    plane: int = 0
    rail: int = 0

    @property
    def host_and_interface(self) -> tuple[str, str]:
        return self.host, self.interface


class Gpus(NamedTuple):
    model: GpuModel
    boards: int
    driver: str | None
    mig: Mapping[int, Mapping[str, int]]
    """Instances by profile, for the GPUs that have any."""
    sharing: GpuSharing | None = None
    managed_by: GpuManager | None = None

    @property
    def total(self) -> int:
        return self.boards * self.model.gpus


class CpuLayout(NamedTuple):
    sockets: int | None = None
    threads: int | None = None
    gpu_sockets: tuple[int, ...] = ()
    """The socket of each of the node's GPUs, if they are known."""


_UNKNOWN_CPUS = CpuLayout()
_HUGE_PAGES_OF_THE_SDK = 96


class FpgaCards(NamedTuple):
    model: FpgaModel
    spec: Fpgas

    @property
    def shell(self) -> str | None:
        return self.spec.shell or self.model.shell

    @property
    def devices(self) -> int:
        return self.spec.count * self.model.devices

    @property
    def schedulable(self) -> int:
        """How many of `resource` the cards are."""
        return self.spec.count if self.model.scheduled_by_card else self.devices

    @property
    def resource(self) -> str:
        if stated := self.spec.resource or self.model.resource:
            return stated
        if self.model.runtime is FpgaRuntime.OPAE:
            bitstream = self.spec.bitstream
            return opae_resource(self.shell or "", bitstream.afu if bitstream else None)
        return f"amd.com/{self.shell}-0"  # a shell and a timestamp, which is now 0


class Node(Device, frozen=True, kw_only=True):
    group: str
    model: ServerModel | None
    cores: int | None
    cpus: CpuLayout = _UNKNOWN_CPUS
    memory: int | None
    gpus: tuple[Gpus, ...]
    fpgas: tuple[FpgaCards, ...]
    pcie: PcieLink | None
    units: int | None
    power: int | None
    unverified: frozenset[str]
    """These fields rest on an unverified figure in the catalog."""
    mtu: int | None
    """A node's own MTU takes the place of its fabrics'."""
    guids: tuple[str, ...]
    """The GUIDs that the spec gives for the node's InfiniBand ports."""
    nics: tuple[Nic, ...]
    hypervisor: Hypervisor | None
    rack: str | None

    @property
    def hardware(self) -> Hashable:
        """Nodes for which this is equal have the same cards and ports."""
        return self.group, self.model and self.model.name

    @property
    def has_gpu_operator(self) -> bool:
        return any(gpus.managed_by is GpuManager.GPU_OPERATOR for gpus in self.gpus)

    @property
    def huge_pages(self) -> int:
        """The pages of 2 MiB that the node's transcoders need."""
        pages = sum(cards.devices * (cards.model.huge_pages or 0) for cards in self.fpgas)
        return pages and pages + _HUGE_PAGES_OF_THE_SDK

    @property
    def disk_store(self) -> Hashable:
        """Hosts for which this is equal see the same disks, however each spells the path."""
        if not self.hypervisor or not self.hypervisor.storage.shared:
            return self.name
        path = PurePosixPath(self.hypervisor.storage.path or "")
        cluster = self.hypervisor.endpoint, self.hypervisor.cluster
        return (*cluster, path) if self.hypervisor.endpoint else path

    @property
    def is_managed_linux(self) -> bool:
        """True for a managed Linux host, the only kind that is set up to use its cards."""
        return self.managed and self.runs_linux

    @property
    def runs_linux(self) -> bool:
        """True for an ordinary Linux with systemd and Python, which some hypervisors are not."""
        return not self.hypervisor or hypervisor_platform(self.hypervisor.kind).runs_linux


class Dpu(Device, frozen=True, kw_only=True):
    host: str
    profile: str
    model: DpuModel
