"""Estates in good health, whose facts a test then changes."""

import json
import tempfile
from functools import cache
from pathlib import Path

from hetero_iac.observe.checks import verify
from hetero_iac.observe.estate import Estate
from tests.backends.fabrics import TIERS, fabric
from tests.backends.fabrics import infiniband as small_infiniband
from tests.backends.front_end import front_end
from tests.support.healthy import healthy_facts
from tests.support.specs import LAB, MANAGED, STORED, WITH_SRIOV, infiniband
from tests.support.workspace import Workspace, edited, example

# Two rails in two groups. Each leaf has one link to each of two spines.
RAILS = edited(
    fabric("cumulus", {"rails": 2, "oversubscription": "63:1"}, hosts="gpu[1-4]", nics=2),
    {
        "nodes.train.gpus": {"model": "H100-SXM", "count": 8, "driver": "570.158.01"},
        "nodes.train.cores": 64,
        "nodes.train.memory": "1TiB",
        "nodes.head.hosts": "head",
        "schedulers.batch": {"kind": "slurm", "nodes": "train", "controller": "head"},
        "queues.all.scheduler": "batch",
    },
)
FRONT_END = front_end("frr")
WITH_PODS = {
    "fabrics.net.addresses.pods": "198.20.0.0/16",
    "nodes.train.gpus": {"model": "L40S"},
    "schedulers.s": {"kind": "kueue", "nodes": "train", "rdma": "sriov"},
    "tenants.blue.reaches": ["services", "red"],
}
SPECS = {
    "rails": RAILS,
    "three-tiers": edited(
        RAILS,
        {"fabrics.net.core": TIERS["cumulus"] | {"count": 2}, "fabrics.net.groups_per_pod": 1},
    ),
    "planes": fabric(
        "eos", {"planes": 2, "spine": None, "leaf_links": 2, "nodes_per_group": None}, nics=4
    ),
    "front-end": FRONT_END,
    "no-tenants": edited(
        front_end("cumulus", numbered=True),
        {"tenants": None, "networks.storage.tenant": None, "fabrics.net.external.wan.tenant": None},
    ),
    "drained": edited(FRONT_END, {"devices.net-leaf-02.state": "maintenance"}),
    "infiniband": infiniband(2),
    "infiniband-planes": small_infiniband({"planes": 2}, "gpu[01-03]"),
    "pods": edited(FRONT_END, WITH_PODS),
    "pods-in-no-tenant": WITH_SRIOV,
    "dpus": LAB,
    "storage": STORED,
    "out-of-band": MANAGED,
    "campus": example("campus.yaml"),
    "cards": edited(
        fabric("frr", {"speed": "200G"}, hosts="gpu1"),
        {
            "nodes.train.nics.net.dpu": "card",
            "nodes.train.gpus": {"model": "H100-SXM", "count": 1, "mig": {"1g.10gb": 7}},
            "dpus.card": {
                "model": "B3220",
                "image": {"url": "https://images.example/bf-bundle.bfb", "sha256": "5e" * 32},
            },
        },
    ),
}


@cache
def _healthy(text):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        plan = workspace.plan(json.loads(text))
        return plan, json.dumps(healthy_facts(workspace.root, plan))


class Site:
    """A plan, and a copy of its healthy facts."""

    def __init__(self, spec):
        self.plan, text = _healthy(json.dumps(SPECS[spec] if isinstance(spec, str) else spec))
        self.facts = json.loads(text)
        self.devices = self.facts["devices"]

    @property
    def estate(self):
        return Estate(self.plan, self.facts, self.facts["spec_digest"])

    def results(self):
        return verify(self.estate)

    def port(self, device, name):
        return self.devices[device]["ports"][name]

    def link(self, lower, upper):
        """The first link from one device to another, or from a host's interface."""
        links = self.plan.links_of(lower)
        return next(link for link in links if upper in (link.b.device, link.a.port))

    def cut(self, link):
        for name, port in (link.a.device_and_port, link.b.device_and_port):
            self.port(name, port)["state"] = "no-link"
            lldp = self.devices[name]["lldp"]
            lldp["neighbours"] = [heard for heard in lldp["neighbours"] if heard["on"] != port]

    def step_reads(self, kind, device=None, **reading):
        """A step of this class or section, which the plan must have, is no longer as planned."""
        for name in [device] if device else self.devices:
            steps = self.devices[name]["steps"]
            if found := next((k for k in steps["matching"] if kind in k.split("/")), None):
                steps["others"].append({"kind": found, "title": kind, **reading})
                return name
        raise AssertionError(f"no device has the step {kind}")

    def step_differs(self, kind, device, aspect, actual, expected="none"):
        difference = {"aspect": aspect, "expected": expected, "actual": actual}
        return self.step_reads(kind, device, differences=[difference])


def with_status(results, status):
    """Each (check, device)."""
    return sorted({(r.check, r.device) for r in results if r.status == status})
