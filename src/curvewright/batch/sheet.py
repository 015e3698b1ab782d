"""The rows of some series of a batch, as one problem whose arrays have a row for each series."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from curvewright.batch.choices import Which, numbers_of
from curvewright.batch.ledger import Status
from curvewright.batch.series import Series
from curvewright.errors import InputError
from curvewright.formula.evaluate import evaluate
from curvewright.problem.pose import COUNTS, NOISE, is_allowed
from curvewright.problem.problem import Problem, Rows
from curvewright.problem.sizes import is_extreme
from curvewright.problem.source import UNDECIDED


class Sheet:
    """After `leave_out_gaps`, the rows that are not `used` hold the values of one that is, and
    series with an impossible value are `bad`. NumPy's warnings are for the caller to silence."""

    used: np.ndarray | None = None

    def __init__(self, series: Series, which: Which) -> None:
        columns, specified = series.take(which), series.specified
        self.series, self.which = series, which
        model, weighting = specified.model, specified.weighting
        self.undecided = columns.pop(UNDECIDED, None)
        values, counts = columns.pop(NOISE, None), columns.pop(COUNTS, None)
        family = model.family
        if family and family.guards_domain and (out := family.outside(columns["x"])).any():
            columns["x"] = np.where(out, np.inf, columns["x"])  # which marks the series as bad
        y = evaluate(model.response, columns)
        if weighting.formula is not None and not weighting.follows_fit:
            values = evaluate(weighting.formula, columns) + np.zeros(y.shape[-1])
        if specified.count_formula is not None:
            counts = evaluate(specified.count_formula, columns) + np.zeros(y.shape[-1])
        self.problem = Problem(
            model, columns, y, weighting._replace(values=values), counts, {}, {},
            specified.choices[2], Rows(), 0, {}, {}, (), specified.loss,
        )  # fmt: skip
        fixed = [series.choices.fixed[name] for name in self.problem.layout.fixed]
        self.bad = np.zeros(len(y), bool) | ~np.isfinite(series.choices.matrix(fixed, which)).all(
            -1
        )

    @cached_property
    def problems(self) -> list[Problem | None]:
        """Each series on its own, unless it is refused."""

        def posed(number: int) -> Problem | None:
            with suppress(InputError):
                return self.series.problem(number, alone=False)
            return None

        return list(map(posed, numbers_of(self.which).tolist()))

    def leave_out_gaps(self) -> None:
        problem, values, counts = self.problem, self.problem.weighting.values, self.problem.counts
        stated = [(values, "sigma" if problem.weighting.known else "weights"), (counts, "counts")]
        computed = [problem.weighting.formula is not None, False]
        gaps = [np.isnan(c) for c in (*problem.columns.values(), self.undecided) if c is not None]
        wrong = [~np.isfinite(array) for array in (*problem.columns.values(), problem.y)]
        for (array, role), is_formula in zip(stated, computed, strict=True):
            if array is not None:
                gaps.append(
                    (np.isnan(array) & (not is_formula)) | ((array == 0) & (role != "sigma"))
                )
                wrong.append(~is_allowed(array, role))
        used = ~_either(gaps)
        self.bad |= (_either(wrong) & used).any(axis=-1)
        used &= ~self.bad[:, None]
        if used.all():
            return
        self.used, anywhere, first = used, used.any(axis=0), used.argmax(axis=1)[:, None]

        def filled(array: Any) -> Any:
            if array is None or array.ndim == 1:
                return (
                    array if array is None else np.where(anywhere, array, array[anywhere.argmax()])
                )
            return np.where(used, array, np.take_along_axis(array, first, axis=1))

        self.problem = problem._replace(
            columns={name: filled(column) for name, column in problem.columns.items()},
            y=filled(problem.y),
            weighting=problem.weighting._replace(values=filled(values)),
            counts=filled(counts),
        )

    @property
    def observations(self) -> np.ndarray | None:
        """How many each row holds, if not one."""
        counts = self.problem.counts
        return (
            counts
            if self.used is None
            else np.where(self.used, 1.0 if counts is None else counts, 0)
        )

    @property
    def n(self) -> Any:
        counts, length = self.problem.counts, self.problem.y.shape[1]
        if counts is None:
            return length if self.used is None else np.count_nonzero(self.used, axis=1)
        return (counts if self.used is None else np.where(self.used, counts, 0)).sum(axis=-1)

    def hindrances(self, constant: np.ndarray) -> np.ndarray:
        """The status of each series before it is fitted. A line through a `constant` series is a
        fit like any other, but a curve's shape would mean nothing."""
        (free, linear_count, _), n = self.problem.layout, self.n
        status = np.full(len(self.bad), Status.UNDEFINED, np.uint8)
        status[constant & (linear_count < len(free))] = Status.CONSTANT
        status[n < np.full(len(status), len(free))] = Status.TOO_FEW_POINTS
        status[n == np.zeros(len(status))] = Status.EMPTY
        negative = self.problem.loss == "poisson" and (self.problem.y < 0).any(axis=1)
        status[self.bad | negative] = Status.BAD_VALUES
        if constant.any():  # or so small that its squares vanish
            rows = np.flatnonzero(constant)
            status[rows[is_extreme(self.problem.y[rows])]] = Status.BAD_VALUES
        return status


def _either(masks: list[np.ndarray]) -> np.ndarray:
    return np.asarray(np.logical_or.reduce(np.broadcast_arrays(*masks)))
