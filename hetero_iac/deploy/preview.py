"""What a preview shows of an update: settings, and words where they say too little. No digests."""

import json
from collections.abc import Iterator

from pulumi.runtime.proto.provider_pb2 import PropertyDiff

from hetero_iac.deploy.kubernetes import OWNER
from hetero_iac.deploy.preview_impact import effect_of_update, impact_text, is_disruptive
from hetero_iac.deploy.resource import Properties, Resource
from hetero_iac.diagnostics import listed
from hetero_iac.render.pulumi_settings import SETTINGS, has_settings
from hetero_iac.render.schedulers.applied import FIXED

CHANGE = "change"
"""The input that says in words what new digests stand for."""

Changes = dict[str, "PropertyDiff.Kind.ValueType"]
"""Whether a property is added, deleted or updated, by its path."""

_NOT_COMPARED = ("build", "spec", OWNER, CHANGE)
_DIGESTS = ("files", "digest")
_CHANGE_BY_TYPE = {
    "hetero:fabric:Routing": {
        "checks": "that all BGP sessions are up, since the fabric's switches change",
        "impact": "none",
    },
    "hetero:fabric:Partitions": {
        "sets": "the InfiniBand partitions again, since their nodes change",
        "impact": "that of the nodes",
    },
}


def change_in_words(resource: Resource) -> dict[str, str] | None:
    """The input `change`, which a resource has if its digests differ and no setting says why.

    A harmless setting, such as `links`, is not reason enough: it would hide new `extra` lines.
    """
    old, new = resource.previous, resource.properties
    if not old:
        return None
    if all(old.get(key) == new.get(key) for key in _DIGESTS):
        # Dropping it would have a file backend rewrite the whole state for each such resource.
        return old.get(CHANGE)
    shows_setting = has_settings(old) and any(old.get(key) != new.get(key) for key in SETTINGS)
    if shows_setting and is_disruptive(effect_of_update(resource)):
        return None
    return _CHANGE_BY_TYPE.get(resource.type) or _change_of_files(resource, old)


def _change_of_files(resource: Resource, old: Properties) -> dict[str, str]:
    before, after = old["files"], resource.properties["files"]
    paths = {
        "adds": after.keys() - before.keys(),
        "removes": before.keys() - after.keys(),
        "rewrites": {path for path in before.keys() & after.keys() if before[path] != after[path]},
    }
    change = {verb: listed(sorted(some)) for verb, some in paths.items() if some}
    return change | {"impact": impact_text(effect_of_update(resource))}


def shown_changes(old: Properties, new: Properties) -> Changes:
    """The differences to show. It is empty if the resource needs no update."""
    changes = dict(differences(old, new))
    changed = set(map(property_of, changes))
    if changed <= SETTINGS.keys():  # they only describe the files
        return {}
    hidden = set() if has_settings(old) else set(SETTINGS)
    if "manifest" in changed:
        hidden.add(FIXED)
    if not changed.isdisjoint(_DIGESTS):
        if CHANGE in new:
            changes[CHANGE] = PropertyDiff.ADD  # so that the last update's is not shown beside it
        if CHANGE in new or (changed - hidden) & SETTINGS.keys():
            hidden.update(_DIGESTS)
    return {path: kind for path, kind in changes.items() if property_of(path) not in hidden}


def property_of(path: str) -> str:
    return path.partition("[")[0]


def differences(
    old: Properties, new: Properties, prefix: str = ""
) -> Iterator[tuple[str, "PropertyDiff.Kind.ValueType"]]:
    """Each path that differs, down to single values."""
    for key in old.keys() | new.keys():
        path = f"{prefix}[{json.dumps(key)}]" if prefix else key
        if path in _NOT_COMPARED or old.get(key) == new.get(key):
            continue
        if key not in old or key not in new:
            yield path, PropertyDiff.ADD if key in new else PropertyDiff.DELETE
        elif isinstance(old[key], dict) and isinstance(new[key], dict):
            yield from differences(old[key], new[key], path)
        else:
            yield path, PropertyDiff.UPDATE
