"""The direct solution of a model that is linear in all its parameters.

The first solution comes from the normal equations, or from QR where they are ill-conditioned.
It is then refined: with the gradient g = Jᵀr in double-double arithmetic and S·Sᵀ ≈ (JᵀJ)⁻¹,
θ += S·Sᵀ·g converges on the exact least-squares solution of the data as given, to more digits
than one double holds.
"""

import math
from typing import NamedTuple

import numpy as np

from curvewright.engine.points import BLOCK, Points, blocks_of
from curvewright.engine.record import address
from curvewright.engine.threads import run_all
from curvewright.solve.batch import Plan, descend
from curvewright.solve.factor import TRUSTED_INFLATION, Factor
from curvewright.solve.levenberg import Field, Wants

_ONE_STEP = Plan(steps=1, tolerance=0.0, wants=Wants.COVARIANCE, project=False, damping=0.0)
_MOST_REFINEMENTS = 12
_ENOUGH = 1e-26  # the error that may remain, as a share of the length of y


class LinearSolution(NamedTuple):
    """The parameters are `high + low`. The columns of `unfelt` change nothing in the fit."""

    high: np.ndarray
    low: np.ndarray
    sse: float
    root: np.ndarray
    unfelt: np.ndarray


def solve_linear(points: Points) -> LinearSolution | None:
    """None if the model is not finite at every row."""
    size = points.program.size
    theta = np.zeros((2, size))
    outcome = descend(points, theta[:1], None, _ONE_STEP)[0]
    if not math.isfinite(outcome.sse):
        return None
    inflation = float(outcome.field(Field.INFLATION))
    root, unfelt, theta[0] = outcome.root, np.empty((size, 0)), outcome.theta
    remainder = inflation * 1e-15  # the error that a step leaves, as a share of its length
    if inflation > TRUSTED_INFLATION:
        factor = Factor(points, np.zeros(size))
        root, unfelt, remainder, theta[0] = factor.root(), factor.unfelt(), 1.0, factor.step()
    earlier, enough = math.inf, (points.y_length() * _ENOUGH) ** 2
    for _ in range(_MOST_REFINEMENTS):
        sse, *gradient = _exact_sums(points, theta)
        pull = np.dot(gradient, root)
        fall = float(pull.dot(pull))
        if not fall < earlier:
            break
        change = theta[1] + root.dot(pull)
        high = theta[0] + change
        theta[1], theta[0] = change - (high - theta[0]), high
        if fall * remainder**2 <= enough:
            break
        earlier = fall
    if not math.isfinite(sse + fall):
        return None
    return LinearSolution(theta[0], theta[1], max(sse - fall, 0.0), root, unfelt)


def _exact_sums(points: Points, theta: np.ndarray) -> list[float]:
    kernel = points.program.function("exact_sums", **points.variant)
    blocks = blocks_of(points.count, 4 * BLOCK)
    totals = np.zeros((len(blocks), 1 + points.program.size, 2 * points.program.kernels.lanes))
    run_all(
        lambda k: kernel(points.record(blocks[k]), address(theta), 0, address(totals[k])),
        range(len(blocks)),
    )
    return [
        math.fsum(parts) for parts in totals.swapaxes(0, 1).reshape(len(totals[0]), -1).tolist()
    ]
