"""A fabric's spec with its models and members looked up: what wiring starts from, and gives."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple

from msgspec import Struct, field

from hetero_iac.catalog import platform
from hetero_iac.catalog.models import SwitchModel
from hetero_iac.catalog.platform_names import Os
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.context import Planning
from hetero_iac.plan.fabric.rails import LEAVES_IN_A_PAIR, rail_limit
from hetero_iac.plan.front_panel import Panel
from hetero_iac.plan.lock.records import LockedNic
from hetero_iac.plan.model import Extra, Link, Nic, Node, Position, Role, Switch
from hetero_iac.plan.model.position import plane_name
from hetero_iac.plan.shortfalls import NoSuchPort
from hetero_iac.spec.fabric import Fabric, Tier


class Level(NamedTuple):
    """One tier of switches."""

    role: Role
    spec: Tier
    panel: Panel
    reserved: frozenset[int]
    origin: Origin
    planes: int

    @property
    def given(self) -> int | None:
        """The spec asks for this many switches in a plane, or None if it leaves that to sizing."""
        return len(self.spec.names) // self.planes if self.spec.names else self.spec.count

    @property
    def max_paths(self) -> int | None:
        """The tier's OS spreads traffic over this many uplinks, if we configure it."""
        system = platform(self.panel.os)
        return None if system.infiniband or self.spec.managed is False else system.max_ecmp_paths

    @property
    def given_origin(self) -> Origin:
        return (*self.origin, "names" if self.spec.names else "count")


class Design(Struct, dict=True):
    planning: Planning
    name: str
    spec: Fabric
    members: dict[str, list[Nic]]
    """Each node's ports on this fabric, in the order of the spec."""
    nodes: Mapping[str, Node]
    levels: dict[Role, Level] = field(default_factory=dict)
    _panels: dict[tuple[str, Os], Panel] = field(default_factory=dict)

    @property
    def origin(self) -> Origin:
        return ("fabrics", self.name)

    @property
    def uplink_speed(self) -> int:
        return self.spec.uplink_speed or self.spec.speed

    @cached_property
    def max_nics(self) -> int:
        return max(map(len, self.members.values()), default=self.spec.planes) // self.spec.planes

    @cached_property
    def rails(self) -> int:
        return rail_limit(self.planning, self.name) or self.max_nics

    @property
    def leaves_given(self) -> int | None:
        """The spec fixes this many leaves in each plane, or None if it leaves that to sizing."""
        return LEAVES_IN_A_PAIR if self.spec.leaf_links else self.levels[Role.LEAF].given

    @property
    def nics_to_come(self) -> int:
        """`grow_to` adds this many ports to each plane."""
        nodes = self.spec.grow_to.nodes if self.spec.grow_to else 0
        return max(0, nodes - len(self.members)) * self.max_nics

    @cached_property
    def switch_mtu(self) -> int:
        """The largest MTU that every tier can run, so that both ends of a link agree."""
        systems = [platform(level.panel.os) for level in self.levels.values()]
        ethernet = [system for system in systems if not system.infiniband]
        return min(system.max_mtu for system in ethernet or systems)

    @cached_property
    def locked_nics(self) -> dict[tuple[str, str], LockedNic]:
        """Finds each NIC's locked record. A renamed interface inherits the one at its position."""
        by_host: dict[str, dict[str, LockedNic]] = defaultdict(dict)
        for (host, interface), locked in self.planning.locked.nics.items():
            if locked.fabric == self.name:
                by_host[host][interface] = locked
        found = {}
        for host, nics in self.members.items():
            before = by_host.get(host, {})
            same = {nic.interface: before.pop(nic.interface, None) for nic in nics}
            renamed = {locked.position: locked for locked in before.values()}
            for nic in nics:
                if kept := same[nic.interface] or renamed.get(nic.position):
                    found[host, nic.interface] = kept
        return found

    def length_above(self, role: Role) -> float:
        """Gives the length of the cables from this role's devices to the tier above."""
        lengths = self.spec.cable_length
        if role is Role.SPINE:
            return lengths.core or lengths.uplinks
        return lengths.uplinks if role is Role.LEAF else lengths.hosts

    def generated_names(self, role: Role, plane: int) -> Iterator[str]:
        """Switches are reached by their names, so those outlast a rename of the fabric."""
        prefix = f"{plane_name(self.name, plane, self.spec.planes)}-{role}-"
        original = self.planning.original_fabric_name(self.name)
        # Once the tier's switches have been renamed too, new ones follow them.
        if original and not any(
            name.startswith(prefix) for name in self.planning.previous.switches
        ):
            prefix = f"{plane_name(original, plane, self.spec.planes)}-{role}-"
        names = (f"{prefix}{number:02}" for number in count(1))
        return map(self.planning.renames.device, names)

    def panel(self, model: SwitchModel, os: Os | None) -> Panel:
        # A missing or impossible OS is a rule's business; planning goes on with one that exists.
        key = model.name, os if os is not None and os in model.os else model.os[0]
        if key not in self._panels:
            self._panels[key] = Panel(model, key[1])
        return self._panels[key]

    def switch(self, role: Role, name: str, position: Position) -> Switch:
        level, facts = self.levels[role], self.planning.facts(name)
        common = self.planning.device(name, level.origin, level.spec)
        panel, reserved = level.panel, level.reserved
        if facts.model:
            catalog, origin = self.planning.switch_models, common["pins"]["model"]
            if model := self.planning.model(catalog, "switch", facts.model, origin):
                panel = self.panel(model, level.spec.os)
                reserved = reserved_cages(self.planning, level.spec, panel, level.origin)
        extras = (
            (level.spec.extra, (*level.origin, "extra")),
            (facts.extra, common["pins"].get("extra")),
        )
        return Switch(
            **common,
            role=role,
            fabric=self.name,
            panel=panel,
            version=facts.version or level.spec.version,
            mtu=facts.mtu or self.switch_mtu,
            position=position,
            reserved=reserved,
            extras=tuple(Extra(snippet, origin) for snippet, origin in extras if snippet),
            rack=facts.rack,
            asn=facts.asn,
            loopback=facts.loopback,
            failed_ports={port: panel.readings(port) for port in facts.failed_ports},
        )


class Headroom(NamedTuple):
    """What `grow_to` will add to each plane."""

    switches: int = 0
    asns: int = 0
    uplinks: int = 0
    nics: int = 0


class Wired(Struct):
    """A fabric with its cables, but with only those addresses and AS numbers that are pinned."""

    design: Design
    switches: dict[str, Switch]
    links: list[Link]
    headroom: Headroom
    in_doubt: frozenset[str] = frozenset()


def design_of(planning: Planning, name: str, nodes: Mapping[str, Node]) -> Design | None:
    spec = planning.spec.fabrics[name]
    members = {
        host: nics
        for host, node in nodes.items()
        if (nics := [nic for nic in node.nics if nic.fabric == name])
    }
    design = Design(planning, name, spec, members, nodes)
    tiers = {Role.LEAF: spec.leaf, Role.SPINE: spec.spine, Role.CORE: spec.core}
    complete = True
    for role, tier in tiers.items():
        if tier is None:
            continue
        origin = (*design.origin, role.value)
        if model := planning.model(
            planning.switch_models, "switch", tier.model, (*origin, "model")
        ):
            panel = design.panel(model, tier.os)
            reserved = reserved_cages(planning, tier, panel, origin)
            design.levels[role] = Level(role, tier, panel, reserved, origin, spec.planes)
        else:
            complete = False
    # Nodes whose NICs could not be planned would make every check of the cables misleading.
    groups = {nodes[host].group for host in members}
    for group_name, group in planning.spec.nodes.items():
        complete &= name not in group.nics or group_name in groups
        complete &= spec.cables is None or group.nics.keys() <= planning.spec.fabrics.keys()
    return design if complete else None


def port_examples(panel: Panel) -> list[str]:
    """The names of a panel's first and last ports."""
    ports = panel.whole_ports()
    return [panel.name(ports[0]), panel.name(ports[-1])]


def reserved_cages(planning: Planning, tier: Tier, panel: Panel, origin: Origin) -> frozenset[int]:
    if isinstance(tier.reserved_ports, int):
        return frozenset(panel.main_cages[::-1][: tier.reserved_ports])
    cages = set()
    for name in tier.reserved_ports:
        if cage := panel.cage_of(name):
            cages.add(cage)
        else:
            at = (*origin, "reserved_ports")
            whose = "a management switch" if origin[0] == "management" else f"a {origin[-1]}"
            planning.record(NoSuchPort(at, whose, panel.model.name, name, port_examples(panel)))
    return frozenset(cages)
