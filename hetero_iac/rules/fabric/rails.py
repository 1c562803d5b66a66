"""How hosts are cabled: to which plane, rail and group."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from hetero_iac.diagnostics import Severity
from hetero_iac.plan.model import Link, Plan, Role
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.fabric.origins import cell, listed_links, port_label
from hetero_iac.rules.rule import Finding, rule


@rule(Severity.ERROR)
def nic_not_cabled(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A node has a NIC on a fabric whose cable list does not mention it.

    Why it matters: the NIC gets no switch port and no address.

    Fix: add its row to `cables`, or take the port out of the group's `nics`.
    """
    for name, node in plan.nodes.items():
        links = plan.links_of(name)
        cabled = {link.nic for link in links}
        for nic in node.nics:
            fabric = plan.fabrics.get(nic.fabric)
            if nic not in cabled and fabric and fabric.in_doubt.isdisjoint((name, nic.device)):
                rows = [link.origin for link in links if link.fabric == nic.fabric]
                yield Finding(
                    rows[-1] if rows else nic.origin,
                    f"{nic.device} {nic.port} has no cable",
                    "add its row to the cable list",
                    related=nic.origin if rows else ("fabrics", nic.fabric, "cables"),
                )


@rule(Severity.ERROR)
def cable_crosses_planes(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A cable joins two planes, or a NIC's port to another plane than its own.

    Why it matters: hosts send a plane's traffic only through their ports of that plane, so none
    would pass.

    Fix: cable it to a switch of its own plane. Check the order of the names too: a tier's `names`
    lists its switches plane by plane, and `interfaces` lists the ports NIC by NIC.
    """
    for link in listed_links(plan):
        lower = link.nic.plane if link.nic else plan.switches[link.a.device].position.plane
        if (upper := plan.switches[link.b.device].position.plane) != lower:
            yield Finding(
                cell(plan, link, link.b, "device"),
                f"{port_label(link.a)} is in plane {lower + 1}, "
                f"and {link.b.device} in plane {upper + 1}",
                f"cable it to a switch of plane {lower + 1}",
            )


@rule(Severity.WARNING)
def nvlink_domain_spans_groups(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The nodes of one NVLink domain are on several leaf groups, though one could hold them.

    Why it matters: a scheduler then finds the domain under no one group, and jobs on it cross the
    spines.

    Fix: set `nodes_per_group` to a multiple of the domain's nodes. To move cables that the lock
    holds, name the nodes in `hetero-iac lock --reallocate`.
    """
    for name, domain in plan.domains.items():
        groups: dict[str, dict[int | None, str]] = defaultdict(dict)
        for host in domain.hosts:
            fabrics = plan.nccl_fabrics(plan.nodes[host])
            first_links = {link.fabric: link for link in reversed(plan.links_of(host))}
            for link in (link for fabric, link in first_links.items() if fabric in fabrics):
                groups[link.fabric].setdefault(plan.switches[link.b.device].position.group, host)
        for fabric, first_hosts in groups.items():
            if len(first_hosts) > 1 and len(domain.hosts) <= _largest_group(plan, fabric):
                one, other, *_ = first_hosts.values()
                yield Finding(
                    ("nvlink_domains", name, "hosts"),
                    f"{one} and {other} share {name}, and not a leaf group of {fabric}",
                    f"give {fabric} a `nodes_per_group` that is a multiple of {len(domain.hosts)}",
                )


def _largest_group(plan: Plan, fabric: str) -> int:
    leaves = plan.switches_of(fabric, Role.LEAF)
    return max(len({link.nic.host for link in plan.links_of(s.name) if link.nic}) for s in leaves)


@rule(Severity.ERROR, waivable=True)
def nic_on_wrong_rail(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """In a rail-optimized fabric, a NIC is cabled to a leaf of another rail.

    Why it matters: its GPU's traffic to its peers then crosses the spines, and slows the whole
    collective.

    Fix: move the cable to the leaf that the hint names. If many are reported, check the fabric's
    `rails` and `rail_order`.
    """
    for link in listed_links(plan):
        if not link.nic:
            continue
        leaf, rail = plan.switches[link.b.device], link.nic.rail
        if (carried := leaf.position.rail) != rail:
            right = [
                other.name
                for other in plan.switches_of(link.fabric, Role.LEAF)
                if other.position == replace(leaf.position, pod=other.position.pod, rail=rail)
            ]
            yield Finding(
                cell(plan, link, link.b, "device"),
                f"{port_label(link.a)} is on rail {rail}, and {leaf.name} carries rail {carried}",
                f"cable it to {right[0]}" if right else "check the fabric's `rails`",
            )


@rule(Severity.ERROR, waivable=True)
def nic_in_wrong_group(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A NIC is on the right rail, but on a leaf of another group than the rest of its node.

    Why it matters: its traffic to the node's neighbours then crosses the spines.

    Fix: move the cable to that rail's leaf in the node's own group, and correct its row in
    `cables`.
    """
    by_node: dict[tuple[str, str, int], list[Link]] = defaultdict(list)
    for link in listed_links(plan):
        rails = plan.fabrics[link.fabric].rails
        if link.nic and rails > 1 and plan.switches[link.b.device].position.rail == link.nic.rail:
            by_node[link.nic.host, link.fabric, link.nic.plane].append(link)
    # A leaf is in the group of the first leaf of most of its nodes; the names' order breaks a tie.
    votes: dict[str, Counter[int | None]] = defaultdict(Counter)
    for links in by_node.values():
        positions = (plan.switches[link.b.device].position for link in links)
        first = min(positions, key=lambda position: position.rail or 0)
        for link in links:
            votes[link.b.device][first.group] += 1
    group_of = {
        leaf: max(
            tally, key=lambda group: (tally[group], group == plan.switches[leaf].position.group)
        )
        for leaf, tally in votes.items()
    }
    for (host, *_), links in by_node.items():
        # Between two groups with as many of its NICs, the stray is on the fuller leaf.
        by_load = sorted(links, key=lambda link: votes[link.b.device].total())
        (home, _), *_ = Counter(group_of[link.b.device] for link in by_load).most_common()
        at_home = next(link.b.device for link in by_load if group_of[link.b.device] == home)
        for link in (link for link in links if group_of[link.b.device] != home):
            message = f"{port_label(link.a)} is on {link.b.device}, "
            message += f"and the rest of {host} in the group of {at_home}"
            yield Finding(cell(plan, link, link.b, "device"), message, "keep a node in one group")


@rule(Severity.ERROR, waivable=True)
def speed_mismatch(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """The links of one node group differ in speed.

    Why it matters: a collective runs at the speed of its slowest link.

    Fix: correct the cable's `speed`, or give the other hardware a node group of its own.
    """
    by_group: dict[tuple[str, str], list[Link]] = defaultdict(list)
    for link in listed_links(plan):
        if link.nic:
            by_group[plan.nodes[link.nic.host].group, link.fabric].append(link)
    for (group, _), links in by_group.items():
        (usual, _), *_ = Counter(link.speed for link in links).most_common()
        for link in (link for link in links if link.speed != usual):
            message = (
                f"{port_label(link.a)} runs at {link.speed}G, and the rest of {group} at {usual}G"
            )
            yield Finding(
                (*link.origin, "speed"), message, "give other hardware its own node group"
            )
