"""Volcano's checks of the live cluster, and the order in which its webhook lets queues change."""

import re

from hetero_iac.deploy import ApplyError
from hetero_iac.deploy.resource import Properties
from hetero_iac.deploy.schedulers import Kubectl
from hetero_iac.device.approvals import Approvals
from hetero_iac.diagnostics import listed
from hetero_iac.render.schedulers.kubernetes import Manifest

_QUEUES = "queues.scheduling.volcano.sh"


def prepare(properties: Properties, kubectl: Kubectl, approvals: Approvals) -> None:
    if "min_version" in properties:
        _require_version(properties["min_version"], kubectl)
    if "consent" in properties and not approvals.allow(properties["consent"]):
        _refuse_to_shut_queues_out(properties["consent"], kubectl)


def _require_version(minimum: str, kubectl: Kubectl) -> None:
    """An image whose tag is no release, such as `latest`, passes."""
    where = ("--namespace=volcano-system", "--selector=app=volcano-scheduler")
    for deployment in kubectl("get", "deployments", *where, "--output=json").values():
        for container in deployment["spec"]["template"]["spec"]["containers"]:
            tag = re.search(r"vc-scheduler:v?(\d+)\.(\d+)", container["image"])
            if tag and [*map(int, tag.groups())] < [*map(int, minimum.split("."))]:
                raise ApplyError(
                    f"the cluster runs Volcano {tag[1]}.{tag[2]}, where these settings can stop "
                    f"all scheduling; upgrade to {minimum} or later, or set `configure: false`"
                )


def _refuse_to_shut_queues_out(approval: str, kubectl: Kubectl) -> None:
    """We give them no affinity, since that would shut them out of the site's unlabelled nodes."""
    queues = kubectl("get", _QUEUES, "--output=json")
    parents = {"root", *(queue["spec"].get("parent") for queue in queues.values())}
    if shut_out := sorted(
        name
        for name, queue in queues.items()
        if name not in parents and not _is_ours(queue) and not queue["spec"].get("affinity")
    ):
        raise ApplyError(
            f"a queue's `nodes` closes all the spec's nodes to the site's {listed(shut_out)}; give "
            f"each a spec.affinity.nodeGroupAffinity, or approve {approval} to shut them out"
        )


def _is_ours(queue: Manifest) -> bool:
    labels = queue["metadata"].get("labels", {})
    return bool(labels.get("app.kubernetes.io/managed-by") == "hetero-iac")
