"""Arista EOS, as CLI text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hetero_iac.diagnostics import quoted
from hetero_iac.render.backends import Refusal
from hetero_iac.render.fabric.switches import eos_qos
from hetero_iac.render.fabric.switches.eos_interfaces import SPEEDS
from hetero_iac.render.fabric.switches.intent import Intent

if TYPE_CHECKING:  # `validate` starts sooner without the steps, and so without `eos_config`
    from hetero_iac.render.device import Rendered


def render(intent: Intent) -> "Rendered":
    from hetero_iac.render.fabric.switches import eos_config

    return eos_config.render(intent)


def collisions(intent: Intent) -> Iterator[Refusal]:
    from hetero_iac.render.fabric.switches import eos_config

    return eos_config.collisions(intent)


def refusals(intent: Intent) -> Iterator[Refusal]:
    for speed, lanes in sorted(intent.speeds_and_lanes - SPEEDS.keys()):
        yield Refusal(
            intent.switch.origin_of("model"),
            f"EOS cannot run {speed}G on {lanes} lanes",
            "use another speed, or give the cable other `lanes`",
        )
    highest_shared = max(intent.shares.keys() - {eos_qos.CONTROL_QUEUE}, default=0)
    for traffic_class in intent.classes:
        name, origin = quoted(traffic_class.name), (*traffic_class.origin, "priority")
        if traffic_class.priority == eos_qos.CONTROL_QUEUE and (
            traffic_class.ecn or traffic_class.lossless or not traffic_class.strict
        ):
            message = f"EOS keeps priority 7 strict, for control traffic, so {name} cannot use it"
            yield Refusal(origin, message, "use a lower priority")
        elif traffic_class.strict and traffic_class.priority < highest_shared:
            message = f"on EOS {name} cannot be strict, as priority {highest_shared} has a share"
            yield Refusal(origin, message, "give strict classes the highest priorities")
