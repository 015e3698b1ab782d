"""`curvewright fit` on several series: groups of rows, or several columns for y."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

import curvewright as cw
from curvewright.cli.common import column_named
from curvewright.cli.questions import Answer, answers, as_record, as_text, is_asked
from curvewright.errors import InputError
from curvewright.formula.parser import parse_expression
from curvewright.tables.frames import Frame
from curvewright.tables.grid import printable

_OF_CURVE = (
    "at",
    "invert",
    "replicates",
    "within",
    "interval",
    "new_sigma",
    "new_weights",
    "level",
)


def columns_named(table: cw.Table, given: Sequence[str], role: str) -> list[str]:
    """Each of `given` is a column, a list such as A,B, or a range such as B:H or 2:."""
    frame, names, chosen = Frame(table), list(table), []

    def place(text: str) -> int:
        return names.index(frame.require(column_named(table, text.strip()) or "", role))

    for text in given:
        for piece in [text] if frame.find(text) else text.split(","):
            first, colon, last = (piece, "", "") if frame.find(piece) else piece.partition(":")
            if not colon:
                chosen.append(names[place(first)])
            elif not (span := names[place(first) : place(last) + 1 if last else None]):
                raise InputError(f"In the file, {last} comes before {first}. Write {last}:{first}.")
            else:
                chosen += span
    return list(dict.fromkeys(chosen))


class BatchAnswers(NamedTuple):
    """`joint` is None unless there is a joint fit. A series that cannot answer has the reason."""

    joint: list[Answer] | None
    each: list[list[Answer] | InputError]


def batch_answers(fits: cw.Fits, asked: dict[str, Any]) -> BatchAnswers:
    """Questions are put to each series in turn. With shared parameters, only those about the curve
    and about a series' own parameters are, and the joint fit takes the rest."""
    joint = None
    if fits.shared and fits.dof.any() | fits.converged.any():
        unshared = fits.params.keys() - {*fits.shared}
        own = [text for text in asked["derive"] if parse_expression(text).places.keys() & unshared]
        common = [text for text in asked["derive"] if text not in own]
        joint = answers(fits.joint, asked | {"at": None, "invert": None, "derive": common})
        kept = _OF_CURVE if asked["at"] or asked["invert"] else ("level",)
        asked = {name: value if name in kept else None for name, value in asked.items()}
        asked["derive"] = own
    each: list[list[Answer] | InputError] = []
    for number in range(len(fits) if is_asked(asked) else 0):
        try:
            each.append(answers(fits[number], asked))
        except InputError as error:
            each.append(error)
    if each and all(isinstance(found, InputError) for found in each):
        raise InputError(str(each[0]))
    return BatchAnswers(joint, each)


def for_each_series(fits: cw.Fits, found: BatchAnswers) -> list[list[Answer] | InputError]:
    """The series' own answers, with their part of the joint fit's."""
    if not found.joint:
        return found.each
    merged = found.each or [[] for _ in range(len(fits))]

    def part(answer: Answer, series: Any) -> Answer:
        if answer.key != "intervals":
            return answer
        return answer._replace(result=series._part_of(answer.result))

    return [
        [*(part(answer, fits[number]) for answer in found.joint), *own]
        if isinstance(own, list) and fits.converged[number]
        else own
        for number, own in enumerate(merged)
    ]


def show_batch(fits: cw.Fits, found: BatchAnswers, as_json: bool) -> None:
    record, blocks = fits.to_dict(), [fits.text(whole=True)]
    if found.joint is not None:
        record["joint"] = fits.joint.to_dict() | as_record(found.joint)
        blocks += filter(None, ["== all series ==", str(fits.joint), as_text(found.joint)])
    for label, own in zip(fits.labels, found.each, strict=False):
        entry = {"error": str(own)} if isinstance(own, InputError) else as_record(own)
        record.setdefault("answers", []).append(entry)
        text = str(own) if isinstance(own, InputError) else as_text(own)
        blocks += [f"== {printable(str(label))} ==", text]
    click.echo(json.dumps(record, indent=2, allow_nan=False) if as_json else "\n\n".join(blocks))
