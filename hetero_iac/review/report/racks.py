"""Rack elevations. The spec names a device's rack but not its place, so the order is ours."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from hetero_iac.plan.model import Node, Plan, Switch
from hetero_iac.plan.nodes.racks import occupants
from hetero_iac.review.report.colours import colours
from hetero_iac.spec.nodes import Rack
from hetero_iac.values.names import expand_names, natural_order

_MOST_UNFOLDED = 18


class Mounted(NamedTuple):
    name: str
    kind: str
    """Its node group, or `switch`."""
    colour: str
    state: str
    units: int | None
    power: int | None


class Elevation(NamedTuple):
    name: str
    limits: Rack
    switches: list[Mounted]
    nodes: list[Mounted]
    """Both from the top down."""

    @property
    def devices(self) -> list[Mounted]:
        return self.switches + self.nodes

    @property
    def units(self) -> int:
        return sum(each.units or 0 for each in self.devices)

    @property
    def power(self) -> int:
        return sum(each.power or 0 for each in self.devices)

    @property
    def height(self) -> int:
        """A device of unknown height is drawn as 1U."""
        return max(self.limits.units or 1, sum(each.units or 1 for each in self.devices))


def elevations(plan: Plan) -> list[list[Elevation]]:
    """Each on its own or, if there are many, like ones together."""
    limits = {name: rack for key, rack in plan.spec.racks.items() for name in expand_names(key)}
    painted = colours(plan.spec.nodes)

    def mounted(device: Node | Switch) -> Mounted:
        if isinstance(device, Switch):
            model = device.model
            return Mounted(device.name, "switch", "switch", device.state, model.units, model.power)
        colour = painted[device.group]
        return Mounted(device.name, device.group, colour, device.state, device.units, device.power)

    racks = occupants(plan)
    alike: dict[Hashable, list[Elevation]] = defaultdict(list)
    for name in sorted(racks, key=natural_order):
        held = sorted(racks[name], key=lambda device: natural_order(device.name))
        rack = Elevation(
            name,
            limits.get(name) or Rack(),
            [mounted(each) for each in held if isinstance(each, Switch)],
            [mounted(each) for each in reversed(held) if isinstance(each, Node)],
        )
        look = (rack.limits.units, rack.limits.power, *(each[1:] for each in rack.devices))
        alike[look if len(racks) > _MOST_UNFOLDED else name].append(rack)
    return list(alike.values())
