"""The management subnet and its switches."""

from collections.abc import Iterator
from ipaddress import IPv4Network

from hetero_iac.catalog import platform
from hetero_iac.catalog.features import SwitchFeature
from hetero_iac.diagnostics import Origin, Severity, counted, listed
from hetero_iac.plan.model import Plan
from hetero_iac.plan.shortfalls_management import ManagementSubnetFull, TooFewManagementPorts
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.rule import Finding, rule
from hetero_iac.values.network import address_text, span_of


@rule(Severity.ERROR)
def management_subnet_full(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The management subnet has too few addresses for every device and every node's BMC.

    Why it matters: a device without an address cannot be reached or configured.

    Fix: widen `management.subnet`. A shorter prefix that holds the present one renumbers nothing.
    """
    for short in plan.shortfalls_of(ManagementSubnetFull):
        message = f"the subnet is too small for {counted(short.wanted, 'address', 'addresses')}"
        yield Finding(short.origin, message, f"use a /{32 - (short.wanted + 1).bit_length()}")


@rule(Severity.ERROR)
def management_subnet_overlaps(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The management subnet overlaps a network, or a prefix that hosts route into a fabric.

    Why it matters: hosts would send management traffic the wrong way, and the update would lose its
    connection to them.

    Fix: change `management.subnet`, or the pool or network that it overlaps.
    """
    if not plan.management:
        return
    others: list[tuple[IPv4Network, str, Origin]] = [
        (prefix, f"which hosts route into {name}", fabric.origin)
        for name, fabric in plan.fabrics.items()
        for prefix in fabric.routes
    ]
    others += [
        (network.subnet, f"the subnet of {name}", ("networks", name, "subnet"))
        for name, network in plan.spec.networks.items()
    ]
    subnet = plan.management.spec.subnet
    for prefix, whose, origin in others:
        if subnet.overlaps(prefix):
            message = f"{subnet} overlaps {prefix}, {whose}"
            yield Finding(("management", "subnet"), message, "keep them apart", related=origin)


@rule(Severity.ERROR)
def management_address_taken(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """An `address` or `bmc_address` is pinned to the management subnet's gateway, its first or last
    address, or that of another device or BMC.

    Why it matters: the device could not be reached there, and might cut off the address's owner.

    Fix: pin a free address, or remove the pin. Only the management server may be the gateway
    itself.
    """
    if not plan.management:
        return
    spec = plan.management.spec
    span = span_of(spec.subnet)
    of_the_site = {span[0]: "the subnet", span[-1]: "its broadcasts", spec.gateway: "the gateway"}
    holders = {address_text(address): name for address, name in of_the_site.items() if address}
    for device in plan.all_devices.values():
        routes = device.name == spec.server and holders.get(device.address) == "the gateway"
        if "address" in device.pins and device.address in holders and not routes:
            message = f"{device.address} is the address of {holders[device.address]}"
            yield Finding(device.pins["address"], message, "choose another")
    holders |= {device.address: name for name, device in plan.all_devices.items()}
    for name, device in plan.devices.items():
        if device.bmc_address and "bmc_address" in device.pins:
            if holder := holders.get(device.bmc_address):
                message = f"{device.bmc_address} is the address of {holder}"
                yield Finding(device.pins["bmc_address"], message, "choose another")
            holders[device.bmc_address] = f"{name}'s BMC"


@rule(Severity.ERROR)
def too_few_management_ports(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The management switches lack a 1G port for some device or BMC.

    Why it matters: what has no port cannot be cabled to the out-of-band network. Each switch keeps
    up to four of its 1G ports for the management ports of further switches.

    Fix: under `management.switches`, raise or leave out `count` and `names`, lower
    `reserved_ports`, or choose a `model` with 1G ports, such as the SN2201.
    """
    for short in plan.shortfalls_of(TooFewManagementPorts):
        if not short.ports_each:
            hint = "choose a model such as the SN2201"
            yield Finding((*short.origin, "model"), "this model has no 1G ports to spare", hint)
            continue
        switches = counted(short.switches, "switch has", "switches have")
        yield Finding(
            short.origin,
            f"{short.wanted:,} ports are needed, and {switches} {short.ports_each} each",
            "leave out `count` and `names`, raise them, or reserve fewer ports",
        )


@rule(Severity.ERROR)
def management_switch_unsuitable(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The management switches have no `os`, have one that their model does not run or that cannot
    take their settings, or are given `extra`.

    Why it matters: they could not be configured. The tool sets only their name, their ports and one
    VLAN.

    Fix: give `management.switches` an `os` that its `model` runs. Make further settings on the
    switches themselves, where updates leave them alone.
    """
    if not plan.management or not (tier := plan.management.spec.switches):
        return
    from hetero_iac.render.management.switches import backend  # other specs start sooner

    for switch in plan.management.switches.values():
        model, at = switch.model, switch.origin
        if tier.os != switch.os:
            message = f"the {model.name} does not run {tier.os}" if tier.os else "it needs `os`"
            yield Finding((*at, "os"), message, f"use {listed(model.os, 'or')}")
        elif SwitchFeature.MANAGEMENT_SWITCH in platform(switch.os).features and switch.contacted:
            yield from (Finding(*refusal) for refusal in backend(switch.os).refusals(switch))
        if tier.extra:
            hint = "set it on the switches themselves, where updates leave it alone"
            yield Finding((*at, "extra"), "management switches take no `extra`", hint)
