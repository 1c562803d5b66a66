"""A root file to a Spec, or to the reasons why it is none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_origin

from msgspec import Struct
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hetero_iac.diagnostics import Diagnostic, Origin, closest, did_you_mean, quoted
from hetero_iac.spec.assembly import Assembly
from hetero_iac.spec.estate import Spec
from hetero_iac.spec.limits import excess
from hetero_iac.spec.references import respell_references
from hetero_iac.spec.shapes import entry_of, shape_of
from hetero_iac.spec.tree import Tree, dotted
from hetero_iac.values.base import BadValueError

MAX_REPORTED = 500

_KEY_MARKER = "[key]"
_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a mapping of names",
    "int_parsing": "a whole number",
    "int_parsing_size": "a smaller number",
    "int_type": "a whole number",
    "model_type": "a mapping",
    "too_short": "at least one entry",
    "tuple_type": "a list",
}


class Loaded(Struct, frozen=True):
    spec: Spec | None
    tree: Tree
    diagnostics: Sequence[Diagnostic]


def load(root: Path) -> Loaded:
    assembly = Assembly(root)
    spec, diagnostics = None, assembly.diagnostics
    unreported = 0
    if assembly.complete and (too_large := excess(assembly.tree)):
        diagnostics.append(too_large)
    elif assembly.complete:
        respell_references(assembly.tree)
        try:
            spec = Spec.model_validate(assembly.tree.plain())
        except ValidationError as error:
            errors = error.errors(include_url=False)
            diagnostics += _reworded(errors[:MAX_REPORTED], assembly.tree)
            unreported = len(errors[MAX_REPORTED:])
    if unreported := unreported + len(diagnostics[MAX_REPORTED:]):
        *diagnostics, last = diagnostics[:MAX_REPORTED]
        diagnostics.append(replace(last, notes=(f"and {unreported:,} more faults, not shown",)))
    return Loaded(spec, assembly.tree, diagnostics)


def _reworded(errors: list[ErrorDetails], tree: Tree) -> Iterator[Diagnostic]:
    misspelt = set()
    for error in errors:
        if error["type"] == "extra_forbidden":
            *parent, key = error["loc"]
            known = _keys_at(tuple(parent))
            misspelt.add((*parent, closest(str(key), known)))
            yield _unknown_key(tree, error["loc"], known)
    for error in errors:
        if error["type"] == "missing" and error["loc"] not in misspelt:
            yield _missing_key(tree, error["loc"])
        elif error["type"] not in ("missing", "extra_forbidden"):
            yield _bad_value(tree, error)


def _unknown_key(tree: Tree, origin: Origin, known: list[str]) -> Diagnostic:
    found, path = tree.find(origin)
    key = str(origin[-1])
    hint = did_you_mean(key, known)
    if found.value is None and ":" in key:
        hint = 'put a space after ":"'
    elif found.value is None and key.isdigit():
        hint = "inside { }, a comma ends the value before it: quote that value"
    elif not path[:-1] and not closest(key, known):
        hint = f'{hint}; a key that only holds anchors starts with "x-"'
    place = f" in {dotted(path[:-1])}" if path[:-1] else ""
    message = f"unknown key {quoted(key)}{place}"
    return Diagnostic("unknown-key", message, found.heading, dotted(path), hint)


def _missing_key(tree: Tree, origin: Origin) -> Diagnostic:
    parent, path = tree.find(origin[:-1])
    holder = "this entry" if path and isinstance(path[-1], int) else dotted(path) or "the spec"
    message = f"{holder} needs `{origin[-1]}`"
    hint = "a root file starts with `version: 1`" if origin == ("version",) else None
    blank = parent.entries.get(str(origin[-1]))
    return Diagnostic("missing-key", message, (blank or parent).heading, dotted(path), hint)


def _bad_value(tree: Tree, error: ErrorDetails) -> Diagnostic:
    origin, context = error["loc"], error.get("ctx", {})
    cause = context.get("error")
    if not isinstance(cause, BadValueError):
        cause = BadValueError(_expectation(error))
    at, path = tree.locate((*origin, cause.key) if cause.key else origin)
    if origin[-1:] == (_KEY_MARKER,):
        at = tree.find(origin[:-1])[0].heading
    return Diagnostic(cause.rule, str(cause), at, path, cause.hint)


def _expectation(error: ErrorDetails) -> str:
    value, context = error["input"], error.get("ctx", {})
    if "ge" in context:
        expected = f"at least {context['ge']:,}"
    elif "le" in context:
        expected = f"at most {context['le']:,}"
    elif not (expected := _EXPECTED.get(error["type"], "")):
        return error["msg"]
    shapes = {dict: "a mapping", list: "a list" if value else "none", type(None): "nothing"}
    return f"expected {expected}, and found {shapes.get(type(value)) or quoted(str(value))}"


def _keys_at(origin: Origin) -> list[str]:
    """The keys that the mapping at `origin` may have."""
    annotation: Any = Spec
    for step in origin:
        shape = shape_of(annotation)
        annotation = entry_of(shape) if get_origin(shape) else shape.key_types()[step]
    return list(shape_of(annotation).key_types())
