"""A reference to an entry of a section takes that entry's spelling, whatever its own case."""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_origin

from hetero_iac.spec.estate import Spec
from hetero_iac.spec.shapes import entry_of, shape_of
from hetero_iac.spec.tree import Tree
from hetero_iac.values.base import RefersTo, declared

_ANY_KEY = "*"


def respell_references(root: Tree) -> None:
    for path, section in _references(Spec):
        defined = root.entries[section].entries if section in root.entries else {}
        spellings = {name.lower(): name for name in defined} | {name: name for name in defined}
        for tree in _at(root, path):
            if isinstance(tree.value, str):
                tree.value = _respelt(tree.value, spellings)
            elif isinstance(tree.value, dict):
                renamed = {_respelt(key, spellings): entry for key, entry in tree.value.items()}
                # Two keys for one entry stay as they are, so that one is reported and none lost.
                tree.value = renamed if len(renamed) == len(tree.value) else tree.value


@cache
def _references(annotation: Any) -> list[tuple[tuple[str, ...], str]]:
    """The path of each field with `refers_to`, and its section. A list stands for its items."""
    if not (shape := shape_of(annotation)):
        return []
    if container := get_origin(shape):
        step = (_ANY_KEY,) if container is dict else ()
        return [((*step, *path), section) for path, section in _references(entry_of(shape))]
    found: list[tuple[tuple[str, ...], str]] = []
    for name, field in shape.model_fields.items():
        key = field.alias or name
        if reference := declared(field, RefersTo):
            found.append(((key,), reference.section))
        found += [((key, *path), section) for path, section in _references(field.annotation)]
    return found


def _respelt(name: str, spellings: dict[str, str]) -> str:
    return spellings.get(name) or spellings.get(name.strip().lower(), name)


def _at(tree: Tree, path: tuple[str, ...]) -> Iterator[Tree]:
    if isinstance(tree.value, list):
        for item in tree.value:
            yield from _at(item, path)
    elif not path:
        yield tree
    else:
        for key, child in tree.entries.items():
            if path[0] in (_ANY_KEY, key):
                yield from _at(child, path[1:])
