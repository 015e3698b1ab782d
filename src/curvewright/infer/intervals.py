"""Intervals for the parameters, by the method asked for."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.graph import symbol
from curvewright.infer.bootstrap import bootstrap_intervals
from curvewright.infer.holding import function_bounds, on_the_data
from curvewright.infer.profile import profile_intervals
from curvewright.infer.reference import critical, is_centred, noise_dof, obstacles
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.tables.table import Table

METHODS = ("profile", "wald", "bootstrap")


class Intervals(dict[str, tuple[float, float]]):
    """`{name: (lower, upper)}`, which prints as a table, with `notes` on what is withheld."""

    params: dict[str, float]
    notes: tuple[Note, ...]

    def table(self) -> Table:
        lower, upper = np.reshape(list(self.values()), (-1, 2)).T
        values = [self.params[name] for name in self]
        columns = {"parameter": list(self), "value": values, "lower": lower, "upper": upper}
        return Table(columns, notes=self.notes)

    def to_dict(self) -> dict[str, Any]:
        return self.table().to_dict()

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def intervals(
    estimate: Estimate, method: str, level: float, resamples: int, seed: int
) -> Intervals:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. The methods are {listing(METHODS)}.")
    problem, solution = estimate.problem, estimate.solution
    goal, free = float(critical(level, noise_dof(estimate))), problem.layout.free
    notes = obstacles(estimate)
    with np.errstate(all="ignore"):
        if method == "profile" and needs_profile(estimate):
            require_data(estimate)
            ends, notes = _profiled(estimate, goal)
        elif notes:
            ends = np.full((len(free), 2), math.nan)
        elif method == "bootstrap" and free:
            require_data(estimate)
            ends, notes = bootstrap_intervals(estimate, level, resamples, seed)
            ends[[name in solution.withheld for name in free]] = math.nan
        else:
            errors = estimate.stderr
            ends = solution.theta[:, None] + np.outer([errors[n] for n in free], [-goal, goal])
            if method == "profile":
                ends[[name in solution.withheld for name in free]] = -math.inf, math.inf
    # Percentiles of a skewed bootstrap may both lie on one side of the estimate.
    ends = np.column_stack(
        [np.minimum(ends[:, 0], solution.theta), np.maximum(ends[:, 1], solution.theta)]
    )
    lost = [
        name
        for name, row in zip(free, ends.tolist(), strict=True)
        if math.isnan(sum(map(abs, row)))
    ]
    found = dict(zip(free, map(tuple, ends.tolist()), strict=True))
    found |= {name: (value, value) for name, value in problem.fixed.items()}
    result = Intervals({name: found[name] for name in problem.model.parameters})
    result.params = estimate.params
    result.notes = tuple(notes or [_lost_note(lost, method)] * bool(lost))
    return result


def _profiled(estimate: Estimate, goal: float) -> tuple[np.ndarray, list[Note]]:
    if not is_centred(estimate):
        return profile_intervals(estimate, goal)[:2]
    found = [
        function_bounds(on_the_data(estimate, symbol(name)), estimate.stderr[name], goal)
        for name in estimate.problem.layout.free
    ]
    notes = dict.fromkeys(note for each in found for note in each.notes)
    return np.array([each.ends for each in found]), list(notes)


def needs_profile(estimate: Estimate) -> bool:
    """For linear least squares without bounds, the profile is the Wald interval. A fit that runs
    off to infinity has no standard errors, but the data may still bound it on one side."""
    problem = estimate.problem
    curved = problem.layout.linear_count < len(problem.layout.free) or bool(problem.bounds)
    curved = curved or bool((problem.loss == "poisson" or problem.x_sigma) and problem.layout.free)
    runs_off = any(note.code == "runs_off" for note in estimate.solution.notes)
    return curved and estimate.variance > 0 and (estimate.converged or runs_off)


def require_data(estimate: Estimate) -> None:
    if not len(estimate.problem.y):
        raise InputError("The fit was saved without its data, so only Wald intervals can be given.")


def _lost_note(names: Iterable[str], method: str) -> Note:
    way_out = "" if method == "profile" else " The profile method may still bound it."
    return Note(
        "no_interval",
        f"This method gives no interval for {listing(names)}: see the fit's notes.{way_out}",
    )
