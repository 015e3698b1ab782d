"""The frequencies that a signal holds, for evenly or unevenly spaced points.

This is the classical periodogram, |Σ w·y·exp(-iωx)|², by a non-uniform FFT: each point is spread
linearly onto a fine grid, and the spectrum is divided by that of the spreading.

Points on a grid show nothing above its Nyquist frequency. Uneven points have no such limit (Eyer
and Bartholdi 1999), so their band ends where `CYCLES_PER_POINT` and `MOST_CYCLES` put it.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

CYCLES_PER_POINT, MOST_CYCLES = 50, 2**17

_OVERSAMPLING = 3  # frequencies to each cycle across the span, at the least
_CELLS = 3  # of the fine grid, to the shortest period
_WANDER = 0.2  # of a step, between the earliest and the latest point on a rough grid
_ON_GRID = 1e-3  # of a step
_PEAKS = 8
_FEW, _RERANKED = 48, 64  # among so few points, so many peaks are ranked again exactly
_RUN = 2**15


class Peaks(NamedTuple):
    """Along the last axis, the strongest first. A `gain` is about what a sinusoid of that
    frequency would take off the weighted sum of squares."""

    frequencies: np.ndarray
    gains: np.ndarray


class Periodogram:
    """Frequencies are angular, per unit of the carrier. Cycles are counted across its span."""

    def __init__(self, carrier: np.ndarray, limit: float = np.inf) -> None:
        """No more cycles than `limit` are looked for. `values` are the distinct ones; of very
        many, only a run from the middle, which shows their spacing."""
        finite = np.isfinite(carrier)
        self.usable: Any = slice(None) if finite.all() else finite
        self.carrier, self.limit = carrier[self.usable], limit
        rising = (self.carrier[1:] > self.carrier[:-1]).all()
        values = self.carrier if rising else np.unique(self.carrier)
        self.first, self.distinct = values[:1], len(values)
        self.span = float(values[-1] - values[0]) if len(values) > 1 else 1.0
        self.values = values[max(len(values) - _RUN, 0) // 2 :][:_RUN]
        self.gaps = np.diff(self.values)

    @cached_property
    def step(self) -> float | None:
        """The spacing of a grid on which all the points lie, if its Nyquist frequency is within
        the band. It is a whole fraction of the least gap."""
        gaps = self.gaps
        if not len(gaps):
            return None
        finest = int(2 * CYCLES_PER_POINT * gaps.min() / gaps.mean())
        trials = gaps[:: 1 + len(gaps) // 16] / gaps.min() * np.arange(1, finest + 1)[:, None]
        for parts in 1 + np.flatnonzero(abs(trials - np.round(trials)).max(axis=1) < 0.1):
            steps = np.round(gaps / gaps.min() * parts)
            step = gaps.sum() / steps.sum()
            if np.abs(gaps / step - steps).max() < _ON_GRID:
                return float(step)
        return None

    @cached_property
    def rough_step(self) -> float | None:
        """The spacing of a grid near which all the points lie, as calendar months do. A wave's
        aliases there fit so nearly as well that noise can choose among them."""
        gaps = self.gaps
        if not len(gaps) or gaps.mean() > 20 * gaps.min():
            return self.step
        usual = gaps[gaps < 1.5 * gaps.min()].mean()
        places = np.append(0, np.round(gaps / usual).cumsum())
        step = gaps.sum() / places[-1]
        return float(step) if np.ptp(self.values / step - places) < _WANDER else self.step

    @cached_property
    def most_cycles(self) -> float:
        """Where the band ends."""
        uneven = max(min(CYCLES_PER_POINT * self.distinct, MOST_CYCLES), self.distinct)
        nyquist = self.span / self.step / 2 if self.step else np.inf
        return float(min(nyquist, uneven, self.limit))

    @cached_property
    def usual_cycles(self) -> float:
        """Most waves have a point or more to each cycle, so the search looks there first."""
        typical = self.span / np.median(self.gaps) / 2 if len(self.gaps) else 1
        nyquist = self.span / self.rough_step / 2 if self.rough_step else np.inf
        usual = min(max(self.distinct, typical), 20 * self.distinct, nyquist)
        return float(min(usual, self.most_cycles))

    @cached_property
    def _place(self) -> np.ndarray:
        return np.asarray((self.carrier - self.first) / self.span)

    def peaks(
        self, signal: np.ndarray, weights: np.ndarray, cycles: float, count: int = _PEAKS
    ) -> Peaks:
        """Up to so many `cycles`, once a straight line is taken off. The signal, and its weights,
        may have a row for each of several series."""
        if len(self.values) < 3:
            return Peaks(*np.multiply.outer([1 / self.span, 0], np.ones((*signal.shape[:-1], 1))))
        signal, weights = signal[..., self.usable], weights[..., self.usable]
        total = weights.sum(axis=-1, keepdims=True)

        def summed(*factors: np.ndarray) -> np.ndarray:
            return np.asarray(np.einsum(",".join(["...i"] * len(factors)), *factors)[..., None])

        centred = self._place - summed(weights, self._place) / total
        slope = summed(weights, centred, signal) / summed(weights, centred, centred)
        weighted = weights * (signal - summed(weights, signal) / total - slope * centred)
        is_few = len(self.carrier) <= _FEW and cycles > self.usual_cycles
        tops, heights = _tops(*self._spectrum(weighted, cycles), _RERANKED if is_few else 2 * count)
        gains = 2 * heights**2 / total
        if is_few:
            gains = (heights > 0) * self._exact_gains(tops, signal, weights)
        order = np.argsort(-gains, axis=-1, kind="stable")[..., :count]
        tops, gains = (np.take_along_axis(each, order, -1) for each in (tops, gains))
        return Peaks(2 * np.pi * tops / self.span, gains)

    def _exact_gains(
        self, cycles: np.ndarray, signal: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """By least squares, as in the generalised Lomb-Scargle periodogram. Few points make sine,
        cosine and constant far from orthogonal, so the classical one can rank the true wave low."""
        roots = np.sqrt(weights)[..., None, :]
        angles = 2 * np.pi * cycles[..., None] * self._place
        basis, gains = [roots], np.zeros(cycles.shape)
        for part in (np.cos(angles) * roots, np.sin(angles) * roots):
            for earlier in basis:
                part -= earlier * (np.vecdot(part, earlier) / _squares(earlier))[..., None]
            basis.append(part)
            gains += np.vecdot(part, signal[..., None, :] * roots) ** 2 / _squares(part)
        return gains

    def sidelobe(self, weights: np.ndarray) -> float:
        """The largest share of a wave that one of another frequency can explain: the highest
        peak of the spectral window beside its main one."""
        if len(self.values) < 3:
            return 1.0
        weights = weights[self.usable]
        sizes, resolution = self._spectrum(weights / weights.sum(), self.most_cycles)
        return float(sizes[math.ceil(1 / resolution) :].max(initial=0) ** 2)

    def _spectrum(self, weighted: np.ndarray, cycles: float) -> tuple[np.ndarray, float]:
        """The size of the transform up to so many cycles, and the cycles from one to the next."""
        cells = math.ceil(_CELLS * max(cycles, 8))
        on_grid = self.step is not None and self.span / self.step < cells
        cells = round(self.span / self.step) if self.step and on_grid else cells
        length = _fast_length(cells * _OVERSAMPLING + 2)
        # Single precision halves the time, and cannot hold every unit.
        unit = abs(weighted).max(axis=-1, keepdims=True) + 1e-300
        rows, place = (weighted / unit).reshape(-1, len(self.carrier)), self._place * cells
        below = (place + 0.5 * on_grid).astype(np.intp)
        index = (below + (cells + 2) * np.arange(len(rows))[:, None]).ravel()
        above = 0.0 if on_grid else rows * (place - below)
        gridded = np.bincount(index, (rows - above).ravel(), len(rows) * (cells + 2))
        if not on_grid:
            gridded += np.bincount(index + 1, np.ravel(above), len(gridded))
        # NumPy transforms rows side by side only if they come padded, and in single precision only
        # if it has to scale them.
        padded = np.zeros((*weighted.shape[:-1], length), np.float32)
        padded[..., : cells + 2] = gridded.reshape(*weighted.shape[:-1], -1)
        sizes = abs(np.fft.rfft(padded, norm="forward")[..., : int(cycles * length / cells) + 3])
        if not on_grid:
            sizes /= np.sinc(np.arange(sizes.shape[-1], dtype=np.float32) / length) ** 2
        return sizes * (unit * length), cells / length

    def draw(self, peaks: list[np.ndarray], count: int, random: np.random.Generator) -> np.ndarray:
        """Mostly one of the peaks, or what would give rise to them: half of one, as |sin| and sin²
        need, or the gap or the middle between two, as modulation does. Else any usual frequency."""
        source, kind, cycles, jitter, *ranks = random.random((6, count))
        chosen, other = np.empty((2, count))
        for k, found in enumerate(peaks):
            mine = (source * len(peaks)).astype(int) == k
            chosen[mine] = found[(ranks[0][mine] ** 2.5 * len(found)).astype(int)]
            other[mine] = found[(ranks[1][mine] ** 2 * len(found)).astype(int)]
        gap = np.where(chosen == other, chosen, abs(chosen - other))
        derived = [chosen / 2, gap, gap / 2, (chosen + other) / 2]
        chosen = np.select([kind < edge for edge in (0.12, 0.19, 0.23, 0.29)], derived, chosen)
        turn = 2 * np.pi / self.span
        chosen += turn * 4 * (jitter - 0.5) ** 3
        return np.where(kind < 0.75, chosen, turn * 0.1 * (10 * self.usual_cycles) ** cycles)

    def draw_centre(self, peaks: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """For a wave whose frequency swings: it lies amid its side bands, and may be no peak."""
        one, other = _two_of(peaks, count, random)
        return (one + other) / 2

    def draw_swing(self, peaks: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """For the wave that makes it swing: side bands lie whole multiples of that apart."""
        one, other = _two_of(peaks, count, random)
        slow = 2 * np.pi / self.span * 10 ** random.uniform(-0.3, 0.7, count)
        return np.where(one == other, slow, abs(one - other) / random.integers(1, 5, count))


def _two_of(peaks: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    return peaks[(random.random((2, count)) ** 1.7 * len(peaks)).astype(int)]


def _squares(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.vecdot(vectors, vectors) + 1e-12)


def _fast_length(least: int) -> int:
    """A length with small factors. SciPy has this too, but takes long to import."""
    return min(odd << math.ceil(math.log2(max(least / odd, 2))) for odd in (1, 3, 5, 9, 15))


def _tops(sizes: np.ndarray, resolution: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The cycles and heights of the highest local maxima, by a parabola through each and its
    neighbours. Where there are too few, one cycle stands in, with no height."""
    inner = sizes[..., 1:-1]
    maxima = inner * ((inner >= sizes[..., :-2]) & (inner > sizes[..., 2:]))
    wanted = min(count, maxima.shape[-1])
    rows, each = maxima.reshape(-1, maxima.shape[-1]), np.arange(maxima.size // maxima.shape[-1])
    places, found = np.empty((len(rows), wanted), np.intp), np.empty((len(rows), wanted), bool)
    for k in range(wanted):  # quicker than a partition, for so few
        places[:, k] = highest = rows.argmax(axis=1)
        found[:, k], rows[each, highest] = rows[each, highest] > 0, 0
    places, found = (array.reshape(*sizes.shape[:-1], wanted) for array in (places, found))
    before, top, after = (np.take_along_axis(sizes, places + k, -1) for k in range(3))
    shift = (after - before) / np.where(found, 2 * (2 * top - before - after), np.inf)
    heights = np.where(found, top + (after - before) * shift / 4, 0)
    cycles = np.where(found, (places + 1 + shift) * resolution, 1)
    return cycles, heights
