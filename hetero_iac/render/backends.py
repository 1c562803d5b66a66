"""Finding the module that renders for a platform."""

from functools import cache
from importlib import import_module
from typing import Any

from hetero_iac.catalog.platform_names import PlatformName


@cache
def backend_module(package: str, name: PlatformName) -> Any:
    """The module of `package` that is named for the platform. There is no default."""
    return import_module(f"{package}.{name.module}")
