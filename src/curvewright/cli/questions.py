"""The questions that `fit` and `predict` can put to a fit, and how the answers are printed."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import click

import curvewright as cw
from curvewright.cli.options import Command, by_name
from curvewright.cli.values import values_option
from curvewright.errors import InputError
from curvewright.show.export import TARGETS
from curvewright.tables.numbers import parse_number

_OPTIONS = {
    "at": values_option("--at", "X...", "Predict y here. With several predictors: --at x1=2,x2=5."),
    "invert": values_option("--invert", "Y...", "Find the x behind each of these readings."),
    "replicates": click.option("--replicates", is_flag=True, help="The readings are of one x."),
    "within": values_option("--within", "LOW HIGH", "Where to look for x, if not among the data."),
    "interval": click.option(
        "--interval",
        type=click.Choice(["confidence", "prediction"]),
        help="Bound the curve (the default for --at) or a reading (for --invert).",
    ),
    "new_sigma": values_option("--new-sigma", "S...", "The standard deviation of new readings."),
    "new_weights": values_option("--new-weights", "W...", "The weights of new readings."),
    "intervals": click.option(
        "--intervals",
        type=click.Choice(["profile", "wald", "bootstrap"]),
        is_flag=False,
        flag_value="profile",
        help="Intervals for the parameters; by profile, unless a method is named.",
    ),
    "derive": click.option(
        "--derive", metavar="FORMULA", multiple=True, help='A derived value, as "ln(2)/b".'
    ),
    "test": by_name("--test", "NAME=VALUE", "Test that parameters have these values."),
    "lack_of_fit": click.option("--lack-of-fit", is_flag=True, help="Test the model's shape."),
    "diagnostics": click.option("--diagnostics", is_flag=True, help="Each point's influence."),
    "level": click.option("--level", type=float, default=0.95, help="Of intervals; 0.95 if unset."),
    "steps": click.option(
        "--steps",
        type=click.Choice(["text", "markdown", "latex"]),
        is_flag=False,
        flag_value="text",
        help="Show the working as a textbook does.",
    ),
    "base": click.option("--base", type=float, help="Of the logarithms in the working, as 10."),
    "export": click.option(
        "--export",
        type=click.Choice([target.name for target in TARGETS], case_sensitive=False),
        help="Write the curve as code. Alone, it prints nothing else.",
    ),
}
_NEEDS = {
    "replicates": ("invert",),
    "within": ("invert",),
    "interval": ("at", "invert"),
    "new_sigma": ("at", "invert"),
    "new_weights": ("at", "invert"),
    "base": ("steps",),
}


class Answer(NamedTuple):
    """`question` is the option's value, as it was given."""

    key: str
    title: str
    result: Any
    question: Any


def question_options(command: Command) -> Command:
    for option in reversed(_OPTIONS.values()):
        option(command)
    return command


def take_questions(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the questions from a command's options."""
    asked = {name: options.pop(name) for name in _OPTIONS}
    for name, others in _NEEDS.items():
        if asked[name] and not any(asked[other] for other in others):
            flags = " or ".join(f"--{other}" for other in others)
            raise InputError(f"--{name.replace('_', '-')} has a meaning only beside {flags}.")
    return asked


def answers(fit: cw.Fit, asked: dict[str, Any]) -> list[Answer]:
    level, found = asked["level"], []
    percent = f"{100 * level:g}%"
    noise = {"sigma": asked["new_sigma"], "weights": asked["new_weights"]}
    noise = {k: v[0] if v and len(v) == 1 else v for k, v in noise.items()}

    def answer(key: str, title: str, work: Callable[[], Any], option: str = "") -> None:
        if asked[option or key]:
            found.append(Answer(key, title, work(), asked[option or key]))

    band: Any = asked["interval"] or "confidence"
    bounds: Any = asked["interval"] or "prediction"
    answer(
        "intervals", f"{percent} intervals ({asked['intervals']})",
        lambda: fit.intervals(asked["intervals"], level=level),
    )  # fmt: skip
    answer(
        "derived", f"Derived values, with {percent} intervals",
        lambda: [fit.derive(text, level=level) for text in asked["derive"]], "derive",
    )  # fmt: skip
    answer("test", "Test", lambda: fit.test(asked["test"], level=level))
    answer("lack_of_fit", "Lack of fit", lambda: fit.lack_of_fit(level=level))
    answer(
        "predictions", f"Predictions, with the {percent} {band} band",
        lambda: fit.predict(_places(asked["at"]), band, level=level, **noise), "at",
    )  # fmt: skip
    answer(
        "inversions", f"The x behind each reading, with the {percent} {bounds} interval",
        lambda: fit.invert(
            asked["invert"], bounds, asked["replicates"], asked["within"], level=level, **noise
        ),
        "invert",
    )  # fmt: skip
    answer("diagnostics", "Diagnostics", fit.diagnostics)
    answer("steps", "", lambda: getattr(fit.steps(asked["base"]), asked["steps"])())
    answer("export", "", lambda: fit.export(asked["export"]))
    return found


def _places(values: list[Any]) -> Any:
    """Plain values, or `name=value` for each predictor in turn."""
    pairs = [value.partition("=") for value in values if isinstance(value, str) and "=" in value]
    if not pairs:
        return values
    if len(pairs) < len(values):
        raise InputError("In --at, give either plain values, or a name with every value.")
    columns: dict[str, list[Any]] = {}
    for name, _, text in pairs:
        number = parse_number(text)
        columns.setdefault(name.strip("`"), []).append(text if number is None else number)
    return columns


def is_asked(asked: dict[str, Any]) -> bool:
    return any(value for name, value in asked.items() if name != "level")


def show_answers(fit: cw.Fit | None, found: list[Answer], as_json: bool) -> None:
    """With `fit`, that comes first. Code alone is printed bare, so that it can go to a file."""
    if as_json:
        record = ({} if fit is None else fit.to_dict()) | as_record(found)
        click.echo(json.dumps(record, indent=2, allow_nan=False))
    elif [answer.key for answer in found] == ["export"]:
        click.echo(found[0].result.rstrip("\n"))
    else:
        click.echo("\n\n".join(filter(None, ["" if fit is None else str(fit), as_text(found)])))


def as_record(found: list[Answer]) -> dict[str, Any]:
    record = {answer.key: _plain(answer.result) for answer in found}
    # A table is only its columns, so the reasons for its nulls are listed apart.
    for key, _, table, _ in (answer for answer in found if isinstance(answer.result, dict)):
        for note in table.notes:
            record.setdefault("table_notes", {}).setdefault(key, []).append(note.to_dict())
    return record


def as_text(found: list[Answer]) -> str:
    blocks = []
    for _, title, result, _ in found:
        shown = as_one_table(result) if isinstance(result, list) else result
        text = shown.text() if isinstance(shown, cw.Table) else str(shown)
        blocks.append("\n".join([title] * bool(title) + [text]))
    return "\n\n".join(blocks)


def as_one_table(derived: list[Any]) -> cw.Table:
    tables = [each.table() for each in derived]
    columns = {name: [table[name][0] for table in tables] for name in tables[0]}
    return cw.Table(columns, notes=dict.fromkeys(note for each in derived for note in each.notes))


def _plain(result: Any) -> Any:
    if isinstance(result, list):
        return [_plain(part) for part in result]
    return result if isinstance(result, str) else result.to_dict()
