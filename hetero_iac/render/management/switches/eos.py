"""Arista EOS. After the first-boot script it boots again, with the startup-config from that."""

from collections.abc import Iterator

from hetero_iac.catalog import platform
from hetero_iac.plan.model import ManagementSwitch
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import fill
from hetero_iac.render.management.switches.intent import (
    VLAN,
    Bridging,
    FirstBoot,
    pushed_by_driver,
)
from hetero_iac.spec.access import Api

_FLASH = "mnt/flash"


def first_boot(boot: FirstBoot) -> str:
    bridging = boot.bridging and _config(boot.bridging)
    port = platform(boot.switch.os).management_port
    return fill("first-boot-eos.sh", boot=boot, bridging=bridging, management_port=port)


def render(bridging: Bridging) -> Rendered:
    switch, path = bridging.switch, f"{_FLASH}/hetero-iac/management.cfg"
    remote_driver = "eos_eapi" if switch.access.api is Api.EAPI else None
    return pushed_by_driver(switch, path, _config(bridging), _FLASH, remote_driver)


def refusals(switch: ManagementSwitch) -> Iterator[Refusal]:
    return iter(())


def _config(bridging: Bridging) -> str:
    return fill("eos-management.cfg", bridging=bridging, vlan=VLAN)
