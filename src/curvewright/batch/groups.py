"""From the groups of a table, or from series of unequal length, to `Grouped`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from curvewright.batch.arrays import ROW_OPTIONS, has_series
from curvewright.batch.choices import typical
from curvewright.batch.series import Grouped
from curvewright.errors import InputError, listing
from curvewright.notes import Note
from curvewright.problem.pose import Specification, selected, specify
from curvewright.problem.source import MASKED, Selection, Source
from curvewright.tables.arrays import as_array
from curvewright.tables.coding import coded_text
from curvewright.tables.frames import Frame
from curvewright.tables.quantities import magnitudes, with_unit_of
from curvewright.tables.times import time_text


def grouped_series(model: Any, source: Source, by: Any, options: Mapping[str, Any]) -> Grouped:
    """The groups come in order of first appearance. `by` is a column, several, or an array."""
    specified, selection = _specified(model, source, options)
    frame, names = source.frame, [by] if isinstance(by, str) else by
    if not (
        isinstance(names, list | tuple)
        and all(str(name) in frame or frame.find(str(name)) for name in names)
    ):
        if isinstance(by, str) or len(by) != len(
            frame[next(iter(specified.model.columns.values()))]
        ):
            for name in names if len(names) < 10 else ():
                frame.require(str(name), "by")
            raise InputError(
                f"by must name columns, or hold a label for each row, not {len(by):,}."
            )
        frame, names = Frame({"series": by}), ["series"]
    names = tuple(frame.require(str(name), "by") for name in names)
    if not names:
        raise InputError("by must name at least one column.")
    rows = slice(None) if selection.rows.positions is None else selection.rows.positions
    coded = [coded_labels(frame, name, rows) for name in names]
    key = coded[0][0]
    for codes, items in coded[1:]:
        joint = np.unique(key * len(items) + codes, return_inverse=True)[1]
        key = np.where((key < 0) | (codes < 0), -1, joint)
    unlabelled = key < 0
    if MASKED in selection.columns:  # a group that is left out whole is no series
        chosen = selection.columns[MASKED] == 0
        key, unlabelled = np.where(np.isin(key, key[chosen]), key, -1), unlabelled & chosen
    first_row = np.full(key.max(initial=-1) + 2, len(key))
    first_row[key[::-1]] = np.arange(len(key))[::-1]
    first_row[-1] = len(key)
    order = np.argsort(first_row)[: np.count_nonzero(first_row < len(key))]
    if not len(order):
        raise InputError(f"There is nothing to fit: no row that is used has a {listing(names)}.")
    numbers = np.full(len(first_row), -1)
    numbers[order] = np.arange(len(order))
    parts = [[items[code] for code in codes[first_row[order]].tolist()] for codes, items in coded]
    if unlabelled.any():
        text = f"Rows with no {listing(names)} were left out ({unlabelled.sum():,} in all)."
        selection.notes.append(Note("unlabelled_rows", text))
    labels = parts[0] if len(names) == 1 else list(zip(*parts, strict=True))
    return Grouped(specified, selection, options, (len(labels),), labels, names, codes=numbers[key])


def coded_labels(frame: Frame, name: str, rows: Any) -> tuple[np.ndarray, list[Any]]:
    """Each row's code, which is -1 if it has no label, and the label of each code."""
    if (coded := coded_text(frame.given(name), name)) is not None:
        codes, items = coded[0], list(coded[1])
    else:
        values, codes = np.unique(frame[name], return_inverse=True)
        items = list(time_text(values)) if values.dtype.kind in "Mm" else values.tolist()
    labels: dict[Any, int] = {}
    merged = [
        -1 if (label := _label(item)) is None else labels.setdefault(label, len(labels))
        for item in items
    ]
    return np.array([*merged, -1])[codes[rows]], list(labels)


def _label(item: Any) -> Any:
    """None for a gap. Spaces around text, and the point in 3.0, are no part of a label."""
    item = item.item() if isinstance(item, np.generic) else item
    if isinstance(item, str):
        return item.strip() or None
    if isinstance(item, float):
        return int(item) if item.is_integer() else item if item == item else None
    return None if str(item) in ("<NA>", "NaT") else item


def is_ragged(y: Any) -> bool:
    holds_arrays = isinstance(y, np.ndarray) and y.dtype == object and y.ndim == 1
    y = magnitudes(list(y) if holds_arrays else y, "y")
    if not isinstance(y, list | tuple) or not has_series(y) or np.ndim(y[0]) != 1:
        return False
    return holds_arrays or len({np.size(series) for series in y}) > 1


def ragged_series(model: Any, x: Any, y: Sequence[Any], options: Mapping[str, Any]) -> Grouped:
    lengths = [np.size(series) for series in magnitudes(y, "y")]

    def joined(given: Any, name: str) -> Any:
        values = magnitudes(given, name, is_deviation=name.startswith("sigma"))
        if values is None or isinstance(values, str) or not np.iterable(values):
            return given
        own = [np.size(series) for series in values]
        if own != lengths:
            raise InputError(
                f"The series of y have the lengths {listing(map(str, lengths), 8)}, so {name} "
                f"must be a list of arrays of those lengths, not of {listing(map(str, own), 8)}."
            )
        whole = np.concatenate([as_array(series, name) for series in values if np.size(series)])
        return with_unit_of(given, whole)

    options = {**options, **{r: joined(options.get(r), r) for r in (*ROW_OPTIONS, "where")}}
    specified, selection = _specified(model, Source(joined(x, "x"), joined(y, "y"), None), options)
    codes = np.repeat(np.arange(len(lengths)), lengths)
    rows = np.arange(len(codes)) if selection.rows.positions is None else selection.rows.positions
    within = rows - (np.cumsum(lengths) - lengths)[codes[rows]]
    selection = selection._replace(rows=selection.rows._replace(positions=within))
    shape = (len(lengths),)
    return Grouped(specified, selection, options, shape, None, ("series",), codes=codes[rows])


def _specified(
    model: Any, source: Source, options: Mapping[str, Any]
) -> tuple[Specification, Selection]:
    plain = typical(options)
    where = plain.pop("where", None)
    specified = specify(model, source, **plain)
    return specified, selected(specified, source, where)
