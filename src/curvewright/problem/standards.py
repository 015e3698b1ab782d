"""Whether an x of zero is a blank, which stands apart from the standards of a calibration."""

import math

import numpy as np

_SAME_STEP = 0.2  # steps within this share of the first are equal to it
_SHRINKING, _SELDOM = 0.9, 0.25  # a step's ratio to the one before; the share of such steps
_CROWDED = 0.25  # of the greatest x: the median of a dilution series lies below this
_ISOLATED = 2.0  # times the widest other step


def lowest_above_blank(x: np.ndarray) -> float:
    """For x whose least is 0: the lowest standard, or NaN if 0 is a point like the others.

    It is one if the x are evenly spaced, or fall at random. Between standards, the steps widen.
    """
    levels = np.unique(x)[1:]
    if len(levels) < 2:
        return math.nan
    first, steps = float(levels[0]), np.diff(levels)
    if np.mean(abs(steps - first) < _SAME_STEP * first) > 0.5:
        return math.nan
    widening = np.count_nonzero(steps[1:] < _SHRINKING * steps[:-1]) < _SELDOM * len(steps)
    crowded = np.median(levels) < _CROWDED * levels[-1]
    return first if widening or crowded or first > _ISOLATED * steps.max() else math.nan
