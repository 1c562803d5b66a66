"""Cases for the rules about DPUs, in the format of test_rules.py."""

from tests.support.specs import LAB, NQN, SHA, STORED, fabric, infiniband
from tests.support.workspace import edited

G, NVME = "dpus.guard", "dpus.d.storage.nvme_of"
ALLOW, D_ALLOW = f"{G}.security.allow", "dpus.d.security.allow"
ROCE = {"protocol": "udp", "port": 4791}
SUPERNIC = edited(STORED, {"dpus.d.model": "B3140H"})
SMALL_CARD = edited(LAB, {f"{G}.memory": "16GiB", f"{G}.hugepages": "10GiB"})
IMAGED = edited(LAB, {f"{G}.image": {"path": "/srv/a.bfb", "sha256": SHA, "generation": 3}})
PEER = {"switch": "f-leaf-01", "port": "swp32", "asn": 64999, "prefixes": "203.0.113.0/24"}
BEHIND_A_PEER = edited(
    STORED,
    {
        "fabrics.f.leaf.reserved_ports": "swp32",
        "fabrics.f.external.san": PEER,
        NVME: {"nqn": NQN, "portals": ["203.0.113.7"]},
    },
)
GUARDED_TARGET = edited(
    STORED,
    {
        "nodes.store.nics.f.dpu": "t",
        "dpus.t": {"model": "B3220", "security": {"allow": {"from": "g", **ROCE}}},
    },
)
ENCRYPTED = edited(
    STORED,
    {
        "nodes.g.gpus.model": "L40S",
        "dpus.d.security.ipsec.key.env": "KEY",
        D_ALLOW: [
            {"from": "store", **ROCE},
            {"from": "g", "protocol": "esp"},
            {"from": "g", "protocol": "udp", "port": 500},
        ],
    },
)
ENTRIES = ENCRYPTED["dpus"]["d"]["security"]["allow"]
SNAP = edited(STORED, {f"{NVME}.initiator": "snap", "nodes.g.gpus.model": "L40S"})
IPSEC = {"dpus.d.security.ipsec.key.env": "KEY"}
ON_INFINIBAND = edited(
    infiniband(2), {"dpus.d.model": "B3140H", "nodes.g.nics.f": {"count": 2, "dpu": "d"}}
)
TWO_CARDS = {"interfaces": "eth[0-3]", "dpu": "d", "dpu_name": "{host}-d{n}"}
MANY_GPUS = edited(fabric(32, 4), {"nodes.g.gpus": {"model": "L40S", "count": 8}})

DPU_CASES = [
    (
        "adaptive-routing-needs-nics",
        edited(
            fabric(2, model="SN5600", adaptive_routing=True),
            {
                f"fabrics.f.{tier}.{key}": value
                for tier in ("leaf", "spine")
                for key, value in (("os", "cumulus"), ("version", "5.15"))
            }
            | {
                "nodes.g.nics.f.dpu": "d",
                "dpus.d": {"model": "B3220", "firmware": {"roce_adaptive_routing_en": True}},
            },
        ),
        {"dpus.d.firmware": None},
        "fabrics.f.adaptive_routing",
    ),
    (
        "ipsec-behind-a-dpu",
        edited(STORED, IPSEC | {"dpus.d.mode": "nic"}),
        {"dpus.d.mode": "dpu"},
        "dpus.d.security.ipsec",
    ),
    (
        "dpu-name-needed",
        LAB,
        {"nodes.secure.nics.compute.interfaces": "r[0-3]"},
        "nodes.secure.nics.compute.dpu",
    ),
    ("arm-feature-in-nic-mode", LAB, {f"{G}.mode": "nic"}, ALLOW),
    ("arm-feature-in-nic-mode", SUPERNIC, {f"{NVME}.initiator": "snap"}, f"{NVME}.initiator"),
    (
        "dpu-on-infiniband",
        infiniband(2),
        {"dpus.d.model": "B3240", "nodes.g.nics.f": {"count": 2, "dpu": "d"}},
        "nodes.g.nics.f.dpu",
    ),
    ("speed-not-supported", STORED, {"dpus.d.model": "BlueField-2"}, "nodes.g.nics.f"),
    ("hugepages-starve-the-card", SMALL_CARD, {f"{G}.hugepages": "12GB"}, f"{G}.hugepages"),
    (
        "card-without-crypto",
        edited(LAB, {f"{G}.security.tls": True}),
        {f"{G}.crypto": False},
        f"{G}.security.tls",
    ),
    (
        "card-without-crypto",
        ENCRYPTED,
        {"catalog.dpus.plain": {"extends": "B3220", "crypto": False}, "dpus.d.model": "plain"},
        "dpus.d.security.ipsec",
    ),
    ("image-cannot-be-installed", IMAGED, {f"{G}.image.generation": 2}, f"{G}.image.generation"),
    ("image-cannot-be-installed", IMAGED, {"devices.gpu3.managed": False}, f"{G}.image"),
    (
        "firmware-setting-conflicts",
        edited(LAB, {f"{G}.firmware.NUM_OF_VFS": 8}),
        {f"{G}.network.vfs": 4},
        f"{G}.firmware.NUM_OF_VFS",
    ),
    (
        "firmware-setting-conflicts",
        LAB,
        {f"{G}.firmware.CNP_DSCP_P1": 4},
        f"{G}.firmware.CNP_DSCP_P1",
    ),
    *(
        ("card-too-small", LAB, {"devices.gpu3-dpu.model": model}, "devices.gpu3-dpu.model")
        for model in ("B3140L", "BlueField-2")
    ),
    ("snap-cannot-work", SNAP, {"dpus.d.hugepages": "1GiB"}, "dpus.d.hugepages"),
    ("snap-cannot-work", SNAP, {f"{NVME}.targets": "g"}, f"{NVME}.initiator"),
    ("snap-cannot-work", SNAP, {"nodes.g.nics.f": TWO_CARDS}, f"{NVME}.initiator"),
    *(
        ("traffic-stays-unencrypted", quiet, edit, "dpus.d.security.ipsec")
        for quiet, edit in [
            (ON_INFINIBAND, IPSEC),
            (ENCRYPTED, {"devices.n1.managed": False}),
            (edited(SNAP, IPSEC), {f"{NVME}.targets": "g"}),
        ]
    ),
    *(
        ("dpu-setting-has-no-effect", quiet, {f"dpus.d.{key}": value}, f"dpus.d.{key}")
        for quiet, key, value in [
            (STORED, "network.rate_limit", "400G"),
            (STORED, "alerts.offloaded_flows", 200_000),
            (STORED, "alerts.temperature", 120),
            (ON_INFINIBAND, "network.dcqcn", {"rpg_gd": 11}),
            (ON_INFINIBAND, "security.tls", True),
            (edited(SNAP, {"nodes.g.managed": False}), "network.vfs", 2),
        ]
    ),
    ("dpu-setting-has-no-effect", LAB, {ALLOW: [{"from": "vdi"}]}, f"{ALLOW}.0.from"),
    ("library-not-an-offload", LAB, {f"{G}.storage.compression": True}, f"{G}.storage.compression"),
    ("no-path-to-portal", STORED, {"nodes.store.nics": None}, f"{NVME}.targets"),
    ("no-path-to-portal", BEHIND_A_PEER, {f"{NVME}.portals": "192.0.2.7"}, f"{NVME}.portals"),
    ("storage-cannot-be-served", STORED, {"fabrics.f.transport": "ethernet"}, NVME),
    (
        "storage-class-is-lossy",
        STORED,
        {
            "fabrics.f.traffic_classes": {
                "roce": {"dscp": 26, "priority": 3},
                "storage": {"dscp": 18, "priority": 2},
            }
        },
        "fabrics.f.traffic_classes.storage",
    ),
    ("policy-blocks-own-traffic", LAB, {ALLOW: {"from": "secure", "protocol": "tcp"}}, ALLOW),
    ("policy-blocks-own-traffic", STORED, {D_ALLOW: {"from": "g"}}, D_ALLOW),
    (
        "policy-blocks-own-traffic",
        GUARDED_TARGET,
        {f"{NVME}.transport": "tcp"},
        "dpus.t.security.allow",
    ),
    ("policy-blocks-own-traffic", ENCRYPTED, {D_ALLOW: ENTRIES[:2]}, D_ALLOW),
    ("policy-blocks-own-traffic", ENCRYPTED, {D_ALLOW: ENTRIES[::2]}, D_ALLOW),
    ("policy-splits-queue", LAB, {ALLOW: {"from": "secure"}}, ALLOW),
    ("little-bandwidth-per-gpu", MANY_GPUS, {"nodes.g.gpus.count": 9}, "nodes.g.nics.f"),
    (
        "training-fabric-oversubscribed",
        MANY_GPUS,
        {"fabrics.f.oversubscription": "3:1"},
        "fabrics.f.oversubscription",
    ),
    ("large-roce-without-dpus", MANY_GPUS, {"nodes.g.hosts": "n[1-33]"}, "fabrics.f.transport"),
]
