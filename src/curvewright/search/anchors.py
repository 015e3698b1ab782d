"""Places along the data at which a draw sets the positions and sizes of its parameters."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from curvewright.search.task import Task

_MOST_SITES = 5


class Site(NamedTuple):
    """Rows of the anchors' columns. The distance from `inside` to `near` is anything from one
    step between points to the whole span, so that widths are drawn at every scale."""

    inside: int
    near: int
    beyond: int


LOW_END, HIGH_END = 0, 1


class Ranks:
    """Each predictor's distinct values, and where every row stands among them."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.levels = {
            name: np.unique(task.columns[name], return_inverse=True)
            for name in task.anatomy.predictors
        }

    def anchors(
        self, count: int, interest: np.ndarray, random: np.random.Generator
    ) -> tuple[dict[str, np.ndarray], Iterator[Site]]:
        """For each predictor, an array of anchor rows by draws; and the sites, in rotation.

        A site falls on a row in proportion to its `interest`. It lies between data values, never
        on one, to keep clear of removable points and kinks.
        """
        sites = min(_MOST_SITES, len(self.task.anatomy.index) + 1)
        cumulative = np.cumsum(interest)
        rows = np.searchsorted(cumulative, random.random((sites, count)) * cumulative[-1])
        if len(self.levels) > 1:  # the coordinates of one spot are drawn at different sites
            rows = np.where(random.random(count) < 0.5, rows[0], rows)
        columns = {}
        for name, (values, rank_of_row) in self.levels.items():
            jitter, reach, side, outside = random.random((4, sites, count))
            last, forward = len(values) - 1, side < 0.5
            inside = np.clip(rank_of_row[rows] + jitter - 0.5, 0.01, last - 0.01)
            distance = max(last, 1) ** np.sqrt(reach) * 0.7
            near = np.abs(inside + np.where(forward, distance, -distance))
            ranks = np.vstack(
                [np.repeat([[0.01], [last - 0.01]], count, 1), inside, last - abs(last - near)]
            )
            gap = (values[-1] - values[0]) * 10 ** (3.5 * np.sqrt(outside) - 2.8)
            beyond = np.where(forward, values[-1] + gap, values[0] - gap)
            columns[name] = np.vstack([np.interp(ranks, np.arange(last + 1.0), values), beyond])
        return columns, cycle([Site(*range(2 + k, 2 + 3 * sites, sites)) for k in range(sites)])
