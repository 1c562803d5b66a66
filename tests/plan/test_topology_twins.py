"""Leaving out twins does not change which switches hold a fabric together."""

from types import SimpleNamespace

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from hetero_iac.plan.topology import Topology

uplinks = st.frozensets(st.sampled_from(["spine-1", "spine-2", "spine-3", "spine-4"]), min_size=1)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(uplinks, st.integers(1, 4), min_size=1, max_size=5))
def test_the_switches_found_are_those_of_the_whole_graph(leaves_by_uplinks):
    whole = nx.Graph(
        (f"leaf-{kind}-{twin}", spine)
        for kind, (spines, count) in enumerate(leaves_by_uplinks.items())
        for twin in range(count)
        for spine in spines
    )
    topology = Topology(SimpleNamespace(switches=dict.fromkeys(whole)))
    topology.graph = nx.to_dict_of_dicts(whole)
    assert topology.articulation_switches() == sorted(nx.articulation_points(whole))
