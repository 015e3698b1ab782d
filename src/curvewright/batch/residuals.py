"""What the fits of some series leave unexplained: a pattern, a local feature or a wave.

Gains are in units of each series' own residual variance, so that no series counts for more because
it is noisier.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from curvewright.batch.chunk import Chunk
from curvewright.formula.evaluate import evaluate
from curvewright.search.anatomy import Anatomy, Wave
from curvewright.search.cells import Cells
from curvewright.search.periodogram import Peaks, Periodogram
from curvewright.search.scan import strongest_window
from curvewright.search.waves import oscillating_part

_MOST_SPECTRAL = 2**20  # numbers in the spectra that are taken at once
_CYCLES_TO_NUMBERS = 10


class Feature(NamedTuple):
    """The strongest window of each series, with the predictors' values at its middle."""

    gain: np.ndarray
    place: dict[str, np.ndarray]


class Residuals:
    def __init__(self, chunk: Chunk, anatomy: Anatomy, theta: np.ndarray) -> None:
        self.chunk, self.anatomy, self.theta = chunk.as_squares, anatomy, theta
        problem, roots = self.chunk.problem, self.chunk.roots
        self.columns = {name: _shared(problem.columns[name]) for name in anatomy.predictors}
        self.weights = np.ones(problem.y.shape[1]) if roots is None else roots**2
        self.values = problem.y - self.chunk.values(theta)
        self.weighted = self.values if roots is None else self.values * self.weights
        self.dof = np.maximum(chunk.n - theta.shape[1], 1)
        self.variance = np.einsum("ij,ij->i", self.weighted, self.values) / self.dof

    def pattern(self, original: Chunk) -> np.ndarray:
        """The correlation of neighbours, in standard deviations of that of noise."""
        residuals = self.values if self.chunk.roots is None else self.values * self.chunk.roots
        if original is not self.chunk:  # signs are alike for any noise, and shrug off outliers
            residuals = np.sign(self.values + original.problem.y - self.chunk.problem.y)
            residuals *= self.weights > 0
        if len(self.columns) == 1 and (np.diff(x := next(iter(self.columns.values()))) < 0).any():
            residuals = np.take_along_axis(residuals, np.atleast_2d(x.argsort()), axis=1)
        likeness = np.einsum("ij,ij->i", residuals[:, 1:], residuals[:, :-1])
        likeness /= np.einsum("ij,ij->i", residuals, residuals)
        return np.asarray(likeness * np.sqrt(original.n))

    @cached_property
    def features(self) -> list[Feature]:
        found = []
        for names in self.anatomy.views:
            cells = Cells([self.columns[name] for name in names])
            sums, weights = cells.summed(self.weighted), cells.summed(self.weights)
            gain, middle = strongest_window(sums, weights, len(names))
            place = dict(zip(names, cells.coordinates(middle), strict=True))
            found.append(Feature(gain / self.variance, place))
        return found

    def peaks(self, wave: Wave, rows: np.ndarray, count: int, *, partial: bool) -> Peaks:
        """Of these series' residuals; or of their `partial` ones, which keep the wave's own part."""
        signal, carrier = self.values[rows], evaluate(wave.carrier, self.columns)
        if partial:
            signal = signal + oscillating_part(self.anatomy.expression, wave, self._named(rows))
        weights = np.broadcast_to(self.weights, self.values.shape)[rows]
        found = np.zeros((2, len(rows), count))
        shared = Periodogram(carrier) if carrier.ndim == 1 else None
        at_once = 1 + int(_MOST_SPECTRAL / _CYCLES_TO_NUMBERS / shared.most_cycles) if shared else 1
        for first in range(0, len(rows), at_once):
            spectrum, part = (
                shared or Periodogram(carrier[rows[first]]),
                slice(first, first + at_once),
            )
            found[:, part] = spectrum.peaks(
                signal[part], weights[part], spectrum.most_cycles, count
            )
        return Peaks(found[0], found[1] / self.variance[rows, None])

    def _named(self, rows: np.ndarray) -> dict[str, Any]:
        names = (*self.anatomy.parameters, *self.chunk.form.program.givens)
        givens = np.broadcast_to(self.chunk.givens, (len(self.theta), self.chunk.givens.shape[-1]))
        values = np.hstack([self.theta, givens])[rows].T[..., None]
        columns = {n: c[rows] if c.ndim > 1 else c for n, c in self.columns.items()}
        return columns | dict(zip(names, values, strict=True))


def _shared(column: np.ndarray) -> np.ndarray:
    """One row, if all series have the same."""
    return column[0] if column.ndim > 1 and (column == column[0]).all() else column
