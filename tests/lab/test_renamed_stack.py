"""A stack deletes its own Kubernetes objects, whatever it is called now, and nobody else's."""

import json

import pytest

from tests.support.lab import running_lab
from tests.support.workspace import edited

pytestmark = [pytest.mark.lab, pytest.mark.slow]

SPEC = {
    "version": 1,
    "name": "renamed",
    "nodes": {"g": {"hosts": "n1", "managed": False}},
    "schedulers": {"s": {"kind": "volcano", "nodes": "g"}},
    "queues": {name: {"scheduler": "s"} for name in ("kept", "new", "old", "taken")},
}


def test_a_renamed_stack_deletes_only_its_own_queues(tmp_path):
    with running_lab(tmp_path, SPEC) as lab:
        lab.up()
        # Release 0.1 left no mark, in the cluster or in the state.
        lab.execute("kubectl", "annotate", "queue", "old", "hetero-iac/owner-")
        state = json.loads(lab.pulumi("stack", "export").stdout)
        (old,) = (r for r in state["deployment"]["resources"] if r["urn"].endswith("Queue::old"))
        del old["outputs"]["owner"]
        (tmp_path / "state.json").write_text(json.dumps(state))
        lab.pulumi("stack", "import", "--file", tmp_path / "state.json")
        lab.execute(
            "kubectl", "annotate", "--overwrite", "queue", "taken", "hetero-iac/owner=other"
        )

        lab.pulumi("stack", "rename", "other-name")
        lab.pulumi("refresh", "--yes", "--skip-preview")
        lab.up(edited(SPEC, {"queues": {"kept": {"scheduler": "s"}}}))
        left = json.loads(lab.execute("kubectl", "get", "queues", "-o", "json").stdout)["items"]
        assert [queue["metadata"]["name"] for queue in left] == ["kept", "taken"]
