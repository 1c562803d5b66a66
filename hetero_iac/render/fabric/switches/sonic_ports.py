"""SONiC's ports, whose lanes and breakout modes come from the platform's data in the catalog."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from hetero_iac.diagnostics import listed
from hetero_iac.plan.front_panel import Panel, Port
from hetero_iac.render.backends import Refusal
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.spec.fabric import Fec

_FEC = {Fec.RS: "rs", Fec.BASER: "fc", Fec.OFF: "none"}


class _Cage(NamedTuple):
    first_lane: int
    modes: dict[tuple[int, int], str]
    """Each breakout mode is keyed by its number of ports and their speed in Mb/s."""
    eos_aliases: bool


def port_tables(intent: Intent) -> Tree:
    """Every port of each cage in use, since a cage is split as a whole."""
    panel, mtu = intent.switch.panel, str(intent.switch.mtu)
    cages, ports, breakouts = _cages(panel), {}, {}
    for number, interfaces in intent.cages.items():
        first, used = interfaces[0], {interface.port: interface for interface in interfaces}
        ways = first.port.ways
        if number not in cages or not (mode := cages[number].modes.get((ways, first.speed * 1000))):
            continue  # refused
        breakouts[panel.name(Port(number))] = {"brkout_mode": mode}
        for port in (Port(number, ways, part) for part in range(ways)):
            like = used.get(port, first)
            row = {**_identity(panel, port, like.lanes), "speed": str(like.speed * 1000)}
            if port in used:
                row["fec"], row["mtu"] = _FEC[like.fec], mtu
                row["admin_status"], row["description"] = "up", like.description
            ports[panel.name(port)] = row
    return {"PORT": ports, "BREAKOUT_CFG": breakouts}


def port_refusals(intent: Intent) -> Iterator[Refusal]:
    switch = intent.switch
    cages, model, origin = _cages(switch.panel), switch.model.name, switch.origin_of("model")
    if unknown := sorted({kind.cage for kind in intent.port_kinds} - cages.keys()):
        which = f"cage {listed(unknown)} of " if cages else ""
        yield Refusal(
            origin,
            f"SONiC's lanes for {which}the {model} are not known",
            "give the model's cages `sonic` in `catalog`, from the switch's platform.json",
        )
    lacking = {
        (ways, speed): cages[cage]
        for cage, ways, speed in sorted(intent.port_kinds)
        if cage in cages and (ways, speed * 1000) not in cages[cage].modes
    }
    for (ways, speed), cage in lacking.items():
        yield Refusal(
            origin,
            f"SONiC has no {ways}x{speed}G breakout on the {model}",
            f"it has {listed(dict.fromkeys(cage.modes.values()))}",
        )


@lru_cache(maxsize=32)
def _cages(panel: Panel) -> dict[int, _Cage]:
    """Gives the cages whose lanes the catalog knows."""
    banks = ((bank.sonic, index) for bank in panel.model.cages for index in range(bank.count))
    return {
        number: _Cage(lane, _by_ways_and_speed(data.modes), data.eos_aliases)
        for number, (data, index) in enumerate(banks, start=1)
        if data and (lane := data.first_lane(index)) is not None
    }


def _by_ways_and_speed(modes: tuple[str, ...]) -> dict[tuple[int, int], str]:
    return {
        (int(mode[0]), int(figure) * (1000 if giga else 1)): mode
        for mode in modes
        for figure, giga in re.findall(r"(\d+)(G?)", mode[2:])
    }


@lru_cache(maxsize=4096)
def _identity(panel: Panel, port: Port, lanes: int) -> dict[str, str]:
    """A port has only the lanes that its link runs on: SONiC has no other key for their count."""
    cage, offset = _cages(panel)[port.cage], panel.first_lane(port)
    if cage.eos_aliases:
        lane_suffix = f"/{offset + 1}" if panel.banks[port.cage].lanes > 1 else ""
        alias = f"Ethernet{port.cage}{lane_suffix}"
    else:
        alias = f"etp{port.cage}{ascii_lowercase[port.part] if port.ways > 1 else ''}"
    return {
        "alias": alias,
        "index": str(port.cage),
        "subport": str(port.part + 1 if port.ways > 1 else 0),
        "lanes": ",".join(str(cage.first_lane + offset + n) for n in range(lanes)),
    }
