"""The device plugins that give pods RDMA devices, run by NVIDIA's Network Operator."""

import json
from collections.abc import Iterator
from typing import Any

from hetero_iac.device.approvals import Action
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Amounts, Cluster
from hetero_iac.render.backends import Refusal
from hetero_iac.render.schedulers import sriov
from hetero_iac.render.schedulers.kubernetes import Part, manifest
from hetero_iac.spec.queues import PodRdma
from hetero_iac.values.network import PODS_PER_PORT

_SHARED_PLUGIN, _SRIOV_PLUGIN = "rdmaSharedDevicePlugin", "sriovDevicePlugin"
PLUGINS = {_SHARED_PLUGIN: "configList", _SRIOV_PLUGIN: "resourceList"}
"""Each plugin's key in the policy, and the key of its resources in its `config`."""
RESOURCE_NAME = "hetero_iac"
"""The names of all our resources start with this."""
RESOURCE = f"rdma/{RESOURCE_NAME}"
"""With `rdma: host`, one unit of this resource gives a pod every rail and plane of its node."""

_PODS_PER_NODE = 1000
_POLICY = "nic-cluster-policy"  # the operator ignores a policy of any other name


def _image(name: str) -> dict[str, Any]:
    release = "network-operator-v26.4.1"
    return {"repository": "nvcr.io/nvidia/mellanox", "image": name, "version": release}


POD_NETWORKING = {
    "secondaryNetwork": {"cniPlugins": _image("plugins"), "multus": _image("multus-cni")},
    "nvIpam": _image("nvidia-k8s-ipam"),
}
"""The rest of a policy that we make for SR-IOV. A site's own policy is never given these."""


def rdma_refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    if cluster.spec.rdma and not any(plan.nccl_nics(plan.nodes[host]) for host in cluster.offers):
        message = f"no GPU node of {quoted(cluster.name)} is on an RDMA fabric"
        yield Refusal(("schedulers", cluster.name, "rdma"), message)
    if cluster.spec.rdma is PodRdma.SRIOV:
        yield from sriov.refusals(plan, cluster)


def offered(plan: Plan, cluster: Cluster, group: str) -> Amounts:
    """The units of the plugin's resources on each node of a group."""
    networks = sriov.pod_networks(plan, cluster, [group]) if cluster.spec.rdma else []
    if cluster.spec.rdma is PodRdma.SRIOV:
        return {network.resource: PODS_PER_PORT for network in networks}
    return {RESOURCE: _PODS_PER_NODE} if networks else {}


def rdma_parts(plan: Plan, cluster: Cluster) -> Iterator[Part]:
    if cluster.spec.rdma is PodRdma.SRIOV:
        networks = sriov.pod_networks(plan, cluster, cluster.hosts)
        config = json.dumps({PLUGINS[_SRIOV_PLUGIN]: list(map(sriov.plugin_entry, networks))})
        plugin = _image("sriov-network-device-plugin") | {"config": config}
        yield _policy(cluster, {_SRIOV_PLUGIN: plugin, **POD_NETWORKING})
        yield from sriov.network_parts(plan, cluster, networks)
    elif cluster.spec.rdma:
        yield _policy(cluster, {_SHARED_PLUGIN: _shared_plugin(plan, cluster)})


def _shared_plugin(plan: Plan, cluster: Cluster) -> dict[str, Any]:
    nodes = (plan.nodes[host] for host in cluster.offers)
    interfaces = sorted({nic.interface for node in nodes for nic in plan.nccl_nics(node)})
    entry = {
        "resourceName": RESOURCE_NAME,
        "rdmaHcaMax": _PODS_PER_NODE,
        "selectors": {"ifNames": interfaces},
    }
    return {
        "repository": "ghcr.io/mellanox",
        "image": "k8s-rdma-shared-dev-plugin",
        "version": "v1.5.3",
        "config": json.dumps({PLUGINS[_SHARED_PLUGIN]: [entry]}),
    }


def _policy(cluster: Cluster, spec: dict[str, Any]) -> Part:
    policy = manifest("mellanox.com/v1alpha1", "NicClusterPolicy", _POLICY, spec=spec)
    consent = Action.TAKE_OVER.of(f"{cluster.name}-rdma")
    return Part("NicClusterPolicy", cluster.name, {"manifest": policy, "consent": consent})
