"""A first `pulumi up` and a `refresh` in the lab, beside release 0.1. This needs root."""

import os
import resource
import time
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path

from benchmarks.measure import Cost
from benchmarks.rows import Row
from tests.support.lab import RunningLab, cli, running_lab
from tests.support.releases import install_release

_SPEC = """
version: 1
name: bench
fabrics:
  net:
    transport: ethernet
    speed: 200G
    rails: 1
    nodes_per_group: {per_leaf}
    leaf: {{model: SN3700, os: frr}}
    spine: {{model: SN3700, os: frr, count: 2}}
    addresses: {{loopbacks: 198.18.0.0/24, hosts: 198.19.0.0/24}}
nodes:
  plain:
    hosts: plain[1-{plain}]
    cores: 32
    memory: 256GiB
    gpus: {{model: L40S, count: 2}}
    nics: {{net: {{interfaces: [rail0]}}}}
  secure:
    hosts: secure[1-{secure}]
    cores: 32
    memory: 256GiB
    gpus: {{model: L40S, count: 2}}
    nics: {{net: {{interfaces: [rail0], dpu: guard}}}}
  vdi:
    hosts: vdi[1-2]
    cores: 8
    memory: 32GiB
    hypervisor: {{kind: kvm, reserved_memory: 4GiB}}
dpus:
  guard:
    model: B3220
    security: {{allow: [{{from: secure}}, {{from: plain, protocol: icmp}}]}}
desktop_pools:
  staff:
    workload: light
    nodes: vdi
    count: 4
    vcpus: 1
    memory: 64MiB
    persistent: true
    image: /var/lib/libvirt/images/base.qcow2
schedulers:
  batch: {{kind: volcano, nodes: [plain, secure]}}
queues:
  training: {{scheduler: batch, guarantee: {{gpu: 2}}, limit: {{gpu: 4}}}}
"""
# By the number of devices.
_LABS = {
    9: _SPEC.format(per_leaf=1, plain=1, secure=1),
    40: _SPEC.format(per_leaf=4, plain=18, secure=6),
}


def applying_rows(folder: Path, runs: int) -> Iterator[Row]:
    old_release = install_release("0.1", folder / "release")
    for devices, spec in _LABS.items():
        rounds = [
            [
                _up_and_refresh(folder / f"{devices}-{number}-{name}", spec, release)
                for name, release in (("new", {}), ("old", old_release))
            ]
            for number in range(runs)
        ]
        (up, refresh), (old_up, old_refresh) = (
            [min(costs) for costs in zip(*release_rounds, strict=True)]
            for release_rounds in zip(*rounds, strict=True)
        )
        yield Row(f"First `pulumi up`, {devices} devices", up).at_most(
            Fraction(1, 2), "0.1", old_up
        )
        row = Row(f"`pulumi refresh`, {devices} devices", refresh)
        yield row.at_most(Fraction(1, 3), "0.1", old_refresh)


def _up_and_refresh(folder: Path, spec: str, release: Mapping[str, str]) -> list[Cost]:
    folder.mkdir()
    with running_lab(folder, spec) as lab:
        lab.environment |= release
        lab.spec.with_suffix(".lock").unlink()  # each release writes its own
        cli("lock", lab.spec, env=lab.environment)
        return [_cost(lab, "up"), _cost(lab, "refresh", "--expect-no-changes")]


def _cost(lab: RunningLab, *arguments: str) -> Cost:
    before = _cpu_seconds(lab)
    lab.pulumi(*arguments, "--yes", "--skip-preview")
    time.sleep(1)  # Pulumi does not wait for its plugins to end
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Cost(_cpu_seconds(lab) - before, peak * 1024 / 1e6)


def _cpu_seconds(lab: RunningLab) -> float:
    """The time of all processes that have ended: ours, and the orphans that the lab has reaped."""
    first_process = lab.on(None, "cat", "/proc/1/stat").stdout.rpartition(")")[2].split()
    orphans = sum(map(int, first_process[13:15])) / os.sysconf("SC_CLK_TCK")
    ours = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ours.ru_utime + ours.ru_stime + orphans
