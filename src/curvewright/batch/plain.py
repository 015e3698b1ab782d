"""The plain form of each series' parameters, or the form nearest to its start.

These are the commoner changes of `search.plain`, proposed for many series at once. As there, a
change is taken only if it leaves the sum of squares as it was.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from curvewright.batch.chunk import Chunk
from curvewright.batch.ledger import Status
from curvewright.batch.run import Run, spread_over
from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.search.anatomy import Wave
from curvewright.search.exchange import (
    Change,
    changed,
    exchanges_of,
    log_distance,
    negativity,
    sign_changes_of,
)
from curvewright.search.plain import Like, sign_sets, sign_weights

_TRIAL = 16  # series on which a change is tried before it is proposed to all


class Tidying:
    def __init__(self, run: Run, section: slice) -> None:
        self.run, self.section, self.best = run, section, run.ledger.best
        self.anatomy = run.anatomy
        self.theta, self.weights = (
            self.best.theta[section],
            sign_weights(self.anatomy, run.ledger.size),
        )
        self.start = np.broadcast_to(
            run.series.choices.starts(run.layout.free, section), self.theta.shape
        )

    def tidy(self) -> None:
        for flipped in sign_sets(self.anatomy):
            odd = [self._is_odd(j) * self.weights[j] for j in flipped if self.weights[j]]
            rows = np.flatnonzero(2 * sum(odd) > self.weights[list(flipped)].sum())
            if len(rows):
                proposals = self.theta[rows]
                proposals[:, list(flipped)] *= -1
                self._propose(rows, proposals, self._oddness)
        for like in self.anatomy.like_terms:
            self._put_in_order(like)
        for wave in self.anatomy.waves:
            if wave.phase:
                self._mirror(wave, wave.phase)
                self._turn_phase(wave, wave.phase)
        for change in exchanges_of(self.anatomy):
            self._exchange(change)
        for turned in sign_changes_of(self.anatomy):
            rows = self._sound(np.isnan(self.start).all(axis=1))
            if len(rows) and len(rows := rows[self._wrongness(self.theta[rows], rows) > 0]):
                proposals = self.theta[rows]
                proposals[:, turned] *= -1
                self._propose(rows, proposals, self._wrongness)

    def _sound(self, among: np.ndarray | bool = True) -> np.ndarray:
        return np.flatnonzero((self.best.status[self.section] <= Status.NOT_CONVERGED) & among)

    def _wrongness(self, thetas: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Differences should be positive, unless a start is nearer to the other twin."""
        start, own = (
            self.start[rows],
            negativity(self.anatomy, thetas, self.run.known(rows + self.section.start)),
        )
        started = ~np.isnan(start).all(axis=1)
        return np.where(started, log_distance(thetas, start), own) if started.any() else own

    def _exchange(self, change: Change) -> None:
        if len(rows := self._sound()):
            theta = self.theta[rows]
            proposals = changed(
                self.anatomy, theta, self.run.known(rows + self.section.start), change
            )
            better = self._wrongness(proposals, rows) < self._wrongness(theta, rows)
            held = np.isin(np.arange(theta.shape[1]), list(change))
            self._propose(rows[better], proposals[better], self._wrongness, held)

    def _oddness(self, thetas: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.asarray((thetas * np.where(self.start[rows] < 0, -1, 1) < 0) @ self.weights)

    def _is_odd(self, j: int) -> np.ndarray:
        return np.asarray(
            np.where(self.start[:, j] < 0, self.theta[:, j] > 0, self.theta[:, j] < 0)
        )

    def _put_in_order(self, like: Like) -> None:
        slots = np.array(like)
        given = self.start[:, slots[:, 0]]
        places = np.where(np.isnan(given).any(axis=1, keepdims=True), 0, given).argsort(
            kind="stable"
        )
        ranking = self.theta[:, slots[:, 0]].argsort(kind="stable")
        if 0 < len(named := np.flatnonzero(~np.isnan(given).all(axis=0))) < len(like):
            # A term with a start takes the one nearest to it, and the others stay in order.
            places = np.broadcast_to(np.append(named, np.setdiff1d(places[0], named)), places.shape)
            for k, term in enumerate(named.tolist()):
                values = np.take_along_axis(self.theta[:, slots[:, 0]], ranking[:, k:], axis=1)
                nearest = abs(values - given[:, [term]]).argmin(axis=1)[:, None]
                first = (np.arange(len(like) - k) != nearest).argsort(kind="stable")
                ranking[:, k:] = np.take_along_axis(ranking[:, k:], first, axis=1)
        rows = np.flatnonzero((ranking != places).any(axis=1))
        proposals, each = self.theta[rows], np.arange(len(rows))[:, None, None]
        proposals[each, slots[places[rows]]] = proposals[each, slots[ranking[rows]]]
        self._propose(rows, proposals)

    def _turn(self, wave: Wave, phase: str) -> Any:
        """How far the phase moves in one turn."""
        fixed = {
            n: v if isinstance(v, float) else v[self.section]
            for n, v in self.run.series.choices.fixed.items()
        }
        values = fixed | dict(zip(self.run.layout.free, self.theta.T, strict=True))
        return 2 * math.pi / abs(evaluate(derivative(wave.argument, phase), values))

    def _mirror(self, wave: Wave, phase: str) -> None:
        """sin(π - u) is sin(u), which mends a frequency's sign where the amplitude is held."""
        j, k = self.anatomy.index[phase], self.anatomy.index.get(wave.frequency or "")
        if k is not None and len(rows := np.flatnonzero(self._is_odd(k))):
            proposals = self.theta[rows]
            proposals[:, k] *= -1
            proposals[:, j] = (self._turn(wave, phase) / 2 - self.theta[:, j])[rows]
            self._propose(rows, proposals, self._oddness)

    def _turn_phase(self, wave: Wave, phase: str) -> None:
        """Half a turn where that may mend an amplitude's sign, and then whole turns."""
        j, run = self.anatomy.index[phase], self.run
        for half in (0.5, 0.0):
            turn = self._turn(wave, phase)
            offset = (self.theta[:, j] - np.nan_to_num(self.start[:, j])) / turn
            change = (half - np.rint(offset + half)) * turn
            odd = sum(self._is_odd(k) for k in range(run.layout.linear_count)) + np.zeros(
                len(change)
            )
            rows = np.flatnonzero(odd if half else abs(change) > 0)
            proposals = self.theta[rows]
            proposals[:, j] += change[rows]
            self._propose(rows, proposals, self._oddness if half else None)

    def _propose(
        self,
        rows: np.ndarray,
        proposals: np.ndarray,
        fault: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
        held: np.ndarray | None = None,
    ) -> None:
        """A proposal must also lessen any `fault`. All but what is `held` is first refitted."""
        ledger, first = self.run.ledger, self.section.start

        def adopt(chunk: Chunk, part: Any) -> int:
            old, starts = self.best.rows(part), proposals[np.searchsorted(rows, part - first)]
            if held is not None:
                starts = chunk.holding(starts, held).descend(starts, 40, project=True).theta
            new = chunk.descend(starts, 0 if self.run.is_plain else 10, project=True)
            slack = ledger.same / 10 * old.objective + 1e-20 * ledger.sst[part]
            taken = abs(new.objective - old.objective) <= slack
            if fault:
                taken &= fault(new.theta, part - first) < fault(old.theta, part - first)
            again = chunk.descend(new.theta, 10, project=False, damping=1e-9)
            taken &= again.status <= old.status
            ledger.write(part[taken], again.rows(taken))
            return int(np.count_nonzero(taken))

        series = rows[self.best.status[rows + first] <= Status.NOT_CONVERGED] + first
        sound = series[self.best.status[series] <= Status.ON_BOUND]
        trial = spread_over(sound if len(sound) else series, _TRIAL)
        if sum(self.run.each(trial, adopt)):
            self.run.each(series[~np.isin(series, trial)], adopt)
