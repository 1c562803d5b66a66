"""A spec as it was at a Git revision."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hetero_iac.diagnostics import UsageError, quoted
from hetero_iac.spec.assembly import Assembly

# The empty one is for links to folders.
_SUFFIXES = {".yaml", ".yml", ".json", ".csv", ".tsv", ".txt", ".lock", ""}


class Checkout(NamedTuple):
    folder: Path | None
    """The folder that stands for the repository."""
    root: Path | None
    """The root file, or None if the spec did not exist then."""


@contextmanager
def checked_out(root: Path, revision: str) -> Iterator[Checkout]:
    """Copies the files that a spec can be made of. The repository and its index are only read."""
    root = root.parent.resolve() / root.name
    # In a hook these name the repository relative to a folder that we may not be in.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}

    def git(folder: Path, *words: str, given: str | None = None, fault: str = "") -> str:
        try:
            done = subprocess.run(
                ["git", "-C", str(folder), *words],
                input=os.fsencode(given or ""),
                env=environment,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise UsageError(f"--base needs git: {error.strerror}") from None
        if done.returncode:
            raise UsageError(fault or f"git: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    top = Path(git(root.parent, "rev-parse", "--show-toplevel"))
    unknown = f"git knows no revision {quoted(revision)}; in a shallow clone, fetch it first"
    commit = git(top, "rev-parse", "--verify", "--end-of-options", revision, fault=unknown)
    suffixes = _SUFFIXES | {path.suffix for path in Assembly(root).files}
    with TemporaryDirectory(prefix="hetero-iac-") as scratch:
        environment["GIT_INDEX_FILE"] = f"{scratch}/index"
        folder = Path(scratch, "tree")
        git(top, "read-tree", "--no-sparse-checkout", commit, fault=unknown)
        names = git(top, "ls-files", "-z").split("\0")
        wanted = "".join(f"{name}\0" for name in names if name and Path(name).suffix in suffixes)
        git(top, "checkout-index", f"--prefix={folder}/", "-z", "--stdin", given=wanted)
        old_root = folder / root.relative_to(top)
        yield Checkout(folder, old_root if old_root.is_file() else None)
