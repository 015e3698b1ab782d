"""Where weights that follow the fit grow without limit, as 1/y² does at a blank of zero.

Readings that scatter to both sides of such a pole contradict the noise that the weights describe.
The curve is then drawn onto the pole, and those rows come to outweigh all the others.
"""

from collections.abc import Mapping
from typing import NoReturn

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.graph import apply, substitute, symbol
from curvewright.formula.printing import to_text
from curvewright.problem.losses import ROBUST
from curvewright.problem.problem import Problem

_HEAVY = 0.25  # of the largest weight
_RULING = 0.75  # of the sum of squares, which doubles every standard error
_RULING_ROBUST = 0.999  # a robust loss bears a mere outlier
_POLE = 4.0  # times the weight at both ends of the way from the curve to a reading
_ON_POLE = 1e8  # times the weight at the reading: the curve has all but reached the pole
_WAY = np.concatenate([0.5 ** np.arange(1, 30), 1 - 0.5 ** np.arange(2, 30)])


class PoleInWeights(InputError):
    """A batch gives this its own status."""


def rows_on_pole(
    problem: Problem,
    fitted: np.ndarray,
    converged: np.ndarray | bool,
    used: np.ndarray | None = None,
) -> np.ndarray:
    """The heaviest rows, if they rule the fit or keep it from settling, and a pole lies between
    the curve and one of their readings. Any first axis counts series."""
    weights = _weights(problem, problem.columns, fitted)
    if used is not None:
        weights = np.where(used, weights, 0)
    heavy = weights >= _HEAVY * weights.max(axis=-1, keepdims=True)
    squares = problem.with_counts(weights) * (problem.y - fitted) ** 2
    share = np.sum(squares, axis=-1, where=heavy) / squares.sum(axis=-1)
    harmless = (share < (_RULING_ROBUST if problem.loss in ROBUST else _RULING)) & converged
    heavy &= (np.isfinite(fitted).all(axis=-1) & ~harmless)[..., None]
    crossed = np.zeros(heavy.shape, bool)
    if heavy.any():
        columns = {n: np.broadcast_to(c, heavy.shape)[heavy] for n, c in problem.columns.items()}
        curve, y = fitted[heavy], problem.y[heavy]
        at_reading = _weights(problem, columns, y)
        ends = np.maximum(weights[heavy], at_reading)
        between = np.zeros(len(y))
        for step in _WAY:
            between = np.maximum(between, _weights(problem, columns, curve + step * (y - curve)))
        crossed[heavy] = (between > _POLE * ends) | np.isinf(ends) | (ends > _ON_POLE * at_reading)
    return heavy & crossed.any(axis=-1, keepdims=True)


def _weights(problem: Problem, columns: Mapping[str, np.ndarray], fitted: np.ndarray) -> np.ndarray:
    """Infinite where the formula gives no possible weight."""
    weights = problem.weighting_at(columns, fitted)
    return np.where(weights >= 0, weights, np.inf)


@np.errstate(all="ignore")
def refuse_pole(problem: Problem, fitted: np.ndarray, converged: bool) -> None:
    if (on_pole := rows_on_pole(problem, fitted, converged)).any():
        _refuse(problem, fitted, on_pole)


def weights_following(problem: Problem, fitted: np.ndarray) -> np.ndarray:
    assert problem.weighting.formula is not None
    weights = problem.weighting_at(problem.columns, fitted)
    usable = np.isfinite(weights) & (weights > 0)
    if not usable.all():
        if np.count_nonzero(~usable) > 1 or fitted[~usable].any():  # else the formula puts it there
            refuse_pole(problem, fitted, converged=False)
        row = int(usable.argmin())
        raise PoleInWeights(
            f"The weights {to_text(problem.weighting.formula)} must be positive, but are "
            f"{weights[row]:g} in {problem.rows.place(row)}, where the fitted value is "
            f"{problem.to_measured(fitted)[row]:g}. Leave that row out, or use other weights."
        )
    return weights


def _refuse(problem: Problem, fitted: np.ndarray, on_pole: np.ndarray) -> NoReturn:
    """The floor that is offered gives those rows the relative scatter of the others."""
    formula, measured = problem.weighting.formula, problem.model.measured or "y"
    assert formula is not None
    y, curve = problem.to_measured(problem.y), problem.to_measured(fitted)
    relative = np.std((y / curve)[~on_pole]) if not on_pole.all() else np.nan
    floor = np.mean(abs(y - curve)[on_pole]) / relative
    floor = float(f"{floor if 1e-6 < floor / np.ptp(y) < 1 else np.ptp(y) / 20:.1g}")
    floored = substitute(formula, {measured: apply("abs", symbol(measured)) + floor})
    places = listing((problem.rows.place(int(row)) for row in np.flatnonzero(on_pole)), 6)
    readings = listing((f"{value:g}" for value in y[on_pole]), 6)
    raise PoleInWeights(
        f"The weights {to_text(formula)} grow without limit in {places}, where the response is "
        f"{readings}: those rows would outweigh all the others. If they are blanks, leave them "
        f'out with where; or give the noise a floor, as in weights="{to_text(floored)}".'
    )
