"""What `discover` would read of an applied plan, and what its draft must keep of that plan."""

from hetero_iac.catalog import nic_platform
from hetero_iac.values.network import address_text
from tests.support.healthy import healthy_facts


def cables_of(plan):
    return sorted(
        (*link.a.device_and_port, *link.b.device_and_port, link.a_address, link.b_address)
        for link in plan.links
    )


def numbers_of(plan):
    return {name: (s.role, s.asn, s.loopback) for name, s in plan.switches.items()}


def facts_in_use(root, plan):
    """Healthy facts, with the addresses, sessions and models that `verify` has no need of."""
    facts = healthy_facts(root, plan, render_all=False)
    devices = facts["devices"]
    for name in devices.keys() & plan.switches.keys():
        switch, own = plan.switches[name], devices[name]
        own["system"] |= {"model": f"M{switch.model.name}-F", "release": switch.version or ""}
        own["loopbacks"] = [address_text(switch.loopback)]
        own["peering"] = {"asn": switch.asn, "peers": {}}
    for name in devices.keys() & plan.dpus.keys():
        devices[name]["ports"]["pf0hpf"] = {}
    for link in plan.links:
        _add_link(plan, devices, link)
    for own in devices.values():
        for subnet in own.get("subnets", {}).values():
            for guid, switch in subnet.items():
                name = list(plan.switches)[int(guid[2:], 16)]
                switch["description"] = f"MF0;{name}:M{plan.switches[name].model.name}/U1"
    return facts


def _add_link(plan, devices, link):
    lower = link.nic.host_and_interface if link.nic else link.a.device_and_port
    if link.nic and link.nic.host in devices:
        host = devices[link.nic.host]
        layer = "ethernet" if plan.fabrics[link.fabric].routed else "infiniband"
        for adapter in host["rdma"].values():
            if adapter["interface"] == link.nic.interface:
                adapter["link_layer"] = layer
        card = host["cards"][host["ports"][link.nic.interface]["pci"]]
        if dpu := plan.dpus.get(link.a.device):
            card["id"] = dpu.model.pci
        elif pci := nic_platform(link.nic.model).pci:
            card["id"] = pci[0]
        elif link.speed > 400:
            card["id"] = "15b3:1023"
    ends = (lower, link.a_address), (link.b.device_and_port, link.b_address)
    for ((name, port), address), ((far, _), far_address) in (ends, ends[::-1]):
        if address and name in devices:
            devices[name]["ports"][port]["addresses"] = [f"{address_text(address)}/31"]
        if "peering" in devices.get(name, {}) and far in plan.switches:
            neighbour = address_text(far_address) if far_address else port
            devices[name]["peering"]["peers"][neighbour] = plan.switches[far].asn
