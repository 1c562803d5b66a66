"""Queues and drift, over several updates."""

import pytest

from tests.support.lab import changed_resources, running_lab
from tests.support.specs import LAB, fabric
from tests.support.workspace import edited

pytestmark = [pytest.mark.lab, pytest.mark.slow]

QUEUES = edited(
    LAB,
    {
        "fabrics": None,
        "dpus": None,
        "desktop_pools": None,
        "nodes": {"train": edited(LAB["nodes"]["train"], {"nics": None, "managed": False})},
        "schedulers.batch.nodes": "train",
    },
)


def test_queues_are_changed_repaired_and_deleted(tmp_path):
    with running_lab(tmp_path, QUEUES) as lab:

        def queues():
            query = "jsonpath={range .items[*]}{.metadata.name}={.spec.capability.cpu} {end}"
            return lab.execute("kubectl", "get", "queues", "-o", query).stdout.split()

        lab.up()
        lab.execute("kubectl", "delete", "queue", "training")
        lab.pulumi("refresh", "--yes", "--skip-preview")
        lab.up()
        assert queues() == ["training=100"]
        lab.up(
            edited(QUEUES, {"queues": {"other": {"scheduler": "batch", "limit": {"cpu": "500m"}}}})
        )
        assert queues() == ["other=500m"]
        lab.pulumi("destroy", "--yes", "--skip-preview")
        assert queues() == []


def test_refresh_sees_drift_and_up_repairs_just_that(tmp_path):
    with running_lab(tmp_path, fabric(3, nics=1, spine=None)) as lab:
        lab.up()
        lab.on("n1", "ip", "link", "set", "eth0", "mtu", "1500")
        lab.on("n2", "sh", "-c", "echo >>/etc/hetero-iac/steps.json")
        lab.pulumi("refresh", "--yes", "--skip-preview")
        assert changed_resources(lab.up()) == ["Node n1", "Node n2"]
        assert lab.unreachable_pairs() == []


def test_a_builds_own_project_applies_and_stale_settings_go(tmp_path):
    with running_lab(tmp_path, fabric(2, nics=1, spine=None)) as lab:
        project = lab.workspace.compile() / "pulumi"
        lab.pulumi("stack", "init", "own", cwd=project)
        lab.pulumi("up", "--yes", "--skip-preview", cwd=project)
        lab.on("n1", "ip", "address", "add", "203.0.113.1/32", "dev", "eth0")

        lab.workspace.lock(
            fabric(2, nics=1, spine=None, addresses__hosts="198.18.64.0/24"), reallocate=[]
        )
        lab.workspace.compile()
        lab.pulumi("config", "set", "hetero:approve", "interrupt:f", cwd=project)
        lab.pulumi("up", "--yes", "--skip-preview", cwd=project)
        assert lab.unreachable_pairs() == []
        live = lab.on("n1", "sh", "-c", "ip address; ip rule; ip route show table all").stdout
        assert ("198.19." in live, "203.0.113.1" in live) == (False, True)
