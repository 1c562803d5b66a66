"""Putting a build on disk: whole or not at all, and never at the cost of someone else's files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hetero_iac.diagnostics import UsageError
from hetero_iac.diagnostics.progress import stage, tracked
from hetero_iac.disk import exclusive
from hetero_iac.render.formats import Files

MANIFEST = ".hetero-iac-build"
_NEW, _OLD = "new", "old"


@stage("Writing")
def write_build(files: Files, out: Path) -> None:
    try:
        _replace(files, out.resolve(), out)
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}") from None


def write_files(files: Files, folder: Path) -> None:
    """Writes through descriptors, as `pathlib` and buffered files cost more than the writing."""
    folder.mkdir(parents=True, exist_ok=True)
    root = os.open(folder, os.O_RDONLY)
    try:
        for parent in _folders(files):
            with suppress(FileExistsError):
                os.mkdir(parent, dir_fd=root)
        for name, text in tracked(files.items()):
            _write(root, name, text)
    finally:
        os.close(root)


def _folders(files: Files) -> list[str]:
    """The folders that the files need, each after its parent."""
    found: set[str] = set()
    for name in files:
        while (name := name.rpartition("/")[0]) and name not in found:
            found.add(name)
    return sorted(found)


def _write(root: int, name: str, text: str) -> None:
    file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666, dir_fd=root)
    try:
        rest = text.encode()
        while rest:
            rest = rest[os.write(file, rest) :]
        if text.startswith("#!"):
            os.fchmod(file, 0o755)
    finally:
        os.close(file)


def _replace(files: Files, out: Path, as_given: Path) -> None:
    if Path.cwd().is_relative_to(out):
        raise UsageError(f"a build replaces {as_given} whole, so run this from outside it")
    out.parent.mkdir(parents=True, exist_ok=True)
    scratch = out.with_name(f".{out.name}.hetero-iac-draft")
    with exclusive(out.with_name(f".{out.name}.hetero-iac-busy")):
        _clear(scratch, out)  # of a run that was killed
        if _has_entries(out) and not (out / MANIFEST).is_file():
            raise UsageError(f"{as_given} holds files that are not a build; choose an empty folder")
        try:
            _swap(files, scratch, out)
        finally:
            _clear(scratch, out)


def _swap(files: Files, scratch: Path, out: Path) -> None:
    scratch.mkdir(0o700)
    new = scratch / _NEW
    write_files(files | {MANIFEST: "".join(f"{name}\n" for name in sorted(files))}, new)
    for name in _foreign_entries(out):
        _carry_over(out / name, new / name)
    if out.exists():
        shutil.copymode(out, new)
        out.rename(scratch / _OLD)
    new.rename(out)


def _clear(scratch: Path, out: Path) -> None:
    """A swap that stopped halfway is undone first, since the old build holds others' files."""
    if (scratch / _OLD).exists() and (scratch / _NEW).exists():
        if _has_entries(out):
            raise UsageError(
                f"an interrupted compile left the previous build at {scratch / _OLD}; "
                f"move what you need from there to {out}, and remove {scratch}"
            )
        (scratch / _OLD).rename(out)
    if scratch.exists():
        shutil.rmtree(scratch)


def _has_entries(folder: Path) -> bool:
    return folder.exists() and any(folder.iterdir())


def _foreign_entries(out: Path) -> Iterator[str]:
    """What others have put into the previous build: stack settings, state, a .git folder."""
    if not (out / MANIFEST).is_file():
        return
    ours = {MANIFEST, *(out / MANIFEST).read_text(encoding="utf-8").splitlines()}
    for folder, folders, names in os.walk(out):
        if "__pycache__" in folders:
            folders.remove("__pycache__")
        prefix = f"{folder}/".removeprefix(f"{out}/")
        links = [name for name in folders if Path(folder, name).is_symlink()]
        yield from (prefix + name for name in names + links if prefix + name not in ours)
        if prefix and not folders and not names:
            yield prefix


def _carry_over(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        target.mkdir(parents=True, exist_ok=True)
    elif target.exists():
        raise UsageError(f"the build would overwrite {source}, which it did not write")
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target, follow_symlinks=False)
