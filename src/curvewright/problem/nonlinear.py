"""Solving by descent: from the user's start while that works, and else by the search."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from curvewright.engine.points import LONG
from curvewright.errors import listing
from curvewright.notes import Note
from curvewright.problem.solution import Curve, Solution
from curvewright.problem.verdict import judge, judge_in_place, twin_note
from curvewright.search.blind import BlindRounds
from curvewright.search.jumps import edges_of, place_jumps
from curvewright.search.multistart import search
from curvewright.search.plain import is_near, plainest
from curvewright.search.spacing import Spacing
from curvewright.search.task import Task
from curvewright.solve.batch import Outcome, Plan, no_bounds
from curvewright.solve.factor import TRUSTED_INFLATION, Factor
from curvewright.solve.levenberg import Field, Stop, Wants
from curvewright.solve.polish import on_bound

_LAST_DIGIT = 1e-28
_FOLLOW = Plan(200, _LAST_DIGIT, Wants.COVARIANCE, project=False)
_FOLLOW_PROJECTED = Plan(1000, _LAST_DIGIT, Wants.COVARIANCE)
# With no parameter known to be linear, a curved valley must be crawled along.
_FOLLOW_OPAQUE = _FOLLOW._replace(steps=2000)
_FINISH = _FOLLOW._replace(steps=100, damping=1e-9)
_BETTER = 1e-7  # the share by which a later attempt must beat an earlier one
_ABOUT_RIGHT = 0.3
_EXACT = 1e-13  # residuals this much smaller than y are rounding error

_UNCONFIRMED = Note(
    "unconfirmed",
    "Independent starts did not agree on this fit, and its residuals do not look like noise, so a "
    "better one may exist. Look at the curve, and give a start or bounds if it is wrong.",
)
_TOO_FAST = Note(
    "too_fast",
    "The fitted wave is faster than the spacing of the points can show, so its frequency may be "
    "an alias. Give a start or bounds for the frequency, or measure at closer points.",
)


def solve_nonlinear(
    task: Task, start: Mapping[str, float], weights: np.ndarray | None
) -> Solution | None:
    """None if the model was not finite anywhere that was tried."""
    program = task.points.program
    begun = [start.get(name, math.nan) for name in program.parameters]
    given = [name for name in program.parameters if name in start]
    theta = np.array(begun) if len(given) == program.size else None
    if given and theta is None:
        theta = _completed(task, np.array(begun))
    best = None
    plans = (_FOLLOW_OPAQUE,) if program.opaque else (_FOLLOW, _FOLLOW_PROJECTED)
    for plan in plans if theta is not None else ():
        outcome = task.descend(np.array([theta]), plan)[0]
        if edges_of(task.anatomy):
            outcome = task.descend(place_jumps(task, outcome.theta)[None], plan)[0]
        if math.isfinite(outcome.sse):
            if len(given) < program.size or not is_near(task, outcome.theta.tolist(), begun):
                outcome = _finish(task, outcome.theta, begun)
                began, ended = Spacing(task).speeds(np.array([theta, outcome.theta])).usual
                if began <= 1 < ended:
                    continue  # it leapt to an alias
            best = _better(best, _conclude(task, outcome, begun, weights))
        if best is not None and best.converged and best.rank == program.size:
            return best
    found = search(task)
    if not len(found.optima):
        return best
    reached, twin = found.optima[0], None
    if program.opaque:
        reached = task.descend(found.optima[:1], _FOLLOW_OPAQUE).theta[0]
        plain, twin = BlindRounds(task).canonical(reached, np.array(begun))
        reached = (
            reached if plain is reached else task.descend(plain[None], _FOLLOW_OPAQUE).theta[0]
        )
    elif task.points.count < LONG:  # the search ends on all of a long series already
        reached = task.descend(found.optima[:1], _FINISH._replace(project=True)).theta[0]
    searched = _conclude(task, _finish(task, reached, begun), begun, weights)
    if searched is None or _better(best, searched) is best:
        return best
    notes = [*searched.notes, *[_UNCONFIRMED] * (searched.converged and not found.confirmed)]
    if searched.converged and Spacing(task).speeds(searched.theta[None]).limit[0] > 1:
        notes += [_TOO_FAST] * start.keys().isdisjoint(
            w.frequency for w in task.anatomy.oscillations
        )
    if searched.converged and twin is not None:
        notes.append(twin_note(program.parameters, searched.theta, twin))
    if searched.converged and found.outpriced is not None:
        notes.append(_faster_note(task, plainest(task, found.outpriced)))
    if theta is not None:
        text = f"The start for {listing(given)} led to no minimum, so the search took over."
        notes.insert(0, Note("start_failed", text))
    return searched._replace(notes=tuple(notes))


def _faster_note(task: Task, rival: np.ndarray) -> Note:
    names = dict.fromkeys(wave.frequency for wave in task.anatomy.oscillations if wave.frequency)
    values = listing(f"{name} = {rival[task.anatomy.index[name]]:.7g}" for name in names)
    return Note(
        "faster_wave",
        f"A much faster wave, with {values}, fits better, but among so few points one could do "
        "that by chance. Give it as the start if it is plausible, or measure at more points.",
    )


def settle(
    task: Task, theta: np.ndarray, start: Mapping[str, float], weights: np.ndarray | None
) -> Solution | None:
    """The solution next to `theta`, whose squares may be too large for a descent to sum."""
    begun = [start.get(name, math.nan) for name in task.points.program.parameters]
    reached = task.descend(theta[None], _FINISH._replace(project=True))[0]
    return _better(*(_judged(task, point, begun, weights) for point in (theta, reached.theta)))


def _finish(task: Task, theta: np.ndarray, begun: list[float]) -> Outcome:
    return task.descend(plainest(task, theta, np.array(begun))[None], _FINISH)[0]


def _completed(task: Task, begun: np.ndarray) -> np.ndarray | None:
    """The best optimum at which a partial start is about right. If there is none, the start was
    only a guess, and the search should not be held to it."""
    missing, linear_count = np.isnan(begun), task.points.program.linear_count
    bounds = no_bounds(len(begun)) if task.bounds is None else task.bounds
    pinned = replace(task, bounds=np.where(missing, bounds, begun))
    if not missing[linear_count:].any():
        return pinned.descend(np.nan_to_num(begun)[None], Plan(0, 0.0)).theta[0]
    if missing[linear_count:].all():
        return None  # heights alone do not choose among optima
    # Values that are pinned a little off can hide a faint term, which a free search shows.
    free = [plainest(task, theta, begun) for theta in search(task).optima[:1]]
    released = task.descend(np.vstack([search(pinned, begun).optima, *free]), _FOLLOW)
    strayed = (abs(released.theta - begun) > _ABOUT_RIGHT * abs(begun)).any(axis=1)
    sse = np.where(strayed | (released.field(Field.STOP) != Stop.CONVERGED), np.inf, released.sse)
    sse[released.field(Field.INFLATION) == np.inf] = np.inf
    return released.theta[sse.argmin()] if np.isfinite(sse).any() else None


def _better(earlier: Solution | None, later: Solution | None) -> Solution | None:
    if earlier is None or later is None:
        return earlier or later
    margin = _BETTER if later.converged > earlier.converged else -_BETTER
    return later if later.sse < earlier.sse * (1 + margin) else earlier


def _conclude(
    task: Task, outcome: Outcome, begun: list[float], weights: np.ndarray | None
) -> Solution | None:
    """A well-conditioned minimum inside the bounds needs no second look."""
    theta, header = outcome.theta, outcome.table[: len(Field)].tolist()
    sound = header[Field.STOP] == Stop.CONVERGED and header[Field.INFLATION] < TRUSTED_INFLATION
    if sound and header[Field.SSE] < (rounding := _EXACT * task.points.y_length()) ** 2:
        sound = (abs(theta) > rounding * outcome.errors).all()
    if sound and (task.bounds is None or not on_bound(theta, task.bounds).any()):
        curve = Curve(task.points.program, tuple(task.points.givens), theta, outcome.root)
        return Solution(theta, curve.root, curve, header[Field.SSE], len(theta), weights)
    return _judged(task, theta, begun, weights)


def _judged(
    task: Task, theta: np.ndarray, begun: list[float], weights: np.ndarray | None
) -> Solution | None:
    """Far from x = 0, the last digits of a frequency turn its phase many times. So the phase is
    made plain after the polish, and not polished again."""
    with np.errstate(all="ignore"):
        solution = judge(task, theta, weights)
        if solution is None or not solution.converged or not task.anatomy.waves:
            return solution
        plain = plainest(task, solution.theta, np.array(begun))
        if np.allclose(plain, solution.theta, rtol=1e-6, atol=0):
            return solution
        factor = Factor(task.points, plain, on_bound(plain, task.bounds))
        tidied = judge_in_place(task, factor, weights)
    return tidied if tidied is not None and tidied.converged else solution
