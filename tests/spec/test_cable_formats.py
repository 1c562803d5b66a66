"""Other programs' files as cable lists. Each must give the cables that the plain list gives."""

import pytest

from tests.backends.fabrics import infiniband
from tests.backends.test_infiniband import in_simulator, topology
from tests.support.needs import need_programs, need_root
from tests.support.workspace import edited

TIER = {"model": "SN4600C", "os": "cumulus", "version": "5.15"}
SITE = {
    "version": 1,
    "name": "site",
    "fabrics": {
        "f": {
            "transport": "ethernet",
            "speed": "100G",
            "leaf": TIER | {"names": "leaf[1-2]", "reserved_ports": "swp49"},
            "spine": TIER | {"names": "spine1", "reserved_ports": "swp49"},
            "addresses": {"loopbacks": "198.18.0.0/24", "hosts": "198.19.0.0/24"},
            "cables": "cables",
        }
    },
    "nodes": {"cpu": {"hosts": "n1", "nics": {"f": {"interfaces": ["eth1", "eth2"]}}}},
}
CABLES = [
    ("leaf1", "swp51", "spine1", "swp1"),
    ("leaf2", "swp51", "spine1", "swp2"),
    ("n1", "eth1", "leaf1", "swp1"),
    ("n1", "eth2", "leaf2", "swp1"),
]
FOREIGN = [
    ("leaf1", "swp49", "leaf2", "swp49"),
    ("spine1", "swp49", "Border Router 1", "xe-0/0/1"),
    ("leaf1", "eth0", "oob", "swp1"),
    ("n1", "eth0", "oob", "swp2"),
    ("oob", "swp3", "oob-server", "eth1"),
]
PLAIN = "a_device,a_port,b_device,b_port\n"
IMPORT = (
    "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,"
    "type,length,length_unit\n"
)
EXPORT = "ID,Termination A,Termination B,Type,Device A,Device B,Length\n"
AVD = "Node Type,Node,Node Interface,Peer Type,Peer Node,Peer Interface,Node Interface Enabled\n"
CONTAINERLAB = """name: site
topology:
  defaults: {kind: cvx}
  nodes: {leaf1: , leaf2: , spine1: , n1: {kind: linux}}
  links:
"""


def rows(pattern, cables=(*CABLES, *FOREIGN)):
    return "".join(pattern.format(*cable) + "\n" for cable in cables)


def cables_of(plan):
    return sorted((*link.a.device_and_port, *link.b.device_and_port) for link in plan.links)


def plan_with(workspace, text, spec=SITE):
    workspace.write(text, "cables")
    return workspace.plan(spec)


FORMATS = {
    "plain": PLAIN + rows("{0},{1},{2},{3}"),
    "with domains": PLAIN + rows("{0}.example.com,{1},{2}.example.com,{3}"),
    "topology.dot": 'graph "dc 1" {\n "leaf1" [function="leaf" os="a/b"] // a -- b\n'
    + rows(' "{0}":"{1}" -- "{2}":"{3}" [left_mac="44:38:39:00:00:01"]')
    + '/* "n1":"eth1" -- "leaf2":"swp9" */ }',
    "DOT from both ends": "digraph G {\n"
    + rows('"{0}:{1}" -> "{2}:{3}"; "{2}" -> "{0}" [tailport="{3}", headport="{1}"]')
    + "}",
    "containerlab": CONTAINERLAB + rows('    - endpoints: ["{0}:{1}", "{2}:{3}"]'),
    "containerlab's own port names": CONTAINERLAB
    + rows('    - endpoints: ["{0}:{1}", "{2}:{3}"]').replace("swp", "eth"),
    "containerlab's long form": CONTAINERLAB
    + rows("    - endpoints: [{{node: {0}, interface: {1}}}, {{node: {2}, interface: {3}}}]")
    + "    - {type: host, endpoint: {node: n1, interface: eth9}, host-interface: x}\n",
    "AVD": AVD
    + rows("l3leaf,{0},{1},spine,{2},{3},True\nspine,{2},{3},l3leaf,{0},{1},True")
    + "l3leaf,leaf1,swp7,unused,,,False\n",
    "SONiC lab": "StartDevice,StartPort,EndDevice,EndPort,BandWidth,VlanID,VlanMode\n"
    + rows("{0},{1},{2},{3},100000,,Access", CABLES)
    + rows("{0},{1},{2},{3},100,,Access", FOREIGN),
    "NetBox": IMPORT
    + rows("{0},dcim.interface,{1},{2},dcim.interface,{3},cat6,,")
    + "leaf1,dcim.powerport,PSU 1,pdu1,dcim.poweroutlet,1,power,,\n",
    "NetBox with several terminations": EXPORT
    + rows("1,{1},{3},,{0},{2},", CABLES[:2])
    + '2,"eth1,eth2","swp1,swp1",,n1,"leaf1,leaf2",\n3,swp9,,,leaf1,,\n',
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_format_gives_the_same_cables(workspace, name, line_end):
    assert cables_of(plan_with(workspace, FORMATS[name].replace("\n", line_end))) == CABLES


def test_the_builds_own_topology_dot_files_are_read_back(workspace):
    plan_with(workspace, FORMATS["plain"])
    dot = "".join(text for path, text in workspace.build().items() if path.endswith("topology.dot"))
    assert cables_of(plan_with(workspace, dot)) == CABLES


def test_avds_point_to_point_links_pin_their_addresses(workspace):
    header = "Type,Node,Node Interface,Leaf IP Address,Peer Type,Peer Node,Peer Interface,"
    text = f"{header}Peer IP Address\n" + rows("l3leaf,{0},{1},,spine,{2},{3},", CABLES[1:])
    text += "l3leaf,leaf1,swp51,,spine,spine1,swp1,192.0.2.6/31\n"
    assert plan_with(workspace, text).links[-1].a_address.to_bytes(4) == bytes([192, 0, 2, 7])


@pytest.mark.parametrize(
    ("row", "rule"),
    [
        ("leaf1,swp2,firewall,eth1", "unknown-name"),
        ("leaf1,swp2,n1,eth7", "no-such-port"),
        ("leaf1,swp2,leaf2,swp49", "cable-between-wrong-tiers"),
        ("leaf1,swp99,leaf2,swp49", "no-such-port"),
    ],
)
def test_a_cable_with_one_end_of_ours_is_not_passed_over(workspace, row, rule):
    workspace.write(f"{FORMATS['plain']}{row}\n", "cables")
    assert (rule, 11) in [(error.rule, error.line) for error in workspace.errors(SITE)]


def test_control_characters_in_a_port_reach_no_message(workspace):
    rows = "leaf1,swp\x1b[2J,spine1,swp7\nleaf1,swp\x1b[2J,spine1,swp8\n"
    workspace.write(FORMATS["plain"] + rows, "cables")
    errors = workspace.errors(SITE)
    assert "port-used-twice" in {error.rule for error in errors}
    assert all(error.message.isprintable() for error in errors)


def test_a_list_of_another_site_is_not_passed_over_whole(workspace):
    workspace.write(PLAIN + "sw1,swp1,sw2,swp1\n", "cables")
    assert "unknown-name" in {error.rule for error in workspace.errors(SITE)}


def test_an_uplink_on_reserved_ports_counts_if_that_is_waived(workspace):
    text = PLAIN + rows("{0},{1},{2},{3}", [("leaf1", "swp49", "spine1", "swp49"), *CABLES[1:]])
    waivers = [{"rule": "reserved-port-cabled", "reason": "until the new cable comes"}]
    assert len(plan_with(workspace, text, SITE | {"waivers": waivers}).links) == 4


HOSTS_BY_IMPORT = rows("{0},dcim.interface,{1},{2},dcim.interface,{3},dac-passive,2,m", CABLES[2:])
PANELS = {
    "a rear port for each": IMPORT
    + HOSTS_BY_IMPORT
    + """leaf1,dcim.interface,swp51,p1,dcim.frontport,1,mmf-om4,2,m
leaf2,dcim.interface,swp51,p1,dcim.frontport,2,mmf-om4,2,m
p1,dcim.rearport,1,p2,dcim.rearport,2,mmf-om4,30,m
p1,dcim.rearport,2,p2,dcim.rearport,1,mmf-om4,40,m
p2,dcim.frontport,2,spine1,dcim.interface,swp1,mmf-om4,300,cm
spine1,dcim.interface,swp2,p2,dcim.frontport,1,mmf-om4,3,m
""",
    "one trunk, exported": EXPORT
    + rows("1,{1},{3},Direct Attach Copper (Passive),{0},{2},2.00 m", CABLES[2:])
    + """2,swp51,Front 1,Multimode Fiber,leaf1,p1,2.00 m
3,swp51,Front 2,Multimode Fiber,leaf2,p1,12.00 m
4,Rear Splice,Rear Splice,Multimode Fiber,p1,p2,30.00 m
5,Front 2,swp2,Multimode Fiber,p2,spine1,3.00 m
6,Front 1,swp1,Multimode Fiber,p2,spine1,3.00 m
""",
}


@pytest.mark.parametrize("name", PANELS)
def test_a_path_through_patch_panels_is_one_cable_of_its_whole_length(workspace, name):
    plan = plan_with(workspace, PANELS[name])
    assert cables_of(plan) == CABLES
    assert sorted(link.length for link in plan.links) == [2, 2, 35, 45]
    media = [cable.medium for cable in plan.spec.fabrics["f"].cables]
    assert media == ["dac", "dac", "multimode", "multimode"]


def test_a_cables_type_limits_its_length(workspace):
    workspace.write(PANELS["a rear port for each"].replace("passive,2,", "passive,7,", 1), "cables")
    error = workspace.error(SITE)
    assert (error.message, error.line) == ("7 m is beyond the 5 m that dac reaches at 100G", 2)


def test_a_path_that_ends_in_a_panel_says_so(workspace):
    text = PANELS["a rear port for each"].replace("p2,dcim.frontport,2,", "p9,dcim.frontport,2,")
    workspace.write(text, "cables")
    assert any("p2, a patch panel with no" in error.message for error in workspace.errors(SITE))


@pytest.mark.parametrize("adapter", ["mlx5_{index}", "HCA-{number}"])
def test_what_ibnetdiscover_prints_of_a_planned_fabric_gives_that_fabric(workspace, adapter):
    need_programs("ibsim", "ibsim-run", "ibnetdiscover", "unshare")
    need_root()
    spec = infiniband()
    plan = workspace.plan(spec)
    workspace.write(topology(plan, plan.links, aggregation_nodes=True), "topology")
    # The simulator's links all run at the lowest rate.
    dump = in_simulator(workspace.folder, "ibnetdiscover").replace("4xSDR", "4xNDR")
    for index in range(8):
        dump = dump.replace(f'-rail{index}"', f' {adapter.format(index=index, number=index + 1)}"')
    tiers = {
        f"fabrics.net.{role}.names": [s.name for s in plan.switches.values() if s.role == role]
        for role in ("leaf", "spine")
    }
    listed = plan_with(workspace, dump, edited(spec, tiers | {"fabrics.net.cables": "cables"}))
    assert cables_of(listed) == cables_of(plan)


SPLIT_READY = """Switch\t81 "S-0c42a10300000001"\t\t# "MF0;leaf1:MQM8700/U1" enhanced port 0 lid 2
[3]\t"H-0c42a10300000010"[1](c42a10300000010) \t\t# "n1 mlx5_0" lid 1 4xHDR
[5]\t"H-0c42a10300000020"[1](c42a10300000020) \t\t# "n2 mlx5_0" lid 3 2xHDR
[6]\t"H-0c42a10300000030"[1](c42a10300000030) \t\t# "n3 mlx5_0" lid 4 2xHDR
[79]\t"H-0c42a10300000040"[1](c42a10300000040) \t\t# "localhost HCA-1" lid 5 4xHDR
"""


def test_a_switch_that_is_ready_for_splitting_numbers_half_cages(workspace):
    leaf = {"model": "QM8700", "names": "leaf1", "reserved_ports": 1}
    fabric = {"transport": "infiniband", "speed": "200G", "leaf": leaf, "cables": "cables"}
    nodes = {"hosts": "n[1-3]", "nics": {"f": {"interfaces": "ib0"}}}
    workspace.write(SPLIT_READY, "cables")
    plan = workspace.check(edited(SITE, {"fabrics.f": fabric, "nodes.cpu": nodes})).draft
    assert [(link.b.port, link.speed) for link in plan.links] == [
        ("IB1/2", 200),
        ("IB1/3/1", 100),
        ("IB1/3/2", 100),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('graph G {\n"leaf1":"swp1" -- "n1"\n}', 2, 'names no port of "n1"'),
        ('graph G {\n"leaf1":"swp1" -- "n1":"eth1"\n', 2, "cut short"),
        ("graph G {\n{a b} -- c\n}", 2, "does not start at one port"),
        (CONTAINERLAB + "    - endpoints: [leaf1:swp1]\n", 6, "two `endpoints`"),
        (CONTAINERLAB + "{{- range $n := seq 1 4 }}\n", 6, "is a template"),
        (SPLIT_READY + '[7]\t"S-0c42a10300000002"[1]\n', 6, "whole output"),
        (SPLIT_READY + '[7]\t"H-0c42\n', 6, "not a port and its far end"),
        (FORMATS["SONiC lab"].replace("100000", "100.000", 1), 2, "has no unit"),
        ("SwitchName=s0 Nodes=n[1-4]\n", 1, "seems to be Slurm's topology.conf"),
        ("| Node | Port |\n| ---- | ---- |\n", 1, "seems to be a Markdown table"),
    ],
)
def test_a_faulty_file_is_refused_at_its_line(workspace, text, line, cause):
    workspace.write(text, "cables")
    error = workspace.error(SITE)
    assert (error.line, cause in f"{error.message} {error.hint}") == (line, True), error


def test_a_workbook_is_named(workspace):
    (workspace.folder / "cables").write_bytes(b"PK\x03\x04\x14\x00\xff")
    assert workspace.error(SITE).hint == "save it as CSV, in UTF-8"
