"""The host's end of each link: addresses, source routing and QoS."""

from functools import lru_cache, partial

from msgspec import Struct

from hetero_iac.catalog.platform_names import NicModel
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.network import LeafAnswers, VirtualFunctions
from hetero_iac.plan.fabric.host_routes import HostRoutes, host_routes
from hetero_iac.plan.model import Link, Node, Plan, PlannedFabric
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import Files
from hetero_iac.render.nodes import nics
from hetero_iac.render.nodes.collectives import collective_settings
from hetero_iac.render.nodes.ports import source_routing
from hetero_iac.render.stencils import Stencil, StencilledSteps, shared_steps
from hetero_iac.render.steps import BootUnit, add_boot_unit
from hetero_iac.spec.fabric import Transport
from hetero_iac.values.network import PODS_PER_PORT, address_text


class _Tuning(Struct, frozen=True):
    """All that a port's QoS and virtual functions depend on. It is the same on most hosts."""

    fabric: PlannedFabric
    model: NicModel
    interface: str
    is_on_dpu: bool
    metres: float
    profile: Profile | None
    has_pods: bool


def render_node(plan: Plan, node: Node) -> Rendered:
    steps = StepList()
    link_of = {link.nic.interface: link for link in plan.links_of(node.name) if link.nic}
    redundant = plan.redundancy_of(node)
    files: Files = {}
    # The host's own address comes before the routes that have it as their source.
    if speaking_bgp := [host for host in redundant if not host.is_bonded]:
        from hetero_iac.render.nodes.host_bgp import add_host_bgp

        files = add_host_bgp(steps, plan, node, speaking_bgp)
    own_addresses = {host.fabric: address_text(host.address) for host in redundant}
    tenant, tunings = plan.overlay.tenant_of(node.name), []
    for index, nic in enumerate(node.nics):
        if not (fabric := plan.fabrics[nic.fabric]).routed:
            continue
        link = link_of[nic.interface]
        if link.addresses:
            routes = host_routes(plan.overlay, fabric, tenant, nic.plane)
            _add_routing(steps, plan, link, index, routes, own_addresses.get(nic.fabric))
        profile = plan.profiles.get(nic.profile) if nic.profile else None
        is_on_dpu, has_pods = nic.device != nic.host, bool(link.pods)
        tunings.append(
            _Tuning(fabric, nic.model, nic.interface, is_on_dpu, link.length, profile, has_pods)
        )
    for section, heading, shared in _tuning_steps(*tunings):
        steps.add_all(section, heading, shared)
    for host in (host for host in redundant if host.is_bonded):
        from hetero_iac.render.nodes.bonds import add_bond

        add_bond(steps, plan, node, host)
    files |= collective_settings(steps, plan, node)
    add_boot_unit(files, steps, BootUnit())
    return Rendered(files, steps)


def _add_routing(
    steps: StepList, plan: Plan, link: Link, index: int, routes: HostRoutes, bgp_source: str | None
) -> None:
    assert link.nic and link.addresses
    name, mtu = link.nic.interface, plan.mtu_of(link.nic)
    own, leaf = link.addresses.texts
    addresses = (own, leaf, bgp_source) if bgp_source else (own, leaf)
    stencil = _routing(name, index, mtu, routes.prefix_texts, routes.has_default, len(addresses))
    heading = f"{name}: {link.b.device} {link.b.port}"
    steps.add_all(Section.SOFTWARE, heading, StencilledSteps(stencil, *addresses))
    if plan.is_checked(link):
        steps.add(Section.VERIFY, "Full-sized packets pass", LeafAnswers(name, leaf, mtu))


@lru_cache(maxsize=1024)
def _routing(
    name: str, index: int, mtu: int, prefixes: tuple[str, ...], has_default: bool, addresses: int
) -> Stencil:
    return Stencil(
        partial(source_routing, name, index, mtu, prefixes, has_default=has_default), addresses
    )


@lru_cache(maxsize=256)
def _tuning_steps(*ports: _Tuning) -> list[tuple[Section, str, StencilledSteps]]:
    steps = StepList()
    for port in ports:
        backend = nics.backend(port.model)
        if not port.is_on_dpu:
            backend.add_port_qos(steps, port.fabric, port.interface, port.metres, port.profile)
        if port.fabric.spec.transport is Transport.ROCE:
            backend.add_roce(steps, port.fabric, port.interface)
        # A profile's own virtual functions are enough, by the rules.
        if port.has_pods and not (port.profile and port.profile.spec.network.vfs):
            functions = VirtualFunctions(port.interface, PODS_PER_PORT)
            steps.add(Section.HARDWARE, "Virtual functions for pods", functions)
    return [
        (section, heading, shared_steps(shared))
        for section, headings in steps.sections.items()
        for heading, shared in headings.items()
    ]
