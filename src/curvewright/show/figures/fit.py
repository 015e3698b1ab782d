"""The figure of a fit, or of several fits on common axes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.evaluate import evaluate
from curvewright.formula.printing import to_text
from curvewright.infer.band import checked_interval
from curvewright.infer.predict import predict
from curvewright.problem.estimate import Estimate
from curvewright.problem.prediction import as_numbers, new_points
from curvewright.problem.problem import Problem
from curvewright.show.figures.axes import named_axis, scaled
from curvewright.show.figures.data import error_bars, hollow, split
from curvewright.show.figures.series import (
    Series,
    chosen_axes,
    in_colours,
    main_panel,
    residual_panel,
)
from curvewright.show.figures.spec import PALETTE, Axis, Figure, Points, Scale, columns_for
from curvewright.show.figures.thinning import part
from curvewright.show.numbers import figure
from curvewright.tables.frames import Frame

Interval = Literal["confidence", "prediction"] | None

_MOST_LEVELS = 8  # of the other predictors, for a family of curves
_MOST_PANELS = 5  # of residuals, one for each predictor


def fit_figure(
    fits: Estimate | Mapping[Any, Estimate],
    *,
    band: Interval = "confidence",
    level: float = 0.95,
    residuals: bool = True,
    xscale: Scale | None = None,
    yscale: Scale | None = None,
    label: str = "",
    color: str | None = None,
    data: Any = None,
    left_out: Sequence[int] = (),
) -> Figure:
    """Data, curve, band and residuals. `fits` is one estimate, or several by their labels.
    `color` is "#rrggbb". `left_out` are positions in the table `data`, and are drawn hollow."""
    named = fits if isinstance(fits, Mapping) else {label: fits}
    first = next(iter(named.values()))
    first.require_data()
    along = abscissa(first)
    many = [
        one
        for name, estimate in named.items()
        for one in fit_series(estimate, along, str(name), band, level)
    ]
    if len(many) > 1 or many[0].points.label or color:
        many = in_colours(many, [color] if color else PALETTE)
    if len(left_out):
        many.append(hollow(_left_out(first, along, Frame(data), np.asarray(left_out))))
    x, y = fit_axes(first, along)
    if along is None and first.problem.model.predictors:  # fitted and measured share a scale
        xscale = yscale = chosen_axes(many, x, y, "linear", yscale or xscale)[1].scale
    x, y = chosen_axes(many, x, y, xscale, yscale)
    panels, naming = [main_panel(many, x, y)], _residual_name(first)
    title = "" if all(each.converged for each in named.values()) else "Not converged"
    if not residuals:
        return Figure(tuple(panels), title=title)
    if along is not None or len(named) > 1 or not first.problem.model.predictors:
        return Figure((*panels, residual_panel(many, x, *naming)), title=title)
    whole = _whole(first, None)
    for predictor in _predictors(first.problem)[:_MOST_PANELS]:
        values = first.problem.columns[predictor]
        axis = scaled(_axis(first.problem, predictor), values, None, across=True)
        moved = replace(whole, points=replace(whole.points, x=values))
        panels.append(residual_panel([moved], axis, *naming))
    return Figure(tuple(panels), "grid", columns_for(len(panels)), title)


def abscissa(estimate: Estimate) -> str | None:
    """The predictor to draw curves along. There is none if the others vary too much for a family
    of curves; the measured values are then drawn against the fitted ones."""
    problem = estimate.problem
    names = _predictors(problem)
    if problem.model.is_wide:  # it has no one curve to ask
        return None
    if (rows := problem.model.all_rows) and rows.linked and rows.fitted:
        return names[0] if rows.as_curve(rows.fitted.values) else None
    if len(names) < 2:
        return names[0] if names else None
    counts = {name: len(np.unique(problem.columns[name])) for name in names}
    along = max(names, key=counts.__getitem__)
    levels = np.prod([float(counts[name]) for name in names if name != along])
    return along if levels <= min(_MOST_LEVELS, len(problem.y) / 3) else None


def fit_axes(estimate: Estimate, along: str | None) -> tuple[Axis, Axis]:
    problem, model = estimate.problem, estimate.problem.model
    in_y = model.measured is not None and model.inverse is not None
    y = _axis(problem, model.measured or "") if in_y else Axis(to_text(model.response))
    if along is not None:
        return _axis(problem, along), y
    return replace(y, name=f"Fitted {y.name}") if model.predictors else Axis("Row"), y


def fit_series(
    estimate: Estimate, along: str | None, label: str, band: Interval, level: float
) -> list[Series]:
    """One series for each group of a joint fit, and each level of the other predictors."""
    problem, whole = estimate.problem, _whole(estimate, along)
    grouping, interval = problem.model.grouping, band and checked_interval(band)
    held = [name for name in _predictors(problem) if along not in (name, None)]
    if grouping and grouping.column in problem.columns and not problem.model.is_wide:
        held.append(grouping.column)
    parts: list[tuple[Series, dict[str, float]]]
    parts = [(replace(whole, points=replace(whole.points, label=label)), {})]
    if held:
        keys = np.column_stack([problem.columns[name] for name in held])
        levels, codes = np.unique(keys, axis=0, return_inverse=True)
        parts = []
        for code, rows in sorted(split(codes.ravel()), key=lambda group: group[0]):
            values = dict(zip(held, levels[code].tolist(), strict=True))
            words = [label, *(_level_text(problem, *pair) for pair in values.items())]
            parts.append((_on_rows(whole, rows, ", ".join(filter(None, words))), values))
    if along is None:
        height = np.asarray(whole.fitted)[0]
        line = np.array if problem.model.predictors else lambda x: np.full(len(x), height)
        return [replace(one, curve=line) for one, _ in parts]
    return [_with_curve(one, estimate, along, values, interval, level) for one, values in parts]


def _with_curve(
    one: Series, estimate: Estimate, along: str, held: dict[str, float], interval: Any, level: float
) -> Series:
    def curve(x: np.ndarray) -> np.ndarray:
        return new_points(estimate.problem, {along: x, **held}, {}).curve(estimate)

    def band(x: np.ndarray) -> np.ndarray:
        table = predict(estimate, {along: x, **held}, interval, level, None, None)
        return np.array([table["lower"], table["upper"]])

    if (rows := estimate.problem.model.all_rows) and rows.linked:
        places = np.unique(rows.columns[along][rows.given])
        curve, band = (_joined(each, places) for each in (curve, band))  # type: ignore[assignment]
    return replace(
        one, curve=curve, band=band if interval else None,
        hints=estimate.solution.theta[:200],  # a peak's centre is mostly a parameter
        curve_label="fit", band_label=f"{100 * level:g}% {interval} band",
    )  # fmt: skip


def _joined(
    values: Callable[[np.ndarray], np.ndarray], places: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Straight from place to place, for a function that may be known only in its rows."""
    known = cache(lambda: values(places))

    def joined(x: np.ndarray) -> np.ndarray:
        return np.apply_along_axis(lambda y: np.interp(x, places, y, np.nan, np.nan), -1, known())

    return joined


def _predictors(problem: Problem) -> list[str]:
    grouping = problem.model.grouping
    return [name for name in problem.model.predictors if not grouping or name != grouping.column]


def _axis(problem: Problem, name: str) -> Axis:
    column = problem.model.columns[name]
    # Beside plain arrays, the formula's own name for the response says more than "y".
    shown = name if column == "y" else column
    return named_axis(shown, problem.units.get(name, ""), problem.clocks.get(name))


def _level_text(problem: Problem, name: str, value: float) -> str:
    if (grouping := problem.model.grouping) and name == grouping.column:
        return grouping.labels[grouping.codes.index(value)]
    axis = _axis(problem, name)
    shown = np.datetime_as_string(axis.placed((value,))[0], "auto") if axis.clock else figure(value)
    return f"{axis.name} = {shown} {axis.unit}".strip()


def _whole(estimate: Estimate, along: str | None) -> Series:
    """Every row, in terms of the measured column."""
    problem, model = estimate.problem, estimate.problem.model
    y = problem.columns[model.measured] if model.measured and model.inverse else problem.y
    fitted, rows = problem.to_measured(estimate.curve_values), estimate.rows
    x = problem.columns[along] if along else fitted if model.predictors else rows + 1.0
    y_bars = x_bars = None
    if problem.weighting.known and (sigma := problem.weighting.values) is not None:
        y_bars = error_bars(estimate.observed, sigma)
        if model.response.args and not estimate.is_linearized:  # sigma is of the left side
            y_bars = np.sort(problem.to_measured(y_bars), axis=0)
    if along and problem.x_sigma and along in problem.x_sigma:
        x_bars = error_bars(x, problem.x_sigma[along])
    residuals = estimate.residuals
    if _is_weighted(estimate):
        residuals = residuals * np.sqrt(estimate.weights)
    marked = np.isin(rows, estimate.discounted) if len(estimate.discounted) else None
    points = Points(x, y, rows=rows, y_bars=y_bars, x_bars=x_bars)
    return Series(points, fitted=fitted, residuals=residuals, marked=marked)


def _on_rows(whole: Series, rows: np.ndarray, label: str) -> Series:
    arrays = {name: getattr(whole, name) for name in ("fitted", "residuals", "marked")}
    points = replace(part(whole.points, rows), label=label)
    return Series(points, **{name: a[rows] for name, a in arrays.items() if a is not None})


def _is_weighted(estimate: Estimate) -> bool:
    weighting = estimate.problem.weighting
    return weighting.values is not None or weighting.follows_fit


def _residual_name(estimate: Estimate) -> tuple[str, str]:
    problem, model = estimate.problem, estimate.problem.model
    if _is_weighted(estimate):
        return "Residual / σ" if problem.weighting.known else "Weighted residual", ""
    if model.response.args and not estimate.is_linearized:
        return f"Residual of {to_text(model.response)}", ""
    return "Residual", problem.units.get(model.measured or "", "")


def _left_out(estimate: Estimate, along: str | None, frame: Frame, rows: np.ndarray) -> Points:
    problem, model = estimate.problem, estimate.problem.model
    columns = {}
    for name, column in model.columns.items():
        if along is None or name == along or name in model.response.names:
            values = frame[frame.require(column, "the points left out")]
            if not 0 <= rows.min() <= rows.max() < len(values):
                raise InputError(f"A point to leave out is not among the {len(values):,} rows.")
            columns[name] = as_numbers(values[rows], column, problem, name)
    in_y = model.measured is not None and model.inverse is not None
    y = columns[model.measured or ""] if in_y else np.asarray(evaluate(model.response, columns))
    if along is not None:
        x = columns[along]
    else:
        x = new_points(problem, columns, {}).curve(estimate) if model.predictors else rows + 1.0
    return part(Points(x, y, rows=rows), np.isfinite(x) & np.isfinite(y))
