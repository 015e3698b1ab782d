import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import curvewright as cw
from curvewright.cli.main import main
from tests import reference

X = np.arange(1.0, 9)
Y = np.array([5.1, 3.4, 2.5, 1.8, 1.5, 1.3, 1.1, 1.1])
ERROR = np.linspace(0.1, 0.2, 8)
DECAY = "a*exp(-b*x) + c"
TEXT = "id,Time,Volts,err\n" + "".join(
    f"s{x:g},{x},{y},{e}\n" for x, y, e in zip(X, Y, ERROR, strict=True)
)


def run(*arguments, text=TEXT):
    return CliRunner().invoke(main, ["fit", "-", *arguments], input=text)


@pytest.mark.parametrize(
    ("arguments", "model", "options"),
    [
        ([], DECAY, {}),
        (["--x", "time", "--y", "3", "--sigma", "4"], DECAY, {"sigma": ERROR}),
        (["--sigma", "0.5", "--fixed", "c=1"], DECAY, {"sigma": 0.5, "fixed": {"c": 1}}),
        (["--start", "a=5, b = 1", "--start", "c=0"], DECAY, {}),
        (["--bounds", "b=:0.3", "--bounds", "a=0,9"], DECAY, {"bounds": {"b": (None, 0.3)}}),
        (
            ["--weights", "1/y^2", "--where", "Time > 1"],
            DECAY,
            {"weights": "1/y^2", "where": X > 1},
        ),
        (["--counts", "Time", "--x", "Time"], "line", {"counts": X}),
        (["--method", "linearized"], "power", {"method": "linearized"}),
        ([], "poly0", {}),
    ],
)
def test_options_give_what_python_gives(arguments, model, options):
    result, expected = run(model, "--json", *arguments), cw.fit(model, X, Y, **options).to_dict()
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    for key in ("params", "stderr", "n", "sse"):
        assert found[key] == pytest.approx(expected[key])


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("line", "y is Volts; x is Time"),
        ("a + b*Time", "y is Volts; Time"),
        ("Time = a + b*x", "Time; x is Volts"),
    ],
)
def test_the_output_says_which_columns_were_taken(model, columns):
    assert columns in run(model).stdout


def test_save(tmp_path):
    result = run(DECAY, "--save", str(tmp_path / "fit.json"))
    assert str(cw.load(tmp_path / "fit.json")) + "\n" == result.stdout


def test_save_does_not_overwrite_the_data(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text(TEXT)
    assert CliRunner().invoke(main, ["fit", str(path), "line", "--save", str(path)]).exit_code == 2
    assert path.read_text() == TEXT


def test_a_fit_that_does_not_converge_exits_1():
    result = run("rise", "--json")
    assert result.exit_code == 1 and json.loads(result.stdout)["converged"] is False


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["line"], "", "empty"),
        (["line"], TEXT.replace("2.5", "2.5x"), "'2.5x' in line 4"),
        (["Amps = a*Time"], TEXT, "no column 'Amps'"),
        (["line", "--x", "9"], TEXT, "no column 9"),
        (["a*(x + "], TEXT, "       ^"),
        (["line", "--start", "b"], TEXT, "NAME=VALUE"),
        (["line", "--bounds", "b=2:1"], TEXT, "crossed"),
        (["line"], "v\n1\n2\n3\n", "No numeric column is left for y"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arguments, text, message):
    result = run(*arguments, text=text)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


@reference.needed
def test_puromycin_without_loading_a_heavy_library():
    path = reference.DATA / "published" / "Puromycin.csv"
    arguments = ["fit", path, "rate = Vm*conc/(K + conc)", "--where", "state == 'treated'"]
    command = [sys.executable, "-X", "importtime", "-m", "curvewright", *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "Vm = 212.7 ± 6.9" in result.stdout and "K = 0.0641 ± 0.0083" in result.stdout
    assert not any(name in result.stderr for name in ("scipy", "polars", "narwhals"))
