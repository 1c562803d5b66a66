"""The order in which switches change, so that each wave leaves a whole fabric working."""

from collections import defaultdict
from itertools import chain, count

from hetero_iac.plan.model import Plan
from hetero_iac.spec.estate import State


def switch_waves(plan: Plan) -> dict[str, int]:
    """Gives each switch's wave, from 0. No wave has all the switches above any one device."""
    teams_of: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    for team in _teams(plan):
        for name in team:
            teams_of[name].append(team)
    waves: dict[str, int] = {}
    for name in sorted(plan.switches):
        others = [
            [waves.get(member) for member in team if member != name] for team in teams_of[name]
        ]
        barred = {team_waves[0] for team_waves in others if len(set(team_waves)) == 1}
        load = [sum(team_waves.count(wave) for team_waves in others) for wave in (0, 1)]
        preferred = (1, 0) if load[1] < load[0] else (0, 1)
        waves[name] = next(w for w in chain(preferred, count(2)) if w not in barred)
    return waves


def _teams(plan: Plan) -> list[tuple[str, ...]]:
    """Switches that stand in for each other: a node's leaves, a leaf's spines, a spine's cores."""
    above: dict[tuple[str, str], set[str]] = defaultdict(set)
    failed = {name for name, switch in plan.switches.items() if switch.state is State.FAILED}
    for link in plan.links:
        if link.b.device not in failed and not link.joins_leaves:
            above[link.nic.host if link.nic else link.a.device, link.fabric].add(link.b.device)
    teams = set()
    for members in {frozenset(names) for names in above.values()}:
        # A drained spine carries nothing, so it is no stand-in while two others can be.
        active = [
            member for member in members if plan.switches[member].state is not State.MAINTENANCE
        ]
        teams.add(tuple(sorted(active if len(active) > 1 else members)))
    return sorted(team for team in teams if len(team) > 1)
