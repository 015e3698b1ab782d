"""How fast a wave runs, beside the spacing of the points: the guard against aliases."""

import math
from typing import NamedTuple

import numpy as np

from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.search.anatomy import Wave
from curvewright.search.periodogram import Periodogram
from curvewright.search.task import Task

# A fast wave is one of very many, so noise alone lets it gain about ten variances on a slow one.
PRICE_OF_SPEED = 15

_LEAST_LIMIT = 4 * math.pi  # radians between close neighbours that lie on no grid
_PAIRS = 9


class _Watch(NamedTuple):
    """`pairs` are close values of the predictor. The `usual` and the `most` angle between them
    are those at the ends of the periodogram's two bands."""

    wave: Wave
    predictor: str
    pairs: np.ndarray
    usual: np.ndarray
    most: np.ndarray


class Speeds(NamedTuple):
    """For each row of parameters, its fastest wave as a multiple of what is `usual`, and of the
    `limit`: the Nyquist frequency of a grid, or else the end of the band that is searched."""

    usual: np.ndarray
    limit: np.ndarray


class Spacing:
    """Watches the waves along one predictor whose frequency is free. Bounds on a frequency say
    that the user knows where it lies, be that beyond the limit."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.watched: list[_Watch] = []
        for wave in task.anatomy.oscillations:
            along = [name for name in task.anatomy.predictors if name in wave.argument.names]
            if len(along) != 1 or wave.frequency is None or self._is_bounded(wave.frequency):
                continue
            points = Periodogram(task.columns[along[0]])
            if len(points.values) < 3:
                continue
            closest = np.argsort(points.gaps)[: 1 + len(points.values) // 5]
            rows = closest[:: 1 + len(closest) // _PAIRS]
            per_cycle = 2 * math.pi * points.gaps[rows] / points.span
            usual, most = per_cycle * points.usual_cycles, per_cycle * points.most_cycles
            if derivative(
                wave.carrier, along[0]
            ).names:  # along ln x, close points may be far apart
                usual = np.maximum(usual, math.pi)
            if not points.step:
                most = np.maximum(most, _LEAST_LIMIT)
            pairs = points.values[[rows, rows + 1]]
            self.watched.append(_Watch(wave, along[0], pairs, usual, np.maximum(most, usual)))

    def _is_bounded(self, name: str) -> bool:
        if self.task.bounds is None:
            return False
        limits = self.task.bounds[:, self.task.anatomy.index[name]]
        return bool((np.isfinite(limits) & (limits != 0)).any())

    def speeds(self, thetas: np.ndarray) -> Speeds:
        shares = {}
        for wave, name, pairs, usual, most in self.watched:
            values = self.task.named(thetas.T[:, :, None, None]) | {name: pairs}
            angles = evaluate(wave.argument, values)
            with np.errstate(all="ignore"):
                turned = abs(angles[:, 1] - angles[:, 0])
                shares[wave] = name, np.median([turned / usual, turned / most], axis=2)
        sums = [
            shares[one][1] + shares[other][1]
            for one, other in self.task.anatomy.products
            if one in shares and other in shares and shares[one][0] == shares[other][0]
        ]
        # A harmonic is no alias while its fundamental is none.
        slowest: dict[str | None, np.ndarray] = {}
        for wave, (_, share) in shares.items():
            slowest[wave.frequency] = np.fmin(share, slowest.get(wave.frequency, share))
        return Speeds(*np.fmax.reduce([np.zeros((2, len(thetas))), *slowest.values(), *sums]))
