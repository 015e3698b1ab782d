"""One fit by Huber's or the bisquare loss."""

from contextlib import suppress
from typing import Self

import numpy as np

from curvewright.criteria.resistant import common_merits, resistant_starts, rivals_on_all_rows
from curvewright.criteria.reweighting import base_weights, reweigh
from curvewright.criteria.robust import (
    LOSSES,
    ordinary_noise,
    sizes_and_scale,
    summary,
)
from curvewright.criteria.stage import Stage, places
from curvewright.errors import InputError
from curvewright.notes import Note
from curvewright.problem.poles import refuse_pole
from curvewright.problem.solution import Criterion, Solution
from curvewright.problem.solving import solve_weighted
from curvewright.solve.batch import Plan, descend

_REFIT = Plan(steps=30, tolerance=1e-22, project=False, damping=1e-6)
_ROUGHLY, _FINALLY = 1e-3, 1e-9
_CLEARLY = 1.0  # in the loss, whose unit is one typical squared residual


class _Starts:
    """Several starts for one series."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.problem, self.observations = stage, stage.problem, stage.problem.counts
        self.points = stage.points(None)

    def values(self, theta: np.ndarray) -> np.ndarray:
        return np.array([self.points.values(row) for row in theta])

    def refit(self, theta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        pairs = zip(theta, map(self.stage.points, weights), strict=True)
        return np.vstack(
            [descend(p, row[None], self.stage.bounds, _REFIT).theta for row, p in pairs]
        )

    def only(self, rows: np.ndarray) -> Self:
        return self

    def best(self, theta: np.ndarray) -> np.ndarray:
        """Of these starts' ends. An earlier one is preferred unless a later is clearly better."""
        theta = reweigh(self, theta, _ROUGHLY, self.problem.loss)[0]
        fitted = self.values(theta)
        sizes, scale = sizes_and_scale(self.problem, fitted, self.stage.weights, self.observations)
        merits = common_merits(sizes, scale, self.observations, self.problem.loss)
        return np.asarray(theta[np.argmax(merits <= merits.min() + _CLEARLY)])


def solve_robust(stage: Stage, sample: Stage) -> Solution:
    """`sample` is the stage on at most a few thousand rows, on which starts are tried."""
    problem, starts = stage.problem, _Starts(sample)
    is_curved = problem.layout.linear_count < stage.size
    begun = np.array([*stage.given_start(), stage.curve.theta])
    if not (is_curved or problem.loss == "bisquare"):
        theta = stage.curve.theta  # the loss is convex
    elif stage.given_start():
        theta = starts.best(begun)
    else:
        eased = reweigh(starts, begun, _ROUGHLY, "huber")[0]
        theta = starts.best(np.vstack([eased, resistant_starts(sample)[1:]]))
        if is_curved:
            theta = _searched_again(starts, theta)
    if len(rivals := rivals_on_all_rows(stage, sample, theta)) > 1:
        theta = _Starts(stage).best(rivals)
    [theta], [settled] = reweigh(_Starts(stage), theta[None], _FINALLY, problem.loss)
    return _concluded(stage, theta, bool(settled))


def _searched_again(starts: _Starts, theta: np.ndarray) -> np.ndarray:
    """With the outliers known, the ordinary search can try once more."""
    stage, problem = starts.stage, starts.problem
    sizes, scale = sizes_and_scale(problem, stage.values(theta), stage.weights, problem.counts)
    weights = LOSSES["bisquare"].factor(sizes / scale) * (
        1 if stage.weights is None else stage.weights
    )
    with suppress(InputError):
        again = stage.theta_of(solve_weighted(problem.as_squares, weights))
        theta = starts.best(np.array([again, theta]))
    return theta


def _concluded(stage: Stage, theta: np.ndarray, settled: bool) -> Solution:
    problem, fitted = stage.problem, stage.values(theta)
    if problem.weighting.follows_fit:
        refuse_pole(problem, fitted, settled)
    stage.weights = base_weights(problem, fitted)
    sizes, scale = sizes_and_scale(problem, fitted, stage.weights, problem.counts)
    found = summary(problem, sizes, scale, problem.counts, rank := stage.rank(theta))
    noise = ordinary_noise(sizes, problem.counts, scale.item(), rank)
    marked = np.flatnonzero(found.factors < LOSSES[problem.loss].listed_below)
    criterion = Criterion(
        float(found.objective), float(found.variance), int(found.dof),
        noise, scale.item(), marked, found.factors,
    )  # fmt: skip
    pulls = np.copysign(sizes, problem.y - fitted) * found.factors * np.nan_to_num(found.gain)
    criterion = stage.with_pulls(theta, pulls, found.kept, criterion)
    notes = [_discounted_note(stage, marked, found.factors)] if len(marked) else []
    return stage.concluded(theta, criterion, converged=settled, notes=tuple(notes))


def _discounted_note(stage: Stage, marked: np.ndarray, factors: np.ndarray) -> Note:
    worst = marked[np.argsort(factors[marked], kind="stable")]
    counted = "1 point was" if len(marked) == 1 else f"{len(marked):,} points were"
    ignored = np.count_nonzero(factors == 0)
    return Note(
        "discounted",
        f"{counted} discounted{f' ({ignored:,} wholly)' * bool(ignored)}, the farthest first: "
        f"{places(stage.problem, worst)}.",
    )
