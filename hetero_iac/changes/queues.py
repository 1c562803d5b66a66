"""Schedulers, their queues and quotas, and workloads."""

import shlex
from collections.abc import Iterator
from typing import Any

from hetero_iac.changes.build import Build
from hetero_iac.changes.entities import Entity, Kind, without
from hetero_iac.plan.model import Plan
from hetero_iac.plan.model.schedulers import ALWAYS, Amounts, Cluster, Job
from hetero_iac.plan.schedulers.applied import fixed_settings, replicas_by_window
from hetero_iac.plan.schedulers.resources import amount_text
from hetero_iac.render.impact import LIVE, NOTHING, RUN_ANEW, Effect, Impact
from hetero_iac.render.schedulers.kubernetes import Part
from hetero_iac.spec.queues import MINUTES_A_DAY

_DELETED = Effect(Impact.DESTRUCTIVE, "jobs lose the queue that they are in", by_files=False)
_AN_HOUR = 3_600_000
_LOCKED_OUT = Effect(Impact.HITLESS, "users who have no other account can no longer submit")
_ON_SUBMISSION = Effect(Impact.NONE, "a workload's files are yours to submit")
_APPLIED = LIVE._replace(by_files=False)
_STOPPED = Effect(Impact.DESTRUCTIVE, "its pods are deleted", by_files=False)


def queues(build: Build) -> Iterator[Entity]:
    for name, queue in build.plan.queues.items():
        entity = Entity(Kind.QUEUE, name, f"on {queue.scheduler}", removal=_DELETED)
        cluster = build.plan.clusters[queue.scheduler]
        file_name = Part("Queue", name, {}, queue.depth - 1).file_name
        entity.files = build.take_file(f"kubernetes/{queue.scheduler}/{file_name}")
        entity.devices = _configured_hosts(cluster)
        entity.note("scheduler", queue.scheduler, _DELETED)
        entity.note("parent", queue.parent, LIVE)
        entity.note("nodes", queue.groups, LIVE)
        entity.note("priority", queue.spec.priority, LIVE)
        entity.note("tasks", queue.spec.tasks, NOTHING)
        entity.note("default", queue.spec.default or None, LIVE)
        entity.note("time", queue.spec.time and f"{queue.spec.time / _AN_HOUR:g}h", LIVE)
        entity.note("accounts", queue.spec.accounts, LIVE)
        # Each namespace has a file of its own, among the scheduler's.
        entity.note("namespaces", queue.spec.namespaces, LIVE._replace(by_files=False))
        entity.note("extra", queue.spec.extra, LIVE)
        entity.note_all("limit_per_user", _amount_texts(queue.limit_per_user), LIVE)
        # A share by windows is in the scheduler's CronJobs, and not in the queue's own file.
        scheduled = LIVE._replace(by_files=False)
        quotas = {"guarantee": queue.guarantee, "limit": queue.limit}
        for window, amounts in queue.deserved.items() if queue.spec.share else ():
            quotas["share" if window == ALWAYS else f"share.{window}"] = amounts
        for key, amounts in quotas.items():
            effect = scheduled if key.startswith("share.") else LIVE
            if key == "limit":
                effect = LIVE._replace(why=cluster.platform.limit_caveat)
            entity.note_all(key, _amount_texts(amounts), effect)
        entity.note_all("capacity", _amount_texts(queue.capacity), NOTHING)
        entity.place = "; ".join(
            f"{key} "
            + ", ".join(f"{text} {resource}" for resource, text in _amount_texts(amounts).items())
            for key, amounts in quotas.items()
            if amounts
        )
        yield entity


def accounts(build: Build) -> Iterator[Entity]:
    for name, account in build.plan.accounts.items():
        spec = account.spec
        entity = Entity(Kind.ACCOUNT, name, f"on {spec.scheduler}", removal=_LOCKED_OUT)
        entity.devices = _configured_hosts(build.plan.clusters[spec.scheduler])
        entity.note("scheduler", spec.scheduler, _LOCKED_OUT)
        entity.note("parent", spec.parent, LIVE)
        entity.note("share", spec.share and f"{spec.share}%", LIVE)
        entity.note_all("limit", _amount_texts(account.limit), LIVE)
        for user in spec.users:
            entity.note(f"user {user}", True, LIVE, leaving=_LOCKED_OUT)
        yield entity


def schedulers(build: Build) -> Iterator[Entity]:
    for name, cluster in build.plan.clusters.items():
        spec = cluster.spec
        entity = Entity(Kind.SCHEDULER, name, spec.kind, removal=_DELETED)
        entity.files = build.take_folder(f"kubernetes/{name}")
        workers = (w.desktop for w in build.plan.workers.values() if w.desktop.spec.joins == name)
        entity.devices = {*_configured_hosts(cluster), *cluster.offers, *(w.host for w in workers)}
        entity.note("kind", spec.kind, _DELETED)
        entity.note("context", cluster.context if spec.on_kubernetes else None, _DELETED)
        # The provider deletes every object before it applies it with another kubeconfig.
        entity.note("kubeconfig", spec.kubeconfig, _DELETED)
        for key, (start, length) in spec.windows.items():
            times = (divmod(minute % MINUTES_A_DAY, 60) for minute in (start, start + length))
            entity.note(f"windows.{key}", "-".join(f"{h:02}:{m:02}" for h, m in times), LIVE)
        entity.note_all("", without(spec, "kind", "context", "kubeconfig", "windows"), LIVE)
        yield entity


def workloads(build: Build) -> Iterator[Entity]:
    for job in build.plan.jobs:
        entity = Entity(Kind.WORKLOAD, job.name, f"{job.spec.engine} in {job.queue}")
        entity.files = build.take_folder(f"workloads/{job.name}")
        entity.addition = entity.removal = _ON_SUBMISSION
        settings = without(job.spec, "task", "apply") | {
            "queue": job.queue,
            "each": _amount_texts(job.each),
            "command": shlex.join(job.spec.command),
        }
        if job.spec.apply:
            _note_applied(entity, build.plan, job, settings)
        else:
            entity.note_all("", settings, _ON_SUBMISSION)
        yield entity


def _note_applied(entity: Entity, plan: Plan, job: Job, settings: dict[str, Any]) -> None:
    fixed = fixed_settings(plan, job)
    entity.addition, entity.removal = LIVE, _STOPPED if fixed else LIVE
    entity.note("apply", True, _APPLIED, leaving=entity.removal)
    entity.note_all("replicas by window", replicas_by_window(plan, job), _APPLIED)
    for key, value in (fixed | settings).items():
        is_replaced = key in fixed or (key == "engine" and bool(fixed))
        entity.note_all(key, value, RUN_ANEW if is_replaced else LIVE)


def _configured_hosts(cluster: Cluster) -> list[str]:
    """The hosts whose files hold a scheduler's queues."""
    if cluster.spec.on_kubernetes:
        return []
    return [cluster.spec.controller] if cluster.spec.controller else list(cluster.offers)


def _amount_texts(amounts: Amounts) -> dict[str, str]:
    return {name: amount_text(name, amount) for name, amount in sorted(amounts.items())}
