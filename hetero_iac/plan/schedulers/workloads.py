"""How a workload's replicas lie on the nodes and domains of its queue."""

from collections import Counter

from hetero_iac.catalog.features import SchedulerFeature
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import Cluster, Domain, Job
from hetero_iac.plan.nodes.scale_up import PCIE, island_of
from hetero_iac.spec.estate import State
from hetero_iac.spec.queues import CPU, MEMORY, SchedulerTopology


def room_by_host(plan: Plan, job: Job) -> Counter[str]:
    """The replicas that each working node holds. Unstated cores and memory do not limit it."""
    queue = plan.queues[job.queue]
    offers, rooms = plan.clusters[queue.scheduler].offers, Counter[str]()
    for host in (host for host in queue.hosts if plan.nodes[host].state is not State.FAILED):
        known = {
            r: n for r, n in job.each.items() if n and (r in offers[host] or r not in (CPU, MEMORY))
        }
        rooms[host] = min(
            (offers[host].get(r, 0) // n for r, n in known.items()), default=job.spec.replicas
        )
    return rooms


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
    rooms = room_by_host(plan, job)
    if plan.clusters[plan.queues[job.queue].scheduler].platform.fills_nodes_evenly:
        each = tasks_per_node(plan, job)
        rooms = Counter({host: each for host, room in rooms.items() if room >= each})
    if job.spec.together > 1 and (domains := holding_domains(plan, job)):
        return [sum(rooms[host] for host in domain.hosts) for domain in domains]
    return [
        min(room, island.gpus // max(1, job.gpus))
        for host, room in rooms.items()
        if (island := island_of(plan.nodes[host])) and island.link != PCIE
    ]


def tasks_per_node(plan: Plan, job: Job) -> int:
    """Where nodes are filled evenly, a group must be whole nodes, or a node whole groups."""
    together, replicas = job.spec.together, job.spec.replicas
    room = min(replicas, max([1, *room_by_host(plan, job).values()]))
    if together == replicas:
        return room
    return next(
        n for n in range(room, 0, -1) if not together % n or not (n % together or replicas % n)
    )
