"""The records of the estate as a whole: its name, racks, tenants and numbers in use."""

from collections.abc import Hashable, Iterable, Sequence

from hetero_iac.plan.lock.kinds.base import DeviceRecordKind, RecordKind, whole_number
from hetero_iac.plan.lock.records import (
    Renames,
)
from hetero_iac.values.names import check_name
from hetero_iac.values.network import address_text, parse_address, parse_asn

_HIGHEST_TENANT_NUMBER = 4000


class EstateRecord(RecordKind[str, str | None]):
    word, table = "estate", "estate"

    def write(self, key: str, value: str | None) -> str:
        return f"{key} {value}" if value else key

    def read(self, words: list[str]) -> tuple[str, str | None]:
        match words:
            case [name]:
                return check_name(name), None
            case [name, original_name]:
                return check_name(name), check_name(original_name)
        raise ValueError

    def claims(self, key: str, value: str | None) -> Sequence[Hashable]:
        return (self.word,)

    def renamed(self, key: str, value: str | None, renames: Renames) -> tuple[str, str | None]:
        return (renames.estate[key], value or key) if key in renames.estate else (key, value)


class RackRecord(DeviceRecordKind[str]):
    word, table = "rack", "racks"

    def write(self, key: str, value: str) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, str]:
        host, rack = words
        return host, rack


class TenantRecord(RecordKind[str, int]):
    word, table = "tenant", "tenants"

    def write(self, key: str, value: int) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, int]:
        name, number = words
        if not 0 < whole_number(number) <= _HIGHEST_TENANT_NUMBER:
            raise ValueError
        return name, int(number)

    def claims(self, key: str, value: int) -> Sequence[Hashable]:
        return (self.word, key), (self.word, value)

    def owners(self, key: str, value: int) -> Iterable[str]:
        return (key,)


class MarkRecord(RecordKind[tuple[str, int], None]):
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
