"""Of parameter sets that draw one curve, every route gives that with positive differences."""

import numpy as np
import pytest

import curvewright as cw
from tests import reference

TIME = np.array([0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
RANDOM = np.random.default_rng(0)
KA, KE = RANDOM.uniform(0.8, 2.5, (24, 1)), RANDOM.uniform(0.06, 0.12, (24, 1))
LEVELS = 10 * KA / (KA - KE) * (np.exp(-KE * TIME) - np.exp(-KA * TIME))
LEVELS = LEVELS * (1 + 0.01 * RANDOM.standard_normal(LEVELS.shape))
ORAL = "4*ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))"


def oral(x, ka, ke, V):
    return 4 * ka / (V * (ka - ke)) * (np.exp(-ke * x) - np.exp(-ka * x))


@pytest.mark.parametrize(
    ("model", "faster"),
    [
        (ORAL, lambda p: p["ka"]),
        (oral, lambda p: p["ka"]),
        ("bateman", lambda p: p["ka"]),
        ("4*ka/(V*(ka - CL/V))*(exp(-CL/V*x) - exp(-ka*x))", lambda p: p["ka"]),
        ("exp(le + la - c)*(exp(-exp(le)*x) - exp(-exp(la)*x))/(exp(la) - exp(le))",
         lambda p: np.exp(p["la"])),
        ("4*ka/(V*ka - CL)*(exp(-CL/V*x) - exp(-ka*x))", lambda p: p["ka"]),
        ("A*k1/(k2 - k1)*(exp(-k1*x) - exp(-k2*x))", lambda p: p["k2"]),
        ("A*(exp(-x/fall) - exp(-x/rise))", lambda p: 1 / p["rise"]),
    ],
)  # fmt: skip
@pytest.mark.parametrize("options", [{}, {"loss": "huber"}, {"weights": "1/y^2"}], ids=str)
def test_every_series_and_route_takes_the_same_twin(model, faster, options):
    fits = cw.fit_many(model, TIME, LEVELS, **options)
    np.testing.assert_allclose(faster(fits.params), KA[:, 0], rtol=0.2)
    for k in range(4):
        for fit in (fits[k], cw.fit(model, TIME, LEVELS[k], **options)):
            assert faster(fit.params) == pytest.approx(faster(fits.params)[k], rel=0.01)


@pytest.mark.parametrize("shared", [["ke"], ["ka", "ke"], ["ka", "ke", "V"]])
def test_shared_fits_take_it_too(shared):
    found = cw.fit_many(ORAL, TIME, LEVELS, shared=shared).params
    assert (found["ka"] > found["ke"]).all()


def test_a_note_gives_the_other_twin_and_a_start_chooses_it():
    fit = cw.fit(ORAL, TIME, LEVELS[0])
    ka, volume, ke = fit.params.values()
    other = {"ka": ke, "V": volume * ke / ka, "ke": ka}
    [note] = [note for note in fit.notes if note.code == "twin"]
    assert all(f"{name} = {value:.4g}" in note for name, value in other.items())
    for start in (other, {"ka": 1.1 * ke}):
        assert cw.fit(ORAL, TIME, LEVELS[0], start=start).params == pytest.approx(other)
    flipped = cw.fit_many(ORAL, TIME, LEVELS, start={"ka": 0.1, "ke": 1.5, "V": 0.03}).params
    assert (flipped["ka"] < flipped["ke"]).all()


@pytest.mark.parametrize("options", [{"bounds": {"ka": (0.5, None)}}, {"fixed": {"V": 0.4}}])
def test_there_is_no_note_where_the_other_twin_is_ruled_out(options):
    assert "twin" not in [note.code for note in cw.fit(ORAL, TIME, LEVELS[0], **options).notes]


def test_an_untraced_function_has_its_twins_in_one_order():
    def untraced(x, ka, ke, V):
        return oral(x, float(ka), ke, V)

    def two_decays(x, a, slow, b, fast):
        return a * np.exp(-float(slow) * x) + b * np.exp(-fast * x)

    np.testing.assert_allclose(cw.fit_many(untraced, TIME, LEVELS[:6]).params["ka"], KA[:6, 0], 0.2)
    assert "twin" in [note.code for note in cw.fit(untraced, TIME, LEVELS[0]).notes]
    found = cw.fit_many(two_decays, TIME, LEVELS[:6]).params
    np.testing.assert_allclose(found["fast"], KA[:6, 0], rtol=0.2)


@pytest.mark.parametrize("slope", [1.5, -1.5])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_five_parameter_logistic_keeps_top_above_bottom(slope, mirrored):
    x = np.r_[0, np.geomspace(0.01, 100, 23)]
    with np.errstate(divide="ignore"):
        share = 1 / (1 + (2 / x) ** slope) ** 0.4
    y = 1 + 8 * (1 - share if mirrored else share)
    expected = [1, 9, 2, -slope, -0.4] if mirrored else [1, 9, 2, slope, 0.4]
    fit, fits = cw.fit("5pl", x, y), cw.fit_many("5pl", x, np.tile(y, (9, 1)))
    assert list(fit.params) == ["bottom", "top", "C", "hill", "asymmetry"]
    assert list(fit.params.values()) == pytest.approx(expected)
    assert [values[-1] for values in fits.params.values()] == pytest.approx(expected, rel=1e-4)
    assert fit(fit.derived["EC50"].value) == pytest.approx(5)
    assert "where" not in fit.equation


@reference.needed
@pytest.mark.filterwarnings("ignore::curvewright.FitWarning")
def test_theophylline_and_dnase():
    folder = reference.DATA / "published"
    model = "conc = Dose*ka/(V*(ka-ke))*(exp(-ke*Time)-exp(-ka*Time))"
    found = cw.fit_many(model, data=cw.read(folder / "Theoph.csv"), by="Subject").params
    assert (found["ka"] > 5 * found["ke"]).all()
    table = cw.read(folder / "DNase.csv")
    for run in range(1, 12):
        fit = cw.fit("5pl", "conc", "density", data=table, where=f"Run == {run}")
        found = fit.params
        assert fit.converged == (run != 11)  # whose best curve lies at an infinite asymmetry
        assert found["top"] > 1.9 > 0.1 > found["bottom"]
