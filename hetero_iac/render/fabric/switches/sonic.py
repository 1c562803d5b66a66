"""Community SONiC, as tables of its config_db. Every scalar there is a string."""

import json
from collections.abc import Iterator
from typing import Any

from hetero_iac.device.sections import Section
from hetero_iac.device.switches.sonic import Driver
from hetero_iac.diagnostics import quoted
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.overlay import DEFAULT_VRF
from hetero_iac.render.fabric.switches.serializers import as_config_db
from hetero_iac.render.fabric.switches.snippets import (
    Path,
    SnippetError,
    Tree,
    branch,
    loaded,
    tree_with_extras,
)
from hetero_iac.render.fabric.switches.sonic_ports import port_refusals, port_tables
from hetero_iac.render.fabric.switches.sonic_qos import qos_refusals, qos_tables
from hetero_iac.render.fabric.switches.sonic_routing import lines_without_a_table, routing_tables
from hetero_iac.render.fabric.switches.steps import effect_on_ports, merged_by_driver
from hetero_iac.render.impact import LIVE, Effect, Impact
from hetero_iac.render.steps import BootUnit, add_boot_unit
from hetero_iac.spec.snippets import Snippet

_CONFIG_DB = "etc/sonic/config_db.json"
_HASH_FIELDS = ["SRC_IP", "DST_IP", "IP_PROTOCOL", "L4_SRC_PORT", "L4_DST_PORT"]
# As CreateOnlyFilter lists them, in sonic-utilities' patch_sorter.py.
_FIXED_IN_A_NEIGHBOUR = ("name", "asn", "holdtime", "keepalive", "local_addr")
_SHAPE = "write tables as config_db.json does: {TABLE: {key: {field: value}}}"


def render(intent: Intent) -> Rendered:
    rendered = merged_by_driver(intent, _CONFIG_DB, as_config_db(_with_extras(intent)[0]))
    rendered.effects[_CONFIG_DB] = _effect
    if lines := list(lines_without_a_table(intent)):
        rendered.steps.add(Section.AFTER_ROUTING, "What config_db cannot say of the VRFs", *lines)
        unit = BootUnit(follows=("bgp.service",), after_routing=True)
        add_boot_unit(rendered.own, rendered.steps, unit)
    return rendered


def refusals(intent: Intent) -> Iterator[Refusal]:
    yield from port_refusals(intent)
    yield from qos_refusals(intent)


def collisions(intent: Intent) -> Iterator[Refusal]:
    return iter(_with_extras(intent)[1])


def _effect(old: str | None, new: str) -> Effect:
    """What SONiC's updater does unasked on its way from one config_db to another."""
    before, after = json.loads(old or "{}"), json.loads(new)
    if _needs_new_lanes(before, after):
        why = "SONiC reloads its whole configuration for new lanes"
        return Effect(Impact.LINK_FLAP, why, interrupts=True)
    if (effect := effect_on_ports(Driver, old, new)) != LIVE:
        return effect._replace(why="SONiC shuts each port while its link, queues or buffers change")
    neighbours = branch(before, "BGP_NEIGHBOR")
    for key, row in branch(after, "BGP_NEIGHBOR").items():
        previous = branch(neighbours, key) or row
        if any(previous.get(field) != row.get(field) for field in _FIXED_IN_A_NEIGHBOUR):
            return Effect(Impact.LINK_FLAP, "SONiC removes a BGP neighbour in order to change it")
    return LIVE


def _needs_new_lanes(before: Tree, after: Tree) -> bool:
    """A cage that we have not used yet is taken to be whole, as most HwSKUs have it."""
    ports = branch(before, "PORT")
    return not ports or any(
        ports[name].get("lanes") != row.get("lanes")
        if name in ports
        else row.get("subport", "0") != "0"
        for name, row in branch(after, "PORT").items()
    )


def _with_extras(intent: Intent) -> tuple[Tree, list[Refusal]]:
    tables = {
        "DEVICE_METADATA": {
            "localhost": {
                "hostname": intent.switch.name,
                "bgp_asn": str(intent.switch.asn),
                # The default, BGP from templates, has no unnumbered peers and announces no /31.
                "frr_mgmt_framework_config": "true",
                "docker_routing_config_mode": "unified",
            }
        },
        "LOOPBACK_INTERFACE": {"Loopback0": {}, f"Loopback0|{intent.loopback}/32": {}},
        "INTERFACE": dict(_routed_ports(intent)),
        "SWITCH_HASH": {"GLOBAL": {"ecmp_hash": _HASH_FIELDS}},
        **port_tables(intent),
        **routing_tables(intent),
        **qos_tables(intent),
    }
    filled = {name: rows for name, rows in tables.items() if rows}
    return tree_with_extras(filled, intent, _read, lambda path: False, _overrides)


def _overrides(ours: Tree, added: Tree) -> Iterator[Path]:
    routed = branch(ours, "INTERFACE")
    for table in ("VLAN_MEMBER", "PORTCHANNEL_MEMBER"):
        yield from ((table, row) for row in branch(added, table) if row.partition("|")[2] in routed)
    for port in routed:
        if "vrf_name" in branch(added, "INTERFACE", port):
            yield "INTERFACE", port, "vrf_name"


def _routed_ports(intent: Intent) -> Iterator[tuple[str, Tree]]:
    no_fields: Tree = {}
    link_local = {"ipv6_use_link_local_only": "enable"}
    for interface in intent.interfaces:
        fields = no_fields if interface.address else link_local
        in_vrf = interface.vrf != DEFAULT_VRF
        yield interface.name, fields | {"vrf_name": interface.vrf} if in_vrf else fields
        for address in interface.addresses:
            yield f"{interface.name}|{address}", no_fields


def _read(snippet: Snippet) -> Tree:
    return {
        table: {
            key: {field: _value(field, value) for field, value in _mapping(key, row).items()}
            for key, row in _mapping(table, rows).items()
        }
        for table, rows in _mapping("extra", loaded(snippet)).items()
        if rows
    }


def _mapping(name: str, value: Any) -> Tree:
    if value and not isinstance(value, dict):
        raise SnippetError(f"{quoted(name)} is not a mapping", _SHAPE)
    return value or {}


def _value(field: str, value: Any) -> Any:
    if not all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
        raise SnippetError(f"the field {quoted(field)} is neither text nor a list of texts", _SHAPE)
    return value
