"""What all schedulers on Kubernetes share: manifests, names, and the labels of node groups."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from zlib import crc32

from hetero_iac.catalog.compute import Engine
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Amounts, Cluster
from hetero_iac.plan.schedulers.resources import amount_text
from hetero_iac.render.backends import Refusal
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.estate import State
from hetero_iac.spec.queues import MigStrategy

Manifest = dict[str, Any]

MANAGED_BY = {"app.kubernetes.io/managed-by": "hetero-iac"}
WINDOW = "hetero-iac/window"
"""The annotation that says which window's share a Queue has now."""
MANIFEST_FILES = {Engine.JOB: "job.yaml", Engine.TRITON: "deployment.yaml"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
HOSTNAME = "kubernetes.io/hostname"
_NODE_GROUP = "volcano.sh/nodegroup-name"
"""The label that holds a node's group. Stored states imply it, so it is the same everywhere."""


class Part(NamedTuple):
    """What one Pulumi resource applies, and one file holds."""

    kind: str
    name: str
    properties: dict[str, Any]
    stage: int = 0
    """Parents come before their children, and the schedule after its queues."""

    @property
    def file_name(self) -> str:
        """kubectl applies a folder in the order of its names."""
        return f"{f'stage-{self.stage}-' if self.stage else ''}{self.kind.lower()}-{self.name}.yaml"

    def manifests(self) -> list[Manifest]:
        return manifests_of(self.properties)


def manifests_of(properties: dict[str, Any]) -> list[Manifest]:
    if "manifest" in properties:
        return [properties["manifest"]]
    labels = {_NODE_GROUP: properties["group"], **properties.get("labels", {})}
    own, cordoned = properties.get("node_labels", {}), set(properties["cordoned"])
    return [
        _node(name, labels | own.get(name, {}), name in cordoned) for name in properties["nodes"]
    ]


def node_groups(
    plan: Plan,
    cluster: Cluster,
    labels: Mapping[str, dict[str, str]],
    host_labels: Mapping[str, dict[str, str]] | None = None,
) -> Iterator[Part]:
    """Labels each node, with `labels` by group, and cordons those out of service."""
    by_host = host_labels or {}
    for group in sorted(cluster.spec.nodes):
        states = {
            node_name(cluster, host): plan.nodes[host].state
            for host in cluster.offers
            if plan.nodes[host].group == group
        }
        properties: dict[str, Any] = {
            "group": group,
            "nodes": [name for name, state in states.items() if state is not State.FAILED],
            "cordoned": [name for name, state in states.items() if state is State.MAINTENANCE],
        }
        if failed := [name for name, state in states.items() if state is State.FAILED]:
            properties["failed"] = failed
        if own := labels.get(group):
            properties["labels"] = own
        if hosts := [host for host in cluster.hosts[group] if host in by_host]:
            properties["node_labels"] = {node_name(cluster, host): by_host[host] for host in hosts}
        yield Part("NodeGroup", group, properties)


def group_affinity(groups: list[str]) -> dict[str, Any]:
    """Holds a pod to the nodes of these groups."""
    return {"nodeAffinity": {REQUIRED: group_selector(groups)}}


def group_selector(groups: Iterable[str]) -> dict[str, Any]:
    return {"nodeSelectorTerms": [{"matchExpressions": [label_in(_NODE_GROUP, groups)]}]}


def label_in(key: str, values: Iterable[str]) -> dict[str, Any]:
    return {"key": key, "operator": "In", "values": sorted(values)}


def label_value(name: str) -> str:
    """A name as it is, if a label can hold it. Otherwise a checksum keeps it apart from others."""
    if re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", name, re.ASCII):
        return name
    return f"{dns_name(name).lstrip('-')[:54]}-{crc32(name.encode()):08x}"


def node_refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    origin = ("schedulers", cluster.name, "nodes")
    for queue in plan.queues_of(cluster.name):
        if (name := dns_name(queue.name).rstrip("-")) != queue.name:
            message = f"{quoted(queue.name)} is not a Kubernetes name, as {quoted(name)} would be"
            yield Refusal(("queues", queue.name), message)
    for host in cluster.offers:
        node = plan.nodes[host]
        if "_" in host:
            message = f'Kubernetes has no node names with "_", as in {quoted(node.group)}'
            yield Refusal(origin, message)
        if cluster.spec.mig_strategy is MigStrategy.SINGLE:
            layouts = {tuple(gpus.mig.get(n, ())) for gpus in node.gpus for n in range(gpus.total)}
            if len(layouts) > 1 or any(len(layout) > 1 for layout in layouts):
                message = "`mig_strategy: single` needs one profile on all the GPUs of "
                yield Refusal(origin, message + quoted(node.group))


def manifest(api: str, kind: str, name: str, namespace: str | None = None, **body: Any) -> Manifest:
    place = {"namespace": namespace} if namespace else {}
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, **place, "labels": dict(MANAGED_BY)},
        **body,
    }


def is_made_by_us(document: Manifest) -> bool:
    return bool(document["metadata"].get("labels", {}).items() >= MANAGED_BY.items())


def compute_domains(plan: Plan, cluster: Cluster) -> Iterator[Part]:
    for domain in plan.domains.values():
        if domain.imex is ImexOwner.KUBERNETES and domain.hosts[0] in cluster.offers:
            name = dns_name(domain.name)
            properties = {"manifest": compute_domain(name, cluster)}
            yield Part("ComputeDomain", f"{cluster.name}-{name}", properties)


def compute_domain(name: str, cluster: Cluster) -> Manifest:
    spec = {"numNodes": 0, "channel": {"resourceClaimTemplate": {"name": f"{name}-channel"}}}
    return manifest(
        "resource.nvidia.com/v1beta1", "ComputeDomain", name, cluster.spec.namespace, spec=spec
    )


def resources(amounts: Amounts) -> dict[str, str]:
    return {resource: amount_text(resource, amount) for resource, amount in amounts.items()}


def dns_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", name.lower())


def node_name(cluster: Cluster, host: str) -> str:
    return ".".join(filter(None, (host, cluster.spec.node_domain))).lower()


def _node(name: str, labels: dict[str, str], cordoned: bool) -> Manifest:
    # A Node is the kubelet's: a GitOps tool that prunes this file must not delete it.
    keep = {
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
    }
    metadata = {"name": name, "labels": dict(labels), "annotations": keep}
    spec = {"spec": {"unschedulable": True}} if cordoned else {}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, **spec}
