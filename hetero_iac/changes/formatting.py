"""Values as a spec would have them. Equal values get equal words, however they were typed."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from hetero_iac.values.base import Model
from hetero_iac.values.names import folded_names, natural_order
from hetero_iac.values.quantities import memory_text, power_text


def _number(value: float | Fraction) -> str:
    return f"{float(value):.12g}"


def _rate(kilobits: int) -> str:
    return f"{_number(kilobits / 10**6)}G" if kilobits >= 10**6 else f"{_number(kilobits / 1000)}M"


# A parsed quantity is a bare number, so its unit goes by the last part of its key.
_UNITS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("memory", "reserved_memory", "aperture", "hugepages"), memory_text),
    **dict.fromkeys(("rate_limit", "vf_rate_limit"), _rate),
    **dict.fromkeys(("share", "probability"), "{}%".format),
    **dict.fromkeys(("min", "max"), lambda size: f"{_number(size / 1000)}KB"),
    "speed": "{}G".format,
    "max_idle": lambda milliseconds: f"{_number(milliseconds / 1000)}s",
    "power": power_text,
}


def format_value(key: str, value: object) -> str:
    """Empty for no value. A list's order is taken to mean nothing."""
    match value:
        case None:
            return ""
        case str():
            return str(value)
        case bool():
            return "true" if value else "false"
        case int():
            return _UNITS.get(key.rpartition(".")[2], str)(value)
        case float() | Fraction():
            return _number(value) + "%" * (key.startswith("alerts.") and type(value) is Fraction)
        case range():
            return str(value[0]) if len(value) == 1 else f"{value[0]}-{value[-1]}"
        case Model():
            texts = ((name, format_value(name, inner)) for name, inner in value)
            return "{" + ", ".join(f"{name}: {text}" for name, text in texts if text) + "}"
        case tuple() | list() | set():
            return ", ".join(sorted({format_value(key, each) for each in value}, key=natural_order))
    return str(value)


def ranges(names: Iterable[str]) -> str:
    """Names in any order, as gpu[001-032],gpu[001-032]-dpu."""
    by_ending: dict[str, list[str]] = {}
    for name in sorted(set(names), key=natural_order):
        end = max((at + 1 for at, letter in enumerate(name) if letter.isdigit()), default=len(name))
        by_ending.setdefault(name[end:], []).append(name[:end])
    return ",".join(
        run + ending
        for ending, stems in by_ending.items()
        for run in folded_names(stems).split(",")
    )
