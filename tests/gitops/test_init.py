import json
import os
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from tests.support.git import commit_all
from tests.support.lab import pulumi_environment
from tests.support.lab import run as run_program
from tests.support.needs import ROOT, need_programs


@pytest.mark.parametrize(
    ("template", "desktops", "queues"), [("desktops", 90, 0), ("training", 0, 2), ("all", 90, 2)]
)
def test_a_starter_is_valid_as_it_is(workspace, run, template, desktops, queues):
    assert run("init", "--template", template, "--name", "null")[0] == 0
    assert run("validate", "--strict") == (0, "1 spec is valid\n", "")
    plan = workspace.plan()
    assert (plan.spec.name, len(plan.desktops), len(plan.queues)) == ("null", desktops, queues)
    text = workspace.root.read_text()
    assert "Changes made here are lost" not in text + Path("stacks/Pulumi.prod.yaml").read_text()
    schema = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    Draft202012Validator(json.loads(Path(schema).read_text())).validate(yaml.safe_load(text))


def test_init_overwrites_nothing(workspace, run):
    theirs = workspace.write("name: theirs", "new/stacks/Pulumi.yaml")
    status, _, errors = run("init", "new")
    assert (status, "new/stacks/Pulumi.yaml exists already" in errors) == (2, True)
    assert [path for path in workspace.folder.rglob("*") if path.is_file()] == [theirs]


def test_a_pre_commit_configuration_is_kept_and_the_entry_printed(workspace, run):
    theirs = workspace.write("repos: []", ".pre-commit-config.yaml")
    status, output, _ = run("init")
    assert (status, theirs.read_text()) == (0, "repos: []")
    assert "- id: hetero-iac-validate" in output


@pytest.mark.parametrize("arguments", [["--name", "my estate"], ["file/below"]])
def test_wrong_use_writes_nothing(workspace, run, arguments):
    file = workspace.write("", "file")
    assert run("init", *arguments)[0] == 2
    assert list(workspace.folder.iterdir()) == [file]


def test_the_starters_hook_is_the_published_one(workspace, run):
    run("init")
    (local,) = yaml.safe_load(Path(".pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    own = {("language", "system"), ("entry", f"{published['entry']} --locked")}
    assert local.items() - published.items() == own


@pytest.mark.tools
def test_a_starter_passes_its_hook_and_previews(workspace, run, tmp_path_factory):
    need_programs("git", "pre-commit")
    home = tmp_path_factory.mktemp("home")
    environment = pulumi_environment(home) | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(home),
    }
    run("init")
    run("lock", ".")
    commit_all(workspace.folder)
    hook = run_program("pre-commit", "run", "--all-files", "--verbose", env=environment)
    assert "1 spec is valid" in hook.stdout
    run_program("pulumi", "stack", "init", "prod", cwd="stacks", env=environment)
    preview = run_program("pulumi", "preview", "--json", cwd="stacks", env=environment)
    types = {step["newState"]["type"] for step in json.loads(preview.stdout)["steps"]}
    assert {"hetero:fabric:Switch", "hetero:vdi:Desktops", "hetero:scheduling:Queue"} <= types
