"""Updates that meet dead hosts, new hardware and kills, and what refresh makes of them."""

import json
import os
import re
import signal
from contextlib import contextmanager

import pytest

from tests.support.lab import changed_resources, eventually, running_lab
from tests.support.specs import fabric, group
from tests.support.workspace import edited

pytestmark = [pytest.mark.lab, pytest.mark.slow, pytest.mark.xdist_group("failures")]

SPEC = edited(
    fabric(3, nics=1, spine=None),
    {
        "nodes.guarded": edited(group("g1", 1), {"nics.f.dpu": "d"}),
        "dpus.d": {"model": "B3220", "security": {"allow": {"from": "g"}}},
        "devices.n2.serial": "A1",
    },
)
# Another route for every node.
WIDER = edited(SPEC, {"fabrics.f.addresses.hosts": ["198.19.0.0/16", "203.0.113.0/24"]})


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), SPEC) as running:
        running.up()
        yield running


@contextmanager
def unreachable(lab, name):
    lab.on(None, "mv", f"/run/lab/devices/{name}", "/run/lab/away")
    try:
        yield
    finally:
        lab.on(None, "mv", "/run/lab/away", f"/run/lab/devices/{name}")


def widened(lab):
    return [
        name
        for name in ("n1", "n2", "n3")
        if lab.on(name, "ip", "route", "show", "203.0.113.0/24").stdout
    ]


def test_an_unreachable_host_fails_alone_and_is_neither_in_sync_nor_gone(lab):
    with unreachable(lab, "n1"):  # the first choice of canary
        failed = lab.up(WIDER, check=False)
        refreshed = lab.refresh(check=False)
    (log,) = set(re.findall(r"error: n1: unreachable: .*\n +log: (\S+)\n", failed.stdout))
    assert "UNREACHABLE" in (lab.stacks / log).read_text()
    assert "Traceback" not in failed.stdout + failed.stderr
    assert widened(lab) == ["n2", "n3"]
    assert (refreshed.returncode != 0, "n1: unreachable" in refreshed.stdout) == (True, True)
    assert changed_resources(lab.up()) == ["Node n1"]
    lab.up(SPEC)


def test_reverting_after_a_failed_update_takes_its_half_applied_change_back(lab):
    lab.on("n1", "tc", "qdisc", "add", "dev", "eth0", "root", "pfifo", "limit", "0")
    assert "does not reach its leaf" in lab.up(WIDER, check=False).stdout
    lab.on("n1", "tc", "qdisc", "delete", "dev", "eth0", "root")
    assert widened(lab) == ["n1"]
    assert "Node n1" in changed_resources(lab.up(SPEC))
    assert widened(lab) == []


def test_ctrl_c_during_the_canary_spares_the_rest(lab):
    lab.workspace.lock(WIDER)
    with lab.start("pulumi", "up", "--yes", "--skip-preview", "--non-interactive") as update:
        assert eventually(lambda: "ansible-playbook" in lab.processes(), 120)
        os.killpg(update.pid, signal.SIGINT)
        update.wait()
        assert not re.search("(?m)^pulumi up", lab.processes())  # `lab exec` has waited for it
        assert "since the run was cancelled" in update.stdout.read()
    assert widened(lab) == ["n1"]
    lab.up(SPEC)


def test_after_a_kill_nothing_runs_and_recovery_converges_on_a_reverted_spec(lab):
    lab.workspace.lock(WIDER)
    with lab.start("pulumi", "up", "--yes", "--skip-preview", "--non-interactive"):
        assert eventually(lambda: widened(lab), 120)
        lab.on(None, "pkill", "--signal", "KILL", "--exact", "pulumi")
    ours = r".*(?:ansible|hetero_iac.deploy|pulumi-resource).*"
    assert eventually(lambda: not re.findall(ours, lab.processes()), 5), lab.processes()
    lab.workspace.lock(SPEC)
    lab.pulumi("cancel", "--yes")
    lab.refresh("--clear-pending-creates")
    lab.up()
    assert widened(lab) == []
    assert not any(lab.playbook("--check").values())


def test_a_failed_device_is_never_contacted_and_a_new_serial_reapplies_one(lab):
    with unreachable(lab, "n3"):
        lab.workspace.lock(spec := edited(SPEC, {"devices.n3.state": "failed"}))
        lab.refresh()
        lab.up()
        lab.on("n2", "sh", "-c", "rm -r /etc/hetero-iac/*; ip address flush eth0")
        done = lab.up(edited(spec, {"devices.n2.serial": "B2"}))
    assert changed_resources(done) == ["Node n2"]
    assert "ssh-keygen -R 'n2'" in done.stdout
    assert lab.unreachable_pairs() == []  # n3 was forgotten, not wiped
    lab.up(SPEC)


def test_check_mode_and_refresh_see_a_changed_flow_in_a_fresh_checkout(lab):
    lab.on("g1-dpu", "ovs-ofctl", "add-flow", "ovsbr1", "priority=999,actions=normal")
    lab.on(None, "rm", "-r", lab.stacks / ".hetero-iac")
    assert "changes" in lab.refresh("--expect-no-changes", check=False).stderr  # as a pipeline asks
    lab.refresh()
    assert changed_resources(lab.up()) == ["Dpu g1-dpu"]
    lab.refresh("--expect-no-changes")
    assert "999" not in lab.on("g1-dpu", "ovs-ofctl", "dump-flows", "--no-stats", "ovsbr1").stdout

    site = ("ansible-playbook", "site.yml", "--check", "--diff", "--limit", "n1")
    shown = lab.execute(*site, cwd=lab.workspace.compile(WIDER) / "ansible").stdout
    lab.workspace.write(SPEC)
    assert '+        {"step":"network.Route","prefix":"203.0.113.0/24"' in shown
    assert "Route 203.0.113.0/24 via" in shown
    assert widened(lab) == []


def test_boot_units_alone_restore_a_host_and_its_card(lab):
    lab.on(
        "g1",
        "sh",
        "-c",
        "ip address flush eth0; ip link set eth0 down mtu 1500; ip rule del priority 1000",
    )
    lab.on(
        "g1-dpu", "sh", "-c", "systemctl restart openvswitch-switch; ip link set p0 down mtu 1500"
    )
    assert lab.unreachable_pairs() != []
    for name in ("g1-dpu", "g1"):
        # The unit also runs the steps for real hardware, which fail here.
        lab.on(name, "sh", "-c", "rm -r /run/hetero-iac*; systemctl start hetero-iac", check=False)
    assert eventually(lambda: lab.unreachable_pairs() == [])
    assert not any(lab.playbook("--check").values())


def test_new_stacks_of_parts_change_nothing_on_devices_that_are_right(lab):
    names = []
    for stack, part in (("one", "fabric:f, hosts:n[1-2]"), ("two", "hosts:n3 nodes:guarded")):
        lab.pulumi("stack", "init", stack)
        lab.pulumi("config", "set", "spec", lab.spec)
        lab.configure(part=part)
        lab.on(None, "rm", "-r", lab.stacks / ".hetero-iac")
        lab.up()
        logs = "".join(each.read_text() for each in lab.stacks.glob(".hetero-iac/logs/*"))
        assert set(re.findall(r"changed=(\d+)", logs)) == {"0"}
        state = json.loads(lab.pulumi("stack", "export").stdout)["deployment"]["resources"]
        names.append(sorted(each["id"] for each in state if "files" in each.get("inputs", {})))
    assert names == [["f-leaf-01", "n1", "n2"], ["g1", "g1-dpu", "n3"]]
