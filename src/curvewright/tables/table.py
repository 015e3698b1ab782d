"""Named columns of equal length: what files are read into, and what results come out as."""

import math
import os
from collections.abc import Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, NoReturn

import numpy as np

from curvewright.errors import InputError
from curvewright.files import write_atomically
from curvewright.notes import Note
from curvewright.tables.arrays import as_array
from curvewright.tables.display import as_html, as_text, titled
from curvewright.tables.quantities import unit_of
from curvewright.tables.times import time_text
from curvewright.tables.writing import WRITERS, format_of


class Table(dict[str, np.ndarray]):
    """An immutable mapping from column name to array, which owns a copy of its columns.

    `units` maps a column to its unit, `lines` holds the line in the file of each row, and `notes`
    are printed under the table. It is a `dict` because pandas takes no other mapping as columns.
    """

    units: Mapping[str, str]
    lines: np.ndarray | None
    line_word: str  # what the file calls those: "row" in a workbook, "column" if transposed
    notes: tuple[Note, ...]

    def __init__(
        self,
        columns: Mapping[str, Any],
        *,
        units: Mapping[str, str] = MappingProxyType({}),
        lines: Any = None,
        line_word: str = "line",
        notes: Iterable[Note] = (),
    ) -> None:
        super().__init__({name: _owned(values, name) for name, values in columns.items()})
        lines = None if lines is None else _owned(lines, "lines")
        lengths = {name: len(column) for name, column in self.items()}
        if lines is not None:
            lengths["the line numbers"] = len(lines)
        if len(set(lengths.values())) > 1:
            found = ", ".join(f"{length} in {name}" for name, length in lengths.items())
            raise InputError(f"The columns of a table must be equally long, but there are {found}.")
        own = {name: unit for name, values in columns.items() if (unit := unit_of(values))}
        vars(self).update(units=MappingProxyType({**own, **units}), notes=tuple(notes))
        vars(self).update(lines=lines, line_word=line_word)

    def to_dict(self) -> dict[str, list[Any]]:
        """The columns as lists for JSON: dates as text, and None for what is not finite."""
        return {name: _json_ready(column) for name, column in self.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table with its units and notes, as CSV or xlsx by the suffix of `path`."""
        content = self.to_bytes(format_of(path))
        try:
            write_atomically(path, content)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None

    def to_bytes(self, format: str = "csv") -> bytes:
        """The content of the file that `save` writes: "csv" or "xlsx"."""
        if format not in WRITERS:
            raise InputError(f'The format must be "csv" or "xlsx", not {format!r}.')
        names = [titled(name, self.units) for name in self]
        return WRITERS[format](names, list(self.values()), self.notes)

    def text(self, whole: bool = True) -> str:
        """Unless it is wanted `whole`, a long or wide table shows only its ends."""
        return as_text(self, self.units, self.notes, whole)

    def __repr__(self) -> str:
        return self.text(whole=False)

    def _repr_html_(self) -> str:
        return as_html(self, self.units, self.notes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return False
        return list(self) == list(other) and all(_same(self[name], other[name]) for name in self)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        extras: dict[str, Any] = {**vars(self), "units": dict(self.units)}
        return partial(Table, **extras), (dict(self),)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A table cannot be changed. Use dict(table) for a copy that can.")

    __setitem__ = __delitem__ = __setattr__ = __delattr__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


def _owned(values: Any, name: str) -> np.ndarray:
    column = as_array(values, name)
    coarse = column.dtype.kind in "Mm" and np.can_cast(column.dtype, f"{column.dtype.kind}8[s]")
    # Polars takes no times coarser than milliseconds.
    handed_over = column.flags.owndata and not column.flags.writeable
    column = column.astype(
        f"{column.dtype.kind}8[ms]" if coarse else column.dtype, copy=not handed_over
    )
    column.flags.writeable = False
    return column


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape:
        return False
    return bool(np.all((first == second) | ((first != first) & (second != second))))


def _json_ready(column: np.ndarray) -> list[Any]:
    if column.dtype.kind in "Mm":
        return time_text(column)
    return [_json_value(value) for value in column.tolist()]


def _json_value(value: Any) -> Any:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
