from datetime import date

import pytest

from hetero_iac.rules import RULES
from hetero_iac.rules.waivers import Waivers
from hetero_iac.spec.loader import load
from tests.support.specs import BROWNFIELD, BROWNFIELD_CABLES, fabric
from tests.support.workspace import edited

# Four findings at one place, which are folded into one.
HOT = edited(
    fabric(4, spine__count=2, transport="ethernet"),
    {"nodes.g.racks": "r[1-4]", "nodes.g.power": "9kW", "racks.r[1-4]": {"power": "5kW"}}
    | {"racks.net": {}, "devices.f-leaf-0[1-2].rack": "net", "devices.f-spine-0[1-2].rack": "net"},
)
POWER = "rack-power-exceeded"


def waiving(spec, rule, **keys):
    return spec | {"waivers": [{"rule": rule, "reason": "measured", **keys}]}


def found(workspace, spec):
    return [(each.rule, each.severity) for each in workspace.check(spec).diagnostics]


@pytest.mark.parametrize("target", [None, "r[1-4]", "R1, r2, r3, r4", "g", "nodes.g", "racks"])
def test_a_waiver_accepts_the_findings_of_its_target(workspace, target):
    assert found(workspace, HOT) == [(POWER, "error")]
    assert found(workspace, waiving(HOT, "Rack power_exceeded", target=target)) == []


def test_a_waiver_leaves_the_others_of_a_folded_finding(workspace):
    error = workspace.error(waiving(HOT, POWER, target=["r1", "r2", "r4"]))
    assert (error.message[:7], error.notes) == ("rack r3", ())


@pytest.mark.parametrize(
    ("target", "left"), [("gpu2", 0), ("train", 0), ("compute", 0), ("gpu1", 2), ("rail", 2)]
)
def test_a_target_is_a_device_or_its_group_but_not_any_word(workspace, target, left):
    crossed = BROWNFIELD_CABLES.replace("gpu2,ens1np0,leaf1", "gpu2,ens2np0,leaf1")
    workspace.write(crossed.replace("gpu2,ens2np0,leaf2", "gpu2,ens1np0,leaf2"), "cables.csv")
    assert len(workspace.errors(waiving(BROWNFIELD, "nic-on-wrong-rail", target=target))) == left


def test_an_unused_waiver_says_what_would_match(workspace):
    *_, unused = workspace.check(waiving(HOT, POWER, target="r9")).diagnostics
    assert (unused.rule, unused.path) == ("unused-waiver", "waivers.0.target")
    assert unused.hint.startswith("remove it, or match the one that is left with r1, g, nodes.g")


def test_an_expired_waiver_accepts_nothing(workspace):
    assert found(workspace, waiving(HOT, POWER, until="2001-01-31")) == [
        (POWER, "error"),
        ("expired-waiver", "warning"),
    ]


def test_a_waiver_holds_on_its_last_day(workspace):
    plan = workspace.check(waiving(HOT, POWER, until="2001-01-31")).draft
    finding = next(RULES[POWER].check(plan, None))
    accepted = [
        Waivers(plan, load(workspace.root).tree, day).accept(RULES[POWER], finding)
        for day in (date(2001, 1, 31), date(2001, 2, 1))
    ]
    assert accepted == [True, False]


def test_what_cannot_be_planned_cannot_be_waived(workspace):
    spec = fabric(2, spine__count=2, transport="ethernet", addresses__hosts="198.19.0.0/31")
    spec = waiving(spec, "pool-too-small")
    assert found(workspace, spec) == [("pool-too-small", "error"), ("cannot-be-waived", "error")]


@pytest.mark.parametrize(
    ("keys", "rule", "hint"),
    [
        ({"rule": "rack-power"}, "unknown-name", POWER),
        ({"until": "01/02/2030"}, "invalid-value", "2030-01-31"),
        ({"reason": " "}, "invalid-value", "reviewer"),
    ],
)
def test_a_faulty_waiver_is_an_error(workspace, keys, rule, hint):
    error = workspace.error(fabric(2) | {"waivers": [{"rule": POWER, "reason": "x"} | keys]})
    assert (error.rule, error.path) == (rule, f"waivers.0.{next(iter(keys))}")
    assert hint in error.hint


def test_the_waivers_of_included_files_add_up(workspace):
    workspace.write(waiving({}, POWER, target="r[1-2]"), "part.yaml")
    workspace.write("waivers:", "none.yaml")
    spec = waiving(HOT, POWER, target="r[3-4]") | {"include": ["part.yaml", "none.yaml"]}
    assert found(workspace, spec) == []
