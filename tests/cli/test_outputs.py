"""What --out holds, and that no output destroys another file."""

import os
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import curvewright as cw
from curvewright.cli.main import main

read_excel = partial(pd.read_excel, engine="openpyxl")
X = np.arange(1.0, 9)
YS = 1 + np.outer([1, 2, 3], X) + np.random.default_rng(0).normal(0, 0.3, (3, 8))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"W{k},{x},{y}" for k in range(3) for x, y in zip(X, YS[k], strict=True)]
    Path("data.csv").write_text("\n".join(["well,x,y", "none,1,", *rows]))


def run(line):
    return CliRunner().invoke(main, line.split())


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def assert_refused(line, words):
    before, result = files(), run(line)
    assert (result.exit_code, words in result.output) == (2, True), result.output
    assert files() == before


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_each_series_has_its_intervals_and_derived_values(out):
    run(f"fit data.csv a+b*x --by well --intervals --derive 2*b --derive b --level 0.9 --out {out}")
    table = (pd.read_csv if out.endswith("csv") else read_excel)(out).set_index("well")
    figures = ("", "_stderr", "_lower", "_upper")
    assert list(table)[:12] == [name + each for name in ("a", "b", "2*b") for each in figures]
    assert table.loc["none", ["b_lower", "2*b"]].isna().all()
    for k, y in enumerate(YS):
        line = stats.linregress(X, y)
        reach = stats.t.ppf(0.95, 6) * line.stderr
        right = np.array([line.slope, line.stderr, line.slope - reach, line.slope + reach])
        for name, factor in (("b", 1), ("2*b", 2)):
            found = [table.loc[f"W{k}", name + each] for each in figures]
            assert found == pytest.approx(factor * right)
    if out.endswith("csv"):
        assert "For none: Too few points" in table["Curvewright notes"].iloc[0]


def test_a_derived_value_has_the_name_that_it_was_asked_by():
    run("fit data.csv decay --by well --derive half_life --out out.csv")
    table = pd.read_csv("out.csv")[1:]
    assert list(table["half_life"]) == pytest.approx(list(np.log(2) / table["k"]))


def test_a_shared_fit_gives_each_series_its_part():
    run("fit data.csv a+b*x --by well --shared a --intervals --derive 2*a --derive 2*b --out o.csv")
    table = pd.read_csv("o.csv")[1:]
    design = np.column_stack([np.ones(24), np.kron(np.eye(3), X[:, None])])
    values, [sse], *_ = np.linalg.lstsq(design, YS.ravel())
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * sse / 20)
    upper = values + stats.t.ppf(0.975, 20) * errors
    for name, right in (("a", [upper[0]] * 3), ("b", upper[1:])):
        assert list(table[f"{name}_upper"]) == pytest.approx(right)
        assert list(table[f"2*{name}_upper"] / 2) == pytest.approx(right)


def test_one_fit_has_a_row_for_each_derived_value():
    asked = "--intervals --derive=-a/b"
    run(f"fit data.csv a+b*x {asked} --save fit.json --out fit.xlsx")
    run(f"predict fit.json {asked} --out predict.xlsx")
    fit = cw.load("fit.json")
    for table in map(read_excel, ("fit.xlsx", "predict.xlsx")):
        assert list(table["parameter"]) == ["a", "b", "-a/b"]
        assert list(table.iloc[2, 1:]) == pytest.approx([*fit.derive("-a/b")])
        assert list(table.iloc[1, 3:]) == pytest.approx(fit.intervals()["b"])


@pytest.mark.parametrize("command", ["fit data.csv line", "discover data.csv --families line"])
@pytest.mark.parametrize(
    "outputs",
    [
        "--save r.csv --out r.csv",
        "--save sub/../r.csv --out ./r.csv",
        "--save R.CSV --out r.csv",
        "--save r.html --report r.html",
        "--save data.csv",
        "--out twin.csv",
        "--save empty.json --out empty.csv",
    ],
)
def test_no_two_uses_of_one_file(command, outputs):
    Path("sub").mkdir()
    Path("empty.json").touch()
    os.link("data.csv", "twin.csv")
    os.link("empty.json", "empty.csv")
    assert_refused(f"{command} {outputs}", "uses too")


def test_an_output_is_not_where_the_printing_goes():
    command = [sys.executable, "-m", "curvewright", "fit", "data.csv", "line", "--out", "r.csv"]
    with open("r.csv", "wb") as printed:
        result = subprocess.run(command, stdout=printed, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, b"what it prints" in result.stderr) == (2, True)


def test_nothing_is_written_unless_every_output_can_be():
    assert_refused("fit data.csv line --save fit.json --out absent/r.csv", "no folder")


@pytest.mark.parametrize(
    "output", ["--out r.csv", "--save r.json", "--report r.html", "--plot r.svg"]
)
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + b"mine\r\n",
        lambda text: text.replace(b"5", b"6", 3),
        lambda text: text.replace(b"\n", b"\n1", 1),
    ],
    ids=["appended", "changed", "inserted"],
)
def test_only_an_unedited_output_is_replaced(output, edit):
    line, path = f"fit data.csv line {output}", Path(output.split()[1])
    assert [run(line).exit_code, run(line).exit_code] == [0, 0]
    path.write_bytes(edit(path.read_bytes()))
    assert_refused(line, "would overwrite")


def test_a_workbook_that_kept_its_comment_through_an_edit():
    line = "fit data.csv line --out r.xlsx"
    assert [run(line).exit_code, run(line).exit_code] == [0, 0]
    with zipfile.ZipFile("r.xlsx", "a") as archive:
        archive.writestr("xl/worksheets/sheet9.xml", "<mine/>")
    assert_refused(line, "would overwrite")


def test_a_file_that_only_mentions_the_command_is_no_saved_fit():
    Path("notes.txt").write_text("curvewright fit data.csv line")
    assert_refused("fit data.csv line --save notes.txt", "would overwrite")


@pytest.mark.parametrize("count", [1, 2, 3, 30])
def test_the_checksum_adds_no_row(count):
    table = cw.Table({"x": np.arange(count) + 0.5, "y": np.arange(count) + 2.5})
    table.save("t.csv")
    assert list(cw.read("t.csv")["y"]) == list(pd.read_csv("t.csv")["y"]) == list(table["y"])
    assert cw.Table({"x": []}).to_bytes().count(b"\n") == 1
