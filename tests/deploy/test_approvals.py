"""An approval that names nothing in the spec warns."""

import pytest

from hetero_iac.deploy.approvals import idle_approvals
from hetero_iac.plan.document import plan_document
from tests.support.specs import LAB


@pytest.fixture
def warnings(workspace):
    plan = plan_document(workspace.plan(LAB))
    return lambda *approvals: list(idle_approvals(approvals, plan))


def test_approvals_of_what_exists_pass(warnings):
    assert not warnings(
        *("reboot:gpu1", "power-cycle:gpu3", "reimage:gpu3-dpu", "flash:gpu1"),
        *("stop:vdi1", "stop:office-001", "interrupt:compute", "take-over:compute-leaf-01"),
    )


@pytest.mark.parametrize(
    ("approval", "ending"),
    [
        ("stop:vdi01", 'no node or desktop "vdi01"; did you mean stop:vdi1?'),
        ("stop:VDI1", "did you mean stop:vdi1?"),
        ("interrupt:comptue", 'no fabric "comptue"; did you mean interrupt:compute?'),
        ("reimage:gpu3", 'no DPU "gpu3"; did you mean reimage:gpu3-dpu?'),
        ("power-cycle:gpu3-dpu", "did you mean power-cycle:gpu3?"),
        ("take-over:elsewhere", 'no device or scheduler "elsewhere"'),
    ],
)
def test_an_approval_of_nothing_gets_the_nearest_name(warnings, approval, ending):
    (warning,) = warnings(approval)
    assert warning.endswith(ending)


def test_a_long_range_is_summed_up(warnings):
    found = warnings(*(f"reboot:node{n}" for n in range(500)))
    assert len(found) == 11 and "485 more" in found[-1]
