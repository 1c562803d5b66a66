"""The desktop rules' rows of the table in test_rules.py."""

from tests.support.specs import BROKERED, JOIN, ON_VCENTER, PORTAL, WINDOWS, boards, desktops, whole
from tests.support.workspace import edited

P, H = "desktop_pools.p", "nodes.h.hypervisor"
A16 = desktops(boards("A16"), p=(16, "A16-4Q"))
OFFICE = desktops(boards("A16"), p=(4, "A16-1B", {"displays": {"count": 1, "resolution": "4K"}}))
SRIOV = {"mode": "sriov", "gpu": "S7150x2", "per_gpu": 8}
MXGPU = desktops(boards("S7150x2"), p=(8, SRIOV))
TWO = desktops(boards("T4"), hosts=2, p=(4, "T4-8Q"))
TURNS = desktops(boards("T4"), hosts=2, p=(2, whole("T4"), {"concurrent": 1}))
DRIVER = {"nodes.h.gpus.driver": "550.90.05"}

SIZED = edited(
    WINDOWS, {f"{P}.disk": "64GiB", f"{H}.storage.size": "128GiB", "nodes.h.hosts": "h[1-2]"}
)

LIVE = {f"{H}.migration": "live", f"{H}.storage.shared": True, f"{P}.persistent": True}
MIGRATING = edited(TWO, LIVE | DRIVER)
TWO_GROUPS = edited(MIGRATING, {"nodes.new": MIGRATING["nodes"]["h"] | {"hosts": "n1"}})
TWO_GROUPS = edited(TWO_GROUPS, {f"{P}.nodes": ["h", "new"]})
JOINED = edited(WINDOWS, {f"{P}.guest.join": JOIN, "networks.office.dns": "198.18.0.53"})

DESKTOP_CASES = [
    ("domain-out-of-reach", JOINED, {"networks.office.dns": None}, f"{P}.guest.join"),
    ("domain-out-of-reach", JOINED, {f"{P}.network": None}, f"{P}.guest.join"),
    ("restart-waits-for-apply", ON_VCENTER, {f"{P}.when_off": "restart"}, f"{P}.when_off"),
    *(
        ("broker-refuses-name", edited(BROKERED, {f"{P}.os": None, f"{P}.count": 1}), edit, P)
        for edit in (
            {f"{P}.os": "linux", f"{P}.guest.hostname": "a-very-long-one-{n}"},
            {f"{P}.guest.hostname": "a{n}-{n}"},
            {f"{P}.guest.hostname": "alone"},
        )
    ),
    ("migration-without-shared-storage", MIGRATING, {f"{H}.storage": None}, f"{H}.migration"),
    *(
        ("pool-cannot-migrate", TWO_GROUPS, edit, P)
        for edit in (
            {f"{P}.persistent": False},
            {"vgpu_profiles.p": whole("T4"), f"{P}.count": 2},
            {"vgpu_profiles.p.type": ["T4-8Q", "T4-4Q"]},
            {"nodes.new.gpus.driver": "550.127.06"},
            {"nodes.new.hypervisor.storage.path": "/srv/other"},
            {"nodes.new.hypervisor.migration": None},
        )
    ),
    *(
        ("pool-granted-to-nobody", edited(PORTAL, {key: grant}), {key: None}, f"{P}.gateway")
        for key, grant in ((f"{P}.groups", ["staff"]), ("desktops", {"p-001": {"user": "user1"}}))
    ),
    (
        "rdp-certificate-unchecked",
        edited(PORTAL, {f"{P}.rdp_certificate": "ab" * 32}),
        {f"{P}.rdp_certificate": None},
        f"{P}.gateway",
    ),
    (
        "invalid-hostname",
        edited(WINDOWS, {f"{P}.os": "linux", f"{P}.guest.hostname": "architecture-{n}"}),
        {f"{P}.guest.join": JOIN},
        f"{P}.guest.hostname",
    ),
    *(
        ("below-os-requirements", WINDOWS, {f"{P}.{key}": value}, f"{P}.{key}")
        for key, value in {
            "vcpus": 1,
            "memory": "3GiB",
            "disk": "63GiB",
            "firmware": "bios",
            "tpm": False,
            "secure_boot": False,
        }.items()
    ),
    (
        "invalid-hostname",
        edited(WINDOWS, {f"{P}.guest.hostname": "engineering-{n}"}),
        {f"{P}.guest.hostname": "architecture-{n}"},
        f"{P}.guest.hostname",
    ),
    ("invalid-hostname", WINDOWS, {f"{P}.guest.hostname": "{n}"}, f"{P}.guest.hostname"),
    ("invalid-hostname", WINDOWS, {f"{P}.count": None, f"{P}.names": "a_b"}, P),
    (
        "desktop-cannot-be-woken",
        edited(PORTAL, {f"{P}.when_off": "leave"}),
        {"devices.h1": None},
        f"{P}.gateway",
    ),
    (
        "desktop-cannot-be-woken",
        edited(PORTAL, {f"{P}.when_off": "leave"}),
        {"devices.portal1.address": "2001:db8::5"},
        f"{P}.gateway",
    ),
    ("hostnames-collide", WINDOWS, {f"{P}.count": None, f"{P}.names": "H1"}, P),
    ("pin-on-brokers-desktop", BROKERED, {"desktops.p-001.user": "user1"}, "desktops.p-001"),
    (
        "too-few-licenses",
        edited(BROKERED, {"licenses.vapps": 40, f"{P}.sessions": 20}),
        {f"{P}.sessions": 21},
        "licenses.vapps",
    ),
    (
        "too-few-gpu-slots",
        edited(A16, {"nodes.h.model": "PowerEdge-R760", "nodes.h.gpus.count": 2}),
        {"nodes.h.gpus.count": 3},
        "nodes.h.gpus",
    ),
    ("hostnames-collide", WINDOWS, {f"{P}.guest.hostname": "lab"}, f"{P}.guest.hostname"),
    (
        "subnet-too-small",
        edited(WINDOWS, {f"{P}.count": 4}),
        {f"{P}.count": 5},
        "networks.office.subnet",
    ),
    ("disks-overfill-storage", SIZED, {f"{P}.disk": "129GiB"}, f"{H}.storage.size"),
    (
        "disks-overfill-storage",
        edited(SIZED, {f"{P}.count": 4}),
        {f"{H}.storage.shared": True},
        f"{H}.storage.size",
    ),
    ("disks-overfill-storage", SIZED, {f"{P}.disk": None}, P),
    (
        "spare-host-without-disks",
        edited(TWO, {f"{P}.count": 2, f"{H}.spare_hosts": 1}),
        {f"{P}.persistent": True},
        f"{P}.persistent",
    ),
    ("desktop-larger-than-host", desktops(p=(1, None)), {f"{P}.vcpus": 65}, f"{P}.vcpus"),
    ("vgpu-does-not-fit", A16, {f"{P}.count": 17}, f"{P}.count"),
    ("vgpu-does-not-fit", TWO, {f"{H}.spare_hosts": 1}, f"{P}.count"),
    ("vgpu-does-not-fit", TURNS, {f"{P}.count": 4, f"{P}.concurrent": 3}, f"{P}.concurrent"),
    (
        "desktops-do-not-fit",
        A16,
        {f"{P}.memory": "64GiB", f"{H}.memory_overcommit": 2},
        f"{P}.count",
    ),
    (
        "desktops-held-in-place",
        TWO,
        {f"desktops.p-00{n}.host": "h1" for n in "123"},
        "desktops.p-003.host",
    ),
    ("vgpu-type-not-on-board", A16, {"vgpu_profiles.p.type": "A16-32Q"}, "vgpu_profiles.p.type"),
    ("vgpu-type-not-on-board", A16, {"vgpu_profiles.p.type": "L40S-4Q"}, "vgpu_profiles.p.type"),
    ("no-gpu-serves-pool", A16, {"vgpu_profiles.p": whole("L4")}, "vgpu_profiles.p.gpu"),
    ("no-gpu-serves-pool", MXGPU, {"vgpu_profiles.p.per_gpu": 17}, "vgpu_profiles.p.per_gpu"),
    (
        "no-gpu-serves-pool",
        MXGPU,
        {"vgpu_profiles.p.gpu": "S9000", "nodes.h.gpus.model": "S9000"},
        "vgpu_profiles.p.gpu",
    ),
    (
        "no-gpu-serves-pool",
        A16,
        {"nodes.h.gpus.model": "K2", "vgpu_profiles.p.type": "K240Q"},
        "vgpu_profiles.p.type",
    ),
    ("no-gpu-serves-pool", desktops(p=(1, None)), {f"{P}.workload": "heavy"}, f"{P}.workload"),
    (
        "graphics-on-compute-gpu",
        desktops(boards("H100-PCIe"), p=(2, "H100-1-10C")),
        {f"{P}.workload": "medium"},
        f"{P}.profile",
    ),
    (
        "graphics-on-compute-gpu",
        desktops(boards("B200"), p=(1, None)),
        {f"{P}.workload": "heavy"},
        f"{P}.workload",
    ),
    ("displays-exceed-profile", OFFICE, {f"{P}.displays.count": 2}, f"{P}.displays.count"),
    (
        "displays-exceed-profile",
        OFFICE,
        {f"{P}.displays.resolution": "8K"},
        f"{P}.displays.resolution",
    ),
    ("profile-too-weak", A16, {f"{P}.workload": "heavy"}, f"{P}.profile"),
    (
        "profile-too-weak",
        A16,
        {f"{P}.workload": "medium", "vgpu_profiles.p": {"mode": "software"}},
        f"{P}.profile",
    ),
    (
        "pool-without-network",
        edited(A16, {f"{P}.workload": "medium", f"{P}.network.bridge": "br0"}),
        {f"{P}.network": None},
        P,
    ),
    ("vgpu-count-unverified", OFFICE, {"vgpu_profiles.p.type": "A16-3B"}, f"{P}.profile"),
    (
        "too-few-licenses",
        edited(OFFICE, {"licenses": {"vPC": 1, "vWS": 3}}),
        {"licenses.vWS": 2},
        "licenses.vPC",
    ),
    (
        "too-few-licenses",
        edited(TURNS, {"licenses.vWS": 1}),
        {f"{P}.concurrent": 2},
        "licenses.vWS",
    ),
    (
        "guest-driver-too-new",
        edited(A16, DRIVER | {f"{P}.guest_driver": "553.24"}),
        {f"{P}.guest_driver": "570.124.06"},
        f"{P}.guest_driver",
    ),
    *(
        (
            "guest-driver-too-old",
            edited(A16, {"nodes.h.gpus.driver": host, f"{P}.guest_driver": oldest}),
            {f"{P}.guest_driver": too_old},
            f"{P}.guest_driver",
        )
        for host, oldest, too_old in (
            ("535.161.05", "475.14", "514.08"),
            ("550.54.10", "538.33", "525.60.13"),
            ("570.158.01", "553.24", "535.161.07"),  # a long-term guest, under a host that is not
            ("580.95.02", "535.161.07", "472.98"),
            ("580.95.02", "573.48", "550.90.07"),
        )
    ),
    (
        "profile-too-weak",
        desktops(boards("L40S"), p=(2, "L40S-12Q", {"workload": "heavy"})),
        {"vgpu_profiles.p.type": "L40S-8Q"},
        f"{P}.profile",
    ),
    (
        "profile-below-guidance",
        edited(OFFICE, {f"{P}.displays.resolution": "1920x1080"}),
        {f"{P}.displays.count": 2},
        f"{P}.displays",
    ),
    (
        "profile-below-guidance",
        desktops(boards("A16"), p=(17, "A16-1Q", {"workload": "medium"})),
        {f"{P}.profile": None},
        f"{P}.workload",
    ),
    (
        "driver-lacks-gpu",
        edited(desktops(boards("M60"), p=(2, "M60-2Q")), {"nodes.h.gpus.driver": "535.161.05"}),
        {"nodes.h.gpus.driver": "550.54.10"},
        "nodes.h.gpus.driver",
    ),
    (
        "step-left-to-you",
        desktops(boards("Flex-170"), p=(2, {"mode": "shared"})),
        {"nodes.h.gpus.model": "T4"},
        f"{P}.profile",
    ),
    (
        "step-left-to-you",
        desktops(boards("H100-SXM5", 4), p=(2, whole("H100-SXM5"))),
        {"nodes.h.gpus.count": 8},
        f"{P}.profile",
    ),
    (
        "vgpu-type-not-on-board",
        desktops(boards("RTX-PRO-6000"), p=(2, "RTX-PRO-6000-8Q")),
        {"vgpu_profiles.p.type": "RTX-PRO-6000-7Q"},
        "vgpu_profiles.p.type",
    ),
    ("mode-not-supported", A16, {f"{H}.kind": "XCP-ng"}, f"{P}.profile"),
    ("mode-not-supported", A16, {"vgpu_profiles.p": {"mode": "RemoteFX"}}, "vgpu_profiles.p.mode"),
    (
        "hypervisor-cannot-express",
        edited(A16, {f"{H}.kernel": "6.8"}),
        {f"{H}.kind": "esxi"},
        f"{H}.kernel",
    ),
    ("invalid-bridge", A16, {f"{P}.network.bridge": "VM Network"}, f"{P}.network.bridge"),
    (
        "mixed-sizes-not-possible",
        edited(A16, {f"{H}.mixed_sizes": True}),
        {"nodes.h.gpus.driver": "535.154.02"},
        f"{H}.mixed_sizes",
    ),
    (
        "mixed-sizes-not-possible",
        desktops(boards("M10"), p=(1, "M10-1B")),
        {f"{H}.mixed_sizes": True},
        f"{H}.mixed_sizes",
    ),
    (
        "functions-differ-on-host",
        MXGPU,
        {
            "vgpu_profiles.q": SRIOV | {"per_gpu": 4},
            "desktop_pools.q": MXGPU["desktop_pools"]["p"] | {"profile": "q", "count": 1},
        },
        "desktop_pools.q.profile",
    ),
]

LOCKED_DESKTOP_CASES = [
    (
        "host-not-drained",
        TWO,
        {"devices.h1.state": "maintenance", f"{P}.count": 2},
        "devices.h1.state",
    ),
    (
        "no-seat-in-service",
        edited(TURNS, {f"{P}.concurrent": 1}),
        {"devices.h1.state": "failed", f"{P}.count": 9},
        f"{P}.concurrent",
    ),
    ("seats-out-of-reach", TURNS, {f"{P}.concurrent": 2}, f"{P}.concurrent"),
]
