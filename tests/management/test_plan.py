"""Addresses and cables of the management network, and what growth leaves alone."""

import csv
import io
import json
import random
from collections import Counter

import pytest
import yaml

from hetero_iac.plan.document import plan_document
from hetero_iac.review.report.parts import parts_of
from hetero_iac.review.report.sheets import cable_sheet
from tests.support.specs import INSTALLED, MANAGED, STORED
from tests.support.workspace import edited, example


def of_size(nodes, **changes):
    """Without a fabric, so that any size is quick."""
    spec = edited(MANAGED, {"fabrics": None, "nodes.g": {"hosts": f"n[1-{nodes}]"}})
    return edited(spec, {key.replace("__", "."): value for key, value in changes.items()})


def allocations(plan):
    reservations = plan.management.reservations.values()
    uplinks = {(link.a.device_and_port, link.b.device_and_port) for link in plan.management.links}
    return {(found.name, found.address) for found in reservations} | uplinks


def test_every_device_and_bmc_has_an_address_that_the_inventory_uses(workspace):
    spec = edited(STORED, {key: MANAGED[key] for key in ("access", "management", "devices")})
    build = workspace.build(edited(spec, {"nodes.boot.hosts": "boot"}))
    devices = {device["name"]: device for device in json.loads(build["plan.json"])["devices"]}
    addresses = [device["management_address"] for device in devices.values()]
    addresses += [device["bmc_address"] for device in devices.values() if device["role"] == "node"]
    assert {device["role"] for device in devices.values()} >= {"management", "leaf", "dpu", "node"}
    assert len(set(addresses)) == len(addresses) and "10.9.0.1" not in addresses
    assert all(address.startswith("10.9.0.") for address in addresses)
    hosts = yaml.safe_load(build["ansible/inventory.yml"])["all"]["hosts"]
    assert {name: host["ansible_host"] for name, host in hosts.items()} == {
        name: device["management_address"] for name, device in devices.items() if device["managed"]
    }


def test_an_address_pinned_outside_the_subnet_is_cabled_and_not_reserved(workspace):
    plan = workspace.plan(edited(MANAGED, {"devices.n1.address": "n1.example.com"}))
    assert plan.nodes["n1"].address == "n1.example.com"
    assert {"n1", "n1-bmc"} & plan.management.reservations.keys() == {"n1-bmc"}
    assert [link.a.port for link in plan.management.links_of("n1")] == ["mgmt", "bmc"]


@pytest.mark.parametrize(("nodes", "switches"), [(21, 1), (22, 2), (109, 5), (110, 6), (400, 19)])
def test_the_switches_form_a_tree_in_which_no_port_is_used_twice(workspace, nodes, switches):
    network = workspace.plan(of_size(nodes)).management
    ends = Counter(end.device_and_port for link in network.links for end in (link.a, link.b))
    assert (len(network.switches), max(ends.values())) == (switches, 1)
    assert network.reservations["boot"].port.device == "management-01"
    for name, switch in list(network.switches.items())[1:]:
        uplink, own_port = (link for link in network.links_of(name) if link.a.device == name)
        assert (uplink.speed, own_port.a.port) == (100, "eth0")
        assert uplink.b.device == own_port.b.device
        assert network.switches[uplink.b.device].depth == switch.depth - 1


def test_growing_and_shrinking_move_nothing(workspace):
    chance, before = random.Random(7), set()
    for nodes in (chance.randrange(1, 160) for _ in range(8)):
        plan = workspace.lock(of_size(nodes))
        after = allocations(plan)
        stays = {*plan.all_devices, *plan.management.reservations}
        assert {held for held in before if _name(held) in stays} <= after
        assert not [found for found in workspace.check().diagnostics if "lock" in found.rule]
        before = after


def _name(allocation):
    return allocation[0] if isinstance(allocation[0], str) else allocation[0][0]


def test_the_order_of_the_spec_leaves_no_trace(workspace):
    backwards = edited(MANAGED, {"nodes": dict(reversed(MANAGED["nodes"].items()))})
    assert allocations(workspace.plan(backwards)) == allocations(workspace.plan(MANAGED))


def test_a_freed_address_is_not_given_to_the_next_device(workspace):
    freed = workspace.lock(of_size(3)).nodes["n3"].address
    workspace.lock(of_size(2))
    assert workspace.plan(of_size(2, nodes__g__hosts="n1,n2,n4")).nodes["n4"].address != freed


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        ({"devices.n1.address": "10.9.0.3"}, "management.subnet"),
        ({"management.switches.reserved_ports": "swp2"}, "management.switches"),
        (
            {"management.switches.names": "oob", "devices.management-01": None},
            "management.switches",
        ),
    ],
)
def test_a_change_that_moves_what_is_locked_is_refused(workspace, edit, path):
    workspace.lock(MANAGED)
    error = workspace.error(edited(MANAGED, edit))
    assert (error.rule, error.path) == ("locked-must-move", path)
    workspace.lock(reallocate=[])
    assert not workspace.errors()


def test_renamed_devices_keep_their_addresses_and_ports(workspace):
    before = workspace.lock(MANAGED).management.reservations
    renames = {
        "nodes.g.hosts": "m1,n2",
        "devices.m1.renamed_from": "n1",
        "management.switches.names": "oob",
        "devices.management-01": None,
        "devices.oob": {"renamed_from": "management-01", "mac": "02:00:00:00:00:01"},
    }
    after = workspace.plan(edited(MANAGED, renames)).management.reservations
    assert after["oob"].address == before["management-01"].address
    assert after["m1-bmc"].address == before["n1-bmc"].address
    assert after["m1"].port.device_and_port == ("oob", before["n1"].port.port)


def test_a_new_server_moves_to_the_first_switch_even_if_that_is_full(workspace):
    workspace.lock(of_size(40))
    spec = of_size(40, management__server="n40", devices__n40__address="10.9.3.1")
    assert workspace.error(spec).rule == "locked-must-move"
    network = workspace.lock(reallocate=[]).management
    assert network.reservations["n40"].port.device == "management-01"
    assert max(Counter(link.b.device_and_port for link in network.links).values()) == 1


def test_nodes_are_cabled_to_the_switch_in_their_rack(workspace):
    racked = of_size(30, nodes__g__racks="r[1-2]", management__switches__racks="r[1-2]")
    plan = workspace.plan(racked)
    for name, node in plan.nodes.items():
        switch = plan.management.reservations[name].port.device
        assert node.rack in (None, plan.management_switches[switch].rack)


def test_the_switches_and_cables_are_listed_like_any_others(workspace):
    plan = workspace.plan(of_size(22))
    cables = list(csv.DictReader(io.StringIO(cable_sheet(plan))))
    assert Counter((row["fabric"], row["speed"]) for row in cables) == {
        ("management", "1G"): 47,
        ("management", "100G"): 1,
    }
    assert len(plan_document(plan)["links"]) == 48
    parts = {part[:3] for part in parts_of(plan) if part.used_in == "management"}
    assert parts == {("switch", "SN2201", 2), ("cable", "1G, 5 m", 47), ("cable", "100G, 40 m", 1)}


def test_the_server_comes_first_and_the_switches_from_it_outwards(workspace):
    build = workspace.build(edited(INSTALLED, {"nodes.more.hosts": "m[1-110]"}))
    waves = json.loads(build["pulumi/resources.json"])["waves"]
    names = {wave: [resource["name"] for resource in members] for wave, members in waves.items()}
    assert list(names.items())[:4] == [
        ("management", ["boot"]),
        ("management-switches-1", ["management-01"]),
        ("management-switches-2", [f"management-0{n}" for n in (2, 3, 4, 5)]),
        ("management-switches-3", ["management-06"]),
    ]
    assert list(names)[4] == "first-boot" and "boot" not in names["first-boot"]


def test_a_new_mac_reaches_the_server_and_that_device_alone(workspace):
    def resources(spec):
        waves = json.loads(workspace.build(spec)["pulumi/resources.json"])["waves"].values()
        return {(r["play"], r["name"]): r["properties"] for wave in waves for r in wave}

    before = resources(INSTALLED)
    after = resources(edited(INSTALLED, {"devices.n1.mac": "02:00:00:00:01:01"}))
    changed = {key for key in before if before[key] != after[key]}
    assert changed - {("nodes", "boot")} == {
        ("management", "boot"),
        ("first-boot", "n1"),
        ("nodes", "n1"),
    }


def test_the_cloud_has_four_management_switches(workspace):
    plan = workspace.plan(example("cloud.yaml"))
    assert len(plan.management_switches) == 4
    assert len(plan.management.reservations) == len(plan.all_devices) + len(plan.nodes)
