"""YAML and JSON for switches, of which a fabric has tens of thousands of ports.

`yaml.dump`, and `json.dumps` with an indent, walk a document in Python. On the leaves of a large
fabric they take about seven and three times as long as these functions.
"""

import json
import re
from functools import lru_cache

import yaml

from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.render.formats import NOTICE

_OPEN, _CLOSE = yaml.MappingStartEvent(None, None, True, flow_style=False), yaml.MappingEndEvent()
# Text that no YAML reader takes for anything else: a word, an address or a speed.
_PLAIN = re.compile(r"(?i)(?!(y|n|yes|no|on|off|true|false|null)$)[a-z].*|\d+(G|x|(\.\d+){3}.*)")
_encode = json.JSONEncoder(check_circular=False).encode


def as_nvue(tree: Tree) -> str:
    """NVUE's file format: a list, with the tree under `set`."""
    events: list[yaml.Event] = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        yaml.SequenceStartEvent(None, None, True, flow_style=False),
    ]
    _add_mapping(events, {"set": tree})
    events += [yaml.SequenceEndEvent(), yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1 << 20)
    return f"# {NOTICE}\n{text}"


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


def _add_mapping(events: list[yaml.Event], tree: Tree) -> None:
    events.append(_OPEN)
    for key, value in tree.items():
        events.append(_scalar(key))
        if type(value) is dict:
            _add_mapping(events, value)
        else:
            events.append(_scalar(value))
    events.append(_CLOSE)


@lru_cache(maxsize=4096)
def _scalar(value: str | int) -> yaml.ScalarEvent:
    plain = isinstance(value, int) or bool(_PLAIN.fullmatch(value))
    return yaml.ScalarEvent(None, None, (plain, True), str(value))
