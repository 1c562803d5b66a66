"""What planning could not do, in numbers. Rules put it into words."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from hetero_iac.catalog.gpus import GpuModel, Mode
from hetero_iac.catalog.models import SwitchModel
from hetero_iac.diagnostics import Origin

if TYPE_CHECKING:  # the plan's model imports this module
    from hetero_iac.plan.model.gpu_shares import Share


class Shortfall(Struct, eq=False):
    origin: Origin


class UnknownName(Shortfall):
    kind: str
    name: str
    known: Collection[str]


class UnknownModel(UnknownName):
    pass


class NameTaken(Shortfall):
    kind: str
    name: str
    first: Origin


class TooFewNics(Shortfall):
    model: str | None
    wanted: int
    left: int


class NicCannotSplit(Shortfall):
    model: str
    ports: int
    planes: int


class PortsMiscounted(Shortfall):
    """A `nics` entry lists names that are not one for each plane of each NIC."""

    listed: int
    nics: int | None
    planes: int


class DpuNameClash(Shortfall):
    name: str
    cards: int
    """One profile has this many cards with the name. If 1, two profiles clash."""


class NoAddressLeft(Shortfall):
    """A pool or a subnet has no address for some of the hosts that have `redundancy`."""

    hosts: int
    unserved: int


class SubnetFull(Shortfall):
    """A network has fewer free addresses than desktops."""

    desktops: int
    room: int


class RacksFull(Shortfall):
    group: str
    hosts: int
    racks: int
    per_rack: int


class SpeedNotCarried(Shortfall):
    model: SwitchModel
    speed: int
    port: str | None = None


class LeafTooSmall(Shortfall):
    model: str
    nodes: int
    downlinks: int
    uplinks: int
    nodes_that_fit: int


class PairTooSmall(Shortfall):
    model: str
    nodes: int
    nodes_that_fit: int


class TooManyPaths(Shortfall):
    """The spec forces more uplinks on a switch than its OS puts into one ECMP group."""

    role: str
    system: str
    uplinks: int
    max_paths: int


class PodTooLarge(Shortfall):
    model: str
    groups: int
    downlinks: int
    uplinks: int
    groups_that_fit: int


class TopTierTooSmall(Shortfall):
    role: str
    model: str
    nodes: int
    ports_needed: int
    ports: int
    nodes_that_fit: int
    count_that_fits: int | None
    nodes_on_three_tiers: int | None


class WrongSwitchCount(Shortfall):
    role: str
    given: int
    least: int
    multiple_of: int
    reason: str


class OutOfPorts(Shortfall):
    switch: str
    model: str
    links: int


class NoSuchPort(Shortfall):
    device: str
    model: str | None
    port: str
    known: Sequence[str]


class CageConflict(Shortfall):
    """No one way to split a cage gives all of these ports."""

    switch: str
    ports: Sequence[str]
    other: Origin


class StrayCable(Shortfall):
    ends: tuple[str, str]
    roles: tuple[str, str]


class SplitLinkAddresses(Shortfall):
    addresses: tuple[int, int]


class PoolTooSmall(Shortfall):
    fabric: str
    pool: str
    needed: int
    size: int
    for_nodes: int | None
    """The `grow_to` that `needed` allows for."""


Allocation = Literal[
    "cable", "address", "AS number", "desktop", "seat", "identity", "node", "switch", "allocation"
]


class Rename(NamedTuple):
    """A rename that the spec does not declare, and that would explain a move."""

    kind: Literal["estate", "fabric", "device"]
    old: str
    new: str | None


class MustMove(Shortfall):
    """The plan does not keep these locked allocations. Only the lock's guard records one."""

    what: Allocation
    names: Sequence[str]
    cause: str | None
    rename: Rename | None
    freed: Sequence[str]
    """The names that `lock --reallocate` was given, which were not enough."""


class PossibleRename(Shortfall):
    """Hosts leave the lock, and others like them come, with nothing to say that they are one."""

    old: Sequence[str]
    new: Sequence[str]


class OldNameInUse(Shortfall):
    kind: str
    name: str
    claimed_by: str | None
    """Whatever else is renamed from the same name. If None, something still has the name."""


class OldNameNotLocked(Shortfall):
    kind: str
    name: str
    departed: Sequence[str]
    """The lock has these names, and the spec no longer does."""


class OldNamesMiscounted(Shortfall):
    devices: int
    old_names: int


class NoSeatInService(Shortfall):
    """Desktops that take turns need a host, and all of their pool's seats are on closed ones."""

    pool: str
    desktops: Sequence[str]
    hosts: Sequence[str]


class DiskStaysBehind(Shortfall):
    desktop: str
    host: str


class NoGpuServes(Shortfall):
    pool: str
    mode: Mode | None
    wanted: Sequence[str]
    """The boards that the profile names."""
    boards: Sequence[GpuModel]
    """The pool's hosts have these boards."""


class DesktopsDoNotFit(Shortfall):
    pool: str
    wanted: int
    most: int
    resource: Literal["GPUs", "memory", "cores"]
    more_hosts: int | None
    """The number of further hosts needed, or None if not even an empty host holds a desktop."""
    shares: Sequence["Share"]
    gpus: int
    """The number of GPUs that could serve the pool."""
    spare_hosts: int
    spare_gpus: int
    gpus_of_others: Mapping[str, int]
    untried: Sequence[str]
    """After several refusals, these further pools of the same hosts were not looked at."""
    window: str = ""
    """The pools do not fit in this window. It is empty if none of them has windows."""


class WindowsDisagree(Shortfall):
    """Each window fits, but not with the same seats for these pools, which have no windows."""

    pools: Sequence[str]


class SparesUnproven(Shortfall):
    """No loss of spare hosts was found that the pools do not survive, but not all were tried."""

    pools: Sequence[str]


class HeldInPlace(Shortfall):
    """The pools would fit, but for the desktops that pins and disks tie to their hosts."""

    desktops: Sequence[str]


class PinDoesNotFit(Shortfall):
    desktop: str
    host: str
    in_pool: bool
    in_service: bool = True


class ResourceNotAdvertised(Shortfall):
    key: str
    real_names: Sequence[str]
    """The nodes advertise the key under these names: none, or several."""
    known: Sequence[str]


class QueueCycle(Shortfall):
    queues: Sequence[str]


class AccountCycle(Shortfall):
    accounts: Sequence[str]
