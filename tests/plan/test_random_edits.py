"""Under random edits, renames and merges, an accepted lock has moved nothing that stays."""

from random import Random

import pytest

from hetero_iac.diagnostics import SpecError
from tests.plan.random_estate import GROWTH, RENAMES, REWORDING, SHRINKING, RandomEstate

SEEDS = range(24)
NO_ROOM = {
    "locked-must-move",
    "vgpu-does-not-fit",
    "desktops-do-not-fit",
    "desktops-held-in-place",
    "no-seat-in-service",
}


class History:
    """Edits an estate, and locks it after each edit. A refused edit is undone."""

    def __init__(self, workspace, estate):
        self.workspace, self.estate = workspace, estate
        self.lock_file = workspace.folder / "hetero-iac.lock"
        self.plan = workspace.lock(estate.spec)
        self.allocations = estate.allocations(self.plan)

    def try_lock(self, estate):
        """Gives the errors, if the estate is refused."""
        try:
            plan = self.workspace.lock(estate.spec)
        except SpecError as refusal:
            return [finding for finding in refusal.diagnostics if finding.severity == "error"]
        allocations = estate.allocations(plan)
        staying = allocations.keys() & self.allocations.keys()
        assert [key for key in staying if allocations[key] != self.allocations[key]] == []
        assert self.workspace.check(locked=True).plan.lock == plan.lock
        self.estate, self.plan, self.allocations = estate, plan, allocations
        return []

    def edit(self, edit):
        estate, before = self.estate.fork(self.estate.branch), self.allocations
        outcome = getattr(estate, edit)(*[self.plan] if edit == "list_the_cables" else [])
        if edit in RENAMES:
            holder, old_name = outcome
            errors = self.workspace.errors(estate.spec)
            assert any(f"`renamed_from: {old_name}`" in error.hint for error in errors)
            holder["renamed_from"] = old_name
        rules = {error.rule for error in self.try_lock(estate)}
        if edit in RENAMES + REWORDING:
            assert (rules, self.allocations) == (set(), before)
        assert rules <= (NO_ROOM if edit in GROWTH else set())


@pytest.mark.parametrize("seed", SEEDS)
def test_an_edit_moves_nothing_or_is_refused(workspace, seed):
    random = Random(seed)
    estate = RandomEstate(random)
    if seed % 2:  # a list that has never been locked splits its cages the least
        estate.list_the_cables(workspace.plan(estate.spec))
    history = History(workspace, estate)
    edits = [*GROWTH, *SHRINKING, *REWORDING, *RENAMES, "add_pool", "add_spine", "list_the_cables"]
    for edit in random.sample(edits, 10):
        history.edit(edit)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_merge_keeps_what_both_branches_locked_or_is_refused(workspace, seed):
    random = Random(seed)
    base = History(workspace, RandomEstate(random))
    base.edit("grow_pool")
    base_text, lines, allocations = base.lock_file.read_text(), set(), []
    edits = random.sample(["add_node", "add_pool", "add_pool", *RENAMES], 2)
    edits.sort(key=lambda edit: edit not in RENAMES)  # so that a rename finds the same host again
    merged = base.estate.fork("")
    for branch, edit in zip("ab", edits, strict=True):
        base.lock_file.write_text(base_text)
        history = History(workspace, base.estate.fork(branch))
        state = random.getstate()
        history.edit(edit)
        if history.plan.lock == base.plan.lock:
            continue  # the edit was refused
        lines |= set(base.lock_file.read_text().splitlines()[2:])
        allocations.append(history.allocations)
        # The same edit, with the same random choices, goes into the merged spec.
        random.setstate(state)
        merged.branch, merged.made = branch, base.estate.made
        if renamed := getattr(merged, edit)():
            holder, old_name = renamed
            holder["renamed_from"] = old_name
    base.lock_file.write_text("\n".join(["version 1", *sorted(lines)]))
    errors = base.try_lock(merged)
    assert {error.rule for error in errors} <= (
        NO_ROOM | {"persistent-desktop-cannot-move"} if edits[0] == edits[1] else set()
    )
    for of_branch in () if errors else allocations:
        assert of_branch.items() <= base.allocations.items()
