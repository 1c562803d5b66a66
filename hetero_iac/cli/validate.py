"""`hetero-iac validate`, and `explain` for what it reports."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hetero_iac.cli.output import report
from hetero_iac.cli.specs import LockedOption
from hetero_iac.diagnostics import (
    Diagnostic,
    Location,
    Severity,
    UsageError,
    closest,
    counted,
    quoted,
)
from hetero_iac.diagnostics.code_hosts import as_annotation, as_sarif
from hetero_iac.diagnostics.formats import as_json, summary

app = typer.Typer()


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


@app.command()
def validate(
    specs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SPEC]...",
            help="The specs, each as its root file, its folder, or a file that it includes. "
            "Default: this folder.",
            readable=False,
        ),
    ] = None,
    output: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="The format of the output.")
    ] = Format.TEXT,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    locked: LockedOption = False,
    changed: Annotated[
        bool,
        typer.Option(
            "--changed",
            help="Take the arguments as the files of a commit, and check the specs that they "
            "affect, if any.",
        ),
    ] = False,
) -> None:
    """Report every fault of a spec. Contacts nothing."""
    from hetero_iac.compiler import check
    from hetero_iac.spec.roots import roots_of

    paths: Iterable[Path] = specs or [Path()]
    if changed:
        from hetero_iac.spec.changed import affected_roots

        paths = affected_roots(specs or ())
    found: dict[Diagnostic, None] = {}  # variants share files, and so findings
    checked: set[Path] = set()
    unreadable = False
    for path in paths:
        try:
            for root in roots_of(path):
                if root.resolve() not in checked:
                    checked.add(root.resolve())
                    found |= dict.fromkeys(check(root, locked=locked).diagnostics)
        except UsageError as error:
            found[Diagnostic("unreadable-file", str(error), Location(str(path)))] = None
            unreadable = True
    _print(list(found), output, len(checked), to_stderr=unreadable)
    if unreadable:
        raise typer.Exit(2)
    if any(strict or diagnostic.severity is Severity.ERROR for diagnostic in found):
        raise typer.Exit(1)


@app.command()
def explain(
    rule: Annotated[
        str | None, typer.Argument(help="The rule to explain. Default: list them all.")
    ] = None,
) -> None:
    """Say what a rule finds, why that matters, and how to fix it."""
    from hetero_iac.rules import explanations
    from hetero_iac.values.base import fold

    known = explanations()
    if rule is None:
        width = max(map(len, known))
        for explanation in known.values():
            typer.echo(
                f"{explanation.name:<{width}}  {explanation.severity:<7}  {explanation.summary}"
            )
    elif found := known.get(fold(rule)):
        waiver = "can be waived" if found.waivable else "cannot be waived"
        typer.echo(f"{typer.style(found.name, bold=True)} ({found.severity}, {waiver})")
        typer.echo(f"\n{found.text}")
    else:
        match = closest(rule, known)
        hint = f"did you mean {quoted(match)}?" if match else "`hetero-iac explain` lists them"
        raise UsageError(f"there is no rule {quoted(rule)}; {hint}")


def _print(found: Sequence[Diagnostic], output: Format, specs: int, *, to_stderr: bool) -> None:
    if output is Format.JSON:
        typer.echo(as_json(found))
    elif output is Format.SARIF:
        from importlib.metadata import version

        from hetero_iac.rules import explanations

        docs = {name: explanation.text for name, explanation in explanations().items()}
        typer.echo(as_sarif(found, docs, version("hetero-iac")))
    elif not found:
        typer.echo(f"{counted(specs, 'spec is', 'specs are')} valid")
    elif output is Format.GITHUB:
        typer.echo("\n".join((*map(as_annotation, found), summary(found))))
    else:
        report(found, to_stderr=to_stderr)
