"""What a host does with its cards: virtual functions, NVMe connections and encryption."""

from functools import lru_cache
from typing import Any

from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.ipsec import IpsecConnections, IpsecKeys, IpsecPacketOffload
from hetero_iac.device.steps.network import TlsOffload, VirtualFunctions
from hetero_iac.device.steps.nvme import MultipathPolicy, NativeMultipath, NvmePath
from hetero_iac.device.steps.system import KernelModule, Service
from hetero_iac.plan.dpus.nvme_paths import storage_class, working_paths_of
from hetero_iac.plan.fabric.qos import type_of_service
from hetero_iac.plan.model import Link, Node, Plan
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.device import Rendered
from hetero_iac.render.dpus.cards import CARD_EFFECTS, add_host_cards
from hetero_iac.render.formats import digest, fill
from hetero_iac.render.nodes import distros
from hetero_iac.render.nodes.distros import Software
from hetero_iac.render.nodes.ports import add_port_health
from hetero_iac.spec.dpus import DpuMode
from hetero_iac.values.network import address_text, link_span, prefixes_of

_CONNECTIONS = "etc/swanctl/conf.d/hetero-iac.conf"


def add_offloads(rendered: Rendered, plan: Plan, node: Node) -> None:
    steps, encrypted = rendered.steps, []
    add_host_cards(steps, plan, node)
    if Section.FIRMWARE in steps.sections:
        rendered.effects |= CARD_EFFECTS
    for _, link in plan.links_in_nic_mode(node):
        if plan.fabrics[link.fabric].routed:
            add_port_health(steps, plan, link)
    for profile in plan.profiles_of(node):
        spec = profile.spec
        if spec.security.tls:
            steps.add(Section.HARDWARE, "Kernel TLS offload", KernelModule("tls"))
        for link in plan.links_behind(profile.name, node.name):
            assert link.nic
            if spec.network.vfs:
                functions = VirtualFunctions(link.nic.interface, spec.network.vfs)
                steps.add(Section.HARDWARE, "Virtual functions", functions)
            if spec.security.tls and link.a_address is not None:
                steps.add(Section.HARDWARE, "Kernel TLS offload", TlsOffload(link.nic.interface))
            if spec.security.ipsec and link.a_address is not None:
                trial = IpsecPacketOffload(link.nic.interface)
                # In NIC mode the port may first need the firmware that this host sets for it.
                if profile.mode is not DpuMode.NIC:
                    steps.add(Section.PRECONDITIONS, "IPsec", trial)
                steps.add(Section.HARDWARE, "IPsec", trial)
                encrypted.append(_encrypted_port(profile, link))
        if spec.storage.nvme_of and not spec.storage.snap:
            _add_initiator(steps, plan, profile, node)
    if encrypted:
        rendered.own[_CONNECTIONS] = text = fill("swanctl.conf", ports=encrypted)
        steps.add(
            Section.SETUP, "IPsec", distros.backend(plan, node).install([Software.STRONGSWAN])
        )
        steps.add(
            Section.HARDWARE,
            "IPsec",
            Service("strongswan"),
            IpsecConnections(digest(text)),
            IpsecKeys({port["address"]: port["peers"] for port in encrypted}),
        )


def _encrypted_port(profile: Profile, link: Link) -> dict[str, Any]:
    assert link.a_address is not None and link.b_address is not None
    return {
        "address": address_text(link.a_address),
        "leaf": address_text(link.b_address),
        "peers": _peers(profile, link.fabric),
    }


@lru_cache(maxsize=16)
def _peers(profile: Profile, fabric: str) -> list[str]:
    return [str(prefix) for prefix in prefixes_of(map(link_span, profile.addresses[fabric]))]


def _add_initiator(steps: StepList, plan: Plan, profile: Profile, node: Node) -> None:
    nvme, heading = profile.spec.storage.nvme_of, "NVMe over Fabrics"
    assert nvme
    transport = nvme.transport.value
    steps.add(Section.SETUP, heading, distros.backend(plan, node).install([Software.NVME_CLI]))
    steps.add(Section.STORAGE, heading, KernelModule(f"nvme_{transport}"), NativeMultipath())
    for link, portal in working_paths_of(plan, profile, node.name):
        assert link.a_address is not None
        chosen = storage_class(plan.fabrics[link.fabric], nvme)
        path = NvmePath(
            nvme.nqn,
            transport,
            portal=address_text(portal.address),
            port=nvme.port,
            source=address_text(link.a_address),
            type_of_service=type_of_service(chosen) if chosen else None,
        )
        steps.add(Section.STORAGE, heading, path)
    steps.add(Section.STORAGE, heading, MultipathPolicy(nvme.nqn, nvme.multipath.value))
