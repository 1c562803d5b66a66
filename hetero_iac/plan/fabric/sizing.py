"""How many switches and uplinks a fabric needs.

Each step takes the sizes in the lock, if any, and keeps them where the spec leaves the choice.
"""

from collections.abc import Mapping
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from hetero_iac.diagnostics import Origin
from hetero_iac.plan.fabric.design import Design, Level
from hetero_iac.plan.front_panel import LANE_COUNTS, Offer, Panel, downlinks_that_fit
from hetero_iac.plan.model import Role
from hetero_iac.plan.shortfalls import (
    LeafTooSmall,
    PodTooLarge,
    Shortfall,
    SpeedNotCarried,
    TopTierTooSmall,
    WrongSwitchCount,
)


class UnbuildableError(Exception):
    """Ends one attempt at sizing; it never leaves the planner."""

    def __init__(self, shortfall: Shortfall) -> None:
        self.shortfall = shortfall


class Shape(NamedTuple):
    """The sizes of a generated fabric. Those of a tier that is absent are 0."""

    host_ports: int
    """A leaf in a full group has this many ports to hosts."""
    spines: int = 0
    """Each pod has this many spines. Two tiers are one pod."""
    links_per_spine: int = 0
    groups_per_pod: int = 0
    cores_per_group: int = 0
    """Each core group has this many cores."""
    links_per_core: int = 0


def divide_up(amount: int, by: int) -> int:
    return -(-amount // by)


class Sizer:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._levels = design.levels
        self.ports_per_node = divide_up(design.max_nics, design.rails)
        """The node with the most NICs takes this many ports on its busiest leaf."""
        self._lanes = {role: self._agreed_lanes(role) for role in design.levels}
        """The links down from each tier may have these lane counts."""

    def offer(self, role: Role, panel: Panel, reserved: frozenset[int], *, upward: bool) -> Offer:
        design = self._design
        speed = design.spec.speed if role is Role.LEAF and not upward else design.uplink_speed
        upper = {Role.LEAF: Role.SPINE, Role.SPINE: Role.CORE}[role] if upward else role
        matching = panel.offer(speed, self._lanes[upper], reserved)
        # Where the lanes cannot agree, wire it anyway and let the rule show both ends.
        return matching if matching.cages else panel.offer(speed, None, reserved)

    def host_ports(self, locked: Mapping[str, int]) -> int:
        """A full group's ports on each leaf."""
        design, per_node = self._design, self.ports_per_node
        self._check_speeds()
        spines = self._known_spines(locked)
        min_links_per_pair = locked.get("links_per_spine", 0)

        def uplinks(ports: int) -> int:
            needed = self._uplinks_for(ports)
            return spines * max(min_links_per_pair, divide_up(needed, spines)) if spines else needed

        down = self._tier_offer(Role.LEAF, upward=False)
        up = self._tier_offer(Role.LEAF, upward=True) if Role.SPINE in self._levels else down
        fitting = (
            n for n in range(down.ports, 0, -1) if n <= downlinks_that_fit(down, up, uplinks(n))
        )
        max_ports = next(fitting, 0)
        nodes = design.spec.nodes_per_group
        if (nodes or 1) * per_node > max_ports:
            ports = (nodes or 1) * per_node
            key = ("nodes_per_group",) if nodes else ("leaf", "model")
            model = self._levels[Role.LEAF].panel.model.name
            raise UnbuildableError(
                LeafTooSmall(
                    (*design.origin, *key),
                    model,
                    nodes or 1,
                    ports,
                    uplinks(ports),
                    max_ports // per_node,
                )
            )
        if nodes:
            return nodes * per_node
        if "host_ports" in locked:
            return max(per_node, min(max_ports, locked["host_ports"]))
        return max_ports - max_ports % per_node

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
        down, up = (self._tier_offer(Role.SPINE, upward=upward) for upward in (False, True))

        def fits(count: int) -> bool:
            links = count * per_group
            above = cores * max(min_links_per_pair, divide_up(links, cores)) if cores else links
            return links <= downlinks_that_fit(down, up, above)

        max_groups = next(filter(fits, range(down.ports // per_group, 0, -1)), 0)
        per_pod = design.spec.groups_per_pod or locked.get("groups_per_pod") or max(1, max_groups)
        if per_pod > max_groups:
            key = ("groups_per_pod",) if design.spec.groups_per_pod else ("spine", "model")
            model = spine.panel.model.name
            raise UnbuildableError(
                PodTooLarge((*design.origin, *key), model, per_pod, per_pod * per_group, max_groups)
            )
        pods = len({group // per_pod for group in groups})
        if spine.spec.names and len(spine.spec.names) != pods * spines:
            reason = f"{spines} in each of {pods} pods; `count` sets the number per pod"
            raise UnbuildableError(
                WrongSwitchCount(
                    spine.given_origin, "spine", len(spine.spec.names), pods * spines, 0, reason
                )
            )
        cores, links_per_core = self._top_tier(
            Role.CORE,
            lower=max(pods, divide_up(self.groups_at_full_size(host_ports, len(groups)), per_pod)),
            uplinks=per_pod * per_group,
            count=cores,
            min_links_per_pair=min_links_per_pair,
            nodes_per_lower=Fraction(per_pod * self._nodes_in(host_ports)),
            core_groups=spines,
        )
        return Shape(host_ports, spines, links_per_spine, per_pod, cores, links_per_core)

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
            return 0
        bandwidth = host_ports * design.spec.speed / design.spec.oversubscription
        return ceil(bandwidth / design.uplink_speed)

    def _known_spines(self, locked: Mapping[str, int]) -> int:
        """Gives the spines in each pod, or 0 if sizing is to choose."""
        if not (spine := self._levels.get(Role.SPINE)):
            return 0
        given = spine.spec.count if Role.CORE in self._levels else spine.given
        return given or locked.get("spines", 0)

    def _tier_offer(self, role: Role, *, upward: bool) -> Offer:
        level = self._levels[role]
        return self.offer(role, level.panel, level.reserved, upward=upward)

    def _check_speeds(self) -> None:
        design = self._design
        wanted = [(self._levels[Role.LEAF], design.spec.speed, "speed")]
        if Role.SPINE in self._levels:
            key = "uplink_speed" if design.spec.uplink_speed else "speed"
            wanted += [(level, design.uplink_speed, key) for level in self._levels.values()]
        for level, speed, key in wanted:
            if not level.panel.offer(speed, None, frozenset()).cages:
                origin = (*design.origin, key)
                raise UnbuildableError(SpeedNotCarried(origin, level.panel.model, speed))

    def _agreed_lanes(self, role: Role) -> frozenset[int] | None:
        """The lane counts that suit both ends of the links down from a tier."""
        if role is Role.LEAF:
            known = {nic.lanes for nics in self._design.members.values() for nic in nics} - {None}
            return frozenset(LANE_COUNTS).intersection(*filter(None, known)) or None
        ends = self._levels[role], self._levels[Role.LEAF if role is Role.SPINE else Role.SPINE]

        def ports(lanes: int, level: Level) -> int:
            speed = self._design.uplink_speed
            return level.panel.offer(speed, frozenset({lanes}), frozenset()).ports

        densest = max(LANE_COUNTS, key=lambda n: ports(n, ends[0]) * ports(n, ends[1]))
        return frozenset({densest}) if all(ports(densest, end) for end in ends) else None
