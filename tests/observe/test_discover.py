"""Drafts from saved facts. The lab's main job drafts from live devices."""

import json
from ipaddress import IPv4Address, IPv4Network

import pytest
import yaml
from typer.testing import CliRunner

from hetero_iac.cli import app
from hetero_iac.device.steps.switches import SwitchVersion
from hetero_iac.diagnostics import UsageError
from hetero_iac.observe.discovery.draft import draft
from hetero_iac.observe.discovery.routing import pool_around
from hetero_iac.observe.discovery.site import Site
from hetero_iac.observe.facts_file import schema_fault
from hetero_iac.render.writer import write_files
from hetero_iac.values.quantities import GIB
from tests.backends.fabrics import fabric, infiniband
from tests.device.fakes import fake_device
from tests.observe.estates import RAILS, SPECS
from tests.support.drafts import cables_of, facts_in_use, numbers_of
from tests.support.workspace import Workspace, edited, example

LEAF, SPINE = "net-leaf-01", "net-spine-01"
ESTATES = {
    **{name: SPECS[name] for name in ("rails", "three-tiers", "planes", "dpus")},
    "numbered": fabric("sonic", {"peering": "numbered", "addresses.links": "100.64.0.0/24"}),
    "adjacent rails": fabric("frr", {"rails": 2, "rail_order": "adjacent"}, nics=4),
    "infiniband": infiniband(),
    "infiniband in three tiers": infiniband(
        {"core": {"model": "QM9700"}, "nodes_per_group": 4, "groups_per_pod": 2}, "gpu[01-16]", 2
    ),
    "another maker's NICs": edited(
        example("designs/mi300x-thor-2.yaml"), {"nodes.gpu.hosts": "gpu[01-02]"}
    ),
    "published": example("designs/gaudi-3.yaml"),
}


class Discovery:
    def __init__(self, workspace, spec=RAILS):
        self.original = workspace.plan(spec)
        self.facts = facts_in_use(workspace.root, self.original)
        self.devices = self.facts["devices"]
        self._draft = Workspace(workspace.folder / "draft")

    def plan(self):
        assert schema_fault(self.facts) is None
        write_files(draft(Site(self.facts), "found", {}), self._draft.folder)
        return self._draft.plan()

    @property
    def comments(self):
        lines = map(str.strip, self._draft.root.read_text().splitlines())
        return " ".join(line[2:] for line in lines if line.startswith("# "))

    @property
    def spec(self):
        return yaml.safe_load(self._draft.root.read_text())

    def without_lldp(self):
        for own in self.devices.values():
            del own["lldp"]


@pytest.fixture
def found(workspace):
    return Discovery(workspace)


@pytest.mark.parametrize("name", ESTATES)
def test_a_draft_has_the_estates_devices_cables_and_numbers(workspace, name):
    found = Discovery(workspace, ESTATES[name])
    plan, original = found.plan(), found.original
    assert plan.devices.keys() == original.devices.keys()
    assert (cables_of(plan), numbers_of(plan)) == (cables_of(original), numbers_of(original))
    assert sorted(link.speed for link in plan.links) == sorted(
        link.speed for link in original.links
    )
    assert {n: s.model.name for n, s in plan.switches.items()} == {
        n: s.model.name for n, s in original.switches.items()
    }
    assert all(device.managed for device in (*plan.switches.values(), *plan.nodes.values()))
    assert "waivers" not in found.spec


def test_like_servers_are_one_group_whatever_their_kernels_hide(found):
    for number in range(1, 5):
        system = {"cores": 112, "memory": 2015 * GIB + number * 10**8, "model": "DGXH100"}
        found.devices[f"gpu{number}"]["system"] |= system
    del found.devices["gpu4"]["cards"]["0000:10:00.0"]
    found.plan()
    whole, short, _ = found.spec["nodes"].values()
    assert whole == {
        "hosts": "gpu[1-3]",
        "model": "DGX-H100",
        "os": "ubuntu-24.04",
        "cores": 112,
        "memory": "2048GiB",
        "gpus": {"model": "H100-SXM5", "count": 8},
        "nics": {
            "net": {
                "interfaces": ["rail0", "rail1"],
                "rdma_devices": ["roce0", "roce1"],
                "model": "connectx-7",
            }
        },
    }
    assert (short["hosts"], short["gpus"]["count"]) == ("gpu4", 7)


def test_boards_are_known_by_their_pci_ids(found):
    a16, unlisted = ("10de:25b6", "14a9"), ("10de:25b6", "ffff")
    cards = [*[a16] * 4, unlisted, ("10ee:5020", "000e"), ("1a03:2000", "2000")]
    found.devices["head"]["cards"] = {
        f"0000:{bus:02}:00.0": {"id": pci, "subsystem": subsystem, "kind": "accelerator"}
        for bus, (pci, subsystem) in enumerate(cards)
    }
    found.plan()
    head = found.spec["nodes"]["head"]
    assert head["gpus"] == {"model": "A16", "count": 1}
    assert head["fpgas"] == {"model": "U50", "count": 1}
    assert "The catalog has no board 10de:25b6." in found.comments


def test_without_lldp_addresses_and_learned_macs_show_the_cables(found):
    found.without_lldp()
    for link in (link for link in found.original.links if not link.nic):
        lower, upper = (found.devices[end.device]["ports"][end.port] for end in (link.a, link.b))
        lower["next_hop_macs"] = [upper["mac"]]
    assert cables_of(found.plan()) == cables_of(found.original)


def test_unconfigured_hardware_gets_spare_pools(found):
    for own in found.devices.values():
        for topic in ("peering", "asn", "loopbacks"):
            own.pop(topic, None)
        for port in own["ports"].values():
            port.pop("addresses", None)
    plan = found.plan()
    assert [c[:4] for c in cables_of(plan)] == [c[:4] for c in cables_of(found.original)]
    assert "198.18.16.0/20 is for gpu[1-4], which lack one" in found.comments


def _shared_subnet(devices):
    devices["gpu1"]["ports"]["rail0"]["addresses"] = ["192.0.2.7/24"]


def _bond(devices):
    devices["gpu1"]["ports"]["rail0"]["master"] = "bond0"


def _mlag(devices):
    devices["net-leaf-02"]["peering"]["asn"] = devices[LEAF]["peering"]["asn"]


def _second_loopback(devices):
    devices[LEAF]["loopbacks"].append("192.0.2.9")


def _dead_host(devices):
    devices["gpu1"] = {"error": "timed out"}


@pytest.mark.parametrize(
    ("change", "comment", "hosts_left_alone"),
    [
        (_shared_subnet, "gpu1 rail0 has 192.0.2.7/24", ["gpu1"]),
        (_bond, "gpu1 rail0 is a part of bond0", ["gpu1"]),
        (_mlag, "is shared by switches", []),
        (_second_loopback, "further loopback addresses: 192.0.2.9", []),
        (_dead_host, "has an address, and its far end was not read", []),
    ],
)
def test_what_an_apply_would_readdress_is_not_managed(found, change, comment, hosts_left_alone):
    change(found.devices)
    plan = found.plan()
    assert not any(switch.managed for switch in plan.switches.values())
    assert [name for name, node in plan.nodes.items() if not node.managed] == hosts_left_alone
    assert comment in found.comments


def test_a_bgp_neighbour_outside_is_an_external_peer(found):
    found.devices[SPINE]["ports"]["swp60"] = {"addresses": ["192.0.2.0/31"], "speed": 100_000}
    found.devices[SPINE]["peering"]["peers"]["192.0.2.1"] = 64500
    plan = found.plan()
    (peer,) = plan.fabrics["net"].peers
    assert (peer.end.device_and_port, peer.asn, peer.speed) == ((SPINE, "swp60"), 64500, 100)
    assert (peer.addresses.local, plan.switches[SPINE].managed) == (0xC0000200, True)


def test_a_fault_of_the_estate_is_waived_with_its_finding(found):
    link = next(link for link in found.original.links if not link.nic)
    for name, port in (link.a.device_and_port, link.b.device_and_port):
        own = found.devices[name]
        own["lldp"]["neighbours"] = [n for n in own["lldp"]["neighbours"] if n["on"] != port]
        del own["peering"]["peers"][port]
    found.plan()
    (waiver,) = found.spec["waivers"]
    assert waiver["rule"] == "leaf-misses-spine"
    assert f"{link.a.device} has no link to {link.b.device}" in waiver["reason"]


def test_devices_keep_the_addresses_that_they_were_reached_at(found):
    given = {name: f"{name}.example.com" for name in found.devices} | {"gpu2": "192.0.2.2"}
    found.facts["devices"] = {given[name]: own for name, own in found.devices.items()}
    assert {name: device.address for name, device in found.plan().devices.items()} == given


def test_what_a_device_says_stays_a_comment(found):
    found.devices["lost"] = {"error": "no\nname: evil\x1b[0m\u2028version: 2"}
    found.devices[LEAF]["system"]["model"] = "X\nname: evil"
    assert found.plan().spec.name == "found"
    assert "no name: evil" in found.comments


def machine(number, *devices):
    uuid, mac = f"{number:08}-0000-4000-8000-000000000000", f"52:54:00:00:00:{number:02}"
    size = {"vcpus": 4, "memory": 8 * GIB, "uefi": True, "devices": list(devices)}
    return size | {"uuid": uuid, "mac": mac, "bridge": "br0", "vlan": 20}


def test_vms_become_desktops_with_their_gpus_and_identities(found):
    host = found.devices["head"]
    host["system"] |= {"cores": 32, "memory": 256 * GIB}
    card = {"id": "10de:26b5", "subsystem": "0000", "kind": "accelerator"}
    host["cards"] = {"0000:41:00.0": card, "0000:81:00.0": card}
    machines = {
        "cad1": machine(1, "NVIDIA L40-4Q"),
        "cad2": machine(2, "NVIDIA L40-4Q"),
        "render": machine(3, "0000:81:00.0", "0000:81:00.1"),
        "kiosk": machine(4),
        "router": machine(5, "0000:05:00.2"),
        "My VM": machine(6),
    }
    host["hypervisor"] = {"kind": "kvm", "machines": machines}
    plan = found.plan()
    assert {d.name: (d.host, d.mac, d.uuid) for d in plan.desktops} == {
        name: ("head", machines[name]["mac"], machines[name]["uuid"])
        for name in ("cad1", "cad2", "render", "kiosk")
    }
    assert found.spec["vgpu_profiles"] == {
        "l40-4q": {"mode": "vgpu", "type": "L40-4Q"},
        "l40": {"mode": "passthrough", "gpu": "L40"},
    }
    assert found.spec["desktop_pools"]["cad"]["network"] == {"bridge": "br0", "vlan": 20}
    assert "router of head is left out" in found.comments
    assert "My VM of head needs a plain" in found.comments


def test_queues_split_groups_along_their_nodes(found):
    queues = {
        "gpu_long": {"nodes": "gpu[1-4,9]", "others": ["MaxTime=7-00:00:00"]},
        "debug": {"nodes": "gpu4", "priority": 5, "others": []},
        "default": {"nodes": "gpu1,gpu[2-4]", "others": []},
    }
    found.devices["head"]["controller"] = {"kind": "slurm", "queues": queues}
    planned = found.plan().queues
    assert {name: (list(q.hosts), q.spec.priority) for name, q in planned.items()} == {
        "gpu_long": (["gpu1", "gpu2", "gpu3", "gpu4"], None),
        "debug": (["gpu4"], 5),
    }
    for words in ("gpu9, not read", "MaxTime=7-00:00:00", "The queue default is left out"):
        assert words in found.comments


@pytest.mark.parametrize(
    ("others", "routed", "pool"),
    [
        ([], [], "10.1.1.0/24"),
        (["10.1.1.200"], [], "10.1.1.0/25"),
        (["10.2.0.1"], ["10.1.0.0/16", "10.0.0.0/8"], "10.1.0.0/16"),
    ],
)
def test_a_pool_takes_in_nothing_that_serves_something_else(others, routed, pool):
    own = [IPv4Address("10.1.1.0"), IPv4Address("10.1.1.1")]
    in_use = {*own, *map(IPv4Address, others)}
    assert pool_around(own, in_use, map(IPv4Network, routed)) == [IPv4Network(pool)]


def discover(*arguments):
    return CliRunner().invoke(app, ["discover", *map(str, arguments)], catch_exceptions=False)


def test_the_command_writes_a_draft_and_overwrites_nothing(found, workspace):
    facts, out = workspace.write(json.dumps(found.facts), "facts.json"), workspace.folder / "a/b"
    done = discover("--facts", facts, "--out", out, "--user", "ops")
    assert (done.exit_code, "from 11 of 11 devices" in done.output) == (0, True)
    assert Workspace(out).plan().nodes["head"].access.user == "ops"
    (out / "hetero-iac.yaml").unlink()
    (out / "pins.yaml").unlink()
    (out / "net-cables.csv").write_text("mine")
    with pytest.raises(UsageError, match=r"net-cables\.csv exists already"):
        discover("--facts", facts, "--out", out)
    assert [path.read_text() for path in out.iterdir()] == ["mine"]


def test_no_answer_is_no_draft(workspace):
    facts = workspace.write('{"version": 1, "devices": {"n1": {"error": "refused"}}}', "f.json")
    done = discover("--facts", facts, "--out", workspace.folder)
    assert (done.exit_code, workspace.root.exists()) == (1, False)
    assert "n1 was not read: refused" in done.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give one of --hosts and --facts"),
        (["--hosts", "gpu[4-1]"], "runs backwards"),
        (["--facts", "f.json", "--user", "a b"], "is not a user name"),
        (["--facts", "f.json", "--name", "a b"], "is not a valid name"),
    ],
)
def test_bad_options_are_refused_before_anything_is_read(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        discover("--out", tmp_path / "draft", *options)
    assert not (tmp_path / "draft").exists()


@pytest.mark.parametrize(
    ("build", "release"),
    [("SONiC.202311.0-1a2b", "202311"), ("4.1.0-Enterprise", "202012"), ("20220531.10", "none")],
)
def test_an_update_accepts_the_drafted_version_of_sonic(workspace, tmp_path, build, release):
    found = Discovery(workspace, ESTATES["numbered"])
    for name in found.original.switches:
        found.devices[name]["system"]["release"] = build
    version = found.plan().switches[LEAF].version
    files = {"/etc/sonic/sonic_version.yml": f"build_version: '{build}'\nrelease: '{release}'\n"}
    assert SwitchVersion("sonic", version).differences(fake_device(tmp_path, {}, files)) == ""
