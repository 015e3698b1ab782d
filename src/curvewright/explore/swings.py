"""Where a curve through points swings further outside them than the points give reason for.

Between two points a curve may keep to their heights. Where the points turn it may also peak, as
far as a concave curve through them could: up to where the chords on either side, continued, meet.
A swing is what goes well beyond that, for the heights nearby, and also matters to the whole curve.
"""

from typing import Any, NamedTuple

import numpy as np

from curvewright.explore.column import Column
from curvewright.explore.curves import Curve
from curvewright.notes import Note

_FAR = 0.15  # of the range of the four nearest points
_TALL = 0.05  # of the range of all points; ringing beside a step or a spike dies down below this
_BROAD = 0.05  # of the area between the points and their lowest
_HIGHEST_PEAK, _HIGHEST_AT_AN_END = 1.0, 0.25  # over a piece's ends, in ranges of all points
_ROUNDING = 1e-9  # of the size of y
_ACROSS = np.linspace(0, 1, 11)[1:-1]
_SIDES = (1, -1)


class Swings(NamedTuple):
    """The x at which each swinging piece `starts` and `stops`, and the height that it `reaches`.
    `worst` is the position of the one with the greatest area."""

    starts: np.ndarray
    stops: np.ndarray
    reaches: np.ndarray
    worst: int

    def touch(self, lower: np.ndarray, upper: np.ndarray) -> bool:
        """Whether any of the stretches from `lower` to `upper` enters a swing."""
        passed = self.stops.searchsorted(lower, "right")
        return bool(((self.starts.searchsorted(upper) > passed) & (lower <= upper)).any())


def swing_note(swings: Swings, method: str, x: Column, y: Column) -> Note:
    start, stop, height = (float(each[swings.worst]) for each in swings[:3])
    others = len(swings.starts) - 1
    elsewhere = f", and likewise in {others:,} more stretch{'es' * (others > 1)}" if others else ""
    way_out = "Give a larger smoothing, or use" if method == "smooth" else "Use"
    text = (
        f"The curve swings to {y.text(height, 4)} between {x.name} = {x.text(start)} and "
        f"{x.text(stop)}, far outside the points there{elsewhere}. Such values, and the slopes and "
        f"areas from them, cannot be trusted. {way_out} the method 'pchip', which never overshoots."
    )
    return Note("swings", text)


def find_swings(curve: Curve, x: np.ndarray, y: np.ndarray, given: np.ndarray) -> Swings | None:
    """The curve has the heights `y` at the knots `x`; unless it smooths, they are those `given`."""
    steps, lowest, span = np.diff(x), given.min(), np.ptp(given)
    area = steps @ (given[1:] + given[:-1] - 2 * lowest) / 2
    least = np.minimum(_TALL * span, _BROAD * area / steps) + _ROUNDING * (abs(lowest) + span)
    pieces = np.flatnonzero(_sag(curve, steps) > least)
    if not len(pieces):
        return None
    drawn = np.array([curve(x[pieces] + share * steps[pieces]) for share in _ACROSS])
    tops = np.array([drawn.max(axis=0), -drawn.min(axis=0)])  # and below, all is turned over
    around = np.clip(pieces + np.arange(-1, 3)[:, None], 0, len(x) - 1)
    allowed = np.maximum(_FAR * np.ptp(given[around], axis=0), least[pieces])
    ends = np.maximum(np.outer(_SIDES, y[pieces]), np.outer(_SIDES, y[pieces + 1]))
    kept = (tops > ends + allowed).any(axis=0)
    pieces, tops, around, allowed = pieces[kept], tops[:, kept], around[:, kept], allowed[kept]
    beyond = tops - [_ceiling(x[around], s * y[around], s * given[around], span) for s in _SIDES]
    excess = beyond.max(axis=0)
    if not (swinging := excess > allowed).any():
        return None
    pieces, reaches = pieces[swinging], np.where(beyond[0] > beyond[1], tops[0], -tops[1])
    worst = int((excess[swinging] * steps[pieces]).argmax())
    return Swings(x[pieces], x[pieces + 1], reaches[swinging], worst)


def _sag(curve: Any, steps: np.ndarray) -> np.ndarray:
    """A bound on how far each cubic piece leaves its chord, which clears most pieces cheaply."""
    if not hasattr(curve, "c"):
        return np.full(len(steps), np.inf)
    return np.asarray((abs(curve.c[1]) + 2 * abs(curve.c[0]) * steps) * steps * steps / 4)


def _ceiling(x: np.ndarray, y: np.ndarray, given: np.ndarray, span: float) -> np.ndarray:
    """The greatest height that the points allow. The rows are the point before each piece, its
    two ends, and the point after; at an end of the data, one is repeated."""
    gap_before, step, gap_after = np.diff(x, axis=0)
    is_first, is_last = gap_before == 0, gap_after == 0
    with np.errstate(all="ignore"):
        before, own, after = np.diff(y, axis=0) / [gap_before, step, gap_after]
        # An end piece has a chord on one side only. The other is taken as a parabola's would be.
        before = np.where(is_first, own + (own - after) * step / (step + gap_after), before)
        after = np.where(is_last, own - (before - own) * step / (step + gap_before), after)
        meeting = y[1] + before * step * (own - after) / (before - after)
    # Unless the points have turned, that is extrapolation, and holds only so far.
    trust = np.where(np.where(is_first, own, -own) > 0, 1, (gap_before + gap_after) / step)
    share = np.where(is_first | is_last, _HIGHEST_AT_AN_END * np.minimum(trust, 1), _HIGHEST_PEAK)
    peaks = (before > np.maximum(own, 0)) & (after < np.minimum(own, 0))
    ends = np.maximum(y[1:3], given[1:3]).max(axis=0)
    return np.where(peaks, np.clip(meeting, ends, ends + share * span), ends)
