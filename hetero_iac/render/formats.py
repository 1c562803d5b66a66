"""Serializers and templates. Every one gives the same bytes on any machine."""

import csv
import io
import json
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, lru_cache
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec
from pydantic_core import to_jsonable_python

from hetero_iac.render.yaml_text import dump_yaml

if TYPE_CHECKING:
    import jinja2

Files = dict[str, str]
"""Contents by relative path."""

NOTICE = "Written by hetero-iac from its spec. Changes made here are lost."

_json = msgspec.json.Encoder(enc_hook=to_jsonable_python)
compact_json, json_lines = _json.encode, _json.encode_lines


def as_yaml(document: Any) -> str:
    return f"# {NOTICE}\n{dump_yaml(document)}"


def as_yaml_stream(documents: list[Any]) -> str:
    return "---\n".join(map(as_yaml, documents))


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def as_json(document: Any) -> str:
    """`json.dumps` gives the same text, but with an indent it walks the document in Python."""
    return ascii_text(msgspec.json.format(compact_json(document), indent=2) + b"\n")


def ascii_text(encoded_json: bytes) -> str:
    """JSON with escapes for all but ASCII, so that it reads the same in any locale."""
    text = encoded_json.decode()
    return text if text.isascii() else re.sub(r"[^\0-\x7f]+", _escaped, text)


def _escaped(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]


def as_lines(*lines: str) -> str:
    """A file of these lines, under the notice as a comment."""
    return "\n".join((f"# {NOTICE}", *lines, ""))


def as_csv(columns: Sequence[str], rows: Iterable[Sequence[object]], line_end: str = "\r\n") -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_end)
    writer.writerow(columns)
    writer.writerows(rows)
    return text.getvalue()


def fill(template: str, **values: Any) -> str:
    return _template(template).render(notice=NOTICE, **values)


@lru_cache(maxsize=256)
def fill_shared(template: str, **values: Hashable) -> str:
    """Fills a template whose file is the same on many devices."""
    return fill(template, **values)


@cache
def static(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text(encoding="utf-8")


@cache
def packaged(folder: str) -> Files:
    """Every file below a folder of the package."""
    found: Files = {}
    for entry in files("hetero_iac").joinpath(folder).iterdir():
        if entry.name.startswith((".", "__pycache__")):
            continue
        if entry.is_dir():
            inner = packaged(f"{folder}/{entry.name}")
            found |= {f"{entry.name}/{path}": text for path, text in inner.items()}
        else:
            found[entry.name] = entry.read_text(encoding="utf-8")
    return found


@cache
def _template(name: str) -> "jinja2.Template":
    template = _environment().get_template(f"{name}.j2")
    template.globals = dict(template.globals)  # each render copies them, and a ChainMap slowly
    return template


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # `validate` loads the back ends for their refusals, and seldom renders

    return jinja2.Environment(
        loader=jinja2.PackageLoader(str(__package__)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
