"""Python functions as models, against the same formula typed, and against SciPy."""

import functools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special

import curvewright as cw
from curvewright.engine import compiler
from curvewright.formula.evaluate import evaluate
from curvewright.formula.functions import FUNCTIONS
from curvewright.formula.parser import parse_formula
from curvewright.problem.pose import specify
from curvewright.problem.source import Source
from tests import reference

X = np.linspace(0.1, 5, 40)
NOISE = np.random.default_rng(4).normal(0, 0.02, 40)
Y = 3 * np.exp(-0.9 * X) + 0.5 + NOISE
DECAY = "a*exp(-b*x) + c"


def decay(x, a, b, c):
    return a * np.exp(-b * x) + c


def looped(x, a, b, c):
    return np.array([a * math.exp(-b * t) + c for t in x])


def codes(fit):
    return [note.code for note in fit.notes]


def values(mapping):
    return np.array(list(mapping.values()))


def assert_as_scipy(fit, function, x, y, rtol=1e-5):
    popt, pcov = optimize.curve_fit(function, x, y, values(fit.params) * 1.001, ftol=1e-14)
    np.testing.assert_allclose(values(fit.params), popt, rtol=rtol)
    np.testing.assert_allclose(values(fit.stderr), np.sqrt(pcov.diagonal()), rtol=1e-3)
    np.testing.assert_allclose(fit.fitted, function(x, *values(fit.params)), atol=1e-10)


def masked(x, a, b):
    y = np.zeros_like(x)
    y[x < 2] = a * x[x < 2]
    y[~(x < 2)] = b
    return y


def accumulated(x, a, b):
    total = np.zeros(len(x))
    for k, height in enumerate((a, b), 1):
        total += height * np.sin(k * x)
    return total


TRACEABLE = {
    "where": lambda x, a, b: np.where((x > 1) & (x < 4), a * x, b),
    "clip": lambda x, a, b: a * np.clip(x, 1, None) + b,
    "polyval": lambda x, a, b: np.polyval([a, 0.3, b], x),
    "piecewise": lambda x, a, b: np.piecewise(x, [x < 2], [lambda t: a * t, b]),
    "asarray": lambda x, a, b: a * np.exp(-np.asarray(x) / b),
    "ones": lambda x, a, b: a * np.ones_like(x) + b * np.ones(x.shape) * x,
    "special": lambda x, a, b: special.erf(x / a) + special.expit(b * x) + special.ndtr(x - a),
    "sinc": lambda x, a, b: a * np.sinc(x / b),
    "remainder": lambda x, a, b: a * (x % 1.7) + abs(b) ** x // 1000 + b,
    "masked": masked,
    "accumulated": accumulated,
}


@pytest.mark.parametrize("name", TRACEABLE)
def test_traced_as_scipy_fits_and_saves(name, tmp_path):
    function = TRACEABLE[name]
    y = function(X, 1.5, 0.8) + NOISE
    fit = cw.fit(function, X, y)
    assert "not_traced" not in codes(fit)
    np.testing.assert_allclose(values(fit.params), [1.5, 0.8], rtol=0.1)
    assert_as_scipy(fit, function, X, y)
    fit.save(tmp_path / "fit.json")
    for again in (cw.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert again.to_dict() == fit.to_dict()
        assert np.array_equal(again(X + 0.01), fit(X + 0.01))
        assert again.intervals() == fit.intervals()


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=FUNCTIONS)
def test_every_ufunc_of_the_table_is_traced(row):
    spellings = (row.name, *row.aliases)
    found = [getattr(home, name, None) for home in (np, special) for name in spellings]
    for ufunc in (each for each in found if isinstance(each, np.ufunc)):
        model = specify(lambda x, a, *, u=ufunc: u(*[a * x] * u.nin), Source(X / 9, Y, None)).model
        assert model.expression.op == row.name


class Decay:
    def __call__(self, t, a, b, c):
        return decay(t, a, b, c)

    def method(self, t, a, b, c, label="text", *, scale=1.0):
        return scale * decay(t, a, b, c)


@pytest.mark.parametrize(
    ("function", "start"),
    [
        (decay, None),
        (Decay(), None),
        (Decay().method, {"b": 1}),
        (lambda x, *p: decay(x, *p), [1, 1, 1]),
        (lambda x, a, b, c=7.0: decay(x, a, b, c), None),
        (lambda x, a, b, c, k=1.0: decay(k * x, a, b, c), [1, 1, 1]),
        (lambda x, **p: decay(x, **p), {"a": 1, "b": 1, "c": 1}),
        (lambda t, y, x, pi: pi + np.exp(-x * t) * y, None),
        (functools.partial(lambda x, a, b, c, k: decay(k * x, a, b, c), k=1), None),
    ],
)
def test_kinds_of_callable(function, start):
    fit, typed = cw.fit(function, X, Y, start=start), cw.fit(DECAY, X, Y)
    assert not fit.notes
    np.testing.assert_allclose(values(fit.params), values(typed.params), rtol=1e-9)
    np.testing.assert_allclose(fit.covariance, typed.covariance, rtol=1e-7)


@pytest.mark.parametrize("opaque", [False, True])
@pytest.mark.parametrize("layout", ["rows", "tuple", "columns"])
def test_several_predictors(layout, opaque):
    def plane(x, a, b):
        u, v = (x[:, 0], x[:, 1]) if layout == "columns" else x
        return (float(a) if opaque else a) * u + np.exp(b * v)

    x = {"rows": np.array([X, X % 1]), "tuple": (X, X % 1), "columns": np.c_[X, X % 1]}[layout]
    y = plane(x, 2, -1) + NOISE
    fit = cw.fit(plane, x, y)
    assert ("not_traced" in codes(fit)) == opaque
    assert_as_scipy(fit, plane, x, y)
    np.testing.assert_allclose(fit(x), fit.fitted)


def test_arguments_name_columns():
    table = pd.DataFrame({"t": X, "dose": X % 1, "level": Y + 2 * (X % 1)})
    table.loc[3, "dose"] = np.nan
    fit = cw.fit(lambda t, a, b, dose, c, d: decay(t, a, b, c) + d * dose, data=table, y="level")
    typed = cw.fit("level = a*exp(-b*t) + c + d*dose", data=table)
    assert fit.params == pytest.approx(typed.params, rel=1e-9)
    assert fit.dropped == 1


def test_captured_array_is_a_column():
    background = np.cos(X)
    y = Y + 2 * background
    y[5] = np.nan
    fit = cw.fit(lambda x, a, b, c, d: decay(x, a, b, c) + d * background, X, y)
    assert fit.params == pytest.approx(cw.fit(DECAY + " + d*cos(x)", X, y).params, rel=1e-9)
    assert fit(x=1, background=0) == pytest.approx(decay(1, *values(fit.params)[:3]))


def test_changed_number_gives_new_fit_without_compiling(monkeypatch):
    loads, load = [], compiler._load
    monkeypatch.setattr(compiler, "_load", lambda *args: loads.append(1) or load(*args))

    def shifted(x, a, b, c):
        return decay(x - shift, a, b, c)

    base, compiled = cw.fit(DECAY, X, Y).params, []
    for shift in (0.11, 0.23, 0.37, 0.41):
        fit = cw.fit(shifted, X, Y)
        assert fit.params["a"] == pytest.approx(base["a"] * math.exp(-base["b"] * shift))
        assert f"x - {shift}" in fit.equation
        compiled.append(len(loads))
    assert len(set(compiled)) == 1


def branching(x, a, b, c):
    if a > 2:
        return decay(x, a, b, c)
    return a * x


def swallowing(x, a, b, c):
    try:
        extra = 0.1 if a > 2 else 0.0
    except Exception:
        extra = 0.0
    return decay(x, a, b, c) + extra


def type_testing(x, a, b, c):
    return decay(x, a, b, c) + (0.1 if isinstance(a, float) and a > 2 else 0)


def in_place(x, a, b, c):
    other = x
    x -= 0.5
    return decay(other, a, b, c)


def centred(x, a, b, c):
    x = np.asarray(x)
    return decay(x - x.min(), a, b, c)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (branching, "(if a > 2:)"),
        (swallowing, "(extra = 0.1 if a > 2 else 0.0)"),
        (looped, "loops over the rows"),
        (type_testing, "other values"),
        (in_place, "other values"),
        (centred, "(x = np.asarray(x))"),
    ],
)
@pytest.mark.parametrize("start", [None, [2.5, 1, 1]])
def test_what_cannot_be_traced_still_fits(function, words, start):
    fit = cw.fit(function, X, Y, start=start)
    assert codes(fit) == ["not_traced"]
    assert words in fit.notes[0]
    assert fit.sse == pytest.approx(cw.fit(DECAY, X, Y).sse, rel=1e-10)
    assert_as_scipy(fit, lambda x, *p: function(x.copy(), *p), X, Y)


def test_stand_in_kept_by_a_cache_acts_as_numbers():
    cache = {}

    def cached(x, a, b):
        return a * cache.setdefault("shape", np.exp(-x)) + b

    typed = cw.fit("a*exp(-x) + b", X, Y)
    for _ in range(2):
        assert cw.fit(cached, X, Y).params == pytest.approx(typed.params)


def solved(x, a, b, c):
    """Refuses rows that are out of order."""
    return integrate.odeint(lambda y, _: b * (c - y), a + c, np.r_[0, x], rtol=1e-11)[1:, 0]


def test_questions_to_an_opaque_fit():
    fit, typed = cw.fit(looped, X, Y), cw.fit(DECAY, X, Y)
    assert "looped(x, a, b, c)" in repr(fit)
    assert pickle.loads(pickle.dumps(fit))(2.0) == fit(2.0) == pytest.approx(typed(2.0))
    for ask in (
        lambda f: f.predict([1, 9], "prediction")["upper"],
        lambda f: f.invert(1.5)["lower"],
        lambda f: values(f.intervals()),
        lambda f: values(f.intervals("bootstrap", 50)),
        lambda f: f.derive("ln(2)/b").upper,
        lambda f: f.test(b=0.91).pvalue,
        lambda f: f.test(a=3, b=0.9, c=0.5).pvalue,
        lambda f: f.diagnostics()["cooks"],
        lambda f: cw.compare(cw.fit("a*exp(-b*x)", X, Y), f)["f"],
    ):
        np.testing.assert_allclose(ask(fit), ask(typed), rtol=1e-4)


def test_rows_that_depend_on_each_other():
    fit, typed = cw.fit(solved, X, Y, start=[2, 1, 1]), cw.fit(DECAY, X, Y)
    assert fit.params == pytest.approx(typed.params, rel=1e-5)
    assert fit.stderr == pytest.approx(typed.stderr, rel=1e-3)
    assert fit.derive("1/b").upper == pytest.approx(typed.derive("1/b").upper, rel=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"fixed": {"c": 0.5}},
        {"bounds": {"b": (0, 0.7)}},
        {"weights": "1/y^2", "start": {"b": 1}},
        {"sigma": 0.02, "where": "x < 0.9"},
    ],
)
def test_options_of_an_opaque_fit(options):
    fit, typed = (cw.fit(model, X, Y, **options) for model in (looped, DECAY))
    assert fit.params == pytest.approx(typed.params, rel=1e-6)
    assert fit.stderr == pytest.approx(typed.stderr, rel=1e-5, nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
def test_blind_search_in_any_units(seed):
    def peak(x, a, centre, width, c):
        return float(a) * np.exp(-(((x - centre) / width) ** 2)) + c

    unit, height = 10 ** np.random.default_rng(seed).uniform(-6, 6, 2)
    x, y = (X + 500) * unit, (peak(X, 2, 3.3, 0.4, 1) + NOISE) * height
    fit, typed = cw.fit(peak, x, y), cw.fit("a*exp(-((x - centre)/width)^2) + c", x, y)
    np.testing.assert_allclose(values(fit.params), values(typed.params), rtol=1e-6)
    np.testing.assert_allclose(values(fit.stderr), values(typed.stderr), rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "withheld"),
    [
        (lambda x, a, b, c: float(a) * b * x + c, "ab"),
        (lambda x, a, b, c: a * x + c, "b"),
        (lambda x, a, b, c: np.exp(-a * x) * c, "b"),
    ],
)
def test_undetermined_parameters_have_no_error(function, withheld):
    fit = cw.fit(function, X, Y)
    assert "".join(name for name, error in fit.stderr.items() if math.isnan(error)) == withheld
    assert fit.converged


def test_refusals(tmp_path):
    fit = cw.fit(looped, X, Y, start=[3, 1, 1])
    for ask in (fit.steps, lambda: fit.save(tmp_path / "fit.json")):
        with pytest.raises(cw.InputError, match=r"could not be traced.*test_functions.py"):
            ask()
    for function, words in (
        (lambda x, *p: p[0] * x, "Give a start"),
        (lambda x, a: a * x[1:], r"\(40,\).*\(39,\)"),
        (lambda x, a: None, "must return real numbers"),
        (lambda x, a: float(a) * np.log(x - 1 + 0 * a), "row 1"),
    ):
        with pytest.raises(cw.InputError, match=words):
            cw.fit(function, X, Y)


@pytest.mark.parametrize("start", [None, [1]])
def test_the_functions_own_exception_comes_out(start):
    def broken(x, a):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        cw.fit(broken, X, Y, start=start)


@pytest.mark.parametrize("kind", [LookupError, KeyboardInterrupt])
def test_an_exception_passes_through_the_native_loop(kind):
    def fussy(x, a, b, c):
        if a > 2:
            raise kind
        return decay(x, a, b, c)

    with pytest.raises(kind):
        cw.fit(fussy, X, Y, start=[1, 1, 1])


def in_single_precision(x, a, b, c):
    return decay(x, a, b, c).astype(np.float32)


def roughly_solved(x, a, b, c):
    return integrate.solve_ivp(lambda _, y: b * (c - y), (0, 5), [a + c], t_eval=x, rtol=1e-6).y[0]


@pytest.mark.parametrize("function", [in_single_precision, roughly_solved])
def test_function_with_few_correct_digits(function):
    fit, typed = cw.fit(function, X, Y, start=[2, 1, 1]), cw.fit(DECAY, X, Y)
    assert codes(fit) == ["not_traced"]
    assert fit.params == pytest.approx(typed.params, rel=1e-4)
    assert fit.stderr == pytest.approx(typed.stderr, rel=1e-2)


def test_jump_in_an_opaque_function_has_no_error():
    fit = cw.fit(np.vectorize(lambda x, a, c: a if x > c else 0.0), X, 2.0 * (X > 3) + NOISE)
    assert np.array_equal(fit.fitted > 1, X > 3)
    assert math.isnan(fit.stderr["c"])
    assert fit.stderr["a"] == pytest.approx(fit.residual_sd / math.sqrt(sum(X > 3)))


@pytest.mark.parametrize(
    "case", [c for c in reference.nist_nonlinear() if len(c.data) == 2], ids=str
)
def test_opaque_fit_reaches_certified_values(case):
    expression = parse_formula(case.formula).expression

    def function(x, **parameters):
        return evaluate(expression, {"x": x} | {n: float(v) for n, v in parameters.items()})

    fit = cw.fit(function, data=case.data, start=case.starts[0])
    assert "not_traced" in codes(fit)
    assert reference.digits(fit.params, case.params, 11) > 5
    # Residuals that are themselves near rounding leave the errors few digits.
    assert reference.digits(fit.stderr, case.stderr, 11) > (2 if case.sse_abs_tol else 4)


@pytest.mark.parametrize("summed", [False, True])
def test_long_series_is_sampled_only_if_its_rows_stand_alone(summed):
    def function(x, a, b):
        curve = float(a) * np.exp(-b * x)
        return np.cumsum(curve) if summed else curve

    x = np.linspace(0, 5, 9_000)
    fit = cw.fit(function, x, function(x, 3, 0.9) + np.resize(NOISE, 9_000))
    assert fit.params == pytest.approx({"a": 3, "b": 0.9}, rel=0.01)
