"""An EOS switch's configuration, put together from its parts and its `extra`."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from hetero_iac.device.switches.eos import Driver
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.fabric.switches import eos_qos
from hetero_iac.render.fabric.switches.eos_interfaces import interfaces
from hetero_iac.render.fabric.switches.eos_routing import Routing
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.line_extras import Dialect, with_extras
from hetero_iac.render.fabric.switches.overlay import GATEWAY_MAC
from hetero_iac.render.fabric.switches.steps import effect_on_ports, merged_by_driver
from hetero_iac.render.formats import NOTICE
from hetero_iac.spec.access import Api
from hetero_iac.spec.fabric_shape import LoadBalancing

_FLASH = "mnt/flash"  # nothing else survives a reboot
_CONFIG = f"{_FLASH}/hetero-iac/fabric.cfg"
_DIALECT = Dialect(
    title="EOS",
    indent="   ",
    settings=(
        "hostname|service routing protocols model|description|mtu|speed|error-correction encoding",
        "switchport|ip address|service-profile|router-id|maximum-paths|qos map dscp|qos trust",
        r"priority-flow-control pause watchdog (action|default \S+)|bandwidth|random-detect ecn",
        r"priority-flow-control priority \d|priority|neighbor interface \S+|set local-preference",
        r"neighbor \S+ (description|maximum-routes|peer group|remote-as|send-community|timers)",
    ),
    synonyms={
        r"ip address (\S+) secondary": r"secondary \1",
        r"(neighbor \S+ route-map) \S+ (in|out)": r"\1 \2",
        # On a port, these override its profile.
        r"qos trust.*|priority-flow-control( on| mode.*| priority.*)?": "service-profile",
        r"(uc-)?tx-queue \d": "service-profile",
    },
    spellings={
        r"(?i)((?:no |default )?)int\w* et[a-z]* ?([\d/]+)": r"\1interface Ethernet\2",
        r"(?i)((?:no |default )?)int\w* lo[a-z]* ?(\d+)": r"\1interface Loopback\2",
    },
    closers={},
)


def render(intent: Intent) -> Rendered:
    config, _ = _with_extras(intent)
    remote_driver = "eos_eapi" if intent.switch.access.api is Api.EAPI else None
    rendered = merged_by_driver(intent, _CONFIG, config, _FLASH, remote_driver)
    rendered.effects[_CONFIG] = partial(effect_on_ports, Driver)
    return rendered


def collisions(intent: Intent) -> Iterator[Refusal]:
    return iter(_with_extras(intent)[1])


def _with_extras(intent: Intent) -> tuple[str, list[Refusal]]:
    routing = Routing(intent)
    lines = chain(
        _preamble(intent),
        eos_qos.profile(intent),
        _vlans_and_vrfs(intent),
        interfaces(intent),
        _forwarding_options(intent),
        routing.forwarding(),
        eos_qos.global_settings(intent),
        routing.route_maps(),
        routing.bgp(),
        routing.leaks(),
    )
    return with_extras("\n".join(lines) + "\n", intent, _DIALECT)


def _preamble(intent: Intent) -> Iterator[str]:
    yield f"! {NOTICE}"
    yield "service routing protocols model multi-agent"
    yield "!"
    yield f"hostname {intent.switch.name}"
    yield "!"


def _vlans_and_vrfs(intent: Intent) -> Iterator[str]:
    for gateway in intent.overlay.gateways:
        yield f"vlan {gateway.vlan}"
        yield "!"
    for vrf in intent.overlay.vrfs:
        yield f"vrf instance {vrf}"
        yield "!"


def _forwarding_options(intent: Intent) -> Iterator[str]:
    if intent.overlay.gateways:
        yield f"ip virtual-router mac-address {GATEWAY_MAC}"
        yield "!"
    if intent.fabric.spec.balancing is LoadBalancing.FLOWLET:
        yield "ip hardware fib load-balance distribution dynamic"
