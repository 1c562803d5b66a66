"""Each rule fires on a small edit of a valid spec, at the value to change."""

import pytest

from hetero_iac.rules.rule import RULES
from tests.rules.compute_cases import COMPUTE_CASES
from tests.rules.desktop_cases import DESKTOP_CASES, LOCKED_DESKTOP_CASES
from tests.rules.dpu_cases import DPU_CASES
from tests.support.specs import BROWNFIELD, BROWNFIELD_CABLES, LAB, fabric, infiniband
from tests.support.workspace import edited

F, C = "fabrics.f", "fabrics.compute"
POOL, CLASSES = "desktop_pools.office", f"{F}.traffic_classes"
ROCE = {"dscp": 26, "priority": 3, "ecn": {"min": "150KB", "max": "3MB"}}
CORE = {"model": "SN3700", "os": "frr"}

SMALL = fabric(2, spine__count=2)
QOS = edited(
    SMALL, {CLASSES: {"roce": ROCE, "storage": {"dscp": 18, "priority": 2, "share": "20%"}}}
)
DGX = edited(
    fabric(4, model="SN5600", speed="400G"),
    {
        "nodes.g": {
            "hosts": "n[1-4]",
            "model": "DGX-H100",
            "nics": {"f": {"count": 8}},
            "racks": "r1",
        },
        "racks.r1": {"units": 48, "power": "45kW"},
    },
)
EDGE = {"switch": "f-leaf-01", "port": "swp32", "asn": 65000, "address": "192.0.2.0/31"}
PEERED = edited(SMALL, {f"{F}.leaf.reserved_ports": 1, f"{F}.external.edge": EDGE})
IB = infiniband(2)
EAPI = {"api": "eapi", "user": "ops", "password": {"env": "PASSWORD"}}
OVER_EAPI = fabric(2, nodes_per_group=2, leaf={"model": "7060DX5-64S", "os": "eos", "access": EAPI})
TWO_FABRICS = edited(
    SMALL,
    {
        "fabrics.s": edited(
            SMALL["fabrics"]["f"],
            {"addresses": {"loopbacks": "198.18.16.0/24", "hosts": "198.18.32.0/24"}},
        ),
        "nodes.g.nics.s": {"interfaces": "st[0-1]"},
        "nodes.g.gpus.model": "L40S",
        "nodes.g.nccl": "s",
    },
)


def shared_cage(second_speed):
    """Two hosts on the halves of one cage of a Tomahawk."""
    cables = [
        {"a_device": "n1", "a_port": "eth0", "b_device": "leaf1", "b_port": "Ethernet0"},
        {"a_device": "m1", "a_port": "eth0", "b_device": "leaf1", "b_port": "Ethernet4"},
    ]
    cables[1]["speed"] = second_speed
    leaf = {"model": "7060DX5-64S", "os": "sonic", "names": "leaf1"}
    return edited(
        fabric(1, 1, transport="ethernet", spine=None, leaf=leaf, cables=cables),
        {"nodes.old": {"hosts": "m1", "nics": {"f": {"interfaces": "eth0"}}}},
    )


# The rule; a spec on which it is quiet; the edit; and the path that it then points at.
CASES = [
    ("eapi-cannot-log-in", OVER_EAPI, {f"{F}.leaf.access.password": None}, f"{F}.leaf.access"),
    ("eapi-cannot-log-in", OVER_EAPI, {"access.jump": "bastion"}, f"{F}.leaf.access"),
    ("eapi-cannot-log-in", OVER_EAPI, {"nodes.g.access.api": "eapi"}, "nodes.g.access"),
    ("platform-cannot-express", OVER_EAPI, {f"{F}.leaf.os": "sonic"}, f"{F}.leaf.access.api"),
    (
        "shared-subnet-prefix",
        edited(
            IB,
            {
                "fabrics.s": IB["fabrics"]["f"],
                "nodes.g.nics.s.interfaces": "ib9",
                "nodes.g.nccl": "f",
            },
        ),
        {f"fabrics.{name}.subnet_prefix": "0xfe80000000000009" for name in "fs"},
        "fabrics.s.subnet_prefix",
    ),
    (
        "switch-without-rack",
        edited(
            SMALL,
            {
                "nodes.g.racks": "r1",
                "devices.f-leaf-0[1-2].rack": "r1",
                "devices.f-spine-0[1-2].rack": "r1",
            },
        ),
        {"devices.f-spine-0[1-2]": None},
        F,
    ),
    *(
        (
            "pool-overlaps-container-network",
            spec,
            {f"{at}.addresses.hosts": pool},
            f"{at}.addresses.hosts",
        )
        for spec, at, pool in ((SMALL, F, "172.17.0.0/24"), (LAB, C, "10.96.0.0/24"))
    ),
    (
        "lane-speeds-differ-in-cage",
        shared_cage("200G"),
        {f"{F}.cables.1.speed": "40G"},
        f"{F}.cables.1.b_port",
    ),
    (
        "nic-cannot-express",
        LAB,
        {"nodes.train.nics.compute.model": "generic"},
        "fabrics.compute.transport",
    ),
    ("nccl-fabric-unclear", TWO_FABRICS, {"nodes.g.nccl": None}, "nodes.g.nics"),
    (
        "external-prefix-in-pool",
        PEERED,
        {f"{F}.external.edge.prefixes": "198.19.4.0/24"},
        f"{F}.external.edge.prefixes",
    ),
    (
        "management-address-in-fabric",
        SMALL,
        {"devices.n1.address": "198.19.0.3"},
        "devices.n1.address",
    ),
    (
        "port-failed",
        SMALL,
        {"devices.f-leaf-01.failed_ports": "swp1"},
        "devices.f-leaf-01.failed_ports",
    ),
    ("fec-too-weak", SMALL, {f"{F}.fec": "off"}, f"{F}.fec"),
    (
        "ecn-above-buffer",
        QOS,
        {f"{CLASSES}.roce.ecn": {"min": "40MB", "max": "50MB"}},
        f"{CLASSES}.roce.ecn.min",
    ),
    *(
        (
            "extra-collides",
            edited(SMALL, {f"{F}.leaf.os": os, f"{F}.leaf.version": "5.15"}),
            {f"{F}.leaf.extra": extra},
            f"{F}.leaf.extra",
        )
        for os, extra in (
            ("cumulus", "nv set vrf default router bgp autonomous-system 65000"),
            ("cumulus", "nv set interface swp1 vrf red"),
            ("cumulus", "nv set interface swp2 bridge domain br_default"),
            ("cumulus", "nv set interface bond1 bond member swp1"),
            ("sonic", {"VLAN_MEMBER": {"Vlan10|Ethernet0": {"tagging_mode": "untagged"}}}),
            ("frr", "interface swp1\n shutdown"),
        )
    ),
    ("unknown-name", LAB, {"queues.training.scheduler": "bacth"}, "queues.training.scheduler"),
    ("unknown-name", LAB, {"devices.gpu9.serial": "x"}, "devices.gpu9"),
    (
        "unknown-name",
        LAB,
        {"dpus.guard.security.allow": [{"from": "trian"}]},
        "dpus.guard.security.allow.0.from",
    ),
    ("unknown-model", LAB, {f"{C}.leaf.model": "SN370"}, f"{C}.leaf.model"),
    ("unknown-model", LAB, {"nodes.train.gpus.model": "L40X"}, "nodes.train.gpus.model"),
    ("duplicate-name", LAB, {"nodes.vdi.hosts": "GPU1"}, "nodes.vdi.hosts"),
    ("duplicate-name", SMALL, {f"{F}.spine.names": ["n1", "s2"]}, f"{F}.spine"),
    ("reserved-name", LAB, {"nodes.vdi.hosts": "all"}, "nodes.vdi.hosts"),
    ("misplaced-pin", LAB, {"devices.gpu1.asn": 65000}, "devices.gpu1.asn"),
    (
        "duplicate-management-address",
        LAB,
        {"devices.gpu[1-2].address": "192.0.2.1"},
        "devices.gpu[1-2].address",
    ),
    (
        "device-failed",
        LAB,
        {"devices.compute-spine-01.state": "failed"},
        "devices.compute-spine-01.state",
    ),
    ("invalid-rename", SMALL, {"renamed_from": "test"}, "renamed_from"),
    ("invalid-rename", SMALL, {f"{F}.renamed_from": "f"}, f"{F}.renamed_from"),
    ("invalid-rename", SMALL, {"devices.n1.renamed_from": "n2"}, "devices.n1.renamed_from"),
    (
        "invalid-rename",
        edited(SMALL, {"nodes.g.nics.f.dpu": "d", "dpus.d.model": "B3220"}),
        {"devices.n1.renamed_from": "n2-dpu"},
        "devices.n1.renamed_from",
    ),
    ("invalid-rename", SMALL, {"devices.n1.renamed_from": "m[1-2]"}, "devices.n1.renamed_from"),
    (
        "invalid-rename",
        SMALL,
        {"devices.n1.renamed_from": "m", "devices.n2.renamed_from": "m"},
        "devices.n2.renamed_from",
    ),
    (
        "every-spine-drained",
        SMALL,
        {"devices.f-spine-0[1-2].state": "maintenance"},
        "devices.f-spine-0[1-2].state",
    ),
    (
        "drained-leaf-has-hosts",
        SMALL,
        {"devices.f-leaf-01.state": "maintenance"},
        "devices.f-leaf-01.state",
    ),
    ("too-few-nics", DGX, {"nodes.g.nics.f.count": 9}, "nodes.g.nics.f.count"),
    ("too-few-racks", DGX, {"nodes.g.per_rack": 3}, "nodes.g.racks"),
    ("rack-units-exceeded", DGX, {"racks.r1.units": 31}, "nodes.g.racks"),
    (
        "rack-power-exceeded",
        DGX,
        {"racks.r1.power": "40kW", "nodes.g.per_rack": 4},
        "nodes.g.per_rack",
    ),
    ("rack-load-unknown", SMALL, {"racks.r1.power": "9kW", "nodes.g.racks": "r1"}, "nodes.g.racks"),
    ("not-a-hypervisor", LAB, {f"{POOL}.nodes": ["vdi", "train"]}, f"{POOL}.nodes.1"),
    ("hypervisor-size-unknown", LAB, {"nodes.vdi.memory": None}, "nodes.vdi"),
    (
        "desktops-do-not-fit",
        edited(LAB, {f"{POOL}.count": 32}),
        {f"{POOL}.count": 33},
        f"{POOL}.count",
    ),
    (
        "desktops-do-not-fit",
        edited(LAB, {f"{POOL}.memory": "14GiB"}),
        {f"{POOL}.memory": "15GiB"},
        f"{POOL}.count",
    ),
    (
        "desktop-pin-does-not-fit",
        LAB,
        {"desktops.office-001.host": "gpu1"},
        "desktops.office-001.host",
    ),
    (
        "duplicate-desktop-identity",
        LAB,
        {f"desktops.office-00{n}.mac": "52:54:00:00:00:01" for n in "12"},
        "desktops.office-002.mac",
    ),
    (
        "node-has-two-owners",
        LAB,
        {"schedulers.batch.nodes": ["train", "vdi"]},
        "schedulers.batch.nodes.1",
    ),
    (
        "resource-not-advertised",
        LAB,
        {"nodes.train.gpus.model": "MI300X"},
        "queues.training.guarantee.gpu",
    ),
    (
        "guarantee-above-limit",
        LAB,
        {"queues.training.limit.gpu": 1},
        "queues.training.guarantee.gpu",
    ),
    (
        "guarantees-exceed-hardware",
        LAB,
        {"queues.more": {"scheduler": "batch", "guarantee": {"gpu": 7}}},
        "queues.more.guarantee.gpu",
    ),
    (
        "guarantee-unchecked",
        LAB,
        {"nodes.train.cores": None, "queues.training.guarantee.cpu": 1},
        "queues.training.guarantee.cpu",
    ),
    ("limit-above-hardware", LAB, {"queues.training.limit.gpu": 9}, "queues.training.limit.gpu"),
    ("speed-not-supported", SMALL, {f"{F}.uplink_speed": "400G"}, f"{F}.uplink_speed"),
    ("speed-not-supported", DGX, {f"{F}.speed": "800G"}, "nodes.g.nics.f"),
    ("leaf-too-small", SMALL, {f"{F}.nodes_per_group": 17}, f"{F}.nodes_per_group"),
    (
        "pod-too-large",
        fabric(2, core=CORE, groups_per_pod=8),
        {f"{F}.groups_per_pod": 9},
        f"{F}.groups_per_pod",
    ),
    ("fabric-too-large", SMALL, {"nodes.g.hosts": "n[1-33]"}, f"{F}.spine.count"),
    (
        "fabric-too-large",
        fabric(2, grow_to={"nodes": 256}),
        {f"{F}.grow_to.nodes": 257},
        f"{F}.grow_to.nodes",
    ),
    ("wrong-switch-count", SMALL, {f"{F}.leaf.count": 3}, f"{F}.leaf.count"),
    ("wrong-switch-count", fabric(2, core=CORE), {f"{F}.core.count": 3}, f"{F}.core.count"),
    ("out-of-ports", SMALL, {"devices.f-leaf-01.model": "SN2201"}, "devices.f-leaf-01.model"),
    ("no-such-port", SMALL, {f"{F}.leaf.reserved_ports": "swp33"}, f"{F}.leaf.reserved_ports"),
    (
        "external-port-not-reserved",
        PEERED,
        {f"{F}.external.edge.port": "swp9"},
        f"{F}.external.edge.port",
    ),
    (
        "port-used-twice",
        PEERED,
        {f"{F}.external.other": EDGE | {"address": None}},
        f"{F}.external.other.port",
    ),
    ("lane-mismatch", SMALL, {"nodes.g.nics.f.lanes": 2}, "nodes.g.nics.f"),
    (
        "cable-too-long",
        SMALL,
        {f"{F}.cable_media.uplinks": "dac", f"{F}.cable_length.uplinks": "7m"},
        f"{F}.cable_length.uplinks",
    ),
    ("cable-too-long", SMALL, {f"{F}.cable_length.hosts": "11km"}, f"{F}.cable_length.hosts"),
    ("pool-too-small", SMALL, {f"{F}.addresses.hosts": None}, f"{F}.addresses"),
    ("pool-too-small", SMALL, {f"{F}.asns": "65000-65001"}, f"{F}.asns"),
    (
        "pool-too-small",
        fabric(2, addresses__hosts="198.19.0.0/24"),
        {f"{F}.grow_to.nodes": 65},
        f"{F}.addresses.hosts",
    ),
    ("pools-overlap", SMALL, {f"{F}.addresses.hosts": "198.18.8.0/24"}, f"{F}.addresses.hosts"),
    (
        "duplicate-address",
        SMALL,
        {"devices.f-leaf-0[1-2].loopback": "192.0.2.1"},
        "devices.f-leaf-0[1-2].loopback",
    ),
    (
        "duplicate-asn",
        SMALL,
        {"devices.f-leaf-01.asn": 65000, "devices.f-spine-0[1-2].asn": 65000},
        "devices.f-spine-0[1-2].asn",
    ),
    ("duplicate-asn", PEERED, {"devices.f-leaf-01.asn": 65000}, f"{F}.external.edge.asn"),
    ("nodes-cannot-reach-each-other", SMALL, {f"{F}.spine": None}, f"{F}.leaf"),
    ("single-point-of-failure", SMALL, {f"{F}.spine.count": 1}, f"{F}.spine.count"),
    ("single-point-of-failure", SMALL, {f"{F}.rails": 1}, "nodes.g.nics.f"),
    ("mtu-mismatch", SMALL, {"devices.f-spine-01.mtu": 1500}, "devices.f-spine-01.mtu"),
    ("mtu-mismatch", SMALL, {"devices.f-spine-01.mtu": 9100}, "devices.f-spine-01.mtu"),
    ("mtu-mismatch", SMALL, {"devices.n1.mtu": 1500}, "devices.n1.mtu"),
    ("roce-class-missing", QOS, {f"{CLASSES}.roce": None}, CLASSES),
    ("roce-class-lossy", QOS, {f"{CLASSES}.roce.lossless": False}, f"{CLASSES}.roce.lossless"),
    ("lossless-without-ecn", QOS, {f"{CLASSES}.storage.lossless": True}, f"{CLASSES}.storage"),
    (
        "lossless-on-lossy-fabric",
        QOS,
        {f"{F}.transport": "ethernet", f"{CLASSES}.roce.lossless": True},
        f"{CLASSES}.roce.lossless",
    ),
    ("traffic-classes-collide", QOS, {f"{CLASSES}.storage.dscp": 26}, f"{CLASSES}.storage.dscp"),
    (
        "traffic-classes-collide",
        QOS,
        {f"{CLASSES}.storage.priority": 6},
        f"{CLASSES}.storage.priority",
    ),
    ("shares-exceed-link", QOS, {f"{CLASSES}.roce.share": "81%"}, f"{CLASSES}.roce.share"),
    (
        "strict-class-with-share",
        QOS,
        {f"{CLASSES}.storage.strict": True},
        f"{CLASSES}.storage.share",
    ),
    (
        "pfc-headroom-exceeds-buffer",
        SMALL,
        {f"{F}.cable_length.uplinks": "3km"},
        f"{F}.cable_length.uplinks",
    ),
    ("model-does-not-suit-transport", SMALL, {f"{F}.spine.model": "QM8700"}, f"{F}.spine.model"),
    ("os-not-supported", SMALL, {f"{F}.leaf.os": "eos"}, f"{F}.leaf.os"),
    ("os-not-supported", SMALL, {f"{F}.leaf.os": None}, f"{F}.leaf"),
    ("setting-does-not-apply", IB, {f"{F}.peering": "numbered"}, f"{F}.peering"),
    ("platform-cannot-express", SMALL, {f"{F}.adaptive_routing": True}, f"{F}.adaptive_routing"),
    ("extra-collides", SMALL, {f"{F}.leaf.extra": "hostname other"}, f"{F}.leaf.extra"),
    *(
        (
            "secret-in-extra",
            edited(SMALL, {f"{F}.leaf.os": os, f"{F}.leaf.extra": snippet("${env:KEY}")}),
            {f"{F}.leaf.extra": snippet("Hunter2xyz")},
            f"{F}.leaf.extra",
        )
        for os, snippet in (
            ("frr", lambda secret: f"enable password {secret}"),
            ("sonic", lambda secret: {"TACPLUS": {"global": {"passkey": secret}}}),
        )
    ),
    ("frr-has-no-qos", fabric(2, transport="ethernet"), {f"{F}.transport": "roce"}, f"{F}.leaf.os"),
    (
        "subnet-manager-not-on-fabric",
        IB,
        {f"{F}.subnet_managers": ["n1", "n3"]},
        f"{F}.subnet_managers.1",
    ),
    ("no-subnet-manager", IB, {f"{F}.subnet_managers": None}, F),
    (
        "duplicate-partition-key",
        IB,
        {f"{F}.partitions": {"a": {"pkey": "0x10"}, "b": {"pkey": 16}}},
        f"{F}.partitions.b.pkey",
    ),
]

# Here the quiet spec is locked first.
TWO_HOSTS = edited(LAB, {"nodes.vdi.hosts": "vdi[1-2]"})
LOCKED_CASES = [
    ("possible-rename", SMALL, {"nodes.g.hosts": "n1, other"}, "nodes.g.hosts"),
    ("locked-must-move", SMALL, {f"{F}.rails": 1}, F),
    ("locked-must-move", SMALL, {f"{F}.leaf.reserved_ports": ["swp1"]}, F),
    ("locked-must-move", SMALL, {f"{F}.addresses.hosts": "198.18.64.0/24"}, f"{F}.addresses.hosts"),
    ("locked-must-move", TWO_HOSTS, {"nodes.vdi.hosts": "vdi1"}, POOL),
    (
        "persistent-desktop-cannot-move",
        edited(TWO_HOSTS, {f"{POOL}.persistent": True}),
        {"nodes.vdi.hosts": "vdi1"},
        POOL,
    ),
    (
        "duplicate-address",
        SMALL,
        {"devices.f-leaf-01.loopback": "198.19.0.2"},
        "devices.f-leaf-01.loopback",
    ),
    ("duplicate-asn", SMALL, {"devices.f-leaf-01.asn": 4200000001}, "devices.f-leaf-01.asn"),
]

SN4600 = {f"{C}.leaf.model": "SN4600", f"{C}.speed": "50G"}
THREE_TIERS = {
    f"{C}.core": {"names": "core1", "model": "SN3700", "os": "frr"},
    f"{C}.oversubscription": "4:1",
}
# The rule; edits to the brownfield spec and to its cable list; and the line that it points at.
CABLE_CASES = [
    ("nic-in-wrong-group", {}, {"ens2np0,leaf2,swp2": "ens2np0,leaf4,swp3"}, 13),
    ("speed-mismatch", {}, {"b_address": "b_address,speed", "0.4/31": "0.4/31,100G"}, 12),
    ("port-whole-and-split", {}, {"leaf1,swp2,": "leaf1,swp1s0,"}, 12),
    ("unknown-key", {}, {"a_address": "a_adress"}, 1),
    ("unknown-key", {}, {"b_address": "B IP"}, 1),
    ("unknown-name", {}, {"gpu2,ens1np0,leaf1": "gpu2,ens1np0,leaf9"}, 12),
    ("no-such-port", {}, {"leaf1,swp2,": "leaf1,swp33,"}, 12),
    ("no-such-port", {}, {"gpu2,ens1np0": "gpu2,eth0"}, 12),
    ("port-used-twice", {}, {"leaf1,swp2,": "leaf1,swp1,"}, 12),
    ("port-whole-and-split", {f"{C}.speed": "100G"}, {"leaf1,swp2,": "leaf1,swp1s1,"}, 12),
    ("speed-not-supported", {}, {"leaf1,swp2,": "leaf1,swp2s0,"}, 12),
    ("split-not-possible", SN4600, {"leaf1,swp1,": "leaf1,swp1s3,"}, 10),
    (
        "reserved-port-cabled",
        {f"{C}.leaf.reserved_ports": ["swp9"]},
        {"leaf1,swp2,": "leaf1,swp9,"},
        12,
    ),
    ("lane-mismatch", {f"{C}.leaf.model": "SN5600"}, {"leaf2,swp31,": "leaf2,swp31s3,"}, 4),
    ("cable-between-wrong-tiers", {}, {"leaf1,swp2,": "spine1,swp9,"}, 12),
    ("nic-not-cabled", {}, {"gpu2,ens2np0,leaf2,swp2,198.19.0.7/31,198.19.0.6/31": ""}, 12),
    (
        "nic-on-wrong-rail",
        {},
        {"gpu2,ens1np0": "gpu2,X", "gpu2,ens2np0": "gpu2,ens1np0", "gpu2,X": "gpu2,ens2np0"},
        12,
    ),
    ("leaf-misses-spine", {}, {"leaf3,swp32,spine2,swp3,,": ""}, 6),
    ("unequal-uplinks", {}, {"0.14/31\n": "0.14/31\nleaf1,swp30,spine1,swp9,,"}, 18),
    ("oversubscribed", {}, {"leaf3,swp32,spine2,swp3,,": ""}, 6),
    ("spine-misses-core", THREE_TIERS, {"0.14/31\n": "0.14/31\nspine1,swp32,core1,swp1,,"}, None),
    (
        "nodes-cannot-reach-each-other",
        {},
        {"leaf1,swp31,spine1,swp1,,": "", "leaf2,swp32,spine2,swp2,,": ""},
        3,
    ),
    ("link-ends-in-different-subnets", {}, {"198.19.0.4/31": "198.19.0.40/31"}, 12),
    ("duplicate-address", {}, {"0.5/31,198.19.0.4": "0.1/31,198.19.0.0"}, 12),
]


def findings(workspace, rule, spec=None):
    return [each for each in workspace.check(spec).diagnostics if each.rule == rule]


def cables_with(replacements):
    text = BROWNFIELD_CABLES
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def named(cases):
    return [pytest.param(*case, id=case[0]) for case in cases]


@pytest.mark.parametrize(
    ("rule", "quiet", "edit", "path"), named(CASES + DESKTOP_CASES + COMPUTE_CASES + DPU_CASES)
)
def test_rule(workspace, rule, quiet, edit, path):
    assert not workspace.errors(quiet)
    assert not findings(workspace, rule)
    assert path in [each.path for each in findings(workspace, rule, edited(quiet, edit))]


def builds_with_waivers(workspace, spec):
    rules = sorted({each.rule for each in workspace.errors(spec)})
    waivers = [{"rule": rule, "reason": "accepted"} for rule in rules]
    return "plan.json" in workspace.build(spec | {"waivers": waivers})


def waivable_errors(cases):
    errors = {name for name, rule in RULES.items() if rule.waivable and rule.severity == "error"}
    return named(case for case in cases if case[0] in errors)


@pytest.mark.parametrize(
    ("rule", "quiet", "edit", "path"),
    waivable_errors(CASES + DESKTOP_CASES + COMPUTE_CASES + DPU_CASES),
)
def test_a_waived_error_leaves_a_plan_that_builds(workspace, rule, quiet, edit, path):
    assert builds_with_waivers(workspace, edited(quiet, edit))


@pytest.mark.parametrize(("rule", "edit", "replacements", "line"), waivable_errors(CABLE_CASES))
def test_a_waived_cable_list_builds(workspace, rule, edit, replacements, line):
    workspace.write(cables_with(replacements), "cables.csv")
    assert builds_with_waivers(workspace, edited(BROWNFIELD, edit))


@pytest.mark.parametrize(
    ("rule", "quiet", "edit", "path"), named(LOCKED_CASES + LOCKED_DESKTOP_CASES)
)
def test_rule_against_a_lock(workspace, rule, quiet, edit, path):
    assert not findings(workspace, rule, edited(quiet, edit))
    workspace.lock(quiet)
    assert [each.path for each in findings(workspace, rule, edited(quiet, edit))] == [path]


@pytest.mark.parametrize(("rule", "edit", "replacements", "line"), named(CABLE_CASES))
def test_rule_on_a_cable_list(workspace, rule, edit, replacements, line):
    cables = workspace.write(BROWNFIELD_CABLES, "cables.csv")
    assert workspace.check(BROWNFIELD).diagnostics == []
    cables.write_text(cables_with(replacements))
    first, *_ = findings(workspace, rule, edited(BROWNFIELD, edit))
    assert (first.line if first.file == str(cables) else None) == line


@pytest.mark.slow
def test_too_many_lids(workspace):
    assert not findings(workspace, "too-many-lids", infiniband(5000, core=True))
    assert findings(workspace, "too-many-lids", infiniband(6000, core=True))


def test_every_rule_has_a_case_and_an_explanation():
    tested = {case[0] for case in CASES + LOCKED_CASES + CABLE_CASES}
    tested |= {case[0] for case in DESKTOP_CASES + LOCKED_DESKTOP_CASES + COMPUTE_CASES}
    tested |= {case[0] for case in DPU_CASES} | {"too-many-lids", "spare-hosts-unproven"}
    tested |= {"distro-cannot-express"}  # in tests/platforms, since Debian has every feature
    assert tested - {"unknown-key"} == {name for name, rule in RULES.items() if rule.check.__doc__}


def test_an_unverified_figure_only_warns(workspace):
    trays = edited(
        DGX, {"nodes.g.model": "GB200-tray", "nodes.g.nics.f.count": 4, "racks.r1.power": "9kW"}
    )
    assert [each.severity for each in findings(workspace, "rack-power-exceeded", trays)] == [
        "warning"
    ]
    stated = edited(trays, {"nodes.g.power": "6.7kW"})
    assert [each.severity for each in findings(workspace, "rack-power-exceeded", stated)] == [
        "error"
    ]


def test_like_findings_at_one_place_are_folded(workspace):
    (finding,) = findings(workspace, "speed-not-supported", edited(DGX, {f"{F}.speed": "800G"}))
    assert finding.notes == ("and 31 more like it",)


def test_a_failed_device_says_what_is_lost(workspace):
    spec = edited(LAB, {"devices.compute-leaf-0[1-2].state": "failed"})
    assert findings(workspace, "device-failed", spec)[0].notes == (
        "2 nodes lose links",
        "cut off: gpu1 and gpu2",
    )


def test_a_misspelt_row_is_not_buried_under_its_consequences(workspace):
    workspace.write(BROWNFIELD_CABLES.replace("leaf2,swp32", "laef2,swp32"), "cables.csv")
    assert [(each.rule, each.line) for each in workspace.check(BROWNFIELD).diagnostics] == [
        ("unknown-name", 5)
    ]


def test_a_cable_listed_from_both_ends_is_called_that(workspace):
    workspace.write(BROWNFIELD_CABLES + "spine1,swp1,leaf1,swp31,,", "cables.csv")
    (finding,) = findings(workspace, "port-used-twice", BROWNFIELD)
    assert (finding.message, finding.line, finding.related.line) == (
        "this cable is listed already",
        18,
        2,
    )
