"""Hyper-V. A spec's paths start with the drive: /D/images/a.vhdx is D:\\images\\a.vhdx."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks, description
from hetero_iac.render.device import Rendered

# Hyper-V's commands take brackets, like * and ?, for wildcards.
_PATH = re.compile(r"/([A-Za-z]):?(/[^<>:|?*\[\]]*)?")


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    host = description.describe(plan, node, "hyper_v", _windows_path)
    description.add_remote_host(rendered, host)


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    yield from checks.unidentified_gpus(plan, node)
    yield from checks.tpm_without_uefi(plan, node)
    yield from checks.uneven_memory(plan, node, 2)
    for origin, path in checks.paths(plan, node):
        if not _PATH.fullmatch(path):
            hint = "write D:\\desktops as /D/desktops, and leave out <>:|?*[]"
            yield Refusal(origin, f"{path} is no path on a Windows drive", hint)
        elif origin[-1] == "image" and not path.lower().endswith(".vhdx"):
            yield Refusal(origin, "on Hyper-V an image is a .vhdx file")


def _windows_path(path: str) -> str:
    match = _PATH.fullmatch(path)
    assert match
    return str(PureWindowsPath(f"{match[1].upper()}:{match[2] or '/'}"))
