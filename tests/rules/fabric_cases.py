"""The fabric rules' rows of the table in test_rules.py."""

from tests.support.specs import LAB, fabric, infiniband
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
FABRIC_CASES = [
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
