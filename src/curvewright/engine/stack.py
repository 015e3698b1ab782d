"""Many series of one length, laid side by side so that each takes one lane of a vector.

An interleaved array has the shape (groups, rows, lanes). What all series share has one group.
The last group is filled by repeating the last series.
"""

import math
from array import array
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from curvewright.engine.compiler import Kernel, compile_function, target
from curvewright.engine.ir import BYTE, INT, POINTER, REAL, Code, Value
from curvewright.engine.kernels import POINTS, STRIDES
from curvewright.engine.points import UNIT_WEIGHTS
from curvewright.engine.program import Program
from curvewright.engine.record import Record, address
from curvewright.formula.evaluate import evaluate

_CACHE_LINE = 64
# `series_step` and `row_step` are in bytes, as NumPy gives them.
_SOURCE = Record(first=POINTER, series=INT, rows=INT, series_step=INT, row_step=INT, out=POINTER)


class Stack:
    """`y` has a row for each series. So may each column, the givens and the root weights; with
    one dimension they are shared."""

    def __init__(
        self,
        program: Program,
        columns: Mapping[str, np.ndarray],
        givens: Any,
        y: np.ndarray,
        root_weights: np.ndarray | None = None,
        poisson: bool = False,
    ) -> None:
        self.program, (self.series, self.count), self.poisson = program, y.shape, poisson
        stored = [evaluate(node, columns) for node in program.columns]
        shape = np.broadcast_shapes(*map(np.shape, stored))
        self.columns = [interleaved(np.broadcast_to(column, shape)) for column in stored]
        self.addresses = array("Q", map(address, self.columns))
        self.y, self.givens = interleaved(y), interleaved(np.asarray(givens, float))
        self.root_weights = None if root_weights is None else interleaved(root_weights)
        for rows in self.columns + ([] if self.root_weights is None else [self.root_weights]):
            if rows.shape[1:] != self.y.shape[1:] or len(rows) not in (1, len(self.y)):
                raise ValueError("the columns do not match the series")

    @property
    def variant(self) -> dict[str, bool]:
        """Which form of the program's passes reads this stack."""
        weighted = self.root_weights is not None
        return {"stacked": True, "bulk": True, "weighted": weighted, "poisson": self.poisson}

    def record(self) -> bytes:
        """The kernels' view of the first group; `strides` lead to the others."""
        length, weighted = self.y[0].size, self.root_weights is not None
        return POINTS.pack(
            self.addresses.buffer_info()[0], 0, *map(address, self._arrays()), length, weighted
        )

    def strides(self) -> list[int]:
        shift = group_stride(self.columns[0]) if self.columns else 0
        return [shift, *map(group_stride, self._arrays())]

    def _arrays(self) -> tuple[np.ndarray, ...]:
        weights = UNIT_WEIGHTS if self.root_weights is None else self.root_weights
        return self.y, weights, self.givens

    def values(self, theta: np.ndarray) -> np.ndarray:
        """The model's value in each row of each series, given a row of parameters for each."""
        return self._values(theta).transpose(0, 2, 1).reshape(-1, self.count)[: self.series]

    def standard_residuals(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weighted residuals by row and series, in single precision and scaled to a length of 1;
        and each series' sum of squares."""
        residuals = self._values(theta)
        np.subtract(self.y, residuals, out=residuals)
        if self.root_weights is not None:
            residuals *= self.root_weights
        sse = np.einsum("gil,gil->gl", residuals, residuals)
        out = np.empty((self.count, *sse.shape), np.float32)
        np.multiply(residuals.transpose(1, 0, 2), sse**-0.5, out=out, casting="same_kind")
        return out.reshape(self.count, -1)[:, : self.series], sse.ravel()[: self.series]

    def _values(self, theta: np.ndarray) -> np.ndarray:
        out, parameters = aligned(self.y.shape), interleaved(theta)
        kernel = self.program.function("stacked_values", stacked=True, bulk=True)
        shape = STRIDES.pack(*self.strides(), group_stride(parameters), len(out))
        kernel(self.record(), address(parameters), shape, address(out))
        return out


def aligned(shape: tuple[int, ...]) -> np.ndarray:
    """Room in which no vector straddles two cache lines."""
    size = math.prod(shape)
    room = np.empty(size + _CACHE_LINE // 8)
    return room[-address(room) % _CACHE_LINE // 8 :][:size].reshape(shape)


def group_stride(groups: np.ndarray) -> int:
    """In doubles, and 0 if all groups share the array."""
    return groups[0].size if len(groups) > 1 else 0


def interleaved(matrix: np.ndarray) -> np.ndarray:
    """From a row for each series, in any memory layout, or from one row for all."""
    matrix = np.asarray(matrix, float)
    matrix, lanes = matrix if matrix.ndim == 2 else matrix[None], target().lanes
    out = aligned((-(-len(matrix) // lanes), matrix.shape[1], lanes))
    _interleaver()(_SOURCE.pack(address(matrix), *matrix.shape, *matrix.strides, address(out)))
    return out


def separated(stacked: np.ndarray, series: int) -> np.ndarray:
    """The reverse: a row for each series. Each column of the result is contiguous."""
    groups, rows, lanes = stacked.shape
    return stacked.transpose(1, 0, 2).reshape(rows, groups * lanes)[:, :series].T


@cache
def _interleaver() -> Kernel:
    return compile_function(_interleave, 1, "interleave")


def _interleave(code: Code, record: Value) -> None:
    source, lanes = _SOURCE.read(record), target().lanes
    for first in code.range(0, source.series, lanes):
        places = [code.at_most(first + lane, source.series - 1) for lane in range(lanes)]
        starts = [source.first.pointing_at(BYTE).offset(p * source.series_step) for p in places]
        out = source.out.offset(first * source.rows).pointing_at(REAL, lanes)
        for row in code.range(0, source.rows):
            vector = code.cast(0.0, REAL, lanes)
            for lane, start in enumerate(starts):
                cell = start.offset(row * source.row_step).pointing_at(REAL)
                vector = vector.with_lane(lane, cell.value)
            out[row] = vector
