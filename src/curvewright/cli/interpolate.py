"""`curvewright interpolate`."""

from typing import Any, NamedTuple

import click

import curvewright as cw
from curvewright.cli.common import column_named, default_columns, json_option, reads_table, show
from curvewright.cli.pictures import is_drawing, picture_options, write_pictures
from curvewright.cli.values import SeveralValues, values_option
from curvewright.errors import InputError
from curvewright.explore.curves import METHODS


class _Answers(NamedTuple):
    curve: "cw.Interpolant"
    tables: dict[str, cw.Table]

    def to_dict(self) -> dict[str, Any]:
        return self.curve.to_dict() | {key: table.to_dict() for key, table in self.tables.items()}

    def __str__(self) -> str:
        said = self.curve.notes
        tables = [
            cw.Table(table, notes=[note for note in table.notes if note not in said])
            for table in self.tables.values()
        ]
        return "\n\n".join(map(repr, [self.curve, *tables]))


@click.command("interpolate", cls=SeveralValues, short_help="Draw a curve through every point.")
@click.argument("file")
@values_option("--at", "X...", "Where to evaluate the curve: numbers or dates.")
@click.option("--derivative", is_flag=True, help="Give the slope at those points too.")
@values_option("--invert", "Y...", "Find every x at which the curve has these values.")
@values_option("--within", "LOW HIGH", "Where --invert looks; by default the range of the data.")
@values_option("--integral", "FROM TO", "Give the area under the curve between these limits.")
@click.option("--method", default="cubic", metavar="NAME", help="One of those above.")
@click.option("--smoothing", type=float, metavar="λ", help="For smooth; larger is straighter.")
@click.option("--extrapolate", is_flag=True, help="Continue the curve beyond the data.")
@click.option("--x", metavar="COL", help="The column that x stands for.")
@click.option("--y", metavar="COL", help="The column that y stands for.")
@click.option("--where", metavar="CONDITION", help="The rows to use: \"state == 'treated'\".")
@json_option
@picture_options
@reads_table
def command(
    table: cw.Table,
    at: list[Any] | None,
    derivative: bool,
    invert: list[Any] | None,
    within: list[Any] | None,
    integral: list[Any] | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Read values off a curve through the points in FILE, or in standard input if FILE is -.
    This suits precise data; for noisy data use the method smooth, or fit a model.

    COL is a column's name, or its number from 1. Unless an option names them, x and y are the
    columns called so, or else the first two numeric ones.

    \b
    Methods (cubic, unless --method names another):
    {methods}

    \b
    Examples:
      curvewright interpolate steam.csv --at -1 0.5 2
      curvewright interpolate log.csv --method pchip --at 2026-03-01T12:00 --invert 50
    """
    if not (at or invert or integral or is_drawing()):
        raise InputError("Say what to find: --at X..., --invert Y... or --integral FROM TO.")
    if derivative and not at:
        raise InputError("--derivative gives the slope at some points. Name them with --at.")
    if within and not invert:
        raise InputError("--within says where --invert looks. Give that too, or leave it out.")
    if integral and len(integral) != 2:
        raise InputError(f"--integral takes two limits, not {len(integral)}.")
    named = {letter: column_named(table, options[letter]) for letter in "xy"}
    unnamed = "".join(letter for letter in "xy" if named[letter] is None)
    options |= named | default_columns(table, unnamed, named.values())
    curve, tables = cw.interpolate(data=table, **options), {}
    if at:
        tables["at"] = curve.table(at, derivative)
    if invert:
        tables["invert"] = curve.invert(invert, within)
    if integral:
        limits = {"from": integral[:1], "to": integral[1:]}
        tables["integral"] = cw.Table({**limits, "integral": [curve.integral(*integral)]})
    show(_Answers(curve, tables), as_json)
    write_pictures(curve)


command.help = (command.help or "").format(
    methods="\n    ".join(f"  {name:12}{meaning}" for name, meaning in METHODS.items())
)
