"""Profiles of a fit with errors in x, along which each point's nearest place on the curve moves.

With the places held, a refit is weighted least squares on the curve's tangents there. Taking turns
between that and moving the places is Gauss-Newton on the whole problem, for all walks at once.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from curvewright.engine.stack import Stack
from curvewright.formula.derivatives import gradient
from curvewright.formula.evaluate import evaluate
from curvewright.infer.profiler import Profiler
from curvewright.solve.batch import Outcome, Plan, descend_stack

_REFIT = Plan(steps=30, tolerance=1e-11, project=False, damping=1e-6)
_MOST_TURNS = 60
_STEADY = 1e-7  # variances


class ShiftingProfiler(Profiler):
    """`points` have the weights of y alone. A shift is in units of its `sigmas`, and each row's
    costs its square `counts` times."""

    def __init__(self, sigmas: Mapping[str, np.ndarray], counts: Any, *usual: Any) -> None:
        super().__init__(*usual)
        self.sigmas, self.counts, names = sigmas, counts, list(sigmas)
        self.partials = gradient(self.points.program.expression, names, varying=names)
        roots = self.points.root_weights
        self.weights = 1.0 if roots is None else roots**2

    def _descend(self, starts: np.ndarray, bounds: np.ndarray) -> Outcome:
        points, theta, best = self.points, np.clip(starts, bounds[:, 0], bounds[:, 1]), None
        shifts = np.zeros((len(self.sigmas), len(theta), points.count))
        pace, earlier = np.ones((len(theta), 1)), np.full(len(theta), np.inf)
        y, own = np.broadcast_to(points.y, shifts.shape[1:]), self.weights / self.counts
        columns, misfit, slopes = self._at(theta, shifts)
        for turn in range(_MOST_TURNS):
            along, shares = (slopes * shifts).sum(axis=0), 1 / (1 + own * (slopes**2).sum(axis=0))
            roots = np.sqrt(self.weights * shares)
            stack = Stack(points.program, columns, points.givens, y + along, roots)
            outcome = descend_stack(stack, theta, bounds, _REFIT)
            theta = outcome.theta.copy()
            _, misfit, slopes = self._at(theta, shifts)
            pulls = own * (misfit + (slopes * shifts).sum(axis=0))
            shifts += pace * (slopes * pulls / (1 + own * (slopes**2).sum(axis=0)) - shifts)
            columns, misfit, slopes = self._at(theta, shifts)
            total = (self.weights * misfit**2 + self.counts * (shifts**2).sum(axis=0)).sum(axis=1)
            outcome.sse[:], best = total, best or outcome
            lower = (total < best.sse) | np.isnan(best.sse)
            best.table[lower] = outcome.table[lower]
            if turn and not (abs(total - earlier) > _STEADY * self.variance).any():
                break
            pace[total > earlier + _STEADY * self.variance] /= 2
            earlier = total
        assert best is not None
        return best

    def _at(
        self, theta: np.ndarray, shifts: np.ndarray
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
        """The moved columns; and there, the misfit and its change for one sigma of each."""
        program, shape = self.points.program, shifts.shape[1:]
        self.spend_in_numpy(2 + 2 * len(self.sigmas), shifts[0].size)  # with its share of a refit
        columns = {name: np.broadcast_to(column, shape) for name, column in self.columns.items()}
        for (name, sigma), shift in zip(self.sigmas.items(), shifts, strict=True):
            columns[name] = columns[name] + sigma * shift
        known = (*theta.T[..., None], *self.points.givens)
        values = columns | dict(zip((*program.parameters, *program.givens), known, strict=True))
        slopes = np.empty_like(shifts)
        for slope, partial, sigma in zip(slopes, self.partials, self.sigmas.values(), strict=True):
            slope[:] = evaluate(partial, values) * sigma
        slopes[~np.isfinite(slopes)] = 0
        return columns, self.points.y - evaluate(program.expression, values), slopes


def profiler_for(sigmas: Mapping[str, np.ndarray] | None, counts: Any, *usual: Any) -> Profiler:
    if not sigmas:
        return Profiler(*usual)
    return ShiftingProfiler(sigmas, 1.0 if counts is None else counts, *usual)
