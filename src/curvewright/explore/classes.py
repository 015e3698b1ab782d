"""Sorting the rows into classes of x: one for each value, of equal size, or between edges."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError
from curvewright.explore.column import Column
from curvewright.explore.ranks import Ranked
from curvewright.notes import Note
from curvewright.tables.blocks import mapped
from curvewright.tables.coding import coded_numbers, seems_to_repeat
from curvewright.tables.numbers import to_numbers
from curvewright.tables.quantities import in_unit

_LEAST_CLASS = 5  # observations in a class that is formed unasked
_CELLS_PER_CLASS, _MOST_CELLS = 64, 2**18
_DENSE_INTEGERS = 2**52  # below this, differences of whole numbers are exact


class Classes(NamedTuple):
    """Each row's class, from 0 to `number` - 1. Class i runs from `edges[i]` to just below the next
    edge, and the last includes its end. Without edges there is a class for each value of `x`."""

    x: Column
    codes: np.ndarray
    number: int
    edges: np.ndarray | None = None
    notes: tuple[Note, ...] = ()


def form_classes(x: Column, counts: np.ndarray | None, bins: Any) -> Classes:
    if bins is False or (bins is None and x.is_coded):
        return _by_value(x)
    if bins is None and seems_to_repeat(x.values):  # which saves sorting the column
        classes = _by_value(x)
        if 2 * classes.number <= len(x.values):
            return classes
    if not x.is_numeric:
        raise InputError(f"{x.name} holds labels, which cannot be put in bins. Leave bins out.")
    if bins is not None and not is_class_count(bins):
        return _between(x, _checked_edges(x, bins))
    ranked = Ranked.of(x.numbers(), counts)
    n, distinct = ranked.n, ranked.distinct()
    if bins is None and 2 * distinct <= n:
        return _by_value(x)
    # Rice's rule for histograms: narrow enough to follow a curve, yet k/N falls towards 0.
    wanted = bins or max(2, min(round(2 * n ** (1 / 3)), n // _LEAST_CLASS))
    classes = _between(x, _equal_edges(ranked, min(wanted, n)))
    if bins is None and distinct > 1:
        text = (
            f"{x.name} hardly repeats ({distinct:,} values in {n:,} observations), so a class for "
            f"each value would make η near 1 whatever the data. {classes.number} classes of equal "
            "size were formed instead; choose others with bins."
        )
        return classes._replace(notes=(Note("classes_formed", text),))
    if bins is not None and classes.number < bins:
        text = (
            f"Only {classes.number} of the {bins} classes could be formed, as equal values of "
            f"{x.name} stay together."
        )
        return classes._replace(notes=(Note("fewer_classes", text),))
    return classes


def is_class_count(bins: Any) -> bool:
    if bins is None or bins is False or (np.iterable(bins) and not isinstance(bins, str | bytes)):
        return False
    if not isinstance(bins, Integral) or int(bins) < 2:
        raise InputError(
            "bins must be a whole number of classes from 2 up, a list of edges, or False for a "
            f"class for each value, but it is {bins!r:.40}."
        )
    return True


def _by_value(x: Column) -> Classes:
    if not x.is_coded:
        span = x.high - x.low
        if x.values.dtype.kind in "iu" and span < len(x.values) / 4 and x.size < _DENSE_INTEGERS:
            narrow = np.min_scalar_type(-int(span) - 1)
            codes = mapped(lambda v: np.subtract(v, int(x.low), dtype=np.int64), x.values, narrow)
            x = x._replace(values=codes, levels=x.low + np.arange(span + 1))
        else:
            codes, levels = coded_numbers(x.values)
            x = x._replace(values=codes, levels=levels)
    return Classes(x, x.values, len(x.labels or ()) if x.levels is None else len(x.levels))


def _equal_edges(ranked: Ranked, classes: int) -> np.ndarray:
    """Equal values stay together: a cut that falls among them moves to their nearer end."""
    cuts = np.rint(np.arange(1, classes) * (ranked.n / classes)).astype(np.int64)
    values, tied = ranked.values, ranked.at(cuts)
    following = values[np.minimum(np.searchsorted(values, tied, "right"), len(values) - 1)]
    nearer = cuts - ranked.count_below(tied) <= abs(ranked.count_below(following) - cuts)
    starts = np.where(nearer & (tied > values[0]), tied, following)
    return np.append(np.unique(np.append(values[0], starts)), values[-1]).astype(np.float64)


def _checked_edges(x: Column, bins: Any) -> np.ndarray:
    bins = in_unit(bins, x.label_unit, "bins", x.name)
    edges = to_numbers(bins, "bins", lambda edge: f"edge {edge + 1}", x.clock)[0].copy()
    if len(edges) < 3 or not (edges[1:] > edges[:-1]).all():
        raise InputError("The edges in bins must rise, and there must be at least three of them.")
    if x.low < edges[0] or x.high > edges[-1]:
        raise InputError(
            f"{x.name} runs from {x.text(x.low)} to {x.text(x.high)}, but the edges in bins only "
            f"from {x.text(edges[0])} to {x.text(edges[-1])}. Widen them, or leave rows out."
        )
    return edges


def _between(x: Column, edges: np.ndarray) -> Classes:
    """Most cells of a fine even grid lie in one class. Only rows in the others need a search."""
    inner, classes = edges[1:-1], len(edges) - 1
    cells, unit = min(_CELLS_PER_CLASS * classes, _MOST_CELLS), x.unit
    scale = cells / ((x.high / unit - x.low / unit) or 1)

    def cell_of(values: np.ndarray) -> np.ndarray:
        places = np.subtract(values if unit == 1 else values / unit, x.low / unit, dtype=np.float64)
        places *= scale
        return places.astype(np.intp)

    narrow = np.min_scalar_type(-classes)
    split_cells = cell_of(np.clip(inner, x.low, x.high))
    table = np.searchsorted(split_cells, np.arange(cells + 1)).astype(narrow)
    table[split_cells] = -1

    def class_of(values: np.ndarray) -> np.ndarray:
        codes = table.take(cell_of(values))
        unsure = np.flatnonzero(codes < 0)
        codes[unsure] = np.searchsorted(inner, values[unsure], "right")
        return codes

    return Classes(x, mapped(class_of, x.numbers(), narrow), classes, edges)
