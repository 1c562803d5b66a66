"""A rollback timer for a switch whose OS has none: it puts the previous files back by itself.

The timer runs a generated shell script, since this program is among the files that it puts back.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .context import LASTING_FOLDER, Device
from .errors import DeviceError
from .locking import LOCK_FILE, LOCK_IS_HELD

_FOLDER = f"{LASTING_FOLDER}/revert"
_SCRIPT = f"{_FOLDER}/run"
_SAVED = f"{_FOLDER}/saved.json"
_TIMER = "/run/hetero-iac-revert.pid"
_COMMAND = "/usr/local/sbin/hetero-device"
_DEFAULT_SECONDS = 600
# The files that are put back may be those of release 0.1, which had a script for its ports.
_SET_PORTS_UP = (
    f"[ ! -e {_COMMAND} ] || {LOCK_IS_HELD}=1 sh {_COMMAND} boot",
    "[ ! -e /etc/hetero-iac/boot.sh ] || bash /etc/hetero-iac/boot.sh hardware software",
)


def is_armed(device: Device) -> bool:
    return device.path(_SCRIPT).exists()


def was_interrupted_by_reboot(device: Device) -> bool:
    return is_armed(device) and not device.path(_TIMER).exists()


def arm(device: Device, paths: list[str], reload_command: str) -> None:
    """If an interrupted run has saved a file already, that older copy is the one that worked."""
    device.path(_FOLDER).mkdir(mode=0o700, parents=True, exist_ok=True)
    saved = json.loads(device.read_if_present(_SAVED) or "{}")
    for path in paths:
        if path not in saved:
            original, copy = device.path(path), device.path(f"{_FOLDER}/{len(saved)}")
            saved[path] = str(shutil.copy2(original, copy)) if original.exists() else None
    device.replace(_SAVED, json.dumps(saved))
    device.replace(_SCRIPT, _script(device, saved, reload_command))
    _stop_timer(device)
    seconds = device.options.rollback_after or _DEFAULT_SECONDS
    revert = shlex.join(["flock", str(device.path(LOCK_FILE)), "sh", str(device.path(_SCRIPT))])
    timer = subprocess.Popen(
        ["sh", "-c", f"sleep {seconds} && exec {revert}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )
    device.write(_TIMER, timer.pid)
    device.result.unconfirmed = True


def confirm(device: Device) -> None:
    if not is_armed(device):
        raise DeviceError("the switch's timer ran out first: raise hetero_rollback_after")
    _stop_timer(device)
    shutil.rmtree(device.path(_FOLDER))
    device.path(_TIMER).unlink(missing_ok=True)


def revert_now(device: Device, *, at_boot: bool = False) -> None:
    """At boot, the routing daemon has yet to start, and reads the old files by itself."""
    if is_armed(device):
        _stop_timer(device)
        device.attempt("sh", device.path(_SCRIPT), *(["at-boot"] if at_boot else []))


def _script(device: Device, saved: dict[str, str | None], reload_command: str) -> str:
    lines = []
    for path, copy in saved.items():
        target = device.path(path)
        if copy:  # written in place, so that the file keeps its owner
            lines.append(shlex.join(["mkdir", "-p", str(target.parent)]))
            lines.append(f"cat {shlex.quote(copy)} >{shlex.quote(str(target))}")
        else:
            lines.append(shlex.join(["rm", "-f", str(target)]))
    lines += [
        shlex.join(["rm", "-rf", str(device.path(_FOLDER)), str(device.path(_TIMER))]),
        'logger -t hetero-iac "a change was not confirmed, and is reverted"',
        *_SET_PORTS_UP,
        '[ "$1" != at-boot ] || exit 0',
        reload_command,
    ]
    return "\n".join(lines) + "\n"


def _stop_timer(device: Device) -> None:
    with suppress(OSError):
        pid = int(device.read(_TIMER))
        if _SCRIPT.encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
            os.killpg(pid, signal.SIGKILL)
