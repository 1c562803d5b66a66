"""Plain Linux. As an out-of-band switch it is a kernel bridge, and runs no FRR."""

from collections.abc import Iterator

from hetero_iac.device.sections import Section
from hetero_iac.device.steps.network import Address, Link, Route
from hetero_iac.device.steps.virtual_links import Bridge, Member
from hetero_iac.plan.model import ManagementSwitch
from hetero_iac.render.backends import Refusal
from hetero_iac.render.device import Rendered
from hetero_iac.render.formats import fill
from hetero_iac.render.management.switches.intent import Bridging, FirstBoot
from hetero_iac.render.steps import BootUnit, add_boot_unit

_BRIDGE = "br-management"
_DEFAULT_METRIC = 100


def first_boot(boot: FirstBoot) -> str:
    return fill("first-boot-frr.sh", boot=boot, bridge=_BRIDGE)


def render(bridging: Bridging) -> Rendered:
    rendered = Rendered()
    steps = rendered.steps
    add_boot_unit(rendered.own, steps, BootUnit())
    steps.add(Section.SOFTWARE, "The bridge", Bridge(_BRIDGE), Link(_BRIDGE))
    for port in bridging.ports:
        steps.add(Section.SOFTWARE, "Ports", Member(port, _BRIDGE), Link(port))
    if in_band := bridging.in_band:
        steps.add(Section.SOFTWARE, "Its own address", Address(_BRIDGE, in_band.address))
        if in_band.gateway:
            default = Route("0.0.0.0/0", in_band.gateway, _BRIDGE, "main", _DEFAULT_METRIC)
            steps.add(Section.SOFTWARE, "Its own address", default)
    return rendered


def refusals(switch: ManagementSwitch) -> Iterator[Refusal]:
    return iter(())
