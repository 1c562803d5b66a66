"""ESXi: a host by itself, without vCenter. An image is a VM's .vmx file on a datastore."""

from collections.abc import Iterator
from posixpath import normpath

from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks, description
from hetero_iac.render.desktops.vgpu_manager import add_manager_checks
from hetero_iac.render.device import Rendered

_DATASTORES = "/vmfs/volumes/"


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    host = description.describe(plan, node, "esxi", normpath)
    add_manager_checks(plan, node, rendered, remote=True)
    description.add_remote_host(rendered, host)


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    yield from checks.unidentified_gpus(plan, node)
    yield from checks.uneven_memory(plan, node, 4)
    for origin, path in checks.paths(plan, node):
        if not normpath(path).startswith(_DATASTORES):
            yield Refusal(origin, f"{path} is on no datastore", f"start it with {_DATASTORES}")
        elif origin[-1] == "image" and not path.endswith(".vmx"):
            yield Refusal(origin, "on ESXi an image is a VM", "name its .vmx file")
    yield from checks.two_graphics_types(plan, node)
