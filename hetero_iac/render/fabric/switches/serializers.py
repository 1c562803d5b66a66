"""YAML and JSON for switches, of which a fabric has tens of thousands of ports.

`yaml.dump`, and `json.dumps` with an indent, walk a document in Python. On the leaves of a large
fabric they take about twenty and three times as long as these functions.
"""

import json
import re
from functools import lru_cache

import yaml

from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.render.formats import NOTICE

# Text that no YAML reader takes for anything else: a word, an address or a speed.
_PLAIN = re.compile(r"(?i)(?!(y|n|yes|no|on|off|true|false|null)$)[a-z].*|\d+(G|x|(\.\d+){3}.*)")
_NO_SYNTAX = re.compile(r"[\w./ -]*\w", re.ASCII)
_MAX_KEY_LENGTH = 1024  # YAML's limit, for a key without "?"
_encode = json.JSONEncoder(check_circular=False).encode


def as_nvue(tree: Tree) -> str:
    """NVUE's file format: a list, with the tree under `set`."""
    return f"# {NOTICE}\n- set:{_block(tree, '    ', {})}"


def as_config_db(tables: Tree) -> str:
    """JSON with a line for each row."""
    encoded: dict[int, str] = {}  # by identity: most ports share their rows

    def line(key: str, row: Tree) -> str:
        if id(row) not in encoded:
            encoded[id(row)] = _encode(row)
        return f"    {_encode(key)}: {encoded[id(row)]}"

    parts = (
        f"  {_encode(name)}: {{\n" + ",\n".join(map(line, rows, rows.values())) + "\n  }"
        for name, rows in sorted(tables.items())
    )
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _block(tree: Tree, indent: str, written: dict[tuple[int, str], str]) -> str:
    """Gives what follows a mapping's key. Ports share most of their mappings, so `written` has
    each one's text by its identity and indent."""
    lines = ["\n"]
    for key, value in tree.items():
        if type(value) is not dict:
            lines.append(_setting(indent, key, value))
        elif not value:
            lines.append(f"{_key(indent, key)}: {{}}\n")
        else:
            if not (text := written.get(place := (id(value), indent))):
                text = written[place] = _block(value, indent + "  ", written)
            lines.append(f"{_key(indent, key)}:{text}")
    return "".join(lines)


@lru_cache(maxsize=4096)
def _setting(indent: str, key: str, value: str | int) -> str:
    return f"{_key(indent, key)}: {_scalar(value)}\n"


@lru_cache(maxsize=16384)
def _key(indent: str, key: str) -> str:
    text = _scalar(key)
    return indent + text if len(text) < _MAX_KEY_LENGTH else f"{indent}? {text}\n{indent}"


def _scalar(value: str | int) -> str:
    text = str(value)
    plain = isinstance(value, int) or bool(_PLAIN.fullmatch(text))
    if plain and _NO_SYNTAX.fullmatch(text):
        return text
    scalar = yaml.ScalarEvent(
        None, None, (plain, True), text, style=None if text.isprintable() else '"'
    )
    opening = yaml.StreamStartEvent(), yaml.DocumentStartEvent()
    events = [*opening, scalar, yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    emitted: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1 << 30)
    return emitted.partition("\n")[0]
