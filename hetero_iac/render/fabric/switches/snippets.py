"""What all `extra` snippets share, and those that are trees: NVUE's and SONiC's."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import yaml

from hetero_iac.diagnostics import quoted
from hetero_iac.render.backends import Refusal
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.spec.snippets import Snippet

Tree = dict[str, Any]
Path = tuple[str, ...]

COLLISION_HINT = "remove it from `extra`, and change the spec's own key if there is one"
_DEEPEST = 32


class SnippetError(Exception):
    """A snippet cannot be read. The arguments are a message and, optionally, a hint."""


def loaded(snippet: Snippet) -> Any:
    """A mapping as it is, or the YAML or JSON in a text. Every scalar stays a string."""
    if not isinstance(snippet, str):
        return snippet
    try:
        depth = 0
        for event in yaml.parse(snippet, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
                raise SnippetError("`extra` has an alias, or is nested too deeply")
        return yaml.load(snippet, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at its line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it has a control character"
        raise SnippetError(f"`extra` cannot be read{where}: {problem}") from None


def branch(tree: Tree, *path: str) -> Tree:
    """Gives the subtree at a path, or an empty one."""
    for key in path:
        tree = found if isinstance(found := tree.get(key), dict) else {}
    return tree


def merged(tree: Tree, added: Tree) -> Tree:
    """A new tree, in which `added` wins. Neither is changed, so branches can be shared."""
    result = dict(tree)
    for key in sorted(added):
        value, present = added[key], tree.get(key)
        if isinstance(value, dict):
            value = merged(present if isinstance(present, dict) else {}, value)
        result[key] = value
    return result


def tree_with_extras(
    ours: Tree,
    intent: Intent,
    read: Callable[[Snippet], Tree],
    closed: Callable[[Path], bool],
    overrides: Callable[[Tree, Tree], Iterable[Path]],
) -> tuple[Tree, list[Refusal]]:
    """Our tree with the switch's snippets merged in, and their faults.

    Nothing can be added to a branch of ours that is `closed`. Given our tree and a snippet's,
    `overrides` finds what undoes a setting of ours from another place in the tree.
    """
    tree, faults = ours, []
    for snippet, origin in intent.switch.extras:
        try:
            added = read(snippet)
        except SnippetError as error:
            faults.append(Refusal(origin, *error.args))
            continue
        for path in _overlaps(ours, added, closed, ()):
            message = f"the plan sets {quoted(' '.join(path))} too"
            faults.append(Refusal(origin, message, COLLISION_HINT))
        for path in overrides(ours, added):
            message = f"{quoted(' '.join(path))} overrides what the plan sets"
            faults.append(Refusal(origin, message, COLLISION_HINT))
        tree = merged(tree, added)
    return tree, faults


def _overlaps(ours: Tree, added: Tree, closed: Callable[[Path], bool], at: Path) -> Iterator[Path]:
    for key in sorted(added.keys() & ours.keys()):
        path = (*at, key)
        if isinstance(ours[key], dict) and isinstance(added[key], dict) and not closed(path):
            yield from _overlaps(ours[key], added[key], closed, path)
        else:
            yield path
