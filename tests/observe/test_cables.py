"""`check-cables`, on neighbours made up from a plan. tests/lab has it on real lldpd."""

import json
import random

import pytest

from hetero_iac.observe.cables.adoption import cable_list
from hetero_iac.observe.cables.check import Kind, check_cables
from hetero_iac.observe.cables.formats import as_text
from hetero_iac.observe.cables.gathered import View
from hetero_iac.observe.cables.survey import Survey
from tests.support.lab import cli
from tests.support.specs import BROWNFIELD, BROWNFIELD_CABLES, fabric, infiniband
from tests.support.workspace import edited

SPEC = fabric(4, nodes_per_group=2, spine__count=2)
L1, L2 = "f-leaf-01", "f-leaf-02"


class Floor:
    """Cables that can be moved, and what LLDP would then say. Host names are the factory's."""

    def __init__(self, plan):
        self.plan = plan
        self.far = {}
        for link in plan.links:
            self.plug(link.a.device_and_port, link.b.device_and_port)
        self.ports = set(self.far)

    def plug(self, a, b):
        self.far |= {a: b, b: a}

    def pull(self, end):
        far = self.far.pop(end)
        del self.far[far]
        return far

    def move(self, source, target):
        self.plug(self.pull(source), target)

    def swap(self, a, b):
        far_a, far_b = self.pull(a), self.pull(b)
        self.plug(a, far_b), self.plug(b, far_a)

    def gathered(self):
        views = {
            name: {"chassis": f"id-{name}", "system": "localhost", "ports": {}, "neighbours": []}
            for name in self.plan.devices
        }
        for device, port in sorted(self.ports | set(self.far)):
            far = self.far.get((device, port))
            views[device]["ports"][port] = {"id": f"#{port}", "state": "up" if far else "no-link"}
            if far:
                heard = {"chassis": f"id-{far[0]}", "system": "localhost", "port": f"#{far[1]}"}
                views[device]["neighbours"].append({"on": port, "age": 10, **heard})
        return views

    def survey(self, views=None):
        return Survey(self.plan, {n: View(**v) for n, v in (views or self.gathered()).items()})

    def faults(self, views=None):
        return check_cables(self.survey(views)).faults

    def text(self, views=None):
        return as_text(check_cables(self.survey(views)))


@pytest.fixture
def floor(workspace):
    return Floor(workspace.plan(SPEC))


def test_the_cables_of_a_pair_are_as_planned_whichever_leaf_is_named_first(workspace):
    plan = workspace.plan(fabric(1, spine=None, leaf_links=2, leaf__names="west, east"))
    assert Floor(plan).text() == "4 of 4 cables as planned"


def test_cables_as_planned(floor):
    assert floor.text() == "16 of 16 cables as planned"


def test_a_swap_names_both_ends_and_the_fix(floor):
    floor.swap((L1, "swp1"), (L1, "swp2"))
    assert floor.text().splitlines() == [
        "miswired: 2 cables",
        "  seen     n1 eth0 -- f-leaf-01 swp2",
        "  seen     n2 eth0 -- f-leaf-01 swp1",
        "  planned  n1 eth0 -- f-leaf-01 swp1",
        "  planned  n2 eth0 -- f-leaf-01 swp2",
        "  fix      swap the plugs in f-leaf-01 swp1 and f-leaf-01 swp2",
        "",
        "14 of 16 cables as planned; 2 miswired",
    ]


def test_crossed_rails_are_mended_at_the_node(floor):
    floor.swap((L1, "swp1"), (L2, "swp1"))
    assert [each.fix for each in floor.faults()] == [("swap the plugs in n1 eth0 and n1 eth1",)]


def test_a_plug_in_the_wrong_port_is_one_fault(floor):
    floor.move((L1, "swp1"), (L1, "swp9"))
    (fault,) = floor.faults()
    assert fault.fix == ("move the plug in f-leaf-01 swp9 to f-leaf-01 swp1",)


def test_missing_extra_and_unseen_are_told_apart(floor):
    floor.pull(("n1", "eth0"))
    floor.plug((L1, "swp10"), (L2, "swp10"))
    floor.plug((L1, "eth0"), (L2, "eth0"))  # the management network is not ours
    floor.pull(("n4", "eth0"))
    views = floor.gathered() | {"n4": {"error": "unreachable"}}
    assert floor.text(views).split("\n\n") == [
        "missing: n1 eth0 -- f-leaf-01 swp1\n"
        "  because  no link on n1 eth0 and f-leaf-01 swp1\n"
        "  fix      connect n1 eth0 to f-leaf-01 swp1; "
        "if it is there, check its optics, speed and FEC",
        "extra: f-leaf-01 swp10 -- f-leaf-02 swp10\n  fix      unplug it, or add it to the spec",
        'unseen: 2 cables, since n4 was not gathered: "unreachable"\n'
        "  planned  n4 eth0 -- f-leaf-03 swp2\n"
        '  planned  n4 eth1 -- f-leaf-04 swp2; f-leaf-04 swp2 hears "localhost" "#eth1"',
        "13 of 16 cables as planned; 1 missing, 1 extra, 2 unseen",
    ]


def test_no_link_to_an_unmanaged_host_is_a_missing_cable(workspace):
    floor = Floor(workspace.plan(edited(SPEC, {"devices.n1.managed": False})))
    floor.pull(("n1", "eth0"))
    views = {name: view for name, view in floor.gathered().items() if name != "n1"}
    assert "missing: n1 eth0 -- f-leaf-01 swp1\n  because  no link on f-leaf-01" in floor.text(
        views
    )


def test_a_port_that_is_shut_down_proves_nothing(floor):
    floor.pull(("n1", "eth0"))
    views = floor.gathered()
    views["n1"]["ports"]["eth0"]["state"] = "disabled"
    (fault,) = floor.faults(views)
    assert (fault.kind, fault.reason) == (Kind.UNSEEN, "the port is shut down on n1")


@pytest.mark.parametrize("system", ["n1", "N1", "n1.example.org"])
def test_one_end_is_enough_if_the_other_says_its_name(floor, system):
    views = floor.gathered()
    del views["n1"]
    for leaf, port in ((L1, "eth0"), (L2, "eth1")):
        heard = {"system": system, "port": "02:00:00:00:00:01", "description": port}
        views[leaf]["neighbours"][0] = {"on": "swp1", **heard}
    assert floor.faults(views) == []


def test_neighbours_that_are_gone_or_are_firmware_are_passed_over(floor):
    views = floor.gathered()
    views[L1]["neighbours"] += [
        {"on": "swp1", "chassis": "id-n2", "port": "#eth0", "age": 100},
        {"on": "swp1", "chassis": "02:00:00:00:00:99", "port": "02:00:00:00:00:99"},
    ]
    assert floor.faults(views) == []


def test_a_strangers_words_stay_text(floor):
    floor.pull(("n1", "eth0"))
    views = floor.gathered()
    views[L1]["ports"]["swp1"]["state"] = "up"
    views[L1]["neighbours"].append({"on": "swp1", "system": "=x\x1b[2J\n", "port": "1"})
    assert r'move the plug in "=x\u001b[2J\n" "1" to n1 eth0' in floor.text(views)
    written = cable_list(floor.survey(views), None)
    assert "=x" not in written.text
    assert len(written.warnings) == 1


def test_a_switch_that_runs_another_os_has_other_port_names(workspace):
    views = Floor(workspace.plan(SPEC)).gathered()
    plan = workspace.plan(edited(SPEC, {"fabrics.f.leaf.os": "sonic"}))
    for name in plan.switches:
        views[name]["os"] = "frr"
    assert plan.links_of("n1")[0].b.port == "Ethernet0"
    assert Floor(plan).faults(views) == []


@pytest.mark.parametrize("seed", range(40))
def test_following_the_fix_mends_any_muddle(floor, seed):
    chance, wanted = random.Random(seed), dict(floor.far)
    sockets = sorted(floor.ports) + [(L1, f"swp{n}") for n in range(10, 14)]
    for _ in range(chance.randint(1, 12)):
        a, b = chance.sample(sockets, 2)
        if a in floor.far and b in floor.far:
            floor.pull(a) if floor.far[a] == b or chance.random() < 0.2 else floor.swap(a, b)
        elif a in floor.far or b in floor.far:
            floor.move(*((a, b) if a in floor.far else (b, a)))
        else:
            floor.plug(a, b)
    moved, pulled, added = {}, set(), []
    for fault in floor.faults():
        for step in fault.fix:
            match step.partition(";")[0].split():
                case ["swap", _, _, _, a, p, _, b, q]:
                    moved |= {(a, p): (b, q), (b, q): (a, p)}
                case ["move", _, _, _, a, p, _, b, q]:
                    moved[a, p] = (b, q)
                case ["connect", a, p, _, b, q]:
                    added.append(((a, p), (b, q)))
                case ["unplug", _, _, _, a, p, _, b, q]:
                    pulled |= {(a, p), (b, q)}
                case _:
                    pulled |= {end[:2] for end in fault.seen[0]}
    cables = [(a, b) for a, b in floor.far.items() if a not in pulled] + added
    floor.far = {}
    for a, b in cables:
        floor.plug(*((a, b) if (a, b) in added else (moved.get(a, a), moved.get(b, b))))
    assert floor.far == wanted


def test_what_was_seen_reads_back_as_the_fabrics_cables(workspace, floor):
    floor.swap((L1, "swp1"), (L1, "swp2"))
    views = floor.gathered()
    views["n1"]["ports"]["eth0"]["addresses"] = ["192.0.2.7/24", "198.19.7.1/31"]
    workspace.write(cable_list(floor.survey(views), None).text, "seen.csv")
    floor.plan = workspace.plan(
        edited(SPEC, {"fabrics.f.cables": "seen.csv", "fabrics.f.leaf.count": 4})
    )
    assert floor.faults(views) == []
    (link,) = (each for each in floor.plan.links if each.a.device_and_port == ("n1", "eth0"))
    assert (link.b.port, link.a_address.to_bytes(4)) == ("swp2", bytes([198, 19, 7, 1]))


def test_a_rewritten_list_keeps_the_lengths_of_the_old(workspace):
    header, first, *rows = BROWNFIELD_CABLES.splitlines()
    workspace.write("\n".join([f"{header},length", f"{first},2.5m", *rows]), "cables.csv")
    text = cable_list(Floor(workspace.plan(BROWNFIELD)).survey(), "compute").text
    assert "leaf1,swp31,spine1,swp1,2.5m\n" in text


def test_the_command(workspace, floor):
    def run(views, *options):
        path = workspace.write(views if isinstance(views, str) else json.dumps(views), "lldp.json")
        return cli("check-cables", workspace.root, path, *options, check=False)

    partial = {"devices": floor.gathered() | {"n4": {"error": ""}}}
    assert (run(partial).returncode, run(partial, "--strict").returncode) == (0, 1)
    floor.swap((L1, "swp1"), (L1, "swp2"))
    swapped = {"devices": floor.gathered()}
    done = run(swapped, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["miswired"]) == (1, 2)
    assert run(swapped, "--write", workspace.folder / "out.csv").stdout.endswith(": 16 cables\n")
    assert "would lose" in run(partial, "--write", workspace.folder / "out.csv").stderr
    for views, words in (
        ("[1", "not what the playbook"),
        ({"devices": {}}, "none of this spec"),
        ({"version": 1, "gathered_at": "2026-01-01T00:00:00Z", "devices": {}}, "as --facts"),
    ):
        done = run(views)
        assert done.returncode == 2 and words in done.stderr
    workspace.write(infiniband(2))
    assert "no Ethernet cables" in run(swapped).stderr


def test_the_modules_keep_their_names_of_release_0_1():
    from hetero_iac.review.cables.survey import Survey as FormerSurvey

    from hetero_iac.review.cables import formats

    assert (formats.as_text, FormerSurvey) == (as_text, Survey)
