"""Refusal by default: what a spec asks for, less what its platforms declare.

Each kind of platform reports this under its own rule's name. `_Platforms` says which
platforms have to carry out a key; a key in a section that it does not know concerns them all.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hetero_iac.catalog import hypervisor_platform, platform
from hetero_iac.catalog.platforms import (
    Feature,
    HypervisorFeature,
    Platform,
    SchedulerFeature,
    SwitchFeature,
)
from hetero_iac.diagnostics import Origin
from hetero_iac.plan.model import Plan, Role, Switch
from hetero_iac.plan.model.schedulers import Job
from hetero_iac.rules.rule import Finding
from hetero_iac.spec.demands import demands
from hetero_iac.spec.fabric import Tier


class _Chosen(NamedTuple):
    platform: Platform
    origin: Origin
    """Where the spec chooses the platform."""


def undeclared(plan: Plan, kind: type[Feature]) -> Iterator[Finding]:
    """A finding for each key that needs a feature of this kind which its platform lacks."""
    platforms = _Platforms(plan)
    for origin, feature, setting in demands(plan.spec, kind):
        chosen = {choice.origin: choice.platform for choice in platforms.of(kind, origin)}
        for chosen_at, facts in chosen.items():
            if feature not in facts.features:
                message = f"`{setting}` is not supported on {facts.title}"
                hint = "remove it" if setting == origin[-1] else f"choose another `{origin[-1]}`"
                yield Finding(origin, message, hint, related=chosen_at)


def tier_of(plan: Plan, switch: Switch) -> Tier:
    tier: Tier = getattr(plan.fabrics[switch.fabric].spec, switch.role)
    return tier


def suits_transport(plan: Plan, switch: Switch) -> bool:
    return switch.model.infiniband != plan.fabrics[switch.fabric].routed


def configured_switches(plan: Plan, among: Iterable[Switch] | None = None) -> Iterator[Switch]:
    """The switches that get files, less those whose OS is already at fault."""
    for switch in plan.switches.values() if among is None else among:
        usable = tier_of(plan, switch).os == switch.os and suits_transport(plan, switch)
        if usable and plan.is_configured(switch):
            yield switch


class _Platforms:
    """Finds the platforms that have to carry out the key at an origin."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def of(self, kind: type[Feature], origin: Origin) -> Iterator[_Chosen]:
        finders: dict[type[Feature], Callable[[Origin], Iterator[_Chosen]]] = {
            SwitchFeature: self._switch_systems,
            HypervisorFeature: self._hypervisors,
            SchedulerFeature: self._schedulers,
        }
        return finders[kind](origin)

    def _switch_systems(self, origin: Origin) -> Iterator[_Chosen]:
        plan = self._plan
        switches: Iterable[Switch] = plan.switches.values()
        match origin:
            case ("fabrics", str(fabric), "leaf" | "spine" | "core" as tier, *_):
                switches = plan.switches_of(fabric, Role(tier))
            case ("fabrics", str(fabric), "external", *_):
                peers = plan.fabrics[fabric].peers if fabric in plan.fabrics else ()
                switches = [plan.switches[peer.end.device] for peer in peers]
            case ("fabrics", str(fabric), *_):
                switches = plan.switches_of(fabric)
            case ("devices", *_):
                switches = self._pinned_switches.get(origin[:3], [])
        for switch in configured_switches(plan, switches):
            yield _Chosen(platform(switch.os), (*switch.origin, "os"))

    def _hypervisors(self, origin: Origin) -> Iterator[_Chosen]:
        plan = self._plan
        groups: Iterable[str] = plan.spec.nodes
        match origin:
            case ("nodes", str(group), *_):
                groups = [group]
            case ("desktop_pools", str(pool), *_):
                groups = plan.spec.desktop_pools[pool].nodes
            case ("desktops", str(name), *_):
                host = plan.nodes.get(self._desktop_hosts.get(name, ""))
                groups = [host.group] if host and host.contacted else []
        for group in groups:
            if group in plan.spec.nodes and (hypervisor := plan.spec.nodes[group].hypervisor):
                origin = ("nodes", group, "hypervisor", "kind")
                yield _Chosen(hypervisor_platform(hypervisor.kind), origin)

    def _schedulers(self, origin: Origin) -> Iterator[_Chosen]:
        plan = self._plan
        names: Iterable[str] = plan.clusters
        match origin:
            case ("schedulers", str(name), *_):
                names = [name]
            case ("queues", str(name), key, *_):
                queue = plan.queues.get(name)
                # A queue that lists all of its scheduler's groups is held to nothing.
                if not queue or (
                    key == "nodes"
                    and {*queue.groups} == {*plan.clusters[queue.scheduler].spec.nodes}
                ):
                    return
                names = [queue.scheduler]
            case ("workloads", str(name), key, *_):
                job = self._jobs.get(name)
                if not job or (
                    key == "nvlink" and job.spec.together == 1
                ):  # a lone replica is no group
                    return
                names = [plan.queues[job.queue].scheduler]
        for name in names:
            if cluster := plan.clusters.get(name):
                yield _Chosen(cluster.platform, ("schedulers", name, "kind"))

    @cached_property
    def _pinned_switches(self) -> dict[Origin, list[Switch]]:
        switches = defaultdict(list)
        for switch in self._plan.switches.values():
            for origin in switch.pins.values():
                switches[origin].append(switch)
        return switches

    @cached_property
    def _desktop_hosts(self) -> dict[str, str]:
        return {desktop.name: desktop.host for desktop in self._plan.desktops}

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        return {job.name: job for job in self._plan.jobs}
