"""The search of a formula, as rounds of batches on the engine.

A round draws many points: some wholly new, and some that keep a leader's values and redraw one
of its terms, where the leader's residuals suggest. It scores them with the linear parameters
solved for, and descends from the best of each kind. Rounds end when they stop finding anything
better: soon if new starts keep reaching the leader and its residuals look like noise.
"""

from collections.abc import Iterator

import numpy as np

from curvewright.search.anchors import Ranks
from curvewright.search.draws import Draws
from curvewright.search.leaders import LEADERS, SAME, Leaders, distinct
from curvewright.search.plain import lower_aliases
from curvewright.search.sample import shortened
from curvewright.search.task import Task
from curvewright.search.waves import next_fringes
from curvewright.solve.batch import SCORE, Plan

_FIRST_DESCENT = Plan(steps=25, tolerance=1e-6, damping=1e-2)
_SECOND_DESCENT = Plan(steps=300, tolerance=1e-10, damping=1e-6)
_MOST_REDRAWN_GROUPS = 12
_DRAWS_PER_GROUP = 32
_MOST_EXCHANGES = 6


class Rounds(Leaders):
    exact = 1e-26

    def __init__(self, whole: Task, kept: np.ndarray | None = None) -> None:
        super().__init__(whole, shortened(whole), kept)
        self.anatomy, self.searched = whole.anatomy, len(whole.anatomy.index)

    def begin(self, task: Task) -> None:
        super().begin(task)
        self.ranks, self.residuals = Ranks(task), task.points.y - np.median(task.points.y)

    def play(self) -> bool:
        quiet, agreed = 0, False
        like_noise = bool(len(self.leaders)) and self.study_leader()
        for _ in range(12 + 3 * min(self.searched, 12)):
            before = self.least
            self.play_round()
            if not len(self.merits):
                continue
            improved = self.least < before * (1 - SAME)
            quiet = 0 if improved else quiet + 1
            if improved:
                like_noise = self.study_leader()
            agreed = self.agreed
            if self.least <= self.floor or quiet >= self.patience(
                agreed, like_noise or self.task.is_denoised
            ):
                return agreed or like_noise or not quiet
        return agreed and like_noise

    def patience(self, agreed: bool, like_noise: bool) -> int:
        """How many rounds in a row may bring nothing better."""
        base = 1 + min(self.searched, 9) // 3
        return base * (1 if agreed else 2) * (1 if like_noise else 2) + (not like_noise)

    def draw(self, kept: np.ndarray) -> np.ndarray:
        rates, interest = (
            self.waves.draw(len(kept), self.random),
            self.task.interest(self.residuals),
        )
        return Draws(self.ranks, kept.T, interest, rates, self.random).all()

    def fresh(self, count: int) -> np.ndarray:
        return np.tile(self.kept, (count, 1))

    def drawn_points(self, count: int) -> np.ndarray:
        return self.draw(self.fresh(count))

    def play_round(self) -> None:
        fresh_count = 64 * min(1 + self.searched, 6)
        groups = self.choose_groups()
        parents = self.leaders[self.choose_parents(len(groups))]
        variants = np.repeat(parents, _DRAWS_PER_GROUP, axis=0).reshape(
            -1, _DRAWS_PER_GROUP, self.size
        )
        for block, group in zip(variants, groups, strict=True):
            block[:, group] = np.nan
        draws = self.draw(np.vstack([self.fresh(fresh_count), *variants]))
        # Some variants go only part of the way from their parent, to reach an optimum next door.
        redrawn = draws[fresh_count:].reshape(variants.shape)
        partly = redrawn[1::3]
        reach = 10 ** self.random.uniform(-2.5, -0.2, (*partly.shape[:2], 1))
        partly += (parents[1::3, None] - partly) * (1 - reach)
        draws[fresh_count:] = redrawn.reshape(-1, self.size)

        scored = self.task.descend(draws, SCORE)
        ranked = np.argsort(scored.sse[:fresh_count])
        ranked = ranked[np.isfinite(scored.sse[ranked])]
        wanted = 4 + 2 * min(self.searched, 5)
        varied = ranked[wanted : len(ranked) * 2 // 3]
        chosen = np.concatenate([ranked[:wanted], varied[:: max(1, len(varied) // wanted)]])
        by_group = np.argsort(scored.sse[fresh_count:].reshape(variants.shape[:2]), axis=1)[
            :, [0, 1, 8]
        ]
        offsets = fresh_count + _DRAWS_PER_GROUP * np.arange(len(groups))[:, None]
        starts = scored.theta[np.concatenate([chosen, (by_group + offsets).ravel()])]
        if len(self.leaders):
            fringes = next_fringes(self.task, self.leaders[0])
            starts = np.vstack([starts, *self.exchanged(), *fringes])

        first = self.task.descend(starts, _FIRST_DESCENT)
        hopeful = distinct(first.sse, 2 * LEADERS)
        second = self.task.descend(first.theta[hopeful], _SECOND_DESCENT)
        first.sse[hopeful] = second.sse
        self.fresh_sse = np.append(self.fresh_sse, first.sse[: len(chosen)])
        self.admit(second.theta, second.sse)
        if self.spacing.watched:
            fast = second.theta[self.spacing.speeds(second.theta).usual > 1][:LEADERS]
            if slower := [alias for theta in fast for alias in lower_aliases(self.whole, theta)]:
                reached = self.task.descend(np.array(slower), _SECOND_DESCENT)
                self.admit(reached.theta, reached.sse)

    def exchanged(self) -> Iterator[np.ndarray]:
        """The leader, with two of its terms in each other's place."""
        pairs = self.anatomy.exchanges
        for k in self.random.permutation(len(pairs))[:_MOST_EXCHANGES]:
            (one, other), theta = pairs[k], self.leaders[0].copy()
            theta[one + other] = theta[other + one]
            yield theta

    def choose_groups(self) -> list[list[int]]:
        """Sets of parameters to redraw: a term or a single one, and sometimes two of those."""
        if not len(self.leaders) or not self.searched:
            return []
        groups = [*self.anatomy.groups, tuple(self.anatomy.index.values())]
        wanted = min(_MOST_REDRAWN_GROUPS, 3 * len(groups))
        sizes = np.array([min(len(group), 3) for group in groups], float)
        picks = self.random.choice(len(groups), (wanted, 2), p=sizes / sizes.sum())
        paired = self.random.random(wanted) < 0.3
        return [
            [*groups[a], *(groups[b] * int(two))] for (a, b), two in zip(picks, paired, strict=True)
        ]

    def choose_parents(self, count: int) -> np.ndarray:
        return (self.random.random(count) ** 3 * len(self.leaders)).astype(int)

    def study_leader(self) -> bool:
        """Take in what the best fit leaves unexplained, and say whether it looks like noise."""
        self.residuals = self.task.residuals(self.leaders[0])
        self.waves.study(self.leaders[0])
        return self.task.looks_like_noise(self.residuals)
