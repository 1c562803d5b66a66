"""Whether workloads can run where they are routed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from hetero_iac.catalog.compute import Engine
from hetero_iac.catalog.features import SchedulerFeature
from hetero_iac.catalog.platforms import SchedulerPlatform
from hetero_iac.diagnostics import Severity, counted, listed, quoted
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Account, Job, Queue
from hetero_iac.plan.schedulers.placement import fabric_groups, spans_nodes
from hetero_iac.plan.schedulers.queues import capacity_of
from hetero_iac.plan.schedulers.resources import amount_text, whole_nvidia_gpu
from hetero_iac.plan.schedulers.workloads import (
    COORDINATORS,
    job_name,
    nvlink_rooms,
    replicas_on,
    replicas_that_fit,
)
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.platforms import undeclared
from hetero_iac.rules.rule import Finding, rule
from hetero_iac.spec.estate import State
from hetero_iac.spec.queues import FPGA, MEMORY

_LONGEST_FLINK_ID = 45


@rule(Severity.ERROR)
def task_in_two_queues(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """Two queues list the same task.

    Why it matters: a workload is routed to the one queue that lists its task, so its route is
    ambiguous.

    Fix: keep the task under the `tasks` of one queue.
    """
    holders: dict[str, str] = {}
    for name, queue in plan.spec.queues.items():
        for index, task in enumerate(queue.tasks):
            if (first := holders.setdefault(task, name)) != name:
                message = f"{quoted(first)} lists the task {quoted(task)} already"
                yield Finding(
                    ("queues", name, "tasks", index), message, related=("queues", first, "tasks")
                )


@rule(Severity.ERROR)
def workload_cannot_run(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A workload is in a queue that has children, or lacks what its engine needs there.

    Why it matters: the scheduler would reject it, or it would fail at its start.

    Fix: route it to a queue without children, whose scheduler runs its `engine`. Add or remove the
    key that the message names, such as `image` or `command`.
    """
    findings = undeclared(plan, SchedulerFeature)
    yield from (finding for finding in findings if finding.origin[0] == "workloads")
    for job in plan.jobs:
        origin, spec, queue = ("workloads", job.name), job.spec, plan.queues[job.queue]
        platform = plan.clusters[queue.scheduler].platform
        features = platform.features
        if plan.children_of(queue):
            message = f"{quoted(queue.name)} has children, and jobs go to leaf queues only"
            yield Finding((*origin, "task" if spec.task else "queue"), message)
        if spec.engine not in platform.engines:
            message = (
                f"{quoted(queue.name)} is on {platform.title}, which does not run {spec.engine}"
            )
            yield Finding((*origin, "engine"), message, f"use {listed(platform.engines, 'or')}")
        yield from _unusable_devices(job, platform)
        if SchedulerFeature.KUBERNETES in features and (fault := _fault_of_name(plan, job)):
            yield Finding(origin, fault, "rename it")
        needed = {
            Engine.JOB: ("image",) if SchedulerFeature.CONTAINERS in features else ("command",)
        }
        for key in (key for key in needed.get(spec.engine, ()) if not getattr(spec, key)):
            yield Finding(origin, f"a job on {platform.title} needs `{key}`")
        unused = {
            "command": spec.engine is not Engine.JOB,
            "models": spec.engine is not Engine.TRITON,
            "nvlink": spec.together > 1
            and spec.engine is not Engine.JOB
            and SchedulerFeature.NVLINK_GROUPS in features,
        }
        for key in (key for key, is_unused in unused.items() if is_unused and getattr(spec, key)):
            yield Finding(
                (*origin, key), f"{spec.engine} on {platform.title} takes no `{key}`", "remove it"
            )


def _fault_of_name(plan: Plan, job: Job) -> str | None:
    """Kubernetes' objects are named for the workload."""
    engine, name = job.spec.engine, job_name(job)
    if engine in (Engine.TRITON, Engine.FLINK) and job.name[0].isdigit():
        return "its Service's name must start with a letter"
    if engine is Engine.FLINK and len(job.name) > _LONGEST_FLINK_ID:
        return f"Flink takes a name of up to {_LONGEST_FLINK_ID} characters"
    if engine is not Engine.JOB:
        return None
    if name != job.name and name in plan.spec.workloads:
        return f"its objects are called {quoted(name)}, as those of another workload are"
    return None


def _unusable_devices(job: Job, platform: SchedulerPlatform) -> Iterator[Finding]:
    origin, engine = ("workloads", job.name, "each"), job.spec.engine
    devices = sorted(job.devices)
    if engine is Engine.SPARK:
        if others := [name for name in devices if name != whole_nvidia_gpu(platform)]:
            yield Finding(origin, f"RAPIDS takes whole NVIDIA GPUs, and not {listed(others)}")
        elif job.gpus > 1:
            message = "RAPIDS takes one GPU for each executor"
            yield Finding((*origin, "gpu"), message, "use more replicas")
    elif engine is Engine.FLINK and len(devices) - bool(job.spec.each.get(FPGA)) > 1:
        yield Finding(origin, "Flink takes one kind of GPU", "keep one")
    elif engine is Engine.TRITON:
        others = [name for name in devices if not name.startswith("nvidia.com/")]
        if others and not job.spec.image:
            message = f"the default Triton image does not drive {listed(others)}"
            yield Finding(origin, message, "give an `image` that does")


@rule(Severity.WARNING)
def workload_incomplete(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A workload lacks a setting for which its engine has no default.

    Why it matters: the setting then has to be given at each submission, or the workload does not
    start.

    Fix: give Spark on Kubernetes an `image`, and Flink a `memory` under `each`.
    """
    for job in plan.jobs:
        origin, spec = ("workloads", job.name), job.spec
        scheduler = plan.cluster_of(job).spec
        if spec.engine is Engine.SPARK and scheduler.on_kubernetes and not spec.image:
            yield Finding(origin, "Spark on Kubernetes has no default image", "add `image`")
        if spec.engine is Engine.FLINK and not spec.each.get(MEMORY):
            message = "Flink has no default size for a TaskManager"
            yield Finding((*origin, "each"), message, "add `memory`")


@rule(Severity.ERROR)
def workload_does_not_fit(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """One replica fits no node of its queue, or all of them do not fit its nodes or its limit.

    Why it matters: the workload would wait in its queue for ever.

    Fix: lower `each` or `replicas`, raise the queue's `limit`, or route it to a larger queue. Other
    queues' guarantees can also be what leaves no room.
    """
    reservations = _Reservations(plan)
    for job in plan.jobs:
        origin, queue, replicas = ("workloads", job.name), plan.queues[job.queue], job.spec.replicas
        room = replicas_that_fit(plan, job)
        if not room:
            offers = plan.clusters[queue.scheduler].offers
            most = {r: max((offers[h].get(r, 0) for h in queue.hosts), default=0) for r in job.each}
            sizes = listed(f"{amount_text(r, amount)} {r}" for r, amount in most.items() if amount)
            message = f"one replica fits no working node of {quoted(queue.name)}"
            yield Finding(
                (*origin, "each"), message, notes=(f"the most that any has: {sizes or 'none'}",)
            )
            continue
        bounds = {
            f"the nodes of {quoted(queue.name)} hold": room,
            **dict(_bounds(plan, job, reservations)),
        }
        if bounds[tightest := min(bounds, key=bounds.__getitem__)] < replicas:
            message = (
                f"{quoted(job.name)} has {replicas:,} replicas, and {tightest} {bounds[tightest]:,}"
            )
            yield Finding((*origin, "replicas"), message)


class _Reservations:
    """What guarantees keep from other queues, added up once for all workloads."""

    def __init__(self, plan: Plan) -> None:
        self.capacities = {
            name: capacity_of(cluster, plan.nodes_and_workers, cluster.offers)
            for name, cluster in plan.clusters.items()
        }
        self._by_parent: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        for queue in plan.queues.values():
            self._by_parent[queue.scheduler, queue.parent].update(queue.guarantee)

    def of_siblings(self, queue: Queue, resource: str) -> int:
        together = self._by_parent[queue.scheduler, queue.parent][resource]
        return together - queue.guarantee.get(resource, 0)


def _bounds(plan: Plan, job: Job, reservations: _Reservations) -> Iterator[tuple[str, int]]:
    """The most replicas that each quota leaves room for, and how to say so."""
    queue = plan.queues[job.queue]
    cluster, line = plan.clusters[queue.scheduler], (queue, *plan.ancestors_of(queue))
    ceilings = [
        (f"the {resource} limit of {quoted(level.name)} allows", resource, limit)
        for level in line
        for resource, limit in level.limit.items()
    ]
    ceilings += [
        (f"the {resource} limit for each user of {quoted(queue.name)} allows", resource, limit)
        for resource, limit in queue.limit_per_user.items()
    ]
    if cluster.platform.reserves_guarantees:
        for resource, total in reservations.capacities[cluster.name].items():
            if reserved := sum(reservations.of_siblings(level, resource) for level in line):
                title = f"other queues' guarantees of {resource} leave room for"
                ceilings.append((title, resource, total - reserved))
    for title, resource, ceiling in ceilings:
        if amount := _counted_as(plan, job, resource):
            taken = COORDINATORS.get(job.spec.engine, {}).get(resource, 0)
            beside = ", beside its coordinator," if taken else ""
            yield title + beside, max(0, ceiling - taken) // amount
    if accounts := plan.accounts_under(queue.spec.accounts):
        title = f"the limits of the accounts that may use {quoted(queue.name)} allow"
        yield title, max(_room_in(plan, job, account) for account in accounts)


def _room_in(plan: Plan, job: Job, account: Account) -> int:
    rooms = (
        limit // amount
        for name in (account.name, *account.ancestors)
        for resource, limit in plan.accounts[name].limit.items()
        if (amount := _counted_as(plan, job, resource))
    )
    return min(rooms, default=job.spec.replicas)


def _counted_as(plan: Plan, job: Job, resource: str) -> int:
    """Where GPUs have types, a limit without one counts them all, and MIG instances too."""
    names = plan.cluster_of(job).platform.resources
    return job.gpus if names.gpu_beside_mig and resource == names.gpu else job.each.get(resource, 0)


@rule(Severity.ERROR)
def nvlink_group_does_not_fit(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """Replicas that need NVLink between them do not fit one scale-up domain of their queue.

    Why it matters: the workload would wait for ever, or its replicas would run without NVLink.

    Fix: set `nvlink` to the number of replicas that one domain holds, lower `replicas`, or use a
    queue with larger domains. Ask for whole GPUs, since only those are on NVLink.
    """
    known: dict[Hashable, list[int]] = {}  # finding the rooms looks at every host of the queue
    for job in plan.jobs:
        if not (together := job.spec.together) or not replicas_that_fit(plan, job):
            continue
        queue = plan.queues[job.queue]
        shape = queue.scheduler, queue.groups, together, job.spec.replicas, *job.each.items()
        if shape not in known:
            known[shape] = nvlink_rooms(plan, job)
        rooms = known[shape]
        needed, groups = job.spec.replicas // together, sum(n // together for n in rooms)
        if any(key.startswith(("mig-", FPGA)) for key in job.spec.each) or not job.gpus:
            yield Finding(("workloads", job.name, "nvlink"), "only whole GPUs are on NVLink")
        elif groups < needed:
            largest = max(rooms, default=0) * job.gpus
            yield Finding(
                ("workloads", job.name, "nvlink"),
                f"{quoted(job.name)} needs {counted(needed, 'group')} of "
                f"{counted(together * job.gpus, 'GPU')} "
                f"on NVLink, and {quoted(job.queue)} has room for {groups}",
                notes=(f"its largest domain gives such replicas {counted(largest, 'GPU')}",),
            )


@rule(Severity.WARNING)
def job_spans_unlike_nodes(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A GPU job fits only across nodes that have different numbers of RDMA NICs.

    Why it matters: its collectives then run at the pace of the narrowest node, and may hang.

    Fix: lower `replicas`, or give the queue's groups the same `nics`.
    """
    working = {
        group: [host for host in hosts if plan.nodes_and_workers[host].state is not State.FAILED]
        for cluster in plan.clusters.values()
        for group, hosts in cluster.hosts.items()
    }
    for job in plan.jobs:
        if job.spec.engine is not Engine.JOB or not job.gpus:
            continue
        queue, rooms = plan.queues[job.queue], Counter[int]()
        for hosts in filter(None, (working[group] for group in queue.groups)):
            node, offer = (
                plan.nodes_and_workers[hosts[0]],
                plan.clusters[queue.scheduler].offers[hosts[0]],
            )
            fabrics = plan.nccl_fabrics(node)
            nics = sum(nic.fabric in fabrics for nic in node.nics)
            rooms[nics] += replicas_on(offer, job) * len(hosts)
        if max(rooms.values(), default=0) < job.spec.replicas <= rooms.total():
            counts = listed(map(str, sorted(+rooms)))
            yield Finding(
                ("workloads", job.name, "replicas"),
                f"{quoted(job.name)} has to span nodes with {counts} RDMA NICs",
                "use fewer replicas, or give the nodes the same NICs",
            )


@rule(Severity.WARNING)
def job_cannot_reach_fabric(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A GPU job on Kubernetes spans nodes, and its pods get no RDMA device.

    Why it matters: its collectives then run over TCP, on the pods' own network.

    Fix: give the scheduler `rdma: host` or `rdma: sriov`. If no one RDMA fabric has room for the
    job, lower `replicas`, or put its nodes on one fabric.
    """
    for job in plan.jobs:
        cluster = plan.cluster_of(job)
        in_pods = job.spec.engine is Engine.JOB and cluster.spec.on_kubernetes
        if not in_pods or not spans_nodes(plan, job):
            continue
        origin, spans = ("workloads", job.name, "replicas"), f"{quoted(job.name)} spans nodes"
        if not fabric_groups(plan, job):
            message = f"{spans}, and no RDMA fabric of {quoted(job.queue)} has room for all of it"
            yield Finding(origin, message, "use fewer replicas, or put its nodes on one fabric")
        elif not cluster.spec.rdma:
            message = f"{spans}, and its pods get no RDMA device"
            yield Finding(origin, message, f"give {quoted(cluster.name)} `rdma: host`")
