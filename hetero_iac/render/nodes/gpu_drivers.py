"""The drivers of AMD's Instinct GPUs and of Intel's Gaudi."""

from collections.abc import Callable
from typing import NamedTuple

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.steps.gpus import AmdgpuDriver, HabanalabsDriver
from hetero_iac.device.steps.system import KernelModule
from hetero_iac.plan.model import Node, Plan
from hetero_iac.plan.nodes.gpu_drivers import AMDGPU, HABANALABS, driver_of
from hetero_iac.render.device import Rendered
from hetero_iac.render.impact import NEW_DRIVER
from hetero_iac.render.nodes import distros
from hetero_iac.render.nodes.distros import Software


class _Installation(NamedTuple):
    heading: str
    software: Software
    loaded: Callable[[str], Step]
    other_modules: tuple[str, ...] = ()


_INSTALLATIONS = {
    AMDGPU: _Installation("AMD's driver", Software.AMDGPU_DRIVER, AmdgpuDriver),
    HABANALABS: _Installation(
        "The habanalabs driver",
        Software.HABANALABS_DRIVER,
        HabanalabsDriver,
        other_modules=("habanalabs_cn", "habanalabs_en", "habanalabs_ib"),
    ),
}


def add_other_makers_drivers(rendered: Rendered, plan: Plan, node: Node) -> None:
    versions = {
        _INSTALLATIONS[known]: gpus.driver
        for gpus in node.gpus
        if gpus.driver and (known := driver_of(node, gpus))
    }
    for driver, version in versions.items():
        distro, steps = distros.backend(plan, node), rendered.steps
        pins = distro.pin_driver(driver.software, version)
        rendered.own |= pins
        rendered.effects |= dict.fromkeys(pins, NEW_DRIVER)
        steps.add(Section.SETUP, driver.heading, distro.install([driver.software], version))
        # It goes first, since an accelerator's own ports appear only with its driver.
        loading = [driver.loaded(version), *map(KernelModule, driver.other_modules)]
        later = steps.sections.get(Section.HARDWARE, {})
        steps.sections[Section.HARDWARE] = {driver.heading: loading, **later}
