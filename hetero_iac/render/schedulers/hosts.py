"""The files and steps that schedulers need on their controllers and nodes."""

from collections.abc import Mapping

from hetero_iac.plan.model import Plan
from hetero_iac.render.device import Rendered
from hetero_iac.render.schedulers import host_backend


def add_schedulers(devices: Mapping[str, Rendered], plan: Plan) -> None:
    for _, cluster in sorted(plan.clusters.items()):
        if cluster.spec.on_kubernetes:
            continue
        backend = host_backend(cluster)
        shared = backend.shared_files(plan, cluster)
        for host in {*cluster.offers, str(cluster.spec.controller)} & devices.keys():
            rendered, node = devices[host], plan.nodes[host]
            files = shared | backend.own_files(plan, cluster, node)
            rendered.own.update(files)
            backend.add_steps(rendered.steps, plan, cluster, node, files)
