"""A real lab, driven as a user would: through the command line and the Pulumi CLI."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from hetero_iac.lab.requirements import KUBERNETES_PACKAGES, PACKAGES_BY_KIND
from hetero_iac.lab.sandbox import Sandbox
from hetero_iac.observe.estate import SKIPPED
from tests.support.needs import ROOT, need_programs, need_root
from tests.support.workspace import Workspace


def run(*command, check=True, **options):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=1800, **options
    )
    assert not check or done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def cli(*arguments, **options):
    return run(sys.executable, "-m", "hetero_iac", *arguments, **options)


def eventually(condition, seconds=30, interval=0.3):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(interval)
    return result


def pulumi_environment(folder):
    """State, settings and credentials all stay in `folder`."""
    need_programs("pulumi")
    return os.environ | {
        "PULUMI_BACKEND_URL": f"file://{folder}",
        "PULUMI_HOME": str(folder / "pulumi-home"),
        "PULUMI_CONFIG_PASSPHRASE": "",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_PYTHON_CMD": sys.executable,
    }


def copy_of_stacks(folder, spec):
    """The repository's Pulumi project, with a stack for `spec` selected."""
    stacks = folder / "stacks"
    shutil.copytree(ROOT / "stacks", stacks, ignore=shutil.ignore_patterns(".*", "Pulumi.*.yaml"))
    for words in (
        ("stack", "init", "test"),
        ("config", "set", "spec", os.path.relpath(spec, stacks)),
    ):
        run("pulumi", *words, cwd=stacks, env=pulumi_environment(folder))
    return stacks


class Verdict(NamedTuple):
    """What `hetero-iac verify` said."""

    exit_status: int
    results: list

    @property
    def doubts(self):
        return [r for r in self.results if r["status"] != "pass" and r["actual"] != SKIPPED]

    def having(self, status):
        """The (check, device) pairs."""
        return {(r["check"], r["device"]) for r in self.results if r["status"] == status}


class RunningLab:
    def __init__(self, workspace):
        self.workspace, self.spec = workspace, workspace.root
        self.sandbox = Sandbox(self.spec)
        self.environment = pulumi_environment(workspace.folder)
        self.stacks = copy_of_stacks(workspace.folder, self.spec)

    def execute(self, *command, cwd=None, check=True):
        arguments = ("lab", "exec", self.spec, "--", *command)
        return cli(*arguments, cwd=cwd or self.stacks, env=self.environment, check=check)

    def pulumi(self, *arguments, check=True, cwd=None):
        return self.execute("pulumi", *arguments, "--non-interactive", check=check, cwd=cwd)

    def verify(self, *options):
        command = (sys.executable, "-m", "hetero_iac", "verify", self.spec, "--format=json")
        done = self.execute(*command, *options, check=False)
        assert done.stdout, done.stderr
        return Verdict(done.returncode, json.loads(done.stdout)["checks"])

    def start(self, *command):
        """In the background."""
        words = ("lab", "exec", self.spec, "--", *command)
        return subprocess.Popen(
            [sys.executable, "-m", "hetero_iac", *map(str, words)],
            cwd=self.stacks,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            text=True,
        )

    def configure(self, **settings):
        for key, value in settings.items():
            self.pulumi("config", "set", f"hetero:{key}", value)

    def refresh(self, *options, check=True):
        return self.pulumi("refresh", "--yes", "--skip-preview", *options, check=check)

    def processes(self):
        """The command lines of everything in the lab."""
        return self.on(None, "ps", "-eww", "-o", "args").stdout

    def up(self, spec=None, *, check=True):
        """Applies the spec, after locking it and recabling the lab if it is a new one."""
        if spec:
            self.workspace.lock(spec)
            cli("lab", "up", self.spec)
        return self.pulumi("up", "--yes", "--skip-preview", check=check)

    def playbook(self, *options):
        """The number of changes on each host."""
        folder = self.workspace.compile() / "ansible"
        output = self.execute("ansible-playbook", "site.yml", *options, cwd=folder).stdout
        return {
            host: int(n) for host, n in re.findall(r"(?m)^(\S+) +: ok=\d+ +changed=(\d+)", output)
        }

    def on(self, device, *command, check=True):
        return run(*self.sandbox.command(command, device), check=check)

    def read(self, device, *command):
        return json.loads(self.on(device, *command).stdout)

    def nics(self):
        """Each host interface's address."""
        links = self.workspace.plan().links
        return {
            link.nic.host_and_interface: ".".join(map(str, link.a_address.to_bytes(4)))
            for link in links
            if link.nic
        }

    def pings(self, host, source, target, size=9000):
        command = ("ping", "-c1", "-W1", "-Mdo", "-s", size - 28, "-I", source, target)
        return self.on(host, *command, check=False).returncode == 0

    def unreachable_pairs(self):
        """On each rail, from every node to every other, at full size."""
        nics = self.nics()
        return [
            (host, other, rail)
            for (host, rail), source in nics.items()
            for (other, other_rail), target in nics.items()
            if other != host and other_rail == rail and not self.pings(host, source, target)
        ]

    def next_hops(self, switch, address):
        (route,) = self.read(switch, "ip", "-json", "route", "get", "fibmatch", address)
        return sorted(hop["dev"] for hop in route.get("nexthops", [route]))


@contextmanager
def running_lab(folder, spec, *options):
    need_root()
    need_programs(*(name for programs in PACKAGES_BY_KIND.values() for name in programs))
    if "schedulers" in spec:
        need_programs(*KUBERNETES_PACKAGES)
    workspace = Workspace(folder)
    workspace.lock(spec)
    lab = RunningLab(workspace)
    try:
        cli("lab", "up", lab.spec, *options)
        yield lab
    finally:
        cli("lab", "down", lab.spec)


def changed_resources(done):
    return sorted(set(re.findall(r"(?m)^ [-+~] +hetero:\w+:(\w+ \S+)", done.stdout)))
