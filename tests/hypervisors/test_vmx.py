import pytest

from hetero_iac.device.desktops.drivers.esxi import vmx


# Each form is in .vmx files that operators have published. All are decimal.
@pytest.mark.parametrize("spelling", ["00000:130:00.0", "0:130:0.0", "130:00.0"])
def test_a_passed_through_gpu_is_known_however_its_address_is_spelt(spelling):
    config = vmx.parse(f'pciPassthru1.id = "{spelling}"\n')
    assert vmx.settings(config)["GPU"] == {"pcipassthru1.id": vmx.pci_id("0000:82:00.0")}
