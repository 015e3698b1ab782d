"""A grid over some predictors, whose cells hold about equal numbers of each one's values."""

import math
from collections.abc import Sequence

import numpy as np

from curvewright.tables.blocks import is_rising, mapped

_MOST_CELLS = 2**18


class Cells:
    """A column has a value for each row, and may have a row of them for each series. `edges`
    holds, for each column, the lowest value in each cell."""

    def __init__(self, columns: Sequence[np.ndarray]) -> None:
        self.count = count = columns[0].shape[-1]
        side = max(int(min(count, _MOST_CELLS) ** (1 / len(columns)) + 1e-6), 1)
        self.starts = np.arange(side) * count // side
        self.numbers: np.ndarray | None = None  # of each row's cell, unless they are runs of rows
        if len(columns) == 1 and columns[0].ndim == 1 and is_rising(columns[0]):
            self.edges = [columns[0][self.starts]]
        else:
            places, self.edges = map(list, zip(*map(self._cut, columns), strict=True))
            self.numbers = np.ravel_multi_index(np.broadcast_arrays(*places), self.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(edges.shape[-1] for edges in self.edges)

    def _cut(self, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if column.ndim > 1:
            order = column.argsort(kind="stable")
            places = np.empty(column.shape, np.intp)
            np.put_along_axis(places, order, self._runs()[None], -1)
            return places, np.take_along_axis(column, order[:, self.starts], -1)
        edges = np.unique(np.sort(column)[self.starts])
        return mapped(lambda part: edges.searchsorted(part, "right") - 1, column, np.intp), edges

    def _runs(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=self.count))

    def summed(self, values: np.ndarray) -> np.ndarray:
        """From rows by series to cells by series."""
        if self.numbers is None:
            whole = len(self.starts) == self.count
            return values if whole else np.add.reduceat(values, self.starts)
        values, numbers = np.broadcast_arrays(values, np.atleast_2d(self.numbers).T)
        series = values.shape[1]
        index = numbers * series + np.arange(series)
        sums = np.bincount(index.ravel(), values.ravel(), math.prod(self.shape) * series)
        return sums.astype(values.dtype, copy=False).reshape(*self.shape, series)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """For one series, from a value for each cell to one for each row."""
        return np.asarray(values.ravel()[self._runs() if self.numbers is None else self.numbers])

    def coordinates(self, places: np.ndarray) -> list[np.ndarray]:
        """For each series, the predictors' values at a place that is counted in cells."""
        found = []
        for edges, place in zip(self.edges, places, strict=True):
            ends = np.array([np.floor(place), np.ceil(place)], int).T.clip(0, edges.shape[-1] - 1)
            found.append(np.take_along_axis(np.atleast_2d(edges), ends, -1).mean(axis=1))
        return found
