"""YAML and JSON for switches, of which a fabric has tens of thousands of ports.

`yaml.dump`, and `json.dumps` with an indent, walk a document in Python. On the leaves of a large
fabric they take about twenty and three times as long as these functions.
"""

import json
import re
from functools import lru_cache

import yaml

from hetero_iac.render.fabric.switches.nvue_stencils import BranchStencil, StencilledBranch
from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.render.formats import NOTICE

# Text that no YAML reader takes for anything else: a word, an address or a speed.
_PLAIN = re.compile(r"(?i)(?!(y|n|yes|no|on|off|true|false|null)$)[a-z].*|\d+(G|x|(\.\d+){3}.*)")
# Of those, the names, descriptions and addresses that can be written without asking PyYAML.
# A name needs six characters here, which rules out "false" and the shorter keywords.
_SIMPLE = re.compile(r"[a-zA-Z][\w./ -]{4,}\w|\d+\.\d+\.\d+\.\d+(?:/\d+)?", re.ASCII)
_MAX_KEY_LENGTH = 1024  # YAML's limit, for a key without "?"
_encode = json.JSONEncoder(check_circular=False).encode


def as_nvue(tree: Tree) -> str:
    """NVUE's file format: a list, with the tree under `set`."""
    return f"# {NOTICE}\n- set:{_block(tree, '    ')}"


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


def _block(tree: Tree, indent: str) -> str:
    """Gives what follows a mapping's key."""
    lines = ["\n"]
    for key, value in tree.items():
        if type(value) is StencilledBranch:
            text = _format(value.stencil, len(value.values), indent)
            lines += (_key(indent, key), text % tuple(map(_scalar, value.values)))
        elif type(value) is not dict:
            lines.append(f"{_key(indent, key)}: {_scalar(value)}\n")
        elif value:
            lines.append(f"{_key(indent, key)}:{_block(value, indent + '  ')}")
        else:
            lines.append(f"{_key(indent, key)}: {{}}\n")
    return "".join(lines)


@lru_cache(maxsize=256)
def _format(stencil: BranchStencil, values: int, indent: str) -> str:
    """Gives what follows a stencilled branch's key, with %s for each of its values."""
    blanks = [f"\0{index}" for index in range(values)]
    rest = ":" + _block(stencil.make_branch(*blanks), indent + "  ").replace("%", "%%")
    pieces = []
    for blank in blanks:
        piece, rest = rest.split(_scalar(blank))
        pieces.append(piece)
    return "%s".join((*pieces, rest))


@lru_cache(maxsize=16384)
def _key(indent: str, key: str) -> str:
    text = _scalar(key)
    return indent + text if len(text) < _MAX_KEY_LENGTH else f"{indent}? {text}\n{indent}"


@lru_cache(maxsize=16384)
def _scalar(value: str | int) -> str:
    if isinstance(value, int) or _SIMPLE.fullmatch(value):
        return str(value)
    plain = bool(_PLAIN.fullmatch(value))
    scalar = yaml.ScalarEvent(
        None, None, (plain, True), value, style=None if value.isprintable() else '"'
    )
    opening = yaml.StreamStartEvent(), yaml.DocumentStartEvent()
    events = [*opening, scalar, yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    emitted: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1 << 30)
    return emitted.partition("\n")[0]
