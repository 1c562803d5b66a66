"""Slurm: include files for nodes, partitions, GRES and topology, and limits as QOS."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from math import ceil

from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.gpu_sockets import GpuSockets
from hetero_iac.device.steps.slurm import (
    OUT_OF_SERVICE,
    SlurmdWithMig,
    SlurmNodeOutOfService,
)
from hetero_iac.device.steps.slurm_settings import SlurmMergedLists, SlurmPluginConsent
from hetero_iac.device.steps.slurm_site import (
    SlurmMainFile,
)
from hetero_iac.device.steps.system import LineInFile, ServiceConfiguration
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.model.schedulers import Amounts, Cluster, Job, Queue
from hetero_iac.plan.schedulers.hierarchy import hierarchy
from hetero_iac.plan.schedulers.placement import nvlink_groups
from hetero_iac.plan.schedulers.resources import gpu_type
from hetero_iac.plan.schedulers.workloads import has_blocks, tasks_per_node
from hetero_iac.render.backends import Refusal
from hetero_iac.render.formats import NOTICE, Files, digest
from hetero_iac.render.schedulers.slurm_accounting import (
    AccountingSteps,
    accounting_steps,
    enforces_limits,
    qos_of,
)
from hetero_iac.spec.queues import CPU, MEMORY, SchedulerTopology
from hetero_iac.values.names import folded_names
from hetero_iac.values.quantities import MIB

_A_MINUTE = 60_000
_FOLDER = "etc/slurm/hetero-iac"
_DEVICE_FILES = {
    "amd.com": ("/dev/dri/renderD", 128),
    "habana.ai": ("/dev/accel/accel", 0),
    "nvidia.com": ("/dev/nvidia", 0),
}

_TASKS_SHARE_GPUS = (
    "# NVLink needs each task to reach the others' GPUs, which Slurm can allow from 23.11.",
    "if srun --gres-flags=allow-task-sharing --version >/dev/null 2>&1; then",
    "    export SLURM_GRES_FLAGS=allow-task-sharing",
    "fi",
)


def refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    for host in cluster.offers if cluster.spec.topology is SchedulerTopology.BLOCK else ():
        if not plan.domain_of(host):
            group = quoted(plan.nodes_and_workers[host].group)
            message = f"`topology: block` needs every node in a domain, and {group} is not"
            yield Refusal(("schedulers", cluster.name, "nodes"), message)


def workload_files(plan: Plan, job: Job) -> Files:
    spec, mebibytes = job.spec, job.each.get(MEMORY, 0) // MIB
    names = plan.cluster_of(job).platform.resources
    options = {
        "job-name": job.name,
        "partition": job.queue,
        "ntasks": spec.replicas,
        "cpus-per-task": job.cores,
        "mem-per-cpu": mebibytes and f"{mebibytes // job.cores}M",
        "gpus-per-task": ",".join(
            f"{name}:{count}".removeprefix(f"{names.gpu}:")
            for name, count in job.devices.items()
            if name != names.fpga
        ),
    }
    # Slurm 22.05 has no --tres-per-task, and counts other devices only by the node.
    if fpgas := job.devices.get(str(names.fpga)):
        per_node = tasks_per_node(plan, job)
        options |= {"ntasks-per-node": per_node, "gres": f"fpga:{fpgas * per_node}"}
    if spec.together > 1:
        per_node = tasks_per_node(plan, job)
        options |= {"nodes": ceil(spec.replicas / per_node), "ntasks-per-node": per_node}
        if spec.together > per_node:
            options["segment"] = ceil(spec.together / per_node)
    if groups := nvlink_groups(plan, job):
        hosts = plan.queues[job.queue].hosts
        if others := [host for host in hosts if plan.nodes_and_workers[host].group not in groups]:
            options["exclude"] = folded_names(others)
    lines = [f"#SBATCH --{key}={value}" for key, value in options.items() if value]
    if job.gpus and spec.replicas > 1:
        lines += _TASKS_SHARE_GPUS
    # From 22.05 to 23.02, srun does not take this option over from sbatch.
    cores = [f"--cpus-per-task={job.cores}"] if job.cores > 1 else []
    command = shlex.join(("srun", *cores, *spec.command))
    return {"job.sbatch": "\n".join(("#!/bin/sh", f"# {NOTICE}", *lines, command, ""))}


def own_files(plan: Plan, cluster: Cluster, node: Node) -> Files:
    """Slurm wants the same configuration on every host."""
    return {}


def shared_files(plan: Plan, cluster: Cluster) -> Files:
    """The same on the controller and on every node."""
    blocks = has_blocks(plan, cluster)
    contents = {
        "slurm.conf": _main(plan, cluster, "block" if blocks else "tree"),
        "gres.conf": _by_node(
            {host: list(_gres(plan.nodes_and_workers[host])) for host in cluster.offers}
        ),
        "topology.conf": _blocks(plan, cluster) if blocks else _tree(plan, cluster),
    }
    return {
        f"{_FOLDER}/{name}": "".join(f"{line}\n" for line in (f"# {NOTICE}", *lines))
        for name, lines in contents.items()
    }


def add_steps(steps: StepList, plan: Plan, cluster: Cluster, node: Node, files: Files) -> None:
    heading, loaded = "Slurm's include files, QOS and daemons", digest("".join(files.values()))
    is_controller = node.name == cluster.spec.controller
    plugins = SlurmPluginConsent(cluster.spec.controller or node.name)
    steps.add(Section.PRECONDITIONS, "The site's Slurm", SlurmMainFile(), plugins)
    accounting = accounting_steps(plan, cluster) if is_controller else AccountingSteps()
    steps.add(Section.PRECONDITIONS, "The site's Slurm", *accounting.preconditions)
    steps.add(Section.SETUP, heading, *accounting.before_restart)
    for path in files:
        include = LineInFile(f"/etc/slurm/{path.rpartition('/')[2]}", f"Include /{path}")
        steps.add(Section.SETUP, heading, include)
    steps.add(Section.SETUP, heading, SlurmMergedLists())
    if is_controller:
        steps.add(Section.SETUP, heading, ServiceConfiguration("slurmctld", loaded))
    steps.add(Section.SETUP, heading, *accounting.after_restart)
    for host in cluster.offers if is_controller else ():
        if host in plan.nodes and (reason := plan.nodes[host].state.value) in OUT_OF_SERVICE:
            steps.add(Section.SCHEDULER, "Drained nodes", SlurmNodeOutOfService(host, reason))
    if node.name in cluster.offers:
        daemon = ServiceConfiguration("slurmd", loaded)
        if any(gpus.mig for gpus in node.gpus):
            daemon = SlurmdWithMig("slurmd", loaded, gpus=_gpus_by_type(node))
        elif _cores_of_gpus(node) and all(gpus.model.is_nvidia for gpus in node.gpus):
            steps.add(Section.HEALTH, "Each GPU's cores", GpuSockets(list(node.cpus.gpu_sockets)))
        steps.add(Section.SCHEDULER, "slurmd, once the driver and MIG are in place", daemon)


def _main(plan: Plan, cluster: Cluster, topology: str) -> Iterator[str]:
    queues = sorted(plan.queues_of(cluster.name), key=lambda queue: queue.name)
    devices = sorted(
        {name for offered in cluster.offers.values() for name in offered} - {CPU, MEMORY}
    )
    yield "SelectType=select/cons_tres"
    if devices:
        yield f"GresTypes={','.join(sorted({name[5:].partition(':')[0] for name in devices}))}"
    yield f"TopologyPlugin=topology/{topology}"
    if topology == "block" and any(
        d.imex and d.hosts[0] in cluster.offers for d in plan.domains.values()
    ):
        yield "SwitchType=switch/nvidia_imex"
    if enforces_limits(plan, cluster):
        yield "AccountingStorageEnforce=limits,qos"
        if tracked := sorted({*devices, *(name.partition(":")[0] for name in devices)}):
            yield f"AccountingStorageTRES={','.join(tracked)}"
    variants = _variants(plan, cluster)
    yield from _by_node(
        {
            h: [_hardware(plan, plan.nodes_and_workers[h], offered, variants)]
            for h, offered in cluster.offers.items()
        }
    )
    yield from (_partition(plan, queue) for queue in queues)


def _partition(plan: Plan, queue: Queue) -> str:
    spec = queue.spec
    # Before 23.02, AllowAccounts does not cover the accounts below those that it names.
    allowed = sorted(account.name for account in plan.accounts_under(spec.accounts))
    settings = {
        "PartitionName": queue.name,
        "Nodes": folded_names(queue.hosts) or None,
        "PriorityTier": spec.priority,
        "QOS": qos_of(queue),
        "Default": "YES" if spec.default else None,
        "MaxTime": ceil(spec.time / _A_MINUTE) if spec.time else None,
        "AllowAccounts": ",".join(allowed) or None,
    }
    words = [f"{key}={value}" for key, value in settings.items() if value is not None]
    return " ".join([*words, spec.extra] if spec.extra else words)


def _by_node(lines: dict[str, list[str]]) -> Iterator[str]:
    """One line for all the nodes that have it."""
    hosts = defaultdict(list)
    for host, own in lines.items():
        for line in own:
            hosts[line].append(host)
    return (f"NodeName={folded_names(names)} {line}".rstrip() for line, names in hosts.items())


def _gpus_by_type(node: Node) -> dict[str, int]:
    """Whole GPUs and MIG instances."""
    counts = Counter[str]()
    for gpus in node.gpus:
        counts[gpu_type(gpus)] += gpus.total - len(gpus.mig)
        for instances in gpus.mig.values():
            counts.update(instances)
    return dict(+counts)


def _variants(plan: Plan, cluster: Cluster) -> set[str]:
    """The GPU models that share their GRES type with another, such as H100-SXM5 and H100-NVL."""
    types = {
        g.model.name: gpu_type(g)
        for host in cluster.offers
        for g in plan.nodes_and_workers[host].gpus
    }
    models_of_type = Counter(types.values())
    return {model for model, kind in types.items() if models_of_type[kind] > 1}


def _hardware(plan: Plan, node: Node, offered: Amounts, variants: set[str]) -> str:
    gres = {f"gpu:{kind}": count for kind, count in _gpus_by_type(node).items()}
    gres["fpga"] = sum(cards.schedulable for cards in node.fpgas)
    is_worker = node.name in plan.workers
    sockets = node.cpus.sockets or (1 if node.cpus.threads else None)
    words = {
        "NodeAddr": is_worker and node.address,
        "CPUs": node.cores,  # so that Slurm hands out whole cores, however many threads each has
        "Sockets": sockets,
        "CoresPerSocket": sockets and node.cores and node.cores // sockets,
        "ThreadsPerCore": node.cpus.threads,
        "CoreSpecCount": node.cores and node.cores - offered[CPU] // 1000,
        "RealMemory": offered.get(MEMORY, 0) // MIB,
        "Gres": ",".join(f"{name}:{count}" for name, count in gres.items() if count),
        "Features": ",".join(sorted({g.model.name for g in node.gpus} & variants)).lower(),
    }
    # A worker's state is set by its host.
    if not is_worker and (state := OUT_OF_SERVICE.get(node.state.value)):
        words |= {"State": state, "Reason": node.state.value}
    return " ".join(f"{key}={value}" for key, value in words.items() if value)


def _gres(node: Node) -> Iterator[str]:
    if any(gpus.mig for gpus in node.gpus):
        yield "AutoDetect=nvml"  # an instance's device files are known only on the node
    else:
        before, cores_of_gpus = Counter[str](), iter(_cores_of_gpus(node))
        for gpus in node.gpus:
            stem, first = _DEVICE_FILES.get(
                gpus.model.resource.partition("/")[0], _DEVICE_FILES["amd.com"]
            )
            start, stride = first + before[stem], gpus.model.render_nodes
            numbers = range(start, start + gpus.total * stride, stride)
            before[stem] += gpus.total * stride
            for cores, alike in groupby(numbers, lambda _: next(cores_of_gpus, None)):
                devices = folded_names(f"{stem}{n}" for n in alike)
                line = f"Name=gpu Type={gpu_type(gpus)} File={devices}"
                yield f"{line} Cores={cores}" if cores else line
    if node.fpgas:
        yield f"Name=fpga Count={sum(cards.schedulable for cards in node.fpgas)} Flags=CountOnly"


def _cores_of_gpus(node: Node) -> list[str]:
    """Slurm numbers cores socket by socket, whatever the kernel does, and binds to whole ones."""
    if not node.cores or not node.cpus.sockets:
        return []
    each = node.cores // node.cpus.sockets
    return [f"{socket * each}-{(socket + 1) * each - 1}" for socket in node.cpus.gpu_sockets]


def _tree(plan: Plan, cluster: Cluster) -> Iterator[str]:
    branches = hierarchy(plan, cluster.offers, with_domains=False)
    for branch in branches:
        below = (
            f"Nodes={folded_names(branch.nodes)}"
            if branch.nodes
            else f"Switches={folded_names(sorted(branch.branches))}"
        )
        yield f"SwitchName={branch.name} {below}"
    # Every node must be under some switch.
    cabled = {host for branch in branches for host in branch.nodes}
    if rest := [host for host in cluster.offers if host not in cabled]:
        yield f"SwitchName=management Nodes={folded_names(rest)}"


def _blocks(plan: Plan, cluster: Cluster) -> Iterator[str]:
    blocks = {
        name: [h for h in d.hosts if h in cluster.offers]
        for name, d in sorted(plan.domains.items())
    }
    blocks = {name: hosts for name, hosts in blocks.items() if hosts}
    yield from (f"BlockName={name} Nodes={folded_names(hosts)}" for name, hosts in blocks.items())
    smallest = min(map(len, blocks.values()))
    yield f"BlockSizes={','.join(str(smallest << n) for n in range(len(blocks).bit_length()))}"
