"""What differs between two plans."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Set
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from hetero_iac.changes import desktops, dpus, fabric, management, nodes, overlay, queues
from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Fact, Kind
from hetero_iac.changes.estate import estate
from hetero_iac.changes.renames import Renames
from hetero_iac.diagnostics.secrets import masked
from hetero_iac.plan.model import Plan
from hetero_iac.render.impact import LEFT_BY_DESKTOPS, NOT_SHIPPED, NOTHING, Effect, Impact, worst
from hetero_iac.values.names import natural_order

DEVICES = (Kind.SWITCH, Kind.NODE, Kind.DPU)
_CAUSES = (Kind.FABRIC, Kind.TENANT, Kind.NETWORK, Kind.CABLE, Kind.DOMAIN)

# A desktop or a queue takes its file before its host or scheduler takes the rest of the folder.
_SOURCES = (
    fabric.fabrics,
    overlay.tenants,
    overlay.networks,
    fabric.switches,
    management.management,
    desktops.desktops,
    nodes.nodes,
    dpus.dpus,
    nodes.domains,
    nodes.racks,
    queues.queues,
    queues.accounts,
    queues.schedulers,
    queues.workloads,
)


class Action(StrEnum):
    REMOVED = "removed"
    CHANGED = "changed"
    ADDED = "added"


class Difference(NamedTuple):
    key: str
    old: str | None
    new: str | None
    effect: Effect
    own: bool
    """True if similar entities differ in it, as with an address."""


class FileChange(NamedTuple):
    path: str
    """The file's path in the build."""
    old: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class Change:
    action: Action
    entity: Entity
    """The entity as it will be or, if it is removed, as it was."""
    effect: Effect
    differences: tuple[Difference, ...] = ()
    files: tuple[FileChange, ...] = ()
    felt_at: Collection[str] = ()
    """The devices that the change affects. It is empty if the change only follows from another one,
    which names them.
    """
    warnings: tuple[str, ...] = ()


def compare(old: Plan, new: Plan) -> list[Change]:
    """The same for plans that mean the same, in whatever order their specs are written."""
    renames = Renames(old, new)
    build = Build(new, renames)
    before, after = _entities(Build(old, renames), new), _entities(build, old)
    pairs = [(before.get(key), after.get(key)) for key in before | after]
    updated = {
        entity.name
        for was, entity in pairs
        if entity
        and entity.kind in DEVICES
        and entity.files
        and (not was or was.files != entity.files)
    }
    changes = [change for pair in pairs if (change := _change(*pair, build, updated))]
    changes.sort(key=lambda change: natural_order(change.entity.name))
    return list(_with_causes(changes))


def _key(entity: Entity) -> Hashable:
    return entity.kind, entity.identity or entity.name


def _entities(build: Build, other: Plan) -> dict[Hashable, Entity]:
    plan = build.plan
    entities = [*(entity for source in _SOURCES for entity in source(build))]
    entities += fabric.cables(build, other)
    if (files := build.take_rest("monitoring/")) and plan.devices:
        entities.append(
            Entity(Kind.MONITORING, plan.spec.name, files=files, identity=Kind.MONITORING)
        )
    return {_key(entity): entity for entity in (estate(build), *entities)}


def _change(
    old: Entity | None, new: Entity | None, build: Build, updated: Set[str]
) -> Change | None:
    """`build` is the new plan's, and `updated` has the devices that get different files."""
    if not old:
        assert new
        files, effect = _files(None, new), new.addition
        if new.kind is Kind.SWITCH and any(build.effect_of_file(*f).interrupts for f in files):
            effect = effect._replace(interrupts=True)
        return Change(Action.ADDED, new, effect, files=files)
    if not new:
        # A device that is removed keeps its files.
        files = () if old.kind in DEVICES else _files(old, None)
        return Change(Action.REMOVED, old, old.removal, files=files, felt_at=old.felt_at)
    differences = tuple(_differences(old, new))
    files = () if new.files is None else _files(old, new)
    if not differences and not files:
        return None
    if not files and updated.isdisjoint(new.devices) and updated.isdisjoint(old.devices):
        differences = tuple(map(_without_files, differences))
    if is_migrated := new.kind is Kind.DESKTOP and _is_migrated(old, new, build):
        differences = tuple(map(_by_migration, differences))
    by_key = {difference.key: difference for difference in differences}
    effects = [difference.effect for difference in differences]
    # A device that comes back from a failure still has the files that it had.
    # A desktop that migrates takes its definition along, so that file is new only to the host.
    if (old.files is not None and not is_migrated) or "managed" in by_key:
        effects += (build.effect_of_file(*file) for file in files)
    if (serial := by_key.get("serial")) and serial.old and serial.new:
        # A replacement starts from nothing.
        effects += (build.effect_of_file(*file) for file in _files(None, new))
    effect = worst(effects)._replace(interrupts=any(effect.interrupts for effect in effects))
    felt = effect.impact.rank > Impact.HITLESS.rank or (differences and effect != NOTHING)
    warnings = tuple(text for key, text in new.warnings.items() if key in by_key)
    felt_at = new.felt_at if felt else ()
    return Change(Action.CHANGED, new, effect, differences, files, felt_at, warnings)


def _is_migrated(old: Entity, new: Entity, build: Build) -> bool:
    before, after = (str(entity.facts["host"].meaning) for entity in (old, new))
    return before != after and desktops.is_migrated(build, new.name, before)


def _by_migration(difference: Difference) -> Difference:
    follows = difference.key in ("host", "gpu", "mixed sizes")
    return difference._replace(effect=desktops.MIGRATED) if follows else difference


def _without_files(difference: Difference) -> Difference:
    harmless = difference.effect.by_files and difference.effect.impact is not Impact.NONE
    return difference._replace(effect=NOT_SHIPPED) if harmless else difference


def _differences(old: Entity, new: Entity) -> Iterator[Difference]:
    for key in sorted(old.facts | new.facts):
        before, after = old.facts.get(key), new.facts.get(key)
        if (before and before.meaning) != (after and after.meaning):
            own = any(fact.own for fact in (before, after) if fact)
            texts = (masked(fact.text) if fact else None for fact in (before, after))
            yield Difference(key, next(texts), next(texts), _effect(before, after), own)


def _effect(old: Fact | None, new: Fact | None) -> Effect:
    if old and new:
        return worst((new.arriving, old.leaving))
    return old.leaving if old else new.first if new else NOTHING


def _files(old: Entity | None, new: Entity | None) -> tuple[FileChange, ...]:
    before, after = ((entity and entity.files) or {} for entity in (old, new))
    return tuple(
        FileChange(path, before.get(path), after.get(path))
        for path in sorted(before | after)
        if before.get(path) != after.get(path)
    )


def _with_causes(changes: list[Change]) -> Iterator[Change]:
    """A device whose files carry out a change to a fabric, cables or the like has its impact."""
    causes = defaultdict(list)
    for change in changes:
        entity = change.entity
        if entity.kind in _CAUSES and change.effect.impact.rank > Impact.HITLESS.rank:
            cause = "the cables" if entity.kind is Kind.CABLE else f"{entity.kind} {entity.name}"
            for device in entity.devices:
                causes[device].append(Effect(change.effect.impact, f"follows from {cause}"))
        for difference in change.differences if entity.kind is Kind.DESKTOP else ():
            if difference.key == "host" and difference.effect not in desktops.KEEPS_RUNNING:
                causes[str(difference.old)].append(LEFT_BY_DESKTOPS)
    for change in changes:
        if change.action is Action.CHANGED and change.entity.kind in DEVICES and change.files:
            yield replace(change, effect=worst((change.effect, *causes[change.entity.name])))
        else:
            yield change
