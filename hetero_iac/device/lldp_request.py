"""A controller's call for one stage of gathering LLDP neighbours."""

from __future__ import annotations

from typing import Any

from . import lldp
from .commands import Runner, run_locally
from .context import Device
from .errors import DeviceError
from .switches import driver_for

_NO_SWITCH = "linux"


def answer(
    message: dict[str, Any], runner: Runner = run_locally, driver: str | None = None
) -> dict[str, Any]:
    """The entry point on a device. The stage is start, read or lower."""
    device, stage, os = Device(message["name"], runner=runner), message["stage"], message["os"]
    try:
        router = None if os == _NO_SWITCH else driver_for(driver or os, device)
        if stage == "start" and not (router and router.runs_lldp_by_itself):
            device.result.facts["raised"] = lldp.start_lldpd(device, message["raise_ports"])
        elif stage == "read":
            view = router.lldp_view() if router else lldp.lldpd_view(device)
            device.result.facts["view"] = {"os": os, **view}
        elif stage == "lower":
            lldp.lower_ports(device, message["ports"])
    except (DeviceError, OSError) as error:
        device.result.add_error(error)
    return vars(device.result)
