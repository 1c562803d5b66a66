"""Holding a switch's BGP sessions against the planned ones."""

from __future__ import annotations

import json
import time
from typing import Any, Dict

from ..commands import wait_until
from .driver import Router

Session = Dict[str, Any]
"""An entry of sessions.json: a neighbour, its device and its ASN."""

_HOLD_SECONDS = 9  # for this long, a dead session can still look established


def planned(router: Router, sessions_file: str) -> dict[str, Any]:
    return dict(json.loads(router.device.read_planned(sessions_file)))


def fault(session: Session, summary: dict[str, Any]) -> str | None:
    peer = summary.get("peers", {}).get(session["neighbour"])
    name = f"the session with {session['device']} on {session['neighbour']}"
    if not peer or peer["state"] != "Established":
        return f"{name} is {peer['state'] if peer else 'not configured'}"
    if peer["remoteAs"] != session["asn"]:
        return f"{name} is with AS {peer['remoteAs']}, not {session['asn']}: check the cable"
    if peer.get("pfxSnt") == 0:
        return f"{name} is up, and is sent no routes"
    if session.get("sent_all") and (withheld := summary.get("prefixes", 0) - peer["pfxSnt"]) > 0:
        return f"{name} is up, and is no longer sent {withheld} of the switch's routes"
    return None if peer.get("pfxRcd") else f"{name} is up without routes"


def faults(sessions: list[Session], summary: dict[str, Any]) -> list[str]:
    found = [text for session in sessions if (text := fault(session, summary))]
    if summary.get("learned") and not summary["installed"]:
        found.append(f"it has learned {summary['learned']} routes, and has installed none of them")
    return found


class Guard:
    """Notes which planned sessions and routes work before a change, which it must then not cost.

    The other sessions may be waiting for their far end, so only the whole fabric's check demands
    them.
    """

    def __init__(self, router: Router, sessions_file: str) -> None:
        self._router = router
        self._sessions: list[Session] = []
        if not router.device.options.keep_sessions:
            return
        plan, self._before = planned(router, sessions_file), router.bgp_summary()
        if self._before.get("as") != plan["asn"]:
            return
        for session in plan["sessions"]:
            if not fault(session, self._before):
                sent = self._before["peers"][session["neighbour"]].get("pfxSnt")
                sent_all = sent is not None and sent == self._before.get("prefixes")
                self._sessions.append({**session, "sent_all": sent_all})

    def losses(self) -> list[str]:
        """What the change that has just been made has cost, after time to recover."""
        if not self._sessions:
            return []
        timeout = self._router.device.options.bgp_timeout
        time.sleep(min(_HOLD_SECONDS + 1, timeout))
        if wait_until(lambda: not self._present_losses(), timeout, 1):
            return []
        return self._present_losses()

    def _present_losses(self) -> list[str]:
        before, after = self._before, self._router.bgp_summary()
        if (found := faults(self._sessions, after)) or "installed" not in before.keys() & after:
            return found
        # Routes that their origin has withdrawn meanwhile are no loss of this switch's.
        withdrawn = max(0, before["learned"] - after["learned"])
        dropped = before["installed"] - after["installed"] - withdrawn
        return [f"it no longer installs {dropped} of its BGP routes"] if dropped > 0 else []
