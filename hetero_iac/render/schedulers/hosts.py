"""The files and steps that schedulers need on their controllers and nodes."""

from weakref import WeakKeyDictionary

from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.model.schedulers import Cluster
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import Files
from hetero_iac.render.schedulers import host_backend

_shared_files: WeakKeyDictionary[Plan, dict[str, Files]] = WeakKeyDictionary()


def shared_files(plan: Plan, cluster: Cluster) -> Files:
    """The files that all of a scheduler's hosts and workers get, rendered once for each plan."""
    rendered = _shared_files.setdefault(plan, {})
    if cluster.name not in rendered:
        rendered[cluster.name] = host_backend(cluster).shared_files(plan, cluster)
    return rendered[cluster.name]


class HostSchedulers:
    """The schedulers that run on hosts, each with the files that all its hosts share."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._clusters = [
            (cluster, shared_files(plan, cluster))
            for _, cluster in sorted(plan.clusters.items())
            if not cluster.spec.on_kubernetes
        ]

    def add_to(self, rendered: Rendered, node: Node) -> None:
        for cluster, shared in self._clusters:
            if node.name in cluster.offers or node.name == cluster.spec.controller:
                backend = host_backend(cluster)
                files = shared | backend.own_files(self._plan, cluster, node)
                rendered.own.update(files)
                backend.add_steps(rendered.steps, self._plan, cluster, node, files)
