"""Planes, the order of rails, ratios by tier, pairs of leaves, mixed speeds and whole racks."""

from collections import Counter
from ipaddress import IPv4Address, IPv4Network

import pytest

from hetero_iac.device.steps.network import Route
from hetero_iac.device.steps.rdma import NcclDevices
from hetero_iac.plan.document import plan_document
from hetero_iac.plan.dpus.nvme_paths import paths_of
from hetero_iac.plan.fabric.probes import probes
from tests.plan.test_growth import assert_nothing_moved
from tests.plan.test_sizing import census
from tests.rules.fabric_cases import CORE, TWO_FABRICS
from tests.rules.shape_cases import PAIR, PLANES
from tests.support.specs import STORED, fabric, group, infiniband
from tests.support.steps import steps_of
from tests.support.workspace import edited

F = "fabrics.f"
B300 = edited(
    fabric(2, model="SN5600", speed="400G", planes=2),
    {"nodes.g": {"hosts": "n[1-2]", "model": "DGX-B300", "nics": {"f": {"count": 8}}}},
)


def leaves_of(plan, host):
    return [link.b.device.removeprefix("f-") for link in plan.links_of(host)]


def files_of(build, host):
    prefix = f"hosts/{host}/"
    return {path.removeprefix(prefix): text for path, text in build.items() if prefix in path}


def rules(workspace, spec=None):
    return {found.rule for found in workspace.check(spec).diagnostics}


def test_each_nic_has_a_port_on_each_plane_and_no_cable_leaves_one(workspace):
    plan = workspace.plan(PLANES)
    assert leaves_of(plan, "n1") == ["p1-leaf-01", "p2-leaf-01", "p1-leaf-02", "p2-leaf-02"]
    assert all(link.a.device[:4] == link.b.device[:4] for link in plan.links if not link.nic)
    planes = {device["name"]: device["plane"] for device in plan_document(plan)["devices"]}
    assert (planes["f-p1-spine-02"], planes["f-p2-leaf-01"], planes["n1"]) == (1, 2, None)


def port_that_routes_to(steps, table, address):
    """Looks a destination up as the kernel does: the longest prefix, then the lowest metric."""
    matching = [
        (-IPv4Network(route.prefix).prefixlen, route.metric, route.interface)
        for route in steps
        if route.table == table and IPv4Address(address) in IPv4Network(route.prefix)
    ]
    return min(matching)[-1]


@pytest.mark.parametrize("pool", ["198.19.0.0/24", "198.19.0.0/23", "198.19.0.0/22"])
def test_a_host_sends_each_planes_traffic_into_that_plane_even_from_a_widened_pool(workspace, pool):
    before = workspace.lock(edited(PLANES, {f"{F}.addresses.hosts": "198.19.0.0/24"}))
    plan = workspace.lock(edited(PLANES, {f"{F}.addresses.hosts": pool, "nodes.g.hosts": "n[1-5]"}))
    assert_nothing_moved(before, plan)
    routes = steps_of(files_of(workspace.build(), "n1"), kind=Route)
    plane_of = {nic.interface: nic.plane for nic in plan.nodes["n1"].nics}
    targets = {link.a_address: link.nic.plane for link in plan.links if link.nic}
    targets |= {switch.loopback: switch.position.plane for switch in plan.switches.values()}
    for address, plane in targets.items():
        assert plane_of[port_that_routes_to(routes, "main", address)] == plane


def test_probes_stay_within_a_plane(workspace):
    plan = workspace.plan(edited(PLANES, {"nodes.narrow": group("a1", 2)}))
    plane_of = {
        str(IPv4Address(address)): link.nic.plane
        for link in plan.links
        for address in (link.addresses.span if link.nic else ())
    }
    pairs = [pair for probe in probes(plan) for pair in probe.pairs]
    assert {(plane_of[one], plane_of[other]) for one, other in pairs} == {(0, 0), (1, 1)}


def test_storage_paths_stay_within_a_plane(workspace):
    plan = workspace.plan(
        edited(STORED, {f"{F}.planes": 2, "nodes.store.nics.f.interfaces": "e[0-3]"})
    )
    paths = list(paths_of(plan, plan.profiles["d"], "n1"))
    assert len(paths) == 8
    assert all(link.b.device[:4] == portal.switches[0][:4] for link, portal in paths)


def test_nccl_gets_both_ports_of_every_nic(workspace):
    files = files_of(workspace.build(B300), "n1")
    (devices,) = steps_of(files, kind=NcclDevices)
    assert (len(devices.interfaces), devices.interfaces[:2]) == (
        16,
        ["enp13s0f0np0", "enp13s0f1np1"],
    )
    assert {"NCCL_CROSS_NIC=0", "NCCL_IB_MERGE_NICS=1"} <= set(files["etc/nccl.conf"].split())
    assert plan_document(workspace.plan())["bandwidth"][-1]["between_gpus"] == 100


def test_nccl_may_span_two_fabrics(workspace):
    spec = edited(TWO_FABRICS, {"nodes.g.nccl": ["F", "s"]})
    (devices,) = steps_of(files_of(workspace.build(spec), "n1"), kind=NcclDevices)
    assert devices.interfaces == ["eth0", "eth1", "st0", "st1"]
    assert "nccl-fabric-unclear" not in rules(workspace)


def test_each_infiniband_plane_is_a_subnet_with_a_manager_and_a_prefix_that_stays(workspace):
    def prefixes():
        files = files_of(workspace.build(), "n1")
        units = [files[f"etc/systemd/system/hetero-opensm-f-p{n}.service"] for n in (1, 2)]
        assert [unit.split()[-4] for unit in units] == ["ibp13s0f0", "ibp13s0f1"]
        configs = (files[f"etc/opensm/f-p{n}/opensm.conf"] for n in (1, 2))
        return [config.split("subnet_prefix ")[1][16:18] for config in configs]

    spec = edited(infiniband(2, server="DGX-B300"), {f"{F}.planes": 2})
    workspace.lock(spec)
    assert prefixes() == ["00", "01"]
    storage = {"fabrics.a": infiniband(1)["fabrics"]["f"], "nodes.g.nics.a.interfaces": "ib9"}
    workspace.lock(edited(spec, storage))
    assert prefixes() == ["00", "01"]


def test_a_second_plane_moves_nothing_of_the_first(workspace):
    before = workspace.lock(fabric(3))
    both = {f"{F}.planes": 2, "nodes.g.nics.f.interfaces": ["eth0", "b0", "eth1", "b1"]}
    after = workspace.lock(edited(fabric(3), both))
    assert_nothing_moved(before, after)
    assert leaves_of(after, "n1") == ["leaf-01", "p2-leaf-01", "leaf-02", "p2-leaf-02"]


def test_draining_the_spines_of_one_plane_warns(workspace):
    drained = edited(PLANES, {"devices.f-p2-spine-0[1-2].state": "maintenance"})
    assert "every-spine-drained" in rules(workspace, drained)


@pytest.mark.parametrize(
    ("order", "nics", "leaves"),
    [
        ("round-robin", 8, "12341234"),
        ("adjacent", 8, "11223344"),
        ("adjacent", 6, "112334"),
        ("adjacent", 2, "12"),
    ],
)
def test_rail_order(workspace, order, nics, leaves):
    plan = workspace.plan(fabric(1, nics, rails=4, rail_order=order))
    assert "".join(leaf[-1] for leaf in leaves_of(plan, "n1")) == leaves


def test_each_tier_has_its_own_ratio(workspace):
    ratios = {"leaf": "1:2", "spine": "3:1"}
    spec = fabric(24, 1, nodes_per_group=2, groups_per_pod=6, oversubscription=ratios, core=CORE)
    plan = workspace.plan(spec)
    assert (len(plan.uplinks_of("f-leaf-01")), len(plan.uplinks_of("f-spine-01"))) == (4, 2)


def test_one_ratio_is_the_leaves_and_leaves_the_spines_at_one_to_one(workspace):
    plan = workspace.plan(fabric(4, 1, nodes_per_group=2, oversubscription="1:2", core=CORE))
    assert (len(plan.uplinks_of("f-leaf-01")), len(plan.uplinks_of("f-spine-01"))) == (4, 16)


def test_a_leaf_gets_no_more_uplinks_than_its_os_can_use(workspace):
    plan = workspace.plan(fabric(2, model="SN5600"))  # it has ports for 128, and FRR uses 64
    assert len(plan.uplinks_of("f-leaf-01")) == 64


def test_a_pair_of_leaves_peers_over_its_links(workspace):
    plan = workspace.lock(PAIR)
    assert [(link.a.port, link.b.device_and_port) for link in plan.links if link.joins_leaves] == [
        ("swp31", ("f-leaf-02", "swp31")),
        ("swp32", ("f-leaf-02", "swp32")),
    ]
    assert rules(workspace) == {"frr-has-no-qos"}
    assert "every-spine-drained" not in rules(
        workspace, edited(PAIR, {"devices.f-leaf-02.state": "maintenance"})
    )
    assert_nothing_moved(plan, workspace.plan(edited(PAIR, {f"{F}.leaf_links": 4})))


def test_nodes_with_one_nic_fill_both_leaves_of_a_pair_and_stay_there(workspace):
    spec = fabric(40, 1, spine=None, leaf_links=2)
    before = workspace.lock(spec)
    assert Counter(link.b.device for link in before.links if link.nic) == {
        "f-leaf-01": 30,
        "f-leaf-02": 10,
    }
    assert_nothing_moved(before, workspace.lock(edited(spec, {"nodes.wide": group("w1")})))


def test_a_cable_list_may_join_two_leaves(workspace):
    rows = [("n1", "eth0", "a", "swp1"), ("n1", "eth1", "b", "swp1"), ("b", "swp9", "a", "swp8")]
    cables = [
        dict(zip(("a_device", "a_port", "b_device", "b_port"), row, strict=True)) for row in rows
    ]
    spec = fabric(1, spine=None, leaf__names="a, b", cables=cables)
    assert workspace.plan(spec).links[-1].joins_leaves
    three = edited(spec, {f"{F}.leaf.names": "a, b, c"})
    assert "cable-between-wrong-tiers" in rules(workspace, three)


def mixed(fast, slow):
    spec = fabric(fast, 1, spine__count=2)
    return edited(spec, {"nodes.slow": group(f"s[1-{slow}]", 1), "nodes.slow.nics.f.speed": "50G"})


def test_slower_nodes_share_cages_and_count_by_their_bandwidth(workspace):
    plan = workspace.plan(mixed(12, 17))  # a leaf has 16 cages of 200G for hosts
    assert [leaves_of(plan, host) for host in ("s16", "s17")] == [["leaf-01"], ["leaf-02"]]
    assert {(link.speed, link.b.port) for link in plan.links_of("s4")} == {(50, "swp13s3")}


def test_a_node_goes_to_a_new_group_where_the_free_lanes_are_of_another_speed(workspace):
    spec = mixed(14, 8)
    before = workspace.lock(spec)
    # Each of the two split cages keeps a node, so there is bandwidth for one more, but no cage.
    after = workspace.lock(edited(spec, {"nodes.slow.hosts": "s1, s8", "nodes.g.hosts": "n[1-15]"}))
    assert_nothing_moved(before, after)
    assert leaves_of(after, "n15") == ["leaf-02"]


def test_a_faster_node_takes_only_its_cage_where_there_are_no_uplinks(workspace):
    spec = fabric(120, 1, speed="50G", spine=None)
    spec = edited(spec, {"nodes.fast": group("s[1-2]", 1), "nodes.fast.nics.f.speed": "200G"})
    assert len(workspace.plan(spec).switches) == 1


def trays(racks, **settings):
    """NVL72 racks on leaves that have ports for 32 trays."""
    domains = {
        f"d{n}": {"kind": "NVL72", "hosts": f"n[{18 * n + 1}-{18 * n + 18}]"} for n in range(racks)
    }
    spec = infiniband(18 * racks, server="GB200-tray") | {"nvlink_domains": domains}
    return edited(spec, {"nodes.g.nics.f.count": 4} | {f"{F}.{k}": v for k, v in settings.items()})


def group_sizes(plan):
    leaves = Counter(link.b.device for link in plan.links if link.nic and link.nic.rail == 0)
    return list(leaves.values())


def test_a_group_holds_whole_nvlink_domains_and_has_uplinks_for_no_more(workspace):
    plan = workspace.plan(trays(4))
    assert (group_sizes(plan), census(plan)) == ([18] * 4, (16, 6, 0, 288, 288, 0))
    assert "nvlink-domain-spans-groups" not in rules(workspace)


def test_a_group_holds_whole_racks(workspace):
    racked = edited(fabric(30), {"nodes.g.racks": "r[1-6]"})
    assert group_sizes(workspace.plan(racked)) == [15, 15]


def test_locked_groups_stay_and_new_domains_are_whole(workspace):
    room = {"grow_to": {"nodes": 128}}
    before = workspace.lock(edited(trays(2, **room), {"nvlink_domains": None}))
    after = workspace.lock(trays(4, **room))
    assert_nothing_moved(before, after)
    assert group_sizes(after) == [32, 22, 18]
    assert "nvlink-domain-spans-groups" in rules(workspace)


@pytest.mark.parametrize(
    "edit",
    [
        {f"{F}.leaf.count": 12},
        {"nodes.g.hosts": "n[1-500]", "nodes.g.racks": "r[1-28]", "nodes.g.per_rack": 18},
    ],
    ids=["a count of leaves", "the spines' ports"],
)
def test_domains_are_split_where_the_spec_leaves_no_room_for_whole_ones(workspace, edit):
    assert group_sizes(workspace.plan(edited(trays(4), edit)))[0] == 32


def test_whole_racks_take_away_no_switch_that_the_spec_names_and_overfill_no_pool(workspace):
    spec = edited(fabric(48), {"nodes.g.racks": "r[1-4]"})
    assert census(workspace.plan(spec))[:2] == (8, 3)
    assert census(workspace.plan(edited(spec, {"devices.f-spine-04.serial": "A"})))[:2] == (8, 4)
    assert census(workspace.plan(edited(spec, {f"{F}.asns": "65001-65007"})))[:2] == (6, 4)


def test_leaves_stand_with_their_nodes_and_spines_are_spread(workspace):
    spec = fabric(4, 1, nodes_per_group=2, spine__count=2, leaf__racks="b, a", spine__racks="x, y")
    spec = edited(spec, {"nodes.g.racks": "a, b"})
    before = {name: switch.rack for name, switch in workspace.lock(spec).switches.items()}
    assert list(before.values()) == ["a", "b", "x", "y"]
    assert "switch-without-rack" not in rules(workspace)
    grown = workspace.lock(edited(spec, {f"{F}.spine.count": 3, f"{F}.spine.racks": "w, x, y"}))
    assert {n: s.rack for n, s in grown.switches.items()} == before | {"f-spine-03": "w"}
