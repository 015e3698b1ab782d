import json
import os
from functools import reduce

import numpy as np
import pytest

import curvewright as cw

X = np.linspace(0, 5, 20)
Y = 3 * np.exp(-0.7 * X) + 1 + 0.05 * np.random.default_rng(2).standard_normal(20)
DATA = {
    "Time (s)": X, "y": np.where(X[3] == X, np.nan, Y), "e": 0.1 + X / 50, "k": np.arange(20) % 3,
    "day": np.datetime64("2024-01-01") + np.arange(20).astype("m8[D]"), "epoch": X + 1.7e9,
}  # fmt: skip
KINDS = {
    "nonlinear": ("a*exp(-b*x) + c", {"sigma": "e", "bounds": {"b": (0, None)}}),
    "following weights": ("a*2^(-x/`bx`) + c", {"weights": "1/y^2", "fixed": {"c": 1}}),
    "centred": ("poly4", {"x": "epoch", "counts": "k"}),
    "linearized": ("exponential", {"method": "linearized", "where": "k > 0"}),
    "transformed": ("sqrt(y) = a + b*ln(x + 1)", {"weights": "1/e^2"}),
    "dates": ("line", {"x": "day"}),
    "removable": ("a*sin(b*x)/x + c", {}),
    "undetermined": ("a*b*x + c", {}),
    "no parameters": ("4 - x", {}),
}


def fit_of(kind):
    model, options = KINDS[kind]
    return cw.fit(model, data=DATA, **{"x": "Time (s)"} | options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("data", [True, False])
def test_a_loaded_fit_is_the_fit_that_was_saved(kind, data, tmp_path):
    fit, path = fit_of(kind), tmp_path / "fit.json"
    fit.save(path, data=data)
    cw.load(path).save(path)
    loaded, at = cw.load(path), DATA[KINDS[kind][1].get("x", "Time (s)")]
    assert loaded.to_dict() == fit.to_dict() and str(loaded) == str(fit)
    np.testing.assert_array_equal(loaded(at), fit(at))
    if data:
        np.testing.assert_array_equal(loaded.residuals, fit.residuals)
    else:
        assert str(Y[7]) not in path.read_text()
        with pytest.raises(cw.InputError, match="saved without"):
            loaded.residuals  # noqa: B018


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1]", "not a saved fit"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "version 99"),
        (lambda text: text.replace('"rank": 3', '"rank": 2'), "checksum"),
        (lambda text: json.dumps({"format": "curvewright fit"}), "'version' is missing"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    path = tmp_path / "fit.json"
    fit_of("nonlinear").save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(cw.InputError, match=message):
        cw.load(path)


def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    path, other = tmp_path / "fit.json", fit_of("dates")
    fit_of("nonlinear").save(path)
    earlier = path.read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(cw.InputError, match="No space"):
        other.save(path)
    assert path.read_bytes() == earlier and list(tmp_path.iterdir()) == [path]


ACROSS = np.linspace(1, 10, 30)
FALLING = 3 * np.exp(-ACROSS / 2) + 1 + 0.02 * np.cos(7 * ACROSS)


def horner(degree):
    return lambda x, a: a * reduce(lambda rest, k: k + rest * x / 10, range(degree))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        pytest.param("a*x+b" + "+x-x" * 4000, {}, id="spaces"),
        pytest.param("a*x+b" + "+1e15-1e15" * 700, {}, id="digits"),
        pytest.param("a*x+b", {"weights": "1" + "+x-x" * 4000}, id="weights"),
        pytest.param(f"a*min({','.join(f'x+{k}' for k in range(150))})", {}, id="arguments"),
        pytest.param("a*x^" + "1^" * 58 + "1", {}, id="powers"),
        pytest.param(horner(100), {}, id="function"),
        pytest.param("`a\tb`*`t\xa0(s)` + c", {"weights": "2*`t\xa0(s)`"}, id="odd spaces"),
    ],
)
def test_what_prints_longer_or_otherwise_than_it_was_typed_loads(model, options, tmp_path):
    data = {"x": ACROSS, "t\xa0(s)": ACROSS, "y": FALLING}
    fit = cw.fit(model, data=data, **options)
    fit.save(path := tmp_path / "fit.json")
    loaded = cw.load(path)
    assert loaded.params == fit.params
    assert loaded.predict() == fit.predict()


def test_a_fit_that_would_not_load_is_not_saved(tmp_path, monkeypatch):
    (path := tmp_path / "fit.json").write_text("earlier")
    with pytest.raises(cw.InputError, match=r"would not load.*nests"):
        cw.fit(horner(130), ACROSS, FALLING).save(path)
    monkeypatch.setattr("curvewright.fitting.saving.MAX_BYTES", 100)
    with pytest.raises(cw.InputError, match=r"would not load.*larger"):
        cw.fit("line", ACROSS, FALLING).save(path)
    assert path.read_text() == "earlier"


def test_a_formula_that_prints_longer_than_may_be_typed_can_be_typeset():
    fit = cw.fit("a*x+b" + "+x-x" * 2600, ACROSS, FALLING)
    assert fit.export("latex").count("+ x - x") == 2 * 2600
