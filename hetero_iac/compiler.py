"""The pipeline: load, plan, check; then lock, or render and write."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hetero_iac import rules
from hetero_iac.diagnostics import Diagnostic, Severity, SpecError
from hetero_iac.diagnostics.progress import stage
from hetero_iac.diagnostics.source import Sources
from hetero_iac.plan.lock.records import Lock, Reallocation
from hetero_iac.plan.lock.store import LockStore
from hetero_iac.plan.model import Plan
from hetero_iac.plan.planner import make_plan
from hetero_iac.plan.renames import renames_of
from hetero_iac.spec.loader import load


class Checked(Struct, frozen=True):
    diagnostics: list[Diagnostic]
    draft: Plan | None = None
    """The plan as far as planning got, even if the spec has errors."""

    @property
    def plan(self) -> Plan:
        """Raises SpecError rather than give a plan that has errors."""
        if self.draft is None or _has_errors(self.diagnostics):
            raise SpecError(self.diagnostics)
        return self.draft


def check(root: Path, *, locked: bool = False) -> Checked:
    """With `locked`, a stale or missing lock is an error."""
    store = LockStore(root)
    checked = _check(root, store, None)
    if checked.draft and not _has_errors(checked.diagnostics):
        stale = store.staleness(checked.draft.lock, required=locked)
        return replace(checked, diagnostics=[*checked.diagnostics, *stale])
    return checked


def compile_build(root: Path, out: Path, *, locked: bool = False) -> Checked:
    from hetero_iac.render.build import stream_build  # `validate` starts sooner without these
    from hetero_iac.render.writer import write_build

    checked = check(root, locked=locked)
    write_build(stream_build(checked.plan), out)
    return checked


def write_lock(store: LockStore, reallocation: Reallocation | None = None) -> Checked:
    checked = _check(store.root, store, reallocation)
    with stage("Writing the lock"):
        store.write(checked.plan.lock)
    return checked


def check_over(root: Path, lock: Lock | None, reallocation: Reallocation | None = None) -> Checked:
    """Plans on top of these allocations, in place of the spec's own lock."""
    return _check(root, LockStore(root), reallocation, lock)


def _check(
    root: Path, store: LockStore, reallocation: Reallocation | None, lock: Lock | None = None
) -> Checked:
    """Each stage runs only on a sound result of the one before, so that errors do not cascade."""
    with stage("Reading"):
        loaded = load(root)
        renames = renames_of(loaded.spec) if loaded.spec else None
        diagnostics = [*loaded.diagnostics, *store.read(reallocation, renames)]
    plan = None
    if loaded.spec and not diagnostics:
        with stage("Planning"):
            plan = make_plan(loaded.spec, lock or store.lock, reallocation)
        with stage("Checking"):
            diagnostics = rules.check(plan, loaded.tree)
    printable = map(Sources().without_secrets, diagnostics)
    return Checked(sorted(printable, key=lambda found: (found.location, found.rule)), plan)


def _has_errors(diagnostics: Sequence[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)
