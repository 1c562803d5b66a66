"""A controller's call that probes a fabric from one of its hosts.

A probe is a TCP connection to the discard port, and a refusal is as good an answer as an accept.
Switches hash its source port, so a few probes to one address take different ECMP paths, which
pings would not.
"""

from __future__ import annotations

import errno
import selectors
import socket
import struct
import time
from contextlib import ExitStack
from typing import Any, NamedTuple

from .commands import wait_until
from .result import Result

_DISCARD_PORT = 9
_FIRST_SOURCE_PORT = 61000  # Linux gives its own connections ports below this
_SECONDS_FOR_AN_ANSWER = 0.5
_MAX_OPEN_SOCKETS = 512
_ANSWERS = (0, errno.ECONNREFUSED)
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)  # or the next probe would find the port still taken


class Flow(NamedTuple):
    source: str
    source_port: int
    target: str


def answer(message: dict[str, Any]) -> dict[str, Any]:
    """The entry point on a host.

    With `pairs`, it finds the flows that are answered. With `flows`, it demands that those are.
    """
    result = Result()
    if message["pairs"]:
        ports = range(_FIRST_SOURCE_PORT, _FIRST_SOURCE_PORT + message["flows_per_pair"])
        flows = [
            Flow(source, port, target) for source, target in message["pairs"] for port in ports
        ]
        result.facts["answered"] = sorted(answered(flows))
    elif lost := _lost([Flow(*flow) for flow in message["flows"]], message["timeout"]):
        result.facts["fault"] = (
            f"{len(lost)} of {len(message['flows'])} probes from {message['name']} are no longer "
            f"answered, such as from {lost[0].source} to {lost[0].target}"
        )
    return vars(result)


def _lost(flows: list[Flow], seconds: int) -> list[Flow]:
    """The flows that stay unanswered while the fabric has this long to converge."""
    silent = list(flows)

    def all_answer_at_once() -> bool:
        silent[:] = sorted(set(flows) - answered(flows))
        # A busy switch may drop one answer, but not the same one twice.
        silent[:] = sorted(set(silent) - answered(silent))
        return not silent

    wait_until(all_answer_at_once, seconds, 1)
    return silent


def answered(flows: list[Flow]) -> set[Flow]:
    starts = range(0, len(flows), _MAX_OPEN_SOCKETS)
    return {flow for start in starts for flow in _probe(flows[start : start + _MAX_OPEN_SOCKETS])}


def _probe(flows: list[Flow]) -> list[Flow]:
    found = []
    with ExitStack() as stack:
        waiting = stack.enter_context(selectors.DefaultSelector())
        for flow in flows:
            probe = stack.enter_context(socket.socket())
            probe.setblocking(False)
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            try:
                probe.bind((flow.source, flow.source_port))
            except OSError:  # the host has yet to get this address
                continue
            status = probe.connect_ex((flow.target, _DISCARD_PORT))
            if status in _ANSWERS:
                found.append(flow)
            elif status == errno.EINPROGRESS:
                waiting.register(probe, selectors.EVENT_WRITE, (probe, flow))
        deadline = time.monotonic() + _SECONDS_FOR_AN_ANSWER
        while waiting.get_map() and (ready := waiting.select(deadline - time.monotonic())):
            for key, _ in ready:
                probe, flow = key.data
                waiting.unregister(probe)
                if probe.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) in _ANSWERS:
                    found.append(flow)
    return found
