"""The examples in CONTRIBUTING.md, added to a copy of the package as it says."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.needs import ROOT
from tests.support.specs import LAB, STORED, boards, desktops, fabric
from tests.support.workspace import edited

# Each example follows its file's path.
GUIDE = (ROOT / "CONTRIBUTING.md").read_text()
EXAMPLES = dict(re.findall(r"(?s)`([\w/.]+)`:\n\n```\w+\n(.*?)```", GUIDE))

ACME = {"model": "AS3700", "os": "acme"}
ON_ACME = fabric(2, transport="ethernet", leaf=ACME, spine=ACME)
ON_ORBIT = desktops(hypervisor={"kind": "orbit"}, p=(1, None))
ON_BATCHY = {
    "version": 1,
    "name": "test",
    "nodes": {"g": {"hosts": "n[1-2]", "gpus": boards("L40S", 2)}},
    "schedulers": {"s": {"kind": "batchy", "nodes": "g", "controller": "n1"}},
    "queues": {"q": {"scheduler": "s", "priority": 5}},
    "workloads": {"w": {"engine": "job", "queue": "q", "each": {"gpu": 2}, "command": "train"}},
}
ON_SWIFT = edited(
    fabric(2, transport="ethernet", traffic_classes={"bulk": {"dscp": 8, "priority": 1}}),
    {"nodes.g.nics.f.model": "Swift 400"},
)
ON_ALPACA = edited(STORED, {"nodes.g.os": "alpaca-3"})

# Applies one step of a device with the build's own program, and prints the commands that it runs.
# A command answers with the first entry of the table that it contains, once, and else with nothing.
APPLY = """
import json, sys, tempfile
from pathlib import Path
from device.commands import Completed
from device.context import Device
from device.errors import DeviceError
from device.step_list import StepList

folder, kind, answers = Path("hosts", sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
files = {f"/{p.relative_to(folder)}": p.read_text() for p in folder.rglob("*") if p.is_file()}
steps = StepList.parse(files["/etc/hetero-iac/steps.json"])
files.update({target: files[source] for source, target in steps.delivery.staged.items()})

def run(words, stdin, timeout):
    print(command := " ".join([*words, *stdin.split()]))
    key = next((key for key in answers if key in command), None)
    return Completed(*answers.pop(key, (0, "")))

every = [step for section in steps.sections for step in steps.steps_of(section)]
(step,) = (step for step in every if type(step).__name__ == kind)
with tempfile.TemporaryDirectory() as root:
    try:
        step.converge(Device(steps.device, build_files=files, runner=run, root=Path(root)))
    except DeviceError as error:
        print(error)
"""


def python(*arguments, cwd):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs the copy's command line."""
    package = tmp_path_factory.mktemp("checkout") / "hetero_iac"
    shutil.copytree(ROOT / "hetero_iac", package)
    for path, text in EXAMPLES.items():
        with (package / path).open("a") as file:
            file.write(f"\n{text}")
    return lambda *arguments: python("-m", "hetero_iac", *arguments, cwd=package.parent)


@pytest.fixture
def compiled(extended, workspace):
    def compiled(spec):
        build = workspace.folder / "build"
        assert "wrote" in extended("compile", workspace.write(spec), "--out", build)
        return build

    return compiled


def commands_of(build, device, step, answers=None):
    return python("-c", APPLY, device, step, json.dumps(answers or {}), cwd=build)


def test_a_platform_takes_only_new_files_and_catalog_entries():
    assert len(EXAMPLES) == GUIDE.count("```") // 2
    edited_code = [p for p in EXAMPLES if p.endswith(".py") and (ROOT / "hetero_iac" / p).exists()]
    assert edited_code == ["rules/nodes/servers.py"]  # the example of a rule


def test_one_catalog_entry_is_a_gpu(extended, workspace):
    shown = extended(
        "show", workspace.write(desktops(boards("X48"), p=(12, "X48-4Q"))), "--format=json"
    )
    seats = json.JSONDecoder().raw_decode(shown)[0]["desktops"]
    assert [(seat["type"], seat["gpu"]) for seat in seats] == [("X48-4Q", 0)] * 12


def test_one_function_is_a_rule(extended, workspace):
    found = extended("validate", workspace.write(edited(LAB, {"racks.a": {"units": 48}})))
    assert "warning[node-without-rack]: vdi1 is in no rack" in found


def test_a_switch_os(compiled):
    build = compiled(ON_ACME)
    inventory = yaml.safe_load((build / "ansible/inventory.yml").read_text())
    assert inventory["all"]["hosts"]["f-leaf-01"]["hetero_os"] == "acme"
    ran = commands_of(build, "f-leaf-01", "SwitchConfiguration", {"acme stage": (0, "+port1")})
    assert "acme stage port1 mtu 9100" in ran and "acme commit --revert-after 600" in ran


def test_a_hypervisor(compiled):
    assert re.search(r"orbitctl [\w-]+-list", commands_of(compiled(ON_ORBIT), "h1", "Desktops"))


def test_a_scheduler(compiled):
    build = compiled(ON_BATCHY)
    assert (build / "hosts/n2/etc/batchy/queues").read_text() == "q priority=5\n"
    job = {path.name: path.read_text() for path in (build / "workloads/w").iterdir()}
    assert job == {"job.sh": "#BATCHY queue=q tasks=1 ngpus=2\ntrain\n"}
    assert not (build / "kubernetes").exists()


def test_a_nic(compiled):
    steps = (compiled(ON_SWIFT) / "hosts/n1/etc/hetero-iac/steps.json").read_text()
    assert "switch_ports.DcbDscpMap" in steps and "mlx5" not in steps


def test_a_distribution(compiled):
    build = compiled(ON_ALPACA)
    assert "apt." not in (build / "hosts/n1/etc/hetero-iac/steps.json").read_text()
    ran = commands_of(build, "n1", "AlpacaPackages", {"pkg has": (1, "")})
    assert ran.splitlines() == ["pkg has nvme-tools", "pkg add nvme-tools", "pkg has nvme-tools"]


@pytest.mark.parametrize(
    ("spec", "edit", "finding"),
    [
        (ON_ACME, {"devices.f-leaf-01.state": "maintenance"}, "[platform-cannot-express]: `state: maintenance` is not supported on Acme"),
        (ON_ACME, {"fabrics.f.leaf.names": "a-very-long-leaf-name[1-2]"}, "[platform-cannot-express]: Acme takes names of up to 16"),
        (ON_ORBIT, {"desktop_pools.p.concurrent": 1}, "[hypervisor-cannot-express]: `concurrent` is not supported on Orbit"),
        (ON_BATCHY, {"queues.q.limit.gpu": 2}, "[scheduler-cannot-express]: `limit` is not supported on Batchy"),
        (ON_BATCHY, {"workloads.w.image": "a"}, "[workload-cannot-run]: `image` is not supported on Batchy"),
        (ON_SWIFT, {"fabrics.f.transport": "roce"}, "[nic-cannot-express]: `transport: roce` is not supported on Swift's NICs"),
        (ON_ALPACA, {"nodes.g.fpgas.model": "U50"}, "[distro-cannot-express]: `fpgas` is not supported on Alpaca"),
    ],
)  # fmt: skip
def test_what_a_new_platform_does_not_declare_is_refused(extended, workspace, spec, edit, finding):
    assert f"error{finding}" in extended("validate", workspace.write(edited(spec, edit)))
