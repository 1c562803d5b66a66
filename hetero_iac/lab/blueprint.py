"""What the lab is to hold, derived from a plan."""

from collections.abc import Iterator, Mapping, Set
from typing import Literal

from msgspec.structs import replace
from pydantic import BaseModel

from hetero_iac.catalog.platform_names import Os
from hetero_iac.lab.hypervisors import with_kvm
from hetero_iac.lab.machines.hardware import (
    emulated_gpus,
    kernel_needs,
    with_soft_roce,
    without_hardware,
)
from hetero_iac.lab.management import (
    management_cables,
    management_fixtures,
    with_management_stand_ins,
)
from hetero_iac.plan.desktops import bridge_port
from hetero_iac.plan.front_panel import Panel
from hetero_iac.plan.model import Device, Dpu, End, ManagementSwitch, Node, Plan, PoolPlan, Switch
from hetero_iac.plan.nodes.exports import exports_of
from hetero_iac.render.build import render_devices
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.schedulers import kubernetes_parts
from hetero_iac.render.schedulers.kubernetes import node_name

Kind = Literal["switch", "dpu", "node", "hypervisor"]
Cable = tuple[str, str, str, str]
"""Device and interface, at each end."""


class Blueprint(BaseModel):
    estate: str = ""
    devices: dict[str, Kind] = {}
    machines: bool = False
    has_tunnels: bool = False
    own_guests: list[str] = []
    """With `machines`, the hosts that have a kernel to themselves."""
    emulated_gpus: dict[str, int] = {}
    """The number of GPUs that QEMU can give each hypervisor among `own_guests`."""
    cables: list[Cable] = []
    fixtures: list[tuple[str, ...]] = []
    """What a site provides before hetero-iac runs: a device, then arguments of `fixture`."""
    contexts: list[str] = []
    namespaces: list[str] = []
    kubernetes_nodes: list[str] = []
    desktop_memory: int = 0
    skipped: list[str] = []
    """The `hardware` steps, which the lab skips."""
    notes: list[str] = []

    def renamed(self, new_names: Mapping[str, str]) -> "Blueprint":
        """The same lab, once these devices have their new names."""

        def new(name: str) -> str:
            return new_names.get(name, name)

        cables = [(new(a), a_port, new(b), b_port) for a, a_port, b, b_port in self.cables]
        return self.model_copy(
            update={
                "devices": {new(name): kind for name, kind in self.devices.items()},
                "own_guests": [new(name) for name in self.own_guests],
                "cables": cables,
                "fixtures": [(new(device), *arguments) for device, *arguments in self.fixtures],
            }
        )

    def without(self, names: Set[str]) -> "Blueprint":
        """What is left of the lab once these devices are gone."""
        return self.model_copy(
            update={
                "devices": {name: kind for name, kind in self.devices.items() if name not in names},
                "cables": [cable for cable in self.cables if names.isdisjoint(cable[::2])],
                "fixtures": [fixture for fixture in self.fixtures if fixture[0] not in names],
            }
        )


def with_stand_ins(plan: Plan, *, machines: bool = False) -> Plan:
    """The same plan, with FRR in place of every Ethernet switch OS, and KVM of every hypervisor."""
    plan = with_kvm(with_management_stand_ins(plan))
    if machines:
        plan = with_soft_roce(plan)
    panels = {switch.panel: Panel(switch.model, Os("frr")) for switch in _others_than_frr(plan)}
    stand_ins = {
        switch.name: replace(switch, panel=panels[switch.panel], extras=(), version=None)
        for switch in _others_than_frr(plan)
    }

    # The lab's FRR is whichever this machine has.
    versioned = (switch for switch in plan.switches.values() if switch.version)
    stand_ins = {switch.name: replace(switch, version=None) for switch in versioned} | stand_ins

    def renamed(end: End) -> End:
        switch = stand_ins.get(end.device)
        return (
            replace(end, port=switch.panel.name(end.position)) if switch and end.position else end
        )

    return replace(
        plan,
        switches={**plan.switches, **stand_ins},
        links=tuple(replace(link, a=renamed(link.a), b=renamed(link.b)) for link in plan.links),
        fabrics={
            name: replace(fabric, peers=tuple(p._replace(end=renamed(p.end)) for p in fabric.peers))
            for name, fabric in plan.fabrics.items()
        },
    )


def _pool_fixtures(plan: Plan, pool: PoolPlan, host: str) -> Iterator[tuple[str, ...]]:
    if not (image := pool.spec.image):
        return  # a broker makes its VMs
    hypervisor = plan.nodes[host].hypervisor
    assert hypervisor
    if hypervisor.storage.shared:
        yield host, "shared-storage", str(hypervisor.storage_path)
    # With no route out, an image that has a URL is there as if it had been fetched.
    yield host, "image", image.path or f"{hypervisor.storage_path}/bases/{image.sha256}.qcow2"
    network = pool.spec.network
    # The host makes the bridge of a fabric's network itself.
    if network and network.name not in plan.overlay.networks:
        pools = plan.spec.desktop_pools.values()
        ports = [port for pool in pools if (port := bridge_port(plan.spec, pool))]
        if own := bridge_port(plan.spec, pool.spec):
            tagged = any(port.vlan and port.bridge == own.bridge for port in ports)
            yield host, "vlan-bridge" if tagged else "bridge", own.bridge


def kinds(plan: Plan) -> dict[str, Kind]:
    return {
        name: kind for name, device in plan.all_devices.items() if (kind := _kind(plan, device))
    }


def own_guests(plan: Plan) -> list[str]:
    return [
        name for name, node in plan.nodes.items() if node.hypervisor or kernel_needs(plan, node)
    ]


def _add_guest_hardware(blueprint: Blueprint, plan: Plan, node: Node) -> None:
    if exports := exports_of(plan, node):
        blueprint.fixtures += [(node.name, "disk", device) for device in exports.devices]
    if node.hypervisor and node.gpus:
        blueprint.emulated_gpus[node.name] = emulated_gpus(node)
        if blueprint.emulated_gpus[node.name]:
            blueprint.fixtures.append((node.name, "emulated-gpus"))


def _namespaces(plan: Plan) -> Iterator[str]:
    for scheduler, parts in kubernetes_parts(plan).items():
        yield plan.clusters[scheduler].spec.namespace
        for part in parts:
            yield from filter(
                None, (manifest["metadata"].get("namespace") for manifest in part.manifests())
            )


def blueprint_of(real: Plan, *, machines: bool = False) -> Blueprint:
    plan = with_stand_ins(real, machines=machines)
    clusters = [cluster for cluster in plan.clusters.values() if cluster.spec.on_kubernetes]
    blueprint = Blueprint(
        estate=plan.spec.name,
        devices=kinds(plan),
        machines=machines,
        has_tunnels=bool(plan.overlay.evpn_fabrics),
        own_guests=own_guests(plan) if machines else [],
        contexts=sorted({cluster.context for cluster in clusters}),
        namespaces=sorted({"volcano-system", *_namespaces(plan)}),
        kubernetes_nodes=[
            node_name(cluster, host) for cluster in clusters for host in cluster.offers
        ],
        desktop_memory=sum(pool.spec.memory * pool.running for pool in plan.pools.values()),
        notes=_notes(real) + (_guest_notes(real, plan) if machines else _needs_machines(plan)),
    )
    for link in plan.links:
        if not plan.fabrics[link.fabric].routed:
            continue
        blueprint.cables.append((link.a.device, link.a.port, link.b.device, link.b.port))
        if link.nic and link.a.device in plan.dpus:
            dpu, arm = plan.dpus[link.a.device], ArmPort.of(link)
            blueprint.cables.append((link.nic.host, link.nic.interface, dpu.name, arm.host))
            blueprint.fixtures.append((dpu.name, "stock-bridge", arm.bridge, arm.uplink, arm.host))
            if plan.profiles[dpu.profile].spec.storage.snap:
                blueprint.cables.append((dpu.name, arm.own, dpu.name, arm.own_representor))
    for network in plan.fabrics.values():
        for peer in network.peers:
            switch, port = peer.end.device_and_port
            blueprint.cables.append((switch, port, switch, f"to-{port}"))
    blueprint.cables += management_cables(plan, set(blueprint.devices))
    blueprint.fixtures += management_fixtures(plan)
    for pool in plan.pools.values():
        for host in pool.options:  # also those that get its desktops only when another is drained
            blueprint.fixtures += _pool_fixtures(plan, pool, host)
    for name in blueprint.own_guests:
        _add_guest_hardware(blueprint, plan, plan.nodes[name])
    blueprint.fixtures = list(dict.fromkeys(blueprint.fixtures))
    for name, rendered in render_devices(plan).items():
        blueprint.skipped += without_hardware(
            plan, rendered, own_guest=name in blueprint.own_guests
        )[1]
    has_gpus = blueprint.emulated_gpus and all(blueprint.emulated_gpus.values())
    if any(pool.shares for pool in plan.pools.values()) and not has_gpus:
        what = "GPU set-up" if machines else "IOMMU and GPU set-up"
        blueprint.skipped.append(f"{what}, so desktops run without their GPUs")
    blueprint.skipped = list(dict.fromkeys(blueprint.skipped))
    return blueprint


def _others_than_frr(plan: Plan) -> list[Switch]:
    return [
        switch for switch in plan.switches.values() if switch.os not in (Os("frr"), Os("mlnx-os"))
    ]


def _kind(plan: Plan, device: Device) -> Kind | None:
    if isinstance(device, Node):
        return "hypervisor" if device.hypervisor else "node"
    if isinstance(device, Dpu):
        return "dpu"
    if isinstance(device, ManagementSwitch):
        return "switch"
    return "switch" if plan.fabrics[plan.switches[device.name].fabric].routed else None


def _guest_notes(real: Plan, plan: Plan) -> list[str]:
    replaced = [name for name, node in real.nodes.items() if node.nics != plan.nodes[name].nics]
    return [f"Soft-RoCE stands in for the NICs of {', '.join(replaced)}"] if replaced else []


def _needs_machines(plan: Plan) -> list[str]:
    needs = dict.fromkeys(need for node in plan.nodes.values() for need in kernel_needs(plan, node))
    if plan.overlay.evpn_fabrics:  # many kernels that host a lab have no VRFs or bonds
        needs["tenants and networks"] = None
    return [f"only `lab up --machines` runs this estate's {', '.join(needs)}"] if needs else []


def _notes(plan: Plan) -> list[str]:
    replaced = _others_than_frr(plan)
    notes = [
        f"FRR stands in for {os}, with ports named as on Cumulus and without `extra`"
        for os in sorted({switch.os for switch in replaced})
    ]
    others = {n.hypervisor.kind for n in plan.nodes.values() if n.hypervisor and not n.runs_linux}
    notes += [f"KVM stands in for {kind}" for kind in sorted(others)]
    if plan.management:
        notes.append("devices are reached without the management network, and none is installed")
    for name, network in plan.fabrics.items():
        if not network.routed:
            notes.append(f"the InfiniBand fabric {name} is left out")
        if network.peers:
            notes.append(f"the external peers of {name} are left out")
    return notes
