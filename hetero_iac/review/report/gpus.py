"""Each GPU as a strip, with its vGPUs or MIG instances where they lie on it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from hetero_iac.catalog.gpus import GpuModel
from hetero_iac.plan.model import Gpus, Node, Plan, Seat
from hetero_iac.plan.nodes import mig
from hetero_iac.review.report.colours import colours
from hetero_iac.values.quantities import GIB

_MAX_UNFOLDED = 8


class Slot(NamedTuple):
    start: float
    width: float
    """The start and the width are fractions of the GPU."""
    colour: str
    label: str
    holder: str = ""


class Strip(NamedTuple):
    model: str
    number: int
    slots: list[Slot]


class HostMap(NamedTuple):
    name: str
    state: str
    strips: list[Strip]
    without_gpu: int
    """Desktops with software graphics."""


class GroupMap(NamedTuple):
    name: str
    models: Counter[str]
    has_desktops: bool
    hosts: list[list[HostMap]]
    """Alike hosts are drawn once, unless they are few and their desktops' names differ."""


def gpu_maps(plan: Plan) -> Iterator[GroupMap]:
    painted = colours(plan.pools)
    paint = {name: painted[pool.name] for pool in plan.pools.values() for name in pool.seats}
    schedulers = {host: name for name, cluster in plan.clusters.items() for host in cluster.offers}

    def strips(node: Node) -> Iterator[Strip]:
        held: dict[tuple[str, int | None], dict[str, Seat]] = defaultdict(dict)
        for name, seat in plan.seats_on(node.name).items():
            if seat.share:
                held[seat.share.model.name, seat.gpu][name] = seat
        numbers = Counter[str]()
        for gpus in node.gpus:
            model = gpus.model.name
            for index in range(gpus.total):
                if seats := held.get((model, numbers[model])):
                    slots = list(_desktop_slots(seats, paint))
                else:
                    slots = list(_compute_slots(gpus, index, schedulers.get(node.name)))
                yield Strip(model, numbers[model], slots)
                numbers[model] += 1

    for name, group in plan.spec.nodes.items():
        nodes = [plan.nodes[host] for host in group.hosts if plan.nodes[host].gpus]
        has_desktops = any(plan.seats_on(node.name) for node in nodes)
        fold = not has_desktops or len(nodes) > _MAX_UNFOLDED
        models = Counter[str]()
        alike: dict[Hashable, list[HostMap]] = defaultdict(list)
        for node in nodes:
            software = sum(not seat.share for seat in plan.seats_on(node.name).values())
            host = HostMap(node.name, node.state, list(strips(node)), software)
            models.update(strip.model for strip in host.strips)
            layout = ((strip.model, *(slot[:4] for slot in strip.slots)) for strip in host.strips)
            alike[(node.state, software, *layout) if fold else node.name].append(host)
        if nodes:
            yield GroupMap(name, models, has_desktops, list(alike.values()))


def _compute_slots(gpus: Gpus, index: int, scheduler: str | None) -> Iterator[Slot]:
    if counts := gpus.mig.get(index):
        profiles, slices = mig.profiles_of(gpus.model), _slices(gpus.model)
        for name, start in sorted(mig.solve(profiles, counts) or (), key=lambda entry: entry[1]):
            yield Slot(start / slices, profiles[name].size / slices, "mig", name)
    elif scheduler:
        yield Slot(0, 1, "whole", scheduler)


def _desktop_slots(seats: dict[str, Seat], paint: dict[str, str]) -> Iterator[Slot]:
    """Shares that have no set place are laid side by side."""
    end = 0.0
    earlier = Counter[int]()
    for name, seat in sorted(
        seats.items(), key=lambda entry: (entry[1].start or 0, paint[entry[0]])
    ):
        share = seat.share
        assert share
        if seat.start is None or not share.type:
            start = end
            width = max(1 / share.most, share.width / share.budget if share.budget else 0)
        else:
            backed = share.type.mig_profile is not None
            length = _slices(share.model) if backed else share.model.memory / GIB
            width = share.width / length / share.type.per_instance
            start = seat.start / length + earlier[seat.start] * width
            earlier[seat.start] += 1
        end = start + width
        label = share.type.name if share.type else share.mode.value
        yield Slot(start, width, paint[name], label, name)


def _slices(model: GpuModel) -> int:
    return max((max(p.starts) + p.size for p in mig.profiles_of(model).values()), default=8)
