"""A function g of the parameters, such as a half-life, with its standard error and interval."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from curvewright.errors import InputError, listing, suggestion
from curvewright.formula.derivatives import gradient
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, names_in_order, substitute
from curvewright.formula.parser import parse_expression
from curvewright.formula.printing import to_text
from curvewright.infer.band import spread
from curvewright.infer.branches import Branch, confidence_set
from curvewright.infer.holding import on_a_quadratic, on_the_data
from curvewright.infer.intervals import needs_profile
from curvewright.infer.profile import profile_intervals
from curvewright.infer.reference import critical, is_centred, noise_dof, obstacles
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.model import with_euler
from curvewright.tables.table import Table

Method = Literal["profile", "covariance", "none"]

_COLUMNS = ("expression", "value", "stderr", "lower", "upper")
_NO_ERROR = Note(
    "no_stderr", "The value depends on a parameter that has no standard error: see the fit's notes."
)
_NO_DATA = Note("no_data", "The fit was saved without its data, which the bounds need.")


@dataclass(frozen=True, repr=False)
class Derived:
    """It unpacks as `value, stderr, lower, upper`. The bounds enclose every value that the data
    allow; `gaps` are the stretches between them that the data exclude, as around a pole."""

    expression: str
    value: float
    stderr: float
    lower: float
    upper: float
    notes: tuple[Note, ...] = ()
    gaps: tuple[tuple[float, float], ...] = ()

    @property
    def branches(self) -> tuple[tuple[float, float], ...]:
        """The confidence set, as `(lower, upper)` for each of its pieces."""
        ends = [self.lower, *(end for gap in self.gaps for end in gap), self.upper]
        return tuple(zip(ends[::2], ends[1::2], strict=True))

    def __iter__(self) -> Any:
        return iter((self.value, self.stderr, self.lower, self.upper))

    def table(self) -> Table:
        return Table({key: [getattr(self, key)] for key in _COLUMNS}, notes=self.notes)

    def to_dict(self) -> dict[str, Any]:
        plain = {key: value for key, [value] in self.table().to_dict().items()}
        plain["gaps"] = [list(gap) for gap in self.gaps]
        return plain | {"notes": [note.to_dict() for note in self.notes]}

    def __repr__(self) -> str:
        return repr(self.table())


def derive(estimate: Estimate, text: str, level: float, method: Method = "profile") -> Derived:
    """By "covariance", the sum of squares is taken to be quadratic in the parameters."""
    goal = float(critical(level, noise_dof(estimate)))
    asked, function = _function(estimate, text)
    value = float(evaluate(function, estimate.params))
    if not math.isfinite(value):
        raise InputError(f"{to_text(asked)} has no finite value at the fitted parameters.")
    with np.errstate(all="ignore"):
        error = _standard_error(estimate, function)
        branches, notes = _bounds(estimate, function, (value, error), goal, method)
    notes += [_NO_ERROR] * (math.isnan(error) and not notes)
    shown = to_text(function if asked.name else asked)  # a lone name is shown by its meaning
    if gaps := tuple((below[1], above[0]) for below, above in pairwise(branches)):
        pieces = " or ".join(f"from {lower:.6g} to {upper:.6g}" for lower, upper in branches)
        text = f"{shown} divides by a value that may be 0, so it lies {pieces}, and not between."
        notes.append(Note("branches", text))
    # A walk that ends where it began may have slipped past the value by a rounding error.
    lower, upper = min(branches[0][0], value), max(branches[-1][1], value)
    return Derived(shown, value, error, lower, upper, tuple(notes), gaps)


def _standard_error(estimate: Estimate, function: Node) -> float:
    """By the delta method."""
    params, free, solution = estimate.params, estimate.problem.layout.free, estimate.solution
    used = [j for j, name in enumerate(free) if name in function.names]
    is_lost = any(free[j] in solution.withheld and not solution.root[j].any() for j in used)
    if is_lost or obstacles(estimate):
        return math.nan
    slope = np.zeros((len(free), 1))
    slope[used, 0] = [
        evaluate(each, params) for each in gradient(function, [free[j] for j in used])
    ]
    return math.sqrt(spread(solution, slope)[0] * estimate.variance)


def _bounds(
    estimate: Estimate, function: Node, wald: tuple[float, float], goal: float, method: Method
) -> tuple[list[Branch], list[Note]]:
    (value, error), unknown = wald, [(math.nan, math.nan)]
    used = [name for name in estimate.problem.layout.free if name in function.names]
    if method == "none":
        return unknown, obstacles(estimate)
    if method == "profile" and needs_profile(estimate) and used:
        if not len(estimate.problem.y):
            return unknown, [_NO_DATA]
        witnesses = [] if is_centred(estimate) else profile_intervals(estimate, goal).witnesses
        return confidence_set(on_the_data(estimate, function), error, goal, witnesses)
    if error > 0 and any(not each.names.isdisjoint(used) for each in gradient(function, used)):
        return confidence_set(on_a_quadratic(estimate, function), error, goal)
    return [(value - goal * error, value + goal * error)], obstacles(estimate)


def _function(estimate: Estimate, text: str) -> tuple[Node, Node]:
    """As it was asked, and with a named model's own quantities written out."""
    if not isinstance(text, str):
        raise InputError(f"Give a formula of the parameters, as text, not {text!r:.60}.")
    formula, known = parse_expression(text), estimate.problem.model.parameters
    function = formula.expression if "e" in known else with_euler(formula, known)
    family = estimate.problem.model.family
    named = family.derived if family else {}
    for name in names_in_order(function):
        if name not in known and name not in named:
            raise formula.error(
                name,
                f"{name} is no parameter. The parameters are {listing(known) or 'none'}."
                + f" From them come {listing(named)}." * bool(named)
                + suggestion(name, [*known, *named]),
            )
    meanings = {n: parse_expression(named[n]).expression for n in function.names if n in named}
    return function, substitute(function, meanings)
