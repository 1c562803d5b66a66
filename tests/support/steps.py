"""The steps that a build gives a device."""

from hetero_iac.device.sections import Section
from hetero_iac.device.step import Step
from hetero_iac.device.step_list import FILE_NAME, StepList


def step_list(files, device=None):
    """`files` are a whole build's, with the device's name, or one device's own."""
    folder = f"hosts/{device}/" if device else ""
    (text,) = (t for p, t in files.items() if p.startswith(folder) and p.endswith(FILE_NAME))
    return StepList.parse(text)


def steps_of(files, device=None, kind=Step):
    steps = step_list(files, device)
    return [s for section in Section for s in steps.steps_of(section) if isinstance(s, kind)]
