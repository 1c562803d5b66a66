"""The new lock is held against the old, whatever the planners did."""

import pytest
from msgspec.structs import fields, replace

from hetero_iac.plan.front_panel import Port
from hetero_iac.plan.lock.guard import unannounced_moves
from hetero_iac.plan.lock.kinds import KINDS
from hetero_iac.plan.lock.records import Lock
from hetero_iac.review.report.sheets import cable_sheet
from tests.support.specs import boards, desktops, fabric, whole
from tests.support.workspace import edited

MIXED_GPUS = [boards("T4"), boards("A10")]
EITHER = ["T4-4Q", "A10-4Q"]
VDI = desktops(MIXED_GPUS, 2, p=(2, EITHER), turns=(4, EITHER, {"concurrent": 2}))
NET = edited(fabric(2, spine__count=2, peering="numbered"), {"nodes.g.racks": "r[1-2]"})
ESTATE = VDI | NET | {"nodes": VDI["nodes"] | NET["nodes"]}


def test_every_table_of_the_lock_is_one_kind_of_record():
    assert sorted(kind.table for kind in KINDS.values()) == sorted(f.name for f in fields(Lock))


@pytest.mark.parametrize(
    ("table", "key", "change", "path"),
    [
        ("asns", "f-leaf-01", lambda asn: asn + 50, "fabrics.f"),
        ("loopbacks", "f-leaf-01", lambda address: address + 50, "fabrics.f.addresses.loopbacks"),
        ("racks", "n1", lambda rack: "r2", "nodes.g.racks"),
        ("nics", ("n1", "eth0"), lambda nic: replace(nic, port=Port(9)), "fabrics.f"),
        (
            "nics",
            ("n1", "eth0"),
            lambda nic: replace(nic, address=nic.address + 50),
            "fabrics.f.addresses.hosts",
        ),
        ("links", ("f-leaf-01", Port(32)), lambda link: replace(link, port=Port(31)), "fabrics.f"),
        (
            "links",
            ("f-leaf-01", Port(32)),
            lambda link: replace(link, address=link.address + 500),
            "fabrics.f.addresses.links",
        ),
        ("desktops", "p-001", lambda seat: seat._replace(host="h9"), "desktop_pools.p"),
        ("desktops", "turns/1", lambda seat: seat._replace(gpu=1), "desktop_pools.turns"),
    ],
)
def test_a_planner_that_ignores_the_lock_is_caught(
    workspace, monkeypatch, table, key, change, path
):
    workspace.lock(ESTATE)

    def tampering(planning, plan):
        records = getattr(plan.lock, table)
        records[key] = change(records[key])
        return unannounced_moves(planning, plan)

    monkeypatch.setattr("hetero_iac.plan.planner.unannounced_moves", tampering)
    error = workspace.error()
    assert error.rule == "locked-must-move"
    assert error.path.startswith(path)


@pytest.mark.parametrize(
    "pin",
    [
        {"devices.f-leaf-01.asn": 65001},
        {"devices.f-leaf-01.loopback": "192.0.2.1"},
        {"devices.n1.rack": "r2"},
        {"desktops.p-001.host": "h2"},
        {"vgpu_profiles.p.type": "A10-8Q"},
    ],
    ids=lambda pin: next(iter(pin)),
)
def test_what_the_spec_asks_for_outright_is_no_move(workspace, pin):
    before = workspace.lock(ESTATE).lock
    assert workspace.lock(edited(ESTATE, pin)).lock != before


@pytest.mark.parametrize("settings", [{}, {"concurrent": 2}], ids=["desktops", "seats"])
def test_a_new_pool_pushes_none_to_another_gpu_model(workspace, settings):
    workspace.lock(desktops(MIXED_GPUS, old=(2, EITHER, settings)))
    error = workspace.error(desktops(MIXED_GPUS, old=(2, EITHER, settings), new=(1, whole("T4"))))
    moved = "2 seats" if settings else "2 desktops"
    assert error.message == f"this change moves {moved} that the lock holds"
    seats = workspace.lock(reallocate=[]).pools["old"].seats.values()
    assert [seat.share.label for seat in seats] == ["A10-4Q", "A10-4Q"]


def test_two_branches_that_took_one_gpu_are_not_merged_in_silence(workspace):
    pools = {"a": (1, ["T4-16Q", "A10-24Q"]), "b": (1, ["T4-16Q", "A10-24Q"])}
    lines = "".join(f"desktop {pool}-001 h1 T4 0 T4-16Q\n" for pool in pools)
    workspace.write(f"version 1\n{lines}", "hetero-iac.lock")
    assert workspace.error(desktops(MIXED_GPUS, **pools)).rule == "locked-must-move"


def test_a_nic_that_changes_fabric_is_a_move(workspace):
    other = NET["fabrics"]["f"] | {
        "addresses": {"loopbacks": "10.0.0.0/24", "hosts": "10.1.0.0/24"}
    }
    spec = edited(NET, {"fabrics.e": other, "fabrics.e.peering": None})
    workspace.lock(edited(spec, {"nodes.g.nics.e.interfaces": "eth[2-3]"}))
    swapped = {"nodes.g.nics.e.interfaces": "eth[0-1]", "nodes.g.nics.f.interfaces": "eth[2-3]"}
    errors = workspace.errors(edited(spec, swapped))
    assert [error.path for error in errors] == ["fabrics.f", "fabrics.e"]
    assert not any("renamed_from" in error.hint for error in errors)


def listed(spines):
    """Two leaves, each with a cable to every spine from the parts of one cage."""
    rows = [("n1", f"eth{rail}", f"l{rail + 1}", "swp1s0") for rail in (0, 1)]
    rows += [
        (f"l{leaf + 1}", f"swp63s{spine}", f"s{spine + 1}", f"swp1s{leaf}")
        for leaf in (0, 1)
        for spine in range(spines)
    ]
    columns = ("a_device", "a_port", "b_device", "b_port")
    cables = [dict(zip(columns, row, strict=True), lanes=2) for row in rows]
    names = {"leaf__names": "l[1-2]", "spine__names": f"s[1-{spines}]"}
    return fabric(1, model="SN5600", peering="numbered", cables=cables, **names)


def addresses(plan):
    return {(link.a.device, link.a.port): link.a_address for link in plan.links}


def test_a_cable_list_that_splits_a_cage_further_renumbers_nothing(workspace):
    before, after = workspace.lock(listed(2)), workspace.lock(listed(3))
    assert [plan.uplinks_of("l1")[0].a.position.ways for plan in (before, after)] == [2, 4]
    assert addresses(before).items() <= addresses(after).items()


def test_a_cable_list_that_shrinks_keeps_its_cages_split(workspace):
    before = workspace.lock(listed(3)).lock
    assert workspace.lock(listed(2)).lock.links.items() <= before.links.items()


def test_generated_wiring_becomes_a_list_with_the_same_lock(workspace):
    spec = fabric(1, model="SN5600", peering="numbered", nodes_per_group=2, spine__count=2)
    before = workspace.lock(spec)
    rows = [",".join(row.split(",")[1:5]) for row in cable_sheet(before).splitlines()]
    workspace.write("\n".join(rows), "cables.csv")
    as_listed = {"fabrics.f.cables": "cables.csv", "fabrics.f.leaf.count": 2}
    after = workspace.lock(edited(spec, as_listed | {"fabrics.f.nodes_per_group": None}))
    assert (after.lock.links, after.lock.nics) == (before.lock.links, before.lock.nics)


def test_fewer_rails_are_not_taken_for_a_rename(workspace):
    workspace.lock(fabric(2, nics=2, rails=2))
    errors = workspace.errors(fabric(2, nics=2, rails=1))
    assert {error.rule for error in errors} == {"locked-must-move"}
    assert not [error for error in errors if "renamed" in error.hint]
