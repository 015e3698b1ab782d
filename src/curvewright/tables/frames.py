"""The columns of a dict, table, structured array or data frame, by name."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from curvewright.errors import InputError, listing, suggestion
from curvewright.notes import Note
from curvewright.tables.arrays import as_array
from curvewright.tables.clock import UTC, has_zone
from curvewright.tables.grid import printable
from curvewright.tables.numbers import row_place
from curvewright.tables.table import Table

__all__ = ["Frame", "as_array"]


class Frame:
    """One view of every kind of `data=`. A column is converted only when it is asked for."""

    def __init__(self, data: Any) -> None:
        labels, self._column = _opened(data)
        self.names: tuple[str, ...] = tuple(map(str, labels))
        table = data if isinstance(data, Table) else None
        self.units: Mapping[str, str] = {} if table is None else table.units
        self.notes: tuple[Note, ...] = () if table is None else table.notes
        self._lines = None if table is None else table.lines
        self.line_word = "line" if table is None else table.line_word

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> np.ndarray:
        name = self.require(name, "the data")
        return as_array(self.only(name), name)

    def only(self, name: str) -> Any:
        """As `given`, but an error if several columns have that name."""
        if (count := self.names.count(name)) > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each its own name.")
        return self.given(name)

    def given(self, name: str) -> Any:
        """The column of exactly that name, in the container that it came in."""
        return self._column(self.names.index(name))

    def has_zone(self, name: str) -> bool:
        """Whether the dates in the column of exactly that name came with a time zone."""
        return self.units.get(name) == UTC or has_zone(self.given(name))

    def find(self, name: str) -> str | None:
        """The column of that name, else the only one that differs in case or outer spaces."""
        if name in self.names:
            return name
        wanted = name.strip().casefold()
        matches = {other for other in self.names if other.strip().casefold() == wanted}
        return matches.pop() if len(matches) == 1 else None

    def require(self, name: str, role: str) -> str:
        """As `find`, but an error where there is none. `role` says what the column is for."""
        found = self.find(name)
        if found is None:
            known = f"The columns are {listing(self.names)}." if self.names else "There are none."
            message = f"There is no column {name!r} for {role}. {known}"
            raise InputError(printable(message + suggestion(name, self.names)))
        return found

    def place(self, row: int) -> str:
        """Where the user finds the row at this position: "row 4", or "line 7" of a file."""
        return row_place(row) if self._lines is None else f"{self.line_word} {self._lines[row]}"


def _opened(data: Any) -> tuple[list[Any], Callable[[int], Any]]:
    """The labels of the columns, and a function that fetches one by position."""
    if isinstance(data, Mapping):
        keys = list(data)
        return keys, lambda position: data[keys[position]]
    if isinstance(data, np.ndarray):
        fields = list(data.dtype.names or ())
        if not fields:
            raise _not_a_frame("an array without column names")
        return fields, lambda position: data[fields[position]]
    return _opened_frame(data)


def _opened_frame(data: Any) -> tuple[list[Any], Callable[[int], Any]]:
    import narwhals as nw
    from narwhals import dependencies

    # Narwhals refuses a frame that repeats a name, even among columns that nobody uses.
    if dependencies.is_pandas_dataframe(data):
        return list(data.columns), lambda position: data.iloc[:, position]
    if dependencies.is_pyarrow_table(data) or type(data).__name__ == "RecordBatch":
        return list(data.column_names), data.column
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise _not_a_frame(f"a {type(data).__name__}")
    names = frame.columns
    return names, lambda position: frame.get_column(names[position]).to_native()


def _not_a_frame(given: str) -> InputError:
    return InputError(
        "data must have named columns, as a dict, a structured array or a pandas, Polars or "
        f"Arrow table has, but it is {given}."
    )
