"""The command's entry point: finding a subcommand, and turning errors into exit statuses."""

import atexit
import gc
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from curvewright import FitWarning, InputError, __version__

# Each is the `command` of the module of that name, which is imported only if it is run.
COMMANDS = (
    "fit", "predict", "compare", "discover", "models", "eta", "describe", "interpolate", "serve",
)  # fmt: skip


def run() -> None:
    """As a process of its own, which is short: looking for cycles among its modules, while it
    starts and as it ends, would take a sixth of the time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # not every code page or terminal has χ
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Windows' shells leave ~ and patterns to the program. Click would expand them in a formula
    # too, so it may only where every argument is a file.
    sys.argv[1:] = [os.path.expanduser(a) if a[:2] in ("~/", "~\\") else a for a in sys.argv[1:]]
    main(prog_name="curvewright", windows_expand_args=sys.argv[1:2] == ["compare"])


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"curvewright.cli.{cmd_name}").command if cmd_name in COMMANDS else None
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FitWarning)  # the printed notes say the same
                return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from None


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="curvewright")
def main() -> None:
    """Fit curves to data: type a formula, and give no starting values.

    \b
      curvewright fit data.csv "y = a*exp(-b*x) + c"

    Exit status: 0 done, 1 not converged, 2 bad input.
    """
