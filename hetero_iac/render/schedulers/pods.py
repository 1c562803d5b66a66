"""The pod of a `job`, with what its collectives need, under any scheduler on Kubernetes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any
from zlib import crc32

from hetero_iac.catalog.compute import Engine
from hetero_iac.device.step_list import StepList
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Cluster, Domain, Job
from hetero_iac.plan.schedulers.placement import fabric_groups, nvlink_groups
from hetero_iac.plan.schedulers.resources import HUGE_PAGES
from hetero_iac.plan.schedulers.workloads import holding_domains, job_name
from hetero_iac.render.backends import Refusal
from hetero_iac.render.nodes.collectives import collective_settings
from hetero_iac.render.schedulers import huge_pages, rdma
from hetero_iac.render.schedulers.kubernetes import group_affinity, resources
from hetero_iac.render.schedulers.sriov import pod_networks
from hetero_iac.spec.accelerators import ImexOwner
from hetero_iac.spec.queues import CPU, MEMORY, PodRdma
from hetero_iac.values.quantities import memory_text

_RENDEZVOUS_PORTS = range(20000, 30000)  # below Kubernetes' node ports and Linux's ephemeral ones
_LONGEST_HOST_NAME = 63


def pod_name_refusals(
    plan: Plan, cluster: Cluster, last_pod_of: Callable[[Plan, Job], str]
) -> Iterator[Refusal]:
    """A pod's name is also its host name, and the last pod's is the longest."""
    for job in plan.jobs:
        if job.spec.engine is Engine.JOB and plan.cluster_of(job).name == cluster.name:
            excess = len(last_pod_of(plan, job)) - _LONGEST_HOST_NAME
            if excess > 0:
                message = f"its pods' names would pass {_LONGEST_HOST_NAME} characters"
                yield Refusal(("workloads", job.name), f"{message}; shorten its name by {excess}")


def job_pod(plan: Plan, job: Job, first_pod: str, index_key: str | None) -> dict[str, Any]:
    """The template of a job's pods. `first_pod` is the host name of the one at which they meet.

    The scheduler puts each pod's index in the annotation `index_key`, if it counts through the job.
    """
    container: dict[str, Any] = {
        "name": "main",
        "image": job.spec.image,
        "resources": {"limits": resources(job.each)},
    }
    pod: dict[str, Any] = {"restartPolicy": "Never", "containers": [container]}
    template: dict[str, Any] = {"spec": pod}
    if job.spec.command:  # Kubernetes would expand $(NAME)
        container["command"] = [word.replace("$", "$$") for word in job.spec.command]
    if job.spec.replicas > 1:
        _add_rendezvous(pod, job, first_pod, index_key)
    if job.gpus:
        add_shared_memory(pod)
    add_huge_pages(pod, plan, job)
    hold_to_nvlink(pod, plan, job)
    on_fabric = fabric_groups(plan, job) if plan.cluster_of(job).spec.rdma else []
    if on_fabric:
        if plan.cluster_of(job).spec.rdma is PodRdma.SRIOV:
            _add_virtual_functions(template, plan, job, on_fabric)
        else:
            _add_host_network(pod, plan, job, on_fabric)
        container["securityContext"] = {"capabilities": {"add": ["IPC_LOCK"]}}
        pod["affinity"] = group_affinity(on_fabric)
    if _needs_hosts_imex_channel(plan, job, on_fabric):
        _set(pod, {"NVIDIA_IMEX_CHANNELS": "0"})  # NVIDIA's container toolkit then mounts it
    return template


def add_shared_memory(pod: dict[str, Any]) -> None:
    """Collectives need more than a pod's 64 MiB."""
    mount(pod, "shm", {"emptyDir": {"medium": "Memory"}}, mountPath="/dev/shm")


def hold_to_nvlink(pod: dict[str, Any], plan: Plan, job: Job) -> None:
    if groups := nvlink_groups(plan, job):
        pod["affinity"] = group_affinity(groups)


def mount(pod: dict[str, Any], name: str, source: dict[str, Any], **place: object) -> None:
    pod.setdefault("volumes", []).append({"name": name, **source})
    pod["containers"][0].setdefault("volumeMounts", []).append({"name": name, **place})


def add_huge_pages(pod: dict[str, Any], plan: Plan, job: Job) -> None:
    """A transcoder cannot be opened without them."""
    if not (size := huge_pages.of_replica(plan, job)):
        return
    wanted = pod["containers"][0].setdefault("resources", {"limits": {}})
    wanted["limits"][HUGE_PAGES] = memory_text(size)
    if not wanted["limits"].keys() & {CPU, MEMORY}:  # Kubernetes refuses huge pages by themselves
        wanted["requests"] = {CPU: "1m"}
    mount(pod, "huge-pages", {"emptyDir": {"medium": "HugePages"}}, mountPath="/dev/hugepages")


def _add_rendezvous(pod: dict[str, Any], job: Job, first_pod: str, index_key: str | None) -> None:
    # On the host's network, two jobs that share a node cannot share a port.
    port = _RENDEZVOUS_PORTS[crc32(job.name.encode()) % len(_RENDEZVOUS_PORTS)]
    first = {"MASTER_ADDR": f"{first_pod}.{job_name(job)}", "MASTER_PORT": str(port)}
    _set(pod, first)
    if index_key:  # torchrun takes each of its options from a variable that starts with PET_
        sizes = {"NNODES": str(job.spec.replicas), "NPROC_PER_NODE": str(job.gpus or 1)}
        _set(pod, {f"PET_{name}": value for name, value in (first | sizes).items()})
        index = {"fieldRef": {"fieldPath": f"metadata.annotations['{index_key}']"}}
        pod["containers"][0]["env"].append({"name": "PET_NODE_RANK", "valueFrom": index})


def _needs_hosts_imex_channel(plan: Plan, job: Job, on_fabric: list[str]) -> bool:
    """NVLink between nodes needs one, and a node that has none would not start the pod."""
    if not job.gpus or job.spec.replicas == 1:
        return False
    if job.spec.together > 1:
        domains: Sequence[Domain | None] = holding_domains(plan, job)
    else:
        hosts = plan.cluster_of(job).hosts
        groups = on_fabric or plan.queues[job.queue].groups
        domains = [plan.domain_of(host) for group in groups for host in hosts[group]]
    return bool(domains) and all(domain and domain.imex is ImexOwner.HOST for domain in domains)


def _add_host_network(pod: dict[str, Any], plan: Plan, job: Job, groups: list[str]) -> None:
    """Each node's own file names its devices. Where we write none, what all have in common."""
    pod |= {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"}
    pod["containers"][0]["resources"]["limits"][rdma.RESOURCE] = "1"
    files, hosts = _collective_files(plan, job, groups), plan.cluster_of(job).hosts
    if not all(plan.nodes[host].managed for group in groups for host in hosts[group]):
        _set(pod, _common_settings(files))
        return
    for path in files:
        source = {"hostPath": {"path": f"/{path}", "type": "File"}}
        name = path.rpartition("/")[2].replace(".", "-")
        mount(pod, name, source, mountPath=f"/{path}", readOnly=True)


def _add_virtual_functions(
    template: dict[str, Any], plan: Plan, job: Job, groups: list[str]
) -> None:
    """One on each rail and plane that all the groups have."""
    cluster, pod = plan.cluster_of(job), template["spec"]
    networks = [
        network
        for network in pod_networks(plan, cluster, groups)
        if len(network.nics) == len(groups)
    ]
    names = ",".join(f"{cluster.spec.namespace}/{network.name}" for network in networks)
    template["metadata"] = {"annotations": {"k8s.v1.cni.cncf.io/networks": names}}
    pod["containers"][0]["resources"]["limits"] |= {network.resource: "1" for network in networks}
    settings = _common_settings(_collective_files(plan, job, groups))
    settings.pop("NCCL_IB_HCA", None)  # the pod has only its functions, under other names
    # Only sockets that are bound to a rail's address are routed there, which NCCL's are not.
    _set(pod, settings | {"NCCL_SOCKET_IFNAME": "eth0"})


def _collective_files(plan: Plan, job: Job, groups: list[str]) -> dict[str, list[str]]:
    """The settings files that all the groups have, each with every group's text."""
    hosts = plan.cluster_of(job).hosts
    files = [collective_settings(StepList(), plan, plan.nodes[hosts[group][0]]) for group in groups]
    paths = sorted(path for path in files[0] if all(path in own_files for own_files in files))
    return {path: [own_files[path] for own_files in files] for path in paths}


def _common_settings(files: dict[str, list[str]]) -> dict[str, str]:
    lines = [set(text.splitlines()) for texts in files.values() for text in texts]
    common = sorted(set.intersection(*lines)) if lines else []
    settings = (line.partition("=") for line in common if not line.startswith("#"))
    return {name: value for name, _, value in settings}


def _set(pod: dict[str, Any], variables: dict[str, str]) -> None:
    environment = pod["containers"][0].setdefault("env", [])
    environment += [{"name": name, "value": value} for name, value in variables.items()]
