"""Sections of specs in shapes that invite quadratic or exponential work, at any size."""

from typing import Any

Sections = dict[str, Any]

_SERVER = {"cores": 64, "memory": "512GiB", "gpus": {"model": "L40S", "count": 4}}
_POOL = {"nodes": "vdi", "vcpus": 2, "memory": "4GiB", "image": "/base.qcow2", "workload": "medium"}
_POOL |= {"network": {"bridge": "br0"}}


def _hosts(count: int, **keys: Any) -> Sections:
    return _SERVER | {"hosts": f"h[00001-{max(2, count):05}]"} | keys


def _groups_of_two_models(count: int, usual: Sections, odd: Sections) -> Sections:
    """Each group has three hosts of the usual model, one of the odd one, and a spare among them."""
    group = {"model": "usual", "hypervisor": {"spare_hosts": 1}}
    return {
        "catalog": {"servers": {"usual": _SERVER | usual, "odd": _SERVER | odd}},
        "nodes": {f"g{n}": group | {"hosts": f"h{n}-[1-4]"} for n in range(count)},
        "devices": {f"h{n}-4": {"model": "odd"} for n in range(count)},
    }


def mixed_spares(groups: int) -> Sections:
    sections = _groups_of_two_models(groups, {"cores": 32}, {"cores": 64})
    pool = _POOL | {"nodes": list(sections["nodes"]), "count": 20 * groups}
    return sections | {"desktop_pools": {"p": pool}}


def lopsided_spares(groups: int) -> Sections:
    """One model has more cores and the other more memory, and two pools need nearly all of both."""
    usual, odd = {"cores": 8, "memory": "136GiB"}, {"cores": 16, "memory": "72GiB"}
    sections = _groups_of_two_models(groups, usual, odd)
    pool = _POOL | {"nodes": list(sections["nodes"]), "workload": "light"}
    return sections | {
        "desktop_pools": {
            "cores": pool | {"count": 8 * groups, "vcpus": 8, "memory": "4GiB"},
            "memory": pool | {"count": 8 * groups, "vcpus": 2, "memory": "32GiB"},
        }
    }


def persistent_desktops(count: int) -> Sections:
    hypervisor = {"storage": {"path": "/srv/vdi", "shared": True}}
    return {
        "nodes": {"vdi": _hosts(count // 50, hypervisor=hypervisor)},
        "desktop_pools": {"p": _POOL | {"count": count, "persistent": True}},
    }


def pools(count: int, *, for_each_host: int = 10) -> Sections:
    return {
        "nodes": {"vdi": _hosts(count // for_each_host, hypervisor={})},
        "desktop_pools": {f"p{n}": _POOL | {"count": 2} for n in range(count)},
    }


def pools_too_big(count: int) -> Sections:
    return pools(count, for_each_host=100)


def queues(count: int) -> Sections:
    windows = {"day": "08:00-20:00", "night": "20:00-08:00"}
    queue = {"scheduler": "s", "guarantee": {"gpu": 1}, "limit": {"gpu": 4}}
    return {
        "nodes": {"gpu": _hosts(count)},
        "schedulers": {"s": {"kind": "volcano", "nodes": "gpu", "windows": windows}},
        "queues": {f"q{n}": queue for n in range(count)},
    }


def workloads(count: int) -> Sections:
    job = {"engine": "job", "image": "trainer", "command": "train", "each": {"gpu": 1}}
    return queues(count) | {"workloads": {f"w{n}": job | {"queue": f"q{n}"} for n in range(count)}}
