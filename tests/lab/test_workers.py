"""Batches sent over real SSH to two execution nodes, which listen inside the lab."""

import re
import shlex
import time

import pytest

from tests.support.lab import eventually, run, running_lab
from tests.support.needs import need_programs
from tests.support.specs import fabric

pytestmark = [pytest.mark.lab, pytest.mark.slow]

PORTS = (2201, 2202)
SHARED = ("PATH", "ANSIBLE_INVENTORY", "ANSIBLE_CONNECTION_PLUGINS", "ANSIBLE_SKIP_TAGS")


def start_workers(lab, folder):
    """Each notes the runs that it gets, and marks its processes so that all can be killed.

    Once the canary n1 is configured, the first worker does its share and then hangs unheard.
    """
    for name in ("key", "host"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name)
    client = f"IdentityFile {folder}/key\nUserKnownHostsFile {folder}/known\nSendEnv LANG\n"
    (folder / "ssh_config").write_text(client)
    (folder / "known").write_text(f"* {(folder / 'host.pub').read_text()}")
    lab.on(None, "mount", "--bind", folder / "ssh_config", "/etc/ssh/ssh_config")
    values = lab.execute("printenv", *SHARED).stdout.split()
    environment = shlex.join(f"{name}={value}" for name, value in zip(SHARED, values, strict=True))
    past_canary = "/run/lab/bin/on n1 test -e /etc/hetero-iac/steps.json"
    for port in PORTS:
        worker = f"env WORKER={port} LC_ALL=C.UTF-8 {environment}"
        hang = f"{worker} $SSH_ORIGINAL_COMMAND >/dev/null; touch {folder}/hung; "
        hang += f"exec {worker} sleep 600"
        first = f"if {past_canary}; then {hang}; fi; " if port == PORTS[0] else ""
        (folder / f"{port}.conf").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nStrictModes no\nUsePAM yes\n"
            f"AuthorizedKeysFile {folder}/key.pub\nPidFile {folder}/{port}.pid\n"
            f"ForceCommand echo >>{folder}/{port}.runs; {first}"
            f"exec {worker} $SSH_ORIGINAL_COMMAND\n"
        )
        lab.on(None, "sh", "-c", f"mkdir -p /run/sshd; /usr/sbin/sshd -f {folder}/{port}.conf")


def test_the_share_of_a_worker_that_dies_goes_to_the_other(tmp_path):
    need_programs("sshd", "ssh")
    with running_lab(tmp_path, fabric(5, nics=1, spine=None)) as lab:
        start_workers(lab, tmp_path)
        lab.configure(workers=",".join(f"ssh://127.0.0.1:{port}" for port in PORTS))

        with lab.start("pulumi", "up", "--yes", "--skip-preview", "--non-interactive") as update:
            assert eventually((tmp_path / "hung").exists, 180)
            time.sleep(6)  # progress is reported every five seconds
            victims = f"$(grep -lsa WORKER={PORTS[0]} /proc/[0-9]*/environ | cut -d/ -f3)"
            lab.on(
                None,
                "sh",
                "-c",
                f"kill -KILL $(cat {tmp_path}/{PORTS[0]}.pid) {victims}",
                check=False,
            )
            output = update.communicate()[0]
        assert update.returncode == 0, output
        assert f"the worker ssh://127.0.0.1:{PORTS[0]} is lost" in output
        assert re.search(r"creating \(\d+s\) n\d: \w", output)  # progress
        assert all((tmp_path / f"{port}.runs").read_text().count("\n") > 1 for port in PORTS)
        assert lab.unreachable_pairs() == []
