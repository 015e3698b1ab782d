"""Choosing an axis for some values: its scale, its limits, and a place for a zero dose."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from curvewright.errors import InputError
from curvewright.show.figures.spec import Axis, Scale
from curvewright.show.numbers import figure
from curvewright.tables.clock import Clock

_SAMPLE = 2000
_LOG_X, _LOG_Y = 60, 300  # the least ratio of greatest to least that may call for a log scale
_WIDEST_LOG = 1e150  # beyond this ratio lies a tail that underflows, and the axis's limits would
_MARGIN = 0.05
_MOST_LABELS = 40
_LONGEST_LABEL = 24
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def named_axis(name: str, unit: str = "", clock: Clock | None = None) -> Axis:
    """Dates are shown as dates, and durations as numbers in the clock's unit."""
    if clock is None or clock.origin is None:
        return Axis(name, clock.unit if clock else unit)
    return Axis(name, "UTC" * clock.in_utc, clock=clock)


def labelled_axis(name: str, labels: Sequence[str], most: int = _MOST_LABELS) -> Axis:
    """For classes at 0, 1, 2 and so on."""
    shown = range(0, len(labels), -(-len(labels) // most))
    ticks = tuple((float(place), clipped(labels[place])) for place in shown)
    return Axis(name, limits=(-0.6, len(labels) - 0.4), ticks=ticks)


def clipped(label: str, most: int = _LONGEST_LABEL) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


def scaled(axis: Axis, values: np.ndarray, scale: Scale | None, *, across: bool) -> Axis:
    """The axis on the `scale` that is asked for, or else the one that suits the values, and
    wide enough for them. Only `across` the page may a log axis hold a zero."""
    if scale not in (None, "linear", "log"):
        raise InputError(f"A scale is 'linear' or 'log', not {scale!r:.40}.")
    values = finite(values)
    if not len(values):
        return axis
    low, high = float(values.min()), float(values.max())
    able = axis.clock is None and high > 0 and (low >= 0 if across else low > 0)
    if scale == "log" and not able:
        raise InputError(f"{axis.name} has values that a log scale cannot show. Use 'linear'.")
    if able and scale != "linear":
        positive = values if low else values[values > 0]
        least = float(positive.min())
        is_wide = (_LOG_X if across else _LOG_Y) <= high / least <= _WIDEST_LOG
        if scale or (is_wide and _is_geometric(positive)):
            return _log_axis(axis, max(least, high / _WIDEST_LOG), high, has_zero=not low)
    return spanning(axis, low, high)


def _is_geometric(values: np.ndarray) -> bool:
    """Whether the values lie clearly more evenly on a log scale."""
    distinct = np.unique(values[:: max(len(values) // _SAMPLE, 1)])
    if len(distinct) < 3:
        return False

    def unevenness(places: np.ndarray) -> float:
        shares = (places - places[0]) / (places[-1] - places[0])
        return float(np.mean(abs(shares - np.linspace(0, 1, len(places)))))

    return unevenness(np.log(distinct)) < 0.5 * unevenness(distinct)


def _log_axis(axis: Axis, low: float, high: float, *, has_zero: bool) -> Axis:
    axis = replace(axis, scale="log")
    if not has_zero:
        return spanning(axis, low, high)
    zero_at = low / max(6.0, (high / low) ** 0.18)
    axis = spanning(replace(axis, zero_at=zero_at), zero_at, high)
    return with_zero_at(axis, zero_at)


def with_zero_at(axis: Axis, zero_at: float) -> Axis:
    """A log axis with a tick for 0 there, and for the powers of ten beyond the break."""
    assert axis.limits is not None
    first, last = math.ceil(math.log10(3 * zero_at)), math.floor(math.log10(axis.limits[1]))
    powers = range(first, last + 1, 1 + max(last - first, 0) // 8)
    plain = first >= -3 and last <= 4
    ticks = [
        (10.0**p, figure(10.0**p) if plain else "10" + str(p).translate(_RAISED)) for p in powers
    ]
    return replace(axis, zero_at=zero_at, ticks=((zero_at, "0"), *ticks))


def spanning(axis: Axis, low: float, high: float) -> Axis:
    """With limits a little beyond these values."""
    ends = axis.even(np.array([low, high]))
    margin = _MARGIN * ((ends[1] - ends[0]) or abs(ends[0]) or 10)
    first, last = axis.uneven(ends + np.array([-margin, margin])).tolist()
    return replace(axis, limits=(first, last))


def widened(axis: Axis, values: np.ndarray, extras: Iterable[tuple[np.ndarray, float]]) -> Axis:
    """Limits for the values and for each of the extras, but for those only as far as their
    reach, in spans of the values. A pole or a vast error bar must not flatten the data."""
    places = finite(axis.even(values))
    if not len(places):
        return axis
    low, high = least, most = places.min(), places.max()
    for extra, reach in extras:
        if len(others := finite(axis.even(extra.ravel()))):
            room = reach * ((most - least) or abs(most) or 1)
            low = min(low, max(others.min(), least - room))
            high = max(high, min(others.max(), most + room))
    return spanning(axis, *axis.uneven(np.array([low, high])).tolist())


def finite(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    return values if known.all() else values[known]


def shares(axis: Axis, values: np.ndarray) -> np.ndarray:
    """How far along the axis each value lies, from 0 to 1."""
    low, high = axis.even(np.array(axis.limits or (0.0, 1.0)))
    with np.errstate(all="ignore"):
        return (axis.even(values) - low) / (high - low)
