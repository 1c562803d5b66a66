"""The files of a new estate's repository."""

import json
import os
from importlib.resources import files
from pathlib import Path

import jinja2
import yaml

from hetero_iac.diagnostics import UsageError
from hetero_iac.disk import replace_file
from hetero_iac.plan.schemas import spec_schema
from hetero_iac.spec.roots import DEFAULT_NAME

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
STACK = "prod"

_SCHEMA = "hetero-iac.schema.json"


def starter_files(name: str, *, desktops: bool, training: bool) -> dict[str, str]:
    template = jinja2.Template(
        _packaged("spec.yaml.j2"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    name_entry = yaml.safe_dump({"name": name}).strip()
    return {
        DEFAULT_NAME: template.render(
            schema=_SCHEMA, name_entry=name_entry, desktops=desktops, training=training
        ),
        _SCHEMA: json.dumps(spec_schema(), indent=2) + "\n",
        PRE_COMMIT_CONFIG: _packaged("pre-commit-config.yaml"),
        "stacks/.gitignore": "/.pulumi/\n__pycache__/\n",
        "stacks/Pulumi.yaml": _packaged("Pulumi.yaml"),
        f"stacks/Pulumi.{STACK}.yaml": yaml.safe_dump(
            {"config": {"hetero-iac:spec": f"../{DEFAULT_NAME}"}}
        ),
        "stacks/__main__.py": _packaged("program.py.txt"),
        "stacks/provider/pulumi-resource-hetero": _packaged("pulumi-resource-hetero"),
    }


def write_starter(texts: dict[str, str], folder: Path) -> list[str]:
    """Gives the files that it wrote. Only a pre-commit configuration may be there already.

    The spec is written last, so that a run which stopped short is finished by the next.
    """
    present = [
        name
        for name, text in texts.items()
        if os.path.lexists(folder / name)
        and (name == DEFAULT_NAME or not _holds(folder / name, text))
    ]
    if clashes := [name for name in present if name != PRE_COMMIT_CONFIG]:
        raise UsageError(f"{folder / clashes[0]} exists already, and `init` overwrites nothing")
    new = [name for name in texts if name not in present]
    for name in sorted(new, key=lambda name: name == DEFAULT_NAME):
        path, text = folder / name, texts[name]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                replace_file(path, text.encode(), 0o777 if text.startswith("#!") else 0o666)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return new


def _holds(path: Path, text: str) -> bool:
    try:
        return path.is_file() and path.read_bytes() == text.encode()
    except OSError:
        return False


def _packaged(name: str) -> str:
    return (files(__name__) / "files" / name).read_text(encoding="utf-8")
