"""Bringing a lab up, running commands in it, and taking it down."""

import os
import shlex
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

from hetero_iac.deploy.settings import LAB_ID, LAB_KUBECONFIG, UPDATE_ID
from hetero_iac.diagnostics import UsageError, did_you_mean, quoted
from hetero_iac.lab import kubernetes, requirements
from hetero_iac.lab.blueprint import Blueprint, blueprint_of
from hetero_iac.lab.sandbox import INSIDE, Sandbox
from hetero_iac.plan.model import Plan

ANSIBLE_RAN = "ansible-ran"

_BLUEPRINT = "blueprint.json"


class Lab:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.sandbox = Sandbox(root)

    @property
    def blueprint(self) -> Blueprint:
        """As it was last brought up."""
        requirements.check_privileges()
        if not self.sandbox.running or not self.sandbox.path(_BLUEPRINT).exists():
            raise UsageError(f"the lab is not up; run `hetero-iac lab up {self._root}`")
        return Blueprint.model_validate_json(self.sandbox.path(_BLUEPRINT).read_bytes())

    def up(self, plan: Plan, crds: Path | None) -> Blueprint:
        """A lab that is up already keeps its state, and is recabled to suit the plan."""
        requirements.check_size(plan)
        wanted = blueprint_of(plan)
        if not self.sandbox.running:
            requirements.check_memory(wanted)
        requirements.check_programs(wanted)
        requirements.check_privileges()
        if self.sandbox.running and self.sandbox.path(_BLUEPRINT).exists():
            present = self.blueprint
        else:
            present = Blueprint()
            self.down()
            self.sandbox.start()
        try:
            self._build(self._rename(present, plan), wanted, crds)
        except BaseException:
            self.down()  # half a lab is of no use, and nothing records what it holds
            raise
        return wanted

    def down(self) -> bool:
        """False if it was not up."""
        requirements.check_privileges()
        was_running = self.sandbox.running
        self.sandbox.stop()
        return was_running

    def execute(self, command: list[str], device: str | None) -> tuple[int, bool]:
        """The command's exit status, and whether it ran Ansible."""
        devices = self.blueprint.devices
        if device and device not in devices:
            raise UsageError(f"the lab has no {quoted(device)}; {did_you_mean(device, devices)}")
        marker = self.sandbox.path(ANSIBLE_RAN)
        marker.unlink(missing_ok=True)
        with subprocess.Popen(
            self.sandbox.command(command, device), env=self._environment()
        ) as child:
            while child.returncode is None:
                try:
                    child.wait()
                except KeyboardInterrupt:
                    continue  # the command got it too, and decides when to end
        return (
            child.returncode if child.returncode >= 0 else 128 - child.returncode,
            marker.exists(),
        )

    def _environment(self) -> dict[str, str]:
        path = (
            str(Path(sys.executable).parent),
            os.environ.get("PATH", ""),
            requirements.SYSTEM_PATH,
        )
        return {
            **os.environ,
            "PATH": os.pathsep.join(path),
            "ANSIBLE_INVENTORY": str(INSIDE / "inventory"),
            "ANSIBLE_CONNECTION_PLUGINS": str(files(__package__) / "connection_plugins"),
            "ANSIBLE_SKIP_TAGS": "hardware",
            "KUBECONFIG": str(kubernetes.KUBECONFIG),
            "KUBECACHEDIR": str(INSIDE / "kubectl"),
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            LAB_KUBECONFIG: str(kubernetes.KUBECONFIG),
            LAB_ID: self.sandbox.identity,
        }

    def _rename(self, present: Blueprint, plan: Plan) -> Blueprint:
        """A device with `renamed_from` is the same machine, and keeps its disks."""
        new_names = {
            device.renamed_from: name
            for name, device in plan.devices.items()
            if device.renamed_from and device.renamed_from in present.devices
            if name not in present.devices
        }
        for old, new in new_names.items():
            self.sandbox.run(INSIDE / "bin/device", "rename", old, new)
        return present.renamed(new_names)

    def _build(self, present: Blueprint, wanted: Blueprint, crds: Path | None) -> None:
        sandbox, script = self.sandbox, INSIDE / "bin/device"
        if wanted.contexts:
            kubernetes.start(sandbox, wanted.contexts)
        for device, interface, *_ in set(present.cables) - set(wanted.cables):
            sandbox.run("ip", "-netns", device, "link", "delete", "dev", interface)
        for name in present.devices.keys() - wanted.devices.keys():
            sandbox.run(script, "remove", name)
        with ThreadPoolExecutor(4) as pool:
            added = wanted.devices.keys() - present.devices.keys()
            list(pool.map(lambda name: sandbox.run(script, "add", name), added))
        plugged = set(present.cables)
        commands = [_plug(*cable) for cable in wanted.cables if cable not in plugged]
        sandbox.run("bash", "-e", stdin="".join(commands))
        for device, *arguments in (
            each for each in wanted.fixtures if each not in present.fixtures
        ):
            sandbox.run("lab-fixture", *arguments, device=device)
        if wanted.contexts:
            kubernetes.populate(sandbox, wanted, crds)
        sandbox.path("inventory").write_text(_inventory_script(sandbox.root))
        sandbox.path("inventory").chmod(0o755)
        sandbox.path(_BLUEPRINT).write_text(wanted.model_dump_json())


def _inventory_script(spec: Path) -> str:
    """To plan the spec takes as long as a short Ansible run, and an update has many of those."""
    command = shlex.join([sys.executable, "-m", "hetero_iac.lab.inventory", str(spec)])
    return textwrap.dedent(f"""\
        #!/bin/sh -e
        [ -n "${UPDATE_ID}" ] || exec {command}
        kept="{INSIDE}/inventory-${UPDATE_ID}.json"
        if [ ! -e "$kept" ]; then
            {command} >"$kept.$$"
            mv "$kept.$$" "$kept"
        fi
        exec cat "$kept"
        """)


def _plug(a: str, a_port: str, b: str, b_port: str) -> str:
    add = f"ip -netns {a} link add name {a_port} type veth peer name {b_port} netns "
    add += f"$(<{INSIDE}/devices/{b}/pid)\n"
    # Open vSwitch in user space would pass on the checksums that a veth leaves unfinished.
    ends = ((a, a_port), (b, b_port))
    return add + "".join(
        f"{INSIDE}/bin/on {name} ethtool -K {port} tx off\n" for name, port in ends
    )
