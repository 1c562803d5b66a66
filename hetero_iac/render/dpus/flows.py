"""The OpenFlow rules that guard the host behind a DPU's port."""

from collections.abc import Iterator
from functools import lru_cache

from hetero_iac.plan.model import Link
from hetero_iac.plan.model.dpus import ROCE_PORT, Permit, Profile
from hetero_iac.render.dpus.ports import ArmPort
from hetero_iac.render.dpus.snap import Steering
from hetero_iac.render.formats import fill
from hetero_iac.spec.dpus.security import Protocol
from hetero_iac.values.network import address_text


def render_flows(profile: Profile, link: Link, snap: Steering | None) -> str:
    assert link.a_address is not None
    port = ArmPort.of(link)
    # A rule cannot name a representor that is yet to appear. With VFs, whatever is not the uplink
    # counts as the host, and MAC learning tells its functions apart.
    shared = profile.spec.network.vfs > 0
    return fill(
        "bridge.flows",
        uplink=port.uplink,
        inside="" if shared else f"in_port={port.host},",
        inward="normal" if shared else f"output:{port.host}",
        outward="normal" if shared else f"output:{port.uplink}",
        address=address_text(link.a_address),
        allowed=None if profile.permits is None else _allowed(profile),
        roce=f"udp,tp_dst={ROCE_PORT}",
        snap=snap,
    )


@lru_cache(maxsize=16)
def _allowed(profile: Profile) -> list[str]:
    return sorted({match for permit in profile.permits or () for match in _matches(permit)})


def _matches(permit: Permit) -> Iterator[str]:
    # The protocol must be named: Open vSwitch drops a lone port from a match, and then matches all.
    ports = [f",tp_dst={port}" for span in permit.ports for port in _masked(span)] or [""]
    protocol = "ip,nw_proto=50" if permit.protocol is Protocol.ESP else permit.protocol or "ip"
    for source in permit.sources:
        yield from (f"{protocol},nw_src={source}{port}" for port in ports)


def _masked(ports: range) -> Iterator[str]:
    """OpenFlow has masks, not ranges: cover the range with aligned blocks."""
    start = ports.start
    while start < ports.stop:
        size = min(start & -start, 1 << ((ports.stop - start).bit_length() - 1))
        yield str(start) if size == 1 else f"{start:#x}/{0x10000 - size:#x}"
        start += size
