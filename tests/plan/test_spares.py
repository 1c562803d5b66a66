"""The proof of spare hosts, against trying every loss."""

from itertools import combinations, product
from random import Random

import pytest

from hetero_iac.plan.desktops.host_capacity import Demand, HostCapacity
from hetero_iac.plan.desktops.packing import pack
from hetero_iac.plan.desktops.spares import Spares, without
from tests.support import shapes
from tests.support.specs import boards, desktops


def mixed_groups(random):
    """Gives a spec of groups whose hosts differ in cores, memory and GPUs, with tiny pools."""
    servers = {
        f"m{n}": {
            "cores": random.choice([2, 4, 8]),
            "memory": f"{random.choice([24, 40, 72])}GiB",
            "gpus": boards(random.choice(["T4", "T4", "A10"]), random.randint(1, 2)),
        }
        for n in range(3)
    }
    nodes = {
        group: {"hosts": f"{group}[1-4]", "model": "m0", "hypervisor": {"spare_hosts": spares}}
        for group, spares in (("a", random.randint(1, 2)), ("b", 1))
    }
    devices = {f"{g}{n}": {"model": random.choice(list(servers))} for g in nodes for n in (1, 2, 3)}
    on_both = {"nodes": ["a", "b"]}
    spec = desktops(soft=(1, None, on_both), gpu=(1, ["T4-8Q", "A10-8Q"], on_both))
    return spec | {"nodes": nodes, "devices": devices, "catalog": {"servers": servers}}


@pytest.mark.parametrize("seed", range(20))
def test_the_verdict_agrees_with_trying_every_loss(workspace, seed):
    random = Random(seed)
    plan = workspace.plan(mixed_groups(random))
    capacities = {name: HostCapacity.of(node) for name, node in plan.nodes.items()}
    choices = (combinations(g.hosts, g.hypervisor.spare_hosts) for g in plan.spec.nodes.values())
    losses = [frozenset(a + b) for a, b in product(*choices)]
    pools = random.choice([["soft", "gpu"], ["soft", "gpu"], ["gpu"]])
    sizes = {pool: (random.choice([4, 8, 16]) << 30, random.choice([2, 4, 8])) for pool in pools}
    # The pools grow until they no longer fit, so that both sides of the limit are tried.
    for count in range(1, 100):
        demands = [Demand(pool, count, *sizes[pool], plan.pools[pool].options) for pool in pools]
        verdict = Spares(plan.nodes.values(), demands).judge(capacities, demands)
        if verdict.breaking_loss is not None:
            break
        survivor = demands
        assert verdict.is_certain
    assert verdict.breaking_loss in losses
    assert pack(without(capacities, verdict.breaking_loss), demands) is None
    for loss in losses if count > 1 else ():
        assert pack(without(capacities, loss), survivor) is not None


def test_a_proof_that_is_too_long_is_not_claimed(workspace):
    def rules(groups):
        checked = workspace.check({"version": 1, "name": "test"} | shapes.lopsided_spares(groups))
        return [finding.rule for finding in checked.diagnostics]

    assert (rules(4), rules(40)) == ([], ["spare-hosts-unproven"])
