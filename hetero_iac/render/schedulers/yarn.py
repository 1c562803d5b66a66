"""YARN: resource types, the GPU and FPGA plugins, and the capacity scheduler."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from hetero_iac.catalog.compute import Engine
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.yarn import ExecutorModule, XmlInclude, YarnQueueRemoval, YarnQueues
from hetero_iac.device.steps.yarn_site import DeviceIsolation, YarnSettingsConsent
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.model.schedulers import ALWAYS, Amounts, Cluster, Job, Queue
from hetero_iac.plan.schedulers.queues import capacity_of, summed
from hetero_iac.render.backends import Refusal
from hetero_iac.render.formats import NOTICE, Files, digest
from hetero_iac.render.schedulers.engines import flink_config, spark_defaults
from hetero_iac.spec.queues import CPU, MEMORY
from hetero_iac.values.quantities import MIB

_FOLDER = "etc/hadoop/conf"
_SITE = f"{_FOLDER}/hetero-iac-yarn-site.xml"
_CAPACITY = "yarn.scheduler.capacity"
_PLUGINS = "yarn.nodemanager.resource-plugins"


def refusals(plan: Plan, cluster: Cluster) -> Iterator[Refusal]:
    origin = ("schedulers", cluster.name, "nodes")
    for host, offered in cluster.offers.items():
        node = plan.nodes[host]
        if not all(gpus.model.is_nvidia for gpus in node.gpus):
            message = f"YARN schedules only NVIDIA GPUs, which {quoted(node.group)} does not have"
            yield Refusal(origin, message)
        if not {CPU, MEMORY} <= offered.keys():
            message = f"YARN's queues need the `cores` and `memory` of {quoted(node.group)}"
            yield Refusal(origin, message)


def workload_files(plan: Plan, job: Job) -> Files:
    queue = plan.queues[job.queue]
    cluster, path = plan.clusters[queue.scheduler], queue_path(plan, queue)
    if job.spec.engine is Engine.SPARK:
        return spark_defaults(cluster, job, {"spark.master": "yarn", "spark.yarn.queue": path})
    settings = {"yarn.application.queue": path, "yarn.containers.vcores": job.cores}
    return flink_config(cluster, job, "yarn", settings)


def queue_path(plan: Plan, queue: Queue) -> str:
    return ".".join(
        ["root", *(level.name for level in reversed([queue, *plan.ancestors_of(queue)]))]
    )


def shared_files(plan: Plan, cluster: Cluster) -> Files:
    largest = {
        name: max(offered.get(name, 0) for offered in cluster.offers.values())
        for name in _devices(cluster.offers)
    }
    types: dict[str, object] = {"yarn.resource-types": ",".join(largest)} if largest else {}
    types |= {f"yarn.resource-types.{name}.maximum-allocation": n for name, n in largest.items()}
    return {f"{_FOLDER}/resource-types.xml": _configuration(types)}


def own_files(plan: Plan, cluster: Cluster, node: Node) -> Files:
    site: dict[str, object] = {}
    files = {}
    if offered := cluster.offers.get(node.name):
        site |= _node_manager(cluster, offered)
    if node.name == cluster.spec.controller:
        site |= _resource_manager(cluster)
        files[f"{_FOLDER}/capacity-scheduler.xml"] = _configuration(
            dict(_capacities(plan, cluster))
        )
    return files | {_SITE: _configuration(site)}


def add_steps(steps: StepList, plan: Plan, cluster: Cluster, node: Node, files: Files) -> None:
    heading = "YARN's settings and queues"
    consent = YarnSettingsConsent(f"/{_SITE}", cluster.spec.controller or node.name)
    steps.add(Section.PRECONDITIONS, heading, consent)
    steps.add(Section.SETUP, heading, XmlInclude(f"/{_FOLDER}/yarn-site.xml", f"/{_SITE}"))
    for device in _devices({node.name: cluster.offers.get(node.name, {})}):
        module = ExecutorModule(f"/{_FOLDER}/container-executor.cfg", device.rpartition("/")[2])
        steps.add(Section.SETUP, heading, module)
        if cluster.offers[node.name][device] > 1:
            steps.add(Section.HEALTH, "YARN's container executor", DeviceIsolation(module.module))
    if node.name == cluster.spec.controller:
        steps.add(Section.PRECONDITIONS, heading, YarnQueueRemoval(NOTICE))
        queues = YarnQueues(digest(files[f"{_FOLDER}/capacity-scheduler.xml"]))
        steps.add(Section.SETUP, heading, queues)


def _devices(offers: Mapping[str, Amounts]) -> list[str]:
    return sorted({name for offered in offers.values() for name in offered} - {CPU, MEMORY})


def _node_manager(cluster: Cluster, offered: Amounts) -> dict[str, object]:
    devices = _devices({"": offered})
    site: dict[str, object] = {
        "yarn.nodemanager.resource.memory-mb": offered[MEMORY] // MIB,
        "yarn.nodemanager.resource.cpu-vcores": offered[CPU] // 1000,
    }
    if devices:
        site[_PLUGINS] = ",".join(devices)
    for kind in (device.rpartition("/")[2] for device in devices):
        site[f"{_PLUGINS}.{kind}.allowed-{kind}-devices"] = "auto"
        if kind == "fpga" and cluster.spec.fpga_plugin:
            site[f"{_PLUGINS}.fpga.vendor-plugin.class"] = cluster.spec.fpga_plugin
    return site


def _resource_manager(cluster: Cluster) -> dict[str, object]:
    scheduler = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler"
    # The stock ceilings, 8 GB and 4 cores, would refuse any GPU container.
    return {
        "yarn.resourcemanager.scheduler.class": scheduler,
        "yarn.scheduler.maximum-allocation-mb": max(n[MEMORY] for n in cluster.offers.values())
        // MIB,
        "yarn.scheduler.maximum-allocation-vcores": max(n[CPU] for n in cluster.offers.values())
        // 1000,
    }


def _capacities(plan: Plan, cluster: Cluster) -> Iterator[tuple[str, object]]:
    yield (
        f"{_CAPACITY}.resource-calculator",
        "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
    )
    total = capacity_of(cluster, plan.nodes, cluster.offers)
    top = [queue for queue in plan.queues_of(cluster.name) if not queue.parent]
    if not top:
        yield from (
            (f"{_CAPACITY}.root.queues", "default"),
            (f"{_CAPACITY}.root.default.capacity", 100),
        )
    yield from _level(plan, "root", top, total, total)


def _level(
    plan: Plan, path: str, queues: list[Queue], capacity: Amounts, ceiling: Amounts
) -> Iterator[tuple[str, object]]:
    """Queues that claim no capacity divide what is unclaimed."""
    queues = sorted(queues, key=lambda queue: queue.name)
    if queues:
        yield f"{_CAPACITY}.{path}.queues", ",".join(queue.name for queue in queues)
    claimed = summed(queue.deserved[ALWAYS] for queue in queues)
    for queue in queues:
        most = {
            name: min(amount, queue.limit.get(name, amount)) for name, amount in ceiling.items()
        }
        own = {}
        for name, amount in capacity.items():
            rest = max(0, amount - claimed.get(name, 0))
            without = sum(name not in sibling.deserved[ALWAYS] for sibling in queues)
            own[name] = min(most[name], queue.deserved[ALWAYS].get(name, rest // max(1, without)))
        key = f"{_CAPACITY}.{path}.{queue.name}"
        yield f"{key}.capacity", _absolute(own)
        yield f"{key}.maximum-capacity", _absolute(most)
        yield f"{key}.user-limit-factor", 100  # at 1, a lone user could not borrow
        if not own[MEMORY]:  # the default is in proportion to capacity, and would admit none
            yield f"{key}.maximum-applications", 10_000
        if queue.spec.priority is not None:
            yield f"{key}.priority", queue.spec.priority
        yield from _level(plan, f"{path}.{queue.name}", plan.children_of(queue), own, most)


def _absolute(amounts: Amounts) -> str:
    devices = (f"{name}={amount}" for name, amount in amounts.items() if name not in (CPU, MEMORY))
    parts = (f"memory={amounts[MEMORY] // MIB}", f"vcores={amounts[CPU] // 1000}", *devices)
    return f"[{','.join(parts)}]"


def _configuration(properties: Mapping[str, object]) -> str:
    root = Element("configuration")
    root.append(Comment(f" {NOTICE} "))
    for name, value in properties.items():
        entry = SubElement(root, "property")
        SubElement(entry, "name").text = name
        SubElement(entry, "value").text = str(value)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"
