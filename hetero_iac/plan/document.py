"""The plan as JSON: `plan.json`, and what `show` prints. Keys are only ever added."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from hetero_iac.plan.capacity_entries import CapacityEntry, GrowthEntry
from hetero_iac.plan.desktops.gpu_hours import shifts
from hetero_iac.plan.document_entries import (
    BandwidthEntry,
    DesktopEntry,
    DeviceEntry,
    DomainEntry,
    EndEntry,
    LinkEntry,
    NetworkEntry,
    NicEntry,
    PeerEntry,
    QueueEntry,
    RedundantHostEntry,
    TenantEntry,
    WindowEntry,
    WorkloadEntry,
)
from hetero_iac.plan.model import (
    Desktop,
    Device,
    Dpu,
    End,
    Link,
    ManagementSwitch,
    Node,
    Plan,
    Switch,
)
from hetero_iac.plan.model.overlay import PlannedNetwork, PlannedTenant, RedundantHost
from hetero_iac.plan.model.schedulers import Amounts
from hetero_iac.plan.nodes.scale_up import bandwidths
from hetero_iac.plan.schedulers.resources import amount_text
from hetero_iac.values.network import address_text


@with_config(ConfigDict(use_attribute_docstrings=True))
class PlanDocument(TypedDict):
    """A hetero-iac plan has all that was decided for an estate."""

    version: Literal[1]
    """The version of the plan's format."""
    name: str
    """The estate's name."""
    devices: list[DeviceEntry]
    """The switches, nodes and DPUs."""
    links: list[LinkEntry]
    """The links of every fabric, and of the management network."""
    external: list[PeerEntry]
    """The BGP peers outside the fabrics."""
    tenants: list[TenantEntry]
    """The tenants, with their identifiers and hosts."""
    networks: list[NetworkEntry]
    """The networks that the fabrics carry."""
    redundant_hosts: list[RedundantHostEntry]
    """The addresses of the hosts that have `redundancy`."""
    desktops: list[DesktopEntry]
    """The virtual desktops, with their placement."""
    windows: list[WindowEntry]
    """The seats in each window of the pools whose seats vary."""
    queues: list[QueueEntry]
    """The schedulers' queues, with their quotas."""
    domains: list[DomainEntry]
    """The scale-up domains that span nodes."""
    bandwidth: list[BandwidthEntry]
    """The bandwidth between the GPUs of each node group."""
    workloads: list[WorkloadEntry]
    """The workloads, with the queues that they are routed to."""
    capacity: NotRequired[list[CapacityEntry]]
    """The used, reserved and free resources of each group. Only `show` gives them."""
    growth: NotRequired[list[GrowthEntry]]
    """The room to grow of each pool and group. Only `show` gives it."""


def link_entries(plan: Plan) -> Iterator[LinkEntry]:
    return map(_link, sorted(plan.all_links, key=attrgetter("fabric", "b.device", "b.position")))


def plan_document(plan: Plan, *, with_links: bool = True) -> PlanDocument:
    """Every list is sorted, so that the order of the spec leaves no trace."""
    return {
        "version": 1,
        "name": plan.spec.name,
        "devices": [_device(plan, plan.all_devices[name]) for name in sorted(plan.all_devices)],
        "links": list(link_entries(plan)) if with_links else [],
        "external": [
            {
                "name": peer.name,
                "fabric": name,
                "asn": peer.asn,
                "speed_gbps": peer.speed,
                "end": _end(peer.end, peer.addresses.local_cidr if peer.addresses else None),
                "tenant": peer.spec.tenant,
            }
            for name, fabric in sorted(plan.fabrics.items())
            for peer in fabric.peers
        ],
        "tenants": [_tenant(tenant) for _, tenant in sorted(plan.overlay.tenants.items())],
        "networks": [_network(network) for _, network in sorted(plan.overlay.networks.items())],
        "redundant_hosts": [
            _redundant_host(host)
            for _, fabric in sorted(plan.fabrics.items())
            for _, host in sorted(fabric.redundant_hosts.items())
        ],
        "desktops": [
            _desktop(plan, desktop) for desktop in sorted(plan.desktops, key=lambda d: d.name)
        ],
        "windows": [
            {
                "pool": shift.pool,
                "window": shift.window,
                "seats": shift.seats,
                "joins": shift.joins,
                "gpu_hours": shift.gpu_hours,
            }
            for shift in shifts(plan)
        ],
        "queues": [
            {
                "name": queue.name,
                "scheduler": queue.scheduler,
                "guarantee": _amounts(queue.guarantee),
                "limit": _amounts(queue.limit),
                "parent": queue.parent,
                "nodes": list(queue.groups),
                "deserved": {
                    window or "always": _amounts(amounts)
                    for window, amounts in queue.deserved.items()
                },
            }
            for _, queue in sorted(plan.queues.items())
        ],
        "domains": [
            {
                "name": name,
                "kind": domain.facts.title,
                "hosts": list(domain.hosts),
                "imex": domain.imex,
            }
            for name, domain in sorted(plan.domains.items())
        ],
        "bandwidth": [
            {
                "group": bandwidth.group,
                "scope": bandwidth.scope,
                "link": bandwidth.link,
                "gpus": bandwidth.gpus,
                "between_gpus": round(bandwidth.pair, 1),
                "ring_all_reduce": round(bandwidth.ring, 1),
            }
            for bandwidth in sorted(bandwidths(plan), key=lambda entry: entry.group)
        ],
        "workloads": [
            {
                "name": job.name,
                "engine": job.spec.engine.value,
                "queue": job.queue,
                "replicas": job.spec.replicas,
                "each": _amounts(job.each),
            }
            for job in sorted(plan.jobs, key=lambda job: job.name)
        ],
    }


def _device(plan: Plan, device: Device) -> DeviceEntry:
    reservation = plan.management.reservation_of(device) if plan.management else None
    entry: Any = dict.fromkeys(DeviceEntry.__annotations__) | {
        "name": device.name,
        "role": device.role.value,
        "address": device.address,
        "management_address": reservation.address if reservation else None,
        "bmc_address": device.bmc_address,
        "managed": device.managed,
        "state": device.state.value,
    }
    match device:
        case Switch():
            entry.update(fabric=device.fabric, model=device.model.name, os=str(device.os))
            loopback = address_text(device.loopback) if device.loopback else None
            entry.update(asn=device.asn, loopback=loopback, rack=device.rack)
            entry.update(plane=device.position.plane + 1)
        case ManagementSwitch():
            entry.update(fabric=device.fabric, model=device.model.name, os=str(device.os))
            entry.update(rack=device.rack)
        case Node():
            model = device.model.name if device.model else None
            entry.update(model=model, group=device.group, rack=device.rack)
            entry.update(tenant=plan.overlay.tenant_of(device.name))
        case Dpu():
            entry.update(model=device.model.name, host=device.host)
            entry.update(tenant=plan.overlay.tenant_of(device.host))
    complete: DeviceEntry = entry
    return complete


def _tenant(tenant: PlannedTenant) -> TenantEntry:
    return {
        "name": tenant.name,
        "vni": tenant.vni,
        "pkey": tenant.pkey,
        "hosts": sorted(tenant.hosts),
        "reaches": sorted(tenant.reaches),
    }


def _network(network: PlannedNetwork) -> NetworkEntry:
    return {
        "name": network.name,
        "fabric": network.fabric,
        "tenant": network.spec.tenant,
        "vlan": network.vlan,
        "vni": network.vni,
        "subnet": str(network.spec.subnet),
        "gateway": address_text(network.spec.gateway_address),
        "hosts": sorted(network.hosts),
    }


def _redundant_host(host: RedundantHost) -> RedundantHostEntry:
    return {
        "host": host.host,
        "fabric": host.fabric,
        "redundancy": host.redundancy.value,
        "address": address_text(host.address),
        "asn": host.asn,
        "network": host.network,
    }


def _desktop(plan: Plan, desktop: Desktop) -> DesktopEntry:
    # One that takes turns has no GPU of its own: show its host's first choice.
    share = desktop.seat.share or next(iter(plan.pools[desktop.pool].options[desktop.host]), None)
    return {
        "name": desktop.name,
        "pool": desktop.pool,
        "host": desktop.host,
        "mode": share.mode.value if share else "software",
        "gpu_model": share.model.name if share else None,
        "gpu": desktop.seat.gpu,
        "type": share.type.name if share and share.type else None,
        "start": desktop.seat.start,
        "uuid": desktop.uuid,
        "mac": desktop.mac,
        "hostname": desktop.hostname,
        "address": desktop.address_text,
        "user": desktop.user,
    }


def _link(link: Link) -> LinkEntry:
    nic: NicEntry | None = None
    addresses = link.addresses
    if port := link.nic:
        nic = {
            "host": port.host,
            "interface": port.interface,
            "rail": port.rail,
            "plane": port.plane + 1,
        }
    return {
        "fabric": link.fabric,
        "speed_gbps": link.speed,
        "lanes": link.lanes,
        "length_m": link.length,
        "a": _end(link.a, addresses.local_cidr if addresses else None),
        "b": _end(link.b, addresses.remote_cidr if addresses else None),
        "nic": nic,
    }


def _end(end: End, address: str | None) -> EndEntry:
    return {"device": end.device, "port": end.port, "address": address}


def _amounts(amounts: Amounts) -> dict[str, int | str]:
    texts = {resource: amount_text(resource, amount) for resource, amount in amounts.items()}
    return {resource: int(text) if text.isdecimal() else text for resource, text in texts.items()}
