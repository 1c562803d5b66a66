"""Roles, and where a switch stands in its fabric."""

from enum import StrEnum

from msgspec import Struct

from hetero_iac.plan.lock.records import Place


class Role(StrEnum):
    LEAF = "leaf"
    SPINE = "spine"
    CORE = "core"
    MANAGEMENT = "management"
    NODE = "node"
    DPU = "dpu"


def plane_name(fabric: str, plane: int, planes: int) -> str:
    """People count planes from 1, and a fabric of one plane has no name but its own."""
    return f"{fabric}-p{plane + 1}" if planes > 1 else fabric


class Position(Struct, frozen=True, kw_only=True):
    """Each coordinate counts from 0, and is None where the switch's role has no such thing."""

    plane: int = 0
    """A plane is one whole copy of the fabric's tiers, which no cable leaves."""
    pod: int | None = None
    """A pod is a set of leaves and the spines that join them. Two tiers are one pod."""
    group: int | None = None
    """A group is the leaves, one for each rail, to which the same nodes are cabled."""
    rail: int | None = None
    core_group: int | None = None
    """A core group is the cores that join the spine of that number in every pod."""
    rank: int | None = None
    """The rank tells apart the cores of one core group."""

    @property
    def place(self) -> Place:
        """The lock records these two coordinates. A leaf's pod follows from its group."""
        if self.group is not None:
            return self.group, self.rail or 0
        if self.pod is not None:
            return self.pod, self.core_group or 0
        return self.core_group or 0, self.rank or 0
