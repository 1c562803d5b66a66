from collections import Counter

import pytest

from hetero_iac.catalog import ModelCatalog
from hetero_iac.catalog.models import SwitchModel
from hetero_iac.catalog.platform_names import Os
from hetero_iac.plan.fabric.qos import pfc_headroom
from hetero_iac.plan.front_panel import Panel, Port
from tests.support.needs import EXAMPLES
from tests.support.specs import fabric, group, infiniband
from tests.support.workspace import edited

SWITCHES = ModelCatalog("switches", SwitchModel, {})


def census(plan):
    """Leaves, spines and cores; then the links down from each."""
    switches = Counter(each.role for each in plan.switches.values())
    links = Counter(plan.switches[link.b.device].role for link in plan.links)
    return tuple(tally[role] for tally in (switches, links) for role in ("leaf", "spine", "core"))


# NVIDIA's DGX SuperPOD reference architectures. Their H100 table also counts 4 links to UFM.
@pytest.mark.parametrize(
    ("server", "nodes", "published"),
    [
        ("DGX-H100", 31, (8, 4, 0, 252 - 4, 256, 0)),
        ("DGX-H100", 63, (16, 8, 0, 508 - 4, 512, 0)),
        ("DGX-H100", 95, (24, 16, 0, 764 - 4, 768, 0)),
        ("DGX-H100", 127, (32, 16, 0, 1020 - 4, 1024, 0)),
        ("DGX-B200", 64, (16, 8, 0, 512, 512, 0)),
        ("DGX-B200", 128, (32, 16, 0, 1024, 1024, 0)),
        ("DGX-B200", 256, (64, 32, 0, 2048, 2048, 0)),
        ("DGX-B200", 512, (128, 128, 64, 4096, 4096, 4096)),
        ("DGX-B200", 1024, (256, 256, 128, 8192, 8192, 8192)),
        ("DGX-B200", 2048, (512, 512, 256, 16384, 16384, 16384)),
    ],
)
def test_superpod_tables(workspace, server, nodes, published):
    assert census(workspace.plan(infiniband(nodes, core=nodes > 256, server=server))) == published


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        # 40 x 200G on 20 split cages, and 10 x 400G up.
        (
            fabric(41, model="SN4700", uplink_speed="400G", oversubscription="2:1", spine__count=2),
            (4, 2, 0, 82, 40, 0),
        ),
        # Top of rack: both NICs on one leaf, so 8 nodes fill it.
        (fabric(9, rails=1), (2, 1, 0, 18, 32, 0)),
        # 5 uplinks are rounded up to 2 for each of 3 spines.
        (fabric(5, nodes_per_group=5, spine__count=3), (2, 3, 0, 10, 12, 0)),
        # 28 cages are left: 14 down and 14 up.
        (fabric(15, leaf__reserved_ports=4), (4, 2, 0, 30, 56, 0)),
        (fabric(2, grow_to={"nodes": 128}), (2, 8, 0, 4, 32, 0)),
        (fabric(2, leaf__count=4, spine__names=["east", "west"]), (4, 2, 0, 4, 64, 0)),
        (
            fabric(48, nics=1, model="SN2201", speed="1G", uplink_speed="100G", spine__count=2),
            (1, 2, 0, 48, 2, 0),
        ),
        (fabric(32, nics=1, spine=None), (1, 0, 0, 32, 0, 0)),
        (
            fabric(
                4,
                nodes_per_group=2,
                groups_per_pod=1,
                core={"model": "SN3700", "os": "frr", "count": 4},
            ),
            (4, 4, 4, 8, 8, 8),
        ),
    ],
)
def test_designs(workspace, spec, expected):
    assert census(workspace.plan(spec)) == expected


def test_the_benchmark_fabric(workspace):
    plan = workspace.plan((EXAMPLES / "bench-4k.yaml").read_text())
    assert census(plan) == (128, 32, 0, 4096, 4096, 0)


def test_nic_k_goes_to_leaf_k_of_its_group(workspace):
    plan = workspace.plan(fabric(3, nics=4, rails=2, nodes_per_group=2))
    leaves = {host: [link.b.device[-2:] for link in plan.links_of(host)] for host in ("n2", "n3")}
    assert leaves == {"n2": ["01", "02", "01", "02"], "n3": ["03", "04", "03", "04"]}


def test_unlike_switches_meet_at_a_common_lane_count(workspace):
    plan = workspace.plan(fabric(2, model="SN4700", uplink_speed="400G", spine__model="SN5600"))
    uplink = plan.uplinks_of("f-leaf-01")[0]
    assert (uplink.lanes, uplink.b.port) == (8, "swp1")


def test_a_node_can_be_on_several_fabrics(workspace):
    spec = fabric(2)
    second = edited(
        spec["fabrics"]["f"],
        {"addresses": {"loopbacks": "198.18.16.0/24", "hosts": "198.18.32.0/24"}},
    )
    plan = workspace.plan(
        edited(spec, {"fabrics.s": second, "nodes.g.nics.s": {"interfaces": "st[0-1]"}})
    )
    assert [link.fabric for link in plan.links_of("n1")] == ["f", "f", "s", "s"]
    assert len({each.asn for each in plan.switches.values()}) == 6


def test_cards_take_their_names_and_ports_in_order(workspace):
    nics = group("n1", nics=4)["nics"]["f"] | {"dpu": "d", "dpu_name": "{host}-sdpu{n}"}
    plan = workspace.plan(edited(fabric(1), {"nodes.g.nics.f": nics, "dpus.d.model": "B3220"}))
    ends = [(link.nic.interface, *link.a.device_and_port) for link in plan.links_of("n1")]
    assert ends[1:3] == [("eth1", "n1-sdpu1", "p1"), ("eth2", "n1-sdpu2", "p0")]


def test_a_card_in_nic_mode_is_part_of_its_node(workspace):
    plan = workspace.plan(edited(fabric(1), {"nodes.g.nics.f.dpu": "d", "dpus.d.model": "B3140H"}))
    assert (plan.dpus, plan.links_of("n1")[0].a.device_and_port) == ({}, ("n1", "eth0"))


@pytest.mark.parametrize(
    ("spec", "hint"),
    [
        (infiniband(257), "at most 256 nodes fit; a third tier (`core`) takes it to 8,192"),
        (fabric(64, spine__count=2), "at most 32 nodes fit; or use 4 spines"),
        (
            fabric(20, nodes_per_group=20),
            "at most 16 nodes fit a group; or raise `oversubscription`",
        ),
        (
            fabric(40, addresses__hosts="198.19.0.0/26"),
            "a /24 fits; widening the prefix, or listing another, renumbers nothing",
        ),
    ],
)
def test_a_design_that_cannot_be_built_says_what_can(workspace, spec, hint):
    assert workspace.error(spec).hint == hint


@pytest.mark.parametrize(
    ("model", "os", "port", "name"),
    [
        ("SN5600", Os("cumulus"), Port(3, 2, 1), "swp3s1"),
        ("SN4700", Os("sonic"), Port(2, 4, 3), "Ethernet14"),
        ("SN3700", Os("sonic"), Port(2, 2, 1), "Ethernet6"),
        ("SN2201", Os("sonic"), Port(50), "Ethernet52"),
        ("7060X6-64PE", Os("eos"), Port(7, 2, 1), "Ethernet7/5"),
        ("QM8700", Os("mlnx-os"), Port(40), "IB1/40"),
        ("QM9700", Os("mlnx-os"), Port(32, 2, 1), "IB1/32/2"),
    ],
)
def test_port_names(model, os, port, name):
    panel = Panel(SWITCHES.get(model), os)
    assert (panel.name(port), port in panel.readings(name)) == (name, True)


# The xoff values that SONiC ships for the SN5600.
@pytest.mark.parametrize(
    ("speed", "shipped"),
    [
        (100, [113_664, 126_976, 225_280]),
        (200, [131_072, 157_696, 355_328]),
        (400, [231_424, 283_648, 677_888]),
        (800, [257_024, 362_496, 1_150_976]),
    ],
)
def test_headroom(speed, shipped):
    assert [pfc_headroom(SWITCHES.get("SN5600"), speed, m, 9216) for m in (5, 40, 300)] == shipped


def test_a_listed_port_keeps_its_cage_whole_unless_a_sibling_is_listed(workspace):
    ends = [("n1", "Ethernet0"), ("n2", "Ethernet4"), ("n3", "Ethernet6")]
    cables = [
        {"a_device": n, "a_port": "eth0", "b_device": "l", "b_port": port} for n, port in ends
    ]
    plan = workspace.plan(
        fabric(
            3, nics=1, speed="100G", spine=None, leaf__os="sonic", leaf__names="l", cables=cables
        )
    )
    assert [(link.b.position.ways, link.lanes) for link in plan.links] == [(1, 4), (2, 2), (2, 2)]
