"""A plan with its files, to be handed out to the entities that they belong to."""

from collections import defaultdict

from hetero_iac.plan.model import Plan
from hetero_iac.render.build import render_build, render_devices
from hetero_iac.render.formats import Files
from hetero_iac.render.impact import LIVE, NOTHING, Effect

# These restate the plan and the other files.
_DERIVED = ("plan.json", "ansible/", "device/", "pulumi/")


class Build:
    def __init__(self, plan: Plan, other: Plan) -> None:
        self.plan = plan
        renamed = plan.spec.name == other.spec.renamed_from
        self.name_of_estate = other.spec.name if renamed else plan.spec.name
        """The same in both plans if one says that it is the other, renamed."""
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

    def take_rest(self, top: str = "") -> Files:
        names = [name for name in self._folders if name.startswith(top)]
        return {path: text for name in names for path, text in self.take_folder(name).items()}


def _folder_of(path: str) -> str:
    return "/".join(path.split("/", 2)[:2])
