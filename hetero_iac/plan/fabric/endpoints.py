"""Where a host sends from and is reached on a fabric: at each link, or at a bond of several."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from hetero_iac.plan.model import Link, Nic, Plan


class Endpoint(Struct, frozen=True, eq=False):
    nic: Nic
    """A bond has that of its first link."""
    links: tuple[Link, ...]
    tenant: str | None
    address: int | None
    gateway: int | None
    """The gateway's address, or None on InfiniBand, which has no addresses."""
    is_bond: bool = False

    @property
    def host(self) -> str:
        return self.nic.host

    @property
    def leaf(self) -> str:
        return self.links[0].b.device

    @property
    def name(self) -> str:
        return f"the bond of {self.nic.interface}" if self.is_bond else self.nic.interface


def endpoints(plan: Plan, links: Iterable[Link]) -> Iterator[Endpoint]:
    """Gives the hosts' endpoints on these links."""
    bonds = defaultdict(list)
    for link in links:
        if not link.nic:
            continue
        if (host := plan.redundant_host(link)) and host.is_bonded:
            bonds[host].append(link)
        else:
            tenant = plan.overlay.tenant_of(link.nic.host)
            yield Endpoint(link.nic, (link,), tenant, link.a_address, link.b_address)
    for host, members in bonds.items():
        network, nic = plan.overlay.networks[str(host.network)].spec, members[0].nic
        assert nic
        gateway = network.gateway_address
        yield Endpoint(nic, tuple(members), network.tenant, host.address, gateway, is_bond=True)
