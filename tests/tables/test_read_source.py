"""Files as bytes, and files from real instruments."""

import csv
import encodings
import io
import json
import pkgutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from curvewright.errors import InputError
from curvewright.tables import source
from curvewright.tables.read import read

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no reference data in {DATA}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["°C", "µ", "Höhe (m²) in €"])
def test_encodings(read_text, encoding, name):
    table = read_text(f"{name},y\n1,2\n".encode(encoding))
    assert table.to_dict() == {name: [1], "y": [2]}
    assert [note.code for note in table.notes] == ["encoding_assumed"] * (encoding == "cp1252")


def test_a_named_encoding(read_text):
    content = "Время,y\n1,2\n".encode("cp1251")
    assert "encoding=" in read_text(content).notes[0]
    assert list(read_text(content, encoding="cp1251")) == ["Время", "y"]
    with pytest.raises(InputError, match="not text in utf-8, at byte 3"):
        read_text(b"t " + content, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["klingon", "base64", "rot13", "utf\0", 8])
def test_an_unknown_encoding(read_text, encoding):
    with pytest.raises(InputError, match="knows no text encoding"):
        read_text(b"x,y\n1,2\n", encoding=encoding)


def test_every_encoding_that_python_knows():
    names = {module.name for module in pkgutil.iter_modules(encodings.__path__)}
    names |= {*encodings.aliases.aliases, "utf-8-sig", "UTF-16LE", "Windows-1250", "latin-1"}
    tried = 0
    for encoding, name in product(sorted(names), ["t", "höhe", "время", "温度"]):
        try:
            content = f"{name},y\n1,2\n".encode(encoding)
        except (LookupError, UnicodeError):
            continue
        table, tried = read(content, encoding=encoding), tried + 1
        assert (table.to_dict(), table.notes) == ({name: [1], "y": [2]}, ()), encoding
    assert tried > 700


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-32-be", "gb18030"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_byte_order_mark_is_no_part_of_a_name(encoding, mark):
    content = f"{mark}µ,y\n1,2\n".encode(encoding.removesuffix("-sig"))
    assert list(read(content, encoding=encoding)) == ["µ", "y"]


@pytest.mark.parametrize("content", [b"PK\x03\x04", b"PAR1", np.random.default_rng(0).bytes(999)])
def test_binary_files(read_text, content):
    with pytest.raises(InputError, match=r"not text|damaged"):
        read_text(content)


def test_what_cannot_be_opened(tmp_path, read_text, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.csv: There is no such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read(tmp_path)
    monkeypatch.setattr(source, "MOST_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        read_text("x,y\n1,2\n")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x,y\n1,2\n")))
    assert read("-").to_dict() == {"x": [1], "y": [2]}


def test_reading_imports_no_frame_library():
    code = (
        "import sys; from curvewright.tables import frames, read; frames.Frame(read.read('-'));"
        "assert not {'narwhals', 'pandas', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], input=b"x,y\n1,2\n", check=True)


@needs_data
@pytest.mark.parametrize(
    ("file", "last", "units"),
    [
        ("excel_semicolon_decimal_comma.csv", {"x": 4.6, "y": 0.9}, []),
        ("picoscope_units_row.csv", {"Time": 9.65519995, "Channel A": 0.02487259}, ["ms", "V"]),
        ("picolog_temperatures_decimal_comma.txt", {"Zeit": 7218}, ["Sekunden", *["mV"] * 7]),
        ("rigol_ds1102e.csv", {"X": 5.98e-06, "CH1": -1.36}, ["Second", "Volt"]),
        ("ocean_optics_spectrum_decimal_comma.txt", {"column1": 884.34, "column2": 25.222}, []),
    ],
)
def test_instruments(file, last, units):
    index = json.loads((DATA / "instrument" / "index.json").read_text(encoding="utf-8"))
    entry = next(entry for entry in index if entry["file"] == file)
    table = read(DATA / "instrument" / file)
    assert table.lines.tolist() == [*range(entry["first_data_line"], entry["last_data_line"] + 1)]
    assert {name: table[name][-1] for name in last} == last
    assert list(table.units.values()) == units
    assert all(column.dtype == float for column in table.values())


@needs_data
@pytest.mark.parametrize(
    ("file", "options", "lines", "first"),
    [
        ("gen5_kinetic_plate.txt", {}, (35, 54), {"Time": "0:00:22", "A1": -0.066}),
        ("growth_semicolon_3_header_rows.csv", {}, (4, 164), {"KT2440 1 90": 0.087116836}),
        ("growth_two_sheets.xlsx", {"sheet": "OD"}, (4, 88), {"pSEVA634-GFP 0.01": 0.134}),
        ("gen5_plate_reader.xlsx", {"sheet": 1, "header": 69}, (70, 166), {"A2": 0.075}),
        ("gen5_plate_reader.xlsx", {"sheet": 1, "header": 170}, (171, 267), {"Time": "0:18:15"}),
    ],
)
def test_plate_readers(file, options, lines, first):
    table = read(DATA / "instrument" / file, **options)
    assert table.lines.tolist() == [*range(lines[0], lines[1] + 1)]
    assert {name: table.to_dict()[name][0] for name in first} == first
    assert all(column.dtype.kind in "fm" or "OVRFLW" in column for column in table.values())


@needs_data
def test_a_sheet_with_two_tables():
    with pytest.raises(InputError, match=r"2 tables.*--header 69.*--header 170"):
        read(DATA / "instrument" / "gen5_plate_reader.xlsx", "Sheet1")


@needs_data
@pytest.mark.parametrize("options", [{"header": 17}, {"cells": "A17:S113"}])
def test_a_transposed_plate(options):
    table = read(DATA / "instrument" / "nivo_plate_transposed.csv", transpose=True, **options)
    assert list(table) == ["Time(s)", *(f"{row}{i}" for row in "ABCDEFGH" for i in range(1, 13))]
    assert table.lines.tolist() == [*range(3, 20)]
    assert (table["Time(s)"][1], table["A2"][1]) == (1772.1, 0.084)


@needs_data
def test_published_tables():
    paths = sorted((DATA / "published").glob("*.csv"))
    assert paths
    for path in paths:
        names, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        table = read(path)
        assert (list(table), table.notes) == (names, ())
        for name, cells in zip(names, zip(*rows, strict=True), strict=True):
            np.testing.assert_array_equal(table[name], np.array(cells).astype(table[name].dtype))
