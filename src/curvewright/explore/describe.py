"""`describe`: the centre and spread of one sample."""

import math
import sys
from dataclasses import dataclass, field
from typing import Any

from curvewright.explore.column import Column
from curvewright.explore.ranks import median
from curvewright.explore.rows import observations
from curvewright.explore.sums import class_sums
from curvewright.notes import Note
from curvewright.show.numbers import figure, json_ready
from curvewright.show.report import Report
from curvewright.show.shown import Shown


@dataclass(frozen=True, repr=False)
class Description(Shown):
    """A sample in figures. One that is not justified is NaN, and `notes` says why.

    `sst` is St = Σ(y - mean)², `variance` is St/(n - 1), `sd` its root, `cv` the fraction
    sd/mean, and `sem` the standard error of the mean, sd/√n.
    """

    name: str
    n: int
    dropped: int
    mean: float
    sd: float
    variance: float
    cv: float
    sem: float
    sst: float
    median: float
    min: float
    max: float
    range: float
    notes: tuple[Note, ...]
    _sample: tuple[Column, Any] = field(compare=False)  # the values and their counts
    _shown_as = "description"

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values for JSON, with None for a withheld number."""
        figures = {name: value for name, value in vars(self).items() if name != "_sample"}
        return {**json_ready(figures), "notes": [note.to_dict() for note in self.notes]}

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

    def _report(self) -> Report:
        # Values that share their leading digits need more of them to be told apart.
        shared = max(abs(self.min), abs(self.max)) / self.range if self.range else math.inf
        digits = int(min(15, max(6, 4 + math.log10(max(shared, 1)))))
        figures = [
            ("values, n", f"{self.n:,}"),
            ("mean", figure(self.mean, digits)),
            ("standard deviation, s_y", figure(self.sd)),
            ("variance", figure(self.variance)),
            ("coefficient of variation", figure(100 * self.cv, 4) + "%" * (self.cv == self.cv)),
            ("standard error of the mean", figure(self.sem)),
            ("total squares, St", figure(self.sst)),
            ("median", figure(self.median, digits)),
            ("least", figure(self.min, digits)),
            ("greatest", figure(self.max, digits)),
            ("range", figure(self.range)),
        ]
        return Report([f"Sample  {self.name}"], (), figures, self.notes)


def describe(y: Any, counts: Any = None, *, data: Any = None, where: Any = None) -> Description:
    """The mean, standard deviation, median and range of the values `y`.

    `counts` says how many times each was observed, and `y` may hold classes such as "10-20".
    Beside `data`, both may be names of columns. `where` chooses rows, as in `fit`.
    """
    rows = observations({"y": y}, counts, data, where, classes="y")
    column, notes = rows.columns["y"], list(rows.notes)
    sums, unit = class_sums([column.scaled()], rows.counts), column.unit
    n, mean, squares = int(sums.sizes[0]), sums.means.item() * unit, sums.within.item()
    if n == 1:
        notes.append(Note("one_value", "One value shows no spread: that takes at least two."))
    mean_square = squares / (n - 1) if n > 1 else math.nan
    sd = math.sqrt(mean_square) * unit
    variance, sst = mean_square * unit * unit, squares * unit * unit
    if squares and not (variance > 0 and sst < math.inf):
        variance = sst = math.nan
        text = "The variance and St are beyond floating point. Give the values in another unit."
        notes.append(Note("out_of_range", text))
    dates = column.clock is not None and column.clock.origin is not None
    no_cv = dates or abs(mean) <= sys.float_info.epsilon * column.size
    if no_cv:
        why = "dates have no natural zero" if dates else "the mean is 0"
        text = f"There is no coefficient of variation, as {why}. Use the standard deviation."
        notes.append(Note("no_cv", text))
    return Description(
        name=column.name,
        n=n,
        dropped=rows.dropped,
        mean=mean,
        sd=sd,
        variance=variance,
        cv=math.nan if no_cv else sd / mean,
        sem=sd / math.sqrt(n),
        sst=sst,
        median=median(column.numbers(), rows.counts, n),
        min=column.low,
        max=column.high,
        range=column.high - column.low,
        notes=tuple(notes),
        _sample=(column.owned(), rows.counts),
    )
