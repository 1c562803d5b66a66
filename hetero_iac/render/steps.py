"""A device's list of steps as a file, and the unit and the command that run it on the device."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import FILE_NAME, StepList
from hetero_iac.device.steps.system import Service
from hetero_iac.render.formats import NOTICE, Files, as_lines, ascii_text, compact_json
from hetero_iac.render.stencils import step_lines

_BOOT_UNIT = "hetero-iac.service"
_FILE = b'{\n%s  "sections": {\n%s\n  }\n}\n'
_HEADER = b"  %s: %s,\n"
_SECTION = b"    %s: {\n%s\n    }"
_HEADING = b"      %s: [\n        %s\n      ]"
_SECTION_NAMES = {section: compact_json(section.value) for section in Section}


class BootUnit(NamedTuple):
    """The systemd unit that applies the steps whose effects a reboot wipes."""

    follows: tuple[str, ...] = ()
    """Units whose restart wipes those effects too."""
    before_routing: bool = False
    after_routing: bool = False
    """True on a switch OS, where the unit waits only for what it `follows`."""


def add_boot_unit(files: Files, steps: StepList, unit: BootUnit) -> None:
    files[f"etc/systemd/system/{_BOOT_UNIT}"] = _unit_text(unit)
    steps.add(Section.SERVICES, "Apply the steps at every boot", Service(_BOOT_UNIT, start=False))


@cache
def _unit_text(unit: BootUnit) -> str:
    return as_lines(
        "[Unit]",
        "Description=Settings from hetero-iac that do not survive a reboot",
        *_ordering(unit),
        *(f"PartOf={other}" for other in unit.follows),
        "",
        "[Service]",
        "Type=oneshot",
        "RemainAfterExit=yes",
        "ExecStart=/usr/local/sbin/hetero-device boot",
        "Restart=on-failure",
        "RestartSec=10",
        "",
        "[Install]",
        " ".join(("WantedBy=multi-user.target", *unit.follows)),
    )


def _ordering(unit: BootUnit) -> list[str]:
    if unit.before_routing:
        # FRR starts before network.target: to wait for the network is a cycle that stops FRR.
        return ["After=network-pre.target", "Before=frr.service"]
    if unit.after_routing:
        return [f"After={' '.join(unit.follows)}"]
    return [
        # remote-fs-pre.target orders nothing unless some unit wants it.
        "Wants=network-online.target remote-fs-pre.target",
        " ".join(("After=network-online.target openibd.service", *unit.follows)),
        "Before=remote-fs-pre.target libvirtd.service kubelet.service slurmd.service",
    ]


def step_files(steps: StepList, flash_folder: str | None = None) -> Files:
    """`flash_folder` is for a switch on which /etc and /usr do not survive a reboot."""
    path = f"{flash_folder or 'etc'}/{FILE_NAME}"
    files = {path: _as_text(steps)}
    if folder := steps.delivery.program_folder:
        command = f"{folder[1:]}/hetero-device" if flash_folder else "usr/local/sbin/hetero-device"
        run = f'cd {folder} && exec python3 -m hetero_device --steps /{path} "$@"'
        files[command] = f"#!/bin/sh\n# {NOTICE}\n{run}\n"
    return files


def _as_text(steps: StepList) -> str:
    """JSON with one step on each line, so that a diff of two builds can be read."""
    header = b"".join(
        _HEADER % (compact_json(key), compact_json(value)) for key, value in steps.header().items()
    )
    sections = b",\n".join(
        _SECTION % (name, _headings(steps.sections[section]))
        for section, name in _SECTION_NAMES.items()
        if section in steps.sections
    )
    return ascii_text(_FILE % (header, sections))


def _headings(headings: dict[str, Sequence[Step]]) -> bytes:
    return b",\n".join(
        [_HEADING % (compact_json(title), step_lines(steps)) for title, steps in headings.items()]
    )
