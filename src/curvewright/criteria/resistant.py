"""Starts that outliers have not pulled astray.

Besides the least-squares fit there are fits to a running median of y, and to many small random
sets of rows, of which some hold no outlier. Those are one stack on the engine.
"""

from contextlib import suppress

import numpy as np

from curvewright.criteria.robust import LOSSES, running_median, sizes_and_scale
from curvewright.criteria.stage import Stage
from curvewright.engine.stack import Stack
from curvewright.errors import InputError
from curvewright.problem.solving import solve_weighted, task_for
from curvewright.search.anatomy import anatomy_of
from curvewright.search.jumps import edges_of, place_jumps
from curvewright.search.multistart import drawn_points
from curvewright.solve.batch import Plan, descend_stack, score_stack

_SETS, _DRAWS, _KEPT = 256, 48, 4
_TRUSTED_SHARE = 0.7
_ROUGH = Plan(steps=15, tolerance=1e-4)


def resistant_starts(stage: Stage) -> np.ndarray:
    problem, starts = stage.problem, [stage.curve.theta]
    is_curved = problem.layout.linear_count < stage.size
    for width in (5, 9) * is_curved:
        if (smoothed := running_median(problem, width)) is not problem.y:
            with suppress(InputError):
                found = solve_weighted(problem.as_squares._replace(y=smoothed), stage.weights)
                starts.append(stage.theta_of(found))
    if problem.model.opaque or not stage.size or len(problem.y) < 2 * stage.size + 2:
        return np.array(starts)
    candidates = np.array(starts)
    if is_curved:
        tamed = problem.as_squares._replace(y=running_median(problem, 5))
        candidates = np.vstack([candidates, drawn_points(task_for(tamed, stage.weights), _DRAWS)])
    return np.vstack([starts, _from_random_sets(stage, candidates)])


def rivals_on_all_rows(stage: Stage, sample: Stage, theta: np.ndarray) -> np.ndarray:
    """`theta`, which won on the sample, and what may beat it. A sample can drop a narrow feature
    that least squares on all the rows has kept. And no descent moves a jump, so that is placed on
    data whose outliers are smoothed away."""
    problem, rivals = stage.problem, [theta]
    if problem.layout.linear_count == stage.size:
        return np.array(rivals)
    if sample is not stage and not stage.given_start():
        rivals.append(stage.curve.theta)
    if edges_of(anatomy_of(problem.model.expression, *problem.layout)):
        smoothed = problem.as_squares._replace(y=running_median(problem, 5))
        rivals += [place_jumps(task_for(smoothed, stage.weights), theta), stage.curve.theta]
    return np.array(rivals)


def _from_random_sets(stage: Stage, candidates: np.ndarray) -> np.ndarray:
    """Each set's fit is then twice repeated on the rows that lie nearest to it."""
    problem, curve, random = stage.problem, stage.curve, np.random.default_rng(0)
    count = len(problem.y)
    y, roots = np.broadcast_to(problem.y, (_SETS, count)), problem.root_weights(stage.weights)
    ranks = random.random((_SETS, count)).argsort(axis=1).argsort(axis=1)
    chosen = ranks < random.integers(stage.size + 1, 3 * stage.size + 2, (_SETS, 1))
    for turn in range(3):
        weights = chosen * (1.0 if roots is None else roots)
        stack = Stack(curve.program, problem.columns, curve.givens, y, weights)
        if not turn:
            scores = score_stack(stack, candidates, stage.bounds)
            theta = candidates[np.nan_to_num(scores, nan=np.inf).argmin(axis=1)]
        theta = descend_stack(stack, theta, stage.bounds, _ROUGH).theta
        sizes, scale = sizes_and_scale(problem, stack.values(theta), stage.weights, problem.counts)
        chosen = sizes <= np.quantile(sizes, _TRUSTED_SHARE, axis=1, keepdims=True)
    merits = common_merits(sizes, scale, problem.counts, "bisquare")
    order = np.argsort(merits)
    distinct = np.diff(merits[order], prepend=-np.inf) > 0.1
    return np.asarray(theta[order[distinct][:_KEPT]])


def common_merits(
    sizes: np.ndarray, scale: np.ndarray, counts: np.ndarray | None, loss: str
) -> np.ndarray:
    """Each fit's loss on the smallest of their scales; a fit cannot gain by inflating its own."""
    rho = LOSSES[loss].rho(sizes / np.fmin.reduce(scale, axis=None))
    return np.nan_to_num((rho if counts is None else rho * counts).sum(axis=1), nan=np.inf)
