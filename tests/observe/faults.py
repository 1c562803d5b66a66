"""For each check, faults in the facts, and gaps in them."""

from collections.abc import Callable
from typing import NamedTuple

from hetero_iac.values.network import address_text

LEAF, SPINE = "net-leaf-01", "net-spine-01"


class Fault(NamedTuple):
    """Only these devices fail, and only this check and those in `also`."""

    check: str
    estate: str
    plant: Callable
    devices: tuple[str, ...]
    says: str
    also: tuple[str, ...]


FAULTS = {}


def fault(check, estate, *devices, says, also=()):
    def register(plant):
        FAULTS[plant.__name__] = Fault(check, estate, plant, devices, says, also)

    return register


def forget_route(site, switch, owner, ports=None):
    """The switch's route to a host's first link loses some of its ports, or all."""
    address = site.link(owner, "rail0").a_address & ~1
    table = site.devices[switch]["routes"]
    for route in list(table):
        if (rest := without(route["to"], address, 2)) != route["to"]:
            route["to"] = rest
            if kept := route["ports"][:ports] if ports else None:
                table.append({"ports": kept, "to": span(address, 2)})
    table[:] = [route for route in table if route["to"]]


def span(first, size):
    return f"{address_text(first)}-{address_text(first + size - 1)}"


def without(ranges, first, size):
    pieces = []
    for text in ranges.split():
        start, end = (int.from_bytes(map(int, a.split("."))) for a in text.split("-"))
        for a, b in ((start, min(end, first - 1)), (max(start, first + size), end)):
            pieces += [span(a, b - a + 1)] if a <= b else []
    return " ".join(pieces)


@fault("cables", "rails", "gpu1", "gpu2", LEAF, says="swap the plugs in net-leaf-01")
def swapped_cables(site):
    first, second = (site.devices[host]["lldp"]["neighbours"][0] for host in ("gpu1", "gpu2"))
    first["port"], second["port"] = second["port"], first["port"]
    first, second = site.devices[LEAF]["lldp"]["neighbours"][:2]
    first["on"], second["on"] = second["on"], first["on"]


@fault("cables", "infiniband", "f-leaf-01", "n1", "n2", says="swap the plugs in f-leaf-01")
def swapped_infiniband_cables(site):
    leaf = next(iter(site.devices["n1"]["subnets"]["f"].values()))
    first, second = (
        next(cable for cable in leaf["cables"] if cable["description"].startswith(host))
        for host in ("n1", "n2")
    )
    first["port"], second["port"] = second["port"], first["port"]


@fault("link", "rails", "gpu1", LEAF, says="has no link", also=("cables",))
def dead_rail(site):
    site.cut(site.link("gpu1", "rail0"))
    for switch in site.plan.switches:
        forget_route(site, switch, "gpu1")


@fault("speed", "rails", "gpu2", says="rail1 runs at 200G")
def half_speed(site):
    site.port("gpu2", "rail1")["speed"] = 200_000


@fault("speed", "rails", "gpu2", says="rail1 has the FEC off")
def no_fec(site):
    site.port("gpu2", "rail1")["fec"] = "off"


@fault("speed", "infiniband", "f-leaf-01", says="runs at 100G")
def infiniband_link_on_one_lane(site):
    next(iter(site.devices["n1"]["subnets"]["f"].values()))["cables"][0]["speed"] = 100_000


@fault("mtu", "rails", SPINE, says="has the MTU 1500")
def small_mtu_on_a_switch(site):
    site.port(*site.link(LEAF, SPINE).b.device_and_port)["mtu"] = 1500


@fault("fec-errors", "rails", "gpu1", says="had 2 errors in 2 s, of 5 in all")
def new_errors(site):
    site.port("gpu1", "rail0")["counters"]["fec_errors"] = 5
    site.port("gpu1", "rail0")["growth"] = {"fec_errors": 2}
    site.port("gpu2", "rail0")["counters"]["fec_errors"] = 5  # from when the link came up


@fault("fec-errors", "rails", "gpu1", says="has had 5,000 errors")
def many_old_errors(site):
    site.port("gpu1", "rail0")["counters"]["errors"] = 5000


@fault("optical-power", "rails", "gpu1", says="receives -12.5 dBm")
def dirty_connector(site):
    site.port("gpu1", "rail0")["rx_dbm"][2] = -12.5
    site.port("gpu2", "rail0")["rx_dbm"][3] = -40.0  # a lane that the link does not use


@fault("pauses", "rails", "gpu3", says="sends 45,000 a second")
def pause_storm(site):
    site.port("gpu3", "rail0")["growth"] = {"pauses": 90_000}
    site.port("gpu4", "rail0")["growth"] = {"pauses": 40}


@fault("drops", "rails", "gpu3", says="dropped 7 packets in 2 s")
def drops(site):
    site.port("gpu3", "rail0")["growth"] = {"drops": 7}


@fault("routes", "rails", LEAF, says="(gpu3 rail0)")
def lost_route(site):
    forget_route(site, LEAF, "gpu3")


@fault("routes", "three-tiers", LEAF, says="none of its neighbours has that route")
def route_that_is_not_announced(site):
    for switch in site.plan.switches:
        forget_route(site, switch, "gpu1")


@fault("routes", "planes", "net-p1-leaf-02", says="(gpu1 rail0)")
def lost_route_in_a_leaf_pair(site):
    forget_route(site, "net-p1-leaf-02", "gpu1")


@fault("routes", "no-tenants", LEAF, says="/32 (gpu1) by swp")
def leaf_that_refuses_a_hosts_own_address(site):
    table, port = site.devices[LEAF]["routes"], site.link("gpu1", "rail0").b.port
    table[:] = [route for route in table if route["ports"] != [port]]


@fault("equal-paths", "rails", LEAF, says="1, and none by")
def route_with_one_path(site):
    forget_route(site, LEAF, "gpu3", ports=1)


@fault("bgp-sessions", "front-end", "gpu1", says="is Active")
def host_without_a_session(site):
    leaf_port = " ".join(site.link("gpu1", "rail0").b.device_and_port)
    site.step_differs("LeavesHearHost", "gpu1", leaf_port, "Active", "Established")


@fault("tenant-routes", "front-end", LEAF, says="red has a route to")
def lost_route_in_a_vrf(site):
    red = site.devices[LEAF]["vrfs"]["Vrf-red"]
    red["hosts"] = without(red["hosts"], site.link("gpu2", "rail1").a_address & ~1, 2)
    red["subnets"].append("198.19.0.0/19")  # an aggregate does not stand in for it


@fault("tenant-routes", "front-end", LEAF, says="198.19.40.0/24 (storage)")
def shared_network_that_is_not_leaked(site):
    site.devices[LEAF]["vrfs"]["Vrf-blue"]["subnets"] = []


@fault("tenant-routes", "front-end", LEAF, says="it has no such VRF")
def missing_vrf(site):
    del site.devices[LEAF]["vrfs"]["Vrf-red"]


@fault("tenant-isolation", "front-end", LEAF, says="red has no route into blue")
def route_of_a_third_tenant(site):
    vrfs = site.devices[LEAF]["vrfs"]
    vrfs["Vrf-red"] = vrfs["Vrf-services"]


@fault("bonds", "front-end", "store1", says="rail1 hears no LACP from its leaf")
def leaf_without_lacp(site):
    site.port("store1", "rail1")["lacp"] = "no-partner"


@fault("bonds", "front-end", "store2", says="rail0 is not bundled")
def leaves_with_two_system_macs(site):
    site.port("store2", "rail0")["lacp"] = "standby"


@fault("bfd", "front-end", SPINE, says="it is down")
def bfd_down(site):
    site.devices[SPINE]["bfd"][site.link(LEAF, SPINE).b.port] = "down"


@fault("bfd", "no-tenants", LEAF, says="BFD with gpu1")
def no_bfd_with_a_host(site):
    del site.devices[LEAF]["bfd"][address_text(site.link("gpu1", "rail0").a_address)]


@fault("external-peers", "front-end", LEAF, says="the session with border")
def border_router_down(site):
    site.devices[LEAF]["bgp"]["192.0.2.1"] = "Connect"


@fault("gpu-count", "rails", "gpu1", says="7 GPUs")
def gpu_off_the_bus(site):
    del site.devices["gpu1"]["cards"]["0000:13:00.0"], site.devices["gpu1"]["gpus"][3]


@fault("gpu-model", "rails", "gpu1", says="10de:20b2 at 0000:13:00.0")
def another_gpu(site):
    site.devices["gpu1"]["cards"]["0000:13:00.0"]["id"] = "10de:20b2"


@fault("gpu-driver", "rails", "gpu1", says="it lists 7")
def gpu_that_the_driver_has_lost(site):
    del site.devices["gpu1"]["gpus"][3]


@fault("gpu-driver", "rails", "gpu1", says="not 0000:10:00.0")
def nouveau(site):
    card = site.devices["gpu1"]["cards"]["0000:10:00.0"]
    card["driver"] = "nouveau"
    del card["driver_version"]


@fault("pcie-width", "rails", "gpu4", says="the NIC of rail1 has x8")
def narrow_nic(site):
    site.devices["gpu4"]["cards"][site.port("gpu4", "rail1")["pci"]]["lanes"] = 8


@fault("nvlink", "rails", "gpu2", says="GPU 5 has 17")
def nvlink_down(site):
    site.devices["gpu2"]["gpus"][5] |= {"nvlinks": 17, "nvlinks_down": 1}


@fault("scheduler", "rails", "gpu2", says="batch sees 7 of gres/gpu")
def scheduler_sees_fewer_gpus(site):
    site.facts["schedulers"]["batch"]["nodes"]["gpu2"]["resources"]["gres/gpu"] = 7


@fault("scheduler", "rails", "gpu2", says="it is IDLE+DRAIN")
def drained_by_hand(site):
    site.facts["schedulers"]["batch"]["nodes"]["gpu2"] |= {
        "state": "IDLE+DRAIN",
        "takes_jobs": False,
    }


@fault("scheduler", "dpus", "gpu3", says="it has no such node")
def node_that_never_joined(site):
    del site.facts["schedulers"]["batch"]["nodes"]["gpu3"]


@fault("odd-one-out", "rails", "gpu3", says="the kernel 6.8.0-51-generic, as on 3 others")
def older_kernel(site):
    site.devices["gpu3"]["system"]["kernel"] = "6.5.0-9-generic"


@fault("odd-one-out", "rails", "gpu3", says="the port firmware 28.39.1002, 28.43.1014")
def one_nic_with_older_firmware(site):
    site.port("gpu3", "rail1")["firmware"] = "28.39.1002"


# The estate, and the class or section of a step with the difference that it reads.
STEP_FAULTS = [
    ("settings", "rails", "Files", "/etc/nccl.conf", "different"),
    ("configuration", "rails", "SwitchConfiguration", "edits", "nv set system hostname leaf"),
    ("switch-version", "rails", "SwitchVersion", "its version", "5.14.0"),
    ("bgp-sessions", "rails", "BgpSessions", "faults", "the session on swp64 is Active"),
    ("evpn", "front-end", "EvpnIsUp", "the list of missing VNIs", "10040"),
    ("bonds", "front-end", "BondMember", "master", "none"),
    ("leaf-ping", "rails", "LeafAnswers", "answered", "no"),
    ("dscp", "rails", "PortQos", "trust", "pcp"),
    ("dscp", "rails", "RoceDefaults", "the type of service", "0"),
    ("pfc", "rails", "PortQos", "pfc", "0,0,0,0,0,0,0,0"),
    ("pfc", "planes", "SwitchConfiguration", "edits", "+priority-flow-control on"),
    ("ecn", "planes", "SwitchConfiguration", "edits", "-random-detect ecn minimum-threshold 1"),
    ("ecn", "rails", "CongestionControl", "enabled", "0"),
    ("gpu-driver", "rails", "NvidiaDriver", "version", "550.54.15"),
    ("mig", "cards", "MigLayout", "GPU 0", "none"),
    ("iommu", "rails", "IommuPassthrough", "mode", "translated"),
    ("acs", "rails", "AcsOff", "bridges", "0000:00:01.0"),
    ("fpgas", "campus", "RunningShell", "shell", "another"),
    ("dpu-mode", "cards", "SwitchdevMode", "mode", "legacy"),
    ("dpu-firmware", "cards", "ImageRelease", "release", "2.5.0"),
    ("card-health", "cards", "PortHealth", "temperature", "105"),
    ("desktops", "dpus", "Desktops", "office-01", "due for: start"),
    ("vgpus", "campus", "Desktops", "the host", "due for: make the vGPU of cad-01"),
    ("storage", "storage", "storage", "state", "connecting"),
    ("subnet", "infiniband", "subnets", "engine", "minhop"),
]
# The estate, and the device and the topic of its facts that could not be read.
GAPS = [
    ("cables", "rails", "gpu1", "lldp"),
    *((check, "rails", "gpu1", "ports") for check in ("reachable", "link", "speed", "mtu")),
    *((check, "rails", LEAF, "ports") for check in ("fec-errors", "optical-power", "drops")),
    ("pauses", "rails", LEAF, "ports"),
    *((check, "rails", SPINE, "routes") for check in ("routes", "equal-paths")),
    *((check, "front-end", LEAF, "vrfs") for check in ("tenant-routes", "tenant-isolation")),
    ("bonds", "front-end", "store1", "ports"),
    ("bfd", "front-end", SPINE, "bfd"),
    ("external-peers", "front-end", LEAF, "bgp"),
    *((check, "rails", "gpu1", "cards") for check in ("gpu-count", "gpu-model", "pcie-width")),
    *((check, "rails", "gpu1", "gpus") for check in ("gpu-driver", "nvlink")),
    ("odd-one-out", "rails", SPINE, "system"),
    ("settings", "rails", "gpu1", "steps"),
]
