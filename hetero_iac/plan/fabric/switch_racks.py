"""Which of its tier's `racks` each switch stands in."""

from collections import Counter, defaultdict
from math import ceil

from msgspec.structs import replace

from hetero_iac.plan.fabric.design import Level, Wired
from hetero_iac.values.names import expand_names


def rack_switches(fabric: Wired) -> None:
    """Gives the switches their racks in place."""
    planning = fabric.design.planning
    for level in fabric.design.levels.values():
        if not level.spec.racks:
            continue
        known = [name for pattern in planning.spec.racks for name in expand_names(pattern)]
        for rack in level.spec.racks if known else ():
            planning.exists(known, "rack", rack, (*level.origin, "racks"))
        placed = _place(fabric, level)
        planning.allocated.racks |= placed
        for name, rack in placed.items():
            fabric.switches[name] = replace(fabric.switches[name], rack=rack)


def _place(fabric: Wired, level: Level) -> dict[str, str]:
    """Pinned and locked switches stay. The rest are spread evenly, leaves beside their nodes."""
    racks, locked = level.spec.racks, fabric.design.planning.locked.racks
    switches = [switch for switch in fabric.switches.values() if switch.role is level.role]
    placed = {s.name: locked[s.name] for s in switches if locked.get(s.name) in racks}
    placed |= {switch.name: switch.rack for switch in switches if switch.rack}
    held, per_rack = Counter(placed.values()), ceil(len(switches) / len(racks))
    racks_of_nodes: dict[str, Counter[str | None]] = defaultdict(Counter)
    for link in fabric.links:
        if link.nic:
            racks_of_nodes[link.b.device][fabric.design.nodes[link.nic.host].rack] += 1

    def put(name: str, choices: list[str]) -> None:
        rack = next((rack for rack in choices if held[rack] < per_rack), None)
        if rack and name not in placed:
            placed[name] = rack
            held[rack] += 1

    for switch in switches:
        nearest = (rack for rack, _ in racks_of_nodes[switch.name].most_common())
        put(switch.name, [rack for rack in nearest if rack and rack in racks])
    for switch in switches:
        put(switch.name, list(racks))
    return placed
