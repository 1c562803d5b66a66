"""Writing files so that a second run, a full disk or a kill leaves nothing in the way."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def exclusive(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that no other run has, which is gone afterwards.

    The kernel drops the lock of a killed run, so the next one takes over the file that it left.
    """
    while True:
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, mode), "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not _still_at(file, path):  # the run that we waited for has removed or renamed it
                continue
            try:
                yield file
            finally:
                if _still_at(file, path):
                    path.unlink()
            return


def replace_file(target: Path, content: bytes, mode: int = 0o666) -> None:
    """Leaves the whole of either the old content or the new."""
    draft = target.with_name(f".{target.name}.draft")
    with exclusive(draft, mode) as file:
        file.truncate()
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        draft.replace(target)


def _still_at(file: BinaryIO, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(file.fileno()), path.lstat())
    return False
