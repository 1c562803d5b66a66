"""YAML or JSON to a Tree, built from libyaml's events so that no scalar is ever guessed at."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from hetero_iac.diagnostics import Diagnostic, Location, Origin, quoted
from hetero_iac.spec.file_kinds import FileKind, kind_of, wrong_kind
from hetero_iac.spec.files import MAX_SPEC_MIB, MalformedError, read_text
from hetero_iac.spec.tree import Tree, dotted
from hetero_iac.spec.yaml_errors import syntax_error

MAX_DEPTH = 32
MAX_VALUES = 250_000

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_MERGE_KEY = "<<"


def read_yaml(path: Path, diagnostics: list[Diagnostic]) -> Tree:
    """Parse one file. Faults that leave the rest readable are added to `diagnostics`."""
    text = read_text(path)
    if text.lstrip().startswith("{") and kind_of(text) is FileKind.FACTS:
        hint = "name the spec, and give this file to `verify` as --facts"
        raise wrong_kind(str(path), FileKind.FACTS, "a spec", hint)
    try:
        return _Reader(str(path), text, diagnostics).document()
    except yaml.MarkedYAMLError as error:
        raise syntax_error(str(path), text, error) from None
    except yaml.reader.ReaderError as error:
        at = Location(str(path), text.encode().count(b"\n", 0, error.position) + 1)
        message = f"the file holds the control character U+{error.character:04X}"
        raise MalformedError("syntax", message, at, "remove it, and save as UTF-8") from None


def top_level_keys(path: Path) -> Iterator[str]:
    """Lazily, and only as far as the file is sound: a root file is known by its first lines."""
    depth, at_key = 0, True
    with suppress(MalformedError, yaml.YAMLError):
        for event in islice(yaml.parse(read_text(path), yaml.CBaseLoader), MAX_VALUES):
            if depth == 0 and isinstance(event, yaml.SequenceStartEvent):
                return
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                if at_key and isinstance(event, yaml.ScalarEvent):
                    yield event.value.strip()
                at_key = not at_key
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                return


class _Reader:
    def __init__(self, file: str, text: str, diagnostics: list[Diagnostic]) -> None:
        self._file = file
        self._events = yaml.parse(text, yaml.CBaseLoader)
        self._diagnostics = diagnostics
        self._anchors: dict[str, Tree] = {}
        self._values = 0
        self._aliased_text = 0

    def document(self) -> Tree:
        tree = Tree(None, Location(self._file))
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self._value(next(self._events), ())
                if tree.value is None:
                    tree = found
                elif found.value is not None:
                    message = "a second YAML document starts here"
                    hint = 'remove the "---", or split the file and use `include`'
                    raise MalformedError("syntax", message, self._at(event), hint)
        return tree

    def _at(self, event: Any) -> Location:
        start, end = event.start_mark, event.end_mark
        width = end.column - start.column if end.line == start.line else 1
        return Location(self._file, start.line + 1, start.column + 1, width)

    def _value(self, event: Any, path: Origin) -> Tree:
        at = self._at(event)
        self._count(len(path), at, "the file has")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"no anchor &{event.anchor} is complete before this alias"
                raise MalformedError("syntax", message, at, "quote text that starts with *")
            return self._copy(self._anchors[event.anchor], len(path), at)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            message = f"the YAML tag {quoted(event.tag)} means nothing in a spec"
            raise MalformedError("syntax", message, at, 'quote text that starts with "!"')
        if isinstance(event, yaml.ScalarEvent):
            null = not event.style and not event.tag and event.value in _NULLS
            tree = Tree(None if null else event.value, at)
        elif isinstance(event, yaml.SequenceStartEvent):
            items: list[Tree] = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                items.append(self._value(item, (*path, len(items))))
            tree = Tree(items, at)
        else:
            tree = Tree(self._mapping(path), at)
        if event.anchor:
            self._anchors[event.anchor] = tree
        return tree

    def _mapping(self, path: Origin) -> dict[str, Tree]:
        entries: dict[str, Tree] = {}
        inherited: dict[str, Tree] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key_at = self._at(event)
            if not isinstance(event, yaml.ScalarEvent):
                hint = 'quote text that starts with "{" or "["'
                raise MalformedError("syntax", "a key must be plain text", key_at, hint)
            key = event.value.strip()
            child = self._value(next(self._events), (*path, key))
            child.key_at = key_at
            if key == _MERGE_KEY:
                inherited = _merged(child) | inherited
            elif key in entries:
                self._diagnostics.append(
                    Diagnostic(
                        "duplicate-key",
                        f"{quoted(key)} is given twice; the first is at {entries[key].heading}",
                        key_at,
                        dotted((*path, key)),
                        hint="merge the two, or rename one",
                        related=entries[key].heading,
                    )
                )
            else:
                entries[key] = child
        return inherited | entries

    def _copy(self, tree: Tree, depth: int, alias_at: Location) -> Tree:
        self._count(depth, alias_at, "aliases expand the file to")
        value = tree.value
        if isinstance(value, str | dict):
            self._aliased_text += len(value) if isinstance(value, str) else sum(map(len, value))
            if self._aliased_text > MAX_SPEC_MIB << 20:
                message = f"aliases expand to more than {MAX_SPEC_MIB} MiB"
                raise MalformedError("limit-exceeded", message, alias_at)
        if isinstance(value, dict):
            value = {key: self._copy(child, depth + 1, alias_at) for key, child in value.items()}
        elif isinstance(value, list):
            value = [self._copy(child, depth + 1, alias_at) for child in value]
        return Tree(value, tree.at, tree.key_at)

    def _count(self, depth: int, at: Location, subject: str) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            message = f"{subject} more than {MAX_VALUES:,} values"
            hint = "use ranges for names, CSV for cables, and `include` for the rest"
            raise MalformedError("limit-exceeded", message, at, hint)
        if depth > MAX_DEPTH:
            message = f"nesting is deeper than {MAX_DEPTH} levels"
            raise MalformedError("limit-exceeded", message, at)


def _merged(sources: Tree) -> dict[str, Tree]:
    """What a `<<` key brings in. Of several mappings, the first wins."""
    entries: dict[str, Tree] = {}
    for source in sources.value if isinstance(sources.value, list) else [sources]:
        if not isinstance(source.value, dict):
            raise MalformedError("syntax", '"<<" merges mappings only', sources.heading)
        entries = source.value | entries
    return entries
