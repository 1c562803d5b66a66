"""A network of virtual functions for each rail and plane, for pods with addresses of their own."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from ipaddress import IPv4Network
from typing import Any, NamedTuple

from hetero_iac.catalog import nic_platform
from hetero_iac.catalog.features import NicFeature
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Link, Nic, Plan
from hetero_iac.plan.model.schedulers import Cluster
from hetero_iac.render.backends import Refusal
from hetero_iac.render.schedulers.kubernetes import (
    Manifest,
    Part,
    dns_name,
    group_selector,
    label_value,
    manifest,
    node_name,
)
from hetero_iac.spec.fabric import Transport
from hetero_iac.values.network import POD_SUBNET_LENGTH, PODS_PER_PORT

_OPERATOR_NAMESPACE = "nvidia-network-operator"  # its IPAM reads the pools of no other
_POOL_CRD = "crd/cidrpools.nv-ipam.nvidia.com"


class PodNetwork(NamedTuple):
    """The same port of all the nodes on a fabric."""

    name: str
    fabric: str
    position: int
    nics: dict[str, Nic]
    """Each node group that has the port has that of its first node here."""

    @property
    def resource_name(self) -> str:
        return self.name.replace("-", "_")

    @property
    def resource(self) -> str:
        return f"nvidia.com/{self.resource_name}"


def pod_networks(plan: Plan, cluster: Cluster, groups: Collection[str]) -> list[PodNetwork]:
    """The networks that some of these node groups are on."""
    by_port: dict[tuple[str, int], dict[str, Nic]] = defaultdict(dict)
    for group in groups:
        for host in cluster.hosts[group][:1]:
            for nic in plan.nccl_nics(plan.nodes[host]):
                by_port[nic.fabric, nic.position][group] = nic
    return [
        PodNetwork(_name(plan, fabric, position), fabric, position, nics)
        for (fabric, position), nics in sorted(by_port.items())
    ]


def _name(plan: Plan, fabric: str, position: int) -> str:
    """The network's name, which keeps a renamed fabric's first name, since running pods know it."""
    planes = plan.spec.fabrics[fabric].planes
    rail, plane = divmod(position, planes)
    stem = dns_name(plan.lock.fabrics.get(fabric, fabric))
    return label_value(f"hetero-iac-{stem}-r{rail}" + (f"-p{plane + 1}" if planes > 1 else ""))


def refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    reasons: dict[str, None] = {}
    first_uses: dict[str, tuple[PodNetwork, str]] = {}
    for network in pod_networks(plan, cluster, cluster.hosts):
        for group, nic in network.nics.items():
            if obstacle := _obstacle(plan, group, nic):
                reasons[f"the ports of {quoted(group)} on {nic.fabric} {obstacle}"] = None
            first, other = first_uses.setdefault(nic.interface, (network, group))
            if first is not network:
                clash = (
                    f"{nic.interface} is one rail on {quoted(other)} and another on {quoted(group)}"
                )
                reasons[f"{clash}, and the device plugin knows a rail by that name"] = None
    for reason in reasons:
        yield Refusal(("schedulers", cluster.name, "rdma"), f"{reason}; use `rdma: host`")


def _obstacle(plan: Plan, group: str, nic: Nic) -> str | None:
    profile = plan.profiles.get(nic.profile or "")
    fabric = plan.fabrics.get(nic.fabric)
    own = fabric.redundant_hosts.get(nic.host) if fabric else None
    if plan.spec.fabrics[nic.fabric].transport is not Transport.ROCE:
        return "are not on RoCE, and only there do pods get virtual functions"
    if NicFeature.POD_FUNCTIONS not in (platform := nic_platform(nic.model)).features:
        return f"are on {platform.title}, whose virtual functions are not set up for pods"
    if own and own.is_bonded:
        return "are a bond, which a virtual function cannot join"
    if nic.device != nic.host:
        return "are behind DPUs, which pass only the host's own traffic"
    if profile and profile.spec.security.ipsec:
        return "have IPsec, which pods' virtual functions would bypass"
    if profile and 0 < (profile.spec.network.vfs or 0) < PODS_PER_PORT:
        return f"have a profile with fewer `vfs` than the {PODS_PER_PORT} that pods need"
    return None


def plugin_entry(network: PodNetwork) -> dict[str, Any]:
    """A profile may make more functions than the port's subnet has addresses for."""
    ports = sorted({f"{nic.interface}#0-{PODS_PER_PORT - 1}" for nic in network.nics.values()})
    selectors = {"pfNames": ports, "isRdma": True}
    return {
        "resourcePrefix": "nvidia.com",
        "resourceName": network.resource_name,
        "selectors": selectors,
    }


def network_parts(plan: Plan, cluster: Cluster, networks: list[PodNetwork]) -> Iterator[Part]:
    """The networks, which follow the NicClusterPolicy, for which the operator installs the CRD of
    pools.
    """
    links = defaultdict(list)
    for host in cluster.offers:
        for link in plan.links_of(host):
            if link.nic and link.pods:
                links[link.fabric, link.nic.position].append(link)
    for network in networks:
        name = f"{cluster.name}-{network.name}"
        pool = _pool(cluster, network, links[network.fabric, network.position])
        yield Part("PodAddresses", name, {"manifest": pool, "awaits": _POOL_CRD}, stage=1)
        yield Part("PodNetwork", name, {"manifest": _attachment(plan, cluster, network)}, stage=1)


def _pool(cluster: Cluster, network: PodNetwork, links: list[Link]) -> Manifest:
    """Every node that it selects has its locked subnet, so IPAM chooses none."""
    subnets = {
        node_name(cluster, link.nic.host): link.pods for link in links if link.nic and link.pods
    }
    lowest, highest = min(subnets.values()).first, max(subnets.values()).span[-1]
    covering = IPv4Network((lowest, 32 - (lowest ^ highest).bit_length()), strict=False)
    spec = {
        "cidr": str(covering),
        "gatewayIndex": 1,
        "perNodeNetworkPrefix": POD_SUBNET_LENGTH,
        "nodeSelector": group_selector(network.nics),
        "staticAllocations": [
            {"nodeName": node, "prefix": str(subnet.prefix)} for node, subnet in subnets.items()
        ],
    }
    return manifest(
        "nv-ipam.nvidia.com/v1alpha1", "CIDRPool", network.name, _OPERATOR_NAMESPACE, spec=spec
    )


def _attachment(plan: Plan, cluster: Cluster, network: PodNetwork) -> Manifest:
    """The operator's HostDeviceNetwork chains no plugins, and a pod on several rails needs two."""
    ipam = {"type": "nv-ipam", "poolName": network.name, "poolType": "cidrpool"}
    plugins = [
        {"type": "host-device", "ipam": ipam},
        {"type": "tuning", "mtu": min(map(plan.mtu_of, network.nics.values()))},
        {"type": "sbr"},  # source routing, so that each address leaves by its own rail
    ]
    config = json.dumps({"cniVersion": "0.3.1", "name": network.name, "plugins": plugins})
    kind, namespace = "NetworkAttachmentDefinition", cluster.spec.namespace
    attachment = manifest(
        "k8s.cni.cncf.io/v1", kind, network.name, namespace, spec={"config": config}
    )
    attachment["metadata"]["annotations"] = {"k8s.v1.cni.cncf.io/resourceName": network.resource}
    return attachment
