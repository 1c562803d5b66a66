"""Whether each cable is where the plan has it: by LLDP, by ARP, or by InfiniBand's discovery."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from hetero_iac.diagnostics import counted, listed
from hetero_iac.observe.cables.check import Fault, Kind, check_cables, spoken
from hetero_iac.observe.cables.gathered import Neighbour, OwnPort, PortState, View
from hetero_iac.observe.cables.subnets import Subnets
from hetero_iac.observe.cables.survey import Socket, Survey
from hetero_iac.observe.checks.ports import SPEED
from hetero_iac.observe.estate import Estate
from hetero_iac.observe.results import Check, Result, Status
from hetero_iac.plan.model import End, Link

CABLES = Check("cables", "every cable is where the plan has it", "move the cable")


def cables(estate: Estate) -> Iterator[Result]:
    plan = estate.plan
    routed = {name for name, fabric in plan.fabrics.items() if fabric.routed}
    yield from _Ethernet(estate, [link for link in plan.links if link.fabric in routed]).results()
    if links := [link for link in plan.links if link.fabric not in routed]:
        yield from _infiniband(estate, links)
    counts = Counter(end.device for link in estate.links for end in (link.a, link.b))
    for name, count in counts.items():
        if plan.devices[name].managed:
            yield CABLES.passed(name, counted(count, "cable"))


def rightly_cabled(estate: Estate, cabling: list[Result]) -> list[Link]:
    """The links that should work, but for those at whose ends the cable is at fault."""
    wrong = {(result.device, result.port) for result in cabling if result.status is Status.FAIL}
    if not wrong:
        return estate.links
    return [
        link
        for link in estate.links
        if wrong.isdisjoint((link.a.device_and_port, link.b.device_and_port))
    ]


def _infiniband(estate: Estate, links: list[Link]) -> Iterator[Result]:
    subnets = Subnets(estate, links)
    survey = Survey(estate.plan, subnets.views, links)
    yield from _worded(estate, survey, check_cables(survey).faults)
    for link in estate.links:
        if estate.plan.fabrics[link.fabric].routed:
            continue
        for end in (link.b,) if link.nic else (link.a, link.b):
            name, port = end.device_and_port
            if not (megabits := subnets.speeds.get((name, port))):
                yield SPEED.unknown(name, "not all of its links were discovered")
            elif megabits == link.speed * 1000:
                yield SPEED.passed(name)
            else:
                expected, actual = (f"{port} runs at {n:g}G" for n in (link.speed, megabits / 1000))
                hint = "reseat or replace the cable: it has lost lanes, or their speed"
                yield SPEED.failed(name, expected, actual, hint=hint, port=port)


class _Ethernet:
    """Most cables are plainly right, and only the rest get the survey's closer look."""

    def __init__(self, estate: Estate, links: list[Link]) -> None:
        self._estate = estate
        self._lldp = {name: f["lldp"] for name, f in estate.devices.items() if "lldp" in f}
        self._heard = {
            name: {neighbour["on"]: neighbour for neighbour in lldp["neighbours"]}
            for name, lldp in self._lldp.items()
        }
        self._chassis_count = Counter(lldp["chassis"] for lldp in self._lldp.values())
        self._settled: dict[str, set[str]] = defaultdict(set)
        self._doubtful = [link for link in links if not self._settle(link)]

    def results(self) -> Iterator[Result]:
        estate = self._estate
        views = {name: self._view(name) for name in estate.devices}
        if not self._doubtful and not any(view.neighbours for view in views.values()):
            return
        survey = Survey(estate.plan, views, self._doubtful)
        links = {link.a.device_and_port: link for link in self._doubtful}
        faults = []
        for fault in check_cables(survey).faults:
            link = links[fault.planned[0].a[:2]] if fault.kind is Kind.UNSEEN else None
            if link and (verdict := self._by_next_hops(link)) is not None:
                yield from verdict
            else:
                faults.append(fault)
        yield from _worded(estate, survey, faults)

    def _settle(self, link: Link) -> bool:
        a, b = link.a, link.b
        if not (self._hears(a, b) and self._hears(b, a)):
            return False
        self._settled[a.device].add(self._estate.real_name(a))
        self._settled[b.device].add(self._estate.real_name(b))
        return True

    def _hears(self, near: End, far: End) -> bool:
        if near.device not in self._lldp or far.device not in self._lldp:
            return False
        heard = self._heard[near.device].get(self._estate.real_name(near))
        port, chassis = self._estate.port_at(far), self._lldp[far.device]["chassis"]
        return bool(
            heard
            and port
            and heard["chassis"] == chassis
            and heard["port"] == port.get("lldp_id")
            and port.get("state") == "up"
            and self._chassis_count[chassis] == 1
        )

    def _view(self, name: str) -> View:
        facts, settled = self._estate.devices[name], self._settled[name]
        if not (lldp := self._lldp.get(name)):
            return View(error=self._estate.why_unread(name, "lldp"))
        return View(
            os=facts.get("os", "linux"),
            chassis=lldp["chassis"],
            system=lldp["system"],
            ports={
                port: OwnPort(state=PortState(own.get("state", "up")), id=own.get("lldp_id", ""))
                for port, own in facts.get("ports", {}).items()
                if port not in settled
            },
            neighbours=[Neighbour(**n) for n in lldp["neighbours"] if n["on"] not in settled],
        )

    def _by_next_hops(self, link: Link) -> list[Result] | None:
        """Without LLDP, a port still knows the MAC address of its BGP peer, leaf or host.

        The result is the failures, or None if neither end knows anything.
        """
        if not self._estate.is_up(link):
            return None
        results, is_known = [], False
        for near, far in ((link.a, link.b), (link.b, link.a)):
            macs = (self._estate.port_at(near) or {}).get("next_hop_macs", ())
            owners = [owner for mac in macs if (owner := self._port_by_mac.get(mac))]
            is_known |= bool(owners)
            if owners and far.device_and_port not in owners:
                expected, actual = (
                    f"{near.port} leads to {device} {port}"
                    for device, port in (far.device_and_port, owners[0])
                )
                hint = f"connect {near.device} {near.port} to {far.device} {far.port}"
                results.append(
                    CABLES.failed(near.device, expected, actual, hint=hint, port=near.port)
                )
        return results if is_known else None

    @cached_property
    def _port_by_mac(self) -> Mapping[str, tuple[str, str]]:
        """A host answers for the port of its DPU. Some switches have one address for all ports."""
        estate, owners = self._estate, defaultdict(set)
        for link in estate.links:
            ends = [(link.a, link.a), (link.b, link.b)]
            if link.nic:
                ends.append((End(link.nic.host, link.nic.interface), link.a))
            for speaker, end in ends:
                if mac := (estate.port_at(speaker) or {}).get("mac"):
                    owners[mac].add(end.device_and_port)
        return {mac: ends.pop() for mac, ends in owners.items() if len(ends) == 1}


def _worded(estate: Estate, survey: Survey, faults: list[Fault]) -> Iterator[Result]:
    """A result for each end of each fault, but for the cables that the spec has given up."""
    plan = estate.plan
    given_up = (
        {link.a.device_and_port for link in set(plan.links) - set(estate.links)} if faults else ()
    )
    unseen: dict[tuple[str, str], list[str]] = defaultdict(list)
    for fault in faults:
        is_absent = fault.kind in (Kind.MISSING, Kind.UNSEEN)
        if is_absent and fault.planned[0].a[:2] in given_up:
            continue
        ends = dict.fromkeys(end for cable in (*fault.planned, *fault.seen) for end in cable)
        for end in ends if not is_absent else fault.planned[0]:
            if not end.known or not plan.devices[end.device].managed:
                continue
            if fault.kind is Kind.UNSEEN:
                unseen[end.device, _own_reason(estate, end.device, fault)].append(end.port)
                continue
            expected = _leads(end, survey.planned.get(end))
            actual = fault.reason or _leads(end, survey.seen.get(end))
            hint = "; ".join(fault.fix)
            yield CABLES.failed(end.device, expected, actual, hint=hint, port=end.port)
    for (name, reason), ports in unseen.items():
        yield CABLES.unknown(name, f"{listed(ports)}: {reason}")


def _own_reason(estate: Estate, name: str, fault: Fault) -> str:
    """One reason serves for all the cables of a device that was not read."""
    if name in estate.devices and "lldp" not in estate.devices[name]:
        return estate.why_unread(name, "lldp")
    return fault.reason or "nothing shows it"


def _leads(near: Socket, far: Socket | None) -> str:
    return f"{near.port} leads to {spoken(far)}" if far else f"{near.port} has no cable"
