"""Series that descend together.

The shared parameters take damped Gauss-Newton steps on the total. At each trial they are pinned
by equal bounds, and the engine solves every series for its own parameters.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from curvewright.batch.chunk import Chunk
from curvewright.batch.run import Run
from curvewright.batch.shared.blocks import Blocks
from curvewright.criteria.poisson import stand_in
from curvewright.engine.threads import run_all
from curvewright.solve.batch import SCORE, Outcome, Plan, descend, descend_stack, score_stack
from curvewright.solve.levenberg import Field, Stop, Wants

T = TypeVar("T")

_NUMBERS = 2**17  # in a column of a chunk
_WORTH_THREADS = 2**16  # numbers in all
_SCORES = 2**20  # held at once by a chunk
_OWN = Plan(40, 1e-15, Wants.SUMS, damping=1e-6)
_VISIBLE = 1e-11  # a share of the total that its rounding cannot fake
_ROUNDING = 1e-30  # of Σy²
_LEFT_TO_GO = 1e-13  # the square of the share of a standard error
_MOST_DAMPING = 1e10
_MOST_REFITS, _STEADY = 100, 1e-9  # the largest relative change of a weight


class Point(NamedTuple):
    """`table` has a row for each series, whose own parameters are at their best."""

    table: Outcome
    converged: bool = False

    @property
    def theta(self) -> np.ndarray:
        return self.table.theta

    @property
    def total(self) -> float:
        total = float(self.table.sse.sum())
        return total if total == total else math.inf

    @property
    def settled(self) -> np.ndarray:
        return np.asarray(self.table.field(Field.STOP) == Stop.CONVERGED)


class Team:
    """The series with these `numbers`. The run's series must have bounds, if only open ones.
    With a `lift`, counts are fitted by least squares, raised by that share of their mean."""

    def __init__(
        self, run: Run, numbers: np.ndarray, shared: np.ndarray, lift: float | None = 0.0
    ) -> None:
        series, size = run.series, len(run.layout.free)
        self.run, self.numbers, self.shared = run, numbers, shared
        self.own = np.array([j for j in range(size) if j not in shared], int)
        self.is_linear = bool((self.own < run.layout.linear_count).all())
        is_large = len(numbers) * series.longest >= _WORTH_THREADS
        self.threads = run.threads if is_large and not run.form.program.opaque else 1
        portions: Any = series.portions(numbers, _NUMBERS, _NUMBERS) if is_large else [numbers]
        self.places = [np.searchsorted(numbers, portion) for portion in portions]
        self.chunks = [Chunk(series, run.form, portion) for portion in portions]
        for chunk in self.chunks if lift is not None and not run.is_plain else ():
            y, weights = stand_in(chunk.problem)
            y = y + (lift or 0) * y.mean(axis=1, keepdims=True)
            chunk.problem = chunk.problem._replace(y=y, loss="squares")
            chunk.weigh(weights)
        limits: Any = series.choices.limits(run.layout.free, numbers)
        self.bounds = np.broadcast_to(limits, (len(numbers), 2, size))
        self.n = self.gathered(lambda chunk, _: chunk.n + np.zeros(len(chunk.sst), int))
        squares = self.gathered(_squares_of_y)
        self.rounding = _ROUNDING * float(squares[np.isfinite(squares)].sum())

    def gathered(self, work: Callable[[Chunk, np.ndarray], np.ndarray]) -> np.ndarray:
        """`work(chunk, its places)` gives a row for each of the chunk's series."""

        def quietly(k: int) -> np.ndarray:
            with np.errstate(all="ignore"):
                return work(self.chunks[k], self.places[k])

        parts = run_all(quietly, range(len(self.chunks)), self.threads)
        if len(parts) == 1:
            return parts[0]
        whole = np.empty((len(self.numbers), *parts[0].shape[1:]), parts[0].dtype, order="F")
        for places, part in zip(self.places, parts, strict=True):
            whole[places] = part
        return whole

    def _pinned(self, places: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """Bounds that hold the shared parameters as they are in `theta`, which is one point."""
        own = self.chunks[0].bounds
        bounds = np.array(own if own is not None and own.ndim == 2 else self.bounds[places])
        bounds[..., self.shared] = np.clip(theta, *self.bounds[0])[self.shared]
        return bounds

    def solved(self, theta: np.ndarray, plan: Plan = _OWN) -> Point:
        """From a row for each series, of which the first gives the shared values."""

        def work(chunk: Chunk, places: np.ndarray) -> np.ndarray:
            return _descended(chunk, theta[places], self._pinned(places, theta[0]), plan).table

        return Point(Outcome(self.gathered(work), theta.shape[1]))

    def chosen(self, values: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With the shared parameters as in the point `values`, each series' best start among the
        `candidates`, and its score there. A start that the user gave comes first."""
        candidates = candidates[: 1 if self.is_linear else max(_SCORES // len(self.numbers), 16)]
        choices, free = self.run.series.choices, self.run.layout.free

        def work(chunk: Chunk, places: np.ndarray) -> np.ndarray:
            given = choices.starts(free, self.numbers[places])[..., None, :]
            starts = np.where(np.isnan(given), candidates, given)
            starts[..., self.shared] = values[self.shared]
            scores = _scores(chunk, starts, self._pinned(places, values))
            scores[np.isnan(scores)] = np.inf
            each, best = np.arange(len(places)), scores.argmin(axis=1)
            picked = starts[best] if starts.ndim == 2 else starts[each, best]
            return np.column_stack([picked, scores[each, best]])

        found = self.gathered(work)
        return found[:, :-1], found[:, -1]

    def _equations(self, point: Point) -> tuple[Blocks, np.ndarray, np.ndarray]:
        """The blocks, the pull on the shared parameters, and which of those a bound holds."""
        table, theta = point.table, point.theta.T
        low, high = theta <= self.bounds[:, 0].T, theta >= self.bounds[:, 1].T
        blocks = Blocks(table.root.T, self.shared, self.own, low | high)
        gradient = table.errors.T.copy()
        gradient[self.own] *= point.settled  # one that runs off has no minimum to give way to
        pull = blocks.pull(gradient)
        held = np.where(pull < 0, low[self.shared, 0], high[self.shared, 0])
        return blocks, pull, held

    def blocks(self, point: Point) -> Blocks:
        return self._equations(point)[0]

    def visible(self, total: float) -> float:
        """The least fall of the total that is no rounding error."""
        return _VISIBLE * total + math.sqrt(total) * math.sqrt(self.rounding) + self.rounding

    def descend(self, point: Point, steps: int, tolerance: float = 0.0) -> Point:
        """Until a step promises less than `tolerance` times the total, or no less than the last
        did. As in a single fit, a fall too small to see is still taken while it shrinks."""
        damping, earlier, tolerance = 0.0, math.inf, tolerance or _LEFT_TO_GO / self.n.sum()
        for left in range(steps * math.isfinite(point.total), 0, -1):
            (blocks, pull, held), total = self._equations(point), point.total
            step, visible = blocks.step(pull, 0.0, held), self.visible(total)
            promised = float(step @ pull)
            unseen, enough = promised <= visible, promised <= tolerance * total
            if enough or (unseen and (promised >= earlier / 2 or left == 1)):
                return Point(point.table, True)
            earlier, growth = promised, 2.0
            while True:
                if damping and not unseen:
                    step = blocks.step(pull, damping, held)
                trial, foreseen = self._tried(point, blocks, pull, held, step, damping)
                fall = total - trial.total
                if fall > (-visible if unseen else max(1e-4 * foreseen, 0)):
                    break
                growth *= 2
                damping = max(damping, 1e-3) * growth
                if unseen or damping > _MOST_DAMPING:
                    return Point(point.table, promised <= 1e3 * visible)
            damping *= 0.1 if fall > 0.75 * foreseen else 0.7 if fall > 0.25 * foreseen else 3
            point = trial
            self.run.progress.advance(1)
        return Point(point.table)

    def _tried(
        self,
        point: Point,
        blocks: Blocks,
        pull: np.ndarray,
        held: np.ndarray,
        step: np.ndarray,
        damping: float,
    ) -> tuple[Point, float]:
        """The point after a step, and the fall that was foreseen."""
        now, (low, high) = point.theta[0, self.shared], self.bounds[0][:, self.shared]
        if (blocked := np.where(step < 0, now <= low, now >= high) & ~held).any():
            step = blocks.step(pull, damping, held | blocked)
        stayed, after = point.theta.copy(order="K"), np.clip(now + step, low, high)
        stayed[:, self.shared], step = after, after - now
        moved = stayed.copy(order="K")
        moved[:, self.own] += (blocks.moves(step) * point.settled).T
        trial = self.solved(moved)
        strayed = ~(trial.table.sse < math.inf) | (point.settled & ~trial.settled)
        if strayed.any() and len(self.own):
            trial = better_of(trial, self.solved(stayed))
        return trial, float(step @ (2 * pull - blocks.schur @ step))

    def steadied(self, point: Point, steps: int) -> tuple[Point, np.ndarray]:
        """Refit while the weights follow the fit. Also says whose weights have settled."""
        pace, earlier = 1.0, math.inf

        def reweigh(chunk: Chunk, places: np.ndarray) -> np.ndarray:
            problem, old = chunk.problem, chunk.weights
            assert old is not None
            ratio = problem.weighting_at(problem.columns, chunk.values(point.theta[places])) / old
            ratio = ratio if chunk.used is None else np.where(chunk.used, ratio, 1)
            possible: Any = ((ratio > 0) & (ratio < math.inf)).all(axis=1)
            chunk.weigh(old * np.where(possible[:, None], ratio, 1) ** pace)
            return np.where(possible, abs(ratio - 1).max(axis=1), math.nan)

        for _ in range(_MOST_REFITS):
            changes = self.gathered(reweigh)
            point = self.descend(self.solved(point.theta), steps)
            change = np.nan_to_num(changes[point.settled]).max(initial=0)
            if change <= _STEADY or earlier <= change <= 1e3 * _STEADY:
                return point, changes <= 1e3 * _STEADY
            pace, earlier = max(pace / 2, 0.25) if change >= earlier else pace, change
        return Point(point.table), changes <= 1e3 * _STEADY


def better_of(first: Point, second: Point, margin: float = 0.0) -> Point:
    """Series by series, for two points with the same shared values. The second wins if it is no
    more than `margin` above the first."""
    wins = (second.table.sse <= first.table.sse * (1 + margin)) | ~(first.table.sse < math.inf)
    table = np.where(wins, second.table.table.T, first.table.table.T).T
    return Point(Outcome(table, first.table.size))


def _squares_of_y(chunk: Chunk, _: np.ndarray) -> np.ndarray:
    y = chunk.problem.y if chunk.roots is None else chunk.problem.y * chunk.roots
    return np.asarray(np.einsum("ij,ij->i", y, y))


def _each_alone(chunk: Chunk, starts: np.ndarray, bounds: np.ndarray, plan: Plan) -> np.ndarray:
    """By series, start and field."""
    count = len(chunk.sst)
    starts, bounds = (np.broadcast_to(a, (count, *a.shape[-2:])) for a in (starts, bounds))
    return np.array(
        [descend(chunk.alone(k)[0], starts[k], bounds[k], plan).table for k in range(count)]
    )


def _descended(chunk: Chunk, starts: np.ndarray, bounds: np.ndarray, plan: Plan) -> Outcome:
    if chunk.form.program.opaque:
        return Outcome(_each_alone(chunk, starts[:, None], bounds, plan)[:, 0], starts.shape[1])
    return descend_stack(chunk.stack, starts, bounds, plan, many=chunk.form.many)


def _scores(chunk: Chunk, starts: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    if chunk.form.program.opaque:
        return _each_alone(chunk, starts, bounds, SCORE)[..., Field.SSE]
    return score_stack(chunk.stack, starts, bounds, many=chunk.form.many)
