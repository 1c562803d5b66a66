"""The records of desktops: their seats, addresses, moves and generations."""

from collections.abc import Hashable, Iterable, Sequence

from hetero_iac.plan.lock.kinds.base import RecordKind, whole_number
from hetero_iac.plan.lock.records import (
    LockedSeat,
    Renames,
)
from hetero_iac.values.network import address_text, parse_address


class DesktopRecord(RecordKind[str, LockedSeat]):
    word, table = "desktop", "desktops"

    def write(self, key: str, value: LockedSeat) -> str:
        fields = (key, value.host, value.model, value.gpu, value.type, value.start)
        return " ".join(str(field) for field in fields if field is not None)

    def read(self, words: list[str]) -> tuple[str, LockedSeat]:
        match words:
            case [name, host]:
                return name, LockedSeat(host=host)
            case [name, host, model, gpu, share, *rest] if len(rest) < 2:
                start = whole_number(rest[0]) if rest else None
                index = whole_number(gpu)
                return name, LockedSeat(host=host, model=model, gpu=index, type=share, start=start)
        raise ValueError

    def owners(self, key: str, value: LockedSeat) -> Iterable[str]:
        return key, value.host

    def renamed(self, key: str, value: LockedSeat, renames: Renames) -> tuple[str, LockedSeat]:
        return key, value._replace(host=renames.device(value.host))


class DesktopAddressRecord(RecordKind[str, tuple[str, int]]):
    word, table = "desktop-address", "desktop_addresses"

    def write(self, key: str, value: tuple[str, int]) -> str:
        network, address = value
        return f"{key} {network} {address_text(address)}"

    def read(self, words: list[str]) -> tuple[str, tuple[str, int]]:
        desktop, network, address = words
        return desktop, (network, parse_address(address))

    def claims(self, key: str, value: tuple[str, int]) -> Sequence[Hashable]:
        return (self.word, key), (self.word, value)

    def owners(self, key: str, value: tuple[str, int]) -> Iterable[str]:
        return (key,)


class MovedRecord(RecordKind[str, None]):
    word, table = "moved", "moved"

    def write(self, key: str, value: None) -> str:
        return key

    def read(self, words: list[str]) -> tuple[str, None]:
        (desktop,) = words
        return desktop, None


class LeftRecord(RecordKind[tuple[str, str], None]):
    word, table = "left", "left"

    def write(self, key: tuple[str, str], value: None) -> str:
        return " ".join(key)

    def read(self, words: list[str]) -> tuple[tuple[str, str], None]:
        desktop, host = words
        return (desktop, host), None

    def renamed(
        self, key: tuple[str, str], value: None, renames: Renames
    ) -> tuple[tuple[str, str], None]:
        desktop, host = key
        return (desktop, renames.device(host)), None


class GenerationRecord(RecordKind[str, int]):
    word, table = "generation", "generations"

    def write(self, key: str, value: int) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, int]:
        desktop, generation = words
        return desktop, whole_number(generation)
