"""The records of NVMe targets."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

from hetero_iac.plan.lock.kinds.base import RecordKind, whole_number
from hetero_iac.plan.lock.records import Renames


class _ExportRecord(RecordKind[tuple[str, ...], int]):
    """A number that is unique within an NVMe subsystem. The key starts with its NQN and a host."""

    key_length: ClassVar[int]

    def write(self, key: tuple[str, ...], value: int) -> str:
        return f"{' '.join(key)} {value}"

    def read(self, words: list[str]) -> tuple[tuple[str, ...], int]:
        *key, number = words
        if len(key) != self.key_length or not whole_number(number):
            raise ValueError
        return tuple(key), int(number)

    def claims(self, key: tuple[str, ...], value: int) -> Sequence[Hashable]:
        return (self.word, key), (self.word, key[0], value)

    def renamed(
        self, key: tuple[str, ...], value: int, renames: Renames
    ) -> tuple[tuple[str, ...], int]:
        nqn, host, *device = key
        return (nqn, renames.device(host), *device), value


class TargetRecord(_ExportRecord):
    word, table, key_length = "target", "targets", 2


class NamespaceRecord(_ExportRecord):
    word, table, key_length = "namespace", "namespaces", 3
