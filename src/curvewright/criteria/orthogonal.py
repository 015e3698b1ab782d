"""Errors in x as well as in y: orthogonal distance regression, by odrpack.

odrpack is given the problem in standard units: a parameter's step is its standard error, and a
point's shift is its own sigma. So nothing in it depends on the user's units.
"""

import math
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from curvewright.criteria.stage import Stage
from curvewright.engine.callbacks import Callbacks
from curvewright.formula.derivatives import gradient
from curvewright.formula.evaluate import evaluate
from curvewright.problem.solution import Criterion, Solution
from curvewright.problem.solving import solve_weighted

_FAR = 1e30  # stands for a value outside the model's domain
_ORIGIN = 10.0  # odrpack measures progress relative to each unknown's size
_TOUCHING = 1e-7  # standard errors
_lock = threading.Lock()  # its Fortran keeps state between calls


class Shifted:
    """The model at parameters θ, and at predictors moved by `shifts` of their sigmas."""

    def __init__(self, stage: Stage) -> None:
        self.problem, self.curve, given = stage.problem, stage.curve, stage.problem.x_sigma or {}
        self.names, self.sigmas = list(given), np.array(list(given.values()))
        self.partials = gradient(self.curve.program.expression, self.names, varying=self.names)

    def columns(self, shifts: Any) -> Mapping[str, np.ndarray]:
        columns = self.problem.columns
        moved = zip(self.names, shifts * self.sigmas, strict=True)
        return {**columns, **{name: columns[name] + shift for name, shift in moved}}

    def rows(self, theta: np.ndarray, shifts: Any, partials: bool) -> np.ndarray:
        curve, count = self.curve._replace(theta=theta), len(self.problem.y)
        return curve.at(self.columns(shifts), count, partials=partials, limits=False)

    def slopes(self, theta: np.ndarray, shifts: Any) -> np.ndarray:
        """The change in y for one sigma of each predictor."""
        program = self.curve.program
        known = zip(
            (*program.parameters, *program.givens), (*theta, *self.curve.givens), strict=True
        )
        values = {**self.columns(shifts), **dict(known)}
        pairs = zip(self.partials, self.sigmas, strict=True)
        return np.nan_to_num(
            [evaluate(p, values) * sigma for p, sigma in pairs], posinf=0, neginf=0
        )

    def weights(self, theta: np.ndarray, shifts: Any, own: np.ndarray) -> np.ndarray:
        """With the error in x carried into y."""
        return np.asarray(1 / (1 / own + (self.slopes(theta, shifts) ** 2).sum(axis=0)))


def solve_orthogonal(stage: Stage) -> Solution:
    problem, model, own, start = stage.problem, Shifted(stage), stage.weights, stage.first
    assert own is not None
    for _ in range(2):  # the effective variances bring the start close
        weights = model.weights(stage.theta_of(start), 0.0, own)
        begun = dict(zip(problem.layout.free, start.theta.tolist(), strict=True))
        start = solve_weighted(problem.as_squares._replace(start=begun), weights)
    theta, shifts, converged = _descended(stage, model, start, own)
    fitted, counts = model.rows(theta, shifts, False)[0], problem.with_counts(np.ones(len(own)))
    objective = float(np.sum(counts * (own * (problem.y - fitted) ** 2 + (shifts**2).sum(axis=0))))
    # At the nearest points of the curve, the problem is one of weighted least squares.
    y = problem.y + (model.slopes(theta, shifts) * shifts).sum(axis=0)
    weights, dof = model.weights(theta, shifts, own), problem.n - stage.size
    variance = 1.0 if problem.weighting.known else objective / dof if dof else math.nan
    moved = problem._replace(columns=model.columns(shifts))
    there = Stage(
        moved._replace(weighting=problem.weighting._replace(known=False)), stage.first, weights
    )
    there.curve = stage.curve
    criterion = Criterion(objective, variance, dof, variance)
    pulls = (y - fitted) * np.sqrt(weights)
    criterion = there.with_pulls(theta, pulls, np.ones(len(y), bool), criterion)
    criterion = criterion._replace(columns={name: moved.columns[name] for name in model.names})
    solution = stage.concluded(theta, criterion, converged=converged)
    return solution._replace(sse=objective, weights=weights)


def _descended(
    stage: Stage, model: Shifted, start: Solution, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    problem, centre = stage.problem, stage.theta_of(start)
    noise = 1.0 if problem.weighting.known else math.sqrt(start.sse / problem.n) or 1.0
    root = start.curve.root if stage.bounds is None else start.root
    units = np.linalg.norm(root, axis=1) * noise
    units = np.where(units > 0, units, abs(centre) / 100 + (centre == 0))
    roots, shape = np.sqrt(own) / noise, model.sigmas.shape

    def unpacked(places: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        theta = centre + (beta[: stage.size] - _ORIGIN) * units
        return theta, (places.reshape(shape) - _ORIGIN) * noise

    def misfit(places: np.ndarray, beta: np.ndarray) -> np.ndarray:
        values = (model.rows(*unpacked(places, beta), False)[0] - problem.y) * roots
        return np.nan_to_num(values, nan=_FAR, posinf=_FAR, neginf=-_FAR)

    def by_beta(places: np.ndarray, beta: np.ndarray) -> np.ndarray:
        rows = model.rows(*unpacked(places, beta), True)[1:] * roots * units[:, None]
        return np.nan_to_num(rows) if stage.size else np.zeros((1, shape[1]))

    def by_place(places: np.ndarray, beta: np.ndarray) -> np.ndarray:
        return np.asarray(model.slopes(*unpacked(places, beta)) * roots * noise)

    counts = np.ones(shape[1]) if problem.counts is None else problem.counts
    limits = None
    if stage.bounds is not None:
        lower, upper = np.clip(_ORIGIN + (stage.bounds - centre) / units, -_FAR, _FAR)
        limits = (lower, upper)
    beta, held = np.full(stage.size or 1, _ORIGIN), np.zeros(stage.size or 1, bool)
    for _ in range(2 * stage.size + 1):
        result = _odr_fit(
            misfit, by_beta, by_place, np.full(shape, _ORIGIN), beta, fix_beta=held,
            weight_x=np.tile(counts, (shape[0], 1)), weight_y=counts, bounds=limits,
            maxit=500, ndigit=14, sstol=1e-15, partol=1e-13,
        )  # fmt: skip
        if limits is None:
            break
        # odrpack cuts its step short at a bound and stalls, so what presses on one is held there.
        end = result.xplusd, (beta := result.beta)
        uphill = by_beta(*end) @ (counts * misfit(*end))
        pressing = abs(beta - np.where(uphill > 0, *limits)) < _TOUCHING
        if (pressing == held).all():
            break
        held = pressing
    theta, shifts = unpacked(result.xplusd, result.beta)
    for wall in () if stage.bounds is None else stage.bounds:
        theta = np.where(abs(theta - wall) < _TOUCHING * units, wall, theta)
    return theta, shifts, result.info < 10_000 and result.info % 10 in (1, 2, 3)


def _odr_fit(
    misfit: Callable[..., np.ndarray],
    by_beta: Callable[..., np.ndarray],
    by_place: Callable[..., np.ndarray],
    places: np.ndarray,
    beta: np.ndarray,
    **options: Any,
) -> Any:
    """odrpack goes on calling Python after an exception, which makes a SystemError of it. So it
    sees none, and is brought to its end by a model that is zero everywhere."""
    from odrpack import odr_fit

    callbacks, y = Callbacks(), np.zeros(places.shape[1])
    f = callbacks.guarded(misfit, lambda *_: np.zeros(len(y)))
    jac_beta = callbacks.guarded(by_beta, lambda *_: np.zeros((len(beta), len(y))))
    jac_x = callbacks.guarded(by_place, lambda *_: np.zeros(places.shape))

    def solve() -> Any:
        with _lock:
            return odr_fit(f, places, y, beta, jac_beta=jac_beta, jac_x=jac_x, **options)

    return callbacks.run(solve)
