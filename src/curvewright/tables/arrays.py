"""Any one-column container as a one-dimensional NumPy array."""

import datetime as dt
from collections.abc import Iterator, Mapping, Set, ValuesView
from numbers import Complex, Number, Real
from typing import Any

import numpy as np

from curvewright.errors import InputError
from curvewright.tables.quantities import magnitudes, unlabelled
from curvewright.tables.times import time_array

_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})


def as_array(values: Any, name: str) -> np.ndarray:
    """The values by position, as numbers, Booleans, dates, durations, text or mixed objects.

    A missing value is NaN, NaT or None. Dates with a time zone are given in UTC, and quantities
    in their own unit. The input is never modified, but the result may share its memory.
    """
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "fiub":
        return values
    array = _one_dimensional(_unwrapped(values, name), values, name)
    if array.dtype.kind == "S":
        return np.char.decode(array, "utf-8", "replace")
    if array.dtype.kind in "OT":
        return _narrowed(array.astype(object, copy=False), name)
    return array


def _unwrapped(values: Any, name: str) -> np.ndarray:
    if isinstance(values, Iterator | ValuesView):
        values = list(values)
    values = unmasked(computed(magnitudes(values, name)))
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "tz", None) is not None:  # pandas would make an object of each moment
        return np.asarray(values, dtype=values.dtype.base)
    if type(dtype).__name__ in ("Int128", "UInt128"):  # Polars types that NumPy lacks
        values = values.to_list()
    if hasattr(getattr(values, "type", None), "index_type"):
        # Arrow fills the nulls of a chunked dictionary array with one of its values.
        values = values.cast(values.type.value_type)
    try:
        array = np.asarray(values)
    except ValueError:
        raise _nested(name) from None
    if array.dtype.kind in "USm" and isinstance(values, list | tuple):
        # Or NumPy would spell a NaN among text as "nan", and 2.1 would make 0 of a NaT.
        return np.array(values, dtype=object)
    return array


def computed(values: Any) -> Any:
    """The content of a Dask array, labelled or not. `np.asarray` would drop its mask."""
    inner = unlabelled(values)
    return inner.compute() if hasattr(type(inner), "dask") else values


def unmasked(values: Any) -> Any:
    """A masked array of any shape with missing values in place of its mask. Others are kept."""
    if not (isinstance(values, np.ndarray) and hasattr(values, "mask")):  # np.ma is slow to import
        return values
    data, mask = np.asarray(values.data), np.ma.getmaskarray(values)
    if data.dtype.names or not mask.any():
        return data
    kind = data.dtype.kind
    filled = data.astype(np.float64 if kind in "fiub" else data.dtype if kind in "Mm" else object)
    filled[mask] = None
    return filled


def _one_dimensional(array: np.ndarray, values: Any, name: str) -> np.ndarray:
    if array.ndim == 0:
        given = (
            f"a {type(values).__name__}"
            if isinstance(values, Mapping | Set)
            else f"the single value {values!r:.40}"
        )
        raise InputError(f"{name} must be a sequence of values, one for each row, not {given}.")
    if array.dtype.names:
        raise InputError(f"{name} must be one column, but it has several fields. Choose one.")
    if sum(size != 1 for size in array.shape) > 1:
        raise InputError(f"{name} must be one column of values, but its shape is {array.shape}.")
    return array.reshape(-1)


def _nested(name: str) -> InputError:
    return InputError(f"{name} must hold one value in each row, but some rows hold sequences.")


def _narrowed(objects: np.ndarray, name: str) -> np.ndarray:
    """Python objects in the NumPy type that holds them all, if there is one."""
    types = set(map(type, objects.tolist()))
    if str in types and types <= {str, type(None)}:
        return objects
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in types):
        objects = np.fromiter((_scalar(item, name) for item in objects), object, len(objects))
    items = [None if _is_missing(item) else item for item in objects.tolist()]
    kinds = _types(items)
    if all(map(_is_real, kinds)):
        try:
            return np.array(items, dtype=np.float64)
        except OverflowError:
            raise InputError(f"{name} holds a number too large for floating point.") from None
    if all(issubclass(k, dt.date | np.datetime64) or k.__name__ == "Period" for k in kinds):
        return np.array([_moment(item) for item in items])
    if all(issubclass(kind, dt.timedelta | dt.time | np.timedelta64) for kind in kinds):
        return time_array([None if item is None else _duration(item) for item in items], "m")
    return np.fromiter(items, object, len(items))


def _types(items: Any) -> set[type]:
    return {kind for kind in set(map(type, items)) if kind.__name__ not in _MISSING_TYPES}


def _scalar(item: Any, name: str) -> Any:
    if isinstance(item, np.ndarray) and item.ndim == 0:
        return item[()]
    if isinstance(item, list | tuple | np.ndarray):
        raise _nested(name)
    return item


def _is_missing(item: Any) -> bool:
    return type(item).__name__ in _MISSING_TYPES or bool(item != item)


def _is_real(kind: type) -> bool:
    if issubclass(kind, np.timedelta64):  # NumPy counts it among the integers
        return False
    is_decimal = issubclass(kind, Number) and not issubclass(kind, Complex)
    return is_decimal or issubclass(kind, Real | np.bool_)


def _moment(item: Any) -> Any:
    if item is None:
        return np.datetime64("NaT", "D")
    item = getattr(item, "start_time", item)  # a pandas period
    if hasattr(item, "to_datetime64"):  # keeps the nanoseconds of a pandas timestamp
        return item.to_datetime64()
    if isinstance(item, dt.datetime) and item.tzinfo is not None:
        item = item.astimezone(dt.UTC).replace(tzinfo=None)
    return np.datetime64(item)


def _duration(item: Any) -> Any:
    if hasattr(item, "to_timedelta64"):
        return item.to_timedelta64()
    if isinstance(item, dt.time):
        item = dt.datetime.combine(dt.date.min, item, tzinfo=None) - dt.datetime.min
    return np.timedelta64(item)
