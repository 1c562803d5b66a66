"""The build's Pulumi project, and the list of resources that it and `Estate` register."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

from hetero_iac.plan.fabric.waves import switch_waves
from hetero_iac.plan.model import Device, Dpu, Node, Plan, Switch
from hetero_iac.render.desktops.hypervisors import DESKTOPS_FOLDER
from hetero_iac.render.formats import Files, as_json, as_yaml, digest, static
from hetero_iac.render.schedulers.kubernetes import Part

RESOURCES_FILE = "resources.json"
LAUNCHER = "provider/pulumi-resource-hetero"
SCHEDULING = "hetero:scheduling:"
WAVE = "hetero:rollout:Wave"


class Resource(NamedTuple):
    type: str
    name: str
    properties: dict[str, Any]
    """All that the state keeps: no contents, secrets, local paths or tool version."""
    play: str | None = None
    """The tag in site.yml that applies it, to `hosts`."""
    hosts: tuple[str, ...] = ()
    kind: str | None = None
    """Among those of one kind, a canary goes first."""
    parts: tuple[str, ...] = ()
    """What a stack's `part` setting may call it."""


def render_pulumi(plan: Plan, hosts: Mapping[str, Files], parts: Mapping[str, list[Part]]) -> Files:
    project = {
        "name": plan.spec.name,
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
        RESOURCES_FILE: as_json({"estate": plan.spec.name, "waves": waves}),
    }


def _waves(
    plan: Plan, hosts: Mapping[str, Files], parts: Mapping[str, list[Part]]
) -> dict[str, list[Resource]]:
    """In order: each starts when all of the one before has succeeded."""
    devices = [plan.devices[name] for name in sorted(hosts)]
    switches = [each for each in devices if isinstance(each, Switch)]
    nodes = [each for each in devices if isinstance(each, Node)]

    def resource(kind: str, play: str, device: Device, **properties: str) -> Resource:
        digests = {
            f"/{path}": digest(text)
            for path, text in sorted(hosts[device.name].items())
            if path.startswith(f"{DESKTOPS_FOLDER}/") == (play == "desktops")
        }
        known = {"address": device.address, "serial": device.serial, **properties}
        stated: dict[str, Any] = {key: value for key, value in known.items() if value}
        stated["files"] = digests
        # A desktop that moves needs both its hosts in one run.
        alike = None if play == "desktops" else _kind(device)
        name, parts = device.name, _parts(plan, device)
        return Resource(f"hetero:{kind}", name, stated, play, (name,), alike, parts)

    objects = _objects(plan, parts)
    switch_wave = [
        resource(
            "fabric:Switch", "switches", s, role=s.role.value, model=s.model.name, os=s.os.value
        )
        for s in switches
    ]
    waves = switch_waves(plan)
    return {
        **{
            f"switches-{wave + 1}": [each for each in switch_wave if waves[each.name] == wave]
            for wave in sorted(set(waves.values()))
        },
        "routing": list(_routing(plan, switch_wave)),
        "dpus": [
            resource("dpu:Dpu", "dpus", each, host=each.host, model=each.model.name)
            for each in devices
            if isinstance(each, Dpu)
        ],
        "nodes": [
            resource("vdi:Hypervisor" if each.hypervisor else "compute:Node", "nodes", each)
            for each in nodes
        ],
        "services": [
            *(resource("vdi:Desktops", "desktops", each) for each in nodes if each.hypervisor),
            *objects.pop(0, []),
        ],
        **{f"stage-{stage}": resources for stage, resources in objects.items()},
    }


def _kind(device: Device) -> str:
    if isinstance(device, Switch):
        return f"{device.role} of {device.fabric}"
    return device.profile if isinstance(device, Dpu) else cast("Node", device).group


def _parts(plan: Plan, device: Device) -> tuple[str, ...]:
    if isinstance(device, Switch):
        return (f"fabric:{device.fabric}",)
    host = plan.nodes[device.host if isinstance(device, Dpu) else device.name]
    return f"nodes:{host.group}", f"hosts:{host.name}"


def _routing(plan: Plan, switches: list[Resource]) -> Iterator[Resource]:
    """A session needs both its ends, so all are read back together, whenever any switch changes."""
    for fabric in sorted(plan.fabrics):
        if members := [each for each in switches if plan.switches[each.name].fabric == fabric]:
            combined = digest(as_json([each.properties for each in members]))
            names = tuple(each.name for each in members)
            properties = {"switches": len(members), "digest": combined}
            part = (f"fabric:{fabric}",)
            yield Resource(
                "hetero:fabric:Routing", fabric, properties, "routing", names, parts=part
            )


def _objects(plan: Plan, parts: Mapping[str, list[Part]]) -> dict[int, list[Resource]]:
    """By stage."""
    stages = defaultdict(list)
    for scheduler, own in parts.items():
        cluster = plan.clusters[scheduler]
        where = {"context": cluster.context, "kubeconfig": cluster.spec.kubeconfig}
        for part in own:
            properties = {key: value for key, value in where.items() if value} | part.properties
            resource = Resource(SCHEDULING + part.kind, part.name, properties)
            stages[part.stage].append(resource._replace(parts=(f"scheduler:{scheduler}",)))
    return dict(sorted(stages.items()))
