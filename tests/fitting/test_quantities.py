"""Quantities give the fit that their plain numbers give, once converted by hand."""

import pickle
import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import pint
import pytest
import xarray as xr
from scipy import optimize

import curvewright as cw

pytestmark = pytest.mark.filterwarnings("error::pint.UnitStrippedWarning")

Q = pint.UnitRegistry().Quantity
MODEL = "a*exp(-x/tau) + c"
X = np.linspace(0, 10, 20)
YS = 3 * np.exp(-X / [[2], [3], [4]]) + 1 + 0.05 * np.random.default_rng(2).normal(size=(3, 20))
Y, SD = YS[0], np.linspace(0.04, 0.06, 20)
T, V, MV = Q(X, "s"), Q(Y, "V"), Q(1000 * SD, "mV")
PLAIN = cw.fit(MODEL, X, Y, sigma=SD)


def decay(x, a, tau, c):
    return a * np.exp(-x / tau) + c


def assert_same(fit, expected):
    assert fit.params == pytest.approx(expected.params, rel=1e-6)
    assert fit.stderr == pytest.approx(expected.stderr, rel=1e-6)


def mixed(values, unit, other):
    return [Q(value, unit).to(other if row % 2 else unit) for row, value in enumerate(values)]


@pytest.mark.parametrize(
    "container",
    [
        lambda quantity: quantity,
        list,
        lambda quantity: pd.Series(np.fromiter(quantity, object)),
        xr.DataArray,
        lambda quantity: Q(da.from_array(quantity.magnitude), quantity.units),
    ],
)
@pytest.mark.parametrize("model", [MODEL, decay])
def test_sigma_is_converted_to_the_unit_of_y(container, model):
    t, v, mv = map(container, (T, V, MV))
    assert_same(cw.fit(model, t, v, sigma=mv), PLAIN)
    assert_same(cw.fit(model, data={"x": t, "y": v, "sd": mv}, sigma="sd"), PLAIN)


def test_one_sigma_for_all_rows():
    expected = cw.fit(MODEL, X, Y, sigma=0.05)
    assert_same(cw.fit(MODEL, T, V, sigma=Q(50, "mV")), expected)
    assert_same(cw.fit(MODEL, T, V, sigma=0.05), expected)


def test_a_list_of_several_units_takes_the_first():
    fit = cw.fit(MODEL, mixed(X, "s", "min"), mixed(Y, "V", "mV"), sigma=mixed(SD, "V", "kV"))
    assert_same(fit, PLAIN)
    assert "y (volt) and x (second)" in str(fit)


@pytest.mark.parametrize("unit", ["degC", "K", "degF"])
@pytest.mark.parametrize("other", ["degC", "delta_degC", "K", "mK", "degF", "delta_degF"])
def test_a_deviation_in_temperature_is_a_difference(unit, other):
    kelvins = {"mK": 1e-3, "degF": 5 / 9, "delta_degF": 5 / 9}
    sd = Q(SD * kelvins.get(unit, 1) / kelvins.get(other, 1), other)
    assert_same(cw.fit(MODEL, X, Q(Y, unit), sigma=sd), PLAIN)
    both = cw.fit(MODEL, Q(X, unit), Y, sigma=SD, sigma_x=sd)
    assert_same(both, cw.fit(MODEL, X, Y, sigma=SD, sigma_x=SD))


def test_a_temperature_itself_keeps_its_offset():
    fit = cw.fit(MODEL, Q(X, "degC"), Q(Y, "degC"), sigma=SD)
    assert fit(Q(275.15, "K")) == pytest.approx(PLAIN(2))
    assert fit.invert(Q(35.6, "degF"), sigma=Q(0.05, "K"))["upper"] == pytest.approx(
        PLAIN.invert(2, sigma=0.05)["upper"]
    )


@pytest.mark.parametrize("reopened", ["no", "saved", "pickled"])
def test_questions_are_converted(reopened, tmp_path):
    fit = cw.fit(MODEL, T, V, sigma=MV)
    fit.save(path := tmp_path / "fit.json")
    fit = {"no": fit, "saved": cw.load(path), "pickled": pickle.loads(pickle.dumps(fit))}[reopened]
    at = Q([1500.0, 3000.0], "ms")
    for given in (at, list(at), {"x": at}):
        assert fit(given) == pytest.approx(PLAIN([1.5, 3]))
    assert fit(x=at[0]) == pytest.approx(PLAIN(1.5))
    band = fit.predict(at, "prediction", sigma=Q(50, "mV"))
    assert band["upper"] == pytest.approx(
        PLAIN.predict([1.5, 3], "prediction", sigma=0.05)["upper"]
    )
    assert band.units["upper"] == "volt"
    found = fit.invert(Q(4500, "mV"), within=(Q(-1, "min"), None), sigma=Q(50, "mV"))
    expected = PLAIN.invert(4.5, within=(-60, None), sigma=0.05)
    assert [*found["x"], *found["lower"]] == pytest.approx([*expected["x"], *expected["lower"]])
    with pytest.raises(cw.InputError, match="in millisecond, but was in second"):
        fit(cw.Table({"x": at}))


def test_new_weights_are_counted_as_the_fits_were():
    fit, plain = cw.fit(MODEL, T, V, weights=MV**-2), cw.fit(MODEL, X, Y, weights=SD**-2)
    assert_same(fit, plain)
    assert fit.predict(2, "prediction", weights=Q(400, "V**-2"))["upper"] == pytest.approx(
        plain.predict(2, "prediction", weights=400)["upper"]
    )


def test_each_predictor_of_a_function_has_its_own_unit():
    def plane(x, a, b):
        return a * x[0] + b * x[1]

    plain = cw.fit(plane, (X, np.cos(X)), Y)
    fit = cw.fit(plane, (T, Q(np.cos(X), "m")), V)
    assert_same(fit, plain)
    assert fit([Q(2000, "ms"), Q(50, "cm")]) == pytest.approx(plain([2, 0.5]))
    stacked = cw.fit(plane, Q([X, np.cos(X)], "m"), V)
    assert stacked(Q([[200], [50]], "cm")) == pytest.approx(plain([[2], [0.5]]))


MANY = {
    "shared sigma": lambda: cw.fit_many(MODEL, T, Q(YS, "V"), sigma=MV),
    "own sigma": lambda: cw.fit_many(MODEL, T, Q(YS, "V"), sigma=MV * np.ones((3, 1))),
    "function": lambda: cw.fit_many(decay, T, Q(YS, "V"), sigma=MV),
    "lists": lambda: cw.fit_many(MODEL, T, mixed(YS, "V", "mV"), sigma=[MV, MV.to("V"), MV]),
    "lists of lists": lambda: cw.fit_many(MODEL, list(T), [[*Q(y, "V")] for y in YS], sigma=[*MV]),
    "columns": lambda: cw.fit_many(
        MODEL, data={"x": T, "y": Q(YS, "V"), "sd": MV * np.ones((3, 1))}, sigma="sd"
    ),
    "several y": lambda: cw.fit_many(
        MODEL, y=["u", "v"], data={"x": T, "u": V, "v": Q(1000 * YS[1], "mV")}, sigma=MV
    ),
    "groups": lambda: cw.fit_many(
        MODEL,
        data={"x": np.tile(T, 3), "y": Q(YS.ravel(), "V"), "sd": np.tile(MV, 3)},
        by=np.repeat([0, 1, 2], 20),
        sigma="sd",
    ),
    "ragged": lambda: cw.fit_many(
        MODEL, [T, T.to("ms"), T[1:]], [V, Q(1000 * YS[1], "mV"), V[1:]], sigma=[MV, MV, MV[1:]]
    ),
    "dask": lambda: cw.fit_many(
        MODEL, T, Q(da.from_array(YS, (1, 20)), "V"), sigma=MV * np.ones((3, 1))
    ).compute(),
    "xarray": lambda: cw.fit_many(
        MODEL, T, xr.DataArray(Q(YS, "V")), dim="dim_1", sigma=xr.DataArray(MV, dims="dim_1")
    ),
}


@pytest.mark.parametrize("layout", MANY)
def test_batches(layout):
    fits, expected = MANY[layout](), cw.fit(MODEL, X, YS[1], sigma=SD)
    assert float(fits.stderr["tau"][1]) == pytest.approx(expected.stderr["tau"], rel=1e-3)
    assert float(fits.params["a"][1]) == pytest.approx(expected.params["a"], rel=1e-4)
    assert fits[1](Q(1500, "ms")) == pytest.approx(expected(1.5))


def test_a_shared_fit_and_errors_in_x():
    joint = cw.fit_many(MODEL, T, Q(YS, "V"), sigma=Q(50, "mV"), shared="c").joint
    plain = cw.fit_many(MODEL, X, YS, sigma=0.05, shared="c").joint
    assert_same(joint, plain)
    assert joint(x=Q(1500, "ms"), series=1) == pytest.approx(plain(x=1.5, series=1))
    fits = cw.fit_many(MODEL, T, YS, sigma=0.05, sigma_x=Q(np.full(YS.shape, 100), "ms"))
    assert_same(fits[1], cw.fit(MODEL, X, YS[1], sigma=0.05, sigma_x=0.1))


def test_discovery():
    best = cw.discover(T, V, sigma=MV, families="decay").best
    expected = cw.discover(X, Y, sigma=SD, families="decay").best
    assert_same(best, expected)
    assert best(Q(1500, "ms")) == pytest.approx(expected(1.5))


@pytest.mark.parametrize("is_matrix", [False, True])
def test_curve_fit(is_matrix):
    sigma = Q(np.diag(MV.magnitude**2), "mV**2") if is_matrix else MV
    _, expected = optimize.curve_fit(decay, X, Y, (3, 2, 1), SD, True)
    assert cw.curve_fit(decay, X, V, (3, 2, 1), sigma, True)[1] == pytest.approx(expected, 1e-4)


def test_what_needs_no_model():
    curve, plain = cw.interpolate(T, V), cw.interpolate(X, Y)
    assert curve(Q(1500, "ms")) == pytest.approx(plain(1.5))
    assert curve.integral(0, Q(0.1, "min")) == pytest.approx(plain.integral(0, 6))
    assert curve.invert(Q(3000, "mV"))["x"] == pytest.approx(plain.invert(3)["x"])
    assert cw.correlation_ratio(T, V, bins=Q([0, 4000, 10000], "ms")).eta == pytest.approx(
        cw.correlation_ratio(X, Y, bins=[0, 4, 10]).eta
    )


def test_a_masked_quantity():
    fit = cw.fit(MODEL, T, Q(np.ma.masked_array(Y, X > 9), "V"), sigma=MV)
    assert_same(fit, cw.fit(MODEL, X, Y, sigma=SD, where=X <= 9))


DATA = {"x": T, "y": V, "blank": MV, "angle": Q(X, "degree")}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cw.fit(MODEL, T, V, sigma=Q(1, "s")), "second, which cannot be converted to volt"),
        (lambda: cw.fit(MODEL, T, V, sigma=Q(5, "percent")), "cannot be converted to volt"),
        (lambda: cw.fit(MODEL, X, Y, sigma=MV), "sigma is in millivolt, but y has no unit"),
        (lambda: cw.fit(MODEL, X, V, sigma=MV, sigma_x=Q(1, "ms")), "x has no unit"),
        (lambda: cw.fit("ln(y) = a + b*x", T, V, sigma=MV), r"ln\(y\) has no unit"),
        (lambda: cw.fit(MODEL, [*T[:-1], Q(1, "m")], V), "cannot be converted to second"),
        (lambda: cw.fit(MODEL, T, V, start={"tau": Q(2000, "ms")}), "tau in start is in milli"),
        (lambda: cw.fit(MODEL, T, V, fixed={"c": Q(50, "percent")}), "parameters have no units"),
        (lambda: cw.fit(MODEL, T, V, bounds={"c": Q([0, 9], "mV")}), "parameters have no units"),
        (lambda: cw.fit_many(MODEL, T, YS, fixed={"c": Q([1, 2, 3], "mV")}), "have no units"),
        (lambda: cw.fit_many(MODEL, T, da.array(YS), fixed={"c": Q([1, 2, 3], "mV")}), "no units"),
        (lambda: cw.fit_many(MODEL, T, YS, sigma=MV * np.ones((3, 1))), "y has no unit"),
        (lambda: cw.curve_fit(decay, X, Y, sigma=MV), "ydata has no unit"),
        (lambda: cw.curve_fit(decay, X, V, [3, Q(2, "ms"), 1]), "p0 is in millisecond"),
        (lambda: cw.fit(f"y - blank = {MODEL}", data=DATA), "y is in volt and blank is in milli"),
        (lambda: cw.fit(f"{MODEL} + blank", data=DATA), "y is in volt and blank is in milli"),
        (lambda: cw.fit("a*sin(angle - p)", data=DATA), "angle is in degrees"),
        (lambda: cw.fit(MODEL, data=DATA, sigma="2*blank"), "blank, which is in millivolt"),
        (lambda: cw.fit(MODEL, data=cw.Table(DATA), sigma="blank"), "blank is in millivolt, but"),
        (lambda: PLAIN(Q(1, "ms")), "the fit's x has no unit"),
        (lambda: PLAIN.invert(Q(1, "mV"), sigma=1), "the fit's y has no unit"),
        (lambda: PLAIN.test(c=Q(1, "mV")), "parameters have no units"),
        (lambda: cw.interpolate(X, Y)(Q(1, "ms")), "x has no unit"),
    ],
)
def test_a_mismatch_is_refused(call, message):
    with pytest.raises(cw.InputError, match=message):
        call()


def test_a_parameter_takes_up_the_factor_between_two_units():
    plain = {name: column.magnitude for name, column in DATA.items()}
    for model in (f"{MODEL} + b*blank", f"y - blank/1000 = {MODEL}", "a*cos(angle*pi/180)"):
        assert_same(cw.fit(model, data=DATA), cw.fit(model, data=plain))


def test_the_units_in_a_files_heading(tmp_path):
    def read(unit, factor):
        path, heading = tmp_path / "data.csv", f"x,y,sd\ns,V,{unit}"
        np.savetxt(path, np.c_[X, Y, SD * factor], delimiter=",", header=heading, comments="")
        return cw.read(path)

    for unit in ("V", "volt", "(1 SD)"):
        assert_same(cw.fit(MODEL, data=read(unit, 1), sigma="sd"), PLAIN)
    data = read("mV", 1000)
    with pytest.raises(cw.InputError, match="sd is in mV, but y is in V"):
        cw.fit(MODEL, data=data, sigma="sd")
    assert_same(cw.fit(MODEL, data=data, sigma="sd/1000"), PLAIN)
    assert_same(cw.fit(MODEL, data=data, sigma=MV), PLAIN)


def test_the_library_of_units_is_not_imported():
    code = "import sys, curvewright as cw; cw.fit('line', [1, 2, 3], [1, 2, 4], sigma=1)(2)"
    code += "; print('pint' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
