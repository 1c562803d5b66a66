"""A secret in `extra` reaches its switch, and no build or result."""

import json
import stat

import pytest
import yaml

from hetero_iac.device.commands import Completed
from hetero_iac.device.request import Request, serve
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.frr import RELOAD, FrrConfiguration
from hetero_iac.render.steps import step_files
from tests.device.fakes import write_files
from tests.support.specs import fabric

REFERENCE = "${env:BGP_KEY}"
EXTRAS = {
    "frr": f"router bgp\n  neighbor 192.0.2.9 password {REFERENCE}",
    "eos": f"router bgp\n  neighbor 192.0.2.9 password {REFERENCE}",
    "cumulus": f"nv set vrf default router bgp neighbor 192.0.2.9 password {REFERENCE}",
    "sonic": {"TACPLUS": {"global": {"passkey": REFERENCE}}},
}
CONFIG, STEPS = "/etc/frr/frr.conf", "/etc/hetero-iac/steps.json"


def on(system, extra):
    model = "7060X6-64PE" if system == "eos" else "SN3700"
    tier = {"model": model, "os": system, "version": "5.15"}
    return fabric(2, leaf=tier | {"extra": extra}, spine=tier)


@pytest.mark.parametrize("system", EXTRAS)
def test_the_build_holds_the_reference_and_its_lookup(workspace, monkeypatch, system):
    monkeypatch.setenv("BGP_KEY", "hunter2")
    build = workspace.build(on(system, EXTRAS[system]))
    assert not [path for path, text in build.items() if "hunter2" in text]
    leaf = [text for path, text in build.items() if path.startswith("hosts/f-leaf-01/")]
    assert sum(REFERENCE in text for text in leaf) == 1
    hosts = yaml.safe_load(build["ansible/inventory.yml"])["all"]["hosts"]
    assert "'BGP_KEY'" in hosts["f-leaf-01"]["hetero_extra_secrets"]["env:BGP_KEY"]
    assert "hetero_extra_secrets" not in hosts["f-spine-01"]


@pytest.mark.parametrize(
    "reference",
    [
        "${env:}",
        "${env:A B}",
        "${env:A'}",
        "${file:relative}",
        "${ENV:A}",
        "${ env:A}",
        "${env:A",
        "${evn:A}",
        "${A}",
    ],
)
def test_a_malformed_reference_is_an_error_at_its_line(workspace, reference):
    error = workspace.error(on("frr", f"password {reference}"))
    assert (error.path, error.message) == (
        "fabrics.f.leaf.extra",
        "a reference to a secret is malformed",
    )


def test_other_text_in_braces_is_not_taken_for_a_reference(workspace):
    build = workspace.build(on("frr", "banner motd line ${HOSTNAME:-leaf}"))
    assert "${HOSTNAME:-leaf}" in build[f"hosts/f-leaf-01{CONFIG}"]


def test_diff_shows_a_reference(workspace, run):
    workspace.write(on("frr", "ip forwarding"), "old.yaml")
    workspace.write(on("frr", EXTRAS["frr"]))
    assert f"password {REFERENCE}" in run("diff", "old.yaml", ".", "--lines")[1]


@pytest.fixture
def send(tmp_path):
    """Sends one file to a switch that has no other step, and gives the result."""
    write_files(tmp_path, {"/proc/sys/kernel/random/boot_id": "first\n"})

    def send(text, value, path=CONFIG, steps=None, runner=None, **settings):
        steps = steps or StepList(device="leaf", estate="test")
        files = {f"/{name}": content for name, content in step_files(steps).items()}
        secrets = {"extra_secrets": {"env:BGP_KEY": value}} if value is not None else {}
        request = Request(STEPS, files | {path: text}, diff=True, secrets=secrets, **settings)
        return serve(request, runner, tmp_path)["device"]

    return send


def test_the_value_is_filled_in_on_the_switch_and_masked_in_results(send, tmp_path):
    text, file = f"description {REFERENCE}\n", tmp_path / CONFIG[1:]
    results = [send(text, "hunter2")]
    assert file.read_text() == "description hunter2\n"
    assert not file.stat().st_mode & stat.S_IRWXO
    assert send(text, "hunter2", check=True)["changes"] == []
    results += [send(text, "swordfish", check=True), send(text, "swordfish"), send("", None)]
    assert [CONFIG in result["changes"] for result in results] == [True] * 4
    assert "description ***" in json.dumps(results)
    assert "hunter2" not in json.dumps(results) and "swordfish" not in json.dumps(results)
    send("", None)
    assert not list(tmp_path.rglob("secrets.json"))


def test_a_value_is_escaped_for_json(send, tmp_path):
    result = send(json.dumps({"name": REFERENCE}), 'a"b\\hunter2', "/etc/config.json")
    assert json.loads((tmp_path / "etc/config.json").read_text()) == {"name": 'a"b\\hunter2'}
    assert "hunter2" not in json.dumps(result)


def test_the_switchs_own_spelling_of_a_secret_is_masked_too(send):
    steps = StepList(device="leaf", estate="test")
    steps.add(Section.CONFIGURATION, "FRR", FrrConfiguration("/sessions.json"))

    def frr_reload(words, stdin, timeout):
        assert words[:2] == [RELOAD, "--test"]
        return Completed(0, "Lines To Delete\n===\n neighbor a password 7 0e5c1a\n")

    result = send(f"password {REFERENCE}", "hunter2", steps=steps, runner=frr_reload, check=True)
    assert "neighbor a password ***" in result["changes"]


@pytest.mark.parametrize(
    ("value", "complaint"),
    [(None, "has no value"), ("", "has no value"), ("hunter2\nno router bgp", "has a line break")],
)
def test_an_unusable_value_changes_nothing(send, tmp_path, value, complaint):
    (failure,) = send(f"password {REFERENCE}", value)["failures"]
    assert complaint in failure and "hunter2" not in failure
    assert not (tmp_path / CONFIG[1:]).exists()
