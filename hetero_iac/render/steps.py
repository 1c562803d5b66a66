"""A device's list of steps as a file, and the unit and the command that run it on the device."""

import json
import re
from typing import NamedTuple

import msgspec

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import FILE_NAME, StepList
from hetero_iac.device.steps.system import Service
from hetero_iac.render.formats import Files, fill_shared

_BOOT_UNIT = "hetero-iac.service"
_encode = msgspec.json.Encoder(enc_hook=str.__str__).encode  # names are subclasses of str
_FILE = b'{\n%s  "sections": {\n%s\n  }\n}\n'
_HEADER = b"  %s: %s,\n"
_SECTION = b"    %s: {\n%s\n    }"
_HEADING = b"      %s: [\n        %s\n      ]"
_BETWEEN_STEPS = b",\n        "
_SECTION_NAMES = {section: _encode(section.value) for section in Section}


class BootUnit(NamedTuple):
    """The systemd unit that applies the steps whose effects a reboot wipes."""

    follows: tuple[str, ...] = ()
    """Units whose restart wipes those effects too."""
    before_routing: bool = False
    after_routing: bool = False
    """True on a switch OS, where the unit waits only for what it `follows`."""


def add_boot_unit(files: Files, steps: StepList, unit: BootUnit) -> None:
    files[f"etc/systemd/system/{_BOOT_UNIT}"] = fill_shared("boot.service", **unit._asdict())
    steps.add(Section.SERVICES, "Apply the steps at every boot", Service(_BOOT_UNIT, start=False))


def step_files(steps: StepList, flash_folder: str | None = None) -> Files:
    """`flash_folder` is for a switch on which /etc and /usr do not survive a reboot."""
    path = f"{flash_folder or 'etc'}/{FILE_NAME}"
    files = {path: _as_text(steps)}
    if folder := steps.delivery.program_folder:
        command = f"{folder[1:]}/hetero-device" if flash_folder else "usr/local/sbin/hetero-device"
        files[command] = fill_shared("hetero-device", program_folder=folder, steps_file=f"/{path}")
    return files


def _as_text(steps: StepList) -> str:
    """JSON with one step on each line, so that a diff of two builds can be read."""
    header = b"".join([_HEADER % (_encode(k), _encode(v)) for k, v in steps.header().items()])
    sections = b",\n".join(
        _SECTION % (name, _headings(steps.sections[section]))
        for section, name in _SECTION_NAMES.items()
        if section in steps.sections
    )
    text = (_FILE % (header, sections)).decode()
    # As ASCII, the file reads the same in any locale.
    return text if text.isascii() else re.sub(r"[^\0-\x7f]+", _escaped, text)


def _headings(headings: dict[str, list[Step]]) -> bytes:
    return b",\n".join(
        _HEADING
        % (_encode(heading), _BETWEEN_STEPS.join(map(_encode, map(Step.as_document, steps))))
        for heading, steps in headings.items()
    )


def _escaped(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]
