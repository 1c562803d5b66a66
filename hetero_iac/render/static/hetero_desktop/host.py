"""What every command works with: the plan for this host, other programs, and a list of changes."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path("/etc/hetero-iac/desktops")
EMULATED = Path("/etc/hetero-iac/emulated")
"""The lab, which has neither KVM nor GPUs, makes this file."""


class HostError(Exception):
    pass


class Host:
    def __init__(self, check: bool) -> None:
        self.check = check
        self.emulated = EMULATED.exists()

    @property
    def index(self) -> dict[str, Any]:
        return dict(read_json(FOLDER / "desktops.json"))

    def require_approval_to_stop(self, desktops: list[str]) -> None:
        """Each by its name, or all by the host's."""
        path, machine = os.environ.get("HETERO_APPROVED"), os.environ.get("HETERO_MACHINE")
        approved = Path(path).read_text().split() if path else []
        waiting = [name for name in desktops if f"stop:{name}" not in approved]
        if waiting and not self.check and f"stop:{machine}" not in approved:
            raise HostError(
                f"pending: shut the desktops down that are to leave this host, or approve "
                f"stop:{machine} for all, or stop:NAME for each: {', '.join(waiting)}"
            )

    def doing(self, change: str) -> bool:
        """Report a change. False in check mode, when it is not to be made."""
        print(f"changed: {change}", flush=True)
        return not self.check


def run(*command: object, stdin: bytes = b"") -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise HostError(f"{words[0]} is not installed") from None
    if done.returncode:
        reason = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        raise HostError(f"{Path(words[0]).name}: {reason}")
    return done.stdout.decode(errors="replace")


def succeeds(*command: object) -> bool:
    try:
        run(*command)
    except HostError:
        return False
    return True


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.5)
    return True


def read_json(path: Path) -> Any:
    return json.loads(path.read_text()) if path.exists() else {}


def write_json(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value, indent=2, sort_keys=True))
    draft.replace(path)
