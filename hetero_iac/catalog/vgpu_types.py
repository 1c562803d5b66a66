"""A board's vGPU types, spelt out from its series and sizes."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from hetero_iac.catalog.data_files import built_in
from hetero_iac.catalog.gpus import Displays, Edition, GpuModel, MigProfile, Vgpu
from hetero_iac.values.base import fold
from hetero_iac.values.quantities import GIB, MIB

_EDITIONS = {"Q": Edition.VWS, "B": Edition.VPC, "A": Edition.VAPPS, "C": Edition.AI_ENTERPRISE}
_MIG_SUFFIX = re.compile(r"\d+-(\d+)([QBAC])(ME)?")


class VgpuType(Struct, frozen=True):
    full_name: str
    """The type's name as the host's driver has it."""
    memory: int
    most: int
    """The most of this type on a GPU that holds nothing else."""
    displays: Displays
    series: str | None = None
    unverified: bool = False
    starts: tuple[int, ...] = ()
    """Where it can start on a GPU: like `width`, in GB, or in slices if it is MIG-backed."""
    width: int = 0
    mig_profile: int | None = None
    per_instance: int = 1
    aperture: int | None = None
    alias: str = ""
    """The type under the catalog's name for its board, such as RTX-PRO-6000-8Q."""

    @property
    def name(self) -> str:
        return re.sub(r"^(GRID|NVIDIA) ", "", self.full_name)

    @property
    def edition(self) -> Edition | None:
        return _EDITIONS.get(self.series or "")

    def is_called(self, name: str) -> bool:
        """A spec may give the type's full name, its short one, its alias, or its last word."""
        names = (self.full_name, self.name, self.alias, self.name.split()[-1])
        return fold(name) in map(fold, names)


def vgpu_types(model: GpuModel) -> list[VgpuType]:
    if not (vgpu := model.vgpu):
        return []
    named = (
        VgpuType(name, t.memory, t.most, t.displays, unverified=t.unverified, aperture=t.aperture)
        for name, t in vgpu.types.items()
    )
    return [*_time_sliced(model, vgpu), *_mig_backed(vgpu), *named]


def _time_sliced(model: GpuModel, vgpu: Vgpu) -> Iterator[VgpuType]:
    for series, counts in vgpu.series.items():
        for size, most in counts.items():
            # Where nothing is lost to alignment, a type takes an even share of the whole GPU.
            width = size if size in vgpu.starts else model.memory // GIB // most
            starts = vgpu.starts.get(size, tuple(width * n for n in range(most)))
            yield VgpuType(
                f"{vgpu.prefix}-{size}{series}",
                size * GIB or 512 * MIB,
                most,
                _displays(size, series, vgpu.small_displays),
                series,
                unverified=series in vgpu.unverified or f"{size}{series}" in vgpu.unverified,
                starts=starts if vgpu.mixed_sizes else (),
                width=width,
                alias=f"{model.name}-{size}{series}",
            )


def _mig_backed(vgpu: Vgpu) -> Iterator[VgpuType]:
    for suffix, key in vgpu.mig.items():
        match, profile = _MIG_SUFFIX.fullmatch(suffix), mig_profiles().get(key)
        if not match or not profile or not (size := int(match[1])):
            continue
        if profile.id is None and not key.isdecimal():
            continue  # the host could not ask the driver for it
        per_instance = max(1, (profile.memory or size) // size)
        yield VgpuType(
            f"{vgpu.prefix}-{suffix}",
            size * GIB,
            (profile.most or len(profile.starts)) * per_instance,
            _displays(size, match[2], False),
            match[2],
            starts=profile.starts,
            width=profile.size,
            mig_profile=int(key) if profile.id is None else profile.id,
            per_instance=per_instance,
        )


@cache
def mig_profiles() -> dict[str, MigProfile]:
    return {key: MigProfile.model_validate(entry) for key, entry in built_in("mig").items()}


@cache
def _displays(size: int, series: str, small: bool) -> Displays:
    """The entry of the largest size that is not above this one."""
    table = built_in("displays")["Maxwell Q" if small and series == "Q" else series]
    return Displays.model_validate(table[max((key for key in table if int(key) <= size), key=int)])
