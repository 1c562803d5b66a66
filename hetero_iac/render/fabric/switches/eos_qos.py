"""Traffic classes, PFC and ECN, as lines of EOS's configuration."""

from collections.abc import Iterator
from functools import cache

from hetero_iac.plan.model import TrafficClass
from hetero_iac.render.fabric.switches.intent import Intent

PROFILE = "HETERO-FABRIC"
CONTROL_QUEUE = 7
_DSCPS_PER_LINE = 8


def profile(intent: Intent) -> Iterator[str]:
    """The settings that each port takes with `service-profile`."""
    if not intent.classes:
        return
    yield f"qos profile {PROFILE}"
    yield "   qos trust dscp"
    if intent.lossless_priorities:
        yield "   priority-flow-control on"
        for priority in intent.lossless_priorities:
            yield f"   priority-flow-control priority {priority} no-drop"
        yield "   priority-flow-control pause watchdog"
    for traffic_class in intent.classes:
        if traffic_class.priority != CONTROL_QUEUE:
            yield from _queue(intent, traffic_class)
    yield "!"


def _queue(intent: Intent, traffic_class: TrafficClass) -> Iterator[str]:
    # Broadcom's data centre chips have separate queues for unicast.
    separate = (intent.switch.model.asic or "").startswith(("Tomahawk", "Trident"))
    yield "   !"
    yield f"   {'uc-tx-queue' if separate else 'tx-queue'} {traffic_class.priority}"
    if traffic_class.strict:
        yield "      priority strict"
    else:
        yield "      no priority"
        yield f"      bandwidth percent {intent.shares[traffic_class.priority]}"
    if ecn := traffic_class.ecn:
        yield (
            f"      random-detect ecn minimum-threshold {ecn.min} bytes "
            f"maximum-threshold {ecn.max} bytes max-mark-probability {ecn.probability}"
        )


def global_settings(intent: Intent) -> Iterator[str]:
    if not intent.classes:
        return
    # PFC pauses by CoS, and EOS swaps CoS 0 and 1 by default.
    swapped = (0, 1) if {0, 1} & set(intent.lossless_priorities) else ()
    yield from (f"qos map cos {n} to traffic-class {n}" for n in swapped)
    yield from _dscp_maps(tuple(intent.priority_by_dscp))
    yield from (f"qos map traffic-class {n} to cos {n}" for n in swapped)
    if intent.lossless_priorities:
        yield "priority-flow-control pause watchdog default timeout 0.2"
        yield "priority-flow-control pause watchdog default recovery-time 0.2"
        yield "priority-flow-control pause watchdog default polling-interval 0.1"
        yield "priority-flow-control pause watchdog action drop"
    yield "!"


@cache
def _dscp_maps(priority_by_dscp: tuple[int, ...]) -> list[str]:
    lines = []
    for priority in sorted(set(priority_by_dscp)):
        dscps = [str(dscp) for dscp, to in enumerate(priority_by_dscp) if to == priority]
        for start in range(0, len(dscps), _DSCPS_PER_LINE):
            values = " ".join(dscps[start : start + _DSCPS_PER_LINE])
            lines.append(f"qos map dscp {values} to traffic-class {priority}")
    return lines
