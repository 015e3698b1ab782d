"""How often a batch with no starts ends above the optimum: `python -m benchmarks.batch_search`.

The series of a batch share their rows and draw their own parameters. The reference is SciPy's
optimum from the true values, and the peer is a `curve_fit` loop that starts there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import curve_fit

import curvewright as cw
from benchmarks.shapes import Shape, drawn_x

_LOOPED = 200


@dataclass
class Mixed:
    """Only the series in `signals` hold the curve. All have their own level of noise."""

    shape: Shape
    columns: dict
    y: np.ndarray
    signals: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, shape, count, share=1.0, noise_ratio=1.0, seed=0):
        random = np.random.default_rng([seed, *shape.name.encode()])
        if shape.design:
            columns = shape.design(random)
        else:
            columns = {"x": drawn_x(random, shape.x_range, shape.log_x, uneven=seed % 2)}
        signals = np.flatnonzero(random.random(count) < share)
        truth = np.array([random.uniform(*ends, len(signals)) for ends in shape.ranges.values()]).T
        clean = np.array([shape.curve(columns, values) for values in truth])
        noise = 0.02 * np.ptp(clean, axis=1).mean() if shape.noise is None else shape.noise
        y = noise * random.standard_normal((count, clean.shape[1]))
        y[signals] += clean
        units = noise_ratio ** random.random((count, 1))
        return cls(shape, columns, y * units, signals, truth), units[:, 0]

    def fit(self):
        return cw.fit_many(self.shape.formula, data=self.columns | {"y": self.y})


def references(batch, units):
    series = batch.y[batch.signals] / units[batch.signals, None]
    least = [
        batch.shape.optimum(batch.columns, *pair)[0]
        for pair in zip(series, batch.truth, strict=True)
    ]
    return np.array(least) * units[batch.signals] ** 2


def looped(batch, units):
    def model(_, *values):
        return batch.shape.curve(batch.columns, values)

    for k, start in zip(batch.signals[:_LOOPED], batch.truth, strict=False):
        try:
            curve_fit(model, None, batch.y[k] / units[k], start, check_finite=False)
        except RuntimeError:
            continue


def record(shape, count, share=1.0, noise_ratio=1.0, seed=0):
    batch, units = Mixed.of(shape, count, share, noise_ratio, seed)
    fits = batch.fit()
    above = ~(fits.sse[batch.signals] <= references(batch, units) * (1 + 1e-4))
    silent = above & (fits.status[batch.signals] == "ok")
    return int(above.sum()), int(silent.sum()), len(above)
