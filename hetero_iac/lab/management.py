"""The out-of-band network in the lab. Its devices are reached without it, and are never new."""

from collections.abc import Iterator

from msgspec.structs import replace

from hetero_iac.catalog.platform_names import Os
from hetero_iac.plan.front_panel import Panel
from hetero_iac.plan.management.endpoints import BMC_PORT
from hetero_iac.plan.management.first_boot import boot_server
from hetero_iac.plan.model import End, Plan
from hetero_iac.spec.estate import Spec
from hetero_iac.spec.fabric import Tier

PORT = "mgmt"
"""Every device's management port has this name in the lab."""


def with_management_stand_ins(plan: Plan) -> Plan:
    """The plan with kernel bridges for management switches, and without installers, which could not
    be fetched.
    """
    if not (network := plan.management):
        return plan
    switches = {
        name: replace(switch, panel=Panel(switch.model, Os("frr")), version=None)
        for name, switch in network.switches.items()
    }

    def renamed(end: End) -> End:
        if not end.position:
            return end
        return replace(end, port=switches[end.device].panel.name(end.position))

    network = replace(
        network,
        spec=network.spec.model_copy(update={"switches": _without_image(network.spec.switches)}),
        switches=switches,
        links=tuple(replace(link, a=renamed(link.a), b=renamed(link.b)) for link in network.links),
        reservations={
            name: reservation._replace(port=reservation.port and renamed(reservation.port))
            for name, reservation in network.reservations.items()
        },
    )
    return replace(plan, spec=_without_installers(plan.spec), management=network)


def _without_image(tier: Tier | None) -> Tier | None:
    return tier and tier.model_copy(update={"image": None})


def _without_installers(spec: Spec) -> Spec:
    nodes = {name: group.model_copy(update={"install": None}) for name, group in spec.nodes.items()}
    fabrics = {
        name: fabric.model_copy(
            update={key: _without_image(getattr(fabric, key)) for key in ("leaf", "spine", "core")}
        )
        for name, fabric in spec.fabrics.items()
    }
    return spec.model_copy(update={"nodes": nodes, "fabrics": fabrics})


def management_cables(plan: Plan, present: set[str]) -> Iterator[tuple[str, str, str, str]]:
    """A port that leads to a BMC, or to anything else that the lab lacks, loops back."""
    for link in plan.management.links if plan.management else ():
        near, far = link.a, link.b
        if near.device in present and near.port != BMC_PORT:
            yield near.device, near.port if near.position else PORT, far.device, far.port
        else:
            yield far.device, far.port, far.device, f"to-{far.port}"
    for name, switch in plan.management_switches.items():
        for cage in sorted(switch.reserved):
            port = switch.panel.name(switch.panel.whole(cage))
            yield name, port, name, f"to-{port}"


def management_fixtures(plan: Plan) -> Iterator[tuple[str, ...]]:
    if plan.management and (server := boot_server(plan)):
        address = f"{server.address}/{plan.management.spec.subnet.prefixlen}"
        yield server.name, "management-address", PORT, address
