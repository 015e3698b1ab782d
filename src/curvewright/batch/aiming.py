"""Starts for each series that put one term of its fit where its residuals ask for one.

A narrow peak or a wave can lie in so many places that starts which serve all series would have to
be thousands. Here a position is solved for from the strongest window of the residuals, and a
frequency from the peaks of their periodogram. The term's other parameters come from other series.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from curvewright.batch.residuals import Residuals
from curvewright.formula.algebra import solve_for, terms
from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import ZERO, Node, rewrite, symbol
from curvewright.search.anatomy import Anatomy, Wave

_CARRIER, _FREQUENCY = "`carrier`", "`frequency`"  # no typed name holds a backtick
_PHASES = np.arange(5) / 5  # of a turn; with a free sign, these lie a tenth of one apart
_PEAKS, _ALIASES = 2, 4


class Aiming:
    """With `aliased` sampling, a wave of the wrong frequency can explain much of the right one."""

    def __init__(self, anatomy: Anatomy, aliased: bool) -> None:
        self.anatomy, self.aliased, names = anatomy, aliased, anatomy.parameters
        self.centres = {
            j: centre
            for j, node in anatomy.positions.items()
            if (centre := solve_for(node, names[j], ZERO))
        }
        own = (tuple(sorted(anatomy.searched(term))) for term, _ in terms(anatomy.expression))
        self.terms = [term for term in dict.fromkeys(own) if self.centres.keys() & term]
        tunings = {wave: _tuning(wave) for wave in anatomy.waves}
        self.tunings = {wave: tuning for wave, tuning in tunings.items() if tuning}

    def __bool__(self) -> bool:
        return bool(self.terms or self.tunings)

    def starts(self, left: Residuals, examples: np.ndarray) -> np.ndarray:
        """By series, start and parameter. `examples` are optima of other series."""
        starts = [*self._placed(left, examples), *self._tuned(left, examples[0])]
        return np.stack(starts or [left.theta], axis=1)

    def _placed(self, left: Residuals, examples: np.ndarray) -> Iterator[np.ndarray]:
        features = left.features() if self.terms else []
        for term in self.terms:
            placed = [j for j in term if j in self.centres]
            along = frozenset().union(*(self.centres[j].names for j in placed))
            fitting = [f for f in features if f.place.keys() == along - self.anatomy.unknowns]
            for feature in fitting[:1]:
                for example in examples:
                    start = left.theta.copy()
                    start[:, term] = example[list(term)]
                    for j in placed:
                        start[:, j] = self._value(self.centres[j], left, start, feature.place)
                    yield start

    def _tuned(self, left: Residuals, example: np.ndarray) -> Iterator[np.ndarray]:
        anatomy, everyone = self.anatomy, np.arange(len(left.theta))
        for wave, tuning in self.tunings.items():
            assert wave.frequency
            found = left.peaks(wave, everyone, _PEAKS, partial=False).frequencies
            if self.aliased:
                rivals = left.peaks(wave, everyone, _ALIASES, partial=True).frequencies
                found = np.hstack([found, rivals])
            # A wave that missed has no sound envelope. A square of one shows at twice its rate.
            parents = [left.theta]
            if others := [j for j in anatomy.envelope(wave) if j not in anatomy.positions]:
                parents.append(left.theta.copy())
                parents[1][:, others] = example[others]
            for parent in parents:
                for frequency in (*found.T, found[:, 0] / 2):
                    start = parent.copy()
                    tuned = self._value(tuning, left, start, {_FREQUENCY: frequency})
                    start[:, anatomy.index[wave.frequency]] = tuned
                    yield from self._phased(wave, left, start)

    def _phased(self, wave: Wave, left: Residuals, start: np.ndarray) -> Iterator[np.ndarray]:
        if wave.phase is None:
            yield start
            return
        turn = 2 * np.pi / self._value(derivative(wave.argument, wave.phase), left, start, {})
        for share in _PHASES:
            phased = start.copy()
            phased[:, self.anatomy.index[wave.phase]] += share * turn
            yield phased

    def _value(self, node: Node, left: Residuals, theta: np.ndarray, more: dict[str, Any]) -> Any:
        names = (*self.anatomy.parameters, *left.chunk.form.program.givens)
        return evaluate(
            node, dict(zip(names, (*theta.T, *left.chunk.givens.T), strict=True)) | more
        )


def _tuning(wave: Wave) -> Node | None:
    """The wave's own parameter, in terms of its angular frequency along the carrier."""
    if wave.frequency is None:
        return None
    argument = rewrite(wave.argument, lambda n: symbol(_CARRIER) if n is wave.carrier else n)
    own = sum((t * sign for t, sign in terms(argument) if wave.frequency in t.names), ZERO)
    slope = derivative(own, _CARRIER)
    steady = slope.names.isdisjoint({_CARRIER, *wave.carrier.names})
    return solve_for(slope, wave.frequency, symbol(_FREQUENCY)) if steady else None
