from xml.etree import ElementTree

import pytest

from tests.support.lab import run
from tests.support.needs import need_programs
from tests.support.specs import boards, desktops, whole

TOKEN = {"license_token": {"env": "TOKEN"}}
MDEV = {"mode": "subsystem", "type": "mdev", "model": "vfio-pci", "display": "off"}
PCI = {"mode": "subsystem", "type": "pci", "managed": "yes"}
# The board, profile and hypervisor; and the host device that libvirt is to be given.
MODES = {
    "software": ("T4", None, {}, None),
    "virgl": ("T4", {"mode": "shared"}, {}, None),
    "mdev": ("T4", "T4-4Q", TOKEN, MDEV),
    "mdev on a function": ("A16", "A16-4Q", {"kernel": "5.15.0-91"}, MDEV),
    "vendor VFIO": ("A16", "A16-4Q", {"kernel": "6.14"}, PCI | {"managed": "no"}),
    "MIG-backed": ("RTX-PRO-6000", "DC-1-4Q", {}, PCI | {"managed": "no"}),
    "GVT-g": ("P580", "i915-GVTg_V5_4", {}, MDEV),
    "MxGPU": ("S7150", {"mode": "sriov", "gpu": "S7150", "per_gpu": 8}, {}, PCI),
    "passthrough": ("L40S", whole("L40S"), {}, PCI),
}


def domain(workspace, mode):
    board, profile, hypervisor, _ = MODES[mode]
    network = {"network": {"bridge": "br0", "vlan": 10}}
    files = workspace.build(desktops(boards(board), hypervisor=hypervisor, p=(1, profile, network)))
    return files["hosts/h1/etc/hetero-iac/desktops/p-001.xml"]


@pytest.mark.parametrize("mode", MODES)
def test_the_gpu_device_of_each_mode(workspace, mode):
    root = ElementTree.fromstring(domain(workspace, mode))
    assert [each.attrib for each in root.iter("hostdev")] == list(filter(None, [MODES[mode][3]]))
    assert (root.find("devices/graphics[@type='egl-headless']") is not None) == (mode == "virgl")


@pytest.mark.tools
@pytest.mark.parametrize("mode", MODES)
def test_libvirts_schema_accepts_each_mode(workspace, mode):
    need_programs("virt-xml-validate", "xmllint")
    text = domain(workspace, mode)
    run("virt-xml-validate", workspace.write(text, "good.xml"), "domain")
    broken = workspace.write(text.replace("<vlan>", "<vlan><trunk/>"), "broken.xml")
    assert run("virt-xml-validate", broken, "domain", check=False).returncode


def test_identities_never_change(workspace):
    root = ElementTree.fromstring(domain(workspace, "mdev"))
    identities = (
        root.findtext("uuid"),
        root.find(".//mac").get("address"),
        root.find(".//hostdev//address").get("uuid"),
    )
    assert identities == (
        "b39e9fba-bf28-528c-b934-24251233d258",
        "52:b3:9e:9f:ba:bf",
        "2c9b5fec-840b-5012-a8f5-58b1ef1db729",
    )


def test_a_drained_host_keeps_its_kernel_settings(workspace):
    spec = desktops(boards("A16"), hosts=2, p=(4, "A16-4Q"))
    files = workspace.build(spec | {"devices": {"h1": {"state": "maintenance"}}})
    assert not [path for path in files if path.startswith("hosts/h1/") and path.endswith(".xml")]
    for path in ("default/grub.d/hetero-iac.cfg", "modprobe.d/hetero-iac.conf"):
        assert files[f"hosts/h1/etc/{path}"] == files[f"hosts/h2/etc/{path}"]


def test_a_host_is_told_which_managers_refuse_its_guests(workspace):
    spec = desktops(boards("A16"), p=(1, "A16-4Q", {"guest_driver": "538.33"}))
    steps = workspace.build(spec)["hosts/h1/etc/hetero-iac/steps.json"]
    assert '"refusing_branches":[450,460,470,510,525,570,595]' in steps
