import pytest
import yaml

from hetero_iac.device.context import Device
from hetero_iac.device.desktops.description import DESCRIPTION_FILE, read_description
from tests.hypervisors.hosts import files_of
from tests.support.workspace import edited

IMAGES = {
    "esxi": "/vmfs/volumes/ds/gold/gold.vmx",
    "xenserver": "/gold",
    "xcp-ng": "/gold",
    "hyper-v": "/d/images/gold.vhdx",
}
POOL = {"nodes": "vdi", "count": 1, "vcpus": 2, "memory": "4G"}
PIN = {"desktops.d-001.uuid": "00112233-4455-6677-8899-aabbccddeeff"}
STORAGE, IMAGE = "nodes.vdi.hypervisor.storage.path", "desktop_pools.d.image"


def spec(kind, changes=None, *profiles):
    group = {"hosts": "h1", "cores": 32, "memory": "256G", "gpus": {"model": "A16", "count": 1}}
    pools = dict(zip("de", profiles or [{"mode": "passthrough", "gpu": "A16"}], strict=False))
    whole = {
        "version": 1,
        "name": "campus",
        "access": {"user": "admin", "password": {"env": "HOST_PASSWORD"}},
        "nodes": {"vdi": group | {"hypervisor": {"kind": kind}}},
        "vgpu_profiles": pools,
        "desktop_pools": {name: POOL | {"profile": name, "image": IMAGES[kind]} for name in pools},
    }
    return edited(whole, changes or {})


@pytest.mark.parametrize(
    ("kind", "image", "storage", "become"),
    [
        ("esxi", IMAGES["esxi"], "/vmfs/volumes/datastore1/hetero-iac", False),
        ("xenserver", "gold", None, True),
        ("xcp-ng", "gold", None, True),
        ("hyper-v", "D:\\images\\gold.vhdx", "C:\\ProgramData\\hetero-iac", False),
    ],
)
def test_a_host_gets_a_description_and_no_program(workspace, kind, image, storage, become):
    build = workspace.build(spec(kind))
    files = files_of(build, "h1")
    assert sorted(files) == [DESCRIPTION_FILE, "/etc/hetero-iac/steps.json"]
    host = read_description(Device("h1", build_files=files))
    assert (host.storage, host.desktops[0].image.source) == (storage, image)
    assert host.gpu_of(host.seats["d-001"]).mode == "passthrough"
    inventory = yaml.safe_load(build["ansible/inventory.yml"])["all"]
    variables = inventory["hosts"]["h1"]
    assert variables["ansible_become"] is become
    assert (variables.get("ansible_shell_type") == "powershell") == (kind == "hyper-v")


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("esxi", {IMAGE: "/images/gold.vmx"}, "is on no datastore"),
        ("esxi", {STORAGE: "/vmfs/volumes/../../etc"}, "is on no datastore"),
        ("esxi", {IMAGE: "/vmfs/volumes/ds/gold.vmdk"}, "an image is a VM"),
        ("esxi", {"desktop_pools.d.memory": "4098M"}, "multiples of 4MiB"),
        ("esxi", {"access.become": True}, "has no sudo"),
        ("xenserver", PIN, "`uuid` is not supported"),
        ("xcp-ng", {STORAGE: "/."}, "names nothing"),
        ("hyper-v", PIN, "`uuid` is not supported"),
        ("hyper-v", {"access.become": True}, "has no sudo"),
        ("hyper-v", {"desktop_pools.d.memory": "4097M"}, "multiples of 2MiB"),
        ("hyper-v", {STORAGE: "/var/lib/desktops"}, "no path on a Windows drive"),
        ("hyper-v", {IMAGE: "/D/gold[1].vhdx"}, "no path on a Windows drive"),
        ("hyper-v", {IMAGE: "/D/gold.qcow2"}, "an image is a .vhdx file"),
        *((kind, {"desktop_pools.d.concurrent": 1}, "not supported") for kind in IMAGES),
    ],
)
def test_refusals(workspace, kind, changes, message):
    error = workspace.error(spec(kind, changes))
    assert error.rule == "hypervisor-cannot-express"
    assert message in error.message


def test_esxi_has_one_graphics_type(workspace):
    both = spec("esxi", None, {"mode": "shared"}, {"mode": "vgpu", "type": "A16-4Q"})
    assert "only one graphics type" in workspace.error(both).message


def test_xenserver_has_one_type_on_a_gpu(workspace):
    profiles = ({"mode": "vgpu", "type": name} for name in ("A16-2Q", "A16-2B"))
    crowded = spec("xenserver", {"desktop_pools.d.count": 31}, *profiles)
    assert workspace.error(crowded).rule == "vgpu-does-not-fit"
