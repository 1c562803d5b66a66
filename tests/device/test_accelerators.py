"""The steps for GPUs and FPGAs that take several stages, or refuse."""

import pytest

from hetero_iac.device.approvals import Approvals
from hetero_iac.device.errors import DeviceError, PendingError
from hetero_iac.device.steps.fpgas import FlashedShell
from hetero_iac.device.steps.gpus import MigLayout, NvidiaDriver
from tests.device.cases.fpgas import (
    BITSTREAM,
    DESCRIPTION,
    IDS,
    INFO,
    LOADED,
    ON_BASE,
    PROGRAMMABLE,
    SHELL,
    running,
)
from tests.device.fakes import failure, fake_device


def test_a_card_is_flashed_once_when_approved_and_then_needs_a_power_cycle(tmp_path):
    flash = f"xbmgmt program -d 0000:3b:00.0 --base --image {SHELL} --force"

    def update(answers, *approved):
        device = fake_device(tmp_path, answers, approvals=Approvals(approved))
        FlashedShell(IDS, SHELL).converge(device)
        return device.runner.calls.count(flash), list(device.result.restart_reasons.values())

    with pytest.raises(PendingError, match="approve flash:n1"):
        update(ON_BASE, "flash:n2")
    assert update(ON_BASE | {flash: ""}, "flash:n1") == (1, ["power-cycle"])
    assert update(ON_BASE) == (0, ["power-cycle"])
    assert update(running(SHELL)) == (0, [])


def test_a_flash_that_fails_is_tried_again(tmp_path):
    flash = f"xbmgmt program -d 0000:3b:00.0 --base --image {SHELL} --force"
    answers = ON_BASE | {flash: [failure("no such image"), ""]}
    device = fake_device(tmp_path, answers, approvals=Approvals(["flash:n1"]))
    with pytest.raises(DeviceError, match="no such image"):
        FlashedShell(IDS, SHELL).converge(device)
    FlashedShell(IDS, SHELL).converge(device)
    assert device.runner.calls.count(flash) == 2


@pytest.mark.parametrize(
    "files",
    [
        {"/sys/module/nvidia/version": "570.158.01\n"},
        {"/sys/bus/pci/drivers/nouveau/0000:17:00.0/vendor": "0x10de\n"},
    ],
)
def test_another_loaded_driver_needs_a_reboot(tmp_path, files):
    device = fake_device(tmp_path, files=files)
    NvidiaDriver("580.65.06").converge(device)
    assert list(device.result.restart_reasons.values()) == ["reboot"]


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({INFO: DESCRIPTION.replace("12c8fafb", "b7ac1abe")}, "was not built for"),
        ({"sha256sum /a.xclbin": f"{'0' * 64}  /a.xclbin"}, "does not have the sha256"),
    ],
)
def test_a_wrong_bitstream_is_not_loaded(tmp_path, answer, complaint):
    device = fake_device(tmp_path, PROGRAMMABLE | {"xrt-smi --version": ""} | answer, {LOADED: ""})
    with pytest.raises(DeviceError, match=complaint):
        BITSTREAM.converge(device)


def test_a_mig_mode_that_no_reset_brings_about_needs_a_reboot(tmp_path):
    apply = [failure("error resetting all GPUs: exit status 255"), failure("no such profile")]
    answers = {
        "nvidia-mig-parted assert -f /m -c ours": failure(),
        "nvidia-mig-parted apply -f /m -c ours": apply,
    }
    device = fake_device(tmp_path, answers)
    MigLayout("/m", "ours").converge(device)
    assert list(device.result.restart_reasons.values()) == ["reboot"]
    with pytest.raises(DeviceError, match="no such profile"):
        MigLayout("/m", "ours").converge(device)
