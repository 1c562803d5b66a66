"""The whole plan, and the ways to look things up in it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import cache, cached_property
from typing import TypeVar
from uuid import UUID

from msgspec import Struct, field
from msgspec.structs import replace

from hetero_iac.plan.lock.records import Lock
from hetero_iac.plan.model import collectives
from hetero_iac.plan.model.desktops import Desktop, PoolPlan, Seat, stable_uuid
from hetero_iac.plan.model.devices import (
    Device,
    Dpu,
    Nic,
    Node,
    Switch,
)
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.plan.model.fabric import Link, PlannedFabric
from hetero_iac.plan.model.management import ManagementNetwork, ManagementSwitch
from hetero_iac.plan.model.overlay import Overlay, RedundantHost
from hetero_iac.plan.model.position import Role
from hetero_iac.plan.model.schedulers import Account, Amounts, Cluster, Domain, Job, Queue, Worker
from hetero_iac.plan.shortfalls import Shortfall
from hetero_iac.spec.accelerators import GpuDirect
from hetero_iac.spec.dpus import DpuMode
from hetero_iac.spec.estate import Spec, State
from hetero_iac.values.names import natural_order

S = TypeVar("S", bound=Shortfall)
_usual_gpudirect = cache(GpuDirect)


class Plan(Struct, frozen=True, kw_only=True, eq=False, dict=True, weakref=True):
    spec: Spec
    original_name: str
    """The estate's name before any rename. Identities derive from it."""
    fabrics: Mapping[str, PlannedFabric]
    """The fabrics that could be wired."""
    switches: Mapping[str, Switch]
    nodes: Mapping[str, Node]
    dpus: Mapping[str, Dpu]
    """The cards whose Arm cores run. In `nic` mode a card is part of its node."""
    profiles: Mapping[str, Profile]
    links: tuple[Link, ...]
    overlay: Overlay
    management: ManagementNetwork | None = None
    pools: Mapping[str, PoolPlan]
    """The pools that some host can serve, by name."""
    desktops: tuple[Desktop, ...]
    workers: Mapping[str, Worker] = field(default_factory=dict)
    """The key is a worker's host name."""
    domains: Mapping[str, Domain]
    clusters: Mapping[str, Cluster]
    queues: Mapping[str, Queue]
    """Parent queues come before their children."""
    accounts: Mapping[str, Account]
    """Parents come before their children."""
    jobs: tuple[Job, ...]
    lock: Lock
    """The lock records every allocation of this plan."""
    shortfalls: tuple[Shortfall, ...]

    @cached_property
    def devices(self) -> Mapping[str, Device]:
        return {**self.switches, **self.dpus, **self.nodes}

    @cached_property
    def contacted(self) -> frozenset[str]:
        """The names of the `devices` that an update reaches."""
        return frozenset(name for name, device in self.devices.items() if device.contacted)

    @cached_property
    def nodes_and_workers(self) -> Mapping[str, Node]:
        """All that a scheduler may have for a node. A worker has the state of its hypervisor."""
        workers = {
            name: replace(node, state=self.nodes[desktop.host].state)
            for name, (desktop, node) in self.workers.items()
        }
        return {**workers, **self.nodes} if workers else self.nodes

    @cached_property
    def windows(self) -> list[str]:
        """The windows by which some pool's seats vary."""
        return sorted({name for pool in self.pools.values() for name in pool.spec.seats_by_window})

    def in_window(self, window: str) -> "Plan":
        """Gives the plan with only the seats that exist in one window."""
        pools = {name: pool.in_window(window) for name, pool in self.pools.items()}
        return replace(self, pools=pools)

    @property
    def management_switches(self) -> Mapping[str, ManagementSwitch]:
        return self.management.switches if self.management else {}

    @cached_property
    def all_devices(self) -> Mapping[str, Device]:
        """The `devices`, which carry the estate's work, and also the out-of-band switches."""
        return {**self.management_switches, **self.devices}

    @cached_property
    def all_links(self) -> tuple[Link, ...]:
        """The fabrics' links, and the out-of-band cables."""
        return (*self.links, *(self.management.links if self.management else ()))

    @cached_property
    def sample_hosts(self) -> frozenset[str]:
        """One contacted node for each server model in each group."""
        contacted = (node for node in self.nodes.values() if node.contacted)
        samples = {node.hardware: node.name for node in contacted}
        return frozenset(samples.values())

    def shortfalls_of(self, kind: type[S]) -> Iterator[S]:
        return (shortfall for shortfall in self.shortfalls if isinstance(shortfall, kind))

    def stable_uuid(self, name: str) -> UUID:
        """Derives a UUID from a name. Renaming the estate does not change it."""
        return stable_uuid(self.original_name, name)

    def links_of(self, device: str) -> list[Link]:
        """Lists a device's links, and for a node those of its DPUs too."""
        return self._links_by_device.get(device, [])

    @cached_property
    def failed_links(self) -> frozenset[Link]:
        return frozenset(
            link
            for name, switch in self.switches.items()
            for ports in switch.failed_ports.values()
            for link in self.links_of(name)
            if link.end_at(name).position in ports
        )

    def has_failed(self, link: Link) -> bool:
        return bool(self.failed_links) and link in self.failed_links

    def is_checked(self, link: Link) -> bool:
        """Says whether an update can demand that the link works."""
        ours = link.a.device in self.contacted and link.b.device in self.contacted
        return ours and not self.has_failed(link)

    def links_behind(self, profile: str, host: str) -> list[Link]:
        """The host's links through cards of one profile, in the order of its ports."""
        links = {link.nic: link for link in self.links_of(host)}
        nics = (nic for nic in self.nodes[host].nics if nic.profile == profile)
        return [link for nic in nics if (link := links.get(nic))]

    def profiles_of(self, node: Node) -> list[Profile]:
        names = dict.fromkeys(nic.profile for nic in node.nics) if self.profiles else ()
        return [self.profiles[name] for name in names if name and name in self.profiles]

    def links_in_nic_mode(self, node: Node) -> list[tuple[Profile, Link]]:
        """The node's links through cards whose Arm cores do not run, each with its profile."""
        return [
            (profile, link)
            for profile in self.profiles_of(node)
            if profile.mode is DpuMode.NIC
            for link in self.links_behind(profile.name, node.name)
        ]

    def redundant_host(self, link: Link) -> RedundantHost | None:
        """Gives the host at a link's lower end, if it has `redundancy` on that fabric."""
        return self.fabrics[link.fabric].redundant_hosts.get(link.nic.host) if link.nic else None

    def redundancy_of(self, node: Node) -> list[RedundantHost]:
        """Lists a node's own address on each fabric where it has one, in the order of its ports."""
        if not any(fabric.redundant_hosts for fabric in self.fabrics.values()):
            return []
        fabrics = (self.fabrics.get(name) for name in dict.fromkeys(n.fabric for n in node.nics))
        found = (fabric.redundant_hosts.get(node.name) for fabric in fabrics if fabric)
        return [host for host in found if host]

    def uplinks_of(self, switch: str) -> list[Link]:
        links = self.links_of(switch)
        return [link for link in links if link.a.device == switch and not link.joins_leaves]

    def ways_out_of(self, switch: str) -> list[Link]:
        """Lists a switch's uplinks or, in a pair of leaves, its links to the other."""
        links = self.links_of(switch)
        return [link for link in links if link.a.device == switch or link.joins_leaves]

    def desktops_on(self, host: str) -> list[Desktop]:
        return self._desktops_by_host.get(host, [])

    @cached_property
    def held_back(self) -> set[str]:
        """The desktops that a `rollout` leaves on the image that they have."""
        held: set[str] = set()
        for name, pool in self.spec.desktop_pools.items():
            if pool.rollout:
                names = (desktop.name for desktop in self.desktops if desktop.pool == name)
                held.update(sorted(names, key=natural_order)[pool.rollout.canary :])
        return held

    def former_hosts(self, desktop: Desktop) -> list[str]:
        """The hosts that a desktop has moved from, and that may still have it."""
        return self._former_hosts.get(desktop.name, [])

    def desktops_moved_from(self, host: str) -> list[Desktop]:
        return self._desktops_by_former_host.get(host, [])

    def seats_on(self, host: str) -> dict[str, Seat]:
        return self._seats_by_host.get(host, {})

    def unlike_pools_on(self, host: str) -> list[PoolPlan]:
        """The pools that can use the host, by name. One stands for all that ask the same of it."""
        return self._unlike_pools_by_host.get(host, [])

    def switches_of(self, fabric: str, role: Role | None = None) -> list[Switch]:
        switches = self.switches.values()
        return [
            switch for switch in switches if switch.fabric == fabric and role in (None, switch.role)
        ]

    def is_configured(self, device: Device) -> bool:
        """InfiniBand switches have nothing to set: the subnet manager programs them."""
        passive = isinstance(device, Switch) and not self.fabrics[device.fabric].routed
        return device.contacted and not passive

    def nccl_fabrics(self, node: Node) -> list[str]:
        if node.hardware not in self._nccl_fabrics:
            self._nccl_fabrics[node.hardware] = collectives.nccl_fabrics(self.spec, node)
        return self._nccl_fabrics[node.hardware]

    def nccl_nics(self, node: Node) -> list[Nic]:
        fabrics = self.nccl_fabrics(node)
        return [nic for nic in node.nics if nic.fabric in fabrics]

    def widest_rdma_fabrics(self, node: Node) -> list[str]:
        return collectives.widest_rdma_fabrics(self.spec, node)

    def gpudirect_of(self, node: Node) -> GpuDirect | None:
        """A node's GPUDirect, as its group has it. By default, bare-metal GPUs with an RDMA fabric
        use it.
        """
        if given := self.spec.nodes[node.group].gpudirect:
            return given if given.rdma or given.storage else None
        needs_acs = any(cards.model.needs_acs for cards in node.fpgas)
        able = any(g.model.is_nvidia or (g.model.is_instinct and not needs_acs) for g in node.gpus)
        return (
            _usual_gpudirect() if able and not node.hypervisor and self.nccl_fabrics(node) else None
        )

    def domain_of(self, host: str) -> Domain | None:
        return self._domains_by_host.get(host)

    def cluster_of(self, job: Job) -> Cluster:
        return self.clusters[self.queues[job.queue].scheduler]

    def accounts_under(self, names: Collection[str]) -> list[Account]:
        """Gives these accounts, and all that lie below them."""
        accounts = self.accounts.values()
        return [
            account
            for account in accounts
            if {account.name, *account.ancestors}.intersection(names)
        ]

    def queues_of(self, scheduler: str) -> list[Queue]:
        return [queue for queue in self.queues.values() if queue.scheduler == scheduler]

    def children_of(self, queue: Queue) -> list[Queue]:
        return self._queues_by_parent.get(queue.name, [])

    def working_offers(self, queue: Queue) -> list[tuple[Amounts, int]]:
        """Lists each distinct offer of the queue's working hosts, and how many hosts make it."""
        offers = self._working_offers_by_group
        return [offer for group in set(queue.groups) for offer in offers[queue.scheduler, group]]

    def ancestors_of(self, queue: Queue) -> Iterator[Queue]:
        """Yields the queue's ancestors, its parent first."""
        while queue.parent:
            queue = self.queues[queue.parent]
            yield queue

    def mtu_of(self, nic: Nic) -> int:
        return self.nodes[nic.host].mtu or self.fabrics[nic.fabric].spec.mtu

    @cached_property
    def _links_by_device(self) -> dict[str, list[Link]]:
        links = defaultdict(list)
        for link in self.links:
            links[link.a.device].append(link)
            links[link.b.device].append(link)
            if link.nic and link.nic.host != link.a.device:
                links[link.nic.host].append(link)
        return dict(links)

    @cached_property
    def _nccl_fabrics(self) -> dict[Hashable, list[str]]:
        return {}

    @cached_property
    def _queues_by_parent(self) -> dict[str | None, list[Queue]]:
        queues = defaultdict(list)
        for queue in self.queues.values():
            queues[queue.parent].append(queue)
        return dict(queues)

    @cached_property
    def _working_offers_by_group(self) -> dict[tuple[str, str], list[tuple[Amounts, int]]]:
        offers: dict[tuple[str, str], list[tuple[Amounts, int]]] = {}
        for name, cluster in self.clusters.items():
            for group, hosts in cluster.hosts.items():
                nodes = self.nodes_and_workers
                working = (host for host in hosts if nodes[host].state is not State.FAILED)
                alike = Counter(tuple(cluster.offers[host].items()) for host in working)
                offers[name, group] = [(dict(offer), count) for offer, count in alike.items()]
        return offers

    @cached_property
    def _domains_by_host(self) -> dict[str, Domain]:
        return {host: domain for domain in self.domains.values() for host in domain.hosts}

    @cached_property
    def _seats_by_host(self) -> dict[str, dict[str, Seat]]:
        seats: dict[str, dict[str, Seat]] = defaultdict(dict)
        for pool in self.pools.values():
            for name, seat in pool.seats.items():
                seats[seat.host][name] = seat
        return dict(seats)

    @cached_property
    def _unlike_pools_by_host(self) -> dict[str, list[PoolPlan]]:
        pools, seen = defaultdict(list), set()
        for _, pool in sorted(self.pools.items()):
            # Pools that ask the same of the same groups share one object for their options.
            if (kind := (id(pool.options), pool.spec.guest_driver)) not in seen:
                seen.add(kind)
                for host in pool.options:
                    pools[host].append(pool)
        return dict(pools)

    @cached_property
    def _former_hosts(self) -> dict[str, list[str]]:
        hosts, by_store = defaultdict(list), defaultdict(list)
        for name, host in sorted(self.lock.left):
            hosts[name].append(host)
        for node in self.nodes.values():
            by_store[node.disk_store].append(node.name)
        for desktop in self.desktops:
            # Release 0.1 did not record from where, so it may be any host that sees the disk.
            if desktop.name in self.lock.moved and desktop.name not in hosts:
                neighbours = by_store[self.nodes[desktop.host].disk_store]
                hosts[desktop.name] = sorted({*neighbours} - {desktop.host})
        return dict(hosts)

    @cached_property
    def _desktops_by_former_host(self) -> dict[str, list[Desktop]]:
        desktops = defaultdict(list)
        for desktop in self.desktops:
            for host in self.former_hosts(desktop):
                desktops[host].append(desktop)
        return dict(desktops)

    @cached_property
    def _desktops_by_host(self) -> dict[str, list[Desktop]]:
        desktops = defaultdict(list)
        for desktop in self.desktops:
            desktops[desktop.host].append(desktop)
        return dict(desktops)
