"""Every check passes on healthy facts, fails at the right device, and is unknown without facts."""

import pkgutil
from importlib import import_module

import pytest

from hetero_iac.device import steps as step_modules
from hetero_iac.device.step import Step
from hetero_iac.observe import checks
from hetero_iac.observe.checks.steps import CHECKS_BY_KIND
from hetero_iac.observe.estate import Estate
from hetero_iac.observe.facts_file import schema_fault
from hetero_iac.observe.results import Check, is_success
from tests.observe.estates import RAILS, SPECS, Site, with_status
from tests.observe.faults import FAULTS, GAPS, LEAF, SPINE, STEP_FAULTS, forget_route
from tests.support.needs import ROOT
from tests.support.workspace import edited


def members(package):
    names = (f"{package.__name__}.{m.name}" for m in pkgutil.iter_modules(package.__path__))
    return [value for name in names for value in vars(import_module(name)).values()]


ALL_CHECKS = {value.name for value in members(checks) if isinstance(value, Check)}


@pytest.mark.parametrize("name", SPECS)
def test_a_healthy_estate_has_nothing_but_passes(name):
    site = Site(name)
    assert schema_fault(site.facts) is None
    results = site.results()
    assert [result for result in results if result.status != "pass"] == []
    assert {result.device for result in results} >= site.devices.keys()


def test_every_check_has_a_case_of_each_status_and_a_row_in_the_manual():
    by_steps = {case[0] for case in STEP_FAULTS}
    passing = {result.check for name in SPECS for result in Site(name).results()}
    assert passing == ALL_CHECKS
    # A device that does not answer is unknown, and never fails.
    assert {fault.check for fault in FAULTS.values()} | by_steps == ALL_CHECKS - {"reachable"}
    assert {case[0] for case in GAPS} | by_steps | {"scheduler"} == ALL_CHECKS
    manual = (ROOT / "docs/verify.md").read_text()
    assert [check for check in sorted(ALL_CHECKS) if f"`{check}`" not in manual] == []


def test_every_kind_that_is_sorted_into_a_check_is_a_step():
    steps = {
        v.__name__ for v in members(step_modules) if isinstance(v, type) and issubclass(v, Step)
    }
    assert CHECKS_BY_KIND.keys() - steps == set()


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_at_its_device_and_nowhere_else(fault):
    site = Site(fault.estate)
    fault.plant(site)
    assert schema_fault(site.facts) is None
    results = site.results()
    assert with_status(results, "fail") == sorted(
        (check, device) for check in (fault.check, *fault.also) for device in fault.devices
    )
    first = next(r for r in results if (r.check, r.status) == (fault.check, "fail"))
    assert fault.says in f"{first.expected}; {first.actual}; {first.hint}"
    assert first.hint
    assert not is_success(results)


@pytest.mark.parametrize(("check", "estate", "kind", "aspect", "actual"), STEP_FAULTS)
def test_a_step_that_differs_fails_its_check_and_one_that_cannot_be_read_is_unknown(
    check, estate, kind, aspect, actual
):
    site = Site(estate)
    hosts = (name for name, node in site.plan.nodes.items() if node.hypervisor and node.gpus)
    device = site.step_differs(kind, next(hosts) if check == "vgpus" else None, aspect, actual)
    (failure,) = (result for result in site.results() if result.status == "fail")
    assert (failure.check, failure.device) == (check, device)
    assert actual in failure.actual

    site = Site(estate)
    site.step_reads(kind, device, error="the tool is not installed")
    assert (check, device) in with_status(site.results(), "unknown")
    assert (check, device) not in with_status(site.results(), "pass")


@pytest.mark.parametrize(("check", "estate", "device", "topic"), GAPS)
def test_a_topic_that_was_not_read_is_unknown_with_the_reason(check, estate, device, topic):
    site = Site(estate)
    for name in site.devices if topic == "lldp" else [device]:
        del site.devices[name][topic]
        site.devices[name]["unread"][topic] = "the tool hung"
    if topic == "system":
        del site.devices[device]["ports"]
    results = site.results()
    (result,) = (r for r in results if (r.check, r.device) == (check, device))
    assert (result.status, "the tool hung" in result.actual) == ("unknown", True)
    assert with_status(results, "fail") == []


@pytest.mark.parametrize("name", ["rails", "front-end", "no-tenants", "infiniband", "dpus"])
def test_older_facts_that_lack_any_one_key_fail_nothing(name):
    devices = Site(name).devices.values()
    for topic in {topic for facts in devices for topic in facts}:
        site = Site(name)
        for facts in site.devices.values():
            facts.pop(topic, None)
        assert with_status(site.results(), "fail") == [], topic
    ports = [port for facts in devices for port in facts["ports"].values()]
    # A port without `lacp` is in no bond.
    for key in {key for port in ports for key in port} - {"lacp"}:
        site = Site(name)
        for port in (port for facts in site.devices.values() for port in facts["ports"].values()):
            port.pop(key, None)
        assert with_status(site.results(), "fail") == [], key


@pytest.mark.parametrize("name", ["rails", "front-end", "no-tenants", "infiniband", "dpus"])
def test_a_dead_device_passes_nothing_of_its_own_and_fails_nobody(name):
    for device in Site(name).devices:
        site = Site(name)
        site.devices[device] = {"error": "No route to host"}
        results = site.results()
        assert with_status(results, "fail") == []
        # Its scheduler and its neighbours can still speak for it.
        passed = {check for check, at in with_status(results, "pass") if at == device}
        assert passed <= {"scheduler", "cables"}
        assert not is_success(results)


@pytest.mark.parametrize(
    ("kind", "check"),
    [
        ("hardware/PollaraQos", "pfc"),
        ("hardware/BroadcomCongestionControl", "ecn"),
        ("setup/SlurmQos", "settings"),
    ],
)
def test_other_makers_nics_have_the_same_checks_and_a_schedulers_qos_is_not_one(kind, check):
    site = Site("rails")
    site.devices["gpu1"]["steps"]["matching"][kind] = 1
    site.step_differs(kind.partition("/")[2], "gpu1", "mode", "off")
    assert with_status(site.results(), "fail") == [(check, "gpu1")]


def test_a_scheduler_that_does_not_answer_leaves_its_nodes_unknown():
    site = Site("rails")
    site.facts["schedulers"]["batch"] = {"error": "slurmctld is down"}
    results = site.results()
    nodes = [("scheduler", f"gpu{n}") for n in range(1, 5)]
    assert with_status(results, "unknown") == [("reachable", "batch"), *nodes]
    assert not is_success(results)


def test_what_the_spec_has_given_up_is_not_missed():
    site = Site(edited(RAILS, {"devices.gpu1.state": "failed"}))
    assert "gpu1" not in site.devices
    for link in site.plan.links_of("gpu1"):
        site.port(*link.b.device_and_port)["state"] = "no-link"
    assert [result for result in site.results() if result.status != "pass"] == []


def test_paths_over_a_dead_uplink_are_not_missed_again():
    site = Site("rails")
    link = site.link(LEAF, SPINE)
    without_it = Site(edited(RAILS, {f"devices.{LEAF}.failed_ports": [link.a.port]}))
    for switch in site.plan.switches:
        site.devices[switch]["routes"] = without_it.devices[switch]["routes"]
    site.cut(link)
    failed = with_status(site.results(), "fail")
    assert failed == [(check, device) for check in ("cables", "link") for device in (LEAF, SPINE)]


def test_steps_that_were_read_under_another_spec_are_unknown_only_where_it_differs():
    site, changed = Site("rails"), Site(edited(RAILS, {"nodes.train.gpus.driver": "580.65.06"}))
    forget_route(site, LEAF, "gpu3")
    results = checks.verify(Estate(changed.plan, site.facts, changed.facts["spec_digest"]))
    unknown = {device for _, device in with_status(results, "unknown")}
    assert "gpu1" in unknown and unknown.isdisjoint(site.plan.switches)
    assert ("gpu-driver", "gpu1") not in with_status(results, "pass")
    assert with_status(results, "fail") == [("routes", LEAF)]


def test_facts_from_before_an_estate_with_management_switches_grew():
    site = Site("out-of-band")
    grown = Site(edited(SPECS["out-of-band"], {"nodes.spare.hosts": "spare"}))
    results = checks.verify(Estate(grown.plan, site.facts, grown.facts["spec_digest"]))
    assert with_status(results, "fail") == []
    (missed,) = (r for r in results if (r.check, r.status) == ("reachable", "unknown"))
    assert (missed.device, missed.hint) == ("spare", "run `gather` again, with this spec")


def test_a_management_switch_must_answer_and_be_as_planned():
    site = Site("out-of-band")
    site.step_differs("Member", "management-01", "master", "none")
    assert with_status(site.results(), "fail") == [("settings", "management-01")]
    site.devices["management-01"] = {"error": "No route to host"}
    results = site.results()
    assert ("reachable", "management-01") in with_status(results, "unknown")
    assert not is_success(results)
