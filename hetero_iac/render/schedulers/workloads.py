"""Each workload as its engine wants it."""

import shlex
from math import ceil
from typing import Any

from hetero_iac.catalog.compute import Engine, SchedulerKind
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Job
from hetero_iac.plan.schedulers.hierarchy import DOMAIN
from hetero_iac.plan.schedulers.workloads import holding_domains, tasks_per_node
from hetero_iac.render.formats import NOTICE, Files, as_yaml, as_yaml_stream
from hetero_iac.render.schedulers.volcano import compute_domain, manifest, resources
from hetero_iac.render.schedulers.yarn import queue_path
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.queues import CPU, FPGA, MEMORY
from hetero_iac.values.quantities import MIB

_QUEUE = "scheduling.volcano.sh/queue-name"
_TRITON_IMAGE = "nvcr.io/nvidia/tritonserver:25.06-py3"
_TRITON_PORTS = {"http": 8000, "grpc": 8001, "metrics": 8002}
_SPARK_OVERHEAD = 0.25  # outside the heap: RAPIDS' pinned memory needs more than the usual tenth


def render_workloads(plan: Plan) -> Files:
    return {
        f"{job.name}/{name}": text
        for job in plan.jobs
        for name, text in _Workload(plan, job).files().items()
    }


class _Workload:
    def __init__(self, plan: Plan, job: Job) -> None:
        self._plan, self._job, self._spec = plan, job, job.spec
        self._queue = plan.queues[job.queue]
        self._cluster = plan.clusters[self._queue.scheduler]
        self._namespace = self._cluster.spec.namespace
        self._on_yarn = self._cluster.spec.kind is SchedulerKind.YARN
        self._cores = max(1, job.each.get(CPU, 0) // 1000)
        self._mebibytes = job.each.get(MEMORY, 0) // MIB
        fpgas = {real for group in self._cluster.names.values() for real in group.get(FPGA, ())}
        self._devices = {
            name: (FPGA if name in fpgas else "gpu", amount)
            for name, amount in job.each.items()
            if name not in (CPU, MEMORY) and amount
        }

    def files(self) -> Files:
        if self._cluster.spec.kind is SchedulerKind.SLURM:
            return self._batch_script()
        engines = {
            Engine.SPARK: self._spark,
            Engine.FLINK: self._flink,
            Engine.TRITON: self._triton,
            Engine.JOB: self._volcano_job,
        }
        return engines[self._spec.engine]()

    def _spark(self) -> Files:
        settings: dict[str, object] = {
            "spark.executor.instances": self._spec.replicas,
            "spark.executor.cores": self._cores,
        }
        if self._mebibytes:
            overhead = int(self._mebibytes * _SPARK_OVERHEAD)
            settings["spark.executor.memory"] = f"{self._mebibytes - overhead}m"
            settings["spark.executor.memoryOverhead"] = f"{overhead}m"
        for real in self._devices:  # one whole NVIDIA GPU, by the rules
            settings |= {
                "spark.executor.resource.gpu.amount": 1,
                "spark.executor.resource.gpu.vendor": None if self._on_yarn else real.split("/")[0],
                "spark.executor.resource.gpu.discoveryScript": "./getGpusResources.sh",
                "spark.plugins": "com.nvidia.spark.SQLPlugin",
                "spark.rapids.sql.enabled": "true",
                # Rounded down, or one task fewer than there are cores would run.
                "spark.task.resource.gpu.amount": 10_000 // self._cores / 10_000,
            }
        files = {}
        if self._on_yarn:
            settings |= {
                "spark.master": "yarn",
                "spark.yarn.queue": queue_path(self._plan, self._queue),
            }
        else:
            step = "org.apache.spark.deploy.k8s.features.VolcanoFeatureStep"
            settings |= {
                "spark.kubernetes.context": self._cluster.context,
                "spark.kubernetes.namespace": self._namespace,
                "spark.kubernetes.container.image": self._spec.image,
                "spark.kubernetes.scheduler.name": "volcano",
                "spark.kubernetes.scheduler.volcano.podGroupTemplateFile": "podgroup.yaml",
                "spark.kubernetes.driver.pod.featureSteps": step,
                "spark.kubernetes.executor.pod.featureSteps": step,
            }
            group = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup"}
            files["podgroup.yaml"] = as_yaml(
                group | {"spec": {"queue": self._queue.name, "minMember": 1}}
            )
        lines = (f"{key} {value}\n" for key, value in settings.items() if value is not None)
        return files | {"spark-defaults.conf": "".join((f"# {NOTICE}\n", *lines))}

    def _flink(self) -> Files:
        platform = "yarn" if self._on_yarn else "kubernetes"
        settings: dict[str, object] = {
            "parallelism.default": self._spec.replicas,
            "taskmanager.numberOfTaskSlots": 1,
            "taskmanager.memory.process.size": self._mebibytes and f"{self._mebibytes}m",
            "external-resources": ";".join(kind for kind, _ in self._devices.values()),
        }
        for real, (kind, amount) in self._devices.items():
            key = f"external-resource.{kind}"
            settings |= {f"{key}.amount": amount, f"{key}.{platform}.config-key": real}
            # Flink's one factory calls nvidia-smi. It allocates other devices without one.
            if real.startswith(("nvidia.com/", "yarn.io/gpu")):
                settings[f"{key}.driver-factory.class"] = (
                    "org.apache.flink.externalresource.gpu.GPUDriverFactory"
                )
        files = {}
        if self._on_yarn:
            settings["yarn.application.queue"] = queue_path(self._plan, self._queue)
            settings["yarn.containers.vcores"] = self._cores
        else:
            settings |= {
                "kubernetes.cluster-id": self._job.name,
                "kubernetes.context": self._cluster.context,
                "kubernetes.namespace": self._namespace,
                "kubernetes.container.image.ref": self._spec.image,
                "kubernetes.taskmanager.cpu.amount": self._job.each.get(CPU, 0) / 1000,
                "kubernetes.pod-template-file.default": "pod-template.yaml",
            }
            pod = self._pod([{"name": "flink-main-container"}])
            files["pod-template.yaml"] = as_yaml({"apiVersion": "v1", "kind": "Pod", **pod})
        return files | {
            "config.yaml": as_yaml({key: value for key, value in settings.items() if value})
        }

    def _triton(self) -> Files:
        name, labels = self._job.name, {"app.kubernetes.io/name": self._job.name}
        container = self._container(self._spec.image or _TRITON_IMAGE) | {
            "command": ["tritonserver", f"--model-repository={self._spec.models or '/models'}"],
            "ports": [{"name": key, "containerPort": port} for key, port in _TRITON_PORTS.items()],
            "readinessProbe": {"httpGet": {"path": "/v2/health/ready", "port": "http"}},
        }
        pod = self._pod([container])
        pod["metadata"]["labels"] = labels
        if not self._spec.models:
            container["volumeMounts"] = [
                {"name": "models", "mountPath": "/models", "readOnly": True}
            ]
            pod["spec"]["volumes"] = [
                {"name": "models", "persistentVolumeClaim": {"claimName": f"{name}-models"}}
            ]
        # A surge would need devices beyond those that were checked.
        strategy = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
        deployment = {
            "replicas": self._spec.replicas,
            "strategy": strategy,
            "selector": {"matchLabels": labels},
            "template": pod,
        }
        service = {
            "selector": labels,
            "ports": [{"name": k, "port": p} for k, p in _TRITON_PORTS.items()],
        }
        documents = [
            manifest("apps/v1", "Deployment", name, self._namespace, spec=deployment),
            manifest("v1", "Service", name, self._namespace, spec=service),
        ]
        return {"deployment.yaml": as_yaml_stream(documents)}

    def _volcano_job(self) -> Files:
        name, spec = self._job.name, self._spec
        container = self._container(str(spec.image))
        if spec.command:  # Kubernetes would expand $(NAME)
            container["command"] = [word.replace("$", "$$") for word in spec.command]
        pod: dict[str, Any] = {"restartPolicy": "Never", "containers": [container]}
        task: dict[str, Any] = {
            "name": "worker",
            "replicas": spec.replicas,
            "template": {"spec": pod},
        }
        job: dict[str, Any] = {
            "schedulerName": "volcano",
            "queue": self._queue.name,
            "minAvailable": spec.replicas,
            "tasks": [task],
        }
        documents = []
        domains = holding_domains(self._plan, self._job)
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
                container["resources"]["claims"] = [{"name": "imex"}]
        elif spec.together > 1:
            job["tasks"] = [
                self._on_one_node(n, pod) for n in range(spec.replicas // spec.together)
            ]
        documents.append(
            manifest("batch.volcano.sh/v1alpha1", "Job", name, self._namespace, spec=job)
        )
        return {"job.yaml": as_yaml_stream(documents)}

    def _on_one_node(self, group: int, pod: dict[str, Any]) -> dict[str, Any]:
        labels = {"hetero-iac/workload": self._job.name, "hetero-iac/nvlink-group": str(group)}
        term = {"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"}
        affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        return {
            "name": f"group{group}",
            "replicas": self._spec.together,
            "template": {"metadata": {"labels": labels}, "spec": pod | {"affinity": affinity}},
        }

    def _batch_script(self) -> Files:
        spec = self._spec
        options = {
            "job-name": self._job.name,
            "partition": self._queue.name,
            "ntasks": spec.replicas,
            "cpus-per-task": self._cores,
            "mem-per-cpu": self._mebibytes and f"{self._mebibytes // self._cores}M",
            "tres-per-task": ",".join(f"{name}:{n}" for name, (_, n) in self._devices.items()),
        }
        if spec.together > 1:
            each = tasks_per_node(self._plan, self._job)
            options |= {"nodes": ceil(spec.replicas / each), "ntasks-per-node": each}
            if spec.together > each:
                options["segment"] = ceil(spec.together / each)
        lines = [f"#SBATCH --{key}={value}" for key, value in options.items() if value]
        return {
            "job.sbatch": "\n".join(
                ("#!/bin/sh", f"# {NOTICE}", *lines, shlex.join(("srun", *spec.command)), "")
            )
        }

    def _container(self, image: str) -> dict[str, Any]:
        return {"name": "main", "image": image, "resources": {"limits": resources(self._job.each)}}

    def _pod(self, containers: list[dict[str, Any]]) -> dict[str, Any]:
        spec = {"schedulerName": "volcano", "containers": containers}
        return {"metadata": {"annotations": {_QUEUE: self._queue.name}}, "spec": spec}
