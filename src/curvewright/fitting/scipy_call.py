"""Reading the arguments of `curve_fit` by SciPy's conventions. Only units are refused here: what
else is wrong or unusual is left to SciPy, which has the right words for it."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from curvewright.catalogue.families import MAX_PARAMETERS
from curvewright.problem.sizes import all_finite
from curvewright.tables.quantities import differences, magnitudes, refuse_unit, unit_of

_OPEN = (-math.inf, math.inf)
_CALLS_PER_PARAMETER = 100  # SciPy's own default; a lower limit is meant to bite


class Call(NamedTuple):
    """`sigma` is that of each row, and `limits` has (lower, upper) for each of `size` parameters.
    Unless it `is_plain`, least squares with that sigma is good only for a start."""

    x: Any
    y: np.ndarray
    size: int
    start: list[float] | None
    sigma: np.ndarray | None
    limits: list[tuple[float, float]] | None
    method: str
    is_plain: bool


def read_call(
    f: Callable[..., Any],
    xdata: Any,
    ydata: Any,
    p0: Any,
    sigma: Any,
    check_finite: bool | None,
    bounds: Any,
    method: str | None,
    jac: Any,
    nan_policy: str | None,
    options: Mapping[str, Any],
) -> Call | None:
    """None for a call that only SciPy can make or refuse."""
    try:
        start = None if p0 is None else np.array(p0, float, ndmin=1).ravel().tolist()
        size = _positional_count(f) - 1 if start is None else len(start)
        x = np.asarray(xdata, float) if isinstance(xdata, (np.ndarray, list, tuple)) else xdata
        y = np.asarray(ydata, float)
        if not y.ndim and type(x) is np.ndarray and x.ndim == 1:
            y = np.full(len(x), y)
        sigma = None if sigma is None else np.asarray(sigma, float)
        if nan_policy not in (None, "raise", "omit"):
            return None
        if nan_policy == "omit" and not check_finite:
            x, y, sigma = _without_nan(x, y, sigma)
        limits = None if type(bounds) is tuple and _is_open(bounds) else _limits(bounds, size)
        method = method or ("trf" if limits else "lm")
        deviations, is_plain = _deviations(sigma, len(y))
        is_plain &= not options or all(_is_harmless(*o, size, method) for o in options.items())
        is_plain &= jac is None or callable(jac) or jac in ("2-point", "3-point", "cs")
        pairs = zip(start or (), limits or (), strict=False)
        usable = (
            y.ndim == 1
            and 0 < size <= min(len(y), MAX_PARAMETERS)
            and all_finite(y)
            and (type(x) is not np.ndarray or all_finite(x))
            and math.isfinite(sum(start or ()))
            and (method in ("trf", "dogbox") or (method == "lm" and not limits))
            and (not limits or all(low <= value <= high for value, (low, high) in pairs))
            and "args" not in options
        )
    except (TypeError, ValueError, IndexError):
        return None
    return Call(x, y, size, start, deviations, limits, method, is_plain) if usable else None


def without_units(ydata: Any, sigma: Any, p0: Any, bounds: Any) -> tuple[Any, Any]:
    """`ydata` and `sigma` as plain numbers in one unit."""
    refuse_unit(p0, "p0")
    refuse_unit(bounds, "bounds")
    unit: str | None = unit_of(ydata)
    owner = "ydata"
    if unit_of(sigma) is not None:
        if unit and np.ndim(magnitudes(sigma, "sigma")) == 2:
            unit, owner = f"({unit})**2", "the variance of ydata"
        sigma = differences(sigma, unit, "sigma", owner)
    return magnitudes(ydata, "ydata"), sigma


def _positional_count(f: Callable[..., Any]) -> int:
    arguments = inspect.signature(f).parameters.values()
    return sum(argument.kind <= argument.POSITIONAL_OR_KEYWORD for argument in arguments)


def _without_nan(x: Any, y: np.ndarray, sigma: Any) -> tuple[Any, np.ndarray, Any]:
    kept = ~(np.isnan(np.asarray(x)).reshape(-1, len(y)).any(axis=0) | np.isnan(y))
    if kept.all():
        return x, y, sigma
    if sigma is not None and sigma.ndim:
        sigma = sigma[np.ix_(*[kept] * sigma.ndim)]
    return np.asarray(x)[..., kept], y[kept], sigma


def _is_open(bounds: tuple[Any, ...]) -> bool:
    return type(bounds[0]) is type(bounds[1]) is float and bounds == _OPEN


def _limits(bounds: Any, size: int) -> list[tuple[float, float]] | None:
    lower, upper = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
    ends = [np.asarray(end, float) for end in (lower, upper)]
    if not hasattr(bounds, "lb") and any(end.shape not in ((), (size,)) for end in ends):
        raise ValueError("the bounds do not match the parameters")
    limits = list(zip(*(np.broadcast_to(end, size).tolist() for end in ends), strict=True))
    if not all(low < high for low, high in limits):
        raise ValueError("the bounds are crossed")
    return None if set(limits) == {_OPEN} else limits


def _deviations(sigma: np.ndarray | None, count: int) -> tuple[np.ndarray | None, bool]:
    """Each row's standard deviation, and whether the rows are independent."""
    if sigma is None:
        return None, True
    independent = True
    if sigma.size > 1 and sigma.shape == (count, count):
        independent = np.count_nonzero(sigma) == count
        sigma = np.sqrt(np.maximum(sigma.diagonal(), 0))
    if sigma.ndim > 1 or not ((sigma > 0) & (sigma < math.inf)).all():
        raise ValueError("sigma is not a positive number for each row")
    return sigma if sigma.shape == (count,) else np.broadcast_to(sigma, count), bool(independent)


def _is_harmless(name: str, value: Any, size: int, method: str) -> bool:
    """Whether an option asks for nothing that a fit to the last digit does not give."""
    if name == "maxfev" or (name == "max_nfev" and method != "lm"):
        return not value or bool(value >= _CALLS_PER_PARAMETER * size)
    if name in ("ftol", "xtol", "gtol"):
        return value is not None and bool(value >= 0)
    return name == "loss" and method != "lm" and value == "linear"
