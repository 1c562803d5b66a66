"""XenServer. It has no paths: a template or a storage repository goes by a path's last part."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks, description
from hetero_iac.render.desktops.vgpu_manager import add_manager_checks
from hetero_iac.render.device import Rendered


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    host = description.describe(plan, node, "xen", _name)
    add_manager_checks(plan, node, rendered, remote=True)
    description.add_remote_host(rendered, host)


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    yield from checks.unidentified_gpus(plan, node)
    yield from checks.tpm_without_uefi(plan, node)
    yield from checks.uneven_memory(plan, node, 1)
    for origin, path in checks.paths(plan, node):
        if not _name(path):
            yield Refusal(origin, f"{path} names nothing", 'write "/" and then a name or a UUID')


def _name(path: str) -> str:
    return PurePosixPath(path).name
