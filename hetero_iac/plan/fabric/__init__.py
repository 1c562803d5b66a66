"""Fabrics: sized and wired, or read from a cable list; then numbered."""

from collections.abc import Mapping

from hetero_iac.plan.context import Planning
from hetero_iac.plan.fabric.cable_list import follow_cable_list
from hetero_iac.plan.fabric.design import Wired, design_of
from hetero_iac.plan.fabric.numbering import number
from hetero_iac.plan.fabric.wiring import wire
from hetero_iac.plan.lock.records import Lock, LockedLink, LockedNic
from hetero_iac.plan.model import Link, Node, PlannedFabric, Switch


def plan_fabrics(
    planning: Planning, nodes: Mapping[str, Node]
) -> tuple[dict[str, PlannedFabric], dict[str, Switch], tuple[Link, ...]]:
    fabrics: list[Wired] = []
    for name in planning.spec.fabrics:
        if not (design := design_of(planning, name, nodes)):
            continue
        wired = wire(design) if design.spec.cables is None else follow_cable_list(design)
        if not wired:
            continue
        declared = [planning.declare("device", s.name, s.origin) for s in wired.switches.values()]
        if all(declared):
            fabrics.append(wired)
    networks = number(planning, fabrics)
    switches = {name: switch for each in fabrics for name, switch in each.switches.items()}
    links = tuple(link for each in fabrics for link in each.links)
    _record(planning.allocated, switches, links)
    return networks, switches, links


def _record(lock: Lock, switches: Mapping[str, Switch], links: tuple[Link, ...]) -> None:
    for name, switch in switches.items():
        lock.switches[name] = switch.slot
        if switch.asn is not None:
            lock.asns[name] = switch.asn
        if switch.loopback is not None:
            lock.loopbacks[name] = switch.loopback
    for fabric, a, b, _, _, _, nic, address in links:
        if nic and b.position:
            locked = LockedNic(fabric, nic.position, b.device, b.position, address)
            lock.nics[nic.host, nic.interface] = locked
        elif a.position and b.position:
            lock.links[a.device, a.position] = LockedLink(b.device, b.position, address)
