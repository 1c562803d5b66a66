"""SNAP: the card connects to the portals, and shows its host a local NVMe disk."""

from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from hetero_iac.plan.dpus.nvme_paths import storage_class, working_paths_of
from hetero_iac.plan.fabric.qos import type_of_service
from hetero_iac.plan.model import Link, Plan
from hetero_iac.plan.model.dpus import ROCE_PORT, Profile
from hetero_iac.render.boot import BootScript, Section
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.nodes.ports import add_source_routing
from hetero_iac.spec.dpus.storage import NvmeTransport
from hetero_iac.values.network import address_text


class Steering(NamedTuple):
    """What the bridge needs to tell SNAP's traffic from the host's."""

    port: str
    mac: str
    portals: list[str]
    requests: str
    answers: str
    marking: str


def add_snap_port(boot: BootScript, plan: Plan, profile: Profile, link: Link) -> Steering:
    """A /31 has no address to spare, so the card's own function shares the host's."""
    nvme, port = profile.spec.storage.nvme_of, ArmPort.of(link)
    assert nvme and link.nic and link.a_address is not None
    paths = working_paths_of(plan, profile, link.nic.host)
    portals = [address_text(path.portal.address) for path in paths if path.link == link]
    mac = (b"\x02\x00" + link.a_address.to_bytes(4)).hex(":")
    heading = f"{port.own}: SNAP's way to the portals"
    boot.add(Section.SOFTWARE, heading, "hardware_address", port.own, mac)
    add_source_routing(boot, heading, port.own, port.number, link, plan.mtu_of(link.nic), portals)
    source = address_text(link.a_address)
    for portal in portals:
        words = ("snap_path", nvme.nqn, nvme.transport, portal, nvme.port, source)
        boot.add(Section.STORAGE, "SNAP's paths to the portals", *words)
    requests = answers = f"udp,tp_dst={ROCE_PORT}"
    chosen, marking = storage_class(plan.fabrics[link.fabric], nvme), ""
    if nvme.transport is NvmeTransport.TCP:
        requests, answers = f"tcp,tp_dst={nvme.port}", f"tcp,tp_src={nvme.port}"
        marking = f"set_field:{chosen.dscp}->ip_dscp," if chosen else ""
    elif chosen:
        # A target answers in the class that the connection was opened in.
        boot.add(Section.HARDWARE, "SNAP's class", "roce_tos", port.own, type_of_service(chosen))
    return Steering(port.own_representor, mac, portals, requests, answers, marking)


def add_snap_disk(boot: BootScript, profile: Profile) -> None:
    nvme = profile.spec.storage.nvme_of
    assert nvme
    policy, identity = nvme.multipath.replace("-", "_"), uuid5(NAMESPACE_URL, nvme.nqn)
    boot.add(Section.STORAGE, "The disk that SNAP shows the host", "snap_disk", policy, identity)
