"""The best result so far for every series."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from curvewright.batch.choices import Which


class Status(IntEnum):
    """Worse as it rises. Before `UNDEFINED` there are values, and past it nothing is tried."""

    OK = 0
    ON_BOUND = 1
    UNDETERMINED = 2
    NOT_CONVERGED = 3
    UNDEFINED = 4
    INFINITE_WEIGHTS = 5
    CONSTANT = 6
    BAD_VALUES = 7
    TOO_FEW_POINTS = 8
    EMPTY = 9


STATUS_NAMES = np.array([status.name.lower().replace("_", " ") for status in Status], object)

_SAME = 1e-7


class Results(NamedTuple):
    """A row for each of some series. `errors` are for a noise level of 1."""

    theta: np.ndarray
    errors: np.ndarray
    objective: np.ndarray
    status: np.ndarray

    def rows(self, rows: np.ndarray) -> "Results":
        return Results(*(part[rows] for part in self))

    def replaced(self, other: "Results", where: np.ndarray) -> "Results":
        pairs = zip(self, other, strict=True)
        return Results(*(np.where(where, theirs.T, mine.T).T for mine, theirs in pairs))

    def is_beaten_by(self, other: "Results") -> np.ndarray:
        margin = np.where(other.status < self.status, _SAME, -_SAME)
        lower = other.objective < self.objective * (1 + margin)
        return np.asarray(
            lower | ((self.status == Status.UNDEFINED) & (other.status < self.status))
        )


class Ledger:
    """Threads write to it at once, each for its own series. `sse` is the objective's own
    array, unless the two differ."""

    def __init__(self, count: int, size: int, robust: bool = False) -> None:
        # A robust loss moves with its scale, so that one optimum has objectives that differ a bit.
        self.size, self.same = size, 0.1 if robust else 1e-5
        self.best = Results(
            np.empty((size, count)).T, np.empty((size, count)).T, np.empty(count),
            np.empty(count, np.uint8),
        )  # fmt: skip
        self.sst, self.n, self.dof = np.empty(count), np.empty(count, int), np.empty(count, int)
        self.sse = self.best.objective

    def begin(
        self,
        which: Which,
        status: np.ndarray | Status,
        n: np.ndarray | int,
        sst: np.ndarray | float,
    ) -> None:
        self.n[which], self.dof[which], self.sst[which] = n, np.maximum(n - self.size, 0), sst
        self.best.status[which] = status

    def write(self, which: Which, results: Results) -> None:
        for mine, theirs in zip(self.best, results, strict=True):
            mine[which] = theirs

    def withdraw(self, which: np.ndarray, status: Status) -> None:
        """These series have no fit after all."""
        blank = np.array(np.nan)
        self.write(which, Results(blank, blank, blank, np.array(status)))
        self.sse[which] = np.nan

    def has_signal(self, which: Which) -> np.ndarray:
        """Whether the fit explains more than a search would find in pure noise."""
        objective = self.best.objective[which]
        explained = (self.sst[which] - objective) * self.dof[which]
        return np.asarray(explained > (12 + 3 * self.size) * objective)

    def offer(self, which: np.ndarray, results: Results) -> int:
        """Keep what is better. Returns how many series gained, not counting pure noise, for which
        a wider search always finds something."""
        old = self.best.rows(which)
        better = old.is_beaten_by(results)
        self.write(which[better], results.rows(better))
        lower = ~(results.objective > old.objective * (1 - self.same))
        mended = (results.status <= Status.ON_BOUND) & (old.status > Status.ON_BOUND)
        gained = self.has_signal(which) & (
            mended | (lower & (results.status <= Status.UNDETERMINED))
        )
        return int(np.count_nonzero(better & gained))
