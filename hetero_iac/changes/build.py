"""A plan with its files, to be handed out to the entities that they belong to."""

from collections import defaultdict

from hetero_iac.plan.model import Plan
from hetero_iac.render.build import render_build
from hetero_iac.render.formats import Files

# These restate the plan and the other files.
_DERIVED = ("plan.json", "ansible/", "device/", "pulumi/")


class Build:
    def __init__(self, plan: Plan, other: Plan) -> None:
        self.plan = plan
        renamed = plan.spec.name == other.spec.renamed_from
        self.name_of_estate = other.spec.name if renamed else plan.spec.name
        """The same in both plans if one says that it is the other, renamed."""
        self._folders: dict[str, Files] = defaultdict(dict)
        for path, text in render_build(plan).items():
            if not path.startswith(_DERIVED):
                self._folders[_folder_of(path)][path] = text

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
