"""What is particular to KVM's life cycle, against a stand-in for libvirt."""

import io
from pathlib import Path

import pytest

from hetero_iac.device.commands import Completed
from hetero_iac.device.desktops.__main__ import main
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.desktops import Desktops
from tests.device.fakes import fake_device
from tests.hypervisors.hosts import files_of
from tests.hypervisors.kvm_host import Kvm
from tests.hypervisors.test_life_cycle import SOFTWARE, WHOLE, running


@pytest.fixture
def host(tmp_path):
    return Kvm(tmp_path)


def command(host, *words, runner=None):
    device = fake_device(host.root, runner or host.execute)
    main(list(words), device)
    return device.result


def test_a_running_desktop_takes_a_change_at_its_next_start(host):
    host.converge(host.spec(count=1, persistent=True))
    spec = host.spec(count=1, persistent=True, vcpus=2, firmware="bios")
    assert host.converge(spec) == ["d-001: set definition"]
    assert host.vms()["d-001"][:4] == (True, 4, 8192, True)
    assert command(host, "stop", "d-001").changes == ["d-001: stop"]
    assert command(host, "start", "d-001").changes == ["d-001: start"]
    assert host.vms()["d-001"][:4] == (True, 2, 8192, False)


def test_a_new_image_reaches_only_non_persistent_desktops(host):
    kept = host.spec(count=1, persistent=True)["desktop_pools"]["d"]
    spec = host.spec(changes={"desktop_pools.kept": kept}, count=1)
    host.converge(spec)
    host.write_image("image two")
    assert host.converge(spec) == ["d-001: set disk"]
    assert [host.disk(name).read_text() for name in running(host)] == ["image two", "image 1"]


@pytest.mark.parametrize(
    ("changes", "aspect"),
    [
        ({"desktop_pools.d.persistent": False}, "persistence"),
        ({"desktops.d-001.uuid": "00112233-4455-6677-8899-aabbccddeeff"}, "UUID"),
    ],
)
def test_some_changes_wait_for_the_desktop_to_be_off(host, changes, aspect):
    host.converge(host.spec(count=1, persistent=True))
    spec = host.spec(changes=changes, count=1, persistent=True)
    assert f"it is running; to change its {aspect}" in host.apply(spec)[1]
    host.stop("d-001")
    host.converge(spec)
    assert (running(host), host.record("d-001")["autostart"]) == (["d-001"], True)
    assert host.converge(spec) == []


def test_a_persistent_desktop_never_gets_a_blank_disk_for_a_lost_one(host):
    host.converge(host.spec(count=1, persistent=True))
    host.stop("d-001")
    host.disk("d-001").file.unlink()
    assert "its disk is not at" in host.apply(host.spec(count=1, persistent=True))[1]
    assert host.disks() == []


def test_desktops_take_turns(host, capsys):
    spec = host.spec(WHOLE, count=3, concurrent=2)
    host.converge(spec)
    assert (running(host), host.record("d-001")["autostart"]) == ([], False)
    for name in ("d-001", "d-003"):
        assert command(host, "start", name).succeeded
    assert sorted(host.vms()[name].gpu[0] for name in running(host)) == [0, 1]
    refusal = "no GPU is free for d-002: they are with d-001, d-003"
    assert command(host, "start", "d-002").failures == [refusal]
    host.stop("d-001")
    assert host.vms()["d-001"].gpu is None
    command(host, "start", "d-002")
    capsys.readouterr()
    command(host, "status")
    assert capsys.readouterr().out == "d-001 stopped\nd-002 running in d/1\nd-003 running in d/2\n"
    assert host.converge(spec) == []


def test_the_command_retires_only_with_approval(host):
    host.converge(host.spec(SOFTWARE))
    host.apply(host.spec(SOFTWARE, count=1), approved=())
    assert command(host, "retire", "--check").changes == ["d-002: remove"]
    assert command(host, "retire").pending
    assert running(host) == ["d-001", "d-002"]
    assert command(host, "retire", "--approve", "stop:d-002").changes == ["d-002: remove"]


def test_the_token_is_written_once_and_never_shown(host, monkeypatch):
    def genisoimage(words, stdin, timeout):
        if words[0] != "genisoimage":
            return host.execute(words, stdin, timeout)
        assert Path(words[-1]).name == "client_configuration_token.tok"
        host.file(words[-2]).write_text(host.file(words[-1]).read_text())
        return Completed(0)

    token = {"nodes.vdi.hypervisor.license_token": {"env": "TOKEN"}}
    assert "token is missing" in host.apply(host.spec(changes=token))[1]
    disc, written = host.file("/var/lib/hetero-iac/license-token.iso"), ["write the licence token"]
    for text, changes in (("first", written), ("first", []), ("second", written)):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        assert command(host, "token", runner=genisoimage).changes == changes
        assert (disc.read_text(), disc.stat().st_mode & 0o777) == (text, 0o600)


def test_the_step_reads_each_desktop(host):
    host.converge(host.spec())
    host.stop("d-002")
    files = files_of(host.workspace.build(), "h1")
    device = host.device(StepList.parse(files["/etc/hetero-iac/steps.json"]), files)
    assert Desktops().differences(device) == "d-002 is due for: start, not as planned"
    assert (running(host), device.result.changes) == (["d-001"], [])


@pytest.mark.parametrize(
    ("planned", "by_hand"),
    [
        (">8388608<", ">4194304<"),
        ("<vcpu>4", "<vcpu>1"),
        (' firmware="efi"', ""),
        ('<tag id="120"', '<tag id="121"'),
        ('bridge="br0"', 'bridge="br1"'),
        ('function="0x4"', 'function="0x5"'),
        ("<transient />", ""),
        ('<source file="/var', '<source file="/tmp'),
    ],
)
def test_the_real_definition_is_compared_and_not_only_our_mark(host, planned, by_hand):
    spec = host.spec(count=1)
    host.converge(spec)
    record = host.record("d-001")
    record["xml"] = record["xml"].replace(planned, by_hand)
    assert host.apply(spec, check=True)[0] == host.converge(spec) == ["d-001: set definition"]
    assert planned in record["xml"]


@pytest.mark.parametrize(
    ("profile", "version", "least"),
    [
        (None, "9.10.0", "10.0"),
        (WHOLE, "8.0.0", "9.0"),
        (WHOLE, "9.0.0", None),
        (SOFTWARE, "8.0.0", None),
    ],
)
def test_a_new_desktops_gpu_needs_a_libvirt_that_can_attach_it(host, profile, version, least):
    host.converge(host.spec(profile, count=1))
    host.state["version"] = version
    refusal = f"d-002: its GPU needs libvirt {least} or later, and this host has {version[:-2]}"
    assert host.apply(host.spec(profile))[1] == (refusal if least else None)
    assert running(host) == (["d-001"] if least else ["d-001", "d-002"])
