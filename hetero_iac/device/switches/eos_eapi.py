"""EOS over eAPI, for an account without a shell. The program then runs on the controller."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from ..errors import DeviceError
from ..locking import require_our_estate
from . import eos

_FOLDER = "flash:hetero-iac"  # the same as on the switch itself, so that a site can change over
_RECORD = f"{_FOLDER}/push.json"
_REFUSED = 1


class RefusedError(DeviceError):
    """The switch has answered, and has rejected a command."""


class Driver(eos.Driver):
    def read_record(self) -> dict[str, Any]:
        """The record also names the estate, since the switch has no other file of ours."""
        record = self._stored_record()
        owner = record.get("estate")
        require_our_estate(self.device, owner)
        if owner not in (None, self.device.estate) and not self.device.check:
            self.write_record(record)
        return record

    def write_record(self, record: dict[str, Any]) -> None:
        record = {**record, "estate": self.device.estate}
        with suppress(RefusedError):  # it is there already
            self._request("text", f"mkdir {_FOLDER}")
        self._request("text", {"cmd": f"copy terminal: {_RECORD}", "input": json.dumps(record)})
        if self._stored_record() != record:
            raise DeviceError(f"{_RECORD} does not hold what was written to it")

    def show(self, what: str) -> str:
        return str(self._request("text", f"show {what}")[0]["output"])

    def show_json(self, what: str) -> Any:
        return self._request("json", f"show {what}")[0]

    def show_json_or_nothing(self, what: str) -> dict[str, Any]:
        try:
            return dict(self.show_json(what))
        except RefusedError:
            return {}

    def execute(self, *lines: str) -> None:
        self._request("text", *map(_as_command, lines))

    def _stored_record(self) -> dict[str, Any]:
        try:
            text = self._request("text", f"more {_RECORD}")[0]["output"]
        except RefusedError as error:
            if "No such file" in str(error):
                return {}
            raise
        try:
            return dict(json.loads(text))
        except ValueError:
            raise DeviceError(f"{_RECORD} is damaged: delete it, and apply again") from None

    def _request(self, encoding: str, *commands: object) -> Any:
        done = self.device.attempt("eapi", encoding, stdin=json.dumps(commands))
        if done.status == _REFUSED:
            raise RefusedError(f"EOS says: {done.errors}")
        if done.status:
            raise DeviceError(f"eAPI does not answer: {done.errors}")
        return json.loads(done.output)


def _as_command(line: str) -> object:
    """eAPI takes a banner's text as the command's input, without its closing EOF."""
    command, *text = line.splitlines()
    return {"cmd": command, "input": "\n".join(text[:-1])} if text else command
