"""The search for a function that cannot be read, so that nothing is known of its parameters.

Each is drawn as if it could be anything that the data suggest: a place, a frequency, a product of
powers of the sizes of x and y, or a number of any size. Those that prove to enter linearly are
solved for. Most of that space is a plateau, so draws are bred for some generations before any
descent, and are ranked by the likeness of their shape to the data as well as by their squares.
Every other descent is in the logarithms of the parameters, where a valley such as a·b = constant
is straight.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from curvewright.engine.budget import Budget
from curvewright.engine.opaque import RoughProgram
from curvewright.engine.points import Points
from curvewright.search.leaders import SAME, Leaders, distinct
from curvewright.search.periodogram import Periodogram
from curvewright.search.task import Task
from curvewright.solve.batch import Plan, descend, no_bounds

_GLANCE = Plan(steps=8, tolerance=1e-4, project=False, damping=1e-2)
_DESCENT = Plan(steps=60, tolerance=1e-7, project=False, damping=1e-4)
_DRAWS_PER_PARAMETER = 40
_GENERATIONS, _PARENTS = 2, 8
_GLANCES, _DESCENTS = 4, 2  # by each ranking; and from the best of those
_MOST_ROUNDS = 14
_MOST_ROWS = 4_000
_HEADROOM, _MOST_RAISES = 4, 7  # of the budget, over the work at the best fit
_MOST_SWAPPED = 8
_DECADES = (6, 14, 30)  # on either side of 1; SI units put molecules and stars far out
_STRAIGHT = 1e-9


class _Scored(NamedTuple):
    """`scores` has two columns: the length of the residuals, and what is left of it if the curve
    may also be scaled and shifted."""

    thetas: np.ndarray
    scores: np.ndarray

    def best(self, count: int) -> np.ndarray:
        """So many by each score."""
        places = [distinct(score.astype(np.float32), count) for score in self.scores.T]
        return np.asarray(self.thetas[np.union1d(*places)])


class BlindRounds(Leaders):
    exact = 1e-22

    def __init__(self, whole: Task, kept: np.ndarray | None = None) -> None:
        program: Any = whole.points.program
        self.program = RoughProgram(program, np.zeros(program.size), Budget())
        super().__init__(whole, whole.thinned(_MOST_ROWS) if program.rowwise else whole, kept)
        self.bounds = no_bounds(self.size) if whole.bounds is None else whole.bounds
        dense = whole.thinned(2**20)
        moving = [name for name in whole.anatomy.predictors if np.ptp(dense.columns[name])]
        along = dense.columns[moving[0]] if moving else np.arange(float(dense.points.count))
        self.spectrum, self.dense = Periodogram(along), dense
        self.peaks = [self.peaks_of(dense.points.y, self.spectrum.usual_cycles)]

    def begin(self, task: Task) -> None:
        super().begin(task)
        self.points, self.roots = task.points, np.sqrt(task.weights)
        axes = [task.columns[name] for name in task.anatomy.predictors]
        self.axes = [x for x in axes if np.ptp(x)] or [np.arange(float(task.points.count))]
        self.interest = np.ones(task.points.count)

    def peaks_of(self, signal: np.ndarray, cycles: float) -> np.ndarray:
        return self.spectrum.peaks(signal, self.dense.weights, cycles).frequencies

    def play(self) -> bool:
        self.linear = self.linear_parameters()
        searched = self.size - len(self.linear)
        count = _DRAWS_PER_PARAMETER * min(searched, 6) or 1
        quiet, confirmed = 0, False
        like_noise = bool(len(self.leaders)) and self.study_leader()
        for _ in range(_MOST_ROUNDS):
            before = self.least
            if len(self.leaders) and searched > 1:
                self.descents(self.scored(self.bred(self.leaders[:2], 2 * count)))
            self.fresh_sse = np.append(self.fresh_sse, self.descents(self.evolved(count)))
            if not len(self.leaders):
                continue
            if not searched or self.least <= self.floor:
                return True
            quiet = 0 if self.least < before * (1 - SAME) else quiet + 1
            like_noise = like_noise if quiet else self.study_leader()
            # Starts also agree on a plateau.
            confirmed = like_noise or (self.agreed and self.least < self.task.sst)
            if quiet >= 1 + 3 * (not confirmed) + 2 * (not like_noise) + searched // 2:
                break
        return confirmed

    def study_leader(self) -> bool:
        """Take in what the best fit leaves unexplained, and say whether it looks like noise."""
        budget = self.program.budget
        self.values(self.leaders[0])
        budget.limit = max(budget.limit, _HEADROOM * budget.spent)
        residuals = self.task.residuals(self.leaders[0])
        self.interest = self.task.interest(residuals)
        if not (like_noise := self.task.looks_like_noise(residuals)):
            left = self.dense.residuals(self.leaders[0])
            self.peaks[1:] = [self.peaks_of(left, self.spectrum.most_cycles)]
        return like_noise

    def evolved(self, count: int) -> _Scored:
        pool = self.scored(self.fresh_draws(count))
        for _ in range(_GENERATIONS * (count > 1)):
            parents = pool.best(_PARENTS)
            children = self.bred(parents, count // 2) if len(parents) else self.fresh_draws(count)
            pool = _Scored(*map(np.concatenate, zip(pool, self.scored(children), strict=True)))
        return pool

    def bred(self, parents: np.ndarray, count: int) -> np.ndarray:
        """Parents with one to three parameters redrawn, taken from another, or rescaled."""
        random, shape = self.random, (count, self.size)
        mother, father = parents[random.integers(len(parents), size=(2, count))]
        luck = random.random(shape)
        luck[:, self.linear] = np.inf
        changed = luck.argsort(axis=1).argsort(axis=1) < random.choice([1, 1, 2, 3], (count, 1))
        scaled = mother * 10 ** (random.standard_normal(shape) * random.choice([0.2, 1], shape))
        kinds = [self.fresh_draws(count)] * 2 + [scaled, np.where(father == mother, scaled, father)]
        children = np.where(changed, np.choose(random.integers(4, size=shape), kinds), mother)
        return np.where(np.isnan(self.kept), np.clip(children, *self.bounds), self.kept)

    def descents(self, pool: _Scored) -> np.ndarray:
        """A few steps from the best of the pool, and more from the best of those. Returns the
        sums of squares that were reached."""
        starts = pool.best(_GLANCES)
        ends = [self.descent(t, _GLANCE, in_logs=k % 2 == 0) for k, t in enumerate(starts)]
        sse = np.array([end[0] for end in ends])
        for k in distinct(sse, _DESCENTS):
            if sse[k] > self.least * (1 + 10 * SAME) or sse[k] < self.least:
                for in_logs in (True, False):
                    ends[k] = min(ends[k], self.descent(ends[k][1], _DESCENT, in_logs), key=_first)
        sse = np.array([end[0] for end in ends])
        self.admit(np.array([end[1] for end in ends]).reshape(-1, self.size), sse)
        return sse

    def descent(
        self, theta: np.ndarray, plan: Plan, in_logs: bool, held: np.ndarray | None = None
    ) -> tuple[float, np.ndarray]:
        signs = np.sign(theta) * in_logs
        signs[self.linear] = 0
        program, task = RoughProgram(self.program, signs, self.program.budget), self.task
        points = Points(
            program, task.columns, task.points.givens, task.points.y, task.points.root_weights
        )
        limits = task.bounds if held is None else task.holding(theta, held)
        bounds = None if limits is None else np.sort(program.inner(limits), axis=0)
        outcome = descend(points, program.inner(theta)[None], bounds, plan)[0]
        if not np.isfinite(outcome.sse):
            return np.inf, theta
        return float(outcome.sse), np.clip(program.outer(outcome.theta), *self.bounds)

    def canonical(
        self, theta: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Parameters that can change places are put in the order of their start. Without one they
        rise, as like terms do; but where others must change in value too, as V does with ka and
        ke, the first is the larger, and the twin is returned as well. The first such pair settles
        whatever moves with it."""
        self.linear, sse, other = self.linear_parameters(), self.task.sse(theta), None
        waiting = [j for j in range(self.size) if j not in self.linear]
        for pair in map(list, combinations(waiting, 2)) if len(waiting) <= _MOST_SWAPPED else ():
            if not {*pair} <= {*waiting}:
                continue
            swapped, held = theta.copy(), np.isin(np.arange(self.size), pair)
            swapped[pair] = theta[pair[::-1]]
            if not np.isfinite(self.scored(swapped[None]).scores[0, 0]):
                continue
            reached, twin = self.descent(swapped, _GLANCE._replace(steps=12), True, held)
            if abs(reached - sse) <= 100 * SAME * sse + self.floor:
                waiting = [j for j in waiting if np.isclose(twin[j], theta[j], rtol=1e-2, atol=0)]
                rescaled = not np.allclose(np.sort(abs(twin)), np.sort(abs(theta)), 1e-2, 0)
                falls = rescaled if np.isnan(start[pair]).any() else start[pair[0]] > start[pair[1]]
                if (theta[pair[0]] > theta[pair[1]]) != falls:
                    theta, twin = twin, theta
                other = twin if rescaled else other
        return theta, other

    def fresh_draws(self, count: int) -> np.ndarray:
        random, shape, y = self.random, (count, self.size), self.points.y
        x = np.array(self.axes)[random.integers(len(self.axes), size=shape), self.rows(shape)]
        spans = random.choice(np.ptp(self.axes, axis=1), shape)
        narrowest = np.where(random.random(shape) < 0.5, -2, -np.log10(self.whole.points.count))
        widths = spans * 10 ** random.uniform(np.minimum(narrowest, -2), 0.3, shape)
        plain = 10 ** (0.5 * random.standard_normal(shape))
        heights = plain * (np.ptp(y) or abs(y).max() or 1.0)
        rates = self.spectrum.draw(self.peaks, count * self.size, random).reshape(shape)
        cycles = rates / (2 * np.pi)
        kinds = [
            x + widths / 100, x + widths * random.uniform(-0.1, 0.1, shape),
            widths, 1 / widths, plain, plain, np.where(plain < 1, random.choice(y, shape), heights),
            widths ** random.choice([-1, -1, 1], shape) * heights ** random.choice([-1, 1], shape),
            *(10 ** random.uniform(-reach, reach, shape) for reach in _DECADES),
            np.choose(random.integers(3, size=shape), [rates, cycles, 1 / cycles]),
        ]  # fmt: skip
        draws = np.choose(random.integers(len(kinds), size=shape), kinds)
        draws *= np.where(random.random(shape) < 0.1, -1, 1)
        lower, upper = self.bounds
        inside = np.where(np.isfinite(lower), lower + abs(draws), upper - abs(draws))
        between = lower + (upper - lower) * random.random(shape)
        inside = np.where(np.isfinite(between), between, inside)
        draws = np.where((lower <= draws) & (draws <= upper), draws, inside)
        return np.where(np.isnan(self.kept), draws, self.kept)

    def rows(self, shape: tuple[int, int]) -> np.ndarray:
        """For places, drawn by their interest. Half the draws take all theirs from one row."""
        rows = self.random.choice(len(self.interest), shape, p=self.interest / self.interest.sum())
        return np.where(self.random.random((shape[0], 1)) < 0.5, rows[:, :1], rows)

    def values(self, theta: np.ndarray) -> np.ndarray:
        return self.program.values(self.points, theta) * self.roots

    def moved(self, theta: np.ndarray, which: list[int], share: float) -> np.ndarray:
        theta = theta.copy()
        theta[which] += share * (abs(theta[which]) + 1)
        return self.values(theta)

    def defined_draws(self, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Those of so many at which the function is finite, with its values. The budget is raised
        if none comes to its end."""
        budget = self.program.budget
        for _ in range(_MOST_RAISES):
            before = budget.overruns
            samples = [(theta, self.values(theta)) for theta in self.fresh_draws(count)]
            samples = [(theta, base) for theta, base in samples if np.isfinite(base).all()]
            if samples or budget.overruns == before:
                break
            budget.limit *= _HEADROOM
        return samples

    def drawn_points(self, count: int) -> np.ndarray:
        """Others call the function at these with no budget."""
        found = [theta for theta, _ in self.defined_draws(count)]
        return np.array(found).reshape(-1, self.size)

    def linear_parameters(self) -> list[int]:
        """Those in which the function is straight, all at once, at each of many draws."""
        samples = self.defined_draws(60)
        linear: list[int] = []
        for j in range(self.size):
            felt = False
            for theta, base in samples:
                near, far = (self.moved(theta, [*linear, j], share) for share in (1, 2))
                if abs(far - 2 * near + base).max() > _STRAIGHT * abs(far).max() + 1e-300:
                    break
                felt |= bool(np.isfinite(far).all())
            else:
                linear += [j] * bool(felt and np.isnan(self.kept[j]))
        return linear

    def scored(self, draws: np.ndarray) -> _Scored:
        """With the linear parameters solved for, in place."""
        y = self.points.y * self.roots
        reach, level = abs(y).max() or 1.0, self.roots / np.linalg.norm(self.roots)
        wanted = y / reach - level * (level @ y / reach)
        scores = np.full((len(draws), 2), np.inf)
        for theta, score in zip(draws, scores, strict=True):
            curve = self.projected(theta, y, reach) / reach
            shape = curve - level * (level @ curve)
            score[0], size = np.linalg.norm(y / reach - curve), np.linalg.norm(shape)
            if size > _STRAIGHT * np.linalg.norm(curve) and shape @ wanted > 0:
                score[1] = np.linalg.norm(wanted - shape / size * (shape @ wanted / size))
        return _Scored(draws, scores)

    def projected(self, theta: np.ndarray, y: np.ndarray, reach: float) -> np.ndarray:
        linear = self.linear
        theta[linear] = np.clip(0.0, *self.bounds[:, linear])
        base = self.values(theta)
        if not (linear and np.isfinite(base).all()):
            return base
        slopes = np.array([self.moved(theta, [j], reach) - base for j in linear])
        sizes = abs(slopes).max(axis=1) + 1e-300
        if not np.isfinite(sizes).all():
            return base
        step = np.linalg.lstsq(slopes.T / sizes, y - base, rcond=1e-10)[0] / sizes
        solved = theta[linear] + step * reach * (abs(theta[linear]) + 1)
        theta[linear] = np.clip(solved, *self.bounds[:, linear])
        return self.values(theta)


def _first(end: tuple[float, np.ndarray]) -> float:
    return end[0]
