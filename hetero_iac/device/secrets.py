"""Secrets that a switch's `extra` refers to, as ${env:NAME} or ${file:PATH}.

A build holds only the references. The controller sends their values with each request, they are
put into the files here on the switch, and they are taken out of everything that is reported.
"""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Callable, Iterable, Mapping

from .context import Device
from .errors import DeviceError
from .result import Result
from .secret_reference import REFERENCE

_MASK = "***"
# A switch prints a secret in a form of its own, such as a hash or a reversible cipher.
_AFTER_KEYWORD = re.compile(
    r"""(?i)((?:password|passphrase|secret|key|key-string|community|md5|sha\d*)["':]* +)\S.*"""
)


def with_secrets(files: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    return {path: _resolved(text, values) for path, text in files.items()}


class SecretsRecord:
    """The values that the switch's files may hold, so that a replaced one is masked too."""

    def __init__(self, device: Device, steps_file: str) -> None:
        self._device = device
        self._path = str(PurePosixPath(steps_file).with_name("secrets.json"))

    def read(self) -> list[str]:
        return list(json.loads(self._device.read_if_present(self._path) or "[]"))

    def write(self, values: Iterable[str]) -> None:
        wanted = sorted(set(values))
        if self._device.check or wanted == self.read():
            return
        if wanted:
            self._device.replace(self._path, json.dumps(wanted), mode=0o600)
        else:
            self._device.path(self._path).unlink()


def masker(values: Iterable[str]) -> Callable[[str], str]:
    """A function that takes these secrets out of a text."""
    spellings = {spelling for value in values for spelling in (value, _in_json(value))}
    if not spellings:
        return str
    secret = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))
    return lambda text: _AFTER_KEYWORD.sub(rf"\g<1>{_MASK}", secret.sub(_MASK, text))


def without_secrets(result: Result, values: Iterable[str]) -> Result:
    masked = masker(values)
    return replace(
        result,
        changes=list(map(masked, result.changes)),
        failures=list(map(masked, result.failures)),
        pending=list(map(masked, result.pending)),
        file_diffs=[
            {**diff, "before": masked(diff["before"]), "after": masked(diff["after"])}
            for diff in result.file_diffs
        ],
    )


def _resolved(text: str, values: Mapping[str, str]) -> str:
    is_json = text.startswith(("{", "["))

    def value_of(reference: re.Match[str]) -> str:
        value = values.get(reference[1])
        if not value:
            raise DeviceError(f"{reference[0]} has no value")
        if not value.isprintable():  # a second line would be configuration that nobody reviewed
            raise DeviceError(f"{reference[0]} has a line break or a control character")
        return _in_json(value) if is_json else value

    return REFERENCE.sub(value_of, text)


def _in_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]
