"""Fabrics, switches and cables."""

import json
from collections.abc import Iterator

from hetero_iac.changes.build import Build
from hetero_iac.changes.devices import MOVED, NEW_MTU, REPLACED, device_thing
from hetero_iac.changes.entities import Entity, Kind
from hetero_iac.changes.impact import LIVE, NOTHING, Effect, Impact
from hetero_iac.diagnostics import counted
from hetero_iac.diagnostics.secrets import masked
from hetero_iac.plan.model import End, Link, Plan, Switch
from hetero_iac.render.fabric.switches.intent import fec_of
from hetero_iac.render.formats import digest
from hetero_iac.values.network import address_text

_NEW_SESSIONS = Effect(Impact.LINK_FLAP, "BGP sessions start again")
_RETRAINED = Effect(Impact.LINK_FLAP, "the link trains again")
_REPLUGGED = Effect(Impact.LINK_FLAP, "someone has to move the plug")
_RECABLED = Effect(Impact.LINK_FLAP, "the cables have to be replaced")
_READDRESSED = Effect(Impact.LINK_FLAP, "connections to the old address break")
_NEW_BUFFERS = Effect(Impact.LINK_FLAP, "the switches' buffers and forwarding are set up again")
_UNPLUGGED = Effect(Impact.LINK_FLAP, "the link goes down")
_UNREAD = Effect(Impact.LINK_FLAP, "what `extra` does is not known, so it may take links down")
_PARTITIONED = Effect(Impact.LINK_FLAP, "a port that leaves a partition loses its connections")


def fabrics(build: Build) -> Iterator[Entity]:
    """Sizes and pools are left out: they show as the switches, cables and addresses they give."""
    plan = build.plan
    for name, network in plan.fabrics.items():
        spec, links = network.spec, [link for link in plan.links if link.fabric == name]
        thing = Entity(Kind.FABRIC, name, f"{spec.transport}, {spec.speed}G", removal=_UNPLUGGED)
        thing.felt_at = {link.nic.host for link in links if link.nic}
        thing.devices = {
            *thing.felt_at,
            *(end.device for link in links for end in (link.a, link.b)),
        }
        thing.note("transport", spec.transport, _NEW_BUFFERS)
        thing.note("mtu", spec.mtu, NEW_MTU)
        thing.note("peering", spec.peering, _NEW_SESSIONS)
        thing.note("adaptive_routing", spec.adaptive_routing, _NEW_BUFFERS)
        for kind, medium in spec.cable_media:
            thing.note(f"cable_media.{kind}", medium, _RECABLED, leaving=NOTHING, first=NOTHING)
        thing.note("routes", network.routes, LIVE)
        lossless = [each.priority for each in network.classes if each.lossless]
        thing.note("lossless priorities", lossless, _NEW_BUFFERS)
        for each in network.classes:
            settings = {k: v for k, v in each._asdict().items() if k not in ("name", "origin")}
            thing.note_all(f"traffic_classes.{each.name}", settings, LIVE)
        thing.note("subnet_managers", ", ".join(spec.subnet_managers), LIVE)
        for key, partition in spec.partitions.items():
            thing.note(f"partitions.{key}.pkey", hex(partition.pkey), _PARTITIONED, first=LIVE)
            members = partition.members or "all"
            thing.note(f"partitions.{key}.members", members, _PARTITIONED, first=LIVE)
        yield thing


def switches(build: Build) -> Iterator[Entity]:
    plan = build.plan
    for switch in plan.switches.values():
        description = f"{switch.role} of {switch.fabric}, {switch.model.name}"
        thing = device_thing(build, Kind.SWITCH, switch, description)
        thing.note("role", f"{switch.role} of {switch.fabric}", _REPLUGGED)
        thing.note("model", switch.model.name, REPLACED)
        thing.note("rack", switch.rack, MOVED, leaving=NOTHING, first=NOTHING, own=True)
        thing.note("os", switch.os, Effect(Impact.DESTRUCTIVE, "installing another OS erases it"))
        upgrade = Effect(Impact.REBOOT, "you upgrade the OS, which reboots the switch")
        thing.note("version", switch.version, upgrade, leaving=NOTHING, first=NOTHING)
        if plan.fabrics[switch.fabric].routed:
            thing.note("mtu", switch.mtu, NEW_MTU)
            thing.note("asn", switch.asn, _NEW_SESSIONS, own=True)
            thing.note("loopback", _address(switch.loopback), _NEW_SESSIONS, own=True)
            thing.place = f"AS {switch.asn}, {_address(switch.loopback)}"
        thing.note("failed_ports", ", ".join(sorted(switch.failed_ports)), NOTHING)
        if extra := _extra_lines(switch):
            # The digest is of the masked text, or a password could be guessed from it.
            shown = digest(masked("\n".join(extra)))[:8]
            summary = f"{counted(len(extra), 'line')} ({shown})"
            thing.note(
                "extra", summary, _UNREAD, meaning=tuple(" ".join(line.split()) for line in extra)
            )
        for peer in plan.fabrics[switch.fabric].peers:
            if peer.end.device == switch.name:
                address = _address(peer.addresses.local if peer.addresses else None) or "unnumbered"
                text = f"{peer.end.port}, {peer.speed}G, AS {peer.asn}, {address}"
                thing.note(f"external.{peer.name}", text, _NEW_SESSIONS, first=LIVE)
        yield thing


def cables(plan: Plan, other: Plan) -> Iterator[Entity]:
    """Less those that the other plan has just so, which in a large fabric is nearly all."""
    same_fec = {
        name
        for name, network in plan.fabrics.items()
        if name in other.fabrics and other.fabrics[name].spec.fec == network.spec.fec
    }
    unchanged = {link for link in other.links if link.fabric in same_fec}
    return (_cable(plan, other, link) for link in plan.links if link not in unchanged)


def _cable(plan: Plan, other: Plan, link: Link) -> Entity:
    """A cable is known by its lower end: a host's interface, or a switch's port."""
    a, b, nic = link.a, link.b, link.nic
    name = f"{nic.host} {nic.interface}" if nic else f"{a.device} {a.port}"
    thing = Entity(Kind.CABLE, name, f"{link.fabric}, {link.speed}G")
    thing.identity = None if nic else (a.device, a.position)
    thing.place = ", ".join(filter(None, (f"to {b.device} {b.port}", _address(link.a_address))))
    thing.removal = _UNPLUGGED
    if plan.fabrics[link.fabric].routed:
        thing.note("fec", fec_of(plan.fabrics[link.fabric], link.speed), _RETRAINED)
    lower = nic.host if nic else a.device
    # When a device goes, its cables' other ends only lose a neighbour.
    if lower in other.devices:
        thing.devices = {lower, a.device, b.device}
    thing.felt_at = [lower]
    thing.note("to", f"{b.device} {b.port}", _REPLUGGED, own=True, meaning=_socket(b))
    thing.note("address", _address(link.a_address), _READDRESSED, own=True)
    thing.note("speed", link.speed, _RETRAINED)
    thing.note("lanes", link.lanes, _RETRAINED)
    thing.note("length", f"{link.length:g}m", LIVE)
    return thing


def _socket(end: End) -> tuple[object, ...]:
    """Another OS has other names for the same ports."""
    return end.device, end.position


def _address(address: int | None) -> str | None:
    return None if address is None else address_text(address)


def _extra_lines(switch: Switch) -> list[str]:
    lines: list[str] = []
    for snippet, _ in switch.extras:
        text = (
            snippet if isinstance(snippet, str) else json.dumps(snippet, sort_keys=True, indent=1)
        )
        lines += filter(str.strip, text.splitlines())
    return lines
