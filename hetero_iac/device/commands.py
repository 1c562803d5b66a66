"""Running commands: on this machine, or through whatever a controller or a test puts in between."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from typing import Callable, Iterator, NamedTuple, Protocol, Sequence

NOT_INSTALLED = 127
TIMED_OUT = 124
_EXTRA_PATH = ("/usr/sbin", "/sbin", "/opt/xilinx/xrt/bin")


class Completed(NamedTuple):
    status: int
    output: str = ""
    errors: str = ""


class Runner(Protocol):
    def __call__(self, words: Sequence[str], stdin: str, timeout: float | None) -> Completed:
        """Run one command without a shell. A command that fails does not raise."""


def run_locally(words: Sequence[str], stdin: str, timeout: float | None) -> Completed:
    path = os.pathsep.join((os.environ.get("PATH", os.defpath), *_EXTRA_PATH))
    try:
        done = subprocess.run(
            words,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            env={**os.environ, "PATH": path, "LC_ALL": "C.UTF-8"},
        )
    except FileNotFoundError:
        return Completed(NOT_INSTALLED, errors=f"{words[0]} is not installed")
    except subprocess.TimeoutExpired:
        return Completed(TIMED_OUT, errors=f"it did not finish in {timeout} s")
    return Completed(done.returncode, done.stdout, done.stderr)


@contextmanager
def temporary_file(text: str, suffix: str = "") -> Iterator[str]:
    """A private file, for a command that takes its input by path."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=suffix) as file:
        file.write(text)
        file.flush()
        yield file.name


def wait_until(condition: Callable[[], object], seconds: float, interval: float = 0.5) -> bool:
    """Poll the condition, at least once. The result is False if the time ran out."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(interval)
    return True
