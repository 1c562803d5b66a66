"""What the hypervisors share whose hosts are driven through their cluster's API."""

from collections.abc import Iterator

from hetero_iac.device.desktops.description import Cluster
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Node, Plan
from hetero_iac.render.backends import Refusal
from hetero_iac.render.desktops import checks, description
from hetero_iac.render.device import Rendered
from hetero_iac.spec.cluster_api import split_endpoint
from hetero_iac.spec.estate import State
from hetero_iac.spec.hypervisors import Migration


def add_cluster_host(plan: Plan, node: Node, rendered: Rendered, driver: str) -> None:
    hypervisor = node.hypervisor
    assert hypervisor and hypervisor.endpoint and hypervisor.credentials
    host = description.describe(plan, node, driver, str)
    targets = {departure.target for departure in host.departures.values()}
    sources = {source for desktop in host.desktops for source in desktop.former_hosts}
    partners = (plan.nodes[name] for name in sorted({node.name, *targets, *sources}))
    host.cluster = Cluster(
        *split_endpoint(hypervisor.endpoint),
        user=hypervisor.credentials.user,
        ca_file=hypervisor.ca_file,
        name=hypervisor.cluster,
        addresses={partner.name: partner.address for partner in partners},
        in_maintenance=node.state is State.MAINTENANCE,
        migrates_live=hypervisor.migration is Migration.LIVE,
    )
    description.add_remote_host(rendered, host)


def refusals(plan: Plan, node: Node) -> Iterator[Refusal]:
    hypervisor, title = node.hypervisor, checks.title_of(node)
    assert hypervisor
    needed = {
        "endpoint": hypervisor.endpoint,
        "credentials": hypervisor.credentials,
        "storage.path": hypervisor.storage.path,
    }
    for key, value in needed.items():
        if not value:
            yield Refusal(("nodes", node.group, "hypervisor"), f"{title} needs `{key}`", "add it")
    if plan.spec.nodes[node.group].install:
        message = f"a host of {title} is never logged in to, so it cannot be installed"
        yield Refusal(("nodes", node.group, "install"), message, "remove it")
    for origin, name in checks.paths(plan, node):
        if "/" in name:
            kind = "template" if origin[-1] == "image" else "datastore"
            message = f"{quoted(name)} is a path, and {title} takes the name of a {kind}"
            yield Refusal(origin, message, "write only the name")
    yield from checks.unidentified_gpus(plan, node)
