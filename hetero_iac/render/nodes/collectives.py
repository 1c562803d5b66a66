"""The settings of the library that runs a node's collectives: NCCL, RCCL or HCCL."""

from collections import defaultdict
from functools import lru_cache

from hetero_iac.catalog import nic_platform
from hetero_iac.catalog.features import NicFeature
from hetero_iac.catalog.gpus import CollectiveLibrary
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.rdma import NCCL_DEVICES, NcclDevices, RdmaDeviceName
from hetero_iac.plan.fabric.qos import ROCE, type_of_service
from hetero_iac.plan.model import Node, Plan, PlannedFabric
from hetero_iac.render.formats import Files, as_lines
from hetero_iac.render.nodes import nics
from hetero_iac.render.stencils import StencilledSteps, shared_steps
from hetero_iac.spec.accelerators import ImexOwner

# RCCL has NCCL's settings, and its manuals name both files. HCCL reads no such file.
_FILES = {
    CollectiveLibrary.NCCL: ("etc/nccl.conf",),
    CollectiveLibrary.RCCL: ("etc/nccl.conf", "etc/rccl.conf"),
}


def collective_settings(steps: StepList, plan: Plan, node: Node) -> Files:
    """The library gets every plane of its fabrics, and is kept off the others."""
    _add_own_routes(steps, plan, node)
    libraries = {gpus.model.collective_library for gpus in node.gpus} or {CollectiveLibrary.NCCL}
    paths = sorted({path for library in libraries for path in _FILES.get(library, ())})
    fabrics = [plan.fabrics[name] for name in plan.nccl_fabrics(node)]
    domain = plan.domain_of(node.name)
    across_nodes = bool(domain and domain.imex is ImexOwner.HOST)
    if not paths or not (fabrics or across_nodes):
        return {}
    ports, heading = plan.nccl_nics(node), "NCCL's RDMA devices"
    devices = {nic.interface: nic.rdma for nic in ports if nic.rdma}
    if devices:
        steps.add_all(Section.HARDWARE, heading, _device_names(*devices.items()))
    if len(devices) < len(ports):
        devices, interfaces = {}, [nic.interface for nic in ports]
        for path in paths:
            steps.add(Section.HARDWARE, heading, NcclDevices(f"/{path}", interfaces))
            steps.delivery.completed_on_device[f"/{path}"] = NCCL_DEVICES
    text = _settings(tuple(fabrics), tuple(devices.values()), bool(ports), across_nodes)
    return dict.fromkeys(paths, text)


@lru_cache(maxsize=256)
def _device_names(*names: tuple[str, str]) -> StencilledSteps:
    return shared_steps([RdmaDeviceName(interface, name) for interface, name in names])


@lru_cache(maxsize=256)
def _settings(
    fabrics: tuple[PlannedFabric, ...], devices: tuple[str, ...], has_ports: bool, uses_imex: bool
) -> str:
    lines = []
    if fabrics and (roce := fabrics[0].traffic_class(ROCE)):
        lines.append(f"NCCL_IB_TC={type_of_service(roce)}")
    if uses_imex:
        # Left to itself, NCCL takes a broken IMEX for a reason to use the network.
        lines.append("NCCL_MNNVL_ENABLE=1")
    if sum(fabric.spec.planes for fabric in fabrics) > 1:
        # No route leads from one plane or fabric to another, so a ring has to keep to its NIC.
        lines.append("NCCL_CROSS_NIC=0")
    if any(fabric.spec.planes > 1 for fabric in fabrics):
        # A NIC's ports become one device, whose connections pair them plane by plane.
        lines.append("NCCL_IB_MERGE_NICS=1")
    if any(fabric.spec.sprays_packets for fabric in fabrics):
        # NCCL then sends its data apart from the write that completes it, which must not overtake.
        lines.append("NCCL_IB_ADAPTIVE_ROUTING=1")
    if devices:
        # The second "=" asks for an exact match: mlx5_1 would also select mlx5_10.
        lines.append(f"NCCL_IB_HCA=={','.join(devices)}")
    elif has_ports:
        lines.append("# Found on this host by hetero-device:")
    return as_lines(*lines)


def _add_own_routes(steps: StepList, plan: Plan, node: Node) -> None:
    models = {nic.model for nic in node.nics}
    routing = {model for model in models if NicFeature.OWN_ROUTES in nic_platform(model).features}
    links = defaultdict(list)
    for link in plan.links_of(node.name) if routing else ():
        if link.nic and link.nic.model in routing:
            links[nics.backend(link.nic.model)].append(link)
    for backend, own_links in links.items():
        backend.add_own_routes(steps, plan, own_links)
