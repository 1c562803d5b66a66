"""The answers follow dcb-app(8), dcb-pfc(8), and ethtool's netlink/settings.c and fec.c."""

from hetero_iac.device.steps.switch_ports import (
    Breakout,
    DcbDscpMap,
    DcbFlowControl,
    ForwardErrorCorrection,
    PortSpeed,
)
from tests.device.cases import Case

APP = "dcb -N app show dev swp1 dscp-prio"
PFC = "dcb pfc show dev swp1 prio-pfc"
FORCE = "ethtool -s swp1 autoneg off speed 200000 lanes 4"
STATE = "/sys/class/net/swp1/operstate"
SETTLE = "udevadm settle"
UNSPLIT = ["devlink port unsplit swp1s0", SETTLE]


def settings(speed, negotiation, lanes=""):
    rows = (f"Speed: {speed}", lanes and f"Lanes: {lanes}", f"Auto-negotiation: {negotiation}")
    return "Settings for swp1:\n" + "".join(f"\t{row}\n" for row in rows if row)


def fec(configured, active):
    return (
        "FEC parameters for swp1:\n"
        f"Supported/Configured FEC encodings: {configured}\nActive FEC encoding: {active}\n"
    )


def pfc(*lossless):
    return " ".join(f"{n}:{'on' if n in lossless else 'off'}" for n in range(8))


def ports(*names):
    return {f"/sys/class/net/{name}/mtu": 1500 for name in names}


CASES = [
    Case(
        Breakout("swp1", 2),
        "ways is 1, not 2",
        files=ports("swp1", "swp10s0"),
        runs=["devlink port split swp1 count 2", SETTLE],
        undo_runs=UNSPLIT,
        appear=ports("swp1s0", "swp1s1"),
    ),
    Case(
        Breakout("swp1", 4),
        "ways is 2, not 4",
        files=ports("swp1s0", "swp1s1"),
        runs=[*UNSPLIT, "devlink port split swp1 count 4", SETTLE],
        undo_runs=UNSPLIT,
        appear=ports("swp1s2", "swp1s3"),
    ),
    Case(
        PortSpeed("swp1", 200_000, 4),
        "speed is 100000, not 200000",
        before={"ethtool swp1": settings("100000Mb/s", "off", 4)},
        runs=[FORCE],
        after={"ethtool swp1": settings("200000Mb/s", "off", 4)},
    ),
    Case(
        PortSpeed("swp1", 200_000, 4),  # without a link
        "auto-negotiation is on, not off",
        before={"ethtool swp1": settings("Unknown!", "on")},
        runs=[FORCE],
        after={"ethtool swp1": settings("Unknown!", "off")},
    ),
    Case(
        ForwardErrorCorrection("swp1", "rs"),
        "encoding is baser, not rs",
        files={STATE: "up\n"},
        before={"ethtool --show-fec swp1": fec("Auto RS BaseR", "BaseR")},
        runs=["ethtool --set-fec swp1 encoding rs"],
        after={"ethtool --show-fec swp1": fec("RS", "RS")},
    ),
    Case(
        ForwardErrorCorrection("swp1", "off"),
        "encoding is auto, not off",
        files={STATE: "down\n"},
        before={"ethtool --show-fec swp1": fec("Auto", "None")},
        runs=["ethtool --set-fec swp1 encoding off"],
        after={"ethtool --show-fec swp1": fec("Off", "None")},
    ),
    Case(
        DcbDscpMap("swp1", {26: 3, 48: 6}),
        "dscp-prio is none, not 26:3,48:6",
        before={APP: ""},
        runs=["dcb app replace dev swp1 dscp-prio 26:3 48:6"],
        after={APP: "dscp-prio 26:3 48:6 \n"},
    ),
    Case(
        DcbDscpMap("swp1", {40: 3}),  # the DSCP has changed, and the old one must go
        "dscp-prio is 26:3,40:3, not 40:3",
        before={APP: "dscp-prio 26:3 40:3 \n"},
        runs=[
            "dcb app replace dev swp1 dscp-prio 40:3",
            "dcb app del dev swp1 dscp-prio 26:3",
        ],
        after={APP: "dscp-prio 40:3 \n"},
    ),
    Case(
        DcbFlowControl("swp1", [3]),
        "PFC is 3,4, not 3",
        before={PFC: f"prio-pfc {pfc(3, 4)}\n"},
        runs=[f"dcb pfc set dev swp1 prio-pfc {pfc(3)}"],
        after={PFC: f"prio-pfc {pfc(3)}\n"},
    ),
]
