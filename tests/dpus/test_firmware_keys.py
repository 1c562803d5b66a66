"""Our firmware settings, against the table of keys that mstflint's mlxconfig itself reads."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hetero_iac.device.context import Device
from hetero_iac.device.steps.firmware import FirmwareSettings
from tests.dpus.machines import SHIPPED, Server
from tests.dpus.stand_ins import DEPENDS_ON
from tests.support.needs import need
from tests.support.specs import STORED
from tests.support.steps import steps_of
from tests.support.workspace import edited

pytestmark = pytest.mark.tools

DATABASE = Path("/usr/share/mstflint/mlxconfig_dbs/mlxconfig_host.db")
PORT_CLASS = 1
QUERY = """
    select p.mlxconfig_name as key, t.class, p.* from params p join tlvs t on t.name = p.tlv_name
    where p.mlxconfig_name != ''
"""


@pytest.fixture(scope="module")
def keys():
    """Each row, by the name that mlxconfig prints: a port's settings end in its number."""
    need(DATABASE.exists(), "needs mstflint")
    with closing(sqlite3.connect(f"file:{DATABASE}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return {
            row["key"] + ending: row
            for row in database.execute(QUERY)
            for ending in (("_P1", "_P2") if row["class"] == PORT_CLASS else ("",))
        }


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("value", [0, 1])
def test_every_key_is_read_under_its_own_name(keys, tmp_path, value, read_only):
    names = [name for name in keys if re.fullmatch(r"[A-Z]\w+", name)]
    server = Server(tmp_path, **dict.fromkeys(names, value) | {"INTERNAL_CPU_MODEL": 1})
    server.card["next"]["PF_NUM_OF_VF_VALID"] = 1
    server.card["read_only"] = names if read_only else []
    device = Device("n1-dpu", runner=server.runner(server.arm), root=server.arm.root)
    step = FirmwareSettings("n1-dpu", 3, "15b3:a2dc", "p0", {})
    assert sorted(step.read(device)) == sorted(names)
    assert any(name.startswith("ROCE_") for name in names)


@pytest.mark.parametrize(
    "profile",
    [
        {"network.vfs": 8, "storage.nvme_of.initiator": "snap"},
        {"model": "BlueField-2", "mode": "nic"},
    ],
)
def test_every_implied_setting_is_one_that_mlxconfig_takes(keys, workspace, profile):
    changes = {f"dpus.d.{key}": value for key, value in profile.items()}
    files = workspace.build(edited(STORED, changes | {"fabrics.f.speed": "100G"}))
    step, *_ = steps_of(files, "n1" if "mode" in profile else "n1-dpu", FirmwareSettings)
    for key, value in step.settings.items():
        row = keys[key.replace("?", "1")]
        if row["type"] == "ENUM":
            assert f"={int(value):#x}," in f"{row['textual_values']},"
        elif row["type"] == "BOOL":
            assert value in ("0", "1")


def test_the_stand_ins_card_has_real_keys_and_dependencies(keys):
    assert SHIPPED.keys() <= keys.keys()
    for key, other in DEPENDS_ON.items():
        condition = f"${keys[other]['tlv_name']}.{keys[other]['name']}==1"
        assert condition in keys[key]["dependency"].replace(" ", "")
