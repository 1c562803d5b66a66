"""KVM, in place of every other hypervisor."""

from msgspec.structs import replace

from hetero_iac.catalog.platform_names import HypervisorKind
from hetero_iac.plan.model import Node, Plan
from hetero_iac.spec.cluster_api import ClusterApi
from hetero_iac.spec.desktops import DesktopPool

_CLUSTERS_FOLDER = "/var/lib/libvirt/images"
"""A cluster's templates and datastores have only names, and become files and folders here."""


def with_kvm(plan: Plan) -> Plan:
    specs = {name: _with_image_file(pool.spec) for name, pool in plan.pools.items()}
    return replace(
        plan,
        nodes={name: _on_kvm(node) for name, node in plan.nodes.items()},
        pools={name: pool._replace(spec=specs[name]) for name, pool in plan.pools.items()},
        desktops=tuple(desktop._replace(spec=specs[desktop.pool]) for desktop in plan.desktops),
    )


def _on_kvm(node: Node) -> Node:
    if not (hypervisor := node.hypervisor):
        return node
    # No licence is needed without GPUs, so the lab never asks for the token.
    changes: dict[str, object] = {"kind": HypervisorKind("kvm"), "license_token": None}
    if hypervisor.endpoint:
        folder = f"{_CLUSTERS_FOLDER}/{hypervisor.storage.path}"
        changes |= dict.fromkeys(ClusterApi.model_fields)
        changes["storage"] = hypervisor.storage.model_copy(update={"path": folder})
    return replace(node, hypervisor=hypervisor.model_copy(update=changes))


def _with_image_file(pool: DesktopPool) -> DesktopPool:
    if not pool.image or not pool.image.path or pool.image.path.startswith("/"):
        return pool
    image = pool.image.model_copy(update={"path": f"{_CLUSTERS_FOLDER}/{pool.image.path}.qcow2"})
    return pool.model_copy(update={"image": image})
