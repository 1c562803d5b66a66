"""The driver's pin, judged by apt's resolver on an index that has two releases of a branch."""

import pytest

from tests.support.lab import run
from tests.support.needs import need_programs

pytestmark = pytest.mark.tools

# NVIDIA's packages depend on these at their own version: see debian/templates/control.in in
# NVIDIA/ubuntu-packaging-nvidia-driver. The last three are Debian's names.
PARTS = (
    "libnvidia-compute-570",
    "xserver-xorg-video-nvidia-570",
    "firmware-nvidia-gsp",
    "libcuda1",
    "libnvcuvid1",
)
OLDER, NEWER = "570.158.01-1", "570.172.08-1"


def stanza(name, version, needs=()):
    depends = ", ".join(f"{other} (= {version})" for other in needs)
    fields = f"Package: {name}\nVersion: {version}\nArchitecture: all\nDepends: {depends}\n"
    return f"{fields}Filename: {name}_{version}.deb\nSize: 1\n\n"


def test_a_driver_that_is_not_the_newest_of_its_branch_resolves(workspace, tmp_path):
    need_programs("apt-get")
    node = {"hosts": "n1", "gpus": {"model": "L40S", "driver": "570.158.01"}}
    build = workspace.compile({"version": 1, "name": "test", "nodes": {"g": node}})
    index = (
        stanza("nvidia-open-570", version, PARTS) + "".join(stanza(p, version) for p in PARTS)
        for version in (OLDER, NEWER)
    )
    workspace.write("".join(index), "repository/Packages")
    workspace.write(f"deb [trusted=yes] file:{tmp_path}/repository ./", "etc/apt/sources.list")
    status = workspace.write("", "status")
    (tmp_path / "var/lib/apt/lists/partial").mkdir(parents=True)
    settings = f'Dir "{tmp_path}"; Dir::State::status "{status}"; Dir::Cache "{tmp_path}";'
    apt = ("env", f"APT_CONFIG={workspace.write(settings, 'apt.conf')}", "apt-get")
    run(*apt, "update")
    install = ("install", "--simulate", "nvidia-open-570=570.158.01*")
    pins = f"Dir::Etc::PreferencesParts={build}/hosts/n1/etc/apt/preferences.d"
    planned = run(*apt, "-o", pins, *install).stdout.splitlines()
    assert [line.split()[2] for line in planned if line.startswith("Inst")] == [f"({OLDER}"] * 6
    assert "unmet dependencies" in run(*apt, *install, check=False).stdout
