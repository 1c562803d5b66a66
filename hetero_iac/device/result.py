"""The one result that every run of the program gives, whoever started it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .errors import PendingError


@dataclass
class Result:
    changes: list[str] = field(default_factory=list)
    """What was changed. In check mode, everything that differs from the plan."""
    failures: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    """What waits for the operator, and so was left undone."""
    restart_reasons: dict[str, str] = field(default_factory=dict)
    """Each reason for a restart, with the kind that it needs: reboot or power-cycle."""
    restart: str | None = None
    """The kind of restart that is needed and approved, and that the controller is to make now."""
    unconfirmed: bool = False
    """True if a switch undoes its change unless the controller logs in afresh and confirms it."""
    waits_for_host: bool = False
    """True if a DPU has stopped early, because its host has to install another image on it."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the run found out that a later run on another machine, or the user, needs."""
    file_diffs: list[dict[str, str]] = field(default_factory=list)

    @property
    def succeeded(self) -> bool:
        return not self.failures and not self.pending

    def add_error(self, error: Exception, subject: str = "") -> None:
        messages = self.pending if isinstance(error, PendingError) else self.failures
        message = f"{subject}: {error}" if subject else str(error)
        if message not in messages:
            messages.append(message)
