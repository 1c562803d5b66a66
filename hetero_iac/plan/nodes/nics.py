"""A node group's network ports, and the DPU cards that some of them are on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from hetero_iac.catalog import nic_platform
from hetero_iac.catalog.models import DpuModel, ServerModel
from hetero_iac.catalog.platform_names import NicModel
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.context import Planning
from hetero_iac.plan.fabric.rails import rail_limit, rail_of
from hetero_iac.plan.front_panel import LANE_COUNTS, lane_counts
from hetero_iac.plan.model import Dpu, Nic, Role
from hetero_iac.plan.model.dpus import mode_of
from hetero_iac.plan.shortfalls import (
    DpuNameClash,
    NameTaken,
    NicCannotSplit,
    PortsMiscounted,
    TooFewNics,
)
from hetero_iac.spec.dpus import DpuMode
from hetero_iac.spec.fabric import Transport
from hetero_iac.spec.nodes import Nics, NodeGroup, dpu_name

_HOST = "{host}"
_DEFAULT_DPU_NAME = "{host}-dpu"
_DPU_PORT_LANES = 4  # BlueField cages are QSFP
_SPLIT_NIC_LANES = 8  # the ports of a NIC that is split share one OSFP cage


class _Card(NamedTuple):
    profile: str
    model: DpuModel
    origin: Origin


class Cards(Struct):
    """What each host of a group has, with {host} standing for its name."""

    nics: list[Nic] = field(default_factory=list)
    dpus: dict[str, _Card] = field(default_factory=dict)

    def nics_of(self, host: str) -> tuple[Nic, ...]:
        return tuple(
            replace(nic, host=host, device=nic.device.replace(_HOST, host)) for nic in self.nics
        )

    def dpus_of(self, planning: Planning, host: str) -> Iterator[Dpu]:
        for pattern, card in self.dpus.items():
            name = pattern.replace(_HOST, host)
            if not planning.declare("device", name, card.origin):
                continue
            model = card.model
            if pinned := planning.facts(name).model:
                origin = planning.pins[name]["model"]
                model = planning.model(planning.dpu_models, "DPU", pinned, origin) or model
            common = planning.device(name, card.origin, planning.spec.dpus[card.profile])
            if not common["renamed_from"] and (previous_host := planning.previous_names.get(host)):
                common["renamed_from"] = pattern.replace(_HOST, previous_host)
            yield Dpu(**common, role=Role.DPU, host=host, profile=card.profile, model=model)


def plan_cards(
    planning: Planning, name: str, group: NodeGroup, model: ServerModel | None, *, model_known: bool
) -> Cards:
    cards = Cards()
    compute_nics_taken = 0
    dpu_ports_taken: dict[tuple[str, str], int] = defaultdict(int)
    interfaces: dict[str, Origin] = {}
    for fabric_name in sorted(group.nics, key=planning.fabric_order):
        entry = group.nics[fabric_name]
        origin = ("nodes", name, "nics", fabric_name)
        if not (fabric := planning.find(planning.spec.fabrics, "fabric", fabric_name, origin)):
            continue
        # A DPU is a card of its own, whatever NICs the server comes with.
        built_in = model.nic_model if model and not entry.dpu else None
        maker = entry.model or built_in or NicModel.default()
        if miscounted := _miscounted(entry, fabric.planes, origin):
            planning.record(miscounted)
            continue
        if entry.interfaces:
            nics = list(_named(planning, fabric_name, entry, maker, origin))
        elif model and compute_nics_taken + (entry.count or 0) <= len(model.nics):
            if fabric.planes > model.nic_ports and not entry.dpu:
                at = (*origin, "count")
                planning.record(NicCannotSplit(at, model.name, model.nic_ports, fabric.planes))
                continue
            nics = list(
                _compute(planning, fabric_name, entry, maker, model, compute_nics_taken, origin)
            )
            compute_nics_taken += entry.count or 0
        else:
            left = len(model.nics) - compute_nics_taken if model else 0
            if model_known:
                title = model.name if model else None
                planning.record(TooFewNics((*origin, "count"), title, entry.count or 0, left))
            continue
        for nic in nics:
            if interfaces.setdefault(nic.interface, origin) != origin:
                first = interfaces[nic.interface]
                planning.record(NameTaken(origin, "interface", nic.interface, first))
        if entry.dpu:
            nics = _on_dpus(planning, cards, dpu_ports_taken, entry, nics)
        cards.nics += nics
    return cards


def _miscounted(entry: Nics, planes: int, origin: Origin) -> PortsMiscounted | None:
    ports = entry.nic_count(planes) * planes
    for key, names in (("interfaces", entry.interfaces), ("rdma_devices", entry.rdma_devices)):
        if names and len(names) != ports:
            return PortsMiscounted((*origin, key), len(names), entry.count, planes)
    return None


def _named(
    planning: Planning, name: str, entry: Nics, maker: NicModel, origin: Origin
) -> Iterator[Nic]:
    fabric, rails = planning.spec.fabrics[name], rail_limit(planning, name)
    facts = nic_platform(maker)
    on_ethernet = fabric.transport is not Transport.INFINIBAND
    max_speed = (facts.max_ethernet_speed if on_ethernet else None) or facts.max_speed
    for position, interface in enumerate(entry.interfaces or ()):
        number, plane = divmod(position, fabric.planes)
        yield Nic(
            host=_HOST,
            interface=interface,
            fabric=name,
            position=position,
            plane=plane,
            rail=rail_of(number, entry.nic_count(fabric.planes), rails, fabric.rail_order),
            speed=entry.speed or fabric.speed,
            rdma=entry.rdma_devices[position] if entry.rdma_devices else None,
            device=_HOST,
            port=interface,
            max_speed=max_speed,
            lanes=frozenset({entry.lanes}) if entry.lanes else None,
            unverified=frozenset(),
            origin=origin,
            model=maker,
        )


def _compute(
    planning: Planning,
    name: str,
    entry: Nics,
    maker: NicModel,
    model: ServerModel,
    first: int,
    origin: Origin,
) -> Iterator[Nic]:
    fabric = planning.spec.fabrics[name]
    taken, split = model.nics[first : first + (entry.count or 0)], fabric.planes > 1
    interfaces = [
        _predictable_name(nic.pci, plane if split else None, fabric.transport, maker)
        for nic in taken
        for plane in range(fabric.planes)
    ]
    # Splitting a NIC numbers every RDMA device anew, so the host has to look them up.
    devices = None if split or not all(nic.rdma for nic in taken) else [nic.rdma for nic in taken]
    described = entry.model_copy(
        update={"interfaces": interfaces, "rdma_devices": entry.rdma_devices or devices}
    )
    lanes = None
    if split:
        lanes = frozenset(n for n in LANE_COUNTS if n * fabric.planes <= _SPLIT_NIC_LANES)
    elif model.nic_lanes and (entry.speed or fabric.speed) == model.nic_speed:
        lanes = frozenset({model.nic_lanes})
    guessed = {key.removeprefix("nic_") for key in model.unverified if key.startswith("nic_")}
    unverified = frozenset(guessed - {"lanes"} if entry.lanes else guessed)
    share = model.nic_speed and model.nic_speed // fabric.planes
    for nic in _named(planning, name, described, maker, origin):
        max_speed = min(filter(None, (share, nic.max_speed)), default=None)
        yield replace(nic, max_speed=max_speed, lanes=nic.lanes or lanes, unverified=unverified)


def _predictable_name(pci: str, port: int | None, transport: Transport, maker: NicModel) -> str:
    """What systemd calls the interface at a PCI address: 0000:18:00.0 is enp24s0np0 or ibp24s0.

    Each port of a split NIC is a PCI function, so its second is enp24s0f1np1.
    """
    domain, bus, slot = (int(part, 16) for part in pci[:-2].split(":"))
    place = f"{f'P{domain}' if domain else ''}p{bus}s{slot}{'' if port is None else f'f{port}'}"
    if transport is Transport.INFINIBAND:
        return f"ib{place}"
    return f"en{place}{nic_platform(maker).port_suffix.format(port=port or 0)}"


def _on_dpus(
    planning: Planning,
    cards: Cards,
    ports_taken: dict[tuple[str, str], int],
    entry: Nics,
    nics: list[Nic],
) -> list[Nic]:
    """The same NICs, each on the next free port of a card of the entry's profile."""
    name, origin = str(entry.dpu), (*nics[0].origin, "dpu")
    profile = planning.find(planning.spec.dpus, "DPU profile", name, origin)
    model = planning.dpu_models.get(profile.model) if profile else None
    if not profile or not model:
        return nics
    lanes = lane_counts(nics[0].speed, model.lane_speeds, _DPU_PORT_LANES) or None
    unverified = frozenset(model.unverified) & {"speed"}
    nics = [
        replace(
            nic,
            max_speed=model.speed,
            lanes=nic.lanes if entry.lanes else lanes,
            unverified=unverified,
            profile=name,
        )
        for nic in nics
    ]
    if mode_of(profile, model) is DpuMode.NIC:
        return nics
    pattern = entry.dpu_name or _DEFAULT_DPU_NAME
    first = ports_taken[name, pattern]
    ports_taken[name, pattern] += len(nics)
    card_count = -(-ports_taken[name, pattern] // model.ports)
    if card_count > 1 and "{n}" not in pattern:
        planning.record(DpuNameClash(origin, pattern, card_count))
        return nics
    placed = []
    for index, nic in enumerate(nics, start=first):
        number, port = divmod(index, model.ports)
        device = dpu_name(pattern, _HOST, number + 1)
        if cards.dpus.setdefault(device, _Card(name, model, origin)).profile != name:
            planning.record(DpuNameClash(origin, pattern, 1))
            return nics
        placed.append(replace(nic, device=device, port=f"p{port}"))
    return placed
