"""Nodes, their accelerators, and the domains that join them."""

from collections import defaultdict
from collections.abc import Iterator

from hetero_iac.changes.build import Build
from hetero_iac.changes.devices import MOVED, NEW_MTU, REPLACED, device_thing
from hetero_iac.changes.dpus import note_own_cards
from hetero_iac.changes.entities import Entity, Kind, without
from hetero_iac.changes.files import IDLE_FIRST, NEW_DRIVER
from hetero_iac.changes.formatting import ranges
from hetero_iac.changes.impact import LIVE, NOTHING, Effect, Impact
from hetero_iac.plan.model import FpgaCards, Gpus, Node
from hetero_iac.values.names import expand_names

_NEW_KERNEL = Effect(Impact.REBOOT, "the kernel and the firmware take their settings at boot")
_NEW_SHELL = Effect(Impact.POWER_CYCLE, "a new FPGA shell loads after a cold start")
_REINSTALLED = Effect(Impact.DESTRUCTIVE, "installing another hypervisor erases the host")
_TAKEN_AT_BOOT = ("kernel", "vgpu_interface", "aperture")


def nodes(build: Build) -> Iterator[Entity]:
    plan = build.plan
    for node in plan.nodes.values():
        cards = [f"{each.boards} x {each.model.name}" for each in node.gpus]
        cards += [f"{each.spec.count} x {each.model.name}" for each in node.fpgas]
        thing = device_thing(build, Kind.NODE, node, ", ".join([f"group {node.group}", *cards]))
        thing.place = f"rack {node.rack}" if node.rack else ""
        thing.note("group", node.group, LIVE)
        thing.note("rack", node.rack, MOVED, leaving=NOTHING, first=NOTHING, own=True)
        # Stating a figure, or ceasing to, changes no hardware.
        model = node.model and node.model.name
        for key, value in (("model", model), ("cores", node.cores), ("memory", node.memory)):
            thing.note(key, value, REPLACED, leaving=NOTHING, first=NOTHING)
        thing.note_all("", {"units": node.units, "power": node.power}, NOTHING)
        thing.note("pcie", node.pcie and str(node.pcie), NOTHING)
        thing.note("cards", cards, REPLACED)
        own_mtus = [node.mtu for nic in node.nics if node.mtu != plan.fabrics[nic.fabric].spec.mtu]
        thing.note("mtu", next(iter(own_mtus), None), NEW_MTU)
        thing.note("nccl", plan.nccl_fabrics(node), LIVE)
        thing.note_all("gpudirect", plan.gpudirect_of(node), LIVE)
        for gpus in node.gpus:
            _note_gpus(thing, gpus)
        for fpgas in node.fpgas:
            _note_fpgas(thing, fpgas)
        note_own_cards(thing, plan, node)
        _note_hypervisor(thing, node)
        yield thing


def domains(build: Build) -> Iterator[Entity]:
    imex = Effect(Impact.LINK_FLAP, "IMEX restarts, which ends jobs that span the domain's nodes")
    for name, domain in build.plan.domains.items():
        hosts = domain.hosts
        thing = Entity(Kind.DOMAIN, name, place=ranges(hosts), removal=imex)
        thing.devices = thing.felt_at = hosts
        thing.note("kind", build.plan.spec.nvlink_domains[name].kind, NOTHING)
        thing.note("hosts", ranges(hosts), imex if domain.imex else LIVE)
        thing.note("imex", domain.imex, imex)
        yield thing


def racks(build: Build) -> Iterator[Entity]:
    for pattern, rack in build.plan.spec.racks.items():
        for name in expand_names(pattern):
            thing = Entity(Kind.RACK, name, addition=NOTHING, removal=NOTHING)
            thing.note_all("", rack, NOTHING)
            yield thing


def _note_gpus(thing: Entity, gpus: Gpus) -> None:
    name = gpus.model.name
    thing.note(f"{name} driver", gpus.driver, NEW_DRIVER, leaving=NOTHING)
    by_layout = defaultdict(list)
    for index, instances in sorted(gpus.mig.items()):
        layout = " + ".join(f"{count} x {kind}" for kind, count in sorted(instances.items()))
        by_layout[layout].append(str(index))
    layouts = [f"GPU {ranges(indexes)}: {layout}" for layout, indexes in by_layout.items()]
    thing.note(f"{name} MIG", "; ".join(layouts), IDLE_FIRST)


def _note_fpgas(thing: Entity, cards: FpgaCards) -> None:
    name, spec = cards.model.name, cards.spec
    thing.note(f"{name} shell", cards.shell, _NEW_SHELL)
    thing.note(f"{name} xrt", spec.xrt, NEW_DRIVER, leaving=NOTHING)
    thing.note(f"{name} bitstream", spec.bitstream, IDLE_FIRST, leaving=LIVE)
    thing.note(f"{name} flash", spec.flash, LIVE)


def _note_hypervisor(thing: Entity, node: Node) -> None:
    if hypervisor := node.hypervisor:
        # KVM is only packages on the Linux that the node has anyway.
        effect = LIVE if node.runs_linux else _REINSTALLED
        thing.note("hypervisor.kind", hypervisor.kind, effect)
        for key in _TAKEN_AT_BOOT:
            value = getattr(hypervisor, key)
            thing.note(f"hypervisor.{key}", value, _NEW_KERNEL, leaving=NOTHING, first=NOTHING)
        # The rest only guides placement, or shows on its desktops.
        thing.note_all("hypervisor", without(hypervisor, "kind", *_TAKEN_AT_BOOT), NOTHING)
