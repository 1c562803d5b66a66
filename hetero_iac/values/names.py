"""Names, and lists of names written with ranges."""

import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Annotated, NamedTuple

from hetero_iac.diagnostics import quoted
from hetero_iac.values.base import BadValueError, Parsed, matching, scalar, text_of

MAX_NAMES = 200_000

# Names end up in file paths, shell scripts and switch configs, so their alphabet is small.
check_name = matching(
    r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?",
    "a valid name",
    'use up to 63 of A-Z, a-z, 0-9, ".", "-" and "_", starting and ending with a letter or digit',
)
check_interface = matching(
    r"[A-Za-z0-9][\w.-]{0,14}",
    "a Linux interface name",
    'use up to 15 letters, digits, ".", "-" and "_"',
)
check_port = matching(
    r"[A-Za-z0-9][\w./-]{0,31}", "a port name", "write it as the switch does, such as swp1"
)

_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_UP_TO_A_COMMA = re.compile(r"(?:[^,\[]++|\[[^\[\]]*+\]|\[)++")  # but not to one in brackets
_NUMBERS = re.compile(r"(\d{1,63})(?:[-:](\d{1,63})(?::([1-9]\d{0,8}))?)?", re.ASCII)
_LETTERS = re.compile(r"([a-z])(?:[-:]([a-z]))?|([A-Z])(?:[-:]([A-Z]))?")
_RANGE_HINT = "write ranges as gpu[001-032,040] or gpu[001:032]"


class _Span(NamedTuple):
    values: range
    spell: Callable[[int], str]


def _span(text: str) -> _Span:
    text = "".join(text.split())
    if numbers := _NUMBERS.fullmatch(text):
        first, last, step = numbers.groups()
        values = range(int(first), int(last or first) + 1, int(step or 1))
        span = _Span(values, lambda number: str(number).zfill(len(first)))
    elif _LETTERS.fullmatch(text):
        span = _Span(range(ord(text[0]), ord(text[-1]) + 1), chr)
    else:
        raise BadValueError(f"{quoted(text)} is not a range", _RANGE_HINT)
    if not span.values:
        raise BadValueError(f"the range {quoted(text)} runs backwards", _RANGE_HINT)
    return span


def _patterns(value: object) -> Iterator[str]:
    for entry in value if isinstance(value, list) else [value]:
        text = text_of(entry)
        yield from map(str.strip, _UP_TO_A_COMMA.findall(text) or [text])


def _expand(pattern: str) -> Iterator[str]:
    choices = [[piece] for piece in _BRACKETS.split(pattern)]
    for choice in choices[1::2]:
        spans = map(_span, choice[0].split(","))
        choice[:] = [span.spell(number) for span in spans for number in span.values]
    return map("".join, product(*choices))


def count_names(value: object) -> int:
    """The length of a list, without expanding it. Counting stops once it is past the limit."""
    if isinstance(value, str) and value.count(",") + value.count("[") > 2 * MAX_NAMES:
        return MAX_NAMES + 1
    total = 0
    for pattern in _patterns(value):
        count = 1
        for bracket in _BRACKETS.findall(pattern):
            # Cut off, because `len` overflows on a vast range.
            count *= sum(len(_span(part).values[: MAX_NAMES + 1]) for part in bracket.split(","))
            if count > MAX_NAMES:
                break
        if (total := total + count) > MAX_NAMES:
            break
    return total


def expand_names(value: object, check: Callable[[str], str] = check_name) -> tuple[str, ...]:
    """The names in `gpu[001-032,040]`, `gpu[001:032]`, or a list of such."""
    if count_names(value) > MAX_NAMES:
        raise BadValueError(f"this list has more than {MAX_NAMES:,} names", rule="limit-exceeded")
    names = [check(name) for pattern in _patterns(value) for name in _expand(pattern)]
    if len(set(names)) < len(names):
        repeated, _ = Counter(names).most_common(1)[0]
        raise BadValueError(f"{quoted(repeated)} is in this list twice", rule="duplicate-name")
    return tuple(names)


def natural_order(name: str) -> list[tuple[str, int]]:
    """A sort key by which gpu9 comes before gpu10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def folded_names(names: Iterable[str]) -> str:
    """The reverse of `expand_names`, for names in natural order: gpu[001-032],login."""
    runs: list[tuple[str, str, str]] = []
    for name in names:
        stem = name.rstrip(string.digits)
        number = name[len(stem) :]
        same_stem = runs and number and runs[-1][0] == stem and runs[-1][1]
        if same_stem and number == str(int(runs[-1][2]) + 1).zfill(len(runs[-1][1])):
            runs[-1] = stem, runs[-1][1], number
        else:
            runs.append((stem, number, number))
    return ",".join(
        stem + (first if first == last else f"[{first}-{last}]") for stem, first, last in runs
    )


def name_list(check: Callable[[str], str]) -> Parsed:
    def parse(value: object) -> tuple[str, ...]:
        if value == []:
            raise BadValueError("this list is empty", "name at least one")
        return expand_names(value, check)

    entry = {"type": ["string", "number"]}
    return Parsed(parse, {"title": "names", "anyOf": [entry, {"type": "array", "items": entry}]})


def _check_pattern(text: str) -> str:
    expand_names(text)
    return text


Name = Annotated[str, scalar(check_name, numeric=True)]
Names = Annotated[tuple[str, ...], name_list(check_name)]
NamePattern = Annotated[str, scalar(_check_pattern)]
"""A key that stands for several names, left as typed so that it still leads to its line."""
Interface = Annotated[str, scalar(check_interface)]
Interfaces = Annotated[tuple[str, ...], name_list(check_interface)]
PortName = Annotated[str, scalar(check_port, "swp1", numeric=True)]
