import lmfit
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import least_squares

import curvewright as cw
from tests import reference
from tests.infer.samples import DECAY, NOISE, WEIGHTS, X, Y, codes, decay, doubtful_fit, published


def ends(fit, *arguments, **options):
    return np.array(list(fit.intervals(*arguments, **options).values()))


@reference.needed
def test_published_profile_of_dnase():
    fit = cw.fit(
        "density = Asym/(1 + exp((xmid - log(conc))/scal))",
        data={name: column[:16] for name, column in published("DNase").items()},
        weights=np.repeat(np.arange(8, 0, -1), 2),
    )
    expected = [(2.14936, 2.5724), (1.28535, 1.6966), (0.97526, 1.1068)]
    assert_allclose(ends(fit), expected, atol=1e-4)  # R reads its ends from a spline


def test_profile_agrees_with_lmfit():
    minimizer = lmfit.Minimizer(
        lambda p: decay(X, **p.valuesdict()) - Y, lmfit.create_params(a=5, b=0.4, c=1)
    )
    theirs = lmfit.conf_interval(minimizer, minimizer.leastsq(), sigmas=[0.95])
    expected = [(low[1], high[1]) for low, _, high in theirs.values()]
    assert_allclose(ends(cw.fit(DECAY, X, Y)), expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "roots"),
    [
        ({}, lambda fit: 1),
        ({"sigma": 0.3}, lambda fit: 1 / 0.3),
        ({"weights": WEIGHTS}, lambda fit: WEIGHTS**0.5),
        ({"weights": "1/y^2"}, lambda fit: 1 / fit.fitted),
        ({"bounds": {"c": (0.97, 9)}}, lambda fit: 1),
        ({"bounds": {"c": (1.05, 9)}}, lambda fit: 1),
    ],
)
def test_scipy_finds_the_critical_sum_of_squares_at_each_end(options, roots):
    fit = cw.fit(DECAY, X, Y, **options)
    theta, floor = list(fit.params.values()), options.get("bounds", {"c": [-np.inf]})["c"][0]
    rise = stats.f.isf(0.05, 1, fit.dof) * fit.residual_sd**2
    rise = stats.chi2.isf(0.05, 1) if "sigma" in options else rise

    def residuals(rest, j, end):
        return (decay(X, *np.insert(rest, j, end)) - Y) * roots(fit)

    for (j, _), end in np.ndenumerate(ends(fit)):
        limits = np.delete([-np.inf, -np.inf, floor], j), np.inf
        best = least_squares(
            residuals, np.delete(theta, j), bounds=limits, args=(j, end), ftol=1e-14, gtol=1e-14
        )
        found = 2 * best.cost - fit.sse
        assert found < rise if end == floor else found == pytest.approx(rise, rel=1e-5)


@pytest.mark.parametrize("method", ["profile", "wald"])
def test_linear_intervals_equal_statsmodels(method):
    theirs = sm.WLS(Y, np.vander(X, 3, increasing=True), WEIGHTS).fit().conf_int(0.2)
    assert_allclose(ends(cw.fit("parabola", X, Y, weights=WEIGHTS), method, level=0.8), theirs)


@pytest.mark.parametrize(
    ("model", "x", "options"),
    [
        (DECAY, X, {}),
        (DECAY, X, {"sigma": 0.1}),
        (DECAY, X, {"weights": "1/y^2"}),
        (DECAY, X, {"fixed": {"c": 1}}),
        (DECAY, X, {"bounds": {"b": (0, 9)}}),
        (DECAY, X, {"counts": np.arange(16) % 3 + 1}),
        ("poly5", X + 2000, {}),
        ("power", X, {"method": "linearized"}),
    ],
)
def test_bootstrap_is_near_the_profile(model, x, options):
    fit = cw.fit(model, x, Y, **options)
    profile = ends(fit)
    assert (abs(ends(fit, "bootstrap", 8000) - profile) <= 0.1 * np.diff(profile)).all()


def test_bootstrap_follows_its_seed_and_keeps_to_bounds():
    fit = cw.fit(DECAY, X, Y, bounds={"c": (0.97, None)})
    assert fit.intervals("bootstrap") == fit.intervals("bootstrap")
    assert fit.intervals("bootstrap") != fit.intervals("bootstrap", seed=1)
    assert fit.intervals("bootstrap")["c"][0] == 0.97


def test_profile_and_derive_do_not_depend_on_the_spelling():
    rate, other = cw.fit(DECAY, X, Y), cw.fit("(top - c)*2^(-x/half) + c", X, Y)
    assert_allclose(np.log(2) / ends(rate)[1, ::-1], other.intervals()["half"], rtol=1e-6)
    for name, formula in ("half", "ln(2)/b"), ("top", "a + c"):
        expected = other.params[name], other.stderr[name], *other.intervals()[name]
        assert_allclose(list(rate.derive(formula)), expected, rtol=1e-6)


@pytest.mark.parametrize("noise", [0.3, 3, 8])
def test_a_ratio_has_fiellers_interval(noise):
    fit = cw.fit("line", X, 4 + 2 * X + noise * NOISE)
    (a, b), spread = fit.params.values(), fit.covariance * stats.t.isf(0.025, fit.dof) ** 2
    roots = np.roots([b * b - spread[1, 1], 2 * (spread[0, 1] - a * b), a * a - spread[0, 0]])
    assert_allclose(list(fit.derive("a/b"))[2:], np.sort(roots), rtol=1e-6)


def test_derive_on_calendar_years_equals_the_band():
    fit = cw.fit("poly2", X + 2000, Y)
    value, _, lower, upper = fit.derive("a0 + a1*2004 + a2*2004^2")
    band = fit.predict(2004)
    assert_allclose([[value], [lower], [upper]], [band[n] for n in ("y", "lower", "upper")], 1e-7)


def test_derive_keeps_to_the_values_that_a_function_can_take():
    fit = cw.fit(DECAY, X, Y)
    low, high = np.array(fit.intervals()["c"]) - 0.99
    assert low < 0 < fit.params["c"] - 0.99
    square, reciprocal = fit.derive("(c - 0.99)^2"), fit.derive("1/(c - 0.99)")
    assert 0 <= square.lower < 1e-12
    assert square.upper == pytest.approx(max(-low, high) ** 2, rel=1e-5)
    assert_allclose(reciprocal.branches, [(-np.inf, 1 / low), (1 / high, np.inf)], rtol=1e-5)
    assert list(fit.derive("3")) == [3, 0, 3, 3]


def test_a_width_does_not_cross_into_its_mirror_image():
    peak = np.exp(-(((X - 5.2) / 0.9) ** 2)) + 0.3 * NOISE
    fit = cw.fit("a*exp(-((x - m)/s)^2)", X, peak)
    lower, upper = fit.intervals()["s"]
    assert 0 <= lower < fit.params["s"] / 2 and fit.params["s"] < upper < 3


def test_a_rate_passes_through_the_straight_line_at_zero():
    fit = cw.fit(DECAY, X, decay(X, 5, 0.1, 1) + 0.5 * NOISE)
    lower, upper = fit.intervals()["b"]
    assert lower < -0.01 and fit.params["b"] > 0
    assert_allclose([fit.test(b=end).pvalue for end in (lower, upper)], 0.05, rtol=1e-4)


def noisy(curve, seed):
    x = np.linspace(0.3, 10, 14)
    return x, curve(x) + 0.5 * np.random.default_rng(seed).standard_normal(14)


def test_an_interval_holds_what_the_other_profiles_found():
    """With much noise, a decay has a second valley at slower rates."""
    for seed in range(40):
        x, y = noisy(lambda x: decay(x, 3, 0.4, 1), seed)
        fit = doubtful_fit(DECAY, x, y)
        found = fit.intervals()
        if 0 < found["b"][0] < fit.params["b"]:
            rate = found["b"][0] + 0.1 * (fit.params["b"] - found["b"][0])
            height = cw.fit(DECAY, x, y, fixed={"b": rate}).params["a"]
            assert height < min(found["a"][1], fit.derive("2*a").upper / 2)


def test_a_plateau_that_runs_off_is_not_fitted_to_rounding_error():
    for seed in 2, 14, 30:  # data that leave the lower plateau free
        x, y = noisy(lambda x: 1 + 3 / (1 + (x / 4) ** 3), seed)
        fit = doubtful_fit("a + (d - a)/(1 + (x/c)^h)", x, y)
        assert fit.converged and not codes(fit.intervals())


def test_a_nearly_straight_decay_has_no_bound_on_its_height():
    x = np.linspace(0, 10, 16)
    straight = cw.fit("parabola", x, NOISE).residuals + 20 - x + 1e-4 * x**2
    fit = cw.fit(DECAY, x, straight)
    assert fit.intervals()["a"][1] == fit.derive("2*a").upper == np.inf


def test_a_jump_lies_between_two_points():
    fit = cw.fit("a + b*(x > k)", X, 1 + 2 * (X > 5) + 0.1 * NOISE)
    assert_allclose(fit.intervals()["k"], X[[7, 8]], rtol=1e-6)
    assert_allclose(list(fit.derive("2*k"))[2:], 2 * X[[7, 8]], rtol=1e-5)
    assert codes(fit.intervals("wald")) == {"no_interval"}


def test_the_ends_for_a_kink_are_where_the_test_turns():
    fit = cw.fit("a + b*max(x - k, 0)", X, 1 + np.maximum(X - 5.9, 0) + 0.4 * NOISE)
    assert_allclose([fit.test(k=end).pvalue for end in fit.intervals()["k"]], 0.05, rtol=1e-4)


def test_undetermined_parameters_are_unbounded_but_their_product_is_not():
    fit, plain = cw.fit("a*k*exp(-b*x) + c", X, Y), cw.fit(DECAY, X, Y)
    assert_allclose(ends(fit), [*[(-np.inf, np.inf)] * 2, *ends(plain)[1:]], rtol=1e-5)
    assert_allclose(list(fit.derive("a*k")), list(plain.derive("a")), rtol=1e-5)
    assert np.isnan(fit.derive("a").stderr) and codes(fit.derive("a")) == {"no_stderr"}


def test_a_fit_that_runs_off_is_bounded_on_one_side():
    fit = doubtful_fit("a*x/(b + x)", X, X + 0.005 * X**2 + 0.3 * NOISE, bounds={"b": (0, None)})
    lower, upper = fit.intervals()["b"]
    held = cw.fit("a*x/(b + x)", X, fit.fitted + fit.residuals, fixed={"b": lower})
    assert held.sse / fit.sse - 1 == pytest.approx(stats.f.isf(0.05, 1, 14) / 14, rel=1e-4)
    assert upper == np.inf
    assert np.isnan(ends(fit, "wald")).all() and codes(fit.intervals("wald")) == {"not_converged"}


def test_overflow_is_not_taken_for_a_bound():
    assert doubtful_fit(DECAY, X, NOISE).intervals()["b"] == (-np.inf, np.inf)


@pytest.mark.parametrize("method", ["profile", "wald", "bootstrap"])
def test_fits_with_nothing_to_vary(method):
    assert_allclose(ends(cw.fit(DECAY, X, decay(X, 5, 0.4, 1)), method).T, [[5, 0.4, 1]] * 2)
    assert cw.fit("a*x", X, Y, fixed={"a": 2}).intervals(method) == {"a": (2, 2)}
    assert cw.fit("2*x", X, Y).intervals(method) == {}
    withheld = cw.fit("line", [1, 2], [1, 3]).intervals(method)
    assert np.isnan(withheld["a"]).all() and codes(withheld) == {"no_dof"}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.intervals("jackknife"), "profile, wald and bootstrap"),
        (lambda fit: fit.intervals("bootstrap", 10), "from 40"),
        (lambda fit: fit.intervals("bootstrap", seed=-1), "seed"),
        (lambda fit: fit.derive("1/k"), "k is no parameter. The parameters are a, b and c"),
        (lambda fit: fit.derive("ln(-a)"), "no finite value"),
        (lambda fit: fit.derive(len), "as text"),
    ],
)
def test_bad_input(ask, message):
    with pytest.raises(cw.InputError, match=message):
        ask(cw.fit(DECAY, X, Y))
