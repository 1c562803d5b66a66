"""FRR's guard without root. The lab runs it against the real FRR."""

import json

import pytest

from hetero_iac.device.context import Options
from hetero_iac.device.errors import DeviceError
from hetero_iac.device.steps.frr import CONFIG_FILE, RELOAD, FrrConfiguration
from tests.device.fakes import failure, fake_device

SESSIONS = "/etc/hetero-iac/sessions.json"
LOAD = f"{RELOAD} --reload --stdout {CONFIG_FILE}"
OLD, NEW = "router bgp 65001\n neighbor swp1 interface\n", "router bgp 65001\n"


def summary(state):
    peer = {"state": state, "remoteAs": 65002, "pfxRcd": 3, "pfxSnt": 3}
    return json.dumps({"as": 65001, "peers": {"swp1": peer}})


def leaf_whose_session_becomes(state, root):
    session = {"neighbour": "swp1", "device": "spine", "asn": 65002}
    commands = {
        "vtysh -c 'show running-config'": f"Current configuration:\n{OLD}",
        "vtysh -c 'show bgp ipv4 unicast summary json'": [summary("Established"), summary(state)],
        "vtysh -c 'show bgp ipv4 unicast statistics json'": failure(),
        LOAD: "",
    }
    files = {CONFIG_FILE: NEW, SESSIONS: json.dumps({"asn": 65001, "sessions": [session]})}
    return fake_device(root, commands, files, options=Options(bgp_timeout=0))


def test_a_change_that_costs_a_session_is_rolled_back(tmp_path):
    leaf = leaf_whose_session_becomes("Idle", tmp_path)
    with pytest.raises(DeviceError, match=r"^rolled back: the session with spine on swp1 is Idle"):
        FrrConfiguration(SESSIONS).apply(leaf)
    assert (leaf.read(CONFIG_FILE), leaf.runner.calls.count(LOAD)) == (OLD, 2)


def test_a_change_that_keeps_the_sessions_stays(tmp_path):
    leaf = leaf_whose_session_becomes("Established", tmp_path)
    FrrConfiguration(SESSIONS).apply(leaf)
    assert (leaf.read(CONFIG_FILE), leaf.runner.calls.count(LOAD)) == (NEW, 1)
