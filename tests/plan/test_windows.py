"""Seats by window, and workers as a scheduler's nodes."""

import random
from collections import Counter
from unittest.mock import Mock

import pytest

from hetero_iac.plan.desktops.host_capacity import Demand, HostCapacity
from hetero_iac.render.build import render_build
from hetero_iac.render.schedulers import slurm
from tests.support.night_work import DESKTOPS, NIGHT, ON_NETWORK, WORKERS, night_work
from tests.support.workspace import edited

PERMANENT = {"nodes": "h", "profile": "p", "vcpus": 1, "image": "/images/base.qcow2"} | ON_NETWORK


def assert_each_window_fits(plan):
    for window in plan.windows:
        hosts = {
            name: HostCapacity.of(node) for name, node in plan.nodes.items() if node.hypervisor
        }
        for name, pool in plan.in_window(window).pools.items():
            demand = Demand(name, pool.running, pool.spec.memory, pool.spec.vcpus, pool.options)
            assert len(pool.seats) == pool.running
            assert all(hosts[seat.host].take(demand, seat) for seat in pool.seats.values())


def test_each_host_keeps_night_seats_in_proportion_to_its_desktops(workspace):
    plan = workspace.lock(night_work(3))
    assert_each_window_fits(plan)
    for pool, each in (("p", 2), ("w", 3)):
        hosts = Counter(seat.host for seat in plan.pools[pool].seats_in("night").values())
        assert hosts == {"h1": each, "h2": each, "h3": each}
    assert not workspace.check().diagnostics


@pytest.mark.parametrize("seed", range(6))
def test_growth_moves_nothing(workspace, seed):
    rng, sizes = random.Random(seed), {"day": 4, "night": 1, "workers": 1, "permanent": 1}
    before = {}
    for _ in range(6):
        sizes[rng.choice(list(sizes))] += rng.randint(1, 2)
        changes = {
            f"{DESKTOPS}.count": max(sizes["day"], sizes["night"]),
            f"{DESKTOPS}.concurrent": {"day": sizes["day"], "night": sizes["night"]},
            f"{WORKERS}.count": sizes["workers"],
            f"{WORKERS}.concurrent.night": sizes["workers"],
            "desktop_pools.a": PERMANENT | {"count": sizes["permanent"]},
        }
        plan = workspace.lock(edited(night_work(4), changes))
        assert_each_window_fits(plan)
        assert before.items() <= plan.lock.desktops.items()
        before = plan.lock.desktops


def test_a_pool_keeps_its_seats_when_it_gains_and_loses_its_windows(workspace):
    spec = night_work(2)
    plain = edited(spec, {f"{DESKTOPS}.concurrent": 16, WORKERS: None, "schedulers": None})
    del plain["queues"]
    first = workspace.lock(plain).pools["p"].seats
    by_day = workspace.lock(spec).pools["p"].seats_in("day")
    again = workspace.lock(plain).pools["p"].seats
    places = [[seat.as_locked() for seat in each.values()] for each in (first, by_day, again)]
    assert places[0] == places[1] == places[2]


def test_a_pool_of_workers_shrinks_without_leaving_one_short_of_a_seat(workspace):
    workspace.lock(night_work(3))
    workspace.lock(edited(night_work(3), {f"{WORKERS}.count": 5, f"{WORKERS}.concurrent.night": 5}))
    assert not workspace.check().diagnostics


def test_workers_are_nodes_of_their_scheduler(workspace):
    job = {"engine": "job", "queue": "overnight", "each": {"gpu": 1}, "command": "train"}
    files = workspace.build(edited(NIGHT, {"workloads.j": job | {"replicas": 3}}))
    lines = files["hosts/head/etc/slurm/hetero-iac/slurm.conf"].splitlines()
    (worker,) = (line for line in lines if line.startswith("NodeName=w-001 "))
    assert {"NodeAddr=198.18.16.10", "CPUs=1", "Gres=gpu:a16:1"} <= set(worker.split())
    assert "PartitionName=overnight Nodes=w-[001-003] MaxTime=540" in lines
    errors = workspace.errors(edited(NIGHT, {"workloads.j": job | {"replicas": 4}}))
    assert [error.rule for error in errors] == ["workload-does-not-fit"]


def test_a_worker_has_nothing_of_its_hosts_sockets(workspace):
    layout = {"sockets": 2, "threads": 2, "gpu_sockets": [0, 0, 1, 1]}
    server = {"cores": 64, "memory": "1TiB", "gpus": NIGHT["nodes"]["h"]["gpus"]} | layout
    changes = {"catalog.servers.Twin": server, "nodes.h.model": "Twin", "nodes.h.gpus": None}
    files = workspace.build(edited(NIGHT, changes))
    assert "Cores=" not in files["hosts/head/etc/slurm/hetero-iac/gres.conf"]
    assert "Sockets=2" not in files["hosts/head/etc/slurm/hetero-iac/slurm.conf"]


@pytest.mark.parametrize(
    ("concurrent", "path"),
    [
        (0, ""),
        ("many", ""),
        ([1], ""),
        ({"day": 0}, ""),
        ({"day": -1}, ".day"),
        ({"Day": 1}, ".Day"),
    ],
)
def test_a_bad_number_of_seats_is_one_error_at_its_place(workspace, concurrent, path):
    (error,) = workspace.errors(edited(NIGHT, {f"{DESKTOPS}.concurrent": concurrent}))
    assert error.path == f"{DESKTOPS}.concurrent{path}"


def test_a_scheduler_that_takes_no_workers_needs_nodes(workspace):
    error = workspace.error(edited(NIGHT, {"schedulers.k": {"kind": "volcano"}}))
    assert error.message == "a volcano scheduler needs `nodes`"


def test_slurms_shared_files_are_rendered_once_for_nodes_and_workers(workspace, monkeypatch):
    plan, renderer = workspace.plan(NIGHT), Mock(wraps=slurm.shared_files)
    monkeypatch.setattr(slurm, "shared_files", renderer)
    render_build(plan)
    assert renderer.call_count == 1
