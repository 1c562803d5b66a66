"""The answers follow Mellanox/mstflint (mlxconfig/mlxcfg_ui.cpp and mstprivhost.py)."""

from hetero_iac.device.commands import Completed
from hetero_iac.device.steps.firmware import FirmwareSettings, ZeroTrust
from tests.device.cases import Case

CARD = ("n1-dpu", 3, "15b3:a2dc", "p1")
PORT = {
    "/sys/bus/pci/devices/0000:03:00.1/vendor": "0x15b3\n",
    "/sys/bus/pci/devices/0000:03:00.1/device": "0xa2dc\n",
    "/sys/class/net/p1/device": "-> ../../../bus/pci/devices/0000:03:00.1",
}
CONFIG, PRIVILEGES = "mlxconfig -d 0000:03:00.1", "mlxprivhost -d 0000:03:00.1"
QUERY = """
Device #1:
----------

Device type:        BlueField3
Device:             0000:03:00.1

Configurations:                                     Default         Current         Next Boot
*       LINK_TYPE_P2                                IB(1)           IB(1)           {link}
        NUM_OF_VFS                                  16              16              16
 RO     PF_LOG_BAR_SIZE                             5               5               5
*       ROCE_CC_PRIO_MASK_P2                        255             255             {mask}
The '*' shows parameters with next value different from default/current value.
"""
LEVEL = """Host configurations
-------------------
level                         : {0}

Port functions status:
-----------------------
disable_rshim                 : {1}
disable_tracer                : {1}
disable_port_owner            : {1}
disable_counter_rd            : {1}
"""
PRIVILEGED, RESTRICTED = LEVEL.format("PRIVILEGED", "FALSE"), LEVEL.format("RESTRICTED", "TRUE")
RESTRICT = "r --disable_rshim --disable_tracer --disable_counter_rd --disable_port_owner"
SETTINGS = {
    "LINK_TYPE_P?": "2",
    "NUM_OF_VFS": ">=8",
    "PF_LOG_BAR_SIZE": "5",
    "ROCE_CC_PRIO_MASK_P2": "0X8",
}


def partly_readable(link):
    complaint = "-E- Failed to query some of the TLVs:\n"
    return Completed(3, QUERY.format(link=link, mask="N/A") + complaint)


CASES = [
    Case(
        FirmwareSettings(*CARD, SETTINGS),
        "LINK_TYPE_P2 is IB(1), not 2, ROCE_CC_PRIO_MASK_P2 is 255, not 0X8",
        files=PORT,
        before={f"{CONFIG} -e query": QUERY.format(link="IB(1)", mask=255)},
        runs=[f"{CONFIG} -y set LINK_TYPE_P2=2 ROCE_CC_PRIO_MASK_P2=0X8"],
        after={f"{CONFIG} -e query": QUERY.format(link="ETH(2)", mask=8)},
    ),
    Case(
        FirmwareSettings(*CARD, {"LINK_TYPE_P?": "2"}),
        "LINK_TYPE_P2 is IB(1), not 2",
        files=PORT,
        before={f"{CONFIG} -e query": partly_readable("IB(1)")},
        runs=[f"{CONFIG} -y set LINK_TYPE_P2=2"],
        after={f"{CONFIG} -e query": partly_readable("ETH(2)")},
    ),
    Case(
        ZeroTrust(*CARD, restricted=True),
        "level is PRIVILEGED, not RESTRICTED, disable_rshim is FALSE, not TRUE",
        files=PORT,
        before={f"{PRIVILEGES} q": PRIVILEGED},
        runs=[f"{PRIVILEGES} {RESTRICT}"],
        after={f"{PRIVILEGES} q": RESTRICTED},
    ),
    Case(
        ZeroTrust(*CARD, restricted=False),
        "level is RESTRICTED, not PRIVILEGED",
        files=PORT,
        before={f"{PRIVILEGES} q": RESTRICTED},
        runs=[f"{PRIVILEGES} p"],
        after={f"{PRIVILEGES} q": PRIVILEGED},
    ),
]
