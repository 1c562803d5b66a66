"""Machines whose files are a folder, and whose programs are stand-ins that share one state.

The device program runs on them in the test's own process, without root. Ansible reaches them too,
each in a private mount namespace without a network.
"""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from hetero_iac.device.commands import Completed
from hetero_iac.device.request import Request, serve
from hetero_iac.device.step_list import FILE_NAME
from tests.support import stand_in
from tests.support.lab import run
from tests.support.needs import ROOT, need_programs, need_root
from tests.support.workspace import Workspace

BOOT_ID = "proc/sys/kernel/random/boot_id"
ENTER = f"""#!/usr/bin/env -S unshare --mount --net sh -e
export MACHINE=${{0%/*}}
export PATH=$MACHINE/../bin:$PATH
for node in null random urandom; do mount -n --bind /dev/$node $MACHINE/dev/$node; done
for folder in var/lib var/log mnt run sys dev; do mount -n --rbind $MACHINE/$folder /$folder; done
for folder in etc usr; do
    layers=lowerdir=/$folder,upperdir=$MACHINE/$folder,workdir=$MACHINE/work/$folder
    mount -n -t overlay -o $layers overlay /$folder
done
mount -n --bind $MACHINE/{BOOT_ID} /{BOOT_ID}
exec "$@"
"""
FOLDERS = ("etc", "usr", "work/etc", "work/usr", "var/lib", "var/log", "mnt", "run", "sys")


class Run(NamedTuple):
    failed: bool
    changed: bool
    output: str
    calls: list[str]


class Machine:
    def __init__(self, root):
        self.root, self.name = root, root.name
        for folder in FOLDERS:
            (root / folder).mkdir(parents=True)
        for path in ("dev/null", "dev/random", "dev/urandom", BOOT_ID):
            self.write(path, "first")
        (root / "dev/fd").symlink_to("/proc/self/fd")
        self.write("enter", ENTER).chmod(0o755)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
        return file

    def read(self, path):
        return (self.root / path).read_text().strip()

    @property
    def answers(self):
        return not (self.root / "off").exists()


class Rack:
    """Machines in one folder. `programs` is the module of their stand-ins."""

    def __init__(self, folder, programs, state):
        self.folder, self.programs, self.state = folder, programs, state | {"calls": []}
        self.workspace = Workspace(folder / "spec")

    def runner(self, machine):
        def run_stand_in(words, stdin, timeout):
            return Completed(*stand_in.call(self.programs, self.state, machine.root, words))

        return run_stand_in

    def files(self, spec, name):
        """The path of a device's list of steps, and its files as the controller sends them."""
        folder, build = f"hosts/{name}", self.workspace.build(spec)
        files = {p.removeprefix(folder): t for p, t in build.items() if p.startswith(f"{folder}/")}
        (steps_file,) = (path for path in files if path.endswith(FILE_NAME))
        for source, target in json.loads(files[steps_file])["delivery"]["staged"].items():
            text = files.pop(source)
            files[target] = json.dumps(yaml.safe_load(text)) if source.endswith(".yaml") else text
        return steps_file, files

    def serve(self, machine, files, **request):
        """One call from a controller. The results are in the order of their scopes."""
        results = serve(Request(*files, **request), self.runner(machine), machine.root)
        return list(results.values())

    def summary(self, results):
        """What the results say together, with the calls since the last summary."""
        faults = [text for result in results for text in result["failures"]]
        faults += [f"pending: {text}" for result in results for text in result["pending"]]
        changes = [text for result in results for text in result["changes"]]
        return self._run(bool(faults), bool(changes), "\n".join(changes + faults))

    def play(self, spec, machines, *options, environment=None, **variables):
        """The build's site.yml on these machines, with its own inventory less the addresses."""
        need_root()
        need_programs("ansible-playbook", "unshare", "flock")
        project = self.workspace.compile(spec) / "ansible"
        inventory = yaml.safe_load((project / "inventory.yml").read_text())
        for name, own in inventory["all"]["hosts"].items():
            own |= variables | {
                "ansible_connection": "stand_in",
                "ansible_host": str(self.folder / name),
                "ansible_become": False,
                "ansible_python_interpreter": sys.executable,
            }
        (project / "inventory.yml").write_text(yaml.safe_dump(inventory))
        environment = (environment or {}) | {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_REMOTE_TMP": str(self.folder / "remote"),
            "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).parent / "connection_plugins"),
        }
        limit = ",".join(machine.name for machine in machines)
        playbook = ("ansible-playbook", "-v", "site.yml", "--limit", limit, *options)
        done = self.run_outside(*playbook, cwd=project, env=environment)
        output = done.stdout + done.stderr
        assert "PLAY RECAP" in output, output
        return self._run(done.returncode != 0, "changed=0" not in output, output)

    def run_outside(self, *command, **options):
        """A command in a process of its own, for which the stand-ins are scripts."""
        (self.folder / "bin").mkdir(exist_ok=True)
        script = f'"{sys.executable}" -BS -m {stand_in.__name__} {self.programs.__name__}'
        for name in self.programs.PROGRAMS:
            path = self.folder / "bin" / name
            path.write_text(f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec {script} {name} "$@"\n')
            path.chmod(0o755)
        file = self.folder / "state.json"
        file.write_text(json.dumps(self.state))
        done = run(*command, check=False, input="", **options)
        self.state = json.loads(file.read_text())
        return done

    def _run(self, failed, changed, output):
        calls, self.state["calls"] = self.state["calls"], []
        return Run(failed, changed, output, calls)
