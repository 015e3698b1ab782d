"""`curvewright predict`."""

from typing import Any

import click

import curvewright as cw
from curvewright.cli.common import json_option
from curvewright.cli.questions import answers, question_options, show_answers, take_questions
from curvewright.cli.saved_table import answer_table, check_results, out_option
from curvewright.cli.values import SeveralValues


@click.command("predict", cls=SeveralValues, short_help="Put questions to a saved fit.")
@click.argument("file")
@question_options
@json_option
@out_option
def command(file: str, as_json: bool, **options: Any) -> None:
    """Predict from the fit in FILE, which `curvewright fit --save` wrote, or ask it anything else.

    With no question, the fit is printed.

    \b
    Examples:
      curvewright predict fit.json --at 0.5 1 2 --interval prediction
      curvewright predict fit.json --invert 309 296 419 --replicates
    """
    asked = take_questions(options)
    check_results(out := options.pop("out"))
    fit = cw.load(file)
    found = answers(fit, asked)
    if out:
        answer_table(fit, found).save(out)
    show_answers(None if found else fit, found, as_json)
    if not fit.converged:
        raise SystemExit(1)
