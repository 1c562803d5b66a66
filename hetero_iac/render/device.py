"""What a back end gives for one device: its files and steps."""

from msgspec import Struct, field

from hetero_iac.device import sections
from hetero_iac.device.step_list import StepList
from hetero_iac.render.formats import Files
from hetero_iac.render.impact import FileEffect
from hetero_iac.render.steps import step_files

DESKTOPS_FOLDER = sections.DESKTOPS_FOLDER.removeprefix("/")
"""Files in it belong to the host's `Desktops` resource, and all others to its `Hypervisor`."""


class Rendered(Struct):
    own: Files = field(default_factory=dict)
    """The device's files by their path on it, without the leading slash."""
    steps: StepList = field(default_factory=StepList)
    flash_folder: str | None = None
    """Where a switch keeps our files if /etc does not survive its reboot, such as mnt/flash."""
    effects: dict[str, FileEffect] = field(default_factory=dict)
    """The effect of each file whose change is more than hitless, for `diff`."""

    @property
    def own_folder(self) -> str:
        return f"{self.flash_folder or 'etc'}/hetero-iac"

    def files(self) -> Files:
        return self.own | step_files(self.steps, self.flash_folder)
