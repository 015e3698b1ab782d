"""Least absolute and least largest error, whose optima lie at corners of the objective.

Each step solves the linear program for the model's tangent plane, within a trust region that
only a curved model needs. The unknowns are z, with θ moving by root·z, so that they are
uncorrelated and in units of the residuals.
"""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from curvewright.criteria.resistant import resistant_starts, rivals_on_all_rows
from curvewright.criteria.robust import ordinary_noise
from curvewright.criteria.stage import Stage, places
from curvewright.notes import Note
from curvewright.problem.solution import Criterion, Solution
from curvewright.solve.factor import Factor
from curvewright.solve.vertex import Hinges, Vertex

_MOST_STEPS = 400
_WALL = 1e6  # the price of crossing a bound, far above any pull of the data
_ROUGHLY, _FINALLY = 1e-4, 1e-14
_TILT, _APART = 1e-9, 1e-6

_NOT_UNIQUE = Note(
    "not_unique",
    "Other parameter values give exactly the same objective; these are one choice among them.",
)
_NO_ERRORS = Note(
    "no_errors",
    "A minimax fit rests on its few worst points and assumes nothing of the noise, so it has no "
    "standard errors, intervals or tests.",
)


class Reached(NamedTuple):
    theta: np.ndarray
    objective: float
    converged: bool
    pulls: np.ndarray
    unique: bool


class Walk:
    def __init__(self, stage: Stage) -> None:
        problem = stage.problem
        self.stage, self.points, self.is_minimax = (
            stage,
            stage.points(stage.weights),
            problem.loss == "minimax",
        )
        self.roots = np.ones(len(problem.y)) if stage.weights is None else np.sqrt(stage.weights)
        self.counts = np.ones(len(problem.y)) if problem.counts is None else problem.counts
        self.is_linear = problem.layout.linear_count == stage.size

    def residuals(self, theta: np.ndarray) -> np.ndarray:
        return np.asarray((self.points.y - self.points.values(theta)) * self.roots)

    def objective(self, residuals: np.ndarray) -> float:
        sizes = abs(residuals)
        return float(sizes.max() if self.is_minimax else np.sum(self.counts * sizes))

    def best(self, starts: Iterable[np.ndarray], otherwise: np.ndarray) -> np.ndarray:
        """Of these starts' ends. An earlier one is preferred unless a later is clearly better."""
        ends = [self.descend(start, _ROUGHLY) for start in starts]
        least = np.fmin.reduce([end.objective for end in ends])
        return next(
            (e.theta for e in ends if e.objective <= least * (1 + 10 * _ROUGHLY)), otherwise
        )

    def descend(self, theta: np.ndarray, tolerance: float) -> Reached:
        bounds, whole = self.stage.bounds, slice(0, self.points.count)
        theta = theta if bounds is None else np.clip(theta, *bounds)
        residuals, reach = self.residuals(theta), 1.0
        value, pulls = self.objective(residuals), np.sign(residuals)
        rounding = self.objective(self.points.y * self.roots) * 4e-16
        for _ in range(_MOST_STEPS):
            factor = Factor(self.points, theta)
            if not factor.finite or value <= rounding or not factor.rank:
                return Reached(theta, value, factor.finite, pulls, True)
            unit, root = float(np.mean(abs(residuals))), factor.root()
            root = root * math.sqrt(self.counts.sum())
            tangent = (root.T @ self.points.rows(theta, whole)[1:] * self.roots).T
            root = root * unit
            while True:
                program, cost = self._program(tangent, residuals / unit, theta, root, reach)
                vertex = program.lowest(cost)
                z = vertex.z[: root.shape[1]]
                promised = value - self.objective(residuals - unit * (tangent @ z))
                pulls = vertex.pulls[: len(residuals)] / self.counts * self.counts.sum()
                if promised <= tolerance * value + rounding or reach < 1e-12:
                    unique = tolerance == _ROUGHLY or (not self.is_linear and reach < 1e-3)
                    unique = unique or _is_alone(program, cost, vertex)
                    return Reached(theta, value, True, pulls, unique)
                trial = self._snapped(theta + root @ z, root)
                fall = value - self.objective(there := self.residuals(trial))
                if self.is_linear and abs(fall - promised) <= rounding + _FINALLY * value:
                    # The program was the problem itself, and rounding has lost nothing of it.
                    alone = _is_alone(program, cost, vertex)
                    return Reached(trial, self.objective(there), True, pulls, alone)
                length = float(abs(z).max())
                if not self.is_linear and not fall > 0.7 * promised and np.isfinite(there).all():
                    # A step along a curved valley climbs its side. Allow for the bend that it met.
                    bent = self._program(tangent, there / unit + tangent @ z, theta, root, reach)[0]
                    again = self._snapped(theta + root @ bent.lowest(cost).z[: len(z)], root)
                    if (further := value - self.objective(beyond := self.residuals(again))) > fall:
                        trial, there, fall = again, beyond, further
                if fall > 0.7 * promised:
                    reach = max(reach, 3 * length)
                elif not fall > 0.2 * promised:
                    reach = length / 4
                if fall > 0:
                    theta, residuals, value = trial, there, self.objective(there)
                    break
                if self.is_linear:
                    return Reached(theta, value, True, pulls, True)
        return Reached(theta, value, False, pulls, True)

    def _snapped(self, theta: np.ndarray, root: np.ndarray) -> np.ndarray:
        """Exactly on any bound that it has reached."""
        for wall in () if self.stage.bounds is None else self.stage.bounds:
            theta = np.where(abs(theta - wall) <= 1e-9 * abs(root).max(axis=1), wall, theta)
        return theta if self.stage.bounds is None else np.clip(theta, *self.stage.bounds)

    def _program(
        self, a: np.ndarray, r: np.ndarray, theta: np.ndarray, root: np.ndarray, reach: float
    ) -> tuple[Hinges, np.ndarray]:
        """For minimax one more unknown is the fall in the largest error, and each row is a pair of
        walls. Bounds and the trust region are walls too: wall·z ≤ room."""
        size = a.shape[1]
        walls, room = np.empty((0, size)), np.empty(0)
        if not self.is_linear:
            walls, room = np.vstack([np.eye(size), -np.eye(size)]), np.full(2 * size, reach)
        if (bounds := self.stage.bounds) is not None:
            lengths = np.tile(np.linalg.norm(root, axis=1), 2)
            spare = np.append(bounds[1] - theta, theta - bounds[0]) / lengths
            real = np.isfinite(spare)
            walls = np.vstack([walls, (np.vstack([root, -root]) / lengths[:, None])[real]])
            room = np.append(room, spare[real])
        above = below = self.counts / self.counts.sum()
        if self.is_minimax:
            a = np.column_stack([np.vstack([a, -a]), np.ones(2 * len(r))])
            r, walls = abs(r).max() + np.append(r, -r), np.pad(walls, [(0, 0), (0, 1)])
            above, below = np.zeros(len(r)), np.full(len(r), 1.5)
        cost = np.append(np.zeros(size), [-1.0] * self.is_minimax)
        above, below = np.append(above, np.zeros(len(room))), np.append(below, [_WALL] * len(room))
        return Hinges(np.vstack([a, walls]), np.append(r, room), above, below), cost


def _is_alone(program: Hinges, cost: np.ndarray, vertex: Vertex) -> bool:
    """A slight tilt moves the optimum only if it lies on a level edge or face."""
    tilt = _TILT * np.random.default_rng(0).uniform(0.5, 1, len(cost))
    ends = [program.lowest(cost + sign * tilt, vertex.basis).z for sign in (1, -1)]
    return bool(abs(ends[0] - ends[1]).max() < _APART)


def solve_at_corners(stage: Stage, sample: Stage) -> Solution:
    """`sample` is the stage on at most a few thousand rows, on which starts are tried."""
    problem, walk, theta = stage.problem, Walk(stage), stage.curve.theta
    if not walk.is_linear:
        starts = [*stage.given_start(), theta]
        if not stage.given_start() and not walk.is_minimax:
            starts = list(resistant_starts(sample))
        theta = Walk(sample).best(starts, theta)
        if len(rivals := rivals_on_all_rows(stage, sample, theta)) > 1:
            theta = walk.best(rivals, theta)
    reached = walk.descend(theta, _FINALLY)
    residuals, notes = walk.residuals(reached.theta), [_NOT_UNIQUE] * (not reached.unique)
    if walk.is_minimax:
        peaks = np.flatnonzero(abs(residuals) >= reached.objective * (1 - 1e-7))
        criterion, pulls = Criterion(reached.objective, math.nan, marked=peaks), residuals
        text = f"The error peaks at {reached.objective:.6g}, in {places(problem, peaks)}."
        notes += [Note("peaks", text), _NO_ERRORS]
    else:
        criterion = _absolute_criterion(walk, residuals, reached)
        pulls = reached.pulls * math.sqrt(np.nan_to_num(criterion.variance))
        pulls *= np.mean(abs(residuals)) * math.sqrt(2 / math.pi) if problem.weighting.known else 1
    criterion = stage.with_pulls(reached.theta, pulls, np.ones(len(pulls), bool), criterion)
    return stage.concluded(
        reached.theta, criterion, converged=reached.converged, notes=tuple(notes)
    )


def _absolute_criterion(walk: Walk, residuals: np.ndarray, reached: Reached) -> Criterion:
    """The errors depend on how densely the residuals lie around their median. That is read from
    two quantiles (Bofinger's bandwidth). The fit has made one residual zero for each parameter,
    and those may fill no more than a fifth of the rows, or they would narrow the quantiles."""
    problem, size, objective = walk.stage.problem, walk.stage.rank(reached.theta), reached.objective
    spare = problem.n - size
    if problem.weighting.known:
        return Criterion(objective, math.pi / 2, spare, 1.0)
    if spare < 2:
        return Criterion(objective, math.nan)
    counts = walk.counts.copy()
    if crowding := max(0, size - problem.n // 5):
        counts[np.argsort(abs(residuals))[:crowding]] -= 1
    half, order = min(0.35, 0.65 * spare**-0.2), np.argsort(residuals)
    order = order[counts[order] > 0]
    passed = np.cumsum(counts[order])
    ranks = np.column_stack([passed - counts[order] + 1, passed]).ravel()
    ends = np.interp(
        (0.5 + np.array([-half, half])) * (passed[-1] + 1), ranks, residuals[order].repeat(2)
    )
    spread = float(ends[1] - ends[0]) / (2 * NormalDist().inv_cdf(0.5 + half))
    if spread <= 1e-9 * objective / spare:  # most of the residuals are tied
        spread = objective / spare * math.sqrt(math.pi / 2)
    # These residuals are larger than those of least squares, by the fit's own extra variance.
    noise = ordinary_noise(abs(residuals), problem.counts, spread, size * (2 - math.pi / 2))
    return Criterion(objective, spread**2 * math.pi / 2, spare, noise)
