"""Profile intervals: the values at which a parameter can be held without a significant loss.

A walk follows one valley, and there may be a lower one beside it. So each point that any walk
found acceptable is a witness: an interval that leaves one out is walked on from there.
"""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from curvewright.engine.points import Points
from curvewright.infer.effort import spend
from curvewright.infer.reference import for_profiles
from curvewright.infer.shifting import profiler_for
from curvewright.infer.walk import FROM_AFAR, WARY, Trial, Walk, walk, walk_on
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.solving import task_for
from curvewright.solve.factor import Factor

_FORESEEN = 0.1  # standard errors
_SAME, _OFF_CENTRE = 1e-6, 0.01  # of an end


class Profiles(NamedTuple):
    """`ends` has a row for each free parameter."""

    ends: np.ndarray
    notes: list[Note]
    witnesses: list[Trial]
    work: float


_known: WeakKeyDictionary[Estimate, dict[float, Profiles]] = WeakKeyDictionary()


def profile_intervals(estimate: Estimate, goal: float) -> Profiles:
    """They are kept, since every derived value needs their witnesses."""
    known = _known.setdefault(estimate, {})
    if goal in known:
        spend(known[goal].work, once_for=(estimate, goal))
    else:
        known[goal] = _profiles(estimate, goal)
        spend(0, once_for=(estimate, goal))  # it was counted on the way
    return known[goal]


def _profiles(estimate: Estimate, goal: float) -> Profiles:
    """Weights that follow the fit stay at their final values."""
    estimate, weights = for_profiles(estimate)
    problem, solution, variance = estimate.problem, estimate.solution, estimate.variance
    task, theta = task_for(problem, weights), solution.theta
    profiler = profiler_for(
        problem.x_sigma, problem.counts,
        task.points, problem.columns, task.bounds, theta, estimate.objective, variance,
    )  # fmt: skip
    covariance, names = solution.root @ solution.root.T, task.points.program.parameters
    errors = np.sqrt(np.diag(covariance) * variance)
    headings = covariance / np.diag(covariance)[:, None]
    profiler.leeway = _FORESEEN * errors * (not solution.withheld)
    if solution.withheld:
        doubtful = np.array([name in solution.withheld for name in names])
        errors = np.where(doubtful, _natural_steps(task.points, theta, variance), errors)
        headings[doubtful] = 0
    # Walk k is of parameter k // 2, and goes upward if k is odd.
    origins = [Trial(value, 0.0, theta) for value in theta.tolist()]
    walls, steps = profiler.bounds.T.ravel().tolist(), np.outer(errors, [-1, 1]).ravel().tolist()
    walks: dict[int, Walk] = {
        k: walk(origins[k // 2], step, headings[k // 2], goal, walls[k], _stops(estimate, k // 2))
        for k, step in enumerate(steps)
    }

    def hold(asking: list[int], values: np.ndarray, bounds: np.ndarray) -> None:
        bounds[range(len(asking)), :, [k // 2 for k in asking]] = values[:, None]

    ends = profiler.run(walks, hold)
    # Once a held value has crossed zero, its partners may have passed through infinity.
    witnesses = [t for k, t in profiler.trials if t.tau < goal and t.value * theta[k // 2] > 0]
    seen = np.reshape([trial.theta for trial in witnesses], (-1, len(theta))).T.tolist()
    further = {
        k: onward
        for k, step in enumerate(steps)
        if (
            onward := walk_on(
                origins[k // 2], step, ends[k], witnesses, seen[k // 2], goal, walls[k]
            )
        )
    }
    ends |= profiler.run(further, hold)
    pairs = [unmirrored(ends[2 * j], ends[2 * j + 1], o.value) for j, o in enumerate(origins)]
    return Profiles(np.reshape(pairs, (-1, 2)), profiler.notes, witnesses, profiler.work)


def unmirrored(lower: float, upper: float, value: float) -> tuple[float, float]:
    """A width that may be 0 has the same profile on the other side, which adds nothing."""
    if abs(lower + upper) < _SAME * upper and abs(value) > _OFF_CENTRE * upper:
        return (0.0, upper) if value > 0 else (lower, 0.0)
    return lower, upper


def _stops(estimate: Estimate, j: int) -> tuple[float, ...]:
    free, linear_count, _ = estimate.problem.layout
    if not estimate.converged and free[j] in estimate.solution.withheld:
        return FROM_AFAR
    return WARY if j >= linear_count else ()


def _natural_steps(points: Points, theta: np.ndarray, variance: float) -> np.ndarray:
    """First steps for parameters that have no standard error: their own size, or what would
    move the curve by the noise."""
    steps, factor = abs(theta) / 4, Factor(points, theta)
    if factor.finite:
        steps = np.where(steps > 0, steps, math.sqrt(variance) / factor.units)
    return np.where(steps > 0, steps, 1.0)
