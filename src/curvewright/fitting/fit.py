"""The calls that make a `Fit`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from curvewright.criteria.solving import solve
from curvewright.errors import FitWarning, InputError
from curvewright.fitting.result import Fit
from curvewright.fitting.saving import read_estimate
from curvewright.problem.estimate import Estimate
from curvewright.problem.functions import read_function
from curvewright.problem.pose import pose
from curvewright.problem.source import Source

if TYPE_CHECKING:
    from curvewright.fitting.fits import Fits
    from curvewright.infer.comparison import Comparison


def fit(
    model: str | Callable[..., Any],
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    start: Mapping[str, float] | Sequence[float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    fixed: Mapping[str, float] | None = None,
    sigma: Any = None,
    weights: Any = None,
    counts: Any = None,
    where: Any = None,
    method: Literal["linearized"] | None = None,
    loss: str = "squares",
    sigma_x: Any = None,
) -> Fit:
    """Fit a model, by least squares unless another loss is named. No starting values are needed.

    Examples:
        >>> fit("a*exp(-b*x) + c", x, y)
        >>> fit("rate = Vm*conc/(K + conc)", data=table)

    Args:
        model: a formula, a name such as "line", "poly3" or "power", or a function f(x, a, b, ...).
        x: the predictor's values; or, beside `data`, the column that x stands for.
        y: the response, given in the same way.
        data: a dict, or a pandas, Polars or Arrow table. Names that are columns are predictors.
        start: values to begin from, for all parameters or some.
        bounds: (lower, upper) by name, with None for no limit.
        fixed: values at which to hold parameters.
        sigma: known standard deviations of y, as an array, a number, a column or a formula.
        weights: relative inverse variances. In a formula such as "1/y^2", y is the fitted value.
        counts: how many times each row was observed.
        where: the rows to use, as a condition on columns or a Boolean array.
        method: "linearized" for the textbook straight-line form of a named model.
        loss: "squares", "absolute", "minimax", "huber", "bisquare" or "poisson".
        sigma_x: standard deviations of x, given as sigma is; for several predictors, a dict.

    Bad input raises InputError. A fit that does not converge is returned, with a FitWarning.
    """
    source = Source(x, y, data)
    stated = read_function(model, source, start, bounds, fixed) if callable(model) else model
    while True:
        problem = pose(
            stated, source, start=start, bounds=bounds, fixed=fixed,
            sigma=sigma, weights=weights, counts=counts, where=where, method=method,
            loss=loss, sigma_x=sigma_x,
        )  # fmt: skip
        estimate = Estimate(problem, solve(problem))
        # A trace that is wrong at the optimum leaves an opaque model, which is fitted in its turn.
        if isinstance(stated, str) or problem.model.opaque or stated.confirm(estimate.params):
            break
    if not estimate.converged:
        warnings.warn(" ".join(estimate.solution.notes), FitWarning, stacklevel=2)
    return Fit(estimate)


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` wrote."""
    return Fit(read_estimate(path))


def compare(*fits: "Fit | Fits | Sequence[Fit | Fits]") -> "Comparison":
    """Fits of the same data, in the order given:
    `model, dof, sse, aicc, bic, weight, f, pvalue, verdict`.

    `weight` is Akaike's. Every nested pair is tested, in `tests`.
    """
    from curvewright.infer.compare import compare

    given = [one for each in fits for one in (each if isinstance(each, Sequence) else [each])]
    return compare([_compared(one)._estimate for one in given])


def _compared(given: Any) -> Fit:
    """A batch stands for its joint fit."""
    fit = getattr(given, "joint", given)
    if not isinstance(fit, Fit):
        raise InputError(f"Only fits can be compared, not {given!r:.60}.")
    if hasattr(fit._estimate, "is_share"):
        raise InputError("One series of a shared batch is no whole fit. Compare fits.joint.")
    return fit
