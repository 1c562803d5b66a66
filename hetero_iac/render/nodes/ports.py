"""A port on a host or a DPU: its routes, and QoS from its fabric's class table."""

from collections.abc import Iterable
from functools import lru_cache
from math import ceil

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps import network
from hetero_iac.device.steps.mlx5 import CongestionControl, DscpMap, PortHealth, PortQos
from hetero_iac.device.steps.system import KernelSettings
from hetero_iac.plan.fabric.qos import CNP
from hetero_iac.plan.model import Link, Plan, PlannedFabric
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.values.network import address_text

_PRIORITIES = range(8)
_FIRST_TABLE = 1000
_FIRST_METRIC = 100
# Answer ARP only on the NIC that has the address, accept replies that come back by another rail,
# and pass over a NIC that has lost its link.
_INTERFACE_SETTINGS = {
    "arp_ignore": 2,
    "arp_announce": 2,
    "rp_filter": 2,
    "accept_local": 1,
    "ignore_routes_with_linkdown": 1,
}


def source_routing(
    interface: str, index: int, link: Link, mtu: int, destinations: Iterable[object]
) -> list[Step]:
    """Without a table and a rule of its own, a rail's replies would leave by the first NIC."""
    assert link.a_address is not None and link.b_address is not None
    own, leaf = address_text(link.a_address), address_text(link.b_address)
    table = _FIRST_TABLE + index
    steps: list[Step] = [
        KernelSettings(f"/proc/sys/net/ipv4/conf/{interface}", _INTERFACE_SETTINGS),
        network.Link(interface, mtu),
        network.Address(interface, f"{own}/31"),
    ]
    for prefix in map(str, destinations):
        steps.append(network.Route(prefix, leaf, interface, str(table), _FIRST_METRIC))
        steps.append(network.Route(prefix, leaf, interface, "main", _FIRST_METRIC + index))
    return [*steps, network.SourceRule(own, table)]


def add_port_health(steps: StepList, plan: Plan, link: Link) -> None:
    if plan.is_checked(link):
        health = PortHealth(link.a.port, megabits=link.speed * 1000)
        steps.add(Section.HEALTH, "The cards' link speeds and temperatures", health)


def add_port_qos(
    steps: StepList, fabric: PlannedFabric, port: str, metres: float, profile: Profile | None
) -> None:
    """These steps run wherever the physical port is: on the host, or on its DPU."""
    for heading, port_steps in _port_qos(fabric, port, ceil(metres), profile).items():
        steps.add(Section.HARDWARE, heading, *port_steps)


@lru_cache(maxsize=256)
def _port_qos(
    fabric: PlannedFabric, port: str, metres: int, profile: Profile | None
) -> dict[str, list[Step]]:
    """The steps, by heading."""
    cnp = fabric.traffic_class(CNP)
    if not any(traffic.lossless for traffic in fabric.classes) and not cnp:
        return {}  # plain Ethernet may be on any maker's NIC
    priorities = {traffic.dscp: traffic.priority for traffic in fabric.classes}
    parameters = (
        {"roce_np/cnp_dscp": cnp.dscp, "roce_np/cnp_802p_prio": cnp.priority} if cnp else {}
    )
    for key, value in profile.spec.network.dcqcn if profile else ():
        if value is not None:
            parameters[f"roce_{'np' if key.endswith('cnps') else 'rp'}/{key}"] = value
    return {
        "DSCP trust, PFC and ETS on the NICs": [
            _scheduling(fabric, port, metres),
            DscpMap(port, priorities),
        ],
        "CNP marking and DCQCN": [CongestionControl(port, parameters)] if parameters else [],
    }


def _scheduling(fabric: PlannedFabric, port: str, metres: int) -> PortQos:
    classes = {traffic.priority: traffic for traffic in fabric.classes}
    strict = [priority for priority in sorted(classes) if classes[priority].strict]
    lossless = [priority for priority in sorted(classes) if classes[priority].lossless]
    shares = [classes[priority].share if priority in classes else 0 for priority in _PRIORITIES]
    if shared := [priority for priority in _PRIORITIES if priority not in strict]:
        shares[shared[0]] += 100 - sum(shares)  # the driver insists on 100 in all
    return PortQos(port, lossless, strict, shares, cable_metres=metres)
