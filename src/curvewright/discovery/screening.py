"""A quick fit of every candidate, on a short stand-in if the data are long."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from curvewright.catalogue import Family
from curvewright.discovery.candidates import Entry
from curvewright.errors import InputError
from curvewright.formula.evaluate import evaluate
from curvewright.problem.model import model_for
from curvewright.problem.problem import Problem, Rows, Weighting
from curvewright.problem.solving import solve_weighted, task_for
from curvewright.search.multistart import drawn_points, search
from curvewright.search.plain import plainest
from curvewright.search.sample import shortened
from curvewright.search.spacing import Spacing
from curvewright.search.task import Task
from curvewright.solve.batch import SCORE, Plan, no_bounds
from curvewright.solve.factor import TRUSTED_INFLATION
from curvewright.solve.levenberg import Field, Stop, Wants

_DRAWS_EACH, _TRIED = 48, np.array([0, 1, 2, 4, 8, 16])
_SCORE = SCORE._replace(frugal=True)
_FIRST = Plan(12, 1e-4, damping=1e-2, frugal=True)
_SECOND = Plan(80, 1e-9, Wants.ERRORS, damping=1e-5, frugal=True)
_MOST_INFLATION = 1e11


def with_family(base: Problem, family: Family) -> Problem:
    """The same data, uncopied, under another model."""
    columns = base.model.columns
    model = model_for(family.name, tuple(columns.values()), columns["x"], columns["y"])
    return base._replace(model=model, bounds=family.bounds)


@dataclass
class Screened:
    """`sse` is what all the rows would give. A fit is `sound` at a well-conditioned minimum."""

    family: Family
    commonness: int
    task: Task
    sse: float = math.inf
    theta: np.ndarray | None = None
    fitted: np.ndarray | None = None  # in place of `theta`, for a linear model
    sound: bool = False
    searched: bool = False

    @property
    def size(self) -> int:
        return len(self.family.parameters)


class Screen:
    """Long data become weighted means, and `within` is the sum of squares that those hide."""

    def __init__(self, base: Problem) -> None:
        first_weights = base.first_weights()
        whole = task_for(base, first_weights)
        short = shortened(whole)
        self.is_whole, roots = short is whole, short.points.root_weights
        self.weights = None if roots is None else roots**2
        self.problem = base._replace(
            columns={**short.columns, "y": short.points.y}, y=short.points.y,
            weighting=Weighting(), counts=None, rows=Rows(),
        )  # fmt: skip
        self.line = solve_weighted(base, first_weights)
        self.within = max(self.line.sse - solve_weighted(self.problem, self.weights).sse, 0.0)

    def tried(self, entry: Entry) -> Iterator[Screened]:
        """The bare model is the other with its offset held at 0, so that both share one kernel."""
        problem = with_family(self.problem, entry.family)
        task, (free, linear_count, _) = task_for(problem, self.weights), problem.layout
        draws = None
        for family in entry.variants:
            if family is entry.bare:
                bounds = (no_bounds(len(free)) if task.bounds is None else task.bounds).copy()
                bounds[:, free.index(problem.model.parameters[-1])] = 0
                task = replace(task, bounds=bounds)
            screened = Screened(family, entry.commonness, task)
            if linear_count == len(free):
                self._solve_directly(screened)
            else:
                count = _DRAWS_EACH * min(len(free) - linear_count, 5)
                draws = drawn_points(task, count) if draws is None else draws
                scored = task.descend(draws, _SCORE)
                starts = scored.theta[np.argsort(scored.sse)[_TRIED]]
                first = task.descend(starts, _FIRST)
                self._finish(screened, first.theta[np.argsort(first.sse)[:2]])
            yield screened

    def _solve_directly(self, screened: Screened) -> None:
        try:
            solution = solve_weighted(with_family(self.problem, screened.family), self.weights)
        except InputError:
            return
        screened.sse, screened.searched = solution.sse + self.within, True
        screened.sound = not solution.withheld
        screened.fitted = solution.curve.at(self.problem.columns, len(self.problem.y))[0]

    def search(self, screened: Screened) -> None:
        """With all the effort of a single fit."""
        if not screened.searched:
            screened.searched = True
            self._finish(screened, search(screened.task).optima)

    def noise_floor(self, leader: Screened) -> float | None:
        """The sum of squares that the leader would leave without the pattern in its residuals,
        judged by how they differ between neighbours; None if there is no pattern."""
        task = leader.task
        fitted = (
            leader.fitted
            if leader.theta is None
            else evaluate(task.expression, task.named(leader.theta))
        )
        ordered = ((task.points.y - fitted) * np.sqrt(task.weights))[task.order]
        share = float(np.sum(np.diff(ordered, 2) ** 2) / (6 * (ordered @ ordered)))
        patterned = share < 1 - 2 / math.sqrt(len(ordered))
        return self.within + (leader.sse - self.within) * share if patterned else None

    def _finish(self, screened: Screened, starts: np.ndarray) -> None:
        outcome, task = screened.task.descend(starts, _SECOND), screened.task
        sse = np.nan_to_num(outcome.sse, nan=np.inf) + self.within
        if task.anatomy.oscillations:
            sse[Spacing(task).speeds(outcome.theta).limit > 1] = np.inf
        if len(sse) and sse.min() < screened.sse:
            best = outcome[sse.argmin()]
            screened.sse, screened.theta = float(sse.min()), best.theta
            steady = best.field(Field.STOP) != Stop.OUT_OF_STEPS
            # On long data, the careful judgement of an ill-conditioned fit would take seconds.
            most = _MOST_INFLATION if self.is_whole else 100 * TRUSTED_INFLATION
            screened.sound = bool(steady and best.field(Field.INFLATION) < most)

    def start_of(self, screened: Screened, screened_as: Family) -> dict[str, float]:
        """The plain form of what was reached, under the names of the candidate's own parameters."""
        if screened.theta is None:
            return {}
        theta = plainest(screened.task, screened.theta).tolist()
        values = dict(zip(screened.task.points.program.parameters, theta, strict=True))
        pairs = zip(screened.family.parameters, screened_as.parameters, strict=False)
        return {own: values[other] for own, other in pairs}
