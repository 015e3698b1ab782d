"""The series of a batch that may lie above their optimum, the likeliest first.

A series' *stake* is the gain of the strongest feature that its fit leaves, over that of the fit's
weakest part: near 1 or above, the two might change places. Its *evidence* is how far that feature
stands clear of noise. Neither depends on the noise level, or on the other series.
"""

import numpy as np

from curvewright.batch.choices import Which
from curvewright.batch.chunk import Chunk
from curvewright.batch.ledger import Status
from curvewright.batch.residuals import Residuals
from curvewright.batch.run import Run
from curvewright.search.leftover import CLEAR, RIVAL, evidence
from curvewright.search.periodogram import CYCLES_PER_POINT
from curvewright.search.waves import ALIAS


class Suspects:
    """`sidelobe` is the largest share of a wave that one of another frequency can explain."""

    def __init__(self, run: Run, which: Which, pilot: np.ndarray, sidelobe: float) -> None:
        self.run, self.ledger, self.pilot = run, run.ledger, pilot
        # A wrong wave leaves this share of its own gain, so a fit that leaves less is right. The
        # sidelobe only roughly bounds what an alias explains, hence the margin.
        self.aliased = sidelobe > ALIAS
        self.least_left = (1 / sidelobe - 1) / 4 if self.aliased else 1.0
        ends = (which.start, which.stop) if isinstance(which, slice) else (which[0], which[-1] + 1)
        self.first = ends[0]
        self.pattern, self.stake, self.evidence = np.zeros((3, ends[1] - ends[0]), np.float32)

    def study(self, chunk: Chunk, part: Which) -> None:
        anatomy, best = self.run.anatomy, self.ledger.best
        left = Residuals(chunk, anatomy, best.theta[part])
        dof = np.maximum(self.ledger.dof[part], 1)
        # The errors of a robust loss or of counts are standard errors already.
        weakest = anatomy.weakest_gain(left.theta, best.errors[part])
        weakest = weakest / (left.sse if self.run.is_plain else dof)
        # A fit whose weakest part gains more than all that is left has no rival.
        gain, beatable = np.zeros(len(dof)), np.flatnonzero(weakest < 1)
        for feature in left.features(beatable if len(beatable) < len(dof) else slice(None)):
            gain[beatable] = np.maximum(gain[beatable], feature.gain)
        stake, clearness = gain / weakest, evidence(gain, dof, len(left.standard))
        doubtful = np.flatnonzero(weakest * self.least_left < 1)
        for wave in {wave.carrier: wave for wave in anatomy.waves}.values():
            gain = left.peaks(wave, doubtful, 1, partial=False).gains[:, 0]
            clear = evidence(gain, dof[doubtful], CYCLES_PER_POINT * len(left.standard))
            clearness[doubtful] = np.fmax(clearness[doubtful], clear)
            stake[doubtful] = np.fmax(
                stake[doubtful], gain / weakest[doubtful] + RIVAL * self.aliased
            )
        places = (
            slice(part.start - self.first, part.stop - self.first)
            if isinstance(part, slice)
            else part - self.first
        )
        self.pattern[places], self.evidence[places] = left.pattern(), clearness
        self.stake[places] = stake

    def _ranked(self, which: np.ndarray, urgency: np.ndarray) -> np.ndarray:
        return np.asarray(which[np.argsort(-np.nan_to_num(urgency, nan=np.inf), kind="stable")])

    def by_stake(self, which: np.ndarray) -> np.ndarray:
        """Those with a clear feature left, and then those with a rival one."""
        which = which[self.ledger.best.status[which] <= Status.UNDEFINED]
        stake, clearness = self.stake[which - self.first], self.evidence[which - self.first]
        urgency = np.minimum(stake, 3) + (clearness > CLEAR) * (3 + np.minimum(stake, 3))
        chosen = ~(urgency < RIVAL)
        return self._ranked(which[chosen], urgency[chosen] + clearness[chosen] / 100)

    def clear(self, which: np.ndarray) -> np.ndarray:
        which = which[self.ledger.best.status[which] <= Status.NOT_CONVERGED]
        which = which[self.evidence[which - self.first] > CLEAR]
        return self._ranked(which, self.stake[which - self.first])

    def unsound(self, which: np.ndarray) -> np.ndarray:
        """Those with no good fit yet, by the signal in them."""
        which, ledger = self.run.unsound(which), self.ledger
        with np.errstate(all="ignore"):
            explained = ledger.dof[which] * np.log(ledger.sst[which] / ledger.best.objective[which])
        return self._ranked(which, explained + np.maximum(self.evidence[which - self.first], 0))

    def unusual(self, which: np.ndarray) -> np.ndarray:
        """Sound fits, by how far they stand above the pilot in the pattern of their residuals, in
        their size, or in their share of the whole; in units of the pilot's spread."""
        ledger = self.ledger
        which = which[ledger.best.status[which] <= Status.ON_BOUND]

        def signs(series: np.ndarray) -> np.ndarray:
            sse, own = ledger.best.objective[series], series - self.first
            size, share = np.log(
                [sse / np.maximum(ledger.dof[series], 1), sse / ledger.sst[series]]
            )
            return np.nan_to_num([self.pattern[own], size, share], posinf=0, neginf=0)

        with np.errstate(all="ignore"):
            low, middle, high = np.quantile(signs(self.pilot), [0.16, 0.5, 0.84], axis=1)[..., None]
            distances = (signs(which) - middle) / ((high - low) / 2 + 1e-3)
        return which[np.argsort(-distances.max(axis=0))]
