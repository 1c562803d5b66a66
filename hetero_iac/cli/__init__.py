"""Argument handling and printing. A stage is imported when its command runs."""

import errno
import gc
import os
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from hetero_iac.cli import cables, diff, discover, init, lab, review, specs, validate, verify
from hetero_iac.cli.output import StatusLine, report
from hetero_iac.diagnostics import SpecError, UsageError, progress


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--help" in args or len(args) < 2:  # a group without a command prints its help too
            _hide_flag_types(self, ctx)
        return super().parse_args(ctx, args)


def _hide_flag_types(command: Any, context: Any) -> None:
    """Typer's help would show `--strict <bool>`, as if a flag took a value."""
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_flag_types(subcommand, context)


app = typer.Typer(
    cls=_Commands,
    name="hetero-iac",
    help="Compile one spec of a GPU estate into Pulumi resources and Ansible playbooks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (init, discover, validate, specs, diff, review, verify, cables):
    app.add_typer(commands.app)
app.add_typer(lab.app, name="lab")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("hetero-iac"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, help="Print the version of hetero-iac, and exit."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.disable()  # a plan is millions of objects without cycles, and the process is short-lived
    # Or Pydantic would read the metadata of every installed package, to look for its plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    if sys.stderr and sys.stderr.isatty():
        progress.listener.set(StatusLine())
    try:
        app(prog_name="hetero-iac")
    except SpecError as error:
        report(error.diagnostics, to_stderr=True)
        sys.exit(1)
    except UsageError as error:
        _fail(str(error))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        # Python would try to write the rest of the output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"cannot write {error.filename or 'the output'}: {error.strerror}")
    finally:
        gc.freeze()  # or Python would go through them all on its way out


def _fail(message: str) -> NoReturn:
    typer.echo(f"{typer.style('error', fg='red', bold=True)}: {message}", err=True)
    sys.exit(2)
