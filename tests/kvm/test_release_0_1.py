"""What release 0.1 left on a KVM host is honoured."""

import hashlib
import json
from dataclasses import replace

import pytest

from hetero_iac.device.desktops.description import DESCRIPTION_FILE, read_description
from hetero_iac.device.desktops.drivers.kvm import system
from hetero_iac.device.steps.desktops import DiskOwners
from tests.device.fakes import fake_device, write_files
from tests.hypervisors.hosts import files_of
from tests.hypervisors.kvm_host import Kvm
from tests.hypervisors.stand_ins import libvirt_cli
from tests.support.needs import ROOT
from tests.test_golden import KVM


def test_its_description_is_read_until_the_new_one_arrives(workspace):
    files = files_of(workspace.build(KVM), "h1")
    new = read_description(fake_device(workspace.folder, files=files))
    stored = {DESCRIPTION_FILE: (ROOT / "tests/releases/0.1/desktops.json").read_text()}
    old = read_description(fake_device(workspace.folder, files=stored))
    assert (old.gpus, old.turns, old.storage) == (new.gpus, new.turns, new.storage)
    assert old.seats == new.seats | {"film/1": replace(new.seats["film/1"], mebibytes=0)}
    assert old.desktops == [replace(desktop, network=None) for desktop in new.desktops]


def test_its_seats_and_boot_files_are_kept(tmp_path):
    host = Kvm(tmp_path)
    host.converge(host.spec(count=1))
    seat = {"gpu": "0000:3b:00.0", "parent": "0000:3b:00.4", "mode": "vgpu", "interface": "vfio"}
    seat |= {"type": "NVIDIA A16-4Q", "gigabytes": 4, "id": "901"}
    seat |= dict.fromkeys(("functions", "uuid", "start", "mig_profile"))
    settings = (
        host.file(system.GRUB_FILE).read_bytes() + host.file(system.MODPROBE_FILE).read_bytes()
    )
    records = {"seats": {"d-001": seat}, "system": {"kernel": hashlib.sha256(settings).hexdigest()}}
    write_files(
        host.root,
        {f"/var/lib/hetero-iac/{name}.json": json.dumps(records[name]) for name in records},
    )
    assert host.converge(host.spec(count=1)) == []
    assert system.boot_files_are_current(fake_device(host.root))


def as_release_0_1_left_it(host):
    """It wrote no records, and its marks did not name their VM."""
    for record in [*host.root.rglob("*.owner.json"), host.file("/var/lib/hetero-iac/disks.json")]:
        record.unlink()
    for name, domain in host.state["domains"].items():
        assert f' vm="{name}"' in domain["xml"]
        domain["xml"] = domain["xml"].replace(f' vm="{name}"', "").replace(' generation="0"', "")


def test_its_disks_get_their_records_under_running_desktops(tmp_path):
    host = Kvm(tmp_path)
    spec = host.spec(count=1, persistent=True)
    host.converge(spec)
    as_release_0_1_left_it(host)
    assert host.converge(spec) == ["d-001: record whose its disk is"]
    assert host.converge(spec) == []


@pytest.mark.parametrize("persistent", [True, False])
def test_its_description_tells_whose_a_disk_without_a_vm_is(tmp_path, persistent):
    host = Kvm(tmp_path)
    stored = {DESCRIPTION_FILE: (ROOT / "tests/releases/0.1/desktops.json").read_text()}
    write_files(host.root, files_of(host.workspace.build(KVM), "h1") | stored)
    libvirt_cli.write_image(
        host.file("/var/lib/libvirt/images/hetero-iac/clones/cad-001.qcow2"), "thesis"
    )
    device = fake_device(host.root, host.execute, name="h1")
    DiskOwners().converge(device)
    assert len(device.result.changes) == 1
    host.converge(
        host.spec(None, {"name": "test"}, count=None, names=["cad-001"], persistent=persistent)
    )
    assert host.disk("cad-001").read_text() == ("thesis" if persistent else "image 1")
    assert "thesis" in host.disks()
