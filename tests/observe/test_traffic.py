"""What `--traffic` sends, and whom it blames. The lab's tests send real pings and RDMA writes."""

import pytest

from hetero_iac.observe.checks import verify
from hetero_iac.observe.traffic import Minimums, run_traffic
from hetero_iac.plan.nodes.scale_up import bandwidths
from hetero_iac.values.network import address_text
from tests.observe.estates import RAILS, SPECS, Site, with_status
from tests.observe.faults import SPINE
from tests.observe.simulated_fleet import SimulatedFleet
from tests.support.specs import fabric
from tests.support.workspace import edited

TRAFFIC = ("pings", "rdma-bandwidth", "all-reduce")
ONE_GROUP = edited(RAILS, {"fabrics.net.nodes_per_group": 4})


def simulated(spec):
    site = Site(spec)
    return site, SimulatedFleet(site)


def measured(site, fleet):
    results = verify(site.estate, run_traffic(site.estate, fleet, Minimums(90, 60)))
    return [result for result in results if result.check in TRAFFIC]


def failures(site, fleet):
    return [result for result in measured(site, fleet) if result.status == "fail"]


@pytest.mark.parametrize(
    "name", ["rails", "three-tiers", "planes", "no-tenants", "infiniband", "infiniband-planes"]
)
def test_a_healthy_fabric_passes_and_every_link_sends_and_receives(name):
    site, fleet = simulated(name)
    assert [result for result in measured(site, fleet) if result.status != "pass"] == []
    used = {
        (host, site.devices[host]["rdma"][test["rdma_device"]]["interface"], bool(test["server"]))
        for host, test in fleet.sent("rdma-write")
    }
    bonded = {("store1", "rail1"), ("store2", "rail1")}  # a bond is tested as one
    nics = {link.nic.host_and_interface for link in site.plan.links if link.nic} - bonded
    assert used == {(*nic, is_sender) for nic in nics for is_sender in (True, False)}


def test_pings_are_full_sized_and_writes_are_in_the_lossless_class():
    site, fleet = simulated("rails")
    measured(site, fleet)
    assert {test["mtu"] for _, test in fleet.sent("ping")} == {9000}
    assert {test["type_of_service"] for _, test in fleet.sent("rdma-write")} == {26 << 2 | 2}


@pytest.mark.parametrize("name", ["rails", "three-tiers", "planes"])
def test_any_link_that_drops_packets_is_named_alone(name):
    for link in Site(name).plan.links:
        site, fleet = simulated(name)
        fleet.dropping.add((link.a.device, link.b.device))
        found = failures(site, fleet)
        assert found, link
        for failure in found:
            assert failure.check == "pings"
            ends = {link.a.device, link.b.device}
            assert failure.device in ends and (ends - {failure.device}).pop() in failure.expected


@pytest.mark.parametrize(("name", "switch"), [("rails", SPINE), ("three-tiers", "net-core-01")])
def test_a_switch_that_drops_everything_is_named_and_not_its_neighbours(name, switch):
    site, fleet = simulated(name)
    fleet.dropping.add(switch)
    assert with_status(measured(site, fleet), "fail") == [("pings", switch)]


def test_a_link_that_is_down_carries_no_test():
    site, fleet = simulated("rails")
    link = site.link("gpu1", "rail0")
    site.cut(link)
    assert failures(site, fleet) == []
    assert repr(address_text(link.a_address)) not in str(fleet.tests)


@pytest.mark.parametrize("direction", ["sends", "receives"])
@pytest.mark.parametrize("spec", [RAILS, ONE_GROUP], ids=["two-on-a-leaf", "four-on-a-leaf"])
def test_a_slow_link_is_named_with_its_direction_and_its_partner_is_not(spec, direction):
    site, fleet = simulated(spec)
    fleet.gigabits["gpu2", "rail1", direction] = 310
    (failure,) = failures(site, fleet)
    assert (failure.check, failure.device, failure.port) == ("rdma-bandwidth", "gpu2", "rail1")
    assert failure.expected.startswith(f"rail1 {direction} at least 360 Gb/s")
    assert failure.actual.endswith(": 310 Gb/s")


def test_a_host_whose_links_are_all_slow_is_named_once():
    site, fleet = simulated(ONE_GROUP)
    for rail in ("rail0", "rail1"):
        fleet.gigabits |= {("gpu3", rail, way): 190 for way in ("sends", "receives")}
    (failure,) = failures(site, fleet)
    assert (failure.device, failure.expected) == ("gpu3", "RDMA writes fill its links")


def test_two_lone_hosts_are_both_named_with_the_doubt():
    site, fleet = simulated(fabric(2, nics=1))
    fleet.gigabits |= {("n1", "eth0", way): 20 for way in ("sends", "receives")}
    found = failures(site, fleet)
    assert {failure.device for failure in found} == {"n1", "n2"}
    assert all("no third host" in failure.actual for failure in found)


def test_a_thousand_hosts_take_no_more_rounds_than_ten():
    costs = []
    for hosts in (11, 1001):
        site, fleet = simulated(fabric(hosts, nics=1, model="SN5600"))
        fleet.gigabits["n5", "eth0", "sends"] = 1
        results = run_traffic(site.estate, fleet, Minimums(90, 60))
        assert with_status(results, "fail") == [("rdma-bandwidth", "n5")]
        costs.append((fleet.calls, fleet.rdma_rounds))
    assert costs[0] == costs[1] == (6, [3, 1])


def test_the_all_reduce_is_held_against_the_bound_that_show_prints():
    site, fleet = simulated(ONE_GROUP)
    (bound,) = (bound for bound in bandwidths(site.plan) if bound.scope == "server")
    fleet.bus_gigabytes["gpu4", "inside"] = 175
    (failure,) = failures(site, fleet)
    assert (failure.check, failure.device) == ("all-reduce", "gpu4")
    assert failure.expected == "at least 154.3 GB/s over 8 GPUs, 60% of the bound of 257.1"
    assert (round(bound.ring, 1), failure.actual) == (257.1, "in the server: 100.0 GB/s")


def test_a_host_that_slows_all_reduces_between_servers_is_named_and_not_its_partners():
    site, fleet = simulated(ONE_GROUP)
    fleet.bus_gigabytes["gpu2", "outside"] = 0.1
    assert with_status(measured(site, fleet), "fail") == [("all-reduce", "gpu2")]


def running_a_job(site):
    site.facts["schedulers"]["batch"]["nodes"]["gpu2"]["has_jobs"] = True


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (running_a_job, "it is running jobs"),
        (lambda site: site.devices["gpu2"].update(gpu_processes=3), "its GPUs are in use"),
        (lambda site: site.devices["gpu2"]["unread"].update(gpu_processes="hung"), "did not say"),
        (lambda site: site.devices["gpu2"].update(test_programs=[]), "is not installed"),
        (lambda site: site.devices.update(gpu2={"error": "timed out"}), "could not be read"),
    ],
)
def test_a_host_that_is_left_out_is_unknown_and_gets_no_traffic(change, reason):
    site, fleet = simulated(ONE_GROUP)
    change(site)
    others = [result for result in measured(site, fleet) if result.status != "pass"]
    assert sorted(r[:3] for r in others) == sorted((c, "gpu2", "unknown") for c in TRAFFIC)
    assert all(reason in result.actual for result in others)
    own = [address_text(link.a_address) for link in site.plan.links_of("gpu2")]
    assert not any(repr(word) in str(fleet.tests) for word in ("gpu2", *own))


def test_nothing_is_sent_while_the_scheduler_does_not_say_who_is_busy():
    site, fleet = simulated("rails")
    site.facts["schedulers"]["batch"] = {"error": "slurmctld is down"}
    assert {result.status for result in measured(site, fleet)} == {"unknown"}
    assert fleet.tests == []


def test_a_host_that_stops_answering_is_unknown_and_fails_nobody():
    site, fleet = simulated(edited(ONE_GROUP, {"fabrics.net.transport": "ethernet"}))
    fleet.dead.add("gpu2")
    fleet.dropping.add("gpu2")
    results = measured(site, fleet)
    assert with_status(results, "fail") == []
    assert ("pings", "gpu2") in with_status(results, "unknown")


def test_traffic_crosses_only_between_tenants_that_reach_each_other():
    site, fleet = simulated("front-end")
    assert failures(site, fleet) == []
    tenant_of = site.plan.overlay.tenant_of
    loopbacks = {address_text(switch.loopback) for switch in site.plan.switches.values()}
    crossed = set()
    for host, test in fleet.sent("ping") + fleet.sent("rdma-write"):
        target = test.get("target") or test["server"]
        if link := fleet.links.get(target):
            crossed.add(frozenset((tenant_of(host), tenant_of(link.nic.host))))
        assert target not in loopbacks or tenant_of(host) is None
    between = {pair for pair in crossed if len(pair) == 2}
    assert between == {frozenset(("red", "services")), frozenset(("blue", "services"))}


def test_what_a_dpus_policy_would_drop_is_not_sent():
    site, fleet = simulated(
        edited(SPECS["dpus"], {"dpus.guard.security.allow": [{"from": "secure"}]})
    )
    assert failures(site, fleet) == []
    for host, test in fleet.sent("ping") + fleet.sent("rdma-write"):
        link = fleet.links.get(test.get("target") or test["server"])
        assert not (link and link.nic.profile) or host in ("gpu3", "gpu4")
