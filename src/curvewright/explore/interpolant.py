"""A curve through points, and the questions that it answers."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from curvewright.errors import FitWarning, InputError
from curvewright.explore.column import Column
from curvewright.explore.curves import METHODS, Curve
from curvewright.explore.inversion import inverted
from curvewright.explore.swings import Swings, find_swings, swing_note
from curvewright.notes import Note
from curvewright.show.numbers import figure, json_ready
from curvewright.show.report import Report
from curvewright.show.shown import Shown
from curvewright.tables.numbers import to_numbers
from curvewright.tables.quantities import in_unit
from curvewright.tables.table import Table

_END_ROUNDING = 4 * np.finfo(float).eps  # 0.1*3 is not beyond data that end at 0.3


@dataclass(frozen=True, repr=False, eq=False)
class Interpolant(Shown):
    """An immutable curve that owns a copy of its points. Call it to evaluate it.

    Where x was dates or durations, it takes them too, and slopes and areas are in the unit that
    its note states. A missing x gives NaN.

    Attributes:
        method: the kind of curve.
        extrapolate: whether it goes on beyond the data.
        smoothing: λ, for the method "smooth".
        n: the number of points.
        dropped: the number of rows left out for a missing value.
    """

    method: str
    extrapolate: bool
    smoothing: float | None
    n: int
    dropped: int
    _row_notes: tuple[Note, ...]
    _x: Column
    _y: Column
    _curve: Curve
    _unsmoothed: np.ndarray  # the heights at the knots
    _given: tuple[Column, Column, np.ndarray | None]  # x, y and their positions in the input
    _shown_as = "interpolant"

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed, or is doubtful."""
        if self._swings is None:
            return self._row_notes
        return (*self._row_notes, swing_note(self._swings, self.method, self._x, self._y))

    def __call__(self, x: Any) -> Any:
        """The curve at `x`: a number, or an array of any shape."""
        points = self._points(x)
        if not points.ndim:
            self._warn_of_swings(points, points)
        return _plain(self._curve(points))

    def derivative(self, x: Any = None, order: int = 1) -> Any:
        """The slope at `x`, or a higher derivative; at a corner, that to its right.
        Without `x`, the derivative as a function."""
        if not isinstance(order, Integral) or order < 1:
            raise InputError(f"order must be a whole number from 1 up, but it is {order!r:.40}.")
        if x is None:
            return partial(self.derivative, order=order)
        points = self._points(x)
        if not points.ndim:
            self._warn_of_swings(points, points)
        return _plain(self._derivative(points, int(order)))

    def integral(self, a: Any = None, b: Any = None) -> Any:
        """The area under the curve from `a` to `b`, by default the ends of the data."""
        start = self._points(self._x.low if a is None else a)
        stop = self._points(self._x.high if b is None else b)
        try:
            areas = self._area(stop) - self._area(start)
        except ValueError:
            raise InputError(
                f"There are {start.size} lower limits and {stop.size} upper ones. Give one of "
                "each for every integral."
            ) from None
        self._warn_of_swings(np.minimum(start, stop), np.maximum(start, stop))
        return _plain(areas)

    def invert(self, y: Any, within: Any = None) -> Table:
        """A table `y, x, status`, with a row for every x in the data's range, or `within` two
        limits, at which the curve is `y`. A value that it never reaches keeps its row."""
        targets = _numbers(y, self._y).ravel()
        limits = self._points([self._x.low, self._x.high] if within is None else within)
        if limits.shape != (2,) or not limits[0] < limits[1]:
            raise InputError(f"within must be two values of {self._x.name}, the lower first.")
        found = inverted(self._curve, self._x, self._y, targets, limits, self._outside)
        return Table(found, notes=[*found.notes, *self._swing_notes(*limits)])

    def table(self, x: Any, derivative: bool = False) -> Table:
        """A table `x, y, extrapolated`, with the `slope` too if the `derivative` is wanted."""
        points = self._points(x).ravel()
        slope = {"slope": self._derivative(points, 1)} if derivative else {}
        columns = {"x": self._x.shown(points), "y": self._y.shown(self._curve(points)), **slope}
        notes = self._swing_notes(points, points)
        return Table({**columns, "extrapolated": self._outside(points)}, notes=notes)

    def to_dict(self) -> dict[str, Any]:
        """What the curve is, as plain values for JSON."""
        x = self._x
        return {
            "x": x.name,
            "y": self._y.name,
            **{k: json_ready(getattr(self, k)) for k in ("method", "smoothing", "extrapolate")},
            "n": self.n,
            "dropped": self.dropped,
            "range": Table({"x": x.shown(np.array([x.low, x.high]))}).to_dict()["x"],
            "notes": [note.to_dict() for note in self.notes],
        }

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

    def _report(self) -> Report:
        x = self._x
        strength = "" if self.smoothing is None else f" (λ = {figure(self.smoothing, 4)})"
        heading = [
            f"Curve    {self._y.name} against {x.name}, from {self.n:,} points",
            f"Method   {self.method}: {METHODS[self.method]}{strength}",
            f"Range    {x.text(x.low)} to {x.text(x.high)}" + ", and beyond" * self.extrapolate,
        ]
        return Report(heading, (), (), self.notes)

    @cached_property
    def _swings(self) -> Swings | None:
        if self.method in ("linear", "pchip"):
            return None
        return find_swings(self._curve, self._x.values, self._y.values, self._unsmoothed)

    @cached_property
    def _area(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._curve.antiderivative()

    def _derivative(self, points: np.ndarray, order: int) -> np.ndarray:
        return np.where(np.isnan(points), np.nan, self._curve(points, order))

    def _swing_notes(self, lower: np.ndarray, upper: np.ndarray) -> list[Note]:
        """For an answer that rests on the curve over these stretches."""
        is_touched = self._swings is not None and self._swings.touch(lower, upper)
        return [self.notes[-1]] if is_touched else []

    def _warn_of_swings(self, lower: np.ndarray, upper: np.ndarray) -> None:
        """An area or a lone value cannot show the swing, and has no room for a note."""
        for note in self._swing_notes(lower, upper):
            warnings.warn(note, FitWarning, stacklevel=3)

    def _outside(self, points: np.ndarray) -> np.ndarray:
        slack = _END_ROUNDING * self._x.size
        return (points < self._x.low - slack) | (points > self._x.high + slack)

    def _points(self, given: Any) -> np.ndarray:
        x = self._x
        points = _numbers(given, x)
        if points.size and not x.low <= points.min() <= points.max() <= x.high:
            if np.isinf(points).any():
                raise InputError(f"{x.name} is infinite, where the curve has no value.")
            if not self.extrapolate and (outside := self._outside(points)).any():
                raise InputError(
                    f"{x.name} = {x.text(points[outside].flat[0])} is outside the data, which run "
                    f"from {x.text(x.low)} to {x.text(x.high)}. To continue the curve there, give "
                    "extrapolate=True (--extrapolate); or fit a model, which is safer."
                )
        return points


def _numbers(given: Any, column: Column) -> np.ndarray:
    """A value or an array of any shape, on the column's scale."""
    given = in_unit(given, column.label_unit, "The value", column.name)
    single = isinstance(given, str) or not hasattr(given, "__iter__")
    try:
        shape = () if single else np.shape(given)
    except ValueError:
        raise InputError(f"The rows of values for {column.name} must be equally long.") from None
    flat = [given] if single else given if len(shape) == 1 else np.ravel(given)
    numbers, clock = to_numbers(flat, column.name, lambda row: f"position {row + 1}", column.clock)
    if clock != column.clock:
        raise InputError(f"{column.name} holds plain numbers in the data, so give it no times.")
    return numbers.reshape(shape)


def _plain(values: np.ndarray) -> Any:
    return values if np.ndim(values) else float(values)
