"""The answers follow sacctmgr(1), scontrol(1) and sinfo(1)."""

from hetero_iac.device.steps.slurm import SlurmQos, SlurmQosLimits
from tests.device.cases import Case

SHOW = "sacctmgr --noheader --parsable2 show qos q"
TRES = "sacctmgr --noheader --parsable2 show tres format=type,name"

CASES = [
    Case(
        SlurmQos("q"),
        "present is no",
        before={f"{SHOW} format=name": ""},
        runs=["sacctmgr --immediate add qos q"],
        after={f"{SHOW} format=name": "q\n"},
        undo_runs=["sacctmgr --immediate delete qos q"],
    ),
    Case(
        SlurmQosLimits("q", {"gres/gpu": 72, "mem": 1048576}),
        "cpu is 4, not none, gres/gpu is 1, not 72",
        before={f"{SHOW} format=grptres": "cpu=4,gres/gpu=1\n", TRES: "cpu|\nmem|\ngres|gpu\n"},
        runs=["sacctmgr --immediate modify qos q set GrpTRES=gres/gpu=72,mem=1048576,cpu=-1"],
        after={f"{SHOW} format=grptres": "gres/gpu=72,mem=1T\n"},
    ),
]
