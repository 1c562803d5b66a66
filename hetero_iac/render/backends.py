"""Finding the module that renders for a platform, and how such a module refuses."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from hetero_iac.catalog.platform_names import PlatformName
from hetero_iac.diagnostics import Origin


class Refusal(NamedTuple):
    """Something that a back end cannot express."""

    origin: Origin
    message: str
    hint: str | None = None


@cache
def backend_module(package: str, name: PlatformName) -> Any:
    """The module of `package` that is named for the platform. There is no default."""
    return import_module(f"{package}.{name.module}")
