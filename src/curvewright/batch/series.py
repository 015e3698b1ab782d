"""The two ways in which many series are held: as arrays of one shape, and as groups of rows.

Series are numbered from 0. Some of them are taken as float64 columns by key, each with a row for
every series taken or one for all, and NaN wherever a row is missing or not to be used.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from curvewright.batch.choices import EachSeries, Which, numbers_of
from curvewright.engine.points import WIDEST_VECTOR
from curvewright.errors import InputError
from curvewright.problem.pose import Specification, assemble, refuse_impossible_constants
from curvewright.problem.problem import Problem, Rows
from curvewright.problem.source import MASKED, UNDECIDED, Selection

OWNER = "`owner`"  # no typed name holds a backtick
_LEAST_PORTIONS = 4


class Series(ABC):
    """`labels` has an entry for each series: a tuple, if there are several `label_names`."""

    longest: int

    def __init__(
        self,
        specified: Specification,
        selection: Selection,
        options: Mapping[str, Any],
        shape: tuple[int, ...],
        labels: Sequence[Any] | None,
        label_names: tuple[str, ...],
    ) -> None:
        self.specified, self.selection, self.shape = specified, selection, shape
        self.labels, self.label_names, self.count = labels, label_names, math.prod(shape)
        refuse_impossible_constants(specified)
        self.choices = EachSeries(specified.choices, options, shape, labels)

    @abstractmethod
    def take(self, which: Which) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def portions(self, which: Which, numbers: int, most: int) -> list[Which]:
        """Parts of at most `most` series, and of about so many `numbers` in a column."""

    @abstractmethod
    def selected(self, series: int) -> Selection: ...

    @abstractmethod
    def together(self, which: np.ndarray) -> Selection:
        """The rows of these series in the input's order. `OWNER` holds each row's series."""

    def choosing(self, *, start: Any, bounds: Any, fixed: Any) -> "Series":
        """The same series with other choices, in the form that `EachSeries` holds them in."""
        other, usual = copy.copy(self), self.specified.choices
        other.choices = choices = copy.copy(self.choices)
        choices.start, choices.bounds, choices.fixed = start, bounds, fixed
        typical: Any = tuple(
            {name: old.get(name, value) for name, value in new.items()}
            for old, new in zip(usual, (start, bounds, fixed), strict=True)
        )
        other.specified = self.specified._replace(choices=typical)
        return other

    def problem(self, series: int, *, alone: bool = True) -> Problem:
        choices = self.choices.of(series)
        for name, value in choices[2].items():
            if not math.isfinite(value):
                raise InputError(f"The fixed value of {name} is {value} for this series.")
        specified = self.specified._replace(choices=choices)
        return assemble(specified, self.selected(series), alone=alone)


def _parts(which: Which, length: int, numbers: int, most: int) -> list[Which]:
    first, last = (which.start, which.stop) if isinstance(which, slice) else (0, len(which))
    size = min(numbers // max(length, 1), most, max(64, (last - first) // _LEAST_PORTIONS))
    size = max(1, size // WIDEST_VECTOR) * WIDEST_VECTOR
    slices = [slice(*ends) for ends in pairwise([*range(first, last, size), last])]
    return list(slices) if isinstance(which, slice) else [which[part] for part in slices]


class Stacked(Series):
    """`arrays` are the caller's own, uncopied, and have the batch's shape and one more axis.
    `selection` holds the columns that all series share. `keeps` tells which rows to use from
    the `arrays` that have been taken; it gives NaN where it cannot tell."""

    def __init__(
        self,
        *common: Any,
        arrays: Mapping[str, np.ndarray],
        keeps: Callable[[dict[str, np.ndarray]], np.ndarray] | None,
    ) -> None:
        super().__init__(*common)
        self.keeps, self.longest = keeps, next(iter(arrays.values())).shape[-1]
        self.arrays = {key: _flat_if_free(array) for key, array in arrays.items()}

    def _taken(self, which: Which) -> tuple[dict[str, np.ndarray], np.ndarray | None]:
        taken = {}
        for key, array in self.arrays.items():
            index: Any = which
            if array.ndim > 2:
                index = np.unravel_index(numbers_of(which), self.shape)
            taken[key] = np.ma.filled(array[index].astype(float, copy=False), np.nan)
        kept = None if self.keeps is None else self.keeps(taken)
        wanted = {key: taken[key] for key in taken.keys() & self.specified.wanted.keys()}
        return self.selection.columns | wanted, kept

    def take(self, which: Which) -> dict[str, np.ndarray]:
        columns, kept = self._taken(which)
        return columns if kept is None else columns | {UNDECIDED: np.where(kept == 1, 0, np.nan)}

    def portions(self, which: Which, numbers: int, most: int) -> list[Which]:
        return _parts(which, self.longest, numbers, most)

    def selected(self, series: int) -> Selection:
        columns, kept = self._taken(slice(series, series + 1))
        columns = {key: column.reshape(-1).copy() for key, column in columns.items()}
        selection = self.selection._replace(columns=columns, notes=list(self.selection.notes))
        if kept is None:
            return selection
        columns[UNDECIDED] = kept.reshape(-1) * 0.0
        columns[MASKED] = (kept.reshape(-1) == 0) * 1.0
        return selection

    def together(self, which: np.ndarray) -> Selection:
        (columns, kept), shape = self._taken(which), (len(which), self.longest)
        columns[OWNER] = which[:, None] + 0.0
        if kept is not None:
            columns[UNDECIDED] = kept * 0.0
        columns = {key: np.broadcast_to(c, shape).flatten() for key, c in columns.items()}
        lines, steps = self.selection.rows.lines, np.arange(self.longest)
        rows = Rows(
            (which[:, None] * self.longest + steps).ravel(),
            None if lines is None else np.tile(lines, len(which)),
            self.selection.rows.line_word,
        )
        whole = self.selection._replace(columns=columns, rows=rows, notes=[*self.selection.notes])
        return whole if kept is None else whole.keeping(np.broadcast_to(kept, shape).ravel() != 0)


def _flat_if_free(array: np.ndarray) -> np.ndarray:
    """With one axis for the series, if that needs no copy."""
    shape = (math.prod(array.shape[:-1]), array.shape[-1])
    try:
        np.reshape(np.ma.getdata(array), shape, copy=False)
    except ValueError:
        return array
    return array.reshape(shape)


class Grouped(Series):
    """`selection` holds all the rows, and `codes` the series of each, or -1 for none."""

    def __init__(self, *common: Any, codes: np.ndarray) -> None:
        super().__init__(*common)
        self.order = np.argsort(codes, kind="stable")
        self.lengths = np.bincount(codes + 1, minlength=self.count + 1)
        self.firsts, self.lengths = np.cumsum(self.lengths)[:-1], self.lengths[1:]
        self.longest = int(self.lengths.max(initial=0))

    def take(self, which: Which) -> dict[str, np.ndarray]:
        lengths = self.lengths[which, None]
        steps = np.arange(max(lengths.max(), 1))
        rows = self.order.take(self.firsts[which, None] + steps, mode="clip")
        columns = {key: column.take(rows) for key, column in self.selection.columns.items()}
        if lengths.min() < len(steps):
            columns[UNDECIDED] = np.where(steps < lengths, columns.get(UNDECIDED, 0.0), np.nan)
        return columns

    def portions(self, which: Which, numbers: int, most: int) -> list[Which]:
        """Series of like length go together, since each part is as wide as its longest."""
        chosen = numbers_of(which)
        sizes = np.ceil(2 * np.log2(np.maximum(self.lengths[chosen], WIDEST_VECTOR)))
        return [
            part
            for size in np.unique(sizes)
            for part in _parts(chosen[sizes == size], int(2 ** (size / 2)), numbers, most)
        ]

    def selected(self, series: int) -> Selection:
        rows = self.order[self.firsts[series] :][: self.lengths[series]]
        return self.selection.keeping(rows)._replace(notes=list(self.selection.notes))

    def together(self, which: np.ndarray) -> Selection:
        lengths = self.lengths[which]
        shifts = np.repeat(self.firsts[which] - (np.cumsum(lengths) - lengths), lengths)
        rows = self.order[shifts + np.arange(len(shifts))]
        order = np.argsort(rows, kind="stable")
        selection = self.selection.keeping(rows[order])._replace(notes=list(self.selection.notes))
        selection.columns[OWNER] = np.repeat(which + 0.0, lengths)[order]
        return selection
