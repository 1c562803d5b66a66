"""SNAP: the card connects to the portals, and shows its host a local NVMe disk."""

from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.mlx5 import RoceDefaults
from hetero_iac.device.steps.network import MacAddress
from hetero_iac.device.steps.snap import SnapDisk, SnapMultipath, SnapPath
from hetero_iac.plan.dpus.nvme_paths import storage_class, working_paths_of
from hetero_iac.plan.fabric.qos import type_of_service
from hetero_iac.plan.model import Link, Plan
from hetero_iac.plan.model.dpus import ROCE_PORT, Profile
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.nodes.ports import source_routing
from hetero_iac.spec.dpus.storage import NvmeOf, NvmeTransport
from hetero_iac.values.network import address_text


class Steering(NamedTuple):
    """What the bridge needs to tell SNAP's traffic from the host's."""

    port: str
    mac: str
    portals: list[str]
    requests: str
    answers: str
    marking: str


def add_snap_port(steps: StepList, plan: Plan, profile: Profile, link: Link) -> Steering:
    """A /31 has no address to spare, so the card's own function shares the host's."""
    nvme, port = profile.spec.storage.nvme_of, ArmPort.of(link)
    assert nvme and link.nic and link.addresses
    paths = working_paths_of(plan, profile, link.nic.host)
    portals = [address_text(path.portal.address) for path in paths if path.link == link]
    mac = (b"\x02\x00" + link.addresses.local.to_bytes(4)).hex(":")
    heading = f"{port.own}: SNAP's way to the portals"
    routing = source_routing(
        port.own, port.number, plan.mtu_of(link.nic), portals, *link.addresses.texts
    )
    steps.add(Section.SOFTWARE, heading, MacAddress(port.own, mac), *routing)
    source = address_text(link.addresses.local)
    for portal in portals:
        snap_path = SnapPath(
            nvme.nqn, nvme.transport.value, portal, nvme.port, source, _selector(nvme)
        )
        steps.add(Section.STORAGE, "SNAP's paths to the portals", snap_path)
    requests = answers = f"udp,tp_dst={ROCE_PORT}"
    chosen, marking = storage_class(plan.fabrics[link.fabric], nvme), ""
    if nvme.transport is NvmeTransport.TCP:
        requests, answers = f"tcp,tp_dst={nvme.port}", f"tcp,tp_src={nvme.port}"
        marking = f"set_field:{chosen.dscp}->ip_dscp," if chosen else ""
    elif chosen:
        # A target answers in the class that the connection was opened in.
        steps.add(Section.HARDWARE, "SNAP's class", RoceDefaults(port.own, type_of_service(chosen)))
    return Steering(port.own_representor, mac, portals, requests, answers, marking)


def add_snap_disk(steps: StepList, profile: Profile) -> None:
    nvme = profile.spec.storage.nvme_of
    assert nvme
    disk = SnapDisk(str(uuid5(NAMESPACE_URL, nvme.nqn)))
    multipath = SnapMultipath(_selector(nvme))
    steps.add(Section.STORAGE, "The disk that SNAP shows the host", disk, multipath)


def _selector(nvme: NvmeOf) -> str:
    return nvme.multipath.replace("-", "_")
