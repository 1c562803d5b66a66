"""The ways in which a desktop can have a part of a GPU, and which of them fit one GPU together."""

from collections.abc import Hashable
from functools import cached_property, lru_cache

from msgspec import Struct

from hetero_iac.catalog.gpus import Edition, GpuModel, Mode
from hetero_iac.catalog.vgpu_types import VgpuType
from hetero_iac.plan.lock.records import token

MAX_TIME_SLICED = 32


class Share(Struct, frozen=True, eq=False, dict=True):
    """One desktop's part of a GPU. There is one object for each kind, compared by identity."""

    mode: Mode
    model: GpuModel
    memory: int
    family: Hashable
    """Only shares of one family can be on a GPU together."""
    most: int
    """A GPU that holds this share holds at most this many desktops in all."""
    type: VgpuType | None = None
    starts: tuple[int, ...] = ()
    """A share that has a place on the GPU begins at one of these, and covers `width`."""
    width: int = 0
    budget: int = 0
    """The most that the widths on one GPU may add up to, for shares without a place."""
    edition: Edition | None = None

    @property
    def label(self) -> str:
        if self.type:
            return self.type.name
        return f"{self.mode} {self.model.name}" + (f" 1/{self.most}" if self.most > 1 else "")

    @property
    def token(self) -> str:
        """The lock names the share by this one word."""
        if self.type:
            return token(self.type.name)
        return self.mode.value if self.mode is Mode.PASSTHROUGH else f"{self.mode}-{self.most}"

    @cached_property
    def per_gpu(self) -> int:
        """The number of such shares that fit a GPU which holds nothing else."""
        load: Load = ()
        while starts := free_starts(load, self):
            load += ((self, starts[0]),)
        return len(load)


Load = tuple[tuple[Share, int | None], ...]
"""What a GPU holds: shares, each with its start if it has one."""


@lru_cache(maxsize=1 << 16)
def free_starts(load: Load, share: Share) -> tuple[int | None, ...]:
    """Lists the starts at which one more share fits. None stands for no set place."""
    if load and load[0][0].family != share.family:
        return ()
    if len(load) >= min([share.most, *(other.most for other, _ in load)]):
        return ()
    if not share.starts:
        within = not share.budget or sum(s.width for s, _ in load) + share.width <= share.budget
        return (None,) if within else ()
    alike = [start for other, start in load if other is share]
    assert share.type
    if len(alike) >= share.type.most:
        return ()
    # Several vGPUs of one type may be in one MIG instance: fill those first.
    unfilled = [
        start for start in dict.fromkeys(alike) if alike.count(start) < share.type.per_instance
    ]
    taken = {(start or 0) + n for other, start in load for n in range(other.width)}
    empty = (start for start in share.starts if taken.isdisjoint(range(start, start + share.width)))
    return (*unfilled, *empty)
