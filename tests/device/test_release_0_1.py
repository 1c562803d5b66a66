"""The journals that release 0.1 left on devices. Its own scripts wrote those in releases/0.1."""

import shutil

import pytest

from hetero_iac.device.sections import AT_BOOT, Section
from hetero_iac.device.steps.fpgas import FlashedShell
from hetero_iac.device.steps.system import ServiceConfiguration
from tests.device.fakes import fake_device
from tests.support.needs import ROOT
from tests.support.steps import step_list
from tests.test_golden import CASES, files_in

JOURNALS = ROOT / "tests/releases/0.1/journals"
SETUP = "/var/lib/hetero-iac/setup.journal"


@pytest.mark.parametrize("name", sorted(path.name for path in JOURNALS.iterdir()))
def test_each_undo_line_becomes_the_step_that_the_same_spec_has_now(name, tmp_path):
    sections = {}
    for path in (JOURNALS / name).iterdir():
        section = Section(path.stem)
        folder = tmp_path / ("run" if section in AT_BOOT else "var/lib") / "hetero-iac"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
        # It undid TLS offload in two commands.
        sections[section] = sum("tls-hw-rx" not in line for line in path.read_text().splitlines())
    steps = step_list(files_in(*CASES[name]))
    for section, lines in sections.items():
        recorded = {step.title for step in fake_device(tmp_path).records.journal(section)}
        assert len(recorded) == lines
        assert recorded <= {step.title for step in steps.steps_of(section)}
    assert not list(tmp_path.rglob("*.journal"))


def test_check_mode_reads_the_old_journal_and_leaves_it(tmp_path):
    device = fake_device(
        tmp_path, files={SETUP: "undo sacctmgr --immediate delete qos q\n"}, check=True
    )
    assert [step.title for step in device.records.journal(Section.SETUP)] == ["SlurmQos q"]
    assert [path.name for path in (tmp_path / "var/lib/hetero-iac").iterdir()] == ["setup.journal"]


def test_a_daemon_is_not_restarted_for_files_that_it_has_loaded(tmp_path):
    journal = {SETUP: "ran restart slurmctld f425c35dd4ec4a49\n"}
    device = fake_device(tmp_path, {"systemctl is-active slurmctld": "active"}, journal)
    ServiceConfiguration("slurmctld", "f425c35dd4ec4a49").converge(device)
    assert device.result.changes == []


def test_a_card_that_waits_for_its_power_cycle_is_not_flashed_again(tmp_path):
    shell = "xilinx_u50_gen3x16_xdma_base_5"
    commands = {
        "lspci -Dn -d 10ee:5020": "0000:3b:00.0 1200: 10ee:5020\n",
        "xbmgmt examine -d 0000:3b:00.0 -r platform": "Platform : xilinx_u50_gen3x16_xdma_201920_3",
    }
    journal = {SETUP: f"ran xbmgmt program -d 0000:3b:00.0 --base --image {shell} --force\n"}
    device = fake_device(tmp_path, commands, journal)
    FlashedShell(["10ee:5020"], shell).converge(device)
    assert device.result.restart_reasons == {f"0000:3b:00.0 is flashed with {shell}": "power-cycle"}
