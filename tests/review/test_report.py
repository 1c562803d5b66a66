"""The report's files. test_report_page.py looks at the page in a browser."""

import csv
import re
from collections import Counter
from itertools import pairwise

import pytest

from hetero_iac.diagnostics import SpecError, UsageError
from hetero_iac.review.capacity import capacity_of
from hetero_iac.review.report import write_report
from hetero_iac.review.report.gpus import gpu_maps
from hetero_iac.review.report.parts import parts_of
from hetero_iac.review.report.queues import schedules
from hetero_iac.review.report.racks import elevations
from tests.review.test_capacity import NIGHT
from tests.support.lab import cli
from tests.support.specs import (
    BROWNFIELD,
    BROWNFIELD_CABLES,
    LAB,
    PIPELINE,
    SLURM,
    boards,
    desktops,
    fabric,
    infiniband,
    whole,
)
from tests.support.workspace import edited, example

CAMPUS = example("campus.yaml")
CORE = {"model": "SN3700", "os": "frr", "count": 2}


@pytest.fixture
def report(workspace, short_searches):
    def report(spec=None, out="out"):
        write_report(workspace.check(spec), workspace.root, workspace.folder / out)
        return workspace.folder / out

    return report


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def listed(spec, plan):
    """The same estate, with the report's list in place of its generated wiring."""
    changes = {f"fabrics.{name}.cables": "out/cables.csv" for name in plan.fabrics}
    for switch in plan.switches.values():
        key = f"fabrics.{switch.fabric}.{switch.role}"
        changes.setdefault(f"{key}.names", []).append(switch.name)
        changes[f"{key}.count"] = None
    return edited(spec, changes)


@pytest.mark.parametrize(
    "spec",
    [
        LAB,
        CAMPUS,
        fabric(4, speed="100G", nodes_per_group=1, groups_per_pod=2, spine__count=2, core=CORE),
        fabric(2, leaf__os="sonic", spine__os="sonic", cable_length={"hosts": "7ft"}),
    ],
    ids=["lab", "campus", "three tiers", "feet"],
)
def test_the_cable_list_reads_back_as_the_same_links(workspace, report, spec):
    def links(plan):
        return sorted(
            (
                each.fabric,
                (each.a.device_and_port, each.a.position),
                (each.b.device_and_port, each.b.position),
                each.speed,
                each.lanes,
                each.length,
                each.a_address,
            )
            for each in plan.links
        )

    plan = workspace.plan(spec)
    assert len(rows(report() / "cables.csv")) == len(plan.links)
    assert links(workspace.plan(listed(spec, plan))) == links(plan)


def test_parts(workspace):
    parts = {(p.kind, p.item, p.used_in): p.quantity for p in parts_of(workspace.plan(CAMPUS))}
    expected = {
        ("server", "DGX-H100", "train"): 32,
        ("gpu", "A16", "vdi"): 12,  # boards, of four GPUs each
        ("fpga", "U250", "video"): 8,
        ("dpu", "B3220", "train"): 32,
        ("nic", "400G port", "trays"): 72,
        ("cable", "200G, 5 m", "storage"): 68,
        ("breakout", "2 x 200G", "storage"): 34,
        ("license", "vPC", "analysts"): 64,
        ("license", "vWS", "editors"): 8,  # of 12, which take turns
    }
    assert {key: parts[key] for key in expected} == expected


def test_parts_count_cards_in_nic_mode_and_each_tier(workspace):
    spec = edited(LAB, {"dpus.guard": {"model": "B3220", "mode": "nic"}})
    parts = [part[:3] for part in parts_of(workspace.plan(spec)) if part.kind in ("dpu", "switch")]
    assert parts == [("switch", "SN3700", 4), ("switch", "SN3700", 2), ("dpu", "B3220", 2)]


@pytest.mark.parametrize("formula", ["=1+1", "@SUM(A1)", "-2U", "+1", "box;=1"])
@pytest.mark.parametrize(
    "place",
    [
        lambda text: {"catalog.servers": {text: {}}, "nodes.g.model": text},
        lambda text: {"catalog.servers.box.name": text, "nodes.g.model": "box"},
        lambda text: {"catalog.servers.box.maker": text, "nodes.g.model": "box"},
        lambda text: {"racks": {text: {"units": 42}}},
        lambda text: {"nodes.g.racks": text},
        lambda text: {"nodes.g.nics.f.interfaces": [text]},
        lambda text: {"devices.n1.serial": text},
    ],
    ids=["model", "model's own name", "maker", "rack", "undeclared rack", "interface", "serial"],
)
def test_no_formula_reaches_a_spreadsheet(report, place, formula):
    try:
        out = report(edited(fabric(1, nics=1), place(formula)))
    except SpecError as refusal:
        assert formula in refusal.diagnostics[0].message
    else:
        assert not any(formula in path.read_text() for path in out.glob("*.csv"))


@pytest.mark.parametrize(
    ("model", "pools", "hypervisor", "filled"),
    [
        ("T4", {"T4-4Q": 3}, {}, 3 / 4),
        ("T4", {"T4-2Q": 2, "T4-4Q": 3}, {"mixed_sizes": True}, 1),
        ("A100-PCIe-80GB", {"A100D-3-40C": 1, "A100D-1-10C": 2}, {}, 6 / 8),
        ("RTX-PRO-6000", {"DC-1-2Q": 18}, {}, 18 / 48),  # twelve share each MIG instance
        ("L40S", {"whole": 1}, {}, 1),
    ],
)
def test_slots_lie_side_by_side_on_their_gpu(workspace, model, pools, hypervisor, filled):
    named = {
        f"p{n}": (count, whole(model) if kind == "whole" else kind)
        for n, (kind, count) in enumerate(pools.items())
    }
    plan = workspace.plan(desktops(boards(model), hypervisor=hypervisor, **named))
    ((strip,),) = (host.strips for group in gpu_maps(plan, ()) for (host,) in group.hosts)
    assert sorted(slot.holder for slot in strip.slots) == sorted(d.name for d in plan.desktops)
    assert sum(slot.width for slot in strip.slots) == pytest.approx(filled)
    edges = [0, *(x for slot in strip.slots for x in (slot.start, slot.start + slot.width)), 1]
    assert all(left <= right + 1e-9 for left, right in pairwise(edges))


def test_each_window_is_drawn_with_its_own_seats_and_no_more_empty_gpus_than_are_free(workspace):
    plan = workspace.plan(NIGHT)
    drawn = {
        group.window: Counter(
            strip.slots[0].label if strip.slots else "empty"
            for (host,) in group.hosts
            for strip in host.strips
        )
        for group in gpu_maps(plan, capacity_of(plan, workspace.root).uses)
    }
    assert drawn["day"] == {"L40S-8Q": 3, "reserved": 2, "empty": 1}
    assert (drawn["night"]["L40S-48Q"], drawn["night"].total()) == (2, 6)
    assert drawn["night"]["empty"] <= 1


def test_many_racks_fold_but_for_those_that_differ(workspace):
    changes = {"nodes.g.racks": "r[01-20]", "nodes.g.per_rack": 2, "devices.n3.state": "failed"}
    racks = elevations(workspace.plan(edited(infiniband(39), changes)))
    assert [(alike[0].name, len(alike), alike[0].power.used) for alike in racks] == [
        ("r01", 18, 20400),
        ("r02", 1, 20400),
        ("r20", 1, 10200),
    ]


def test_the_night_is_drawn_on_both_sides_of_midnight(workspace):
    online, offline = schedules(workspace.plan(PIPELINE))
    assert online.day == [("night", 0, 480), ("day", 480, 1200), ("night", 1200, 1440)]
    assert [(each.queue.name, each.shares) for each in online.charts[0].stacked] == [
        ("inference", {"day": 28, "night": 8}),
        ("training", {"day": 12, "night": 32}),
    ]
    assert (offline.day, offline.charts[0].stacked) == ([], [])


def test_errors_write_nothing(workspace, report):
    with pytest.raises(SpecError):
        report(edited(LAB, {"desktop_pools.office.count": 999}))
    assert not (workspace.folder / "out").exists()


def test_a_report_replaces_only_an_earlier_report(workspace, report):
    report(LAB)
    notes = workspace.write("mine", "out/notes.txt")
    assert len(rows(report(fabric(1)) / "cables.csv")) == len(workspace.plan().links)
    assert notes.read_text() == "mine"

    page = workspace.write("<p>mine</p>", "site/index.html")
    with pytest.raises(UsageError, match="no part of an earlier report"):
        report(out="site")
    assert page.read_text() == "<p>mine</p>"
    with pytest.raises(UsageError, match="cannot write"):
        report(out="site/index.html")


def test_the_cable_list_that_the_spec_reads_is_not_overwritten(workspace, report):
    report(LAB)
    cables = workspace.write(BROWNFIELD_CABLES, "out/cables.csv")
    with pytest.raises(UsageError, match="the spec reads"):
        report(edited(BROWNFIELD, {"fabrics.compute.cables": "out/cables.csv"}))
    assert cables.read_text() == BROWNFIELD_CABLES


def test_the_command_gives_the_same_bytes_from_any_folder(workspace):
    first = workspace.folder / "out"
    write_report(workspace.check(CAMPUS), workspace.root, first)
    done = cli("report", ".", "--out", "again", cwd=workspace.folder)
    assert (
        done.stdout
        == "wrote again: index.html, cables.csv, order.csv, parts.csv and desktops.csv\n"
    )
    for path in first.iterdir():
        assert (workspace.folder / "again" / path.name).read_bytes() == path.read_bytes()


def test_names_that_look_like_values_stay_text_in_the_cable_list(workspace, report):
    changes = {"nodes.g.hosts": "dec[1-2]", "nodes.g.racks": "3-4", "racks": {"3-4": {"units": 42}}}
    spec = edited(fabric(2, nics=1), changes)
    plan = workspace.plan(spec)
    of_hosts = [row for row in rows(report() / "cables.csv") if row["a_rack"]]
    assert [(row["a_device"], row["a_rack"]) for row in of_hosts] == [
        ("'dec1", "'3-4"),
        ("'dec2", "'3-4"),
    ]
    read_back = workspace.plan(listed(spec, plan))
    assert {link.a.device_and_port for link in read_back.links} == {
        link.a.device_and_port for link in plan.links
    }


def test_names_that_look_like_values_stay_text_in_the_list_of_desktops(report):
    changes = {
        "desktop_pools.p.count": None,
        "desktop_pools.p.names": ["may1"],
        "desktops.may1.user": "00123",
    }
    (row,) = rows(report(edited(desktops(p=(1, None)), changes)) / "desktops.csv")
    assert (row["name"], row["pool"], row["user"]) == ("'may1", "p", "'00123")


def test_the_page_lists_a_schedulers_accounts_under_their_parents(report):
    accounts = {
        "science": {"scheduler": "s", "share": "70%"},
        "arts": {"scheduler": "s"},
        "physics": {"scheduler": "s", "parent": "science", "limit": {"gpu": 2}, "users": "ada"},
    }
    page = (report(edited(SLURM, {"accounts": accounts})) / "index.html").read_text()
    table = page.partition('<table class="list accounts">')[2].partition("</table>")[0]
    assert " ".join(re.sub("<.*?>", " ", table).split()) == (
        "Account Fair share Limit Users arts 1% - - science 70% - - physics 1% 2 GPUs ada"
    ).replace("-", "\N{EN DASH}")
