"""Volcano: Queues, node labels, HyperNodes, the scheduler's settings, and the day's schedule."""

from collections.abc import Iterable, Iterator
from typing import Any

from hetero_iac.device.approvals import Action
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import ALWAYS, Cluster, Queue
from hetero_iac.plan.schedulers.hierarchy import hierarchy
from hetero_iac.render.backends import Refusal
from hetero_iac.render.formats import as_yaml
from hetero_iac.render.schedulers.applied import workloads_and_schedule
from hetero_iac.render.schedulers.gpu_plugin import gpu_labels, gpu_parts
from hetero_iac.render.schedulers.kubernetes import (
    Manifest,
    Part,
    compute_domains,
    dns_name,
    manifest,
    node_groups,
    node_name,
    node_refusals,
    resources,
)
from hetero_iac.render.schedulers.pods import pod_name_refusals
from hetero_iac.render.schedulers.rdma import rdma_parts, rdma_refusals
from hetero_iac.render.schedulers.schedule import ScheduledQueue, by_window
from hetero_iac.render.schedulers.volcano.workloads import last_pod_of, workload_objects

_KIND = "volcano"  # the module of deploy/schedulers that prepares the cluster for an object


def refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    yield from node_refusals(plan, cluster)
    yield from rdma_refusals(plan, cluster)
    yield from pod_name_refusals(plan, cluster, last_pod_of)


def parts_of(plan: Plan, cluster: Cluster) -> Iterator[Part]:
    def single(kind: str, manifest: Manifest) -> Part:
        return Part(kind, f"{cluster.name}-{manifest['metadata']['name']}", {"manifest": manifest})

    hypernodes = list(_hypernodes(plan, cluster))
    queues = sorted(plan.queues_of(cluster.name), key=lambda queue: queue.name)
    if cluster.spec.configure:
        narrowed = any(len(set(queue.groups)) < len(cluster.hosts) for queue in queues)
        config = single("Config", _settings(with_topology=bool(hypernodes), with_groups=narrowed))
        config.properties.update(scheduler=_KIND, min_version=cluster.platform.min_version)
        if narrowed:
            config.properties["consent"] = Action.TAKE_OVER.of(cluster.name)
        yield config
    yield from gpu_parts(plan, cluster)
    yield from node_groups(plan, cluster, gpu_labels(plan, cluster))
    yield from rdma_parts(plan, cluster)
    yield from (single("HyperNode", hypernode) for hypernode in hypernodes)
    yield from compute_domains(plan, cluster)
    below: dict[str, dict[str, Any]] = {queue.name: {} for queue in queues}
    for queue in queues:
        for ancestor in plan.ancestors_of(queue):
            below[ancestor.name][queue.name] = _quotas(queue)
    for queue in queues:
        properties = _queue(cluster, queue)
        if below[queue.name]:
            properties |= {"scheduler": _KIND, "descendants": below[queue.name]}
        if queue.limit and not cluster.spec.configure:  # there is no Config to check the version
            properties |= {"scheduler": _KIND, "min_version": cluster.platform.min_version}
        yield Part("Queue", queue.name, properties, queue.depth - 1)
    scheduled = {q.name: _scheduled(q) for q in queues if ALWAYS not in q.deserved}
    yield from workloads_and_schedule(plan, cluster, scheduled, workload_objects)


def _scheduled(queue: Queue) -> ScheduledQueue:
    specs = {window: {"deserved": resources(share)} for window, share in queue.deserved.items()}
    resource = "queues.scheduling.volcano.sh"
    return ScheduledQueue(resource, queue.name, queue.depth, queue.deserved, specs)


def _quotas(queue: Queue) -> dict[str, Any]:
    """What a queue's ancestors must know to shrink it before themselves."""
    return {
        "guarantee": resources(queue.guarantee),
        "deserved": [
            {"window": window, "resources": resources(amounts)}
            for window, amounts in queue.deserved.items()
        ],
        "capability": resources(queue.limit),
    }


def _queue(cluster: Cluster, queue: Queue) -> dict[str, Any]:
    spec: dict[str, Any] = {"parent": queue.parent or "root", "reclaimable": True}
    if queue.spec.priority is not None:
        spec["priority"] = queue.spec.priority
    if queue.limit:
        spec["capability"] = resources(queue.limit)
    # The schedule owns a share by windows. The webhook wants one at once only beside a guarantee.
    first = next(iter(queue.deserved.values()))
    if first and (ALWAYS in queue.deserved or queue.guarantee):
        spec["deserved"] = resources(first)
    if queue.guarantee:
        spec["guarantee"] = {"resource": resources(queue.guarantee)}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": list(queue.groups)}
    spec["affinity"] = {"nodeGroupAffinity": required}
    properties = {
        "manifest": manifest("scheduling.volcano.sh/v1beta1", "Queue", queue.name, spec=spec)
    }
    if ALWAYS in queue.deserved:
        return properties
    shares = {window: resources(share) for window, share in queue.deserved.items()}
    return properties | by_window(cluster, "deserved", shares)


def _hypernodes(plan: Plan, cluster: Cluster) -> Iterator[Manifest]:
    def members(kind: str, names: Iterable[str]) -> list[dict[str, Any]]:
        return [{"type": kind, "selector": {"exactMatch": {"name": name}}} for name in names]

    for branch in hierarchy(plan, cluster.offers, with_domains=True):
        below = members("Node", (node_name(cluster, host) for host in branch.nodes))
        below += members("HyperNode", sorted(map(dns_name, branch.branches)))
        spec = {"tier": branch.tier, "members": below}
        yield manifest(
            "topology.volcano.sh/v1alpha1", "HyperNode", dns_name(branch.name), spec=spec
        )


def _settings(*, with_topology: bool, with_groups: bool) -> Manifest:
    """`capacity` takes the place of `proportion`, which ignores `deserved` and parents."""
    # The first tier that finds victims for a reclaim decides alone, so only the second may.
    first = [
        {"name": "priority"},
        {"name": "gang", "enablePreemptable": False, "enableReclaimable": False},
    ]
    second = [
        {"name": "conformance"},
        {"name": "drf", "enablePreemptable": False},
        {"name": "predicates"},
        {"name": "capacity", "enableHierarchy": True},
        # It closes every labelled node to the queues that have no affinity, such as the site's.
        *([{"name": "nodegroup", "arguments": {"strict": False}}] if with_groups else []),
        {"name": "nodeorder"},
        {"name": "binpack"},
        *([{"name": "network-topology-aware"}] if with_topology else []),
    ]
    config = {
        "actions": "enqueue, allocate, backfill, reclaim",
        "tiers": [{"plugins": first}, {"plugins": second}],
    }
    data = {"volcano-scheduler.conf": as_yaml(config)}
    return manifest("v1", "ConfigMap", "volcano-scheduler-configmap", "volcano-system", data=data)
