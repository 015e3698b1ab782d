"""What the best fit leaves in all the rows, and the data on which to search for it.

Residuals that look like noise on a sample prove little: the sample may have dropped a narrow peak,
and a wave may be faster than the first search looked. So all the residuals are scanned for a local
feature and for a wave. One that stands clear of the noise, or that rivals the weakest part of the
fit, sends the search back.

The data go back as a stand-in: rows drawn by their importance to the fit and to that feature,
whose y is the fit plus the denoised residual. With no noise in it, few rows serve for many.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from curvewright.formula.graph import Node
from curvewright.search.cells import Cells
from curvewright.search.scan import denoised, strongest_window
from curvewright.search.task import Task
from curvewright.search.waves import Waves
from curvewright.solve.batch import Outcome

_SCANNED = 256  # rows; among fewer, the draws of a search fall near every one
_STAND_IN_ROWS = 1_000
CLEAR = 10  # variances above the largest gain that noise is expected to show
RIVAL = 0.3  # of the weakest part's gain; a window or a sinusoid catches only some of a feature
_SINUSOIDS = 3


class Lead(NamedTuple):
    """A `sample` to search, or None for the first one, and frequencies to try, by carrier."""

    sample: Task | None
    frequencies: dict[Node, np.ndarray]


def evidence(share: np.ndarray, dof: np.ndarray | int, trials: float) -> np.ndarray:
    """Twice the log-likelihood ratio of a feature that explains this `share` of the residuals,
    less what noise gives at the best of so many `trials`."""
    return np.asarray(-dof * np.log1p(-np.minimum(share, 0.999)) - 2 * math.log(max(trials, 1)))


def leads(task: Task, waves: Waves, best: Outcome, *, sampled: bool) -> Iterator[Lead]:
    """`best` is on all the rows, with its errors."""
    if task.points.count >= _SCANNED or task.anatomy.waves:
        yield from _Leftover(task, waves, best, sampled).leads()


class _Leftover:
    """Gains are under the task's relative weights."""

    def __init__(self, task: Task, waves: Waves, best: Outcome, sampled: bool) -> None:
        self.task, self.waves, self.theta, self.sampled = task, waves, best.theta, sampled
        self.sse, self.dof = best.sse / task.weight_unit, task.points.count - len(best.theta)
        self.weakest = task.anatomy.weakest_gain(best.theta, best.errors) / task.weight_unit
        if task.points.program.opaque:  # its parts are unknown, and another search is dear
            self.weakest = self.sse

    def leads(self) -> Iterator[Lead]:
        """A fit whose weakest part gains more than all that is left can only be an alias."""
        if not self.sse < self.weakest:
            yield from self.features()
        if aliases := self.waves.aliases(self.theta, self.sse):
            yield Lead(None, aliases)

    def features(self) -> Iterator[Lead]:
        task, waves = self.task, self.waves
        if task.points.count >= _SCANNED and (signal := self.local_features()) is not None:
            yield Lead(self.stand_in(signal), {})
        frequencies = {
            carrier: peaks.frequencies
            for carrier, peaks, cycles in waves.unexplained(self.theta, self.sampled)
            if self.matters(peaks.gains[0], cycles)
        }
        if frequencies and self.sampled:
            sinusoids = waves.sinusoids(task.residuals(self.theta), frequencies, _SINUSOIDS)
            yield Lead(self.stand_in(sinusoids), frequencies)
        elif frequencies:
            yield Lead(None, frequencies)

    def matters(self, gain: np.ndarray, trials: float) -> bool:
        clear = evidence(gain / self.sse, self.dof, trials) > CLEAR
        return bool(clear or gain > RIVAL * self.weakest)

    def local_features(self) -> np.ndarray | None:
        """The denoised residuals, along the predictors in which they stand out most."""
        task = self.task
        weighted = task.residuals(self.theta)
        weighted *= task.weights
        views = []
        for names in task.anatomy.views:
            cells = Cells([task.columns[name] for name in names])
            sums, weights = (cells.summed(each[:, None]) for each in (weighted, task.weights))
            views.append((strongest_window(sums, weights, len(names))[0][0], cells, sums, weights))
        if not views:
            return None
        gain, cells, sums, weights = max(views, key=lambda view: view[0])
        if not self.matters(gain, sums.size):
            return None
        threshold = min(2 * math.log(sums.size) * self.sse / self.dof, 0.8 * gain)
        return cells.spread(denoised(sums[..., 0], weights[..., 0], threshold))

    def stand_in(self, signal: np.ndarray) -> Task:
        """Systematic sampling with inverse-probability weights. Equal shares go to all rows
        alike, to the fit's leverage and to the signal."""
        task, count = self.task, self.task.points.count
        chances = np.full(count, 1 / count)
        for importance in (self.leverage(), task.weights * signal**2):
            chances += np.nan_to_num(importance / importance.sum())
        chances = np.minimum(chances * (_STAND_IN_ROWS / chances.sum()), 1)
        totals = chances.cumsum()
        marks = np.arange(int(totals[-1])) + np.random.default_rng(0).random(int(totals[-1]))
        rows = np.union1d(np.searchsorted(totals, marks), np.flatnonzero(chances == 1))
        columns = {name: task.columns[name][rows] for name in task.anatomy.predictors}
        y = task.points.values(self.theta)[rows] + signal[rows]
        drawn = task.on_rows(columns, y, task.weights[rows] / chances[rows])
        return replace(drawn, is_denoised=True)

    def leverage(self) -> np.ndarray:
        """Each row's share of the squared derivatives, summed over the parameters."""
        points = self.task.points
        blocks = points.blocks()

        def squares(block: slice) -> np.ndarray:
            slopes = points.rows(self.theta, block)[1:]
            return np.asarray(np.nan_to_num(slopes**2, posinf=0) * self.task.weights[block])

        totals = sum(squares(block).sum(axis=1) for block in blocks)
        shares = np.nan_to_num(1 / totals, posinf=0)
        return np.concatenate([shares @ squares(block) for block in blocks])
