import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import curvewright as cw
from tests import reference
from tests.infer.samples import DECAY, NOISE, WEIGHTS, X, Y, codes, published, row


@reference.needed
def test_published_calibrations():
    arsenic = cw.fit("measured = a + b*actual", data=published("arsenic"))
    assert_allclose(row(arsenic.invert(3, level=0.9)), [2.9314, 2.6035, 3.2587], atol=6e-5)
    crystal = cw.fit("weight = a + b*time", data=published("crystal"))
    assert_allclose(row(crystal.invert(8, "confidence")), [15.8882, 14.6590, 17.1596], atol=6e-5)
    cress = cw.fit("weight = t1/(1 + exp(t2 + t3*log(conc)))", data=published("nasturtium"))
    found = cress.invert([309, 296, 419], replicates=True)
    assert_allclose(row(found), [2.2639, 1.7673, 2.9795], atol=6e-5)


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
@pytest.mark.parametrize(
    ("model", "options", "asked"),
    [
        (DECAY, {}, {}),
        (DECAY, {"fixed": {"c": 1}}, {}),
        (DECAY, {"sigma": 0.1}, {}),
        (DECAY, {"weights": "1/y^2"}, {}),
        (DECAY, {"weights": WEIGHTS}, {"weights": 2}),
        ("1/y = a + b*x", {}, {}),
        ("power", {"method": "linearized"}, {}),
    ],
)
def test_bounds_are_where_the_band_meets_the_reading(model, options, asked, interval):
    fit = cw.fit(model, X, Y, **options)

    def miss(x, side):
        return fit.predict(x, interval, **asked)[side][0] - 2.3

    expected = [brentq(miss, 1, 10, side, 1e-13) for side in ("y", "lower", "upper")]
    assert_allclose(row(fit.invert(2.3, interval, **asked)), expected, rtol=1e-8)


def test_every_solution_of_a_wave_in_order():
    x = np.linspace(0, 10, 16)
    fit = cw.fit("a*sin(w*x)", x, np.sin(2 * x) + 0.02 * NOISE)
    a, w = fit.params.values()
    table = fit.invert([0.5, 2, -0.5, np.nan, -2], within=(0, 3000))
    for y in 0.5, -0.5:
        first, turns = np.arcsin(y / a), 2 * np.pi * np.arange(1000)
        roots = np.sort(np.concatenate([first + turns, np.pi - first + turns])) / w
        assert_allclose(table["x"][table["y"] == y], roots[(roots > 0) & (roots < 3000)])
    failed = table["status"][np.isnan(table["x"])]
    assert failed.tolist() == ["above the curve", "missing", "below the curve"]
    assert codes(table) == {"no_solution", "several_solutions", "extrapolated"}
    with pytest.raises(cw.InputError, match="narrower range"):
        fit.invert(0.5, within=(0, None))


def test_at_and_just_under_the_top_of_a_peak():
    fit = cw.fit("h - (x - 5.123)^2", X, 3 - (X - 5.123) ** 2 + 0.1 * NOISE)
    top = fit.params["h"]
    assert_allclose(fit.invert(top - 1e-8)["x"], [5.1229, 5.1231], rtol=1e-9)
    assert_allclose(fit.invert(top)["x"], [5.123], rtol=1e-6)


def test_many_readings_come_back_in_their_order():
    fit, x = cw.fit(DECAY, X, Y), np.random.default_rng(0).uniform(1, 10, 3000)
    x[:2] = 1, 10
    assert_allclose(fit.invert(fit(x))["x"], x, rtol=1e-10)


def test_bounds_are_infinite_on_a_plateau():
    _, lower, upper = row(cw.fit(DECAY, X, Y).invert(1.15))
    assert lower < 10 and upper == np.inf
    assert row(cw.fit("line", X, NOISE).invert(0, within=(None, None)))[1:] == [-np.inf, np.inf]


def test_within_looks_beyond_the_data():
    fit = cw.fit(DECAY, X, Y)
    a, b, c = fit.params.values()
    assert fit.invert(9)["status"] == "above the curve"
    assert_allclose(fit.invert(9, within=(None, 5))["x"], -np.log((9 - c) / a) / b)


def test_a_pole_or_a_jump_is_no_solution():
    pole = cw.fit("a/(x - p)", X, 1 / (X - 5.4) + 0.03 * NOISE)
    a, p = pole.params.values()
    assert_allclose(pole.invert([0, 100, -100])["x"], [np.nan, p + a / 100, p - a / 100])
    jump = cw.fit("a + b*(x > k)", X, 1 + 2 * (X > 5) + 0.1 * NOISE)
    assert jump.invert(2)["status"] == "never reached"


def test_a_flat_piece_has_no_single_x():
    fit = cw.fit("a + b*max(x - k, 0)", X, 1 + np.maximum(X - 5.3, 0) + 0.1 * NOISE)
    a, b, k = fit.params.values()
    table = fit.invert([a, a + b])
    assert table["status"].tolist() == ["flat", "ok"]
    assert_allclose(table["x"], [np.nan, k + 1])
    assert table["lower"][0] == -np.inf and k < table["upper"][0] < k + 1
    exact = cw.fit("max(x - 5.3, 0)", X, np.maximum(X - 5.3, 0)).invert(0)
    assert_allclose(row(exact), [np.nan, -np.inf, 5.3])
    level = cw.fit("line", X, np.ones(16)).invert(1)
    assert_allclose(row(level), [np.nan, -np.inf, np.inf])


def test_an_exact_fit_and_the_edge_of_the_domain():
    assert_allclose(row(cw.fit("line", X, 2 + 3 * X).invert(11)), [3, 3, 3])
    root = cw.fit("a*sqrt(x)", X, X**0.5 + 0.2 * NOISE)
    assert root.invert(0.1, within=(0, 10))["lower"] == 0


def test_replicates_lie_along_the_last_axis():
    fit = cw.fit(DECAY, X, Y)
    both = fit.invert([[2, 2.2, np.nan], [3, 3.1, 2.8]], replicates=True)
    for k, readings in enumerate([[2, 2.2], [3, 3.1, 2.8]]):
        alone = fit.invert(readings, replicates=True)
        assert_allclose([both[name][k] for name in ("x", "lower", "upper")], row(alone))
    assert fit.invert([[2, 3], [2.5, 4]]) == fit.invert([2, 3, 2.5, 4])
    assert len(fit.invert([])["x"]) == 0


def test_with_sigma_four_replicates_halve_the_noise():
    fit = cw.fit(DECAY, X, Y, sigma=0.1)
    found = fit.invert([1.9, 2.1, 1.8, 2.2], replicates=True)
    assert_allclose(row(found), row(fit.invert(2, sigma=0.05)))


def test_dates_come_out():
    days, origin = (9 * X).round(), np.datetime64("2026-01-01")
    table = cw.fit(DECAY, origin + days.astype(int).astype("m8[D]"), Y).invert(
        2, within=("2026-01-01", None)
    )
    found = [(table[name][0] - origin) / np.timedelta64(1, "D") for name in ("x", "lower", "upper")]
    assert_allclose(found, row(cw.fit(DECAY, days, Y).invert(2)), rtol=1e-7)


@pytest.mark.parametrize(
    ("model", "asked", "message"),
    [
        ("c", {}, "one predictor"),
        ("line", {"within": (3, 1)}, "crossed"),
        ("line", {"within": 3}, "lowest x"),
        ("line", {"within": ([1, 2], 3)}, "lowest x"),
        ("line", {"interval": "confidence", "replicates": True}, "no replicates"),
        ("line", {"y0": "high"}, "not a number"),
        ("ln(y) = a*x", {"y0": [1, -1], "replicates": True}, "no value at -1"),
    ],
)
def test_bad_input(model, asked, message):
    with pytest.raises(cw.InputError, match=message):
        cw.fit(model, X, Y).invert(**{"y0": 2} | asked)


def statuses(standards, unknowns, **asked):
    x = np.repeat(np.array(standards, float), 2)
    fit = cw.fit("line", x, 1 + x + 1e-3 * np.random.default_rng(0).standard_normal(len(x)))
    table = fit.invert(fit(unknowns), **asked)
    assert_allclose(table["x"], unknowns, atol=1e-9 * x.max())
    assert (table["lower"] < table["x"]).all() and (table["x"] < table["upper"]).all()
    return table["status"].tolist(), codes(table)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e6])
@pytest.mark.parametrize(
    "standards",
    [
        [15.6, 31.25, 62.5, 125, 250, 500, 1000],
        [1, 2, 4],
        [1, 10],
        [1, 1.5, 2.25, 3.375],
        [1, 2, 5, 10, 20, 50],
        [10, 20, 40, 60, 80, 100],
        [10, 25, 50, 75, 100],
        [1, 1.02, 3, 3.03, 9, 9.1, 27, 27.2, 81, 81.5],
        [50, 53, 54, 58, 59, 62],
        np.geomspace(1e-3, 1e3, 60),
    ],
)
def test_the_range_starts_at_the_lowest_standard_and_not_at_the_blank(standards, unit):
    x = unit * np.r_[0, standards]
    fit = cw.fit("line", x, x / x[1] + 1e-3 * np.sin(np.arange(len(x))))
    table = fit.invert(fit([0.3 * x[1], 0.999 * x[1], x[1], 1.001 * x[1], x[-1]]))
    assert table["status"].tolist() == ["below the range"] * 2 + ["ok"] * 3
    assert codes(table) == {"below_standards"} and f"{x[1]:g}" in table.notes[0]


@pytest.mark.parametrize(
    "x",
    [
        [0, 1],
        [0, 1, 2],
        np.linspace(0, 10, 11),
        [0, 1, 2, 4, 5, 6, 8],
        [0, 1.02, 1.97, 3.05, 4, 4.96],
        [0, 1, 2, 3, 4, 5, 100],
        [-4, -2, -1, 0, 1, 2, 4, 8],
        np.r_[0, np.random.default_rng(0).uniform(0, 10, 30)],
    ],
)
def test_a_zero_like_the_other_points_is_no_blank(x):
    first = min(value for value in x if value > 0)
    assert statuses(x, [0, first / 2, max(x)]) == (["ok"] * 3, set())


def test_a_zero_duration_is_no_blank():
    minutes = np.array([0, 1, 2, 4, 8, 16, 32])
    fit = cw.fit("line", minutes.astype("m8[m]"), minutes + 0.01 * NOISE[:7])
    assert fit.invert(0.5)["status"] == "ok"


def test_within_does_not_widen_the_range():
    beyond = ["below the range", "ok", "ok", "above the range"]
    found = statuses([2, 3, 4, 5], [1.999, 2, 5, 5.001], within=(None, None))
    assert found == (beyond, {"extrapolated"})
    found = statuses([0, 1, 3, 9], [-1, 0.5, 2], within=(-5, 5))
    assert found == (["below the range"] * 2 + ["ok"], {"extrapolated", "below_standards"})


@pytest.mark.parametrize("shared", [[], ["b"]])
def test_each_series_of_a_batch_has_its_own_range(shared):
    x = np.array([0, 1, 2, 4, 8, 16, 0, 3, 6, 9, 12, 15.0])
    data = {"x": x, "y": x + 0.01 * NOISE[:12], "run": np.repeat(["diluted", "even"], 6)}
    fits = cw.fit_many("y = a + b*x", data=data, by="run", shared=shared)
    assert [fit.invert(0.5)["status"][0] for fit in fits] == ["below the range", "ok"]


def test_a_fit_saved_without_its_data_knows_its_lowest_standard(tmp_path):
    x = np.array([0, 1, 2, 4, 8, 16.0])
    cw.fit("line", x, x + 0.01 * NOISE[:6]).save(tmp_path / "fit.json", data=False)
    found = cw.load(tmp_path / "fit.json").invert([0.5, 3])
    assert found["status"].tolist() == ["below the range", "ok"]
