"""A port on a host or a DPU: its routes, and QoS from its fabric's class table."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import ceil

from hetero_iac.plan.fabric.qos import CNP
from hetero_iac.plan.model import Link, Plan, PlannedFabric
from hetero_iac.plan.model.dpus import Profile
from hetero_iac.render.boot import BootScript, Section, step
from hetero_iac.values.network import address_text

_PRIORITIES = range(8)
_FIRST_TABLE = 1000
_FIRST_METRIC = 100
# Answer ARP only on the NIC that has the address, accept replies that come back by another rail,
# and pass over a NIC that has lost its link.
_INTERFACE_SETTINGS = {
    "arp_ignore": 2,
    "arp_announce": 2,
    "rp_filter": 2,
    "accept_local": 1,
    "ignore_routes_with_linkdown": 1,
}


def add_source_routing(
    boot: BootScript,
    heading: str,
    name: str,
    index: int,
    link: Link,
    mtu: int,
    destinations: Iterable[object],
) -> None:
    """Without a table and a rule of its own, a rail's replies would leave by the first NIC."""
    assert link.a_address is not None and link.b_address is not None
    own, leaf = address_text(link.a_address), address_text(link.b_address)
    steps = [*_settings(name), step("link", name, mtu), step("address", name, f"{own}/31")]
    for prefix in destinations:
        route = step("route", prefix, leaf, name)
        steps.append(f"{route} {_FIRST_TABLE + index} {_FIRST_METRIC}")
        steps.append(f"{route} main {_FIRST_METRIC + index}")
    steps.append(step("rule", own, _FIRST_TABLE + index))
    boot.extend(Section.SOFTWARE, heading, steps)


@lru_cache(maxsize=256)
def _settings(interface: str) -> tuple[str, ...]:
    return tuple(
        step("setting", f"/proc/sys/net/ipv4/conf/{interface}/{key}", value)
        for key, value in _INTERFACE_SETTINGS.items()
    )


def add_port_health(boot: BootScript, plan: Plan, link: Link) -> None:
    if plan.is_checked(link):
        words = ("port_is_healthy", link.a.port, link.speed * 1000)
        boot.add(Section.HEALTH, "The cards' link speeds and temperatures", *words)


def add_port_qos(
    boot: BootScript, network: PlannedFabric, port: str, metres: float, profile: Profile | None
) -> None:
    """Runs wherever the physical port is: on the host, or on its DPU."""
    for heading, steps in _port_qos(network, port, ceil(metres), profile).items():
        if steps:
            boot.extend(Section.HARDWARE, heading, steps)


@lru_cache(maxsize=256)
def _port_qos(
    network: PlannedFabric, port: str, metres: int, profile: Profile | None
) -> dict[str, list[str]]:
    """Steps by heading."""
    cnp = network.traffic_class(CNP)
    if not any(each.lossless for each in network.classes) and not cnp:
        return {}  # plain Ethernet may be on any maker's NIC
    return {
        "DSCP trust, PFC and ETS on the NICs": list(_class_steps(network, port, metres)),
        "CNP marking": [step("cnp_marking", port, cnp.dscp, cnp.priority)] if cnp else [],
        "DCQCN": list(_dcqcn_steps(profile, port)) if profile else [],
    }


def _class_steps(network: PlannedFabric, port: str, metres: int) -> Iterator[str]:
    classes = {each.priority: each for each in network.classes}
    pfc = [str(int(n in classes and classes[n].lossless)) for n in _PRIORITIES]
    shares = [classes[n].share if n in classes else 0 for n in _PRIORITIES]
    strict = [n in classes and classes[n].strict for n in _PRIORITIES]
    if not all(strict):
        shares[strict.index(False)] += 100 - sum(shares)  # the driver insists on 100 in all
    options = {
        "--trust": "dscp",
        "--pfc": ",".join(pfc),
        "--prio_tc": ",".join(map(str, _PRIORITIES)),
        "--tsa": ",".join("strict" if each else "ets" for each in strict),
        "--tcbw": ",".join(map(str, shares)),
        "--cable_len": metres,
    }
    tool = ("mlnx_qos", "-i", port)
    words = (word for option in options.items() for word in option)
    yield step("run", f"enabled {' '.join(pfc)}", " ".join(tool), *tool, *words)
    for each in network.classes:
        yield step("run", "", "true", *tool, "--dscp2prio", f"set,{each.dscp},{each.priority}")


def _dcqcn_steps(profile: Profile, port: str) -> Iterator[str]:
    for key, value in profile.spec.network.dcqcn:
        if value is not None:
            side = "np" if key.endswith("cnps") else "rp"
            names = (f"roce_{side}/{key}", f"{side}_{key.removeprefix('rpg_')}")
            yield step("congestion", port, *names, value)
