"""NVIDIA Cumulus Linux, through NVUE."""

import json
import re
from collections.abc import Iterator

import yaml

from hetero_iac.device.sections import Section
from hetero_iac.device.steps.system import ServiceConfiguration
from hetero_iac.device.switches.cumulus import Driver
from hetero_iac.diagnostics import quoted
from hetero_iac.plan.fabric.qos import STANDARD_ECN
from hetero_iac.plan.management.first_boot import AnySwitch
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.fabric.switches import nvue_interfaces, nvue_routing
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.nvue_extras import read_nvue
from hetero_iac.render.fabric.switches.nvue_spelling import (
    RENAMED_IN,
    minor_version,
    spelling_of,
)
from hetero_iac.render.fabric.switches.nvue_stencils import written_out
from hetero_iac.render.fabric.switches.serializers import as_nvue
from hetero_iac.render.fabric.switches.snippets import Path, Tree, branch, tree_with_extras
from hetero_iac.render.fabric.switches.steps import effect_on_ports, merged_by_driver
from hetero_iac.render.formats import NOTICE, digest
from hetero_iac.render.impact import Effect

STARTUP = "etc/nvue.d/startup.yaml"
_OLDEST = 9  # before 5.9, a four-way split of eight lanes gave each port one
_HOSTNAME = re.compile(r"[A-Za-z0-9-]+")
_HASH_FIELDS = ("source-ip", "destination-ip", "ip-protocol", "source-port", "destination-port")
_ALL_PORTS = "default-global"
_RESERVED_VLANS = "3725-3999"  # the manual's "VLAN-aware Bridge Mode"

# What `qos roce` sets up by itself: DSCP, priority, share and whether lossless.
_ROCE_PROFILE = [(0, 0, 50, False), (26, 3, 50, True), (48, 6, 0, False)]
_ROCE_PROFILE_METRES = 100


def render(intent: Intent) -> Rendered:
    rendered = merged_by_driver(intent, STARTUP, as_nvue(_with_extras(intent)[0]))
    rendered.effects[STARTUP] = _effect
    topology = _topology(intent)
    rendered.own["etc/ptm.d/topology.dot"] = topology
    reload = ServiceConfiguration("ptmd.service", digest(topology), reload=True)
    # After the push: PTM looks for the switch's host name in the graph.
    rendered.steps.add(Section.VERIFY, "PTM checks the cables against the plan", reload)
    return rendered


def _topology(intent: Intent) -> str:
    """The planned cables, as the graph that PTM reads."""
    name = intent.switch.name
    cables = [
        f'    "{name}":"{interface.name}" -- "{interface.far_device}":"{interface.far_port}";\n'
        for interface in intent.interfaces
        if interface.far_port
    ]
    return f"// {NOTICE}\ngraph G {{\n{''.join(cables)}}}\n"


def refusals(intent: Intent) -> Iterator[Refusal]:
    yield from version_and_name_refusals(intent.switch)
    yield from _reserved_vlans_in_use(intent)


def version_and_name_refusals(switch: AnySwitch) -> Iterator[Refusal]:
    if not switch.version:
        yield Refusal(
            switch.origin_of("version"),
            f"Cumulus needs `version`, since 5.{RENAMED_IN} renamed many of its keys",
            'add the release that the switches run, such as `version: "5.15"`',
        )
    elif minor_version(switch.version) < _OLDEST:
        message = f"Cumulus {switch.version} is not supported"
        yield Refusal(switch.origin_of("version"), message, f"use 5.{_OLDEST} or a later 5.x")
    if not _HOSTNAME.fullmatch(switch.name):
        message = f"Cumulus does not take {quoted(switch.name)} as a host name"
        yield Refusal((*switch.origin, "names"), message, 'use "-" in place of "_" and "."')


def _reserved_vlans_in_use(intent: Intent) -> Iterator[Refusal]:
    if not intent.overlay.networks:
        return
    internal = branch(_with_extras(intent)[0], "system", "global", "reserved", "vlan", "internal")
    span = re.fullmatch(r"(\d{1,4})-(\d{1,4})", str(internal.get("range", _RESERVED_VLANS)))
    for network in intent.overlay.networks:
        if span and int(span[1]) <= network.vlan <= int(span[2]):
            yield Refusal(
                (*network.origin, "vlan"),
                f"Cumulus keeps the VLANs {span[0]} for itself",
                "use another, or move the range in the leaves' `extra`, with "
                "`nv set system global reserved vlan internal range`",
            )


def collisions(intent: Intent) -> Iterator[Refusal]:
    return iter(_with_extras(intent)[1])


def _effect(old: str | None, new: str) -> Effect:
    def tree(text: str) -> str:
        return json.dumps(yaml.load(text, yaml.CBaseLoader)[0]["set"])

    return effect_on_ports(Driver, old and tree(old), tree(new))


def _with_extras(intent: Intent) -> tuple[Tree, list[Refusal]]:
    # A speed alone is forced up to 5.13, and negotiated from 5.14. The other systems force it.
    off = spelling_of(intent.switch).off
    if not intent.switch.extras:
        return _config(intent, negotiation=off), []
    # This is a default and not the plan's, so that `extra` can turn negotiation on.
    ours = written_out(_config(intent, negotiation=None))
    tree, faults = tree_with_extras(ours, intent, read_nvue, _holds_one_entry, _overrides)
    for interface in intent.interfaces:
        if link := branch(tree, "interface", interface.name, "link"):
            link.setdefault("auto-negotiate", off)
    return tree, faults


def _overrides(ours: Tree, added: Tree) -> Iterator[Path]:
    for vrf in ours["vrf"]:
        bgp = ("vrf", vrf, "router", "bgp")
        yield from (
            (*bgp, key) for key in ("autonomous-system", "router-id") if key in branch(added, *bgp)
        )
    for name in branch(added, "interface"):
        for member in branch(added, "interface", name, "bond", "member"):
            if member in ours["interface"]:
                yield "interface", name, "bond", "member", member
        for *parents, key in (("vrf",), ("ip", "vrf"), ("bridge",)):
            if name in ours["interface"] and key in branch(added, "interface", name, *parents):
                yield "interface", name, *parents, key


def _holds_one_entry(path: Path) -> bool:
    on_port = path[0] == "interface" and path[1:2] != ("lo",)
    return on_port and path[-1] in ("address", "breakout", "state")


def _config(intent: Intent, negotiation: str | None) -> Tree:
    words = spelling_of(intent.switch)
    profiled = _fits_roce_profile(intent)
    config: Tree = {
        "system": {
            "hostname": intent.switch.name,
            "forwarding": {"ecmp-hash": dict.fromkeys(_HASH_FIELDS, words.on)},
        },
        "interface": nvue_interfaces.interfaces(intent, words, negotiation, profiled=profiled),
        "router": nvue_routing.router(intent, words),
        "vrf": nvue_routing.vrfs(intent, words),
        **nvue_routing.overlay_sections(intent, words),
    }
    if intent.fabric.spec.sprays_packets:
        config["router"]["adaptive-routing"] = words.enabled
    if profiled:
        config["qos"] = {"roce": {**words.enabled, "mode": "lossless"}}
    elif intent.classes:
        config["qos"] = _qos(intent)
    return config


def _fits_roce_profile(intent: Intent) -> bool:
    table = [
        (traffic_class.dscp, traffic_class.priority, traffic_class.share, traffic_class.lossless)
        for traffic_class in intent.classes
    ]
    return (
        table == _ROCE_PROFILE
        and [traffic_class.ecn for traffic_class in intent.classes] == [None, STANDARD_ECN, None]
        and all(interface.metres <= _ROCE_PROFILE_METRES for interface in intent.interfaces)
    )


def _qos(intent: Intent) -> Tree:
    """Spells out the class table. These keys kept `enable` and `disable` in 5.15."""
    dscps = {str(n): {"switch-priority": to} for n, to in enumerate(intent.priority_by_dscp)}
    queues = {
        str(traffic_class.priority): {"traffic-class": traffic_class.priority}
        for traffic_class in intent.classes
    }
    # A queue without a class gets no traffic, and left alone it would keep a part of the 100%.
    schedule = {
        str(n): {"mode": "dwrr", "bw-percent": intent.shares[n]}
        if n in intent.shares
        else {"mode": "strict"}
        for n in range(8)
    }
    marking = {
        str(traffic_class.priority): {
            "ecn": "enable",
            "min-threshold": traffic_class.ecn.min,
            "max-threshold": traffic_class.ecn.max,
            "probability": traffic_class.ecn.probability,
        }
        if traffic_class.ecn
        else {"ecn": "disable"}
        for traffic_class in intent.classes
    }
    return {
        "mapping": {_ALL_PORTS: {"trust": "l3", "dscp": dscps}},
        "egress-queue-mapping": {_ALL_PORTS: {"switch-priority": queues}},
        "egress-scheduler": {_ALL_PORTS: {"traffic-class": schedule}},
        "congestion-control": {_ALL_PORTS: {"traffic-class": marking}},
        **(_pfc(intent) if intent.lossless_priorities else {}),
    }


def _pfc(intent: Intent) -> Tree:
    """A profile for each cable length, from which the switch works out the headroom."""
    lossless: Tree = {str(n): {} for n in intent.lossless_priorities}
    lossy: Tree = {str(n): {} for n in range(8) if str(n) not in lossless}
    both_ways = {"switch-priority": lossless, "tx": "enable", "rx": "enable"}
    return {
        "traffic-pool": {
            "default-lossy": {"memory-percent": 50, "switch-priority": lossy},
            "default-lossless": {"memory-percent": 50, "switch-priority": lossless},
        },
        "pfc": {
            nvue_interfaces.pfc_profile(metres): both_ways | {"cable-length": metres}
            for metres in sorted({interface.metres for interface in intent.interfaces})
        },
    }
