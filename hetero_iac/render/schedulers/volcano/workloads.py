"""Each workload as its engine submits it to Volcano."""

from typing import Any

from hetero_iac.catalog.compute import Engine
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Job
from hetero_iac.plan.schedulers.hierarchy import DOMAIN
from hetero_iac.plan.schedulers.workloads import holding_domains, job_name
from hetero_iac.render.formats import Files, as_yaml, as_yaml_stream
from hetero_iac.render.schedulers import huge_pages
from hetero_iac.render.schedulers.engines import flink_config, spark_defaults
from hetero_iac.render.schedulers.kubernetes import (
    HOSTNAME,
    MANIFEST_FILES,
    REQUIRED,
    Manifest,
    compute_domain,
    manifest,
)
from hetero_iac.render.schedulers.pods import (
    add_huge_pages,
    add_shared_memory,
    hold_to_nvlink,
    job_pod,
)
from hetero_iac.render.schedulers.triton import triton_objects
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.queues import CPU

_QUEUE = "scheduling.volcano.sh/queue-name"
_TASK_INDEX = "volcano.sh/task-index"


def last_pod_of(plan: Plan, job: Job) -> str:
    replicas, together = job.spec.replicas, job.spec.together
    if together > 1 and not holding_domains(plan, job):
        return f"{job_name(job)}-group{replicas // together - 1}-{together - 1}"
    return f"{job_name(job)}-worker-{replicas - 1}"


def workload_files(plan: Plan, job: Job) -> Files:
    workload = _Workload(plan, job)
    return workload.settings() or {
        MANIFEST_FILES[job.spec.engine]: as_yaml_stream(workload.objects())
    }


def workload_objects(plan: Plan, job: Job) -> list[Manifest]:
    return _Workload(plan, job).objects()


class _Workload:
    def __init__(self, plan: Plan, job: Job) -> None:
        self._plan, self._job, self._spec = plan, job, job.spec
        self._queue = plan.queues[job.queue]
        self._cluster = plan.clusters[self._queue.scheduler]
        self._namespace = self._cluster.spec.namespace

    def settings(self) -> Files:
        """The files of an engine that makes its own pods when it is given an application."""
        writers = {Engine.SPARK: self._spark, Engine.FLINK: self._flink}
        return writers.get(self._spec.engine, dict)()

    def objects(self) -> list[Manifest]:
        if files := self.settings():
            name = f"{self._job.name}-settings"
            return [manifest("v1", "ConfigMap", name, self._namespace, data=files)]
        return self._triton() if self._spec.engine is Engine.TRITON else self._volcano_job()

    def _spark(self) -> Files:
        step = "org.apache.spark.deploy.k8s.features.VolcanoFeatureStep"
        settings = {
            "spark.kubernetes.context": self._cluster.context,
            "spark.kubernetes.namespace": self._namespace,
            "spark.kubernetes.container.image": self._spec.image,
            "spark.kubernetes.scheduler.name": "volcano",
            "spark.kubernetes.scheduler.volcano.podGroupTemplateFile": "podgroup.yaml",
            "spark.kubernetes.driver.pod.featureSteps": step,
            "spark.kubernetes.executor.pod.featureSteps": step,
        }
        group = {
            "apiVersion": "scheduling.volcano.sh/v1beta1",
            "kind": "PodGroup",
            "spec": {"queue": self._queue.name, "minMember": 1},
        }
        files = {"podgroup.yaml": as_yaml(group)}
        if self._job.gpus:
            settings["spark.kubernetes.executor.podTemplateFile"] = "executor.yaml"
            files["executor.yaml"] = as_yaml(self._engine_pod("spark-kubernetes-executor"))
        return files | spark_defaults(self._cluster, self._job, settings)

    def _flink(self) -> Files:
        settings = {
            "kubernetes.cluster-id": self._job.name,
            "kubernetes.context": self._cluster.context,
            "kubernetes.namespace": self._namespace,
            "kubernetes.container.image.ref": self._spec.image,
            "kubernetes.taskmanager.cpu.amount": self._job.each.get(CPU, 0) / 1000,
            "kubernetes.pod-template-file.default": "pod-template.yaml",
        }
        pod = self._engine_pod("flink-main-container")
        files = {"pod-template.yaml": as_yaml(pod)}
        if huge_pages.of_replica(self._plan, self._job):  # the JobManager must not take any
            add_huge_pages(pod["spec"], self._plan, self._job)
            settings["kubernetes.pod-template-file.taskmanager"] = "taskmanager.yaml"
            files["taskmanager.yaml"] = as_yaml(pod)
        return files | flink_config(self._cluster, self._job, "kubernetes", settings)

    def _engine_pod(self, container: str) -> Manifest:
        """A template that the engine completes."""
        pod: dict[str, Any] = {"containers": [{"name": container}]}
        if self._job.gpus:
            add_shared_memory(pod)
        hold_to_nvlink(pod, self._plan, self._job)
        return {"apiVersion": "v1", "kind": "Pod", **self._in_queue({"spec": pod})}

    def _triton(self) -> list[Manifest]:
        deployment, service = triton_objects(self._plan, self._job, self._namespace)
        deployment["spec"]["template"] = self._in_queue(deployment["spec"]["template"])
        return [deployment, service]

    def _in_queue(self, template: dict[str, Any]) -> dict[str, Any]:
        metadata = {"annotations": {_QUEUE: self._queue.name}, **template.get("metadata", {})}
        return {"metadata": metadata, "spec": {"schedulerName": "volcano", **template["spec"]}}

    def _volcano_job(self) -> list[Manifest]:
        name, spec = job_name(self._job), self._spec
        domains = holding_domains(self._plan, self._job)
        if spec.together > 1 and not domains:  # each group is a task, in which indexes start anew
            index = _TASK_INDEX if spec.together == spec.replicas else None
            template = job_pod(self._plan, self._job, f"{name}-group0-0", index)
        else:
            template = job_pod(self._plan, self._job, f"{name}-worker-0", _TASK_INDEX)
        pod = template["spec"]
        task: dict[str, Any] = {"name": "worker", "replicas": spec.replicas, "template": template}
        job: dict[str, Any] = {
            "schedulerName": "volcano",
            "queue": self._queue.name,
            "minAvailable": spec.replicas,
            "tasks": [task],
        }
        if spec.replicas > 1:  # they give each pod its index, a name in DNS, and the others' names
            job["plugins"] = {"env": [], "svc": []}
        documents = []
        if spec.together > 1 and domains:
            topology = {"networkTopology": {"mode": "hard", "highestTierAllowed": DOMAIN}}
            if spec.together == spec.replicas:
                job |= topology
            else:
                parts = {
                    "totalPartitions": spec.replicas // spec.together,
                    "partitionSize": spec.together,
                }
                task["partitionPolicy"] = {**parts, **topology}
            if domains[0].imex is ImexOwner.KUBERNETES:
                documents.append(compute_domain(f"{name}-job", self._cluster))
                pod["resourceClaims"] = [
                    {"name": "imex", "resourceClaimTemplateName": f"{name}-job-channel"}
                ]
                pod["containers"][0]["resources"]["claims"] = [{"name": "imex"}]
        elif spec.together > 1:
            job["tasks"] = [
                self._on_one_node(n, template) for n in range(spec.replicas // spec.together)
            ]
        documents.append(
            manifest("batch.volcano.sh/v1alpha1", "Job", name, self._namespace, spec=job)
        )
        return documents

    def _on_one_node(self, group: int, template: dict[str, Any]) -> dict[str, Any]:
        labels = {"hetero-iac/workload": self._job.name, "hetero-iac/nvlink-group": str(group)}
        term = {"labelSelector": {"matchLabels": labels}, "topologyKey": HOSTNAME}
        metadata, pod = template.get("metadata", {}) | {"labels": labels}, template["spec"]
        affinity = pod.get("affinity", {}) | {"podAffinity": {REQUIRED: [term]}}
        return {
            "name": f"group{group}",
            "replicas": self._spec.together,
            "template": {"metadata": metadata, "spec": pod | {"affinity": affinity}},
        }
