"""Switches in maintenance, and the traffic that a drain cannot take off them."""

from collections import defaultdict
from collections.abc import Iterator

from hetero_iac.diagnostics import Severity, counted, listed
from hetero_iac.plan.fabric.host_routes import address_lost_with_leaf, has_active_leaf
from hetero_iac.plan.fabric.outage import Outage, leaves_held_up
from hetero_iac.plan.fabric.outside import destinations_lost_with
from hetero_iac.plan.model import Plan, Role, Switch
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.rule import Finding, rule
from hetero_iac.spec.estate import State
from hetero_iac.values.names import folded_names, natural_order
from hetero_iac.values.network import address_text

_MAX_ADDRESSES_SHOWN = 32


@rule(Severity.WARNING)
def every_spine_drained(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """All the working spines above a leaf are in maintenance, or all the cores above those are.

    Why it matters: a drain only makes a path the last resort. With no other left, traffic still
    crosses the drained switches, and stops when they are taken down.

    Fix: give `state: maintenance` to only some of them at a time.
    """
    drained = _drained(plan)
    outage = Outage(plan, topology)
    for fabric in dict.fromkeys(switch.fabric for switch in drained):
        for switches, leaves in leaves_held_up(outage, fabric).items():
            last = plan.switches[max(switches, key=natural_order)]
            tier = listed(
                sorted({plan.switches[name].role for name in switches}, reverse=True), "or"
            )
            below = counted(len(leaves), "leaf", "leaves")
            yield Finding(
                last.pins["state"],
                f"no {tier} is left to take the traffic of {below}, "
                f"so it still crosses {listed(sorted(switches, key=natural_order))}",
                "keep one of them active until the others are back",
            )


@rule(Severity.WARNING)
def drained_leaf_has_hosts(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A leaf in maintenance has hosts, whose addresses on it no drain can move.

    Why it matters: each NIC has an address of its own, which only its leaf announces. Traffic to it
    still crosses that leaf, and stops when the leaf is taken down, even if the host has other NICs.

    Fix: stop the work that uses those addresses before you take the leaf down. A host with
    `redundancy` keeps its own address, as long as it has another leaf.
    """
    outage = Outage(plan, topology)
    for leaf in (switch for switch in _drained(plan) if switch.role is Role.LEAF):
        addresses = {
            link.nic.host_and_interface: address_text(address)
            for link in plan.links_of(leaf.name)
            if link.nic and outage.works(link) and (address := address_lost_with_leaf(plan, link))
        }
        if not addresses:
            continue
        hosts = sorted({host for host, _ in addresses}, key=natural_order)
        nics = sorted(addresses, key=lambda nic: natural_order(" ".join(nic)))
        shown = (f"{host} {interface} {addresses[host, interface]}" for host, interface in nics)
        notes = [f"addresses: {listed(shown, most=_MAX_ADDRESSES_SHOWN)}"]
        if cut_off := [host for host in hosts if not has_active_leaf(plan, host, leaf.fabric)]:
            notes.append(f"with no other way into {leaf.fabric}: {folded_names(cut_off)}")
        yield Finding(
            leaf.pins["state"],
            f"{leaf.name} is drained, but {counted(len(addresses), 'address', 'addresses')} "
            f"of {folded_names(hosts)} will go down with it",
            "stop the work that uses them before you take the leaf down",
            tuple(notes),
        )


@rule(Severity.WARNING)
def last_border_drained(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A switch in maintenance has the only external peer that leads to a prefix.

    Why it matters: that traffic still crosses the switch, and stops when it is taken down.

    Fix: first add an `external` peer for the prefix on another switch. A peer serves only its own
    tenant, so each tenant needs a second one.
    """
    for switch in _drained(plan):
        by_tenant = defaultdict(list)
        for destination in destinations_lost_with(plan, switch):
            by_tenant[destination.tenant].append(destination.text)
        for tenant, destinations in by_tenant.items():
            whose = f" of the tenant {tenant}" if tenant else ""
            yield Finding(
                switch.pins["state"],
                f"{switch.name} is drained, but {listed(destinations)}{whose} will go down with it",
                "first add an `external` peer for that on another switch",
            )


def _drained(plan: Plan) -> list[Switch]:
    """Only BGP drains a switch, so InfiniBand has none."""
    return [
        switch
        for switch in plan.switches.values()
        if switch.state is State.MAINTENANCE and plan.fabrics[switch.fabric].routed
    ]
