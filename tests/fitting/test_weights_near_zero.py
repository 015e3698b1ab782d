"""Weights that follow the fit, where a blank puts the curve on their pole."""

import re

import numpy as np
import pytest

import curvewright as cw
from tests import reference

DOSE = np.repeat([0, 15, 30, 60, 125, 250, 500, 1000], 2) * 1.0
CLEAN = 2.7 * DOSE / (DOSE + 290) * (1 + 0.02 * np.random.default_rng(0).standard_normal(16))
ON_POLE = [(0.004, -0.004), (0.005, -0.004), (0, 0), (0, 0.003), (0.02, -0.001)]
CLEAR = [(0.003, 0.004), (-0.003, -0.004), (0.05, 0.052)]


def with_blanks(blanks):
    return np.r_[blanks, CLEAN[2:]]


@pytest.mark.parametrize("blanks", ON_POLE)
@pytest.mark.parametrize("loss", ["squares", "absolute"])
def test_the_refusal_names_the_blanks_and_both_ways_out_work(blanks, loss):
    y = with_blanks(blanks)
    with pytest.raises(cw.InputError, match=r"without limit in row 1 and row 2.*where") as error:
        cw.fit("4pl", DOSE, y, weights="1/y^2", loss=loss)
    floored = re.search(r'weights="(.*)"', str(error.value))[1]
    for options in ({"weights": floored}, {"weights": "1/y^2", "where": "x > 0"}):
        fit = cw.fit("4pl", DOSE, y, **options)
        assert abs(fit.params["EC50"] - 290) < 3 * fit.stderr["EC50"] < 150


@pytest.mark.parametrize("blanks", CLEAR)
def test_blanks_on_one_side_of_zero_are_fitted(blanks):
    fit = cw.fit("4pl", DOSE, with_blanks(blanks), weights="1/y^2")
    assert fit.params["bottom"] == pytest.approx(np.mean(blanks), rel=0.1)


def test_negative_readings_that_the_weights_explain_are_fitted():
    x = np.linspace(0, 5, 400)
    y = 10 * np.exp(-x) * (1 + 0.5 * np.random.default_rng(1).standard_normal(400))
    assert (y < 0).any()
    assert cw.fit("a*exp(-k*x)", x, y, weights="1/y^2").params["k"] == pytest.approx(1, abs=0.06)


def test_low_counts_with_zeros_are_fitted():
    x = np.linspace(0, 5, 200)
    for mean in (2 + 0 * x, 8 * np.exp(-x)):
        y = np.random.default_rng(2).poisson(mean)
        fit, counted = (
            cw.fit("a*exp(-k*x)", x, y, **way) for way in ({"weights": "1/y"}, {"loss": "poisson"})
        )
        assert fit.params == pytest.approx(counted.params, rel=1e-6)


def test_a_tail_that_scatters_about_zero_is_refused_or_right():
    x, refused = np.linspace(0, 12, 25), 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        y = 100 * np.exp(-0.7 * x) * random.normal(1, 0.05, 25) + random.normal(0, 0.1, 25)
        try:
            fit = cw.fit("a*exp(-k*x) + c", x, y, weights="1/y^2")
        except cw.InputError as error:
            refused += "without limit" in str(error)
        else:
            assert abs(fit.params["k"] - 0.7) < 3.5 * fit.stderr["k"]
    assert refused > 20


def test_a_line_through_zero_with_truly_relative_noise_is_fitted():
    x = np.linspace(0, 10, 30)
    y = (2 * x - 7) * np.random.default_rng(3).normal(1, 0.05, 30)
    assert cw.fit("line", x, y, weights="1/y^2").params == pytest.approx({"a": -7, "b": 2}, 0.03)


@pytest.mark.parametrize("options", [{}, {"loss": "absolute"}, {"shared": "hill"}], ids=str)
def test_a_batch_names_the_cause_and_fits_the_rest(options):
    series = np.array([with_blanks(blanks) for blanks in ON_POLE + CLEAR[:2]])
    with pytest.warns(cw.FitWarning, match="5 of 7.*without limit in row 1 and row 2"):
        fits = cw.fit_many("4pl", DOSE, series, weights="1/y^2", **options)
    assert list(fits.status) == ["infinite weights"] * 5 + ["ok"] * 2
    assert np.isnan(fits.params["EC50"][:5]).all()
    assert (abs(fits.params["EC50"][5:] - 290) < 3 * fits.stderr["EC50"][5:]).all()
    with pytest.raises(cw.InputError, match=r"without limit|infinite weights"):
        fits[0]


@reference.needed
def test_the_reported_file():
    table = cw.read(reference.DATA / "reported" / "blank-subtracted.csv")
    with pytest.raises(cw.InputError, match="line 2 and line 3"):
        cw.fit("4pl", "conc", "od", data=table, weights="1/y^2")
