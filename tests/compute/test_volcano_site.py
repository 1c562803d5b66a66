"""What is done to a live Volcano before an object is applied, against a stand-in for kubectl."""

from copy import deepcopy

import pytest

from hetero_iac.deploy import ApplyError
from hetero_iac.deploy.schedulers.volcano import prepare
from hetero_iac.device.approvals import Approvals
from hetero_iac.render.schedulers import kubernetes_parts
from tests.support.specs import NVL
from tests.support.workspace import edited


class Cluster:
    def __init__(self, tag="v1.15.1"):
        self.tag = tag
        self.queues = {
            name: {"metadata": {"name": name}, "spec": spec}
            for name, spec in {"root": {}, "default": {"parent": "root"}}.items()
        }

    def __call__(self, *words):
        match words:
            # The namespace, label and image are those of installer/volcano-development.yaml.
            case (
                "get",
                "deployments",
                "--namespace=volcano-system",
                "--selector=app=volcano-scheduler",
                "--output=json",
            ):
                pod = {"containers": [{"image": f"docker.io/volcanosh/vc-scheduler:{self.tag}"}]}
                return {"volcano-scheduler": {"spec": {"template": {"spec": pod}}}}
            case ("get", "queues.scheduling.volcano.sh", "--output=json"):
                return deepcopy(self.queues)
        pytest.fail(f"unknown command: {words}")


def parts(workspace, spec, kind):
    return [part for part in kubernetes_parts(workspace.plan(spec))["s"] if part.kind == kind]


def test_a_volcano_that_is_too_old_keeps_its_settings(workspace):
    (config,) = parts(workspace, NVL, "Config")
    for tag in ("v1.14.0", "v2.0.1", "latest"):
        prepare(config.properties, Cluster(tag), Approvals())
    for tag in ("v1.9.0", "v1.13.3"):
        with pytest.raises(ApplyError, match=r"upgrade to 1\.14"):
            prepare(config.properties, Cluster(tag), Approvals())


def test_the_sites_queues_are_shut_out_only_for_a_narrowed_queue_and_with_consent(workspace):
    wide = edited(NVL, {"schedulers.s.nodes": "trays,head"})
    (config,) = parts(workspace, wide, "Config")
    assert "nodegroup" not in str(config.manifests())
    prepare(config.properties, cluster := Cluster(), Approvals())

    (config,) = parts(workspace, edited(wide, {"queues.q.nodes": "trays"}), "Config")
    assert "nodegroup" in str(config.manifests())
    with pytest.raises(ApplyError, match=r"the site's default; .* approve take-over:s "):
        prepare(config.properties, cluster, Approvals())
    prepare(config.properties, cluster, Approvals(["take-over:s"]))
    groups = {"requiredDuringSchedulingIgnoredDuringExecution": ["head"]}
    cluster.queues["default"]["spec"]["affinity"] = {"nodeGroupAffinity": groups}
    prepare(config.properties, cluster, Approvals())
