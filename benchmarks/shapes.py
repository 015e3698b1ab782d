"""Seeded problems with known answers, for measuring the start search.

A shape is a formula, a design that places its rows, and a range for each parameter, in units
where all are of ordinary size. A problem draws parameters, rows and noise, finds the reference
optimum with SciPy from the true values, and then rescales the predictors and y. Each formula keeps
its form under such a change of units, so the best sum of squares simply scales with y.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.special
from scipy.optimize import least_squares

import curvewright as cw

_FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in ["exp", "sqrt", "sin", "cos", "tan", "tanh", "sinh", "cosh", "where", "pi"]
    },
    **{name: getattr(np, name) for name in ["abs", "sign", "log10", "log1p", "expm1"]},
    "ln": np.log,
    "atan": np.arctan,
    "asinh": np.arcsinh,
    "atan2": np.arctan2,
    "min": np.minimum,
    "max": np.maximum,
    "erf": scipy.special.erf,
    "erfc": scipy.special.erfc,
}


@dataclass(frozen=True)
class Shape:
    """`design(random)` gives the predictors by name; without one, x has 25 to 200 values in
    `x_range`. `noise` is its standard deviation, or else 0.5% to 8% of the curve's range. A
    `function` of x and the parameters is fitted in place of the formula, in its own units. Noise
    that is `relative` is that share of y; it is fitted with the weights 1/y², whose fixed points
    are the minima of the gamma deviance."""

    name: str
    formula: str
    x_range: tuple[float, float] | None
    ranges: dict[str, tuple[float, float]]
    log_x: bool = False
    design: Callable | None = None
    noise: float | None = None
    function: Callable | None = None
    relative: bool = False

    @property
    def options(self):
        return {"weights": "1/y^2"} if self.relative else {}

    def noisy(self, clean, noise, random):
        scatter = noise * random.standard_normal(clean.shape)
        return clean * np.exp(scatter) if self.relative else clean + scatter

    def misfit(self, y, fitted):
        """Residuals, whose squares sum to the objective."""
        if not self.relative:
            return y - fitted
        excess = y / fitted - 1
        return np.sign(excess) * np.sqrt(2 * abs(excess - np.log1p(excess)))

    def curve(self, x, values):
        """By Python's own evaluation of these trusted formulas, apart from the product's parser."""
        columns = x if isinstance(x, dict) else {"x": x}
        names = _FUNCTIONS | dict(zip(self.ranges, values, strict=True)) | columns
        with np.errstate(all="ignore"):
            if self.function:
                return self.function(columns["x"], *values)
            return eval(self.formula.replace("^", "**"), names)

    def optimum(self, columns, y, start):
        """SciPy's local minimum from `start`, as the value of the objective."""

        def residuals(values):
            misfit = self.misfit(y, self.curve(columns, values))
            return np.nan_to_num(misfit, nan=1e30, posinf=1e30, neginf=-1e30)

        sizes = abs(np.asarray(start)) if self.function else 1.0
        with np.errstate(all="ignore"):
            best = least_squares(
                lambda scaled: residuals(scaled * sizes), start / sizes,
                x_scale="jac", ftol=1e-12, xtol=1e-12, max_nfev=300,
                diff_step=1e-5 if self.function else None,
            )  # fmt: skip
        return 2 * best.cost


@dataclass(frozen=True)
class Problem:
    shape: Shape
    data: dict[str, np.ndarray]
    least: float

    def fit(self):
        shape = self.shape
        return cw.fit(shape.function or shape.formula, data=self.data, **shape.options)

    def excess(self, fit):
        """The share by which the fit lies above the reference, beyond rounding."""
        y = self.data["y"]
        misfit, rounding = self.shape.misfit(y, fit.fitted), 1e-20 * (self.shape.relative or y @ y)
        return (misfit @ misfit + rounding) / (self.least + rounding) - 1

    def is_solved_by(self, fit):
        return self.excess(fit) <= 1e-4


def shape(name, formula, x, log_x=False, **ranges):
    return Shape(name, formula, x, ranges, log_x)


def designed(name, model, design, noise, relative=False, **ranges):
    """`model` is a formula, or a Python function that cannot be traced."""
    formula, function = ("", model) if callable(model) else (model, None)
    return Shape(
        name,
        formula,
        None,
        ranges,
        design=design,
        noise=noise,
        function=function,
        relative=relative,
    )


def drawn_x(random, x_range, log_x, uneven):
    count = int(random.integers(25, 201))
    place = np.sort(random.random(count)) if uneven else np.linspace(0, 1, count)
    low, high = x_range
    return low * (high / low) ** place if log_x else low + (high - low) * place


def problem(shape, seed):
    random = np.random.default_rng([seed, *shape.name.encode()])
    if shape.design:
        columns = shape.design(random)
    else:
        columns = {"x": drawn_x(random, shape.x_range, shape.log_x, uneven=seed % 2)}
    truth = np.array([random.uniform(*limits) for limits in shape.ranges.values()])
    clean = shape.curve(columns, truth)
    noise = np.ptp(clean) * 0.005 * 16 ** random.random() if shape.noise is None else shape.noise
    y = shape.noisy(clean, noise, random)
    least = shape.optimum(columns, y, truth)
    x_unit, y_unit = (1.0, 1.0) if shape.function else 10 ** random.uniform(-9, 9, 2)
    data = {name: column * x_unit for name, column in columns.items()} | {"y": y * y_unit}
    return Problem(shape, data, least * (shape.relative or y_unit**2))
