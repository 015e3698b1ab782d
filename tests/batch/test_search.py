"""A batch with no starts reaches what SciPy reaches from the true values."""

import numpy as np
import pytest

import curvewright as cw
from benchmarks.batch_search import Mixed
from benchmarks.tuning_shapes import BATCHES

pytestmark = pytest.mark.filterwarnings("ignore::curvewright.FitWarning")


@pytest.mark.parametrize("case", BATCHES, ids=lambda case: case[0].name)
def test_series_with_a_signal_reach_the_optimum(case):
    shape, share, noise_ratio = case
    batch = Mixed.of(shape, 300 if share == 1 else 5000, share, noise_ratio)
    fits = batch.fit()
    above = ~(batch.reached(fits) <= batch.references() * (1 + 1e-4))
    assert np.count_nonzero(above & fits.converged[batch.signals]) <= shape.relative


@pytest.mark.parametrize("count", [4, 5, 256, 257])
@pytest.mark.parametrize("loss", ["squares", "poisson"])
def test_narrow_peaks_with_gaps_around_the_sizes_of_the_pilot(count, loss):
    random, x = np.random.default_rng(count), np.arange(600.0)
    places = random.uniform(5, 595, (count, 1))
    series = random.poisson(10 + 60 * np.exp(-(((x - places) / 2) ** 2))) * 1.0
    series[::3, ::13] = np.nan
    fits = cw.fit_many("h*exp(-((x - m)/s)^2) + c", x, series, loss=loss)
    np.testing.assert_allclose(fits.params["m"], places[:, 0], atol=1)


def test_each_series_has_its_own_uneven_times():
    random = np.random.default_rng(1)
    times = [random.uniform(0, 400, count) for count in random.integers(60, 90, 40)]
    rates = random.uniform(1, 30, 40)
    series = [
        5 * np.sin(w * x) + random.normal(size=len(x)) for w, x in zip(rates, times, strict=True)
    ]
    found = cw.fit_many("a*sin(w*x + p)", times, series).params["w"]
    np.testing.assert_allclose(found, rates, atol=0.005)


def test_the_search_does_not_depend_on_the_threads():
    batch = Mixed.of(BATCHES[1][0], 3000, 0.1, 100)
    one, two = (
        cw.fit_many(batch.shape.formula, batch.columns["x"], batch.y, threads=k) for k in (1, 2)
    )
    np.testing.assert_array_equal(one.params["P"], two.params["P"])
