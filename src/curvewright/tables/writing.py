"""A table as a CSV file or a workbook, in which numbers keep every digit and text stays text."""

import datetime as dt
import io
import math
import os
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from curvewright.checksums import BLANK, sealed
from curvewright.errors import InputError
from curvewright.tables.times import time_text

NOTES = "Curvewright notes"
# In many countries a spreadsheet starts a new cell at a semicolon.
_FORMULA_START = re.compile(r"(^|;)(?=\s*[-=+@])")
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 2**20, 2**14, 2**15 - 1  # of Excel
_FIRST_DATE = np.datetime64("1900-03-01")  # Excel's calendar is wrong before it
_WIDEST_COLUMN = 50


def format_of(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in WRITERS:
        raise InputError(f"The name of a table's file must end in .csv or .xlsx, unlike {path}.")
    return suffix


def _csv(names: list[str], columns: list[np.ndarray], notes: Sequence[str]) -> bytes:
    """The notes are in a last column, so that the file is a plain rectangle to any program.
    That column ends with the checksum."""

    def text(value: Any) -> str:
        quoted = _FORMULA_START.sub(r"\1'", str(value)).replace('"', '""')
        return f'"{quoted}"'

    def cell(value: Any) -> str:
        return "" if value is None else text(value) if isinstance(value, str) else str(value)

    cells = [
        [time or "" for time in time_text(c)] if c.dtype.kind in "Mm" else map(cell, _values(c))
        for c in columns
    ]
    count = max(map(len, columns), default=0)
    remarks = [" ".join(notes), *[""] * (count - 1)] if count or notes else []
    remarks[-1:] = [f"{remark} {BLANK}".lstrip() for remark in remarks[-1:]]
    last = [remark and text(remark) for remark in remarks]
    rows = [map(text, [*names, NOTES]), *zip_longest(*cells, last, fillvalue="")]
    # Without a byte-order mark, Excel takes the file for the local code page.
    return sealed("".join(",".join(row) + "\r\n" for row in rows).encode("utf-8-sig", "replace"))


def _values(column: np.ndarray) -> list[Any]:
    """Numbers, Booleans, text, and None where missing."""
    values = (v.item() if isinstance(v, np.number | np.bool_) else v for v in column.tolist())
    return [
        None if v is None or v != v else v if isinstance(v, int | float) else str(v) for v in values
    ]


class _AllDigits(float):
    """XlsxWriter formats a number with 16 digits, which is one too few."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def _xlsx(names: list[str], columns: list[np.ndarray], notes: Sequence[str]) -> bytes:
    from zipfile import ZipFile

    from xlsxwriter import Workbook

    if len(columns) > _MOST_COLUMNS or any(len(column) >= _MOST_ROWS for column in columns):
        raise InputError(
            "The table has more rows or columns than a workbook holds. Save it as CSV."
        )
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})
    sheet, bold = book.add_worksheet("Table"), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for place, (name, column) in enumerate(zip(names, columns, strict=True)):
        values, form = _times(column) if column.dtype.kind in "Mm" else (_values(column), "")
        style = book.add_format({"num_format": form}) if form else None
        _put(sheet, 0, place, name, bold)
        for row, value in enumerate(values, 1):
            _put(sheet, row, place, value, style)
        texts = (value for value in (name, form, *values) if isinstance(value, str))
        sheet.set_column(place, place, min(max(11, *map(len, texts)), _WIDEST_COLUMN) + 2)
    if notes:
        page, wrapped = book.add_worksheet("Notes"), book.add_format({"text_wrap": True})
        page.set_column(0, 0, 2 * _WIDEST_COLUMN)
        for row, note in enumerate(notes):
            _put(page, row, 0, note, wrapped)
    book.close()
    with ZipFile(content, "a") as archive:
        archive.comment = BLANK.encode()
    return sealed(content.getvalue())


def _times(column: np.ndarray) -> tuple[list[Any], str]:
    """Dates or durations with their format; or as text, where Excel cannot hold them."""
    kind, known = column.dtype.kind, column[~np.isnat(column)]

    def are_whole(unit: str) -> bool:
        return bool((known.astype(f"{kind}8[{unit}]") == known).all())

    least: Any = _FIRST_DATE if kind == "M" else np.timedelta64(0, "s")
    if not are_whole("ms") or (known < least).any():
        return time_text(column), ""
    clock = "mm:ss" if are_whole("s") else "mm:ss.000"
    dates = "yyyy-mm-dd" if are_whole("D") else f"yyyy-mm-dd hh:{clock}"
    return column.astype(f"{kind}8[ms]").tolist(), dates if kind == "M" else f"[h]:{clock}"


def _put(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, dt.datetime | dt.timedelta):
        sheet.write_datetime(row, column, value, style)
    elif isinstance(value, int | float) and math.isfinite(value) and float(value) == value:
        sheet.write_number(row, column, _AllDigits(value), style)
    elif value is not None:
        text = str(value).encode(errors="replace").decode()
        if len(text) > _MOST_CHARACTERS:
            raise InputError("A text is longer than a workbook's cell holds. Save it as CSV.")
        if text.startswith("<r>"):  # whole, XlsxWriter would take it for its own markup
            sheet.write_rich_string(row, column, *text[:2], text[2:])
        else:
            sheet.write_string(row, column, text, style)


WRITERS = {"csv": _csv, "xlsx": _xlsx}
