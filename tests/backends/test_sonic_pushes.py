"""Pushes to SONiC, against the rules of its own updater."""

import shlex

import pytest

from hetero_iac.device.locking import LOCK_FILE
from tests.backends.fabrics import NUMBERED, fabric
from tests.backends.test_roles import factory_switch, note, succeeded

OTHER_ASN = {"devices": {"net-leaf-01": {"asn": 65001}}}


@pytest.fixture
def switch(tmp_path):
    """A leaf that has had its first push."""
    device = factory_switch(tmp_path, "sonic")
    succeeded(device.apply(fabric("sonic", NUMBERED)))
    return device


def let_the_timer_run_out(switch):
    _, (*wrapper, script) = switch.state.pop("timer")
    assert wrapper == ["flock", LOCK_FILE, "/bin/sh", "-c"]
    for command in script.split("&&"):
        assert switch.runner(switch.machine)(shlex.split(command), "", None).status == 0


def test_a_refused_patch_does_not_restart_bgp(switch):
    spec = fabric("sonic", NUMBERED | {"leaf.extra": note("sonic", "NONSENSE")}, **OTHER_ASN)
    run = switch.apply(spec)
    assert run.failed
    assert not [call for call in run.calls if call.startswith(("systemctl res", "config roll"))]


def test_bgp_can_be_restarted_more_often_than_systemd_allows(switch):
    for asn in range(65001, 65005):
        run = succeeded(
            switch.apply(fabric("sonic", NUMBERED, devices={"net-leaf-01": {"asn": asn}}))
        )
        assert run.calls.count("systemctl restart bgp") == 1


def test_the_timer_takes_our_lock_and_undoes_an_unconfirmed_push(switch):
    before, switch.state["failing"] = switch.state["running"], "systemctl stop"
    assert switch.apply(fabric("sonic", NUMBERED, **OTHER_ASN)).failed
    assert switch.state["running"] != before
    let_the_timer_run_out(switch)
    assert (switch.state["running"], switch.state["calls"][-1]) == (before, "systemctl restart bgp")
