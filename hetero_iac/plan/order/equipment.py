"""The switches, servers, cards, licences and racks of an order."""

from collections import Counter
from collections.abc import Iterator
from math import ceil

from hetero_iac.catalog import model_key, nic_platform
from hetero_iac.catalog.gpus import Edition
from hetero_iac.catalog.models import DpuModel, SwitchModel
from hetero_iac.diagnostics import counted
from hetero_iac.plan.desktops.licenses import peak_users
from hetero_iac.plan.model import ManagementSwitch, Node, Plan, Switch
from hetero_iac.plan.order.needs import Need, joined
from hetero_iac.spec.dpus import DpuMode
from hetero_iac.spec.fabric import Transport
from hetero_iac.values.names import expand_names
from hetero_iac.values.quantities import power_text, size_text

Needs = Iterator[tuple[Need, int]]

_BLUEFIELD_3 = 3


def switches(plan: Plan) -> Needs:
    every: list[Switch | ManagementSwitch] = [*plan.switches.values()]
    every += plan.management_switches.values()
    models = {switch.model.name: switch.model for switch in every}
    for (name, fabric), count in Counter((s.model.name, s.fabric) for s in every).items():
        model = models[name]
        yield Need("switch", name, fabric, _switch_description(model), model.maker), count


def _switch_description(model: SwitchModel) -> str:
    cages = (
        f"{bank.count} x {bank.lanes * max(bank.lane_speeds)}G"
        for bank in model.cages
        if not bank.service
    )
    transport = "InfiniBand" if model.infiniband else "Ethernet"
    return joined(f"{transport} switch", *cages, model.units and f"{model.units}U")


def servers(plan: Plan) -> Needs:
    """Yields each server, with the cards that it does not come with."""
    alike: dict[tuple[str, str | None], list[Node]] = {}
    for node in plan.nodes.values():
        alike.setdefault((node.group, node.model.name if node.model else None), []).append(node)
    for nodes in alike.values():
        for need, per_server in _parts_of_server(plan, nodes[0]):
            yield need, per_server * len(nodes)
        yield from _dpus(plan, nodes)


def _parts_of_server(plan: Plan, node: Node) -> Needs:
    model, group = node.model, node.group
    included = Counter[str]()
    if model and plan.spec.nodes[group].gpus is None:
        for gpus in node.gpus:
            included[gpus.model.name] += gpus.boards
    elif model:  # the group repeats them, as it must to give `mig` or `driver`
        names = {model_key("gpus", gpus.model.name): gpus.model.name for gpus in node.gpus}
        for boards in model.gpus:
            if name := names.get(model_key("gpus", boards.model)):
                included[name] += boards.count
    description = joined(
        "Server",
        node.cores and counted(node.cores, "core"),
        node.memory and size_text(node.memory),
        node.units and f"{node.units}U",
        *(f"with {count} x {name}" for name, count in included.items()),
        model and model.nics and f"with {counted(len(model.nics), 'compute NIC')}",
    )
    yield (
        Need(
            "server",
            model.name if model else group,
            group,
            description,
            model.maker if model else None,
        ),
        1,
    )
    for gpus in node.gpus:
        board = gpus.model
        covered = min(gpus.boards, included[board.name])
        included[board.name] -= covered
        description = f"Board with {counted(board.gpus, 'GPU')} of {size_text(board.memory)}"
        yield Need("gpu", board.name, group, description, board.maker), gpus.boards - covered
    for cards in node.fpgas:
        card = cards.model
        yield Need("fpga", card.name, group, "Accelerator card", card.maker), cards.spec.count
    yield from _nics(plan, node)


def included_compute_nics(plan: Plan, node: Node) -> set[str]:
    """Gives the fabrics that a node reaches through the compute NICs of its server model."""
    entries, model = plan.spec.nodes[node.group].nics, node.model
    if not model:
        return set()
    fabrics = {name for name, entry in entries.items() if not entry.interfaces}
    left = len(model.nics) - sum(entries[name].count or 0 for name in fabrics)
    # `interfaces` may rename the compute NICs. It does so if it names just as many.
    for name, entry in entries.items():
        if entry.interfaces and entry.nic_count(plan.spec.fabrics[name].planes) == left:
            return fabrics | {name}
    return fabrics


def _nics(plan: Plan, node: Node) -> Needs:
    built_in = included_compute_nics(plan, node)
    model = node.model
    storage_ports = (model.storage_ports or 0) if model else 0
    entries = plan.spec.nodes[node.group].nics
    if model and model.dpus:
        on_dpus = (nic for nic in node.nics if nic.profile and nic.fabric not in built_in)
        storage_ports = max(0, storage_ports - sum(1 for _ in on_dpus))
    for name, nic in {nic.fabric: nic for nic in node.nics}.items():
        entry, fabric, platform = entries[name], plan.spec.fabrics[name], nic_platform(nic.model)
        if entry.dpu or name in built_in or platform.on_accelerators:
            continue
        covered = min(storage_ports // fabric.planes, entry.nic_count(fabric.planes))
        storage_ports -= covered * fabric.planes
        ports = f"{fabric.planes}x{nic.speed}G" if fabric.planes > 1 else f"{nic.speed}G"
        transport = "InfiniBand" if fabric.transport is Transport.INFINIBAND else "Ethernet"
        is_variant = entry.model in platform.variants
        need = Need(
            "nic",
            f"{entry.model} {ports}" if is_variant else f"{ports} {transport} NIC",
            node.group,
            f"{transport} adapter with {counted(fabric.planes, 'port')} of {nic.speed}G",
            platform.maker,
            assumed=("one port on each card",) if fabric.planes == 1 else (),
        )
        yield need, entry.nic_count(fabric.planes) - covered


def _dpus(plan: Plan, nodes: list[Node]) -> Needs:
    """Identical nodes have identical cards, unless `devices` gives one another model."""
    first = nodes[0]
    built_in = included_compute_nics(plan, first)
    counts = Counter[str]()
    models: dict[str, DpuModel] = {}
    for node in nodes if plan.profiles_of(first) else ():
        separate = [nic for nic in node.nics if nic.profile and nic.fabric not in built_in]
        devices = dict.fromkeys(nic.device for nic in separate)
        cards = [plan.dpus[name].model for name in devices if name in plan.dpus]
        for profile in plan.profiles_of(node):
            if profile.mode is DpuMode.NIC:  # such a card is no device of the plan
                ports = sum(nic.profile == profile.name for nic in separate)
                cards += [profile.model] * ceil(ports / profile.model.ports)
        included = (node.model.dpus or 0) if node.model else 0
        for card in cards:
            if included and card.generation == _BLUEFIELD_3 and not card.supernic:
                included -= 1
            else:
                counts[card.name] += 1
                models[card.name] = card
    for name, count in counts.items():
        card = models[name]
        description = joined(
            f"BlueField-{card.generation} {'SuperNIC' if card.supernic else 'DPU'}",
            f"{counted(card.ports, 'port')} of {card.speed}G",
        )
        yield Need("dpu", name, first.group, description, card.maker), count


def licenses(plan: Plan) -> Needs:
    for edition in Edition:
        owned = (plan.spec.licenses or {}).get(edition)
        description = joined("Licence for one concurrent user", owned and f"{owned:,} owned")
        for pool, users in peak_users(plan, edition).items():
            yield Need("license", edition.brand, pool, description, "NVIDIA"), users


def racks(plan: Plan) -> Needs:
    for pattern, rack in plan.spec.racks.items():
        height, power = rack.units and f"{rack.units}U", rack.power and power_text(rack.power)
        item = " ".join(word.replace(" ", "") for word in (height, power, "rack") if word)
        yield Need("rack", item, pattern, joined("Rack", height, power)), len(expand_names(pattern))
