import numpy as np
import pytest

import curvewright as cw
from benchmarks.shapes import problem
from benchmarks.tuning_shapes import SHAPES

X = np.linspace(0, 10, 60)
NOISE = 0.01 * np.random.default_rng(5).standard_normal(60)
SINE = "a*sin(w*x + p) + c"
PEAKS = "a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)"
TWO_PEAKS = np.exp(-(((X - 3) / 1.2) ** 2)) + 2 * np.exp(-(((X - 7) / 0.6) ** 2)) + NOISE


@pytest.mark.filterwarnings("ignore::curvewright.FitWarning")
@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_the_optimum_is_reached_in_any_units(shape):
    for seed in range(2):
        case = problem(shape, seed)
        assert case.is_solved_by(case.fit())


@pytest.mark.parametrize(
    ("model", "y", "plain"),
    [
        (PEAKS, TWO_PEAKS, [1, 3, 1.2, 2, 7, 0.6]),
        (SINE, -2 * np.sin(-3 * X + 2.5) + NOISE, [2, 3, -2.5, 0]),
        ("a*cos(2*pi*(x - d)/T)", -np.cos(np.pi * (X - 4.7)) + NOISE, [1, -0.3, 2]),
        ("a*tanh(k*(x - m))", -np.tanh(X - 4) + NOISE, [-1, 1, 4]),
        ("a*exp(-x/t) + b*exp(-x/u)", np.exp(-X / 5) + 3 * np.exp(-X / 0.5), [3, 0.5, 1, 5]),
        ("d + (a - d)/(1 + (x/c)^h)", 1 + 2 * X**2 / (9 + X**2) + NOISE, [1, 3, 3, -2]),
        ("sqrt(a^2 + (b*x)^2)", np.hypot(3, X) + NOISE, [3, 1]),
    ],
)
def test_the_plain_parameters_are_returned(model, y, plain):
    assert list(cw.fit(model, X, y).params.values()) == pytest.approx(plain, abs=0.05)


def test_with_a_start_the_nearest_twin_is_returned():
    start = {"a": 1, "m": 8, "s": -1, "b": 1, "n": 2, "t": 1}
    found = cw.fit(PEAKS, X, TWO_PEAKS, start=start).params
    assert list(found.values()) == pytest.approx([2, 7, -0.6, 1, 3, 1.2], abs=0.05)
    alias = 3 + 2 * np.pi / X[1]
    found = cw.fit(SINE, X, np.sin(3 * X + 1) + NOISE, start=[1, alias + 0.05, 7, 0]).params
    assert list(found.values()) == pytest.approx([1, alias, 1 + 2 * np.pi, 0], abs=0.05)


def test_long_data_keep_a_narrow_peak():
    random = np.random.default_rng(6)
    x = random.uniform(0, 1000, 200_000)
    y = 2 * np.exp(-(((x - 618) / 0.1) ** 2)) + 0.01 * x + 0.3 * random.standard_normal(len(x))
    found = cw.fit("a*exp(-((x - m)/s)^2) + b*x", x, y).params
    assert (found["m"], found["s"]) == pytest.approx((618, 0.1), abs=0.02)


def test_long_data_keep_a_fast_wave():
    x = np.arange(50_000.0)
    y = np.sin(1.234 * x + 1) + np.random.default_rng(7).standard_normal(len(x))
    assert cw.fit(SINE, x, y).params["w"] == pytest.approx(1.234, abs=1e-5)


@pytest.mark.parametrize("start", [{"m": 7}, {"n": 3}, {"s": 0.5}, {"a": 2}, {"m": 7, "s": 0.5}])
def test_a_partial_start_chooses_among_like_terms(start):
    found = cw.fit(PEAKS, X, TWO_PEAKS, start=start).params
    assert list(found.values()) == pytest.approx([2, 7, 0.6, 1, 3, 1.2], abs=0.05)


def test_terms_without_a_start_keep_their_order():
    y = sum(np.exp(-(((X - place) / 0.7) ** 2)) for place in (2, 5, 8)) + NOISE
    found = cw.fit(PEAKS + " + c*exp(-((x - o)/u)^2)", X, y, start={"m": 8}).params
    assert [found[name] for name in "mno"] == pytest.approx([8, 2, 5], abs=0.05)


@pytest.mark.parametrize(
    ("options", "plain"),
    [
        ({"start": {"w": 5}}, [2, 5, 1 - np.pi]),
        ({"start": {"w": -5}}, [2, -5, -1]),
        ({"bounds": {"p": (0, 6.3)}}, [2, 5, 1 + np.pi]),
        ({"bounds": {"p": (10, 20)}}, [2, 5, 1 + 3 * np.pi]),
        ({"bounds": {"p": (0, 2)}}, [-2, 5, 1]),
    ],
)
def test_phase_and_sign_are_as_plain_as_the_options_allow(options, plain):
    found = cw.fit("a*sin(w*x + p)", X, -2 * np.sin(5 * X + 1) + NOISE, **options).params
    assert list(found.values()) == pytest.approx(plain, abs=0.05)


@pytest.mark.parametrize("offset", [2000, 45000, 1e7, 1.7e9])
def test_the_phase_is_plain_far_from_zero(offset):
    fit, near = (cw.fit(SINE, x, np.sin(3 * X) + NOISE) for x in (X + offset, X))
    assert fit.converged and fit.params["a"] > 0 and abs(fit.params["p"]) <= np.pi
    assert (fit.params["w"], fit.sse) == pytest.approx((near.params["w"], near.sse), rel=1e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("model", "curve"),
    [
        ("a*sin(w*x)*sin(k*x)", lambda x: np.sin(3 * x) * np.sin(0.7 * x)),
        ("a*sinc(k*(x - m))", lambda x: np.sinc(0.7 * (x - 4) / np.pi)),
        ("a*cos(w*x)*sinc(k*x)", lambda x: np.cos(3 * x) * np.sinc(0.7 * x / np.pi)),
        ("a*sin(k*x)^2", lambda x: np.sin(0.7 * x) ** 2),
    ],
)
def test_no_alias_wins_on_a_grid(model, curve, seed):
    random = np.random.default_rng(seed)
    x = X + seed % 2 * random.random()
    found = cw.fit(model, x, curve(x) + 0.03 * random.standard_normal(len(x))).params
    rates = sorted(abs(found[name]) for name in "kw" if name in found)
    assert rates == pytest.approx([0.7, 3][: len(rates)], abs=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_calendar_months_give_the_slow_wave_and_no_alias(seed):
    years = np.arange("1980-01", "2010-01", dtype="M8[M]").astype("M8[D]").astype(float) / 365.25
    seasons = 3 * np.sin(2 * np.pi * years) + 0.8 * np.sin(0.4 * years + seed)
    y = np.random.default_rng(seed).normal(1.5 * years + seasons, 0.8)
    fit = cw.fit("line + sine + sine", years, y)
    assert [fit.params["omega1"], fit.params["omega2"]] == pytest.approx([0.4, 2 * np.pi], abs=0.05)
