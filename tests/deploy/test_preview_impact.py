"""A preview's impact is the one that `hetero-iac diff` gives, or else it says none."""

import json

import pytest

from hetero_iac.changes.compare import compare
from hetero_iac.deploy.preview_impact import effect_of_update
from hetero_iac.deploy.resource import Resource
from hetero_iac.render.impact import Impact, worst
from tests.review.test_diff import CASES, IMAGED, KEPT
from tests.support.specs import LAB
from tests.support.workspace import edited


def impacts(workspace, spec, edit, is_locked=True):
    """The preview's, and that of `diff`."""
    plans, resources = [], []
    if is_locked:
        workspace.lock(spec)
    for version in (spec, edited(spec, edit)):
        waves = json.loads(workspace.build(version)["pulumi/resources.json"])["waves"].values()
        resources.append({(e["type"], e["name"]): e["properties"] for wave in waves for e in wave})
        plans.append(workspace.plan())
    old, new = resources
    where = {"spec": str(workspace.root), "build": "unused"}
    previewed = worst(
        effect_of_update(Resource(f"urn::p::{'::'.join(key)}", new[key] | where, old[key]))
        for key in old.keys() & new.keys()
    )
    return previewed.impact, worst(change.effect for change in compare(*plans)).impact


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"fabrics.compute.mtu": 4200}, Impact.LINK_FLAP),
        ({"devices.compute-leaf-01.asn": 65001}, Impact.LINK_FLAP),
        ({"nodes.train.gpus.driver": "580.65"}, Impact.REBOOT),
        ({"dpus.guard.firmware": {"PCI_WR_ORDERING": "1"}}, Impact.POWER_CYCLE),
        ({"desktop_pools.office.vcpus": 2}, Impact.DESKTOP_RESTART),
        ({"desktop_pools.office.displays.count": 2}, Impact.DESKTOP_RESTART),
        ({"desktop_pools.office.count": 1}, Impact.DESTRUCTIVE),
        ({"desktop_pools": None}, Impact.DESTRUCTIVE),
        ({"fabrics.compute.spine.os": "sonic"}, Impact.DESTRUCTIVE),
    ],
)
def test_the_usual_changes_are_rated_as_diff_rates_them(workspace, edit, expected):
    assert impacts(workspace, LAB, edit) == (expected, expected)


@pytest.mark.parametrize(
    ("spec", "edit"),
    [
        (KEPT, {"desktop_pools.office.persistent": False}),
        (KEPT, {"nodes.vdi.hypervisor.storage.path": "/new"}),
        (edited(IMAGED, {"devices.gpu3-dpu.serial": "A"}), {"devices.gpu3-dpu.serial": "B"}),
    ],
)
def test_a_change_that_loses_a_disk_is_destructive(workspace, spec, edit):
    assert impacts(workspace, spec, edit) == (Impact.DESTRUCTIVE, Impact.DESTRUCTIVE)


@pytest.mark.parametrize("edit", [{"context": "b"}, {"kubeconfig": "/b"}, {"namespace": "b"}])
@pytest.mark.parametrize(
    "engine", [{"engine": "job", "command": "x"}, {"engine": "triton", "models": "s3://a"}]
)
def test_a_workload_that_moves_is_replaced(workspace, engine, edit):
    workload = {"queue": "training", "image": "a", "apply": True}
    spec = edited(LAB, {"workloads.w": engine | workload | {"each": {"gpu": 1}}})
    rated = impacts(workspace, spec, {"schedulers.batch": LAB["schedulers"]["batch"] | edit})
    assert rated == (Impact.DESTRUCTIVE, Impact.DESTRUCTIVE)


def test_a_desktop_that_moves_is_not_taken_for_a_removed_one(workspace):
    spec = edited(LAB, {"nodes.vdi.hosts": "vdi[1-2]"})
    drained = {"devices.vdi1.state": "maintenance"}
    rated = impacts(workspace, spec, drained, is_locked=False)
    assert rated == (Impact.DESKTOP_RESTART, Impact.DESKTOP_RESTART)


@pytest.mark.parametrize("stem", ["ws-202400000", "ws-" + "9" * 30])
def test_a_removed_desktop_is_noticed_whatever_its_number(workspace, stem):
    pool = "desktop_pools.office"
    spec = edited(LAB, {f"{pool}.count": None, f"{pool}.names": f"{stem}[1-2]"})
    rated = impacts(workspace, spec, {f"{pool}.names": f"{stem}1"})
    assert rated == (Impact.DESTRUCTIVE, Impact.DESTRUCTIVE)


def test_a_removed_desktop_is_noticed_in_a_pool_with_the_longest_name(workspace):
    pool = "p" * 63
    spec = edited(LAB, {"desktop_pools": {pool: LAB["desktop_pools"]["office"]}})
    rated = impacts(workspace, spec, {f"desktop_pools.{pool}.count": 1})
    assert rated == (Impact.DESTRUCTIVE, Impact.DESTRUCTIVE)


@pytest.mark.parametrize(
    ("is_shared", "expected"), [(False, Impact.DESTRUCTIVE), (True, Impact.DESKTOP_RESTART)]
)
def test_a_kept_disk_follows_its_desktop_only_on_shared_storage(workspace, is_shared, expected):
    hosts = {"nodes.vdi.hosts": "vdi[1-2]", "nodes.vdi.hypervisor.storage.shared": is_shared}
    drained = {"devices.vdi1.state": "maintenance"}
    assert impacts(workspace, edited(KEPT, hosts), drained, is_locked=False) == (expected, expected)


HARMLESS = [case[:2] for case in CASES if case[2].startswith(("hitless", "none"))]


@pytest.mark.parametrize(("spec", "edit"), HARMLESS, ids=[" ".join(c[1]) for c in HARMLESS])
def test_a_harmless_change_gives_no_warning(workspace, spec, edit):
    assert impacts(workspace, spec, edit)[0].rank <= Impact.HITLESS.rank
