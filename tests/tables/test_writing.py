"""Saved tables, as other programs read them; and the command's --out."""

import csv
import datetime as dt
import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import curvewright as cw
from curvewright.cli.main import main
from curvewright.notes import Note

TEXTS = ["=1+1", "+1", "-x", "@a", "\t=1", "a;=1", "{=1}", "<r>b</r>", 'q",=1', "http://a.b", "µ"]
read_excel = partial(pd.read_excel, engine="openpyxl")


def book_of(table):
    return openpyxl.load_workbook(io.BytesIO(table.to_bytes("xlsx")))


def test_every_digit_is_kept(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=200) * 10.0 ** random.integers(-300, 300, 200)
    table = cw.Table({"x": x, "y": np.r_[np.nan, np.inf, x[2:]]})
    for name in ("t.csv", "t.XLSX"):
        table.save(tmp_path / name)
        back = cw.read(tmp_path / name)
        assert cw.Table({"x": back["x"], "y": back["y"]}) == table
    assert read_excel(tmp_path / "t.XLSX")["x"].tolist() == x.tolist()
    assert pd.read_csv(tmp_path / "t.csv")["x"].tolist() == x.tolist()


def test_text_stays_text():
    table = cw.Table({"=A1": TEXTS, "n": [-1.0] * len(TEXTS)}, notes=[Note("a", "=2+2")])
    book = book_of(table)
    cells = [*book["Table"]["A"], book["Notes"]["A1"]]
    assert [(c.value, c.data_type) for c in cells] == [(t, "s") for t in ["=A1", *TEXTS, "=2+2"]]
    text = table.to_bytes("csv").decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text)))
    assert [row[0].replace("'", "") for row in rows] == ["=A1", *TEXTS]
    assert rows[1] == ["'=1+1", "-1.0", "'=2+2"]
    assert not any(row[0].strip()[0] in "=+-@" or ";=" in row[0] for row in rows)


def test_units_dates_and_booleans():
    columns = {
        "when": np.array(["2026-04-03T10:30", "NaT"], "M8[s]"),
        "old": np.array(["1850-01-01", "1900-01-01"], "M8[D]"),
        "lapse": np.array([90, 31 * 3600], "m8[s]"),
        "ok": [True, False],
        "y": [1.5, 2.5],
    }
    table = cw.Table(columns, units={"y": "V"})
    assert list(book_of(table)["Table"].values) == [
        ("when", "old", "lapse", "ok", "y (V)"),
        (dt.datetime(2026, 4, 3, 10, 30), "1850-01-01", dt.timedelta(seconds=90), True, 1.5),
        (None, "1900-01-01", dt.timedelta(hours=31), False, 2.5),
    ]
    lines = table.to_bytes("csv").decode().splitlines()
    assert lines[1] == "2026-04-03T10:30:00,1850-01-01,0:01:30,True,1.5,"


def test_where_it_cannot_be_saved(tmp_path):
    for name, message in (("t.txt", "must end in"), ("absent/t.csv", "cannot be written")):
        with pytest.raises(cw.InputError, match=message):
            cw.Table({"x": [1]}).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("x,y,z\n1,2.1,1\n2,3.9,2.1\n3,6.2,2.9\n4,7.8,4\n5,10,5\n")
    return lambda line: CliRunner().invoke(main, line.split())


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_out(run, out):
    data = cw.read("data.csv")
    slope = data["x"] @ data["y"] / (data["x"] @ data["x"])
    for line, column, first in [
        ("fit data.csv a*x --intervals --save fit.json", "value", slope),
        ("fit data.csv a*x --y y,z", "a", slope),
        ("predict fit.json --at 10", "y", 10 * slope),
        ("discover data.csv --top 2", "r2", 1),
    ]:
        result = run(f"{line} --out {out}")
        assert result.exit_code == 0, result.output
        saved = (pd.read_csv if out.endswith("csv") else read_excel)(out)[column][0]
        assert saved == pytest.approx(first, rel=0.01 if column == "r2" else 1e-9)
    assert "one table" in run(f"predict fit.json --at 1 --invert 5 --out {out}").output


def test_out_destroys_nothing(run, tmp_path, link):
    table = cw.read("data.csv")
    table.save("ours.csv")
    book_of(table).save("edited.xlsx")
    link("ours.csv", "link.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for out in ("ours.csv", "link.csv", "data.csv", "edited.xlsx"):
        result = run(f"fit ours.csv a*x --out {out}")
        assert (result.exit_code, "would overwrite" in result.output) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
