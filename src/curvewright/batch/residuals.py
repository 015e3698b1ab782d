"""What the fits of some series leave unexplained: a pattern, a local feature or a wave.

A gain is a share of the series' own sum of squares, so that no series counts for more because it is
noisier.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from curvewright.batch.chunk import Chunk
from curvewright.formula.evaluate import evaluate
from curvewright.search.anatomy import Anatomy, Wave
from curvewright.search.cells import Cells
from curvewright.search.periodogram import Peaks, Periodogram
from curvewright.search.scan import strongest_window
from curvewright.search.waves import oscillating_part

_ABREAST = 4  # series, which NumPy transforms in one vector
_CYCLES_AT_ONCE = 2**12  # in each lane of one transform, so that it stays in the cache


class Feature(NamedTuple):
    """The strongest window of each series, with the predictors' values at its middle."""

    gain: np.ndarray
    place: dict[str, np.ndarray]


class Residuals:
    """`standard` and the `roots` of the weights run by row and series."""

    def __init__(self, chunk: Chunk, anatomy: Anatomy, theta: np.ndarray) -> None:
        self.chunk, self.anatomy, self.theta = chunk, anatomy, theta
        squares = chunk.as_squares
        self.columns = {name: _shared(squares.problem.columns[name]) for name in anatomy.predictors}
        self.standard, self.sse = squares.stack.standard_residuals(theta)
        roots = np.ones(len(self.standard)) if squares.roots is None else squares.roots
        self.largest_root = roots.max(axis=-1, keepdims=True)
        self.roots = np.atleast_2d(roots / self.largest_root).T.astype(np.float32, order="C")

    def pattern(self) -> np.ndarray:
        """The correlation of neighbours, in standard deviations of that of noise."""
        residuals = self.standard
        if self.chunk.as_squares is not self.chunk:
            # Signs are alike for any noise, and shrug off outliers.
            residuals = np.sign(self.chunk.stack.standard_residuals(self.theta)[0])
            residuals /= np.linalg.norm(residuals, axis=0)
        if len(self.columns) == 1 and (np.diff(x := next(iter(self.columns.values()))) < 0).any():
            residuals = np.take_along_axis(residuals, np.atleast_2d(x.argsort()).T, axis=0)
        likeness = np.einsum("ij,ij->j", residuals[1:], residuals[:-1])
        return np.asarray(likeness * np.sqrt(self.chunk.n))

    def features(self, rows: np.ndarray | slice = slice(None)) -> list[Feature]:
        """Of these series, along each set of predictors that can hold one."""
        found, roots = [], self.roots[:, rows] if self.roots.shape[1] > 1 else self.roots
        weighted = self.standard[:, rows] * roots
        for names in self.anatomy.views if weighted.size else ():
            cells = Cells(
                [c[rows] if c.ndim > 1 else c for c in map(self.columns.__getitem__, names)]
            )
            sums, weights = cells.summed(weighted), cells.summed(roots**2)
            gain, middle = strongest_window(sums, weights, len(names))
            found.append(Feature(gain, dict(zip(names, cells.coordinates(middle), strict=True))))
        return found

    def peaks(self, wave: Wave, rows: np.ndarray, count: int, *, partial: bool) -> Peaks:
        """Of these series' residuals; or of their `partial` ones, which keep the wave's part."""
        found = np.zeros((2, len(rows), count))
        if not len(rows):
            return Peaks(*found)
        roots = np.broadcast_to(self.roots, self.standard.shape).T[rows]
        signal = self.standard.T[rows] / np.where(roots > 0, roots, 1)
        if partial:
            own = oscillating_part(self.anatomy.expression, wave, self._named(rows))
            signal = signal + own * (self.largest_root / np.sqrt(self.sse)[:, None])[rows]
        carrier = evaluate(wave.carrier, self.columns)
        shared = Periodogram(carrier) if carrier.ndim == 1 else None
        at_once = _ABREAST * math.ceil(_CYCLES_AT_ONCE / shared.most_cycles) if shared else 1
        for first in range(0, len(rows), at_once):
            spectrum, part = (
                shared or Periodogram(carrier[rows[first]]),
                slice(first, first + at_once),
            )
            found[:, part] = spectrum.peaks(
                signal[part], roots[part] ** 2, spectrum.most_cycles, count
            )
        return Peaks(*found)

    def _named(self, rows: np.ndarray) -> dict[str, Any]:
        names = (*self.anatomy.parameters, *self.chunk.form.program.givens)
        givens = np.broadcast_to(self.chunk.givens, (len(self.theta), self.chunk.givens.shape[-1]))
        values = np.hstack([self.theta, givens])[rows].T[..., None]
        columns = {n: c[rows] if c.ndim > 1 else c for n, c in self.columns.items()}
        return columns | dict(zip(names, values, strict=True))


def _shared(column: np.ndarray) -> np.ndarray:
    """One row, if all series have the same."""
    return column[0] if column.ndim > 1 and (column == column[0]).all() else column
