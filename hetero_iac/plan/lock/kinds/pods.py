"""The records of what a host has for pods: its ports' subnets, and its flavor."""

from collections.abc import Hashable, Iterable, Sequence
from ipaddress import IPv4Network

from hetero_iac.plan.lock.kinds.base import DeviceRecordKind, RecordKind, whole_number
from hetero_iac.plan.lock.records import Renames
from hetero_iac.values.names import check_name
from hetero_iac.values.network import PodSubnet

_Port = tuple[str, str, int]


class PodSubnetRecord(RecordKind[_Port, int]):
    word, table = "pod-subnet", "pod_subnets"

    def write(self, key: _Port, value: int) -> str:
        host, fabric, position = key
        return f"{host} {fabric} {position} {PodSubnet(value).prefix}"

    def read(self, words: list[str]) -> tuple[_Port, int]:
        host, fabric, position, text = words
        subnet = PodSubnet(int(IPv4Network(text).network_address))
        if str(subnet.prefix) != text:
            raise ValueError
        return (host, fabric, whole_number(position)), subnet.first

    def claims(self, key: _Port, value: int) -> Sequence[Hashable]:
        return (self.word, key), *PodSubnet(value).span

    def owners(self, key: _Port, value: int) -> Iterable[str]:
        return (key[0],)

    def renamed(self, key: _Port, value: int, renames: Renames) -> tuple[_Port, int]:
        host, fabric, position = key
        return (renames.device(host), renames.fabric(fabric), position), value


class FlavorRecord(DeviceRecordKind[str]):
    word, table = "flavor", "flavors"

    def write(self, key: str, value: str) -> str:
        return f"{key} {value}"

    def read(self, words: list[str]) -> tuple[str, str]:
        host, flavor = words
        return host, check_name(flavor)
