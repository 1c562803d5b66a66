"""The build's Pulumi project, and the list of resources that it and `Estate` register."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, cast

from hetero_iac.device.sections import Scope, scope_of_file
from hetero_iac.plan.fabric.waves import switch_waves
from hetero_iac.plan.management.first_boot import AnySwitch, gets_script, has_first_boot, install_of
from hetero_iac.plan.model import Device, Dpu, Node, Plan
from hetero_iac.plan.nodes.exports import serves_storage
from hetero_iac.plan.phases import BEFORE_INITIATORS, PHASES, Pace, Phase
from hetero_iac.render.formats import Files, as_json, as_yaml, digest, static
from hetero_iac.render.pulumi_settings import settings_of
from hetero_iac.render.schedulers.kubernetes import Part

RESOURCES_FILE = "resources.json"
LAUNCHER = "provider/pulumi-resource-hetero"
SCHEDULING = "hetero:scheduling:"
WAVE = "hetero:rollout:Wave"
FIRST_BOOT = "firstBoot"
"""The property of a device whose host keys are learned when it is new."""

Digests = Mapping[str, str]
"""The digest of each of a device's files, by its path."""


class Resource(NamedTuple):
    type: str
    name: str
    properties: dict[str, Any]
    """All that the state keeps: no contents, secrets, local paths or tool version."""
    play: str | None = None
    """The tag in site.yml that applies it, to `hosts`."""
    hosts: tuple[str, ...] = ()
    kind: str | None = None
    """The kind of device. Among those of one kind, a canary goes first."""
    parts: tuple[str, ...] = ()
    """What a stack's `part` setting may call it."""
    former_name: str | None = None
    """The resource's name before a `renamed_from`, under which the state may have it."""


def render_pulumi(
    plan: Plan, hosts: Mapping[str, Digests], parts: Mapping[str, list[Part]]
) -> Files:
    project = {
        "name": plan.original_name,  # a backend files its stacks under this
        "description": f"One build of the estate {plan.spec.name}",
        "runtime": "python",
        "plugins": {"providers": [{"name": "hetero", "path": "provider"}]},
    }
    waves = {
        wave: [resource._asdict() for resource in resources]
        for wave, resources in _waves(plan, hosts, parts).items()
        if resources
    }
    return {
        "Pulumi.yaml": as_yaml(project),
        "__main__.py": static("program.py.txt"),
        LAUNCHER: static("pulumi-resource-hetero"),
        RESOURCES_FILE: as_json({"estate": plan.original_name, "waves": waves}),
    }


def _waves(
    plan: Plan, hosts: Mapping[str, Digests], parts: Mapping[str, list[Part]]
) -> dict[str, list[Resource]]:
    """The waves in order. Each starts when all of the one before it has succeeded."""
    devices = [plan.all_devices[name] for name in sorted(hosts)]
    waves: dict[str, list[Resource]] = {}
    for phase in PHASES:
        resources = [
            _resource(plan, phase, kind, device, hosts[device.name])
            for device in devices
            if (kind := phase.resource_type(plan, device))
        ]
        if phase is BEFORE_INITIATORS[0]:
            waves |= {f"storage-{early.wave}": [] for early in BEFORE_INITIATORS}
        if phase in BEFORE_INITIATORS:
            for resource in resources:
                is_target = serves_storage(plan, plan.devices[resource.name])
                wave = f"storage-{phase.wave}" if is_target else phase.wave
                waves.setdefault(wave, []).append(resource)
        elif phase.pace is Pace.OUTWARDS:
            depth = {name: switch.depth for name, switch in plan.management_switches.items()}
            for resource in sorted(resources, key=lambda resource: depth[resource.name]):
                waves.setdefault(f"{phase.wave}-{depth[resource.name] + 1}", []).append(resource)
        elif phase.pace is Pace.IN_HALVES:
            wave_of = switch_waves(plan)
            for resource in sorted(resources, key=lambda resource: wave_of[resource.name]):
                waves.setdefault(f"{phase.wave}-{wave_of[resource.name] + 1}", []).append(resource)
        elif phase.pace is Pace.BY_FABRIC:
            waves[phase.wave] = list(_by_fabric(plan, resources))
        elif phase.pace is Pace.AS_ONE and resources:
            waves[phase.wave] = [_all_partitions(plan, resources)]
        else:
            waves[phase.wave] = resources
    # Kubernetes objects that wait for no others go with the last phase.
    objects = _objects(plan, parts)
    waves[PHASES[-1].wave] += objects.pop(0, [])
    return waves | {f"stage-{stage}": resources for stage, resources in objects.items()}


def _resource(plan: Plan, phase: Phase, kind: str, device: Device, files: Digests) -> Resource:
    known = {"address": device.address, "serial": device.serial, "mac": device.mac}
    if has_first_boot(plan, device) and (gets_script(plan, device) or install_of(plan, device)):
        known[FIRST_BOOT] = "script" if isinstance(device, AnySwitch) else "install"
    if isinstance(device, AnySwitch):
        known |= {"role": device.role.value, "model": device.model.name, "os": str(device.os)}
    elif isinstance(device, Dpu):
        known |= {"host": device.host, "model": device.model.name}
    properties: dict[str, Any] = {key: value for key, value in known.items() if value}
    properties |= settings_of(plan, device, phase.scope)
    # A read-back, such as that of routing, has no files of its own, and follows the device's.
    is_apart = phase.scope in (Scope.MANAGEMENT, Scope.FIRST_BOOT, Scope.DESKTOPS)
    scope = phase.scope if is_apart else Scope.DEVICE
    paths = _paths_in(scope, *files)
    properties["files"] = {on_device: files[path] for on_device, path in paths}
    alike = None if phase.pace is Pace.TOGETHER else _kind(device)
    name, parts = device.name, _parts(plan, device)
    return Resource(kind, name, properties, phase.tag, (name,), alike, parts, device.renamed_from)


@lru_cache(maxsize=256)  # most devices have the same paths as the one before
def _paths_in(scope: Scope, *paths: str) -> list[tuple[str, str]]:
    """The paths of the scope's files, each as it is on the device and in the build."""
    return [(f"/{path}", path) for path in sorted(paths) if scope_of_file(f"/{path}") is scope]


def _kind(device: Device) -> str:
    if isinstance(device, AnySwitch):
        return f"{device.role} of {device.fabric}"
    return device.profile if isinstance(device, Dpu) else cast("Node", device).group


def _parts(plan: Plan, device: Device) -> tuple[str, ...]:
    if isinstance(device, AnySwitch):
        return (f"fabric:{device.fabric}",)
    host = plan.nodes[device.host if isinstance(device, Dpu) else device.name]
    return f"nodes:{host.group}", f"hosts:{host.name}"


def _by_fabric(plan: Plan, switches: list[Resource]) -> Iterator[Resource]:
    for fabric in sorted(plan.fabrics):
        if members := [one for one in switches if plan.switches[one.name].fabric == fabric]:
            former_name = plan.spec.fabrics[fabric].renamed_from
            yield _combined(fabric, "switches", members)._replace(former_name=former_name)


def _all_partitions(plan: Plan, nodes: list[Resource]) -> Resource:
    """A host may be on several fabrics, and a run takes each host once."""
    parts = tuple(f"fabric:{name}" for name in sorted(plan.overlay.partitions))
    return _combined("infiniband", "nodes", nodes)._replace(parts=parts)


def _combined(name: str, counted_as: str, members: list[Resource]) -> Resource:
    """One resource that stands for several, and changes whenever any of them does."""
    combined = digest(as_json([member.properties for member in members]))
    return members[0]._replace(
        name=name,
        properties={counted_as: len(members), "digest": combined},
        hosts=tuple(member.name for member in members),
        kind=None,
        former_name=None,
    )


def _objects(plan: Plan, parts: Mapping[str, list[Part]]) -> dict[int, list[Resource]]:
    """The resources for Kubernetes objects, by the stage in which they are applied."""
    stages = defaultdict(list)
    for scheduler, own in parts.items():
        cluster = plan.clusters[scheduler]
        where = {"context": cluster.context, "kubeconfig": cluster.spec.kubeconfig}
        for part in own:
            properties = {key: value for key, value in where.items() if value} | part.properties
            resource = Resource(SCHEDULING + part.kind, part.name, properties)
            stages[part.stage].append(resource._replace(parts=(f"scheduler:{scheduler}",)))
    return dict(sorted(stages.items()))
