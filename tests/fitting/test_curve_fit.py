"""`curve_fit` beside SciPy's, on the same calls."""

import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import curvewright as cw

X = np.linspace(0, 4, 30)
NOISE = np.random.default_rng(7).normal(0, 0.05, 30)
Y = 2.5 * np.exp(-1.3 * X) + 0.5 + NOISE
START = [2, 1, 0.4]


def decay(x, a, b, c):
    return a * np.exp(-b * x) + c


def untraceable(x, a, b, c):
    return decay(x, float(a), b, c)


def test_signature():
    ours, theirs = (inspect.signature(m.curve_fit).parameters.values() for m in (cw, optimize))
    assert [(p.name, p.kind, p.default) for p in ours] == [
        (p.name, p.kind, p.default) for p in theirs
    ]


@pytest.mark.parametrize("function", [decay, untraceable])
@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sigma": 0.1, "absolute_sigma": True},
        {"sigma": 0.1 + X},
        {"sigma": 0.5 ** abs(X - X[:, None])},
        {"bounds": (0, [5, 1.1, 5])},
        {"method": "trf", "loss": "cauchy", "f_scale": 0.05},
        {"maxfev": 10_000, "xtol": 1e-12},
    ],
)
def test_as_scipy(function, given, options):
    ours = cw.curve_fit(function, X, Y, START if given else None, **options)
    theirs = optimize.curve_fit(function, X, Y, START, **options)
    np.testing.assert_allclose(ours[0], theirs[0], rtol=2e-4)
    np.testing.assert_allclose(ours[1], theirs[1], rtol=5e-3)


def test_covariance_is_exact():
    (a, b, c), pcov = cw.curve_fit(decay, X, Y)
    slopes = np.c_[np.exp(-b * X), -a * X * np.exp(-b * X), np.ones(30)]
    residuals = Y - decay(X, a, b, c)
    np.testing.assert_allclose(residuals @ slopes, 0, atol=1e-12)
    exact = np.linalg.inv(slopes.T @ slopes) * (residuals @ residuals) / 27
    np.testing.assert_allclose(pcov, exact, rtol=1e-11)


def test_full_output():
    ours, theirs = (m.curve_fit(decay, X, Y, START, full_output=True)[2] for m in (cw, optimize))
    assert ours.keys() == theirs.keys()
    assert np.array_equal(ours["ipvt"], theirs["ipvt"] - min(theirs["ipvt"]))  # once from 1
    np.testing.assert_allclose(ours["fvec"], theirs["fvec"], atol=1e-5)
    factors = (abs(np.tril(each["fjac"][:, :3])) for each in (ours, theirs))
    np.testing.assert_allclose(*factors, rtol=1e-3)
    assert "float(a)" in cw.curve_fit(untraceable, X, Y, START, full_output=True)[3]


@pytest.mark.parametrize("convert", [float, lambda a: a])
def test_searches_where_ones_lead_nowhere(convert):
    def peak(x, a, centre, width):
        return convert(a) * np.exp(-(((x - centre) / width) ** 2))

    popt, _ = cw.curve_fit(peak, X * 100 + 400, peak(X, 3, 2.5, 0.3) + NOISE)
    np.testing.assert_allclose(popt, [3, 650, 30], rtol=0.03)


@pytest.mark.parametrize(
    ("x", "part"),
    [
        (pd.Series(X), lambda x: x),
        (pd.DataFrame({"t": X}), lambda x: x["t"]),
        ({"t": X}, lambda x: x["t"]),
        (np.c_[X, X], lambda x: x[:, 1]),
        (X.reshape(2, 3, 5), np.ravel),
        (X.reshape(5, 6), np.ravel),
    ],
)
def test_any_xdata(x, part):
    popt, _ = cw.curve_fit(lambda x, a, b, c: decay(part(x), a, b, c), x, Y)
    np.testing.assert_allclose(popt, cw.curve_fit(decay, X, Y)[0], rtol=1e-6)


def test_trace_that_differs_from_a_real_call_is_not_used():
    def two_faced(x, a, b, c):
        return decay(x, a, b, c) + 0.25 * isinstance(a, float)

    assert cw.curve_fit(two_faced, X, Y, START)[0][2] == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"maxfev": 3}, RuntimeError),
        ({"loss": "huber"}, TypeError),
        ({"max_nfev": 1000}, TypeError),
        ({"unheard_of": 1}, TypeError),
        ({"bounds": (1, 1)}, ValueError),
        ({"bounds": ([0, 0], [9, 9])}, ValueError),
        ({"sigma": [1, 2]}, ValueError),
        ({"sigma": -np.eye(30)}, ValueError),
        ({"method": "trf", "jac": "guess"}, ValueError),
    ],
)
def test_refuses_as_scipy(options, kind):
    for module in (optimize, cw):
        with pytest.raises(kind):
            module.curve_fit(decay, X, Y, START, **options)


def test_usual_call_does_not_import_scipy():
    program = (
        "import sys, numpy as np, curvewright as cw; x = np.arange(9.0);"
        "cw.curve_fit(lambda x, a, b: a*np.exp(-b*x), x, 1/(1 + x), [1, 1]);"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
