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
from curvewright.problem.source import MASKED, OTHER_LABEL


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
    if model.predictors and MASKED in every:
        along = every[model.predictors[0]]
        given = given[_own_series(along[given], every[MASKED][given])]
    columns = {name: every[name][given] for name in model.predictors}
    all_rows = AllRows(op.calling, columns, given.searchsorted(used))
    expression = apply(Opaque(op.calling, op.obstacle, all_rows), *model.expression.args)
    with np.errstate(all="ignore"), strict_solvers():
        probe = next((probe for probe in _probes(problem, columns) if all_rows.learn(probe)), None)
        gaps = given[0] + np.flatnonzero(~complete[given[0] : given[-1]])
        if (
            probe
            and len(gaps)
            and not (all_rows.is_anchored(probe) or all_rows.is_order_free(probe))
        ):
            raise InputError(
                f"A predictor is missing in {rows.place(int(gaps[0]))}. The function's "
                "rows depend on one another, so leaving that row out would change the others. Fill "
                "the predictor in; the response may stay missing."
            )
    return problem._replace(
        model=replace(model, expression=expression, all_rows=all_rows),
        columns={**problem.columns, PLACE: all_rows.used * 1.0},
    )


def _own_series(x: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Which rows belong to the series that a condition picks. If x runs one way with no repeat,
    all do. Else the table may hold several series, which a label tells apart; or which follow one
    another, with x starting afresh; or which share their values of x."""
    own, chosen, steps = np.ones(len(x), bool), np.flatnonzero(masks == 0), np.diff(x)
    if _is_monotonic(x):
        return own
    if (masks == OTHER_LABEL).any():
        return np.asarray(masks != OTHER_LABEL)
    if not _is_monotonic(x[chosen]):
        return own
    back = steps * np.sign(x[chosen[-1]] - x[chosen[0]]) < 0
    if not back.any():
        return masks == 0 if np.isin(x[chosen], x[masks != 0]).mean() > 0.5 else own
    if (abs(steps[back]) > np.ptp(x) / 4).all():  # a sweep that turns back is one series
        runs = np.r_[0, back.cumsum()]
        return runs == runs[chosen[0]] if runs[chosen[0]] == runs[chosen[-1]] else own
    return own


def _is_monotonic(x: np.ndarray) -> bool:
    return bool((x[1:] > x[:-1]).all() or (x[1:] < x[:-1]).all())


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
