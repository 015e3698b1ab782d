"""The options `--save` and `--out`: where they may write, and which table a command writes."""

import math
from collections.abc import Sequence
from typing import Any

import click

import curvewright as cw
from curvewright.checksums import is_intact
from curvewright.cli.outputs import check_output
from curvewright.cli.questions import Answer, as_one_table
from curvewright.errors import InputError, listing
from curvewright.fitting.saving import is_saved_fit
from curvewright.notes import Note
from curvewright.tables.writing import format_of

out_option = click.option("--out", metavar="TABLE", help="Write the results as .csv or .xlsx.")

Row = dict[str, Any]
_BOUNDS = ("lower", "upper")


def check_results(out: str | None) -> None:
    """Of both `--save` and `--out`."""
    check_output("save", is_saved_fit, "a saved fit")
    if out is not None:
        format_of(out)
    check_output("out", lambda file: bool(is_intact(file.read_bytes())), "a table")


def _estimates(found: Sequence[Answer]) -> tuple[dict[str, Row], list[Row], list[Note]]:
    """Among the answers: each parameter's bounds, the derived values, and the notes of both."""
    bounds: dict[str, Row] = {}
    derived, notes = [], []
    for key, _, result, question in found:
        if key == "intervals":
            bounds = {name: dict(zip(_BOUNDS, ends, strict=True)) for name, ends in result.items()}
            notes += result.notes
        elif key == "derived":
            for text, each in zip(question, result, strict=True):
                figures = dict(zip(("value", "stderr", *_BOUNDS), each, strict=True))
                derived.append({"parameter": text.strip(), **figures})
                notes += each.notes
    return bounds, derived, notes


def _columns(rows: Sequence[Row]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, math.nan) for row in rows] for name in names}


def parameter_table(fit: cw.Fit, found: list[Answer]) -> cw.Table:
    """With the intervals, and a row for each derived value, if those are among the answers."""
    bounds, derived, notes = _estimates(found)
    rows = [
        {"parameter": name, "value": value, "stderr": fit.stderr[name], **bounds.get(name, {})}
        for name, value in fit.params.items()
    ]
    return cw.Table(_columns([*rows, *derived]), notes=dict.fromkeys([*fit.notes, *notes]))


def batch_table(fits: cw.Fits, answered: Sequence[Sequence[Answer] | InputError]) -> cw.Table:
    """A row for each series, with the intervals and derived values that it has `answered`."""
    table, bound_rows, derived_rows = fits.table(), [], []
    remarks: dict[Note, list[str]] = {}
    for label, found in zip(fits.labels, answered, strict=False):
        failed = isinstance(found, InputError)
        bounds, derived, notes = _estimates([] if isinstance(found, InputError) else found)
        bound_rows.append({f"{n}_{side}": bounds[n][side] for n in bounds for side in _BOUNDS})
        derived_rows.append({k: v for each in derived for k, v in _spread(each, table).items()})
        for note in [Note("no_answer", str(found))] if failed else dict.fromkeys(notes):
            remarks.setdefault(note, []).append(str(label))
    names, added = list(table), _columns(bound_rows) | _columns(derived_rows)
    place = len(names)
    for parameter in fits.params:
        place = names.index(f"{parameter}_stderr") + 1
        own = [key for side in _BOUNDS if (key := f"{parameter}_{side}") in added]
        names[place:place] = own
        place += len(own)
    names[place:place] = [name for name in added if name not in names]
    notes = [Note(note.code, f"For {listing(labels)}: {note}") for note, labels in remarks.items()]
    columns = {name: table[name] if name in table else added[name] for name in names}
    return cw.Table(columns, notes=[*table.notes, *notes])


def _spread(derived: Row, taken: cw.Table) -> Row:
    """A derived value as four columns."""
    name = derived["parameter"] + "_" * (derived["parameter"] in taken)
    return {name: derived["value"]} | {f"{name}_{k}": derived[k] for k in ("stderr", *_BOUNDS)}


def answer_table(fit: cw.Fit, found: list[Answer]) -> cw.Table:
    """The one answer that is a table; or else the parameters. Derived values join their
    intervals."""
    with_parameters = ["derived"] * any(answer.key == "intervals" for answer in found)
    tables = {
        key: as_one_table(result) if isinstance(result, list) else result
        for key, _, result, _ in found
        if isinstance(result, cw.Table | list)
    }
    if len(tables) > 1:
        raise InputError(
            f"--out holds one table, not {' and '.join(tables)}. Ask for each in turn."
        )
    if not tables or [*tables] == with_parameters:
        return parameter_table(fit, found)
    return next(iter(tables.values()))
