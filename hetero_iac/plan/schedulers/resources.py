"""What nodes offer a scheduler, under the names that it really knows them by."""

from collections import Counter
from collections.abc import Iterator

from hetero_iac.catalog.compute import SchedulerKind
from hetero_iac.plan.model import Gpus, Node
from hetero_iac.spec.queues import CPU, FPGA, GPU, MEMORY, MIG, MigStrategy, Scheduler
from hetero_iac.values.quantities import MIB, memory_text

_SLURM_MEMORY = 0.95  # slurmd drains a node that reports less than RealMemory


def amount_text(resource: str, amount: int) -> str:
    """An amount as Kubernetes spells it."""
    if resource == CPU:
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    return memory_text(amount) if resource == MEMORY else str(amount)


def offers(node: Node, scheduler: Scheduler, beside_mig: bool) -> Iterator[tuple[str, str, int]]:
    """The spec's name, the real name and the amount. Unstated cores and memory are left out."""
    kind = scheduler.kind
    on_slurm = kind is SchedulerKind.SLURM
    if node.cores:
        yield CPU, CPU, node.cores * 1000
    if node.memory:
        yield (
            MEMORY,
            MEMORY,
            int(node.memory * _SLURM_MEMORY) // MIB * MIB if on_slurm else node.memory,
        )
    for gpus in node.gpus:
        if whole := gpus.total - len(gpus.mig):
            # To Slurm, a MIG instance is a `gpu` too.
            device = f"{GPU}:{gres_type(gpus)}" if on_slurm and beside_mig else GPU
            yield GPU, _real(kind, device, gpus.model.resource), whole
        instances = sum(map(Counter, gpus.mig.values()), Counter[str]())
        for profile, count in instances.items():
            if on_slurm:
                yield MIG + profile, f"gres/gpu:{profile}", count
            elif scheduler.mig_strategy is MigStrategy.SINGLE:
                yield from (
                    (key, gpus.model.resource, n) for key, n in ((MIG + profile, count), (GPU, 0))
                )
            else:
                yield MIG + profile, f"nvidia.com/mig-{profile.replace('+', '.')}", count
    for cards in node.fpgas:
        yield FPGA, _real(kind, FPGA, cards.resource), cards.spec.count


def gres_type(gpus: Gpus) -> str:
    """A part of the name that Slurm's AutoDetect finds."""
    return gpus.model.name.partition("-")[0].lower()


def _real(kind: SchedulerKind, device: str, in_kubernetes: str) -> str:
    others = {SchedulerKind.SLURM: f"gres/{device}", SchedulerKind.YARN: f"yarn.io/{device}"}
    return others.get(kind, in_kubernetes)
