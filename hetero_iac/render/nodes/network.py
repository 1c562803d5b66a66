"""The host's end of each link: addresses, source routing, QoS and NCCL."""

from hetero_iac.plan.fabric.qos import ROCE, STORAGE, type_of_service
from hetero_iac.plan.model import Link, Nic, Node, Plan
from hetero_iac.render.boot import BootScript, Section
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import Files, fill_shared
from hetero_iac.render.nodes.ports import add_port_qos, add_source_routing
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.fabric import Transport
from hetero_iac.values.network import address_text

_NCCL_CONF = "etc/nccl.conf"


def render_node(plan: Plan, node: Node) -> Rendered:
    boot = BootScript()
    boot.use("nic-steps.sh")
    link_of = {link.nic: link for link in plan.links_of(node.name)}
    for index, nic in enumerate(node.nics):
        if plan.fabrics[nic.fabric].routed:
            _add_routing(boot, plan, nic, link_of[nic], index)
            _add_qos(boot, plan, nic, link_of[nic])
    return Rendered(_nccl(boot, plan, node), boot)


def _add_routing(boot: BootScript, plan: Plan, nic: Nic, link: Link, index: int) -> None:
    assert link.b_address is not None
    name, mtu, routes = nic.interface, plan.mtu_of(nic), plan.fabrics[nic.fabric].routes
    heading = f"{name}: {link.b.device} {link.b.port}"
    add_source_routing(boot, heading, name, index, link, mtu, routes)
    if plan.is_checked(link):
        leaf = address_text(link.b_address)
        boot.add(Section.VERIFY, "Full-sized packets pass", "reaches", name, leaf, mtu)


def _add_qos(boot: BootScript, plan: Plan, nic: Nic, link: Link) -> None:
    network = plan.fabrics[nic.fabric]
    if nic.device == nic.host:
        add_port_qos(
            boot, network, nic.interface, link.length, plan.profiles.get(nic.profile or "")
        )
    if network.spec.transport is Transport.ROCE and (roce := network.traffic_class(ROCE)):
        # Forcing one class on every queue pair would pull NVMe out of its own.
        unforced = [-1] if network.traffic_class(STORAGE) else []
        words = ("roce_tos", nic.interface, type_of_service(roce), *unforced)
        boot.add(Section.HARDWARE, "RoCE v2 and its type of service", *words)


def _nccl(boot: BootScript, plan: Plan, node: Node) -> Files:
    """NCCL gets one fabric, and is kept off the others."""
    fabric, domain = next(iter(plan.nccl_fabrics(node)), None), plan.domain_of(node.name)
    across_nodes = bool(domain and domain.imex is ImexOwner.HOST)
    if not fabric and not across_nodes:
        return {}
    rails = [nic for nic in node.nics if nic.fabric == fabric]
    devices = [nic.rdma for nic in rails if nic.rdma]
    heading = "NCCL's RDMA devices"
    for nic in rails if devices else ():
        boot.add(Section.HARDWARE, heading, "rdma_device_is", nic.interface, nic.rdma)
    if rails and not devices:
        interfaces = (nic.interface for nic in rails)
        boot.add(Section.HARDWARE, heading, "nccl_devices", f"/{_NCCL_CONF}", *interfaces)
    roce = plan.fabrics[fabric].traffic_class(ROCE) if fabric else None
    values = {"rails": bool(rails), "devices": tuple(devices), "across_nodes": across_nodes}
    tos = type_of_service(roce) if roce else None
    return {_NCCL_CONF: fill_shared("nccl.conf", type_of_service=tos, **values)}
