"""What a host needs to follow a scheduler's windows, and to join its workers to that scheduler."""

from collections.abc import Callable
from math import ceil

from hetero_iac.device.desktops.description import Gpu, Host
from hetero_iac.device.desktops.windows import schedule
from hetero_iac.device.sections import Section
from hetero_iac.device.steps.system import Service
from hetero_iac.plan.desktops.host_capacity import HostCapacity, demand_of
from hetero_iac.plan.model import Node, Plan, PoolPlan
from hetero_iac.plan.model.desktops import window_of, without_window
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import as_json, fill_shared
from hetero_iac.render.schedulers.hosts import shared_files
from hetero_iac.spec.estate import State
from hetero_iac.values.quantities import MIB

_SERVICE, _TIMER = "hetero-desktop-shift.service", "hetero-desktop-shift.timer"
_DescribeGpu = Callable[[Node, Share, int], Gpu]


def add_schedule(
    plan: Plan, node: Node, rendered: Rendered, host: Host, describe_gpu: _DescribeGpu
) -> None:
    """The seats that vary by window move from `host` into a file of their own."""
    if not plan.windows and not plan.workers:
        return
    desktops = plan.desktops_on(node.name)
    workers = {
        desktop.name: schedule.Worker(str(desktop.hostname), desktop.spec.joins)
        for desktop in sorted(desktops, key=lambda desktop: desktop.name)
        if desktop.spec.joins
    }
    seated = {seat.partition("/")[0] for seat in plan.seats_on(node.name) if window_of(seat)}
    pools = [plan.pools[name] for name in sorted(seated)]
    if not pools and not workers:
        return
    followed = plan.spec.schedulers[pools[0].follows[0]] if pools else None
    left, seats = _left_by_permanent_seats(plan, node), _seats(plan, node, host, describe_gpu)
    document = schedule.Schedule(
        timezone=followed.timezone if followed else "UTC",
        windows={
            name: schedule.Window(window.start, window.length, seats.get(name, {}))
            for name, window in sorted(followed.windows.items() if followed else ())
        },
        pools={pool.name: _pool(pool, left) for pool in pools},
        mebibytes=left.memory // MIB,
        vcpus=left.vcpus,
        workers=workers,
        schedulers={
            name: _scheduler(plan, name) for name in sorted({w.scheduler for w in workers.values()})
        },
        takes_jobs=node.state is State.ACTIVE,
    )
    _keep_permanent_seats(host, seated)
    rendered.own[schedule.SCHEDULE_FILE[1:]] = as_json(document)
    rendered.own |= {f"etc/systemd/system/{unit}": fill_shared(unit) for unit in (_SERVICE, _TIMER)}
    rendered.steps.add(Section.DESKTOPS, "Follow the windows, and join workers", Service(_TIMER))


def _seats(
    plan: Plan, node: Node, host: Host, describe_gpu: _DescribeGpu
) -> dict[str, dict[str, schedule.Seat]]:
    """The host's seats by window. A number in several windows is one seat, which a VM keeps."""
    seats: dict[str, dict[str, schedule.Seat]] = {}
    for name, (_, index, share, _) in sorted(plan.seats_on(node.name).items()):
        if window := window_of(name):
            gpu = describe_gpu(node, share, index) if share and index is not None else None
            seat = schedule.Seat(name.partition("/")[0], host.seats.get(name), gpu)
            seats.setdefault(window, {})[without_window(name)] = seat
    return seats


def _keep_permanent_seats(host: Host, pools_with_windows: set[str]) -> None:
    host.seats = {name: share for name, share in host.seats.items() if not window_of(name)}
    host.gpus = [gpu for gpu in host.gpus if host.seats_on(gpu)]
    host.turns |= {pool: [] for pool in pools_with_windows}


def _left_by_permanent_seats(plan: Plan, node: Node) -> HostCapacity:
    left, pool_of = HostCapacity.of(node), {d.name: d.pool for d in plan.desktops_on(node.name)}
    for name, seat in plan.seats_on(node.name).items():
        if not window_of(name):
            pool = plan.pools[pool_of.get(name) or name.partition("/")[0]]
            left.take(demand_of(pool), seat)
    return left


def _pool(pool: PoolPlan, host: HostCapacity) -> schedule.Pool:
    spec = pool.spec
    return schedule.Pool(
        mebibytes=host.charge(demand_of(pool)) // MIB,
        vcpus=spec.vcpus,
        has_workers=bool(spec.joins),
        drain_seconds=ceil(spec.drain / 1000),
        idle_seconds=ceil(spec.idle_after / 1000),
        reduced_in=[name for name, seats in spec.seats_by_window.items() if seats < pool.running],
    )


def _scheduler(plan: Plan, name: str) -> schedule.Scheduler:
    cluster = plan.clusters[name]
    files = shared_files(plan, cluster)
    return schedule.Scheduler(
        cluster.spec.kind.module, {f"/{p}": text for p, text in files.items()}
    )
