"""The kinds of record in a lock: how each is spelt, what it claims, and whose it is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from hetero_iac.plan.lock.records import Lock, LockedLink, LockedNic, LockedSeat, LockedSwitch
from hetero_iac.plan.model.front_panel import Port
from hetero_iac.values.names import check_name
from hetero_iac.values.network import address_text, link_span, parse_address, parse_asn

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_NO_ADDRESS = "-"
_PORT = re.compile(r"([1-9]\d*)(?:\.([1-8])/([2-8]))?", re.ASCII)


class RecordKind(ABC, Generic[K, V]):
    word: ClassVar[str]
    """Each line of this kind starts with this word."""
    table: ClassVar[str]
    """This field of `Lock` holds the records."""

    def records(self, lock: Lock) -> dict[K, V]:
        records: dict[K, V] = getattr(lock, self.table)
        return records

    @abstractmethod
    def write(self, key: K, value: V) -> str:
        """Gives the rest of the record's line."""

    @abstractmethod
    def read(self, words: list[str]) -> tuple[K, V]:
        """Parses the rest of a line, or raises ValueError."""

    def claims(self, key: K, value: V) -> Iterable[Hashable]:
        """Lists what no other record may hold."""
        return ((self.word, key),)

    def owners(self, key: K, value: V) -> Iterable[str]:
        """Lists the names by which `lock --reallocate` frees the record."""
        return ()


class _Size(RecordKind[tuple[str, str], int]):
    word, table = "size", "sizes"

    def write(self, key: tuple[str, str], value: int) -> str:
        fabric, dimension = key
        return f"{fabric} {dimension} {value}"

    def read(self, words: list[str]) -> tuple[tuple[str, str], int]:
        fabric, dimension, size = words
        if not _whole_number(size):
            raise ValueError
        return (fabric, dimension), int(size)

    def owners(self, key: tuple[str, str], value: int) -> Iterable[str]:
        fabric, _ = key
        return (fabric,)


class _DeviceKind(RecordKind[str, V]):
    """A device has at most one record of such a kind, under its name."""

    def owners(self, key: str, value: V) -> Iterable[str]:
        return (key,)


class _Switch(_DeviceKind[LockedSwitch]):
    word, table = "switch", "switches"

    def write(self, key: str, value: LockedSwitch) -> str:
        major, minor = value.place
        return f"{key} {value.fabric} {value.role} {major} {minor}"

    def read(self, words: list[str]) -> tuple[str, LockedSwitch]:
        name, fabric, role, major, minor = words
        if role not in ("leaf", "spine", "core"):
            raise ValueError
        place = _whole_number(major), _whole_number(minor)
        return check_name(name), LockedSwitch(fabric=fabric, role=role, place=place)

    def claims(self, key: str, value: LockedSwitch) -> Iterable[Hashable]:
        return (self.word, key), value


class _Asn(_DeviceKind[int]):
    word, table = "asn", "asns"

    def write(self, key: str, value: int) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, int]:
        name, asn = words
        return name, parse_asn(asn)


class _Loopback(_DeviceKind[int]):
    word, table = "loopback", "loopbacks"

    def write(self, key: str, value: int) -> str:
        return f"{key} {address_text(value)}"

    def read(self, words: list[str]) -> tuple[str, int]:
        name, address = words
        return name, parse_address(address)

    def claims(self, key: str, value: int) -> Iterable[Hashable]:
        return (self.word, key), value


class _Rack(_DeviceKind[str]):
    word, table = "rack", "racks"

    def write(self, key: str, value: str) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, str]:
        host, rack = words
        return host, rack


class _Nic(RecordKind[tuple[str, str], LockedNic]):
    word, table = "nic", "nics"

    def write(self, key: tuple[str, str], value: LockedNic) -> str:
        host, interface = key
        far_end = f"{value.leaf} {_port_text(value.port)} {_link_address_text(value.address)}"
        return f"{host} {interface} {value.fabric} {value.position} {far_end}"

    def read(self, words: list[str]) -> tuple[tuple[str, str], LockedNic]:
        host, interface, fabric, position, leaf, port, address = words
        return (host, interface), LockedNic(
            fabric=fabric,
            position=_whole_number(position),
            leaf=leaf,
            port=_port(port),
            address=_link_address(address),
        )

    def claims(self, key: tuple[str, str], value: LockedNic) -> Iterable[Hashable]:
        return (self.word, key), (value.leaf, value.port), *_both_ends(value.address)

    def owners(self, key: tuple[str, str], value: LockedNic) -> Iterable[str]:
        host, _ = key
        return host, value.leaf


class _Link(RecordKind[tuple[str, Port], LockedLink]):
    word, table = "link", "links"

    def write(self, key: tuple[str, Port], value: LockedLink) -> str:
        lower, port = key
        far_end = f"{value.upper} {_port_text(value.port)} {_link_address_text(value.address)}"
        return f"{lower} {_port_text(port)} {far_end}"

    def read(self, words: list[str]) -> tuple[tuple[str, Port], LockedLink]:
        lower, lower_port, upper, upper_port, address = words
        link = LockedLink(upper=upper, port=_port(upper_port), address=_link_address(address))
        return (lower, _port(lower_port)), link

    def claims(self, key: tuple[str, Port], value: LockedLink) -> Iterable[Hashable]:
        return key, (value.upper, value.port), *_both_ends(value.address)

    def owners(self, key: tuple[str, Port], value: LockedLink) -> Iterable[str]:
        lower, _ = key
        return lower, value.upper


class _Desktop(RecordKind[str, LockedSeat]):
    word, table = "desktop", "desktops"

    def write(self, key: str, value: LockedSeat) -> str:
        fields = (key, value.host, value.model, value.gpu, value.type, value.start)
        return " ".join(str(field) for field in fields if field is not None)

    def read(self, words: list[str]) -> tuple[str, LockedSeat]:
        match words:
            case [name, host]:
                return name, LockedSeat(host=host)
            case [name, host, model, gpu, share, *rest] if len(rest) < 2:
                start = _whole_number(rest[0]) if rest else None
                index = _whole_number(gpu)
                return name, LockedSeat(host=host, model=model, gpu=index, type=share, start=start)
        raise ValueError

    def owners(self, key: str, value: LockedSeat) -> Iterable[str]:
        return key, value.host


class _Moved(RecordKind[str, None]):
    word, table = "moved", "moved"

    def write(self, key: str, value: None) -> str:
        return key

    def read(self, words: list[str]) -> tuple[str, None]:
        (desktop,) = words
        return desktop, None


class _Mark(RecordKind[tuple[str, int], None]):
    word, table = "mark", "marks"

    def write(self, key: tuple[str, int], value: None) -> str:
        space, mark = key
        return f"{space} {address_text(mark) if space == 'address' else mark}"

    def read(self, words: list[str]) -> tuple[tuple[str, int], None]:
        match words:
            case ["asn", mark]:
                return ("asn", parse_asn(mark)), None
            case ["address", mark]:
                return ("address", parse_address(mark)), None
        raise ValueError


_ALL: tuple[RecordKind[Any, Any], ...] = (
    _Size(),
    _Switch(),
    _Asn(),
    _Loopback(),
    _Rack(),
    _Nic(),
    _Link(),
    _Desktop(),
    _Moved(),
    _Mark(),
)
KINDS = {kind.word: kind for kind in _ALL}


def owners_in(lock: Lock) -> set[str]:
    """Lists the devices, desktops and fabrics whose records `without` can free."""
    return {
        owner
        for kind in KINDS.values()
        for key, value in kind.records(lock).items()
        for owner in kind.owners(key, value)
    }


def without(lock: Lock, names: Collection[str]) -> Lock:
    """Gives the lock less the records of these devices or desktops, and these fabrics' sizes."""
    freed, rest = frozenset(names), Lock()
    for kind in KINDS.values():
        kind.records(rest).update(
            (key, value)
            for key, value in kind.records(lock).items()
            if freed.isdisjoint(kind.owners(key, value))
        )
    return rest


def _whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise ValueError
    return int(text)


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
