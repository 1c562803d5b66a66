"""How a workload's replicas lie on the nodes and domains of its queue."""

from collections import Counter

from hetero_iac.catalog.compute import Engine
from hetero_iac.catalog.features import SchedulerFeature
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Amounts, Cluster, Domain, Job
from hetero_iac.plan.nodes.scale_up import PCIE, island_of
from hetero_iac.spec.estate import State
from hetero_iac.spec.queues import CPU, MEMORY, SchedulerTopology
from hetero_iac.values.quantities import MIB

# Spark's driver and Flink's JobManager, at their default sizes, run in the same queue.
COORDINATORS = {
    Engine.SPARK: {CPU: 1000, MEMORY: 1408 * MIB},
    Engine.FLINK: {CPU: 1000, MEMORY: 1600 * MIB},
}


def job_name(job: Job) -> str:
    """Several pods get a Service of the job's name, which has to start with a letter."""
    return f"job-{job.name}" if job.spec.replicas > 1 and job.name[0].isdigit() else job.name


def replicas_that_fit(plan: Plan, job: Job) -> int:
    """Counts the replicas that the working nodes of the job's queue hold in all."""
    offers = plan.working_offers(plan.queues[job.queue])
    return sum(replicas_on(offer, job) * hosts for offer, hosts in offers)


def replicas_by_host(plan: Plan, job: Job) -> Counter[str]:
    queue = plan.queues[job.queue]
    offers = plan.clusters[queue.scheduler].offers
    working = (
        host for host in queue.hosts if plan.nodes_and_workers[host].state is not State.FAILED
    )
    return Counter({host: replicas_on(offers[host], job) for host in working})


def replicas_on(offer: Amounts, job: Job) -> int:
    """Cores and memory that a node does not state do not limit it."""
    limits = (
        offer.get(resource, 0) // amount
        for resource, amount in job.each.items()
        if amount and (resource in offer or resource not in (CPU, MEMORY))
    )
    return min(limits, default=job.spec.replicas)


def has_blocks(plan: Plan, cluster: Cluster) -> bool:
    """Whether a scheduler that has a choice of `topology` knows the cluster's NVLink domains."""
    topology = cluster.spec.topology
    return topology is SchedulerTopology.BLOCK or (
        not topology and all(map(plan.domain_of, cluster.offers))
    )


def holding_domains(plan: Plan, job: Job) -> list[Domain]:
    """The multi-node domains that a group is held to. Without any, it is held to one server."""
    queue = plan.queues[job.queue]
    cluster = plan.clusters[queue.scheduler]
    if SchedulerFeature.BLOCK_TOPOLOGY in cluster.platform.features and not has_blocks(
        plan, cluster
    ):
        return []
    return list({d.name: d for host in queue.hosts if (d := plan.domain_of(host))}.values())


def nvlink_rooms(plan: Plan, job: Job) -> list[int]:
    """The replicas that each of the domains or servers that may hold a group has room for."""
    rooms = replicas_by_host(plan, job)
    if plan.cluster_of(job).platform.fills_nodes_evenly:
        each = tasks_per_node(plan, job)
        rooms = Counter({host: each for host, room in rooms.items() if room >= each})
    if job.spec.together > 1 and (domains := holding_domains(plan, job)):
        return [sum(rooms[host] for host in domain.hosts) for domain in domains]
    return [
        min(room, island.gpus // max(1, job.gpus))
        for host, room in rooms.items()
        if (island := island_of(plan.nodes_and_workers[host])) and island.link != PCIE
    ]


def tasks_per_node(plan: Plan, job: Job) -> int:
    """Where nodes are filled evenly, a group must be whole nodes, or a node whole groups."""
    together, replicas = job.spec.together, job.spec.replicas
    offers = plan.working_offers(plan.queues[job.queue])
    room = min(replicas, max([1, *(replicas_on(offer, job) for offer, _ in offers)]))
    if together == replicas:
        return room
    return next(
        n for n in range(room, 0, -1) if not together % n or not (n % together or replicas % n)
    )
