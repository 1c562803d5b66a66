"""Random edits, failed hosts, killed runs and a meddling administrator, on every driver.

What a user writes to a persistent disk always survives, and never shows up in another desktop.
"""

from collections import defaultdict
from contextlib import closing, suppress
from itertools import count
from random import Random

import pytest

from hetero_iac.diagnostics import SpecError
from tests.hypervisors.cluster import Cluster
from tests.hypervisors.hosts import Esxi, XenServer
from tests.hypervisors.hyper_v_host import HyperV
from tests.hypervisors.kvm_host import Kvm
from tests.hypervisors.test_life_cycle import POWERSHELL

APPROVED = ("stop:h1", "stop:h2")
MEDDLING = ("stop", "undefine", "undefine", "pause", "detach_disk", "snapshot")


class Killed(BaseException):
    pass


class Life:
    """Two hosts and two desktops. Each step is followed by a run, which may not be a whole one."""

    def __init__(self, cluster, shared, seed):
        self.cluster, self.shared, self.random = cluster, shared, Random(seed)
        self.hosts, self.commands_left, self.numbers = self.cluster.hosts, None, count()
        for host in self.hosts.values():
            host.execute = self._killable(host.execute)
        self.desktops, self.failed, self.estates = {}, set(), ["campus"]
        self.written = set()
        self.owed = defaultdict(set)
        """By desktop, the markers that its disk must have."""
        self.own = defaultdict(set)
        """Those that it may have: also what it wrote before an edit that was never applied."""
        self.was_on = defaultdict(set)
        self._edit({"ada": ("h1", True), "bo": ("h2", True)}, "whole")

    def step(self):
        """Most steps befall one desktop, since the faults lie in what follows what."""
        choose = self.random.choice
        name, host = choose(["ada", "ada", "ada", "bo"]), choose(list(self.hosts))
        # A number kills the run after that many commands.
        run = choose(["whole", "whole", "whole", "none", "unapproved", self.random.randrange(45)])
        deeds = [
            self.move,
            self.move,
            self.flip_persistence,
            self.remove,
            self.replace,
            self.meddle,
        ]
        deeds = [*deeds, self.meddle] if name in self.desktops else [self.add] * 4
        deed = choose([*deeds, self.fail_or_repair, self.fail_or_repair, self.rename_the_estate])
        print(deed.__name__, name, host, run)  # pytest shows these steps if the test fails
        deed(name, host, run)
        self.every_marker_survives()
        self.no_desktop_has_anothers_marker()

    def _killable(self, execute):
        def run(*arguments):
            done = execute(*arguments)
            if self.commands_left is not None:
                self.commands_left -= 1
                if self.commands_left < 0:
                    raise Killed
            return done

        return run

    def _spec(self, desktops, failed):
        changes = {
            "name": self.estates[-1],
            "devices": {name: {"state": "failed"} for name in failed},
        }
        if len(self.estates) > 1:
            changes["renamed_from"] = self.estates[0]
        if not self.shared:
            changes["nodes.vdi.hypervisor.storage"] = None
        spec = self.cluster.spec({name: host for name, (host, _) in desktops.items()}, changes)
        pool = spec["desktop_pools"].pop("d")
        for name, (_, persistent) in desktops.items():
            spec["desktop_pools"][name] = pool | {"names": [name], "persistent": persistent}
        return spec

    def _edit(self, desktops, run, failed=None):
        failed = self.failed if failed is None else failed
        try:
            self.cluster.workspace.lock(self._spec(desktops, failed), reallocate=[])
        except SpecError:  # such as a move that would leave a disk behind
            self.cluster.workspace.write(self._spec(self.desktops, self.failed))
            return False
        for name in self.desktops.keys() - desktops.keys():
            if self.was_on.pop(name) & failed:
                self.own[name].clear()
        for name, (host, _) in desktops.items():
            self.was_on[name].add(host)
        for name in list(self.owed):
            if name not in desktops or not desktops[name][1]:
                del self.owed[name]
        self.desktops, self.failed = desktops, failed
        self.build = self.cluster.workspace.build()
        self.apply(run)
        return True

    def add(self, name, host, run):
        self._edit(self.desktops | {name: (host, self.random.random() < 0.8)}, run)

    def move(self, name, _, run):
        host, persistent = self.desktops[name]
        (other,) = self.hosts.keys() - {host}
        self._edit(self.desktops | {name: (other, persistent)}, run)

    def flip_persistence(self, name, _, run):
        host, persistent = self.desktops[name]
        if (
            host not in self.failed
            and name in self.hosts[host].vms()
            and self.random.random() < 0.7
        ):
            self.hosts[host].stop(name)
        self._edit(self.desktops | {name: (host, not persistent)}, run)

    def remove(self, name, _, run):
        self._edit({other: self.desktops[other] for other in self.desktops if other != name}, run)

    def replace(self, name, host, run):
        """A user leaves, maybe just after a mishap, and the name comes back for another."""
        mishap = self.random.choice([self.meddle, self.fail_or_repair])
        mishap(name, self.desktops[name][0], "none")
        self.remove(name, host, run)
        if self.failed and self.random.random() < 0.5:
            self.fail_or_repair(name, host, "none")
        self.add(name, host, "whole")

    def rename_the_estate(self, _name, _host, run):
        self.estates = ["campus", "college"]
        assert self._edit(self.desktops, run)

    def fail_or_repair(self, _, host, run):
        if self.failed:
            (host,) = self.failed
            if isinstance(self.hosts[host], Kvm):
                self.hosts[host].reboot()
            self._edit(self.desktops, run, failed=set())
        elif self._edit(self.desktops, "none", failed={host}):
            for name in self.hosts[host].vms():
                self.hosts[host].stop(name)
            self.apply(run)

    def meddle(self, name, _, run):
        host, deed = self.hosts[self.desktops[name][0]], self.random.choice(MEDDLING)
        if host.name in self.failed or name not in host.vms() or not hasattr(host, deed):
            return
        is_in_use = host.vms()[name].running and self._markers(host, name)
        if deed in ("pause", "snapshot") and not is_in_use:
            return
        print("   ", deed)
        if deed in ("undefine", "detach_disk"):
            host.stop(name)
        getattr(host, deed)(name)
        if deed == "snapshot" and self.owed[name]:
            self._use(host, name, persistent=True)
        self.apply(self.random.choice([run, "none"]))

    def apply(self, run):
        if run == "none":
            return
        before = self.cluster.running()
        in_service = [name for name in self.hosts if name not in self.failed]
        self.commands_left = run if isinstance(run, int) else None
        try:
            approved = () if run == "unapproved" else APPROVED
            complaints = self.cluster.play(self.build, in_service, approved)
        except Killed:
            return
        finally:
            self.commands_left = None
        after = self.cluster.running()
        for name, (host, persistent) in self.desktops.items():
            self._check_where_it_runs(name, before.get(name, []), after.get(name, []), complaints)
            complaint = complaints.get(host, "")
            assert not (self.owed[name] and f"{name}: its disk is not at" in complaint)
            if host in in_service and name not in complaint and "Desktops:" not in complaint:
                assert host in after[name]
                self._use(self.hosts[host], name, persistent)
        if not complaints and not self.failed:
            for name in self.own.keys() - self.desktops.keys():
                self.own[name].clear()

    def _check_where_it_runs(self, name, before, after, complaints):
        """A VM on a host that it was never planned on is that of an earlier desktop of its name."""
        before, after = (set(hosts) & self.was_on[name] for hosts in (before, after))
        assert len(after) <= max(len(before), 1), complaints
        if before and self.owed[name]:
            assert after, complaints

    def _use(self, host, name, persistent):
        markers = self._markers(host, name)
        assert self.owed[name] <= markers <= self.own[name]
        if persistent and host.keeps_writes(name):
            marker = f"{name}-{next(self.numbers)}"
            host.disk(name).write_text(f"{host.disk(name).read_text()} {marker}")
            for record in (self.written, self.owed[name], self.own[name]):
                record.add(marker)

    def _markers(self, host, name):
        with suppress(IndexError, AttributeError, FileNotFoundError):  # it has no disk
            return set(host.disk(name).read_text().split()) & self.written
        return set()

    def every_marker_survives(self):
        contents = (content for host in self.hosts.values() for content in host.disks())
        assert self.written <= {word for content in contents for word in content.split()}

    def no_desktop_has_anothers_marker(self):
        for host in self.hosts.values():
            for name in host.vms():
                assert all(marker.startswith(f"{name}-") for marker in self._markers(host, name))


def live(folder, kind, shared, seeds):
    for seed in seeds:
        print("seed", seed)
        (folder / str(seed)).mkdir()
        with closing(Cluster(folder / str(seed), kind)) as cluster:
            life = Life(cluster, shared, seed)
            for _ in range(12):
                life.step()


PLATFORMS = [(Kvm, True), (Kvm, False), (Esxi, False), (XenServer, False)]


@pytest.mark.parametrize(("kind", "shared"), PLATFORMS)
def test_a_users_data_survives_and_stays_theirs(tmp_path, kind, shared):
    live(tmp_path, kind, shared, range(16 if shared else 4))


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "shared"), PLATFORMS)
def test_and_so_it_does_in_many_more_lives(tmp_path, kind, shared):
    live(tmp_path, kind, shared, range(16, 216))


@pytest.mark.parametrize("kind", [pytest.param(HyperV, marks=POWERSHELL)])
def test_and_so_it_does_under_powershell(tmp_path, kind):
    live(tmp_path, kind, False, range(12))
