"""`interpolate`: from the user's points to a curve through them."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from curvewright.errors import InputError, listing, suggestion
from curvewright.explore.column import Column
from curvewright.explore.curves import METHODS, curve_through
from curvewright.explore.interpolant import Interpolant
from curvewright.explore.rows import observations
from curvewright.explore.smoothing import smoothed

# A cubic's coefficients go as y/step³, and must neither overflow nor vanish.
_EXTREME_Y, _EXTREME_STEP = 1e100, 1e60


def interpolate(
    x: Any,
    y: Any,
    method: str = "cubic",
    extrapolate: bool = False,
    *,
    smoothing: float | None = None,
    data: Any = None,
    where: Any = None,
) -> Interpolant:
    """A curve through the points, to call as a function. `x` may be unsorted, and may be dates.

    `method` is "linear", "cubic" (a not-a-knot spline), "natural", "pchip", "akima", "polynomial"
    or "smooth". The last passes near noisy points; `smoothing` is its λ, by default chosen from
    the data. Outside the data the curve refuses, unless `extrapolate` is true. A curve that swings
    far outside its points has a note, and gives a FitWarning with an area or a lone value there.
    Beside `data`, `x` and `y` may be names of columns. `where` chooses rows, as in `fit`.
    """
    _check_choices(method, extrapolate, smoothing)
    rows = observations({"x": x, "y": y}, None, data, where)
    across, up = rows.columns["x"].owned(), rows.columns["y"].owned()
    if across.low == across.high:
        raise InputError(
            f"Interpolation needs at least two different values of {across.name}, but the only "
            f"one is {across.text(across.low)}."
        )
    _refuse_extreme(f"The size of {up.name}", up.size or 1, _EXTREME_Y)
    _refuse_extreme(f"The range of {across.name}", across.high - across.low, _EXTREME_STEP)
    knots, heights, sizes, scatter = across.values, up.values, None, 0.0
    if not (knots[1:] > knots[:-1]).all():
        order = np.argsort(knots)
        knots, heights = knots[order], heights[order]
        starts = np.flatnonzero(np.append(True, knots[1:] != knots[:-1]))
        if len(starts) < len(knots):
            sizes = np.diff(starts, append=len(knots))
            if method == "smooth":
                means = np.add.reduceat(heights, starts) / sizes
                scatter = float(np.hypot.reduce(heights - np.repeat(means, sizes)))
            else:
                _refuse_repeats(across, up, order, rows.place)
            knots, heights = knots[starts], means if method == "smooth" else heights[starts]
    if method != "linear":
        _refuse_extreme(f"The least step of {across.name}", np.diff(knots).min(), _EXTREME_STEP)
    given = heights
    if method == "smooth" and len(knots) > 2:
        sizes = np.ones(len(knots)) if sizes is None else sizes
        heights, smoothing = smoothed(knots, heights, sizes, scatter, smoothing)
    return Interpolant(
        method=method,
        extrapolate=bool(extrapolate),
        smoothing=smoothing,
        n=len(across.values),
        dropped=rows.dropped,
        _row_notes=rows.notes,
        _x=across._replace(values=knots),
        _y=up._replace(values=heights),
        _curve=curve_through(knots, heights, method),
        _unsmoothed=given,
        _given=(across, up, rows.positions),
    )


def _check_choices(method: Any, extrapolate: Any, smoothing: Any) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(
            f"There is no method {method!r:.40}. The methods are {listing(METHODS)}."
            + suggestion(str(method), METHODS)
        )
    if not isinstance(extrapolate, bool | np.bool_):
        raise InputError(f"extrapolate must be True or False, but it is {extrapolate!r:.40}.")
    if smoothing is not None and method != "smooth":
        raise InputError("smoothing belongs to the method 'smooth'. Choose that, or leave it out.")
    if smoothing is not None and not (
        isinstance(smoothing, Real) and 0 < float(smoothing) < math.inf
    ):
        raise InputError(f"smoothing must be a positive number, but it is {smoothing!r:.40}.")


def _refuse_extreme(what: str, size: float, limit: float) -> None:
    if not 1 / limit <= size <= limit:
        raise InputError(
            f"{what} is {size:g}. Use units in which it lies between {1 / limit:g} and {limit:g}."
        )


def _refuse_repeats(x: Column, y: Column, order: np.ndarray, place: Callable[[int], str]) -> None:
    """A point that is merely given twice is let through."""
    clashes = (np.diff(x.values[order]) == 0) & (np.diff(y.values[order]) != 0)
    if clashes.any():
        first, second = sorted(order[clashes.argmax() :][:2].tolist())
        raise InputError(
            f"{x.name} is {x.text(x.values[first])} in both {place(first)} and {place(second)}, "
            f"where {y.name} is {y.text(y.values[first])} and {y.text(y.values[second])}. No curve "
            "passes through both. Use the method 'smooth', or fit a model."
        )
