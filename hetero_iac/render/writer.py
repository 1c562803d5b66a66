"""Putting a build on disk: whole or not at all, and never at the cost of someone else's files.

Only what differs from the previous build is written, into a draft beside it. The previous build is
then moved out of sight, takes the differences by renames that can be undone, and is moved back.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate
from pathlib import Path

from hetero_iac.diagnostics import UsageError
from hetero_iac.diagnostics.progress import stage, tracked
from hetero_iac.disk import exclusive
from hetero_iac.render.formats import Files

MANIFEST = ".hetero-iac-build"
_NEW, _OLD, _DISCARDED, _JOURNAL = "new", "old", "discarded", "journal.json"
_CHUNK = 1 << 20

_Stream = Iterable[tuple[str, str]]
"""Each file's path and text."""
_Renames = list[tuple[str, str]]
"""Each has its source and its target, as paths in the draft."""


@stage("Writing")
def write_build(files: Files | _Stream, out: Path) -> None:
    try:
        _replace(files.items() if isinstance(files, dict) else files, out.resolve(), out)
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}") from None


def write_files(files: Files, folder: Path) -> None:
    _write_stream(tracked(files.items()), folder)


def _write_stream(files: _Stream, folder: Path) -> list[str]:
    """Gives the paths. It writes through descriptors, as `pathlib` costs more than the writing."""
    folder.mkdir(parents=True, exist_ok=True)
    root, written, made = os.open(folder, os.O_RDONLY), [], {""}

    def make_parent(name: str) -> None:
        if (parent := name.rpartition("/")[0]) not in made:
            make_parent(parent)
            with suppress(FileExistsError):
                os.mkdir(parent, dir_fd=root)
            made.add(parent)

    try:
        for name, text in files:
            make_parent(name)
            _write(root, name, text)
            written.append(name)
    finally:
        os.close(root)
    return written


def _folders(files: Iterable[str]) -> set[str]:
    """The folders that the files need."""
    found: set[str] = set()
    for name in files:
        while (name := name.rpartition("/")[0]) and name not in found:
            found.add(name)
    return found


def _write(root: int, name: str, text: str) -> None:
    file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666, dir_fd=root)
    try:
        for rest in _chunks(text):
            while rest:
                rest = rest[os.write(file, rest) :]
        if text.startswith("#!"):
            os.fchmod(file, 0o755)
    finally:
        os.close(file)


def _chunks(text: str) -> Iterable[bytes]:
    """A large estate's plan.json would take another 120 MB if it were encoded whole."""
    if len(text) <= _CHUNK:
        return (text.encode(),)
    return (text[start : start + _CHUNK].encode() for start in range(0, len(text), _CHUNK))


def _replace(files: _Stream, out: Path, as_given: Path) -> None:
    if Path.cwd().is_relative_to(out):
        raise UsageError(f"a build replaces {as_given} whole, so run this from outside it")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{out.name}.hetero-iac-draft")
    with exclusive(out.with_name(f".{out.name}.hetero-iac-busy")):
        _clear(draft, out)  # a run that was killed may have left one
        has_build = (out / MANIFEST).is_file()
        if _has_entries(out) and not has_build:
            raise UsageError(f"{as_given} holds files that are not a build; choose an empty folder")
        try:
            draft.mkdir(0o700)
            (_update if has_build else _create)(files, draft, out)
        finally:
            _clear(draft, out)


def _with_manifest(files: _Stream, names: set[str]) -> Iterator[tuple[str, str]]:
    """Passes the files on, and then their list. It fills `names` as it goes."""
    for name, text in files:
        names.add(name)
        yield name, text
    yield MANIFEST, "".join(f"{name}\n" for name in sorted(names))
    names.add(MANIFEST)


def _create(files: _Stream, draft: Path, out: Path) -> None:
    _write_stream(_with_manifest(files, set()), draft / _NEW)
    if out.exists():
        shutil.copymode(out, draft / _NEW)
    (draft / _NEW).rename(out)


def _update(files: _Stream, draft: Path, out: Path) -> None:
    previous, names = _PreviousBuild(out), set[str]()
    differing = (file for file in _with_manifest(files, names) if not previous.holds(*file))
    if not (changed := _write_stream(differing, draft / _NEW)):
        return
    leaving = previous.present([*changed, *previous.names - names])
    emptied = sorted(_folders(leaving) - _folders(names), reverse=True)
    arriving = sorted({previous.first_non_folder(name) for name in changed})
    for name in {*arriving} - {*leaving, *emptied}:
        if os.path.lexists(out / name):
            raise UsageError(
                f"the build would overwrite {out / name}, which it did not write; move that away"
            )
    (draft / _DISCARDED).mkdir()
    removals = [(f"{_OLD}/{name}", f"{_DISCARDED}/{index}") for index, name in enumerate(leaving)]
    additions = [(f"{_NEW}/{name}", f"{_OLD}/{name}") for name in arriving]
    (draft / _JOURNAL).write_text(json.dumps(removals + additions))
    out.rename(draft / _OLD)
    _rename_all(draft, removals)
    for folder in emptied:
        with suppress(OSError):  # it holds someone else's files
            (draft / _OLD / folder).rmdir()
    _rename_all(draft, additions)
    (draft / _OLD).rename(out)


class _PreviousBuild:
    """Others put files into a build too: stack settings, state, a .git folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        listed = (folder / MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
        self.names = {MANIFEST, *(name for name in listed if "../" not in name)}
        """The files that the build says it wrote."""
        self._mode = cache(self._read_mode)

    def holds(self, name: str, text: str) -> bool:
        """Compares the file itself, since someone may have edited it."""
        if name not in self.names:
            return False
        try:
            # Opening a named pipe would otherwise wait for its writer.
            file = os.open(f"{self._folder}/{name}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return False
        try:
            status, size = os.fstat(file), 0
            is_executable = bool(status.st_mode & stat.S_IXUSR)
            if not stat.S_ISREG(status.st_mode) or is_executable != text.startswith("#!"):
                return False
            for chunk in _chunks(text):
                if os.read(file, len(chunk)) != chunk:
                    return False
                size += len(chunk)
            return size == status.st_size
        finally:
            os.close(file)

    def present(self, names: Iterable[str]) -> list[str]:
        """The given names that the build wrote, and that are still files in it."""
        return [
            name
            for name in names
            if name in self.names
            and self.first_non_folder(name) == name
            and self._mode(name)
            and not stat.S_ISDIR(self._mode(name))
        ]

    def first_non_folder(self, name: str) -> str:
        """The path up to its first part that is missing, a file or a link."""
        paths = accumulate(name.split("/"), "{}/{}".format)
        return next((path for path in paths if not stat.S_ISDIR(self._mode(path))), name)

    def _read_mode(self, name: str) -> int:
        try:
            return os.lstat(f"{self._folder}/{name}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            return 0


def _rename_all(draft: Path, renames: _Renames) -> None:
    for source, target in renames:
        (draft / source).rename(draft / target)


def _clear(draft: Path, out: Path) -> None:
    """An update that stopped halfway is undone first, since the old build holds others' files."""
    if (draft / _OLD).exists() and (draft / _NEW).exists():
        _undo_renames(draft)
        if _has_entries(out):
            raise UsageError(
                f"an interrupted compile left the previous build at {draft / _OLD}; "
                f"move what you need from there to {out}, and remove {draft}"
            )
        (draft / _OLD).rename(out)
    if draft.exists():
        shutil.rmtree(draft)


def _undo_renames(draft: Path) -> None:
    journal = draft / _JOURNAL
    renames: _Renames = json.loads(journal.read_bytes()) if journal.exists() else []
    for source, target in reversed(renames):
        if not os.path.lexists(draft / source) and os.path.lexists(draft / target):
            (draft / source).parent.mkdir(parents=True, exist_ok=True)
            (draft / target).rename(draft / source)


def _has_entries(folder: Path) -> bool:
    return folder.exists() and any(folder.iterdir())
