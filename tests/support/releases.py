"""Earlier releases of the product, from this repository's history."""

import compileall
import subprocess

from tests.support.needs import ROOT

COMMITS = {"0.1": "9d8e6c2"}


def install_release(version, folder):
    """Gives the environment variables with which Python finds that release, and not this one."""
    archive = subprocess.run(
        ["git", "archive", COMMITS[version], "hetero_iac", "playbooks", "schemas"],
        cwd=ROOT,
        capture_output=True,
        check=True,
    )
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    compileall.compile_dir(folder / "hetero_iac", quiet=1)
    # Without the second, `python -m` would prefer a checkout that it is run in.
    return {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}
