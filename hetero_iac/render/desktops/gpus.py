"""The GPUs that a host's desktops use."""

from collections import defaultdict
from typing import Any, NamedTuple

from hetero_iac.plan.model import Node, Plan, Seat
from hetero_iac.plan.model.gpu_shares import Share


class UsedGpu(NamedTuple):
    identity: dict[str, Any]
    """What the host needs to find it, and its mode."""
    share: Share
    """One of those on it. They agree in all that is set for the whole GPU."""
    seats: dict[str, Seat]


def used_gpus(plan: Plan, node: Node) -> list[UsedGpu]:
    by_gpu: dict[tuple[str, int], dict[str, Seat]] = defaultdict(dict)
    for name, seat in sorted(plan.seats_on(node.name).items()):
        if seat.share and seat.gpu is not None:
            by_gpu[seat.share.model.name, seat.gpu][name] = seat
    used = []
    for (model, index), seats in sorted(by_gpu.items()):
        share = next(seat.share for seat in seats.values() if seat.share)
        identity = {
            "model": model,
            "index": index,
            "of": sum(each.total for each in node.gpus if each.model.name == model),
            "ids": share.model.pci,
            "subsystems": share.model.subsystems,
            "mode": share.mode.value,
        }
        used.append(UsedGpu(identity, share, seats))
    return used
