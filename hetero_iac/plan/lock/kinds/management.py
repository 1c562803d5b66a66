"""The records of the out-of-band network. Each key is a device and one of its ports."""

from collections.abc import Hashable, Iterable, Sequence

from hetero_iac.plan.lock.kinds.base import RecordKind, whole_number
from hetero_iac.plan.lock.records import Renames
from hetero_iac.values.network import address_text, parse_address

Key = tuple[str, str]
Socket = tuple[str, int]


class ManagementAddressRecord(RecordKind[Key, int]):
    word, table = "management-address", "management_addresses"

    def write(self, key: Key, value: int) -> str:
        return f"{' '.join(key)} {address_text(value)}"

    def read(self, words: list[str]) -> tuple[Key, int]:
        device, port, address = words
        return (device, port), parse_address(address)

    def claims(self, key: Key, value: int) -> Sequence[Hashable]:
        return (self.word, key), (self.word, value)

    def owners(self, key: Key, value: int) -> Iterable[str]:
        return key[:1]

    def renamed(self, key: Key, value: int, renames: Renames) -> tuple[Key, int]:
        device, port = key
        return (renames.device(device), port), value


class ManagementPortRecord(RecordKind[Key, Socket]):
    word, table = "management-port", "management_ports"

    def write(self, key: Key, value: Socket) -> str:
        return " ".join(map(str, (*key, *value)))

    def read(self, words: list[str]) -> tuple[Key, Socket]:
        device, port, switch, cage = words
        return (device, port), (switch, whole_number(cage))

    def claims(self, key: Key, value: Socket) -> Sequence[Hashable]:
        return (self.word, key), (self.word, value)

    def owners(self, key: Key, value: Socket) -> Iterable[str]:
        return key[0], value[0]

    def renamed(self, key: Key, value: Socket, renames: Renames) -> tuple[Key, Socket]:
        (device, port), (switch, cage) = key, value
        return (renames.device(device), port), (renames.device(switch), cage)
