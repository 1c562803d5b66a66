"""A document whose every value knows where it was typed."""

from typing import Any

from msgspec import Struct

from hetero_iac.diagnostics import Location, Origin
from hetero_iac.values.base import fold


class Tree(Struct):
    """A scalar's source text, a null, a list or a mapping."""

    value: "str | list[Tree] | dict[str, Tree] | None"
    at: Location
    key_at: Location | None = None

    @property
    def entries(self) -> dict[str, "Tree"]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def heading(self) -> Location:
        """Where its key is, if it has one."""
        return self.key_at or self.at

    def key_like(self, key: str) -> str | None:
        """The key as typed: those that are choices may be spelt in several ways."""
        if key in self.entries:
            return key
        return next((typed for typed in self.entries if fold(typed) == key), None)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: child.plain() for key, child in self.value.items()}
        if isinstance(self.value, list):
            return [child.plain() for child in self.value]
        return self.value

    def find(self, origin: Origin) -> tuple["Tree", Origin]:
        """The value at `origin`, or the nearest one above it that was typed, with its path."""
        tree, path = self, list[str | int]()
        for step in origin:
            if isinstance(step, int):
                if not isinstance(tree.value, list):
                    continue  # a lone entry stands for a list of one
                if step >= len(tree.value):
                    break
                tree = tree.value[step]
            elif (key := tree.key_like(step)) is not None:
                tree, step = tree.entries[key], key
            else:
                break
            path.append(step)
        return tree, tuple(path)

    def locate(self, origin: Origin) -> tuple[Location, str]:
        """What to underline for `origin` (a scalar itself, else its key), and its dotted path."""
        tree, path = self.find(origin)
        return tree.at if isinstance(tree.value, str) else tree.heading, dotted(path)


def dotted(path: Origin) -> str:
    return ".".join(map(str, path))
