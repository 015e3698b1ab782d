"""`curvewright fit`."""

from typing import Any

import click

import curvewright as cw
from curvewright.cli.batch import batch_answers, columns_named, for_each_series, show_batch
from curvewright.cli.common import (
    column_named,
    default_columns,
    json_option,
    noise_named,
    reads_table,
)
from curvewright.cli.options import by_name, conditions, ranges
from curvewright.cli.pictures import picture_options, write_pictures
from curvewright.cli.questions import answers, question_options, show_answers, take_questions
from curvewright.cli.saved_table import batch_table, check_results, out_option, parameter_table
from curvewright.cli.values import SeveralValues
from curvewright.errors import InputError
from curvewright.problem.losses import OBJECTIVES
from curvewright.problem.model import read_formula

_HEADINGS = {
    "x": "The fit",
    "at": "Questions to the fit",
    "as_json": "Output",
    "sheet": "Reading the file",
    "help": "Output",
}


@click.command(
    "fit",
    cls=SeveralValues,
    headings=_HEADINGS,
    short_help="Fit a formula or a named model to a file.",
)
@click.argument("file")
@click.argument("model")
@click.option("--x", metavar="COL", help="The column that x stands for.")
@click.option("--y", metavar="COL", multiple=True, help="The column for y; several, as A,B or B:H.")
@click.option("--by", metavar="COL", multiple=True, help="Fit each group of rows, as of a well.")
@click.option("--shared", metavar="NAME", multiple=True, help="Common to all series, as K or c,d.")
@by_name("--where", "CONDITION", "The rows to use: \"state == 'treated'\".", conditions)
@by_name("--start", "NAME=VALUE", "Begin from this value. Never required.")
@by_name("--bounds", "NAME=LOW:HIGH", "Keep within limits; b=0: has only a lower one.", ranges)
@by_name("--fixed", "NAME=VALUE", "Hold a parameter at a value.")
@click.option("--sigma", metavar="COL", help="Known standard deviations of y; or one, as 0.5.")
@click.option("--weights", metavar="COL", help='Relative weights; or a formula, as "1/y^2".')
@click.option("--counts", metavar="COL", help="How many times each row was observed.")
@click.option("--method", type=click.Choice(["linearized"]), help="Use the straight-line form.")
@click.option("--loss", metavar="NAME", help=f"One of {', '.join(OBJECTIVES)}.")
@click.option("--sigma-x", metavar="COL", help="Standard deviations of x; or one, as 0.5.")
@question_options
@json_option
@click.option("--save", metavar="PATH", help="Write the fit, with its data, as JSON.")
@out_option
@picture_options
@reads_table
def command(table: cw.Table, model: str, as_json: bool, save: str | None, **options: Any) -> None:
    """Fit MODEL to the table in FILE, or in standard input if FILE is -.

    MODEL is a formula. Its names that are columns are the data, and the rest are parameters.
    It may also be a name, such as line, poly3, power or michaelis-menten, or a sum of names, such
    as "gaussian + line". `curvewright models` lists them.

    COL is a column's name, or its number from 1. Unless the formula or an option names them,
    x and y are the columns called so, or else the first two numeric ones.

    \b
    Examples:
      curvewright fit data.csv "a*exp(-b*x) + c"
      curvewright fit assay.csv "rate = Vm*conc/(K + conc)" --where "conc > 0"
      curvewright fit log.csv power --x Time --y Volts --weights "1/y^2"
      curvewright fit standards.csv line --invert 0.31 0.58 --intervals
      curvewright fit plate.csv "v = a*exp(-t/tau)" --by well

    Exit status: 0 done, 1 not converged, 2 bad input.
    """
    asked = take_questions(options)
    check_results(out := options.pop("out"))
    for name in ("sigma", "sigma_x"):
        options[name] = noise_named(table, options[name], name.replace("_", "-"))
    for name in ("x", "weights", "counts"):
        options[name] = column_named(table, options[name])
    y, by = columns_named(table, options["y"], "y"), columns_named(table, options.pop("by"), "by")
    options["y"] = y[0] if y else None
    options |= _unnamed_axes(table, model, options, [*y, *by])
    shared = [name.strip(" `") for text in options.pop("shared") for name in text.split(",")]
    if shared and not (by or len(y) > 1):
        raise InputError("--shared needs several series. Give --by, or several columns as --y.")
    if by or len(y) > 1:
        if save and not shared:
            raise InputError("--save holds one fit. Choose a series with --where or one --y.")
        options["y"] = y if len(y) > 1 else options["y"]
        fits = cw.fit_many(model, data=table, by=by or None, shared=shared, **options)
        if save:
            fits.joint.save(save)
        found_in_batch = batch_answers(fits, asked)
        if out:
            batch_table(fits, for_each_series(fits, found_in_batch)).save(out)
        show_batch(fits, found_in_batch, as_json)
        write_pictures(fits)
        raise SystemExit(int(not fits.converged.all()))
    fit = cw.fit(model, data=table, **options)
    if save:
        fit.save(save)
    found = answers(fit, asked)
    if out:
        parameter_table(fit, found).save(out)
    show_answers(fit, found, as_json)
    write_pictures(fit)
    if not fit.converged:
        raise SystemExit(1)


def _unnamed_axes(
    table: cw.Table, model: str, options: dict[str, Any], others: list[str]
) -> dict[str, Any]:
    """Columns for x and y, where the formula uses those letters and no option says which."""
    formula, family = read_formula(model, list(table), (options["x"], options["y"]))
    response = {"y"} if formula.response is None else formula.response.names
    names = {"x", "y"} if family else response | formula.expression.names - {"y"}
    letters = "".join(letter for letter in "xy" if letter in names and options[letter] is None)
    taken = [*(name for name in names if name in table or name in response or len(name) > 2)]
    taken += [options["x"], *others]
    noise = [options[name] for name in ("sigma", "sigma_x", "weights", "counts")]
    try:
        chosen = default_columns(table, letters, [n for n in taken + noise if isinstance(n, str)])
    except InputError:  # an axis may serve as the weights too
        chosen = default_columns(table, letters, [n for n in taken if isinstance(n, str)])
    return {
        letter: column
        for letter, column in chosen.items()
        if letter in response or "x" in formula.expression.names
    }
