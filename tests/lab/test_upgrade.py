"""A lab that release 0.1 applied, upgraded by one `pulumi up`."""

import json
import re

import pytest

from tests.support.lab import changed_resources, running_lab
from tests.support.packets import no_packet_lost
from tests.support.releases import install_release
from tests.support.specs import LAB
from tests.support.workspace import edited

pytestmark = [pytest.mark.lab, pytest.mark.slow, pytest.mark.xdist_group("upgrade")]

SPEC = edited(
    LAB,
    {
        "schedulers": None,
        "queues": None,
        "desktop_pools.office.persistent": True,
        "dpus.guard.network.max_idle": "20s",
    },
)
OLD_SCRIPTS = (
    "find /etc/hetero-iac /usr/local/lib/hetero-iac /var/lib/hetero-iac /run/hetero-iac "
    "-name '*.sh' -o -name '*.journal' -o -name hetero_desktop -o -name cards.json 2>/dev/null; :"
)


def desktop_processes(lab):
    return sorted(lab.on(None, "pgrep", "--full", "qemu-system.*guest=office").stdout.split())


def disk_inodes(lab):
    found = lab.on("vdi1", "find", "/var/lib/libvirt/images", "-type", "f", "-printf", "%i:%p\n")
    return set(found.stdout.split())


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    old_release = install_release("0.1", folder / "release")
    with running_lab(folder, SPEC) as running:
        current = running.environment
        running.environment = current | old_release
        running.workspace.root.with_suffix(".lock").unlink()
        running.execute("hetero-iac", "lock", running.spec)
        running.up()
        assert "steps.sh" in running.on("gpu1", "sh", "-c", OLD_SCRIPTS).stdout
        running.environment = current
        yield running


def test_one_update_replaces_nothing_loses_no_ping_and_restarts_no_desktop(lab):
    desktops, disks = desktop_processes(lab), disk_inodes(lab)
    nics = lab.nics()
    with (
        no_packet_lost(lab, "gpu1", nics["gpu3", "rail0"]),
        no_packet_lost(lab, "gpu4", nics["gpu2", "rail0"]),
    ):
        done = lab.pulumi("up", "--yes", "--skip-preview", "--show-replacement-steps")
    assert not re.search(r"(?m)^ *(\+|-|\+-|-\+|\+\+|--) +hetero:", done.stdout), done.stdout
    assert len(changed_resources(done)) == len(lab.workspace.plan().devices) + 2
    assert (len(desktops), desktop_processes(lab)) == (2, desktops)
    assert disks and disks <= disk_inodes(lab)
    for device in lab.workspace.plan().devices:
        assert lab.on(device, "sh", "-c", OLD_SCRIPTS).stdout == "", device


def test_after_it_there_is_no_drift(lab):
    lab.refresh("--expect-no-changes")
    checked = lab.on("gpu3-dpu", "hetero-device", "check", "--skip-hardware", "--json")
    assert json.loads(checked.stdout)["changes"] == []


def test_what_the_old_release_made_is_still_ours_to_remove(lab):
    old_address = lab.nics()["gpu1", "rail1"]
    smaller = {
        "nodes.train.nics.compute.interfaces": ["rail0", "second"],
        "dpus.guard.network": None,
        "desktop_pools.office.count": 1,
    }
    lab.configure(approve="stop:vdi1, interrupt:compute")
    assert old_address in lab.on("gpu1", "ip", "rule").stdout
    lab.workspace.lock(edited(SPEC, smaller), reallocate=[])
    lab.up(edited(SPEC, smaller))
    rules = re.findall(r"from ([\d.]+)", lab.on("gpu1", "ip", "rule").stdout)
    assert sorted(rules) == sorted(
        address for (host, _), address in lab.nics().items() if host == "gpu1"
    )
    assert "max-idle" not in lab.on("gpu3-dpu", "ovs-vsctl", "list", "Open_vSwitch").stdout
    assert lab.on("vdi1", "virsh", "list", "--all", "--name").stdout.split() == ["office-001"]
