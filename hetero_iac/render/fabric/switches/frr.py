"""Plain Linux with FRR."""

from collections.abc import Iterator

from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.frr import CONFIG_FILE, RELOAD, BgpDaemon, FrrConfiguration
from hetero_iac.device.steps.network import Link
from hetero_iac.device.steps.switch_ports import (
    Breakout,
    DcbDscpMap,
    DcbFlowControl,
    ForwardErrorCorrection,
    PortSpeed,
)
from hetero_iac.device.steps.system import KernelSettings
from hetero_iac.device.steps.virtual_links import LinkDown, Member
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.fabric.switches.frr_overlay import add_overlay_links
from hetero_iac.render.fabric.switches.intent import Intent, Interface
from hetero_iac.render.fabric.switches.line_extras import Dialect, with_extras
from hetero_iac.render.fabric.switches.overlay import DEFAULT_VRF
from hetero_iac.render.fabric.switches.steps import add_routing_checks
from hetero_iac.render.formats import fill
from hetero_iac.render.steps import BootUnit, add_boot_unit

_KERNEL_SETTINGS = {
    "ipv4/ip_forward": 1,
    "ipv6/conf/all/forwarding": 1,
    "ipv4/fib_multipath_hash_policy": 1,  # by port too: RoCE flows differ only in their UDP port
    "ipv4/conf/all/rp_filter": 0,
}
_DIALECT = Dialect(
    title="FRR",
    indent=" ",
    settings=(
        "frr defaults|hostname|log syslog|description|bgp router-id|maximum-paths(?= \\d|$)",
        r"bgp bestpath as-path multipath-relax|neighbor \S+ (description|remote-as)",
    ),
    synonyms={r"(neighbor \S+) interface\b.*": r"\1 remote-as"},
    spellings={"address-family ipv4": "address-family ipv4 unicast"},
    closers={"address-family": "exit-address-family", "vrf": "exit-vrf", "": "exit"},
    implied_on_ports=("no shutdown",),
)


def render(intent: Intent) -> Rendered:
    rendered = Rendered({CONFIG_FILE[1:]: _with_extras(intent)[0]})
    steps = rendered.steps
    steps.delivery.syntax_checks[CONFIG_FILE] = ["vtysh", "--dryrun", "--inputfile"]
    # A first pass fails on lines that went along with a removed neighbour.
    steps.delivery.reload_after_revert = " || ".join([f"{RELOAD} --reload {CONFIG_FILE}"] * 2)
    add_boot_unit(rendered.own, steps, BootUnit(before_routing=True))
    steps.add(Section.SOFTWARE, "Forwarding", KernelSettings("/proc/sys/net", _KERNEL_SETTINGS))
    for cage, (first, *_) in intent.cages.items():
        if first.port.ways > 1:
            steps.add(Section.HARDWARE, "Breakout", Breakout(f"swp{cage}", first.port.ways))
    add_overlay_links(steps, intent)
    for interface in intent.interfaces:
        _add_port(steps, intent, interface)
    load = FrrConfiguration(add_routing_checks(rendered, intent))
    steps.add(Section.CONFIGURATION, "FRR runs its file", BgpDaemon(intent.bfd), load)
    return rendered


def refusals(intent: Intent) -> Iterator[Refusal]:
    """What plain Linux lacks of QoS is a warning, by a rule of its own."""
    return iter(())


def collisions(intent: Intent) -> Iterator[Refusal]:
    return iter(_with_extras(intent)[1])


def _with_extras(intent: Intent) -> tuple[str, list[Refusal]]:
    return with_extras(fill("frr.conf", intent=intent, switch=intent.switch), intent, _DIALECT)


def _add_port(steps: StepList, intent: Intent, interface: Interface) -> None:
    name = interface.name
    steps.add(
        Section.HARDWARE,
        "Speed and FEC",
        PortSpeed(name, megabits=interface.speed * 1000, lanes=interface.lanes),
        ForwardErrorCorrection(name, interface.fec.value),
    )
    if intent.classes:
        priorities = {traffic.dscp: traffic.priority for traffic in intent.classes}
        steps.add(
            Section.HARDWARE,
            "DSCP trust and PFC",
            DcbDscpMap(name, priorities),
            DcbFlowControl(name, lossless=sorted(intent.lossless_priorities)),
        )
    steps.add(
        Section.SOFTWARE,
        "Ports",
        KernelSettings(f"/proc/sys/net/ipv4/conf/{name}", {"rp_filter": 0}),
        *([Member(name, interface.vrf)] if interface.vrf != DEFAULT_VRF else []),
        LinkDown(name) if interface.is_shut else Link(name, intent.switch.mtu),
    )
