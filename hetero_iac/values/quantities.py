"""Numbers with units."""

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from math import ceil
from typing import Annotated, NamedTuple

from hetero_iac.diagnostics import listed, quoted
from hetero_iac.values.base import BadValueError, scalar

MIB, GIB, TIB = 1 << 20, 1 << 30, 1 << 40
LINK_SPEEDS = (1, 10, 25, 40, 50, 100, 200, 400, 800, 1600)

_NAMED_RESOLUTIONS = {
    "1080p": "1920x1080",
    "1440p": "2560x1440",
    "4k": "3840x2160",
    "5k": "5120x2880",
    "8k": "7680x4320",
}
_METRE_WORDS = ("meter", "meters", "metre", "metres")
_NUMBER = r"(\d{1,15}(?:\.\d{1,9})?|\.\d{1,9})"
_QUANTITY = re.compile(_NUMBER + r"(.*)", re.ASCII)
_RATIO = re.compile(rf"{_NUMBER}(?::{_NUMBER})?", re.ASCII)


def _units(prefixes: Mapping[str, int], *suffixes: str) -> dict[str, int]:
    return {prefix + suffix: size for prefix, size in prefixes.items() for suffix in suffixes}


def _quantity(
    what: str, units: Mapping[str, int | Fraction], example: str
) -> Callable[[str], Fraction]:
    def parse(text: str) -> Fraction:
        match = _QUANTITY.fullmatch("".join(text.lower().split()))
        if match and match[2] in units:
            return Fraction(match[1]) * units[match[2]]
        if match and not match[2]:
            raise BadValueError(f"{quoted(text)} has no unit", f"write {what} like {example}")
        if match and match[2].startswith(","):
            raise BadValueError(
                f"the comma in {quoted(text)} could mark decimals or thousands",
                "use a point for decimals, and nothing between thousands",
            )
        raise BadValueError(f"{quoted(text)} is not {what}", f"write it like {example}")

    return parse


_gigabits = _quantity(
    "a speed", _units({"g": 1, "t": 1000}, "", "b", "be", "bps", "b/s", "bit", "bit/s"), "400G"
)
_memory = _quantity(
    "a memory size", _units({"m": MIB, "g": GIB, "t": TIB}, "", "b", "i", "ib"), "16GiB"
)
_buffer = _quantity(
    "a buffer size",
    {"b": 1}
    | _units({"k": 1000, "m": 1000**2}, "", "b")
    | _units({"k": 1024, "m": MIB}, "i", "ib"),
    "150KB",
)
_watts = _quantity("a power", {"w": 1, "kw": 1000}, "45kW")
_metres = _quantity(
    "a length",
    # NetBox spells its units out.
    {
        **dict.fromkeys(("cm", *(f"centi{word}" for word in _METRE_WORDS)), Fraction(1, 100)),
        **dict.fromkeys(("m", *_METRE_WORDS), 1),
        **dict.fromkeys(("km", *(f"kilo{word}" for word in _METRE_WORDS)), 1000),
        **dict.fromkeys(("in", "inch", "inches"), Fraction("0.0254")),
        **dict.fromkeys(("ft", "foot", "feet"), Fraction("0.3048")),
        **dict.fromkeys(("mi", "mile", "miles"), Fraction("1609.344")),
    },
    "3m",
)
_percent = _quantity("a percentage", {"%": 1}, "70%")
_kilobits = _quantity(
    "a rate",
    _units({"m": 10**3, "g": 10**6}, "", "b", "be", "bps", "b/s", "bit", "bit/s"),
    "25G",
)
_milliseconds = _quantity(
    "a duration",
    {"ms": 1}
    | _units({"s": 1000}, "", "ec")
    | _units({"m": 60_000}, "", "in")
    | {"h": 3_600_000, "d": 86_400_000},
    "30s",
)
_celsius = _quantity("a temperature", {"": 1, "c": 1, "\xb0c": 1}, "85")


def _speed(text: str) -> int:
    gigabits = _gigabits(text)
    if gigabits not in LINK_SPEEDS:
        speeds = listed((f"{speed}G" for speed in LINK_SPEEDS), "or", most=len(LINK_SPEEDS))
        raise BadValueError(f"no link runs at {quoted(text)}", f"use {speeds}")
    return int(gigabits)


def _whole_percent(text: str) -> int:
    percent = _percent(text)
    if percent.denominator != 1 or not 1 <= percent <= 100:
        raise BadValueError(f"{quoted(text)} is not a whole percentage from 1% to 100%")
    return int(percent)


def _rate(text: str) -> int:
    if re.search(r"B(ps|/s)", text):
        raise BadValueError(f"{quoted(text)} could mean bits or bytes", "give bits, like 25G")
    if not 1000 <= (kilobits := ceil(_kilobits(text))) <= 1600 * 10**6:
        raise BadValueError(f"{quoted(text)} is not a rate from 1M to 1600G")
    return kilobits


def _ratio(text: str) -> Fraction:
    match = _RATIO.fullmatch("".join(text.split()))
    if not match or not all(terms := [Fraction(term) for term in match.groups("1")]):
        raise BadValueError(f"{quoted(text)} is not a ratio", "write it like 3:1")
    return terms[0] / terms[1]


def _resolution(text: str) -> tuple[int, int]:
    spelling = "".join(text.lower().split())
    match = re.fullmatch(r"(\d{3,5})[x*\xd7](\d{3,5})", _NAMED_RESOLUTIONS.get(spelling, spelling))
    if not match:
        raise BadValueError(f"{quoted(text)} is not a resolution", "write it like 3840x2160")
    return int(match[1]), int(match[2])


def parse_memory(text: str) -> int:
    return ceil(_memory(text) / MIB) * MIB


def parse_duration(text: str) -> int:
    return ceil(_milliseconds(text))


def parse_percent(text: str) -> Fraction:
    if (percent := _percent(text)) > 100:
        raise BadValueError(f"{quoted(text)} is more than 100%")
    return percent


class PcieLink(NamedTuple):
    """A PCIe slot."""

    generation: int
    lanes: int

    @property
    def gigabytes(self) -> float:
        """The link's bandwidth in GB/s, one way."""
        return {3: 15.75, 4: 31.5, 5: 63, 6: 121}[self.generation] * self.lanes / 16

    def __str__(self) -> str:
        return f"gen{self.generation} x{self.lanes}"


def _slot(text: str) -> PcieLink:
    match = re.fullmatch(
        r"(?:pcie)?(?:gen)?([3-6])(?:\.0)?(?:x(4|8|16))?", "".join(text.lower().split())
    )
    if not match:
        raise BadValueError(f"{quoted(text)} is not a PCIe slot", "write it like gen4 x16")
    return PcieLink(int(match[1]), int(match[2] or 16))


def memory_text(size: int) -> str:
    """A size as Kubernetes spells it: 400Gi."""
    return f"{size // GIB}Gi" if size % GIB == 0 else f"{size // MIB}Mi"


def size_text(size: float) -> str:
    """A size for people, to three or four digits: 512 MiB, 1.5 TiB."""
    unit, name = (TIB, "TiB") if size >= TIB else (MIB, "MiB") if 0 < size < GIB else (GIB, "GiB")
    return f"{size / unit:,.{2 if size < 10 * unit else 1}f}".rstrip("0").rstrip(".") + f" {name}"


def power_text(watts: int) -> str:
    return f"{watts / 1000:g} kW"


def ratio_text(ratio: Fraction) -> str:
    return f"{round(float(ratio), 2):g}:1"


def number_text(value: float | Fraction) -> str:
    return f"{float(value):.12g}"


def _in_unit(unit: str, size: int = 1) -> Callable[[float | Fraction], str]:
    return lambda value: number_text(value / size) + unit


def _rate_text(kilobits: int) -> str:
    return (_in_unit("G", 10**6) if kilobits >= 10**6 else _in_unit("M", 1000))(kilobits)


PCIE_GEN4_X16 = PcieLink(4, 16)
PcieSlot = Annotated[PcieLink, scalar(_slot, "gen5 x16", numeric=True, spell=str)]
Resolution = Annotated[
    tuple[int, int], scalar(_resolution, "3840x2160", spell="{0[0]}x{0[1]}".format)
]
Speed = Annotated[int, scalar(_speed, "400G", spell=_in_unit("G"))]
"""A speed is held in Gb/s."""
Memory = Annotated[int, scalar(parse_memory, "16GiB", spell=memory_text)]
"""Memory is held in bytes, in whole MiB. G, GB, Gi and GiB all mean GiB, as on hypervisors."""
BufferSize = Annotated[
    int, scalar(lambda text: ceil(_buffer(text)), "150KB", spell=_in_unit("KB", 1000))
]
"""A buffer size is held in bytes. KB is 1,000 and KiB 1,024, as on switches."""
Power = Annotated[int, scalar(lambda text: ceil(_watts(text)), "45kW", spell=power_text)]
"""A power is held in watts."""
Length = Annotated[float, scalar(lambda text: float(_metres(text)), "3m", spell=_in_unit("m"))]
"""A length is held in metres."""
Percent = Annotated[int, scalar(_whole_percent, "70%", spell=_in_unit("%"))]
FinePercent = Annotated[Fraction, scalar(parse_percent, "0.1%", spell=_in_unit("%"))]
Rate = Annotated[int, scalar(_rate, "25G", spell=_rate_text)]
"""A rate is held in kb/s."""
seconds_text = _in_unit("s", 1000)
Duration = Annotated[int, scalar(parse_duration, "30s", spell=seconds_text)]
"""A duration is held in milliseconds."""
Temperature = Annotated[float, scalar(lambda text: float(_celsius(text)), "85", numeric=True)]
"""A temperature is held in degrees Celsius."""
Ratio = Annotated[Fraction, scalar(_ratio, "3:1", numeric=True)]
