"""Volcano's checks of the live cluster, and the order in which its webhook lets queues change."""

import re

from hetero_iac.deploy import ApplyError
from hetero_iac.deploy.resource import Properties
from hetero_iac.deploy.schedulers import Kubectl
from hetero_iac.device.approvals import Approvals


def prepare(properties: Properties, kubectl: Kubectl, approvals: Approvals) -> None:
    if "min_version" in properties:
        _require_version(properties["min_version"], kubectl)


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
