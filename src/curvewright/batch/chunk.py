"""Some series of a batch, made ready for the engine."""

import copy
import math
from typing import Any, NamedTuple, Self

import numpy as np

from curvewright.batch.choices import Which
from curvewright.batch.ledger import Results, Status
from curvewright.batch.series import Series
from curvewright.batch.sheet import Sheet
from curvewright.engine.points import Points
from curvewright.engine.program import Program, program_for
from curvewright.engine.stack import Stack, interleaved
from curvewright.formula.graph import symbol
from curvewright.problem.sizes import all_finite
from curvewright.solve.batch import SCORE, Outcome, Plan, descend_stack, holding, score_stack
from curvewright.solve.levenberg import Field, Stop, Wants

# The square of the share of a standard error that may be left to go, with a margin of two.
_LEFT_TO_GO = 0.5e-6
_MOST_INFLATION = 1e10  # normal equations then still give errors to five digits
_NEARER = Plan(1, 1e-11, project=False, damping=1e-4)
_MEASURE = Plan(0, 0.0, project=False, damping=0.0)


class Form(NamedTuple):
    """How the model is computed. For a centred polynomial, `frames` are more givens, and
    `transform` takes its coefficients to the typed ones. `many` says that the batch is large.
    The formula itself may leave some parameters `undetermined`, whatever the series.
    Weights that follow the fit are taken at `weighed_at`, in the series for which it has values."""

    program: Program
    many: bool
    frames: tuple[float, ...] = ()
    transform: np.ndarray | None = None
    undetermined: tuple[int, ...] = ()
    weighed_at: np.ndarray | None = None


class Chunk(Sheet):
    """Rows that are not used get no weight."""

    def __init__(self, series: Series, form: Form, which: Which) -> None:
        super().__init__(series, which)
        self.form, choices, problem = form, series.choices, self.problem
        free, _, fixed = problem.layout
        self.givens = choices.matrix([*(choices.fixed[n] for n in fixed), *form.frames], which)
        self.bounds = choices.limits(free, which)
        others = [self.undecided, problem.weighting.values, problem.counts]
        plain = all(array is None for array in others) and not problem.weighting.follows_fit
        if plain and all(all_finite(problem.columns[name]) for name in problem.model.predictors):
            self.weigh(None)  # a gap in y shows in its sum of squares, which saves a pass
            if all_finite(self.sst):
                return
        self.leave_out_gaps()
        self.weigh(weights := self.problem.first_weights())
        if form.weighed_at is not None and weights is not None:
            fitted = self.values(form.weighed_at[which])
            final = self.problem.weighting_at(self.problem.columns, fitted)
            usable = ((final > 0) & (final < np.inf)).all(axis=1, keepdims=True)
            self.weigh(np.where(usable, final, weights))

    def only(self, rows: np.ndarray) -> Self:
        """A copy with some of the series, whose weights are yet to be set."""

        def part(array: Any, shared: int = 1) -> Any:
            return array if array is None or array.ndim <= shared else array[rows]

        chunk, problem = copy.copy(self), self.problem
        chunk.problem = problem._replace(
            columns={name: part(column) for name, column in problem.columns.items()},
            y=part(problem.y), counts=part(problem.counts),
            weighting=problem.weighting._replace(values=part(problem.weighting.values)),
        )  # fmt: skip
        chunk.used, chunk.givens, chunk.bounds = (
            part(self.used),
            part(self.givens),
            part(self.bounds, 2),
        )
        return chunk

    def holding(self, theta: np.ndarray, held: np.ndarray) -> Self:
        """A copy in which those parameters stay where they are."""
        chunk = copy.copy(self)
        chunk.bounds = holding(self.bounds, theta, held)
        return chunk

    def set_weights(self, weights: np.ndarray | None) -> None:
        """Those of one observation in each row."""
        problem, roots = self.problem, self._roots_of(weights)
        self.weights, self.roots = weights, roots
        program, poisson = self.form.program, problem.loss == "poisson"
        self.stack = Stack(program, problem.columns, self.givens, problem.y, roots, poisson)

    def change_weights(self, weights: np.ndarray) -> None:
        """The same, for a stack of its own that already has weights."""
        self.weights, self.roots = weights, self._roots_of(weights)
        self.stack.root_weights = interleaved(self.roots)

    def _roots_of(self, weights: np.ndarray | None) -> Any:
        roots = self.problem.root_weights(weights)
        if self.used is None:
            return roots
        return np.where(self.used, 1.0 if roots is None else roots, 0.0)

    def weigh(self, weights: np.ndarray | None) -> None:
        """Set the weights, and find the squares about the mean: those that a constant leaves."""
        self.set_weights(weights)
        outcome = self.constant_at(self.problem.y[:, 0], poisson=False)
        self.sst = outcome.sse - outcome.field(Field.PROMISED)

    def constant_at(self, levels: np.ndarray, *, poisson: bool) -> Outcome:
        """How a constant model stands, at a level for each series."""
        stack = copy.copy(self.stack)
        stack.program, stack.poisson = program_for(symbol("c"), ("c",), 1, ()), poisson
        return descend_stack(stack, levels[:, None], None, _MEASURE, many=self.form.many)

    @property
    def as_squares(self) -> "Chunk":
        """The least-squares problem on which starts are tried."""
        return self

    def projected(self, start: np.ndarray) -> np.ndarray:
        """For each series, the start with its linear parameters solved for."""
        stack = self.as_squares.stack
        return descend_stack(stack, start, self.bounds, SCORE, many=self.form.many).theta

    def scores(self, starts: np.ndarray) -> np.ndarray:
        return score_stack(self.as_squares.stack, starts, self.bounds, many=self.form.many)

    def descend(
        self, starts: np.ndarray, steps: int, *, project: bool, damping: float = 1e-3
    ) -> Results:
        form = self.form
        wants = Wants.ERRORS if form.transform is None else Wants.COVARIANCE
        plan = Plan(steps, _LEFT_TO_GO / np.max(self.n, initial=1), wants, project, damping)
        outcome = descend_stack(self.stack, starts, self.bounds, plan, many=form.many)
        theta, errors, stop = outcome.theta, outcome.errors, outcome.field(Field.STOP)
        status = np.zeros(len(stop), np.uint8)
        if self.bounds is not None:
            held = (theta <= self.bounds[..., 0, :]) | (theta >= self.bounds[..., 1, :])
            errors[held], status[held.any(axis=1)] = math.nan, Status.ON_BOUND
        if form.transform is not None:
            theta = np.einsum("jk,ik->ij", form.transform, theta)
            errors = np.linalg.norm(np.einsum("jk,ikl->ijl", form.transform, outcome.root), axis=2)
        doubtful = stop != Stop.CONVERGED
        if form.undetermined:
            errors[:, form.undetermined] = math.nan
        else:
            doubtful |= ~(outcome.field(Field.INFLATION) < _MOST_INFLATION)
        if doubtful.any():
            errors[doubtful], status[doubtful] = math.nan, Status.NOT_CONVERGED
            undefined = stop == Stop.UNDEFINED
            theta[undefined], outcome.sse[undefined] = math.nan, math.nan
            status[undefined] = Status.UNDEFINED
        return Results(theta, errors, outcome.sse, status)

    def nearer(self, theta: np.ndarray) -> np.ndarray:
        """A few steps toward the optimum, whose weights may yet change."""
        return descend_stack(self.stack, theta, self.bounds, _NEARER, many=self.form.many).theta

    def values(self, theta: np.ndarray) -> np.ndarray:
        """For parameters in the form's own terms."""
        if not self.form.program.opaque:
            return self.stack.values(theta)
        values = np.ones(self.problem.y.shape)
        for k, own in enumerate(theta):
            points, rows = self.alone(k)
            values[k, rows] = points.values(own)
        return values

    def alone(self, k: int) -> tuple[Points, Any]:
        """One series of a function that could not be traced, and the rows that it uses."""
        problem, rows = self.problem, slice(None) if self.used is None else self.used[k]

        def own(array: np.ndarray) -> np.ndarray:
            return np.broadcast_to(array, problem.y.shape)[k, rows]

        program, columns = self.form.program, {n: own(c) for n, c in problem.columns.items()}
        if (posed := self.problems[k]) is not None:  # whose function is tied to all its rows
            program, columns = program_for(posed.model.expression, *posed.layout), {**posed.columns}
        givens = self.givens[k] if self.givens.ndim == 2 else self.givens
        roots, poisson = None if self.roots is None else own(self.roots), problem.loss == "poisson"
        return Points(program, columns, givens.tolist(), own(problem.y), roots, poisson), rows
