"""MIG layouts, solved over the slices' real positions."""

from collections.abc import Iterator, Mapping, Sequence

from hetero_iac.catalog.gpus import GpuModel, MigProfile
from hetero_iac.catalog.vgpu_types import mig_profiles

Layout = tuple[tuple[str, int], ...]
"""Instances: each a profile's name and its start."""


def profiles_of(model: GpuModel) -> dict[str, MigProfile]:
    known = mig_profiles()
    return {name: known[key] for name, key in model.mig.items() if key in known}


def solve(profiles: Mapping[str, MigProfile], counts: Mapping[str, int]) -> Layout | None:
    """Finds places for all the instances, or returns None."""
    if sum(counts.values()) > 8:
        return None
    names = [name for name, count in counts.items() for _ in range(count)]
    return next(_placed(profiles, sorted(names, key=lambda name: -profiles[name].size), ()), None)


def additions(profiles: Mapping[str, MigProfile], layout: Layout, name: str) -> Iterator[Layout]:
    """The layout with one more instance, in each place that is free."""
    profile = profiles[name]
    # The profiles that have a `most` all need the GPU's one set of media engines.
    if profile.most and sum(bool(profiles[other].most) for other, _ in layout) >= profile.most:
        return
    taken = {start + n for other, start in layout for n in range(profiles[other].size)}
    for start in profile.starts:
        if taken.isdisjoint(range(start, start + profile.size)):
            yield (*layout, (name, start))


def _placed(
    profiles: Mapping[str, MigProfile], names: Sequence[str], layout: Layout
) -> Iterator[Layout]:
    if not names:
        yield layout
        return
    for larger in additions(profiles, layout, names[0]):
        # Like instances are interchangeable, so try them in one order only.
        if not layout or layout[-1][0] != names[0] or layout[-1] < larger[-1]:
            yield from _placed(profiles, names[1:], larger)
