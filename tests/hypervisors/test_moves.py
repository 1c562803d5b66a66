"""A desktop that moves never ends up running on two hosts, or on none."""

import pytest

from tests.hypervisors.cluster import Cluster
from tests.hypervisors.hosts import Esxi, XenServer
from tests.hypervisors.hyper_v_host import HyperV
from tests.hypervisors.kvm_host import Kvm
from tests.hypervisors.test_life_cycle import POWERSHELL, WHOLE

BEFORE, AFTER = {"ada": "h1", "bo": "h2"}, {"ada": "h2", "bo": "h2"}
STAYED, MOVED = {"ada": ["h1"], "bo": ["h2"]}, {"ada": ["h2"], "bo": ["h2"]}


@pytest.fixture(
    params=[
        pytest.param((Kvm, True), id="Kvm-persistent"),
        pytest.param((Kvm, False), id="Kvm"),
        pytest.param((Esxi, False), id="Esxi"),
        pytest.param((XenServer, False), id="XenServer"),
        pytest.param((HyperV, False), id="HyperV", marks=POWERSHELL),
    ]
)
def cluster(request, tmp_path):
    kind, persistent = request.param
    cluster = Cluster(tmp_path, kind)
    cluster.placed = lambda hosts, changes=None: cluster.spec(
        hosts, changes, WHOLE, persistent=persistent
    )
    cluster.converge(cluster.placed(BEFORE))
    assert cluster.calls == ["h1", "h2"]
    yield cluster
    cluster.close()


@pytest.mark.parametrize("order", [["h1", "h2"], ["h2", "h1"]])
def test_a_move_and_then_one_call_for_each_host_again(cluster, order):
    assert cluster.apply(cluster.placed(AFTER), only=order) == {}
    assert (cluster.running(), cluster.hosts["h1"].vms()) == (MOVED, {})
    cluster.converge(cluster.placed(AFTER))
    assert cluster.calls == ["h1", "h2"]
    assert [host.result.changes for host in cluster.hosts.values()] == [[], []]


def test_two_desktops_swap_their_hosts_and_gpus(cluster):
    cluster.converge(cluster.placed({"ada": "h2", "bo": "h1"}))
    assert cluster.running() == {"ada": ["h2"], "bo": ["h1"]}


def test_without_approval_the_target_makes_nothing(cluster):
    complaints = cluster.apply(cluster.placed(AFTER), approved=())
    assert complaints["h1"].endswith("stop:NAME for each: ada")
    assert complaints["h2"] == "ada: it has yet to leave h1"
    assert [host.result.failures for host in cluster.hosts.values()] == [[], []]
    assert (cluster.running(), list(cluster.hosts["h2"].vms())) == (STAYED, ["bo"])


def test_a_target_that_cannot_run_it_leaves_it_running(cluster):
    cluster.hosts["h2"].lose_gpu("0000:3c:00.0")
    complaints = cluster.apply(cluster.placed(AFTER))
    assert complaints["h1"].splitlines() == [
        "ada: it stays here, since h2 is not ready for it",
        "Desktops: all else on this host waits until these have moved: ada",
    ]
    assert cluster.running() == STAYED


def test_a_start_that_fails_on_the_target_is_made_on_the_source_again(cluster):
    target = cluster.hosts["h2"]
    target.state["failing"] = target.starting
    complaints = cluster.apply(cluster.placed(AFTER))
    assert complaints["h1"].startswith("ada: h2 did not start it, so it runs here again")
    assert (cluster.running(), list(target.vms())) == (STAYED, ["bo"])
    target.state["failing"] = None
    cluster.converge(cluster.placed(AFTER))
    assert cluster.running() == MOVED


@pytest.mark.parametrize("lost", ["h1", "h2"])
def test_a_host_that_does_not_answer_holds_the_move_up(cluster, lost):
    cluster.lost_from_round[lost] = 1
    assert sorted(cluster.apply(cluster.placed(AFTER))) == ["h1", "h2"]
    assert cluster.running() == STAYED


def test_a_move_that_was_cut_short_is_finished_by_the_next_run(cluster):
    cluster.lost_from_round["h2"] = 3
    assert "has not taken it: apply again" in cluster.apply(cluster.placed(AFTER))["h1"]
    cluster.lost_from_round.clear()
    cluster.converge(cluster.placed(AFTER))
    assert (cluster.running(), cluster.hosts["h1"].vms()) == (MOVED, {})


def test_a_source_alone_stops_nothing(cluster):
    assert "h2, which is not in this run" in cluster.apply(cluster.placed(AFTER), only=["h1"])["h1"]
    assert cluster.running() == STAYED
    cluster.hosts["h1"].stop("ada")
    for host in ("h1", "h2"):
        assert cluster.apply(cluster.placed(AFTER), only=[host]) == {}
    assert cluster.running() == MOVED


def test_a_failed_source_is_not_waited_for_and_is_cleared_when_it_is_back(cluster):
    cluster.hosts["h1"].stop("ada")
    cluster.converge(cluster.placed(AFTER, {"devices.h1.state": "failed"}))
    assert cluster.running() == MOVED
    cluster.converge(cluster.placed(AFTER))
    assert (cluster.running(), cluster.hosts["h1"].vms()) == (MOVED, {})
