import subprocess
import sys

import pytest

import hetero_iac
from tests.support.needs import EXAMPLES
from tests.support.specs import fabric


def test_validate_returns_diagnostics(workspace):
    (found,) = hetero_iac.validate(str(workspace.write("version: 1\nname: x\nnode: {}")))
    assert (found.rule, found.severity, found.path) == (
        "unknown-key",
        hetero_iac.Severity.ERROR,
        "node",
    )
    assert (found.file, found.line, found.column) == (str(workspace.root), 3, 1)


def test_compile_writes_a_build_and_returns_the_warnings(tmp_path):
    warnings = hetero_iac.compile(EXAMPLES / "lab.yaml", tmp_path / "build", locked=True)
    assert [each.rule for each in warnings] == ["frr-has-no-qos", "pool-without-network"]
    assert (tmp_path / "build/plan.json").exists()


def test_compile_raises_on_errors(workspace):
    with pytest.raises(hetero_iac.SpecError, match="speed-not-supported") as error:
        hetero_iac.compile(workspace.write(fabric(2, speed="400G")), workspace.folder / "build")
    assert error.value.diagnostics[0].path == "fabrics.f.speed"


def test_an_unreadable_spec_is_a_usage_error(tmp_path):
    with pytest.raises(hetero_iac.UsageError, match="cannot read"):
        hetero_iac.validate(tmp_path)


@pytest.mark.parametrize("module", ["deploy.estate", "deploy.server", "compiler", "lab.inventory"])
def test_an_entry_point_can_be_the_first_import(module):
    command = [sys.executable, "-c", f"import hetero_iac.{module}"]
    assert subprocess.run(command, capture_output=True, text=True, check=False).stderr == ""
