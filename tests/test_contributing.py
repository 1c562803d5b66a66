"""The examples in CONTRIBUTING.md, added to a copy of the package as it says."""

import json
import re
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest
import yaml

from tests.support.needs import ROOT
from tests.support.specs import LAB, boards, desktops, fabric
from tests.support.workspace import edited

BLOCKS = re.findall(r"(?s)```\w+\n(.*?) *```", (ROOT / "CONTRIBUTING.md").read_text())
GPU, RULE, PLATFORM, BACK_END = map(dedent, BLOCKS)
ON_ACME = fabric(2, leaf__os="acme", spine__os="acme")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs the copy's command line."""
    package = tmp_path_factory.mktemp("checkout") / "hetero_iac"
    shutil.copytree(ROOT / "hetero_iac", package)
    additions = {
        "catalog/data/gpus.yaml": GPU,
        "rules/nodes/servers.py": RULE,
        "catalog/data/platforms/switch_os.yaml": PLATFORM,
        "render/fabric/switches/acme.py": BACK_END,
    }
    for path, text in additions.items():
        with (package / path).open("a") as file:
            file.write(f"\n{text}")
    path = package / "catalog/data/switches.yaml"
    switches = yaml.load(path.read_text(), yaml.BaseLoader)
    switches["SN3700"]["os"] = [*switches["SN3700"]["os"], "acme"]
    path.write_text(yaml.dump(switches))

    def run(*arguments):
        command = [sys.executable, "-m", "hetero_iac", *arguments]
        done = subprocess.run(
            command, cwd=package.parent, capture_output=True, text=True, check=False
        )
        return done.stdout + done.stderr

    return run


def test_one_catalog_entry_is_a_gpu(extended, workspace):
    shown = extended(
        "show", workspace.write(desktops(boards("X48"), p=(12, "X48-4Q"))), "--format=json"
    )
    seats = json.JSONDecoder().raw_decode(shown)[0]["desktops"]
    assert [(each["type"], each["gpu"]) for each in seats] == [("X48-4Q", 0)] * 12


def test_one_function_is_a_rule(extended, workspace):
    found = extended("validate", workspace.write(edited(LAB, {"racks.a": {"units": 48}})))
    assert "warning[node-without-rack]: vdi1 is in no rack" in found


def test_a_platform_entry_and_a_back_end_are_a_switch_os(extended, workspace):
    build = workspace.folder / "build"
    assert "wrote" in extended("compile", workspace.write(ON_ACME), "--out", build)
    assert "port1 mtu 9100\n" in (build / "hosts/f-leaf-01/etc/acme.conf").read_text()
    inventory = yaml.safe_load((build / "ansible/inventory.yml").read_text())
    assert inventory["all"]["hosts"]["f-leaf-01"]["hetero_os"] == "acme"
    drained = edited(ON_ACME, {"devices.f-leaf-01.state": "maintenance"})
    assert "Acme cannot drain a switch" in extended("validate", workspace.write(drained))
