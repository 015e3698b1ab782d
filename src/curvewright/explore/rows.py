"""From the user's columns to the complete rows of them, without copying long clean ones."""

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError
from curvewright.explore.column import Column
from curvewright.explore.labels import class_limits, classed, label_texts, named
from curvewright.notes import Note
from curvewright.problem.source import Source, without_gaps
from curvewright.tables.arrays import as_array
from curvewright.tables.blocks import extent
from curvewright.tables.coding import coded_text
from curvewright.tables.frames import Frame
from curvewright.tables.numbers import parse_number, to_numbers
from curvewright.tables.quantities import unit_of

_MOST_COUNTS = 2.0**53


class Observations(NamedTuple):
    columns: dict[str, Column]
    counts: np.ndarray | None
    dropped: int
    notes: tuple[Note, ...]
    place: Callable[[int], str]
    positions: np.ndarray | None = None  # of the rows in the input, unless all are there


def observations(
    given: Mapping[str, Any],
    counts: Any = None,
    data: Any = None,
    where: Any = None,
    *,
    classes: Collection[str] = (),
    labels: Collection[str] = (),
) -> Observations:
    """`given` maps "x" or "y" to values, or beside `data` to a column's name. Those listed in
    `classes` may hold classes such as "10-20", and those in `labels` any text."""
    given = {**given, "counts": counts} if counts is not None else given
    source = Source(None, None, given if data is None else data)
    columns, notes = {}, list(source.frame.notes)
    for role, values in given.items():
        name, values = _fetched(role, values, data, source.frame)
        column = _from_text(name, values, role in labels, notes) if role in classes else None
        columns[role] = measured(column or Column(name, as_array(values, name)))
        unit = unit_of(values) or source.frame.units.get(name, "")
        columns[role] = columns[role]._replace(label_unit=unit)
    dropped, place, positions = 0, source.frame.place, None
    lengths = {len(column.values) for column in columns.values()}
    if where is not None or len(lengths) > 1 or not all(map(_is_clean, columns.values())):
        wanted = {role: (column.name, _with_gaps(column)) for role, column in columns.items()}
        chosen = without_gaps(source.select(wanted, where, {}), wanted)
        for role, values in chosen.columns.items():
            values = values.astype(np.intp) if columns[role].is_coded else values
            columns[role] = measured(
                columns[role]._replace(values=values, clock=chosen.clocks.get(role))
            )
        dropped, place, positions = chosen.dropped, chosen.rows.place, chosen.rows.positions
        notes += chosen.notes[len(source.frame.notes) :]
    repeats = None
    if counts is not None:
        repeats = checked_counts(columns.pop("counts").values, place)
        if not repeats.all():
            kept = repeats > 0
            columns = {k: measured(c._replace(values=c.values[kept])) for k, c in columns.items()}
            repeats = repeats[kept]
            positions = np.flatnonzero(kept) if positions is None else positions[kept]
    if not len(columns["y"].values):
        why = f": {dropped:,} have a missing value" if dropped else ""
        raise InputError(f"There are no rows to use{why}. Give at least one complete row.")
    notes += midpoint_notes(columns)
    return Observations(columns, repeats, dropped, tuple(notes), place, positions)


def checked_counts(values: np.ndarray, place: Callable[[int], str]) -> np.ndarray:
    counts = values.astype(np.float64)
    fine = (counts >= 0) & (counts < _MOST_COUNTS) & (counts == np.floor(counts))
    if not fine.all():
        row = int(fine.argmin())
        raise InputError(
            f"counts must be whole numbers, and not negative, but is {counts[row]:g} in "
            f"{place(row)}. Give how many times each was observed, not a share or a weight."
        )
    return counts


def midpoint_notes(columns: Mapping[str, Column]) -> list[Note]:
    names = [
        column.name
        for column in columns.values()
        if column.levels is not None and None in map(parse_number, column.labels or ())
    ]
    text = f"The classes of {' and '.join(names)} count at their midpoints."
    return [Note("midpoints", text)] if names else []


def _fetched(role: str, given: Any, data: Any, frame: Frame) -> tuple[str, Any]:
    if data is None or not isinstance(given, str | int):
        if isinstance(given, str):
            raise InputError(f"{role} is the name {given!r}. Give the table too, as data=.")
        return role, given
    name = frame.require(str(given), role)
    if frame.names.count(name) == 1:
        with suppress(KeyError, TypeError):  # in its own container, text is coded far faster
            return name, data[name]
    return name, frame[name]


def _from_text(name: str, values: Any, any_text: bool, notes: list[Note]) -> Column | None:
    """The column that text stands for; None if it is to be read as numbers or dates."""
    if (coded := coded_text(values, name)) is None:
        return None
    codes, items = coded
    with suppress(InputError):
        numbers, clock = to_numbers(items, name)
        return None if clock else Column(name, np.append(numbers, np.nan)[codes])
    texts = label_texts(items, name)
    distinct = {text for text in texts if text is not None}
    unread = sorted(text for text in distinct if class_limits(text) is None)
    if not unread:
        return classed(name, codes, texts)
    mostly_read = 2 * len(unread) < len(distinct)
    if not any_text or (mostly_read and 2 * len(distinct) > len(codes)):
        # These are measurements with a bad cell, whose row the conversion to numbers names.
        numeric = sum(parse_number(text) is not None for text in distinct)
        return classed(name, codes, texts) if mostly_read and 2 * numeric < len(distinct) else None
    if mostly_read:
        text = (
            f"{name} is taken as labels, because {unread[0]!r:.60} is neither a number nor a "
            "class. If that is a slip, correct it."
        )
        notes.append(Note("taken_as_labels", text))
    return named(name, codes, texts, ordered=str(getattr(values, "dtype", "")) == "category")


def measured(column: Column) -> Column:
    """With `low` and `high`, which stay NaN unless the values are numbers without gaps."""
    low = high = math.nan
    if column.values.dtype.kind in "fiub":
        low, high = extent(column.values)
    if column.is_coded and not low >= 0:
        low = high = math.nan
    elif column.levels is not None:
        low, high = column.levels[[int(low), int(high)]].tolist()
    return column._replace(low=low, high=high)


def _is_clean(column: Column) -> bool:
    return math.isfinite(column.low) and math.isfinite(column.high)


def _with_gaps(column: Column) -> np.ndarray:
    return np.where(column.values < 0, np.nan, column.values) if column.is_coded else column.values
