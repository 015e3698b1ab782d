"""How often a batch with no starts ends above the optimum: `python -m benchmarks.batch_search`.

The series of a batch share their rows and draw their own parameters. The reference is SciPy's
optimum from the true values, and the peer is a `curve_fit` loop that starts there.
"""

import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import curve_fit

import curvewright as cw
from benchmarks import fresh_shapes, tuning_shapes
from benchmarks.shapes import Shape, drawn_x
from benchmarks.timing import report, seconds

_LOOPED = 200


@dataclass
class Mixed:
    """Only the series in `signals` hold the curve. Each is in its own `units`, noise and all."""

    shape: Shape
    columns: dict
    y: np.ndarray
    units: np.ndarray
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
        curves = np.array([shape.curve(columns, values) for values in truth])
        clean = np.zeros((count, curves.shape[1]))
        clean[signals] = curves
        noise = 0.02 * np.ptp(curves, axis=1).mean() if shape.noise is None else shape.noise
        y = shape.noisy(clean, noise, random)
        units = noise_ratio ** random.random((count, 1))
        return cls(shape, columns, y * units, units, signals, truth)

    def fit(self):
        return cw.fit_many(
            self.shape.formula, data=self.columns | {"y": self.y}, **self.shape.options
        )

    def series(self):
        """Those with a signal, in the units of their true parameters."""
        return self.y[self.signals] / self.units[self.signals]

    def references(self):
        pairs = zip(self.series(), self.truth, strict=True)
        return np.array([self.shape.optimum(self.columns, y, start) for y, start in pairs])

    def reached(self, fits):
        """The objective of each series with a signal, in the same units."""
        values = np.array([fits.params[name][self.signals] for name in self.shape.ranges])
        fitted = self.shape.curve(self.columns, values[..., None]) / self.units[self.signals]
        return np.sum(self.shape.misfit(self.series(), fitted) ** 2, axis=1)

    def looped(self):
        def model(_, *values):
            return self.shape.curve(self.columns, values)

        for y, start in zip(self.series()[:_LOOPED], self.truth, strict=False):
            with suppress(RuntimeError):
                curve_fit(
                    model, None, y, start, y if self.shape.relative else None, check_finite=False
                )


def record(label, batches, count):
    """Each of the `batches` is a shape, the share of series that hold it, and the noise ratio."""
    missed = total = 0
    for shape, share, noise_ratio in batches:
        batch = Mixed.of(shape, int(count / share**0.5), share, noise_ratio)
        above = np.count_nonzero(~(batch.reached(batch.fit()) <= batch.references() * (1 + 1e-4)))
        missed, total = missed + above, total + len(batch.signals)
        ours, theirs = seconds(batch.fit, batch.looped, rounds=3)
        each = theirs / min(_LOOPED, len(batch.signals))
        work = f"{shape.name}: {above} of {len(batch.signals)}"
        report(work, ours / len(batch.y), "curve_fit loop", each, 20)
    print(f"{label}: {missed} of {total} series with a signal end above it ({missed / total:.3%})")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    series = int(sys.argv[1]) if sys.argv[1:] else 10_000
    record("tuning", tuning_shapes.BATCHES, series)
    record("fresh", fresh_shapes.BATCHES, series)
    record("fresh, ordinary", [(shape, 1, 1) for shape in fresh_shapes.SHAPES], series // 5)
