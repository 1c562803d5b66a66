"""The ports whose virtual functions go to pods, and so need a subnet beside their /31.

A function shares its port's cable and bypasses its host, so the leaf is its gateway.
"""

from collections.abc import Mapping

from hetero_iac.plan.model import Node
from hetero_iac.plan.model.collectives import nccl_fabrics
from hetero_iac.spec.estate import Spec
from hetero_iac.spec.queues import PodRdma


def ports_with_pods(spec: Spec, nodes: Mapping[str, Node]) -> set[tuple[str, str]]:
    """Gives the ports that serve pods by SR-IOV, each as its host and its interface."""
    schedulers = (
        scheduler for scheduler in spec.schedulers.values() if scheduler.rdma is PodRdma.SRIOV
    )
    groups = {group for scheduler in schedulers for group in scheduler.nodes}
    ports: set[tuple[str, str]] = set()
    for node in nodes.values() if groups else ():
        fabrics = nccl_fabrics(spec, node) if node.group in groups else ()
        ports.update(nic.host_and_interface for nic in node.nics if nic.fabric in fabrics)
    return ports
