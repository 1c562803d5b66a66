"""The records of fabrics: their sizes, switches, cables and addresses."""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from hetero_iac.plan.front_panel import Port
from hetero_iac.plan.lock.kinds.base import DeviceRecordKind, RecordKind, whole_number
from hetero_iac.plan.lock.records import (
    LockedLink,
    LockedNic,
    LockedSwitch,
    Renames,
)
from hetero_iac.values.names import check_name
from hetero_iac.values.network import address_text, link_span, parse_address, parse_asn

_NO_ADDRESS = "-"
_PORT = re.compile(r"([1-9]\d*)(?:\.([1-8])/([2-8]))?", re.ASCII)


class FabricRecord(RecordKind[str, str]):
    word, table = "fabric", "fabrics"

    def write(self, key: str, value: str) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, str]:
        name, original_name = words
        return name, check_name(original_name)

    def renamed(self, key: str, value: str, renames: Renames) -> tuple[str, str]:
        return renames.fabric(key), value


class SizeRecord(RecordKind[tuple[str, str], int]):
    word, table = "size", "sizes"

    def write(self, key: tuple[str, str], value: int) -> str:
        fabric, dimension = key
        return f"{fabric} {dimension} {value}"

    def read(self, words: list[str]) -> tuple[tuple[str, str], int]:
        fabric, dimension, size = words
        if not whole_number(size):
            raise ValueError
        return (fabric, dimension), int(size)

    def owners(self, key: tuple[str, str], value: int) -> Iterable[str]:
        fabric, _ = key
        return (fabric,)

    def renamed(
        self, key: tuple[str, str], value: int, renames: Renames
    ) -> tuple[tuple[str, str], int]:
        fabric, dimension = key
        return (renames.fabric(fabric), dimension), value


class SwitchRecord(DeviceRecordKind[LockedSwitch]):
    word, table = "switch", "switches"

    def write(self, key: str, value: LockedSwitch) -> str:
        major, minor = value.place
        plane = f" {value.plane}" if value.plane else ""
        return f"{key} {value.fabric} {value.role} {major} {minor}{plane}"

    def read(self, words: list[str]) -> tuple[str, LockedSwitch]:
        name, fabric, role, major, minor, *rest = words
        if role not in ("leaf", "spine", "core") or len(rest) > 1:
            raise ValueError
        place = whole_number(major), whole_number(minor)
        plane = whole_number(rest[0]) if rest else 0
        return check_name(name), LockedSwitch(fabric=fabric, role=role, place=place, plane=plane)

    def claims(self, key: str, value: LockedSwitch) -> Sequence[Hashable]:
        return (self.word, key), value

    def renamed(self, key: str, value: LockedSwitch, renames: Renames) -> tuple[str, LockedSwitch]:
        return renames.device(key), replace(value, fabric=renames.fabric(value.fabric))


class AsnRecord(DeviceRecordKind[int]):
    word, table = "asn", "asns"

    def write(self, key: str, value: int) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, int]:
        name, asn = words
        return name, parse_asn(asn)


class LoopbackRecord(DeviceRecordKind[int]):
    word, table = "loopback", "loopbacks"

    def write(self, key: str, value: int) -> str:
        return f"{key} {address_text(value)}"

    def read(self, words: list[str]) -> tuple[str, int]:
        name, address = words
        return name, parse_address(address)

    def claims(self, key: str, value: int) -> Sequence[Hashable]:
        return (self.word, key), value


class NicRecord(RecordKind[tuple[str, str], LockedNic]):
    word, table = "nic", "nics"

    def write(self, key: tuple[str, str], value: LockedNic) -> str:
        host, interface = key
        far_end = f"{value.leaf} {_port_text(value.port)} {_link_address_text(value.address)}"
        return f"{host} {interface} {value.fabric} {value.position} {far_end}"

    def read(self, words: list[str]) -> tuple[tuple[str, str], LockedNic]:
        host, interface, fabric, position, leaf, port, address = words
        return (host, interface), LockedNic(
            fabric=fabric,
            position=whole_number(position),
            leaf=leaf,
            port=_port(port),
            address=_link_address(address),
        )

    def claims(self, key: tuple[str, str], value: LockedNic) -> Sequence[Hashable]:
        return (self.word, key), (value.leaf, value.port), *_both_ends(value.address)

    def owners(self, key: tuple[str, str], value: LockedNic) -> Iterable[str]:
        host, _ = key
        return host, value.leaf

    def renamed(
        self, key: tuple[str, str], value: LockedNic, renames: Renames
    ) -> tuple[tuple[str, str], LockedNic]:
        host, interface = key
        nic = replace(value, fabric=renames.fabric(value.fabric), leaf=renames.device(value.leaf))
        return (renames.device(host), interface), nic


class LinkRecord(RecordKind[tuple[str, Port], LockedLink]):
    word, table = "link", "links"

    def write(self, key: tuple[str, Port], value: LockedLink) -> str:
        lower, port = key
        far_end = f"{value.upper} {_port_text(value.port)} {_link_address_text(value.address)}"
        return f"{lower} {_port_text(port)} {far_end}"

    def read(self, words: list[str]) -> tuple[tuple[str, Port], LockedLink]:
        lower, lower_port, upper, upper_port, address = words
        link = LockedLink(upper=upper, port=_port(upper_port), address=_link_address(address))
        return (lower, _port(lower_port)), link

    def claims(self, key: tuple[str, Port], value: LockedLink) -> Sequence[Hashable]:
        return key, (value.upper, value.port), *_both_ends(value.address)

    def owners(self, key: tuple[str, Port], value: LockedLink) -> Iterable[str]:
        lower, _ = key
        return lower, value.upper

    def renamed(
        self, key: tuple[str, Port], value: LockedLink, renames: Renames
    ) -> tuple[tuple[str, Port], LockedLink]:
        lower, port = key
        return (renames.device(lower), port), replace(value, upper=renames.device(value.upper))


class AddressRecord(RecordKind[tuple[str, str], int]):
    word, table = "address", "addresses"

    def write(self, key: tuple[str, str], value: int) -> str:
        return f"{' '.join(key)} {address_text(value)}"

    def read(self, words: list[str]) -> tuple[tuple[str, str], int]:
        host, fabric, address = words
        return (host, fabric), parse_address(address)

    def claims(self, key: tuple[str, str], value: int) -> Sequence[Hashable]:
        return (self.word, key), value

    def owners(self, key: tuple[str, str], value: int) -> Iterable[str]:
        host, _ = key
        return (host,)

    def renamed(
        self, key: tuple[str, str], value: int, renames: Renames
    ) -> tuple[tuple[str, str], int]:
        host, fabric = key
        return (renames.device(host), renames.fabric(fabric)), value


def _both_ends(address: int | None) -> Iterable[int]:
    return () if address is None else link_span(address)


def _link_address(text: str) -> int | None:
    return None if text == _NO_ADDRESS else parse_address(text)


def _link_address_text(address: int | None) -> str:
    return _NO_ADDRESS if address is None else address_text(address)


@cache
def _port(text: str) -> Port:
    """`12` is a whole cage, and `12.1/2` the first of its two parts, whatever the OS calls them."""
    match = _PORT.fullmatch(text)
    if not match:
        raise ValueError
    cage, part, ways = map(int, match.groups("1"))
    if part > ways:
        raise ValueError
    return Port(cage, ways, part - 1)


@cache
def _port_text(port: Port) -> str:
    return str(port.cage) if port.ways == 1 else f"{port.cage}.{port.part + 1}/{port.ways}"
