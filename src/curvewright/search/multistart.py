"""The search for the best optimum: rounds on a sample, finished and checked on all the rows.

The draws are seeded and no clock is read, so the same task gives the same answer.
"""

from typing import NamedTuple

import numpy as np

from curvewright.engine.points import LONG
from curvewright.search.blind import BlindRounds
from curvewright.search.jumps import edges_of, place_jumps
from curvewright.search.leaders import LEADERS, SAME, Leaders, distinct
from curvewright.search.leftover import leads
from curvewright.search.rounds import Rounds
from curvewright.search.task import Task
from curvewright.search.waves import next_fringes
from curvewright.solve.batch import SCORE, Outcome, Plan
from curvewright.solve.levenberg import Wants

_ON_ALL_ROWS = Plan(steps=25, tolerance=1e-6, wants=Wants.ERRORS, damping=1e-6)
_CLOSE = 0.05  # a sample can rank rivals wrongly whose sums of squares differ by this share
_MOST_RETURNS = _MOST_FRINGES = 8
_PATTERN = 2.5


class Found(NamedTuple):
    """`optima` has a row for each, the best first; none if the model was finite at no draw.
    `confirmed` is whether several starts reached the best, or its residuals look like noise.
    `outpriced` is a fast wave that fits far better, but by no more than chance can."""

    optima: np.ndarray
    confirmed: bool
    outpriced: np.ndarray | None = None


def search(task: Task, kept: np.ndarray | None = None) -> Found:
    """`kept` holds a value for each parameter that every draw must start from, and else NaN."""
    with np.errstate(all="ignore"):
        rounds = _rounds(task, kept)
        first, confirmed = rounds.task, rounds.play()
        if not len(rounds.leaders):
            return Found(rounds.leaders, confirmed)
        best = _on_all_rows(task, rounds, rounds.least)
        for _ in range(_MOST_RETURNS):
            merit = _merits(rounds, best)[0]
            if not rounds.floor < merit < np.inf:
                break
            for lead in leads(task, rounds.waves, best[0], sampled=first is not task):
                rounds.resume(lead.sample or first, best.theta, lead.frequencies)
                agreed = rounds.play()
                again = _on_all_rows(task, rounds, merit) if len(rounds.leaders) else best
                if _merits(rounds, again)[0] < merit * (1 - SAME):
                    best, confirmed = again, agreed
                    break
            else:
                if not (confirmed or task.points.program.opaque):
                    confirmed = task.pattern(task.residuals(best.theta[0])) < _PATTERN
                break
        return Found(best.theta, confirmed, rounds.outpriced(best.sse[0]))


def _rounds(task: Task, kept: np.ndarray | None = None) -> Leaders:
    return (BlindRounds if task.points.program.opaque else Rounds)(task, kept)


def _merits(rounds: Leaders, reached: Outcome) -> np.ndarray:
    return np.asarray(reached.sse * rounds.prices(reached.theta, rounds.whole))


def _on_all_rows(task: Task, rounds: Leaders, sse: float) -> Outcome:
    """The leaders that may be the best, in order, given the size of the `sse`. A sample can also
    miss a row at which one of them is not finite."""
    leaders, long = rounds.leaders, task.points.count > 4 * LONG
    plan = _ON_ALL_ROWS._replace(project=not long)
    if rounds.task is task:
        plan, close = plan._replace(steps=0, project=False), np.ones(len(leaders), bool)
    else:
        close = rounds.merits <= rounds.least + _CLOSE * sse + rounds.floor
    for rivals in (leaders[close], leaders):
        if long and task.anatomy.waves:  # random rows are noisier than means
            nearer = task.thinned(LONG // 2).descend(rivals, _ON_ALL_ROWS)
            rivals = nearer.theta[distinct(nearer.sse, LEADERS)]
        if edges_of(task.anatomy):
            rivals = np.array([place_jumps(task, theta) for theta in rivals]).reshape(rivals.shape)
        outcome = task.descend(rivals, plan)
        if np.isfinite(outcome.sse).any():
            break
    for _ in range(_MOST_FRINGES):
        outcome = outcome[np.argsort(_merits(rounds, outcome), kind="stable")]
        if rounds.task is task or not (fringes := next_fringes(task, outcome.theta[0])):
            break
        beside = task.descend(np.array(fringes), plan)
        if not (better := _merits(rounds, beside) < _merits(rounds, outcome)[0] * (1 - SAME)).any():
            break
        beside = beside[better][np.argsort(beside.sse[better])]
        outcome = Outcome(np.vstack([beside.table, outcome.table]), outcome.size)
    return outcome


def drawn_points(task: Task, count: int = 64) -> np.ndarray:
    """Parameters of the sizes that the formula and the data suggest."""
    with np.errstate(all="ignore"):
        return _rounds(task).drawn_points(count)


def ordinary_points(task: Task) -> np.ndarray:
    """A few drawn points at which the model is finite and follows the data as well as any."""
    scored = task.descend(drawn_points(task), SCORE)
    return scored.theta[distinct(scored.sse, 2 * LEADERS)]
