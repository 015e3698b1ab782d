"""Names that may stand for a constant, a product or a model, and those that plainly do not."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import curvewright as cw
from curvewright.catalogue import all_families
from curvewright.cli.main import main
from curvewright.problem.model import model_for
from tests.reference import DATA, index, needed

X = np.linspace(1, 5, 12)
Y = 3 * np.exp(-X / 2) + 1 + 0.01 * np.random.default_rng(4).standard_normal(12)


def understood(text):
    """z is the response unless the text names one; x, y, t, S and T are predictors."""
    text = text if "=" in text else f"z = {text}"
    return model_for(text, ("x", "y", "z", "t", "S", "T", "conc"), None, None)


def reported(name):
    [entry] = [entry for entry in index("reported", []) if entry["file"] == name]
    return cw.read(DATA / "reported" / name), entry["call"].partition(";")[0], entry["right"]


REFUSED = [
    ("a*sin(2*Pi*x/P)", "Pi", "pi for"),
    ("a*sin(2PI*x/P)", "PI", "pi for"),
    ("a*sin(Math.PI*x/P)", "Math.PI", "pi for"),
    ("a*sin(scipy.constants.pi*x/P)", "scipy.constants.pi", "pi for"),
    ("a*sin(M_PI*x/P)", "M_PI", "pi for"),
    ("a*sin(\U0001d70b*x/P)", "\U0001d70b", "pi for"),
    ("a*exp(-b/(scipy.constants.k*T))", "scipy.constants.k", "the number itself"),
    ("a*E^(-x/b)", "E", "exp("),
    ("a*E**x + c", "E", "exp("),
    ("a/(1 + E^(b - c*x))", "E", "exp("),
    ("A*E^(-E/(R*T))", "E", "exp("),
    ("a*(exp(-k*x) - E^(-k))", "E", "exp("),
    ("a*Math.E^(-x/b)", "Math.E", "exp("),
    ("a*\u212f^(-x/b)", "\u212f", "exp("),
    ("conc = bateman", "bateman", "no left side"),
    ("conc = Gaussian", "Gaussian", "gaussian with no left side"),
    ("a*exp(-x/b) + line", "line", "the model line"),
    ("(line + a*exp(-x/b))", "line", "the model line"),
    ("a*x - gauss + c", "gauss", "the model gaussian"),
    ("3*gaussian + a*x", "gaussian", "the model gaussian"),
    ("a*sin(x) + poly2", "poly2", "the model poly2"),
    ("a*x + michaelis-menten - c", "michaelis", "the model michaelis-menten"),
    ("a*x + one-phase-decay", "one", "the model one-phase decay"),
    ("a*x + 4pl", "pl", "the model four-parameter logistic"),
    ("a*x^2 + bx + c", "bx", "b*x"),
    ("ax^2 + b*x + c", "ax", "a*x"),
    ("x^2 + bx + c", "bx", "b*x"),
    ("x + ax^2", "ax", "a*x"),
    ("a*x/(x^2 + bx + c)", "bx", "b*x"),
    ("a*x/(1 + bx)", "bx", "b*x"),
    ("a*exp(-(x - m)/(w + bx))", "bx", "b*x"),
    ("(a + x)/bx", "bx", "b*x"),
    ("Vx/(K + x)", "Vx", "V*x"),
    ("a*exp(bT/(c + T))", "bT", "b*T"),
    ("a*x*exp(-bx)", "bx", "b*x"),
    ("ax*exp(-b*x)", "ax", "a*x"),
    ("rx*(1 - x/K)", "rx", "r*x"),
    ("ax*(x - b)", "ax", "a*x"),
    ("exp(ax*(1 - x))", "ax", "a*x"),
    ("a*(sin(k*x)/kx)^2", "kx", "k*x"),
    ("a*exp(-t/b)*sin(wt + p)", "wt", "w*t"),
    ("a/sqrt((x^2 - w^2)^2 + gx^2)", "gx", "g*x"),
    ("a*x*y + bx + by", "bx", "b*x"),
    ("a*y + bx", "bx", "b*x"),
]


@pytest.mark.parametrize(("text", "name", "other_way"), REFUSED)
def test_a_refusal_offers_both_spellings(text, name, other_way):
    with pytest.raises(cw.InputError, match="two ways") as error:
        understood(text)
    message, shown, marks = str(error.value).splitlines()
    assert other_way in message
    assert f"`{name}`" in message
    assert shown[marks.index("^") : len(marks)] == name


@pytest.mark.parametrize(("text", "name"), [case[:2] for case in REFUSED] + [("a*e^x", "e")])
def test_backticks_make_a_parameter_that_is_printed_so_as_to_read_back(text, name):
    whole = rf"(?<![^\W\d])(?<!\.)({re.escape(name)}|by|decay)(?![\w.])"
    model = understood(re.sub(whole, r"`\1`", text))
    assert name in model.parameters
    assert understood(model.text).expression is model.expression


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("A*exp(-E/(R*T))", "E"),
        ("A*e^(-E/(R*T))", "E"),
        ("sqrt(E^2 + x^2)", "E"),
        ("a*x^n/(E^n + x^n)", "E"),
        ("E*x + (x/E)^n + E^n", "E"),
        ("a/(1 + 10^(x - pI))", "pI"),
        ("a*exp(-k.e*x)", "k.e"),
        ("a*x^hill", "hill"),
        ("a*x + offset", "offset"),
        ("a*x + mean", "mean"),
        ("z = constant", "constant"),
        ("a*x + top - bottom", "top"),
        ("a*x + b - e - t0", "b"),
        ("Emax + (E0 - Emax)*exp(-k*x)", "Emax"),
        ("Base + Rise*(1 - exp(-k*x))", "Rise"),
        ("a*(x - threshold)", "threshold"),
        ("a*x + 0.5*power", "power"),
        ("A*exp(-(x - x0)^2/(2*sx^2))", "sx"),
        ("A*exp(-0.5*((x - x0)/sx)^2)", "sx"),
        ("A/(sx*sqrt(2*pi))*exp(-(x - m)^2/2/sx/sx)", "sx"),
        ("A*exp(-2*(x - x0)^2*wx^-2)", "wx"),
        ("A*exp(-(x - x0)^2/(2*vx))", "vx"),
        ("A*exp(-(ln(x) - m)^2/(2*sx^2))", "sx"),
        ("A*exp(-abs(x - x0)/wx)", "wx"),
        ("A*exp(-((x - cx)^2 + (y - cy)^2)/w^2) + c", "cx"),
        ("A*exp(-(cos(p)^2/sx^2 + sin(p)^2/sy^2)*(x - a)^2 - (y - b)^2/sy^2)", "sx"),
        ("A*exp(-ax*(x - x0)^2)", "ax"),
        ("A*wx^2/((x - x0)^2 + wx^2)", "wx"),
        ("A/(4*(x - x0)^2 + (wx/2)^2)", "wx"),
        ("A/(1 + exp((x - x0)/dx))", "dx"),
        ("A*erf((x - x0)/(sqrt(2)*wx))", "wx"),
        ("A*(abs(x - x0) < wx) + c", "wx"),
        ("A*sin(kx*x + ky*y)", "kx"),
        ("ax*x + ay*y + c", "ax"),
        ("(x - a)^2/(2*Rx) + (y - b)^2/(2*Ry)", "Rx"),
        ("V*S/(KS + S)", "KS"),
        ("V*x^n/(Kx^n + x^n)", "Kx"),
        ("x = x0 + vx*t", "vx"),
    ],
)
def test_a_plain_parameter_needs_no_backticks(text, name):
    model = understood(text)
    assert name in model.parameters
    assert "`" not in model.text


def test_backticks_settle_only_the_use_that_they_enclose():
    for text in ("`Pi`*x + 2*Pi", "`E`*E^x", "`line`*x + line"):
        with pytest.raises(cw.InputError, match="two ways"):
            understood(text)
    assert understood("x^hill + `hill`").parameters == ("hill",)


@pytest.mark.parametrize("name", ["Pi", "PI", "E", "line", "bx"])
def test_a_column_is_never_in_doubt(name):
    fit = cw.fit(f"y = a*{name}^x + {name}", data={"x": X, "y": Y, name: X / 5})
    assert list(fit.params) == ["a"]


def test_the_formula_of_every_named_model_can_be_typed():
    for family in all_families():
        typed = model_for(family.formula, ("x", "y"), None, None)
        assert set(typed.parameters) == set(family.parameters)


def test_every_route_refuses(tmp_path):
    text = "a*E^(-x/b)"
    with pytest.raises(cw.InputError, match="two ways"):
        cw.fit_many(text, X, [Y, Y])
    cw.Table({"x": X, "y": Y}).save(path := tmp_path / "data.csv")
    result = CliRunner().invoke(main, ["fit", str(path), text])
    assert result.exit_code == 2
    assert "`E`" in result.output


def test_a_function_may_use_any_name_and_its_saved_formula_can_be_fitted(tmp_path):
    fit = cw.fit(lambda x, Pi, E, line: Pi * E**x + line, X, Y)
    fit.save(path := tmp_path / "fit.json")
    assert cw.load(path).params == fit.params
    formula = json.loads(path.read_text())["problem"]["formula"]
    assert cw.fit(formula, X, Y).params == pytest.approx(fit.params)


def test_a_fit_saved_with_such_names_bare_still_opens(tmp_path, monkeypatch):
    fit = cw.fit("`Pi`*`E`^x + `line`", X, Y)
    with monkeypatch.context() as patch:
        patch.setattr("curvewright.fitting.saving._formula", lambda _: "y = Pi*E^x + line")
        fit.save(path := tmp_path / "fit.json")
    assert cw.load(path)(2.5) == fit(2.5)


@needed
def test_beam_waist():
    data, text, right = reported("beam-waist.csv")
    with pytest.raises(cw.InputError, match="Write pi"):
        cw.fit(text, data=data)
    fit = cw.fit(text.replace("Pi", "pi"), data=data)
    assert {"sse": fit.sse, **fit.params} == pytest.approx(right, rel=1e-5)


@needed
def test_rotated_gaussian():
    data, text, right = reported("rotated-2d-gaussian.csv")
    fit = cw.fit(text, data=data)
    assert fit.sse == pytest.approx(right["sse"], rel=1e-7)
    assert sorted(abs(fit.params[name]) for name in ("sx", "sy")) == pytest.approx(
        [right["sy"], right["sx"]], rel=1e-5
    )
