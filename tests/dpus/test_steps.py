"""The hardware steps of a card and of its host, as `hetero-device apply` runs them."""

import shutil

import pytest

from tests.dpus import snap_rpc
from tests.dpus.machines import Server
from tests.support.specs import NQN, STORED
from tests.support.workspace import edited

NVME = "dpus.d.storage.nvme_of"
CLASSES = {
    "roce": {"dscp": 26, "priority": 3, "ecn": {"min": "150KB", "max": "1500KB"}},
    "storage": {"dscp": 18, "priority": 2},
}


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)


def matching(done, start):
    assert not done.failed, done.output
    return [call for call in done.calls if call.startswith(start)]


def test_a_host_connects_rail_by_rail_in_the_storage_class(server):
    spec = edited(STORED, {"fabrics.f.traffic_classes": CLASSES})
    done = server.on_device(server.host, spec, "storage")
    links = server.workspace.plan().links
    at = {
        link.nic.host_and_interface: ".".join(map(str, link.a_address.to_bytes(4)))
        for link in links
        if link.nic
    }
    assert sorted(matching(done, "nvme")) == sorted(
        f"nvme connect --nqn={NQN} --transport=rdma --traddr={at[store, port]} --trsvcid=4420 "
        f"--host-traddr={at['n1', port]} --ctrl-loss-tmo=-1 --tos=74"
        for store in ("store1", "store2")
        for port in ("eth0", "eth1")
    )
    assert server.host.read("sys/class/nvme-subsystem/nvme-subsys0/iopolicy") == "round-robin"
    assert server.on_device(server.host, spec, "storage").output == ""


def test_moving_to_other_targets_never_leaves_the_disk_without_a_path(server):
    first = matching(server.on_device(server.host, STORED, "storage"), "nvme")
    moved = edited(STORED, {f"{NVME}.port": 4421})
    server.state["silent"] = [call.split("--traddr=")[1].split()[0] for call in first]
    assert "disconnect" not in str(server.on_device(server.host, moved, "storage").calls)
    server.state["silent"] = []
    verbs = [
        c.split()[1] for c in matching(server.on_device(server.host, moved, "storage"), "nvme")
    ]
    assert (verbs, server.state["disk_lost"]) == (["connect"] * 4 + ["disconnect"] * 4, False)


def test_a_failed_target_is_passed_over_and_a_silent_one_fails_only_its_path(server):
    spec = edited(STORED, {"devices.store2.state": "failed"})
    first, _ = matching(server.on_device(server.host, spec, "storage"), "nvme")
    shutil.rmtree(server.host.root / "sys/class/nvme")
    server.state["silent"] = [first.split("--traddr=")[1].split()[0]]
    done = server.on_device(server.host, spec, "storage")
    assert (done.failed, done.output.count("connected is no, not yes")) == (True, 1)


def test_storage_needs_native_multipath(server):
    server.host.write("sys/module/nvme_core/parameters/multipath", "N")
    assert "nvme_core.multipath=Y" in server.on_device(server.host, STORED, "storage").output


def test_snap_connects_on_the_card_and_the_host_does_not(server):
    spec = edited(STORED, {f"{NVME}.initiator": "snap", f"{NVME}.multipath": "queue-depth"})
    assert not server.on_device(server.arm, spec, "hardware", "storage").failed
    made = server.state["snap"]
    assert len(made["paths"]) == 4
    assert made["policy"] == {"mp_policy": "active_active", "selector": "queue_depth"}
    assert [(c["state"], len(c["namespaces"])) for c in made["controller"]] == [("STARTED", 1)]
    assert server.arm.read("sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages") == "2048"
    assert server.on_device(server.arm, spec, "hardware", "storage").output == ""
    assert server.on_device(server.host, spec, "storage").calls == []
    assert server.state["tos"] == {"mlx5_2": "106", "mlx5_3": "106"}

    other = server.on_device(server.arm, edited(spec, {f"{NVME}.nqn": f"{NQN}2"}), "storage")
    assert ("another subsystem" in other.output, other.changed) == (True, False)
    server.on_device(server.arm, STORED, "hardware", "storage")
    assert made["controller"] == made["subsystem"] == made["paths"] == []
    assert server.arm.read("sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages") == "0"


def test_dcqcn_goes_to_whichever_driver_a_port_has(server):
    shutil.rmtree(server.arm.root / "sys/class/net/p1/ecn")
    in_tree = "sys/kernel/debug/mlx5/0000:03:00.1/cc_params/rp_min_dec_fac"
    for name in ("rp_min_dec_fac", "np_cnp_dscp", "np_cnp_prio"):
        server.arm.write(in_tree.replace("rp_min_dec_fac", name), 50)
    spec = edited(STORED, {"dpus.d.network.dcqcn.rpg_min_dec_fac": 64})
    assert not server.on_device(server.arm, spec, "hardware").failed
    paths = ("sys/class/net/p0/ecn/roce_rp/rpg_min_dec_fac", in_tree)
    assert [server.arm.read(path) for path in paths] == ["64", "64"]


def test_offload_restarts_the_switch_once_and_libraries_are_installed(server):
    spec = edited(STORED, {"dpus.d.storage.compression": True})
    runs = [server.on_device(server.arm, spec, "setup") for _ in range(2)]
    assert [len(matching(each, "systemctl restart openvswitch")) for each in runs] == [1, 0]
    assert "doca-sdk-compress" in server.state["packages"]


def test_ipsec_offload_asks_for_a_power_cycle_until_it_has_had_one(server):
    spec = edited(STORED, {"dpus.d.security.ipsec.key.env": "KEY"})
    outputs = [server.on_device(server.arm, spec, "setup").output for _ in range(2)]
    assert all("needs a power-cycle: IPsec" in each for each in outputs)
    assert server.arm.read("etc/mellanox/mlnx-bf.conf") == 'IPSEC_FULL_OFFLOAD="yes"'
    shutil.rmtree(server.arm.root / "run/hetero-iac")
    assert server.on_device(server.arm, spec, "setup").output == ""
    server.on_device(server.arm, STORED, "setup")
    assert server.arm.read("etc/mellanox/mlnx-bf.conf") == 'IPSEC_FULL_OFFLOAD="no"'


def test_functions_and_tls_come_and_go_with_the_spec(server):
    spec = edited(STORED, {"dpus.d.network.vfs": 4, "dpus.d.security.tls": True})
    seen = []
    for each in (spec, STORED):
        assert not server.on_device(server.host, each, "hardware").failed
        functions = server.host.read("sys/class/net/eth1/device/sriov_numvfs")
        seen.append((functions, server.state["features"]["eth1"]["tls-hw-rx-offload"]))
    assert seen == [("4", "on"), ("0", "off")]
    server.state["no_crypto"] = True
    assert "Could not change" in server.on_device(server.host, spec, "hardware").output


def test_health_names_each_fault(server):
    assert not server.on_device(server.arm, STORED, "health").failed
    server.arm.write("sys/class/net/p1/speed", 100_000)
    server.card["heat"], server.state["switch"] = 107, "legacy"
    output = server.on_device(server.arm, STORED, "health").output
    for fault in ("p1: the speed in Mb/s is 100000", "is 107 C", "p0: the mode is legacy"):
        assert fault in output


def test_a_port_that_cannot_offload_ipsec_fails_the_apply(server):
    spec, keys = (
        edited(STORED, {"dpus.d.security.ipsec.key.env": "KEY"}),
        {"ipsec_keys": {"a": "k"}},
    )
    server.state["no_crypto"] = True
    done = server.on_device(server.host, spec, "hardware", secrets=keys)
    assert (done.failed, done.output.count("Linux 6.6 or later")) == (True, 2)
    assert "this host runs 5.15.0" in done.output
    server.state["no_crypto"] = False
    runs = [server.on_device(server.host, spec, "hardware", secrets=keys) for _ in range(2)]
    assert [len(matching(done, "ip xfrm state add")) for done in runs] == [2, 0]
    assert "association" not in server.state


def test_a_host_behind_a_dpu_that_cannot_offload_ipsec_gets_no_connections(server):
    server.state["no_crypto"] = True
    done = server.manage(
        edited(STORED, {"dpus.d.security.ipsec.key.env": "KEY"}), machine=server.host
    )
    assert "does not offload an IPsec association" in done.output
    assert not (server.host.root / "etc/swanctl").exists()


def test_snap_takes_its_policy_with_its_paths_once_spdk_has_no_call_for_it(server):
    spec = edited(STORED, {f"{NVME}.initiator": "snap", f"{NVME}.multipath": "queue-depth"})
    server.state["snap"] = snap_rpc.started(spdk="26.09")
    assert not server.on_device(server.arm, spec, "storage").failed
    assert server.state["snap"]["policy"] == {
        "mp_policy": "active_active",
        "selector": "queue_depth",
    }
    other = edited(spec, {f"{NVME}.multipath": "round-robin"})
    assert "apply once without nvme_of" in server.on_device(server.arm, other, "storage").output


@pytest.mark.parametrize("by_itself", [True, False])
@pytest.mark.parametrize("stops_at", ["attach_ns", "resume"])
def test_snaps_disk_is_finished_by_the_next_run_on_any_release(server, by_itself, stops_at):
    spec = edited(STORED, {f"{NVME}.initiator": "snap"})
    server.state |= {"snap": snap_rpc.started(knows_spdks_device=by_itself), "failing": stops_at}
    assert server.on_device(server.arm, spec, "storage").failed
    server.state["failing"] = None
    assert not server.on_device(server.arm, spec, "storage").failed
    (controller,) = server.state["snap"]["controller"]
    assert (controller["state"], len(controller["namespaces"])) == ("STARTED", 1)
