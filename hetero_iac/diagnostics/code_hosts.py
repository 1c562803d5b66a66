"""Diagnostics for a code host to show on a pull request: SARIF, and GitHub's annotations."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hetero_iac.diagnostics.model import Diagnostic, Location

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_sarif(diagnostics: Sequence[Diagnostic], docs: Mapping[str, str], version: str) -> str:
    """SARIF 2.1.0. `docs` explains each rule in Markdown, with a summary as its first paragraph."""
    names = sorted({diagnostic.rule for diagnostic in diagnostics})
    rules = [
        {
            "id": name,
            "shortDescription": {"text": docs[name].partition("\n\n")[0]},
            "fullDescription": {"text": docs[name]},
            "help": {"text": docs[name], "markdown": docs[name]},
        }
        for name in names
    ]
    results = [
        {
            "ruleId": diagnostic.rule,
            "ruleIndex": names.index(diagnostic.rule),
            "level": diagnostic.severity,
            "message": {"text": _whole_message(diagnostic)},
            "locations": [_sarif_location(diagnostic.location)],
            "relatedLocations": [_sarif_location(diagnostic.related)] if diagnostic.related else [],
        }
        for diagnostic in diagnostics
    ]
    run = {
        "tool": {"driver": {"name": "hetero-iac", "version": version, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def as_annotation(diagnostic: Diagnostic) -> str:
    """A GitHub Actions workflow command, always on one line."""
    at = diagnostic.location
    properties = {
        "file": _in_repository(at.file).as_posix(),
        "line": at.line,
        "col": at.column,
        "endColumn": at.column + max(1, at.width),
        "title": diagnostic.rule,
    }
    pairs = (f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    message = _whole_message(diagnostic).translate(_IN_MESSAGE)
    return f"::{diagnostic.severity} {','.join(pairs)}::{message}"


def _whole_message(diagnostic: Diagnostic) -> str:
    hint = [f"help: {diagnostic.hint}"] if diagnostic.hint else []
    return "\n".join((diagnostic.message, *diagnostic.notes, *hint))


def _sarif_location(at: Location) -> dict[str, Any]:
    path = _in_repository(at.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endColumn": at.column + max(1, at.width),
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _in_repository(file: str) -> Path:
    """Code hosts match paths from the top of the checkout, whatever folder the job runs in."""
    here, path = Path.cwd(), Path(os.path.abspath(file))  # noqa: PTH100 (keeps symbolic links)
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    return path.relative_to(top) if path.is_relative_to(top) else path
