"""Of the parameter sets that draw one curve, the plain one, or the one nearest to a start.

Changes are proposed from the formula's anatomy: signs, whole turns of a phase, aliases of a
frequency, the order of like terms, the sides of a difference. None is assumed to be harmless. It is
taken only if, with the linear parameters solved for again, it leaves the sum of squares as it was.
"""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import combinations

import numpy as np

from curvewright.engine.points import LONG
from curvewright.formula.algebra import solve_for, terms
from curvewright.formula.derivatives import derivative
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import ZERO, Node, number
from curvewright.search.anatomy import Anatomy, Wave
from curvewright.search.exchange import (
    changed,
    differences_of,
    exchanges_of,
    log_distance,
    negativity,
    sign_changes_of,
)
from curvewright.search.periodogram import Periodogram
from curvewright.search.task import Task
from curvewright.solve.batch import Plan

_PROJECT = Plan(steps=0, tolerance=0.0)
_REFIT = Plan(steps=40, tolerance=1e-12)
_SAME = 1e-7
_ROUNDING = 1e-22  # of Σy²
_EPSILON = np.finfo(float).eps
_NEARER = 1e-6
_CLOSE = 0.4  # within this share of its start, a parameter has no nearer twin

Like = tuple[tuple[int, ...], ...]


def is_near(task: Task, theta: list[float], start: list[float]) -> bool:
    """A quick test that spares most fits from a start any further work."""
    anatomy = task.anatomy
    phases = [anatomy.index[wave.phase] for wave in anatomy.waves if wave.phase]
    for j in anatomy.index.values():
        moved = abs(theta[j] - start[j])
        symmetric = j in phases or (j not in anatomy.positions and anatomy.waves)
        if moved > _CLOSE * abs(start[j]) if symmetric else theta[j] * start[j] < 0:
            return False
    return all(_ranking(like, theta) == _ranking(like, start) for like in anatomy.like_terms)


def plainest(task: Task, theta: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """`start` is NaN where it has no value."""
    with np.errstate(all="ignore"):
        return _Tidier(task, theta, np.full(len(theta), np.nan) if start is None else start).run()


def exchanged_twin(task: Task, theta: np.ndarray) -> np.ndarray | None:
    """Other values that draw the same curve, with no more negative signs than these."""
    with np.errstate(all="ignore"):
        tidier = _Tidier(task, theta, np.full(len(theta), np.nan))
        for twin in tidier.exchanged():
            is_other = not np.allclose(twin, theta, rtol=1e-4, atol=0)
            if is_other and tidier.oddness(twin) <= tidier.oddness(theta):
                return np.asarray(twin)
    return None


def lower_aliases(task: Task, theta: np.ndarray) -> list[np.ndarray]:
    """Starts near `theta` whose waves are slow enough for the grid, with the phases kept or
    matched. Their curves may differ from its own."""
    tidier = _Tidier(task, theta, np.full(len(theta), np.nan))
    kept = matched = theta
    for wave in task.anatomy.oscillations:
        kept = tidier.folded(wave._replace(phase=None), kept)
        matched = tidier.folded(wave, matched)
    images = [
        image
        for pair in combinations(task.anatomy.oscillations, 2)
        for image in tidier.mirrored(pair, matched)
    ]
    return [start for start in (kept, matched, *images) if start is not theta]


def sign_weights(anatomy: Anatomy, size: int) -> np.ndarray:
    """How much the sign of each parameter matters: a width's more than a height's."""
    weights = np.ones(size)
    weights[list(anatomy.index.values())] = 3
    weights[[anatomy.index[wave.phase] for wave in anatomy.waves if wave.phase]] = 0
    return weights


def sign_sets(anatomy: Anatomy) -> list[tuple[int, ...]]:
    """Parameters whose signs might be turned together."""
    families = [g for g in (*anatomy.groups, tuple(anatomy.index.values())) if len(g) <= 6]
    sets = (s for g in families for k in (1, 2, 3, len(g)) for s in combinations(g, k))
    return list(dict.fromkeys(sets))


def _ranking(like: Like, theta: list[float] | np.ndarray) -> list[int]:
    return sorted(range(len(like)), key=lambda term: theta[like[term][0]])


class _Tidier:
    def __init__(self, task: Task, theta: np.ndarray, start: np.ndarray) -> None:
        self.task, self.anatomy, self.theta, self.start = task, task.anatomy, theta, start
        # Twins draw the same curve, so a part of very long data tells them as well as all.
        self.judge = task.thinned(LONG // 2) if task.points.count > 4 * LONG else task
        self.wanted_sign = np.where(start < 0, -1, 1)
        self.weight = sign_weights(self.anatomy, len(theta))

    def run(self) -> np.ndarray:
        for wave in self.anatomy.oscillations:
            if (alias := self.folded(wave, self.theta)) is not self.theta:
                self.adopt(self.half_turns(wave, alias) or [alias], always=True)
        for count in (1, 2):
            for waves in combinations(self.anatomy.waves, count):
                self.adopt(self.mirrored(waves, self.theta), always=True)
        self.put_in_order()
        self.turn_signs()
        self.put_in_order()
        self.turn_differences()
        for wave in self.anatomy.waves:
            self.adopt(self.half_turns(wave, self.theta), always=True)
        return self.theta

    def oddness(self, thetas: np.ndarray) -> np.ndarray:
        return np.asarray((thetas * self.wanted_sign < 0) @ self.weight)

    def adopt(self, proposals: list[np.ndarray], *, always: bool) -> bool:
        """Take the least odd proposal that draws the same curve: `always`, or if it is less odd."""
        same = self.twins(proposals)
        if not len(same):
            return False
        best = same[np.argmin(self.oddness(same))]
        if always or self.oddness(best) < self.oddness(self.theta):
            self.theta = best.copy()
            return True
        return False

    def twins(self, proposals: list[np.ndarray]) -> np.ndarray:
        """The proposals that draw the same curve, with their linear parameters solved for."""
        if not proposals:
            return np.empty((0, len(self.theta)))
        points = np.array([self.theta, *map(self.within_bounds, proposals)])
        outcome = self.judge.descend(points, _PROJECT)
        own, length = outcome.sse[0], self.task.points.y_length()
        # An angle of many turns is itself rounded, and a twin's is rounded differently.
        angles = [abs(self.at_first_row(w.argument, self.theta)) for w in self.anatomy.waves]
        blur = _EPSILON * np.nan_to_num(max(angles, default=0)) * length
        slack = _SAME * own + _ROUNDING * length**2 + blur * (np.sqrt(own) + blur)
        return outcome.theta[1:][abs(outcome.sse[1:] - own) <= slack]

    def within_bounds(self, theta: np.ndarray) -> np.ndarray:
        """`theta`, with each phase moved by the fewest whole turns that its bounds ask for."""
        if self.task.bounds is None:
            return theta
        theta = theta.copy()
        for wave in self.anatomy.waves:
            if wave.phase and (turn := self.turn(wave, theta)):
                j = self.anatomy.index[wave.phase]
                gap = np.clip(theta[j], *self.task.bounds[:, j]) - theta[j]
                theta[j] += np.sign(gap) * np.ceil(abs(gap) / turn) * turn
        return theta

    def turn_signs(self) -> None:
        sets = sign_sets(self.anatomy)
        for _ in self.anatomy.index:
            odd = (self.theta * self.wanted_sign < 0) & (self.weight > 0)
            proposals = [self.with_signs_turned(s) for s in sets if odd[list(s)].any()]
            if not self.adopt(proposals, always=False):
                return

    def turn_differences(self) -> None:
        """Make them positive, unless a start is nearer to the other twin."""
        if not differences_of(self.anatomy):
            return
        if not np.isnan(self.start).all():
            twins = np.array([self.theta, *self.exchanged()])
            self.theta = twins[log_distance(twins, self.start).argmin()]
        elif self.negativity(self.theta):
            turned = self.twins([*map(self.with_signs_turned, sign_changes_of(self.anatomy))])
            self.theta = min([self.theta, *self.exchanged(), *turned], key=self.negativity)

    def negativity(self, theta: np.ndarray) -> float:
        return float(negativity(self.anatomy, theta, self.judge.named(theta)))

    def exchanged(self) -> np.ndarray:
        """The twins in which the sides of some difference have changed places."""
        theta, known = self.theta, self.judge.named(self.theta)
        if not (changes := exchanges_of(self.anatomy)):
            return np.empty((0, len(theta)))
        starts = np.array([changed(self.anatomy, theta, known, change) for change in changes])
        held = np.array([[j in change for j in range(len(theta))] for change in changes])
        return self.twins(
            [*self.judge.descend(starts, _REFIT, self.judge.holding(starts, held)).theta]
        )

    def with_signs_turned(self, which: Iterable[int]) -> np.ndarray:
        proposal = self.theta.copy()
        proposal[list(which)] *= -1
        return proposal

    def put_in_order(self) -> None:
        for like in self.anatomy.like_terms:
            started = not np.isnan(self.start[[term[0] for term in like]]).any()
            places = _ranking(like, self.start) if started else range(len(like))
            self.adopt(self.arranged(like, places), always=True)
            if not started and not np.isnan(self.start).all():
                self.approach_start(like)

    def arranged(self, like: Like, places: Iterable[int]) -> list[np.ndarray]:
        """The terms, from the lowest up, put in these places; nothing if they are there."""
        proposal = self.theta.copy()
        for place, term in zip(places, _ranking(like, self.theta), strict=True):
            proposal[list(like[place])] = self.theta[list(like[term])]
        return [proposal] if (proposal != self.theta).any() else []

    def approach_start(self, like: Like) -> None:
        """Swap terms while that brings them nearer to a partial start; then order the rest."""
        for _ in range(len(like) ** 2):
            swaps = []
            for one, other in combinations(like, 2):
                swaps.append(self.theta.copy())
                swaps[-1][[*one, *other]] = self.theta[[*other, *one]]
            nearest = min(self.twins(swaps), key=self.distance, default=self.theta)
            if not self.distance(nearest) < self.distance(self.theta) * (1 - _NEARER):
                break
            self.theta = nearest.copy()
        rest = tuple(term for term in like if np.isnan(self.start[list(term)]).all())
        for twin in self.twins(self.arranged(rest, range(len(rest)))):
            if self.distance(twin) <= self.distance(self.theta) * (1 + _NEARER):
                self.theta = twin.copy()

    def distance(self, theta: np.ndarray) -> float:
        """From the start. Signs are turned later, so only those of positions and heights count."""
        gaps = theta - self.start
        sized = [j for j in self.anatomy.index.values() if j not in self.anatomy.positions]
        gaps[sized] = (abs(theta) - abs(self.start))[sized]
        return float(np.nansum((gaps / np.where(self.start == 0, 1, self.start)) ** 2))

    def at_first_row(self, node: Node, theta: np.ndarray) -> float:
        first = {name: column[0] for name, column in self.task.columns.items()}
        return float(evaluate(node, self.task.named(theta) | first))

    def solved(self, theta: np.ndarray, node: Node, name: str, value: float) -> np.ndarray:
        """`theta`, with `name` changed so that `node` has this value, where algebra can do that."""
        changed = theta.copy()
        solution = solve_for(node, name, number(value)) if math.isfinite(value) else None
        if solution is not None:
            changed[self.anatomy.index[name]] = self.at_first_row(solution, theta)
        return changed

    def pace(self, wave: Wave) -> tuple[Node, float] | None:
        """The wave's steady frequency along a grid, and the frequency of one turn a step."""
        if wave.frequency is None or len(self.anatomy.predictors) != 1:
            return None
        [name] = self.anatomy.predictors
        own = [t * sign for t, sign in terms(wave.argument) if wave.frequency in t.names]
        slope = derivative(sum(own, ZERO), name)
        if self.step is None or self.anatomy.varies(slope) or wave.frequency not in slope.names:
            return None
        return slope, 2 * math.pi / self.step

    @cached_property
    def step(self) -> float | None:
        along = self.task.columns[self.anatomy.predictors[0]]
        return Periodogram(along).rough_step

    def retuned(
        self, wave: Wave, theta: np.ndarray, slope: Node, frequency: float, sign: float
    ) -> np.ndarray:
        """The wave at another frequency, with its angle in the first row multiplied by `sign`."""
        assert wave.frequency
        proposal = self.solved(theta, slope, wave.frequency, frequency)
        if wave.phase is None:
            return proposal
        angle = sign * self.at_first_row(wave.argument, theta)
        return self.solved(proposal, wave.argument, wave.phase, angle)

    def folded(self, wave: Wave, theta: np.ndarray) -> np.ndarray:
        """On a grid, frequencies that differ by whole turns a step pass through the same points.
        This gives the lowest, or the nearest to the start; or else `theta` itself."""
        if (pace := self.pace(wave)) is None:
            return theta
        slope, turn = pace
        frequency = self.at_first_row(slope, theta)
        if not math.isfinite(frequency):
            return theta
        aim = np.nan_to_num(self.at_first_row(slope, self.start))
        _, sign, alias = min(
            (abs(offset := math.remainder(sign * frequency - aim, turn)), -sign, aim + offset)
            for sign in (1, -1)
        )
        if abs(abs(alias) - abs(frequency)) < 1e-9 * turn:
            return theta
        return self.retuned(wave, theta, slope, alias, -sign)

    def mirrored(self, waves: tuple[Wave, ...], theta: np.ndarray) -> list[np.ndarray]:
        """Half a turn a step turns every other sign, which a square or a product of waves hides.
        These are the waves taken from that frequency, if they have no start and become slower."""
        proposal, gain = theta, 0.0
        for wave in waves:
            pace = self.pace(wave)
            if pace is None or not math.isnan(self.at_first_row(pace[0], self.start)):
                return []
            slope, turn = pace
            frequency = self.at_first_row(slope, theta)
            image = math.copysign(turn / 2, frequency) - frequency
            proposal = self.retuned(wave, proposal, slope, image, -1)
            gain += abs(frequency) - abs(image)
        return [proposal] if gain > 0 else []

    def turn(self, wave: Wave, theta: np.ndarray) -> float | None:
        """The change in the phase that makes one whole turn."""
        assert wave.phase
        rate = abs(self.at_first_row(derivative(wave.argument, wave.phase), theta))
        usable = 0 < rate < math.inf and math.isfinite(theta[self.anatomy.index[wave.phase]])
        return 2 * math.pi / rate if usable else None

    def half_turns(self, wave: Wave, theta: np.ndarray) -> list[np.ndarray]:
        """The phase brought within half a turn of its start or of 0; and its opposite, likewise."""
        if wave.phase is None or (turn := self.turn(wave, theta)) is None:
            return []
        j = self.anatomy.index[wave.phase]
        aim = np.nan_to_num(self.start[j])
        offsets = [math.remainder(theta[j] + shift - aim, turn) for shift in (0, turn / 2)]
        proposals = [theta.copy(), theta.copy()]
        for proposal, offset in zip(proposals, sorted(offsets, key=abs), strict=True):
            proposal[j] = aim + offset
        return proposals
