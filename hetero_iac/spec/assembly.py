"""One Tree from a root file, its `include`s, the base that it `extends`, and its cable lists."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from hetero_iac.diagnostics import Diagnostic, Location, Origin, did_you_mean, listed, quoted
from hetero_iac.spec.files import MalformedError
from hetero_iac.spec.tree import Tree, dotted
from hetero_iac.spec.yaml_reader import read_yaml
from hetero_iac.values.base import fold

MAX_BASES = 16
IGNORED_KEYS = r"^(x-|\$schema$)"
"""The top-level keys that only hold anchors, or name a JSON file's schema to an editor."""

_GROUPED_SECTIONS = ("catalog",)  # their names are one level further down


class Assembly:
    def __init__(self, root: Path) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.complete = True
        """False if a file is missing or malformed: checks of the rest would only mislead."""
        self.files: set[Path] = set()
        self._folder_of: dict[str, Path] = {}
        self.tree = self._root(root, ())
        self._attach_cable_lists()
        self._attach_inventory()

    def _root(self, path: Path, variants: tuple[Path, ...]) -> Tree:
        tree = self._yaml(path, path.parent)
        base = tree.entries.pop("extends", None)
        self._include(tree, path)
        if base is None or base.value is None:
            return tree
        variants = (*variants, path.resolve())
        if not (base_path := self._existing(base, path.parent, "extends")):
            return tree
        if base_path.resolve() in variants:
            self._fail("include-cycle", f"{base_path} ends up extending itself", base, "extends")
        elif len(variants) > MAX_BASES:
            message = f"more than {MAX_BASES} files extend one another"
            self._fail("limit-exceeded", message, base, "extends")
        else:
            inherited = self._root(base_path, variants)
            if "name" in tree.entries:
                # Another estate must not lay claim to the desktops of the one that it extends.
                inherited.entries.pop("renamed_from", None)
            return _overlay(inherited, tree)
        return tree

    def _include(self, root: Tree, path: Path) -> None:
        seen = {path.resolve()}
        pending = [(root.entries.pop("include", None), frozenset(seen))]
        while pending:
            patterns, includers = pending.pop(0)
            for pattern, match in self._matches(patterns, path.parent):
                resolved = match.resolve()
                if resolved in includers and not _is_glob(pattern):
                    self._fail("include-cycle", f"{match} ends up including itself", pattern)
                if resolved in seen:
                    continue
                seen.add(resolved)
                part = self._yaml(match, path.parent)
                pending.append((part.entries.pop("include", None), includers | {resolved}))
                self._merge(root, part, ())

    def _matches(self, patterns: Tree | None, folder: Path) -> Iterator[tuple[Tree, Path]]:
        if patterns is None or patterns.value is None:
            return
        for pattern in patterns.value if isinstance(patterns.value, list) else [patterns]:
            if not _is_glob(pattern):
                if path := self._existing(pattern, folder, "include"):
                    yield pattern, path
                continue
            text = str(pattern.value)
            names = glob.glob(text, root_dir=folder, recursive=True)  # noqa: PTH207 (takes absolute ones)
            paths = [path for name in sorted(names) if (path := _joined(folder, name)).is_file()]
            if not paths:
                self._fail("missing-file", f"no file matches {quoted(text)}", pattern)
            yield from ((pattern, path) for path in paths)

    def _merge(self, into: Tree, part: Tree, path: Origin) -> None:
        """Add a part's names to those that the spec has so far."""
        for key, addition in part.entries.items():
            present = into.entries.get(key)
            holds_names = not path or (len(path) == 1 and path[0] in _GROUPED_SECTIONS)
            if present is None or (holds_names and present.value is None):
                into.entries[key] = addition
            elif holds_names and isinstance(present.value, dict) and _is_section(addition):
                self._merge(present, addition, (*path, key))
            elif not path and isinstance(present.value, list) and isinstance(addition.value, list):
                present.value += addition.value  # waivers
            elif not path and isinstance(present.value, list) and addition.value is None:
                continue
            else:
                self.diagnostics.append(
                    Diagnostic(
                        "duplicate-name",
                        f"{quoted(key)} is defined twice: at {present.heading} and here",
                        addition.heading,
                        dotted((*path, key)),
                        hint="keep one, or use `extends` to override a value",
                        related=present.heading,
                    )
                )

    def _attach_cable_lists(self) -> None:
        fabrics = self.tree.entries.get("fabrics")
        for name, fabric in fabrics.entries.items() if fabrics else ():
            cables = fabric.entries.get("cables")
            key = f"fabrics.{name}.cables"
            if cables and isinstance(cables.value, str):
                from hetero_iac.spec.cable_formats import read_cables  # few specs need these

                path = self._existing(cables, self._folder_of[cables.at.file], key)
                if path and (rows := self._read(path, read_cables)):
                    cables.value = rows.value
            if cables and isinstance(cables.value, list) and cables.value:
                owners = [_owner(row) or name for row in cables.value]
                rows_by_owner = zip(owners, cables.value, strict=True)
                cables.value = [row for owner, row in rows_by_owner if fold(owner) == fold(name)]
                if not cables.value:
                    message = f"no cable in the list belongs to the fabric {quoted(name)}"
                    hint = f"its `fabric` column has {listed(map(quoted, dict.fromkeys(owners)))}"
                    self._fail("invalid-value", message, cables, key, hint)

    def _attach_inventory(self) -> None:
        inventory = self.tree.entries.get("inventory")
        if inventory and isinstance(inventory.value, str):
            from hetero_iac.spec.inventory_reader import read_inventory  # few specs have one

            path = self._existing(inventory, self._folder_of[inventory.at.file], "inventory")
            if path and (rows := self._read(path, read_inventory)):
                inventory.value = rows.value

    def _yaml(self, path: Path, folder: Path) -> Tree:
        self._folder_of[str(path)] = folder
        tree = self._read(path, lambda path: read_yaml(path, self.diagnostics))
        if tree is not None and not _is_section(tree):
            message = "a spec is a mapping of sections, such as `nodes:`"
            self._fail("invalid-value", message, tree, "")
        entries = tree.entries.items() if tree else ()
        sections = {key: value for key, value in entries if not re.match(IGNORED_KEYS, key)}
        return Tree(sections, tree.at if tree else Location(str(path)))

    def _read(self, path: Path, reader: Callable[[Path], Tree]) -> Tree | None:
        self.files.add(path.resolve())
        try:
            return reader(path)
        except MalformedError as error:
            self.diagnostics.append(error.diagnostic)
            self.complete = False
            return None

    def _existing(self, name: Tree, folder: Path, key: str) -> Path | None:
        if not isinstance(name.value, str) or not name.value.isprintable():
            self._fail("invalid-value", "expected the path of a file", name, key)
            return None
        path = _joined(folder, name.value)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return path
        hint = did_you_mean(path.name, sorted(glob.glob("*.*", root_dir=path.parent)))  # noqa: PTH207
        if os.path.isfile(beside := Path(name.at.file).parent / name.value):  # noqa: PTH113
            hint = f"paths start from the root file: write {os.path.relpath(beside, folder)}"
        self._fail("missing-file", f"there is no file {path}", name, key, hint)
        return None

    def _fail(
        self, rule: str, message: str, tree: Tree, key: str = "include", hint: str | None = None
    ) -> None:
        self.diagnostics.append(Diagnostic(rule, message, tree.at, key, hint))
        self.complete = False


def _owner(cable: Tree) -> str:
    """The fabric that a cable names, if any."""
    fabric = cable.entries.get("fabric")
    return fabric.value.strip() if fabric and isinstance(fabric.value, str) else ""


def _is_glob(pattern: Tree) -> bool:
    text = pattern.value
    return (
        isinstance(text, str) and text.isprintable() and any(wildcard in text for wildcard in "*?[")
    )


def _is_section(tree: Tree) -> bool:
    return tree.value is None or isinstance(tree.value, dict)


def _joined(folder: Path, name: str) -> Path:
    path = folder / name.strip()
    tidy = Path(os.path.normpath(path))
    return tidy if os.path.realpath(tidy) == os.path.realpath(path) else path


def _overlay(base: Tree | None, variant: Tree) -> Tree:
    """Mappings merge, anything else replaces, and null deletes."""
    if not isinstance(variant.value, dict):
        return variant
    entries = dict(base.entries) if base else {}
    for key, child in variant.value.items():
        if child.value is None:
            entries.pop(key, None)
        else:
            entries[key] = _overlay(entries.get(key), child)
    return Tree(entries, variant.at, variant.key_at)
