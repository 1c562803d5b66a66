"""A host's steps.json is the same whether its steps come from a stencil or are built one by one."""

import pytest

from hetero_iac.compiler import check
from hetero_iac.device.sections import Section
from hetero_iac.device.step_list import StepList
from hetero_iac.device.steps.network import Address, Link
from hetero_iac.render.build import render_devices
from hetero_iac.render.stencils import Stencil, StencilledSteps
from hetero_iac.render.steps import step_files
from tests.support.needs import ROOT


def text_of(steps):
    return step_files(steps)["etc/hetero-iac/steps.json"]


def listing(*groups):
    steps = StepList()
    for group in groups:
        steps.add_all(Section.SOFTWARE, "Ports", group)
    return steps


def two_ports(first, second):
    return [Address("50%s é", f"{second}/31"), Address("eth1", first), Address("eth2", second)]


def test_each_address_goes_where_the_steps_have_it():
    addresses = "198.19.0.1", "198.19.0.3"
    stencilled = StencilledSteps(Stencil(two_ports, addresses=2), *addresses)
    text = text_of(listing(stencilled))
    assert text == text_of(listing(two_ports(*addresses)))
    assert text.isascii()
    assert StepList.parse(text).steps_of(Section.SOFTWARE) == list(stencilled)


def test_a_step_that_one_host_adds_reaches_no_other():
    shared = StencilledSteps(Stencil(lambda: [Link("eth0")]))
    extended, plain = listing(shared, [Link("eth1")]), listing(shared)
    assert extended.steps_of(Section.SOFTWARE) == [Link("eth0"), Link("eth1")]
    assert StepList.parse(text_of(plain)).steps_of(Section.SOFTWARE) == [Link("eth0")]


@pytest.mark.parametrize("example", ["campus", "cloud", "university"])
def test_every_device_of_an_estate_gets_the_steps_that_were_rendered_for_it(example):
    for rendered in render_devices(check(ROOT / f"examples/{example}.yaml").plan).values():
        from_stencils = rendered.files()
        for headings in rendered.steps.sections.values():
            headings.update({heading: list(steps) for heading, steps in headings.items()})
        assert rendered.files() == from_stencils
