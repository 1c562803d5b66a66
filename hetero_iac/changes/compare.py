"""What differs between two plans."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from hetero_iac.changes import desktops, dpus, fabric, nodes, queues
from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Fact, Kind
from hetero_iac.changes.files import effect_of_file
from hetero_iac.changes.formatting import ranges
from hetero_iac.changes.impact import NOTHING, Effect, Impact, worst
from hetero_iac.diagnostics.secrets import masked
from hetero_iac.plan.model import Plan
from hetero_iac.values.names import natural_order

DEVICES = (Kind.SWITCH, Kind.NODE, Kind.DPU)

# A desktop or a queue takes its file before its host or scheduler takes the rest of the folder.
_SOURCES = (
    fabric.fabrics,
    fabric.switches,
    desktops.desktops,
    nodes.nodes,
    dpus.dpus,
    nodes.domains,
    nodes.racks,
    queues.queues,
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
    """Like things differ in it, as with an address."""


class FileChange(NamedTuple):
    path: str
    """In the build."""
    old: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class Change:
    action: Action
    thing: Entity
    """As it will be or, if it is removed, as it was."""
    effect: Effect
    differences: tuple[Difference, ...] = ()
    files: tuple[FileChange, ...] = ()
    felt_at: Collection[str] = ()
    """Empty where it only follows from another change, which names them."""


def compare(old: Plan, new: Plan) -> list[Change]:
    """The same for plans that mean the same, in whatever order their specs are written."""
    before, after = _things(old, new), _things(new, old)
    pairs = ((before.get(key), after.get(key)) for key in before | after)
    changes = [change for pair in pairs if (change := _change(*pair))]
    changes.sort(key=lambda each: natural_order(each.thing.name))
    return list(_with_causes(changes))


def _key(thing: Entity) -> Hashable:
    return thing.kind, thing.identity or thing.name


def _things(plan: Plan, other: Plan) -> dict[Hashable, Entity]:
    build = Build(plan)
    things = [*(thing for source in _SOURCES for thing in source(build))]
    things += fabric.cables(plan, other)
    if (files := build.take_rest("monitoring/")) and plan.devices:
        things.append(
            Entity(Kind.MONITORING, plan.spec.name, files=files, identity=Kind.MONITORING)
        )
    estate = Entity(Kind.ESTATE, plan.spec.name, files=build.take_rest(), identity=Kind.ESTATE)
    estate.note("name", plan.spec.name, NOTHING)
    estate.note_all("licenses", plan.spec.licenses, NOTHING)
    for waiver in plan.spec.waivers:
        key = f"waiver of {waiver.rule} for {ranges(waiver.target) or 'everything'}"
        estate.note(key, f"until {waiver.until}" if waiver.until else "for good", NOTHING)
    return {_key(thing): thing for thing in (estate, *things)}


def _change(old: Entity | None, new: Entity | None) -> Change | None:
    if not old:
        assert new
        return Change(Action.ADDED, new, new.addition, files=_files(None, new))
    if not new:
        # A device that is removed keeps its files.
        files = () if old.kind in DEVICES else _files(old, None)
        return Change(Action.REMOVED, old, old.removal, files=files, felt_at=old.felt_at)
    differences = tuple(_differences(old, new))
    files = () if new.files is None else _files(old, new)
    if not differences and not files:
        return None
    effects = [each.effect for each in differences]
    # A device that comes back from a failure still has the files that it had.
    if old.files is not None or any(each.key == "managed" for each in differences):
        effects += (effect_of_file(*each) for each in files)
    if any(each.key == "serial" and each.old and each.new for each in differences):
        effects += (effect_of_file(*each) for each in _files(None, new))  # it starts from nothing
    effect = worst(effects)
    felt = effect.impact.rank > Impact.HITLESS.rank or (differences and effect != NOTHING)
    return Change(Action.CHANGED, new, effect, differences, files, new.felt_at if felt else ())


def _differences(old: Entity, new: Entity) -> Iterator[Difference]:
    for key in sorted(old.facts | new.facts):
        before, after = old.facts.get(key), new.facts.get(key)
        if (before and before.meaning) != (after and after.meaning):
            own = any(each.own for each in (before, after) if each)
            texts = (masked(each.text) if each else None for each in (before, after))
            yield Difference(key, next(texts), next(texts), _effect(before, after), own)


def _effect(old: Fact | None, new: Fact | None) -> Effect:
    if old and new:
        return worst((new.arriving, old.leaving))
    return old.leaving if old else new.first if new else NOTHING


def _files(old: Entity | None, new: Entity | None) -> tuple[FileChange, ...]:
    before, after = ((each and each.files) or {} for each in (old, new))
    return tuple(
        FileChange(path, before.get(path), after.get(path))
        for path in sorted(before | after)
        if before.get(path) != after.get(path)
    )


def _with_causes(changes: list[Change]) -> Iterator[Change]:
    """A device whose files carry out a change to its fabric, cables or domain has its impact."""
    causes = defaultdict(list)
    for change in changes:
        thing = change.thing
        if change.effect.impact.rank > Impact.HITLESS.rank:
            why = f"follows from the {thing.kind}s" if thing.kind is Kind.CABLE else None
            effect = Effect(change.effect.impact, why or f"follows from {thing.kind} {thing.name}")
            for device in thing.devices:
                causes[device].append(effect)
    for change in changes:
        if change.action is Action.CHANGED and change.thing.kind in DEVICES and change.files:
            yield replace(change, effect=worst((change.effect, *causes[change.thing.name])))
        else:
            yield change
