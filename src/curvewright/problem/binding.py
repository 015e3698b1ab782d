"""Tying a function that could not be traced to the rows of one series, used or not."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from curvewright.engine.opaque import strict_solvers
from curvewright.errors import InputError
from curvewright.formula.all_rows import PLACE, AllRows
from curvewright.formula.calling import Opaque
from curvewright.formula.graph import apply
from curvewright.problem.functions import probe_values
from curvewright.problem.problem import Problem, Rows


def bound(problem: Problem, every: Mapping[str, np.ndarray], rows: Rows) -> Problem:
    """`every` holds the predictors in all the `rows`, among which the problem's column `PLACE`
    finds its own."""
    model, used = problem.model, problem.columns[PLACE].astype(int)
    op = model.expression.op
    assert isinstance(op, Opaque)
    complete = np.ones(len(every[PLACE]), bool)
    for name in model.predictors:
        complete &= np.isfinite(every[name])
    given = np.flatnonzero(complete)
    if len(model.predictors) == 1:
        given = given[_own_run(every[model.predictors[0]][given], given.searchsorted(used))]
    columns = {name: every[name][given] for name in model.predictors}
    all_rows = AllRows(op.calling, columns, given.searchsorted(used))
    expression = apply(Opaque(op.calling, op.obstacle, all_rows), *model.expression.args)
    with np.errstate(all="ignore"), strict_solvers():
        probe = next((probe for probe in _probes(problem, columns) if all_rows.learn(probe)), None)
        gaps = np.flatnonzero(np.diff(given) > 1)
        if (
            probe
            and len(gaps)
            and not (all_rows.is_anchored(probe) or all_rows.is_order_free(probe))
        ):
            raise InputError(
                f"A predictor is missing in {rows.place(int(given[gaps[0]]) + 1)}. The function's "
                "rows depend on one another, so leaving that row out would change the others. Fill "
                "the predictor in; the response may stay missing."
            )
    return problem._replace(
        model=replace(model, expression=expression, all_rows=all_rows),
        columns={**problem.columns, PLACE: all_rows.used * 1.0},
    )


def _own_run(x: np.ndarray, used: np.ndarray) -> slice:
    """A table may hold several series, one after another. Where x starts afresh and the rows that
    are used lie within one such run, the other runs are no part of the series."""
    falls = 1 + np.flatnonzero(np.diff(x) < 0)
    if not len(falls) or (x[falls - 1] - x[falls] < np.ptp(x) / 4).any() or 3 * len(falls) > len(x):
        return slice(None)
    ends = np.r_[0, falls, len(x)]
    first, last = ends.searchsorted(used[[0, -1]], "right")
    return slice(ends[first - 1], ends[first]) if first == last else slice(None)


def _probes(problem: Problem, columns: Mapping[str, np.ndarray]) -> Iterator[dict[str, float]]:
    """The start; and else ordinary numbers, as they are and in the units of the predictors."""
    spans = [float(np.ptp(column)) or 1.0 for column in columns.values()][:1]
    for unit in dict.fromkeys([1.0, *spans, *(1 / span for span in spans)]):
        values = {n: v * unit for n, v in probe_values(problem.model.parameters).items()}
        inside = {n: np.clip(values[n], *ends) for n, ends in problem.bounds.items()}
        known = {n: np.float64(v) for n, v in {**problem.start, **problem.fixed}.items()}
        yield values | inside | known
        if known.keys() >= values.keys():
            return
