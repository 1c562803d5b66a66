import pytest
import yaml

from hetero_iac.catalog import ModelCatalog
from hetero_iac.catalog.models import SwitchModel
from hetero_iac.catalog.platform_names import Os
from tests.backends.judges.sonic import HWSKUS, hwsku, platform_cages
from tests.support.needs import shared

SWITCHES = ModelCatalog("switches", SwitchModel, {})
NETBOX = {
    "SN3700": "SN3700.yml",
    "SN4700": "SN4700.yml",
    "SN5600": "SN5600.yaml",
    "7060X6-64PE": "DCS-7060X6-64PE-F.yaml",
    "QM8700": "qm8700.yml",
}


@pytest.mark.parametrize("name", NETBOX)
def test_height_and_cages_agree_with_netbox(name):
    reference = yaml.load(shared(f"oracles/netbox/{NETBOX[name]}").read_text(), yaml.CSafeLoader)
    model = SWITCHES.get(name)
    bank = model.cages[0]
    kind = f"{bank.lanes * max(bank.lane_speeds)}gbase"
    assert model.units == reference["u_height"]
    assert bank.count == sum(each["type"].startswith(kind) for each in reference["interfaces"])


def first_lanes(model):
    return [(bank, bank.sonic.first_lane(n)) for bank in model.cages for n in range(bank.count)]


@pytest.mark.parametrize("name", HWSKUS)
def test_lanes_and_modes_agree_with_sonics_platform_files(name):
    model = SWITCHES.get(name)
    for (bank, first), cage in zip(first_lanes(model), platform_cages(name).values(), strict=True):
        assert cage["lanes"] == ",".join(str(first + n) for n in range(bank.lanes))
        assert set(bank.sonic.modes) <= cage["breakout_modes"].keys()
    rows = (hwsku(name) / "pg_profile_lookup.ini").read_text().splitlines()
    lengths = {row.split()[1] for row in rows if row.strip() and not row.startswith("#")}
    assert lengths == {f"{metres}m" for metres in model.sonic_cable_lengths}


@pytest.mark.parametrize(
    "name", [name for name in SWITCHES if Os("sonic") in SWITCHES.get(name).os]
)
def test_every_main_cage_has_lanes_of_its_own(name):
    main = [(bank, first) for bank, first in first_lanes(SWITCHES.get(name)) if not bank.service]
    lanes = [first + n for bank, first in main for n in range(bank.lanes)]
    assert len(lanes) == len(set(lanes))
