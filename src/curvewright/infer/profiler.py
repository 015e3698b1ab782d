"""Running many walks along profiles together, with their refits as one batch."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from curvewright.engine.points import Points
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node
from curvewright.infer.effort import affordable, row_work, spend
from curvewright.infer.walk import Trial, Walk
from curvewright.notes import Note
from curvewright.solve.batch import Outcome, Plan, descend, no_bounds
from curvewright.solve.levenberg import Field, Stop

_REFIT = Plan(steps=200, tolerance=1e-11, damping=1e-6)
CLEARLY_LOWER = 1e-3  # variances
_GROWN = 1e4  # times its fitted value; past this, a linear parameter may be cancelling another
_TOLERABLE = 1e-7  # rounding error in the curve, as a share of the noise
_SLACK = 100  # times that, before a refit is repeated
_CALL_WORK, _TRIAL_WORK = 1e5, 4e4  # in Python, whatever the number of rows
_FEWEST_PASSES = 3  # of a refit; they are counted beforehand, so that a vast batch never starts

BETTER_FIT = Note(
    "better_fit",
    "A lower sum of squares was met than the fit's own, so the fit is not at the best optimum. "
    "Fit again with no start, or with another.",
)
LOST = Note("profile_lost", "The profile was too erratic to follow to its end, which is withheld.")

# From the walks that asked, their values and the bounds for each, to the bounds that hold them.
Holder = Callable[[list[int], np.ndarray, np.ndarray], None]


class Profiler:
    """`least` is the sum of squares of `points` at the `optimum`. A refit that ends within
    `leeway` of its first start is not tried from its second. `trials` has each walk's trials,
    and `work` is what they took."""

    def __init__(
        self,
        points: Points,
        columns: Mapping[str, np.ndarray],
        bounds: np.ndarray | None,
        optimum: np.ndarray,
        least: float,
        variance: float,
    ) -> None:
        self.points, self.columns, self.least, self.variance = points, columns, least, variance
        self.bounds = no_bounds(points.program.size) if bounds is None else bounds
        self.usual = _GROWN * abs(optimum[: points.program.linear_count])
        self.lowest, self.lost, self.leeway = least, False, np.zeros(points.program.size)
        self.trials: list[tuple[int, Trial]] = []
        size, self.row_work = points.program.size, row_work(points.program.expression)
        self.work, self.pass_work = 0.0, (points.count + 30) * (self.row_work + size**2 / 4) / 2

    def spend(self, work: float) -> None:
        self.work += work
        spend(work)

    def run(
        self,
        walks: dict[int, Walk],
        hold: Holder,
        read: Callable[[float, float, np.ndarray], tuple[float, float]] = lambda v, s, _: (v, s),
    ) -> dict[int, float]:
        """Each walk's end. `read` turns the value asked for, the sum of squares and the
        parameters of a refit into the value reached and the data's own sum of squares."""
        ends, slips = dict.fromkeys(walks, math.nan), dict.fromkeys(walks, 0.0)
        reaches = {k: {0.0: 0.0} for k in walks}
        answers: dict[int, Trial | None] = dict.fromkeys(walks)
        while True:
            asked = {}
            for k, answer in answers.items():
                try:
                    asked[k] = next(walks[k]) if answer is None else walks[k].send(answer)
                except StopIteration as stop:
                    ends[k] = reaches[k].get(stop.value, stop.value + slips[k])
            if not asked:
                self.lost = self.lost or any(map(math.isnan, ends.values()))
                return ends
            values = [value for value, *_ in asked.values()]
            bounds = np.repeat(self.bounds[None], len(asked), axis=0)
            hold(list(asked), np.array(values), bounds)
            outcome = self._refit(np.array([pair for _, *pair in asked.values()]), bounds)
            answers, sums = {}, outcome.sse.tolist()
            for k, value, total, theta in zip(asked, values, sums, outcome.theta, strict=True):
                reached, sse = read(value, total, theta)
                self.lowest = min(self.lowest, sse)
                tau = math.sqrt(max(sse - self.least, 0) / self.variance)
                slips[k], reaches[k][value] = reached - value, reached
                answers[k] = trial = Trial(value, tau if sse == sse else math.inf, theta)
                self.trials.append((k, trial))

    def _refit(self, starts: np.ndarray, bounds: np.ndarray) -> Outcome:
        """The better of each pair of starts."""
        outcome = self._descend(starts[:, 0], bounds)
        foreseen = (abs(outcome.theta - starts[:, 0]) <= self.leeway).all(axis=1)
        again = np.flatnonzero(~foreseen | (outcome.field(Field.STOP) != Stop.CONVERGED))
        if len(again):
            second = self._descend(starts[again, 1], bounds[again])
            better = (second.sse < outcome.sse[again]) | np.isnan(outcome.sse[again])
            outcome.table[again[better]] = second.table[better]
        return outcome

    def _descend(self, starts: np.ndarray, bounds: np.ndarray) -> Outcome:
        """Linear parameters that run off and cancel leave rounding error, and a descent would fit
        that to the noise. Such a refit is repeated with them reined in."""
        outcome, linear = self._counted_descent(starts, bounds), slice(len(self.usual))
        grown = abs(outcome.theta[:, linear]) > self.usual
        for row in np.flatnonzero(grown.any(axis=1)):
            theta, limits = outcome.theta[row], bounds[row].copy()
            if not _SLACK < (excess := self._rounding(theta) / _TOLERABLE) < math.inf:
                continue
            if (grown[row] & (limits[0] == limits[1])[linear]).any():
                outcome.sse[row] = math.inf  # a leap this far out, which a walk takes as no bound
                continue
            rein = np.maximum(abs(theta[linear]) / excess, self.usual)
            limits[:, linear] = np.clip([-rein, rein], *limits[:, linear])
            outcome.table[row] = self._counted_descent(starts[row][None], limits).table
        return outcome

    def _counted_descent(self, starts: np.ndarray, bounds: np.ndarray) -> Outcome:
        self.spend(_CALL_WORK + len(starts) * (_TRIAL_WORK + _FEWEST_PASSES * self.pass_work))
        steps = affordable(_REFIT.steps, len(starts) * self.pass_work)
        outcome = descend(self.points, starts, bounds, _REFIT._replace(steps=steps))
        if steps < _REFIT.steps and (outcome.field(Field.STOP) == Stop.OUT_OF_STEPS).any():
            spend(math.inf)
        self.spend(float(outcome.field(Field.STEPS).sum()) * self.pass_work)
        return outcome

    def spend_in_numpy(self, evaluations: int, rows: int) -> None:
        self.spend(evaluations * (1e5 + 3 * rows * self.row_work))

    def _rounding(self, theta: np.ndarray) -> float:
        """That of adding up the model's terms, in units of the noise."""
        program, roots = self.points.program, self.points.root_weights
        self.spend_in_numpy(1, self.points.count)
        known = zip(
            (*program.parameters, *program.givens), (*theta, *self.points.givens), strict=True
        )
        values = {**self.columns, **dict(known)}
        sizes = sum(abs(evaluate(term, values)) for term in _terms(program.expression))
        error = math.ulp(1.0) * sizes * (1 if roots is None else roots)
        return float(np.max(error)) / math.sqrt(self.variance)

    @property
    def notes(self) -> list[Note]:
        better = self.lowest < self.least - CLEARLY_LOWER * self.variance
        return [BETTER_FIT] * better + [LOST] * self.lost


def _terms(expression: Node) -> list[Node]:
    """Of a `where`, those of its last branch, which for a derived value is the model."""
    if expression.op not in ("+", "-", "neg", "where"):
        return [expression]
    parts = expression.args[-1:] if expression.op == "where" else expression.args
    return [term for part in parts for term in _terms(part)]
