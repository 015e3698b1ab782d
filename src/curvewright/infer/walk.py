"""The walk along a profile, from the optimum out to one end of an interval.

τ is the root of the rise in the sum of squares, in units of the noise, when one quantity is held
and all else is fitted again. For a linear model it is the distance in standard errors. The end
is where τ reaches the critical value.

A walk is a generator, so that the next trials of all walks can run as one batch. It yields a
value to hold and two starts, and is sent τ and the parameters reached.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

_FARTHEST = 1e12  # standard errors; an end that lies further out is infinite
CLOSE = 1e-6  # of τ; the last secant step then leaves far less
_NARROW = 1e-9
_BEYOND = 1e-3  # of the distance to an end
_FAR, _VAST = 100.0, 1e100
_MOST_TRIALS = 120
# The factors by which a value shrinks, trial by trial, before it is taken across zero.
# It stops short of rounding: a rate passes through zero, where its linear partners are infinite.
WARY, _NEAR_ZERO = (4.0, 16.0, 16.0), 1e-3
FROM_AFAR = (4.0, 16.0, *[1e3] * 20)  # for a value that has run off toward infinity


class Trial(NamedTuple):
    value: float
    tau: float
    theta: np.ndarray


Walk = Generator[tuple[float, np.ndarray, np.ndarray], Trial, float]


def walk(
    origin: Trial,
    error: float,
    heading: np.ndarray,
    goal: float,
    wall: float,
    stops: tuple[float, ...],
) -> Walk:
    """`error` is a standard error, with the sign of the side; `heading` is how the parameters
    change with the held value; `wall` is its bound. It makes `stops` before zero, because a width
    or a time constant that leapt across might land in the mirror image of the optimum."""
    inside, outside, newest, older = origin, None, origin, origin
    value, growth = origin.value + goal * error, 2.0
    for count in range(_MOST_TRIALS):
        if outside is None:
            if inside.value == wall or abs(inside.value - origin.value) > _FARTHEST * abs(error):
                return wall
            value = min(value, wall) if error > 0 else max(value, wall)
            near_zero = len(stops) <= len(WARY) and abs(inside.value) < _NEAR_ZERO * abs(error)
            if stops and value * inside.value <= 0 and inside.value and not near_zero:
                value, stops = inside.value / stops[0], stops[1:]
        near = newest if newest.tau < 2 * goal else inside
        trial = yield value, near.theta + heading * (value - near.value), inside.theta
        if trial.tau < 2 * goal and trial.value != near.value:
            heading = (trial.theta - near.theta) / (trial.value - near.value)
        older, newest, again = newest, trial, outside is not None and value == outside.value
        if trial.tau <= goal:
            inside, outside = trial, None if again else outside
        elif again:
            if _is_past_precision(inside, origin, error):
                # A width may shrink until its height overflows. Past zero lies only its mirror.
                return 0.0 if inside.value * error < 0 <= wall * error else wall
            return 0.0 if inside.value * value <= 0 else inside.value
        else:
            outside = trial
        run = (newest.value - older.value) / (newest.tau - older.tau or math.nan)
        secant = newest.value + (goal - newest.tau) * run
        if abs(trial.tau - goal) <= CLOSE * goal:
            slight = abs(secant - trial.value) < 1e-3 * abs(trial.value - origin.value)
            return secant if slight else trial.value
        if outside is None:
            gone, growth = value - origin.value, min(growth * 2, 100.0)
            share = (secant - origin.value) / gone if gone else math.nan
            value = secant if 1 < share < growth else origin.value + gone * growth
        else:
            value = _between(inside, outside, secant, origin.value, count)
    return wall if abs(inside.value - origin.value) > _FAR * abs(error) else math.nan


def walk_on(
    origin: Trial,
    error: float,
    end: float,
    witnesses: list[Trial],
    values: list[float],
    goal: float,
    wall: float,
) -> Walk | None:
    """From the witness whose value lies furthest past `end`, if any does."""
    value = (max if error > 0 else min)(values, default=end)
    if not math.copysign(1, error) * (value - end) > _BEYOND * abs(end - origin.value):
        return None
    start = witnesses[values.index(value)]
    start = start._replace(value=wall if _is_far(value, origin, error) else value)
    step = (value - origin.value) / (10 * goal)
    return walk(start, step, np.zeros(len(start.theta)), goal, wall, WARY)


def _is_past_precision(trial: Trial, origin: Trial, error: float) -> bool:
    """So far out, a leap in τ comes of rounding or overflow, and not of the data."""
    size, usual = abs(trial.theta), abs(origin.theta)
    extreme = (size * usual > 0) & ((size > _VAST * usual) | (usual > _VAST * size))
    return _is_far(trial.value, origin, error) or bool(extreme.any())


def _is_far(value: float, origin: Trial, error: float) -> bool:
    return abs(value - origin.value) > _FAR * max(abs(error), _FAR * abs(origin.value))


def _between(inside: Trial, outside: Trial, secant: float, origin: float, count: int) -> float:
    """The next value within a bracket. Once that has closed on a leap in τ, its far end is tried
    again from close by, in case the leap was only a poor start."""
    low, high = sorted((inside.value, outside.value))
    size = min(abs(outside.value - origin), abs(origin) if low <= 0 <= high else max(-low, high))
    if high - low <= max(_NARROW * size, 1e-15 * max(-low, high)):
        return outside.value
    if low < secant < high and (count < 6 or count % 2):
        return secant
    if low * high > 0 and not 0.1 < low / high < 10:
        return low * math.sqrt(high / low)
    return (low + high) / 2
