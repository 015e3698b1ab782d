"""The moves from which a batch is solved: on chunks across threads, or one series alone."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from curvewright.batch.choices import Which
from curvewright.batch.chunk import Chunk, Form
from curvewright.batch.ledger import Ledger, Results, Status
from curvewright.batch.losses import LossChunk
from curvewright.batch.progress import Progress
from curvewright.batch.series import Series
from curvewright.batch.sheet import Sheet
from curvewright.criteria.solving import solve
from curvewright.engine.program import program_for
from curvewright.engine.threads import run_all
from curvewright.errors import InputError
from curvewright.formula.limits import with_limits
from curvewright.problem.direct import centred_program
from curvewright.problem.losses import ROBUST
from curvewright.problem.poles import PoleInWeights, weights_following
from curvewright.problem.solution import Solution
from curvewright.problem.solving import solve_weighted, task_for
from curvewright.problem.source import unmasked
from curvewright.search.anatomy import anatomy_of
from curvewright.search.task import Task

T = TypeVar("T")

_CHUNK = 2**17  # numbers in a column; a chunk stays near the processor
_MANY = 20_000  # series
_SAMPLE = 2**16  # numbers from which the form is chosen


def spread_over(which: Which, count: int) -> np.ndarray:
    """At most `count` of the series, from all over the batch. The steps are uneven, so that they
    do not fall in with the rows of an image."""
    first, total = (
        (which.start, which.stop - which.start) if isinstance(which, slice) else (0, len(which))
    )
    places = (
        np.arange(total)[:count]
        if total <= count
        else (np.arange(count) + np.arange(count) * 0.618034 % 1) * total // count
    )
    return first + places.astype(int) if isinstance(which, slice) else which[places.astype(int)]


class Run:
    def __init__(self, series: Series, threads: int | None, progress: Progress) -> None:
        self.series, self.threads, self.progress = series, threads, progress
        self.layout = series.specified.model.layout(series.specified.choices[2])
        self.ledger = Ledger(series.count, len(self.layout.free), series.specified.loss in ROBUST)
        self.anatomy = anatomy_of(series.specified.model.expression, *self.layout)
        self.rank = len(self.layout.free)
        self.is_plain = series.specified.loss == "squares" and not series.specified.x_noise
        self.is_linear = self.layout.linear_count == len(self.layout.free)

    @cached_property
    def form(self) -> Form:
        series, choices, many = self.series, self.series.choices, self.series.count >= _MANY
        sample = spread_over(slice(0, series.count), max(8, _SAMPLE // max(series.longest, 1)))
        sheet = Sheet(series, sample)
        problem, undecided = sheet.problem, sheet.undecided
        arrays = [problem.columns[name] for name in problem.model.predictors]
        *arrays, undecided = np.broadcast_arrays(*arrays, 0.0 if undecided is None else undecided)
        used = np.isfinite(sum(arrays, undecided))
        columns = {n: a[used] for n, a in zip(problem.model.predictors, arrays, strict=True)}
        steady = all(isinstance(value, float) for value in choices.fixed.values())
        expression = with_limits(problem.model.expression, columns, problem.fixed if steady else {})
        direct = self.is_linear and not choices.bounds and not problem.weighting.follows_fit
        if direct and steady and self.is_plain and used.any():
            centred = centred_program(problem._replace(columns=columns), expression)
            if centred is not None:
                frames = centred.givens[len(self.layout.fixed) :]
                return Form(centred.program, many, frames, centred.transform)
        return Form(program_for(expression, *self.layout), many)

    def each(self, which: Which, work: Callable[[Chunk, Any], T], most: int = _CHUNK) -> list[T]:
        """`work(chunk, its series)` for chunks of at most `most` series."""
        form = self.form

        def on_portion(portion: Which) -> T:
            with np.errstate(all="ignore"):
                chunk = (Chunk if self.is_plain else LossChunk)(self.series, form, portion)
                result = work(chunk, portion)
            self.progress.advance(len(chunk.sst))
            return result

        return run_all(on_portion, self.series.portions(which, _CHUNK, most), self.threads)

    def record_first(self, chunk: Chunk, which: Which, results: Results | None) -> None:
        """Enter the series in the ledger, with any results for those that can be fitted."""
        status = chunk.hindrances(chunk.sst == 0)
        hindered = status > Status.UNDEFINED
        self.ledger.begin(
            which, status, chunk.n, np.where(status > Status.CONSTANT, math.nan, chunk.sst)
        )
        if results is None or hindered.any():
            blank = np.full((len(status), self.ledger.size), math.nan)
            nothing = Results(blank, blank, np.full(len(status), math.nan), status)
            results = nothing if results is None else results.replaced(nothing, hindered)
        self.ledger.write(which, results)

    def unsound(self, which: Which) -> np.ndarray:
        """The series that could be fitted, but have no good fit yet."""
        status = self.ledger.best.status[which]
        places = np.flatnonzero((status > Status.ON_BOUND) & (status <= Status.UNDEFINED))
        return places + which.start if isinstance(which, slice) else which[places]

    def task(self, series: int) -> Task:
        problem = self.series.problem(series)
        return task_for(problem.as_squares, problem.first_weights())

    def known(self, numbers: np.ndarray) -> dict[str, Any]:
        """The fixed values of these series, and along a first axis some rows of the first."""
        series = self.series
        fixed = {
            n: v if isinstance(v, float) else v[numbers] for n, v in series.choices.fixed.items()
        }
        columns = unmasked(series.selected(int(numbers[0]))).columns
        return {n: column[:: 1 + len(column) // 16, None] for n, column in columns.items()} | fixed

    def alone(self, which: np.ndarray) -> int:
        """Give each series all the care of a single fit. Returns how many gained."""
        solved = ((series, self._solution(series)) for series in which.tolist())
        return sum(self._record(series, solution) for series, solution in solved if solution)

    def probe(self, which: np.ndarray) -> bool:
        """Fit these alone, and say whether the same parameters are undetermined in all. The fault
        then lies with the formula, and does not count against the other series."""
        solved = {series: self._solution(series) for series in which.tolist()}
        solutions = [solution for solution in solved.values() if solution]
        verdicts = {(solution.withheld, solution.rank) for solution in solutions}
        codes = [{note.code for note in solution.notes} for solution in solutions]
        if found := len(verdicts) == 1 and all(own & {"undetermined", "jump"} for own in codes):
            [(withheld, self.rank)] = verdicts
            places = tuple(j for j, name in enumerate(self.layout.free) if name in withheld)
            self.form = self.form._replace(undetermined=places)
        for series, solution in solved.items():
            if solution:
                self._record(series, solution)
        return found

    def _solution(self, series: int) -> Solution | None:
        self.progress.advance(1)
        try:
            problem = self.series.problem(series)
            if not self.is_plain:
                return solve(problem)
            weights, at = problem.first_weights(), self.form.weighed_at
            if at is not None and np.isfinite(at[series]).all():
                weights = weights_following(problem, self.task(series).points.values(at[series]))
            return solve_weighted(problem, weights)
        except PoleInWeights:
            if self.ledger.best.status[series] > Status.UNDETERMINED:
                self.ledger.withdraw(np.array([series]), Status.INFINITE_WEIGHTS)
            return None
        except InputError:
            return None

    def _record(self, series: int, solution: Solution) -> int:
        ledger, which = self.ledger, np.array([series])
        results, earlier = results_of(solution, self.layout.free), ledger.best.objective[series]
        if solution.converged and len(solution.withheld) == len(self.form.undetermined):
            results.status[:] = Status.OK
        gains = ledger.offer(which, results)
        if not earlier < results.objective[0] * (
            1 - 1e-6
        ):  # at the same optimum, its verdict is sounder
            ledger.write(which, results)
            ledger.dof[series] = ledger.n[series] - solution.rank
        return gains


def results_of(solution: Solution, names: tuple[str, ...]) -> Results:
    errors = np.hypot.reduce(solution.root, axis=1, initial=0.0)
    errors[[name in solution.withheld for name in names]] = math.nan
    objective = solution.sse
    if solution.criterion is not None:
        objective, errors = (
            solution.criterion.objective,
            errors * math.sqrt(solution.criterion.variance),
        )
    status = Status.UNDETERMINED if solution.withheld else Status.OK
    if solution.withheld and sum(n.code == "on_bound" for n in solution.notes) == len(
        solution.withheld
    ):
        status = Status.ON_BOUND
    status = status if solution.converged else Status.NOT_CONVERGED
    return Results(
        solution.theta[None], errors[None], np.array([objective]), np.array([status], np.uint8)
    )
