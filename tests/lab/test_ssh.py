"""The real transport: sshd on each device, a jump host before them, and a user with sudo.

The management network is made of the lab's own namespaces, so it has no way out either.
"""

import re

import pytest

from tests.support.lab import run, running_lab
from tests.support.needs import need_programs
from tests.support.specs import fabric
from tests.support.workspace import edited

pytestmark = [pytest.mark.lab, pytest.mark.xdist_group("ssh")]

JUMP, DEVICES = "192.0.2.2", {"f-leaf-01": "198.51.100.11", "n1": "198.51.100.12"}
PASSWORD = "planted-s3cret"
ACCOUNT = f"""
useradd --create-home ops && echo ops:{PASSWORD} | chpasswd
echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/ops
mkdir -p /run/sshd && cp "$1/key.pub" /run/authorized && cp "$1/host" /run/host
chmod 644 /run/authorized
/usr/sbin/sshd -f /dev/null -h /run/host -o AuthorizedKeysFile=/run/authorized -o StrictModes=no \\
    -o PasswordAuthentication=no -o UsePAM=yes -o 'Subsystem=sftp internal-sftp'
"""


def build_management_network(lab, keys):
    """The controller has a route to the jump host alone."""
    steps = [
        "ip link add out up type veth peer name in netns jump",
        "ip address add 192.0.2.1/24 dev out",
        f"ip -n jump address add {JUMP}/24 dev in && ip -n jump link set in up",
        "ip -n jump link add mgmt up type bridge",
        "ip -n jump address add 198.51.100.1/24 dev mgmt",
    ]
    for name, address in DEVICES.items():
        steps += [
            f"ip -n jump link add {name} up master mgmt type veth peer name mgmt netns {name}",
            f"ip -n {name} address add {address}/24 dev mgmt && ip -n {name} link set mgmt up",
        ]
    lab.on(None, "bash", "-ec", "\n".join(steps))
    for name in ("jump", *DEVICES):
        for key in ("key.pub", "host"):
            run(
                *lab.sandbox.command(["sh", "-c", f"umask 77; cat >/tmp/{key}"], name),
                input=(keys / key).read_text(),
            )
        lab.on(name, "bash", "-ec", ACCOUNT, "-", "/tmp")


def trust(lab, keys, addresses):
    """Known hosts for the lab's controller only: its mounts are its own."""
    key = (keys / "host.pub").read_text()
    (keys / "ssh_config").write_text(f"UserKnownHostsFile {keys}/known\n")
    (keys / "known").write_text("".join(f"{address} {key}" for address in addresses))
    lab.on(None, "mount", "--bind", keys / "ssh_config", "/etc/ssh/ssh_config")


def test_an_update_over_ssh_through_a_jump_host_with_sudo(tmp_path):
    need_programs("sshd", "ssh", "sudo")
    for name in ("key", "host"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name)
    access = {
        "user": "ops",
        "jump": JUMP,
        "ssh_key": {"file": str(tmp_path / "key")},
        "password": {"env": "SUDO"},
    }
    spec = edited(
        fabric(1, nics=1, spine=None),
        {
            "access": access,
            "nodes.bastion": {"hosts": "jump", "managed": False},
            "devices": {name: {"address": address} for name, address in DEVICES.items()},
        },
    )
    with running_lab(tmp_path, spec) as lab:
        build_management_network(lab, tmp_path)
        lab.environment |= {"SUDO": PASSWORD}
        # Without the lab's inventory, Ansible uses the build's own.
        update = (
            "env",
            "-u",
            "ANSIBLE_INVENTORY",
            "pulumi",
            "up",
            "--yes",
            "--skip-preview",
            "--non-interactive",
        )

        trust(lab, tmp_path, [JUMP, DEVICES["f-leaf-01"]])
        refused = lab.execute(*update, check=False)
        assert re.search(r"(?i)error: n1: .*host key", refused.stdout)
        assert "Switch f-leaf-01 created" in refused.stdout
        assert "Traceback" not in refused.stdout + refused.stderr

        with (tmp_path / "known").open("a") as known:
            known.write(f"{DEVICES['n1']} {(tmp_path / 'key.pub').read_text()}")
        assert f"ssh-keygen -R '{DEVICES['n1']}'" in lab.execute(*update, check=False).stdout

        trust(lab, tmp_path, [JUMP, *DEVICES.values()])
        arguments = ""
        with lab.start(*update) as running:
            while running.poll() is None:
                arguments += lab.processes()
                artifacts = ("sh", "-c", "grep -rshaF -- $0 /tmp/hetero-iac-*", PASSWORD)
                assert run(*artifacts, check=False).stdout == ""
            assert running.returncode == 0, running.stdout.read()
        assert ("sudo" in arguments, PASSWORD in arguments) == (True, False)
        assert "[mux]" not in lab.processes()
        assert lab.pings("n1", "eth0", "198.18.0.1")
        assert (
            lab.on("n1", "stat", "-c", "%U %a", "/usr/local/sbin/hetero-device").stdout
            == "root 755\n"
        )
    assert run("grep", "-rl", PASSWORD, tmp_path, check=False).stdout == ""
