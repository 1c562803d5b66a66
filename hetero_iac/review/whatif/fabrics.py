"""What an outage leaves of each fabric."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from hetero_iac.plan.fabric.outage import Outage
from hetero_iac.plan.model import Role
from hetero_iac.values.names import natural_order


@dataclass(frozen=True)
class Bandwidth:
    """The bandwidth of all the links from one tier to the next above."""

    above: Role
    left_gbps: int
    planned_gbps: int


@dataclass(frozen=True)
class Narrowed:
    """Like devices that still work, each with less bandwidth upwards."""

    role: Role
    names: list[str]
    left_gbps: int
    planned_gbps: int
    oversubscription: float | None
    """For switches with an uplink left, this is their working bandwidth below over that above."""


@dataclass(frozen=True)
class FabricLoss:
    name: str
    isolated: list[str]
    parts: list[list[str]]
    """The parts are listed only if the fabric has fallen into several."""
    apart: list[tuple[list[str], list[str]]]
    bandwidth: list[Bandwidth]
    narrowed: list[Narrowed]
    """The devices that have lost the most come first."""
    external_peers_lost: list[str]


def fabric_losses(outage: Outage) -> Iterator[FabricLoss]:
    for name, fabric in outage.plan.fabrics.items():
        widths = list(_widths(outage, name))
        totals: dict[Role, tuple[int, int]] = {}
        alike = defaultdict(list)
        for role, device, left, planned in widths:
            sums = totals.get(role, (0, 0))
            totals[role] = sums[0] + left, sums[1] + planned
            if left < planned and device not in outage.down:
                alike[role, left, planned, _oversubscription(outage, device, left)].append(device)
        narrowed = [
            Narrowed(role, sorted(names, key=natural_order), left, planned, ratio)
            for (role, left, planned, ratio), names in alike.items()
        ]
        narrowed.sort(key=lambda devices: devices.left_gbps / devices.planned_gbps)
        members = {device for _, device, _, _ in widths}
        members.update(link.a.device for link in outage.plan.links if link.fabric == name)
        if members.isdisjoint(outage.down):
            continue
        reach = outage.reach[name]
        yield FabricLoss(
            name,
            reach.isolated,
            reach.parts if len(reach.parts) > 1 else [],
            reach.apart,
            [Bandwidth(role, *sums) for role, sums in totals.items() if sums[1]],
            narrowed,
            [peer.name for peer in fabric.peers if peer.end.device in outage.down],
        )


def _widths(outage: Outage, fabric: str) -> Iterator[tuple[Role, str, int, int]]:
    """Each node and switch, lowest tier first, with its bandwidth upwards: left, and planned."""
    plan = outage.plan
    for name in plan.nodes:
        if links := [link for link in plan.links_of(name) if link.fabric == fabric]:
            left = sum(link.speed for link in links if outage.works(link))
            yield Role.NODE, name, left, sum(link.speed for link in links)
    for role in (Role.LEAF, Role.SPINE, Role.CORE):
        for switch in plan.switches_of(fabric, role):
            left = sum(link.speed for link in outage.carrying_uplinks(switch.name))
            yield role, switch.name, left, sum(link.speed for link in plan.uplinks_of(switch.name))


def _oversubscription(outage: Outage, device: str, above: int) -> float | None:
    if not above or device not in outage.plan.switches:
        return None
    links = outage.plan.links_of(device)
    below = sum(link.speed for link in links if link.b.device == device and outage.works(link))
    return round(below / above, 2)
