"""The size of a `medium` pool without a profile: as NVIDIA advises, or else the smallest.

Release 0.1 always chose the smallest, so a pool keeps that while its lock has it, and gets it
where the advised size does not fit.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from hetero_iac.plan.context import Planning
from hetero_iac.plan.desktops.host_capacity import Options
from hetero_iac.plan.desktops.placement import Placement
from hetero_iac.plan.desktops.pools import Pool
from hetero_iac.plan.lock.records import token
from hetero_iac.plan.model import Node, Seat

_Types = set[tuple[str | None, str | None]]
"""Boards and their vGPU types, as the lock spells them."""


def place_at_default_sizes(
    planning: Planning, nodes: Mapping[str, Node], neighbours: list[Pool]
) -> tuple[list[Pool], dict[str, Seat]]:
    """Gives pools that share hosts, each with the options that it got, and their seats."""
    locked, types = planning.previous.desktops, dict[int, _Types]()

    def types_of(options: Options) -> _Types:
        if id(options) not in types:
            shares = {share for host_shares in options.values() for share in host_shares}
            types[id(options)] = {(token(share.model.name), share.token) for share in shares}
        return types[id(options)]

    pools, undecided = [], set()
    for pool in neighbours:
        if pool.advised_options:
            seats = filter(None, map(locked.get, (*pool.desktops, *pool.units)))
            held = {(seat.model, seat.type) for seat in seats}
            smallest, advised = types_of(pool.demand.options), types_of(pool.advised_options)
            if held & (advised - smallest):
                pools.append(_at_advised_size(pool))
                continue
            if advised != smallest and not held & smallest:
                undecided.add(pool.name)
        pools.append(pool)
    if undecided:
        larger = [_at_advised_size(pool) if pool.name in undecided else pool for pool in pools]
        if found := Placement(planning, nodes, larger).seats_that_move_nothing(but=undecided):
            return larger, found
    return pools, Placement(planning, nodes, pools).seats()


def _at_advised_size(pool: Pool) -> Pool:
    assert pool.advised_options
    return replace(pool, demand=replace(pool.demand, options=pool.advised_options))
