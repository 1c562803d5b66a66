"""What users have stored with each release opens whole in this one.

Each folder of releases/ has a spec, its lock, and `pulumi stack export` after an update in the lab.
Never regenerate one: add another.
"""

import json
import shutil
from pathlib import Path

import pytest

from hetero_iac import compiler
from hetero_iac.deploy.settings import LAB_ID
from hetero_iac.render.build import render_build
from tests.support.lab import copy_of_stacks, pulumi_environment, run
from tests.support.needs import ROOT

each_release = pytest.mark.parametrize(
    "release", sorted((ROOT / "tests/releases").iterdir()), ids=lambda path: path.name
)


def stored(release):
    resources = json.loads((release / "state.json").read_text())["deployment"]["resources"]
    return {each["urn"]: each for each in resources}


def importing(release, spec):
    """Puts the release's state into a new stack, and gives what previews it."""
    project, inputs = (
        copy_of_stacks(spec.parent, spec),
        [e.get("inputs", {}) for e in stored(release).values()],
    )
    (lab,) = {each["lab"] for each in inputs if "lab" in each}
    options = {"cwd": project, "env": pulumi_environment(spec.parent) | {LAB_ID: lab}}
    run("pulumi", "stack", "import", "--file", release / "state.json", **options)
    preview = ("pulumi", "preview", "--json", "--show-sames")
    return lambda: json.loads(run(*preview, **options).stdout)["steps"]


@each_release
def test_the_spec_and_its_lock_give_the_same_allocations(release):
    checked = compiler.check(release / "hetero-iac.yaml", locked=True)
    assert len(checked.plan.links) == 16
    assert not [each for each in checked.diagnostics if "lock" in each.rule]


def test_every_kind_of_record_of_release_0_2_is_read_and_kept():
    checked = compiler.check(ROOT / "tests/releases/0.2/every-record.yaml", locked=True)
    assert len(checked.plan.desktops) == 5
    assert not [each for each in checked.diagnostics if "lock" in each.rule]


@pytest.mark.tools
@each_release
def test_an_upgrade_touches_only_devices_whose_files_differ(release, tmp_path):
    shutil.copytree(release, tmp_path, dirs_exist_ok=True)
    before, steps = stored(release), importing(release, tmp_path / "hetero-iac.yaml")()

    build = render_build(compiler.check(tmp_path / "hetero-iac.yaml").plan)
    waves = json.loads(build["pulumi/resources.json"])["waves"].values()
    files = {(e["type"], e["name"]): e["properties"].get("files") for wave in waves for e in wave}
    expected = {
        urn: "same" if files[each["type"], each["id"]] == each["inputs"]["files"] else "update"
        for urn, each in before.items()
        if "files" in each.get("inputs", {})
    }
    operations = {step["urn"]: step["op"] for step in steps}
    assert {urn: operations[urn] for urn in expected} == expected
    assert len(expected) == 14
    assert set(operations.values()) <= {"same", "update"}


@pytest.mark.tools
def test_a_renamed_device_keeps_its_resources(tmp_path):
    release = ROOT / "tests/releases/0.1"
    spec = Path(shutil.copytree(release, tmp_path, dirs_exist_ok=True), "hetero-iac.yaml")
    preview = importing(release, spec)
    renamed = spec.read_text().replace("hosts: vdi1", "hosts: desks1")
    spec.write_text(f"{renamed}\ndevices:\n  desks1: {{renamed_from: vdi1}}\n")
    steps = preview()
    assert {step["op"] for step in steps} == {"same", "update"}
    assert sum(step["urn"].endswith("::desks1") for step in steps) == 2


@pytest.mark.tools
def test_a_preview_names_the_files_that_one_line_changes(tmp_path):
    release = ROOT / "tests/releases/0.1"
    spec = Path(shutil.copytree(release, tmp_path, dirs_exist_ok=True), "hetero-iac.yaml")
    changed = []
    preview = importing(release, spec)
    for text in (spec.read_text(), spec.read_text().replace("icmp}", "tcp}")):
        spec.write_text(text)
        inputs = {step["urn"]: step["newState"].get("inputs", {}) for step in preview()}
        changed.append({urn: each for urn, each in inputs.items() if "change" in each})
    before, after = changed
    new = {urn: each["change"] for urn, each in after.items() if each != before[urn]}
    assert {urn.rpartition("::")[2] for urn in new} == {"gpu3-dpu", "gpu4-dpu"}
    assert all("/etc/hetero-iac/ovsbr1.flows" in change["rewrites"] for change in new.values())
