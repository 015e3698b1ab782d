"""Which model a comparison leads to."""

import json
import pickle
from itertools import permutations

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import curvewright as cw
from curvewright.cli.compare import command
from curvewright.infer.comparison import NestedTest, verdicts
from tests import reference
from tests.infer.samples import DECAY, NOISE, X, Y, codes, doubtful_fit

INHIBITION = {
    "competitive": "v = Vm*S/(Km*(1+I/Ki)+S)",
    "noncompetitive": "v = Vm*S/((Km+S)*(1+I/Ki))",
    "mixed": "v = Vm*S/(Km*(1+I/Ki)+S*(1+I/(alpha*Ki)))",
}


def chance(small, large):
    tested = small.dof - large.dof
    return stats.f.sf((small.sse / large.sse - 1) * large.dof / tested, tested, large.dof)


@reference.needed
@pytest.mark.parametrize("order", list(permutations(INHIBITION)))
def test_every_order_leads_to_competitive_inhibition(order):
    data = reference.columns(reference.DATA / "reported" / "inhibition.csv")
    fits = {name: cw.fit(INHIBITION[name], data=data) for name in order}
    table = cw.compare(*fits.values())
    assert dict(zip(order, table["verdict"], strict=True)) == {
        "competitive": "preferred", "noncompetitive": "too simple", "mixed": "too complex",
    }  # fmt: skip
    assert not table["pvalue"][order.index("mixed")] < 0.05
    assert np.isclose(table["pvalue"], 0.208, atol=1e-3).any() and "e-08" in str(table)
    assert len(table.tests["f"]) == 2
    for small, large, _, pvalue in zip(*table.tests.values(), strict=True):
        assert pvalue == pytest.approx(chance(fits[order[small - 1]], fits[order[large - 1]]))


@pytest.mark.parametrize("seed", range(6))
def test_the_verdicts_do_not_depend_on_the_order(seed):
    rng = np.random.default_rng(seed)
    u, v, noise = rng.normal(size=(3, 25))
    data = {"u": u, "v": v, "y": seed % 2 * u + seed % 3 / 2 * v + noise / 2}
    models = ["y = a", "y = a + b*u", "y = a + c*v", "y = a + b*u + c*v", "y = a + d*u*v"]
    fits = [cw.fit(model, data=data) for model in models]
    first = cw.compare(fits)
    assert len(first.tests["f"]) == 6 and first["verdict"].tolist().count("preferred") == 1
    for _ in range(4):
        order = rng.permutation(5)
        assert (cw.compare([fits[k] for k in order])["verdict"] == first["verdict"][order]).all()


def test_a_chain_keeps_its_sequential_tests():
    bend = cw.fit("line", X, X**2).residuals
    y = cw.fit("parabola", X, NOISE).residuals
    y = y + bend * np.sqrt(5.5 * (y @ y) / 13 / (bend @ bend))  # F = 5.5 for the square, 0 for x
    level, line, parabola = (cw.fit(model, X, y) for model in ("c", "line", "parabola"))
    assert chance(line, parabola) < 0.05 < chance(level, parabola)
    assert cw.compare(level, line, parabola)["pvalue"][2] == pytest.approx(chance(line, parabola))


@pytest.mark.parametrize(
    ("pvalue", "aicc", "expected"),
    [
        (0.049, [1, 0, 1.9], ["too simple", "preferred", "close"]),
        (0.049, [1, 0, 2.1], ["too simple", "preferred", "worse"]),
        (0.051, [1, 0, 1.9], ["preferred", "too complex", "close"]),
        (0.051, [4, 3, 1.9], ["worse", "too complex", "preferred"]),
        (0.051, [np.nan] * 3, ["undecided", "too complex", "undecided"]),
    ],
)
def test_tests_decide_first_and_then_aicc(pvalue, aicc, expected):
    assert verdicts([NestedTest(0, 1, 4.0, pvalue)], [True] * 3, aicc, [1, 2, 2]) == expected


def test_a_spare_parameter_or_a_failed_fit_is_not_preferred():
    spare, plain = cw.fit("a*k*exp(-b*x) + c", X, Y), cw.fit(DECAY, X, Y)
    assert cw.compare(spare, plain)["verdict"].tolist() == ["close", "preferred"]
    y = X + 0.005 * X**2 + 0.3 * NOISE
    failed = doubtful_fit("a*x/(b + x)", X, y, bounds={"b": (0, None)})
    found = cw.compare(failed, cw.fit("a*x", X, y))
    assert found["verdict"].tolist() == ["not converged", "preferred"] and "runs_off" in codes(
        found
    )


def test_the_notes_of_each_fit_are_kept(tmp_path):
    x = np.linspace(0, 10, 60)
    y = np.exp(-x / 3) + np.random.default_rng(0).normal(0, 0.01, 60)
    fits = [cw.fit(model, x, y) for model in ("a*x", "line", "a*k*exp(-b*x)")]
    [pattern], [undetermined] = fits[1].notes, fits[2].notes
    table = cw.compare(fits)
    assert {f"Rows 1 and 2: {pattern}", f"Row 3: {undetermined}"} <= {*table.notes}
    assert {pattern.code, undetermined.code} <= codes(table)
    assert pickle.loads(pickle.dumps(table)).to_dict() == table.to_dict()
    paths = [str(tmp_path / f"{k}.json") for k in range(3)]
    for fit, path in zip(fits, paths, strict=True):
        fit.save(path)
    record = json.loads(CliRunner().invoke(command, [*paths, "--json"]).stdout)
    assert record["notes"] == [[note.to_dict() for note in fit.notes] for fit in fits]
    assert [[test["against"] for test in own] for own in record["tests"]] == [[], [1], []]
    assert undetermined in CliRunner().invoke(command, paths).stdout


@pytest.mark.parametrize("seed", range(4))
def test_a_special_case_may_be_a_limit_of_two_parameters(seed):
    rng = np.random.default_rng(seed)
    unit, substrate, inhibitor = 100.0**-seed, np.tile(2.0 ** np.arange(7), 4), np.arange(28) // 7
    rate = 10 * substrate / (6 + substrate * (1 + inhibitor)) + rng.normal(0, 0.1, 28)
    data = {"S": unit * substrate, "I": unit * inhibitor, "v": rate}
    models = "v = Vm*S/(Km + S*(1 + I/Ki))", INHIBITION["mixed"], "v = Vm*S/(Km + S) + b*I + c*I^2"
    uncompetitive, mixed, other = (cw.fit(model, data=data) for model in models)
    tests = cw.compare(uncompetitive, mixed, other).tests
    assert tests["pvalue"] == pytest.approx([chance(uncompetitive, mixed)])
