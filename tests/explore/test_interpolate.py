import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, interpolate

import curvewright as cw

X = np.array([0, 0.7, 1.5, 2, 3.2, 4, 5.1, 6])
Y = np.sin(1.3 * X) + X / 5
AT = np.linspace(0, 6, 41)
PEERS = {
    "linear": partial(interpolate.make_interp_spline, k=1),
    "cubic": interpolate.CubicSpline,
    "natural": partial(interpolate.CubicSpline, bc_type="natural"),
    "pchip": interpolate.PchipInterpolator,
    "akima": lambda x, y: interpolate.PPoly(interpolate.Akima1DInterpolator(x, y).c, x),
    "polynomial": partial(interpolate.make_interp_spline, k=len(X) - 1),
    "smooth": partial(interpolate.make_smoothing_spline, lam=0.05),
}
each_method = pytest.mark.parametrize("method", PEERS)


def curve(method, x=X, y=Y, **options):
    return cw.interpolate(x, y, method, smoothing=0.05 if method == "smooth" else None, **options)


@each_method
def test_against_scipy(method):
    order = np.random.default_rng(0).permutation(len(X))
    ours, theirs = curve(method, X[order], Y[order], extrapolate=True), PEERS[method](X, Y)
    at = np.append(AT, [-0.5, 6.5])
    assert ours(at) == pytest.approx(theirs(at), abs=1e-10)
    assert ours.derivative(at) == pytest.approx(theirs(at, 1), abs=1e-10)
    assert ours.derivative(order=2)(at) == pytest.approx(theirs(at, 2), abs=1e-9)
    assert ours.integral() == pytest.approx(integrate.quad(theirs, 0, 6, points=X)[0])
    assert ours.integral([5, 1], 2.5)[0] == pytest.approx(theirs.integrate(5, 2.5))


@each_method
@given(seed=st.integers(0, 10**6))
def test_invert_finds_every_crossing(method, seed):
    rng = np.random.default_rng(seed)
    found, target = curve(method, X, rng.normal(size=len(X))), rng.normal()
    solutions = found.invert(target)["x"]
    solutions = solutions[~np.isnan(solutions)]
    above = found(np.union1d(X, np.linspace(0, 6, 20_001))) > target
    assert len(solutions) == np.count_nonzero(np.diff(above))
    assert found(solutions) == pytest.approx(target, abs=1e-9)


def test_a_solution_beyond_the_data_is_noted():
    found = cw.interpolate([0, 1, 2], [0, 2, 4], "linear", extrapolate=True)
    assert [note.code for note in found.invert(5, within=(0, 9)).notes] == ["extrapolated"]
    assert not found.invert(4, within=(0, 9)).notes


def test_invert_statuses():
    found = cw.interpolate([0, 1, 2, 3, 4, 5], [0, 2, 2, 2, 4, 3], "linear", extrapolate=True)
    table = found.invert([1, 2, 3.5, 4, 9, None])
    assert table["x"][:6] == pytest.approx([0.5, 1, 3, 3.75, 4.5, 4])
    assert table["status"].tolist() == [
        "unique", "flat", "flat", "several", "several", "unique", "no solution", "missing",
    ]  # fmt: skip
    assert found.invert(-1, within=(-5, 20))["x"] == pytest.approx([-0.5, 9])


@each_method
def test_few_points_and_constants(method):
    assert cw.interpolate([1, 3], [2, 6], method)(2) == pytest.approx(4)
    assert cw.interpolate([1, 2, 4], [2, 4, 8], method)(3) == pytest.approx(6)
    assert cw.interpolate(X, np.ones(8), method).invert(1)["x"].tolist() == [0, 6]


@each_method
def test_outside_the_data(method):
    found = curve(method)
    for question in (found, found.derivative, found.integral, found.table):
        with pytest.raises(cw.InputError, match=r"6.5 is outside.*0 to 6.*extrapolate=True"):
            question([1, np.nan, 6.5])
    assert np.isnan([found(np.nan), found.derivative(np.nan), found.integral(np.nan)]).all()
    assert curve(method, extrapolate=True).table([6, 7])["extrapolated"].tolist() == [False, True]


def test_rounding_is_not_extrapolation():
    assert cw.interpolate([0, 0.3], [0, 1])(0.1 * 3) == pytest.approx(1)


def test_shapes():
    found = curve("cubic")
    assert type(found(1)) is float
    assert found(AT[:6].reshape(2, 3)).shape == (2, 3)
    assert found(pd.Series(AT)).tolist() == found(pl.Series(AT)).tolist() == found(AT).tolist()


def test_repeated_x():
    with pytest.raises(cw.InputError, match=r"2 in both row 1 and row 4.*'smooth', or fit"):
        cw.interpolate([2, None, 1, 2, 3], [5, 0, 1, 6, 9])
    assert curve("cubic", np.tile(X, 2), np.tile(Y, 2))(AT) == pytest.approx(curve("cubic")(AT))
    twice = curve("smooth", np.tile(X, 2), np.append(Y - 0.1, Y + 0.1))
    assert twice(AT) == pytest.approx(PEERS["smooth"](X, Y, w=np.full(8, 2))(AT))


def test_smooth_finds_the_signal_in_any_units():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 400)
    y = np.sin(x) + rng.normal(0, 0.2, 400)
    smooth = cw.interpolate(x, y, "smooth")(x)
    assert np.sqrt(np.mean((smooth - np.sin(x)) ** 2)) < 0.05
    moved = cw.interpolate(1e6 * x + 1e9, 1e-9 * y, "smooth")(1e6 * x + 1e9)
    assert 1e9 * moved == pytest.approx(smooth, abs=1e-3)


def test_polynomial_warns_and_refuses():
    x = np.linspace(-1, 1, 15)
    assert cw.interpolate(x, 1 / (1 + 25 * x**2), "polynomial").notes[0].code == "swings"
    with pytest.raises(cw.InputError, match="ruled by rounding"):
        cw.interpolate(range(100), np.sin(range(100)), "polynomial")


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_dates_and_missing_values(frame):
    days = np.arange("2026-03-01", "2026-03-06", dtype="M8[D]").astype("M8[ms]")
    data = frame({"day": days, "level": [0, 1, None, 9, 16]})
    found = cw.interpolate("day", "level", data=data)
    assert (found.n, found.dropped) == (4, 1)
    assert (found("2026-03-02T12:00"), found.derivative(days[2])) == pytest.approx((2.25, 4))
    assert found.integral(days[0], "2026-03-04") == pytest.approx(9)
    assert abs(found.invert(4)["x"][0] - days[2]) < np.timedelta64(1, "ms")
    with pytest.raises(cw.InputError, match="2026-04-01 is outside"):
        found("2026-04-01")


@each_method
def test_curve_owns_its_points(method):
    x, y = X.copy(), Y.copy()
    found = curve(method, x, y)
    x[:] = y[:] = 0
    assert pickle.loads(pickle.dumps(found))(AT).tolist() == curve(method)(AT).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cw.interpolate(X, Y, "cubik"), "methods are linear"),
        (lambda: cw.interpolate([1, 1], [2, 2]), "two different values"),
        (lambda: cw.interpolate(X, Y[1:]), "equally long"),
        (lambda: cw.interpolate([1, 2], [1, np.inf]), "infinite in row 2"),
        (lambda: cw.interpolate(X, Y, extrapolate="no"), "True or False"),
        (lambda: cw.interpolate(X, Y, smoothing=1), "belongs to"),
        (lambda: cw.interpolate(X, Y, "smooth", smoothing=-1), "positive"),
        (lambda: curve("cubic")("2026-03-01"), "plain numbers"),
        (lambda: curve("cubic", extrapolate=True)(np.inf), "infinite"),
        (lambda: curve("cubic").derivative(1, order=0), "from 1 up"),
        (lambda: curve("cubic").integral([1, 2], [3, 4, 5]), "limits"),
        (lambda: curve("cubic").invert(1, within=(3, 1)), "lower first"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cw.InputError, match=message):
        call()
