"""Branches of NVUE's tree that thousands of ports have alike, but for a few values.

A stencil's branch is built and serialized once, and each port only fills in its own values.
"""

from collections.abc import Callable

from msgspec import Struct

from hetero_iac.render.fabric.switches.snippets import Tree


class BranchStencil(Struct, frozen=True, eq=False):
    make_branch: Callable[..., Tree]
    """It puts each argument into the branch once and in order, as a whole key or value."""


class StencilledBranch(Struct, frozen=True):
    """This stands in a tree for the branch that the stencil makes of these values."""

    stencil: BranchStencil
    values: tuple[str | int, ...]


def written_out(tree: Tree) -> Tree:
    """Gives the tree with a plain branch in place of each stencilled one."""
    return {key: _written_out(value) for key, value in tree.items()}


def _written_out(value: object) -> object:
    if isinstance(value, StencilledBranch):
        return value.stencil.make_branch(*value.values)
    return written_out(value) if isinstance(value, dict) else value
