"""Derived values with a pole among the acceptable parameters."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from numpy import inf
from numpy.testing import assert_allclose
from scipy import stats

import curvewright as cw
from curvewright.cli.fit import command
from tests.infer.samples import DECAY, NOISE, X, Y, codes, decay

LEVEL_Y = 5 + 0.2 * NOISE  # the rate of a decay through these may have either sign


def reciprocal(lower, upper):
    return [(-inf, 1 / lower), (1 / upper, inf)] if lower < 0 < upper else [(1 / upper, 1 / lower)]


def assert_branches(found, expected, rtol=1e-4):
    assert_allclose(found.branches, expected, rtol=rtol)
    assert (found.lower, found.upper) == (found.branches[0][0], found.branches[-1][1])
    assert any(lower <= found.value <= upper for lower, upper in found.branches)
    assert ("branches" in codes(found)) == (len(expected) > 1)


@pytest.mark.parametrize("options", [{}, {"bounds": {"a": (-1e4, 1e4)}}])
def test_a_ratio_has_each_of_fiellers_cases(options):
    x, seen = np.linspace(1, 10, 12), set()
    for seed in range(70):
        rng = np.random.default_rng(seed)
        y = rng.choice([0, 0.5, 2, 100]) + rng.choice([0, 0.1, 0.3]) * x + rng.normal(size=12)
        fit = cw.fit("line", x, y, **options)
        (a, b), spread = fit.params.values(), fit.covariance * stats.t.isf(0.025, 10) ** 2
        square = b * b - spread[1, 1]
        roots = np.sort(np.roots([square, 2 * (spread[0, 1] - a * b), a * a - spread[0, 0]]))
        cases = {"whole": [(-inf, inf)], "two": [(-inf, roots[0]), (roots[1], inf)], "one": [roots]}
        seen.add(case := "whole" if np.iscomplex(roots).any() else "one" if square > 0 else "two")
        assert_branches(fit.derive("a/b"), cases[case])
    assert len(seen) == 3


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_half_life_of_a_rate_that_may_be_zero(sign, unit):
    fit = cw.fit("exponential decay", unit * X, 5 + 0.2 * sign * NOISE)
    found = fit.derived["half_life"]
    assert_branches(found, np.log(2) * np.array(reciprocal(*fit.intervals()["k"])))
    [gap] = found.gaps
    assert_allclose([fit.test(k=np.log(2) / end).pvalue for end in gap], 0.05, rtol=1e-4)


@pytest.mark.parametrize(
    ("model", "y", "options"),
    [
        ("a*exp(-b*x)", LEVEL_Y, {"loss": "huber"}),
        ("a*exp(-b*x)", LEVEL_Y, {"sigma": 0.2, "sigma_x": 0.1}),
        ("a*exp(-b*x)", LEVEL_Y, {"weights": "1/y^2"}),
        ("a*exp(-b*x)", (4 * LEVEL_Y).round(), {"loss": "poisson"}),
        (DECAY, decay(X, 5, 0.1, 1) + 0.5 * NOISE, {}),
        (lambda x, a, b: float(a) * np.exp(-float(b) * x), LEVEL_Y, {}),
    ],
)
def test_every_kind_of_fit(model, y, options):
    fit = cw.fit(model, X, y, **options)
    expected = reciprocal(*fit.intervals()["b"])
    assert len(expected) == 2
    assert_branches(fit.derive("1/b"), expected)


@pytest.mark.parametrize("slope", [1e-3, 1e-6, -1e-9, 1e-12])
@pytest.mark.parametrize("model", ["a + b*x", "a*exp(b*x)"])
def test_an_estimate_beside_the_pole(model, slope):
    fit = cw.fit(model, X, 20 + slope * X + cw.fit("line", X, NOISE).residuals)
    assert_branches(fit.derive("1/b"), reciprocal(*fit.intervals()["b"]))


def test_other_spellings_of_a_pole_and_what_is_none():
    fit = cw.fit("line", X, LEVEL_Y)
    lower, upper = fit.intervals()["b"]
    for formula in "b^-1", "2/(2*b)", "a/(a*b)":
        assert_branches(fit.derive(formula), reciprocal(lower, upper))
    turned = [(-inf, 1 / np.tan(lower)), (1 / np.tan(upper), inf)]
    assert_branches(fit.derive("tan(pi/2 - b)"), turned)
    assert_branches(fit.derive("1/b^2"), [(1 / max(-lower, upper) ** 2, inf)])
    assert_branches(fit.derive("expm1(b)/b"), [[np.expm1(end) / end for end in (lower, upper)]])


def test_the_second_branch_comes_with_the_level_and_keeps_to_bounds():
    fit = cw.fit("a*exp(-b*x)", X, LEVEL_Y * np.exp(-0.005 * X))
    edge = 1 - fit.test(b=0).pvalue
    for level, count in (edge - 0.005, 1), (edge + 0.005, 2):
        expected = reciprocal(*fit.intervals(level=level)["b"])
        assert len(expected) == count
        assert_branches(fit.derive("1/b", level=level), expected, rtol=1e-3)
    held = cw.fit("a*exp(-b*x)", X, LEVEL_Y * np.exp(-0.005 * X), bounds={"b": (0, None)})
    assert_branches(
        held.derive("1/b", level=0.999), [(1 / held.intervals(level=0.999)["b"][1], inf)]
    )


def test_a_series_of_a_shared_fit():
    fits = cw.fit_many("a*exp(-b*x)", X, [LEVEL_Y, Y], shared=["a"])
    assert_branches(
        fits[0].derive("1/(b - 0.002)"), reciprocal(*np.subtract(fits[0].intervals()["b"], 0.002))
    )


def test_both_branches_are_shown_everywhere(tmp_path):
    fit = cw.fit("exponential decay", X, LEVEL_Y)
    [(below, above)] = fit.derived["half_life"].gaps
    text = f"-inf to {below:.3g} or {above:.3g} to inf"
    assert text in str(fit) and text in fit._repr_html_()
    fit.report(tmp_path / "fit.html")
    assert text.replace("inf", "∞") in (tmp_path / "fit.html").read_text(encoding="utf-8")
    record = json.loads(json.dumps(fit.to_dict(), allow_nan=False))["derived"]["half_life"]
    assert (record["lower"], record["upper"], record["gaps"]) == (None, None, [[below, above]])
    fit.save(tmp_path / "fit.json")
    assert_allclose(cw.load(tmp_path / "fit.json").derive("half_life").gaps, [(below, above)])
    cw.Table({"x": X, "y": LEVEL_Y}).save(tmp_path / "data.csv")
    words = [str(tmp_path / "data.csv"), "a*exp(-k*x)", "--derive", "ln(2)/k", "--derive", "a"]
    printed = CliRunner().invoke(command, words).stdout
    assert f"from -inf to {below:.6g} or from {above:.6g} to inf" in printed
