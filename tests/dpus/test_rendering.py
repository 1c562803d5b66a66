"""What DPU profiles compile to."""

import re
from ipaddress import IPv4Network

import pytest

from hetero_iac.device.steps.mlx5 import PortQos
from hetero_iac.device.steps.nvme import NvmePath
from hetero_iac.render.build import render_device
from tests.support.specs import NQN, SHA, STORED
from tests.support.steps import steps_of
from tests.support.workspace import edited, example

NVME = "dpus.d.storage.nvme_of"
EVERYTHING = edited(
    STORED,
    {
        "dpus.d.image": {"url": "https://example.com/a.bfb", "sha256": SHA},
        "dpus.d.network": {"vfs": 2, "rate_limit": "100G", "dcqcn": {"rpg_ai_rate": 5}},
        "dpus.d.security": {"mirror": True, "tls": True, "ipsec": {"key": {"env": "KEY"}}},
    },
)
WIDELY_COPIED_AND_WRONG = (
    r"rp_min_decay|tc/rp_rate_ai|infiniband/\S+/gdr|Peer Access|dpu_arm_cpu|lldptool|mqprio"
    r"|mlnx_qos.*ecn|add-port \S+ vf\d|ovs-dpctl|dmsetup|perfquery"
    r"|nvmf-subsystem-|hwmon/hwmon\d|delay-based"
)


@pytest.mark.parametrize("initiator", ["host", "snap"])
def test_no_widely_copied_mistake_is_in_a_build(workspace, initiator):
    files = workspace.build(edited(EVERYTHING, {f"{NVME}.initiator": initiator}))
    assert steps_of(files, "n1-dpu", PortQos)
    assert [path for path, text in files.items() if re.search(WIDELY_COPIED_AND_WRONG, text)] == []


def test_a_policy_for_1250_nodes_is_exact_in_under_200_rules(workspace):
    plan = workspace.plan(example("dpu-10k.yaml"))
    files = render_device(plan, plan.dpus["gpu0700-dpu"]).own
    flows = "".join(text for path, text in files.items() if path.endswith(".flows"))
    assert flows.count("actions=") < 200
    prefixes = set(re.findall(r"table=2,priority=100,ip,nw_src=([\d./]+)", flows))
    assert {int(address) for prefix in prefixes for address in IPv4Network(prefix)} == {
        address
        for link in plan.links
        if link.nic and link.nic.host.startswith("gpu")
        for address in (link.a_address, link.b_address)
    }


def test_more_targets_leave_a_hosts_paths_as_they_are(workspace):
    def paths(spec):
        workspace.lock(spec)
        return {step.title for step in steps_of(workspace.build(), "n1", NvmePath)}

    assert paths(STORED) < paths(edited(STORED, {"nodes.store.hosts": "store[0-2]"}))


def test_snap_over_tcp_is_marked_by_the_bridge(workspace):
    classes = {"storage": {"dscp": 18, "priority": 2}}
    edits = {"fabrics.f.transport": "ethernet", "fabrics.f.traffic_classes": classes}
    files = workspace.build(
        edited(STORED, edits | {f"{NVME}.initiator": "snap", f"{NVME}.transport": "tcp"})
    )
    flows = files["hosts/n1-dpu/etc/hetero-iac/ovsbr1.flows"]
    assert len(re.findall("tcp,tp_dst=4420,.*set_field:18->ip_dscp,output:p0", flows)) == 2


def test_ipsec_keys_stay_references(workspace):
    files = workspace.build(EVERYTHING)
    assert "'KEY'" in files["ansible/inventory.yml"].replace("''", "'")
    assert "secret" not in files["hosts/n1/etc/swanctl/conf.d/hetero-iac.conf"]
    literal = edited(EVERYTHING, {"dpus.d.security.ipsec.key": "hunter2"})
    assert workspace.error(literal).rule == "literal-secret"


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (f"{NVME}.nqn", "nvmf-subsystem-1", "is not an NQN"),
        (f"{NVME}.nqn", f"{NQN} --tos=0", "is not an NQN"),
        (f"{NVME}.portals", "192.0.2.1", "one of `targets` and `portals`"),
        (f"{NVME}.targets", "stor", "no node group"),
        ("dpus.d.network.max_idle", "30", "has no unit"),
        ("dpus.d.network.rate_limit", "25GB/s", "bits or bytes"),
        ("dpus.d.network.dcqcn.rp_min_decay", "64", "rp_min_decay"),
        ("dpus.d.firmware.A", "1; reboot", "is not an mlxconfig value"),
        ("dpus.d.alerts.retransmits", "0.001", "has no unit"),
    ],
)
def test_bad_values_are_named(workspace, path, value, words):
    assert words in workspace.error(edited(STORED, {path: value})).message
