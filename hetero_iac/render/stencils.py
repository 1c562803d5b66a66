"""Steps that thousands of hosts have alike, but for their addresses.

Building each host's steps and serializing them would be much of a large compile. A stencil
does both once, and a host only fills its addresses into the JSON.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from hetero_iac.device.step import Step, as_documents
from hetero_iac.render.formats import json_lines

_BETWEEN_STEPS = b",\n        "
# No name or setting can hold a NUL, which JSON writes like this.
_BLANK = re.compile(rb"\\u0000(\d)")


def step_lines(steps: Sequence[Step]) -> bytes:
    """The steps as they stand in steps.json, each on its own line."""
    if type(steps) is StencilledSteps:
        return steps.stencil.lines(steps.addresses)
    return json_lines(as_documents(steps))[:-1].replace(b"\n", _BETWEEN_STEPS)


class Stencil:
    def __init__(self, make_steps: Callable[..., list[Step]], addresses: int = 0) -> None:
        """`make_steps` takes that many addresses as text, and may only put them into its steps."""
        self.make_steps = make_steps
        blanks = (f"\0{index}" for index in range(addresses))
        lines = step_lines(make_steps(*blanks)).replace(b"%", b"%%")
        self._format = _BLANK.sub(b"%s", lines)
        self._address_of_blank = [int(index) for index in _BLANK.findall(lines)]

    def lines(self, addresses: Sequence[str]) -> bytes:
        return self._format % tuple([addresses[i].encode() for i in self._address_of_blank])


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


def shared_steps(steps: Sequence[Step]) -> StencilledSteps:
    """Steps without addresses, which any number of hosts can have and are serialized once."""
    return StencilledSteps(Stencil(lambda: list(steps)))
