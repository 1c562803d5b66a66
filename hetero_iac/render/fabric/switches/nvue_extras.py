"""Reading an `extra` snippet for NVUE: its YAML, or `nv set` commands."""

import re
import shlex
from collections.abc import Iterable
from functools import reduce
from math import prod
from typing import Any

from hetero_iac.diagnostics import quoted
from hetero_iac.render.fabric.switches.snippets import SnippetError, Tree, loaded, merged
from hetero_iac.spec.snippets import Snippet

# A command does not show whether its last word is a value or the name of an entry. After these
# words it is a name.
_COLLECTION = re.compile(
    r"(^| )(acl|aggregate-route|allow-users|breakout|deny-users|gateway|link state|member"
    r"|listening-address|neighbor|network|readonly-community|search|server|via|vni"
    r"|(ip|ipv4|ipv6|vrr) address|bgp peer-group|bridge domain( \S+ vlan)?|static"
    r"|(pfc|traffic-pool) \S+ switch-priority|redistribute)$|^(interface|vrf)$"
)
# The keys whose value is text even when it is all digits.
_TEXT_KEY = re.compile(
    r"(.*-)?(contact|description|key|location|login|logout|map|name|password|secret)"
    r"|hostname|lanes-per-port|peer-group|profile|version"
)
_NUMBER = re.compile(r"0|-?[1-9]\d{0,18}", re.ASCII)
_PORTS = re.compile(r"(?=swp)((swp)?\d{1,3}(-\d{1,3})?(s\d(-\d)?)?(,(?!$)|$))+", re.ASCII)
_VALUES = re.compile(r"(\d\d?(-\d\d?)?(,(?!$)|$))+", re.ASCII)
_SPAN = re.compile(r"(\d{1,3})-(\d{1,3})")
_MAX_PORTS = 1024
_FORMS = "write NVUE's YAML, or `nv set` commands"


def read_nvue(snippet: Snippet) -> Tree:
    if isinstance(snippet, str) and re.search(r"(?m)^ *nv (set|unset|config) ", snippet):
        trees = [_command(line) for line in snippet.split("\n") if not re.match(r"\s*(#|$)", line)]
    else:
        document = loaded(snippet)
        items = document if isinstance(document, list) else [document]
        trees = [_set_item(item) for item in items]
    return _all_merged(_typed("", tree) for tree in trees)


def _all_merged(trees: Iterable[Tree]) -> Tree:
    return reduce(merged, trees, {})


def _set_item(item: Any) -> Tree:
    if isinstance(item, dict):
        if "unset" in item:
            raise SnippetError("`extra` can only set", "what leaves `extra` is unset by itself")
        tree = item.get("set", {}) if item.keys() <= {"set", "header"} else item
        if isinstance(tree, dict):
            return tree
    raise SnippetError("`extra` is not NVUE configuration", _FORMS)


def _command(line: str) -> Tree:
    try:
        words = shlex.split(line)
    except ValueError:
        raise SnippetError(f"{quoted(line.strip())} has an open quote") from None
    if words[:2] != ["nv", "set"] or not 4 <= len(words) <= 32:
        raise SnippetError(f"{quoted(line.strip())} is not a whole `nv set` command", _FORMS)
    *path, last = words[2:]
    node: Any = {last: {}} if _COLLECTION.search(" ".join(path)) else last
    for word in reversed(path):
        node = {word: node}
    return dict(node)


def _typed(key: str, value: Any) -> Any:
    """Gives a snippet numbers as numbers, and one entry for each port, as our own tree has."""
    if isinstance(value, list):
        raise SnippetError(f"{quoted(key)} has a list", "NVUE writes one as `{a: {}, b: {}}`")
    if not value:
        return {}
    if isinstance(value, str):
        return int(value) if _NUMBER.fullmatch(value) and not _TEXT_KEY.fullmatch(key) else value
    entries = (
        {name: _typed(name, child) for name in _names(key, folded)}
        for folded, child in value.items()
    )
    return _all_merged(entries)


def _names(parent: str, key: str) -> list[str]:
    """`swp1-3,swp7` is four ports, and `3,4` two priorities."""
    if parent in ("interface", "neighbor") and _PORTS.fullmatch(key):
        names = [part if part.startswith("swp") else f"swp{part}" for part in key.split(",")]
    elif parent in ("switch-priority", "traffic-class", "dscp", "pcp") and _VALUES.fullmatch(key):
        names = key.split(",")
    else:
        return [key]
    sizes = [prod(max(0, int(b) - int(a) + 1) for a, b in _SPAN.findall(entry)) for entry in names]
    if not all(sizes) or sum(sizes) > _MAX_PORTS:
        raise SnippetError(f"{quoted(key)} is not a usable range")
    while any(map(_SPAN.search, names)):
        names = [part for name in names for part in _unfolded(name)]
    return names


def _unfolded(name: str) -> list[str]:
    if not (span := _SPAN.search(name)):
        return [name]
    numbers = range(int(span[1]), int(span[2]) + 1)
    return [f"{name[: span.start()]}{number}{name[span.end() :]}" for number in numbers]
