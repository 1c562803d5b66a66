"""Readers on the real ibnetdiscover and Slurm, with their facts then judged."""

import re

import pytest

from hetero_iac.device.facts.rdma import read_subnet
from hetero_iac.device.facts.schedulers import read_nodes
from hetero_iac.render.build import render_build
from tests.backends.fabrics import infiniband
from tests.backends.test_infiniband import in_simulator, topology
from tests.device.fakes import fake_device
from tests.observe.estates import Site, with_status
from tests.support.needs import need_programs, need_root
from tests.support.slurm import running_site
from tests.support.specs import SLURM

pytestmark = pytest.mark.tools


def test_ibnetdiscover_shows_which_cable_between_unnamed_switches_is_missing(tmp_path):
    need_programs("ibsim", "ibsim-run", "ibnetdiscover", "unshare")
    need_root()
    site = Site(infiniband(hosts="gpu[01-04]", nics=2))
    lost = next(link for link in site.plan.links if not link.nic)
    cabled = [link for link in site.plan.links if link is not lost]
    (tmp_path / "topology").write_text(topology(site.plan, cabled, aggregation_nodes=True))
    shown = re.sub(r'"net-\w+-\d+"', '"MF0;switch"', in_simulator(tmp_path, "ibnetdiscover"))
    subnet = read_subnet(fake_device(tmp_path, {"ibnetdiscover -C mlx5_0 -P 1": shown}), "mlx5_0")
    site.devices["gpu01"]["subnets"] = {"rail0": subnet}
    cables = (cable for switch in subnet.values() for cable in switch["cables"])
    guids = {cable["description"]: cable["guid"] for cable in cables}
    for host in site.plan.nodes:
        for adapter in site.devices[host]["rdma"].values():
            adapter["guid"] = guids[f"{host}-{adapter['interface']}"]
    wrong = [r for r in site.results() if r.check == "cables" and r.status != "pass"]
    assert {(r.device, r.port, r.status) for r in wrong} == {
        (*end.device_and_port, "fail") for end in (lost.a, lost.b)
    }


def test_slurm_has_the_planned_resources_and_a_drained_node_is_named(tmp_path):
    need_programs("slurmctld", "slurmdbd", "mariadbd")
    need_root()
    site = Site(SLURM)
    with running_site(tmp_path, ["n1", "n2", "n3", "head"]) as slurm:
        assert slurm.update(render_build(site.plan), "take-over:head")["failures"] == []
        slurm.run("scontrol", "update", "nodename=n2", "state=drain", "reason=fan 2=dead")
        controller = fake_device(tmp_path, lambda words, stdin, timeout: slurm.attempt(*words))
        nodes = read_nodes(controller, "slurm")
    assert nodes["n2"]["state"].endswith(": fan 2=dead")
    assert not any(node["has_jobs"] for node in nodes.values())
    # No slurmd has registered, so only the resources can be right.
    for name in ("n1", "n3"):
        nodes[name]["takes_jobs"] = True
    site.facts["schedulers"]["s"]["nodes"] = nodes
    assert with_status(site.results(), "fail") == [("scheduler", "n2")]
