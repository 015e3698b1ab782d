"""The best few optima that a search has reached, ranked with a price on what is hard to believe."""

from abc import ABC, abstractmethod

import numpy as np

from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node
from curvewright.search.spacing import PRICE_OF_SPEED, Spacing
from curvewright.search.task import Task
from curvewright.search.waves import Waves

LEADERS = 4
SAME = 1e-5  # sums of squares this close are one optimum

# A pole among the data must lower the sum of squares by this many variances to be believed.
_PRICE_OF_A_POLE = 10
# A wave that is this many times past its limit leads only if it is alone.
_FAR_TOO_FAST, _PROHIBITIVE = 4, 1e6
_OUTPRICED = 0.5  # of the sum of squares; the price is as much only below 22 degrees of freedom


def distinct(sse: np.ndarray, most: int) -> np.ndarray:
    """The positions of the lowest finite values, skipping any that repeats the one before."""
    order = np.argsort(sse, kind="stable")
    ranked = sse[order]
    new = np.isfinite(ranked)
    new[1:] &= ranked[1:] > ranked[:-1] * (1 + SAME / 10)
    return order[new][:most]


class Leaders(ABC):
    """A search on `task`, which is a sample of the `whole` or the whole itself. `kept` holds a
    value for each parameter that every draw must start from, and else NaN."""

    exact: float  # the share of Σy² that is rounding

    def __init__(self, whole: Task, task: Task, kept: np.ndarray | None) -> None:
        self.whole, self.size = whole, whole.points.program.size
        self.kept = np.full(self.size, np.nan) if kept is None else kept
        self.random, self.spacing, self.waves = (
            np.random.default_rng(0),
            Spacing(whole),
            Waves(whole),
        )
        self.lowest = np.inf, np.full(self.size, np.nan)  # on all the rows, whatever its price
        self.begin(task)

    def begin(self, task: Task) -> None:
        self.task, self.floor = task, self.exact * task.points.y_length() ** 2
        self.leaders, self.merits = np.empty((0, self.size)), np.empty(0)
        self.fresh_sse = np.empty(0)  # where wholly new starts have ended

    def resume(self, task: Task, leaders: np.ndarray, frequencies: dict[Node, np.ndarray]) -> None:
        """Go on from these leaders, on other rows or with other frequencies."""
        self.begin(task)
        self.waves.favour(frequencies)
        self.admit(leaders, np.array([task.sse(theta) for theta in leaders]))

    @abstractmethod
    def play(self) -> bool:
        """Search until nothing improves, and say whether the leader is confirmed."""

    @abstractmethod
    def drawn_points(self, count: int) -> np.ndarray: ...

    @property
    def least(self) -> float:
        return float(self.merits[0]) if len(self.merits) else np.inf

    @property
    def agreed(self) -> bool:
        """Whether several independent starts have reached the leader."""
        least = self.least / self.prices(self.leaders[:1], self.task)[0]
        return bool(np.count_nonzero(self.fresh_sse <= least * (1 + 10 * SAME)) >= 3)

    def admit(self, thetas: np.ndarray, sse: np.ndarray) -> None:
        merits = np.concatenate([self.merits, sse * self.prices(thetas, self.task)])
        if self.task is self.whole and (lower := np.flatnonzero(sse < self.lowest[0])).size:
            self.lowest = float(sse[lower].min()), thetas[lower[sse[lower].argmin()]]
        best = distinct(merits, LEADERS)
        self.leaders, self.merits = np.vstack([self.leaders, thetas])[best], merits[best]

    def outpriced(self, sse: float) -> np.ndarray | None:
        """A fast wave that lost by its price alone to a fit with this sum of squares."""
        least, theta = self.lowest
        if not least < _OUTPRICED * sse - self.floor:
            return None
        usual, limit = self.spacing.speeds(theta[None])
        return theta if limit[0] <= 1 < usual[0] else None

    def prices(self, thetas: np.ndarray, task: Task) -> np.ndarray:
        """The factors by which sums of squares over the rows of `task` are raised."""
        crossed, dof = np.zeros(len(thetas), bool), max(task.points.count - self.size, 1)
        for denominator in task.anatomy.denominators:
            values = evaluate(denominator, self.task.named(thetas.T[:, :, None]))
            crossed |= (values.min(axis=1) < 0) & (values.max(axis=1) > 0)
        prices = 1 + crossed * _PRICE_OF_A_POLE / dof
        if not self.spacing.watched:
            return prices
        speeds = self.spacing.speeds(thetas)
        prices *= np.exp((speeds.usual > 1) * PRICE_OF_SPEED / dof)
        return np.where(speeds.limit > _FAR_TOO_FAST, prices * _PROHIBITIVE, prices)
