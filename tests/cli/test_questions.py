import json

import numpy as np
import pytest
from click.testing import CliRunner

import curvewright as cw
from curvewright.cli.main import main
from tests.infer.samples import DECAY, WEIGHTS, X, Y

TEXT = "x,y,w\n" + "".join(f"{x},{y},{w}\n" for x, y, w in zip(X, Y, WEIGHTS, strict=True))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), input=TEXT)


def record(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("words", "key", "ask"),
    [
        ("--at -1 2.5", "predictions", lambda f: f.predict([-1, 2.5])),
        ("--at 2 --interval prediction --new-sigma 0.3 --level 0.8", "predictions",
         lambda f: f.predict(2, "prediction", sigma=0.3, level=0.8)),
        ("--invert 2 3 --new-weights 1 4", "inversions",
         lambda f: f.invert([2, 3], weights=[1, 4])),
        ("--invert 2 2.1 --replicates", "inversions",
         lambda f: f.invert([2, 2.1], replicates=True)),
        ("--invert 9 --within -5 inf --interval confidence", "inversions",
         lambda f: f.invert(9, "confidence", within=(-5, None))),
        ("--intervals", "intervals", lambda f: f.intervals()),
        ("--intervals bootstrap", "intervals", lambda f: f.intervals("bootstrap")),
        ("--test a=5,c=1", "test", lambda f: f.test(a=5, c=1)),
        ("--lack-of-fit", "lack_of_fit", lambda f: f.lack_of_fit()),
        ("--diagnostics", "diagnostics", lambda f: f.diagnostics()),
    ],
)  # fmt: skip
def test_each_question_in_both_commands(words, key, ask, tmp_path):
    path, fit = tmp_path / "fit.json", cw.fit(DECAY, X, Y)
    found = record("fit", "-", DECAY, *words.split(), "--save", path)
    assert found[key] == ask(fit).to_dict() and found["params"] == fit.params
    again = record("predict", path, *words.split())
    assert again.pop("table_notes", None) == found.get("table_notes")
    assert again == {key: ask(cw.load(path)).to_dict()}
    assert str(ask(fit)) in run("fit", "-", DECAY, *words.split()).stdout


def test_derived_values_share_a_table():
    words, fit = ("fit", "-", DECAY, "--derive", "-ln(2)/b", "--derive", "a+c"), cw.fit(DECAY, X, Y)
    assert record(*words)["derived"] == [fit.derive(t).to_dict() for t in ("-ln(2)/b", "a+c")]
    heading, *rows = run(*words).stdout.splitlines()[-3:]
    assert heading.split() == ["expression", "value", "stderr", "lower", "upper"]
    assert rows[1].startswith("a + c")


def test_json_gives_the_reason_for_a_null():
    found = record("fit", "-", DECAY, "--invert", 99)
    assert found["inversions"]["x"] == [None]
    assert found["table_notes"]["inversions"][0]["code"] == "no_solution"


def test_steps():
    steps = cw.fit("power", X, Y, method="linearized").steps(10)
    words = "fit - power --method linearized --steps latex --base 10"
    assert record(*words.split())["steps"] == steps.latex()
    assert cw.fit("line", X, Y).steps().text() in run("fit", "-", "line", "--steps").stdout


def test_several_predictors():
    fit = cw.fit("y = a*x + b*w", data={"x": X, "w": WEIGHTS, "y": Y})
    found = record("fit", "-", "y = a*x + b*w", "--at", "x=1,w=2", "x=3,w=4")["predictions"]
    assert found == fit.predict({"x": [1, 3], "w": [2, 4]}).to_dict()


def test_compare_and_a_bare_predict(tmp_path):
    paths = [tmp_path / f"{name}.json" for name in ("line", "parabola")]
    for path in paths:
        record("fit", "-", path.stem, "--save", path)
    assert record("compare", *paths) == cw.compare(*map(cw.load, paths)).to_dict()
    assert run("predict", paths[0]).stdout.strip() == str(cw.load(paths[0])).strip()
    assert run("compare", paths[0]).exit_code == 2


def test_repeated_conditions_are_joined():
    found = record("fit", "-", "line", "--where", "x < 3 or x > 6", "--where", "w > 1")
    assert found["n"] == np.sum(((X < 3) | (X > 6)) & (WEIGHTS > 1))


def test_a_formula_may_begin_with_a_minus_sign():
    assert record("fit", "-", "-b*x+a")["params"] == pytest.approx(cw.fit("a - b*x", X, Y).params)


def test_save_replaces_only_a_saved_fit(tmp_path):
    data, saved = tmp_path / "data.csv", tmp_path / "fit.json"
    data.write_text(TEXT)
    result = run("fit", data, "line", "--save", data)
    assert result.exit_code == 2 and "not a saved fit" in result.stderr
    assert data.read_text() == TEXT
    for model in "line", "parabola":
        record("fit", data, model, "--save", saved)
    assert len(cw.load(saved).params) == 3


def test_sigma_as_a_number_or_a_column():
    for given, sigma in ("2.0", 2), ("3", WEIGHTS):
        expected = cw.fit("line", X, Y, sigma=sigma).chi2
        assert record("fit", "-", "line", "--sigma", given)["chi2"] == pytest.approx(expected)


def test_help_is_grouped():
    text = run("fit", "--help").stdout
    words = "The fit:", "--sigma COL", "Questions to the fit:", "--at X", "Reading the file:"
    assert [text.index(word) for word in words] == sorted(text.index(word) for word in words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--sigma 2", "two ways"),
        ("--replicates", "only beside --invert"),
        ("--at 1 --level 95", "between 0 and 1"),
        ("--at", "--at"),
        ("--at 1 x=2", "either plain values"),
        ("--invert 2 --within 1", "lowest x, highest x"),
        ("--derive k", "no parameter"),
        ("--test a", "NAME=VALUE"),
        ("--weights w --at 1 --interval prediction", "Give weights"),
    ],
)
def test_bad_input(words, message):
    result = run("fit", "-", "line", *words.split())
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
