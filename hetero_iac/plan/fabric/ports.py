"""Which ports of a switch its cables take, around those that the lock holds."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hetero_iac.plan.fabric.design import Design
from hetero_iac.plan.fabric.layout import locked_names
from hetero_iac.plan.fabric.sizing import Sizer
from hetero_iac.plan.front_panel import Panel, Port, PortMap
from hetero_iac.plan.model import Nic, Role


class Plug(NamedTuple):
    """The end of a cable that needs a port."""

    upward: bool
    speed: int
    locked: Port | None = None


class PortFinder:
    def __init__(self, design: Design, sizer: Sizer) -> None:
        self._design, self._sizer = design, sizer
        self.find = cache(self._find)  # most switches of a tier are cabled alike
        self.locked_links: dict[tuple[str, str], list[tuple[Port, Port]]] = defaultdict(list)
        """The locked ports of the links from one switch to another, in order."""
        self._locked_uplinks: dict[str, list[Port]] = defaultdict(list)
        locked = design.planning.locked
        for (lower, port), link in locked.links.items():
            self.locked_links[lower, link.upper].append((port, link.port))
            self._locked_uplinks[lower].append(port)
            if design.spec.leaf_links:
                self._locked_uplinks[link.upper].append(link.port)
        for ports in self.locked_links.values():
            ports.sort()
        self._locked_leaves = locked_names(design, Role.LEAF)

    def locked_port(self, nic: Nic, leaf: str | None) -> Port | None:
        locked = self._design.locked_nics.get((nic.host, nic.interface))
        return locked.port if locked and locked.leaf == leaf else None

    def group_has_ports(self, uplinks: int, group: int, hosts: Sequence[str]) -> bool:
        """A cage runs at one speed, so the ports of mixed speeds cannot simply be added up."""
        design, by_leaf = self._design, defaultdict(list)
        for host in hosts:
            for nic in design.members[host]:
                by_leaf[nic.plane, (group, nic.rail)].append(nic)
        level = design.levels[Role.LEAF]
        for slot, nics in by_leaf.items():
            leaf = self._locked_leaves.get(slot)
            kept: list[Port | None] = [*self._locked_uplinks.get(leaf or "", ())[:uplinks]]
            kept += [None] * (uplinks - len(kept))
            plugs = (
                *(Plug(True, design.uplink_speed, port) for port in kept),
                *(Plug(False, nic.speed, self.locked_port(nic, leaf)) for nic in nics),
            )
            if self.find(Role.LEAF, level.panel, level.reserved, plugs) is None:
                return False
        return True

    def _find(
        self, role: Role, panel: Panel, reserved: frozenset[int], plugs: tuple[Plug, ...]
    ) -> list[Port] | None:
        """Finds a port for each plug, the locked one where possible."""
        port_map, ports = PortMap(panel, reserved), {}
        waiting = defaultdict(list)
        for index, (upward, speed, locked) in enumerate(plugs):
            if locked and port_map.claim(locked, speed, upward=upward):
                ports[index] = locked
            else:
                waiting[upward, speed].append(index)
        # Uplinks choose first, and then the fastest links, which the fewest cages can carry.
        for (upward, speed), indexes in sorted(waiting.items(), reverse=True):
            offer = self._sizer.offer(role, panel, reserved, upward=upward, speed=speed)
            free = port_map.take(offer, len(indexes), upward=upward)
            if len(free) < len(indexes):
                return None
            ports |= zip(indexes, free, strict=True)
        return [ports[index] for index in range(len(plugs))]
