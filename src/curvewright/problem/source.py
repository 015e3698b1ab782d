"""The user's data, as arrays or as a frame, and the rows of it that a fit can use."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from curvewright.engine.points import LONG
from curvewright.errors import InputError, listing
from curvewright.formula.printing import name_text
from curvewright.notes import Note
from curvewright.problem.condition import chosen_rows, on_labels
from curvewright.problem.problem import Rows
from curvewright.problem.sizes import all_finite
from curvewright.tables.arrays import as_array
from curvewright.tables.blocks import in_blocks, mapped
from curvewright.tables.clock import Clock
from curvewright.tables.frames import Frame
from curvewright.tables.numbers import to_numbers

Wanted = dict[str, tuple[str, Any]]  # by key: the label for messages, and the values
UNDECIDED = "`undecided`"  # a column that is NaN where the condition itself misses a value
# Where the rows that the condition leaves out are kept, this column marks them: with 1, or with
# OTHER_LABEL if they fail the part of it that uses no column of the model.
MASKED, OTHER_LABEL = "`masked`", 2.0


class Selection(NamedTuple):
    columns: dict[str, np.ndarray]
    rows: Rows
    dropped: int
    clocks: dict[str, Clock]
    notes: list[Note]

    def keeping(self, kept: np.ndarray) -> "Selection":
        """`kept` marks the rows, or lists them."""
        kept = np.flatnonzero(kept) if kept.dtype == bool else kept
        rows = self.rows.only(kept)
        return self._replace(columns={k: c[kept] for k, c in self.columns.items()}, rows=rows)


class Source:
    """`x` and `y` are the names of the columns that those letters stand for, if they were given."""

    x: str | None
    y: str | None

    def __init__(self, x: Any, y: Any, data: Any) -> None:
        self.lines = getattr(data, "lines", None) if isinstance(data, dict) else None
        self.is_table = data is not None
        if data is not None:
            self.frame = Frame(data)
            self.x, self.y = self._named(x, "x"), self._named(y, "y")
        elif x is None or y is None or isinstance(x, str) or isinstance(y, str):
            raise InputError(_mistake_in(x, y))
        else:
            self.frame, self.x, self.y = Frame({"x": x, "y": y}), None, "y"

    def _named(self, name: Any, letter: str) -> str | None:
        if name is not None and not isinstance(name, str | int):
            raise InputError(f"Beside data=, {letter} must be the name of a column.")
        return None if name is None else self.frame.require(str(name), letter)

    def find(self, name: str) -> str | None:
        return (self.x if name == "x" else self.y if name == "y" else None) or self.frame.find(name)

    def listed(self) -> str:
        return f"The columns are {listing(map(name_text, self.frame.names))}."

    def select(self, wanted: Wanted, where: Any, known: Mapping[str, str]) -> Selection:
        """Own float64 copies of the `wanted` columns, in the rows that may meet the condition.
        `known` are the model's own names."""
        arrays = {key: as_array(values, label) for key, (label, values) in wanted.items()}
        lengths = {wanted[key][0]: len(array) for key, array in arrays.items()}
        rows = Rows(None, self.lines, self.frame.line_word)
        selection = Selection(arrays, rows, 0, {}, list(self.frame.notes))
        if where is not None:
            chosen, unknown = self._meeting(where, known, selection.notes)
            lengths["where"] = len(chosen)
        if len(set(lengths.values())) > 1:
            counted = listing(f"{label} has {length}" for label, length in lengths.items())
            raise InputError(f"The columns must be equally long, but {counted} values.")
        if where is not None:
            selection = selection.keeping(chosen | unknown)
        for key, array in selection.columns.items():
            label = wanted[key][0]
            numbers, clock = to_numbers(array, label, selection.rows.place)
            fresh = where is not None or not np.may_share_memory(numbers, array)
            selection.columns[key] = numbers if fresh else _copy(numbers)
            if clock is not None:
                if clock.origin and label in self.frame and self.frame.has_zone(label):
                    clock = replace(clock, in_utc=True)
                selection.clocks[key] = clock
                selection.notes.append(Note("clock", f"{label} is counted in {clock.describe()}."))
        if where is not None and unknown.any():
            selection.columns[UNDECIDED] = np.where(unknown[chosen | unknown], np.nan, 0.0)
        return selection

    def _meeting(
        self, where: Any, known: Mapping[str, str], notes: list[Note]
    ) -> tuple[np.ndarray, np.ndarray]:
        def column(name: str) -> np.ndarray | None:
            found = known.get(name) or self.find(name)
            return None if found is None else self.frame[found]

        return chosen_rows(where, column, self.frame.place, self.listed(), notes)

    def with_masked_rows(
        self, chosen: Selection, predictors: Wanted, where: Any, known: Mapping[str, str]
    ) -> Selection:
        """The rows that were not `chosen` are put back, with their predictors alone, if those are
        numbers. Times are counted as in the chosen rows."""
        count = len(as_array(*next(iter(predictors.values()))[::-1]))
        columns = {key: np.full(count, np.nan) for key in chosen.columns}
        try:
            for key, (label, values) in predictors.items():
                array, clock = as_array(values, label), chosen.clocks.get(key)
                columns[key][:] = to_numbers(array, label, self.frame.place, clock)[0]
        except InputError:
            return chosen
        columns[MASKED] = np.ones(count)
        if labels := on_labels(where, lambda n: n in known or self.find(n) in known.values()):
            columns[MASKED][~self._meeting(labels, known, [])[0]] = OTHER_LABEL
        for key, column in {**chosen.columns, MASKED: 0.0}.items():
            columns[key][chosen.rows.positions] = column
        return chosen._replace(columns=columns, rows=Rows(None, self.lines, self.frame.line_word))


def unmasked(selection: Selection) -> Selection:
    if MASKED not in selection.columns:
        return selection
    selection = selection.keeping(selection.columns[MASKED] == 0)
    del selection.columns[MASKED]
    return selection


def _copy(numbers: np.ndarray) -> np.ndarray:
    return numbers.copy() if len(numbers) < LONG else mapped(np.asarray, numbers, float)


def _is_finite(numbers: np.ndarray) -> bool:
    if len(numbers) < LONG:
        return all_finite(numbers)
    return all(in_blocks(lambda block: np.isfinite(numbers[block]).all(), len(numbers)))


def _mistake_in(x: Any, y: Any) -> str:
    """What was probably meant by an x and y that are not two columns of numbers."""
    has_fields = getattr(getattr(x, "dtype", None), "names", None)
    if isinstance(x, Mapping) or hasattr(x, "columns") or has_fields:
        return "A table was given in the place of x. Give it by name: fit(model, data=table)."
    if isinstance(y, str) and x is not None and not isinstance(x, str):
        return f"y is the text {y!r:.60}, not numbers. The model comes first: fit(model, x, y)."
    return (
        "Give the numbers as x and y, as in fit(model, x, y), or a table of named columns as data=."
    )


def without_gaps(selection: Selection, wanted: Wanted) -> Selection:
    """The rows that miss nothing."""
    gaps: dict[str, np.ndarray] = {}
    for key, numbers in selection.columns.items():
        if not _is_finite(numbers):
            label = wanted[key][0] if key in wanted else "the condition"
            gaps[label] = np.isnan(numbers)
            if (infinite := np.isinf(numbers)).any():
                place = selection.rows.place(int(infinite.argmax()))
                raise InputError(
                    f"{label} is infinite in {place}. Correct it or leave the row out."
                )
    selection.columns.pop(UNDECIDED, None)
    if not gaps:
        return selection
    missing = np.logical_or.reduce(list(gaps.values()))
    rows = np.flatnonzero(missing)
    places = ", ".join(map(selection.rows.place, rows[:5])) + ", …" * (len(rows) > 5)
    counted = "1 row was" if len(rows) == 1 else f"{len(rows):,} rows were"
    text = f"{counted} left out for a missing value in {listing(gaps)} ({places})."
    selection.notes.append(Note("dropped_rows", text))
    return selection.keeping(~missing)._replace(dropped=len(rows))
