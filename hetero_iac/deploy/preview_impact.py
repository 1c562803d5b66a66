"""The least that an update disturbs, as far as a resource's old and new properties show it."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hetero_iac.deploy.resource import Properties, Resource
from hetero_iac.device.sections import DESKTOPS_FOLDER
from hetero_iac.render import impact
from hetero_iac.render.impact import NOTHING, Effect, Impact
from hetero_iac.render.pulumi_settings import effect_of_settings, has_settings
from hetero_iac.render.schedulers.applied import FIXED, KIND
from hetero_iac.spec.hypervisors import Migration
from hetero_iac.values.names import expand_names, folded_names

_KERNEL_OPTIONS_FOLDER = "/etc/default/grub.d/"


def effect_of_update(resource: Resource) -> Effect:
    old, new = resource.previous or {}, resource.properties
    if old and resource.type.endswith(f":{KIND}") and _identity(old) != _identity(new):
        return impact.RUN_ANEW
    if "image" in new and "serial" in old.keys() & new.keys() and old["serial"] != new["serial"]:
        return impact.NEW_IMAGE  # another DPU has taken its place
    if old.get("files") == new.get("files") or not has_settings(old):
        return NOTHING
    if old.get("os") != new.get("os"):
        return impact.NEW_SWITCH_OS
    return impact.worst(
        [
            effect_of_settings(old, new),
            *_effects_of_files(old["files"], new["files"]),
            *_effects_of_leaving_desktops(resource.name, old, new),
        ]
    )


def is_disruptive(effect: Effect) -> bool:
    return effect.impact.rank > Impact.HITLESS.rank


def impact_text(effect: Effect) -> str:
    if not is_disruptive(effect):
        return "not rated by a preview; `hetero-iac diff` rates it"
    bound = "" if effect.impact is Impact.DESTRUCTIVE else "at least "
    return f"{bound}{effect.impact.words}; {effect.why}"


def _identity(workload: Properties) -> tuple[str | None, ...]:
    """A workload is replaced if it moves, or if a setting changes that Kubernetes holds fixed."""
    namespace = workload["manifest"]["metadata"].get("namespace")
    return namespace, *map(workload.get, ("context", "kubeconfig", FIXED))


def _effects_of_files(old: dict[str, str], new: dict[str, str]) -> Iterator[Effect]:
    for path in (path for path, digest in new.items() if old.get(path) != digest):
        if path in old and path.startswith(DESKTOPS_FOLDER) and path.endswith(".xml"):
            yield impact.NEXT_START
        elif path.startswith(_KERNEL_OPTIONS_FOLDER):
            yield impact.KERNEL_OPTIONS


def _effects_of_leaving_desktops(host: str, old: Properties, new: Properties) -> Iterator[Effect]:
    staying = set(_desktops_in(new, "names"))
    if not (leaving := [name for name in _desktops_in(old, "names") if name not in staying]):
        return
    hosts = _planned_hosts(new.get("spec"), new["build"])
    # One that is still planned for this host has become a broker's, which makes its own VM.
    if removed := [name for name in leaving if hosts.get(name, host) == host]:
        why = f"it deletes {folded_names(removed)}, and sets aside any persistent disk"
        yield Effect(Impact.DESTRUCTIVE, why)
    elif stranded := [name for name in _desktops_in(old, "localDisks") if name not in staying]:
        why = f"the disks of {folded_names(stranded)} stay behind, since its storage is not shared"
        yield Effect(Impact.DESTRUCTIVE, why)
    elif new.get("migration") != Migration.LIVE:
        yield impact.LEFT_BY_DESKTOPS


def _desktops_in(properties: Properties, setting: str) -> tuple[str, ...]:
    """They are not checked again: a pool's name and a number may be longer than a typed name."""
    return expand_names(properties[setting], check=str) if setting in properties else ()


@cache
def _planned_hosts(spec: str | None, build: str) -> dict[str, str]:
    """Each desktop's host. A preview writes no build, so a spec is planned again."""
    if spec is None:
        desktops = json.loads(Path(build, "plan.json").read_bytes())["desktops"]
        return {desktop["name"]: desktop["host"] for desktop in desktops}
    from hetero_iac.compiler import check
    from hetero_iac.spec.roots import root_of

    return {desktop.name: desktop.host for desktop in check(root_of(Path(spec))).plan.desktops}
