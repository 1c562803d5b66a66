"""Proxmox VE: the nodes of a cluster, driven through its API."""

import re
from collections.abc import Iterator

from hetero_iac.diagnostics import quoted
from hetero_iac.plan.desktops import bridge_port
from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks, clusters
from hetero_iac.render.device import Rendered

_STORAGE_ID = re.compile(r"[A-Za-z][\w.-]*[A-Za-z0-9]|.*/.*", re.ASCII)  # a path has its own error
_BRIDGE = re.compile(r"[\w.-]{1,15}")
_NOT_IN_CLOUD_INIT_DRIVE = {"timezone", "user_data"}


def render(plan: Plan, node: Node, rendered: Rendered) -> None:
    clusters.add_cluster_host(plan, node, rendered, "proxmox")


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    assert node.hypervisor
    yield from clusters.refusals(plan, node)
    yield from checks.uneven_memory(plan, node, 1)
    at = ("nodes", node.group, "hypervisor")
    if (storage := node.hypervisor.storage.path) and not _STORAGE_ID.fullmatch(storage):
        message = f"{quoted(storage)} is no storage's ID"
        yield Refusal((*at, "storage", "path"), message, 'use letters, digits and "._-"')
    if (credentials := node.hypervisor.credentials) and "@" not in credentials.user:
        hint = "write USER@REALM, or USER@REALM!NAME for an API token"
        yield Refusal((*at, "credentials", "user"), "the user has no realm", hint)
    for name in checks.pools_on(plan, node):
        guest, port = plan.pools[name].spec.guest, bridge_port(plan.spec, plan.pools[name].spec)
        if port and not _BRIDGE.fullmatch(port.bridge):
            message = f"{quoted(port.bridge)} is no name of a bridge or a VNet"
            yield Refusal(("desktop_pools", name, "network"), message, "write it like vmbr0")
        for key in sorted(guest.model_fields_set & _NOT_IN_CLOUD_INIT_DRIVE) if guest else ():
            message = f"the cloud-init drive of Proxmox VE cannot carry `{key}`"
            yield Refusal(("desktop_pools", name, "guest", key), message, "put it in the template")
