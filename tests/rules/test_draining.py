"""What a drain cannot take off a switch."""

import pytest

from tests.support.specs import fabric, group
from tests.support.workspace import edited

TWO_TIERS = fabric(2, spine__count=2)
CORE = {"model": "SN3700", "os": "frr", "count": 4}
TWO_PODS = fabric(2, nodes_per_group=1, groups_per_pod=1, spine__count=2, core=CORE)
ONE_POD = edited(TWO_PODS, {"nodes.g.hosts": "n1"})
DRAINED, FAILED = {"state": "maintenance"}, {"state": "failed"}


def findings(workspace, rule, spec, devices):
    checked = workspace.check(spec | {"devices": devices})
    assert checked.plan
    return [finding for finding in checked.diagnostics if finding.rule == rule]


@pytest.mark.parametrize(
    ("spec", "devices", "words"),
    [
        (TWO_TIERS, {"f-spine-01": DRAINED}, None),
        (
            TWO_TIERS,
            {"f-spine-0[1-2]": DRAINED},
            ("spine", "2 leaves", "f-spine-01 and f-spine-02"),
        ),
        (
            TWO_TIERS,
            {"f-spine-01": DRAINED, "f-spine-02": FAILED},
            ("spine", "2 leaves", "f-spine-01"),
        ),
        (
            fabric(1, nodes_per_group=2, spine__count=2),
            {"f-spine-01": DRAINED, "f-spine-02": {"failed_ports": "swp1"}},
            ("spine", "1 leaf", "f-spine-01"),
        ),
        (TWO_PODS, {"f-spine-0[1,3]": DRAINED}, None),
        (TWO_PODS, {"f-spine-0[3-4]": DRAINED}, ("spine", "2 leaves", "f-spine-03 and f-spine-04")),
        (TWO_PODS, {"f-core-0[1-3]": DRAINED}, None),
        (
            TWO_PODS,
            {"f-core-0[1-2]": DRAINED, "f-spine-02": DRAINED},
            ("spine or core", "2 leaves", "f-core-01, f-core-02 and f-spine-02"),
        ),
        (ONE_POD, {"f-core-0[1-4]": DRAINED}, None),
    ],
)
def test_a_leaf_needs_one_way_up_that_is_not_drained(workspace, spec, devices, words):
    found = findings(workspace, "every-spine-drained", spec, devices)
    message = "no {} is left to take the traffic of {}, so it still crosses {}"
    assert [finding.message for finding in found] == ([message.format(*words)] if words else [])


def test_a_drained_leaf_names_the_addresses_that_go_with_it(workspace):
    spec = edited(fabric(3, spine__count=2), {"nodes.single": group("s1", nics=1)})
    devices = {"f-leaf-01": DRAINED, "n3": FAILED}
    (finding,) = findings(workspace, "drained-leaf-has-hosts", spec, devices)
    assert (finding.message, *finding.notes) == (
        "f-leaf-01 is drained, but 3 addresses of n[1-2],s1 will go down with it",
        "addresses: n1 eth0 198.19.0.1, n2 eth0 198.19.0.5 and s1 eth0 198.19.0.13",
        "with no other way into f: s1",
    )
