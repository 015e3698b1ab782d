"""The profile of a function g of the parameters.

To hold g at a value c, one row w·(g - c) is added to the residuals. The refit does not quite
reach c, but it is the best fit for the value that it does reach, so it lies exactly on g's
profile. That lets w stay moderate, where a rigid constraint would slow the descent.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curvewright.engine.points import Points
from curvewright.engine.program import program_for
from curvewright.formula import graph
from curvewright.formula.algebra import linear_parameters
from curvewright.formula.derivatives import gradient
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import ZERO, Node, apply, names_in_order, substitute, symbol
from curvewright.infer.effort import spend
from curvewright.infer.reference import for_profiles, is_centred
from curvewright.infer.shifting import profiler_for
from curvewright.infer.walk import CLOSE, WARY, Trial, walk, walk_on
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.problem import limits_of
from curvewright.problem.solving import task_for

_ROW, _HELD, _FIRMNESS = "`row`", "`held`", "`firmness`"  # no typed name holds a backtick
_WAY = np.linspace(0, 1, 17)[:, None]
_STIFFNESS = 300.0  # w, in units of what the data know of g
_ADJACENT = 1e-6  # two values of g so close have no gap between them
_COMPILING = 1e6  # work, for each node of an expression


class Surface(NamedTuple):
    """A sum of squares that is `least` at `optimum`, and the function to be held on it.
    `root`·`root`ᵀ is the covariance there for a noise level of 1. The function may have a pole
    where one of its `divisors` is 0."""

    expression: Node
    function: Node
    columns: Mapping[str, np.ndarray]
    y: np.ndarray
    root_weights: np.ndarray
    optimum: dict[str, float]
    root: np.ndarray
    givens: Mapping[str, float]
    bounds: Mapping[str, tuple[float, float]]
    least: float
    variance: float
    poisson: bool = False
    x_sigma: Mapping[str, np.ndarray] | None = None
    counts: np.ndarray | None = None
    divisors: Sequence[Node] = ()

    @property
    def theta(self) -> np.ndarray:
        return np.array(list(self.optimum.values()))

    def _known_at(self, theta: np.ndarray) -> dict[str, float]:
        return {**self.givens, **dict(zip(self.optimum, theta.tolist(), strict=True))}

    def value_at(self, theta: np.ndarray) -> float:
        return float(evaluate(self.function, self._known_at(theta)))

    def signs_at(self, theta: np.ndarray) -> list[bool]:
        return [evaluate(divisor, self._known_at(theta)) > 0 for divisor in self.divisors]

    def error_at(self, theta: np.ndarray) -> float:
        """The function's standard error by the delta method, with its gradient at `theta`."""
        known, partials = self._known_at(theta), gradient(self.function, list(self.optimum))
        slope = np.array([evaluate(partial, known) for partial in partials])
        return math.sqrt(self.variance) * math.hypot(*(slope @ self.root))


class Stretch(NamedTuple):
    """The `ends` of g's profile, and the trials that were `accepted` on the way, each with the
    value that g reached and with θ in the order of the surface's `optimum`."""

    ends: list[float]
    notes: list[Note]
    accepted: list[Trial]


def on_the_data(estimate: Estimate, function: Node) -> Surface:
    estimate, weights = for_profiles(estimate)
    problem, solution = estimate.problem, estimate.solution
    points = task_for(problem, weights).points
    roots = np.ones(points.count) if points.root_weights is None else points.root_weights
    surface = Surface(
        points.program.expression, function, problem.columns, problem.y, roots,
        dict(zip(problem.layout.free, solution.theta.tolist(), strict=True)), solution.root,
        problem.fixed, problem.bounds, estimate.objective, estimate.variance, points.poisson,
        problem.x_sigma, problem.counts,
    )  # fmt: skip
    return _centred(surface, estimate) if is_centred(estimate) else surface


def _centred(surface: Surface, estimate: Estimate) -> Surface:
    """A polynomial as it was typed may be too ill-conditioned to refit."""
    curve = estimate.solution.curve
    own = {name: symbol(f"`c{k}`") for k, name in enumerate(curve.program.parameters)}
    optimum = dict(zip((c.name for c in own.values()), curve.theta.tolist(), strict=True))
    moves = [symbol(name) - symbol(f"`at {name[1:]}") for name in optimum]
    rates = estimate.solution.root @ np.linalg.pinv(curve.root)
    function, givens = _moved(estimate, surface.function, moves, rates)
    givens |= {f"`at {name[1:]}": value for name, value in optimum.items()}
    givens |= dict(zip(curve.program.givens, curve.givens, strict=True))
    expression = substitute(curve.program.expression, own)
    return surface._replace(
        expression=expression, function=function, optimum=optimum, root=curve.root, givens=givens
    )


def _moved(
    estimate: Estimate, function: Node, moves: Sequence[Node], rates: np.ndarray
) -> tuple[Node, dict[str, float]]:
    """The function with its parameters at θ + rates·moves, and the numbers that it then needs."""
    params, free = estimate.params, estimate.problem.layout.free
    givens, moved = {}, {}
    # Numbered, not named, so that the same function of each of many peaks is compiled once.
    for j, name in enumerate(names_in_order(function)):
        givens[f"`{j}`"], moved[name] = params[name], symbol(f"`{j}`")
        for k, rate in enumerate(rates[free.index(name)].tolist() if name in free else ()):
            givens[f"`{j},{k}`"] = rate
            moved[name] += symbol(f"`{j},{k}`") * moves[k]
    return substitute(function, moved), givens


def on_a_quadratic(estimate: Estimate, function: Node) -> Surface:
    """For a linear model the sum of squares rises by |z|² at θ + root·z. That needs no data, and
    is well conditioned however the model was typed."""
    free = estimate.problem.layout.free
    used = [j for j, name in enumerate(free) if name in function.names]
    root = np.transpose(np.linalg.qr(estimate.solution.root[used].T, mode="r"))
    moves = [symbol(f"`z{k}`") for k in range(root.shape[1])]
    rates = np.zeros((len(free), len(moves)))
    rates[used] = root
    function, givens = _moved(estimate, function, moves, rates)
    columns = {f"`is {k}`": row for k, row in enumerate(np.eye(len(moves)))}
    expression = sum((symbol(n) * move for n, move in zip(columns, moves, strict=True)), ZERO)
    return Surface(
        expression, function, columns, np.zeros(len(moves)),
        np.ones(len(moves)), {move.name: 0.0 for move in moves}, np.eye(len(moves)), givens, {},
        0.0, estimate.variance,
    )  # fmt: skip


def function_bounds(
    surface: Surface,
    error: float,
    goal: float,
    witnesses: Sequence[Trial] = (),
    start: Trial | None = None,
) -> Stretch:
    """`error` is g's standard error, or NaN. `witnesses` are points known to be acceptable. The
    stretch is that around the optimum, or else around the acceptable point `start`."""
    points, columns = _with_holding_row(surface)
    names, noise = points.program.parameters, math.sqrt(surface.variance)
    start = start or Trial(math.nan, 0.0, surface.theta)
    centre, places = surface.value_at(start.theta), [names.index(n) for n in surface.optimum]
    step = error if error > 0 else abs(centre) / 4 or 1.0
    limits = limits_of(surface.bounds, names)
    origin = Trial(centre, start.tau, np.zeros(len(names)))
    origin.theta[places] = start.theta
    profiler = profiler_for(
        {name: np.insert(sigma, 0, 0.0) for name, sigma in (surface.x_sigma or {}).items()},
        None if surface.counts is None else np.insert(surface.counts, 0, 1.0),
        points, columns, limits, origin.theta, surface.least, surface.variance,
    )  # fmt: skip

    guard = _GapGuard(surface, start.theta)

    def hold(_: list[int], values: np.ndarray, bounds: np.ndarray) -> None:
        scale = np.maximum(np.minimum(abs(values - centre), abs(values) + step * 1e-3), step * 1e-3)
        bounds[:, :, -2], bounds[:, :, -1] = values[:, None], (_STIFFNESS * noise / scale)[:, None]

    def read(value: float, sse: float, theta: np.ndarray) -> tuple[float, float]:
        reached = surface.value_at(theta[places])
        price = float(theta[-1] * (reached - value)) ** 2
        # A value that g cannot take, because of a bound or its own form, lies outside.
        if not price < surface.variance:
            return value, math.inf
        is_inside = sse - price - surface.least <= goal**2 * surface.variance
        if is_inside and guard.may_have_leapt(value, theta[places]):
            return value, math.inf
        return reached, sse - price

    walks = {
        side: walk(origin, side * step, np.zeros(len(names)), goal, side * math.inf, WARY)
        for side in (-1, 1)
    }
    ends = profiler.run(walks, hold, read)
    usable, values = _reached_smoothly(surface, names, witnesses)
    further = {
        side: onward
        for side, end in ends.items()
        if (onward := walk_on(origin, side * step, end, usable, values, goal, side * math.inf))
    }
    ends |= profiler.run(further, hold, read)
    accepted = [
        Trial(surface.value_at(trial.theta[places]), trial.tau, trial.theta[places])
        for _, trial in profiler.trials
        if trial.tau <= goal * (1 + CLOSE)
    ]
    return Stretch(list(ends.values()), profiler.notes, accepted)


class _GapGuard:
    """A stride that changes a divisor's sign may have passed over a gap in the confidence set. It
    counts as outside, until the walk has closed in on the change and found no gap there."""

    def __init__(self, surface: Surface, theta: np.ndarray) -> None:
        self.surface, self.signs = surface, surface.signs_at(theta)
        self.passed, self.is_on = [surface.value_at(theta)], bool(surface.divisors)

    def may_have_leapt(self, value: float, theta: np.ndarray) -> bool:
        if self.is_on and self.surface.signs_at(theta) != self.signs:
            stride = min(abs(value - other) for other in self.passed)
            self.is_on = stride > _ADJACENT * max(abs(value), abs(value - self.passed[0]))
            return self.is_on
        self.passed.append(value)
        return False


def _reached_smoothly(
    surface: Surface, names: Sequence[str], witnesses: Sequence[Trial]
) -> tuple[list[Trial], list[float]]:
    """The witnesses with no pole of g on the way to them, laid out as `names`; and g at each."""
    if not witnesses:
        return [], []
    there = dict(zip(surface.optimum, np.array([each.theta for each in witnesses]).T, strict=True))
    way = {name: here + _WAY * (there[name] - here) for name, here in surface.optimum.items()}
    along = evaluate(surface.function, {**surface.givens, **way})
    steady = ((along[1:-1] - along[0]) * (along[-1] - along[1:-1]) >= 0).all(axis=0)
    thetas = np.transpose([there.get(name, np.zeros(len(witnesses))) for name in names])
    kept = np.flatnonzero(steady & np.isfinite(along[-1])).tolist()
    return [witnesses[k]._replace(theta=thetas[k]) for k in kept], along[-1, kept].tolist()


def _with_holding_row(surface: Surface) -> tuple[Points, dict[str, np.ndarray]]:
    """c and w come last among the parameters, so that bounds can set them for each refit."""
    holding = symbol(_FIRMNESS) * (surface.function - symbol(_HELD))
    expression = apply("where", symbol(_ROW), holding, surface.expression)
    linear = linear_parameters(expression, list(surface.optimum))
    names = (*linear, *(name for name in surface.optimum if name not in linear), _HELD, _FIRMNESS)
    spend(_COMPILING * len(graph.walk(expression)), once_for=expression)
    program = program_for(expression, names, len(linear), tuple(surface.givens))
    # The new row comes first: the loop judges rounding by the size of y in the last. Its
    # negative weight keeps it a square under any loss.
    columns = {name: np.insert(column, 0, column[-1]) for name, column in surface.columns.items()}
    columns[_ROW] = (np.arange(len(surface.y) + 1) == 0) * 1.0
    y, roots = np.insert(surface.y, 0, 0.0), np.insert(surface.root_weights, 0, -1.0)
    return Points(
        program, columns, list(surface.givens.values()), y, roots, surface.poisson
    ), columns
