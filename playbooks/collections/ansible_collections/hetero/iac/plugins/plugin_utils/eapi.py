"""A runner for the program that sends EOS its commands over eAPI, by Arista's own library."""

from __future__ import annotations

import json
import ssl
from collections.abc import Callable, Mapping, Sequence
from typing import Any

REFUSED, UNREACHABLE = 1, 255
_SECONDS = 300  # a commit that splits many ports is slow


def eapi_runner(access: Mapping[str, Any], completed: Callable[..., Any]) -> Callable[..., Any]:
    """The program runs `eapi ENCODING`, with a JSON list of commands as its input."""
    from pyeapi import eapilib  # only an estate that uses eAPI needs it

    context = ssl.create_default_context()
    if not access.get("verify_tls", True):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = eapilib.HttpsEapiConnection(
        access["host"],
        port=access.get("port"),
        username=access["user"],
        password=access["password"],
        context=context,
        timeout=_SECONDS,
    )

    def run(words: Sequence[str], stdin: str, timeout: float | None) -> Any:
        try:
            # Each request has a connection of its own, so a confirmation logs in afresh.
            answer = connection.execute(["enable", *json.loads(stdin)], encoding=words[1])
        except eapilib.CommandError as error:
            reasons = (text for output in error.output or () for text in output.get("errors", ()))
            return completed(REFUSED, "", " ".join((error.error_text, *reasons)))
        except eapilib.ConnectionError as error:
            return completed(UNREACHABLE, "", f"{access['host']}: {error.message}")
        return completed(0, json.dumps(answer["result"][1:]), "")

    return run
