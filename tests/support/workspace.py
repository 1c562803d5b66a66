"""A folder with a spec in it."""

import copy
from textwrap import dedent

import yaml

from hetero_iac import compiler
from hetero_iac.diagnostics import Severity
from hetero_iac.plan.lock.records import Reallocation
from hetero_iac.plan.lock.store import LockStore
from hetero_iac.render.build import render_build
from tests.support.needs import EXAMPLES


def example(name):
    """An example as plain data, every scalar as typed."""
    return yaml.load((EXAMPLES / name).read_text(), yaml.BaseLoader)


def edited(spec, changes):
    """A copy with values set by dotted path. None deletes."""
    spec = copy.deepcopy(spec)
    for path, value in changes.items():
        *parents, key = path.split(".")
        holder = spec
        for parent in parents:
            holder = (
                holder[int(parent)] if isinstance(holder, list) else holder.setdefault(parent, {})
            )
        if value is None:
            holder.pop(key, None)
        else:
            holder[key] = copy.deepcopy(value)
    return spec


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "hetero-iac.yaml"

    def write(self, content, name="hetero-iac.yaml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str):
            content = yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False)
        path.write_text(dedent(content), encoding="utf-8")
        return path

    def check(self, spec=None, **options):
        if spec is not None:
            self.write(spec)
        return compiler.check(self.root, **options)

    def errors(self, spec=None):
        return [each for each in self.check(spec).diagnostics if each.severity is Severity.ERROR]

    def error(self, spec=None):
        """The one error."""
        (only,) = self.errors(spec)
        return only

    def plan(self, spec=None):
        return self.check(spec).plan

    def build(self, spec=None):
        """The build's files by path, without writing them."""
        return render_build(self.plan(spec))

    def compile(self, spec=None):
        if spec is not None:
            self.write(spec)
        compiler.compile_build(self.root, self.folder / "build")
        return self.folder / "build"

    def lock(self, spec=None, reallocate=None):
        """Writes the lock and gives the plan. `reallocate=[]` frees all that must move."""
        if spec is not None:
            self.write(spec)
        reallocation = None if reallocate is None else Reallocation(frozenset(reallocate))
        return compiler.write_lock(LockStore(self.root), reallocation).plan
