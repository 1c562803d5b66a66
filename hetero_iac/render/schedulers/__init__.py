"""Scheduler back ends: one module for each entry of the catalog, named for it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol, cast

from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.model.schedulers import Cluster, Job
from hetero_iac.render.backends import Refusal, backend_module
from hetero_iac.render.formats import Files
from hetero_iac.render.schedulers.kubernetes import Part

if TYPE_CHECKING:  # `validate` starts sooner without the steps
    from hetero_iac.device.step_list import StepList


class Backend(Protocol):
    def refusals(self, plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
        """What it cannot express, beyond what its catalog entry says. The plan may have errors."""

    def workload_files(self, plan: Plan, job: Job) -> Files:
        """The files that submit a workload, whose engine is among those of its catalog entry."""


class KubernetesBackend(Backend, Protocol):
    """The back end of a scheduler that has the feature `kubernetes`."""

    def parts_of(self, plan: Plan, cluster: Cluster) -> Iterator[Part]:
        """The objects to apply to the cluster."""


class HostBackend(Backend, Protocol):
    """The back end of a scheduler that is configured by files on its controller and nodes."""

    def shared_files(self, plan: Plan, cluster: Cluster) -> Files:
        """The files that are the same on the controller and on every node."""

    def own_files(self, plan: Plan, cluster: Cluster, node: Node) -> Files:
        """The files that only this host has."""

    def add_steps(
        self, steps: "StepList", plan: Plan, cluster: Cluster, node: Node, files: Files
    ) -> None:
        """Adds the steps that make the host's daemons use `files`."""


def backend(cluster: Cluster) -> Backend:
    return cast(Backend, backend_module(__name__, cluster.spec.kind))


def host_backend(cluster: Cluster) -> HostBackend:
    return cast(HostBackend, backend(cluster))


def kubernetes_parts(plan: Plan) -> dict[str, list[Part]]:
    """The objects of each scheduler that runs on Kubernetes, by the scheduler's name."""
    return {
        name: list(cast(KubernetesBackend, backend(cluster)).parts_of(plan, cluster))
        for name, cluster in sorted(plan.clusters.items())
        if cluster.spec.on_kubernetes
    }


def render_workloads(plan: Plan) -> Files:
    files = {}
    for job in plan.jobs:
        cluster = plan.cluster_of(job)
        for name, text in backend(cluster).workload_files(plan, job).items():
            files[f"{job.name}/{name}"] = text
    return files
