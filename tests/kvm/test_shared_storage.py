"""Persistent desktops on hosts that share their storage."""

import json

import pytest

from hetero_iac.device.desktops.description import DESCRIPTION_FILE
from tests.hypervisors.cluster import Cluster
from tests.hypervisors.hosts import files_of
from tests.hypervisors.kvm_host import Kvm


@pytest.fixture
def cluster(tmp_path):
    """Ada's desktop runs on h1, and her disk holds her thesis."""
    cluster = Cluster(tmp_path, Kvm, 3)
    cluster.converge(cluster.spec({"ada": "h1", "bo": "h2"}, persistent=True))
    cluster.hosts["h1"].disk("ada").write_text("thesis")
    return cluster


def departures(cluster):
    build = cluster.workspace.build()
    described = {
        name: json.loads(files_of(build, name)[DESCRIPTION_FILE]) for name in cluster.hosts
    }
    return {name: list(described[name]["departures"]) for name in described}


def test_a_host_that_is_drained_and_regrouped_leaves_the_disks_that_moved(cluster):
    moved = cluster.spec({"ada": "h2", "bo": "h2"}, persistent=True)
    cluster.workspace.lock(moved)
    moved["nodes"]["kiosk"] = moved["nodes"]["vdi"] | {"hosts": "h1", "hypervisor": {"kind": "kvm"}}
    moved["nodes"]["vdi"]["hosts"] = ["h2", "h3"]
    cluster.converge(moved)
    assert cluster.running() == {"ada": ["h2"], "bo": ["h2"]}
    assert cluster.hosts["h2"].disk("ada").read_text() == "thesis"


def test_a_host_hears_only_of_the_desktops_that_have_left_it(cluster):
    assert departures(cluster) == {"h1": [], "h2": [], "h3": []}
    for host, expected in (("h2", ["h1"]), ("h3", ["h1", "h2"]), ("h1", ["h2", "h3"])):
        cluster.workspace.lock(cluster.spec({"ada": host, "bo": "h2"}, persistent=True))
        assert [name for name, left in departures(cluster).items() if left == ["ada"]] == expected


def test_a_move_that_release_0_1_locked_may_be_from_any_host(cluster):
    spec = cluster.spec({"ada": "h2", "bo": "h2"}, persistent=True)
    cluster.workspace.lock(spec)
    lock = cluster.workspace.root.with_suffix(".lock")
    as_in_0_1 = lock.read_text().replace("left ada h1\n", "")
    lock.write_text(as_in_0_1)
    cluster.converge(spec)
    assert (lock.read_text(), departures(cluster)) == (
        as_in_0_1,
        {"h1": ["ada"], "h2": [], "h3": ["ada"]},
    )
    assert cluster.hosts["h2"].disk("ada").read_text() == "thesis"


def test_a_desktop_that_was_removed_from_a_failed_host_leaves_its_disk_to_nobody(cluster):
    cluster.hosts["h1"].stop("ada")
    failed = {"devices.h1.state": "failed"}
    cluster.converge(cluster.spec({"bo": "h2"}, failed, persistent=True))
    cluster.converge(cluster.spec({"ada": "h2", "bo": "h2"}, failed, persistent=True))
    assert cluster.hosts["h2"].disk("ada").read_text() == "image 1"
    cluster.hosts["h2"].disk("ada").write_text("novel")
    cluster.hosts["h2"].stop("ada")
    cluster.converge(cluster.spec({"ada": "h2", "bo": "h2"}, persistent=True))
    assert cluster.hosts["h2"].disk("ada").read_text() == "novel"
    assert (cluster.hosts["h1"].vms(), "thesis" in cluster.first.disks()) == ({}, True)


def test_a_disk_of_its_name_that_another_host_has_is_not_taken_unasked(cluster):
    cluster.hosts["h1"].stop("ada")
    assert cluster.apply(cluster.spec({"bo": "h2"}, persistent=True), only=["h2"]) == {}
    complaints = cluster.apply(
        cluster.spec({"ada": "h2", "bo": "h2"}, persistent=True), only=["h2"]
    )
    assert "is that of a desktop of this name on h1" in complaints["h2"]
    assert cluster.running() == {"bo": ["h2"]}


@pytest.fixture
def moved(cluster):
    return cluster.spec({"ada": "h2", "bo": "h2"}, persistent=True)


def test_a_target_that_does_not_see_the_disk_stops_nothing(cluster, moved):
    (cluster.hosts["h2"].root / "srv").unlink()
    assert "ada: its disk is not at /srv/vdi/clones/ada.qcow2" in cluster.apply(moved)["h2"]
    assert cluster.running()["ada"] == ["h1"]


def test_a_target_alone_does_not_take_a_disk_that_is_in_use(cluster, moved):
    assert "ada.qcow2 is in use" in cluster.apply(moved, only=["h2"])["h2"]
    assert list(cluster.hosts["h2"].vms()) == ["bo"]


def test_a_desktop_with_a_snapshot_does_not_move(cluster, moved):
    cluster.hosts["h1"].snapshot("ada")
    complaints = cluster.apply(moved)
    assert ("it has snapshots" in complaints["h1"], "overlay" in complaints["h2"]) == (True, True)
    assert cluster.running()["ada"] == ["h1"]


def test_a_repaired_host_does_not_boot_the_desktops_that_have_left_it(cluster):
    cluster.converge(cluster.spec({"ada": "h1", "cy": "h1", "bo": "h2"}, persistent=True))
    host = cluster.hosts["h1"]
    host.stop("ada")
    assert (
        cluster.apply(
            cluster.spec({"ada": "h2", "cy": "h1", "bo": "h2"}, persistent=True), only=["h2"]
        )
        == {}
    )
    cluster.hosts["h2"].stop("ada")
    host.reboot()
    assert cluster.running() == {"bo": ["h2"], "cy": ["h1"]}
