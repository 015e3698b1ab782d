"""Figures of the results that need no model. Those classes lie in a higher layer than this."""

from dataclasses import replace
from typing import Any

import numpy as np

from curvewright.show.figures import spec
from curvewright.show.figures.axes import labelled_axis, named_axis, spanning
from curvewright.show.figures.data import error_bars
from curvewright.show.figures.series import Series, chosen_axes, main_panel
from curvewright.show.figures.spec import Axis, Band, Curve, Figure, Level, Panel, Points, Scale
from curvewright.show.figures.thinning import legible, part
from curvewright.show.numbers import figure

_GOLDEN = 0.6180339887498949  # its multiples spread points evenly, with no random draw
_MOST_BINS = 100
_COUNT_SIZES = 6


def _axis(column: Any) -> Axis:
    return named_axis(column.name, column.label_unit, column.clock)


def ratio_figure(ratio: Any, *, xscale: Scale | None = None, yscale: Scale | None = None) -> Figure:
    """The observations in grey, and each class's mean with its standard error."""
    pairs, found = ratio._pairs, ratio._analysis
    column, up = pairs.classes.x, pairs.y.numbers()
    classes = np.searchsorted(found.occupied, pairs.classes.codes)
    if column.is_numeric:
        x, across, centres = _axis(column), column.numbers(), found.x_means
    else:
        x = labelled_axis(column.name, [column.labels[code] for code in found.occupied])
        centres = np.arange(len(found.occupied), dtype=float)
        across = classes + 0.36 * (np.arange(len(up)) * _GOLDEN % 1 - 0.5)
    counts = 1.0 if pairs.counts is None else pairs.counts
    with np.errstate(all="ignore"):
        squares = np.bincount(classes, counts * (up - found.y_means[classes]) ** 2)
        errors = np.sqrt(squares / (found.sizes - 1) / found.sizes)
    rows = np.arange(len(up)) if pairs.positions is None else pairs.positions
    seen = Points(across, up, colour="#9A9A9A", size=4.0, rows=rows)
    many = [Series(points) for points in _sized_by_count(seen, pairs.counts)]
    x, y = chosen_axes(many, x, _axis(pairs.y), xscale, yscale)
    panel = main_panel(many, x, y)
    means = Points(
        centres, found.y_means, "class mean ± standard error", spec.BLUE, "diamond", 6.5,
        y_bars=error_bars(found.y_means, errors),
    )  # fmt: skip
    line = [Curve(centres, found.y_means)] if column.is_numeric and len(centres) < 500 else []
    overall = Level(float(np.average(found.y_means, weights=found.sizes)))
    layers = (overall, *panel.layers, *line, *legible(means, x, panel.y))
    figures = {"η": ratio.eta, "r": ratio.r}
    title = ",  ".join(f"{name} = {figure(v, 3)}" for name, v in figures.items() if v == v)
    return Figure((replace(panel, layers=layers, title=title),))


def _sized_by_count(points: Points, counts: np.ndarray | None) -> list[Points]:
    """A marker's area grows with how often the pair was observed."""
    if counts is None or counts.min() == counts.max():
        return [points]
    steps = np.ceil(_COUNT_SIZES * np.sqrt(counts / counts.max()))
    return [
        replace(part(points, steps == step), size=2.4 * step, colour="#BDBDBD")
        for step in np.unique(steps).tolist()
    ]


def interpolant_figure(
    curve: Any, *, xscale: Scale | None = None, yscale: Scale | None = None
) -> Figure:
    """The points as they were given, and the curve."""
    across, up, positions = curve._given
    rows = np.arange(len(up.values)) if positions is None else positions
    points = Points(across.values, up.values, rows=rows)
    many = [Series(points, curve._curve, curve_label=curve.method)]
    panel = main_panel(many, *chosen_axes(many, _axis(across), _axis(up), xscale, yscale))
    title = "The curve swings far outside its points; 'pchip' does not" if curve._swings else ""
    return Figure((panel,), title=title)


def description_figure(description: Any) -> Figure:
    """A histogram, with the mean ± one standard deviation and the median above it."""
    column, counts = description._sample
    values = column.numbers()
    heights, edges = np.histogram(values, _bin_edges(values, description), weights=counts)
    steps, tops = np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0].astype(float)
    top, mean = float(heights.max()), np.array([description.mean])
    bars = error_bars(mean, np.array([np.nan_to_num(description.sd)]))
    layers = (
        Band(steps, np.zeros(len(steps)), tops),
        Curve(steps, tops),
        Points(mean, np.array([1.08 * top]), "mean ± standard deviation", x_bars=bars),
        Points(
            np.array([description.median]), np.array([1.15 * top]), "median", spec.RED, "diamond"
        ),
    )
    x = spanning(_axis(column), min(edges[0], bars.min()), max(edges[-1], bars.max()))
    ticks = tuple((float(k), str(k)) for k in range(int(top) + 1)) if top < 8 else None
    return Figure((Panel(x, Axis("Count", limits=(0, 1.4 * top), ticks=ticks), layers),))


def _bin_edges(values: np.ndarray, description: Any) -> np.ndarray:
    """Rice's rule; but values on a grid get whole steps of it, or the bars would be a comb."""
    low, high = description.min, description.max
    wanted = min(int(np.ceil(2 * description.n ** (1 / 3))), _MOST_BINS)
    if low == high:
        return low + np.array([-0.05, 0.05]) * (abs(low) or 10)
    step = float(np.diff(np.unique(np.r_[low, high, values[:5000]])).min())
    if (high - low) / step > 20 * wanted:
        return np.linspace(low, high, wanted + 1)
    width = step * max(round((high - low) / wanted / step), 1)
    return low - step / 2 + width * np.arange(int((high - low + step / 2) / width) + 2)
