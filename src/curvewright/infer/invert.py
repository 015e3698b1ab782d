"""The x behind a reading, with the bounds at which the reading leaves the band.

With f the curve, t the reading and h(x) the band's half-width, the interval is the stretch
around a solution on which |f(x) - t| ≤ h(x). Where the curve levels off, it may never end.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.evaluate import evaluate
from curvewright.infer.band import Noise, band_notes, checked_interval, part, spread
from curvewright.infer.predict import as_given
from curvewright.infer.reference import critical, noise_dof, obstacles
from curvewright.infer.roots import refine
from curvewright.infer.solutions import FINEST_GRID, Pieces
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.prediction import as_numbers
from curvewright.tables.table import Table

_STATUSES = np.array([
    "ok", "missing", "above the curve", "below the curve", "never reached", "flat",
    "below the range", "above the range",
])  # fmt: skip
_OK, _MISSING, _ABOVE_CURVE, _BELOW_CURVE, _UNREACHED, _LEVEL, _BELOW_RANGE, _ABOVE_RANGE = range(8)
_ROUNDING = 1e-9  # of a standard's x, or of the span: a solution so near an end is on it
_STEPS_ACROSS = 64  # among the data, no step passes over more than this share of their span
_FARTHEST = 1e12  # spans

_NO_SOLUTION = Note(
    "no_solution",
    "The curve does not reach some readings in the range searched. To look beyond the data, "
    "give within.",
)
_FLAT = Note("flat", "The curve is flat at the height of some readings, so they have no single x.")
_EXTRAPOLATED = Note(
    "extrapolated",
    "Some solutions lie beyond the data, and hold only if the formula does there.",
)
_SEVERAL = Note("several_solutions", "Some readings have several solutions; each has its own row.")


class Readings(NamedTuple):
    """For each unknown, on the fitted scale: its readings' mean, number and squares about it."""

    y: np.ndarray
    mean: np.ndarray
    number: np.ndarray
    squares: np.ndarray
    shape: tuple[int, ...]


def invert(
    estimate: Estimate,
    y0: Any,
    *,
    interval: str,
    replicates: bool,
    within: Any,
    level: float,
    sigma: Any,
    weights: Any,
) -> Table:
    problem, notes = estimate.problem, obstacles(estimate)
    if len(problem.model.predictors) != 1:
        has = listing(problem.model.predictors) or "none"
        way = " Invert one series of the batch, as fits[i]." * bool(problem.model.grouping)
        raise InputError(f"Only a curve of one predictor can be inverted; this one has {has}.{way}")
    [name] = problem.model.predictors
    critical(level, 1)
    noise = Noise(estimate, sigma, weights) if checked_interval(interval) == "prediction" else None
    if noise is None and replicates:
        raise InputError("The 'confidence' interval takes y as exact, so it has no replicates.")
    if noise and (absent := set(noise.names) - {name}):
        raise InputError(
            f"The {noise.role} of a reading needs {listing(sorted(absent))}, which is not known "
            f"for an unknown. Give {noise.role} as numbers."
        )
    with np.errstate(all="ignore"):
        readings = _readings(estimate, y0, replicates)
        if noise:
            noise.flatten(readings.shape)
        pieces = _pieces(estimate, name, within, readings.mean)
        owner, x, flat = pieces.solve(readings.mean)
        ends = np.full((2, len(x)), math.nan)
        if len(x) and not notes:
            ends = _Band(estimate, name, pieces, readings, owner, x, noise, level).ends()
            notes += band_notes(estimate, bool(np.isnan(ends).any()))
        solutions = np.bincount(owner, minlength=len(readings.y))
        unsolved = np.flatnonzero(solutions == 0)
        excuses = _excuses(estimate, pieces, readings.y[unsolved])
    x[flat] = math.nan
    status, cautions = _against_range(estimate, name, x)
    status[flat] = _LEVEL
    notes += [_NO_SOLUTION] * bool((excuses > _MISSING).any()) + [_FLAT] * bool(flat.any())
    notes += [_SEVERAL] * bool((solutions > 1).any()) + cautions
    owner, status = np.append(owner, unsolved), np.append(status, excuses)
    order = np.argsort(owner * len(owner) + np.arange(len(owner)))  # quicker than a stable sort
    places = np.hstack([np.vstack([x, ends]), np.full((3, len(unsolved)), math.nan)])
    places = places.take(order, axis=1)
    found = dict(zip(("x", "lower", "upper"), as_given(problem, name, places), strict=True))
    labels = {"y": problem.model.measured or ""} | dict.fromkeys(found, name)
    return Table(
        {"y": readings.y[owner[order]], **found, "status": _STATUSES[status[order]]},
        units={label: problem.units[n] for label, n in labels.items() if n in problem.units},
        notes=notes,
    )


def _readings(estimate: Estimate, y0: Any, replicates: bool) -> Readings:
    problem, model = estimate.problem, estimate.problem.model
    y = as_numbers(y0, "the reading", problem, model.measured or "y")
    fitted = y if model.inverse is None else evaluate(model.response, {model.measured or "y": y})
    if not replicates or not y.ndim:
        return Readings(y.ravel(), np.ravel(fitted), np.ones(()), np.zeros(()), y.shape)
    present = ~np.isnan(y)
    if (impossible := present & ~np.isfinite(fitted)).any():
        raise InputError(f"The left side of the formula has no value at {y[impossible][0]:g}.")
    count = present.sum(axis=-1)
    mean = np.nansum(fitted, axis=-1) / count
    squares = np.nansum((fitted - mean[..., None]) ** 2, axis=-1)
    flat = (np.ravel(each) for each in (problem.to_measured(mean), mean, count, squares))
    return Readings._make([*flat, y.shape[:-1]])


def _pieces(estimate: Estimate, name: str, within: Any, targets: np.ndarray) -> Pieces:
    curve, searched = estimate.solution.curve, _range(estimate, name, within)
    if (all_rows := estimate.problem.model.all_rows) is not None:
        all_rows.refuse_uninvertible(targets, *searched)
    for rows in (len(estimate.problem.y), FINEST_GRID):
        pieces = Pieces(
            lambda x: curve.at({name: x}, len(x))[0], estimate.ranges[name], searched, rows
        )
        if not pieces.may_miss(targets):
            return pieces
    raise InputError(
        "The curve turns too often in that range for every solution to be found. Give a narrower "
        "range as within."
    )


def _range(estimate: Estimate, name: str, within: Any) -> tuple[float, float]:
    """An end that is None is open."""
    if within is None:
        return estimate.ranges[name]
    given = np.array(within, object)
    if given.shape != (2,) or any(np.ndim(end) for end in given):
        raise InputError(f"within must be (lowest x, highest x), not {within!r:.60}.")
    low, high = (
        open_end if end is None else float(as_numbers(end, "within", estimate.problem, name))
        for end, open_end in zip(within, (-math.inf, math.inf), strict=True)
    )
    if not low < high:  # or either is missing
        raise InputError(f"within is crossed: nothing lies from {low:g} up to {high:g}.")
    return low, high


def _excuses(estimate: Estimate, pieces: Pieces, y: np.ndarray) -> np.ndarray:
    """The status of each reading that has no solution."""
    drawn = estimate.problem.to_measured(pieces.y)
    drawn = drawn[np.isfinite(drawn)]
    causes = [np.isnan(y), y > drawn.max(initial=-np.inf), y < drawn.min(initial=np.inf)]
    return np.select(causes, [_MISSING, _ABOVE_CURVE, _BELOW_CURVE], _UNREACHED)


def _against_range(estimate: Estimate, name: str, x: np.ndarray) -> tuple[np.ndarray, list[Note]]:
    """The status of each solution, by whether it lies in the calibrated range; and the notes."""
    (low, high), lowest = estimate.ranges[name], estimate.lowest_standard
    slack = _ROUNDING * (high - low)
    above, below = x > high + slack, x < low - slack
    notes = [_EXTRAPOLATED] * bool((above | below).any())
    if (near_blank := ~below & (x < lowest * (1 - _ROUNDING))).any():
        text = (
            f"Some solutions lie between the blank and the lowest standard, where nothing checks "
            f"the curve. Report them as below {lowest:g}."
        )
        notes.append(Note("below_standards", text))
    return np.select([below | near_blank, above], [_BELOW_RANGE, _ABOVE_RANGE], _OK), notes


class _Band:
    """The band around each solution. Its half-width is `reach` standard errors."""

    def __init__(
        self,
        estimate: Estimate,
        name: str,
        pieces: Pieces,
        readings: Readings,
        owner: np.ndarray,
        x: np.ndarray,
        noise: Noise | None,
        level: float,
    ) -> None:
        self.curve, self.name, self.noise = estimate.solution.curve, name, noise
        self.x, self.pieces, self.data = x, pieces, estimate.ranges[name]
        self.owner, self.target = owner, readings.mean[owner]
        self.count = part(readings.number, owner)
        dof, variance = noise_dof(estimate), estimate.variance
        if noise and not estimate.known_noise and np.any(self.count > 1):
            scatter = readings.squares[owner] / noise.at({name: x}, self.target, owner)
            variance = (variance * dof + scatter) / (dof + self.count - 1)
            dofs, place = np.unique(dof + self.count - 1, return_inverse=True)
            self.reach = critical(level, dofs)[place] * np.sqrt(variance)
        else:
            self.reach = critical(level, dof) * math.sqrt(variance)

    def excess(self, x: np.ndarray, which: Any) -> np.ndarray:
        """How far the reading lies outside the band at `x`."""
        rows = self.curve.at({self.name: x}, len(x), partials=True, limits=False)
        variance = spread(self.curve, rows[1:])
        if self.noise:
            own = self.noise.at({self.name: x}, rows[0], self.owner[which])
            variance += own / part(self.count, which)
        excess = abs(rows[0] - self.target[which]) - part(self.reach, which) * np.sqrt(variance)
        # Where the band or the curve overflows, the reading has never left it.
        return np.where(np.isinf(variance) | np.isinf(rows[0]), -np.inf, excess)

    def ends(self) -> np.ndarray:
        pieces, everyone = self.pieces, np.arange(len(self.x))
        centre = self.excess(self.x, everyone)
        nudge = 1e-6 * np.where(self.x == 0, pieces.span, np.minimum(abs(self.x), pieces.span))
        slope = (pieces.curve(self.x + nudge) - self.target) / nudge
        straight = np.fmin(abs(centre / slope), pieces.span)  # the width if the curve were straight
        return np.array([self._end(side, centre, straight) for side in (-1.0, 1.0)])

    def _end(self, side: float, centre: np.ndarray, straight: np.ndarray) -> np.ndarray:
        """Step outward until the reading has left the band, and then close in on the crossing."""
        span, (low, high) = self.pieces.span, self.data
        longest = min(span / _STEPS_ACROSS, self.pieces.shortest / 4)
        longest = span if len(self.pieces.ends) == 1 else max(longest, span * 1e-4)
        inside, at_inside = self.x.copy(), centre.copy()
        outside, at_outside = np.full(len(centre), side * math.inf), np.zeros(len(centre))
        step = np.maximum(1.05 * straight, 1e-14 * (abs(inside) + span * 1e-6))
        waiting = np.flatnonzero(centre <= 0)
        while len(waiting):
            here = inside[waiting]
            away = np.maximum(np.maximum(low - here, here - high), 0)
            x = here + side * np.minimum(step[waiting], longest + away * (1 + away / (10 * span)))
            value = self.excess(x, waiting)
            still = value <= 0
            left, waiting = waiting[~still], waiting[still]
            outside[left], at_outside[left] = x[~still], value[~still]
            inside[waiting], at_inside[waiting] = x[still], value[still]
            step[waiting] *= np.where(away[still] > span, 8, 2)
            waiting = waiting[away[still] < _FARTHEST * span]
        found = np.flatnonzero(np.isfinite(outside))
        at_inside[at_inside == 0] = math.nan  # so as to bisect: an exact fit's flat piece goes on
        bracket = [each[found] for each in (inside, at_inside, outside, at_outside)]
        tolerance = np.minimum(abs(bracket[2] - bracket[0]), span) * 1e-9
        crossing = refine(self.excess, found, bracket, tolerance)
        outside[found] = np.where(abs(crossing) <= tolerance, 0, crossing)
        if len(edges := found[np.isnan(at_outside[found])]):  # of the domain, or of the doubles
            before = outside[edges] + 1e-6 * (self.x[edges] - outside[edges])
            outside[edges[self.excess(before, edges) == -np.inf]] = side * math.inf
        return np.where(centre <= 0, outside, np.where(np.isnan(centre), math.nan, self.x))
