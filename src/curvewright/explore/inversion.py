"""Every x at which a curve reaches given heights."""

from collections.abc import Callable

import numpy as np

from curvewright.errors import InputError
from curvewright.explore.column import Column
from curvewright.explore.curves import Curve, turning_points
from curvewright.notes import Note
from curvewright.tables.table import Table

_HALVINGS = 60  # past the last bit of any bracket
_MOST_SOLUTIONS = 20_000_000
# Of a piece's width. A turning point that rounding moved off a knot would repeat a solution there.
_SAME_TURN = 1e-7


def inverted(
    curve: Curve,
    x: Column,
    y: Column,
    targets: np.ndarray,
    limits: np.ndarray,
    outside: Callable[[np.ndarray], np.ndarray],
) -> Table:
    """`x` and `y` hold the curve's knots. `outside` tells which x lie beyond the data."""
    nodes, heights = _monotone_pieces(curve, x.values, y.values, limits)
    owners, found, flat = _crossings(curve, nodes, heights, targets)
    solutions = np.bincount(owners, minlength=len(targets))
    unsolved = np.flatnonzero(solutions == 0)
    status = np.append(
        np.where(flat, "flat", np.where(solutions[owners] > 1, "several", "unique")),
        np.where(np.isnan(targets[unsolved]), "missing", "no solution"),
    )
    owners, found = np.append(owners, unsolved), np.append(found, np.full(len(unsolved), np.nan))
    notes = []
    if flat.any():
        text = "Where the status is flat, every x between a pair of rows is a solution too."
        notes.append(Note("flat", text))
    if outside(found).any():
        notes.append(Note("extrapolated", "Some solutions lie beyond the data."))
    if "no solution" in status:
        text = (
            f"From {x.text(nodes[0])} to {x.text(nodes[-1])} the curve only takes values from "
            f"{y.text(heights.min(), 6)} to {y.text(heights.max(), 6)}. To look further, give "
            "extrapolate and within."
        )
        notes.append(Note("no_solution", text))
    order = np.lexsort((found, owners))
    columns = {"y": y.shown(targets[owners[order]]), "x": x.shown(found[order])}
    return Table({**columns, "status": status[order]}, notes=notes)


def _monotone_pieces(
    curve: Curve, knots: np.ndarray, values: np.ndarray, limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The x between which the curve keeps one direction, and its heights there."""
    turns = turning_points(curve)
    after = np.clip(np.searchsorted(knots, turns), 1, len(knots) - 1)
    left, right = knots[after - 1], knots[after]
    apart = np.minimum(abs(turns - left), abs(turns - right)) > _SAME_TURN * (right - left)
    nodes = np.unique(np.concatenate([knots, turns[apart], limits]))
    heights = curve(nodes)
    heights[np.searchsorted(nodes, knots)] = values
    kept = (limits[0] <= nodes) & (nodes <= limits[1])
    return nodes[kept], heights[kept]


def _crossings(
    curve: Curve, nodes: np.ndarray, heights: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each solution: which target it belongs to, its x, and whether it ends a flat stretch.

    The curve has these `heights` at the `nodes`, and keeps one direction between them.
    """
    order = np.argsort(targets)
    rising = targets[order]
    level = np.concatenate([[False], heights[1:] == heights[:-1], [False]])
    ends = np.flatnonzero(~(level[:-1] & level[1:]))  # a flat stretch is told by its two ends
    hit, hit_targets = _pairs(
        np.searchsorted(rising, heights[ends], "left"),
        np.searchsorted(rising, heights[ends], "right"),
    )
    piece, piece_targets = _pairs(
        np.searchsorted(rising, np.minimum(heights[:-1], heights[1:]), "right"),
        np.searchsorted(rising, np.maximum(heights[:-1], heights[1:]), "left"),
    )
    upward = heights[piece + 1] > heights[piece]
    below, above = nodes[piece + ~upward], nodes[piece + upward]
    wanted = rising[piece_targets]
    for _ in range(_HALVINGS):
        middle = below / 2 + above / 2
        values = curve(middle)
        below = np.where(values <= wanted, middle, below)
        above = np.where(values >= wanted, middle, above)
    return (
        order[np.concatenate([hit_targets, piece_targets])],
        np.concatenate([nodes[ends[hit]], below / 2 + above / 2]),
        np.concatenate([(level[:-1] | level[1:])[ends[hit]], np.zeros(len(piece), bool)]),
    )


def _pairs(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every i and j with starts[i] <= j < stops[i]."""
    lengths = np.maximum(stops - starts, 0)
    if lengths.sum() > _MOST_SOLUTIONS:
        raise InputError(
            f"There are {lengths.sum():,} solutions, too many to list. "
            "Narrow the range with within, or smooth the data."
        )
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) - (np.cumsum(lengths) - lengths - starts)[owners]
