"""What `diff` says of changes that may stop traffic or desktops."""

import pytest

from hetero_iac.render.impact import Impact
from hetero_iac.review.diff.document import as_document
from hetero_iac.review.diff.markdown import as_markdown
from tests.backends.fabrics import fabric as vendor_fabric
from tests.review.diffs import ROCE, SPINE, VDI, F, text, worst
from tests.support.specs import LAB, fabric
from tests.support.workspace import edited


def test_a_drained_leaf_names_the_addresses_that_go_with_it(diff):
    found = diff(fabric(2), edited(fabric(2), {"devices.f-leaf-01.state": "maintenance"}))
    warning = (
        "draining moves no host's traffic, so these addresses go down with it: "
        "n1 eth0 (198.19.0.1), n2 eth0 (198.19.0.5)"
    )
    assert f"f-leaf-01: {warning}" in text(found)
    assert worst(found)["items"][0]["warnings"] == [warning]
    spine = diff(LAB, edited(LAB, {f"devices.{SPINE}.state": "maintenance"}))
    assert "go down" not in text(spine)


def test_draining_every_spine_says_that_traffic_still_crosses_them(diff):
    warning = "no other way up is left, so traffic still crosses it"
    one = edited(LAB, {"devices.compute-spine-01.state": "maintenance"})
    both = edited(one, {"devices.compute-spine-02.state": "maintenance"})
    assert warning not in text(diff(LAB, one))
    assert f"compute-spine-02: {warning}" in text(diff(one, both))


@pytest.mark.parametrize(
    ("edit", "approvals"),
    [
        ({"fabrics.f.addresses.hosts": "10.9.0.0/24"}, ["interrupt:f"]),
        ({"fabrics.f.peering": "numbered"}, ["interrupt:f"]),
        ({"fabrics.f.asns": "65100-65199"}, ["interrupt:f"]),
        ({"fabrics.f.addresses.loopbacks": "10.9.0.0/24"}, []),
        ({"nodes.g.hosts": "n[1-3]"}, []),
        ({"nodes.g.hosts": "n1"}, []),
        ({"fabrics.f.addresses.hosts": "10.9.0.0/24", "fabrics.f.leaf.managed": False}, []),
    ],
)
def test_a_change_that_must_stop_traffic_names_its_approval(diff, edit, approvals):
    found = diff(fabric(2), edited(fabric(2), edit))
    assert as_document(found, lines=False)["approvals"] == approvals
    for printed in (text(found), as_markdown(found, lines=False, full=False)):
        assert ("needs the approval `interrupt:f`" in printed) == bool(approvals)


def test_a_host_that_desktops_leave_is_not_hitless(diff):
    old = edited(VDI, {"desktops.cad-001.host": "h1"})
    changes = as_document(diff(old, edited(VDI, {"desktops.cad-001.host": "h2"})), lines=False)
    impacts = {item["name"]: c["impact"] for c in changes["changes"] for item in c["items"]}
    assert Impact(impacts["h1"]).rank >= Impact.DESKTOP_RESTART.rank


@pytest.mark.parametrize(
    ("edit", "impact"),
    [
        ({"fabrics.f.traffic_classes.bulk": {"dscp": 8, "priority": 1}}, "link-flap"),
        ({"fabrics.f.traffic_classes.lossy": None}, "link-flap"),
        ({"fabrics.f.traffic_classes.lossy.ecn": ROCE["ecn"]}, "link-flap"),
        ({"fabrics.f.traffic_classes.lossy.share": "5%"}, "hitless"),
        ({"fabrics.f.traffic_classes.roce.ecn.min": "100KB"}, "hitless"),
        ({"fabrics.f.cable_length": "30m"}, "hitless"),
        ({"nodes.g.hosts": "n[1-3]"}, "hitless"),
    ],
)
def test_sonic_shuts_a_port_to_change_its_queues(diff, edit, impact):
    classes = {"roce": ROCE, "lossy": {"dscp": 16, "priority": 2}}
    on_frr = fabric(2, traffic_classes=classes)
    on_sonic = edited(on_frr, {"fabrics.f.leaf.os": "sonic"})
    assert diff(on_sonic, edited(on_sonic, edit)).impact == impact
    assert not diff(on_frr, edited(on_frr, edit)).reaches(Impact.LINK_FLAP)


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        ({"name": "b", "renamed_from": "lab", "schedulers.batch.context": "lab"}, "name: lab -> b"),
        ({"nodes.vdi.hosts": "desk1", "devices.desk1.renamed_from": "vdi1"}, "name: vdi1 -> desk1"),
        (
            {"nodes.secure.hosts": "s[3-4]", "devices.s[3-4].renamed_from": "gpu[3-4]"},
            "name: gpu3-dpu -> s3-dpu",
        ),
        (
            {
                f"{F}.spine.names": "top[1-2]",
                "devices.top[1-2].renamed_from": "compute-spine-[01-02]",
            },
            f"name: {SPINE} -> top1",
        ),
        (
            {
                "fabrics": {"backend": LAB["fabrics"]["compute"] | {"renamed_from": "compute"}},
                "nodes.train.nics": {"backend": LAB["nodes"]["train"]["nics"]["compute"]},
                "nodes.secure.nics": {"backend": LAB["nodes"]["secure"]["nics"]["compute"]},
            },
            "name: compute -> backend",
        ),
    ],
)
def test_a_declared_rename_removes_nothing_and_interrupts_nobody(diff, edit, shown):
    found = diff(LAB, edited(LAB, edit))
    assert shown in text(found)
    assert (found.reaches(Impact.LINK_FLAP), found.approvals) == (False, []), text(found)


def test_sonic_drops_its_session_with_a_renamed_neighbour(diff):
    spec = fabric(2, leaf__os="sonic")
    edit = {"fabrics.f.spine.names": "top", "devices.top.renamed_from": "f-spine-01"}
    assert worst(diff(spec, edited(spec, edit)))["why"].startswith("SONiC removes a BGP neighbour")


@pytest.mark.parametrize("os", ["cumulus", "eos", "sonic"])
@pytest.mark.parametrize(("edit", "approvals"), [({"fec": "off"}, ["interrupt:net"]), ({}, [])])
def test_a_change_that_takes_ports_down_names_its_approval(diff, os, edit, approvals):
    found = diff(vendor_fabric(os), vendor_fabric(os, edit, "gpu[1-4]"))
    assert as_document(found, lines=False)["approvals"] == approvals


@pytest.mark.parametrize(("os", "approvals"), [("eos", []), ("sonic", ["interrupt:net"])])
@pytest.mark.parametrize("group", [4, 2])
def test_a_new_split_or_a_new_switch_reloads_sonic(diff, os, approvals, group):
    edit = {"nodes_per_group": group}
    found = diff(vendor_fabric(os, edit, "gpu[1-2]"), vendor_fabric(os, edit, "gpu[1-3]"))
    assert as_document(found, lines=False)["approvals"] == approvals
