"""Numbers with a unit, as pint, astropy and unyt hold them. None of those is imported.

A column keeps its own unit, and whatever is set against it is converted to that unit by the
quantity's own library. A unit is remembered as text, so a saved fit converts as well.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from curvewright.errors import InputError

_PLAIN = frozenset({float, int, str, type(None), np.float64})
# unyt evaluates a unit's text, which may come from a file.
_UNIT_TEXT = r"(?:[\w\s*/^()°%·⁻-]|\.\d)*"


class Unit(str):
    """A unit as a library spells it, so that other text is another unit. It is empty for a pure
    number."""

    __slots__ = ()


@dataclass(frozen=True)
class Measured:
    """Plain values that were cut or joined from quantities, with one quantity of their unit."""

    values: Any
    one: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)


def unit_of(values: Any) -> Unit | None:
    """Of a quantity, or of the first one in a list, an array of objects or a labelled array."""
    first = _first(values)
    return None if first is None else _unit(first)


def magnitudes(values: Any, name: str, *, is_deviation: bool = False) -> Any:
    """The plain numbers, in the unit that `unit_of` gives."""
    unit, convert = unit_of(values), differences if is_deviation else in_unit
    return values if unit is None else convert(values, unit, name, "its first value")


def with_unit_of(original: Any, values: Any) -> Any:
    """`values` come from the magnitudes of `original`, and are given its unit again."""
    first = _first(original)
    return values if first is None else Measured(values, _number(first, 1.0, _unit(first)))


def in_unit(values: Any, unit: str | None, name: str, owner: str) -> Any:
    """Plain numbers in the `unit` of `owner`. Those that have no unit are taken to be in it."""

    def converted(quantity: Any) -> Any:
        if _unit(quantity) == (unit or ""):
            return _magnitude(quantity)
        with _converting(quantity, unit, name, owner):
            return _magnitude(quantity.to(unit))

    return values if _first(values) is None else _mapped(values, converted)


def differences(values: Any, unit: str | None, name: str, owner: str) -> Any:
    """As `in_unit`, for a standard deviation: 2 °C is then 2 K, and not 275.15 K."""

    def converted(quantity: Any) -> Any:
        if _unit(quantity) == (unit or ""):
            return _magnitude(quantity)
        with _converting(quantity, unit, name, owner):
            own, wanted = (
                _number(quantity, 1.0, each) - _number(quantity, 0.0, each)
                for each in (_unit(quantity), str(unit))
            )
            return _magnitude(quantity) * float(_magnitude((own / wanted).to("")))

    return values if _first(values) is None else _mapped(values, converted)


def refuse_unit(values: Any, name: str) -> None:
    """For the value of a parameter, whose unit is not known."""
    if unit := unit_of(values):
        raise InputError(
            f"{name} is in {unit}, but parameters have no units. Give a plain number, in the "
            "units of the data."
        )


@contextmanager
def _converting(quantity: Any, unit: str | None, name: str, owner: str) -> Iterator[None]:
    given = f"{name} is {f'in {own}' if (own := _unit(quantity)) else 'a pure number'}"
    if not unit:
        raise InputError(
            f"{given}, but {owner} has no unit. Give both with units, or both as plain numbers in "
            "one unit."
        )
    mismatch = InputError(f"{given}, which cannot be converted to {unit}, the unit of {owner}.")
    if not re.fullmatch(_UNIT_TEXT, unit):
        raise mismatch
    try:
        yield
    except Exception as error:  # the libraries' errors have no other class in common
        raise mismatch from error


def _is_quantity(value: Any) -> bool:
    """A tensor has `to` but no unit, and a column of astropy's may have None."""
    if isinstance(value, Measured):
        return True
    return hasattr(type(value), "to") and _library_unit(value) is not None


def _library_unit(quantity: Any) -> Any:
    return getattr(quantity, "units", getattr(quantity, "unit", None))


def _unit(quantity: Any) -> Unit:
    quantity = quantity.one if isinstance(quantity, Measured) else quantity
    unit = _library_unit(quantity)
    # pint's str follows the user's settings, and may be LaTeX.
    text = format(unit, "D") if hasattr(quantity, "magnitude") else str(unit)
    return Unit("" if text == "dimensionless" else text)


def _magnitude(quantity: Any) -> Any:
    if isinstance(quantity, Measured):
        return quantity.values
    return quantity.magnitude if hasattr(quantity, "magnitude") else quantity.value


def _number(like: Any, value: float, unit: str) -> Any:
    """A quantity of the same library and registry."""
    like = like.one if isinstance(like, Measured) else like
    return type(getattr(like, "quantity", like))(value, unit)  # astropy's columns hold one


def _items(values: Any) -> list[Any] | tuple[Any, ...] | None:
    """Of a container that may hold quantities one by one, as pint-pandas' columns do."""
    if isinstance(values, list | tuple):
        return values
    dtype = getattr(values, "dtype", None)
    holds_objects = dtype.kind == "O" if isinstance(dtype, np.dtype) else hasattr(dtype, "units")
    return list(np.asarray(values)) if holds_objects and np.ndim(values) else None


def unlabelled(values: Any) -> Any:
    """The array inside one of xarray's."""
    return values.data if hasattr(type(values), "dims") else values


def _first(values: Any) -> Any:
    kind = type(values)
    if kind in _PLAIN or (kind is np.ndarray and values.dtype.kind != "O"):
        return None
    if kind not in (list, tuple) and _is_quantity(values := unlabelled(values)):
        return values
    items = _items(values) or ()
    kinds = set(map(type, items)) - _PLAIN
    if not kinds or not any(hasattr(each, "to") or hasattr(each, "__len__") for each in kinds):
        return None
    return next((found for item in items if (found := _first(item)) is not None), None)


def _mapped(values: Any, convert: Callable[[Any], Any]) -> Any:
    if _is_quantity(inner := unlabelled(values)):
        return convert(inner)
    items = _items(values)
    return values if items is None else [_mapped(item, convert) for item in items]
