"""The order of an update. The plays, the inventory's groups and the Pulumi waves follow from it."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from hetero_iac.device.sections import Scope
from hetero_iac.plan.management.first_boot import has_first_boot, is_boot_server
from hetero_iac.plan.model import Device, Dpu, ManagementSwitch, Node, Plan, Switch


class Pace(Enum):
    """How a phase takes its devices."""

    OUTWARDS = auto()
    """Each management switch after the one that it hangs from, with its first boot before it."""
    IN_HALVES = auto()
    """A canary, then waves that each leave the fabric whole."""
    BY_FABRIC = auto()
    """All the switches of a fabric as one resource, since a BGP session needs both its ends."""
    CANARY_FIRST = auto()
    """One device of each kind, and the others only if it did well."""
    TOGETHER = auto()
    """All in one run, since a desktop that moves needs both its hosts."""
    AS_ONE = auto()
    """All as one resource, since the subnet managers need what every host reports."""


class Group(NamedTuple):
    """An inventory group. Its prefix keeps it apart from the names of devices."""

    name: str
    has: Callable[[Plan, Device], bool]


SWITCHES = Group("hetero_switches", lambda _, device: isinstance(device, Switch))
DPUS = Group("hetero_dpus", lambda _, device: isinstance(device, Dpu))
LINUX_NODES = Group(
    "hetero_nodes", lambda _, device: isinstance(device, Node) and device.runs_linux
)
HYPERVISORS = Group(
    "hetero_hypervisors", lambda _, device: isinstance(device, Node) and bool(device.hypervisor)
)
PARTITIONED_NODES = Group(
    "hetero_partitioned",
    lambda plan, device: (
        LINUX_NODES.has(plan, device) and bool(plan.overlay.partitions_of(device.name))
    ),
)
SECOND_HALF = "hetero_second_half"
STRAGGLERS = "hetero_stragglers"
"""The group of the leaves that share nodes with both halves of the switches."""
BOOT_SERVER = Group("hetero_boot_servers", is_boot_server)
MANAGEMENT_SWITCHES = Group(
    "hetero_management_switches", lambda _, device: isinstance(device, ManagementSwitch)
)
NEW_DEVICES = Group(
    "hetero_first_boot",
    lambda plan, device: has_first_boot(plan, device) and not isinstance(device, ManagementSwitch),
)
STORAGE_TARGETS = "hetero_storage_targets"
"""The group of the nodes with `exports`, and their DPUs."""


class Phase(NamedTuple):
    tag: str
    """The Ansible tag that runs it."""
    title: str
    wave: str
    """The Pulumi wave, whose name is part of the state."""
    resource_types: dict[Group, str]
    """The groups that it runs on, each with its devices' Pulumi type. The first match counts."""
    scope: Scope
    pace: Pace

    @property
    def needs_one_run(self) -> bool:
        return self.pace in (Pace.TOGETHER, Pace.AS_ONE)

    def resource_type(self, plan: Plan, device: Device) -> str | None:
        for group, kind in self.resource_types.items():
            if group.has(plan, device):
                return kind
        return None


# Each phase starts when all of the one before it has succeeded.
PHASES = (
    Phase(
        tag="management",
        title="Serve addresses, names and boot files",
        wave="management",
        resource_types={BOOT_SERVER: "hetero:management:Server"},
        scope=Scope.MANAGEMENT,
        pace=Pace.TOGETHER,
    ),
    Phase(
        tag="management-switches",
        title="Bring up the management switches",
        wave="management-switches",
        resource_types={MANAGEMENT_SWITCHES: "hetero:management:Switch"},
        scope=Scope.DEVICE,
        pace=Pace.OUTWARDS,
    ),
    Phase(
        tag="first-boot",
        title="See new devices through their first boot",
        wave="first-boot",
        resource_types={NEW_DEVICES: "hetero:management:FirstBoot"},
        scope=Scope.FIRST_BOOT,
        pace=Pace.TOGETHER,
    ),
    Phase(
        tag="switches",
        title="Configure the switches",
        wave="switches",
        resource_types={SWITCHES: "hetero:fabric:Switch"},
        scope=Scope.DEVICE,
        pace=Pace.IN_HALVES,
    ),
    Phase(
        tag="routing",
        title="Read back the fabrics' routing",
        wave="routing",
        resource_types={SWITCHES: "hetero:fabric:Routing"},
        scope=Scope.ROUTING,
        pace=Pace.BY_FABRIC,
    ),
    Phase(
        tag="dpus",
        title="Configure the DPUs",
        wave="dpus",
        resource_types={DPUS: "hetero:dpu:Dpu"},
        scope=Scope.DEVICE,
        pace=Pace.CANARY_FIRST,
    ),
    Phase(
        tag="nodes",
        title="Configure the nodes and hypervisors",
        wave="nodes",
        resource_types={HYPERVISORS: "hetero:vdi:Hypervisor", LINUX_NODES: "hetero:compute:Node"},
        scope=Scope.DEVICE,
        pace=Pace.CANARY_FIRST,
    ),
    Phase(
        tag="partitions",
        title="Put the hosts into their InfiniBand partitions",
        wave="partitions",
        resource_types={PARTITIONED_NODES: "hetero:fabric:Partitions"},
        scope=Scope.GUIDS,
        pace=Pace.AS_ONE,
    ),
    Phase(
        tag="desktops",
        title="Run the desktops",
        wave="services",
        resource_types={HYPERVISORS: "hetero:vdi:Desktops"},
        scope=Scope.DESKTOPS,
        pace=Pace.TOGETHER,
    ),
)
PHASE_BY_TAG = {phase.tag: phase for phase in PHASES}
BEFORE_INITIATORS = (PHASE_BY_TAG["dpus"], PHASE_BY_TAG["nodes"])
"""The storage targets go through both of these phases before any other device begins the first."""
GROUPS = tuple(dict.fromkeys(group for phase in PHASES for group in phase.resource_types))
DRIFT_TAG = "drift"
"""The tag of the play that checks all phases at once, in one call to each device."""
