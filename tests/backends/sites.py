"""What a switch of each OS runs before the first push."""

import json

from tests.backends.judges.sonic import hwsku

CUMULUS = {
    "system": {"aaa": {"user": {"cumulus": {}}}, "ntp": {"server": {"site-clock": {}}}},
    "interface": {
        "eth0": {"vrf": "mgmt"},
        "swp1": {"link": {"breakout": {"4x": {}}}},
        "swp1s0": {"ipv4": {"address": {"203.0.113.1/24": {}}}},
    },
}
EOS = {
    "ntp server site-clock": {},
    "username admin privilege 15 nopassword": {},
    "interface Management1": {"vrf mgmt": {}},
    "management ssh": {"idle-timeout 15": {}},
}


def sonic(buffer_model="dynamic", cages=(0, 1, 62, 63)):
    """An SN5600 with whole cages, and the buffers that `config qos reload` gives them."""
    ports = {
        f"Ethernet{8 * n}": {
            "lanes": ",".join(str(8 * n + lane) for lane in range(8)),
            "index": str(n + 1),
            "speed": "800000",
        }
        for n in cages
    }
    queues = {"0-2": "q_lossy_profile", "3-4": "egress_lossless_profile", "5-6": "q_lossy_profile"}
    groups = {"0": "ingress_lossy_profile", "3-4": "NULL"}
    profiles = sorted({*queues.values(), groups["0"]})

    def per_port(spans):
        return {f"{port}|{n}": {"profile": name} for port in ports for n, name in spans.items()}

    return {
        "DEVICE_METADATA": {
            "localhost": {"platform": "sn5600", "hwsku": "stock", "buffer_model": buffer_model}
        },
        "NTP_SERVER": {"site-clock": {}},
        "MGMT_PORT": {"eth0": {"admin_status": "up"}},
        "PORT": ports,
        "INTERFACE": {"Ethernet0": {}, "Ethernet0|203.0.113.1/24": {}},
        "BUFFER_POOL": {"pool": {"mode": "dynamic", "type": "egress"}},
        "BUFFER_PROFILE": {name: {"pool": "pool", "size": "0"} for name in profiles},
        "BUFFER_QUEUE": per_port(queues),
        "BUFFER_PG": per_port(groups),
    }


def install_platform(device, model):
    folder = "usr/share/sonic/device/sn5600"
    device.write(f"{folder}/platform.json", (hwsku(model) / "platform.json").read_text())


def dump(config):
    return json.dumps(config, ensure_ascii=False)
