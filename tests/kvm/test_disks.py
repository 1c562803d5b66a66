"""What is particular to KVM's disks: shared storage, and files that nothing vouches for."""

import pytest

from tests.hypervisors.cluster import SHARED
from tests.hypervisors.kvm_host import Kvm
from tests.hypervisors.stand_ins import libvirt_cli
from tests.hypervisors.test_life_cycle import SOFTWARE

LOCAL_DISK = "/var/lib/libvirt/images/hetero-iac/clones/d-001.qcow2"


@pytest.fixture
def host(tmp_path):
    return Kvm(tmp_path)


def test_a_second_estate_on_the_same_storage_touches_no_disk_of_the_first(host, tmp_path):
    other = Kvm(tmp_path, name="h2")
    other.share_storage_with(host)
    host.converge(host.spec(SOFTWARE, SHARED, count=1, persistent=True))
    host.disk("d-001").write_text("thesis")
    staging = SHARED | {"name": "staging", "nodes.vdi.hosts": "h2"}
    for stop in (False, True):
        if stop:
            host.stop("d-001")
        spec = other.spec(SOFTWARE, staging, count=1, persistent=True)
        _, failure = other.apply(spec, approved=["take-over:h2"])
        assert "d-001.qcow2 belongs to the estate campus" in failure
        assert other.converge(other.spec(SOFTWARE, staging, count=0)) == []
        assert (other.vms(), host.disk("d-001").read_text()) == ({}, "thesis")


@pytest.mark.parametrize("persistent", [True, False])
def test_a_file_that_nothing_vouches_for_waits_for_approval(host, persistent):
    libvirt_cli.write_image(host.file(LOCAL_DISK), "thesis")
    spec = host.spec(SOFTWARE, count=1, persistent=persistent)
    assert host.apply(spec)[1].endswith("approve take-over:h1")
    assert (host.vms(), host.file(LOCAL_DISK).exists()) == ({}, True)
    assert host.apply(spec, approved=["take-over:h1"])[1] is None
    assert host.disks() == (["thesis"] if persistent else ["image 1", "thesis"])


def test_a_copy_of_a_desktop_is_not_ours_and_protects_the_disk_that_it_has(host):
    host.converge(host.spec(SOFTWARE, count=1))
    original = host.record("d-001")
    copy = original["xml"].replace("<name>d-001", "<name>copy").replace(original["uuid"], "other")
    libvirt_cli.define(host.state, copy)
    assert host.converge(host.spec(SOFTWARE, count=1)) == []
    assert host.converge(host.spec(SOFTWARE, count=0)) == ["d-001: remove"]
    assert (list(host.vms()), host.disks()) == (["copy"], ["image 1"])


def test_a_disk_that_is_open_elsewhere_is_not_set_aside(host):
    host.converge(host.spec(SOFTWARE, count=1, persistent=True))
    host.stop("d-001")
    host.state["open"][host.file(LOCAL_DISK).stat().st_ino] = "a backup"
    assert "is in use" in host.apply(host.spec(SOFTWARE, count=0))[1]
    assert host.file(LOCAL_DISK).exists()
    host.state["open"].clear()
    assert host.converge(host.spec(SOFTWARE, count=0)) == [f"d-001: set aside {LOCAL_DISK}"]


def test_storage_that_is_not_mounted_gives_no_blank_disk(host):
    spec = host.spec(SOFTWARE, SHARED, count=1, persistent=True)
    host.converge(spec)
    host.stop("d-001")
    host.undefine("d-001")
    host.file("/srv/vdi").rename(host.file("/srv/unmounted"))
    assert "its disk is not at" in host.apply(spec)[1]
    assert not host.file("/srv/vdi").exists()


@pytest.fixture
def snapshot(host):
    host.converge(host.spec(SOFTWARE, count=1, persistent=True))
    host.snapshot("d-001")
    host.disk("d-001").write_text("thesis")


def test_a_new_definition_keeps_the_overlay_of_a_snapshot(host, snapshot):
    spec = host.spec(SOFTWARE, count=1, persistent=True, vcpus=2)
    assert host.converge(spec) == ["d-001: set definition"]
    assert host.disk("d-001").read_text() == "thesis"
    assert host.converge(spec) == []


@pytest.mark.parametrize("has_metadata", [True, False])
@pytest.mark.parametrize("count", [0, 1])
def test_a_desktop_with_a_snapshot_is_neither_removed_nor_reset(
    host, snapshot, has_metadata, count
):
    if not has_metadata:
        host.record("d-001")["snapshots"].clear()
    if count:
        host.stop("d-001")
    before = host.vms()
    _, failure = host.apply(host.spec(SOFTWARE, count=count))
    assert ("it has snapshots" if has_metadata else "virsh blockcommit") in failure
    assert (host.vms(), host.file(LOCAL_DISK).exists()) == (before, True)


@pytest.mark.parametrize("count", [0, 1])
def test_a_disk_under_an_overlay_is_left_alone_when_its_vm_is_gone(host, snapshot, count):
    host.stop("d-001")
    host.undefine("d-001")
    _, failure = host.apply(host.spec(SOFTWARE, count=count, persistent=True))
    assert "its latest data is in " in failure
    assert (host.vms(), host.file(LOCAL_DISK).exists()) == ({}, True)


def test_a_new_definition_keeps_a_drive_that_was_added(host):
    host.converge(host.spec(SOFTWARE, count=1, persistent=True))
    drive = '<disk device="disk"><source file="/data.qcow2" /><target dev="vdb" /></disk>'
    record = host.record("d-001")
    record["xml"] = record["xml"].replace("</devices>", f"{drive}</devices>")
    host.converge(host.spec(SOFTWARE, count=1, persistent=True, vcpus=2))
    assert libvirt_cli.disks_of(record["xml"]) == [LOCAL_DISK, "/data.qcow2"]


def test_a_disk_is_taken_where_it_is_put_after_the_storage_has_changed(host):
    host.converge(host.spec(SOFTWARE, count=1, persistent=True))
    host.disk("d-001").write_text("thesis")
    host.stop("d-001")
    spec = host.spec(SOFTWARE, SHARED, count=1, persistent=True)
    assert "its disk is not at /srv/vdi/clones/d-001.qcow2" in host.apply(spec)[1]
    host.file("/srv/vdi/clones").mkdir(parents=True)
    host.file(LOCAL_DISK).rename(host.file("/srv/vdi/clones/d-001.qcow2"))
    host.converge(spec)
    assert (host.disk("d-001").read_text(), host.converge(spec)) == ("thesis", [])
