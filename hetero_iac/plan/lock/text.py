"""The lock as text: sorted lines, one allocation each, so that branches merge and it loads fast."""

import re
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

from hetero_iac.diagnostics import Diagnostic, Location, quoted
from hetero_iac.plan.lock.records import Lock, LockedLink, LockedNic, LockedSeat, Reallocation, Slot
from hetero_iac.plan.model.front_panel import Port
from hetero_iac.values.names import check_name
from hetero_iac.values.network import address_text, parse_address, parse_asn

VERSION = 1

_HEADER = f"# Written by `hetero-iac lock`. Commit it; do not edit it.\nversion {VERSION}\n"
_NONE = "-"
_PORT = re.compile(r"([1-9]\d*)(?:\.([1-8])/([2-8]))?", re.ASCII)
_RESTORE = "restore it from version control; deleting it would allocate everything afresh"


def lock_lines(lock: Lock) -> Iterator[str]:
    for (fabric, dimension), size in lock.sizes.items():
        yield f"size {fabric} {dimension} {size}"
    for name, slot in lock.switches.items():
        yield f"switch {name} {slot.fabric} {slot.role} {slot.major} {slot.minor}"
    for name, asn in lock.asns.items():
        yield f"asn {name} {asn}"
    for name, address in lock.loopbacks.items():
        yield f"loopback {name} {address_text(address)}"
    for (host, interface), nic in lock.nics.items():
        far_end = f"{nic.leaf} {_port_text(nic.port)} {_address_text(nic.address)}"
        yield f"nic {host} {interface} {nic.fabric} {nic.position} {far_end}"
    for (lower, port), link in lock.links.items():
        far_end = f"{link.upper} {_port_text(link.port)} {_address_text(link.address)}"
        yield f"link {lower} {_port_text(port)} {far_end}"
    for host, rack in lock.racks.items():
        yield f"rack {host} {rack}"
    for desktop, seat in lock.desktops.items():
        yield " ".join(("desktop", desktop, *(str(each) for each in seat if each is not None)))
    yield from (f"moved {desktop}" for desktop in lock.moved)
    yield from (f"mark asn {mark}" for mark in lock.asn_marks)
    yield from (f"mark address {address_text(mark)}" for mark in lock.address_marks)


def lock_text(lock: Lock) -> str:
    return _HEADER + "".join(f"{line}\n" for line in sorted(lock_lines(lock)))


def read_lock(
    text: str, file: str, reallocation: Reallocation | None = None
) -> tuple[Lock, list[Diagnostic]]:
    """The lock and its faults. A reallocation settles double claims in favour of the first."""
    reader = _Reader(file, text.splitlines(), reallocation)
    return reader.lock, reader.diagnostics


class _Reader:
    def __init__(self, file: str, lines: list[str], reallocation: Reallocation | None) -> None:
        self.lock = Lock()
        self.diagnostics: list[Diagnostic] = []
        self._file, self._lines, self._reallocation = file, lines, reallocation
        self._claims: dict[Hashable, int] = {}
        self._asn_lines: dict[str, int] = {}
        self._number = 0
        entries = (
            (number, words)
            for number, line in enumerate(lines, start=1)
            if (words := line.split()) and not words[0].startswith("#")
        )
        self._number, first = next(entries, (1, []))
        if first != ["version", str(VERSION)]:
            self._invalid(f"this release reads locks that start with `version {VERSION}`")
            return
        for self._number, words in entries:
            try:
                self._read(words)
            except ValueError:
                self._unreadable(words)
                return
        self._check_asns()

    def _read(self, words: list[str]) -> None:
        lock = self.lock
        match words:
            case ["link", lower, lower_port, upper, upper_port, address]:
                key = (lower, _port(lower_port))
                link = LockedLink(upper, _port(upper_port), _address(address))
                self._put(lock.links, key, link, key, (upper, link.port), *_both(link.address))
            case ["nic", host, interface, fabric, position, leaf, port, address]:
                nic = LockedNic(fabric, _whole(position), leaf, _port(port), _address(address))
                claims = (host, interface), (leaf, nic.port), *_both(nic.address)
                self._put(lock.nics, (host, interface), nic, *claims)
            case ["desktop", name, host]:
                self._put(lock.desktops, name, LockedSeat(host), ("desktop", name, None))
            case ["desktop", name, host, model, gpu, kind, *start] if len(start) < 2:
                seat = LockedSeat(host, model, _whole(gpu), kind, *map(_whole, start))
                self._put(lock.desktops, name, seat, ("desktop", name, None))
            case ["rack", host, rack]:
                self._put(lock.racks, host, rack, ("rack", host, None))
            case ["switch", name, fabric, "leaf" | "spine" | "core" as role, major, minor]:
                slot = Slot(fabric, role, _whole(major), _whole(minor))
                self._put(lock.switches, check_name(name), slot, ("switch", name, None), slot)
            case ["loopback", name, address]:
                loopback = parse_address(address)
                self._put(lock.loopbacks, name, loopback, ("loopback", name, None), loopback)
            case ["asn", name, asn]:
                self._put(lock.asns, name, parse_asn(asn), ("asn", name, None))
                self._asn_lines[name] = self._number
            case ["size", fabric, dimension, size] if _whole(size):
                self._put(lock.sizes, (fabric, dimension), int(size), ("size", fabric, dimension))
            case ["moved", desktop]:
                lock.moved.add(desktop)
            case ["mark", "asn", mark]:
                lock.asn_marks.add(parse_asn(mark))
            case ["mark", "address", mark]:
                lock.address_marks.add(parse_address(mark))
            case _:
                raise ValueError

    def _put(self, table: dict[Any, Any], key: Hashable, value: object, *claims: Hashable) -> None:
        """Record an allocation, unless an earlier line holds something that it claims."""
        if not self._claims.keys().isdisjoint(claims):
            if table.get(key) == value:
                return  # a merge kept the same line twice
            first = next(self._claims[claim] for claim in claims if claim in self._claims)
            # If the first is about to be freed, this one takes its place.
            if not self._freed(first):
                self._conflict(first)
                return
        table[key] = value
        self._claims.update(dict.fromkeys(claims, self._number))

    def _check_asns(self) -> None:
        """Spines share an AS number, and so do cores; no one else does."""
        holders: dict[int, tuple[object, int]] = {}
        for name, asn in list(self.lock.asns.items()):
            self._number = self._asn_lines[name]
            slot = self.lock.switches.get(name)
            holder = (slot.fabric, slot.role) if slot and slot.role != "leaf" else name
            first, line = holders.setdefault(asn, (holder, self._number))
            if first != holder and not self._freed(line):
                del self.lock.asns[name]
                self._conflict(line)

    def _freed(self, number: int) -> bool:
        names = self._reallocation.names if self._reallocation else frozenset()
        return self._lines[number - 1].split()[1] in names

    def _conflict(self, first: int) -> None:
        if self._reallocation and (not self._reallocation.names or self._freed(self._number)):
            return
        ours, theirs = (self._lines[number - 1].split()[1] for number in (self._number, first))
        clash = "is locked in two ways" if ours == theirs else f"claims what {theirs} holds"
        self.diagnostics.append(
            Diagnostic(
                "lock-conflict",
                f"{ours} {clash}, as after a merge of two branches that both allocated",
                self._at(self._number),
                hint=f"free the one that is not yet cabled: `hetero-iac lock --reallocate {ours}`",
                related=self._at(first),
            )
        )

    def _unreadable(self, words: list[str]) -> None:
        if re.match(r"[<=>|]{7}", words[0]):
            hint = "delete the markers, keep the lines of both sides, and run `hetero-iac lock`"
            self._invalid("the lock holds an unresolved merge conflict", hint)
        else:
            self._invalid(f"{quoted(' '.join(words))} is not an allocation")

    def _invalid(self, message: str, hint: str = _RESTORE) -> None:
        at = self._at(self._number)
        self.diagnostics.append(Diagnostic("invalid-lock", message, at, hint=hint))

    def _at(self, number: int) -> Location:
        return Location(self._file, number, 1, len(self._lines[number - 1]) if self._lines else 1)


def _whole(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise ValueError
    return int(text)


def _both(address: int | None) -> tuple[int, ...]:
    return () if address is None else (address, address ^ 1)


def _address(text: str) -> int | None:
    return None if text == _NONE else parse_address(text)


def _address_text(address: int | None) -> str:
    return _NONE if address is None else address_text(address)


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
