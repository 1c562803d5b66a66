"""The settings of Spark and Flink that are the same under every scheduler."""

from collections.abc import Mapping

from hetero_iac.catalog.compute import Engine
from hetero_iac.plan.model.schedulers import Cluster, Job
from hetero_iac.plan.schedulers.resources import whole_nvidia_gpu
from hetero_iac.plan.schedulers.workloads import COORDINATORS
from hetero_iac.render.formats import NOTICE, Files, as_yaml
from hetero_iac.spec.queues import FPGA, GPU, MEMORY
from hetero_iac.values.quantities import MIB

_SPARK_OVERHEAD = 0.25  # outside the heap: RAPIDS' pinned memory needs more than the usual tenth


def spark_defaults(cluster: Cluster, job: Job, submission: Mapping[str, object]) -> Files:
    """`submission` has the settings that send the job to its scheduler and queue."""
    settings: dict[str, object] = {
        "spark.executor.instances": job.spec.replicas,
        "spark.executor.cores": job.cores,
    }
    if mebibytes := job.each.get(MEMORY, 0) // MIB:
        overhead = int(mebibytes * _SPARK_OVERHEAD)
        settings["spark.executor.memory"] = f"{mebibytes - overhead}m"
        settings["spark.executor.memoryOverhead"] = f"{overhead}m"
    for resource in job.devices:  # one whole NVIDIA GPU, by the rules
        vendor = resource.split("/")[0] if cluster.spec.on_kubernetes else None
        settings |= {
            "spark.executor.resource.gpu.amount": 1,
            "spark.executor.resource.gpu.vendor": vendor,
            "spark.executor.resource.gpu.discoveryScript": "./getGpusResources.sh",
            "spark.plugins": "com.nvidia.spark.SQLPlugin",
            "spark.rapids.sql.enabled": "true",
            # Rounded down, or one task fewer than there are cores would run.
            "spark.task.resource.gpu.amount": 10_000 // job.cores / 10_000,
        }
    settings |= submission
    lines = (f"{key} {value}\n" for key, value in settings.items() if value is not None)
    return {"spark-defaults.conf": "".join((f"# {NOTICE}\n", *lines))}


def flink_config(
    cluster: Cluster, job: Job, provider: str, submission: Mapping[str, object]
) -> Files:
    """`provider` is Flink's word for the resource manager, and `submission` has its settings."""
    fpgas = {resource for group in cluster.names.values() for resource in group.get(FPGA, ())}
    kinds = {resource: FPGA if resource in fpgas else GPU for resource in job.devices}
    mebibytes = job.each.get(MEMORY, 0) // MIB
    settings: dict[str, object] = {
        "parallelism.default": job.spec.replicas,
        "jobmanager.memory.process.size": f"{COORDINATORS[Engine.FLINK][MEMORY] // MIB}m",
        "taskmanager.numberOfTaskSlots": 1,
        "taskmanager.memory.process.size": mebibytes and f"{mebibytes}m",
        "external-resources": ";".join(kinds.values()),
    }
    for resource, amount in job.devices.items():
        key = f"external-resource.{kinds[resource]}"
        settings |= {f"{key}.amount": amount, f"{key}.{provider}.config-key": resource}
        # Flink's one factory calls nvidia-smi. It allocates other devices without one.
        if resource.startswith("nvidia.com/") or resource == whole_nvidia_gpu(cluster.platform):
            settings[f"{key}.driver-factory.class"] = (
                "org.apache.flink.externalresource.gpu.GPUDriverFactory"
            )
    settings |= submission
    return {"config.yaml": as_yaml({key: value for key, value in settings.items() if value})}
