"""What a host does with its cards: virtual functions, NVMe connections and encryption."""

from functools import lru_cache
from typing import Any

from hetero_iac.plan.dpus.nvme_paths import storage_class, working_paths_of
from hetero_iac.plan.fabric.qos import type_of_service
from hetero_iac.plan.model import Link, Node, Plan
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.boot import BootScript, Section
from hetero_iac.render.device import Rendered
from hetero_iac.render.dpus.cards import host_cards, links_in_nic_mode
from hetero_iac.render.formats import digest, fill
from hetero_iac.render.nodes.ports import add_port_health
from hetero_iac.values.network import address_text, link_span, prefixes_of

_CONNECTIONS = "etc/swanctl/conf.d/hetero-iac.conf"


def add_offloads(rendered: Rendered, plan: Plan, node: Node) -> None:
    boot, encrypted = rendered.boot, []
    assert boot
    rendered.own.update(host_cards(plan, node))
    for _, link in links_in_nic_mode(plan, node):
        if plan.fabrics[link.fabric].routed:
            add_port_health(boot, plan, link)
    for profile in plan.profiles_of(node):
        spec = profile.spec
        if spec.security.tls:
            boot.add(Section.HARDWARE, "Kernel TLS offload", "module", "tls")
        for link in plan.links_behind(profile.name, node.name):
            assert link.nic
            if spec.network.vfs:
                words = ("virtual_functions", link.nic.interface, spec.network.vfs)
                boot.add(Section.HARDWARE, "Virtual functions", *words)
            if spec.security.tls and link.a_address is not None:
                boot.add(Section.HARDWARE, "Kernel TLS offload", "tls_offload", link.nic.interface)
            if spec.security.ipsec and link.a_address is not None:
                encrypted.append(_encrypted_port(profile, link))
        if spec.storage.nvme_of and not spec.storage.snap:
            _add_initiator(boot, plan, profile, node)
    if encrypted:
        rendered.own[_CONNECTIONS] = text = fill("swanctl.conf", ports=encrypted)
        boot.add(Section.SETUP, "IPsec", "packages", "", "charon-systemd", "strongswan-swanctl")
        boot.add(Section.HARDWARE, "IPsec", "service", "strongswan")
        boot.add(Section.HARDWARE, "IPsec", "ipsec", digest(text))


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


def _add_initiator(boot: BootScript, plan: Plan, profile: Profile, node: Node) -> None:
    nvme, heading = profile.spec.storage.nvme_of, "NVMe over Fabrics"
    assert nvme
    boot.add(Section.SETUP, heading, "packages", "", "nvme-cli")
    boot.add(Section.STORAGE, heading, "module", f"nvme_{nvme.transport}")
    boot.add(Section.STORAGE, heading, "native_multipath")
    for link, portal in working_paths_of(plan, profile, node.name):
        assert link.a_address is not None
        ends = (address_text(portal.address), nvme.port, address_text(link.a_address))
        chosen = storage_class(plan.fabrics[link.fabric], nvme)
        marking = [type_of_service(chosen)] if chosen else []
        boot.add(Section.STORAGE, heading, "nvme_path", nvme.nqn, nvme.transport, *ends, *marking)
    boot.add(Section.STORAGE, heading, "path_policy", nvme.nqn, nvme.multipath)
