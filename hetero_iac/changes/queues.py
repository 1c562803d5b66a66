"""Schedulers, their queues and quotas, and workloads."""

import shlex
from collections.abc import Iterator

from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Kind, without
from hetero_iac.changes.impact import LIVE, NOTHING, Effect, Impact
from hetero_iac.plan.model.schedulers import ALWAYS, Amounts
from hetero_iac.plan.schedulers.resources import amount_text
from hetero_iac.render.schedulers.kubernetes import Part
from hetero_iac.spec.queues import MINUTES_A_DAY

_DELETED = Effect(Impact.DESTRUCTIVE, "jobs lose the queue that they are in")
_ON_SUBMISSION = Effect(Impact.NONE, "a workload's files are yours to submit")


def queues(build: Build) -> Iterator[Entity]:
    for name, queue in build.plan.queues.items():
        thing = Entity(Kind.QUEUE, name, f"on {queue.scheduler}", removal=_DELETED)
        file_name = Part("Queue", name, {}, queue.depth - 1).file_name
        thing.files = build.take_file(f"kubernetes/{queue.scheduler}/{file_name}")
        thing.note("scheduler", queue.scheduler, _DELETED)
        thing.note("parent", queue.parent, LIVE)
        thing.note("nodes", queue.groups, LIVE)
        thing.note("priority", queue.spec.priority, LIVE)
        thing.note("tasks", queue.spec.tasks, NOTHING)
        quotas = {"guarantee": queue.guarantee, "limit": queue.limit}
        for window, amounts in queue.deserved.items() if queue.spec.share else ():
            quotas["share" if window == ALWAYS else f"share.{window}"] = amounts
        for key, amounts in quotas.items():
            thing.note_all(key, _spelt(amounts), LIVE)
        thing.note_all("capacity", _spelt(queue.capacity), NOTHING)
        thing.place = "; ".join(
            f"{key} "
            + ", ".join(f"{text} {resource}" for resource, text in _spelt(amounts).items())
            for key, amounts in quotas.items()
            if amounts
        )
        yield thing


def schedulers(build: Build) -> Iterator[Entity]:
    for name, cluster in build.plan.clusters.items():
        spec = cluster.spec
        thing = Entity(Kind.SCHEDULER, name, spec.kind, removal=_DELETED)
        thing.files = build.take_folder(f"kubernetes/{name}")
        thing.note("kind", spec.kind, _DELETED)
        thing.note("context", None if spec.controller else cluster.context, _DELETED)
        for key, (start, length) in spec.windows.items():
            times = (divmod(minute % MINUTES_A_DAY, 60) for minute in (start, start + length))
            thing.note(f"windows.{key}", "-".join(f"{h:02}:{m:02}" for h, m in times), LIVE)
        thing.note_all("", without(spec, "kind", "context", "windows"), LIVE)
        yield thing


def workloads(build: Build) -> Iterator[Entity]:
    for job in build.plan.jobs:
        thing = Entity(Kind.WORKLOAD, job.name, f"{job.spec.engine} in {job.queue}")
        thing.addition = thing.removal = _ON_SUBMISSION
        thing.files = build.take_folder(f"workloads/{job.name}")
        resolved = {
            "queue": job.queue,
            "each": _spelt(job.each),
            "command": shlex.join(job.spec.command),
        }
        thing.note_all("", without(job.spec, "task") | resolved, _ON_SUBMISSION)
        yield thing


def _spelt(amounts: Amounts) -> dict[str, str]:
    return {name: amount_text(name, amount) for name, amount in sorted(amounts.items())}
