"""Steps that thousands of hosts have alike, but for their addresses.

Building each host's steps and serializing them would be a quarter of a large compile. A stencil
does both once, and a host only fills its addresses into the JSON.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from hetero_iac.device.step import Step, as_documents
from hetero_iac.render.formats import json_lines


def step_lines(steps: Sequence[Step]) -> bytes:
    """JSON, with one step on each line."""
    if type(steps) is StencilledSteps:
        return steps.stencil.lines(steps.addresses)
    return json_lines(as_documents(steps))


class Stencil:
    def __init__(self, make_steps: Callable[..., list[Step]], addresses: int = 0) -> None:
        """`make_steps` takes that many addresses as text, and may only put them into its steps."""
        self.make_steps = make_steps
        # No name or setting can hold a NUL, which JSON writes as \u0000.
        self._blanks = [rb"\u0000%d" % index for index in range(addresses)]
        self._lines = step_lines(make_steps(*(f"\0{index}" for index in range(addresses))))

    def lines(self, addresses: Sequence[str]) -> bytes:
        lines = self._lines
        for blank, address in zip(self._blanks, addresses, strict=True):
            lines = lines.replace(blank, address.encode())
        return lines


class StencilledSteps(Sequence[Step]):
    """One host's steps, which are built only if something reads them."""

    def __init__(self, stencil: Stencil, *addresses: str) -> None:
        self.stencil, self.addresses = stencil, addresses

    @cached_property
    def _steps(self) -> list[Step]:
        return self.stencil.make_steps(*self.addresses)

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]

    def __len__(self) -> int:
        return len(self._steps)
