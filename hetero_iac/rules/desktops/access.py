"""Whether users can get to their desktops."""

from collections.abc import Iterator

from hetero_iac.diagnostics import Severity, quoted
from hetero_iac.plan.desktops.waking import has_watcher, wake_address
from hetero_iac.plan.model import Plan
from hetero_iac.plan.topology import Topology
from hetero_iac.rules.rule import Finding, rule
from hetero_iac.spec.desktops import WhenOff
from hetero_iac.values.names import folded_names, natural_order


@rule(Severity.WARNING)
def desktop_cannot_be_woken(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A gateway's desktops may be off when their users connect, and it cannot start them.

    Why it matters: those users cannot connect. The gateway sends its Wake-on-LAN packet to the IPv4
    address of a KVM host, and cannot use a name. The host knows the gateway by its IPv4 address.

    Fix: give the hosts an IPv4 `address` under `devices`, or add a `management` network. On other
    hypervisors, remove `when_off: leave`.
    """
    for name, pool in plan.pools.items():
        spec = pool.spec
        if not spec.gateway or not (spec.concurrent or spec.when_off is WhenOff.LEAVE):
            continue
        gateway = plan.spec.gateways.get(spec.gateway)
        if gateway and (sender := plan.nodes.get(gateway.host)) and ":" in sender.address:
            yield Finding(
                ("desktop_pools", name, "gateway"),
                f"{spec.gateway} cannot wake the desktops of {quoted(name)} from an IPv6 address",
                f"give {sender.name} an IPv4 `address` under `devices`",
            )
        deaf = [host for host in pool.options if not wake_address(plan.nodes[host])]
        if deaf:
            hosts = folded_names(sorted(deaf, key=natural_order))
            could = all(has_watcher(plan.nodes[host]) for host in deaf)
            yield Finding(
                ("desktop_pools", name, "gateway"),
                f"{spec.gateway} cannot wake the desktops of {quoted(name)} on {hosts}",
                "give each an IPv4 `address` under `devices`" if could else "remove `when_off`",
            )


@rule(Severity.WARNING)
def pool_granted_to_nobody(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A pool is behind a gateway, and has neither `groups` nor a desktop with a `user`.

    Why it matters: the gateway's connections are granted to no one, so no user sees a desktop.

    Fix: give the pool `groups`, or its desktops a `user` under `desktops`.
    """
    pools = plan.spec.desktop_pools.items()
    if ungranted := [name for name, pool in pools if pool.gateway and not pool.groups]:
        assigned = {desktop.pool for desktop in plan.desktops if desktop.user}
        for name in (name for name in ungranted if name not in assigned):
            yield Finding(
                ("desktop_pools", name, "gateway"),
                f"no user is granted the desktops of {quoted(name)}",
                "give the pool `groups`, or its desktops a `user` under `desktops`",
            )


@rule(Severity.WARNING)
def rdp_certificate_unchecked(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """A gateway logs its users in to desktops whose RDP certificate it cannot check.

    Why it matters: a non-persistent Windows desktop makes itself a new certificate at each start,
    so none can be trusted at first use. A machine that takes the desktop's address then gets an
    NTLM response to crack or relay, or the password itself if it is a member of the domain.

    Fix: give the image a certificate for RDP, and the pool its fingerprint as `rdp_certificate`.
    """
    for name, pool in plan.spec.desktop_pools.items():
        if pool.has_unchecked_certificate:
            yield Finding(
                ("desktop_pools", name, "gateway"),
                f"{pool.gateway} cannot tell the desktops of {quoted(name)} from impostors",
                "give the image a certificate, and the pool an `rdp_certificate`",
            )


@rule(Severity.ERROR)
def pin_on_brokers_desktop(plan: Plan, topology: Topology) -> Iterator[Finding]:
    """`desktops` pins a VM of a pool that has `provisioned_by`.

    Why it matters: the broker makes that VM, and chooses its host, identity and user, so the pin
    would be ignored.

    Fix: remove the entry from `desktops`, and make the assignment in the broker.
    """
    for desktop in plan.desktops if plan.spec.desktops else ():
        if (broker := desktop.spec.provisioned_by) and desktop.name in plan.spec.desktops:
            message = f"{broker.title()} makes {desktop.name}, so nothing of it can be pinned"
            yield Finding(("desktops", desktop.name), message, "remove it")
