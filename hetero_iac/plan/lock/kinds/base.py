"""What every kind of record in a lock has to say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar, Generic, TypeVar

from hetero_iac.plan.lock.records import (
    Lock,
    Renames,
)

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class RecordKind(ABC, Generic[K, V]):
    word: ClassVar[str]
    """Each line of this kind starts with this word."""
    table: ClassVar[str]
    """The name of the field of `Lock` that holds the records."""

    def records(self, lock: Lock) -> dict[K, V]:
        records: dict[K, V] = getattr(lock, self.table)
        return records

    @abstractmethod
    def write(self, key: K, value: V) -> str:
        """Gives the rest of the record's line."""

    @abstractmethod
    def read(self, words: list[str]) -> tuple[K, V]:
        """Parses the rest of a line, or raises ValueError."""

    def claims(self, key: K, value: V) -> Sequence[Hashable]:
        """Lists what no other record may hold."""
        return ((self.word, key),)

    def owners(self, key: K, value: V) -> Iterable[str]:
        """Lists the names by which `lock --reallocate` frees the record."""
        return ()

    def renamed(self, key: K, value: V, renames: Renames) -> tuple[K, V]:
        """Gives the record under the new names of whatever it mentions."""
        return key, value


class DeviceRecordKind(RecordKind[str, V]):
    """A device has at most one record of such a kind, under its name."""

    def owners(self, key: str, value: V) -> Iterable[str]:
        return (key,)

    def renamed(self, key: str, value: V, renames: Renames) -> tuple[str, V]:
        return renames.device(key), value


def whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise ValueError
    return int(text)
