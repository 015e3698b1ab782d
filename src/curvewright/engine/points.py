"""One series, as a program's kernels read it."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from curvewright.engine.ir import INT
from curvewright.engine.kernels import POINTS
from curvewright.engine.opaque import OpaqueProgram
from curvewright.engine.program import Program
from curvewright.engine.record import Record, address
from curvewright.formula.all_rows import PLACE
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import symbol

WIDEST_VECTOR = 8
BLOCK = 16_384  # rows; a block's Jacobian stays in the processor's cache
LONG = 4 * BLOCK  # rows from which a pass is worth sharing among threads
UNIT_WEIGHTS = np.ones((1, WIDEST_VECTOR))

_MOST_STORED = 6_000_000  # numbers; past this, costly columns are computed afresh in each pass
_ROWS_SHAPE = Record(stride=INT, wanted=INT)
_UNIT_WEIGHTS_ADDRESS = address(UNIT_WEIGHTS)


def blocks_of(count: int, size: int = BLOCK) -> list[slice]:
    """The last block takes in a remainder that is shorter than a vector."""
    starts = range(0, max(count - WIDEST_VECTOR + 1, 1), size)
    return [slice(*ends) for ends in pairwise([*starts, count])]


class Points:
    """The caller's arrays are read in place, and must not change. Only a series that is shorter
    than a vector is copied, and filled up with rows of no weight."""

    def __init__(
        self,
        program: Program,
        columns: Mapping[str, np.ndarray],
        givens: Sequence[float],
        y: np.ndarray,
        root_weights: np.ndarray | None = None,
        poisson: bool = False,
    ) -> None:
        self.program, self.count, self.givens = program, len(y), givens
        self.y, self.root_weights, self.poisson = y, root_weights, poisson
        self.variant: dict[str, Any] = {}
        stored = program.columns
        if program.opaque and PLACE not in columns:
            columns = {**columns, PLACE: np.full(self.count, np.nan)}
        if self.count * sum(bool(node.args) for node in stored) > _MOST_STORED:
            stored = [symbol(n) for n in sorted(frozenset().union(*(c.names for c in stored)))]
            self.variant = {"columns": tuple(stored)}
        arrays = [evaluate(node, columns) if node.args else columns[node.name] for node in stored]
        arrays += [y] if root_weights is None else [y, root_weights]
        self.arrays = [np.ascontiguousarray(each, float) for each in arrays]
        if any(each.shape != (self.count,) for each in self.arrays):
            raise ValueError("the columns differ in length")
        if self.count < WIDEST_VECTOR:
            filled = np.zeros((len(stored) + 2, WIDEST_VECTOR))
            filled[: len(arrays), : self.count] = self.arrays
            filled[:-1, self.count :] = filled[:-1, self.count - 1, None]
            filled[-1, : self.count] = 1.0 if root_weights is None else root_weights
            self.arrays = list(filled)
        self.addresses, self.given = array("Q", map(address, self.arrays)), array("d", givens)
        self.stored = len(stored)

    @property
    def summing(self) -> dict[str, Any]:
        """The variant of the passes that a descent calls."""
        return self.variant | {"poisson": True} if self.poisson else self.variant

    def record(self, block: slice | None = None) -> bytes:
        """The kernels' view of all the rows, or of one of `blocks_of`."""
        start, stop = (block.start, block.stop) if block else (0, self.count)
        weighted = len(self.addresses) > self.stored + 1
        return POINTS.pack(
            self.addresses.buffer_info()[0],
            start,
            self.addresses[self.stored] + 8 * start,
            self.addresses[-1] + 8 * start if weighted else _UNIT_WEIGHTS_ADDRESS,
            self.given.buffer_info()[0],
            max(stop - start, WIDEST_VECTOR),
            weighted,
        )

    def y_length(self) -> float:
        """The square root of the weighted sum of y², from a sample if the series is long."""
        step = 1 + self.count // LONG
        y = self.y[::step]
        y = y if self.root_weights is None else y * self.root_weights[::step]
        return math.sqrt(step * float(np.einsum("i,i", y, y) if step > 1 else np.vdot(y, y)))

    def rows(self, theta: np.ndarray, block: slice, *, partials: bool = True) -> np.ndarray:
        """The model's values on a block and, beneath them, each partial derivative."""
        count, theta = block.stop - block.start, np.ascontiguousarray(theta, float)
        if isinstance(self.program, OpaqueProgram):
            return self.program.rows(self, theta, partials)[:, block]
        out = np.empty((1 + partials * self.program.size, max(count, WIDEST_VECTOR)))
        shape = _ROWS_SHAPE.pack(out.shape[1], partials)
        kernel = self.program.function("rows", **self.variant)
        kernel(self.record(block), address(theta), shape, address(out))
        return out[:, :count]

    def values(self, theta: np.ndarray) -> np.ndarray:
        return self.rows(theta, slice(0, self.count), partials=False)[0]

    def blocks(self) -> list[slice]:
        """A function is called on all its rows, so it has one."""
        return blocks_of(self.count, self.count if self.program.opaque else BLOCK)

    def weighted_rows(self, theta: np.ndarray) -> Iterator[np.ndarray]:
        """Block by block, the weighted residuals and, beneath them, the weighted derivatives."""
        for block in self.blocks():
            rows = self.rows(theta, block)
            rows[0] = self.y[block] - rows[0]
            yield rows if self.root_weights is None else rows * self.root_weights[block]
