"""All the series of a batch as one problem, and each series' share in its solution."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from curvewright.batch.ledger import Status
from curvewright.batch.series import OWNER, Series
from curvewright.batch.shared.solving import Joined
from curvewright.catalogue.families import MAX_PARAMETERS
from curvewright.criteria.poisson import LEAST_MEAN
from curvewright.criteria.solving import solve
from curvewright.errors import InputError, listing
from curvewright.formula.algebra import without_cancellation
from curvewright.formula.calling import Opaque
from curvewright.formula.evaluate import evaluate
from curvewright.formula.limits import with_limits
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.grouping import Grouping, texts_and_codes
from curvewright.problem.model import Model
from curvewright.problem.poles import weights_following
from curvewright.problem.pose import assemble
from curvewright.problem.problem import Problem
from curvewright.problem.solution import Criterion, Curve, Solution
from curvewright.problem.solving import task_for
from curvewright.problem.verdict import NOT_CONVERGED, undetermined_note

_UNCHANGED = 1e-4  # of a series' sum of squares

CHANGED = (
    "The data have changed since the batch was fitted. A batch does not copy its data: fit it "
    "again, or give it a copy."
)


class Whole:
    """Here the series that took part are counted from 0, and the parameters of one series are
    in the order of its layout."""

    is_adopted = False

    def __init__(self, series: Series, shared: tuple[str, ...], joined: Joined) -> None:
        self.series, self.shared, self.joined, self.numbers = series, shared, joined, joined.numbers
        self.free = series.specified.model.layout(series.choices.fixed).free
        self.best = joined.ledger.best.rows(joined.numbers)
        self.dof = int(joined.ledger.dof[self.numbers[0]])
        self.objective = float(self.best.objective.sum())
        self.sse = float(joined.ledger.sse[self.numbers].sum())

    @property
    def variance(self) -> float:
        if self.is_adopted:
            return self.estimate.variance
        known = self.series.specified.weighting.known or self.series.specified.loss == "poisson"
        return 1.0 if known else self.objective / self.dof if self.dof else math.nan

    @cached_property
    def model(self) -> Model:
        series, model = self.series, self.series.specified.model
        varying = [name for name, value in series.choices.fixed.items() if np.ndim(value)]
        own = tuple(
            n for n in model.parameters if n in (*self.free, *varying) and n not in self.shared
        )
        taken = {*series.specified.wanted, *model.columns.values(), *model.parameters}
        offered = [*series.label_names[: len(series.label_names) == 1]]
        offered += ["series" + "_" * count for count in range(len(taken) + 1)]
        column = next(name for name in offered if name not in taken and "`" not in name)
        size = len(model.parameters) + len(own) * (len(self.numbers) - 1)
        grouping = Grouping(
            column, *texts_and_codes(self._labels()), model.expression, model.parameters, own,
            written_out=size <= MAX_PARAMETERS and not model.opaque,
        )  # fmt: skip
        return model.for_several(grouping)

    def _labels(self) -> list[Any]:
        if (labels := self.series.labels) is not None:
            return [labels[number] for number in self.numbers.tolist()]
        places = [axis.tolist() for axis in np.unravel_index(self.numbers, self.series.shape)]
        return list(zip(*places, strict=True)) if len(places) > 1 else places[0]

    @property
    def grouping(self) -> Grouping:
        assert self.model.grouping is not None
        return self.model.grouping

    @cached_property
    def places(self) -> dict[str, tuple[int, int]]:
        """For each free parameter of the joint fit, its position and its series."""
        return {
            name: (j, k)
            for j, parameter in enumerate(self.free)
            for k, name in enumerate(self.grouping.names(parameter))
        }

    def spread(self, parameter: str, values: Any) -> dict[str, float]:
        """From one number, or one for each series of the batch, to the joint fit's names."""
        each = np.broadcast_to(values, self.series.count)[self.numbers].tolist()
        return dict(zip(self.grouping.names(parameter), each, strict=False))

    def named(self, table: np.ndarray, names: Any = None) -> dict[str, float]:
        """From a row for each series that took part."""
        return {name: float(table[self.places[name][::-1]]) for name in names or self.places}

    @cached_property
    def posed(self) -> tuple[Problem, np.ndarray]:
        """The joint problem, and the series of each of its rows."""
        series, grouping, choices = self.series, self.grouping, self.series.choices
        fixed = {k: v for n, own in choices.fixed.items() for k, v in self.spread(n, own).items()}
        bounds: dict[str, tuple[float, float]] = {}
        for parameter, ends in choices.bounds.items():
            lower, upper = (self.spread(parameter, end) for end in ends)
            bounds |= {name: (lower[name], upper[name]) for name in lower}
        specified = series.specified._replace(model=self.model, choices=({}, bounds, fixed))
        problem = assemble(specified, series.together(self.numbers), alone=False)
        columns = dict(problem.columns)
        owner = np.searchsorted(self.numbers, columns.pop(OWNER))
        if grouping.column in self.model.columns:
            columns[grouping.column] = np.array(grouping.codes)[owner]
        left_out = series.count - len(self.numbers)
        text = f"{left_out:,} of {series.count:,} series were left out; `status` says why."
        notes = (*problem.notes, *[Note("series_left_out", text)] * bool(left_out))
        return problem._replace(columns=columns, notes=notes), owner

    def curve_values(self, problem: Problem, owner: np.ndarray) -> np.ndarray:
        """In the rows of a problem, each of which belongs to the series in `owner`."""
        model, choices = self.series.specified.model, self.series.choices
        columns = {name: problem.columns[name] for name in model.predictors}
        values = dict(zip(self.free, self.best.theta.T, strict=True)) | {
            name: np.broadcast_to(value, self.series.count)[self.numbers]
            for name, value in choices.fixed.items()
        }
        with np.errstate(all="ignore"):
            if not isinstance(model.expression.op, Opaque):
                steady = {n: v for n, v in choices.fixed.items() if not np.ndim(v)}
                expression = without_cancellation(with_limits(model.expression, columns, steady))
                each = {name: own[owner] for name, own in values.items()}
                return np.asarray(evaluate(expression, columns | each) + np.zeros(len(owner)))
            fitted, order = np.empty(len(owner)), np.argsort(owner, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(owner[order])) + 1):
                one = {name: own[owner[rows[0]]] for name, own in values.items()}
                alone = self.series.problem(int(self.numbers[owner[rows[0]]]), alone=False)
                if alone.model.all_rows is None or len(alone.y) != len(rows):
                    raise InputError(CHANGED)
                fitted[rows] = alone.model.all_rows.at({**alone.columns, **one}, len(rows))
            return fitted

    def weights_and_sse(self, problem: Problem, owner: np.ndarray) -> tuple[Any, float]:
        """Raises if the rows are no longer those that were fitted."""
        fitted, ledger = self.curve_values(problem, owner), self.joined.ledger
        weights = problem.stated_weights()
        if problem.weighting.follows_fit:
            weights = weights_following(problem, fitted)
        total = problem.with_counts(weights)
        present, place = np.unique(owner, return_inverse=True)
        sse, squares = (
            np.bincount(place, values**2 * (1.0 if total is None else total))
            for values in (problem.y - fitted, problem.y)
        )
        earlier = ledger.sse[self.numbers[present]]
        changed = ~(abs(sse - earlier) <= _UNCHANGED * earlier + 1e-20 * squares)
        if (changed & (self.best.status[present] < Status.NOT_CONVERGED)).any():
            raise InputError(CHANGED)
        return weights, float(earlier.sum())

    def rows(self, part: str, names: Any) -> np.ndarray:
        """Of the joint "root" or "unfelt"."""
        parameters, series = np.array([self.places[name] for name in names], int).reshape(-1, 2).T
        return self.joined.blocks.joined(part, parameters, series)

    def verdict(
        self, places: dict[str, tuple[int, int]]
    ) -> tuple[frozenset[str], tuple[Note, ...]]:
        """Which of these parameters have no standard error, and why."""
        if not self.joined.converged:
            return frozenset(places), (NOT_CONVERGED,)
        lost, held = np.isnan(self.best.errors).T, self.joined.blocks.held
        causes: dict[str, list[str]] = {"on_bound": [], "undetermined": [], "adrift": []}
        for name, (j, k) in places.items() if lost.any() else ():
            if lost[j, k]:
                adrift = self.best.status[k] == Status.NOT_CONVERGED
                causes["on_bound" if held[j, k] else "adrift" if adrift else "undetermined"] += [
                    name
                ]
        notes = [
            _NOTES[cause](names) for cause, names in causes.items() if names
        ]  # fmt: skip
        return frozenset().union(*causes.values()), tuple(notes)

    def solution(self, problem: Problem, owner: np.ndarray, names: list[str]) -> Solution:
        """For a problem whose free parameters go by these `names` in the joint fit."""
        weights, sse = self.weights_and_sse(problem, owner)
        theta = np.array([self.best.theta[self.places[name][::-1]] for name in names])
        own = dict(zip(problem.layout.free, map(self.places.__getitem__, names), strict=True))
        root, unfelt = self.rows("root", names), self.rows("unfelt", names)
        return with_curve(problem, Solution(
            theta, root, NO_CURVE, sse, self.joined.rank, weights, self.joined.converged,
            *self.verdict(own), unfelt if unfelt.size else None, self.criterion(problem, owner),
        ))  # fmt: skip

    def criterion(self, problem: Problem, owner: np.ndarray) -> Criterion | None:
        if problem.loss != "poisson":
            return None
        fitted, exposure = self.curve_values(problem, owner), problem.stated_weights()
        exposure = np.ones(len(owner)) if exposure is None else exposure
        information = exposure**2 / np.maximum(fitted * exposure, LEAST_MEAN)
        deviance = float(self.best.objective[np.unique(owner)].sum())
        pearson = float(np.sum(problem.with_counts(information) * (problem.y - fitted) ** 2))
        return Criterion(deviance, 1.0, y=problem.y, weights=information, sse=pearson)

    @cached_property
    def estimate(self) -> Estimate:
        """Of a model that is written out."""
        problem, owner = self.posed
        if not problem.is_plain:
            if problem.loss == "poisson":
                self.weights_and_sse(problem, owner)
            return Estimate(problem, solve(problem._replace(start=self.named(self.best.theta))))
        return Estimate(problem, self.solution(problem, owner, list(problem.layout.free)))

    @property
    def obstacle(self) -> str:
        """Why the joint model is not written out."""
        if self.series.specified.model.opaque:
            return "the function could not be traced"
        if len(self.places) <= MAX_PARAMETERS:
            return "that would be too long"
        return f"there are {len(self.places):,} parameters, and the limit is {MAX_PARAMETERS}"


NO_CURVE: Any = None


def with_curve(problem: Problem, solution: Solution) -> Solution:
    points = task_for(problem, None).points
    parts = (solution.theta, solution.root, solution.unfelt)
    return solution._replace(curve=Curve(points.program, tuple(points.givens), *parts))


def _on_bound(names: list[str]) -> Note:
    return Note(
        "on_bound",
        f"On a bound, and so without a standard error: {listing(names)}. The other errors take "
        "such a value as fixed. Check that the bound is one you mean.",
    )


def _adrift(names: list[str]) -> Note:
    return Note(
        "series_not_converged",
        f"No minimum was found for {listing(names)}, so there is no standard error. Check that "
        "the model can take the shape of that series, or give bounds.",
    )


_NOTES = {"on_bound": _on_bound, "undetermined": undetermined_note, "adrift": _adrift}
