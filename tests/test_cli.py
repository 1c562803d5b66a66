import json
import subprocess
import sys
import tomllib

import pytest

from tests.support.needs import EXAMPLES, ROOT
from tests.support.specs import LAB, fabric
from tests.support.workspace import edited

LAB_TEXT = (EXAMPLES / "lab.yaml").read_text()
LAB_TEXT = LAB_TEXT.replace("base.qcow2\n", "base.qcow2\n    network: {bridge: br0}\n")


def test_a_finding_as_text(workspace, run):
    workspace.write(LAB_TEXT.replace("roce", "ethernet").replace("    count: 2", "    count: 200"))
    assert run("validate") == (
        1,
        """\
error[desktops-do-not-fit]: the hosts of pool "office" run out of cores after 32 of 200 desktops
  --> hetero-iac.yaml:51:12
    |
 51 |     count: 200
    |            ^^^
    = each takes 1 vCPU and 128MiB
    = help: at most 32 desktops fit; or add 6 hosts

1 error, 0 warnings
""",
        "",
    )


def test_a_finding_as_json(workspace, run):
    workspace.write(LAB_TEXT.replace("leaf: {model: SN3700", "leaf: {model: SN370"))
    status, output, _ = run("validate", "--format", "json")
    assert status == 1
    assert json.loads(output)["diagnostics"] == [
        {
            "rule": "unknown-model",
            "severity": "error",
            "message": 'the catalog has no switch "SN370"',
            "hint": 'did you mean "SN3700"?',
            "file": "hetero-iac.yaml",
            "line": 11,
            "column": 19,
            "path": "fabrics.compute.leaf.model",
            "notes": ["your own models go under `catalog`"],
        }
    ]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["validate"], 0),
        (["validate", "--strict"], 1),
        (["validate", "--locked"], 1),
        (["validate", "absent.yaml"], 2),
        (["validate", "--format", "xml"], 2),
        (["show", "."], 0),
        (["show", "absent.yaml"], 2),
        (["lock", ".", "gpu1"], 2),
        (["lock", ".", "--reallocate"], 0),
        (["compile", "."], 2),
        (["compile", ".", "--out", "hetero-iac.yaml"], 2),
        (["compile", ".", "--out", "build", "--locked"], 1),
    ],
)
def test_exit_status(workspace, run, arguments, status):
    workspace.write(LAB)
    assert run(*arguments)[0] == status


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["show", "."], "devices"),
        (["show", "bad.yaml"], "diagnostics"),
        (["validate", "absent.yaml"], "diagnostics"),
    ],
)
def test_json_output_is_one_document(workspace, run, arguments, key):
    workspace.write(LAB)
    workspace.write("version: 1", "bad.yaml")
    assert json.loads(run(*arguments, "--format", "json")[1])[key]


def test_the_catalog_has_the_nics(run):
    assert "thor-2" in run("catalog")[1]
    assert "up to 800G, on Ethernet 400G" in run("catalog", "ConnectX8")[1]
    assert 'did you mean "pollara"?' in run("catalog", "polara")[2]


def test_the_catalog_lists_models_and_shows_their_profiles(run):
    assert "Flex-170" in run("catalog")[1]
    assert "L40S-16Q 16GiB 3 vWS 4, up to 7680x4320, 66.4 Mpixels in all 0 32" in " ".join(
        run("catalog", "l40s")[1].split()
    )
    assert run("catalog", "L40X")[::2] == (
        2,
        'error: the catalog has no "L40X"; did you mean "L40"?\n',
    )


def test_the_parts_of_one_spec_validate_it_once(run):
    parts = [str(path) for path in (EXAMPLES / "brownfield").iterdir()]
    assert run("validate", *parts) == (0, "1 spec is valid\n", "")


def test_errors_leave_no_lock_and_no_build(workspace, run):
    workspace.write(fabric(2, speed="400G"))
    assert (run("lock", ".")[0], run("compile", ".", "--out", "build")[0]) == (1, 1)
    assert list(workspace.folder.iterdir()) == [workspace.root]


def test_a_literal_secret_is_refused_and_not_echoed(workspace, run):
    workspace.write(edited(LAB, {"access.password": "hunter2"}))
    status, output, _ = run("validate")
    assert (status, "literal-secret" in output, "hunter2" in output) == (1, True, False)


def test_a_lab_refuses_an_estate_too_large_for_it(run):
    status, _, errors = run("lab", "up", str(EXAMPLES / "bench-4k.yaml"))
    assert (status, "672 devices" in errors) == (2, True)


def test_a_lab_names_the_packages_that_it_lacks(workspace, run, monkeypatch):
    workspace.write(LAB)
    monkeypatch.setattr("shutil.which", lambda name, path=None: name not in ("vtysh", "etcd"))
    status, _, errors = run("lab", "up", ".")
    assert (status, errors.splitlines()[-1]) == (
        2,
        "error: the lab lacks programs: apt-get install frr; and put conda-forge's etcd on PATH",
    )


def test_compiling_imports_neither_pulumi_nor_ansible(tmp_path):
    command = ["-m", "hetero_iac", "compile", EXAMPLES / "lab.yaml", "--out", tmp_path / "build"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert imported & {"pulumi", "grpc", "ansible", "ansible_runner", "pydantic"} == {"pydantic"}


def test_the_version_is_the_packages(run):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert run("--version") == (0, f"{project['version']}\n", "")


def test_show_and_lock_take_this_folder_as_validate_does(workspace, run):
    workspace.write(fabric(2))
    assert run("show") == run("show", ".")
    assert run("lock")[1].startswith("wrote hetero-iac.lock")


def test_a_host_that_is_like_no_other_gets_the_choices_as_ranges(workspace):
    scheduler = {"kind": "slurm", "nodes": "g", "controller": "head"}
    spec = {"version": 1, "name": "t", "nodes": {"g": {"hosts": "gpu[001-048]"}}}
    errors = workspace.errors(spec | {"schedulers": {"s": scheduler}})
    assert "add it to a group under `nodes`, or use gpu[001-048]" in [e.hint for e in errors]


@pytest.mark.parametrize("command", [(), ("validate",), ("lab", "up")])
def test_help_gives_a_flag_no_type(run, command):
    status, output, _ = run(*command, "--help")
    assert (status, "--help" in output, "bool" in output) == (0, True, False)


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("validate", "hetero_iac.device.step"),
        ("compile --out build", "hetero_iac.device.steps.fpgas"),
    ],
)
def test_a_fabric_imports_nothing_for_features_that_it_lacks(tmp_path, command, unneeded):
    spec = EXAMPLES / "bench-4k.yaml"
    script = (
        "import sys; from hetero_iac.cli import main\ntry: main()\nfinally: print(*sys.modules)"
    )
    words = [sys.executable, "-c", script, *command.split(), spec]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {unneeded, "jinja2", "networkx"} & set(done.stdout.split())
