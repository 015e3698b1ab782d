"""Curves that swing outside their points say so, and others stay quiet."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.interpolate import CubicSpline

import curvewright as cw
from curvewright.cli.main import main
from curvewright.show.figures.results import figure_of
from tests import reference
from tests.infer.samples import codes, published

HOURS = np.array([0, 0.3, 0.6, 1, 2, 3.5, 5, 7, 9, 12, 24])
LEVEL = np.array([0, 7.4, 9.0, 7.1, 6.3, 5.7, 5.7, 4.2, 4.1, 3.1, 1.1])


def swings(x, y, method="cubic", **options):
    return "swings" in codes(cw.interpolate(x, y, method, **options))


@reference.needed
@pytest.mark.filterwarnings("ignore::curvewright.FitWarning")
def test_theophylline_areas_that_are_far_off_are_noted():
    data, noted = published("Theoph"), set()
    for subject in range(1, 13):
        x, y = (data[name][data["Subject"] == subject] for name in ("Time", "conc"))
        off = abs(cw.interpolate(x, y).integral() / np.trapezoid(y, x) - 1)
        assert swings(x, y) == (off > 0.1)
        assert cw.interpolate(x, y, "pchip").integral() == pytest.approx(np.trapezoid(y, x), 0.05)
        noted |= {subject} if off > 0.1 else set()
    assert 9 in noted


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (-1e-9, 1e12), (1e6, -1e-9)])
def test_units_and_directions_do_not_matter(x_unit, y_unit):
    assert swings(x_unit * (HOURS + 100), y_unit * (LEVEL + 1000))
    assert not swings(x_unit * HOURS, y_unit * np.exp(-HOURS / 9))


@pytest.mark.parametrize("method", ["cubic", "natural", "polynomial", "smooth"])
def test_two_close_points_that_disagree(method):
    x, options = [0, 1, 2, 2.02, 3, 4, 5], {"smoothing": 1e-7} if method == "smooth" else {}
    assert swings(x, [0, 1, 1.8, 2.3, 3, 4, 5], method, **options)
    assert not swings(x, [0, 1, 2, 2.021, 3, 4, 5], method, **options)


@pytest.mark.parametrize("method", ["cubic", "natural", "akima", "smooth"])
@pytest.mark.parametrize("seed", range(12))
def test_a_smooth_peak_between_points_is_no_swing(method, seed):
    rng = np.random.default_rng(seed)
    x, centre = np.arange(11.0), rng.uniform(3, 7)
    shapes = [
        np.exp(-((x - centre) ** 2) / 2),
        np.sin(1.5 * x + centre),
        1 / (1 + (x - centre) ** 2),
    ]
    for y in [*shapes, x > centre]:
        assert not swings(x, y, method)
    x = np.array([0, 1, 2, 8, 9, 10])
    assert not swings(x, -((x - centre) ** 2), method)


def test_smoothed_noise_is_no_swing():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 10, 40)
        assert not swings(x, np.sin(x) + rng.normal(0, 0.2, 40), "smooth")


def test_the_note_comes_at_15_percent_of_the_nearest_points():
    seen = set()
    for width in np.linspace(0.3, 1, 29):  # of a step
        x, y = [0, 1, 2, 3, 3 + width, 5, 6, 7], [0, 0, 0, 0, 1, 1, 1, 1]
        drawn = CubicSpline(x, y)(np.linspace(0, 7, 701))
        depth = max(drawn.max() - 1, -drawn.min())
        if abs(depth - 0.15) > 0.01:
            assert swings(x, y) == (depth > 0.15)
            seen.add(depth > 0.15)
    assert len(seen) == 2


def test_a_low_swing_counts_only_if_it_is_broad():
    x, y = np.arange(8.0), [100, 30, 9, 3, 1, 0.6, 0.2, 0.19]
    assert not swings(np.append(x[:-1], 8), y, "natural")
    assert swings(np.append(x[:-1], 60), y, "natural")


def test_a_peak_is_allowed_only_so_high():
    assert not swings([0, 1, 5, 6], [0, 5, 5, 0])  # a parabola that reaches 9
    assert swings([0, 1, 9, 10], [0, 9, 9, 0])  # and one that reaches 25


def test_every_answer_that_touches_a_swing_says_so():
    curve = cw.interpolate(HOURS, LEVEL)
    [note] = curve.notes
    assert "x = 12 and 24" in note and "'pchip'" in note
    for ask in (curve.integral, lambda: curve.integral(13, [1, 2]), lambda: curve(20),
                lambda: curve.derivative(20)):  # fmt: skip
        with pytest.warns(cw.FitWarning, match="swings") as caught:
            ask()
        assert caught[0].filename == __file__
    assert np.isfinite([curve.integral(0, 12), curve(12), curve(24), curve.derivative(3)]).all()
    assert np.isnan(curve(np.nan))
    assert curve.table([20], derivative=True).notes == curve.invert(2).notes == (note,)
    assert curve.table([5]).notes == curve.invert(5, within=(0, 12)).notes == ()


def test_it_is_shown_everywhere(tmp_path):
    curve, path = cw.interpolate(HOURS, LEVEL), tmp_path / "levels.csv"
    curve.report(tmp_path / "curve.html")
    cw.Table({"x": HOURS, "y": LEVEL}).save(path)
    words = ["interpolate", str(path), "--integral", "0", "24", "--at", "20"]
    printed = CliRunner().invoke(main, words).stdout
    report = (tmp_path / "curve.html").read_text(encoding="utf-8")
    assert all("swings to" in text for text in (str(curve), curve._repr_html_(), report))
    assert printed.count("swings to") == 1 and "swings" in figure_of(curve).title
    record = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    assert [note["code"] for note in record["notes"]] == ["swings"]
