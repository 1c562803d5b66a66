"""Whether a pool's GPUs suit it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hetero_iac.catalog import ModelCatalog, hypervisor_platform
from hetero_iac.catalog.features import HypervisorFeature
from hetero_iac.catalog.gpus import Edition, GpuModel, Mode
from hetero_iac.catalog.vgpu_types import vgpu_types
from hetero_iac.diagnostics import Severity, counted, did_you_mean, listed, quoted
from hetero_iac.plan import shortfalls
from hetero_iac.plan.desktops.licenses import peak_users
from hetero_iac.plan.desktops.options import ADVISED_FOR_MEDIUM, drives
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.gpu_shares import Share
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.rule import Finding, rule
from hetero_iac.spec.desktop_hardware import Monitors
from hetero_iac.spec.desktops import VgpuProfile, Workload
from hetero_iac.values.quantities import GIB

# From NVIDIA's sizing guides for virtual workstations and virtual PCs.
_HEAVY_MEMORY = 12 * GIB
_PIXELS_OF_1B = 1920 * 1080


@rule(Severity.ERROR)
def vgpu_type_not_on_board(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A profile names a vGPU type that no board has, or none that a pool's hosts have.

    Why it matters: a vGPU type belongs to one board, so those hosts cannot create it.

    Fix: give the profile a `type` of the hosts' boards, which `hetero-iac catalog MODEL` lists, or
    put the pool on other `nodes`.
    """
    unserved = {short.pool: short for short in plan.shortfalls_of(shortfalls.NoGpuServes)}
    by_group: dict[str, dict[str, GpuModel]] = defaultdict(dict)
    for node in plan.nodes.values() if plan.spec.vgpu_profiles else ():
        by_group[node.group].update((gpus.model.name, gpus.model) for gpus in node.gpus)
    models = {name: model for boards in by_group.values() for name, model in boards.items()}
    types_of = {name: vgpu_types(model) for name, model in models.items()}
    for name, pool in plan.spec.desktop_pools.items():
        profile = plan.spec.vgpu_profiles.get(pool.profile or "")
        if not profile or not profile.type:
            continue
        boards = {board: model for group in pool.nodes for board, model in by_group[group].items()}
        present = [kind for board in boards for kind in types_of[board]]
        absent = [text for text in profile.type if not any(k.is_called(text) for k in present)]
        for text in absent:
            origin = ("vgpu_profiles", str(pool.profile), "type", profile.type.index(text))
            owner = _board_with(plan, text)
            if not owner:
                hint = did_you_mean(text, [kind.name for kind in present])
                yield Finding(origin, f"no board has the vGPU type {quoted(text)}", hint)
            elif name in unserved and len(absent) == len(profile.type):
                have = f"have the {listed(boards)}" if boards else "have no GPUs"
                message = f"{text} is a type of the {owner}, and the hosts of {quoted(name)} {have}"
                hint = did_you_mean(text, [kind.name for kind in present])
                yield Finding(origin, message, hint, related=("desktop_pools", name, "nodes"))


def _board_with(plan: Plan, type_name: str) -> str | None:
    catalog = ModelCatalog("gpus", GpuModel, plan.spec.catalog.gpus)
    boards = filter(None, map(catalog.get, catalog))
    return next(
        (b.name for b in boards if any(t.is_called(type_name) for t in vgpu_types(b))), None
    )


@rule(Severity.ERROR)
def no_gpu_serves_pool(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """None of a pool's hosts has a board that gives what its profile or workload asks for.

    Why it matters: none of its desktops could be placed.

    Fix: change the profile's `gpu`, `type` or `per_gpu` to suit the boards, or give the pool
    `nodes` with suitable `gpus`.
    """
    if any(plan.shortfalls_of(shortfalls.UnknownModel)):
        return
    for short in plan.shortfalls_of(shortfalls.NoGpuServes):
        pool = plan.spec.desktop_pools[short.pool]
        groups = (plan.spec.nodes.get(name) for name in pool.nodes)
        platforms = [hypervisor_platform(g.hypervisor.kind) for g in groups if g and g.hypervisor]
        if short.mode and any(short.mode not in platform.modes for platform in platforms):
            continue  # `mode-not-supported` has the cause
        if not pool.profile:
            have = f"only the {listed(b.name for b in short.boards)}" if short.boards else "no GPUs"
            if not short.boards or any(board.graphics for board in short.boards):
                message = (
                    f"a {pool.workload} workload needs a GPU, and the pool's hosts have {have}"
                )
                yield Finding((*short.origin, "workload"), message, "add `gpus` that it can use")
            continue
        profile = plan.spec.vgpu_profiles[pool.profile]
        if reason := _why_not(profile, short, platforms[0].title):
            key, message = reason
            origin = ("vgpu_profiles", pool.profile, key)
            yield Finding(origin, message, related=(*short.origin, "nodes"))


def _why_not(
    profile: VgpuProfile, short: shortfalls.NoGpuServes, platform: str
) -> tuple[str, str] | None:
    """The profile's key at fault, and why."""
    boards = [board for board in short.boards if board.name in short.wanted or not short.wanted]
    if profile.type:
        named = [
            b for b in short.boards for t in vgpu_types(b) if any(map(t.is_called, profile.type))
        ]
        if not named:
            return None  # `vgpu-type-not-on-board` has the cause
        if named[0] in boards:
            return (
                "type",
                f"{platform} does not run {listed(profile.type, 'or')} on the {named[0].name}",
            )
    if not boards or profile.type or profile.mode is Mode.SHARED:
        wanted = listed(short.wanted, "or") or "GPU for graphics"
        return "gpu", f"the hosts of {quoted(short.pool)} have no {wanted}"
    board, sriov = boards[0], boards[0].sriov
    counts = list(sriov.memory or range(1, sriov.most + 1)) if sriov else []
    if counts and profile.per_gpu not in counts:
        choices = listed(counts, "or", most=12) if sriov and sriov.memory else f"1 to {counts[-1]}"
        return "per_gpu", f"the {board.name} divides into {choices}, not {profile.per_gpu}"
    instead = "; its vGPU types go with `mode: vgpu`" if board.vgpu else ""
    return "gpu", f"the {board.name} has no SR-IOV functions on {platform}{instead}"


@rule(Severity.ERROR)
def graphics_on_compute_gpu(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A pool with a `workload` or `displays` is on a GPU or vGPU type that does no graphics.

    Why it matters: its desktops would have no accelerated display.

    Fix: use a graphics board, and a vGPU type that is not of the C series. A pool of compute VMs
    states neither `workload` nor `displays`.
    """
    hint = "use a graphics board; a pool of compute VMs states neither `workload` nor `displays`"
    for short in plan.shortfalls_of(shortfalls.NoGpuServes):
        automatic = not plan.spec.desktop_pools[short.pool].profile
        if automatic and short.boards and not any(board.graphics for board in short.boards):
            message = f"the {listed(board.name for board in short.boards)} does no graphics"
            yield Finding((*short.origin, "workload"), message, hint)
    for name, pool in plan.pools.items():
        for share in pool.shares:
            if _compute_only(share) and (
                pool.spec.workload or pool.spec.displays or share.mode is Mode.SHARED
            ):
                message = f"{quoted(name)} wants graphics, and {share.label} only computes"
                yield Finding(("desktop_pools", name, "profile"), message, hint)


def _compute_only(share: Share) -> bool:
    return not share.model.graphics or bool(share.type and share.type.series == "C")


@rule(Severity.ERROR, waivable=True)
def displays_exceed_profile(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A pool has more displays, larger ones, or more pixels in all than its vGPU type drives.

    Why it matters: some monitors would stay dark, or run at a lower resolution.

    Fix: use the larger `type` that the hint names, or lower the `count` or `resolution` under
    `displays`.
    """
    for name, pool in plan.pools.items():
        if not (monitors := pool.spec.displays):
            continue
        for share in pool.shares:
            if (
                not share.type
                or _compute_only(share)
                or drives(limits := share.type.displays, monitors)
            ):
                continue
            size = "x".join(map(str, monitors.resolution))
            fewer = (monitors.model_copy(update={"count": n}) for n in range(monitors.count, 0, -1))
            most = next((displays.count for displays in fewer if drives(limits, displays)), 0)
            limit = f"{most}" if most else f"nothing above {'x'.join(map(str, limits.resolution))}"
            yield Finding(
                ("desktop_pools", name, "displays", "count" if most else "resolution"),
                f"{quoted(name)} has {counted(monitors.count, 'display')} of {size}, "
                f"and {share.label} drives {limit}",
                _larger_type(share, monitors),
                unverified=limits.unverified,
            )


def _larger_type(share: Share, monitors: Monitors) -> str:
    able = [kind for kind in vgpu_types(share.model) if drives(kind.displays, monitors)]
    best = min(able, key=lambda kind: (kind.memory, kind.mig_profile is not None), default=None)
    return f"{best.name} does" if best else f"no type of the {share.model.name} does"


@rule(Severity.WARNING)
def profile_too_weak(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A pool's `profile` is too weak for its `workload`: a medium one has no GPU, a heavy one has
    neither a whole GPU nor 12 GB, or the vGPU type is of the A series.

    Why it matters: its users' applications would be slow. A types are for published applications,
    and drive one display of 1280x1024.

    Fix: remove `profile` to have one chosen, choose a stronger one, or state a lighter `workload`.
    """
    for name, pool in plan.pools.items():
        origin, workload = ("desktop_pools", name, "profile"), pool.spec.workload
        if workload in (Workload.MEDIUM, Workload.HEAVY) and not pool.shares:
            yield Finding(
                origin, f"a {workload} workload is rendered in software", "remove `profile`"
            )
        elif workload and any(share.type and share.type.series == "A" for share in pool.shares):
            yield Finding(origin, "A types are for published applications: one 1280x1024 display")
        elif workload is Workload.HEAVY:
            for share in pool.shares:
                is_large_vgpu = share.edition is Edition.VWS and share.memory >= _HEAVY_MEMORY
                if (share.per_gpu > 1 or share.mode is Mode.SHARED) and not is_large_vgpu:
                    message = (
                        f"a heavy workload wants a whole GPU, and {share.label} is a part of one"
                    )
                    yield Finding(origin, message, "remove `profile`, or call the workload medium")


@rule(Severity.WARNING)
def profile_below_guidance(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A vGPU type is smaller than NVIDIA's sizing guides advise.

    Why it matters: the desktops may run out of frame buffer. The guides give a medium workstation 4
    GB, and a 1B type one display of 1920x1080.

    Fix: use a 2B type in place of 1B. Give a medium pool a `profile` with a 4Q type, or with the
    smaller type to keep it.
    """
    for name, pool in plan.pools.items():
        monitors = pool.spec.displays or Monitors()
        pixels = monitors.count * monitors.resolution[0] * monitors.resolution[1]
        for share in pool.shares:
            series = share.type.series if share.type else None
            if series == "B" and share.memory <= GIB and pixels > _PIXELS_OF_1B:
                yield Finding(
                    ("desktop_pools", name, "displays"),
                    f"NVIDIA advises {share.label} for one display of 1920x1080",
                    "use a 2B type",
                )
            # A profile that names a small type is a choice already made.
            is_automatic = pool.spec.workload is Workload.MEDIUM and not pool.spec.profile
            if series == "Q" and is_automatic and share.memory < ADVISED_FOR_MEDIUM:
                yield Finding(
                    ("desktop_pools", name, "workload"),
                    f"{quoted(name)} gets {share.label}, and NVIDIA advises 4 GB for a medium user",
                    f"give the pool a `profile` with a 4Q type, or with {share.label} to keep it",
                )


@rule(Severity.WARNING)
def vgpu_count_unverified(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """No public source confirms how many vGPUs of a pool's type fit a GPU.

    Why it matters: the plan divides the GPU's memory by the type's. If fewer fit, some desktops
    will not start.

    Fix: compare the figure with `nvidia-smi vgpu -s -v` on a host. Then waive this, or correct the
    board under `catalog`.
    """
    for name, pool in plan.pools.items():
        for share in pool.shares:
            if share.type and share.type.unverified:
                message = f"the figure of {share.type.most} x {share.label} on a GPU is unverified"
                yield Finding(
                    ("desktop_pools", name, "profile"), message, "see `nvidia-smi vgpu -s -v`"
                )


@rule(Severity.ERROR, waivable=True)
def too_few_licenses(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """More desktops can run at once than `licenses` has seats of their edition.

    Why it matters: an unlicensed vGPU starts at full speed, and slows to a crawl later.

    Fix: buy more and raise `licenses`, or lower a pool's `concurrent` or `count`. Spare vWS seats
    cover vPC, and each of a session host's `sessions` takes a seat.
    """
    if (owned := plan.spec.licenses) is None:
        return
    for edition in Edition:
        pools, lent = peak_users(plan, edition, [edition]), 0
        if edition is Edition.VPC and pools.total() > owned.get(edition, 0):
            # A vWS that is spare in one window may not be in another.
            both, vws = [Edition.VPC, Edition.VWS], owned.get(Edition.VWS, 0)
            if spare := max(0, vws - peak_users(plan, Edition.VWS, both).total()):
                pools, lent = peak_users(plan, edition, both), spare
        if (needed := pools.total()) > (have := owned.get(edition, 0)) + lent:
            shared = any(plan.pools[name].spec.sessions > 1 for name in pools)
            who = "user" if shared else "desktop"
            yield Finding(
                ("licenses", edition.value),
                f"{counted(needed, f'{who} needs', f'{who}s need')} {edition.brand} at once, "
                f"and there {'is' if have == 1 else 'are'} {counted(have, 'seat')}"
                + (f" and {lent:,} spare of vWS" if lent else ""),
                f"buy {needed - have - lent:,} more, or lower a pool's `{_size_key(plan, pools)}`",
                notes=(listed(f"{count:,} in {quoted(name)}" for name, count in pools.items()),),
            )


def _size_key(plan: Plan, pools: Iterable[str]) -> str:
    """The key that limits how many desktops run, on all the hypervisors of these pools."""
    hosts = (plan.nodes[host] for name in pools for host in plan.pools[name].options)
    kinds = {host.hypervisor.kind for host in hosts if host.hypervisor}
    features = (hypervisor_platform(kind).features for kind in kinds)
    take_turns = all(HypervisorFeature.CONCURRENT in declared for declared in features)
    return "concurrent" if take_turns else "count"
