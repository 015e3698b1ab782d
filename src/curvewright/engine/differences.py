"""Derivatives by central differences, with a step that suits the function.

A parameter's size says little of that step: think of a narrow peak far from 0, an offset near 0,
or a function that an ODE solver gives to six digits. The second difference, beside the first,
shows both curvature and noise, so the step is moved for as long as that ratio falls.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

GOOD_ENOUGH = 1e-9  # the relative error of a derivative

_EPSILON = np.finfo(float).eps
_FIRST_STEP, _WIDEST_STEP = 2e-6, 1e-2  # of the parameter's size
_STRIDE = 30.0
_MOST_MOVES = 8
_USELESS = 1e-2
_ROUNDED = 1e-6  # a larger share of rounding in a difference can pass for curvature

Shifted = Callable[[float], np.ndarray]  # the function's values, with the parameter moved so far


class _Difference(NamedTuple):
    """`rounding` and `bend` are relative errors of `slope`. Both are infinite if nothing moved."""

    step: float
    slope: Any
    rounding: float
    bend: float

    @property
    def error(self) -> float:
        return self.rounding + self.bend


def slope(shifted: Shifted, centre: np.ndarray, value: float, accuracy: float) -> Any:
    """At a parameter of this `value`, where the function is `centre`. A relative error of
    `accuracy` is good enough."""
    rounding, widest = _EPSILON * _size(centre), _WIDEST_STEP * max(abs(value), 1)

    def measure(step: float) -> _Difference:
        step = (value + step) - value
        ahead, behind = shifted(step) - centre, centre - shifted(-step)
        rise = _size(ahead + behind)
        if not math.isfinite(rise):  # at the edge of the domain, one side must do
            sides = [side for side in (ahead, behind) if np.isfinite(side).all()]
            return _Difference(step, sides[0] / step if sides else math.nan, 0.0, _USELESS)
        if not rise:
            return _Difference(step, 0.0, math.inf, math.inf)
        bend = min(_size(ahead - behind) / rise, 1e9) ** 2
        return _Difference(step, (ahead + behind) / (2 * step), rounding / rise, bend)

    best = measure(_FIRST_STEP * (abs(value) or 1.0))
    while best.rounding > _ROUNDED and best.step < widest / 2:
        best = measure(min(max(best.step * 1e3, widest * 1e-9), widest))
    flat_nearby = False
    for factor in (1 / _STRIDE, _STRIDE) if best.bend > best.rounding else (_STRIDE,):
        first = best
        for _ in range(_MOST_MOVES):
            if not accuracy < best.error < math.inf or best.step * factor > _STRIDE * widest:
                break
            trial = measure(best.step * factor)
            flat_nearby |= trial.error == math.inf
            if trial.error >= best.error:
                break
            best = trial
        if best is not first and best.error < _ROUNDED:
            break
    # Where a shorter step meets nothing and no step is smooth, there are only jumps.
    return 0.0 if flat_nearby and best.error > _USELESS else best.slope


def _size(vector: np.ndarray) -> float:
    return float(abs(vector).max())
