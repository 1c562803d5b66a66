"""Each InfiniBand fabric's subnet prefix, by which MPI libraries tell fabrics apart."""

from itertools import count

from hetero_iac.plan.context import Planning
from hetero_iac.spec.fabric import Transport

DEFAULT_PREFIX = 0xFE80_0000_0000_0000
_LOCK_WORD = "subnet"  # the record is the distance from the default, which itself has none


def subnet_prefixes(planning: Planning) -> dict[str, int]:
    """A fabric that the lock knows keeps its prefix, since a new one breaks its connections."""
    fabrics = {
        name: fabric
        for name, fabric in sorted(planning.spec.fabrics.items())
        if fabric.transport is Transport.INFINIBAND
    }
    pinned = {name: int(f.subnet_prefix, 16) for name, f in fabrics.items() if f.subnet_prefix}
    previous = planning.previous
    known = {switch.fabric for switch in previous.switches.values()}
    prefixes = {
        name: DEFAULT_PREFIX + previous.sizes.get((name, _LOCK_WORD), 0)
        for name in known & fabrics.keys()
    } | pinned
    for name in fabrics:
        if name not in prefixes:
            prefixes[name] = next(n for n in count(DEFAULT_PREFIX) if n not in prefixes.values())
        if name not in pinned and prefixes[name] != DEFAULT_PREFIX:
            planning.allocated.sizes[name, _LOCK_WORD] = prefixes[name] - DEFAULT_PREFIX
    return prefixes
