"""A user's disk is never lost, shared or inherited, on any platform."""

import pytest

from tests.hypervisors.hosts import Esxi, XenServer
from tests.hypervisors.kvm_host import Kvm
from tests.hypervisors.test_life_cycle import REMOTE, SOFTWARE


@pytest.fixture(params=[Kvm, *REMOTE])
def host(request, make_host):
    return make_host(request.param)


def lose_the_vm_of_a_thesis(host):
    host.converge(host.spec(SOFTWARE, count=1, persistent=True))
    host.disk("d-001").write_text("thesis")
    host.stop("d-001")
    host.undefine("d-001")


def test_a_disk_without_its_vm_survives_the_end_of_persistence(host):
    lose_the_vm_of_a_thesis(host)
    host.converge(host.spec(SOFTWARE, count=1))
    assert host.disk("d-001").read_text() == "image 1"
    host.converge(host.spec(SOFTWARE, count=0))
    assert host.disks() == ["thesis"]


def test_a_disk_without_its_vm_is_not_inherited(host):
    lose_the_vm_of_a_thesis(host)
    (change,) = host.converge(host.spec(SOFTWARE, count=0))
    assert change.startswith("d-001: set aside ")
    host.converge(host.spec(SOFTWARE, count=1, persistent=True))
    assert (host.disk("d-001").read_text(), host.disks()) == ("image 1", ["image 1", "thesis"])


def test_a_desktop_that_lost_its_vm_never_gets_a_blank_disk(host):
    lose_the_vm_of_a_thesis(host)
    _, failure = host.apply(host.spec(SOFTWARE, count=1, persistent=True))
    if isinstance(host, XenServer):
        assert "has lost its VM" in failure
    else:
        assert (failure, host.vms()["d-001"].running) == (None, True)
        assert host.disk("d-001").read_text() == "thesis"
    assert host.disks() == ["thesis"]


def test_another_estate_leaves_a_disk_without_its_vm_alone(host):
    lose_the_vm_of_a_thesis(host)
    other = {"name": "other"}
    _, failure = host.apply(host.spec(SOFTWARE, other, count=1))
    assert "belongs to the estate campus" in failure
    assert host.converge(host.spec(SOFTWARE, other, count=0)) == []
    assert (host.vms(), host.disks()) == ({}, ["thesis"])


def test_a_throw_away_disk_without_its_vm_is_deleted(host):
    host.converge(host.spec(SOFTWARE, count=1))
    host.stop("d-001")
    host.undefine("d-001")
    host.converge(host.spec(SOFTWARE, count=0))
    assert host.disks() == []


def test_a_host_that_missed_a_removal_gives_the_next_desktop_a_new_disk(host):
    spec = host.spec(SOFTWARE, count=1, persistent=True)
    host.workspace.lock(spec)
    first_lock = host.workspace.root.with_suffix(".lock").read_text()
    host.converge(spec)
    host.disk("d-001").write_text("thesis")
    host.workspace.lock(host.spec(SOFTWARE, {"devices.h1.state": "failed"}, count=0))
    host.workspace.lock(spec)
    assert host.apply(spec, approved=())[1].endswith("stop:NAME for each: d-001")
    host.converge(spec)
    assert (host.disk("d-001").read_text(), host.disks()) == ("image 1", ["image 1", "thesis"])

    host.workspace.root.with_suffix(".lock").write_text(first_lock)
    assert "restore the newer lock" in host.apply(spec)[1]
    assert host.apply(spec, approved=["take-over:h1"])[1] is None
    assert (host.converge(spec), host.disks()) == ([], ["image 1", "thesis"])


def test_esxi_neither_resets_nor_deletes_a_disk_that_was_added(make_host):
    host = make_host(Esxi)
    host.converge(host.spec(SOFTWARE, count=1))
    host.stop("d-001")
    folder = host.disk("d-001").parent
    (folder / "data.vmdk").write_text("thesis")
    with (folder / "d-001.vmx").open("a") as file:
        file.write('scsi0:1.present = "TRUE"\nscsi0:1.fileName = "data.vmdk"\n')
    host.converge(host.spec(SOFTWARE, count=1, vcpus=2))
    assert "scsi0:1.mode" not in host.record("d-001")["config"]
    host.converge(host.spec(SOFTWARE, count=0))
    assert "thesis" in host.disks()


def test_xen_leaves_a_detached_copy_of_a_disk_alone(make_host):
    host = make_host(XenServer)
    host.converge(host.spec(SOFTWARE, count=1))
    host.add("vdi", host.disk("d-001").record | {"content": "backup"})
    host.converge(host.spec(SOFTWARE, count=0))
    assert host.disks() == ["backup"]
