"""A plan with its files, to be handed out to the entities that they belong to."""

from collections import defaultdict

from hetero_iac.changes.renames import Renames
from hetero_iac.plan.model import Plan
from hetero_iac.render.build import render_build, render_devices
from hetero_iac.render.formats import Files
from hetero_iac.render.impact import LIVE, NOTHING, Effect

# These restate the plan and the other files.
_DERIVED = ("plan.json", "ansible/", "device/", "pulumi/")


class Build:
    def __init__(self, plan: Plan, renames: Renames) -> None:
        self.plan, self.renames = plan, renames
        self._devices = render_devices(plan)
        self._folders: dict[str, Files] = defaultdict(dict)
        for path, text in render_build(plan, self._devices).items():
            if not path.startswith(_DERIVED):
                self._folders[_folder_of(path)][path] = text

    def effect_of_file(self, path: str, old: str | None, new: str | None) -> Effect:
        """What it takes to get this build's file. None stands for no file."""
        if path.startswith("workloads/"):
            return NOTHING
        # What is dropped, such as a kernel option, can wait for whenever the host next boots.
        if new is None or not path.startswith("hosts/"):
            return LIVE
        _, device, on_device = path.split("/", 2)
        effect = self._devices[device].effects.get(on_device, LIVE)
        return effect if isinstance(effect, Effect) else effect(old, new)

    def take_file(self, path: str) -> Files:
        folder = self._folders[_folder_of(path)]
        return {path: folder.pop(path)} if path in folder else {}

    def take_folder(self, folder: str) -> Files:
        """What is left in a folder of the second level, such as hosts/gpu1."""
        return self._folders.pop(folder, {})

    def take_device_files(self, name: str) -> Files:
        """What is left of a device's files, under the paths that they have in the new build."""
        folder, files = f"hosts/{self.renames.device(name)}", self.take_folder(f"hosts/{name}")
        return {f"{folder}/{path.split('/', 2)[2]}": text for path, text in files.items()}

    def take_device_file(self, name: str, path: str) -> Files:
        """One of a device's files, likewise."""
        texts = self.take_file(f"hosts/{name}/{path}").values()
        return {f"hosts/{self.renames.device(name)}/{path}": text for text in texts}

    def take_rest(self, top: str = "") -> Files:
        names = [name for name in self._folders if name.startswith(top)]
        return {path: text for name in names for path, text in self.take_folder(name).items()}


def _folder_of(path: str) -> str:
    return "/".join(path.split("/", 2)[:2])
