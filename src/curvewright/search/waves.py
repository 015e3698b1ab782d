"""The frequencies that a formula's waves may have, from periodograms of y and of what is left."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, rewrite, symbol, walk
from curvewright.search.anatomy import Wave
from curvewright.search.periodogram import Peaks, Periodogram
from curvewright.search.sample import for_waves
from curvewright.search.task import Task

ALIAS = 0.3  # the share of a wave's gain from which another frequency may be the true one
_NEAR = 0.75  # the classical periodogram gives a gain only roughly


def oscillating_part(expression: Node, wave: Wave, values: dict[str, Any]) -> np.ndarray:
    """The model less its mean over the wave's phase."""

    def turned(angle: float) -> Any:
        shifted = rewrite(expression, lambda n: n + angle if n is wave.argument else n)
        return evaluate(shifted, values)

    here, *others = map(turned, np.arange(4) * np.pi / 2)
    return np.nan_to_num(here - (here + sum(others)) / 4, posinf=0, neginf=0)


def next_fringes(task: Task, theta: np.ndarray) -> list[np.ndarray]:
    """Where one parameter places both a wave and its envelope, each half turn is an optimum of
    its own. These are the starts to either side."""
    starts, anatomy = [], task.anatomy
    for wave in anatomy.waves:
        outside = walk(task.expression, skip=partial(operator.is_, wave.argument))
        if wave.phase is not None and symbol(wave.phase) in outside:
            rate = evaluate(derivative(wave.argument, wave.phase), task.named(theta))
            step = (np.arange(len(theta)) == anatomy.index[wave.phase]) * np.pi / rate
            starts += [theta - step, theta + step]
    return starts


class Waves:
    """`peaks` holds lists of frequencies by carrier: y's, and then those of the residuals."""

    def __init__(self, whole: Task) -> None:
        self.whole, self.anatomy = whole, whole.anatomy
        self.dense, self.limit = for_waves(whole) if self.anatomy.waves else (whole, np.inf)
        self.periodograms = self._periodograms(self.dense, self.limit)
        self.peaks = {c: [self._usual_peaks(c, self.dense.points.y)] for c in self.periodograms}

    def _periodograms(self, task: Task, limit: float) -> dict[Node, Periodogram]:
        carriers = dict.fromkeys(wave.carrier for wave in self.anatomy.waves)
        return {c: Periodogram(evaluate(c, task.columns), limit) for c in carriers}

    def _usual_peaks(self, carrier: Node, signal: np.ndarray) -> np.ndarray:
        spectrum = self.periodograms[carrier]
        return spectrum.peaks(signal, self.dense.weights, spectrum.usual_cycles).frequencies

    def draw(self, count: int, random: np.random.Generator) -> dict[Wave, np.ndarray]:
        frequencies = {
            carrier: periodogram.draw(self.peaks[carrier], count, random)
            for carrier, periodogram in self.periodograms.items()
        }
        rates = {wave: frequencies[wave.carrier] for wave in self.anatomy.waves}
        for wave, usual in rates.items():
            if wave in self.anatomy.modulators | self.anatomy.modulated:
                spectrum = self.periodograms[wave.carrier]
                draw = (
                    spectrum.draw_swing if wave in self.anatomy.modulators else spectrum.draw_centre
                )
                special = draw(self.peaks[wave.carrier][0], count, random)
                rates[wave] = np.where(random.random(count) < 0.75, special, usual)
        return rates

    def study(self, theta: np.ndarray) -> None:
        """Take in the frequencies that this fit leaves."""
        for carrier, peaks in self.peaks.items():
            peaks[1:] = [self._usual_peaks(carrier, self.dense.residuals(theta))]

    def favour(self, frequencies: dict[Node, np.ndarray]) -> None:
        for carrier, found in frequencies.items():
            self.peaks[carrier][0] = found

    def unexplained(self, theta: np.ndarray, sampled: bool) -> Iterator[tuple[Node, Peaks, float]]:
        """The residuals' peaks, and the cycles that were looked through, wherever the search may
        have missed one."""
        whole, is_thinned = self.whole, self.dense is not self.whole
        periodograms = self._periodograms(whole, np.inf) if is_thinned else self.periodograms
        for carrier, spectrum in periodograms.items():
            if sampled or spectrum.most_cycles > spectrum.usual_cycles:
                cycles = spectrum.most_cycles
                yield carrier, spectrum.peaks(whole.residuals(theta), whole.weights, cycles), cycles

    def aliases(self, theta: np.ndarray, sse: float) -> dict[Node, np.ndarray]:
        """Where a wave may be the alias of a fast one: the peaks of its partial residuals, which
        are the data less the rest of the fit. A fit that leaves a small `sse` has few rivals."""
        dense, found = self.dense, dict[Node, list[np.ndarray]]()
        for wave in self.anatomy.waves:
            spectrum = self.periodograms[wave.carrier]
            if spectrum.most_cycles > spectrum.usual_cycles:
                own = oscillating_part(dense.expression, wave, dense.named(theta))
                signal = dense.residuals(theta) + own
                frequencies, gains = spectrum.peaks(signal, dense.weights, spectrum.most_cycles)
                strong = frequencies[gains > max(ALIAS * gains[0], _NEAR * gains[0] - 2 * sse)]
                if (
                    len(strong) > 1
                    and strong.max() * spectrum.span > 2 * np.pi * spectrum.usual_cycles
                ):
                    found.setdefault(wave.carrier, []).append(strong)
        return {carrier: np.concatenate(lists) for carrier, lists in found.items()}

    def sinusoids(
        self, residuals: np.ndarray, frequencies: dict[Node, np.ndarray], count: int
    ) -> np.ndarray:
        """The part of all the residuals that lies at the first few of these frequencies."""
        whole, left = self.whole, np.nan_to_num(residuals)
        total = np.zeros(len(left))
        for carrier, found in frequencies.items():
            along = np.nan_to_num(evaluate(carrier, whole.columns), posinf=0, neginf=0)
            for frequency in found[:count]:
                for part in (np.cos(frequency * along), np.sin(frequency * along)):
                    weighted = whole.weights * part
                    total += part * np.nan_to_num(weighted @ (left - total) / (weighted @ part))
        return total
