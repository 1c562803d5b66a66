"""Changing a working fabric: canaries, rollback, timers and draining, on real FRR."""

import pytest

from tests.support.lab import changed_resources, eventually, running_lab
from tests.support.packets import no_packet_lost
from tests.support.specs import fabric
from tests.support.workspace import edited

pytestmark = [pytest.mark.lab, pytest.mark.slow, pytest.mark.xdist_group("switch changes")]

SPEC = fabric(3, nics=1, nodes_per_group=1, spine__count=2)
LEAF = "f-leaf-01"
NO_HOST_ROUTES = (
    "ip prefix-list LO seq 5 permit 198.18.0.0/20 le 32\nrouter bgp\n address-family ipv4 unicast\n"
    + "".join(f"  neighbor swp{port} prefix-list LO out\n" for port in (31, 32))
)
NOTED = edited(SPEC, {f"devices.{LEAF}.extra": "ip prefix-list NOTE seq 5 permit 192.0.2.0/24\n"})


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), SPEC) as running:
        running.up()
        running.configure(bgp_timeout=20)
        yield running


def configuration(lab, switch):
    return lab.on(switch, "sh", "-c", "vtysh -c 'show run'; cat /etc/frr/frr.conf").stdout


def play(lab, spec, *options):
    site = lab.workspace.compile(spec) / "ansible/site.yml"
    return lab.start(
        "env", f"ANSIBLE_CONFIG={site.parent}/ansible.cfg", "ansible-playbook", site, *options
    )


def test_a_canary_that_breaks_bgp_is_rolled_back_and_nothing_else_is_touched(lab):
    before = {name: configuration(lab, name) for name in lab.workspace.plan().switches}
    broken = edited(SPEC, {"fabrics.f.leaf.extra": NO_HOST_ROUTES, "devices.n1.serial": "new"})
    failed = lab.up(broken, check=False)
    assert f"{LEAF}: FrrConfiguration: rolled back" in failed.stdout
    assert f"left as it was, since the canary {LEAF} failed" in failed.stdout
    assert "is no longer sent" in failed.stdout
    assert "Node n1 updat" not in failed.stdout
    assert {name: configuration(lab, name) for name in before} == before
    assert eventually(lambda: lab.unreachable_pairs() == [])
    assert changed_resources(lab.up(SPEC)) == [f"Switch {LEAF}"]


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("route-map FIB deny 10\nip protocol bgp route-map FIB\n", "has installed none of them"),
        ("no ip forwarding\n", "no longer answered, such as from 198.19.0.1 to 198.19.0."),
    ],
    ids=["installs-no-routes", "forwards-nothing"],
)
def test_a_spine_that_keeps_bgp_up_and_drops_traffic_is_rolled_back(lab, extra, words):
    before = configuration(lab, "f-spine-02")
    failed = lab.up(edited(SPEC, {"fabrics.f.spine.extra": extra}), check=False)
    assert ("rolled back" in failed.stdout, words in failed.stdout) == (True, True), failed.stdout
    assert configuration(lab, "f-spine-02") == before
    assert extra.splitlines()[0] not in configuration(lab, "f-spine-01").splitlines()
    assert eventually(lambda: lab.unreachable_pairs() == [])
    assert changed_resources(lab.up(SPEC)) == ["Switch f-spine-01"]


def test_a_change_that_is_never_confirmed_reverts_by_itself(lab):
    with play(lab, NOTED, "--limit", LEAF, "-e", "hetero_rollback_after=20"):
        assert eventually(lambda: configuration(lab, LEAF).count("NOTE") == 2)
        lab.on(None, "pkill", "--signal", "KILL", "--full", "bin/ansible-playbook")
    assert eventually(lambda: "NOTE" not in configuration(lab, LEAF), 60)
    assert eventually(lambda: "hetero-iac/revert" not in lab.processes())


def test_a_switch_that_restarts_before_the_confirmation_comes_up_as_it_was(lab):
    with play(lab, NOTED, "--limit", LEAF):
        assert eventually(lambda: "NOTE" in configuration(lab, LEAF))
        lab.on(None, "pkill", "--signal", "KILL", "--full", "bin/ansible-playbook|^sleep 600")
    restart = "flock /run/hetero-iac.lock true; systemctl stop frr; rm -r /run/hetero-iac*; "
    lab.on(LEAF, "sh", "-c", restart + "systemctl start hetero-iac; systemctl start frr")
    assert "NOTE" not in configuration(lab, LEAF)
    assert eventually(lambda: lab.unreachable_pairs() == [])


def test_a_newer_run_takes_a_device_over_and_the_older_stops(lab):
    with play(lab, NOTED, "--limit", LEAF) as older:
        assert eventually(lambda: configuration(lab, LEAF).count("NOTE") == 2)
        with play(lab, SPEC, "--limit", LEAF) as newer:
            outputs = [each.communicate()[0] for each in (older, newer)]
    assert ("has taken this device over" in outputs[0], newer.returncode) == (True, 0), outputs
    assert "NOTE" not in configuration(lab, LEAF)
    assert "hetero-iac/revert" not in lab.processes()


def test_a_spine_in_maintenance_is_drained_without_losing_a_packet(lab):
    target = lab.nics()["n2", "eth0"]
    own = lab.nics()["n1", "eth0"]
    used = lab.read(LEAF, "ip", "-json", "route", "get", target, "from", own, "iif", "swp1")[0][
        "dev"
    ]
    spine, other = ("f-spine-01", "swp32") if used == "swp31" else ("f-spine-02", "swp31")
    with no_packet_lost(lab, "n1", target):
        done = lab.up(edited(SPEC, {f"devices.{spine}.state": "maintenance"}))
        assert lab.next_hops(LEAF, target) == [other]
        lab.on(spine, "sysctl", "net.ipv4.ip_forward=0")  # nothing may still depend on it
        assert lab.unreachable_pairs() == []
        lab.up(SPEC)
    assert changed_resources(done) == ["Routing f", f"Switch {spine}"]
    assert lab.next_hops(LEAF, target) == ["swp31", "swp32"]


def test_an_update_goes_on_without_a_cable_that_is_marked_as_failed(lab):
    lab.on("f-spine-02", "tc", "qdisc", "add", "dev", "swp1", "root", "pfifo", "limit", "0")
    assert eventually(lambda: lab.next_hops(LEAF, lab.nics()["n2", "eth0"]) == ["swp31"])
    assert "list it in `failed_ports`" in lab.up(NOTED, check=False).stdout
    done = lab.up(edited(NOTED, {"devices.f-spine-02.failed_ports": "swp1"}))
    assert f"its cable to {LEAF} swp32 is out" in done.stdout
    lab.on("f-spine-02", "tc", "qdisc", "delete", "dev", "swp1", "root")


def test_a_new_pool_of_host_addresses_waits_for_its_approval(lab):
    lab.up(SPEC)
    old = lab.nics()
    lab.workspace.lock(edited(SPEC, {"fabrics.f.addresses.hosts": "198.20.0.0/16"}), reallocate=[])
    assert "approve interrupt:f" in lab.up(check=False).stdout
    assert lab.pings("n1", old["n1", "eth0"], old["n3", "eth0"])
    lab.configure(approve="interrupt:f")
    lab.up()
    assert lab.unreachable_pairs() == []
