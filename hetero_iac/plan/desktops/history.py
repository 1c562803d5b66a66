"""What the lock remembers of a desktop's past, since it cannot know what has been applied."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from hetero_iac.plan.context import Planning
from hetero_iac.plan.model import Desktop, Node
from hetero_iac.spec.estate import State


def remember_past(
    planning: Planning, nodes: Mapping[str, Node], desktops: Iterable[Desktop]
) -> None:
    previous, past = planning.previous, defaultdict(list)
    for name, host in previous.left:
        past[name].append(host)
    for name, seat in previous.desktops.items():
        past[name].append(seat.host)
    for desktop in desktops:
        left = sorted({*past.pop(desktop.name, ())} - {desktop.host})
        # A moved desktop keeps a line, or it would pass for one that release 0.1 has moved.
        for host in [host for host in left if host in nodes] or left[:1]:
            planning.allocated.left[desktop.name, host] = None
    # A failed host misses the removal, and must not take a later desktop for the one that it has.
    failed = {name for name, node in nodes.items() if node.state is State.FAILED}
    generations = planning.allocated.generations = dict(previous.generations)
    for name, hosts in past.items():
        if "/" not in name and not failed.isdisjoint(hosts):  # with a slash it is a seat
            generations[name] = generations.get(name, 0) + 1
