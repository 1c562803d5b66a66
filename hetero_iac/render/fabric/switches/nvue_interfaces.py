"""A switch's ports and their cages, in NVUE's terms."""

from functools import cache, partial

from msgspec import Struct

from hetero_iac.plan.model import Role
from hetero_iac.render.fabric.switches import nvue_routing
from hetero_iac.render.fabric.switches.intent import NOT_SWITCHES, Intent
from hetero_iac.render.fabric.switches.nvue_spelling import Spelling
from hetero_iac.render.fabric.switches.nvue_stencils import BranchStencil, StencilledBranch
from hetero_iac.render.fabric.switches.overlay import DEFAULT_VRF
from hetero_iac.render.fabric.switches.snippets import Tree
from hetero_iac.spec.fabric import Fec


class _PortSettings(Struct, frozen=True):
    """All that a port's settings depend on, but for its description and addresses."""

    is_shut: bool
    speed: int
    fec: Fec
    can_be_split: bool
    own_lanes: int | None
    """The port's lanes, if they differ from those that its cage gives it."""
    metres: int
    vrf: str
    far_role: Role | None


def interfaces(intent: Intent, words: Spelling, negotiation: str | None, *, profiled: bool) -> Tree:
    """NVUE's `interface` section. `negotiation` is each port's `auto-negotiate`, if it has one.

    With `profiled`, the switch has NVIDIA's RoCE profile in place of our PFC profiles.
    """
    tree: Tree = {
        "lo": {"type": "loopback", words.ipv4: {"address": {f"{intent.loopback}/32": {}}}}
    }
    panel, port = intent.switch.panel, partial(_port, intent, words, negotiation, profiled)
    stencil_of = cache(lambda kind: BranchStencil(partial(port, kind)))
    for cage, cabled in intent.cages.items():
        ways, lanes, splits = cabled[0].port.ways, panel.banks[cage].lanes, panel.splits(cage)
        if ways > 1:
            lanes = max([interface.lanes for interface in cabled])
            tree[f"swp{cage}"] = _split_cage(ways, lanes)
        if ways in splits and splits[ways].disables_neighbour:
            tree[f"swp{cage + 1 if cage % 2 else cage - 1}"] = _cage({"disabled": {}})
        can_be_split = ways == 1 and len(splits) > 1
        for interface in cabled:
            kind = _PortSettings(
                is_shut=interface.is_shut,
                speed=interface.speed,
                fec=interface.fec,
                can_be_split=can_be_split,
                own_lanes=interface.lanes if interface.lanes != lanes else None,
                metres=interface.metres,
                vrf=interface.vrf,
                far_role=interface.far_role,
            )
            values = (interface.description, *interface.addresses)
            tree[interface.name] = StencilledBranch(stencil_of(kind), values)
    tree.update(nvue_routing.overlay_interfaces(intent, words))
    return tree


def pfc_profile(metres: int) -> str:
    return f"hetero-{metres}m"


def _cage(breakout: Tree) -> Tree:
    return {"type": "swp", "link": {"breakout": breakout}}


@cache
def _split_cage(ways: int, lanes: int) -> StencilledBranch:
    return StencilledBranch(
        BranchStencil(lambda: _cage({f"{ways}x": {"lanes-per-port": str(lanes)}})), ()
    )


def _port(
    intent: Intent,
    words: Spelling,
    negotiation: str | None,
    profiled: bool,
    kind: _PortSettings,
    description: str,
    *addresses: str,
) -> Tree:
    link = _link(intent.switch.mtu, kind, negotiation)
    port: Tree = {"type": "swp", "description": description, "link": link}
    vrf = None if kind.vrf == DEFAULT_VRF else kind.vrf
    if addresses:
        port |= words.addressed(vrf, address={address: {} for address in addresses})
    elif vrf:
        port |= words.addressed(vrf)
    # A leaf that loses all of these takes its bonds down, so that hosts use their other leaf.
    # The links within a pair do not count: they go down when the other leaf dies.
    if intent.overlay.bonds and kind.far_role is Role.SPINE:
        port["evpn"] = {"multihoming": {"uplink": words.on}}
    if intent.lossless_priorities:
        port["qos"] = {"pfc-watchdog": {"state": "enable"}}
        if not profiled:
            port["qos"]["pfc"] = {"profile": pfc_profile(kind.metres)}
    # Adaptive routing takes every port of an ECMP group, and those are the ones between switches.
    if intent.sprays_packets and kind.far_role not in NOT_SWITCHES:
        port["router"] = {"adaptive-routing": words.enabled}
    return port


def _link(mtu: int, kind: _PortSettings, negotiation: str | None) -> Tree:
    link: Tree = {
        "state": {"down" if kind.is_shut else "up": {}},
        "mtu": mtu,
        "speed": f"{kind.speed}G",
        "fec": kind.fec.value,
    }
    if kind.can_be_split:
        link["breakout"] = {"1x": {}}
    if kind.own_lanes is not None:
        link["lanes"] = kind.own_lanes
    if negotiation:
        link["auto-negotiate"] = negotiation
    return link
