"""The confidence set of a function g that may have a pole among the acceptable parameters.

If the interval of k spans 0, the set of 1/k is two branches, (-∞, a] and [b, ∞); a ratio's may
also be the whole line (Fieller's cases). No walk along g crosses a pole. So each divisor that may
be 0 is profiled, and g is walked again from an acceptable point on each side of that zero.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from curvewright.formula.algebra import factors
from curvewright.formula.graph import Node, apply, constant_value, walk
from curvewright.infer.holding import Surface, function_bounds
from curvewright.infer.profile import unmirrored
from curvewright.infer.profiler import LOST
from curvewright.infer.walk import Trial
from curvewright.notes import Note

Branch = tuple[float, float]

_MAY_VANISH = 1.5  # Wald half-widths; nearer to 0 than this, a divisor is profiled
_AT_THE_POLE = 1e3  # times the starts; so far out, it is rounding that ends a walk toward a pole


def confidence_set(
    surface: Surface, error: float, goal: float, witnesses: Sequence[Trial] = ()
) -> tuple[list[Branch], list[Note]]:
    """The branches in rising order. The arguments are those of `function_bounds`."""
    divisors = [d for d in _divisors(surface.function) if not d.names.isdisjoint(surface.optimum)]
    surface = surface._replace(divisors=divisors)
    (lower, upper), notes, _ = function_bounds(surface, error, goal, witnesses)
    is_lost = math.isnan(lower) or math.isnan(upper)  # as a ratio's walk may be, at 0/0
    branches = [] if is_lost else [(lower, upper)]
    for divisor in divisors:
        if branches == [(-math.inf, math.inf)]:
            break
        profiled = surface._replace(function=divisor, divisors=())
        starts = _on_either_side(profiled, goal, not math.isfinite(upper - lower))
        branches = _union([*branches, *_branches_around(surface, goal, starts)])
    if not branches:
        return [(lower, upper)], notes
    return branches, [note for note in notes if note is not LOST]


def _branches_around(surface: Surface, goal: float, starts: list[Trial]) -> Iterator[Branch]:
    """An end that was lost excludes nothing."""
    starts = [start for start in starts if math.isfinite(surface.value_at(start.theta))]
    far = _AT_THE_POLE * sum(abs(surface.value_at(start.theta)) for start in starts)
    for start in starts:
        error = surface.error_at(start.theta)
        lower, upper = function_bounds(surface, error, goal, start=start).ends
        yield lower if lower >= -far else -math.inf, upper if upper <= far else math.inf


def _divisors(function: Node) -> list[Node]:
    """The parts at whose zeros the function may have a pole, each without its powers."""
    waiting, found = [], []
    for node in walk(function):
        if node.op == "/":
            waiting.append(node.args[1])
        elif node.op == "^" and (constant_value(node.args[1]) or -1) < 0:
            waiting.append(node.args[0])
        elif node.op == "tan":
            waiting.append(apply("cos", *node.args))
    while waiting:
        for part, _ in factors(waiting.pop()):
            if part.op in ("^", "abs", "neg"):
                waiting.append(part.args[0])
            elif part.names:
                found.append(part)
    return list(dict.fromkeys(found))


def _on_either_side(surface: Surface, goal: float, is_suspect: bool) -> list[Trial]:
    """If the surface's function may be 0, an acceptable point at which it has each sign. They
    keep clear of the zero, since a walk that starts beside a pole has no scale to step by."""
    value, error = surface.value_at(surface.theta), surface.error_at(surface.theta)
    if not is_suspect and abs(value) > _MAY_VANISH * goal * error:
        return []
    ends, _, accepted = function_bounds(surface, error, goal)
    lower, upper = unmirrored(ends[0], ends[1], value)
    if not lower < 0 < upper:
        return []
    starts, width = [], goal * error if error > 0 else abs(value)
    for aim in max(lower, -width), min(upper, width):
        if beside := [trial for trial in accepted if trial.value / aim > 0]:
            starts.append(beside[np.argmin([abs(math.log(t.value / aim)) for t in beside])])
    return starts


def _union(branches: list[Branch]) -> list[Branch]:
    joined: list[Branch] = []
    for lower, upper in sorted(branches):
        if joined and lower <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], upper)
        else:
            joined.append((lower, upper))
    return joined
