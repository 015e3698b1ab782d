"""Placing jumps, to which a descent is blind: an exact line search on a stepped objective.

An edge is where a `level`, such as x - a, passes zero. Along a direction d in the parameters, row
i changes sides at t = -level_i / (∇level_i · d), and its loss then changes by a known amount. So
the sorted running sum of those changes gives the objective at every t, with the other parameters
held. The lowest dips are refitted on all the rows, and the search repeats from the best.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from curvewright.formula.algebra import terms
from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import ONE, ZERO, Node, apply, rewrite, walk
from curvewright.search.anatomy import Anatomy
from curvewright.search.task import Task
from curvewright.solve.batch import Plan, no_bounds

_REFIT = Plan(steps=25, tolerance=1e-12, damping=1e-6)
_NEAR_ROWS, _NEAR_SHARE = 2048, 64  # at least so many rows about an edge, or one in so many
_MOST_MOVES = 100
_RANDOM_DIRECTIONS = 48
_DIPS, _SHALLOW = 12, 6.0  # a refit can favour a dip that lies so many variances above the lowest
_JUST_BESIDE, _CONTINUOUS = 1e-10, 1e-6
_BETTER = 1e-10


class Edge(NamedTuple):
    """`across` is the model as it would be with each row on the other side."""

    level: Node
    across: Node


class _Crossings(NamedTuple):
    """For the rows near the edges: their levels, the levels' gradients, and changes of loss."""

    levels: np.ndarray
    slopes: np.ndarray
    changes: np.ndarray


@lru_cache(maxsize=2048)
def edges_of(anatomy: Anatomy) -> list[Edge]:
    """Those that a parameter moves, and at which the model really jumps."""
    levels: dict[frozenset[Any], Node] = {}
    flips: dict[frozenset[Any], dict[Node, Node]] = {}
    for node in walk(anatomy.expression):
        if anatomy.varies(node) and anatomy.searched(node) and (switch := _switch(node)):
            # x < a and x >= a are one edge.
            parts = [part for part in terms(switch[0]) if part[0] is not ZERO]
            key = frozenset(frozenset((t, s * turn) for t, s in parts) for turn in (1, -1))
            levels.setdefault(key, switch[0])
            flips.setdefault(key, {})[node] = switch[1]
    edges = [Edge(levels[key], _replaced(anatomy.expression, flips[key])) for key in levels]
    return [edge for edge in edges if not _is_continuous(anatomy, edge)]


def _switch(node: Node) -> tuple[Node, Node] | None:
    """The node's level, and its value on the other side."""
    if node.op in ("<", "<=", ">", ">="):
        return apply("-", *node.args), ONE - node
    if node.op == "sign":
        return node.args[0], -node
    if node.op in ("floor", "ceil"):
        level = node.args[0] - apply("floor", node.args[0] + 0.5)
        return level, node - apply("sign", level)
    return None


def _replaced(root: Node, replacements: dict[Node, Node]) -> Node:
    return rewrite(root, lambda node: replacements.get(node, node))


def _is_continuous(anatomy: Anatomy, edge: Edge) -> bool:
    """Whether both sides agree on the edge, which Newton's method reaches from ordinary values."""
    names = sorted(anatomy.expression.names)
    values = dict(zip(names, np.random.default_rng(0).uniform(1, 2, (len(names), 8)), strict=True))
    name = min(edge.level.names.intersection(anatomy.predictors))
    slope = derivative(edge.level, name)
    with np.errstate(all="ignore"):
        for _ in range(12):
            miss = evaluate(edge.level, values) - _JUST_BESIDE
            values[name] = values[name] - miss / evaluate(slope, values)
        here, there = (evaluate(side, values) for side in (anatomy.expression, edge.across))
        reached = (abs(evaluate(edge.level, values)) < 2 * _JUST_BESIDE) & np.isfinite(here - there)
        agree = abs(here - there) <= _CONTINUOUS * (1 + abs(here))
    return bool(reached.any() and agree[reached].all())


def place_jumps(task: Task, theta: np.ndarray) -> np.ndarray:
    """The best places within reach of `theta`'s, each midway between the rows that bound it."""
    if not edges_of(task.anatomy):
        return theta
    with np.errstate(all="ignore"):
        return _LineSearch(task, theta).run()


class _LineSearch:
    def __init__(self, task: Task, theta: np.ndarray) -> None:
        self.task, self.edges = task, edges_of(task.anatomy)
        self.bounds = no_bounds(len(theta)) if task.bounds is None else task.bounds
        moving = {j for edge in self.edges for j in task.anatomy.searched(edge.level)}
        self.moving = sorted(j for j in moving if self.bounds[0, j] < self.bounds[1, j])
        self.random = np.random.default_rng(0)
        self.theta, self.sse = theta, np.inf
        self.floor = _BETTER * task.points.y_length() ** 2  # in an exact fit, only rounding differs

    def run(self) -> np.ndarray:
        if not self.moving or not self.adopt(np.zeros((1, len(self.moving))), 0.0):
            return self.theta
        for _ in range(_MOST_MOVES):
            crossings = self.crossings()
            if not self.adopt(self.dips(crossings), -_BETTER):
                break
        for k, unit in enumerate(np.eye(len(self.moving))):
            crossings = self.crossings() if k else crossings
            times = -crossings.levels / (crossings.slopes @ unit)
            ends = times[times < 0].max(initial=-np.inf), times[times >= 0].min(initial=np.inf)
            self.adopt(unit[None] * sum(ends) / 2, _BETTER)
        return self.theta

    def adopt(self, moves: np.ndarray, margin: float) -> bool:
        """Refit the others after each move, and take the best if it is within the `margin`."""
        starts = np.tile(self.theta, (len(moves), 1))
        starts[:, self.moving] += moves
        starts = np.clip(starts[np.isfinite(starts).all(axis=1)], *self.bounds)
        held = np.isin(np.arange(len(self.theta)), self.moving)
        outcome = self.task.descend(starts, _REFIT, self.task.holding(starts, held))
        sse = np.nan_to_num(outcome.sse, nan=np.inf, posinf=np.inf)
        if better := bool(sse.min(initial=np.inf) < self.sse * (1 + margin) + margin * self.floor):
            self.theta, self.sse = outcome.theta[sse.argmin()].copy(), float(sse.min())
        return better

    def crossings(self) -> _Crossings:
        task, count = self.task, self.task.points.count
        everywhere, parts = task.named(self.theta), []
        names = [task.points.program.parameters[j] for j in self.moving]
        wanted = min(max(_NEAR_ROWS, count // _NEAR_SHARE), count)
        for edge in self.edges:
            level = evaluate(edge.level, everywhere)
            rows = np.argpartition(abs(level), wanted - 1)[:wanted]
            values = everywhere | {n: task.columns[n][rows] for n in task.anatomy.predictors}
            slopes = [evaluate(derivative(edge.level, n), values) + np.zeros(wanted) for n in names]
            here, there = (
                task.losses(evaluate(side, values), rows) for side in (task.expression, edge.across)
            )
            change = np.nan_to_num(there - here, nan=np.inf, posinf=np.inf)
            parts.append((level[rows], np.transpose(slopes), change))
        return _Crossings(*map(np.concatenate, zip(*parts, strict=True)))

    def directions(self, slopes: np.ndarray) -> Iterator[np.ndarray]:
        """Each parameter; pairs, which move one side of a pulse; and any way, for a curved edge."""
        sizes = np.nan_to_num(abs(slopes))
        units = np.diag(np.count_nonzero(sizes, axis=0) / sizes.sum(axis=0))
        units = units[np.isfinite(units).all(axis=1)]
        yield from units
        for one, other in combinations(units, 2):
            if (sizes @ one) @ (sizes @ other):
                yield from (one + other, one - other)
        if any(len(self.task.anatomy.searched(edge.level)) > 1 for edge in self.edges):
            yield from self.random.standard_normal((_RANDOM_DIRECTIONS, len(units))) @ units

    def dips(self, crossings: _Crossings) -> np.ndarray:
        """Moves to the lowest places: of those near the least, the best in each of some runs."""
        moves, changes = [np.empty((0, len(self.moving)))], [np.empty(0)]
        for direction in self.directions(crossings.slopes):
            times = -crossings.levels / (crossings.slopes @ direction)
            for sense in (1, -1):
                ahead = np.flatnonzero((sense * times >= 0) & np.isfinite(times))
                ahead = ahead[np.argsort(sense * times[ahead])]
                passed, between = times[ahead], np.diff(times[ahead]) != 0
                moves.append(np.outer((passed[:-1] + passed[1:])[between] / 2, direction))
                changes.append(crossings.changes[ahead].cumsum()[:-1][between])
        change = np.concatenate(changes)
        slack = _SHALLOW * self.sse / self.task.points.count
        low = np.flatnonzero(change <= change.min(initial=0) + slack)
        best = [run[change[run].argmin()] for run in np.array_split(low, _DIPS) if len(run)]
        return np.asarray(np.concatenate(moves)[best])
