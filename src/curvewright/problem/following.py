"""Weights that follow the fit, by iteratively reweighted least squares (IRLS).

With weights w(μ) of the fitted value, the fixed points are the stationary points of the
quasi-deviance, -2·Σ ∫ (y - μ)·w(μ) dμ (Wedderburn 1974). That ranks them, which their sums of
squares cannot, since each has its own weights.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from curvewright.errors import InputError
from curvewright.notes import Note
from curvewright.problem.poles import refuse_pole, weights_following
from curvewright.problem.problem import Problem
from curvewright.problem.solution import Solution

Solver = Callable[[Problem, np.ndarray], Solution]

_MOST_REFITS, _MOST_SEARCHES = 200, 3
_STEADY = 1e-11  # the largest relative change of a weight
_NEARLY_STEADY = 1e-7  # enough, where rounding keeps the change from shrinking further
_BETTER = 1e-6
_OF_THE_SEARCH = ("start_failed", "unconfirmed", "too_fast", "faster_wave")

_UNSTEADY = Note(
    "unsteady_weights",
    "The weights did not settle as the fit was repeated. Give fixed weights, or sigma.",
)


@np.errstate(all="ignore")
def until_steady(problem: Problem, solve_with: Solver) -> Solution:
    """The first weights come from the measured values, and may favour another optimum than the
    final ones. So the search is repeated under those."""
    weights, (free, linear_count, _) = problem.first_weights(), problem.layout
    assert weights is not None
    best = _steadied(problem, solve_with, solve_with(problem, weights), weights)
    searched = linear_count < len(free) and not problem.start.keys() >= {*free}
    for _ in range(_MOST_SEARCHES * searched):
        weights = weights_following(problem, _fitted(problem, best))
        rival = solve_with(problem, weights)
        if not _objective(rival) < _objective(best) * (1 - _BETTER):
            break
        with suppress(InputError):
            rival = _steadied(problem, solve_with, rival, weights)
            if not problem.is_plain or _deviance_change(problem, best, rival) < 0:
                best = rival
        if best is not rival:
            break
    return best


def _steadied(
    problem: Problem, solve_with: Solver, first: Solution, weights: np.ndarray
) -> Solution:
    solution, earlier, pace = first, math.inf, 1.0
    for _ in range(_MOST_REFITS):
        wanted = weights_following(problem, _fitted(problem, solution))
        change = float(np.max(abs(wanted / weights - 1)))
        if change <= _STEADY or earlier <= change <= _NEARLY_STEADY:
            kept = [note for note in first.notes if note.code in _OF_THE_SEARCH]
            solution = solution._replace(notes=tuple(dict.fromkeys([*kept, *solution.notes])))
            break
        pace = max(pace / 2, 0.25) if change >= earlier else pace  # shorter steps damp a swing
        weights, earlier = weights * (wanted / weights) ** pace, change
        reached = dict(zip(problem.layout.free, solution.theta.tolist(), strict=True))
        solution = solve_with(problem._replace(start=reached), weights)
        if not solution.converged and not first.converged and change < 0.01:
            break
    else:
        solution = solution._replace(
            converged=False,
            withheld=frozenset(problem.layout.free),
            notes=(*solution.notes, _UNSTEADY),
        )
    refuse_pole(problem, _fitted(problem, solution), solution.converged)
    return solution


def _fitted(problem: Problem, solution: Solution) -> np.ndarray:
    return np.asarray(solution.curve.at(problem.columns, len(problem.y))[0])


def _objective(solution: Solution) -> float:
    return solution.sse if solution.criterion is None else solution.criterion.objective


def _deviance_change(problem: Problem, old: Solution, new: Solution) -> float:
    """By Gauss-Legendre quadrature along the straight path between the two curves."""
    begin, total = _fitted(problem, old), 0.0
    way = _fitted(problem, new) - begin
    for node, share in zip(*np.polynomial.legendre.leggauss(8), strict=True):
        fitted = begin + way * (node + 1) / 2
        weights = problem.with_counts(problem.weighting_at(problem.columns, fitted))
        total -= share * float(np.sum((problem.y - fitted) * weights * way))
    return total
