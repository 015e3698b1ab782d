"""Functions whose rows depend on one another, and functions that change after the fit."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from scipy import integrate, optimize

import curvewright as cw
from curvewright.show.figures.results import figure_of
from curvewright.show.figures.spec import Curve
from tests import reference

X = np.linspace(1, 10, 61)
NOISE = 0.01 * np.random.default_rng(0).standard_normal(61)
KERNEL = np.exp(-(((X - 3) / 0.8) ** 2)) / 8
TRUTH, START = (3.0, 0.4), {"a": 2.5, "k": 0.5}


def from_first(x, a, k):
    return a * np.exp(-k * (x - x[0]))


def from_mean(x, a, k):
    return a * np.exp(-k * (x - x.mean()) / 4)


def integrated(x, a, k):
    return integrate.odeint(lambda y, _: -k * y, a, x, rtol=1e-11, atol=1e-11)[:, 0]


def summed(x, a, k):
    return a * np.cumsum(np.exp(-k * x)) * (x[1] - x[0])


def convolved(x, a, k):
    return np.convolve(KERNEL, a * np.exp(-k * (x - 1)))[: len(x)]


def by_position(x, a, k):
    return a * np.exp(-k * np.arange(len(x)) / 6)


LINKED = [from_first, from_mean, integrated, summed, convolved, by_position]
each_function = pytest.mark.parametrize("function", LINKED)


def masked_optimum(function, y, used):
    found = optimize.least_squares(lambda p: (function(X, *p) - y)[used], TRUTH, xtol=1e-13)
    return found.x


def values(fit):
    return list(fit.params.values())


@each_function
@pytest.mark.parametrize("way", ["where", "mask", "missing", "weights"])
def test_rows_that_are_left_out_still_reach_the_function(function, way):
    y, used = function(X, *TRUTH) + NOISE, X > 2.5
    options = {
        "where": {"where": "x > 2.5"}, "mask": {"where": used}, "weights": {"weights": used * 1.0},
    }.get(way, {})  # fmt: skip
    given = np.where(used, y, np.nan) if way == "missing" else y
    fit = cw.fit(function, X, given, start=START, **options)
    np.testing.assert_allclose(values(fit), masked_optimum(function, y, used), rtol=1e-5)
    curve = function(X, *values(fit))
    np.testing.assert_allclose(fit.fitted, curve[used], rtol=1e-7)
    np.testing.assert_allclose(fit(X[[40, 3, 17]]), curve[[40, 3, 17]], rtol=1e-7)
    np.testing.assert_allclose(fit.predict()["y"], fit.fitted, rtol=1e-7)


@pytest.mark.parametrize("function", [from_first, convolved])
@pytest.mark.parametrize("form", ["arrays", "groups"])
@pytest.mark.parametrize("shared", [None, "k"])
def test_batches_agree_with_single_fits(function, form, shared):
    y = function(X, *TRUTH) + NOISE
    y[30] = np.nan
    if form == "arrays":
        given = {"x": X, "y": np.array([y, y]), "where": "x > 2.5"}
    else:
        table = {"x": np.tile(X, 3), "y": np.tile(y, 3), "run": np.repeat(list("abc"), 61)}
        given = {"data": table, "by": "run", "where": "x > 2.5 and run != 'a'"}
    fits = cw.fit_many(function, **given, start=START, shared=shared)
    expected = masked_optimum(function, y, (X > 2.5) & ~np.isnan(y))
    np.testing.assert_allclose(values(fits), np.transpose([expected] * 2), rtol=1e-4)
    assert fits[1](X[5]) == pytest.approx(function(X, *expected)[5], rel=1e-4)


@pytest.mark.parametrize("function", [from_first, integrated, convolved])
def test_one_series_of_several_in_a_table(function):
    y = function(X, *TRUTH) + NOISE
    table = {
        "x": np.r_[X - 0.5, X, X],
        "y": np.r_[y * 2, y, y * 3],
        "run": np.repeat([1, 2, 3], 61),
    }
    fit = cw.fit(function, data=table, where="run == 2 and x > 2.5", start=START)
    np.testing.assert_allclose(values(fit), masked_optimum(function, y, X > 2.5), rtol=1e-5)


@pytest.mark.parametrize("layout", ["stacked", "falling", "interleaved"])
@pytest.mark.parametrize("as_mask", [False, True])
def test_where_picks_one_subject_in_any_layout(layout, as_mask):
    def accumulated(x, dose, a, k):
        return a * np.cumsum(dose * np.exp(-k * x)) / 10

    x = X[::-1] if layout == "falling" else X
    y = accumulated(x, 2.0, *TRUTH)
    table = {"x": np.tile(x, 3), "y": np.r_[2 * y, y, 3 * y], "dose": np.repeat([1, 2, 5], 61)}
    table["who"] = np.repeat(list("abc"), 61)
    if layout == "interleaved":
        table = {name: column.reshape(3, 61).T.ravel() for name, column in table.items()}
    where = table["who"] == "b" if as_mask else "who == 'b' and abs(x - 5) > 1"
    assert values(cw.fit(accumulated, data=table, where=where, start=START)) == pytest.approx(TRUTH)


def test_a_flag_on_one_series_only_masks():
    table = {"x": X, "y": summed(X, *TRUTH), "flag": np.where(np.arange(61) % 7, "good", "bad")}
    fit = cw.fit(summed, data=table, where="flag == 'good'", start=START)
    assert values(fit) == pytest.approx(TRUTH)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a, k: a * (peak := np.exp(-k * (x - 4) ** 2)) / peak.max(),
        lambda x, a, k: a + k * (x - x.mean()) ** 2,
        lambda x, a, k: a + k * abs(x - np.median(x)),
    ],
)
def test_the_link_is_found_at_every_length(function):
    for count in range(5, 40):
        x = np.linspace(0, 10, count)
        fit = cw.fit(function, x, function(x, *TRUTH) + NOISE[:count], start=START)
        np.testing.assert_allclose(fit(x[[1, -2]]), fit.fitted[[1, -2]])


@pytest.mark.parametrize("ramp", [np.arange, np.hamming, lambda count: np.ones(count) / count])
def test_what_is_built_from_the_length_is_built_for_each_series(ramp):
    def drifting(x, a, k):
        return a * np.exp(-k * x) + ramp(len(x))

    times = [X, X[:40]]
    found = cw.fit_many(drifting, times, [drifting(x, *TRUTH) for x in times], start=START)
    np.testing.assert_allclose(values(found), np.transpose([TRUTH] * 2), rtol=1e-6)


def test_a_shared_fit_with_no_start_never_joins_the_series():
    series = [integrated(X, a, 0.4) + NOISE for a in (3, 5)]
    found = cw.fit_many(integrated, X, np.array(series), shared="k").params
    assert [*found["a"], found["k"][0]] == pytest.approx([3, 5, 0.4], rel=0.01)


def test_the_search_passes_over_points_at_which_a_solver_would_never_end():
    def explicit(x, a, k):
        return integrate.solve_ivp(lambda _, y: -k * y, x[[0, -1]], [a], t_eval=x).y[0]

    fit = cw.fit(explicit, X, from_first(X, *TRUTH) + NOISE)
    assert values(fit) == pytest.approx(TRUTH, rel=0.01)


def test_a_function_that_always_needs_much_work_is_given_it():
    def laborious(x, a):
        return float(a) * x + sum(map(lambda k: 0, range(9000)))  # noqa: C417

    assert cw.fit(laborious, X, 3 * X).params["a"] == pytest.approx(3)


def test_a_row_that_the_function_cannot_bear_stays_out():
    def logarithm(x, a, k):
        return [a * np.log(each) + k if each > 0 else 1 / 0 for each in x.tolist()]

    x = np.r_[-1, X]
    fit = cw.fit(logarithm, x, np.r_[0, 3 * np.log(X) + 0.4], where="x > 0")
    assert values(fit) == pytest.approx(TRUTH)


@pytest.mark.parametrize(
    ("function", "closed_form", "beyond"),
    [
        (from_first, lambda x, a, k: a * np.exp(-k * (x - 1)), True),
        (integrated, lambda x, a, k: a * np.exp(-k * (x - 1)), True),
        (from_mean, lambda x, a, k: a * np.exp(-k * (x - 5.5) / 4), False),
        (by_position, lambda x, a, k: a * np.exp(-k * (x - 1) / 0.9), False),
    ],
)
def test_answers_at_other_places_are_right_or_refused(function, closed_form, beyond):
    y = function(X, *TRUTH) + NOISE
    fit, plain = (cw.fit(model, X, y, start=START) for model in (function, closed_form))
    places = [7.77, 1.01, 4.2] + [14.0] * beyond
    for column in ("y", "upper"):
        np.testing.assert_allclose(fit.predict(places)[column], plain.predict(places)[column], 1e-4)
    for column in ("x", "lower"):
        assert fit.invert(y[20])[column] == pytest.approx(plain.invert(y[20])[column], rel=1e-4)
    for outside in [0.0] + [14.0] * (not beyond):
        with pytest.raises(cw.InputError, match="would change the fitted values"):
            fit([5, outside])
    assert pickle.loads(pickle.dumps(fit))(4.2) == fit(4.2)


def test_a_curve_too_sharp_for_its_rows_is_not_interpolated():
    def pulse(x, a, k):
        return a * np.diff(np.exp(-k * x) * (x > 5), prepend=0)

    fit = cw.fit(pulse, X, pulse(X, 30, 0.4) + NOISE, start={"a": 25, "k": 0.35})
    assert fit(X[27]) == fit.fitted[27]
    for ask in (lambda: fit(X[27] - 0.05), lambda: fit.invert(1.0)):
        with pytest.raises(cw.InputError, match="too sharply"):
            ask()


@pytest.mark.parametrize("loss", ["squares", "bisquare"])
def test_a_loop_has_two_values_at_one_x(loss):
    def lagging(x, a, k):
        return a * x - k * np.gradient(x)

    x = np.r_[X, X[-2::-1]]
    y = lagging(x, 3, 4) + np.r_[NOISE, NOISE[1:]]
    y[7] += 5 * (loss == "bisquare")
    fit = cw.fit(lagging, x, y, loss=loss)
    assert values(fit) == pytest.approx([3, 4], abs=0.03)
    np.testing.assert_allclose(fit.predict()["y"], lagging(x, *values(fit)))
    assert figure_of(fit).first.x.name.startswith("Fitted")
    with pytest.raises(cw.InputError, match="several values"):
        fit(X[5])


def test_a_second_predictor_with_a_value_that_occurs_once():
    def dosed(x, dose, a, k):
        return a * np.convolve(dose, np.exp(-k * (x - x[0])))[: len(x)] * (x[1] - x[0])

    dose = (np.arange(61) == 6) * 10.0
    table = {"x": X, "dose": dose, "y": dosed(X, dose, *TRUTH) + NOISE}
    fit = cw.fit(dosed, data=table, start=START)
    np.testing.assert_allclose(figure_of(fit).first.layers[-1].x, fit.fitted)
    with pytest.raises(cw.InputError, match="several predictors"):
        fit(x=2.01, dose=0)


@each_function
def test_the_plot_draws_the_fitted_curve(function):
    fit = cw.fit(function, X, function(X, *TRUTH) + NOISE, start=START)
    [curve] = [layer for layer in figure_of(fit).first.layers if isinstance(layer, Curve)]
    np.testing.assert_allclose(curve.y, np.interp(curve.x, X, fit.fitted), atol=1e-9)


def test_a_gap_in_x_is_refused_only_where_it_would_shift_other_rows():
    x = np.where(np.arange(61) == 20, np.nan, X)
    with pytest.raises(cw.InputError, match="missing in row 21"):
        cw.fit(summed, x, summed(X, *TRUTH), start=START)
    assert values(cw.fit(from_first, x, from_first(X, *TRUTH), start=START)) == pytest.approx(TRUTH)


def test_a_closure_that_changes_leaves_the_fit_as_it_was():
    unit = [1.0]
    y = from_first(X, *TRUTH) + NOISE
    fit = cw.fit(lambda x, a, k: float(a) * np.exp(-k * unit[0] * x), X, y)
    unit[0] = 2.0
    np.testing.assert_allclose(fit.fitted, fit.params["a"] * np.exp(-fit.params["k"] * X))
    assert "no longer gives" in repr(fit)
    for ask in (
        fit.intervals,
        fit.predict,
        fit.diagnostics,
        lambda: fit.derive("1/k"),
        lambda: fit(2),
    ):
        with pytest.raises(cw.InputError, match="no longer gives"):
            ask()
    unit[0] = 1.0
    assert np.ptp(fit.intervals()["k"]) == pytest.approx(4 * fit.stderr["k"], rel=0.02)


def test_no_cache_keeps_the_rows_of_a_fit_that_is_gone():
    fit = cw.fit(from_first, X, from_first(X, *TRUTH) + NOISE, start=START)
    rows = weakref.ref(fit._estimate.problem.model.all_rows)
    del fit
    gc.collect()
    assert rows() is None


def through_a_slice(x, a, b):
    y = a * x + b
    y[:][x > 11] = 0
    return y


def through_a_name(x, a, b):
    y = same = a * x + b
    same += 5 * ((x > 100) & (x < 100.5))
    return y


def through_ravel(x, a, b):
    y = a * x + b
    y.ravel()[x < -3] = 1
    return y


@pytest.mark.parametrize(
    ("function", "is_traced"),
    [
        (lambda x, a, b: a * x + b * ((x > 2) + (x > 11)), True),
        (lambda x, a, b: a * x + b * (1 * (x > 2) + (x > 11)), True),
        (lambda x, a, b: a * x + b * ((x > 2) * (x < 200) + (x > 11)), True),
        (lambda x, a, b: a * x + b * (np.where(x > 3, x > 2, False) + (x > 11)), False),
        (through_a_slice, False),
        (through_a_name, False),
        (through_ravel, False),
    ],
)
def test_a_trace_agrees_with_its_function_beyond_the_data(function, is_traced):
    fit, places = cw.fit(function, X, function(X, 2, 3) + NOISE), np.array([-5, 5, 12, 100.2])
    np.testing.assert_allclose(fit(places), function(places, *values(fit)))
    assert ("not_traced" not in [note.code for note in fit.notes]) == is_traced


@reference.needed
def test_the_reported_reconvolution():
    right = reference.index("reported", None)[0]["right"]
    table = reference.columns(reference.DATA / "reported" / "irf-reconvolution.csv")
    t, irf = table["x"], table["irf"]

    def decay(t, a1, t1, a2, t2, sh, bg):
        moved = np.interp(t - sh, t, irf, left=0, right=0) / irf.sum()
        return np.convolve(moved, a1 * np.exp(-t / t1) + a2 * np.exp(-t / t2))[: len(t)] + bg

    fit = cw.fit(decay, t, table["y"], sigma=table["sigma"])
    assert fit.params == pytest.approx(right["params"], rel=1e-5)
    assert list(fit.predict([3, 5])["y"]) == pytest.approx(right["curve_at_3_and_5"], rel=1e-6)
    [curve] = [layer for layer in figure_of(fit).first.layers if isinstance(layer, Curve)]
    assert curve.y.max() == pytest.approx(right["curve_max"], rel=1e-5)
    counted = cw.fit(decay, t, table["y"], loss="poisson")
    found = counted.params | {"deviance": counted.objective}
    assert found == pytest.approx(right["poisson"], rel=1e-5)
