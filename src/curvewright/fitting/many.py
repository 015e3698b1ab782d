"""The `fit_many` call."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from curvewright.batch.arrays import has_series, stacked_series
from curvewright.batch.groups import grouped_series, is_ragged, ragged_series
from curvewright.batch.ledger import STATUS_NAMES, Ledger, Status
from curvewright.batch.run import spread_over
from curvewright.batch.series import Series
from curvewright.batch.shared.solving import checked_shared
from curvewright.batch.solving import solve_batch
from curvewright.criteria.solving import solve
from curvewright.errors import FitWarning, InputError
from curvewright.fitting import together
from curvewright.fitting.fits import Fits
from curvewright.fitting.result import Fit
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.functions import ReadOnce
from curvewright.problem.losses import ROBUST
from curvewright.problem.source import Source
from curvewright.tables.frames import Frame
from curvewright.tables.numbers import to_numbers
from curvewright.tables.quantities import magnitudes, with_unit_of

_CHECKED = 4  # series on which a function's trace is checked, beside the extreme ones
_UNCHANGED = 1e-3  # of the sum of squares: more than weights that follow a fit can differ by


def fit_many(
    model: Any,
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    dim: str | None = None,
    start: Mapping[str, Any] | Sequence[Any] | None = None,
    bounds: Mapping[str, tuple[Any, Any]] | None = None,
    fixed: Mapping[str, Any] | None = None,
    sigma: Any = None,
    weights: Any = None,
    counts: Any = None,
    where: Any = None,
    method: Literal["linearized"] | None = None,
    loss: str = "squares",
    sigma_x: Any = None,
    shared: Sequence[str] | str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Fits:
    """Fit one model to many series. No starting values are needed.

    Examples:
        >>> fit_many("a*exp(-x/tau) + c", t, images)           # along the last axis
        >>> fit_many("rate = Vm*conc/(K + conc)", data=table, by="well")

    Args:
        y: an array of any shape, a list of series of unequal length, a Dask array, or an xarray
            DataArray with `dim`. Beside `data`, a column, or a list of columns to fit one by one.
        x: shared by all series, or of y's shape. So may sigma, weights, counts and where be.
        by: the column, or columns, whose values tell the series apart.
        start: as for `fit`. Here and in `bounds` and `fixed`, a value may also be an array with one
            for each series.
        shared: parameters that have one value for all the series. See the result's `joint`.
        threads: how many to use. The results do not depend on it.
        progress: whether to show a bar; by default, for long work in a terminal or notebook.

    A series that cannot be fitted gets its own `status`, and stops no other.
    """
    if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
        raise InputError(f"threads must be a whole number from 1, not {threads!r}.")
    options = {
        "start": start, "bounds": bounds, "fixed": fixed, "sigma": sigma, "weights": weights,
        "counts": counts, "where": where, "method": method, "loss": loss, "sigma_x": sigma_x,
        "shared": shared,
    }  # fmt: skip
    if any(hasattr(given, "dims") or hasattr(given, "dask") for given in (x, y)) or dim is not None:
        from curvewright.fitting.elsewhere import fit_elsewhere

        return fit_elsewhere(model, x, y, data, by, dim, options, threads, progress)
    fits = fit_batch(model, (x, y, data, by), options, threads, progress)
    # A series that `where` masks whole was not asked for, so it has not failed.
    is_mask = isinstance(where, np.ndarray) and where.ndim > 1 and where.any()
    asked = np.any(where, axis=-1) if is_mask else True
    if failed := np.count_nonzero(~fits.converged & asked):
        text = f"{failed:,} of {len(fits):,} series have no converged fit; `status` says why."
        text = " ".join([text, *(note for note in fits.notes if note.code == "infinite_weights")])
        warnings.warn(text, FitWarning, stacklevel=2)
    return fits


def fit_batch(
    model: Any,
    given: tuple[Any, Any, Any, Any],
    options: Mapping[str, Any],
    threads: int | None,
    progress: bool | None,
) -> Fits:
    """`given` are x, y, data and by. A trace that proves wrong leaves an opaque model, which is
    fitted in its turn."""
    options, stated = dict(options), ReadOnce(model) if callable(model) else model
    shared = options.pop("shared")
    while True:
        series = _series_for(stated, *given, options)
        if names := () if shared is None else checked_shared(series, shared):
            ledger, whole = together.solve_together(series, names, threads, progress)
            opened, joint = partial(together.open_share, whole), partial(together.open_joint, whole)
            fits = replace(_as_fits(series, ledger), shared=names, _open=opened, _joint=joint)
            if whole is None and (causes := _pole_notes(series, ledger)):
                raise InputError(causes[0])
        else:
            fits = _as_fits(series, solve_batch(series, threads, progress))
        if not callable(model) or series.specified.model.opaque or _is_true(stated, series, fits):
            return fits


def _is_true(function: ReadOnce, series: Series, fits: Fits) -> bool:
    """Whether the trace agrees with real calls at the optima of some series: a few from all
    over, and those that are most extreme in any parameter or in length."""
    assert function.reading is not None
    params = {name: values.reshape(-1) for name, values in fits.params.items()}
    fitted = np.flatnonzero(fits._codes.reshape(-1) <= Status.NOT_CONVERGED)
    chosen = set(spread_over(fitted, _CHECKED).tolist())
    for values in (*params.values(), fits.n.reshape(-1)) if len(fitted) else ():
        chosen |= {int(fitted[find(values[fitted])]) for find in (np.argmin, np.argmax)}
    return all(
        function.reading.confirm(
            {name: values[number] for name, values in params.items()},
            series.problem(number, alone=False).columns,
        )
        for number in sorted(chosen)
    )


def _series_for(
    model: Any, x: Any, y: Any, data: Any, by: Any, options: Mapping[str, Any]
) -> Series:
    several = data is not None and isinstance(y, list | tuple)
    if by is not None:
        if several or (data is None and has_series(y)):
            raise InputError("Give either by, or several series as y, but not both.")
        return grouped_series(model, Source(x, y, data), by, options)
    if data is None:
        if x is None or y is None or isinstance(x, str) or isinstance(y, str):
            Source(x, y, None)  # which says what is wrong
        if is_ragged(y):
            return ragged_series(model, x, y, options)
        if not has_series(y):
            raise InputError(
                f"y has the shape {np.shape(y)}, which is one series. Use fit for that, or give "
                "an array with a row for each series."
            )
        labels = list(y.index) if hasattr(y, "iloc") else None
        return stacked_series(model, {"x": x, "y": y}, None, options, labels)
    frame = Frame(data)
    columns = {name: frame.given(name) for name in frame.names}
    if not several:
        if not any(map(has_series, columns.values())):
            raise InputError(
                "Say what tells the series apart: by= for a column of labels, or a list of "
                "columns as y=."
            )
        return stacked_series(model, columns, (x, y), options)
    names = [frame.require(str(name), "y") for name in y]
    if not names:
        raise InputError("The list of columns for y is empty.")
    others = {
        name: values for name, values in columns.items() if name not in {*names, "y"} or name == x
    }
    given = [frame.only(name) for name in names]
    pairs = zip(names, magnitudes(given, "y"), strict=True)
    rows = np.array([to_numbers(values, name, frame.place)[0] for name, values in pairs])
    others["y"] = with_unit_of(given, rows)
    series = stacked_series(model, others, (x, "y"), options, names)
    series.selection.notes[:0] = frame.notes
    return series


def _as_fits(series: Series, ledger: Ledger) -> Fits:
    model, best, fixed = series.specified.model, ledger.best, series.choices.fixed
    free = model.layout(fixed).free

    def shaped(values: Any) -> np.ndarray:
        return np.broadcast_to(values, series.count).reshape(series.shape)

    def by_name(fitted: np.ndarray, held: Mapping[str, Any]) -> dict[str, np.ndarray]:
        values = dict(zip(free, fitted.T, strict=True)) | {n: np.copy(v) for n, v in held.items()}
        return {name: shaped(values[name]) for name in model.parameters}

    return Fits(
        (model.original or model).text, by_name(best.theta, fixed),
        by_name(best.errors, dict.fromkeys(fixed, 0.0)), shaped(ledger.sse), shaped(ledger.sst),
        shaped(best.objective), shaped(ledger.n), shaped(ledger.dof), shaped(best.status),
        series.labels, series.label_names, partial(_open, series),
        (*series.selection.notes, *_pole_notes(series, ledger)),
        _joint=partial(together.join, series), _problem=partial(series.problem, alone=False),
    )  # fmt: skip


def _pole_notes(series: Series, ledger: Ledger) -> list[Note]:
    """The cause, as the first such series gives it alone."""
    if not series.specified.weighting.follows_fit:
        return []
    numbers = np.flatnonzero(ledger.best.status == Status.INFINITE_WEIGHTS)
    if not len(numbers):
        return []
    text = f"{len(numbers):,} series have weights that grow without limit, as 1/y^2 does at y = 0."
    try:
        solve(series.problem(int(numbers[0])))
    except InputError as error:
        label = numbers[0] if series.labels is None else series.labels[numbers[0]]
        text += f" In series {label}: {error}"
    return [Note("infinite_weights", text)]


def _open(series: Series, fits: Fits, number: int) -> Fit:
    """One series as a whole fit, polished from where the batch left it."""
    place = np.unravel_index(number, fits.shape)
    problem, code = series.problem(number), int(np.asarray(fits._codes)[place])
    reached = {name: float(np.asarray(fits.params[name])[place]) for name in problem.layout.free}
    if code <= Status.ON_BOUND:
        problem = problem._replace(start=reached)
    polished = estimate = Estimate(problem, solve(problem))
    if problem.loss in ROBUST and code <= Status.ON_BOUND:  # it may find another of its optima
        held = problem._replace(fixed={**problem.fixed, **reached}, start={}, bounds={})
        estimate = Estimate(held, solve(held))
    sse, sst, n = (float(np.asarray(array)[place]) for array in (fits.sse, fits.sst, fits.n))
    loose = problem.weighting.follows_fit or estimate.is_linearized or not problem.is_plain
    slack = _UNCHANGED if loose else 1e-5
    pairs = [(estimate.sst, sst), (estimate.sse, sse)][: 1 + (code <= Status.ON_BOUND)]
    same = all(
        math.isclose(a, b, rel_tol=slack, abs_tol=1e-18 * abs(sst)) for a, b in pairs if b == b
    )
    if code <= Status.ON_BOUND:
        errors = {name: float(np.asarray(fits.stderr[name])[place]) for name in reached}
        same &= not any(
            abs(estimate.params[k] - v) > 0.1 * errors[k] + 1e-8 * abs(v) + 1e-9 * math.sqrt(sst)
            for k, v in reached.items()
        )
    if not same or estimate.n != n or code > Status.CONSTANT:
        raise InputError(
            f"The data of this series, whose status was {STATUS_NAMES[code]!r}, have changed "
            f"since the batch was fitted{', or its function has' * problem.model.opaque}. A batch "
            "does not copy its data: fit it again, or give it a copy."
        )
    return Fit(polished)
