"""Jobs and services as Kueue admits them."""

from typing import Any

from hetero_iac.catalog.compute import Engine
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Job
from hetero_iac.plan.schedulers.applied import namespace_of, priority_queue_of
from hetero_iac.plan.schedulers.hierarchy import DOMAIN
from hetero_iac.plan.schedulers.workloads import holding_domains, job_name
from hetero_iac.render.formats import Files, as_yaml_stream
from hetero_iac.render.schedulers.kubernetes import (
    HOSTNAME,
    MANIFEST_FILES,
    REQUIRED,
    Manifest,
    group_affinity,
    label_in,
    label_value,
    manifest,
)
from hetero_iac.render.schedulers.kueue.quotas import ROOT
from hetero_iac.render.schedulers.kueue.topology import LABELS
from hetero_iac.render.schedulers.pods import job_pod
from hetero_iac.render.schedulers.triton import triton_objects

_PREFIX = "kueue.x-k8s.io/"


def own_name(queue: str) -> str:
    """The name of a queue's cohort or priority class, which a label has to hold."""
    return label_value(f"{ROOT}-{queue}")


def last_pod_of(plan: Plan, job: Job) -> str:
    return f"{job_name(job)}-{job.spec.replicas - 1}"


def workload_files(plan: Plan, job: Job) -> Files:
    return {MANIFEST_FILES[job.spec.engine]: as_yaml_stream(workload_objects(plan, job))}


def workload_objects(plan: Plan, job: Job) -> list[Manifest]:
    build = triton_objects if job.spec.engine is Engine.TRITON else _job_objects
    admitted, *others = build(plan, job, namespace_of(plan, job))
    labels = admitted["metadata"]["labels"]
    labels[f"{_PREFIX}queue-name"] = job.queue
    if ranked := priority_queue_of(plan, job):
        labels[f"{_PREFIX}priority-class"] = own_name(ranked)
    return [*others, admitted]


def _job_objects(plan: Plan, job: Job, namespace: str) -> list[Manifest]:
    name, replicas = job_name(job), job.spec.replicas
    template = job_pod(plan, job, f"{name}-0", "batch.kubernetes.io/job-completion-index")
    spec = {
        "suspend": True,  # until Kueue admits it
        "completionMode": "Indexed",
        "completions": replicas,
        "parallelism": replicas,
        "template": template,
    }
    batch = manifest("batch/v1", "Job", name, namespace, spec=spec)
    if replicas == 1:
        return [batch]
    template["spec"]["subdomain"] = name
    _add_topology_request(template, plan, job)
    headless = {
        "clusterIP": "None",
        "publishNotReadyAddresses": True,
        "selector": {"batch.kubernetes.io/job-name": name},
    }
    return [batch, manifest("v1", "Service", name, namespace, spec=headless)]


def _add_topology_request(template: dict[str, Any], plan: Plan, job: Job) -> None:
    """A preferred level is only where Kueue starts: it goes up until the pods fit."""
    together = job.spec.together
    domains = holding_domains(plan, job) if together > 1 else []
    level = LABELS[DOMAIN] if domains else HOSTNAME
    request = {
        "required-topology" if together == job.spec.replicas else "preferred-topology": level
    }
    if 1 < together < job.spec.replicas:
        request |= {"slice-required-topology": level, "slice-size": str(together)}
    annotations = template.setdefault("metadata", {}).setdefault("annotations", {})
    annotations |= {f"{_PREFIX}podset-{key}": value for key, value in request.items()}
    if domains:  # at that level, a server outside them looks like a domain of its own
        anywhere = group_affinity(list(plan.queues[job.queue].groups))
        affinity = template["spec"].setdefault("affinity", anywhere)
        (term,) = affinity["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
        term["matchExpressions"].append(label_in(level, (label_value(d.name) for d in domains)))
