"""The lock as text: sorted lines, one allocation each, so that branches merge and it loads fast."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from hetero_iac.diagnostics import Diagnostic, Location, quoted
from hetero_iac.plan.lock.kinds import KINDS
from hetero_iac.plan.lock.records import Lock, Reallocation, Renames

VERSION = 1

_HEADER = f"# Written by `hetero-iac lock`. Commit it; do not edit it.\nversion {VERSION}\n"
_RESTORE = "restore it from version control; deleting it would allocate everything afresh"


def lock_lines(lock: Lock) -> Iterator[str]:
    for word, kind in KINDS.items():
        for key, value in kind.records(lock).items():
            yield f"{word} {kind.write(key, value)}"


def lock_text(lock: Lock) -> str:
    return _HEADER + "".join(f"{line}\n" for line in sorted(lock_lines(lock)))


class Reading(NamedTuple):
    lock: Lock
    faults: list[Diagnostic]
    has_old_names: bool


def read_lock(
    text: str, file: str, reallocation: Reallocation | None = None, renames: Renames | None = None
) -> Reading:
    """A reallocation settles a double claim in favour of the first line.

    Lines are renamed as they are read, since a merge may have kept one under both of its names.
    """
    reader = _Reader(file, text.splitlines(), reallocation, renames)
    return Reading(reader.lock, reader.diagnostics, reader.has_old_names)


class _Reader:
    def __init__(
        self,
        file: str,
        lines: list[str],
        reallocation: Reallocation | None,
        renames: Renames | None,
    ) -> None:
        self.lock = Lock()
        self.diagnostics: list[Diagnostic] = []
        self.has_old_names = False
        self._file, self._lines, self._reallocation = file, lines, reallocation
        self._renames = renames or None
        self._claims: dict[Hashable, int] = {}
        self._records = {word: kind.records(self.lock) for word, kind in KINDS.items()}
        self._number = 0
        entries = (
            (number, words)
            for number, line in enumerate(lines, start=1)
            if (words := line.split()) and not words[0].startswith("#")
        )
        self._number, first = next(entries, (1, []))
        if first != ["version", str(VERSION)]:
            self._invalid(f"this release reads locks that start with `version {VERSION}`")
            return
        for self._number, words in entries:
            try:
                self._read(words[0], words[1:])
            except ValueError:
                self._unreadable(words)
                return
        self._check_asns()

    def _read(self, word: str, fields: list[str]) -> None:
        """Records one line, unless an earlier one holds something that it claims."""
        if not (kind := KINDS.get(word)):
            raise ValueError
        key, value = as_written = kind.read(fields)
        if self._renames:
            key, value = kind.renamed(key, value, self._renames)
            self.has_old_names |= (key, value) != as_written
        records, claims = self._records[word], kind.claims(key, value)
        if not self._claims.keys().isdisjoint(claims):
            if key in records and records[key] == value:
                return  # a merge kept the same line twice
            first = next(self._claims[claim] for claim in claims if claim in self._claims)
            # If the first is about to be freed, this one takes its place.
            if not self._freed(first):
                self._conflict(first)
                return
        records[key] = value
        for claim in claims:
            self._claims[claim] = self._number

    def _check_asns(self) -> None:
        """Spines share an AS number, and so do cores; no one else does."""
        holders: dict[int, tuple[object, int]] = {}
        for name, asn in list(self.lock.asns.items()):
            self._number = self._claims["asn", name]
            switch = self.lock.switches.get(name)
            holder = (switch.fabric, switch.role) if switch and switch.role != "leaf" else name
            first, line = holders.setdefault(asn, (holder, self._number))
            if first != holder and not self._freed(line):
                del self.lock.asns[name]
                self._conflict(line)

    def _freed(self, number: int) -> bool:
        names = self._reallocation.names if self._reallocation else frozenset()
        return self._lines[number - 1].split()[1] in names

    def _conflict(self, first: int) -> None:
        if self._reallocation and (not self._reallocation.names or self._freed(self._number)):
            return
        ours, theirs = (self._lines[number - 1].split()[1] for number in (self._number, first))
        clash = "is locked in two ways" if ours == theirs else f"claims what {theirs} holds"
        self.diagnostics.append(
            Diagnostic(
                "lock-conflict",
                f"{ours} {clash}, as after a merge of two branches that both allocated",
                self._at(self._number),
                hint=f"free the one that is not yet cabled: `hetero-iac lock --reallocate {ours}`",
                related=self._at(first),
            )
        )

    def _unreadable(self, words: list[str]) -> None:
        if re.match(r"[<=>|]{7}", words[0]):
            hint = "delete the markers, keep the lines of both sides, and run `hetero-iac lock`"
            self._invalid("the lock holds an unresolved merge conflict", hint)
        else:
            self._invalid(f"{quoted(' '.join(words))} is not an allocation")

    def _invalid(self, message: str, hint: str = _RESTORE) -> None:
        at = self._at(self._number)
        self.diagnostics.append(Diagnostic("invalid-lock", message, at, hint=hint))

    def _at(self, number: int) -> Location:
        return Location(self._file, number, 1, len(self._lines[number - 1]) if self._lines else 1)
