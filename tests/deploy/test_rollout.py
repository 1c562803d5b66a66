"""Waves, canaries, and the settings that steer them."""

import json
from collections import defaultdict

import pytest

from hetero_iac.deploy import ApplyError
from hetero_iac.deploy.canaries import Canaries
from hetero_iac.deploy.outcomes import Outcome
from hetero_iac.deploy.parts import select
from hetero_iac.deploy.stack import Settings
from hetero_iac.plan.fabric.waves import switch_waves
from tests.support.specs import BROWNFIELD, BROWNFIELD_CABLES, LAB, fabric
from tests.support.workspace import edited, example

CORE = {"model": "SN3700", "os": "frr", "count": 4}
SHAPES = {
    "lab": LAB,
    "campus": example("campus.yaml"),
    "cable list": BROWNFIELD,
    "three rails": fabric(9, 3, nodes_per_group=4, spine__count=3),
    "three tiers": fabric(12, nodes_per_group=3, groups_per_pod=2, spine__count=2, core=CORE),
    "drained and failed": edited(
        fabric(8, nodes_per_group=4, spine__count=4),
        {"devices.f-spine-02.state": "maintenance", "devices.f-spine-04.state": "failed"},
    ),
}


@pytest.mark.parametrize("spec", SHAPES.values(), ids=SHAPES)
def test_no_wave_takes_all_the_working_switches_above_a_device(workspace, spec):
    workspace.write(BROWNFIELD_CABLES, "cables.csv")
    plan = workspace.plan(spec)
    waves, above = switch_waves(plan), defaultdict(set)
    for link in plan.links:
        if "state" not in plan.switches[link.b.device].pins:
            above[link.nic.host if link.nic else link.a.device, link.fabric].add(link.b.device)
    assert {len({waves[name] for name in team}) for team in above.values() if len(team) > 1} == {2}


def rollout(canaries, kinds, **failures):
    runs = []

    def run(hosts):
        runs.append(hosts)
        return {
            name: Outcome(None, failures.get(name), untouched=failures.get(name) == "unreachable")
            for name in hosts
        }

    outcomes = canaries.run(run, kinds)
    return runs, {name: each.failure for name, each in outcomes.items() if each.failure}


KINDS = {"a1": "a", "a2": "a", "a3": "a", "a4": "a", "b1": "b", "b2": "b", "free": None}


def test_one_of_each_kind_goes_first_and_only_once():
    canaries = Canaries()
    assert rollout(canaries, KINDS) == ([["a1", "b1"], ["a2", "a3", "a4", "b2", "free"]], {})
    assert rollout(canaries, {"a5": "a", "a6": "a"})[0] == [["a5", "a6"]]


def test_a_failed_canary_stops_its_kind_in_later_batches_too():
    canaries, stopped = Canaries(), "left as it was, since the canary b1 failed"
    runs, failures = rollout(canaries, KINDS, b1="broken")
    assert (runs[1], failures) == (["a2", "a3", "a4", "free"], {"b1": "broken", "b2": stopped})
    assert rollout(canaries, {"b3": "b"}) == ([], {"b3": stopped})


def test_an_unreachable_canary_is_replaced():
    runs, failures = rollout(Canaries(), KINDS, a1="unreachable")
    assert (runs, list(failures)) == ([["a1", "b1"], ["a2", "a3"], ["a4", "b2", "free"]], ["a1"])


@pytest.mark.parametrize(
    "text",
    ["reboot:n[1,2], Stop:ada", "reboot:n1 reboot:n2 stop:ada", '["reboot:n[1-2]","stop:ada"]'],
)
def test_approvals_are_read_however_they_are_written(text):
    assert Settings.read({"approve": text}).approve == ("reboot:n1", "reboot:n2", "stop:ada")


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("approve", "true"),
        ("approve", "reboot:*"),
        ("approve", '{"reboot": "n1"}'),
        ("part", "rack:a"),
        ("bgp_timeout", "{{ 1 }}"),
        ("rollback_after", "0"),
        ("keep_sessions", "maybe"),
        ("workers", "-oProxyCommand=x"),
    ],
)
def test_a_bad_setting_is_named(key, text):
    with pytest.raises(ApplyError, match=f"hetero:{key}"):
        Settings.read({key: text})


def test_parts_hold_every_resource_once(workspace):
    waves = json.loads(workspace.build(LAB)["pulumi/resources.json"])["waves"]

    def names(*part):
        chosen = select(waves, part).values()
        return [(each["type"], each["name"]) for wave in chosen for each in wave]

    parts = (
        "fabric:compute",
        "nodes:train",
        "hosts:gpu3",
        "hosts:gpu4",
        "nodes:vdi",
        "scheduler:batch",
    )
    assert sorted(name for part in parts for name in names(part)) == sorted(names())
    assert [name for _, name in names("hosts:gpu3", "hosts:gpu9")] == ["gpu3-dpu", "gpu3"]
    with pytest.raises(ApplyError, match='did you mean "nodes:train"'):
        names("nodes:trian")
    with pytest.raises(ApplyError, match="gpuu3"):
        names("hosts:gpu1", "hosts:gpuu3")
