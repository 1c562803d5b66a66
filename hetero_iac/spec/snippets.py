"""A switch's `extra`: configuration in its own syntax, which may refer to secrets."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import ValidationError

from hetero_iac.device.secret_reference import REFERENCE
from hetero_iac.spec.access import Secret
from hetero_iac.values.base import BadValueError, Parsed, text_of

_LIKE_A_REFERENCE = re.compile(
    r"""\$\{\s*(env|file)\s*:|(?<!-)\bpassword +["']?\$\{""", re.IGNORECASE
)


def secrets_in(snippet: object) -> dict[str, Secret]:
    """The secrets that a snippet refers to, each by its reference, such as env:BGP_KEY."""
    references = (found for text in _texts(snippet) for found in REFERENCE.findall(text))
    return {reference: _secret(reference) for reference in references}


def _secret(reference: str) -> Secret:
    source, _, name = reference.partition(":")
    try:
        if len(reference.split()) == 1:  # a switch's syntax would end the word at a space
            return Secret.model_validate({source: name})
    except ValidationError:
        pass
    raise _malformed()


def _has_mistyped_reference(text: str) -> bool:
    """`${ENV:KEY}` or `password ${KEY}` would reach the switch as it stands, as the secret."""
    return bool(_LIKE_A_REFERENCE.search(REFERENCE.sub("", text)))


def _malformed() -> BadValueError:
    return BadValueError(
        "a reference to a secret is malformed",
        "write ${env:NAME} or ${file:/PATH}, without spaces or quotes",
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(part)


def _snippet(value: object) -> str | dict[str, Any]:
    if isinstance(value, list):
        value = "\n".join(line if isinstance(line, str) else text_of(line) for line in value)
    snippet = value if isinstance(value, str | dict) else text_of(value)
    secrets_in(snippet)  # a malformed reference is an error at the snippet's line
    if any(map(_has_mistyped_reference, _texts(snippet))):
        raise _malformed()
    return snippet


Snippet = Annotated[str | dict[str, Any], Parsed(_snippet, {"type": ["string", "array", "object"]})]
