"""The host's end of each link: addresses, source routing, QoS and NCCL."""

from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.network import LeafAnswers
from hetero_iac.device.steps.rdma import NCCL_DEVICES, NcclDevices, RdmaDeviceName
from hetero_iac.plan.fabric.qos import ROCE, type_of_service
from hetero_iac.plan.model import Link, Nic, Node, Plan
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import Files, fill_shared
from hetero_iac.render.nodes import nics
from hetero_iac.render.nodes.ports import source_routing
from hetero_iac.render.steps import BootUnit, add_boot_unit
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.fabric import Transport
from hetero_iac.values.network import address_text

_NCCL_CONF = "etc/nccl.conf"


def render_node(plan: Plan, node: Node) -> Rendered:
    steps = StepList()
    link_of = {link.nic: link for link in plan.links_of(node.name)}
    for index, nic in enumerate(node.nics):
        if plan.fabrics[nic.fabric].routed:
            _add_routing(steps, plan, nic, link_of[nic], index)
            _add_qos(steps, plan, nic, link_of[nic])
    files = _nccl(steps, plan, node)
    add_boot_unit(files, steps, BootUnit())
    return Rendered(files, steps)


def _add_routing(steps: StepList, plan: Plan, nic: Nic, link: Link, index: int) -> None:
    assert link.b_address is not None
    name, mtu, routes = nic.interface, plan.mtu_of(nic), plan.fabrics[nic.fabric].routes
    heading = f"{name}: {link.b.device} {link.b.port}"
    steps.add(Section.SOFTWARE, heading, *source_routing(name, index, link, mtu, routes))
    if plan.is_checked(link):
        check = LeafAnswers(name, address_text(link.b_address), mtu)
        steps.add(Section.VERIFY, "Full-sized packets pass", check)


def _add_qos(steps: StepList, plan: Plan, nic: Nic, link: Link) -> None:
    fabric, backend = plan.fabrics[nic.fabric], nics.backend(nic)
    if nic.device == nic.host:
        profile = plan.profiles.get(nic.profile or "")
        backend.add_port_qos(steps, fabric, nic.interface, link.length, profile)
    if fabric.spec.transport is Transport.ROCE:
        backend.add_roce(steps, fabric, nic.interface)


def _nccl(steps: StepList, plan: Plan, node: Node) -> Files:
    """NCCL gets one fabric, and is kept off the others."""
    fabric, domain = next(iter(plan.nccl_fabrics(node)), None), plan.domain_of(node.name)
    across_nodes = bool(domain and domain.imex is ImexOwner.HOST)
    if not fabric and not across_nodes:
        return {}
    rails = [nic for nic in node.nics if nic.fabric == fabric]
    devices = {nic.interface: nic.rdma for nic in rails if nic.rdma}
    heading = "NCCL's RDMA devices"
    for interface, name in devices.items():
        steps.add(Section.HARDWARE, heading, RdmaDeviceName(interface, name))
    if rails and not devices:
        interfaces = [nic.interface for nic in rails]
        steps.add(Section.HARDWARE, heading, NcclDevices(f"/{_NCCL_CONF}", interfaces))
        steps.delivery.completed_on_device[f"/{_NCCL_CONF}"] = NCCL_DEVICES
    roce = plan.fabrics[fabric].traffic_class(ROCE) if fabric else None
    text = fill_shared(
        "nccl.conf",
        type_of_service=type_of_service(roce) if roce else None,
        rails=bool(rails),
        devices=tuple(devices.values()),
        across_nodes=across_nodes,
    )
    return {_NCCL_CONF: text}
