"""Checking what the user says about the parameters: starts, bounds and fixed values."""

import math
from collections.abc import Mapping
from typing import Any

from curvewright.errors import InputError, listing, suggestion
from curvewright.problem.model import Model
from curvewright.problem.problem import Bounds
from curvewright.tables.quantities import refuse_unit

Choices = tuple[dict[str, float], Bounds, dict[str, float]]  # start, bounds and fixed values


def checked_choices(model: Model, start: Any, bounds: Any, fixed: Any) -> Choices:
    """Equal bounds become a fixed value. A named model's natural bounds hold for each parameter
    of which the user says nothing to the contrary."""
    held = values_by_name(model, fixed, "fixed")
    if start is not None and not hasattr(start, "items"):
        start = _in_order([name for name in model.parameters if name not in held], start)
    begun = values_by_name(model, start, "start")
    limits = {name: _limits(name, pair) for name, pair in _items(model, bounds, "bounds")}
    for name, (lower, upper) in limits.items():
        for role, values in (("start", begun), ("fixed value", held)):
            if not lower <= values.get(name, lower) <= upper:
                raise InputError(
                    f"The {role} of {name}, {values[name]:g}, lies outside its bounds, "
                    f"{lower:g} to {upper:g}."
                )
        if lower == upper:
            held[name] = lower
    for name, (lower, upper) in model.family.bounds.items() if model.family else ():
        if lower <= begun.get(name, lower) <= upper:
            limits.setdefault(name, (lower, upper))
    return begun, {name: pair for name, pair in limits.items() if name not in held}, held


def values_by_name(model: Model, given: Any, role: str) -> dict[str, float]:
    values = {}
    for name, value in _items(model, given, role):
        values[name] = value if type(value) is float else _number(value, f"{name} in {role}")
        if not math.isfinite(values[name]):
            raise InputError(f"{name} in {role} must be a finite number, not {value}.")
    return values


def _items(model: Model, given: Mapping[str, Any] | None, role: str) -> Any:
    if given is None:
        return ()
    if not hasattr(given, "items"):
        raise InputError(f"{role} must be a dict by parameter name, not {given!r:.60}.")
    for name in given.keys():  # noqa: SIM118 - a pandas Series iterates over its values
        if name not in model.parameters:
            known = listing(model.parameters) or "none"
            kind = "is a column, not a parameter" if name in model.columns else "is no parameter"
            raise InputError(
                f"{name} in {role} {kind}. The parameters are {known}."
                + suggestion(str(name), model.parameters)
            )
    return given.items()


def _in_order(names: list[str], values: Any) -> dict[str, Any]:
    try:
        return dict(zip(names, values, strict=True))
    except (TypeError, ValueError):
        raise InputError(
            f"start must be a dict by name, or one value for each of {listing(names)}."
        ) from None


def _number(value: Any, what: str) -> float:
    refuse_unit(value, what)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be a number, not {value!r:.60}.") from None


def _limits(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = [pair] if isinstance(pair, str) else pair
    except (TypeError, ValueError):
        raise InputError(
            f"The bounds of {name} must be (lower, upper), with None for no limit."
        ) from None
    lower = -math.inf if low is None else _number(low, f"The lower bound of {name}")
    upper = math.inf if high is None else _number(high, f"The upper bound of {name}")
    if not lower <= upper or lower == math.inf or upper == -math.inf:
        raise InputError(
            f"The bounds of {name} are crossed: nothing lies from {lower:g} up to {upper:g}."
        )
    return lower, upper
