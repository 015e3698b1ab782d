"""`correlation_ratio`: how much of y's variation its means at each x explain."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from curvewright.errors import InputError
from curvewright.explore import ratio_report
from curvewright.explore.analysis import Analysis, analyse
from curvewright.explore.classes import Classes, form_classes, is_class_count
from curvewright.explore.column import Column
from curvewright.explore.frequency import is_table, table_observations
from curvewright.explore.rows import observations
from curvewright.notes import Note
from curvewright.show.numbers import json_ready
from curvewright.show.report import Report
from curvewright.show.shown import Shown
from curvewright.tables.table import Table

if TYPE_CHECKING:
    from curvewright.show.document import Document

_KEYS = (
    "x", "y", "n", "dropped", "classes", "eta", "eta2", "adjusted_eta2", "interval", "level", "r",
    "f", "dof", "pvalue", "linearity_f", "linearity_dof", "linearity_pvalue",
)  # fmt: skip


@dataclass(frozen=True, repr=False, eq=False)
class CorrelationRatio(Shown):
    """The correlation ratio of `y` on `x`, which are the variables' names. An immutable value
    that owns a copy of its data. A number that is not justified is NaN, and `notes` says why.

    Attributes:
        n: the number of observations.
        dropped: the number of rows left out for a missing value.
        classes: the number of classes of x.
        eta: η, from 0 to 1.
        eta2: η², the share of y's variation that lies between the class means.
        r: the correlation coefficient.
        f: the statistic of the test for any relation, beside its `dof` and `pvalue`.
        linearity_f: that of the test of a line, beside `linearity_dof` and `linearity_pvalue`.
    """

    x: str
    y: str
    n: int
    dropped: int
    classes: int
    eta: float
    eta2: float
    adjusted_eta2: float
    """η² corrected for bias: it averages 0 where there is no relation, so it may be negative."""
    interval: tuple[float, float]
    """The confidence interval for η² at `level`."""
    level: float
    r: float
    f: float
    dof: tuple[int, int] | None
    pvalue: float
    linearity_f: float
    linearity_dof: tuple[int, int] | None
    linearity_pvalue: float
    notes: tuple[Note, ...]
    _pairs: "_Pairs"
    _analysis: Analysis
    _shown_as = "ratio"

    @cached_property
    def means(self) -> Table:
        """A row for each class: its size `n`, its `x` and its `mean` of y."""
        return ratio_report.class_means(self._pairs.classes, self._analysis)

    @cached_property
    def reverse(self) -> "CorrelationRatio":
        """The correlation ratio of x on y, from the same rows."""
        pairs = self._pairs
        classes = form_classes(pairs.y, pairs.counts, pairs.reverse_bins)
        x, notes = pairs.classes.x, pairs.notes
        reversed_pairs = _Pairs(
            classes, x, pairs.counts, None, self.dropped, notes, pairs.positions, pairs.reverse_bins
        )
        result = _result(reversed_pairs, self.level)
        vars(result)["reverse"] = self
        return result

    def steps(self) -> "Document":
        """The working as a textbook sets it out. It has `text()`, `markdown()` and `latex()`."""
        from curvewright.explore.ratio_steps import worked

        pairs = self._pairs
        return worked(pairs.classes, pairs.y, pairs.counts, self._analysis, self.notes)

    def to_dict(self) -> dict[str, Any]:
        """Both directions as plain values for JSON, with None for a withheld number."""
        return {**self._one_way(), "reverse": self.reverse._one_way()}

    def _one_way(self) -> dict[str, Any]:
        return {
            **{key: json_ready(getattr(self, key)) for key in _KEYS},
            "means": self.means.to_dict(),
            "notes": [note.to_dict() for note in self.notes],
        }

    def _report(self) -> Report:
        return ratio_report.printed(self)

    def __repr__(self) -> str:
        return ratio_report.as_text(self)

    def _repr_html_(self) -> str:
        return ratio_report.as_html(self)


@dataclass(frozen=True)
class _Pairs:
    classes: Classes
    y: Column
    counts: np.ndarray | None
    reverse_bins: Any
    dropped: int
    notes: tuple[Note, ...]
    positions: np.ndarray | None
    bins: Any


def correlation_ratio(
    x: Any,
    y: Any,
    counts: Any = None,
    bins: Any = None,
    *,
    level: float = 0.95,
    data: Any = None,
    where: Any = None,
) -> CorrelationRatio:
    """η of `y` on `x`: like r, but for a relation of any shape. `x` may be labels.

    `counts` says how many times each pair was observed. With the shape `(len(x), len(y))` it is a
    frequency table, and `x` and `y` are its labels: numbers, or classes such as "10-20".

    Each value of x is a class, unless x hardly repeats: then classes of equal size are formed.
    `bins` overrides this with a number of such classes, their edges, or False for one per value.
    Beside `data`, `x`, `y` and `counts` may be names of columns. `where` chooses rows, as in `fit`.
    """
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, as 0.95 does, but it is {level!r:.40}.")
    # Edges are in the units of x, so they say nothing of the classes of y.
    reverse_bins = bins if bins is False or is_class_count(bins) else None
    if not is_table(counts, y):
        rows = observations({"x": x, "y": y}, counts, data, where, classes="xy", labels="x")
    elif data is None and where is None:
        rows = table_observations(x, y, counts)
    else:
        raise InputError("A frequency table has no rows to choose. Leave out data and where.")
    classes = form_classes(rows.columns["x"], rows.counts, bins)
    classes, response = classes._replace(x=classes.x.owned()), rows.columns["y"].owned()
    pairs = _Pairs(
        classes, response, rows.counts, reverse_bins, rows.dropped, rows.notes, rows.positions, bins
    )
    return _result(pairs, float(level))


def _result(pairs: _Pairs, level: float) -> CorrelationRatio:
    found = analyse(pairs.classes, pairs.y, pairs.counts, level)
    return CorrelationRatio(
        x=pairs.classes.x.name,
        y=pairs.y.name,
        n=int(found.sizes.sum()),
        dropped=pairs.dropped,
        classes=len(found.sizes),
        eta=found.eta,
        eta2=found.eta2,
        adjusted_eta2=found.adjusted_eta2,
        interval=found.interval,
        level=level,
        r=found.r,
        f=found.relation.f,
        dof=found.relation.dof,
        pvalue=found.relation.pvalue,
        linearity_f=found.linearity.f,
        linearity_dof=found.linearity.dof,
        linearity_pvalue=found.linearity.pvalue,
        notes=(*pairs.notes, *pairs.classes.notes, *found.notes),
        _pairs=pairs,
        _analysis=found,
    )
