"""How many out-of-band switches there are, and what is cabled to each of their ports.

The switches form a tree, in which a switch's place follows from its number. So one more switch
moves no cable. Each keeps a 1G port free for the management port of each switch that it can feed.
"""

from collections import deque
from math import ceil

from msgspec import Struct, field

from hetero_iac.catalog.models import SwitchModel
from hetero_iac.plan.context import Planning
from hetero_iac.plan.fabric.design import reserved_cages
from hetero_iac.plan.front_panel import Panel, Port
from hetero_iac.plan.management.endpoints import Endpoint
from hetero_iac.plan.model import End, Link, ManagementSwitch, Role
from hetero_iac.plan.model.fabric import max_shared_lanes
from hetero_iac.plan.shortfalls_management import TooFewManagementPorts
from hetero_iac.spec.cables import CableLengths
from hetero_iac.spec.fabric import Tier
from hetero_iac.spec.management import MANAGEMENT, Management
from hetero_iac.values.names import expand_names

ACCESS_SPEED = 1
_ORIGIN = ("management", "switches")
_MAX_TRUNKS = 4

Socket = tuple[str, int]
"""A switch and one of its cages."""


class Cabling(Struct):
    switches: dict[str, ManagementSwitch] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    sockets: dict[str, End] = field(default_factory=dict)
    """The switch port that each endpoint is cabled to, by the endpoint's name."""


def cable(planning: Planning, spec: Management, endpoints: list[Endpoint]) -> Cabling:
    if not (tier := spec.switches):
        return Cabling()
    model = planning.model(planning.switch_models, "switch", tier.model, (*_ORIGIN, "model"))
    if not model:
        return Cabling()
    return _Cabler(planning, tier, model).cable([e for e in endpoints if e.port], spec.server)


class _Cabler:
    def __init__(self, planning: Planning, tier: Tier, model: SwitchModel) -> None:
        self._planning, self._tier, self._result = planning, tier, Cabling()
        # A missing or impossible OS is a rule's business; planning goes on with one that exists.
        self._panel = panel = Panel(model, tier.os if tier.os in model.os else model.os[0])
        self._reserved = reserved_cages(planning, tier, panel, _ORIGIN)
        usable = [cage for cage in panel.main_cages if cage not in self._reserved]
        whole = [cage for cage in usable if 1 in panel.splits(cage)]
        slow = [cage for cage in whole if panel.lanes(cage, 1, ACCESS_SPEED)]
        self._trunks = ([cage for cage in whole if cage not in slow] or slow)[-_MAX_TRUNKS:]
        """These cages join the switches. The last is the uplink of every switch but the first."""
        slow = [cage for cage in slow if cage not in self._trunks]
        kept_from = max(0, len(slow) - len(self._trunks))
        self._access, self._for_switches = slow[:kept_from], slow[kept_from:]

    def cable(self, endpoints: list[Endpoint], server: str | None) -> Cabling:
        names = self._names(endpoints)
        if len(self._access) * len(names) < len(endpoints):
            short = TooFewManagementPorts(_ORIGIN, len(endpoints), len(self._access), len(names))
            self._planning.record(short)
        elif all(self._planning.declare("device", name, _ORIGIN) for name in names):
            self._add_switches(names)
            sockets = self._sockets(endpoints, server)
            for endpoint in endpoints:
                self._plug_in(endpoint, sockets[endpoint.name])
        return self._result

    def _names(self, endpoints: list[Endpoint]) -> list[str]:
        """Unless the tier fixes their number, a switch stays for as long as it has a cable."""
        tier, planning = self._tier, self._planning
        locked = planning.locked.management_ports
        in_use = {locked[end.lock_key][0] for end in endpoints if end.lock_key in locked}
        needed = ceil(len(endpoints) / len(self._access)) if self._access else 1

        def generated(count: int) -> list[str]:
            return [planning.renames.device(f"{MANAGEMENT}-{n:02}") for n in range(1, count + 1)]

        numbered = enumerate(generated(len(locked)), start=1)
        kept = max((number for number, name in numbered if name in in_use), default=1)
        names = list(tier.names or generated(tier.count or max(needed, kept)))[: tier.count]
        # With one trunk, only the first switch can feed another.
        return names if len(self._trunks) > 1 else names[: 1 + len(self._trunks)]

    def _add_switches(self, names: list[str]) -> None:
        planning, tier, switches = self._planning, self._tier, self._result.switches
        known_racks = [name for pattern in planning.spec.racks for name in expand_names(pattern)]
        for rack in tier.racks if known_racks else ():
            planning.exists(known_racks, "rack", rack, (*_ORIGIN, "racks"))
        free: deque[tuple[ManagementSwitch, int, int]] = deque()
        for index, name in enumerate(names):
            facts, feed = planning.facts(name), free.popleft() if index else None
            switches[name] = switch = ManagementSwitch(
                **planning.device(name, _ORIGIN, tier),
                role=Role.MANAGEMENT,
                panel=self._panel,
                version=facts.version or tier.version,
                rack=facts.rack or (tier.racks[index % len(tier.racks)] if tier.racks else None),
                reserved=self._reserved,
                depth=feed[0].depth + 1 if feed else 0,
            )
            if feed:
                parent, trunk, access = feed
                self._add_uplink(name, (parent.name, trunk))
                self._plug_in(Endpoint(switch), (parent.name, access))
            trunks = self._trunks[:-1] if feed else self._trunks
            free += ((switch, *cages) for cages in zip(trunks, self._for_switches, strict=False))

    def _sockets(self, endpoints: list[Endpoint], server: str | None) -> dict[str, Socket]:
        """Locked cables stay, the server is on the first switch, and others prefer their rack's."""
        switches, locked = self._result.switches, self._planning.locked.management_ports
        free = {name: dict.fromkeys(self._access) for name in switches}
        first = next(iter(switches))
        sockets: dict[str, Socket] = {}
        for endpoint in endpoints:
            switch, cage = locked.get(endpoint.lock_key, ("", 0))
            if cage in free.get(switch, ()) and (endpoint.name != server or switch == first):
                sockets[endpoint.name] = switch, cage
                del free[switch][cage]
        if server not in sockets and any(endpoint.name == server for endpoint in endpoints):
            socket = first, next(iter(free[first]), self._access[0])
            free[first].pop(socket[1], None)
            sockets = {name: held for name, held in sockets.items() if held != socket}
            sockets[str(server)] = socket

        def place(endpoint: Endpoint, choices: list[str]) -> None:
            switch = next((name for name in choices if free[name]), None)
            if switch and endpoint.name not in sockets:
                sockets[endpoint.name] = switch, (cage := next(iter(free[switch])))
                del free[switch][cage]

        in_rack: dict[str | None, list[str]] = {}
        for name, racked in switches.items():
            if racked.rack:
                in_rack.setdefault(racked.rack, []).append(name)
        for endpoint in endpoints:
            place(endpoint, in_rack.get(getattr(endpoint.device, "rack", None), []))
        everywhere = list(switches)
        for endpoint in endpoints:
            place(endpoint, everywhere)
        return sockets

    def _plug_in(self, endpoint: Endpoint, socket: Socket) -> None:
        near, far = End(endpoint.device.name, str(endpoint.port)), self._end(socket, ACCESS_SPEED)
        self._result.sockets[endpoint.name] = far
        self._add_link(near, far, ACCESS_SPEED, CableLengths().hosts)
        self._planning.allocated.management_ports[endpoint.lock_key] = socket

    def _add_uplink(self, switch: str, socket: Socket) -> None:
        ends = (switch, self._trunks[-1]), socket
        speed = min(top_speed(self._panel, cage) for _, cage in ends)
        near, far = (self._end(end, speed) for end in ends)
        self._add_link(near, far, speed, CableLengths().uplinks)
        self._planning.allocated.management_ports[switch, "uplink"] = socket

    def _end(self, socket: Socket, speed: int) -> End:
        switch, cage = socket
        return End(
            switch, self._panel.name(Port(cage)), Port(cage), self._panel.lanes(cage, 1, speed)
        )

    def _add_link(self, near: End, far: End, speed: int, length: float) -> None:
        lanes = max_shared_lanes(near.lanes, far.lanes)
        link = Link(MANAGEMENT, near, far, speed, lanes, length, _ORIGIN)
        self._result.links.append(link)


def top_speed(panel: Panel, cage: int) -> int:
    bank = panel.banks[cage]
    return bank.lanes * max(bank.lane_speeds)
