"""The result of a fit. Its methods are doors to the modules that do the work."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, NoReturn, TypeVar

import numpy as np

from curvewright.fitting import saving
from curvewright.infer.diagnostics import fit_notes
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.prediction import called_points, new_noise, new_range
from curvewright.show import summary
from curvewright.show.shown import Shown

if TYPE_CHECKING:
    from curvewright.infer.derive import Derived
    from curvewright.infer.hypothesis import Test
    from curvewright.infer.intervals import Intervals
    from curvewright.show.document import Document
    from curvewright.tables.table import Table

T = TypeVar("T")
Interval = Literal["confidence", "prediction"]


class _Figure(Generic[T]):
    """An attribute that is read from the estimate. An array comes out read-only."""

    def __init__(self, meaning: str) -> None:
        self.__doc__ = meaning

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __get__(self, fit: Fit | None, _: type | None = None) -> T:
        value = self if fit is None else getattr(fit._estimate, self.name)
        if isinstance(value, np.ndarray):
            value = value.view()
            value.flags.writeable = False
        return value  # type: ignore[return-value]


class Fit(Shown):
    """A fitted curve: an immutable value that owns a copy of its data. Call it to evaluate it.

    A number that is not justified is NaN, and `notes` says why.
    """

    __slots__ = ("_estimate",)
    _estimate: Estimate
    _shown_as = "fit"

    params = _Figure[dict[str, float]]("Each parameter's value.")
    stderr = _Figure[dict[str, float]]("Each parameter's standard error; 0 for a fixed one.")
    covariance = _Figure[np.ndarray]("The covariance matrix, in the order of `params`.")
    fitted = _Figure[np.ndarray]("The curve at each row used, on the scale of `sse`.")
    residuals = _Figure[np.ndarray]("Measured minus fitted, unweighted.")
    rows = _Figure[np.ndarray]("The position in the input of each row used, from 0.")
    n = _Figure[int]("The number of observations.")
    dof = _Figure[int]("The degrees of freedom that remain.")
    dropped = _Figure[int]("The number of rows left out for a missing value.")
    sse = _Figure[float]("Sr, the weighted sum of squared residuals.")
    sst = _Figure[float]("St, the weighted sum of squares about the weighted mean.")
    residual_sd = _Figure[float]("s_y/x, the square root of sse/dof.")
    r2 = _Figure[float]("1 - sse/sst. It is negative if the mean fits better.")
    adjusted_r2 = _Figure[float]("r2, charged for the number of parameters.")
    r = _Figure[float]("The root of r2; for a straight line, with the sign of the slope.")
    aicc = _Figure[float]("Akaike's criterion, corrected for small samples.")
    bic = _Figure[float]("The Bayesian information criterion.")
    objective = _Figure[float]("The value of what was minimised.")
    chi2 = _Figure[float]("χ², where sigma was given.")
    reduced_chi2 = _Figure[float]("χ²/dof, where sigma was given.")
    pvalue = _Figure[float]("The chance of so large a χ² if the model and sigma are right.")
    loss = _Figure[str]("The criterion of best fit.")
    scale = _Figure[float]("The noise level that a robust loss judged the points by.")
    discounted = _Figure[np.ndarray]("The input positions of the rows that a robust loss cut.")
    robust_weights = _Figure[np.ndarray]("For each row used, the factor by which it was cut.")
    peaks = _Figure[np.ndarray]("The input positions of the rows where a minimax error peaks.")
    converged = _Figure[bool]("Whether a minimum was reached.")

    def __init__(self, estimate: Estimate) -> None:
        object.__setattr__(self, "_estimate", estimate)
        estimate.settle()

    def __setattr__(self, name: str, _: object) -> NoReturn:
        raise AttributeError(f"A fit cannot be changed, so {name} cannot be set.")

    def __reduce__(self) -> tuple[type[Fit], tuple[Estimate]]:
        return type(self), (self._estimate,)

    @property
    def notes(self) -> tuple[Note, ...]:
        """What is doubtful and what to do: sentences, each with a stable `code`."""
        return fit_notes(self._estimate)

    @property
    def equation(self) -> str:
        """The formula with its numbers in, to enough digits to reproduce the curve."""
        return summary.equation(self._estimate)

    @property
    def derived(self) -> dict[str, Derived]:
        """A named model's own quantities, such as `half_life`, each with its 95% interval.
        For a large fit that is approximate, as its notes say; `derive` always profiles."""
        return summary.derived(self._estimate)

    def __call__(self, /, *x: Any, **columns: Any) -> Any:
        """The curve at `x`: a number or an array; for several predictors, a table or keywords."""
        return called_points(self._estimate.problem, x, columns).curve(self._estimate)

    def predict(
        self,
        x: Any = None,
        interval: Interval = "confidence",
        *,
        level: float = 0.95,
        sigma: Any = None,
        weights: Any = None,
    ) -> Table:
        """The curve at `x`, or at the data, with a band: `x, y, lower, upper, extrapolated`.

        "confidence" bounds the curve, and "prediction" one new reading. For a weighted fit, the
        reading's noise comes from the fit's formula for it, or else from `sigma` or `weights`.
        """
        from curvewright.infer.predict import predict

        sigma, weights = new_noise(self._estimate.problem, sigma, weights)
        return predict(self._estimate, x, interval, level, sigma, weights)

    def invert(
        self,
        y0: Any,
        interval: Interval = "prediction",
        replicates: bool = False,
        within: Any = None,
        *,
        level: float = 0.95,
        sigma: Any = None,
        weights: Any = None,
    ) -> Table:
        """The x behind each reading: `y, x, lower, upper, status`, a row for every solution.

        Solutions are sought among the data, or `within` (lowest, highest). With `replicates`,
        the readings along the last axis are of one unknown. "confidence" takes `y0` as exact.
        """
        from curvewright.infer.invert import invert

        sigma, weights = new_noise(self._estimate.problem, sigma, weights)
        within = new_range(self._estimate.problem, within)
        return invert(
            self._estimate, y0, interval=interval, replicates=replicates, within=within,
            level=level, sigma=sigma, weights=weights,
        )  # fmt: skip

    def intervals(
        self,
        method: Literal["profile", "wald", "bootstrap"] = "profile",
        resamples: int = 2000,
        seed: int = 0,
        *,
        level: float = 0.95,
    ) -> Intervals:
        """`{name: (lower, upper)}`. By profile, a side that the data do not bound is infinite."""
        from curvewright.infer.intervals import intervals

        return intervals(self._estimate, method, level, resamples, seed)

    def derive(self, expression: str, *, level: float = 0.95) -> Derived:
        """A function of the parameters, such as "ln(2)/b" or a named model's "half_life":
        `value, stderr, lower, upper`; and `branches`, where a denominator may be 0."""
        from curvewright.infer.derive import derive

        return derive(self._estimate, expression, level)

    def test(
        self, values: Mapping[str, float] | None = None, /, *, level: float = 0.95, **named: float
    ) -> Test:
        """Test that parameters have these values, as `test(a=0, b=1)` or `test({"a": 0})`."""
        from curvewright.infer.hypothesis import test_values

        return test_values(self._estimate, values, named, level)

    def lack_of_fit(self, *, level: float = 0.95) -> Test:
        """Test the model's shape against the scatter of replicates, or against sigma."""
        from curvewright.infer.hypothesis import lack_of_fit

        return lack_of_fit(self._estimate, level)

    def diagnostics(self) -> Table:
        """A row for each point used: `residual, studentized, leverage, cooks`."""
        from curvewright.infer.diagnostics import diagnostics

        return diagnostics(self._estimate)

    def steps(self, base: float | None = None) -> Document:
        """The working as a textbook sets it out; `base=10` for common logarithms."""
        from curvewright.show.steps import fit_steps

        return fit_steps(self._estimate, base)

    def export(self, target: str) -> str:
        """The curve as "python", "c", "javascript", "matlab", "r", "excel" or "latex" text."""
        from curvewright.show.export import export

        return export(self._estimate, target)

    def to_dict(self) -> dict[str, Any]:
        """The results as plain values for JSON, with None for a withheld number."""
        return summary.as_dict(self._estimate)

    def save(self, path: str | os.PathLike[str], data: bool = True) -> None:
        """Write JSON that `load` opens. With `data=False`, only what prediction needs."""
        saving.write_estimate(self._estimate, path, data)

    def __repr__(self) -> str:
        return summary.report(self._estimate).text()

    def _repr_html_(self) -> str:
        return summary.report(self._estimate).html()
