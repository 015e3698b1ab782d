"""Handing a problem, with a least-squares start, to its criterion's solver."""

import numpy as np

from curvewright.criteria.corners import solve_at_corners
from curvewright.criteria.orthogonal import solve_orthogonal
from curvewright.criteria.outliers import solve_robust
from curvewright.criteria.poisson import solve_poisson
from curvewright.criteria.robust import LOSSES
from curvewright.criteria.stage import Stage
from curvewright.problem.following import until_steady
from curvewright.problem.problem import Problem
from curvewright.problem.solution import Solution
from curvewright.problem.solving import solve_weighted
from curvewright.tables.blocks import thinned_rows

_SAMPLE = 2_000  # rows on which starts are tried


def solve_by_criterion(problem: Problem) -> Solution:
    if problem.loss == "poisson":
        return solve_poisson(problem)
    if problem.weighting.follows_fit and problem.loss not in LOSSES:
        return until_steady(problem, _solve_with)
    return _solve_with(problem, problem.first_weights())


def _solve_with(problem: Problem, weights: np.ndarray | None) -> Solution:
    stage = sample = Stage(problem, solve_weighted(problem.as_squares, weights), weights)
    if problem.x_sigma:
        return solve_orthogonal(stage)
    if len(problem.y) > _SAMPLE:
        rows = thinned_rows(len(problem.y), _SAMPLE)
        sample = Stage(
            problem.on_rows(rows), stage.first, None if weights is None else weights[rows]
        )
    return (solve_robust if problem.loss in LOSSES else solve_at_corners)(stage, sample)
