"""Rescuing a fit whose predictor lies so far from 0 that a parameter leaves the range of doubles.

In a*exp(b*x) against calendar years, a is the curve's height in the year 0. So the fit is made
again with the predictor counted from nearby, or in units of its own size. Moving that origin a
little shows whether the formula still draws the same curve, and how each parameter then changes:
by equal steps, or by equal factors. That carries the optimum back to the user's origin, or shows
that it cannot be written there.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.graph import Node, number, substitute, symbol, walk
from curvewright.formula.printing import name_text, to_text
from curvewright.problem.nonlinear import settle
from curvewright.problem.problem import Problem
from curvewright.problem.solution import Solution
from curvewright.problem.verdict import is_at_edge
from curvewright.search.task import Task
from curvewright.solve.batch import Plan

_ORDINARY = 1e100  # past this size, or its inverse, the sums that a descent needs may overflow
_SUSPECT = 1e15  # a search that ends this far out may have had a better optimum beyond its reach
_MOST_DECADES = 290  # nearer than this to the end of the range, errors and derivatives overflow
_ROUNDING = 1e-12  # of the length of y
_CLEARLY = 1e-5  # the share by which one sum of squares must beat another
_SAME_CURVE = 1e-9  # of the length of y
_REFIT = Plan(steps=100, tolerance=1e-28, damping=1e-9)
_STILL = 1e-8  # a parameter that changes by less than this share does not depend on the origin


class Origin(NamedTuple):
    """For each predictor, the value that is taken from it, or by which it is divided."""

    values: Mapping[str, float]
    divides: bool

    def columns(self, given: Mapping[str, np.ndarray], back: float = 0) -> dict[str, np.ndarray]:
        """The columns as seen from here, or from a share of the way `back` to the user's origin."""
        columns = dict(given)
        for name, value in self.values.items():
            x = given[name]
            columns[name] = x / value * value**back if self.divides else x - value + value * back
        return columns

    def short_way(self, given: Mapping[str, np.ndarray]) -> float:
        """The share of the way back that moves the points by less than the gap between them."""
        shares = [
            np.ptp(given[name]) / value / (math.log(value) if self.divides else 1)
            for name, value in self.values.items()
        ]
        return float(min(1, *np.abs(shares)) / min(2 * len(next(iter(given.values()))), 1000))

    def spellings(self) -> dict[str, Node]:
        return {
            name: symbol(name) / value if self.divides else symbol(name) + number(-value)
            for name, value in self.values.items()
        }


def is_doubtful(solution: Solution, *, searched: bool) -> bool:
    return bool(solution.notes) or _is_extreme(solution, _SUSPECT if searched else _ORDINARY)


def _is_extreme(solution: Solution, limit: float = _ORDINARY) -> bool:
    return any(v and not 1 / limit < abs(v) < limit for v in solution.theta.tolist())


def _is_in_range(solution: Solution) -> bool:
    return not is_at_edge(solution.theta).any() and bool(np.isfinite(solution.root).all())


def _is_as_low(one: Solution, other: Solution, task: Task) -> bool:
    return one.sse <= other.sse * (1 + _CLEARLY) + (_ROUNDING * task.points.y_length()) ** 2


def _is_as_good(one: Solution, near: Solution, task: Task) -> bool:
    as_sound = not near.converged or (one.converged and one.rank >= near.rank)
    return as_sound and _is_in_range(one) and _is_as_low(one, near, task)


def from_nearby(
    problem: Problem,
    solution: Solution | None,
    solve: Callable[[Problem], Solution | None],
    task_of: Callable[[Problem], Task],
) -> Solution | None:
    """`solution`, or a better one found from a nearer origin. An error if that cannot be held."""
    for origin in _origins(problem, solution is None or _is_extreme(solution)):
        near = solve(problem._replace(columns=origin.columns(problem.columns)))
        if near is None or _is_extreme(near):
            continue
        task = task_of(problem)
        if solution is not None and (
            _is_as_good(solution, near, task)
            or not _is_as_low(near, solution, task)
            or not (near.converged or solution.converged)  # no minimum from either origin
        ):
            continue
        with np.errstate(all="ignore"):
            carried = _carried_back(task, origin, near)
            if carried is None:
                continue
            theta, decades = carried
            if task.bounds is not None and (np.clip(theta, *task.bounds) != theta).any():
                continue
            found = settle(task, theta, problem.start, near.weights)
        if found is not None and _is_as_good(found, near, task):
            doubts = [note for note in near.notes if note.code == "unconfirmed"]
            return found._replace(notes=(*found.notes, *doubts))
        if (
            solution is None
            or not _is_as_low(solution, near, task)
            or abs(decades).max() > _MOST_DECADES
        ):
            raise _overflow(problem, origin, decades)
    return solution


def _origins(problem: Problem, extreme: bool) -> Iterator[Origin]:
    """Round values near the predictors that lie far from 0; after an `extreme` end, near any."""
    shifts, units = {}, {}
    expression = problem.model.expression
    bases = [
        node.args[0]
        for node in walk(expression)
        if node.op in ("ln", "log10", "log2") or (node.op == "^" and node.args[1].names)
    ]
    for name in problem.model.predictors:
        low, high = float(problem.columns[name].min()), float(problem.columns[name].max())
        span, distance = high - low, max(low, -high)
        if not 0 < span < math.inf or not (extreme or distance > span):
            continue
        digits, size = -math.floor(math.log10(span)), max(high, -low)
        if distance > 0 and (shift := round(low, digits + 1)):
            shifts[name] = shift
        unit = round(size, digits - 1 if distance > 10 * span else -math.floor(math.log10(size)))
        if unit != 1 and any(name in base.names for base in bases):
            units[name] = unit
    for values, divides in ((units, True), (shifts, False)):
        yield from (Origin({name: value}, divides) for name, value in values.items())
        if len(values) > 1:
            yield Origin(values, divides)


def _carried_back(
    task: Task, origin: Origin, near: Solution
) -> tuple[np.ndarray, np.ndarray] | None:
    """The parameters that draw the `near` curve from the user's origin, and the power of ten of
    each. None if the formula draws other curves when its origin moves."""
    curve = near.curve.at(origin.columns(task.columns), task.points.count)[0]
    share, path = origin.short_way(task.columns), [near.theta]
    for back in (share, 2 * share):
        moved = task.on_rows(origin.columns(task.columns, back), curve, task.weights)
        moved.bounds = None
        outcome = moved.descend(path[-1][None], _REFIT)[0]
        if not outcome.sse <= (_SAME_CURVE * moved.points.y_length()) ** 2:
            return None
        path.append(outcome.theta)
    first, middle, last = path
    change = np.where(abs(last - first) > _STILL * abs(first), last - first, 0) / (2 * share)
    growth = np.log10(last / first) / (2 * share)
    by_factors = (change != 0) & (
        abs(first * np.sqrt(last / first) - middle) < abs((first + last) / 2 - middle)
    )
    decades = np.where(by_factors, np.log10(abs(first)) + growth, 0)
    return np.where(by_factors, np.sign(first) * 10**decades, first + change), decades


def _overflow(problem: Problem, origin: Origin, decades: np.ndarray) -> InputError:
    model, spellings = problem.model, origin.spellings()
    worst = int(abs(decades).argmax())
    cause = "the formula's terms overflow double precision, or lose their digits"
    if abs(decades[worst]) > _MOST_DECADES:
        cause = (
            f"{name_text(problem.layout.free[worst])} would be about 1e{decades[worst]:.0f}, "
            "which overflows the range that double precision can compute in"
        )
    names = listing(map(name_text, spellings))
    way_out = f"Use {listing(map(to_text, spellings.values()))} in place of {names}"
    if model.original is None:
        respelled = model.typed(substitute(model.expression, spellings))
        way_out += f", which draws the same curve: {respelled}"
    else:
        way_out += " in the data, which draws the same curve."
    place = f"{'are' if len(spellings) > 1 else 'is'} too far from "
    place += "1 in size" if origin.divides else "0"
    return InputError(f"{names} {place} for this formula: at the best fit {cause}. {way_out}")
