"""Judging where a descent ended: is it a minimum, and which parameters do the data determine?

Convergence, bounds and rank are judged separately. A point is a minimum if the residuals are at
right angles to every direction in which the model can move. A small fall in the sum of squares
does not show that: it is just as small on a plateau, or on the way to infinity.
"""

from collections.abc import Sequence

import numpy as np

from curvewright.engine.points import Points
from curvewright.errors import listing
from curvewright.formula.algebra import switching_names
from curvewright.formula.printing import name_text
from curvewright.notes import Note
from curvewright.problem.solution import Curve, Solution
from curvewright.search.multistart import ordinary_points
from curvewright.search.task import Task
from curvewright.solve.batch import Plan, descend
from curvewright.solve.factor import RANK_CUT, Factor
from curvewright.solve.polish import on_bound, polish

# The share of the sum of squares that a minimum may still promise: a step of about a
# ten-thousandth of a standard error.
_STATIONARY = 1e-8
_BLURRED = 1e-3  # of one variance: the same for numerical derivatives, 0.03 standard errors
_WEAK = 1e-5  # where no step helps, a direction this much weaker than the strongest is at fault
_PROBE = Plan(steps=100, tolerance=1e-10)
_PROBE_FACTORS = (3.0, 1 / 3)
_FLAT = 1e-5
_STAYS_PUT = 0.1  # the share of its standard error by which a settled parameter may move
_EDGE = 1e307  # past this size, or its inverse, a derivative is lost to underflow


def judge(task: Task, theta: np.ndarray, weights: np.ndarray | None) -> Solution | None:
    """Polish and judge. None if the model or a derivative is not finite there."""
    return judge_in_place(task, polish(task.points, theta, task.bounds), weights)


def is_at_edge(theta: np.ndarray) -> np.ndarray:
    """Which values are at the end of the range of doubles."""
    return np.asarray((abs(theta) > _EDGE) | ((abs(theta) < 1 / _EDGE) & (theta != 0)))


def judge_in_place(task: Task, factor: Factor, weights: np.ndarray | None) -> Solution | None:
    points, names = task.points, np.array(task.points.program.parameters)
    if not factor.finite:
        return None
    # In an exact fit, a term whose height is rounding error says nothing of its shape.
    vanished = abs(factor.theta * factor.lengths) <= 100 * np.sqrt(factor.rounding)
    vanished[points.program.linear_count :] = False
    if vanished.any() and factor.sse <= 100 * factor.rounding:
        zeroed = Factor(points, np.where(vanished & ~factor.held, 0, factor.theta), factor.held)
        factor = zeroed if zeroed.sse <= 100 * zeroed.rounding else factor
    switches = np.isin(names, list(switching_names(task.expression, task.anatomy.predictors)))
    stationary = _is_stationary(points, factor)
    if not stationary and switches.any():
        factor, stationary = _settle_at_kink(task, factor, switches)
    cut = RANK_CUT
    adrift = unsettled = np.zeros(len(names), bool)
    jumps = switches & (factor.lengths == 0) & ~factor.held
    lacks_rank = factor.rank < np.count_nonzero(~factor.held)
    exact = factor.sse <= 100 * factor.rounding
    if not stationary or (lacks_rank and not exact and factor.rank < _usual_rank(task, factor)):
        cut = RANK_CUT if stationary else _WEAK
        weak = factor.unfelt(cut).any(axis=1)
        suspects = (weak if weak.any() else ~factor.held) & ~jumps
        adrift, unsettled = _drifting(task, factor, suspects, cut)
        adrift = adrift & ~jumps
        stationary = stationary or _is_stationary(points, factor, cut)
    if points.program.opaque and lacks_rank and factor.sse > task.sst > 0:
        stationary = False  # a plateau, on which drawn points can all lie too
    if (stopped := is_at_edge(factor.theta) & ~factor.held).any():
        adrift, unsettled = adrift | stopped, np.ones(len(names), bool)
    unfelt = factor.unfelt(cut).any(axis=1)
    converged = bool(stationary and not adrift.any())
    notes = [_bound_note(names[j], factor.theta[j]) for j in np.flatnonzero(factor.held)]
    if adrift.any():
        notes.append(_adrift_note(names[adrift]))
    elif not converged:
        unfelt = np.ones(len(names), bool)
        notes.append(NOT_CONVERGED)
    elif (unfelt & ~jumps).any():
        notes.append(undetermined_note(names[unfelt & ~jumps]))
    notes += [_jump_note(name) for name in names[jumps]]
    free_ways = factor.unfelt(cut) if unfelt.any() else None
    curve = Curve(points.program, tuple(points.givens), factor.theta, factor.root(cut), free_ways)
    rank = factor.rank + np.count_nonzero(factor.held | jumps) if converged else len(names)
    withheld = frozenset(names[unfelt | adrift | unsettled | factor.held].tolist())
    return Solution(
        curve.theta,
        curve.root,
        curve,
        factor.sse,
        int(rank),
        weights,
        converged,
        withheld,
        tuple(notes),
        free_ways,
    )


def _is_stationary(points: Points, factor: Factor, cut: float = RANK_CUT) -> bool:
    share = max(_STATIONARY, _BLURRED / points.count * points.program.opaque)
    return factor.promised(cut) <= share * factor.sse + 100 * factor.rounding


def _settle_at_kink(task: Task, factor: Factor, switches: np.ndarray) -> tuple[Factor, bool]:
    """On a kink the gradient never vanishes. It is a minimum if the other parameters are at
    theirs, and a nudge to either side, with those refitted, does no better."""
    curved = switches & (np.arange(len(switches)) >= task.points.program.linear_count)
    bounds = task.holding(factor.theta, curved)
    settled = polish(
        task.points, descend(task.points, factor.theta[None], bounds, _PROBE).theta[0], bounds
    )
    if not settled.finite or not _is_stationary(task.points, settled):
        return factor, False
    reach = 1e-3 * np.sqrt(settled.sse / task.points.count) / factor.units
    nudged = settled.theta + np.vstack([np.diag(reach)[curved], -np.diag(reach)[curved]])
    outcome = descend(
        task.points, nudged, task.holding(nudged, np.tile(curved, (len(nudged), 1))), _PROBE
    )
    lowest = outcome.sse.min(initial=np.inf) >= settled.sse * (1 - 100 * _STATIONARY)
    return Factor(task.points, settled.theta, on_bound(settled.theta, task.bounds)), bool(lowest)


def _usual_rank(task: Task, factor: Factor) -> int:
    """The rank at ordinary values of the parameters. If it is no higher there, the fault lies in
    the formula or in the choice of x, and not in where the descent ended."""
    others = [Factor(task.points, theta, factor.held) for theta in ordinary_points(task)]
    return max((other.count_above(1e3 * RANK_CUT) for other in others if other.finite), default=0)


def _drifting(
    task: Task, factor: Factor, suspects: np.ndarray, cut: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which parameters run off: the suspects that can be moved far, with the others refitted, and
    do no worse, and any that go far with them. And which do not stay put meanwhile."""
    each = np.eye(len(suspects), dtype=bool)[suspects]
    held = np.vstack([each] * len(_PROBE_FACTORS))
    moved = factor.theta * np.where(held, np.repeat(_PROBE_FACTORS, len(each))[:, None], 1)
    outcome = descend(task.points, moved, task.holding(moved, held), _PROBE)
    flat = outcome.sse <= factor.sse * (1 + _FLAT) + 100 * factor.rounding
    flat &= outcome.theta[held] != (factor.theta * held)[held]
    shifts = abs(outcome.theta[flat] - factor.theta).max(axis=0, initial=0)
    noise = np.sqrt(factor.sse / max(task.points.count - len(suspects), 1))
    errors = noise * np.hypot.reduce(factor.root(cut), axis=1, initial=0)
    unsettled = shifts > _STAYS_PUT * errors
    far = shifts > np.maximum(abs(factor.theta) / 2, errors)
    return held[flat].any(axis=0) | far, unsettled


NOT_CONVERGED = Note(
    "not_converged",
    "The fit stopped short of a minimum, so no standard errors are given. Check that the model "
    "can take the shape of the data, and try a start or bounds.",
)


def undetermined_note(names: Sequence[str] | np.ndarray) -> Note:
    if len(names) == 1:
        text = f"The data do not determine {names[0]}, so it has no standard error. Fix it"
    else:
        text = (
            f"The data cannot tell {listing(names)} apart: other values draw the same curve, so "
            "they have no standard errors. Fix one of them"
        )
    return Note("undetermined", f"{text}, or simplify the formula.")


def twin_note(names: Sequence[str], theta: np.ndarray, twin: np.ndarray) -> Note:
    moved = np.flatnonzero(~np.isclose(twin, theta, rtol=1e-3, atol=0)).tolist()
    values = listing(f"{name_text(names[j])} = {twin[j]:.4g}" for j in moved)
    return Note(
        "twin",
        f"{values} draw the same curve, so the data cannot choose. Give them as the start if they "
        "are the ones that you mean.",
    )


def _adrift_note(names: np.ndarray) -> Note:
    return Note(
        "runs_off",
        f"No minimum was found: the fit is as good or better when {listing(names)} run"
        f"{'s' * (len(names) == 1)} off toward infinity or zero, so the data do not determine "
        f"{'it' if len(names) == 1 else 'them'}. Use a simpler model, fix or bound a parameter, "
        "or measure over a wider range.",
    )


def _bound_note(name: str, value: float) -> Note:
    return Note(
        "on_bound",
        f"{name} sits on its bound, {value:g}, so it has no standard error, and the other errors "
        "take it as fixed there. Check that the bound is one you mean.",
    )


def _jump_note(name: str) -> Note:
    return Note(
        "jump",
        f"{name} places a jump, and any value between the same two points fits equally well, so "
        "it has no standard error.",
    )
