import signal
import time
from functools import partial

import numpy as np
import pytest
from odrpack import odr_fit

import curvewright as cw
from curvewright.criteria import orthogonal
from tests import reference
from tests.criteria.samples import DECAY, TRUTH, X, counted, decay, values

SIGMA_X = np.linspace(0.05, 0.3, len(X))
TIGHT = {"sstol": 1e-15, "partol": 1e-14, "maxit": 500, "diff_scheme": "central"}


def assert_equals_odrpack(fit, theirs):
    assert fit.converged
    assert fit.objective == pytest.approx(theirs.sum_square, rel=1e-8)
    assert values(fit.params) == pytest.approx(theirs.beta, rel=1e-5)
    assert values(fit.stderr) == pytest.approx(np.sqrt(np.diag(theirs.cov_beta)), rel=1e-4)


@reference.needed
def test_pearson_york():
    data = reference.columns(reference.DATA / "published" / "pearson_york.csv")
    fit = cw.fit("line", data=data, sigma="w_y^-0.5", sigma_x="w_x^-0.5")
    assert values(fit.params) == pytest.approx([5.479910224, -0.480533407], rel=1e-7)
    assert values(fit.stderr) == pytest.approx([0.294970735, 0.0579850090], rel=1e-6)
    assert fit.reduced_chi2 == pytest.approx(1.483294149)


@pytest.mark.parametrize("exact", [slice(0), slice(0, None, 3)])
def test_a_decay_equals_plain_odrpack(exact):
    sigma_x = SIGMA_X.copy()
    sigma_x[exact] = 0
    theirs = odr_fit(
        lambda x, beta: decay(x, *beta), X, counted(), values(TRUTH),
        weight_x=SIGMA_X**-2, weight_y=1 / 9, fix_x=sigma_x == 0, **TIGHT,
    )  # fmt: skip
    assert_equals_odrpack(cw.fit(DECAY, X, counted(), sigma=3, sigma_x=sigma_x), theirs)


def test_several_predictors_equal_plain_odrpack():
    random = np.random.default_rng(0)
    u, v = random.uniform(1, 5, (2, 30))
    data = {"u": u, "v": v, "y": 2 * u * np.exp(-0.3 * v) + random.normal(0, 0.2, 30)}
    theirs = odr_fit(
        lambda x, beta: beta[0] * x[0] * np.exp(-beta[1] * x[1]), np.array([u, v]), data["y"],
        np.array([2, 0.3]), weight_x=np.array([100.0, 25]), weight_y=100.0, **TIGHT,
    )  # fmt: skip
    fit = cw.fit("y = a*u*exp(-b*v)", data=data, sigma=0.1, sigma_x={"v": 0.2, "u": 0.1})
    assert_equals_odrpack(fit, theirs)


@pytest.mark.parametrize(("across", "up"), [(1e9, 1e-9), (1e-9, 1e9), (1e9, 1e9)])
def test_units_do_not_matter(across, up):
    plain = cw.fit(DECAY, X, counted(), sigma=3, sigma_x=SIGMA_X)
    fit = cw.fit(DECAY, X * across, counted() * up, sigma=3 * up, sigma_x=SIGMA_X * across)
    assert values(fit.params) / [up, across, up] == pytest.approx(values(plain.params), rel=1e-6)
    assert values(fit.stderr) / [up, across, up] == pytest.approx(values(plain.stderr), rel=1e-6)


def test_no_error_in_x_is_least_squares():
    fit, plain = (cw.fit(DECAY, X, counted(), sigma=3, sigma_x=given) for given in (0, None))
    assert fit.params == pytest.approx(plain.params)
    assert fit.stderr == pytest.approx(plain.stderr)


def test_dates():
    days = np.arange(len(X))
    dates, plain = (
        np.datetime64("2020-01-01") + days.astype("m8[D]"),
        cw.fit(DECAY, days, counted(), sigma=3, sigma_x=0.5),
    )
    for given, x in ((np.timedelta64(12, "h"), dates), (np.ones(len(X), "m8[h]"), days)):
        with pytest.raises(cw.InputError, match="duration"):
            cw.fit(DECAY, x, counted(), sigma=3, sigma_x=given)
    for sigma_x in (0.5, np.full(len(X), 720, "m8[m]")):
        fit = cw.fit(DECAY, dates, counted(), sigma=3, sigma_x=sigma_x)
        assert fit.params == pytest.approx(plain.params)


def test_swapping_the_axes_gives_the_same_line():
    y = counted()
    one = cw.fit("line", X, y, sigma=3, sigma_x=SIGMA_X)
    other = cw.fit("line", y, X, sigma=SIGMA_X, sigma_x=3)
    assert one.params["b"] * other.params["b"] == pytest.approx(1, rel=1e-6)


def test_intervals_agree_with_tests():
    random = np.random.default_rng(0)
    x, y = X[::3] + random.normal(0, 1.5, 14), 1 + 2 * X[::3] + random.normal(0, 1, 14)
    fit = cw.fit("line", x, y, sigma=1, sigma_x=1.5)
    for name, ends in fit.intervals().items():
        assert [fit.test({name: end}).pvalue for end in ends] == pytest.approx([0.05] * 2, rel=0.01)


@pytest.mark.parametrize("method", ["rows", "slopes"])
@pytest.mark.parametrize("at", [3, 4, 5, 8])
@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_ctrl_c_or_an_error_inside_odrpack_arrives_as_it_is(error, at, method, monkeypatch, capfd):
    x = np.linspace(0, 5, 40)
    y = 3 * np.exp(-x) + np.random.default_rng(0).normal(0, 0.3, 40)
    fit = partial(cw.fit, "a*exp(-b*x) + c", x, y, sigma=0.02, sigma_x=0.2)
    expected, calls, original = fit().params, [], getattr(orthogonal.Shifted, method)

    def failing(*args):
        calls.append(1)
        if len(calls) == at:
            if error is MemoryError:
                raise MemoryError
            signal.raise_signal(signal.SIGINT)
            time.sleep(0.15)
        return original(*args)

    monkeypatch.setattr(orthogonal.Shifted, method, failing)
    with pytest.raises(error):
        fit()
    assert fit().params == expected
    assert capfd.readouterr() == ("", "")
