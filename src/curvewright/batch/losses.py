"""Chunks whose weights follow the fit, or whose loss is robust or Poisson."""

import copy
import math
from typing import Any, Self

import numpy as np

from curvewright.batch.choices import Which, numbers_of
from curvewright.batch.chunk import Chunk, Form
from curvewright.batch.ledger import Ledger, Results, Status
from curvewright.batch.series import Series
from curvewright.criteria.poisson import FIRMER, stand_in
from curvewright.criteria.reweighting import base_weights, reweigh
from curvewright.criteria.robust import running_median, sizes_and_scale, summary
from curvewright.problem.poles import rows_on_pole

_STEADY = 3e-4  # of a weight; the fit moves by about that share of a standard error


class Refitted:
    """A chunk, as `reweigh` drives it. It is a copy, which is given other weights."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = copy.copy(chunk)
        self.problem, self.observations = chunk.problem, chunk.observations
        self.is_stacked = False

    def values(self, theta: np.ndarray) -> np.ndarray:
        return self.chunk.values(theta)

    def refit(self, theta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.is_stacked:
            self.chunk.change_weights(weights)
        else:
            self.chunk.set_weights(weights)
            self.is_stacked = True
        return self.chunk.nearer(theta)

    def only(self, rows: np.ndarray) -> Self:
        return type(self)(self.chunk.only(rows))


def settle_weights(ledger: Ledger, chunk: Chunk, which: Which) -> None:
    """The last stage of least squares whose weights follow the fit."""
    results = Results(*(part[which] for part in ledger.best))
    theta, settled = reweigh(Refitted(chunk), results.theta, _STEADY, "squares")
    chunk.weigh(base_weights(chunk.problem, chunk.values(theta)))
    unsettled = ~settled & (results.status <= Status.NOT_CONVERGED)
    results = results.replaced(chunk.descend(theta, 50, project=False), settled)
    results.status[unsettled], results.errors[unsettled] = Status.NOT_CONVERGED, math.nan
    ledger.write(which, results)
    ledger.sst[which] = np.where(settled, chunk.sst, ledger.sst[which])


def withdraw_on_poles(ledger: Ledger, chunk: Chunk, which: Which) -> None:
    fitted, status = chunk.values(ledger.best.theta[which]), ledger.best.status[which]
    on_pole = rows_on_pole(chunk.problem, fitted, status < Status.NOT_CONVERGED, chunk.used)
    ledger.withdraw(numbers_of(which)[on_pole.any(axis=1)], Status.INFINITE_WEIGHTS)


class LossChunk(Chunk):
    """Starts are scored, and brought near, by least squares on a stand-in for y. The errors in
    its results are the standard errors themselves."""

    def __init__(self, series: Series, form: Form, which: Which) -> None:
        super().__init__(series, form, which)
        self._tamed: Chunk | None = None
        if self.problem.loss == "poisson":  # the search sets each deviance against a constant's
            y, weights = self.problem.y, 1.0 if self.roots is None else self.roots**2
            mean = np.mean(y * weights, axis=1) / np.mean(weights + 0 * y[:1], axis=1)
            self.sst = np.where(self.sst == 0, 0, self.constant_at(mean, poisson=True).sse)

    @property
    def as_squares(self) -> Chunk:
        if self.problem.loss == "squares":
            return self
        if self._tamed is None:
            problem, weights = self.problem, self.weights
            if problem.loss == "poisson":
                y, weights = stand_in(problem)
            else:
                y = running_median(problem, 5)
            self._tamed = copy.copy(self)
            self._tamed.problem = problem._replace(y=y, loss="squares")
            self._tamed.weigh(weights)
        return self._tamed

    def descend(
        self, starts: np.ndarray, steps: int, *, project: bool, damping: float = 1e-3
    ) -> Results:
        program, given = self.form.program, starts
        if project or program.linear_count == program.size:
            starts = Chunk.descend(self.as_squares, starts, steps, project=True).theta
        if self.problem.loss != "poisson":
            return self._robust(np.broadcast_to(starts, (len(self.sst), program.size)))
        results = super().descend(starts, 2 * steps + 10, project=False)
        undefined = results.status == Status.UNDEFINED
        if starts is not given and undefined.any():  # least squares has dipped below zero
            results = results.replaced(
                super().descend(given, 2 * steps + 10, project=False), undefined
            )
        return results

    def _robust(self, starts: np.ndarray) -> Results:
        problem, observations = self.problem, self.observations
        theta, settled = reweigh(Refitted(self), starts, _STEADY, problem.loss)
        fitted = self.values(theta)
        base: Any = base_weights(problem, fitted)
        sizes, scale = sizes_and_scale(problem, fitted, base, observations)
        found = summary(problem, sizes, scale, observations, self.form.program.size)
        # The errors are those of least squares on the equivalent problem, here without its noise.
        equivalent = copy.copy(self)
        equivalent.problem = problem._replace(y=fitted, loss="squares")
        equivalent.weigh(found.kept * (1.0 if base is None else base))
        results = Chunk.descend(equivalent, theta, 0, project=False, damping=0.0)
        unsettled = ~settled & (results.status < Status.NOT_CONVERGED)
        results.status[unsettled], results.errors[unsettled] = Status.NOT_CONVERGED, math.nan
        errors = results.errors * np.sqrt(found.variance)[:, None]
        return results._replace(errors=errors, objective=found.objective)


def _firmly_on_zero(ledger: Ledger, chunk: Chunk, numbers: np.ndarray) -> np.ndarray:
    """Move these series onto a firmer floor, and return their curves."""
    exposure, best = chunk.problem.stated_weights(), ledger.best
    for factor in FIRMER[:2]:
        chunk.set_weights(
            factor * (np.ones(chunk.problem.y.shape[1]) if exposure is None else exposure)
        )
        firmer = Chunk.descend(chunk, best.theta[numbers], 100, project=False)
        best.theta[numbers], best.objective[numbers] = firmer.theta, firmer.objective / factor
    return chunk.values(best.theta[numbers])


def measure_squares(ledger: Ledger, chunk: Chunk, which: Which, *, alone: bool = True) -> None:
    """Sr and St, where the objective is something else, or is not on y's own scale. Series that
    share parameters cannot be moved `alone`."""
    problem, stated = chunk.problem, chunk.problem.weighting.values
    y, fitted = problem.y, chunk.values(ledger.best.theta[which])
    weights, status = base_weights(problem, fitted), ledger.best.status[which]
    if problem.loss == "poisson":  # a curve that rests on zero is held as if by a bound
        held = (status <= Status.ON_BOUND) & (fitted < 0).any(axis=1)
        ledger.best.status[which] = np.where(held, Status.ON_BOUND, status)
        if alone and held.any():
            numbers = numbers_of(which)[held]
            fitted[held] = _firmly_on_zero(ledger, chunk.only(held), numbers)
    if problem.model.original is not None:
        y, fitted = problem.columns["y"], problem.to_measured(fitted)
        weights = stated**-2.0 if problem.weighting.known and stated is not None else weights
    each = 1.0 if chunk.observations is None else chunk.observations
    total = np.broadcast_to(
        each if weights is None else np.where(each > 0, weights * each, 0), y.shape
    )
    centred = y - np.einsum("ij,ij->i", total, y)[:, None] / total.sum(axis=1, keepdims=True)
    for sums, part in ((ledger.sse, y - fitted), (ledger.sst, centred)):
        sums[which] = np.einsum("ij,ij,ij->i", total, part, part)
