"""The VMs of a pool that `joins` a scheduler, as the nodes that the scheduler sees."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from hetero_iac.catalog.gpus import Mode
from hetero_iac.plan.context import Planning
from hetero_iac.plan.model import Desktop, Gpus, Node, PoolPlan
from hetero_iac.plan.model.devices import CpuLayout
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.plan.model.schedulers import Worker


def plan_workers(
    planning: Planning,
    nodes: Mapping[str, Node],
    pools: Mapping[str, PoolPlan],
    desktops: Iterable[Desktop],
) -> dict[str, Worker]:
    """Gives the workers by their host names, which are their names in the scheduler."""
    spec = planning.spec
    for name, pool in spec.desktop_pools.items():
        if pool.joins:
            planning.exists(
                spec.schedulers, "scheduler", pool.joins, ("desktop_pools", name, "joins")
            )
    shares = {
        (name, seat.host): seat.share
        for name, planned in pools.items()
        if planned.spec.joins
        for seat in planned.seats.values()
    }
    workers = {}
    for desktop in desktops if shares else ():
        if desktop.spec.joins:
            share = desktop.seat.share or shares[desktop.pool, desktop.host]
            node = _as_node(desktop, nodes[desktop.host], share)
            workers[node.name] = Worker(desktop, node)
    return workers


def _as_node(desktop: Desktop, host: Node, share: Share | None) -> Node:
    """A worker has its pool for a group, one GPU at most, and no NIC on any fabric."""
    gpus: tuple[Gpus, ...] = ()
    if share and share.mode is not Mode.SHARED:
        model = share.model.model_copy(update={"gpus": 1, "interconnect": None})
        gpus = (Gpus(model, 1, None, {}),)
    return replace(
        host,
        name=desktop.hostname or desktop.name,
        origin=("desktop_pools", desktop.pool),
        address=desktop.address_text or desktop.name,
        group=desktop.pool,
        model=None,
        cores=desktop.spec.vcpus,
        cpus=CpuLayout(sockets=1),
        memory=desktop.spec.memory,
        gpus=gpus,
        fpgas=(),
        nics=(),
        hypervisor=None,
    )
