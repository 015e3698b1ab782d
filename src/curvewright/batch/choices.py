"""Starts, bounds and fixed values that may differ from series to series."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from curvewright.errors import InputError
from curvewright.problem.choices import Choices
from curvewright.tables.arrays import computed, unmasked
from curvewright.tables.quantities import magnitudes, refuse_unit

Which = slice | np.ndarray
_OPEN = (-math.inf, math.inf)


def numbers_of(which: Which) -> np.ndarray:
    return np.arange(which.start, which.stop) if isinstance(which, slice) else which


def count_of(which: Which) -> int:
    return which.stop - which.start if isinstance(which, slice) else len(which)


def typical(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with one value in place of each array, for the checks that a single fit gets."""

    def one(value: Any, pick: Any, otherwise: float = 0.0) -> Any:
        if not _varies(value):
            return value
        numbers = _numbers(list(value.values()) if isinstance(value, Mapping) else value)
        picked = float(pick(numbers, axis=None)) if numbers.size else math.nan
        return otherwise if math.isnan(picked) else picked

    plain, inside = dict(options), {}
    if hasattr(bounds := options["bounds"], "items"):
        plain["bounds"] = dict(bounds.items())
        for name, pair in bounds.items():
            if _is_pair(pair):
                ends = one(pair[0], np.fmin.reduce), one(pair[1], np.fmax.reduce)
                finite = (end for end in ends if isinstance(end, Real) and math.isfinite(end))
                plain["bounds"][name], inside[name] = ends, float(next(finite, 0.0))
    for role in ("start", "fixed"):
        if hasattr(given := options[role], "items"):
            plain[role] = {n: one(value, _middle, inside.get(n, 0.0)) for n, value in given.items()}
        elif role == "start" and np.iterable(given):
            plain[role] = [one(value, _middle) for value in given]
    return plain


def _middle(numbers: np.ndarray, axis: None) -> float:
    first = float(numbers.flat[numbers.size // 2])
    return first if math.isfinite(first) else float(np.fmin.reduce(numbers, axis=axis))


def _leaves(start: Any, lower: float, upper: float) -> bool:
    """A named model's natural bounds yield to the start of any series."""
    return bool(np.any((start < lower) | (start > upper)))


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2


def _varies(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple) or getattr(value, "ndim", 0) > 0


def _numbers(values: Any) -> np.ndarray:
    refuse_unit(values, "A start, bound or fixed value")
    try:
        return np.asarray(unmasked(computed(magnitudes(values, "A value"))), float)
    except (TypeError, ValueError):
        raise InputError(f"A value for each series must be a number: {values!r:.60}.") from None


class EachSeries:
    """`checked` came from `typical(options)`. A value is a float, or has one entry a series.
    For series with `labels`, it may be given as a mapping by label."""

    def __init__(
        self,
        checked: Choices,
        options: Mapping[str, Any],
        shape: tuple[int, ...],
        labels: Sequence[Any] | None,
    ) -> None:
        self.shape, self.labels = shape, labels
        start = {} if options["start"] is None else options["start"]
        bounds = {} if options["bounds"] is None else options["bounds"]
        fixed = {} if options["fixed"] is None else options["fixed"]
        start = start if hasattr(start, "items") else dict(zip(checked[0], start, strict=True))
        self.start = {n: self._own(start[n], v, f"start of {n}") for n, v in checked[0].items()}
        self.fixed = {n: self._own(fixed.get(n), v, f"value of {n}") for n, v in checked[2].items()}
        self.bounds = {
            name: tuple(
                self._own(given, end, f"bound of {name}")
                for given, end in zip(bounds.get(name, ends), ends, strict=True)
            )
            for name, ends in checked[1].items()
            if name in bounds or not _leaves(self.start.get(name, math.nan), *ends)
        }
        for name, (lower, upper) in self.bounds.items():
            if not np.all(lower <= upper):
                raise InputError(f"The bounds of {name} are crossed or missing for some series.")

    def _own(self, given: Any, usual: float, what: str) -> Any:
        if not _varies(given):
            return usual
        by_label = isinstance(given, Mapping) or (
            hasattr(given, "items") and all(label in given for label in self.labels or [None])
        )
        if by_label:
            if self.labels is None:
                raise InputError(f"These series have no labels, so give the {what} as an array.")
            given = [given.get(label, math.nan) for label in self.labels]
        numbers = _numbers(given)
        try:
            return np.broadcast_to(numbers, self.shape).reshape(-1)
        except ValueError:
            raise InputError(
                f"The {what} has the shape {numbers.shape}, but the batch has {self.shape}."
            ) from None

    @staticmethod
    def matrix(values: Sequence[Any], which: Which) -> np.ndarray:
        """A row for each series, or one for all."""
        chosen = [value if isinstance(value, float) else value[which] for value in values]
        return np.array(np.broadcast_arrays(*chosen)).T if chosen else np.empty(0)

    def starts(self, names: Sequence[str], which: Which) -> np.ndarray:
        """NaN where there is none."""
        return self.matrix([self.start.get(name, math.nan) for name in names], which)

    def limits(self, names: Sequence[str], which: Which) -> np.ndarray | None:
        if not self.bounds:
            return None
        ends = [self.bounds.get(name, _OPEN)[side] for side in (0, 1) for name in names]
        matrix = self.matrix(ends, which)
        return matrix.reshape(*matrix.shape[:-1], 2, len(names))

    def of(self, series: int) -> Choices:
        def own(value: Any) -> float:
            return value if isinstance(value, float) else float(value[series])

        return (
            {name: own(v) for name, v in self.start.items() if math.isfinite(own(v))},
            {name: (own(lower), own(upper)) for name, (lower, upper) in self.bounds.items()},
            {name: own(value) for name, value in self.fixed.items()},
        )
