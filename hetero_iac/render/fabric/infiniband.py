"""OpenSM, on each InfiniBand fabric's subnet managers."""

from collections import Counter, defaultdict

from hetero_iac.plan.model import Node, Plan, PlannedFabric, Role
from hetero_iac.render.boot import Section
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import Files, as_json, fill, static
from hetero_iac.spec.estate import State

_HIGHEST_PRIORITY = 15
_LAUNCHER = "etc/hetero-iac/opensm.sh"


def add_subnet_managers(rendered: Rendered, plan: Plan, node: Node) -> None:
    """One OpenSM for each fabric that the node manages."""
    networks = [
        network
        for _, network in sorted(plan.fabrics.items())
        if node.name in network.spec.subnet_managers
    ]
    if not networks:
        return
    assert rendered.boot
    managers = []
    for network in networks:
        name = f"hetero-opensm-{network.name}"
        folder = "etc/opensm" if len(networks) == 1 else f"etc/opensm/{network.name}"
        rendered.own.update(_files(node, network, name, folder))
        # Started by the boot script, whose journal stops it when the node is no longer a manager.
        commands = (f"systemctl {verb} {name}.service" for verb in ("is-active", "start", "stop"))
        rendered.boot.add(Section.HARDWARE, "Subnet managers", "ensure", "active", *commands)
        managers.append(
            {
                "fabric": network.name,
                "name": name,
                "files": [f"/{folder}/opensm.conf", f"/{folder}/partitions.conf"],
                "fat_tree": is_fat_tree(plan, network),
            }
        )
    rendered.own[_LAUNCHER] = static("opensm.sh")
    rendered.own["etc/hetero-iac/subnet-managers.json"] = as_json(managers)


def is_fat_tree(plan: Plan, network: PlannedFabric) -> bool:
    """Whether `ftree` must accept the fabric: it wants the switches of a tier wired alike."""
    shapes = defaultdict(set)
    for switch in plan.switches_of(network.name):
        links = plan.links_of(switch.name)
        if switch.state is State.FAILED:
            return False
        up = Counter(link.b.device for link in links if link.a.device == switch.name)
        down = Counter(link.a.device for link in links if link.b.device == switch.name)
        if not down:
            return False
        below = () if switch.role is Role.LEAF else sorted(down.values())
        shapes[switch.role].add((tuple(sorted(up.values())), tuple(below)))
    return len(shapes) > 1 and all(len(alike) == 1 for alike in shapes.values())


def _files(node: Node, network: PlannedFabric, name: str, folder: str) -> Files:
    nic = next(nic for nic in node.nics if nic.fabric == network.name)
    rank = network.spec.subnet_managers.index(node.name)
    values = {"name": name, "folder": folder, "network": network}
    return {
        f"{folder}/opensm.conf": fill(
            "opensm.conf", priority=max(0, _HIGHEST_PRIORITY - rank), **values
        ),
        f"{folder}/partitions.conf": fill(
            "partitions.conf",
            partitions=[
                (key, f"{partition.pkey:#06x}", sorted(partition.members) or ["ALL_CAS"])
                for key, partition in sorted(network.spec.partitions.items())
            ],
        ),
        f"etc/systemd/system/{name}.service": fill(
            "opensm.service", launcher=_LAUNCHER, port=nic.rdma or nic.interface, **values
        ),
    }
