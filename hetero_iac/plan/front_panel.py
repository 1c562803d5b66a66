"""A switch's front panel: its cages, the ports that they split into, and their names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from hetero_iac.catalog import platform
from hetero_iac.catalog.models import CageBank, Split, SwitchModel
from hetero_iac.catalog.platform_names import Os

LANE_COUNTS = (1, 2, 4, 8)


class Port(NamedTuple):
    """Part `part` (from 0) of cage `cage` (from 1), when that is split `ways` ways."""

    cage: int
    ways: int = 1
    part: int = 0


class Offer(NamedTuple):
    """How a panel gives the most ports of one speed: the ways to split each usable cage."""

    speed: int
    cages: dict[int, int]

    @property
    def ports(self) -> int:
        return sum(self.cages.values())


def lane_counts(speed: int, lane_speeds: tuple[int, ...], most: int) -> frozenset[int]:
    return frozenset(n for n in LANE_COUNTS if n <= most and speed / n in lane_speeds)


class Panel:
    """One model under one OS. Thousands of switches share a panel, so it remembers its answers."""

    def __init__(self, model: SwitchModel, os: Os) -> None:
        self.model, self.os = model, os
        self.banks: dict[int, CageBank] = dict(
            enumerate((bank for bank in model.cages for _ in range(bank.count)), start=1)
        )
        self._lanes_before = [0, *accumulate(bank.lanes for bank in self.banks.values())]
        self.name = cache(self._name)
        self.lanes = cache(self._lanes)
        self.name_and_lanes = cache(self._name_and_lanes)
        self.offer = cache(self._offer)
        self.splits = cache(self._splits)
        self.readings = cache(self._readings)

    @cached_property
    def main_cages(self) -> list[int]:
        return [cage for cage, bank in self.banks.items() if not bank.service]

    def _splits(self, cage: int) -> dict[int, Split]:
        splits = self.banks[cage].splits if cage in self.banks else ()
        return {split.ways: split for split in splits if self.os not in split.not_on}

    def first_lane(self, port: Port) -> int:
        """Gives the port's first lane within its cage, from 0."""
        return port.part * self.banks[port.cage].lanes // port.ways

    def _readings(self, name: str) -> list[Port]:
        """The ports that a name can mean: most OSes do not say how many ways a cage is split."""
        if numbered := re.fullmatch(r"([0-9]{1,4}) of ([0-9]{1,4})", name):
            return self._numbered(int(numbered[1]), int(numbered[2]))
        return self._ports_by_name.get(re.sub(r"^eth?(?=\d)", "ethernet", name.lower()), [])

    def _numbered(self, number: int, total: int) -> list[Port]:
        """A switch that is ready for splitting has a number for each part, even of a whole cage."""
        numbers_per_cage = max(1, total // len(self.main_cages))
        index, slot = divmod(number - 1, numbers_per_cage)
        return [
            Port(index + 1, ways, slot * ways // numbers_per_cage)
            for ways in self.splits(index + 1)
            if ways <= numbers_per_cage and slot * ways % numbers_per_cage == 0
        ]

    def namesakes(self, port: Port) -> list[Port]:
        """Lists the ports that have this one's name when their cage is split in other ways."""
        if port.ways not in self.splits(port.cage):
            return []
        return [other for other in self.readings(self.name(port)) if other != port]

    def cage_of(self, name: str) -> int | None:
        """The cage that a port's name, or a bare cage number, refers to."""
        if name.isdecimal():
            return int(name) if int(name) in self.banks else None
        return next((port.cage for port in self.readings(name)), None)

    def whole(self, cage: int) -> Port:
        """The cage's first port when it is split the least."""
        return Port(cage, min(self.splits(cage), default=1))

    def whole_ports(self) -> list[Port]:
        """Lists every port of the panel when each cage is split the least."""
        firsts = map(self.whole, self.banks)
        return [first._replace(part=part) for first in firsts for part in range(first.ways)]

    def _lanes(self, cage: int, ways: int, speed: int) -> frozenset[int]:
        """The lane counts at which such a port runs at this speed; none if it cannot."""
        if ways not in self.splits(cage):
            return frozenset()
        bank = self.banks[cage]
        return lane_counts(speed, bank.lane_speeds, bank.lanes // ways)

    def _name_and_lanes(self, port: Port, speed: int) -> tuple[str, frozenset[int]]:
        return self.name(port), self.lanes(port.cage, port.ways, speed)

    def _offer(self, speed: int, lanes: frozenset[int] | None, reserved: frozenset[int]) -> Offer:
        """The densest splits that run at one of `lanes`. Restricted splits gain no ports."""
        cages = {}
        max_ways = (self.model.most_ports or 1 << 30) // max(1, len(self.main_cages))
        for cage in self.main_cages:
            usable = [
                ways
                for ways, split in self.splits(cage).items()
                if not split.restricted
                and ways <= max(1, max_ways)
                and self.lanes(cage, ways, speed) & (lanes or frozenset(LANE_COUNTS))
            ]
            if usable and cage not in reserved:
                cages[cage] = max(usable)
        return Offer(speed, cages)

    def _name(self, port: Port) -> str:
        cage, ways, part = port
        names, lane = platform(self.os).ports, self.first_lane(port)
        one_lane = self.banks[cage].lanes == 1
        special = names.split if ways > 1 else names.single_lane if one_lane else None
        halves = (str((part >> bit & 1) + 1) for bit in reversed(range(ways.bit_length() - 1)))
        return (special or names.whole).format(
            cage=cage,
            part=part,
            lane=lane + 1,
            panel_lane=self._lanes_before[cage - 1] + lane,
            halves="/".join(halves),
        )

    @cached_property
    def _ports_by_name(self) -> dict[str, list[Port]]:
        ports = defaultdict(list)
        for port in self._every_port():
            ports[self.name(port).lower()].append(port)
        if self.os.infiniband:  # its tools, such as iblinkinfo, count the ports from 1
            ports |= {str(n): [port] for n, port in enumerate(self.whole_ports(), start=1)}
        else:  # the number on the front panel
            ports |= {str(cage): ports[self.name(self.whole(cage)).lower()] for cage in self.banks}
        return dict(ports)

    def _every_port(self) -> Iterator[Port]:
        for cage in self.banks:
            for ways in self.splits(cage):
                yield from (Port(cage, ways, part) for part in range(ways))


class _CageUse(NamedTuple):
    ways: int
    speed: int
    upward: bool


class PortMap:
    """One switch's used ports. Downlinks fill it from the first cage, uplinks from the last."""

    def __init__(self, panel: Panel, reserved: frozenset[int]) -> None:
        self._panel, self._reserved = panel, reserved
        self._cages: dict[int, _CageUse] = {}
        self._used: set[Port] = set()

    def claim(self, port: Port, speed: int, *, upward: bool) -> bool:
        """Keep a locked port, if it can still carry its link."""
        if port in self._used or port.cage in self._reserved:
            return False
        if not self._panel.lanes(port.cage, port.ways, speed):
            return False
        use = self._cages.setdefault(port.cage, _CageUse(port.ways, speed, upward))
        if (use.ways, use.speed) != (port.ways, speed):
            return False
        self._used.add(port)
        return True

    def take(self, offer: Offer, count: int, *, upward: bool) -> list[Port]:
        """Takes up to `count` free ports, and gives them in ascending order."""

        def preference(cage: int) -> tuple[int, int]:
            # Fill this direction's open cages, then empty ones; share the other's only at need.
            use = self._cages.get(cage)
            return 1 if use is None else 0 if use.upward == upward else 2, -cage if upward else cage

        ports: list[Port] = []
        for cage in sorted(offer.cages, key=preference):
            for part in range(offer.cages[cage]):
                if len(ports) == count:
                    return sorted(ports)
                port = Port(cage, offer.cages[cage], part)
                if self.claim(port, offer.speed, upward=upward):
                    ports.append(port)
        return sorted(ports)


def downlinks_that_fit(down: Offer, up: Offer, uplinks: int) -> int:
    """The downlinks that fit an empty switch beside so many uplinks; negative if those do not."""
    room = down.ports
    for cage in reversed(up.cages):
        if uplinks <= 0:
            break
        taken = min(uplinks, up.cages[cage])
        uplinks -= taken
        alike = down.speed == up.speed and down.cages.get(cage) == up.cages[cage]
        room -= taken if alike else down.cages.get(cage, 0)
    return room if uplinks <= 0 else -1
