"""How many switches and uplinks a fabric needs.

Each step takes the sizes in the lock, if any, and keeps them where the spec leaves the choice.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from math import ceil
from typing import NamedTuple

from hetero_iac.catalog import platform
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.fabric.design import Design, Level
from hetero_iac.plan.front_panel import LANE_COUNTS, Offer, Panel, downlinks_that_fit
from hetero_iac.plan.model import Nic, Role
from hetero_iac.plan.shortfalls import (
    LeafTooSmall,
    PodTooLarge,
    Shortfall,
    SpeedNotCarried,
    TooManyPaths,
    TopTierTooSmall,
    WrongSwitchCount,
)

_BELOW = {Role.SPINE: Role.LEAF, Role.CORE: Role.SPINE}
_ABOVE = {lower: upper for upper, lower in _BELOW.items()}


class UnbuildableError(Exception):
    """Ends one attempt at sizing; it never leaves the planner."""

    def __init__(self, shortfall: Shortfall) -> None:
        self.shortfall = shortfall


class Shape(NamedTuple):
    """The sizes of each plane of a generated fabric. Those of a tier that is absent are 0."""

    host_ports: int
    """A leaf in a full group has this many ports to hosts, or their bandwidth at other speeds."""
    spines: int = 0
    """Each pod has this many spines. Two tiers are one pod."""
    links_per_spine: int = 0
    groups_per_pod: int = 0
    cores_per_group: int = 0
    """Each core group has this many cores."""
    links_per_core: int = 0


def divide_up(amount: int, by: int) -> int:
    return -(-amount // by)


def leaf_load(design: Design, host: str) -> int | Fraction:
    """What a node puts on its busiest leaf, in ports of the fabric's speed."""
    ports, usual = _ports_on_a_leaf(design, host), design.spec.speed
    speed = design.members[host][0].speed
    if not design.spec.spine:  # there are no uplinks for a faster port to fill
        speed = min(speed, usual)
    return ports if speed == usual else Fraction(ports * speed, usual)


def _ports_on_a_leaf(design: Design, host: str) -> int:
    return divide_up(len(design.members[host]) // design.spec.planes, design.rails)


class Sizer:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._levels = design.levels
        self.host_speeds: dict[int, Nic] = {
            nics[0].speed: nics[0] for nics in reversed(design.members.values())
        }
        """Each speed that hosts have maps to the first port that has it."""
        self._lanes_to_hosts = cache(self._agreed_host_lanes)
        self._lanes_above = cache(self._agreed_uplink_lanes)
        self.ports_per_node = max(map(self._ports_displaced, design.members), default=1)
        """The widest node takes this many ports of the fabric's speed on its busiest leaf."""

    def _ports_displaced(self, host: str) -> int:
        """Where cages split no further, slower ports take more than their bandwidth would."""
        design, leaf = self._design, self._levels[Role.LEAF]
        load, speed = leaf_load(design, host), design.members[host][0].speed
        if speed < design.spec.speed:
            usual = self._tier_offer(Role.LEAF, upward=False)
            own = self.offer(Role.LEAF, leaf.panel, leaf.reserved, upward=False, speed=speed)
            if own.ports:
                load = max(load, Fraction(_ports_on_a_leaf(design, host) * usual.ports, own.ports))
        return ceil(load)

    def offer(
        self, role: Role, panel: Panel, reserved: frozenset[int], *, upward: bool, speed: int
    ) -> Offer:
        if role is Role.LEAF and not upward:
            lanes = self._lanes_to_hosts(speed)
        else:
            lanes = self._lanes_above(role if upward else _BELOW[role])
        matching = panel.offer(speed, lanes, reserved)
        # Where the lanes cannot agree, wire it anyway and let the rule show both ends.
        return matching if matching.cages else panel.offer(speed, None, reserved)

    def uplinks(self, host_ports: int, locked: Mapping[str, int]) -> int:
        """A leaf with so many host ports has this many links to other switches."""
        needed, spines = self._uplinks_for(host_ports), self._known_spines(locked)
        if not spines:
            return needed
        return spines * max(locked.get("links_per_spine", 0), divide_up(needed, spines))

    def host_ports(self, locked: Mapping[str, int]) -> int:
        """A full group's ports on each leaf."""
        design, per_node, leaf = self._design, self.ports_per_node, self._levels[Role.LEAF]
        self._check_speeds()
        down = self._tier_offer(Role.LEAF, upward=False)
        up = self._tier_offer(Role.LEAF, upward=True) if self._has_uplinks else down
        room_beside = cache(lambda uplinks: downlinks_that_fit(down, up, uplinks))
        fitting = [
            ports
            for ports in range(1, down.ports + 1)
            if ports <= room_beside(self.uplinks(ports, locked))
        ]
        nodes, max_ports = design.spec.nodes_per_group, max(fitting, default=0)
        least = (nodes or 1) * per_node
        origin = (*design.origin, *(("nodes_per_group",) if nodes else ("leaf", "model")))
        uplinks = self.uplinks(least, locked)
        if least > max_ports:
            model, nodes_that_fit = leaf.panel.model.name, max_ports // per_node
            raise UnbuildableError(
                LeafTooSmall(origin, model, nodes or 1, least, uplinks, nodes_that_fit)
            )
        if paths := leaf.max_paths:
            if uplinks > paths:
                raise _too_many_paths(self._forces_uplinks(origin), leaf, uplinks)
            max_ports = max(ports for ports in fitting if self.uplinks(ports, locked) <= paths)
        if nodes:
            return least
        if "host_ports" in locked:
            return max(per_node, min(max_ports, locked["host_ports"]))
        return max_ports - max_ports % per_node

    def _forces_uplinks(self, otherwise: Origin) -> Origin:
        """Finds the key that gives a leaf more uplinks than it can use."""
        design, spine = self._design, self._levels.get(Role.SPINE)
        if not spine:
            return (*design.origin, "leaf_links")
        too_many = self._known_spines({}) > (self._levels[Role.LEAF].max_paths or 0)
        return spine.given_origin if too_many else otherwise

    def groups_at_full_size(self, host_ports: int, groups: int) -> int:
        grow_to = self._design.spec.grow_to
        return max(groups, divide_up(grow_to.nodes if grow_to else 0, self._nodes_in(host_ports)))

    def shape(self, host_ports: int, groups: list[int], locked: Mapping[str, int]) -> Shape:
        if Role.SPINE not in self._levels:
            return Shape(host_ports)
        if Role.CORE in self._levels:
            return self._three_tiers(host_ports, groups, locked)
        rails = self._design.rails
        leaves = self.groups_at_full_size(host_ports, len(groups)) * rails
        spines, links_per_spine = self._top_tier(
            Role.SPINE,
            lower=leaves,
            uplinks=self._uplinks_for(host_ports),
            count=self._known_spines(locked),
            min_links_per_pair=locked.get("links_per_spine", 0),
            nodes_per_lower=Fraction(self._nodes_in(host_ports), rails),
            lower_step=rails,
        )
        return Shape(host_ports, spines, links_per_spine)

    def _three_tiers(self, host_ports: int, groups: list[int], locked: Mapping[str, int]) -> Shape:
        design, spine, core = self._design, self._levels[Role.SPINE], self._levels[Role.CORE]
        uplinks = self._uplinks_for(host_ports)
        spines = self._known_spines(locked) or uplinks
        links_per_spine = max(locked.get("links_per_spine", 0), divide_up(uplinks, spines))
        if core.given and core.given % spines:
            reason = f"one core group for each of a pod's {spines} spines"
            raise UnbuildableError(
                WrongSwitchCount(core.given_origin, "core", core.given, spines, spines, reason)
            )
        cores = core.given // spines if core.given else locked.get("cores_per_group", 0)
        min_links_per_pair = locked.get("links_per_core", 0)
        per_group = design.rails * links_per_spine
        per_pod, spine_uplinks = self._pod(per_group, cores, min_links_per_pair, locked)
        pods = len({group // per_pod for group in groups})
        if spine.spec.names and (named := spine.given or 0) != pods * spines:
            reason = f"{spines} in each of {pods} pods; `count` sets the number per pod"
            raise UnbuildableError(
                WrongSwitchCount(spine.given_origin, "spine", named, pods * spines, 0, reason)
            )
        cores, links_per_core = self._top_tier(
            Role.CORE,
            lower=max(pods, divide_up(self.groups_at_full_size(host_ports, len(groups)), per_pod)),
            uplinks=spine_uplinks,
            count=cores,
            min_links_per_pair=min_links_per_pair,
            nodes_per_lower=Fraction(per_pod * self._nodes_in(host_ports)),
            core_groups=spines,
        )
        return Shape(host_ports, spines, links_per_spine, per_pod, cores, links_per_core)

    def _pod(
        self, links_per_group: int, cores: int, links_per_core: int, locked: Mapping[str, int]
    ) -> tuple[int, int]:
        """Gives the groups in a pod, and the uplinks of each of its spines."""
        design, spine = self._design, self._levels[Role.SPINE]
        ratio, paths = design.spec.oversubscription.spine, spine.max_paths
        down, up = (self._tier_offer(Role.SPINE, upward=upward) for upward in (False, True))
        given = design.spec.groups_per_pod or locked.get("groups_per_pod")

        def uplinks(groups: int) -> int:
            links = ceil(groups * links_per_group / (ratio or Fraction(1)))
            links = cores * max(links_per_core, divide_up(links, cores)) if cores else links
            # A pod of a set size that states no ratio gets the uplinks that its spines can use.
            usable = paths - paths % (cores or 1) if paths else 0
            return min(links, usable) if usable and given and not ratio else links

        fitting = [
            groups
            for groups in range(1, down.ports // links_per_group + 1)
            if groups * links_per_group <= downlinks_that_fit(down, up, uplinks(groups))
        ]
        within_paths = (groups for groups in fitting if not paths or uplinks(groups) <= paths)
        groups = given or max(within_paths, default=1)
        key = ("groups_per_pod",) if design.spec.groups_per_pod else ("spine", "model")
        origin, most = (*design.origin, *key), max(fitting, default=0)
        if groups > most:
            links = groups * links_per_group, uplinks(groups)
            raise UnbuildableError(
                PodTooLarge(origin, spine.panel.model.name, groups, *links, most)
            )
        if paths and uplinks(groups) > paths:
            raise _too_many_paths(origin, spine, uplinks(groups))
        return groups, uplinks(groups)

    def _top_tier(
        self,
        role: Role,
        *,
        lower: int,
        uplinks: int,
        count: int,
        min_links_per_pair: int,
        nodes_per_lower: Fraction,
        lower_step: int = 1,
        core_groups: int = 1,
    ) -> tuple[int, int]:
        """Returns how many switches it takes to join `lower` ones, and the links of each pair."""
        level = self._levels[role]
        ports = self._tier_offer(role, upward=False).ports
        divisors = (n for n in range(1, uplinks + 1) if uplinks % n == 0)
        smallest = next((n for n in divisors if lower * uplinks // n <= ports), None)
        chosen = count or smallest or uplinks
        links_per_pair = max(min_links_per_pair, divide_up(uplinks, chosen))
        if lower * links_per_pair <= ports:
            return chosen, links_per_pair
        design = self._design
        growing = design.spec.grow_to and design.spec.grow_to.nodes > len(design.members)
        origin: Origin = (*level.origin, "model")
        if level.given and smallest:
            origin = level.given_origin
        elif growing:
            origin = (*design.origin, "grow_to", "nodes")
        half = ports // 2 // lower_step * lower_step
        raise UnbuildableError(
            TopTierTooSmall(
                origin,
                role=role.value,
                model=level.panel.model.name,
                nodes=max(
                    len(design.members), design.spec.grow_to.nodes if design.spec.grow_to else 0
                ),
                ports_needed=lower * links_per_pair,
                ports=ports,
                nodes_that_fit=int(
                    ports // links_per_pair // lower_step * lower_step * nodes_per_lower
                ),
                count_that_fits=smallest and smallest * core_groups,
                nodes_on_three_tiers=int(ports * half * nodes_per_lower)
                if role is Role.SPINE
                else None,
            )
        )

    def _nodes_in(self, host_ports: int) -> int:
        return host_ports // self.ports_per_node

    def _uplinks_for(self, host_ports: int) -> int:
        design = self._design
        if Role.SPINE not in self._levels:
            return design.spec.leaf_links or 0
        bandwidth = host_ports * design.spec.speed / design.spec.oversubscription.leaf
        return ceil(bandwidth / design.uplink_speed)

    def _known_spines(self, locked: Mapping[str, int]) -> int:
        """Gives the spines in each pod, or 0 if sizing is to choose."""
        if not (spine := self._levels.get(Role.SPINE)):
            return 0
        given = spine.spec.count if Role.CORE in self._levels else spine.given
        return given or locked.get("spines", 0)

    @property
    def _has_uplinks(self) -> bool:
        return Role.SPINE in self._levels or bool(self._design.spec.leaf_links)

    def _tier_offer(self, role: Role, *, upward: bool) -> Offer:
        design, level = self._design, self._levels[role]
        speed = design.spec.speed if role is Role.LEAF and not upward else design.uplink_speed
        return self.offer(role, level.panel, level.reserved, upward=upward, speed=speed)

    def _check_speeds(self) -> None:
        design, leaf = self._design, self._levels[Role.LEAF]
        wanted = [(leaf, design.spec.speed, (*design.origin, "speed"))]
        wanted += [(leaf, speed, (*nic.origin, "speed")) for speed, nic in self.host_speeds.items()]
        if self._has_uplinks:
            origin = (*design.origin, "uplink_speed" if design.spec.uplink_speed else "speed")
            wanted += [(level, design.uplink_speed, origin) for level in self._levels.values()]
        for level, speed, origin in wanted:
            if not level.panel.offer(speed, None, frozenset()).cages:
                raise UnbuildableError(SpeedNotCarried(origin, level.panel.model, speed))

    def _agreed_host_lanes(self, speed: int) -> frozenset[int] | None:
        """The lane counts that suit all the NICs of one speed."""
        members = self._design.members.values()
        known = {nic.lanes for nics in members for nic in nics if nic.speed == speed}
        return frozenset(LANE_COUNTS).intersection(*filter(None, known)) or None

    def _agreed_uplink_lanes(self, role: Role) -> frozenset[int] | None:
        """The lane counts that suit both ends of the links up from a tier, or across a pair."""
        lower = self._levels[role]
        ends = self._levels.get(_ABOVE[role], lower), lower

        def ports(lanes: int, level: Level) -> int:
            speed = self._design.uplink_speed
            return level.panel.offer(speed, frozenset({lanes}), frozenset()).ports

        densest = max(LANE_COUNTS, key=lambda n: ports(n, ends[0]) * ports(n, ends[1]))
        return frozenset({densest}) if all(ports(densest, end) for end in ends) else None


def _too_many_paths(origin: Origin, level: Level, uplinks: int) -> UnbuildableError:
    system = platform(level.panel.os)
    return UnbuildableError(
        TooManyPaths(origin, level.role.value, system.title, uplinks, system.max_ecmp_paths)
    )
