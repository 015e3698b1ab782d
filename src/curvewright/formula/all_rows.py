"""A function whose value in one row may depend on the others, as a convolution's does.

Calling it on part of the rows shows whether they are *linked*. It then always gets all of them, and
the wanted values are picked out. A place that is no row is answered in one of two ways, each
checked against the values in the rows:

- If only the end rows matter, as for an integration from x[0], the place is put among the rows.
- Otherwise the values are interpolated, where leaving out every other row shows that to be close.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.calling import Calling

PLACE = "`place`"  # a column of positions among all the rows; no typed name holds a backtick

_SAME = 1e-9  # of the curve's size
_ALIKE = 1e-4  # of its range: an ODE solver's steps depend a little on the places asked for
_FEWEST = 4  # rows, of which some can be left out
_ACCURATE, _FLOOR = 5e-3, 2e-4  # of the value, and of the range
_FAR = 1e300
_ORDER = 8  # halving the spacing cuts a cubic's error 16-fold, once the curve is resolved


class FunctionChanged(InputError):
    def __init__(self, *_: Any) -> None:
        super().__init__(
            "The function no longer gives the values that were fitted, so something that it reads "
            "from outside has changed. Restore that, or fit again."
        )


class _Fitted(NamedTuple):
    """What was learnt at the optimum. `accurate` is for each gap between distinct values of x."""

    parameters: dict[str, Any]
    values: np.ndarray
    repeatable: bool
    anchored: bool
    accurate: np.ndarray


class AllRows:
    """`columns` holds the predictors in all the rows, of which the fit uses those in `used`."""

    fitted: _Fitted | None = None
    linked = False

    def __init__(
        self, calling: Calling, columns: Mapping[str, np.ndarray], used: np.ndarray
    ) -> None:
        self.calling, self.columns, self.used = calling, dict(columns), used
        self.count = len(next(iter(columns.values()), used))
        self.given = np.arange(self.count)  # the rows that the function gets

    def at(self, values: Mapping[str, Any], count: int) -> np.ndarray:
        """NaN at a place that cannot be answered."""
        if not self.linked:
            return self.calling.at(values, count)
        whole, places = self._on(values, self.given), values.get(PLACE)
        if places is not None and not np.isnan(places).any():
            return np.asarray(whole[self.given.searchsorted(places)])
        return self._anywhere(values, whole)

    def _on(self, parameters: Mapping[str, Any], rows: np.ndarray) -> np.ndarray:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return self.calling.at({**parameters, **columns}, len(rows))

    def _tried(self, parameters: Mapping[str, Any], rows: np.ndarray) -> np.ndarray | None:
        try:
            return self._on(parameters, rows)
        except Exception:
            return None

    def learn(self, parameters: Mapping[str, Any], *, last: bool = False) -> bool:
        """Whether the rows now prove to be linked, as they had not before. If the function cannot
        bear the rows that are left out, then at the `last` try it gets only those that are used."""
        if self.linked or not self.columns:
            return False
        whole = self._tried(parameters, self.given)
        works = whole is not None and np.isfinite(whole[self.given.searchsorted(self.used)]).all()
        if last and not works:
            self.given = self.used
            whole = self._tried(parameters, self.given)
        if whole is None:
            return False
        count = len(whole)
        half = np.random.default_rng(0).permutation(count)[: count // 2]
        # Some part lacks the highest row, and some has another mean, whatever the symmetry.
        blocks = np.array_split(np.arange(count), 3)
        for part in (
            self.given.searchsorted(self.used),
            np.sort(half),
            half,
            *blocks,
            blocks[0][:2],
        ):
            if 0 < len(part) < len(whole):
                own = self._tried(parameters, self.given[part])
                self.linked |= own is None or (works and not _agree(own, whole[part], _SAME))
        return self.linked

    def is_order_free(self, parameters: Mapping[str, Any]) -> bool:
        """Whether the rows can be shuffled, as they can where only x.mean() links them."""
        order = np.random.default_rng(0).permutation(len(self.given))
        whole, shuffled = (
            self._tried(parameters, rows) for rows in (self.given, self.given[order])
        )
        return whole is not None and _agree(shuffled, whole[order], _SAME)

    def is_anchored(self, parameters: Mapping[str, Any]) -> bool:
        """Whether the values depend on no row but the first, last, lowest and highest."""
        if len(self.columns) != 1 or (whole := self._tried(parameters, self.given)) is None:
            return False
        count = len(whole)
        half = np.random.default_rng(0).random(count) < 0.5
        half[1:2] = False  # x[1] - x[0] is taken for the spacing
        for kept in (
            half,
            ~half,
            half & (np.arange(count) % 3 == 0) | (np.arange(count) < count / 3),
        ):
            kept[np.r_[0, -1, self._x.argmin(), self._x.argmax()]] = True
            if not _agree(self._tried(parameters, self.given[kept]), whole[kept], _ALIKE, np.ptp):
                return False
        return count > _FEWEST

    def settle(self, parameters: Mapping[str, Any]) -> None:
        """Take note of the fit's values, by which later calls are checked."""
        if self.fitted is not None:
            return
        rows = self.given if self.linked else self.used
        values, again = (self._tried(parameters, rows) for _ in range(2))
        if values is not None:
            anchored = self.linked and self.is_anchored(parameters)
            accurate = self._accurate(values) if self.linked and not anchored else np.zeros(0, bool)
            repeatable = _agree(again, values, _SAME)
            self.fitted = _Fitted(dict(parameters), values, repeatable, anchored, accurate)

    def refuse_if_changed(self) -> None:
        if (fitted := self.fitted) and fitted.repeatable:
            now = self._tried(fitted.parameters, self.given if self.linked else self.used)
            if not _agree(now, fitted.values, _SAME):
                raise FunctionChanged

    @property
    def _x(self) -> np.ndarray:
        return np.asarray(next(iter(self.columns.values()))[self.given])

    def as_curve(self, whole: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Rising x and the values there, if those are a function of the one predictor."""
        if len(self.columns) != 1:
            return None
        x, first, each = np.unique(self._x, return_index=True, return_inverse=True)
        return (x, whole[first]) if _agree(whole[first][each], whole, _ALIKE, np.ptp) else None

    def _accurate(self, whole: np.ndarray) -> np.ndarray:
        if (curve := self.as_curve(whole)) is None or len(curve[0]) < 8:
            return np.zeros(0, bool)
        x, y = curve
        errors = np.zeros(len(x))
        for first in (1, 2):
            left_out = np.arange(first, len(x) - 1, 2)
            kept = np.setdiff1d(np.arange(len(x)), left_out)
            errors[left_out] = abs(_interpolated(x[kept], y[kept], x[left_out]) - y[left_out])
        allowed = _ACCURATE * np.maximum(abs(y[1:]), abs(y[:-1])) + _FLOOR * np.ptp(y)
        return np.asarray(np.maximum(errors[1:], errors[:-1]) / _ORDER <= allowed)

    def _anywhere(self, values: Mapping[str, Any], whole: np.ndarray) -> np.ndarray:
        """By the predictors' values: from the rows that have them, or else from between rows."""
        asked = np.column_stack([values[name] for name in self.columns])
        known = np.column_stack([column[self.given] for column in self.columns.values()])
        if np.array_equal(asked, known[own := self.given.searchsorted(self.used)]):
            return np.asarray(whole[own])
        codes = np.unique(np.vstack([known, asked]), axis=0, return_inverse=True)[1].ravel()
        low, high = np.full((2, codes.max() + 1), np.nan)
        np.fmin.at(low, codes[: len(known)], whole)
        np.fmax.at(high, codes[: len(known)], whole)
        # Rows with the same predictors and other values, as in a loop, give no one answer.
        found = np.where(high - low <= _ALIKE * np.ptp(whole), low, np.nan)[codes[len(known) :]]
        new = np.isnan(low[codes[len(known) :]]) & np.isfinite(asked[:, 0])
        if self.fitted is not None and new.any():
            between = self._among_the_rows if self.fitted.anchored else self._between_the_rows
            found[new] = between(values, whole, asked[new, 0])
        return found

    def _among_the_rows(
        self, values: Mapping[str, Any], whole: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        """Places inside the rows and on either side go apart, since a new end may change all."""
        x, [name], found = self._x, self.columns, np.full(len(new), np.nan)
        way = 1 if x[-1] >= x[0] else -1
        for side in (new < x.min(), new > x.max(), (new > x.min()) & (new < x.max())):
            if not side.any():
                continue
            joined = np.concatenate([x, new[side]])
            order = np.argsort(way * joined, kind="stable")
            if (way * np.diff(x) < 0).any():  # the first and last rows keep their places
                order = np.r_[: len(x) - 1, len(x) : len(joined), len(x) - 1]
            try:
                merged = self.calling.at({**values, name: joined[order]}, len(joined))[
                    order.argsort()
                ]
            except Exception:
                continue
            if _agree(merged[: len(x)], whole, 10 * _ALIKE, np.ptp):
                found[side] = merged[len(x) :]
        return found

    def _between_the_rows(
        self, _: Mapping[str, Any], whole: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        assert self.fitted is not None
        if not len(self.fitted.accurate) or (curve := self.as_curve(whole)) is None:
            return np.full(len(new), np.nan)
        usable = np.r_[False, self.fitted.accurate, False][curve[0].searchsorted(new)]
        return np.where(usable, _interpolated(*curve, new), np.nan)

    def refuse_uninvertible(self, targets: np.ndarray, low: float, high: float) -> None:
        """The curve must be known at both ends, and in each gap in which it passes a target."""
        if not self.linked or self.fitted is None:
            return
        x, y = self.as_curve(self.fitted.values) or (np.unique(self._x), None)
        passes = np.ones(len(x) - 1, bool)
        if y is not None:
            below = np.sort(targets).searchsorted(y)
            passes = below[1:] != below[:-1]
        middles = ((x[1:] + x[:-1]) / 2)[passes]
        places = np.r_[
            middles[(middles > low) & (middles < high)], np.clip([low, high], -_FAR, _FAR)
        ]
        self.refuse_unanswerable({next(iter(self.columns)): places})

    @np.errstate(all="ignore")
    def refuse_unanswerable(self, columns: Mapping[str, np.ndarray]) -> None:
        if not self.linked or self.fitted is None or not len(columns[next(iter(self.columns))]):
            return
        self.refuse_if_changed()
        asked = np.column_stack([columns[name] for name in self.columns])
        found = self._anywhere({**self.fitted.parameters, **columns}, self.fitted.values)
        if not (lost := np.isnan(found) & np.isfinite(asked).all(axis=1)).any():
            return
        place = asked[lost.argmax()]
        if len(self.columns) > 1:
            reason = "with several predictors it is known only in the rows of the data"
        elif not self._x.min() <= place[0] <= self._x.max():
            reason = "a row out there would change the fitted values"
        elif self.as_curve(self.fitted.values) is None:
            reason = "it has several values at one x"
        else:
            reason = "there it bends too sharply to be interpolated between the rows"
        named = ", ".join(f"{n} = {v:g}" for n, v in zip(self.columns, place, strict=True))
        raise InputError(
            f"The curve cannot be given at {named}. The function's rows depend on one another, and "
            f"{reason}. It can be given in any row of the data, even one with no y."
        )


def _agree(one: np.ndarray | None, other: np.ndarray, share: float, size: Any = None) -> bool:
    """To within a share of the `size` of the other, which by default is its largest value."""
    finite = other[np.isfinite(other)]
    largest = abs(finite).max(initial=0)
    allowed = share * size(finite) + _SAME * largest if size and len(finite) else share * largest
    return one is not None and bool(np.allclose(one, other, 0, allowed, equal_nan=True))


def _interpolated(x: np.ndarray, y: np.ndarray, places: np.ndarray) -> np.ndarray:
    from scipy.interpolate import CubicSpline

    finite = np.isfinite(y).all()
    return np.asarray(CubicSpline(x, y)(places) if finite else np.full(len(places), np.nan))
