"""A port on a host or a DPU: its routes, and the check of its health."""

from collections.abc import Iterable

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps import network
from hetero_iac.device.steps.mlx5 import PortHealth
from hetero_iac.device.steps.system import KernelSettings
from hetero_iac.plan.model import Link, Plan
from hetero_iac.values.network import address_text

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
