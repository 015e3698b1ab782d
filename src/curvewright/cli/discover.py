"""`curvewright discover`."""

from typing import Any

import click

import curvewright as cw
from curvewright.cli.common import (
    column_named,
    default_columns,
    json_option,
    noise_named,
    reads_table,
    show,
)
from curvewright.cli.options import by_name, conditions
from curvewright.cli.pictures import picture_options, write_pictures
from curvewright.cli.saved_table import check_results, out_option
from curvewright.cli.values import SeveralValues


@click.command("discover", cls=SeveralValues, short_help="Find the model for the data.")
@click.argument("file")
@click.option("--x", metavar="COL", help="The predictor.")
@click.option("--y", metavar="COL", help="The response.")
@by_name("--where", "CONDITION", 'The rows to use: "conc > 0".', conditions)
@click.option("--sigma", metavar="COL", help="Known standard deviations of y; or one, as 0.5.")
@click.option("--weights", metavar="COL", help='Relative weights; or a formula, as "1/y^2".')
@click.option("--counts", metavar="COL", help="How many times each row was observed.")
@click.option("--families", metavar="WORDS", multiple=True, help="Only these: peak,adsorption.")
@click.option("--top", default=10, metavar="N", help="How many models to rank; 10 if unset.")
@click.option("--all", "everything", is_flag=True, help="List the others too, with the reasons.")
@json_option
@click.option("--save", metavar="PATH", help="Write the best fit, with its data, as JSON.")
@out_option
@picture_options
@reads_table
def command(
    table: cw.Table, as_json: bool, everything: bool, save: str | None, **options: Any
) -> None:
    """Fit every named model that suits the data in FILE, rank them, and print the best fit.

    Unless an option names them, x and y are the columns called so, or else the first two numeric
    ones. `curvewright models` lists the models, with their shapes and subjects.
    """
    check_results(out := options.pop("out"))
    options["sigma"] = noise_named(table, options["sigma"], "sigma")
    for name in ("x", "y", "weights", "counts"):
        options[name] = column_named(table, options[name])
    taken = [value for value in options.values() if isinstance(value, str)]
    options |= default_columns(table, "".join(n for n in "xy" if options[n] is None), taken)
    options["families"] = ",".join(options["families"]) or None
    ranking = cw.discover(data=table, **options)
    if save:
        ranking.best.save(save)
    if out:
        ranking.table().save(out)
    write_pictures(ranking)
    show(ranking, as_json)
    if not as_json:
        click.echo(f"\n{ranking.best}" + f"\n\n{ranking.set_aside.text()}" * everything)
