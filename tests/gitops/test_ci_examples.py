import re
import shlex
import sys

import pytest
import yaml

from tests.support.git import commit_all
from tests.support.lab import run as run_program
from tests.support.needs import EXAMPLES, need_programs

pytestmark = pytest.mark.tools

GITHUB, GITLAB = (EXAMPLES / "ci" / name for name in ("github-actions.yml", "gitlab-ci.yml"))


def test_actionlint_accepts_the_workflow():
    need_programs("actionlint")
    # actionlint 1.7.12 is older than this key of GitHub's.
    newer = 'unexpected key "queue" for "concurrency"'
    assert run_program("actionlint", "-ignore", newer, GITHUB).stdout == ""


def test_no_job_that_reaches_devices_cancels_a_waiting_one():
    jobs = yaml.safe_load(GITHUB.read_text())["jobs"].values()
    groups = [job["concurrency"] for job in jobs if "self-hosted" in job["runs-on"]]
    assert groups == [{"group": "estate", "queue": "max"}] * 2


def test_gitlabs_schema_accepts_the_pipeline():
    command = (sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.gitlab-ci")
    assert "ok" in run_program(*command, GITLAB).stdout


@pytest.mark.parametrize("pipeline", [GITHUB, GITLAB], ids=lambda path: path.name)
def test_a_pipelines_own_commands_work_on_a_starter(workspace, run, pipeline):
    need_programs("git")
    validate, diff = re.findall(r"(?:run:|-) hetero-iac ([^>\n]*)", pipeline.read_text())
    run("init", "--template", "desktops")
    workspace.lock()
    base = commit_all(workspace.folder)
    workspace.write(workspace.root.read_text().replace("count: 50", "count: 51"))
    status, output, _ = run(*shlex.split(validate))
    assert (status, "stale-lock" in output) == (1, True)
    workspace.lock()
    assert run(*shlex.split(validate))[0] == 0
    status, output, _ = run(*shlex.split(re.sub(r"\$\w+", base, diff)))
    assert (status, "office-051" in output) == (0, True)
