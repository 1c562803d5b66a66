"""Fabrics: sized and wired, or read from a cable list; then numbered."""

from collections.abc import Mapping

from hetero_iac.plan.context import Planning
from hetero_iac.plan.fabric.design import Wired, design_of
from hetero_iac.plan.fabric.numbering import number
from hetero_iac.plan.fabric.pod_subnets import ports_with_pods
from hetero_iac.plan.fabric.switch_racks import rack_switches
from hetero_iac.plan.fabric.wiring import wire
from hetero_iac.plan.lock.records import Lock, LockedLink, LockedNic, LockedSwitch
from hetero_iac.plan.model import Link, Node, PlannedFabric, Switch


def plan_fabrics(
    planning: Planning, nodes: Mapping[str, Node]
) -> tuple[dict[str, PlannedFabric], dict[str, Switch], tuple[Link, ...]]:
    fabrics: list[Wired] = []
    for name in planning.spec.fabrics:
        if original_name := planning.original_fabric_name(name):
            planning.allocated.fabrics[name] = original_name
        if not (design := design_of(planning, name, nodes)):
            continue
        if design.spec.cables is None:
            wired = wire(design)
        else:
            from hetero_iac.plan.fabric.cable_list import follow_cable_list  # few specs have one

            wired = follow_cable_list(design)
        if not wired:
            continue
        declared = [
            planning.declare("device", switch.name, switch.origin)
            for switch in wired.switches.values()
        ]
        if all(declared):
            rack_switches(wired)
            fabrics.append(wired)
    planned = number(planning, fabrics, ports_with_pods(planning.spec, nodes))
    switches = {name: switch for wired in fabrics for name, switch in wired.switches.items()}
    links = tuple(link for wired in fabrics for link in wired.links)
    _record(planning.allocated, switches, links)
    return planned, switches, links


def _record(lock: Lock, switches: Mapping[str, Switch], links: tuple[Link, ...]) -> None:
    for name, switch in switches.items():
        lock.switches[name] = LockedSwitch(
            fabric=switch.fabric,
            role=switch.role.value,
            place=switch.position.place,
            plane=switch.position.plane,
        )
        if switch.asn is not None:
            lock.asns[name] = switch.asn
        if switch.loopback is not None:
            lock.loopbacks[name] = switch.loopback
    for link in links:
        nic, lower, upper = link.nic, link.a, link.b
        if nic and link.pods:
            lock.pod_subnets[nic.host, link.fabric, nic.position] = link.pods.first
        if nic and upper.position:
            lock.nics[nic.host, nic.interface] = LockedNic(
                fabric=link.fabric,
                position=nic.position,
                leaf=upper.device,
                port=upper.position,
                address=link.a_address,
            )
        elif lower.position and upper.position:
            lock.links[lower.device, lower.position] = LockedLink(
                upper=upper.device, port=upper.position, address=link.a_address
            )
