"""Addresses and AS numbers. Addresses are plain integers: an estate has 600,000 of them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, ip_address, summarize_address_range
from socket import AF_INET, inet_pton
from typing import Annotated, NamedTuple

from msgspec import Struct
from pydantic import Field

from hetero_iac.diagnostics import quoted
from hetero_iac.values.base import BadValueError, matching, scalar

_OCTETS = [str(octet) for octet in range(256)]
_LAST_ASN = 4_294_967_294
_RESERVED_ASNS = (23456, 65535)
_UNROUTABLE = [
    IPv4Network(p) for p in ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3")
]

check_host_name = matching(
    r"[A-Za-z0-9]([\w.-]{0,251}[A-Za-z0-9])?",
    "a host name or an IP address",
    "write it like 192.0.2.1 or mgmt.example.com",
)


def address_text(address: int) -> str:
    return _first_three_octets(address >> 8) + _OCTETS[address & 0xFF]


@lru_cache(maxsize=4096)
def _first_three_octets(number: int) -> str:
    """The text of a /24 up to its last dot, such as "198.19.0.", made once for its addresses."""
    return f"{number >> 16}.{number >> 8 & 0xFF}.{number & 0xFF}."


def parse_address(text: str) -> int:
    try:
        return int.from_bytes(inet_pton(AF_INET, text))
    except (OSError, ValueError):
        raise BadValueError(
            f"{quoted(text)} is not an IPv4 address", "write it like 198.18.0.1"
        ) from None


def ipv4_or_none(host: str) -> int | None:
    """Gives None for a host name or an IPv6 address."""
    return parse_address(host) if host.replace(".", "").isdecimal() else None


def link_span(address: int) -> range:
    """The addresses of the /31 that holds this one."""
    return range(address & ~1, (address | 1) + 1)


class LinkAddresses(Struct, frozen=True, order=True):
    """The two addresses of a point-to-point link, a /31, as one of its ends sees them."""

    local: int

    @property
    def remote(self) -> int:
        return self.local ^ 1

    @property
    def texts(self) -> tuple[str, str]:
        """The local and the remote address, without their prefix length."""
        return address_text(self.local), address_text(self.local ^ 1)

    @property
    def local_cidr(self) -> str:
        """An interface is configured with this text, such as 198.19.0.1/31."""
        return f"{address_text(self.local)}/31"

    @property
    def remote_cidr(self) -> str:
        return f"{address_text(self.local ^ 1)}/31"

    @property
    def span(self) -> range:
        return link_span(self.local)

    @property
    def prefix(self) -> IPv4Network:
        return IPv4Network((self.span.start, 31))

    @property
    def prefix_text(self) -> str:
        """The same text as `str(prefix)`, made several times faster."""
        return f"{address_text(self.local & ~1)}/31"

    def reversed(self) -> "LinkAddresses":
        """Gives the same addresses as the other end sees them."""
        return LinkAddresses(self.local ^ 1)

    @staticmethod
    def of(local: int | None) -> "LinkAddresses | None":
        """Gives None for an unnumbered link."""
        return None if local is None else LinkAddresses(local)


POD_SUBNET_LENGTH = 28
POD_SUBNET_SIZE = 1 << 32 - POD_SUBNET_LENGTH
PODS_PER_PORT = 8
"""A port has this many virtual functions for pods: one for each GPU of the usual server."""


class PodSubnet(NamedTuple):
    """The addresses of the pods behind one port of a host. The first usable one is the leaf's."""

    first: int

    @property
    def span(self) -> range:
        return range(self.first, self.first + POD_SUBNET_SIZE)

    @property
    def prefix(self) -> IPv4Network:
        return IPv4Network((self.first, POD_SUBNET_LENGTH))

    @property
    def gateway_cidr(self) -> str:
        return f"{address_text(self.first + 1)}/{POD_SUBNET_LENGTH}"

    @property
    def pod_addresses(self) -> range:
        return self.span[2:-1]


def span_of(prefix: IPv4Network) -> range:
    first = int(prefix.network_address)
    return range(first, first + prefix.num_addresses)


def summarize(prefixes: Iterable[IPv4Network]) -> tuple[IPv4Network, ...]:
    """The fewest prefixes that cover exactly the same addresses."""
    return prefixes_of(map(span_of, prefixes))


def prefixes_of(spans: Iterable[range]) -> tuple[IPv4Network, ...]:
    """The fewest prefixes that cover exactly these runs of addresses."""
    joined: list[list[int]] = []
    for start, stop in sorted((span.start, span.stop) for span in spans):
        if joined and start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], stop)
        else:
            joined.append([start, stop])
    return tuple(
        prefix
        for start, stop in joined
        for prefix in summarize_address_range(IPv4Address(start), IPv4Address(stop - 1))
    )


_UNROUTABLE_SPANS = [span_of(prefix) for prefix in _UNROUTABLE]


def _address_with_length(text: str, length: str) -> int:
    address, _, given = (part.strip() for part in text.partition("/"))
    if given not in ("", length):
        raise BadValueError(
            f"{quoted(text)} is not a /{length}", "a link is a /31, and a loopback a /32"
        )
    number = parse_address(address)
    if any(number in span for span in _UNROUTABLE_SPANS):
        raise BadValueError(f"{address} cannot be routed", "use a unicast address")
    return number


def parse_prefix(text: str) -> IPv4Network:
    try:
        prefix = IPv4Network(text, strict=False)
    except ValueError:
        raise BadValueError(
            f"{quoted(text)} is not an IPv4 prefix", "write it like 198.19.0.0/20"
        ) from None
    if prefix.network_address != IPv4Address(text.partition("/")[0]):
        raise BadValueError(f"{text} has host bits set", f"did you mean {prefix}?")
    return prefix


def _pool(text: str) -> IPv4Network:
    prefix = parse_prefix(text)
    if prefix.prefixlen > 31:
        raise BadValueError(f"{text} is a single address", "write a prefix, like 198.19.0.0/20")
    for unroutable in _UNROUTABLE:
        if prefix.overlaps(unroutable):
            raise BadValueError(f"{prefix} overlaps {unroutable}, which cannot be routed")
    return prefix


def parse_host(text: str) -> str:
    if ":" in text or re.fullmatch(r"[\d.]+", text):
        try:
            return str(ip_address(text.partition("%")[0]))
        except ValueError:
            raise BadValueError(f"{quoted(text)} is not an IP address") from None
    return check_host_name(text)


def parse_mac(text: str) -> str:
    """Reads every usual spelling: with colons, hyphens, spaces, Cisco's dots, or nothing."""
    groups = re.split(r"[\s:.-]+", text.strip().lower().removeprefix("0x"))
    if len(groups) == 6:  # some tools leave out each byte's leading zero
        groups = [group.zfill(2) for group in groups if group]
    digits = "".join(groups)
    if not re.fullmatch("[0-9a-f]{12}", digits) or len(set(map(len, groups))) > 1:
        hint = "write it like 02:00:00:00:01:01"
        if re.fullmatch(r"\d{1,11}|\d([.,]\d+)?[Ee]\+\d+", text.strip()):
            hint = "a spreadsheet has made a number of it: format the column as text, and retype it"
        raise BadValueError(f"{quoted(text)} is not a MAC address", hint)
    if int(digits[:2], 16) & 1 or not int(digits, 16):
        raise BadValueError(f"{quoted(text)} is not the MAC address of a single port")
    return bytes.fromhex(digits).hex(":")


def parse_asn(text: str) -> int:
    match = re.fullmatch(r"(\d{1,10})|(\d{1,5})\.(\d{1,5})", text, re.ASCII)
    asn = 0
    if match and match[1]:
        asn = int(match[1])
    elif match and int(match[3]) < 1 << 16:
        asn = (int(match[2]) << 16) + int(match[3])
    if not 1 <= asn <= _LAST_ASN or asn in _RESERVED_ASNS:
        raise BadValueError(
            f"{quoted(text)} is not a usable AS number",
            f"the private ones are 64512-65534 and 4200000000-{_LAST_ASN}",
        )
    return asn


def _asn_range(text: str) -> range:
    first, dash, last = text.partition("-")
    if not dash or not (asns := range(parse_asn(first.strip()), parse_asn(last.strip()) + 1)):
        raise BadValueError(f"{quoted(text)} is not a rising range", "write it like 65100-65199")
    for reserved in _RESERVED_ASNS:
        if reserved in asns:
            raise BadValueError(f"{text} includes the reserved AS {reserved}")
    return asns


PRIVATE_ASNS = range(4_200_000_000, _LAST_ASN + 1)

Host = Annotated[str, scalar(parse_host, "192.0.2.1", "leaf1.example.com")]
Address = Annotated[int, scalar(lambda text: _address_with_length(text, "32"), "203.0.113.10")]
Loopback = Annotated[int, scalar(lambda text: _address_with_length(text, "32"), "198.18.0.1")]
LinkAddress = Annotated[int, scalar(lambda text: _address_with_length(text, "31"), "198.19.0.1/31")]
Prefix = Annotated[IPv4Network, scalar(parse_prefix, "203.0.113.0/24")]
PoolPrefix = Annotated[IPv4Network, scalar(_pool, "198.19.0.0/20")]
Asn = Annotated[int, scalar(parse_asn, numeric=True)]
AsnRange = Annotated[range, scalar(_asn_range, "65100-65199")]
Mtu = Annotated[int, Field(ge=1280, le=9216)]
PortMac = Annotated[str, scalar(parse_mac, "02:00:00:00:01:01", numeric=True)]
