"""The file that `lldp.yml` writes."""

from enum import StrEnum
from ipaddress import IPv4Interface
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hetero_iac.diagnostics import UsageError, quoted
from hetero_iac.spec.file_kinds import FileKind, kind_of


class PortState(StrEnum):
    UP = "up"
    NO_LINK = "no-link"
    DISABLED = "disabled"


class OwnPort(BaseModel):
    state: PortState = PortState.UP
    id: str = ""
    """The port announces itself by this: its name, an alias or its MAC address."""
    addresses: list[IPv4Interface] = []


class Neighbour(BaseModel):
    on: str
    chassis: str = ""
    system: str = ""
    port: str = ""
    description: str = ""
    age: int = 0
    """The neighbour was first heard, or last changed, this many seconds ago."""


class View(BaseModel):
    """What one device says of itself and its neighbours, or why it said nothing."""

    error: str | None = None
    os: str = "linux"
    chassis: str = ""
    system: str = ""
    ports: dict[str, OwnPort] = {}
    neighbours: list[Neighbour] = []


class _File(BaseModel):
    devices: dict[str, View]


def read_gathered(path: Path) -> dict[str, View]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if kind_of(text) is FileKind.FACTS:
            raise UsageError(f"{path} seems to be {FileKind.FACTS}; give it to `verify` as --facts")
        return _File.model_validate_json(text).devices
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        reason = "it is not UTF-8"
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        reason = first["msg"] + (f" at {quoted(where)}" if where else "")
    raise UsageError(f"{path} is not what the playbook lldp.yml writes: {reason}")
