"""Finds the GPU shares that can serve a pool's profile or workload on each host."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from hetero_iac.catalog import hypervisor_platform
from hetero_iac.catalog.features import HypervisorFeature
from hetero_iac.catalog.gpus import Displays, Edition, GpuModel, Mode
from hetero_iac.catalog.vgpu_types import VgpuType, vgpu_types
from hetero_iac.plan.context import Planning
from hetero_iac.plan.model import Node
from hetero_iac.plan.model.gpu_shares import MAX_TIME_SLICED, Share
from hetero_iac.spec.desktop_hardware import Monitors
from hetero_iac.spec.desktops import DesktopPool, VgpuProfile, Workload
from hetero_iac.spec.hypervisors import Hypervisor
from hetero_iac.values.quantities import GIB, MIB

_HOSTS_APERTURE = 128 * MIB
_SHARED_MEMORY_EACH = 512 * MIB
_MAX_MIG_BACKED = 48
_SMALLEST_USEFUL = 900 * MIB  # about 1 GB: a Flex's functions are a little under
ADVISED_FOR_MEDIUM = 4 * GIB  # by NVIDIA's sizing guide for virtual workstations


class GpuRequest(NamedTuple):
    """A profile with its boards looked up, or what a workload stands for."""

    mode: Mode | None
    """A mode of None asks for the smallest hardware share that serves."""
    types: tuple[str, ...] = ()
    boards: tuple[str, ...] = ()
    per_gpu: int | None = None
    q_type_memory: int = 0
    """The least memory of a Q type that the tool chooses, if the board has one so large."""


def gpu_request_of(planning: Planning, name: str, pool: DesktopPool) -> GpuRequest | None:
    if not pool.profile:
        modes = {Workload.MEDIUM: None, Workload.HEAVY: Mode.PASSTHROUGH}
        return GpuRequest(modes.get(pool.workload or Workload.LIGHT, Mode.SOFTWARE))
    origin = ("desktop_pools", name, "profile")
    profile = planning.find(planning.spec.vgpu_profiles, "vGPU profile", pool.profile, origin)
    return _resolved(planning, pool.profile, profile) if profile else None


def _resolved(planning: Planning, name: str, profile: VgpuProfile) -> GpuRequest | None:
    boards = [
        planning.model(planning.gpu_models, "GPU", board, ("vgpu_profiles", name, "gpu", index))
        for index, board in enumerate(profile.gpu)
    ]
    if not all(boards):
        return None
    names = tuple(board.name for board in boards if board)
    return GpuRequest(profile.mode, profile.type, names, profile.per_gpu)


def drives(limits: Displays, monitors: Monitors) -> bool:
    long, short = sorted(monitors.resolution, reverse=True)
    return (
        monitors.count <= limits.heads
        and long <= limits.resolution[0]
        and long * short <= limits.resolution[0] * limits.resolution[1]
        and (not limits.pixels or monitors.count * long * short <= limits.pixels)
    )


class Shares:
    """Makes each kind of share once."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Share] = {}
        self._types: dict[str, list[VgpuType]] = {}

    def serving(self, request: GpuRequest, pool: DesktopPool, node: Node) -> tuple[Share, ...]:
        """Lists the shares of this host's GPUs that can serve the pool, best first."""
        assert node.hypervisor
        models = {gpus.model.name: gpus.model for gpus in node.gpus}
        boards = [models[name] for name in request.boards or models if name in models]
        if request.mode is None:
            found = (self._smallest(model, node.hypervisor, pool, request) for model in boards)
            return tuple(sorted(filter(None, found), key=lambda share: share.memory))
        if request.mode is Mode.VGPU:
            return tuple(
                dict.fromkeys(
                    share
                    for name in request.types
                    for model in boards
                    for share in self._vgpus(model, node.hypervisor)
                    if share.type and share.type.is_called(name)
                )
            )
        if not request.boards:  # the tool chooses: the smallest that does graphics
            boards = sorted((board for board in boards if board.graphics), key=lambda m: m.memory)
        found = (
            self._other(request.mode, model, node.hypervisor, request.per_gpu) for model in boards
        )
        return tuple(filter(None, found))

    def _smallest(
        self, model: GpuModel, hypervisor: Hypervisor, pool: DesktopPool, request: GpuRequest
    ) -> Share | None:
        """Picks a workstation vGPU if the board has any, else an SR-IOV function, else sharing."""
        if not model.graphics:
            return None
        monitors = pool.displays or Monitors()
        vgpus = [
            share
            for share in self._vgpus(model, hypervisor)
            if (kind := share.type) and kind.series in ("Q", None) and kind.mig_profile is None
        ]
        if vgpus:
            able = [s for s in vgpus if s.type and drives(s.type.displays, monitors)]
            useful = [share for share in able if share.memory >= _SMALLEST_USEFUL] or able
            q_types = (share for share in useful if share.type and share.type.series == "Q")
            useful = [share for share in q_types if share.memory >= request.q_type_memory] or useful
            # If none drives the displays, the largest lets a rule say by how much it misses.
            return min(useful, key=_memory) if useful else max(vgpus, key=_memory)
        counts = range(model.sriov.most, 0, -1) if model.sriov else ()
        functions = filter(None, (self._other(Mode.SRIOV, model, hypervisor, n) for n in counts))
        function = next((share for share in functions if share.memory >= _SMALLEST_USEFUL), None)
        return function or self._other(Mode.SHARED, model, hypervisor, None)

    def _vgpus(self, model: GpuModel, hypervisor: Hypervisor) -> Iterator[Share]:
        platform = hypervisor_platform(hypervisor.kind)
        if not model.vgpu or model.vgpu.mechanism not in platform.mechanisms:
            return
        if model.name not in self._types:
            self._types[model.name] = vgpu_types(model)
        for kind in self._types[model.name]:
            # Old boards, like some hypervisors, take only identical types together.
            by_size = kind.series and not platform.one_vgpu_type
            family = ("equal", kind.memory if by_size else kind.name)
            share = Share(
                Mode.VGPU, model, kind.memory, family, kind.most, kind, edition=kind.edition
            )
            placed = replace(share, starts=kind.starts, width=kind.width)
            if kind.mig_profile is not None:
                if HypervisorFeature.MIG not in platform.features:
                    continue
                share = replace(placed, family="mig", most=_MAX_MIG_BACKED)
            elif kind.aperture:
                budget = max(1, hypervisor.aperture - _HOSTS_APERTURE)
                share = replace(share, family="gvt", width=kind.aperture, budget=budget)
            elif hypervisor.mixed_sizes and kind.starts:
                share = replace(placed, family="mixed", most=MAX_TIME_SLICED)
            yield self._once(share)

    def _other(
        self, mode: Mode, model: GpuModel, hypervisor: Hypervisor, per_gpu: int | None
    ) -> Share | None:
        platform = hypervisor_platform(hypervisor.kind)
        if mode not in platform.modes or mode is Mode.SOFTWARE:
            return None
        professional = Edition.VWS if model.licensed and model.graphics else None
        if mode is Mode.PASSTHROUGH:
            return self._once(Share(mode, model, model.memory, mode, 1, edition=professional))
        if mode is Mode.SHARED:
            most = per_gpu or max(1, min(MAX_TIME_SLICED, model.memory // _SHARED_MEMORY_EACH))
            edition = platform.shared_edition if model.licensed else None
            return self._once(Share(mode, model, model.memory // most, mode, most, edition=edition))
        sriov = model.sriov
        if not sriov or sriov.driver not in platform.sriov_drivers or not per_gpu:
            return None
        if per_gpu > sriov.most or (sriov.memory and per_gpu not in sriov.memory):
            return None
        memory = sriov.memory.get(per_gpu, model.memory // per_gpu // MIB * MIB)
        return self._once(
            Share(mode, model, memory, (mode, per_gpu), per_gpu, edition=professional)
        )

    def _once(self, share: Share) -> Share:
        key = share.model.name, share.token, share.family, share.budget, share.edition
        return self._made.setdefault(key, share)


def _memory(share: Share) -> int:
    return share.memory
