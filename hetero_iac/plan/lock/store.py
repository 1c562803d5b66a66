"""The lock on disk, beside its root file."""

from pathlib import Path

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
from hetero_iac.plan.lock.kinds import owners_in
from hetero_iac.plan.lock.records import Lock, Reallocation
from hetero_iac.plan.lock.text import lock_lines, lock_text, read_lock
from hetero_iac.spec.files import MalformedError, read_text
from hetero_iac.spec.roots import lock_path

MAX_MIB = 256


class LockStore:
    def __init__(self, root: Path) -> None:
        self.root, self.path = root, lock_path(root)
        self.lock = Lock()
        """As last read; empty if there is no file."""

    def read(self, reallocation: Reallocation | None) -> list[Diagnostic]:
        text, faults = "", list[Diagnostic]()
        if self.path.exists():
            try:
                text = read_text(self.path, MAX_MIB)
            except MalformedError as error:
                return [error.diagnostic]
            self.lock, faults = read_lock(text, str(self.path), reallocation)
        for name in sorted(reallocation.names) if reallocation and not faults else ():
            if name not in text.split():
                hint = did_you_mean(name, sorted(owners_in(self.lock)))
                raise UsageError(f"the lock has no {quoted(name)}" + (f"; {hint}" if hint else ""))
        return faults

    def write(self, lock: Lock) -> None:
        try:
            replace_file(self.path.resolve(), lock_text(lock).encode())
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None

    def difference(self, lock: Lock) -> str:
        """What writing `lock` would change."""
        old, new = (
            {line for line in lock_lines(each) if not line.startswith("mark ")}
            for each in (self.lock, lock)
        )
        return f"{counted(len(new - old), 'allocation')} added, {len(old - new):,} removed"

    def staleness(self, lock: Lock, *, required: bool) -> list[Diagnostic]:
        hint = f"run `hetero-iac lock {self.root}` and commit {self.path.name}"
        if not self.path.exists():
            message = "the spec has no lock, so nothing keeps its ports and addresses in place"
            missing = Diagnostic("missing-lock", message, Location(str(self.root)), hint=hint)
            return [missing] if required else []
        if lock == self.lock:
            return []
        message = f"the lock is behind the spec: {self.difference(lock)}"
        severity = Severity.ERROR if required else Severity.WARNING
        return [
            Diagnostic("stale-lock", message, Location(str(self.path)), "", hint, severity=severity)
        ]
