"""Tenants, networks, and the hosts that keep one address over several links, as planned."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from hetero_iac.diagnostics import Origin
from hetero_iac.spec.networks import NamedNetwork
from hetero_iac.spec.nodes import Redundancy

VXLAN_OVERHEAD = 50
"""The bytes of the outer IP, UDP and VXLAN headers, and of the inner Ethernet header."""

PKEY_OF_NO_TENANT = 0x1000
"""The hosts that are in no tenant share this partition, and the tenants' keys follow it."""

_FIRST_NETWORK_VNI = 10_000


class PlannedTenant(NamedTuple):
    name: str
    number: int
    """The lock keeps this number. The tenant's identifiers on the fabrics derive from it."""
    vni: int
    pkey: int
    hosts: tuple[str, ...]
    reaches: frozenset[str]
    """The tenants that this one names, and those that name it."""

    @property
    def origin(self) -> Origin:
        return ("tenants", self.name)


class TenantPartition(NamedTuple):
    name: str
    pkey: int
    members: list[str]
    """The full members, which have the key first in their table, where libraries look."""
    guests: list[str]
    """The limited members, which reach the full ones and not each other."""


class PlannedNetwork(NamedTuple):
    """A network that a fabric carries."""

    name: str
    spec: NamedNetwork
    fabric: str
    vlan: int
    hosts: frozenset[str]
    """These hosts' bonds carry the VLAN: for their own address, or for desktops."""

    @property
    def vni(self) -> int:
        return _FIRST_NETWORK_VNI + self.vlan

    @property
    def origin(self) -> Origin:
        return ("networks", self.name)


class RedundantHost(NamedTuple):
    """A host whose address on one fabric does not belong to any one link."""

    host: str
    fabric: str
    redundancy: Redundancy
    address: int
    asn: int | None
    """A host has an AS number only with `bgp`."""
    network: str | None
    """A host has its address in a network only with `lacp`."""

    @property
    def is_bonded(self) -> bool:
        return self.redundancy is Redundancy.LACP

    @property
    def mac(self) -> str:
        """A bonded host has this on its network, so that its leaves can know it unasked."""
        return f"02:48:{self.address.to_bytes(4).hex(':')}"


class Overlay(Struct, frozen=True, eq=False, dict=True):
    tenants: Mapping[str, PlannedTenant]
    networks: Mapping[str, PlannedNetwork]
    evpn_fabrics: frozenset[str]
    """These fabrics have a tenant or a network, so all their switches run EVPN."""
    partitions: Mapping[str, list[TenantPartition]]
    """The keys are the InfiniBand fabrics that have a tenant. Each of their hosts is in one."""

    def tenant_of(self, host: str) -> str | None:
        return self._tenants_by_host.get(host)

    def reach(self, one: str | None, other: str | None) -> bool:
        """Says whether two tenants reach each other. None stands for the default table."""
        return one == other or bool(
            (tenant := self.tenants.get(one or "")) and other in tenant.reaches
        )

    def hosts_reach(self, one: str, other: str) -> bool:
        return self.reach(self.tenant_of(one), self.tenant_of(other))

    def networks_of(self, host: str, fabric: str) -> list[PlannedNetwork]:
        """Lists the networks on a host's bond, by VLAN."""
        networks = (network for network in self.networks.values() if network.fabric == fabric)
        return sorted((n for n in networks if host in n.hosts), key=lambda network: network.vlan)

    def partitions_of(self, host: str) -> dict[str, list[TenantPartition]]:
        """The host's own partition and then those in which it is a guest, by fabric."""
        return self._partitions_by_host.get(host, {})

    @cached_property
    def _partitions_by_host(self) -> dict[str, dict[str, list[TenantPartition]]]:
        by_host: dict[str, dict[str, list[TenantPartition]]] = {}
        for fabric, partitions in self.partitions.items():
            for partition in partitions:
                for host in partition.members:
                    by_host.setdefault(host, {})[fabric] = [partition]
            for partition in partitions:
                for host in partition.guests:
                    by_host[host][fabric].append(partition)
        return by_host

    @cached_property
    def _tenants_by_host(self) -> dict[str, str]:
        return {host: name for name, tenant in self.tenants.items() for host in tenant.hosts}
