"""The answers are those of FRR 8.4. The lab runs these steps against the real one."""

from hetero_iac.device.commands import Completed
from hetero_iac.device.context import Options
from hetero_iac.device.steps.frr import RELOAD, BgpDaemon, FrrConfiguration
from tests.device.cases import Case
from tests.device.fakes import failure

ASK_BGPD = "vtysh -d bgpd -c 'show version'"
RUNNING = "vtysh -c 'show running-config'"
TEST = f"{RELOAD} --test TEMPORARY"

CASES = [
    Case(
        BgpDaemon(),
        "selected is no, not yes, enabled is no, not yes, running is no",
        files={"/etc/frr/daemons": "bgpd=no\nospfd=no\n", RELOAD: ""},
        before={ASK_BGPD: failure(), "systemctl is-enabled frr": Completed(1, "disabled\n")},
        runs=["systemctl enable frr", "systemctl restart frr"],
        after={ASK_BGPD: "FRRouting 8.4.4\n", "systemctl is-enabled frr": "enabled\n"},
        writes={"/etc/frr/daemons": "bgpd=yes\nospfd=no\n"},
    ),
    Case(
        FrrConfiguration("/etc/hetero-iac/sessions.json"),
        "router bgp 65001",
        files={"/etc/frr/frr.conf": "router bgp 65001\n"},
        before={
            TEST: "\nLines To Add\n============\nrouter bgp 65001\n",
            RUNNING: "Current configuration:\n!\n",
        },
        runs=[f"{RELOAD} --reload --stdout /etc/frr/frr.conf"],
        after={TEST: "", RUNNING: "Current configuration:\n!\nrouter bgp 65001\n"},
        settings={"options": Options(keep_sessions=False)},
        can_have_no_effect=True,
    ),
]
