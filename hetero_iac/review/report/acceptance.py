"""The results of `verify`, as the page shows them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from hetero_iac.plan.model import Link, Plan

STATUSES = ("pass", "fail", "unknown")
LEGEND = {"passed": "health-pass", "failed a check": "health-fail", "unknown": "health-unknown"}
_MAX_OF_A_DEVICE = 20
_MAX_LISTED = 200


class Result(Protocol):
    """What the page reads of a result. The stage that makes them stands above this one."""

    @property
    def check(self) -> str: ...
    @property
    def device(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def expected(self) -> str: ...
    @property
    def actual(self) -> str: ...
    @property
    def port(self) -> str | None: ...


class Acceptance:
    def __init__(self, plan: Plan, results: Sequence[Result], gathered_at: str | None) -> None:
        self.gathered_at = gathered_at
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._by_box: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            self.counts[result.check][result.status] += 1
            dpu = plan.dpus.get(result.device)  # a DPU is drawn as part of its host
            self._by_box[dpu.host if dpu else result.device].append(result)
        failures = [result for result in results if result.status == "fail"]
        self.failures, self.more_failures = failures[:_MAX_LISTED], len(failures[_MAX_LISTED:])
        self._failed_ports = {(result.device, result.port) for result in failures}

    def of_device(self, name: str) -> dict[str, Any]:
        """A device passes only if it has results, and none of them is unknown."""
        own = self._by_box.get(name, [])
        shown = [result for status in STATUSES[1:] for result in own if result.status == status]
        return {
            "health": shown[0].status if shown else "pass" if own else "unknown",
            "results": [
                [r.status, r.check, r.expected, r.actual] for r in shown[:_MAX_OF_A_DEVICE]
            ],
        }

    def has_failed(self, link: Link) -> bool:
        ends = {link.a.device_and_port, link.b.device_and_port}
        if link.nic:
            ends.add(link.nic.host_and_interface)
        return not self._failed_ports.isdisjoint(ends)
