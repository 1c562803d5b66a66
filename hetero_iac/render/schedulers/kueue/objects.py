"""Kueue's topology, flavors, cohorts, queues and priority classes."""

from collections.abc import Iterator
from typing import Any

from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import ALWAYS, Cluster, Queue
from hetero_iac.plan.schedulers.applied import namespaces_of
from hetero_iac.plan.schedulers.workloads import holding_domains
from hetero_iac.render.backends import Refusal
from hetero_iac.render.schedulers.applied import workloads_and_schedule
from hetero_iac.render.schedulers.gpu_plugin import gpu_labels, gpu_parts
from hetero_iac.render.schedulers.kubernetes import (
    Manifest,
    Part,
    compute_domains,
    label_in,
    manifest,
    node_groups,
    node_refusals,
)
from hetero_iac.render.schedulers.kueue.quotas import (
    ROOT,
    ResourceGroups,
    queue_quotas,
    root_quotas,
)
from hetero_iac.render.schedulers.kueue.topology import LEVELS, topology_labels
from hetero_iac.render.schedulers.kueue.workloads import last_pod_of, own_name, workload_objects
from hetero_iac.render.schedulers.pods import pod_name_refusals
from hetero_iac.render.schedulers.rdma import rdma_parts, rdma_refusals
from hetero_iac.render.schedulers.schedule import ScheduledQueue, by_window
from hetero_iac.spec.accelerators import ImexOwner

_GROUP = "kueue.x-k8s.io"
_API = f"{_GROUP}/v1beta2"
_FLAVOR_LABEL = "hetero-iac/flavor"


def refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    yield from node_refusals(plan, cluster)
    yield from rdma_refusals(plan, cluster)
    yield from pod_name_refusals(plan, cluster, last_pod_of)
    if cluster.spec.configure and "configure" in cluster.spec.model_fields_set:
        yield Refusal(("schedulers", cluster.name, "configure"), "Kueue's settings stay the site's")
    first_users: dict[str, Queue] = {}
    for queue in plan.queues_of(cluster.name):
        if queue.spec.namespaces and plan.children_of(queue):
            message = f"{quoted(queue.name)} has children, and namespaces submit to those"
            yield Refusal(("queues", queue.name, "namespaces"), message)
        for group in queue.groups if queue.flavor else ():
            if {*(other := first_users.setdefault(group, queue)).groups} != {*queue.groups}:
                message = (
                    f"{quoted(queue.name)} and {quoted(other.name)} share only some of their "
                    "nodes, and on Kueue queues with quotas have the same `nodes` or none in common"
                )
                yield Refusal(("queues", queue.name, "nodes"), message)
                break
    for job in plan.jobs:
        is_group = job.spec.together > 1 and plan.cluster_of(job).name == cluster.name
        if is_group and any(d.imex is ImexOwner.KUBERNETES for d in holding_domains(plan, job)):
            message = "on Kueue, NVLink between nodes needs domains with `imex: host`"
            yield Refusal(("workloads", job.name, "nvlink"), message)


def parts_of(plan: Plan, cluster: Cluster) -> Iterator[Part]:
    queues = sorted(plan.queues_of(cluster.name), key=lambda queue: queue.name)
    flavors = {group: queue.flavor for queue in queues if queue.flavor for group in queue.groups}
    labels = gpu_labels(plan, cluster)
    for group, flavor in flavors.items():
        labels[group][_FLAVOR_LABEL] = flavor
    yield from gpu_parts(plan, cluster)
    yield from node_groups(plan, cluster, labels, topology_labels(plan, cluster))
    yield from rdma_parts(plan, cluster)
    yield from compute_domains(plan, cluster)
    if queues:
        yield from _flavor_parts(cluster, sorted(set(flavors.values())))
        yield from _queue_parts(plan, cluster, queues)


def _flavor_parts(cluster: Cluster, names: list[str]) -> Iterator[Part]:
    levels = [{"nodeLabel": label} for label in LEVELS]
    topology = manifest(_API, "Topology", ROOT, spec={"levels": levels})
    yield Part("Topology", cluster.name, {"manifest": topology})
    for name in names:
        spec = {"nodeLabels": {_FLAVOR_LABEL: name}, "topologyName": ROOT}
        flavor = manifest(_API, "ResourceFlavor", name, spec=spec)
        yield Part("ResourceFlavor", f"{cluster.name}-{name}", {"manifest": flavor})


def _queue_parts(plan: Plan, cluster: Cluster, queues: list[Queue]) -> Iterator[Part]:
    scheduled: dict[str, ScheduledQueue] = {}

    def with_quotas(
        document: Manifest, quotas: ResourceGroups, queue: Queue | None
    ) -> dict[str, Any]:
        document["spec"]["resourceGroups"] = next(iter(quotas.values()))
        if ALWAYS in quotas:
            return {"manifest": document}
        scheduled[queue.name if queue else "root"] = ScheduledQueue(
            resource=f"{document['kind'].lower()}s.{_GROUP}",
            name=document["metadata"]["name"],
            depth=queue.depth if queue else 0,
            shares={window: queue.deserved_in(window) if queue else {} for window in quotas},
            specs={window: {"resourceGroups": groups} for window, groups in quotas.items()},
        )
        return {"manifest": document, **by_window(cluster, "resourceGroups", quotas)}

    root = manifest(_API, "Cohort", ROOT, spec={})
    yield Part("Cohort", cluster.name, with_quotas(root, root_quotas(plan, cluster), None))
    for queue in queues:
        cohort = own_name(queue.parent) if queue.parent else ROOT
        if plan.children_of(queue):
            document = manifest(_API, "Cohort", own_name(queue.name), spec={"parentName": cohort})
        else:
            document = _cluster_queue(cluster, queue, cohort)
            yield from _local_queues(cluster, queue)
        properties = {"manifest": document}
        if queue.flavor:
            properties = with_quotas(document, queue_quotas(plan, cluster, queue), queue)
        yield Part("Queue", queue.name, properties, queue.depth - 1)
        if queue.spec.priority is not None:
            name, value = own_name(queue.name), queue.spec.priority
            priority = manifest(_API, "WorkloadPriorityClass", name, value=value)
            yield Part("PriorityClass", queue.name, {"manifest": priority})
    yield from workloads_and_schedule(plan, cluster, scheduled, workload_objects)


def _cluster_queue(cluster: Cluster, queue: Queue, cohort: str) -> Manifest:
    named = label_in("kubernetes.io/metadata.name", namespaces_of(cluster, queue))
    spec = {
        "cohortName": cohort,
        "namespaceSelector": {"matchExpressions": [named]},
        "preemption": {"reclaimWithinCohort": "Any"},  # or what is lent would not come back
    }
    return manifest(_API, "ClusterQueue", queue.name, spec=spec)


def _local_queues(cluster: Cluster, queue: Queue) -> Iterator[Part]:
    for namespace in namespaces_of(cluster, queue):
        spec = {"clusterQueue": queue.name}
        local = manifest(_API, "LocalQueue", queue.name, namespace, spec=spec)
        yield Part("LocalQueue", f"{queue.name}.{namespace}", {"manifest": local})
