"""`renamed_from` keeps every allocation and identity, and a rename without it moves nothing."""

from tests.support.specs import STORED, fabric
from tests.support.workspace import edited


def test_a_range_is_renamed_name_by_name_and_cards_follow_their_host(workspace):
    spec = edited(STORED, {"nodes.g.hosts": "m[1-2]", "devices.m[1-2].renamed_from": "n[1-2]"})
    devices = workspace.plan(spec).devices.values()
    assert {device.name: device.renamed_from for device in devices if device.renamed_from} == {
        "m1": "n1",
        "m2": "n2",
        "m1-dpu": "n1-dpu",
        "m2-dpu": "n2-dpu",
    }


def test_a_variant_with_a_name_of_its_own_was_never_renamed(workspace):
    workspace.write(fabric(1) | {"renamed_from": "old"}, "base.yaml")
    assert workspace.plan({"extends": "base.yaml"}).spec.renamed_from == "old"
    assert workspace.plan({"extends": "base.yaml", "name": "staging"}).spec.renamed_from is None
