"""`rdma: sriov`: the functions, subnets, routes and objects by which a pod reaches every rail."""

import json
from ipaddress import IPv4Interface, IPv4Network

import pytest
import yaml

from hetero_iac.plan.fabric.host_routes import host_routes, tenant_prefixes
from hetero_iac.render.fabric.switches.intent import Intent
from tests.backends.fabrics import CONFIG, TIERS
from tests.observe.estates import Site, with_status
from tests.support.crds import faults
from tests.support.specs import WITH_SRIOV
from tests.support.workspace import edited

OPERATOR = "oracles/network-operator"
PLANES = {"fabrics.f.planes": 2, "nodes.g.nics.f.interfaces": "eth[0-3]"}
TENANTS = {
    "nodes.store": {"hosts": "store1", "nics": {"f": {"interfaces": "eth[0-1]"}}},
    "tenants.red": {"hosts": "n[1-2]", "reaches": "services"},
    "tenants.services.hosts": "store1",
}


def objects(build, kind):
    texts = (text for path, text in build.items() if path.startswith(("kubernetes/", "workloads/")))
    found = (each for text in texts for each in yaml.safe_load_all(text))
    return {each["metadata"]["name"]: each for each in found if each["kind"] == kind}


def subnets(plan):
    return {link.nic.host_and_interface: link.pods.prefix for link in plan.links if link.pods}


@pytest.mark.parametrize(("edit", "ports"), [({}, 2), (PLANES, 4)])
def test_a_pod_gets_on_each_port_an_address_whose_gateway_is_that_ports_leaf(
    workspace, edit, ports
):
    plan, build = workspace.plan(edited(WITH_SRIOV, edit)), workspace.build()
    template = objects(build, "Job")["w"]["spec"]["tasks"][0]["template"]
    (policy,) = objects(build, "NicClusterPolicy").values()
    entries = json.loads(policy["spec"]["sriovDevicePlugin"]["config"])["resourceList"]
    offered = {f"{each['resourcePrefix']}/{each['resourceName']}": each for each in entries}
    names = template["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"].split(",")
    assert len(set(names)) == len(offered) == ports
    assert not faults(policy, OPERATOR)
    for name in names:
        network = objects(build, "NetworkAttachmentDefinition")[name.removeprefix("default/")]
        assert not faults(network, OPERATOR)
        resource = network["metadata"]["annotations"]["k8s.v1.cni.cncf.io/resourceName"]
        assert template["spec"]["containers"][0]["resources"]["limits"][resource] == "1"
        (functions,) = offered[resource]["selectors"]["pfNames"]
        ipam = json.loads(network["spec"]["config"])["plugins"][0]["ipam"]
        pool = objects(build, "CIDRPool")[ipam["poolName"]]["spec"]
        assert [each["nodeName"] for each in pool["staticAllocations"]] == ["n1", "n2"]
        for allocation in pool["staticAllocations"]:
            host, prefix = allocation["nodeName"], IPv4Network(allocation["prefix"])
            # These two are the rules of nv-ipam's api/v1alpha1/cidrpool_validate.go.
            assert prefix.subnet_of(IPv4Network(pool["cidr"]))
            assert prefix.prefixlen == pool["perNodeNetworkPrefix"]
            (link,) = (k for k in plan.links_of(host) if f"{k.nic.interface}#0-7" == functions)
            leaf = Intent(plan, plan.switches[link.b.device])
            (port,) = (each for each in leaf.interfaces if each.name == link.b.port)
            assert IPv4Interface(port.addresses[1]).ip == prefix[pool["gatewayIndex"]]
            assert str(prefix) in leaf.routing_instances[0].announced
            routes = host_routes(plan.overlay, plan.fabrics["f"], None, link.nic.plane).prefixes
            assert any(prefix.subnet_of(route) for route in routes)
    steps = build["hosts/n1/etc/hetero-iac/steps.json"]
    assert steps.count("network.VirtualFunctions") == ports


def test_a_pod_has_its_own_network_and_none_of_its_hosts_device_names(workspace):
    spec = edited(WITH_SRIOV, {"nodes.g.nics.f.rdma_devices": ["mlx5_0", "mlx5_1"]})
    build = workspace.build(spec)
    pod = objects(build, "Job")["w"]["spec"]["tasks"][0]["template"]["spec"]
    variables = {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}
    settings = build["hosts/n1/etc/nccl.conf"]
    assert f"NCCL_IB_TC={variables['NCCL_IB_TC']}\n" in settings
    assert "NCCL_IB_HCA" in settings
    assert "NCCL_IB_HCA" not in variables
    assert "hostNetwork" not in pod
    assert [volume["name"] for volume in pod["volumes"]] == ["shm"]


def test_kueue_has_a_quota_for_every_function(workspace):
    build = workspace.build(edited(WITH_SRIOV, {"schedulers.s.kind": "kueue"}))
    (container,) = objects(build, "Job")["w"]["spec"]["template"]["spec"]["containers"]
    (flavor,) = objects(build, "Cohort")["hetero-iac"]["spec"]["resourceGroups"][0]["flavors"]
    quotas = {each["name"]: each["nominalQuota"] for each in flavor["resources"]}
    assert [quotas[name] for name in container["resources"]["limits"]] == ["16"] * 3


def test_pods_are_in_their_hosts_tenant(workspace):
    plan = workspace.plan(edited(WITH_SRIOV, TENANTS))
    for link in (link for link in plan.links if link.pods):
        leaf, prefix = Intent(plan, plan.switches[link.b.device]), link.pods.prefix
        holders = [each.name for each in leaf.routing_instances if str(prefix) in each.announced]
        assert holders == [leaf.overlay.vrf_name("red")]
        leaked = leaf.overlay.vrfs[leaf.overlay.vrf_name("services")].import_filter
        assert prefix in [entry.prefix for entry in leaked.entries]
        assert any(prefix.subnet_of(own) for own in tenant_prefixes(plan, "f", "red"))
    assert {host for host, _ in subnets(plan)} == {"n1", "n2"}


@pytest.mark.parametrize("system", CONFIG)
def test_every_switch_system_is_the_gateway(workspace, system):
    tiers = {"fabrics.f.leaf": TIERS[system], "fabrics.f.spine": TIERS[system]}
    plan = workspace.plan(edited(WITH_SRIOV, tiers))
    link = plan.links_of("n1")[0]
    config = workspace.build()[f"hosts/{link.b.device}/{CONFIG[system]}"]
    assert link.pods.gateway_cidr + (" secondary" if system == "eos" else "") in config
    assert str(link.pods.prefix) in config


def test_subnets_are_locked_and_turning_them_on_moves_nothing(workspace):
    before = workspace.lock(edited(WITH_SRIOV, {"schedulers.s.rdma": "host"}))
    first = workspace.lock(WITH_SRIOV)
    assert (first.lock.nics, subnets(before)) == (before.lock.nics, {})
    grown = edited(
        WITH_SRIOV, {"nodes.g.hosts": "n[0-2]", "fabrics.f.addresses.pods": "198.20.0.0/15"}
    )
    after = subnets(workspace.lock(grown))
    assert subnets(first).items() < after.items()
    assert len(set(after.values())) == 6
    renamed = edited(grown, {"nodes.g.hosts": "n[1-3]", "devices.n3.renamed_from": "n0"})
    assert subnets(workspace.lock(renamed))["n3", "eth1"] == after["n0", "eth1"]
    error = workspace.error(edited(renamed, {"fabrics.f.addresses.pods": "198.22.0.0/16"}))
    assert error.path == "fabrics.f.addresses.pods"


@pytest.mark.parametrize(
    ("edit", "rule", "words"),
    [
        ({"fabrics.f.addresses.pods": None}, "pool-too-small", "no `addresses.pods`"),
        ({"fabrics.f.addresses.pods": "198.20.0.0/27"}, "pool-too-small", "4 pod subnets"),
        ({"fabrics.f.addresses.pods": "198.20.0.0/30"}, "pool-too-small", "4 pod subnets"),
        ({"fabrics.f.addresses.pods": "198.19.128.0/17"}, "pools-overlap", "overlaps"),
        ({"nodes.g.nics.f.model": "thor-2"}, "scheduler-cannot-express", "Broadcom"),
        ({"nodes.g.nics.f.dpu": "d", "dpus.d.model": "B3220"}, "scheduler-cannot-express", "DPUs"),
        (
            {
                "nodes.other": WITH_SRIOV["nodes"]["g"] | {"hosts": "m1"},
                "nodes.other.nics.f.interfaces": ["eth1", "eth0"],
                "schedulers.s.nodes": ["g", "other"],
            },
            "scheduler-cannot-express",
            "is one rail on",
        ),
    ],
)
def test_what_would_not_work_is_refused(workspace, edit, rule, words):
    errors = workspace.errors(edited(WITH_SRIOV, edit))
    assert any(each.rule == rule and words in each.message for each in errors), errors


def test_more_pods_on_a_node_than_it_has_functions_warn(workspace):
    crowded = {"nodes.g.gpus.count": 10, "workloads.w.replicas": 20, "workloads.w.each.gpu": 1}
    found = workspace.check(edited(WITH_SRIOV, crowded)).diagnostics
    assert "job-cannot-reach-fabric" in {each.rule for each in found}


def test_sonic_forwards_to_each_pod_of_a_tenant_that_is_reached(workspace):
    tiers = {"fabrics.f.leaf": TIERS["sonic"], "fabrics.f.spine": TIERS["sonic"]}
    link = workspace.plan(edited(WITH_SRIOV, TENANTS | tiers)).links_of("n1")[0]
    config = json.loads(workspace.build()[f"hosts/{link.b.device}/{CONFIG['sonic']}"])
    _, *pods = link.pods.prefix.hosts()
    for pod in pods:
        hop = {"nexthop": str(pod), "ifname": link.b.port, "nexthop-vrf": "Vrf-red"}
        assert config["STATIC_ROUTE"][f"Vrf-services|{pod}/32"] == hop


def test_verify_finds_a_rail_without_functions_and_a_subnet_without_a_route():
    site = Site("pods")
    site.facts["schedulers"]["s"]["nodes"]["gpu2"]["resources"]["nvidia.com/hetero_iac_net_r1"] = 0
    link = site.link("gpu1", "rail0")
    site.devices[link.b.device]["vrfs"]["Vrf-services"]["subnets"].remove(str(link.pods.prefix))
    failed = [("scheduler", "gpu2"), ("tenant-routes", link.b.device)]
    assert with_status(site.results(), "fail") == failed
