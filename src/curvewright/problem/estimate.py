"""The figures that describe a solved problem."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.notes import Note
from curvewright.problem.losses import ROBUST
from curvewright.problem.problem import Problem
from curvewright.problem.solution import Solution
from curvewright.problem.standards import lowest_above_blank
from curvewright.tables.blocks import in_blocks

_NO_FREEDOM = Note(
    "no_dof",
    "There are as many parameters as points, so nothing is left to measure the noise by, and "
    "there are no standard errors. Add points, or give sigma.",
)
_CONSTANT = Note("constant_response", "The response does not vary, so r² has no meaning.")


class Estimate:
    """A problem with its solution. Each figure is worked out when it is first asked for.

    `variance` belongs to the scale on which the squares were summed. So do the figures from `sse`
    on, except for a straight-line form, where they are on y's own scale.
    """

    def __init__(self, problem: Problem, solution: Solution) -> None:
        self.problem, self.solution = problem, solution
        self.known_noise = problem.weighting.known or problem.loss == "poisson"
        self.converged, self.loss = solution.converged, problem.loss
        self.n, self.dropped = problem.n, problem.dropped

    @property
    def dof(self) -> int:
        return self.n - self.solution.rank

    @property
    def variance(self) -> float:
        if self.solution.criterion is not None:
            return self.solution.criterion.variance
        return 1.0 if self.known_noise else self.objective / self.dof if self.dof else math.nan

    @property
    def objective(self) -> float:
        criterion = self.solution.criterion
        return self.solution.sse if criterion is None else criterion.objective

    @cached_property
    def as_squares(self) -> "Estimate":
        """The estimate of the equivalent least-squares problem; for most fits, this one."""
        criterion = self.solution.criterion
        if criterion is None or self.problem.is_plain:
            return self
        self.require_data()
        problem, weights = self.problem.equivalent(criterion)
        criterion = criterion._replace(objective=criterion.sse)
        solution = self.solution._replace(sse=criterion.sse, weights=weights, criterion=criterion)
        return Estimate(problem, solution)

    @property
    def scale(self) -> float:
        return math.nan if self.solution.criterion is None else self.solution.criterion.scale

    @property
    def robust_weights(self) -> np.ndarray:
        criterion, ones = self.solution.criterion, np.ones(len(self.rows))
        return ones if criterion is None or criterion.factors is None else criterion.factors

    @property
    def discounted(self) -> np.ndarray:
        return self._marked(self.loss in ROBUST)

    @property
    def peaks(self) -> np.ndarray:
        return self._marked(self.loss == "minimax")

    def _marked(self, wanted: bool) -> np.ndarray:
        criterion = self.solution.criterion
        if not wanted or criterion is None:
            return np.empty(0, int)
        return np.asarray(self.rows[criterion.marked])

    def settle(self) -> None:
        """A function may read something that changes later, so its values are taken now."""
        if (rows := self.problem.model.all_rows) is not None and rows.fitted is None:
            self.curve_values  # noqa: B018 - which keeps them
            with np.errstate(all="ignore"):
                rows.settle({name: np.float64(value) for name, value in self.params.items()})

    def require_data(self) -> None:
        if not len(self.problem.y):
            raise InputError("This needs the data, but the fit was saved without them.")

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        columns = {name: self.problem.columns[name] for name in self.problem.model.predictors}
        return {name: (float(c.min()), float(c.max())) for name, c in columns.items()}

    @cached_property
    def lowest_standard(self) -> float:
        """The least x above a blank at 0; NaN without a blank, or with several predictors."""
        if len(self.ranges) != 1:
            return math.nan
        [(name, (low, _))] = self.ranges.items()
        may_be_blank = low == 0 and name not in self.problem.clocks
        return lowest_above_blank(self.problem.columns[name]) if may_be_blank else math.nan

    @property
    def rows(self) -> np.ndarray:
        self.require_data()
        positions = self.problem.rows.positions
        return np.arange(len(self.problem.y)) if positions is None else positions

    def by_name(self, free: list[float], fixed: dict[str, float]) -> dict[str, float]:
        values = dict(zip(self.problem.layout.free, free, strict=True)) | fixed
        return {name: values[name] for name in self.problem.model.parameters}

    @property
    def params(self) -> dict[str, float]:
        return self.by_name(self.solution.theta.tolist(), dict(self.problem.fixed))

    @property
    def stderr(self) -> dict[str, float]:
        noise = math.sqrt(self.variance)
        errors = [noise * math.hypot(*row) for row in self.solution.root.tolist()]
        others = dict.fromkeys(self.problem.fixed, 0.0) | dict.fromkeys(
            self.solution.withheld, math.nan
        )
        return self.by_name(errors, others)

    @property
    def covariance(self) -> np.ndarray:
        names, free = self.problem.model.parameters, self.problem.layout.free
        root = np.zeros((len(names), max(self.solution.root.shape[1], 1)))
        root[[names.index(name) for name in free], : self.solution.root.shape[1]] = (
            self.solution.root
        )
        with np.errstate(all="ignore"):
            root[[name in free for name in names]] *= math.sqrt(self.variance)
            root[[name in self.solution.withheld for name in names]] = math.nan
            return root @ root.T

    @cached_property
    def curve_values(self) -> np.ndarray:
        self.require_data()
        return self.solution.curve.at(self.problem.columns, len(self.problem.y))[0]

    @property
    def is_linearized(self) -> bool:
        return self.problem.model.original is not None

    @property
    def observed(self) -> np.ndarray:
        return self.problem.columns["y"] if self.is_linearized else self.problem.y

    @property
    def fitted(self) -> np.ndarray:
        return (
            self.problem.to_measured(self.curve_values) if self.is_linearized else self.curve_values
        )

    @property
    def residuals(self) -> np.ndarray:
        return np.asarray(self.observed - self.fitted)

    @cached_property
    def weights(self) -> np.ndarray:
        """Of one observation in each row, on the scale of `observed`."""
        weights, stated = self.solution.weights, self.problem.weighting.values
        if self.problem.weighting.known and stated is not None and not self.problem.x_sigma:
            return np.asarray(stated**-2.0)
        return np.broadcast_to(1.0, len(self.problem.y)) if weights is None else weights

    @cached_property
    def row_weights(self) -> np.ndarray:
        counts = self.problem.counts
        return self.weights if counts is None else self.weights * counts

    @cached_property
    def sse(self) -> float:
        if not self.is_linearized:
            return self.solution.sse
        return float(np.sum(self.row_weights * self.residuals**2))

    def _weighted_sum(self, term: Callable[[np.ndarray], Any]) -> float:
        """Of a function of the observed values, with no long array in between."""
        y, weights = self.observed, self.row_weights
        return math.fsum(in_blocks(lambda b: np.sum(weights[b] * term(y[b])), len(y)))

    @cached_property
    def mean(self) -> float:
        first = float(self.observed[0])  # so that a constant response has no spread at all
        return first + self._weighted_sum(lambda y: y - first) / self._weighted_sum(lambda _: 1)

    @cached_property
    def sst(self) -> float:
        mean = self.mean
        return self._weighted_sum(lambda y: (y - mean) ** 2)

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.sse / self.dof) if self.dof else math.nan

    @property
    def r2(self) -> float:
        return 1 - self.sse / self.sst if self.sst else math.nan

    @property
    def adjusted_r2(self) -> float:
        return 1 - (1 - self.r2) * (self.n - 1) / self.dof if self.dof else math.nan

    @property
    def r(self) -> float:
        """The root of r², which for a straight line has the sign of the slope."""
        model = self.problem.model.original or self.problem.model
        size = math.sqrt(max(self.r2, 0)) if self.r2 > -1e-14 else math.nan
        if len(model.predictors) != 1:
            return size
        slope = derivative(model.expression, model.predictors[0])
        straight = model.predictors[0] not in slope.names
        return -size if straight and evaluate(slope, self.params) < 0 else size

    @cached_property
    def deviance(self) -> float:
        """-2 ln L, for errors that are normal, or that the loss is the likelihood of."""
        counts = 1 if self.problem.counts is None else self.problem.counts
        if self.loss in ("minimax", *ROBUST) or (self.loss == "absolute" and self.known_noise):
            return math.nan
        if self.loss == "poisson":
            seen = self.problem.y * self.weights
            levels, place = np.unique(seen, return_inverse=True)
            best = [math.lgamma(k + 1) + k - k * math.log(k) if k else 0.0 for k in levels.tolist()]
            return self.objective + 2 * float(np.sum(counts * np.take(best, place)))
        constant = self.n * math.log(2 * math.pi)
        if self.solution.weights is not None:
            # With errors in x, the weights of y alone, which are the same for every model.
            weights = self.problem.first_weights() if self.problem.x_sigma else self.weights
            constant -= float(np.sum(counts * np.log(1.0 if weights is None else weights)))
        if self.loss == "absolute" and self.objective:
            log_mean = math.log(self.objective) - math.log(self.n)
            return constant + self.n * (2 + math.log(2 / math.pi) + 2 * log_mean)
        if self.known_noise:
            return constant + self.sse
        return constant + self.n * (1 + math.log(self.sse / self.n)) if self.sse else -math.inf

    @property
    def estimated(self) -> int:
        return self.solution.rank + (not self.known_noise)

    @property
    def aicc(self) -> float:
        spare = self.n - self.estimated - 1
        return self.deviance + 2 * self.estimated * self.n / spare if spare > 0 else math.nan

    @property
    def bic(self) -> float:
        usable = self.dof or self.known_noise
        return self.deviance + self.estimated * math.log(self.n) if usable else math.nan

    @property
    def chi2(self) -> float:
        return self.sse if self.known_noise and self.loss == "squares" else math.nan

    @property
    def reduced_chi2(self) -> float:
        return self.chi2 / self.dof if self.dof else math.nan

    @property
    def pvalue(self) -> float:
        if math.isnan(self.reduced_chi2):
            return math.nan
        from scipy.special import chdtrc

        return float(chdtrc(self.dof, self.sse))

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        own = [_NO_FREEDOM] * (math.isnan(self.variance) and self.loss != "minimax") + [
            _CONSTANT
        ] * (self.sst == 0)
        return (*self.solution.notes, *own, *self.problem.notes)
