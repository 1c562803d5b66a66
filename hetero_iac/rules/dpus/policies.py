"""Policies that drop what the spec itself needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hetero_iac.diagnostics import Severity, listed, quoted
from hetero_iac.plan.dpus.nvme_paths import clients_of, paths_of
from hetero_iac.plan.model import Link, Plan
from hetero_iac.plan.model.dpus import ROCE_PORT, Profile
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.rule import Finding, rule
from hetero_iac.spec.dpus.security import Protocol
from hetero_iac.spec.dpus.storage import NvmeTransport
from hetero_iac.spec.fabric import Transport
from hetero_iac.values.network import address_text

_IKE_PORT = 500


class _Need(NamedTuple):
    """Traffic that must reach the hosts behind a profile."""

    profile: str
    purpose: str
    protocol: Protocol
    port: int | None


_Needs = dict[_Need, set[int]]
"""Each need maps to the addresses that its traffic comes from."""


@rule(Severity.ERROR, waivable=True)
def policy_blocks_own_traffic(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A DPU profile's `security.allow` drops traffic that the spec itself needs: RoCE among a
    group's GPUs, NVMe over Fabrics, or IPsec.

    Why it matters: collectives would hang, or disks and tunnels would not connect.

    Fix: add the `allow` entry that the hint spells out. RoCE is not tracked as connections, so its
    replies need an entry too.
    """
    if any(profile.permits is not None for profile in plan.profiles.values()):
        needs: _Needs = defaultdict(set)
        _add_collectives(needs, plan, ({group} for group in plan.spec.nodes), "among its GPUs")
        for profile in plan.profiles.values():
            _add_storage(needs, plan, profile)
        for profile in plan.profiles.values():
            _add_ipsec(needs, profile)
        yield from _blocked(plan, needs)


@rule(Severity.WARNING)
def policy_splits_queue(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A queue's jobs may span two node groups, and a DPU profile's `security.allow` drops RoCE
    between them.

    Why it matters: a job that is placed on both groups hangs in its first collective.

    Fix: add the `allow` entry that the hint spells out, or give the queue only one group under
    `nodes`.
    """
    if any(profile.permits is not None for profile in plan.profiles.values()):
        needs: _Needs = defaultdict(set)
        for queue in plan.queues.values():
            if len(groups := set(queue.groups)) > 1:
                _add_collectives(needs, plan, [groups], f"for jobs of {quoted(queue.name)}")
        yield from _blocked(plan, needs)


def _add_collectives(needs: _Needs, plan: Plan, teams: Iterable[set[str]], purpose: str) -> None:
    links: dict[str, list[Link]] = defaultdict(list)
    for node in plan.nodes.values():
        if node.gpus and not node.hypervisor:
            fabrics = plan.nccl_fabrics(node)
            links[node.group] += (e for e in plan.links_of(node.name) if e.fabric in fabrics)
    for groups in teams:
        for name, fabric in plan.fabrics.items():
            own = [link for group in groups for link in links[group] if link.fabric == name]
            several = len({link.nic.host for link in own if link.nic}) > 1
            if several and fabric.spec.transport is Transport.ROCE:
                sources = {link.a_address for link in own if link.a_address is not None}
                for profile in {link.nic.profile for link in own if link.nic} - {None}:
                    need = _Need(str(profile), f"RoCE {purpose}", Protocol.UDP, ROCE_PORT)
                    needs[need] |= sources


def _add_storage(needs: _Needs, plan: Plan, profile: Profile) -> None:
    if not (nvme := profile.spec.storage.nvme_of):
        return
    rdma = nvme.transport is NvmeTransport.RDMA
    traffic = (Protocol.UDP, ROCE_PORT) if rdma else (Protocol.TCP, nvme.port)
    guards = {
        link.a_address: link.nic.profile
        for host in {portal.host for portal in profile.portals if portal.host}
        for link in plan.links_of(host)
        if link.nic
    }
    answers = _Need(profile.name, "the answers of its NVMe portals", *traffic)
    used: set[int] = set()
    addresses = {portal.address for portal in profile.portals}
    is_guarded = any(map(guards.get, addresses))
    for client in clients_of(plan, profile):
        if used == addresses and not is_guarded:
            break  # further clients can add nothing
        for link, portal in paths_of(plan, profile, client.name):
            used.add(portal.address)
            if (guard := guards.get(portal.address)) and link.a_address is not None:
                needs[_Need(guard, "the requests of NVMe clients", *traffic)].add(link.a_address)
    if used and rdma and not profile.spec.storage.snap:
        needs[answers] |= used


def _encrypted_peers(profile: Profile) -> set[int]:
    addresses = profile.addresses.values() if profile.spec.security.ipsec else ()
    return {address for sources in addresses for address in sources}


def _add_ipsec(needs: _Needs, profile: Profile) -> None:
    if profile.spec.security.ipsec:
        peers = _encrypted_peers(profile)
        needs[_Need(profile.name, "IPsec's key exchange", Protocol.UDP, _IKE_PORT)] = peers
        needs[_Need(profile.name, "IPsec", Protocol.ESP, None)] = peers


def _blocked(plan: Plan, needs: _Needs) -> Iterator[Finding]:
    for need, sources in needs.items():
        profile = plan.profiles[need.profile]
        if need.protocol is not Protocol.ESP and need.port != _IKE_PORT:
            sources -= _encrypted_peers(profile)  # what they send reaches the policy as ESP
        if refused := profile.refused(sorted(sources), need.protocol, need.port):
            hosts = {link.a_address: link.nic.host for link in plan.links if link.nic}
            senders = dict.fromkeys(
                plan.nodes[hosts[address]].group if address in hosts else address_text(address)
                for address in refused
            )
            port = f", port: {need.port}" if need.port else ""
            yield Finding(
                (*profile.origin, "security", "allow"),
                f"this policy drops {need.purpose}, from {listed(senders)}",
                f"add {{from: [{', '.join(senders)}], protocol: {need.protocol}{port}}}",
            )
