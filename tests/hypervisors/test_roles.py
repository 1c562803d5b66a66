"""The build's site.yml under a real ansible-playbook, with a stand-in as the host's shell."""

import json
import os
import subprocess
import sys

import pytest

from tests.hypervisors.hosts import Esxi, XcpNg, XenServer
from tests.hypervisors.hyper_v_host import POWERSHELL_STAND_IN, HyperV
from tests.support.needs import ROOT, need_programs

pytestmark = pytest.mark.tools
SHELL = (
    f"import sys; sys.path[0] = '{ROOT}'; import tests.hypervisors.stand_ins.shell as s; s.main()"
)


def play(host, spec, *options):
    """With an inventory of ours, which has no address in it."""
    need_programs("ansible-playbook")
    project = host.workspace.compile(spec) / "ansible"
    programs = {
        "sh": f'"{sys.executable}" -BS -c "{SHELL}" "{host.folder}"',
        "powershell": f'pwsh -NoProfile -File "{POWERSHELL_STAND_IN}" "{host.folder}" "$@"',
    }
    for name, command in programs.items():
        host.workspace.write(f"#!/bin/sh\nexec {command}\n", f"bin/{name}").chmod(0o755)
    variables = {"ansible_connection": "local"}
    inventory = json.dumps({"hetero_hypervisors": {"hosts": {"h1": variables}}})
    host.save()
    done = subprocess.run(
        [
            "ansible-playbook",
            "-vi",
            host.workspace.write(inventory, "hosts.json"),
            "site.yml",
            *options,
        ],
        cwd=project,
        env={
            "PATH": f"{host.folder}/bin:{os.environ['PATH']}",
            "HOME": str(host.folder),
            "LC_ALL": "C.UTF-8",
        },
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "PLAY RECAP" in done.stdout, done.stdout + done.stderr
    host.load()
    return done


@pytest.mark.parametrize(
    "kind",
    [Esxi, XenServer, *(pytest.param(each, marks=pytest.mark.slow) for each in (XcpNg, HyperV))],
)
def test_the_role_runs_a_desktop(make_host, kind):
    host = make_host(kind)
    done = play(host, host.spec(count=1))
    assert done.returncode == 0, done.stdout
    assert "changed=2" in done.stdout
    vm = host.vms()["d-001"]
    assert vm.running and vm.gpu
    assert host.converge(host.spec(count=1)) == []


def test_check_mode_lists_the_changes(make_host):
    host = make_host(XenServer)
    done = play(host, host.spec(count=1), "--check", "--tags", "desktops")
    assert done.returncode == 0
    assert '"d-001: clone gold (v1); a & b", "d-001: start"]' in done.stdout
    assert host.vms() == {}


def test_a_needed_reboot_fails_the_host_before_its_desktops(make_host):
    host = make_host(Esxi)
    host.state["needs_reboots"] = True
    done = play(host, host.spec())
    assert done.returncode != 0
    assert "reboot the host, then apply again" in done.stdout
    assert host.vms() == {}
