"""The lock on disk, beside its root file."""

from pathlib import Path

from msgspec.structs import replace

from hetero_iac.diagnostics import (
    Diagnostic,
    Location,
    Severity,
    UsageError,
    counted,
    did_you_mean,
    quoted,
)
from hetero_iac.disk import replace_file
from hetero_iac.plan.lock.records import Lock, Reallocation, Renames
from hetero_iac.plan.lock.tables import owners_in
from hetero_iac.plan.lock.text import lock_lines, lock_text, read_lock
from hetero_iac.spec.files import MalformedError, read_text
from hetero_iac.spec.roots import lock_path

MAX_MIB = 256


class LockStore:
    def __init__(self, root: Path) -> None:
        self.root, self.path = root, lock_path(root)
        self.lock = Lock()
        """The lock as last read, under the new names. It is empty if there is no file."""
        self._has_old_names = False

    def read(
        self, reallocation: Reallocation | None, renames: Renames | None = None
    ) -> list[Diagnostic]:
        text, faults = "", list[Diagnostic]()
        if self.path.exists():
            try:
                text = read_text(self.path, MAX_MIB)
            except MalformedError as error:
                return [error.diagnostic]
            reading = read_lock(text, str(self.path), reallocation, renames)
            self.lock, faults, self._has_old_names = reading
        for name in sorted(reallocation.names) if reallocation and not faults else ():
            if name not in text.split() and name not in owners_in(self.lock):
                hint = did_you_mean(name, sorted(owners_in(self.lock)))
                raise UsageError(f"the lock has no {quoted(name)}" + (f"; {hint}" if hint else ""))
        return faults

    def write(self, lock: Lock) -> None:
        try:
            text = lock_text(self.lock if self._holds(lock) else lock)
            replace_file(self.path.resolve(), text.encode())
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None

    def difference(self, lock: Lock) -> str:
        """Says what writing `lock` would change."""
        old, new = _allocations(self.lock), _allocations(lock)
        text = f"{counted(len(new - old), 'allocation')} added, {len(old - new):,} removed"
        if lock.estate and (former := self.lock.estate.keys() - lock.estate.keys()):
            text += f", and it is no longer the lock of the estate {min(former)}"
        return f"{text}, and names changed" if self._has_old_names else text

    def _holds(self, lock: Lock) -> bool:
        """Release 0.1 did not record the estate's name, and that alone makes no lock stale."""
        if not self.lock.estate and not any(lock.estate.values()):
            lock = replace(lock, estate={})
        return lock == self.lock

    def staleness(self, lock: Lock, *, required: bool) -> list[Diagnostic]:
        hint = f"run `hetero-iac lock {self.root}` and commit {self.path.name}"
        if not self.path.exists():
            message = "the spec has no lock, so nothing keeps its ports and addresses in place"
            missing = Diagnostic("missing-lock", message, Location(str(self.root)), hint=hint)
            return [missing] if required else []
        if self._holds(lock) and not self._has_old_names:
            return []
        message = f"the lock is behind the spec: {self.difference(lock)}"
        severity = Severity.ERROR if required else Severity.WARNING
        return [
            Diagnostic("stale-lock", message, Location(str(self.path)), "", hint, severity=severity)
        ]


def _allocations(lock: Lock) -> set[str]:
    bookkeeping = ("estate ", "fabric ", "mark ")
    return {line for line in lock_lines(lock) if not line.startswith(bookkeeping)}
