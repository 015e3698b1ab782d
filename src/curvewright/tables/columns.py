"""The cells of a table as named columns of numbers, dates, durations or text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.notes import Note
from curvewright.tables import numerals
from curvewright.tables.cells import ABSENT, TEXT, VALUE, Row
from curvewright.tables.clock import UTC, has_zone
from curvewright.tables.dates import standard_times
from curvewright.tables.layout import Layout
from curvewright.tables.numbers import parse_number
from curvewright.tables.options import Options, spelled
from curvewright.tables.times import parse_duration, parse_moment, time_array
from curvewright.tables.units import unit_text

MOST_CELLS = 200_000_000
# Among labels, "Na", "None" and "-" mean something.
MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
_HALF_A_DAY = np.timedelta64(12, "h")


@dataclass
class Column:
    """`position` counts cells in the file's rows, and `kinds` is the pattern down the column."""

    name: str
    position: int
    cells: list[str]
    kinds: str
    unit: str
    values: np.ndarray = field(init=False)
    decimal: str = "."
    has_percent_signs: bool = False

    @property
    def is_labels(self) -> bool:
        return self.kinds.count(TEXT) > self.kinds.count(VALUE)


def typed_columns(
    layout: Layout, options: Options, separator: str
) -> tuple[list[Column], list[Note]]:
    columns = _gathered(layout)
    notes = _make_names_unique(columns)
    lines = [row.line for row in layout.rows]
    for column in columns:
        _take_percent_signs(column)
    proofs = [numerals.marks_proved(column.cells) for column in columns]
    in_file = {
        m for c, marks in zip(columns, proofs, strict=True) if not c.is_labels for m in marks
    }
    for column, in_column in zip(columns, proofs, strict=True):
        column.decimal = options.decimal or _decimal(
            column, in_column or in_file, lines, separator, notes
        )
        column.values = _values(column, lines, options.dates, notes)
    return columns, notes


def _gathered(layout: Layout) -> list[Column]:
    """The columns that have a name or any content."""
    width = len(layout.names.cells) if layout.names else max(len(r.cells) for r in layout.rows)
    if width * len(layout.rows) > MOST_CELLS:
        raise InputError(f"The table has more than the limit of {MOST_CELLS:,} cells.")
    patterns = "".join(row.pattern[:width].ljust(width, ABSENT) for row in layout.rows)
    columns: list[Column] = []
    for i in range(width):
        cells = [row.cells[i] if i < len(row.cells) else "" for row in layout.rows]
        name = _heading_cell(layout.names, i)
        if name or any(cells):
            unit = unit_text(_heading_cell(layout.units, i))
            unit = "" if unit == name else unit  # a name merged with the cell below it
            name = name or f"column{len(columns) + 1}"
            columns.append(Column(name, i, cells, patterns[i::width], unit))
    return columns


def _heading_cell(row: Row | None, position: int) -> str:
    return " ".join(row.cells[position].split()) if row and position < len(row.cells) else ""


def _make_names_unique(columns: Sequence[Column]) -> list[Note]:
    given = {column.name for column in columns}
    copies: dict[str, int] = {}
    renamed = []
    for column in columns:
        name = column.name
        if name in copies:
            while column.name in given:
                copies[name] += 1
                column.name = f"{name}_{copies[name]}"
            renamed.append(column.name)
        copies.setdefault(name, 1)
    text = f"Names are repeated, so the later columns are called {listing(renamed, 5)}."
    return [Note("names_repeated", text)] if renamed else []


def _take_percent_signs(column: Column) -> None:
    """A sign on every number is the unit; on only some, it leaves the scale in doubt."""
    values = (cell for cell, kind in zip(column.cells, column.kinds, strict=True) if kind == VALUE)
    if VALUE in column.kinds and not column.is_labels and all(c.endswith("%") for c in values):
        column.cells = [cell.removesuffix("%").rstrip() for cell in column.cells]
        column.unit, column.has_percent_signs = column.unit or "%", True


def _decimal(
    column: Column, proved: set[str], lines: Sequence[int], separator: str, notes: list[Note]
) -> str:
    """The column's decimal mark, given the marks that it, or else its file, is seen to use."""
    doubtful = [i for i, cell in enumerate(column.cells) if numerals.is_ambiguous(cell)]
    if len(proved) == 1:
        (mark,) = proved
    else:
        misfits = {
            m: sum(numerals.plain(c, m) is None for c in column.cells) for m in proved or "."
        }
        mark = min(sorted(misfits, reverse=True), key=misfits.__getitem__)
    for i in [] if column.is_labels else doubtful:
        cell = column.cells[i]
        where = f"In {column.name}, {cell} in line {lines[i]}"
        # Semicolons suggest a country where 1.234 is over a thousand.
        if len(proved) != 1 and ("," in cell or separator == ";" or proved):
            raise InputError(
                f"{where} could be {numerals.plain(cell, '.')} or {numerals.plain(cell, ',')}. "
                f"Name the decimal mark: {spelled('decimal', '.')} or {spelled('decimal', ',')}."
            )
        if mark not in cell:
            text = f"{where} was read as {numerals.plain(cell, mark)}, with grouped thousands."
            notes.append(Note("thousands_assumed", text))
            break
    return mark


def _values(
    column: Column, lines: Sequence[int], order: str | None, notes: list[Note]
) -> np.ndarray:
    if column.is_labels:
        return _text([numerals.plain(cell, column.decimal) or cell for cell in column.cells])
    cells = [
        "nan" if kind == ABSENT else cell
        for cell, kind in zip(column.cells, column.kinds, strict=True)
    ]
    numbers = [numerals.plain(cell, column.decimal) or cell for cell in cells]
    parsed = list(map(parse_number, numbers))
    if None not in parsed:
        return np.array(parsed, dtype=np.float64)
    if 2 * parsed.count(None) <= column.kinds.count(VALUE):
        return _text(numbers)
    texts, remarks = standard_times(column.name, numbers, lines, order)
    notes.extend(remarks)
    for parse, kind in ((parse_moment, "M"), (parse_duration, "m")):
        times = list(map(parse, texts))
        if sum(time is None for time in times) == texts.count("nan"):
            if has_zone(texts):
                column.unit = UTC
            return time_array(times, kind)
    # An impossible date stays as the user wrote it.
    valid = (parse_moment(text) is not None or parse_duration(text) is not None for text in texts)
    return _text([t if ok else n for t, n, ok in zip(texts, numbers, valid, strict=True)])


def _text(cells: Sequence[str]) -> np.ndarray:
    """Text with None where missing. Good cells come in standard form, so only bad ones fail."""
    return np.array([None if cell in MISSING_LABELS else cell for cell in cells], dtype=object)


def midnight_notes(column: Column, lines: np.ndarray) -> Iterator[Note]:
    times = column.values
    if times.dtype.kind == "m" and not (times >= 2 * _HALF_A_DAY).any():
        for row in np.flatnonzero(np.diff(times) < -_HALF_A_DAY)[:1]:
            yield Note(
                "midnight_passed",
                f"In {column.name}, the time goes back in line {lines[row + 1]}. "
                "If midnight has passed there, the column needs dates as well.",
            )
