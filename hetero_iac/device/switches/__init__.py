"""Switch drivers. Each OS has a module of its name, with a class called Driver."""

from __future__ import annotations

from importlib import import_module

from ..context import Device
from .driver import Router


def driver_for(os: str, device: Device) -> Router:
    driver: Router = import_module(f".{os.replace('-', '_')}", __package__).Driver(device)
    return driver
