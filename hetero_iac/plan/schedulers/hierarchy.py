"""A scheduler's view of the topology: one tree, from NVLink domains up to whole fabrics."""

from collections.abc import Iterable

from msgspec import Struct, field

from hetero_iac.plan.model import Node, Plan

DOMAIN, LEAF_GROUP, POD, FABRIC = 1, 2, 3, 4


class Branch(Struct):
    name: str
    tier: int
    nodes: list[str] = field(default_factory=list)
    branches: dict[str, None] = field(default_factory=dict)


def hierarchy(plan: Plan, hosts: Iterable[str], *, with_domains: bool) -> list[Branch]:
    """The switch hierarchy, lowest tier first. A rail-optimized node is on several leaves, so its
    group is one branch.
    """
    paths = {host: _path(plan, plan.nodes_and_workers[host]) for host in hosts}
    for domain in plan.domains.values() if with_domains else ():
        members = [host for host in domain.hosts if host in paths]
        # A tree gives it one parent: the lowest branch that has all its nodes.
        common = (
            [step for step in paths[members[0]] if all(step in paths[h] for h in members)]
            if members
            else []
        )
        paths |= dict.fromkeys(members, [(domain.name, DOMAIN), *common])  # noqa: RUF024 (never changed)
    branches: dict[tuple[str, int], Branch] = {}
    for host, path in paths.items():
        for index, step in enumerate(path):
            branch = branches.setdefault(step, Branch(*step))
            if index:
                branch.branches[path[index - 1][0]] = None
            else:
                branch.nodes.append(host)
    return sorted(branches.values(), key=lambda branch: (branch.tier, branch.name))


def top_branch(plan: Plan, node: Node) -> str:
    """Names the highest branch above a node. The name is empty for a node on no fabric."""
    return next((name for name, _ in reversed(_path(plan, node))), "")


def _path(plan: Plan, node: Node) -> list[tuple[str, int]]:
    fabrics = plan.nccl_fabrics(node) or [nic.fabric for nic in node.nics]
    links = [link for link in plan.links_of(node.name) if link.fabric in fabrics[:1]]
    if not links:
        return []
    leaf, spec = plan.switches[links[0].b.device], plan.spec.fabrics[fabrics[0]]
    path = [(f"{leaf.fabric}-group-{(leaf.position.group or 0) + 1:02}", LEAF_GROUP)]
    if spec.spine:
        path.append((f"{leaf.fabric}-pod-{(leaf.position.pod or 0) + 1:02}", POD))
    return [*path, (f"{leaf.fabric}-core", FABRIC)] if spec.core else path
