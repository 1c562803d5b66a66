"""The answers follow xbmgmt's ReportPlatform.cpp and xclbinutil's FormattedOutput.cxx in
Xilinx/XRT, and the xocl driver's attribute `xclbinuuid`. FlashedShell is in test_accelerators.py.
"""

from hetero_iac.device.steps.fpgas import Bitstream, LoadedShell, RunningShell
from tests.device.cases import Case

IDS, SHELL, SHA = ["10ee:5004"], "xilinx_u250_gen3x16_xdma_shell_4_1", "5e" * 32
EXAMINE = "xbmgmt examine -d 0000:3b:00.0 -r platform"
INFO = "xclbinutil --info --input /a.xclbin"


def running(shell):
    """What one card answers, on a node that has the package of SHELL."""
    report = f"""
Flashable partitions running on FPGA
  Platform             : {shell}
  Interface UUID       : 12C8FAFB-0632-499D-B1C0-C6676271B8A6

Flashable partitions installed in system
  Platform             : {SHELL}
"""
    return {"lspci -Dn -d 10ee:5004": "0000:3b:00.0 1200: 10ee:5004\n", EXAMINE: report}


ON_BASE = running("xilinx_u250_gen3x16_base_4")
PARTITION = "/opt/xilinx/firmware/u250/gen3x16/xdma-shell/partition.xsabin"

CASES = [
    Case(
        LoadedShell(IDS, SHELL),
        "on another shell is 0000:3b:00.0",
        before=ON_BASE,
        runs=[f"xbmgmt program -d 0000:3b:00.0 --shell {PARTITION}"],
        after=running(SHELL),
    ),
    Case(RunningShell(IDS, SHELL, 1), "cold power cycle", before=ON_BASE, after=running(SHELL)),
    Case(
        Bitstream(IDS, SHELL, "/a.xclbin", SHA),
        "0000:3b:00.1 is none",
        before=running(SHELL) | {"sha256sum /a.xclbin": f"{SHA}  /a.xclbin\n", INFO: SHELL},
        runs=["xbutil program -d 0000:3b:00.1 -u /a.xclbin"],
    ),
]
