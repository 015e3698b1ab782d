"""Each criterion with each option, each kind of data and each question."""

import json
import pickle
import warnings

import numpy as np
import pytest
from click.testing import CliRunner

import curvewright as cw
from curvewright.cli.main import main
from tests.criteria.samples import CRITERIA, DECAY, TRUTH, X, codes, counted, decay, values

Y = counted()


@pytest.fixture(params=CRITERIA)
def name(request):
    return request.param


@pytest.fixture
def fitted(name):
    return lambda model=DECAY, x=X, y=Y, **more: cw.fit(model, x, y, **CRITERIA[name] | more)


def assert_same(one, other, rel=1e-5):
    assert one.converged and other.converged
    assert values(one.params) == pytest.approx(values(other.params), rel=rel)
    assert values(one.stderr) == pytest.approx(values(other.stderr), rel=10 * rel, nan_ok=True)


def test_a_bound_that_binds_is_a_fixed_value(fitted):
    bounded, held = fitted(bounds={"t": (3.5, 9)}), fitted(fixed={"t": 3.5})
    assert bounded.params["t"] == 3.5
    assert "on_bound" in codes(bounded)
    assert bounded.params == pytest.approx(held.params, rel=1e-5)
    assert_same(fitted(bounds={"t": (0, 50)}), fitted())


def test_counts_are_repeated_rows(fitted):
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    one, other = fitted(counts=counts), fitted(x=X.repeat(counts), y=Y.repeat(counts))
    assert_same(one, other)
    assert (one.objective, one.dof) == pytest.approx((other.objective, other.dof))
    bands = [fit.predict(3, "prediction")["upper"] for fit in (one, other)]
    assert bands[0] == pytest.approx(bands[1], rel=1e-5, nan_ok=True)


def test_a_start_and_the_order_of_rows_do_not_matter(fitted):
    assert_same(fitted(start=TRUTH), fitted())
    assert_same(fitted(start={"t": 2}), fitted())
    assert_same(fitted(x=X[::-1], y=Y[::-1]), fitted())


def test_python_functions(name, fitted):
    def opaque(x, a, t, c):
        return np.array([decay(float(each), a, t, c) for each in x])

    assert_same(fitted(decay), fitted())
    if name == "sigma_x":
        with pytest.raises(cw.InputError, match="sigma_x"):
            fitted(opaque)
    else:
        assert_same(fitted(opaque), fitted(), rel=1e-4)


@pytest.mark.parametrize("loss", ["absolute", "minimax", "huber", "bisquare"])
def test_sigma_and_weights_scale_each_row(loss):
    sigma = np.linspace(7, 3, len(X))
    data = {"x": X, "s": sigma, "y": Y / sigma}
    scaled = cw.fit(f"y = ({DECAY})/s", data=data, loss=loss)
    assert_same(cw.fit(DECAY, X, Y, weights=9 / sigma**2, loss=loss), scaled)
    known = cw.fit(DECAY, X, Y, sigma=sigma, loss=loss)
    assert known.params == pytest.approx(scaled.params, rel=1e-5)
    price = {"absolute": np.pi / 2, "minimax": np.nan}.get(loss, 1 / 0.95)
    plain = values(cw.fit(DECAY, X, Y, sigma=sigma).stderr) * np.sqrt(price)
    assert values(known.stderr) == pytest.approx(plain, rel=0.3, nan_ok=True)


@pytest.mark.parametrize("loss", ["absolute", "minimax", "huber", "bisquare"])
@pytest.mark.parametrize("seed", range(4))
def test_weights_that_follow_the_fit(loss, seed):
    y = decay(X, **TRUTH) * np.random.default_rng(seed).normal(1, 0.05, len(X))
    fit = cw.fit(DECAY, X, y, weights="1/y^2", loss=loss)
    assert_same(fit, cw.fit(DECAY, X, y, weights=fit.fitted**-2, loss=loss))


def test_polynomials_on_calendar_years(fitted):
    near, far = (fitted("poly4", X + origin) for origin in (0, 2000))
    assert far.converged
    assert far.objective == pytest.approx(near.objective, rel=1e-6)
    assert far.params["a4"] == pytest.approx(near.params["a4"], rel=1e-4)
    assert far.stderr["a4"] == pytest.approx(near.stderr["a4"], rel=1e-4, nan_ok=True)
    ends = [fit.intervals()["a4"] for fit in (near, far)]
    assert ends[1] == pytest.approx(ends[0], rel=1e-2, nan_ok=True)


@pytest.mark.parametrize("rows", [slice(None), [0, 9, 30], [0, 9, 20, 30]])
def test_exact_data_however_few(fitted, rows):
    fit = fitted(x=X[rows], y=decay(X[rows], **TRUTH))
    assert fit.converged
    assert fit.params == pytest.approx(TRUTH, rel=1e-7)
    assert not len(fit.discounted)


@pytest.mark.parametrize("count", [4, 5, 7])
def test_very_few_points(fitted, count):
    fit = fitted("line", X[:count], Y[:count])
    assert fit.converged
    assert Y[:count].min() <= fit(X[:count].mean()) <= Y[:count].max()


@pytest.mark.parametrize("formula", ["a*b*exp(-x/t) + c", "a*exp(-x/2) + b*exp(-x/2) + c"])
def test_undetermined_parameters(fitted, formula):
    fit, plain = fitted(formula), fitted(fixed={} if "/t" in formula else {"t": 2})
    assert "undetermined" in codes(fit)
    assert np.isnan([fit.stderr["a"], fit.stderr["b"]]).all()
    assert fit.params["c"] == pytest.approx(plain.params["c"], rel=1e-5)
    assert fit.stderr["c"] == pytest.approx(plain.stderr["c"], rel=1e-4, nan_ok=True)


def test_a_fit_that_runs_off(fitted):
    y = 1 + 5 * X + 0.2 * X**2 + np.random.default_rng(0).random(len(X))
    with pytest.warns(cw.FitWarning):
        fit = fitted("V*x/(K + x)", X[1:], y[1:] - 1, bounds={"K": (0, None)})
    assert not fit.converged
    assert np.isnan(values(fit.stderr)).all()


def test_no_free_parameter(fitted):
    best = fitted()
    assert fitted(fixed=best.params).objective == pytest.approx(best.objective)


def test_long_data(fitted):
    x = np.linspace(0, 10, 12_000)
    y = np.random.default_rng(0).poisson(decay(x, **TRUTH))
    fit = fitted(x=x, y=y)
    assert fit.converged
    assert fit.objective <= fitted(x=x, y=y, fixed=TRUTH).objective * (1 + 1e-3)
    assert fit.objective == pytest.approx(fitted(x=x, y=y, start=TRUTH).objective)


@pytest.mark.parametrize("model", [DECAY, "parabola"])
@pytest.mark.parametrize("option", ["none", "gaps", "bounds", "counts", "start"])
def test_batches_equal_single_fits(name, fitted, model, option):
    y = counted(1, (10, len(X)))
    if model == "parabola":
        y = np.random.default_rng(1).poisson(50 - 8 * X + 0.5 * X**2, y.shape) * 1.0
    if option == "gaps":
        y[np.random.default_rng(0).random(y.shape) < 0.1] = np.nan
    more = {
        "bounds": {"bounds": {"a": (None, 45)}},
        "counts": {"counts": 1 + np.arange(len(X)) % 2},
        "start": {"start": TRUTH if model == DECAY else None},
    }.get(option, {})
    fits = cw.fit_many(model, X, y, **CRITERIA[name], **more)
    assert fits.converged.all()
    for k, row in enumerate(y):
        alone = fitted(model, y=row, **more)
        for key, error in alone.stderr.items():
            slack = 0.01 * np.nan_to_num(error) + 1e-9
            assert fits.params[key][k] == pytest.approx(alone.params[key], abs=slack), k
            assert fits.stderr[key][k] == pytest.approx(error, rel=0.01, nan_ok=True), k
        figures = [fits.objective[k], fits.sse[k], fits.r2[k], fits.dof[k]]
        assert figures == pytest.approx([alone.objective, alone.sse, alone.r2, alone.dof], rel=2e-3)
    assert_same(fits[9], alone)


def test_groups(name, fitted):
    data = {"well": ["A"] * 40 + ["B"] * 30, "x": [*X, *X[:30]], "y": [*Y, *counted(1)[:30]]}
    fits = cw.fit_many(DECAY, data=data, by="well", **CRITERIA[name])
    alone = fitted(x=X[:30], y=counted(1)[:30])
    assert fits.params["t"][1] == pytest.approx(alone.params["t"], rel=1e-3)
    assert_same(fits["B"], alone)


def answers(fit):
    return [
        *fit.intervals("wald")["t"],
        *(fit.predict(3, kind)["upper"][0] for kind in ("confidence", "prediction")),
        fit.invert(30)["lower"][0],
    ]


def test_questions_are_answered_or_withheld(name, fitted):
    fit = fitted()
    ends = [fit.intervals(method)["t"] for method in ("profile", "wald", "bootstrap")]
    rate = fit.derive("1/t")
    assert fit.diagnostics()["residual"] == pytest.approx(Y - fit(X))
    if name == "minimax":
        assert np.isnan([*np.ravel(ends), *answers(fit), rate.lower]).all()
        assert np.isnan(fit.diagnostics()["studentized"]).all()
    else:
        assert np.isfinite(answers(fit)).all()
        assert np.array(ends) == pytest.approx(np.array([ends[0]] * 3), rel=0.15)
        assert (1 / rate.upper, 1 / rate.lower) == pytest.approx(ends[0], rel=1e-2)


def test_tests_agree_with_intervals_or_are_refused(name, fitted):
    fit = fitted(x=X.round())
    if name in ("absolute", "minimax"):
        for question in (lambda: fit.test(t=2), fit.lack_of_fit):
            with pytest.raises(cw.InputError, match=f"no meaning for the {name}"):
                question()
        assert np.isnan(cw.compare(fitted(x=X.round(), fixed={"t": 3}), fit)["pvalue"]).all()
        return
    end = fit.intervals()["t"][1]
    assert fit.test(t=end).pvalue == pytest.approx(0.05, rel=0.01)
    smaller = fitted(x=X.round(), fixed={"t": end})
    assert cw.compare(smaller, fit)["pvalue"][1] == pytest.approx(0.05, rel=0.01)
    assert fitted("line", X.round()).lack_of_fit().pvalue < 1e-3 < fit.lack_of_fit().pvalue


def test_saving_and_pickling(fitted, tmp_path):
    fit, path = fitted(), tmp_path / "fit.json"
    fit.save(path)
    for copy in (cw.load(path), pickle.loads(pickle.dumps(fit))):
        assert copy.to_dict() == fit.to_dict()
        assert copy.intervals().to_dict() == fit.intervals().to_dict()
    fit.save(path, data=False)
    bare = cw.load(path)
    assert answers(bare) == pytest.approx(answers(fit), nan_ok=True)
    assert (bare.loss, bare.objective) == (fit.loss, fit.objective)
    assert bare.to_dict()["aicc"] == fit.to_dict()["aicc"]
    assert str(bare).splitlines()[:4] == str(fit).splitlines()[:4]


def test_the_command(name, fitted):
    text = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))
    options = [f"--{key.replace('_', '-')}={value}" for key, value in CRITERIA[name].items()]
    result = CliRunner().invoke(main, ["fit", "-", DECAY, "--json", *options], input=text)
    assert json.loads(result.stdout)["params"] == pytest.approx(fitted().params)


@pytest.mark.parametrize("level", [0, 3])
def test_a_constant_response(fitted, level):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cw.FitWarning)
        fit = fitted("line", y=np.full(len(X), level))
    assert values(fit.params) == pytest.approx([level, 0], abs=1e-8)
    assert "constant_response" in codes(fit)
