"""`scipy.optimize.curve_fit`, by our engine wherever that gives what SciPy promises.

That is plain least squares on a function that can be traced. For anything else SciPy's own
optimiser runs, from our search's result if there is no `p0`; so its options, its errors and its
warnings are SciPy's by construction.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from curvewright.errors import InputError
from curvewright.fitting.scipy_call import Call, read_call, without_units
from curvewright.formula.all_rows import PLACE
from curvewright.formula.calling import Calling
from curvewright.problem.binding import bound
from curvewright.problem.functions import Reading, probe_values
from curvewright.problem.problem import Problem, Rows, Weighting
from curvewright.problem.signature import Arguments, split_matrix
from curvewright.problem.solution import Solution
from curvewright.problem.solving import solve, task_for
from curvewright.solve.factor import Factor

_SAME = 1e-10  # the share by which a real call's sum of squares may differ with no closer look
_MOST_PREDICTORS = 200
_NO_ROWS, _NO_WEIGHTS = Rows(), Weighting()


def curve_fit(
    f: Callable[..., Any],
    xdata: Any,
    ydata: Any,
    p0: Any = None,
    sigma: Any = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Any = (-np.inf, np.inf),
    method: str | None = None,
    jac: Any = None,
    *,
    full_output: bool = False,
    nan_policy: str | None = None,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Fit `ydata = f(xdata, *params)` by least squares, and return `popt, pcov`.

    The arguments, results, exceptions and warnings are those of `scipy.optimize.curve_fit`.
    Without `p0` a start is searched for, where SciPy would take ones. A `sigma` with a unit is
    converted to that of `ydata`, where SciPy would drop both.
    """
    ydata, sigma = without_units(ydata, sigma, p0, bounds)
    call = read_call(
        f, xdata, ydata, p0, sigma, check_finite, bounds, method, jac, nan_policy, kwargs
    )
    attempt = None
    if call is not None and (call.is_plain or p0 is None):
        attempt = _Attempt(f, call)
        if (result := attempt.result(absolute_sigma, full_output)) is not None:
            return result

    from scipy import optimize

    theirs = partial(
        optimize.curve_fit, f, xdata, ydata, sigma=sigma, absolute_sigma=absolute_sigma,
        check_finite=check_finite, bounds=bounds, method=method, jac=jac, full_output=full_output,
        nan_policy=nan_policy, **kwargs,
    )  # fmt: skip
    found = attempt.popt if attempt is not None and attempt.searched else None
    result = tuple(theirs(p0=p0 if found is None else found))
    if full_output and attempt is not None:
        result = (*result[:3], " ".join([result[3], *attempt.reading.model.notes]), result[4])
    return result


class _Attempt:
    """Our own fit. `popt` is None unless it reached a minimum."""

    def __init__(self, f: Callable[..., Any], call: Call) -> None:
        self.f, self.call, self.names = f, call, _names(call.size)
        self.begun = {} if call.start is None else dict(zip(self.names, call.start, strict=True))
        arguments = _arguments(f, call, self.names)
        values = (self.begun or probe_values(self.names)) | arguments.arrays
        self.reading = Reading(arguments, values, len(call.y))
        self.popt: np.ndarray | None = None
        if not self.reading.model.opaque:
            self._solve()
        if self.reading.model.opaque and call.start is None:
            self._solve()

    def _solve(self) -> None:
        call, model, self.popt = self.call, self.reading.model, None
        limits = {} if call.limits is None else dict(zip(self.names, call.limits, strict=True))
        weighting = _NO_WEIGHTS if call.sigma is None else Weighting(call.sigma, True)
        self.problem = Problem(
            model, {model.response.name: call.y, **self.reading.arrays}, call.y, weighting, None,
            self.begun, limits, {}, _NO_ROWS, 0, {}, {}, (),
        )  # fmt: skip
        try:
            if model.opaque:
                columns = {**self.problem.columns, PLACE: np.arange(len(call.y) + 0.0)}
                self.problem = bound(self.problem._replace(columns=columns), columns, _NO_ROWS)
            self.solution: Solution = solve(self.problem)
        except InputError:  # SciPy has its own way to refuse
            return
        free = self.problem.layout.free
        self.order = [free.index(name) for name in self.names]
        popt = self.solution.theta.take(self.order)
        if (model.opaque or self._is_confirmed(popt)) and self.solution.converged:
            self.popt = popt

    @property
    def searched(self) -> bool:
        """Whether `popt` was found with no help from a start."""
        if self.popt is None:
            return False
        return not self.begun or any(note.code == "start_failed" for note in self.solution.notes)

    def _is_confirmed(self, popt: np.ndarray) -> bool:
        """Whether a real call leaves the same residuals as the graph."""
        call, sse = self.call, self.solution.sse
        with np.errstate(all="ignore"):
            values = self.f(call.x.copy() if type(call.x) is np.ndarray else call.x, *popt)
            misfit = np.asarray(values) - call.y
            self.misfit = misfit if call.sigma is None else misfit / call.sigma
            if misfit.shape != call.y.shape:
                return False
            if abs(self.misfit.dot(self.misfit) - sse) <= _SAME * sse:
                return True
        return self.reading.confirm(dict(zip(self.names, popt, strict=True)), beyond=False)

    def result(self, absolute_sigma: bool, full_output: bool) -> tuple[Any, ...] | None:
        """None where SciPy must finish, as it must if the covariance is in doubt."""
        call = self.call
        if self.popt is None or self.reading.model.opaque or not call.is_plain:
            return None
        root, spare = self.solution.root, len(call.y) - call.size
        if any(note.code == "on_bound" for note in self.solution.notes):
            # SciPy's covariance takes no notice of bounds.
            factor = Factor(
                task_for(self.problem, self.solution.weights).points, self.solution.theta
            )
            root = factor.root() if factor.finite else root[:, :0]
        if root.shape[1] < call.size or not (spare or absolute_sigma):
            return None
        root = root.take(self.order, axis=0)
        pcov = root.dot(root.T)
        if not absolute_sigma:
            pcov *= self.solution.sse / spare
        if not full_output:
            return self.popt, pcov
        message = " ".join(["A minimum was reached.", *self.solution.notes])
        return self.popt, pcov, self._details(), message, 1

    def _details(self) -> dict[str, Any]:
        details = {"nfev": 2, "fvec": self.misfit}  # the trace, and its check
        if self.call.method != "lm":
            return details
        from scipy.linalg import qr

        points = task_for(self.problem, self.solution.weights).points
        slopes = np.hstack(list(points.weighted_rows(self.solution.theta)))[1:][self.order]
        q, r, pivots = qr(slopes.T, mode="economic", pivoting=True)
        fjac = np.zeros(slopes.shape)
        fjac[:, : len(r)] = r.T
        return details | {"fjac": fjac, "ipvt": pivots, "qtf": q.T @ self.misfit}


@lru_cache(maxsize=64)
def _names(size: int) -> tuple[str, ...]:
    return tuple(f"p{k}" for k in range(size))


def _arguments(f: Callable[..., Any], call: Call, names: tuple[str, ...]) -> Arguments:
    """An `xdata` that is no array of predictors is passed on as it is, even to the trace."""
    x, count = call.x, len(call.y)
    if type(x) is np.ndarray and x.shape == (count,):
        return Arguments(Calling(f, ("x", *names)), names, {"x": "x"}, {"x": x})
    is_matrix = type(x) is np.ndarray and x.ndim == 2 and count in x.shape
    if is_matrix and 0 < x.size <= _MOST_PREDICTORS * count:
        matrix, arrays = split_matrix("x", x, count)
        return Arguments(Calling(f, (matrix, *names)), names, {n: n for n in arrays}, arrays)
    return Arguments(Calling(partial(f, x), names), names, {}, {})
