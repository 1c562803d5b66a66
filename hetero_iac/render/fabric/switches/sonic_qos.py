"""The class table in SONiC's terms. Buffers are the HwSKU's, and the role fits them to it."""

from collections.abc import Iterator

from hetero_iac.diagnostics import quoted
from hetero_iac.plan.model import TrafficClass
from hetero_iac.render.backends import Refusal
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.spec.traffic_classes import Ecn

_MAP = "HETERO"
_CABLES = "AZURE"  # the row that every HwSKU has
_WATCHDOG = {"action": "drop", "detection_time": "200", "restoration_time": "200"}
_WATCHDOG_POLL = {"POLL_INTERVAL": "100"}
_LONGEST_NAME = 32


def qos_tables(intent: Intent) -> Tree:
    if not intent.classes:
        return {}
    lossless, ports = (
        intent.lossless_priorities,
        [interface.name for interface in intent.interfaces],
    )
    one_to_one = {str(n): str(n) for n in range(8)}
    maps = {
        ("DSCP_TO_TC_MAP", "dscp_to_tc_map"): {
            str(dscp): str(priority) for dscp, priority in enumerate(intent.priority_by_dscp)
        },
        ("TC_TO_QUEUE_MAP", "tc_to_queue_map"): one_to_one,
        # All that is lossy shares group 0, the only one that every HwSKU gives a lossy buffer.
        ("TC_TO_PRIORITY_GROUP_MAP", "tc_to_pg_map"): {
            str(n): str(n if n in lossless else 0) for n in range(8)
        },
        ("MAP_PFC_PRIORITY_TO_QUEUE", "pfc_to_queue_map"): one_to_one,
    }
    if lossless and (intent.switch.model.asic or "").startswith("Spectrum"):
        groups = {str(n): str(n) for n in lossless}
        maps["PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", "pfc_to_pg_map"] = groups
    paused = ",".join(map(str, lossless))
    binding = {field: _MAP for _, field in maps} | {"pfc_enable": paused, "pfcwd_sw_enable": paused}
    queues = {traffic_class.priority: _queue(traffic_class) for traffic_class in intent.classes}
    return {
        **{table: {_MAP: entries} for (table, _), entries in maps.items()},
        "PORT_QOS_MAP": {"global": {"dscp_to_tc_map": _MAP}, **dict.fromkeys(ports, binding)},
        "SCHEDULER": {
            _profile(traffic_class): {"type": "STRICT"}
            if traffic_class.strict
            else {"type": "DWRR", "weight": str(intent.shares[traffic_class.priority])}
            for traffic_class in intent.classes
        },
        "WRED_PROFILE": {
            _profile(traffic_class): _marking(traffic_class.ecn)
            for traffic_class in intent.classes
            if traffic_class.ecn
        },
        "QUEUE": {f"{port}|{n}": queue for port in ports for n, queue in queues.items()},
        **(_pfc_tables(intent, ports) if lossless else {}),
    }


def qos_refusals(intent: Intent) -> Iterator[Refusal]:
    if not intent.lossless_priorities:
        return
    for traffic_class in intent.classes:
        if traffic_class.lossless and traffic_class.priority == 0:
            yield Refusal(
                (*traffic_class.origin, "priority"),
                f"SONiC cannot make {quoted(traffic_class.name)} lossless on priority 0, "
                "whose buffer all lossy traffic shares",
                "use another priority, such as 3",
            )
    switch, fabric = intent.switch, intent.fabric
    lengths = [link.length for link in intent.plan.links_of(switch.name)]
    if any(peer.end.device == switch.name for peer in fabric.peers):
        lengths.append(fabric.spec.cable_length.uplinks)
    longest, most = max(lengths, default=0), max(switch.model.sonic_cable_lengths, default=0)
    if longest > most:
        yield Refusal(
            (*fabric.origin, "cable_length"),
            f"a cable is {longest:g} m long, and SONiC on the {switch.model.name} "
            f"has PFC headroom for at most {most} m",
            "shorten it, or give the model `sonic_cable_lengths` if your HwSKU lists more",
        )


def _profile(traffic_class: TrafficClass) -> str:
    name = f"{_MAP}_{traffic_class.priority}_{traffic_class.name}"
    return name.replace(".", "_")[:_LONGEST_NAME]


def _queue(traffic_class: TrafficClass) -> Tree:
    fields = ("scheduler", "wred_profile") if traffic_class.ecn else ("scheduler",)
    return dict.fromkeys(fields, _profile(traffic_class))


def _marking(ecn: Ecn) -> Tree:
    profile = {"ecn": "ecn_all"}
    for colour in ("green", "yellow", "red"):
        profile[f"wred_{colour}_enable"] = "true"
        profile[f"{colour}_min_threshold"] = str(ecn.min)
        profile[f"{colour}_max_threshold"] = str(ecn.max)
        profile[f"{colour}_drop_probability"] = str(ecn.probability)
    return profile


def _pfc_tables(intent: Intent, ports: list[str]) -> Tree:
    """Headroom is looked up by length, so a cable counts as the next longer one that is listed."""
    known = intent.switch.model.sonic_cable_lengths
    rounded = {
        metres: f"{min((length for length in known if length >= metres), default=metres)}m"
        for metres in {interface.metres for interface in intent.interfaces}
    }
    return {
        "CABLE_LENGTH": {
            _CABLES: {interface.name: rounded[interface.metres] for interface in intent.interfaces}
        },
        "PFC_WD": {"GLOBAL": _WATCHDOG_POLL, **dict.fromkeys(ports, _WATCHDOG)},
    }
