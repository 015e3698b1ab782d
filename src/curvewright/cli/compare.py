"""`curvewright compare`."""

import click

import curvewright as cw
from curvewright.cli.common import json_option, show


@click.command("compare", short_help="Compare saved fits of the same data.")
@click.argument("files", nargs=-1, required=True)
@json_option
def command(files: tuple[str, ...], as_json: bool) -> None:
    """Compare the fits in FILES by AICc and BIC, and by an F test where they are nested.
    The column `verdict` names the model to prefer, whatever the order of the files.

    \b
    Example:
      curvewright compare line.json parabola.json
    """
    show(cw.compare(*map(cw.load, files)), as_json)
