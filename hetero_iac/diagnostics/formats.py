"""Diagnostics as text for people, and as JSON for programs."""

import json
from collections.abc import Callable, Iterator, Sequence

from hetero_iac.diagnostics.model import Diagnostic, Severity
from hetero_iac.diagnostics.source import Sources
from hetero_iac.diagnostics.wording import counted

Paint = Callable[[str, str], str]
"""Takes text and the name of a colour."""

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow"}


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    entries = [
        {
            "rule": diagnostic.rule,
            "severity": diagnostic.severity,
            "message": diagnostic.message,
            "hint": diagnostic.hint,
            "file": diagnostic.file,
            "line": diagnostic.line,
            "column": diagnostic.column,
            "path": diagnostic.path,
            "notes": diagnostic.notes,
        }
        for diagnostic in diagnostics
    ]
    return json.dumps({"diagnostics": entries}, indent=2)


def as_text(diagnostics: Sequence[Diagnostic], paint: Paint = lambda text, _: text) -> str:
    sources = Sources()
    return "\n\n".join(
        "\n".join(_describe(diagnostic, sources, paint)) for diagnostic in diagnostics
    )


def summary(diagnostics: Sequence[Diagnostic]) -> str:
    errors = sum(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)
    return f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"


def _describe(diagnostic: Diagnostic, sources: Sources, paint: Paint) -> Iterator[str]:
    colour = _COLOURS[diagnostic.severity]
    places = [place for place in (diagnostic.location, diagnostic.related) if place]
    gutter = " " * max(3, *(len(str(place.line)) for place in places))
    yield f"{paint(f'{diagnostic.severity}[{diagnostic.rule}]', colour)}: {diagnostic.message}"
    for place, arrow, mark in zip(places, ("-->", ":::"), "^-", strict=False):
        yield f"{gutter[1:]}{arrow} {place}"
        excerpt = sources.excerpt(place)
        if excerpt and diagnostic.rule != "literal-secret":  # keep it out of CI logs
            text, start, width = excerpt
            yield f"{gutter} |"
            yield f"{place.line:>{len(gutter)}} | {text}"
            yield f"{gutter} | {' ' * start}{paint(mark * width, colour)}"
    for note in diagnostic.notes:
        yield f"{gutter} = {note}"
    if diagnostic.hint:
        yield f"{gutter} = {paint('help', 'cyan')}: {diagnostic.hint}"
