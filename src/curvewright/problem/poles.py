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

_ALIKE = 0.25  # weights within this factor count as equal
_RULING = 9.0  # times the others' variance, which triples the standard errors
_RULING_ROBUST = 1e4  # a robust loss bears a mere outlier
_POLE = 1e8  # times the weight at the reading
_ALL_BUT = 1.4  # a reading this many times farther off would lie across the pole
_NUDGE, _HALVINGS, _FEWEST_OTHERS = 1e-6, 30, 4


class PoleInWeights(InputError):
    """A batch gives this its own status."""


def rows_on_pole(
    problem: Problem,
    fitted: np.ndarray,
    converged: np.ndarray | bool,
    used: np.ndarray | None = None,
) -> np.ndarray:
    """The rows of the heavier half that are as near the pole as one whose reading lies across it,
    if they keep the fit from settling or scatter far more than the rest. Any first axis counts
    series."""
    weights = _weights(problem, problem.columns, fitted)
    finite = np.isfinite(fitted).all(axis=-1, keepdims=True)
    usable = np.broadcast_to(finite if used is None else finite & used, fitted.shape)
    unsettled = ~np.asarray(converged)[..., None]
    crossed = usable & _is_across(problem, fitted, weights, unsettled)
    if not crossed.any():
        return np.asarray(crossed)
    near = usable & (weights >= _ALIKE * np.where(crossed, weights, np.inf).min(-1, keepdims=True))
    middle = (usable.sum(-1, keepdims=True) - 1) // 2
    median = np.take_along_axis(np.sort(np.where(usable, weights, np.inf)), middle, -1)
    near &= (weights > median) | np.isinf(weights)
    residuals = (problem.y - fitted) * np.sqrt(weights)
    # The others' variance comes from successive differences, since a spoilt fit misses them too.
    others = np.where(usable & ~near, weights, np.nan).argsort(axis=-1)
    steps = np.diff(np.take_along_axis(np.where(usable & ~near, residuals, np.nan), others, -1))
    count = np.count_nonzero(np.isfinite(steps), axis=-1, keepdims=True)
    variance = np.nansum(steps**2, axis=-1, keepdims=True) / (2 * count)
    overall = np.sum(residuals**2, -1, where=usable, keepdims=True) / usable.sum(-1, keepdims=True)
    own = np.sum(residuals**2, -1, where=near, keepdims=True) / near.sum(-1, keepdims=True)
    ruling = _RULING_ROBUST if problem.loss in ROBUST else _RULING
    spoils = (count >= _FEWEST_OTHERS) & (np.minimum(overall, own) > ruling * variance)
    return np.asarray(
        near & crossed.any(-1, keepdims=True) & (spoils | unsettled | ~(own < np.inf))
    )


def _is_across(
    problem: Problem, fitted: np.ndarray, weights: np.ndarray, unsettled: np.ndarray
) -> np.ndarray:
    """Whether a reading lies across the pole from the curve. Where the curve itself passes the
    pole it can follow the readings' signs, so there one as far off on the other side counts too."""
    y = problem.y
    at_reading = problem.weighting_at(problem.columns, y)
    # A count of 0 lies on the pole of 1/y, and does no harm.
    across = ~(at_reading >= 0) | (np.isinf(at_reading) & unsettled) | np.isinf(weights)
    heaviest, reach = weights >= _ALIKE * weights.max(-1, keepdims=True), _ALL_BUT * (y - fitted)
    across |= _meets_pole(problem, fitted, y)
    across |= heaviest & (
        (weights > _POLE * at_reading) | _meets_pole(problem, fitted, fitted + reach)
    )
    if (mirrored := _meets_pole(problem, fitted, fitted - reach)).any():
        ends = (
            np.broadcast_to(end(fitted, -1, keepdims=True), y.shape) for end in (np.min, np.max)
        )
        across |= mirrored & _meets_pole(problem, *ends).any(axis=-1, keepdims=True)
    return np.asarray(across)


def _meets_pole(problem: Problem, begin: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The weight then rises from both ends, and bisection on its slope shows no mere peak."""
    columns, way = problem.columns, end - begin
    first, last = _weights(problem, columns, begin), _weights(problem, columns, end)
    peaked = _weights(problem, columns, begin + _NUDGE * way) > first
    peaked &= _weights(problem, columns, end - _NUDGE * way) > last
    if peaked.any():
        own = {name: np.broadcast_to(column, way.shape)[peaked] for name, column in columns.items()}
        place, step = begin[peaked], way[peaked]
        for _ in range(_HALVINGS):
            step = step / 2
            here, onward = (_weights(problem, own, place + k * step) for k in (1, 1 + _NUDGE))
            place = np.where(onward > here, place + step, place)
        peaked[peaked] = here > np.sqrt(_POLE) * last[peaked]
    return np.asarray(peaked)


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
