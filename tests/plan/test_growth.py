"""With a lock, nothing that stays changes its name, port, address or AS number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hetero_iac.diagnostics import SpecError
from hetero_iac.plan.document import plan_document
from tests.support.specs import fabric, group
from tests.support.workspace import Workspace, edited

# Small switches, so that a few nodes reach every limit.
CATALOG = {
    "switches": {
        "Tiny": {
            "os": "frr",
            "cages": [
                {"count": 8, "lanes": 4, "lane_speeds": "50G", "splits": [{"ways": 1}, {"ways": 2}]}
            ],
        }
    }
}
TOO_LARGE = {"fabric-too-large", "leaf-too-small", "locked-must-move", "pod-too-large"}


def identities(plan):
    """Everything that must not move, by what identifies it."""
    found = {name: (each.asn, each.loopback) for name, each in plan.switches.items()}
    for link in plan.links:
        key = (
            link.nic.host_and_interface if link.nic else (link.a.device, link.b.device, link.a.port)
        )
        found[key] = link.b.device_and_port, link.a_address
    return found


def assert_nothing_moved(before, after):
    old, new = identities(before), identities(after)
    assert {key: new[key] for key in old if key in new} == {k: old[k] for k in old if k in new}
    for link in before.links:
        if link.a.device in after.devices and link.b.device in after.devices and not link.nic:
            assert (link.a.device, link.b.device, link.a.port) in new
    freed = {address for key, (_, address) in old.items() if key not in new} - {None}
    assert freed.isdisjoint(address for _, address in new.values())


class Estate:
    """A spec that is edited at random."""

    def __init__(self, data, **settings):
        self.data, self.settings, self.made = data, settings, 0
        self.groups, self.spines = {}, None
        self.add_group()

    def fresh(self, prefix, count=1):
        self.made += count
        return [f"{prefix}{number}" for number in range(self.made - count, self.made)]

    def pick(self, things):
        return self.data.draw(st.sampled_from(sorted(things)))

    def add_group(self):
        nics = self.data.draw(st.integers(1, 2)) if self.groups else 2
        self.groups[self.fresh("g")[0]] = group(self.fresh("n", self.pick({1, 3, 6})), nics)

    def add_nodes(self):
        hosts = self.groups[self.pick(self.groups)]["hosts"]
        hosts[self.pick({0, len(hosts)}) : 0] = self.fresh("n", self.pick({1, 2, 5}))

    def remove_node(self):
        if len(hosts := self.groups[self.pick(self.groups)]["hosts"]) > 1:
            hosts.remove(self.pick(hosts))

    def remove_group(self):
        if len(self.groups) > 1:
            del self.groups[self.pick(self.groups)]

    def reorder(self):
        order = self.data.draw(st.permutations(sorted(self.groups)))
        self.groups = {name: self.groups[name] for name in order}
        for each in self.groups.values():
            each["hosts"].reverse()

    def add_spine(self):
        self.spines.insert(0, self.fresh("s")[0])

    def remove_spine(self):
        if len(self.spines) > 1:
            self.spines.remove(self.pick(self.spines))

    def spec(self):
        spec = fabric(1, model="Tiny", rails=2, peering="numbered", **self.settings)
        return edited(
            spec, {"nodes": self.groups, "catalog": CATALOG, "fabrics.f.spine.names": self.spines}
        )


NODE_EDITS = ["add_group", "add_nodes", "add_nodes", "remove_node", "remove_group", "reorder"]
DESIGNS = st.fixed_dictionaries(
    {"speed": st.sampled_from(["100G", "200G"]), "uplink_speed": st.sampled_from(["100G", "200G"])},
    optional={"oversubscription": st.just("3:1"), "nodes_per_group": st.just(2)},
)
CORE = {"core": {"model": "Tiny", "os": "frr"}}


@given(st.data(), DESIGNS, st.sampled_from(["sized spines", "named spines", "three tiers"]))
@settings(max_examples=40)
def test_an_edit_moves_nothing_or_is_refused(tmp_path_factory, data, design, tiers):
    workspace = Workspace(tmp_path_factory.mktemp("growth"))
    estate = Estate(data, **design, **(CORE if tiers == "three tiers" else {}))
    edits = NODE_EDITS
    if tiers == "named spines":
        estate.spines, edits = estate.fresh("s", 2), [*edits, "add_spine", "remove_spine"]
    before = None
    for edit in ["reorder", *data.draw(st.lists(st.sampled_from(edits), min_size=3, max_size=8))]:
        getattr(estate, edit)()
        try:
            after = workspace.lock(estate.spec())
        except SpecError as refusal:
            assert {
                each.rule for each in refusal.diagnostics if each.severity == "error"
            } <= TOO_LARGE
            continue
        if before:
            assert_nothing_moved(before, after)
        assert workspace.check(locked=True).plan.lock == after.lock
        before = after


@given(st.data(), st.sampled_from([{"grow_to": {"nodes": 16}}, {"grow_to": {"nodes": 40}, **CORE}]))
@settings(max_examples=25)
def test_nothing_is_refused_on_the_way_to_grow_to(tmp_path_factory, data, design):
    workspace = Workspace(tmp_path_factory.mktemp("grow-to"))
    estate = Estate(data, **design)
    before = workspace.lock(estate.spec())
    for edit in data.draw(st.lists(st.sampled_from(NODE_EDITS), min_size=6, max_size=14)):
        getattr(estate, edit)()
        if sum(len(each["hosts"]) for each in estate.groups.values()) <= design["grow_to"]["nodes"]:
            after = workspace.lock(estate.spec())
            assert_nothing_moved(before, after)
            before = after


def test_a_fifth_spine_renumbers_no_uplink(workspace):
    def spec(spines):
        return fabric(16, nodes_per_group=4, peering="numbered", spine__count=spines)

    before, after = workspace.lock(spec(4)), workspace.lock(spec(5))
    assert identities(before).items() <= identities(after).items()
    assert len(after.links) - len(before.links) == 8


def test_when_ports_run_out_the_cables_are_counted(workspace):
    before = workspace.lock(fabric(32))  # 4 leaves, each with 8 links to both of 2 spines
    error = workspace.error(fabric(33))
    assert (error.rule, error.message) == (
        "locked-must-move",
        "this change moves 32 cables that the lock holds",
    )
    old, new = identities(before), identities(workspace.lock(reallocate=[]))
    assert sum(new.get(key) != value for key, value in old.items()) == 32
    assert not workspace.errors()


def test_reallocating_by_name_frees_only_that_device(workspace):
    before = identities(workspace.lock(fabric(3)))
    after = identities(workspace.lock(reallocate=["n2"]))
    assert {key for key in before if before[key] != after[key]} == {("n2", "eth0"), ("n2", "eth1")}


def test_a_freed_address_is_reused_only_when_no_other_is_free(workspace):
    def addresses(hosts):
        spec = edited(fabric(1, addresses__hosts="198.19.0.0/29"), {"nodes.g": group(hosts, 1)})
        return {
            link.a.device: link.a_address & 7 for link in workspace.lock(spec).links if link.nic
        }

    assert addresses("a, b") == {"a": 1, "b": 3}
    assert addresses("a") == {"a": 1}
    assert addresses("a, c, d, e") == {"a": 1, "c": 5, "d": 7, "e": 3}


@pytest.mark.parametrize(
    "change",
    [
        {"fabrics.f.leaf.os": "sonic"},
        {"nodes.g.nics.f.interfaces": ["new0", "eth1"]},
        {"nodes.wide": group("w1", nics=4)},
    ],
)
def test_other_edits_keep_ports_and_addresses(workspace, change):
    def seats(plan):
        return {(link.b.device, link.b.position, link.a_address) for link in plan.links}

    spec = fabric(3, spine__count=2)
    assert seats(workspace.lock(spec)) <= seats(workspace.plan(edited(spec, change)))


def test_a_wider_or_further_pool_renumbers_nothing(workspace):
    before = workspace.lock(fabric(2, addresses__hosts="198.19.1.0/29"))
    for pools in ("198.19.0.0/23", ["198.19.0.0/29", "198.19.1.0/29"]):
        assert_nothing_moved(before, workspace.plan(fabric(4, addresses__hosts=pools)))


def test_the_order_of_the_spec_leaves_no_trace(workspace):
    groups = {"a": group(["a1", "a2"]), "b": group("b1")}
    before = plan_document(workspace.lock(edited(fabric(1), {"nodes": groups})))
    files = workspace.build()
    reordered = edited(fabric(1), {"nodes": {"b": groups["b"], "a": group(["a2", "a1"])}})
    assert plan_document(workspace.check(reordered, locked=True).plan) == before
    assert workspace.build() == files
