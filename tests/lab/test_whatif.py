"""`whatif` against real FRR: devices lose their links, and pings say who is cut off."""

import json
from itertools import combinations

import pytest

from tests.support.lab import cli, eventually, running_lab
from tests.support.specs import fabric

pytestmark = [pytest.mark.lab, pytest.mark.slow]

CORE = {"model": "SN3700", "os": "frr", "count": 2}


def predicted(lab, failed):
    """The pairs of working nodes that reach each other, and the nodes that are cut off."""
    options = [word for name in failed for word in ("--fail", name)]
    losses = json.loads(cli("whatif", lab.spec, *options, "--format", "json").stdout)
    (loss,) = losses["fabrics"]
    working = sorted({host for host, _ in lab.nics()} - set(failed))
    parts = loss["parts"] or [[host for host in working if host not in loss["isolated"]]]
    apart = {frozenset((a, b)) for ones, others in loss["apart"] for a in ones for b in others}
    pairs = {frozenset(pair) for part in parts for pair in combinations(part, 2)}
    return pairs - apart, losses["isolated"]


def pinged(lab, nics, failed):
    """The pairs of working nodes between any of whose NICs a ping returns."""
    pairs = set()
    for host in {host for host, _ in nics} - set(failed):
        pings = [
            f"ping -c1 -W1 -I {source} {target} >/dev/null 2>&1 && echo {other} &"
            for (owner, _), source in nics.items()
            for (other, _), target in nics.items()
            if owner == host and other > host
        ]
        answers = lab.on(host, "sh", "-c", "\n".join((*pings, "wait"))).stdout.split()
        pairs |= {frozenset((host, other)) for other in answers}
    return pairs


def set_links(lab, plan, devices, state):
    for device in devices:
        for link in plan.links_of(device):
            lab.on(device, "ip", "link", "set", link.end_at(device).port, state)


@pytest.mark.parametrize(
    ("spec", "scenarios"),
    [
        pytest.param(
            fabric(3, nodes_per_group=2, spine__count=2),
            {
                "f-spine-01": [],
                "f-spine-01 f-spine-02": ["n3"],
                "f-leaf-01 f-leaf-04": [],  # what is left of each node is on another rail
                "f-leaf-01 f-leaf-02": ["n1", "n2"],
            },
            id="two rails",
        ),
        pytest.param(
            fabric(3, nics=1, nodes_per_group=1, groups_per_pod=2, spine__count=2, core=CORE),
            {
                "f-core-01 f-spine-01": [],
                "f-core-01 f-core-02": ["n3"],
                "f-spine-01 f-spine-04": ["n3"],  # the pods are left on different core groups
                "f-spine-01 f-spine-02": ["n1", "n2", "n3"],
            },
            id="three tiers",
        ),
    ],
)
def test_predictions_agree_with_pings(tmp_path, spec, scenarios):
    with running_lab(tmp_path, spec) as lab:
        lab.playbook()
        plan, nics = lab.workspace.plan(), lab.nics()

        def settles_at(pairs, failed=()):
            # Twice running, so that a moment of convergence does not pass for the outcome.
            return eventually(lambda: all(pinged(lab, nics, failed) == pairs for _ in range(2)))

        everyone = set(map(frozenset, combinations(plan.nodes, 2)))
        for names, cut_off in scenarios.items():
            assert settles_at(everyone), f"before {names}"
            failed = names.split()
            pairs, isolated = predicted(lab, failed)
            assert isolated == cut_off, names
            set_links(lab, plan, failed, "down")
            assert settles_at(pairs, failed), (names, pinged(lab, nics, failed))
            set_links(lab, plan, failed, "up")
