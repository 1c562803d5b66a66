"""Which hosts new desktops go to."""

from collections import Counter

import pytest

from tests.support.specs import boards, desktops
from tests.support.workspace import edited

PACK = {"placement": "pack"}


def load(plan):
    return Counter(desktop.host for desktop in plan.desktops)


@pytest.mark.parametrize("profile", ["L40S-4Q", None])
def test_desktops_are_spread_unless_the_hosts_say_pack(workspace, profile):
    spec = desktops(boards("L40S", 2), 4, p=(20, profile))
    assert load(workspace.plan(spec)) == {"h1": 5, "h2": 5, "h3": 5, "h4": 5}
    assert load(workspace.plan(edited(spec, {"nodes.h.hypervisor": PACK}))) == {"h1": 20}


def test_spreading_gives_way_where_only_whole_gpus_fit(workspace):
    plan = workspace.plan(desktops(boards("L40S"), 2, a=(2, "L40S-24Q"), b=(12, "L40S-4Q")))
    assert sorted(load(plan).values()) == [2, 12]


def test_another_placement_moves_nothing_that_is_locked(workspace):
    spec = desktops(boards("L40S", 2), 2, hypervisor=PACK, p=(6, "L40S-4Q"))
    workspace.lock(spec)
    plan = workspace.lock(edited(spec, {"nodes.h.hypervisor": {}, "desktop_pools.p.count": 8}))
    assert load(plan) == {"h1": 6, "h2": 2}
