"""The search on uneven times, jumps, long and 2-D data, against SciPy from the truth."""

import numpy as np
import pytest
from scipy.signal import lombscargle

import curvewright as cw
from benchmarks.shapes import problem
from benchmarks.tuning_shapes import DEMANDING
from curvewright.search.periodogram import CYCLES_PER_POINT, Periodogram
from curvewright.search.scan import denoised, strongest_window

SINE = "a*sin(2*pi*x/P + p) + c"
STEP = "c + h*(x > a)"
PEAK_AND_WAVE = "h*exp(-((x - m)/s)^2) + a*sin(w*x + p) + c"


@pytest.mark.parametrize("shape", DEMANDING, ids=lambda shape: shape.name)
def test_the_optimum_is_reached(shape):
    for seed in range(1 if shape.function else 2):
        case = problem(shape, seed)
        fit = case.fit()
        assert case.is_solved_by(fit) and fit.converged


def uneven_wave(seed, count, cycles):
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 400, count))
    period = np.ptp(x) / cycles
    return x, 5 * np.sin(2 * np.pi * x / period + seed) + random.standard_normal(count), period


@pytest.mark.parametrize("per_point", [0.9, 1.1, 10, CYCLES_PER_POINT - 0.5])
@pytest.mark.parametrize("options", [{}, {"loss": "huber"}, {"start": {"a": 4}}], ids=str)
def test_uneven_times_have_no_nyquist_limit(per_point, options):
    x, y, period = uneven_wave(1, 120, 120 * per_point)
    fit = cw.fit(SINE, x, y, **options)
    assert abs(fit.params["P"] - period) < 4 * fit.stderr["P"]
    assert "too_fast" not in [note.code for note in fit.notes]


def test_past_the_limit_a_start_finds_the_wave():
    x, y, period = uneven_wave(2, 60, 60 * 3 * CYCLES_PER_POINT)
    assert cw.fit(SINE, x, y).r2 < 0.6
    assert cw.fit(SINE, x, y, start={"P": period}).r2 > 0.85


def test_a_faint_slow_wave_does_not_lose_to_noise_at_a_fast_frequency():
    for seed in range(30):
        random = np.random.default_rng(seed)
        x = np.sort(random.uniform(0, 400, 30))
        y = 1.5 * np.sin(x / 20) + random.standard_normal(30)
        assert cw.fit(SINE, x, y).params["P"] > np.ptp(x) / 31


def test_among_few_points_a_better_fast_wave_is_taken_or_named():
    named = 0
    for seed in range(25):
        x, y, period = uneven_wave(seed, 10, 200)
        y = 5 * np.sin(2 * np.pi * x / period + seed) + 0.3 * np.cos(np.arange(10) ** 2)
        fit, best = cw.fit(SINE, x, y), cw.fit(SINE, x, y, start=[5, period, seed, 0])
        if fit.sse > 2.1 * best.sse:
            named += 1
            assert "faster_wave" in [note.code for note in fit.notes]
    assert 0 < named < 12


def test_whole_days_with_long_gaps_give_the_lowest_alias():
    random = np.random.default_rng(3)
    x = np.sort(random.choice(3000, 70, replace=False)) * 1.0
    fit = cw.fit(SINE, x, 4 * np.sin(2 * np.pi * x / 2.7) + random.standard_normal(70))
    assert fit.params["P"] == pytest.approx(2.7, abs=1e-3)


def test_a_long_even_series_is_searched_up_to_its_nyquist_frequency():
    x = np.arange(400_000.0)
    y = np.sin(2.9 * x) + np.random.default_rng(4).standard_normal(len(x))
    assert cw.fit("a*sin(w*x + p)", x, y).params["w"] == pytest.approx(2.9, abs=1e-6)


@pytest.mark.parametrize("even", [False, True])
def test_the_periodogram_against_lomb_scargle(even):
    x, y, _ = uneven_wave(5, 300, 77.3 if even else 4321.7)
    if even:
        x = np.linspace(0, 400, 300)
        y = 5 * np.sin(1.234 * x)
    spectrum = Periodogram(x)
    frequencies, gains = spectrum.peaks(y, np.ones(300), spectrum.most_cycles)
    near = frequencies[0] + np.linspace(-1, 1, 401) * np.pi / np.ptp(x)
    power = 2 * lombscargle(x, y - y.mean(), near)
    assert abs(near[power.argmax()] - frequencies[0]) * np.ptp(x) < 0.5
    assert gains[0] == pytest.approx(power.max(), rel=0.15)


def best_step(x, y):
    """By trying every place."""
    left, total, count = np.arange(1, len(x)), np.cumsum(y - y.mean())[:-1], len(x)
    k = np.argmax(total**2 * count / (left * (count - left)))
    return (x[k] + x[k + 1]) / 2


@pytest.mark.parametrize("count", [40, 1500, 1501, 3000, 150_000])
@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("start", [None, {"c": 0, "h": 1, "a": 5}, {"a": 5}], ids=str)
def test_a_step_is_placed_midway_between_its_two_rows(count, noise, start):
    random = np.random.default_rng(count)
    x = np.sort(random.uniform(0, 10, count))
    y = 1 + 3 * (x > 6.2) + noise * (count > 40) * random.standard_normal(count)
    assert cw.fit(STEP, x, y, start=start).params["a"] == pytest.approx(best_step(x, y), rel=1e-12)


@pytest.mark.parametrize("loss", ["huber", "bisquare", "absolute", "poisson"])
def test_a_step_under_other_losses(loss):
    x = np.linspace(0, 10, 5000)
    for seed in range(3):
        random = np.random.default_rng(seed)
        place = random.uniform(1, 9)
        y = random.poisson(1000 + 3000 * (x > place))
        assert cw.fit(STEP, x, y, loss=loss).params["a"] == pytest.approx(place, abs=x[1])


def test_steps_in_a_batch():
    random, x = np.random.default_rng(6), np.linspace(0, 10, 700)
    series = 2 * (x > random.uniform(1, 9, (12, 1))) + random.standard_normal((12, 700))
    places = cw.fit_many(STEP, x, series).params["a"]
    np.testing.assert_allclose(places, [best_step(x, y) for y in series], rtol=1e-12)


def hidden_peak(seed):
    random, x = np.random.default_rng(seed), np.linspace(0, 1000, 20_000)
    place = random.uniform(20, 980)
    return x, 8 * np.exp(-(((x - place) / 0.2) ** 2)) + random.standard_normal(len(x)), place


@pytest.mark.parametrize(
    "options", [{"loss": "huber"}, {"loss": "absolute"}, {"start": {"w": 0.14}}], ids=str
)
def test_a_narrow_peak_survives_every_sample(options):
    x, y, place = hidden_peak(0)
    fit = cw.fit(PEAK_AND_WAVE, x, y + 3 * np.sin(x / 7), **options)
    assert fit.params["m"] == pytest.approx(place, abs=0.1)


def test_a_narrow_peak_under_an_untraced_function():
    x, y, place = hidden_peak(1)
    fit = cw.fit(lambda x, h, m, s, c: float(h) * np.exp(-(((x - m) / s) ** 2)) + c, x, y)
    assert fit.params["m"] == pytest.approx(place, abs=0.1)


def test_a_plateau_of_an_untraced_function_is_no_minimum():
    def needle(x, a, b):
        return a * x * (abs(float(b) - 1.2345e-7) < 1e-16)

    x = np.linspace(1, 2, 20)
    with pytest.warns(cw.FitWarning):
        assert not cw.fit(needle, x, x).converged


@pytest.mark.parametrize("shape", [(1,), (37,), (64,), (13, 9), (5, 6, 7)])
def test_the_strongest_window_against_every_window(shape):
    random = np.random.default_rng(7)
    sums, weights = random.standard_normal((*shape, 3)), random.uniform(0.5, 2, (*shape, 1))
    best = (sums**2 / weights).reshape(-1, 3).max(axis=0)
    for stride in 2 ** np.arange(6):
        for corner in np.ndindex(*(-(-side // stride) for side in shape)):
            window = tuple(slice(k * stride, (k + 2) * stride) for k in corner)
            if max(shape) > 2 * stride:
                total = sums[window].reshape(-1, 3).sum(axis=0)
                best = np.maximum(best, total**2 / weights[window].sum())
    np.testing.assert_allclose(strongest_window(sums, weights, len(shape))[0], best)


def test_denoising_keeps_a_sharp_and_a_faint_feature():
    signal = np.zeros(4096)
    signal[700:703], signal[2048:3072] = 20, 0.4
    found = denoised(signal + np.random.default_rng(8).standard_normal(4096), np.ones(4096), 20)
    assert found[700:703] == pytest.approx(20, abs=4)
    assert found[2048:3072].mean() == pytest.approx(0.4, abs=0.12)
    assert not found[:600].any()
