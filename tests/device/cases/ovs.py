"""The answers are those of Open vSwitch 3.1. The lab runs these steps against the real one."""

from hetero_iac.device.commands import Completed
from hetero_iac.device.steps.ovs import (
    Bridge,
    Flows,
    HardwareOffload,
    Mirror,
    OvsSetting,
    RateLimit,
    RepresentorPort,
)
from tests.device.cases import Case
from tests.device.fakes import failure

DIFF = "ovs-ofctl -O OpenFlow14 --names diff-flows br TEMPORARY"
SETTING = "ovs-vsctl --if-exists get Open_vSwitch . other_config:"
RATE = "ovs-vsctl get interface vf0 ingress_policing_rate"
POLICE = "ovs-vsctl set interface vf0 ingress_policing_rate={} ingress_policing_burst={}"
FIND_MIRROR = "ovs-vsctl --bare --columns=_uuid find mirror name=audit"
REMOVE_PORT = "ovs-vsctl --if-exists del-port audit"

CASES = [
    Case(
        Bridge("br", ["p0", "pf0hpf"]),
        "the fail mode is none, not secure, the bridge of pf0hpf is none, not br",
        before={
            "ovs-vsctl get-fail-mode br": "\n",
            "ovs-vsctl get interface p0 ofport": "1\n",
            "ovs-vsctl port-to-br p0": "br\n",
            "ovs-vsctl get interface pf0hpf ofport": "-1\n",  # it is listed, and does not exist
        },
        runs=[
            "ovs-vsctl --may-exist add-br br -- set-fail-mode br secure",
            "ovs-vsctl --if-exists del-port pf0hpf -- add-port br pf0hpf",
        ],
        after={
            "ovs-vsctl get-fail-mode br": "secure\n",
            "ovs-vsctl get interface pf0hpf ofport": "2\n",
            "ovs-vsctl port-to-br pf0hpf": "br\n",
        },
    ),
    Case(
        Flows("br", "/etc/br.flows"),
        "the number of rules that differ is 2, not 0",
        files={"/etc/br.flows": "table=0,priority=0,actions=drop\n"},
        before={DIFF: Completed(2, "-priority=0 actions=NORMAL\n+priority=0 actions=drop\n")},
        runs=["ovs-ofctl -O OpenFlow14 --bundle replace-flows br /etc/br.flows"],
        after={DIFF: ""},
    ),
    Case(
        RepresentorPort("vf0", "br", 9216),
        "the bridge is none, not br",
        before={
            "ovs-vsctl port-to-br vf0": failure("ovs-vsctl: no port named vf0"),
            "ovs-vsctl get interface vf0 mtu_request": failure('no row "vf0" in table Interface'),
        },
        runs=[
            "ovs-vsctl --if-exists del-port vf0 -- add-port br vf0",
            "ovs-vsctl set interface vf0 mtu_request=9216",
        ],
        after={
            "ovs-vsctl port-to-br vf0": "br\n",
            "ovs-vsctl get interface vf0 mtu_request": "9216\n",
        },
        undo_runs=["ovs-vsctl --if-exists del-port vf0"],
    ),
    Case(
        RateLimit("vf0", 25_000_000),
        "kb/s is 0, not 25000000",
        before={RATE: "0\n"},
        runs=[POLICE.format(25_000_000, 2_500_000)],
        after={RATE: "25000000\n"},
        undo_runs=[POLICE.format(0, 0)],
    ),
    Case(
        Mirror("br", "audit", "192.0.2.9", gre_key=1),
        "the target is none, not 192.0.2.9",
        before={"ovs-vsctl get mirror audit output_port": failure("no row"), FIND_MIRROR: ""},
        runs=[
            REMOVE_PORT,
            "ovs-vsctl add-port br audit -- set interface audit type=gre "
            "options:remote_ip=192.0.2.9 options:key=1 -- --id=@port get port audit "
            "-- --id=@mirror create mirror name=audit select_all=true output_port=@port "
            "-- add bridge br mirrors @mirror",
        ],
        after={
            "ovs-vsctl get mirror audit output_port": "9071\n",
            "ovs-vsctl get port audit _uuid": "9071\n",
            "ovs-vsctl --if-exists get interface audit options:remote_ip": '"192.0.2.9"\n',
            FIND_MIRROR: "c3a1\n",
        },
        undo_runs=["ovs-vsctl remove bridge br mirrors c3a1", REMOVE_PORT],
    ),
    Case(
        OvsSetting("max-idle", "30000"),
        "the value is none, not 30000",
        before={f"{SETTING}max-idle": "\n"},
        runs=["ovs-vsctl set Open_vSwitch . other_config:max-idle=30000"],
        after={f"{SETTING}max-idle": '"30000"\n'},
        undo_runs=["ovs-vsctl remove Open_vSwitch . other_config max-idle"],
    ),
    Case(
        HardwareOffload(enabled=True),
        "enabled is no",
        before={f"{SETTING}hw-offload": "\n"},
        runs=[
            "ovs-vsctl set Open_vSwitch . other_config:hw-offload=true",
            "systemctl restart openvswitch-switch",
        ],
        after={f"{SETTING}hw-offload": '"true"\n'},
    ),
]
