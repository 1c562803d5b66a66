"""The real Pulumi CLI, in runs that contact no device."""

import json
import re
from collections import Counter

import pytest
from pulumi.runtime.proto.provider_pb2 import DiffRequest

from hetero_iac.deploy.preview import change_in_words, shown_changes
from hetero_iac.deploy.provider import Provider
from hetero_iac.deploy.resource import Resource
from tests.support.lab import copy_of_stacks, pulumi_environment, run
from tests.support.needs import EXAMPLES
from tests.support.specs import LAB, fabric
from tests.support.workspace import edited

pytestmark = pytest.mark.tools


@pytest.fixture
def pulumi(workspace):
    def pulumi(project, *arguments, check=True):
        environment = pulumi_environment(workspace.folder)
        return run(
            "pulumi", *arguments, "--non-interactive", cwd=project, env=environment, check=check
        )

    return pulumi


def test_a_builds_project_previews_every_resource_without_complaint(workspace, pulumi):
    project = workspace.compile(LAB) / "pulumi"
    pulumi(project, "stack", "init", "test")
    preview = json.loads(pulumi(project, "preview", "--json").stdout)
    states = [step["newState"] for step in preview["steps"]]
    kinds = Counter(each["type"].rpartition(":")[2] for each in states if each.get("custom"))
    assert kinds == {
        "Switch": 6,
        "Routing": 1,
        "Dpu": 2,
        "Node": 4,
        "Hypervisor": 1,
        "Desktops": 1,
        "Queue": 1,
        "Config": 1,
        "NodeGroup": 2,
        "HyperNode": 3,
        "Wave": 5,
    }
    assert {len(each.get("dependencies", ())) for each in states if "Node" in each["type"]} == {1}
    assert preview.get("diagnostics", []) == []


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("aprove", "reboot:n1", 'did you mean "approve"'),
        ("approve", "reboot:n[1-2]", "approved until you run"),
        ("approve", "interrupt:f stop:nn1", 'no node or desktop "nn1"; did you mean stop:n1?'),
        ("part", "nodes:x", "nothing to apply is in"),
    ],
)
def test_a_preview_says_what_it_makes_of_a_setting(workspace, pulumi, key, value, said):
    project = copy_of_stacks(workspace.folder, workspace.write(fabric(1, nics=1, spine=None)))
    pulumi(project, "config", "set", f"hetero:{key}", value)
    assert said in pulumi(project, "preview", check=False).stdout


@pytest.mark.slow
def test_a_large_stack_is_told_to_split(workspace, pulumi):
    project = copy_of_stacks(workspace.folder, EXAMPLES / "dpu-10k.yaml")
    outputs = []
    for part in ("hosts:gpu[0001-0251]", "hosts:gpu[0001-0020]"):
        pulumi(project, "config", "set", "hetero:part", part)
        outputs.append(pulumi(project, "preview").stdout)
    assert "502 resources are slow to update on a file backend" in outputs[0]
    assert ("file backend" in outputs[1], "43 to create" in outputs[1]) == (False, True)


@pytest.mark.parametrize(
    ("lock", "edit", "rule"),
    [
        (False, {}, "missing-lock"),
        (True, {"nodes.g.hosts": "n[1-2]"}, "stale-lock"),
        (True, {"nodes.g.cores": "x"}, "invalid-value"),
    ],
)
def test_an_update_stops_at_a_fault_of_the_spec_or_its_lock(workspace, pulumi, lock, edit, rule):
    # Nothing is managed, so an update that went ahead would still contact nothing.
    spec = edited(fabric(1, nics=1, spine=None, leaf__managed=False), {"nodes.g.managed": False})
    if lock:
        workspace.lock(spec)
    project = copy_of_stacks(workspace.folder, workspace.write(edited(spec, edit)))
    done = pulumi(project, "up", "--yes", "--skip-preview", check=False)
    assert (done.returncode != 0, f"error[{rule}]" in done.stdout) == (True, True)
    assert "Traceback" not in done.stdout + done.stderr


def as_applied(pulumi, project, stale_outputs=None):
    """Stores a preview's resources as the stack's state, so that no device is contacted."""
    steps = json.loads(pulumi(project, "preview", "--json").stdout)["steps"]
    provider = "urn:pulumi:test::hetero-iac::pulumi:providers:hetero::default"
    resources = [{"urn": provider, "type": "pulumi:providers:hetero", "custom": True, "id": "p"}]
    for state in (step["newState"] for step in steps):
        if state.get("custom"):
            inputs = state.get("inputs", {})
            stale = {key: old for key, old in (stale_outputs or {}).items() if key in inputs}
            state |= {"id": "x", "provider": f"{provider}::p", "outputs": inputs | stale}
        resources.append(state)
    stack = {"version": 3, "deployment": {"resources": resources}}
    (project / "state.json").write_text(json.dumps(stack))
    pulumi(project, "stack", "import", "--file", "state.json")


def test_a_preview_shows_a_setting_and_its_impact_in_place_of_digests(workspace, pulumi):
    project = copy_of_stacks(workspace.folder, workspace.write(fabric(1, nics=1, spine=None)))
    # Pulumi keeps the old outputs when a setting changes and no file does.
    as_applied(pulumi, project, stale_outputs={"mtu": 1500, "peering": "former"})
    workspace.write(fabric(1, nics=1, spine=None, mtu=4200))
    done = pulumi(project, "preview", "--diff")
    preview = done.stdout + done.stderr
    assert "mtu: 9000 => 4200" in preview
    assert "n1: impact: at least link flap; a port is reset for a new MTU" in preview
    assert "steps.json" not in preview
    assert "former" not in preview


def test_a_preview_names_files_and_removed_desktops_and_shows_no_digest(workspace, pulumi):
    job = {"engine": "job", "queue": "training", "image": "a", "command": ["x"], "apply": True}
    spec = edited(LAB, {"workloads.w": job | {"each": {"gpu": 1}}})
    project = copy_of_stacks(workspace.folder, workspace.write(spec))
    as_applied(pulumi, project)
    edit = {
        "devices.compute-leaf-01.extra": "ip forwarding",
        "desktop_pools.office.count": 1,
        "workloads.w.image": "b",
        "devices.gpu1.serial": "B",
    }
    workspace.write(edited(spec, edit))
    done = pulumi(project, "preview", "--diff")
    preview = done.stdout + done.stderr
    assert re.search(r'rewrites *: "/etc/frr/frr.conf', preview)
    assert "that all BGP sessions are up, since the fabric's switches change" in preview
    assert '"office-[001-002]" => "office-001"' in preview
    assert "vdi1: impact: destructive; it deletes office-002" in preview
    assert "w.job: impact: destructive; its pods are deleted" in preview
    assert "gpu1: its serial is new" in preview
    assert "1 to replace" in preview
    assert not re.search(r"\b[0-9a-f]{16}\b", preview)


IGNORING = """
import pulumi
from hetero_iac import Estate

def ignore(args):
    args.opts.ignore_changes = {ignored}
    return pulumi.ResourceTransformationResult(args.props, args.opts)

options = pulumi.ResourceOptions(transformations=[ignore])
Estate("estate", pulumi.Config().require("spec"), options)
"""


def test_ignoring_a_jobs_manifest_and_fixed_keeps_it_running(workspace, pulumi):
    job = {"engine": "job", "queue": "training", "image": "a", "command": ["x"], "apply": True}
    spec = edited(LAB, {"workloads.w": job | {"each": {"gpu": 1}}})
    project = copy_of_stacks(workspace.folder, workspace.write(spec))
    as_applied(pulumi, project)
    workspace.write(edited(spec, {"workloads.w.image": "b"}))
    (project / "__main__.py").write_text(IGNORING.format(ignored=["manifest", "fixed"]))
    preview = json.loads(pulumi(project, "preview", "--json").stdout)
    assert preview["changeSummary"].keys() == {"same"}


@pytest.mark.parametrize(
    ("ignored", "shown"), [([], ["drift"]), (["files"], ["drift"]), (["drift"], []), (["*"], [])]
)
def test_drift_is_a_change_unless_it_is_ignored(ignored, shown):
    request = DiffRequest(urn="urn::p::hetero:compute:Node::n1", ignoreChanges=ignored)
    for properties in (request.olds, request.old_inputs, request.news):
        properties.update({"files": {"/a": "1"}, "state": "active"})
    request.olds.update({"drift": ["/a differs"]})
    assert Provider(engine=None).Diff(request, None).diffs == shown


def test_a_harmless_setting_does_not_hide_the_files_that_change():
    old = {"files": {"/etc/frr/frr.conf": "1"}, "state": "active", "links": 2}
    new = old | {"files": {"/etc/frr/frr.conf": "2"}, "links": 3}
    change = change_in_words(Resource("urn::p::hetero:fabric:Switch::leaf1", new, old))
    assert change["rewrites"] == "/etc/frr/frr.conf"
    assert change["impact"].startswith("not rated")
    assert shown_changes(old, new | {"change": change}).keys() == {"links", "change"}


def test_an_update_that_changes_nothing_keeps_the_stored_inputs():
    inputs = {"files": {"/a": "1"}, "state": "active"}
    stored = inputs | {"change": {"rewrites": "/a"}}
    urn = "urn::p::hetero:compute:Node::n1"
    assert change_in_words(Resource(urn, inputs, stored)) == stored["change"]
    assert shown_changes(inputs, stored) == {}


def test_a_stack_exports_the_plan_on_request(workspace, pulumi):
    # Nothing is managed, so the update contacts nothing.
    spec = edited(fabric(1, nics=1, spine=None, leaf__managed=False), {"nodes.g.managed": False})
    workspace.lock(spec)
    project = copy_of_stacks(workspace.folder, workspace.root)
    pulumi(project, "config", "set", "export_plan", "true")
    pulumi(project, "up", "--yes", "--skip-preview")
    exported = json.loads(pulumi(project, "stack", "output", "--json").stdout)
    plan = workspace.plan()
    (link,) = plan.links
    assert exported["switches"]["f-leaf-01"]["asn"] == plan.switches["f-leaf-01"].asn
    assert exported["nodes"]["n1"]["nics"] == {
        link.nic.interface: {
            "fabric": "f",
            "address": link.addresses.local_cidr,
            "leaf": "f-leaf-01",
            "port": link.b.port,
        }
    }
    assert exported["desktops"] == {}
