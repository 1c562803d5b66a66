import pytest
import yaml

from tests.backends.fabrics import (
    CAMPUS_COMPUTE,
    DPU_10K,
    VARIANTS,
    config_in,
    config_of,
    fabric,
    files_of,
    planned,
    variants,
)
from tests.backends.judges.nvue import faults, tree_of
from tests.support.needs import EXAMPLES
from tests.support.workspace import Workspace, edited

ADAPTIVE = {"adaptive_routing": True}


def leaf(spec, name="net-leaf-01"):
    return tree_of(config_of(spec, name))


def assert_accepted(plan):
    for switch in plan.switches.values():
        assert faults(tree_of(config_in(plan, switch)), switch.version) == [], switch.name


@pytest.mark.tools
@pytest.mark.parametrize("tier", ["cumulus", "cumulus-old"])
@pytest.mark.parametrize("variant", [*VARIANTS, "adaptive"])
def test_the_schema_accepts(tier, variant):
    assert_accepted(planned(variants(tier).get(variant) or fabric(tier, ADAPTIVE)))


@pytest.mark.tools
@pytest.mark.parametrize("version", ["5.9", "5.18"])
def test_the_oldest_and_newest_schemas_accept(version):
    spec = edited(variants("cumulus")["custom"], {"fabrics.net.leaf.version": version})
    spec["fabrics"]["net"] |= ADAPTIVE
    assert faults(leaf(spec), version) == []


@pytest.mark.tools
def test_the_schema_accepts_the_designs():
    brownfield = Workspace(EXAMPLES / "brownfield").plan()
    for plan in (brownfield, planned(CAMPUS_COMPUTE), planned(DPU_10K)):
        assert_accepted(plan)


@pytest.mark.tools
@pytest.mark.parametrize(
    ("path", "value", "word"),
    [
        ("interface.swp1s0.link.mtu", 9300, "mtu"),
        ("interface.swp1s0.link.sped", "400G", "unknown key"),
        ("interface.swp1.link.breakout", {"3x": {}}, "breakout"),
        ("interface.swp1s0.ipv4.address", {"198.19.0/31": {}}, "address"),
        ("qos.roce.mode", "loseless", "mode"),
        ("router.bgp.state", True, "state"),
    ],
)
def test_the_judge_rejects_a_broken_config(path, value, word):
    assert word in faults(edited(leaf(fabric("cumulus")), {path: value}), "5.15")[0]


@pytest.mark.tools
def test_each_spelling_is_rejected_by_the_other_release():
    assert faults(leaf(fabric("cumulus")), "5.14")
    assert faults(leaf(fabric("cumulus-old")), "5.15")


@pytest.mark.tools
def test_the_schema_accepts_what_commands_in_extra_become():
    commands = """
        nv set system ntp server 192.0.2.123
        nv set system ntp server 192.0.2.124 iburst enabled
        nv set system message pre-login 1234
        nv set interface swp9-10 link state down
        nv set interface swp11 link breakout 2x lanes-per-port 4
        nv set interface eth0 ipv4 address 192.0.2.9/24
        nv set interface eth0 vrf mgmt
        nv set qos pfc-watchdog robustness 5
        nv set vrf default router bgp address-family ipv4-unicast network 192.0.2.0/24
        nv set vrf default router static 192.0.2.0/24 via 198.19.0.1
    """
    assert faults(leaf(fabric("cumulus", {"leaf.extra": commands})), "5.15") == []


def test_a_custom_table_is_spelt_out():
    tree = leaf(DPU_10K)
    qos = {key: value.get("default-global", value) for key, value in tree["qos"].items()}
    assert "roce" not in qos
    marked = {n: to["switch-priority"] for n, to in qos["mapping"]["dscp"].items()}
    assert len(marked) == 64
    assert {n: to for n, to in marked.items() if to} == {"26": 1, "18": 2, "16": 3, "48": 6}
    shares = [each.get("bw-percent") for each in qos["egress-scheduler"]["traffic-class"].values()]
    assert shares == [15, 60, 20, 5, None, None, None, None]
    assert qos["congestion-control"]["traffic-class"]["1"]["max-threshold"] == 3_000_000
    for port, metres in (("swp1s0", 3), ("swp32", 50)):
        pfc = qos["pfc"][tree["interface"][port]["qos"]["pfc"]["profile"]]
        assert (pfc["cable-length"], pfc["switch-priority"]) == (metres, {"1": {}})


def test_cables_too_long_for_the_roce_profile_get_their_own_headroom():
    qos = leaf(variants("cumulus")["long"])["qos"]
    assert "roce" not in qos
    assert [each["cable-length"] for each in qos["pfc"].values()] == [3, 120]


def test_a_lossy_fabric_has_no_qos():
    assert "qos" not in config_of(variants("cumulus")["lossy"])


def test_adaptive_routing_is_on_the_ports_between_switches():
    tree = leaf(fabric("cumulus", ADAPTIVE))
    assert tree["router"]["adaptive-routing"] == {"state": "enabled"}
    ports = {name for name, port in tree["interface"].items() if "router" in port}
    assert ports == tree["vrf"]["default"]["router"]["bgp"]["neighbor"].keys()


def test_only_the_switch_in_maintenance_drains():
    spec = variants("cumulus-old")["drained"]
    assert leaf(spec, "net-spine-01")["router"]["bgp"]["graceful-shutdown"] == "on"
    assert "graceful-shutdown" not in config_of(spec, "net-spine-02")


def test_external_peers_are_held_to_their_asn_and_are_not_waited_for():
    spec = variants("cumulus")["external"]
    tree = leaf(spec)
    neighbours = tree["vrf"]["default"]["router"]["bgp"]["neighbor"]
    assert neighbours["192.0.2.1"]["remote-as"] == neighbours["swp64s1"]["remote-as"] == 64999
    assert tree["interface"]["swp64"]["link"]["breakout"] == {"2x": {"lanes-per-port": "4"}}
    assert "64999" not in files_of(spec)["etc/hetero-iac/sessions.json"]


def listed_cables(port, speed, model):
    cable = {"a_device": "gpu1", "a_port": "rail0", "b_device": "leaf1", "b_port": port}
    changes = {"spine": None, "leaf.names": "leaf1", "leaf.model": model, "nodes_per_group": None}
    return fabric("cumulus", changes | {"speed": speed, "cables": [cable]}, "gpu1")


def test_a_whole_cage_on_fewer_lanes_says_so():
    link = leaf(listed_cables("swp1", "100G", "SN4700"), "leaf1")["interface"]["swp1"]["link"]
    assert link["lanes"] == 4


def test_a_split_that_darkens_its_neighbour_disables_it():
    ports = leaf(listed_cables("swp1s7", "100G", "SN5600"), "leaf1")["interface"]
    assert ports["swp1"]["link"]["breakout"] == {"8x": {"lanes-per-port": "1"}}
    assert ports["swp2"]["link"]["breakout"] == {"disabled": {}}


@pytest.mark.parametrize("version", [None, "5.8", "4.4", "5", "6.0"])
def test_an_unusable_version_is_refused(workspace, version):
    error = workspace.error(fabric("cumulus", {"leaf.version": version}))
    assert error.rule == "platform-cannot-express"
    assert (version or "needs `version`") in error.message


@pytest.mark.parametrize("name", ["leaf_1", "leaf1.hall"])
def test_a_name_that_is_no_host_name_is_refused(workspace, name):
    error = workspace.error(fabric("cumulus", {"leaf.names": [name, "leaf2"]}))
    assert name in error.message


@pytest.mark.parametrize(("tier", "off"), [("cumulus", "disabled"), ("cumulus-old", "off")])
def test_a_ports_speed_is_forced_on_every_release_unless_extra_negotiates(tier, off):
    on = {"disabled": "enabled", "off": "on"}[off]
    spec = fabric(tier, {"leaf.extra": f"nv set interface swp1s1 link auto-negotiate {on}"})
    ports = yaml.load(config_of(spec), yaml.BaseLoader)[0]["set"]["interface"]
    assert [ports[name]["link"]["auto-negotiate"] for name in ("swp1s0", "swp1s1")] == [off, on]
