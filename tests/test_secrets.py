"""A secret that is typed into a spec by mistake is printed by no command, in no format."""

import time

import pytest

import hetero_iac
from hetero_iac.diagnostics.secrets import masked
from tests.support.needs import EXAMPLES
from tests.support.specs import NVL, SHA, STORED, desktops, fabric
from tests.support.workspace import edited

POOL = "desktop_pools:\n  p: {nodes: v, count: 1, vcpus: 1, memory: 1G, image: %s}"
MISTAKES = [
    "access: {user: ops, pasword: hunter2}",
    "access: {user: ops, password: hunter2, prot: 22}",
    "access: {password: 'my hunter2, too', port: none}",
    "access: {user: ops, password:hunter2}",
    "access: {password: a,hunter2}",
    "access: {password: [hunter2]}",
    "access: {password: {value: hunter2}}",
    "access: {password: {hunter2}}",
    "access: {password: {env: hunter2!}}",
    "access: {password: {file: hunter2}}",
    "access: {sudo_pass: hunter2}",
    "access: {credentials: {user: ops, password: hunter2}}",
    "access: {credentials: {user: 'ops:hunter2', password: {env: A}}}",
    "access: {sshKey: hunter2}",
    "access: {jump: 'ops:hunter2@bastion'}",
    "access: {user: 'ops:hunter2@example.com'}",
    "access:\n  password:\n    value: hunter2",
    "access:\n  password:\n    env: hunter2 again",
    "access:\n  password: hunter2: more",
    "access:\n  password: *hunter2",
    "access:\n  password: !hunter2 x",
    "access:\n  password: @hunter2",
    "access:\n  password: 'hunter2",
    "access:\n  password=hunter2",
    "access:\n  password hunter2",
    "access:\n  password: hunter2\n  password: hunter2",
    "access:\n  ssh_key: |\n    -----BEGIN OPENSSH PRIVATE KEY-----\n   hunter2\n",
    "nodes: {g: {hosts: a, hypervisor: {licence_tokn: hunter2}}}",
    "dpus: {d: {model: B3220, security: {ipsec: {psk: hunter2}}}}",
    POOL % '{url: "https://ops:hunter2@m.example/a"}',
    POOL % f'"https://ops:hunter2{"x" * 80}@m.example/a"',
    POOL % '"https://ops:a@b/hunter2@m.example/a"',
    POOL % '"https://hunter2@m.example/a"',
    POOL % '"https://m.example/a?sig=hunter2"',
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_no_finding_shows_a_secret(workspace, run, mistake):
    spec = workspace.write(f"version: 1\nname: s\n{mistake}\n")
    assert "hunter2" not in repr(hetero_iac.validate(spec)).replace(str(spec), "")
    for output in ("text", "json", "sarif", "github"):
        status, *printed = run("validate", spec.name, "--format", output)
        assert status == 1
        assert "hunter2" not in "".join(printed)


def test_the_rest_of_the_line_and_its_underline_stay(workspace, run):
    spec = workspace.write("version: 1\nname: s\naccess: {password: hunter2, prot: 22}\n")
    assert (
        "  3 | access: {password: ***, prot: 22}\n    |                         ^^^^\n"
        in run("validate", spec.name)[1]
    )


def on(system, extra, model="SN3700"):
    tier = {"model": model, "os": system, "version": "5.15"}
    return fabric(2, leaf=tier, spine=tier), {"fabrics.f.leaf.extra": extra}


URL = {"url": "https://m.example/a.bfb?token=hunter2", "sha256": SHA}
JOB = {"engine": "job", "queue": "q", "each": {"gpu": 1}, "image": "a"}
EDITS = [
    on("frr", "router bgp\n  neighbor swp31 password hunter2\n"),
    on(
        "eos", "username ops secret sha512 hunter2\nsnmp-server community hunter2 ro", "7060X6-64PE"
    ),
    on("eos", "radius-server host 192.0.2.1 key 7 hunter2", "7060X6-64PE"),
    on("cumulus", "nv set system aaa user ops hashed-password hunter2"),
    on("cumulus", "nv set system snmp-server readonly-community hunter2 access any"),
    on("sonic", {"TACPLUS": {"global": {"passkey": "hunter2"}}}),
    on("sonic", {"SNMP_COMMUNITY": {"hunter2": {"TYPE": "RO"}}}),
    (desktops(p=(1, None)), {"desktop_pools.p.image": URL}),
    (STORED, {"dpus.d.image": URL}),
    (edited(NVL, {"workloads.w": JOB}), {"workloads.w.command": "env HF_TOKEN=hunter2 train"}),
    (edited(NVL, {"workloads.w": JOB}), {"workloads.w.command": "train --password hunter2"}),
]


@pytest.mark.parametrize(("spec", "edit"), EDITS)
def test_no_diff_shows_a_secret(workspace, run, spec, edit):
    roots = [workspace.write(spec, "old.yaml"), workspace.write(edited(spec, edit), "new.yaml")]
    for output, order in (("text", 1), ("json", 1), ("markdown", -1)):
        status, *printed = run(
            "diff", *map(str, roots[::order]), "--lines", "--full", "--format", output
        )
        assert (status, "***" in printed[0]) == (0, True)
        assert "hunter2" not in "".join(printed)


def test_another_password_is_still_a_change(workspace, run):
    old, new = (
        workspace.write(edited(*on("frr", f"password {word}")), f"{word}.yaml") for word in "ab"
    )
    assert (
        "| -password ***\n      | +password ***\n" in run("diff", old.name, new.name, "--lines")[1]
    )


@pytest.mark.parametrize(
    "text",
    [
        "password: {env: OPS_PASSWORD}",
        "ssh_key: ~/.ssh/id_ed25519",
        "license_token:\n  file: /etc/token\nkind: kvm",
        "mode: passthrough",
        "partitions: {a: {pkey: 0x10}}",
        "jump: ops@bastion.example.com:22",
        "image: registry.example:5000/train:1@sha256:5e5e",
        "set community 65000:1",
        "topologyKey: kubernetes.io/hostname",
    ],
)
def test_what_is_no_secret_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_nothing_in_an_example_is_taken_for_a_secret(example):
    assert masked(example.read_text()) == example.read_text()


def test_a_huge_line_is_reported_quickly(workspace, run):
    spec = workspace.write("version: 1\nname: s\naccess: {user: '" + "a://b:key " * 200_000 + "'}")
    started = time.process_time()
    assert run("validate", spec.name)[0] == 1
    assert masked("password: a" + " " * 50_000 + "b") == "password: ***"
    assert time.process_time() - started < 2


def test_a_word_before_a_secret_counts_in_any_case():
    assert masked("SNMP-SERVER COMMUNITY hunter2") == "SNMP-SERVER COMMUNITY ***"
