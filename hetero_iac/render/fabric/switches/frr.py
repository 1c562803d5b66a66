"""Plain Linux with FRR."""

from collections.abc import Iterator

from hetero_iac.render.boot import BootScript, Section
from hetero_iac.render.device import Refusal, Rendered
from hetero_iac.render.fabric.switches.intent import Intent, Interface
from hetero_iac.render.fabric.switches.line_extras import Dialect, with_extras
from hetero_iac.render.formats import fill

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
    boot = BootScript(before_routing=True)
    for key, value in _KERNEL_SETTINGS.items():
        boot.add(Section.SOFTWARE, "Forwarding", "setting", f"/proc/sys/net/{key}", value)
    splits = {each.port.cage: each.port.ways for each in intent.interfaces if each.port.ways > 1}
    for cage, ways in splits.items():
        boot.add(Section.HARDWARE, "Breakout", "split_cage", f"swp{cage}", ways)
    for interface in intent.interfaces:
        _add_hardware(boot, intent, interface)
        reverse_path = f"/proc/sys/net/ipv4/conf/{interface.name}/rp_filter"
        boot.add(Section.SOFTWARE, "Ports", "setting", reverse_path, 0)
        boot.add(Section.SOFTWARE, "Ports", "link", interface.name, intent.switch.mtu)
    config, _ = _with_extras(intent)
    return Rendered({"etc/frr/frr.conf": config, **intent.sessions_file()}, boot)


def refusals(intent: Intent) -> Iterator[Refusal]:
    """What plain Linux lacks of QoS is a warning, by a rule of its own."""
    return iter(())


def collisions(intent: Intent) -> Iterator[Refusal]:
    return iter(_with_extras(intent)[1])


def _with_extras(intent: Intent) -> tuple[str, list[Refusal]]:
    return with_extras(fill("frr.conf", intent=intent, switch=intent.switch), intent, _DIALECT)


def _add_hardware(boot: BootScript, intent: Intent, interface: Interface) -> None:
    name = interface.name

    def run(heading: str, shown: str, query: str, command: str) -> None:
        boot.add(Section.HARDWARE, heading, "run", shown, query, *command.split())

    speed = f"speed {interface.speed * 1000} lanes {interface.lanes}"
    run("Speed and FEC", "", "true", f"ethtool -s {name} autoneg off {speed}")
    run("Speed and FEC", "", "true", f"ethtool --set-fec {name} encoding {interface.fec}")
    if not intent.classes:
        return
    heading = "DSCP trust and PFC"
    mapping = " ".join(f"{each.dscp}:{each.priority}" for each in intent.classes)
    run(heading, "", "true", f"dcb app replace dev {name} dscp-prio {mapping}")
    pfc = " ".join(f"{n}:{'on' if n in intent.lossless_priorities else 'off'}" for n in range(8))
    run(heading, pfc, f"dcb pfc show dev {name} prio-pfc", f"dcb pfc set dev {name} prio-pfc {pfc}")
