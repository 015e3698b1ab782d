"""What the descriptions hold, against the formulas and SciPy."""

import numpy as np
import pytest
from scipy import stats

import curvewright as cw
from curvewright.show.figures.data import data_figure
from curvewright.show.figures.fit import fit_figure
from curvewright.show.figures.results import figure_of
from curvewright.show.figures.spec import Band, Curve, Image, Points

X = np.linspace(1, 10, 20)


def noise(size, count=20):
    return np.random.default_rng(0).normal(0, size, count)


def layers(panel, kind):
    return [layer for layer in panel.layers if isinstance(layer, kind)]


def test_a_line_has_the_textbook_band_and_its_residuals():
    y = 2 * X + noise(1)
    main, below = figure_of(cw.fit("line", X, y)).panels
    line, (band,) = stats.linregress(X, y), layers(main, Band)
    residuals = y - line.intercept - line.slope * X
    spread = 1 / 20 + (band.x - X.mean()) ** 2 / np.sum((X - X.mean()) ** 2)
    half = stats.t.ppf(0.975, 18) * np.sqrt(residuals @ residuals / 18 * spread)
    assert band.upper == pytest.approx(line.intercept + line.slope * band.x + half)
    assert layers(below, Points)[0].y == pytest.approx(residuals)


def test_a_transformed_response_is_drawn_in_y_with_its_error_bars():
    y = np.exp(0.2 * X + noise(0.05))
    fit = cw.fit("ln(y) = a + b*x", X, y, sigma=0.05)
    main = figure_of(fit).first
    (points,), (curve,) = layers(main, Points), layers(main, Curve)
    assert points.y == pytest.approx(y)
    assert points.y_bars[1] == pytest.approx(y * np.exp(0.05))
    assert curve.y == pytest.approx(np.exp(fit.params["a"] + fit.params["b"] * curve.x))


@pytest.mark.parametrize(
    ("x", "scale"),
    [
        (np.geomspace(1e-9, 1e-5, 9), "log"),
        (np.r_[0, 0.1, 0.3, 1, 3, 10, 30], "log"),
        (np.arange(1.0, 1000), "linear"),
        (np.r_[1e-6, 1:20], "linear"),
        (np.r_[-1, np.geomspace(1, 1e4, 9)], "linear"),
    ],
)
def test_an_axis_is_logarithmic_where_the_data_call_for_it(x, scale):
    axis = data_figure({"x": x, "y": np.arange(len(x))}, "x", "y").first.x
    assert axis.scale == scale
    assert axis.limits[0] < axis.placed(x).min() < axis.placed(x).max() < axis.limits[1]
    assert (axis.zero_at is not None) == (x[0] == 0)


def test_additive_noise_keeps_y_linear():
    x = np.linspace(0, 12, 40)
    assert (
        figure_of(cw.fit("a*exp(-b*x)", x, abs(np.exp(-x) + noise(0.003, 40)))).first.y.scale
        == "linear"
    )
    relative = cw.fit("a*exp(-b*x)", x, np.exp(-x + noise(0.05, 40)), weights="1/y^2")
    assert figure_of(relative).first.y.scale == "log"


@pytest.mark.parametrize("pole", np.random.default_rng(1).uniform(2, 9, 6))
def test_the_curve_is_broken_at_a_pole_and_only_there(pole):
    y = 1 / (X - pole)
    main = figure_of(cw.fit("a/(x - b)", X, y, start={"a": 1, "b": pole})).first
    (curve,) = layers(main, Curve)
    gaps = curve.x[np.isnan(curve.y)]
    assert len(gaps)
    assert gaps == pytest.approx(pole, abs=1e-5)
    assert not (curve.y[1:] * curve.y[:-1] < 0).any()
    assert np.ptp(main.y.limits) < 2 * np.ptp(y)


def test_a_crowd_is_thinned_but_keeps_its_outlier_and_narrow_peak():
    x = np.linspace(0, 100, 200_000)
    y = 5 * np.exp(-(((x - 37.123) / 0.004) ** 2)) + noise(0.1, len(x))
    y[150_000] = -3
    fit = cw.fit("a*exp(-((x - m)/w)^2)", x, y, start={"a": 5, "m": 37.123, "w": 0.004})
    main = figure_of(fit).first
    rows = np.concatenate([points.rows for points in layers(main, Points)])
    assert len(rows) < 20_000
    assert 150_000 in rows
    assert y[rows].max() == pytest.approx(y.max(), abs=0.05)
    (curve,) = layers(main, Curve)
    assert np.interp(x, curve.x, curve.y) == pytest.approx(fit(x), abs=0.02)


def test_rows_keep_their_positions_in_the_input():
    y = 2 * X + noise(0.1)
    y[2], y[9] = np.nan, 50
    table, kept = {"x": X, "y": y}, np.arange(20) != 5
    fit = cw.fit("line", data=table, where=kept, loss="bisquare")
    found = layers(fit_figure(fit._estimate, data=table, left_out=[5]).first, Points)
    by_label = {points.label: points for points in found}
    assert 9 in by_label["discounted"].rows
    assert by_label["left out"].hollow
    assert by_label["left out"].rows.tolist() == [5]
    for result in (cw.interpolate(X, y, where=kept), cw.correlation_ratio(X, y, where=kept)):
        found += layers(figure_of(result).first, Points)[:1]
    for points in found:
        assert (points.y == y[points.rows]).all()


def test_a_second_predictor_with_few_levels_gives_a_family_of_curves():
    dose = np.arange(20) % 2
    fit = cw.fit("y = a*x + b*dose", data={"x": X, "dose": dose, "y": X + 5 * dose})
    low, high = layers(figure_of(fit).first, Curve)
    assert low.y == pytest.approx(low.x)
    assert high.y == pytest.approx(high.x + 5)


def test_other_predictors_give_measured_against_fitted():
    fit = cw.fit("y = a*x + b*z", data={"x": X, "z": noise(1), "y": X**2})
    panels = figure_of(fit).panels
    assert [panel.x.name for panel in panels] == ["Fitted y", "x", "z"]
    assert layers(panels[0], Points)[0].x == pytest.approx(fit.fitted)


def test_class_means_have_their_standard_errors():
    y = noise(1)
    means = layers(figure_of(cw.correlation_ratio(["a", "b"] * 10, y)).first, Points)[-1]
    assert means.y == pytest.approx([y[::2].mean(), y[1::2].mean()])
    assert means.y_bars[1] - means.y == pytest.approx([stats.sem(y[::2]), stats.sem(y[1::2])])


def test_a_histogram_holds_every_observation():
    (outline,) = layers(figure_of(cw.describe([1, 2, 3, 9], counts=[5, 1, 2, 4])).first, Curve)
    assert outline.y.sum() == 2 * 12


def test_wells_stand_in_their_places_on_the_plate():
    wells = ["B2", "A1", "A3", "B1", "B3"]
    table = {"well": np.repeat(wells, 20), "x": np.tile(X, 5), "y": np.tile(X + noise(1), 5)}
    figure = figure_of(cw.fit_many("line", data=table, by="well"))
    assert [panel.title for panel in figure.panels] == ["A1", "", "A3", "B1", "B2", "B3"]
    assert figure.columns == 3


def test_an_image_gives_a_map_of_each_parameter():
    slopes = np.arange(1.0, 121).reshape(10, 12)
    figure = figure_of(cw.fit_many("a*x", X, slopes[..., None] * X))
    assert layers(figure.first, Image)[0].values == pytest.approx(slopes)


@pytest.mark.parametrize("options", [{"xscale": "lin"}, {"yscale": "log"}, {"band": "wide"}])
def test_a_bad_option_is_refused(options):
    with pytest.raises(cw.InputError):
        figure_of(cw.fit("line", X, noise(1)), **options)


@pytest.mark.parametrize("levels", [1, 3, 12])
@pytest.mark.parametrize("lone", [-1, 50])
@pytest.mark.parametrize("options", [{}, {"sigma": 0.1}, {"loss": "huber"}])
def test_every_point_is_drawn_where_a_second_predictor_has_a_value_once(levels, lone, options):
    x, dose = np.r_[np.tile(X, levels), 3], np.r_[np.repeat(np.arange(levels), 20), lone]
    y = x + dose + noise(0.1, len(x))
    fit = cw.fit("y = a*x + b*dose", data={"x": x, "dose": dose, "y": y}, **options)
    for panel in figure_of(fit).panels:
        assert sorted(np.concatenate([p.rows for p in layers(panel, Points)])) == [*range(len(x))]


def test_a_predictor_whose_tail_underflows_gets_a_linear_axis():
    x = np.linspace(0, 30, 300)
    pulse = np.exp(-(x**2))
    fit = cw.fit("y = a*x + b*pulse", data={"x": x, "pulse": pulse, "y": x + noise(1, 300)})
    axis = figure_of(fit).panels[2].x
    assert (axis.name, axis.scale) == ("pulse", "linear")
    forced = data_figure({"x": pulse, "y": x}, "x", "y", xscale="log").first.x
    assert 0 < forced.limits[0] < forced.zero_at < 1 < forced.limits[1]


def test_a_log_axis_holds_a_zero_and_one_other_value():
    axis = data_figure({"x": [0, 0, 5], "y": [1, 2, 3]}, "x", "y", xscale="log").first.x
    assert axis.limits[0] < axis.zero_at < 5 < axis.limits[1]
