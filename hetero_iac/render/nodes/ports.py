"""A port on a host or a DPU: its routes, and the check of its health."""

from collections.abc import Iterable

from msgspec import Struct

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps import network
from hetero_iac.device.steps.mlx5 import PortHealth
from hetero_iac.device.steps.system import KernelSettings
from hetero_iac.plan.fabric.host_routes import DEFAULT_ROUTE
from hetero_iac.plan.model import Link, Plan

_FIRST_TABLE = 1000
_FIRST_METRIC = 100
_BEHIND_BGP = 250 << 24  # FRR takes the top byte of a kernel route's metric for its distance
# Answer ARP only on the NIC that has the address, accept replies that come back by another rail,
# and pass over a NIC that has lost its link.
_INTERFACE_SETTINGS = {
    "arp_ignore": 2,
    "arp_announce": 2,
    "rp_filter": 2,
    "accept_local": 1,
    "ignore_routes_with_linkdown": 1,
}


class Gateway(Struct, frozen=True):
    address: str
    interface: str
    position: int
    """The interface's place among the host's ports gives it its table and its metric."""


def table_of(index: int) -> int:
    return _FIRST_TABLE + index


def source_routing(
    interface: str,
    index: int,
    mtu: int,
    destinations: Iterable[object],
    own: str,
    remote: str,
    bgp_source: str | None = None,
    *,
    has_default: bool = False,
) -> list[Step]:
    """Without a table and a rule of its own, a rail's replies would leave by the first NIC."""
    leaf = Gateway(remote, interface, index)
    return [
        KernelSettings(f"/proc/sys/net/ipv4/conf/{interface}", _INTERFACE_SETTINGS),
        network.Link(interface, mtu),
        network.Address(interface, f"{own}/31"),
        *routes_through(leaf, destinations, has_default=has_default, bgp_source=bgp_source),
        network.SourceRule(own, table_of(index)),
    ]


def routes_through(
    gateway: Gateway,
    destinations: Iterable[object],
    *,
    has_default: bool = False,
    bgp_source: str | None = None,
) -> list[Step]:
    """`bgp_source` is the own address of a host whose main table BGP fills."""
    via, port, position = gateway.address, gateway.interface, gateway.position
    table = str(table_of(position))
    routes: list[Step] = []
    for prefix in map(str, destinations):
        routes.append(network.Route(prefix, via, port, table, _FIRST_METRIC))
        if bgp_source:
            metric = _BEHIND_BGP + position
            routes.append(network.RouteFrom(prefix, via, port, "main", metric, bgp_source))
        else:
            routes.append(network.Route(prefix, via, port, "main", _FIRST_METRIC + position))
    if has_default:
        routes.append(network.Route(str(DEFAULT_ROUTE), via, port, table, _FIRST_METRIC))
    return routes


def add_port_health(steps: StepList, plan: Plan, link: Link) -> None:
    if plan.is_checked(link):
        health = PortHealth(link.a.port, megabits=link.speed * 1000)
        steps.add(Section.HEALTH, "The cards' link speeds and temperatures", health)
