"""The answers follow rdma-core's ibstat, sminfo and ibnetdiscover, and OpenSM's log."""

from hetero_iac.device.commands import Completed
from hetero_iac.device.context import Options
from hetero_iac.device.steps.opensm import SubnetIsRouted, SubnetManager
from tests.device.cases import Case

UNIT, CONFIG = "hetero-opensm-ib", "/etc/opensm/opensm.conf"
LOG, PORT = f"/var/log/{UNIT}.log", {f"/run/{UNIT}/port": "mlx5_0 1 0x0002c903000a0b0c\n"}
IBSTAT, SMINFO = "ibstat mlx5_0 1", "sminfo -C mlx5_0 -P 1"
MASTER = "sminfo: sm lid 1 sm guid 0x2c903000a0b0c, activity count 9 priority 15 state 3"
HEALTHY = {IBSTAT: "Port 1:\nState: Active\n", SMINFO: f"{MASTER} SMINFO_MASTER\n"}
ROUTED = "0x02 -> osm_ucast_mgr_process: {} tables configured on all switches\n"
ONE_CABLE = """Switch\t41 "S-0c42a1"\t\t# "leaf" enhanced port 0 lid 2 lmc 0
[40]\t"S-0c42a2"[1]\t\t# "spine" lid 3 4xHDR
"""


def faulty(reports, answers=None, log=None):
    return Case(
        SubnetIsRouted("ib", UNIT, fat_tree={"1 x 2 cables to other switches": 2}),
        reports,
        settings={"options": Options(subnet_timeout=0)},
        before=HEALTHY | (answers or {}),
        after=HEALTHY,
        files=PORT | {LOG: log or ROUTED.format("ftree")},
        appear={LOG: ROUTED.format("updn") + ROUTED.format("ftree")},
    )


CASES = [
    Case(
        SubnetManager(UNIT, [CONFIG]),
        "active is no, not yes",
        files={CONFIG: ""},
        before={f"systemctl is-active {UNIT}.service": Completed(3, "inactive\n")},
        runs=[f"systemctl restart {UNIT}.service"],
        after={f"systemctl is-active {UNIT}.service": "active\n"},
        undo_runs=[f"systemctl stop {UNIT}.service"],
    ),
    faulty("port 1 of mlx5_0 is not active", {IBSTAT: "Port 1:\nState: Initializing\n"}),
    faulty("the subnet has no master", {SMINFO: Completed(255, errors="sminfo: iberror: failed")}),
    faulty(
        "routed by updn, not ftree, and the switch leaf (0c42a1) has 1 x 1 cables",
        {"ibnetdiscover -C mlx5_0 -P 1": ONE_CABLE},
        log=ROUTED.format("ftree") + ROUTED.format("updn"),
    ),
    faulty("rejects partitions.conf", log="PARSE ERROR: line 3: no partition definition found\n"),
]
