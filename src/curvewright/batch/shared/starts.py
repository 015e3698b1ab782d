"""Values for the shared parameters, found on a sample of the series.

Candidates come from series fitted alone and from all of the sample fitted as one curve. Each is
scored by the total that is left once every series has taken the best candidate for its own
parameters. If descents from the leaders do not agree, drawn points join in, on a larger sample.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np

from curvewright.batch.run import Run, spread_over
from curvewright.batch.series import OWNER
from curvewright.batch.shared.team import Point, Team
from curvewright.criteria.poisson import stand_in
from curvewright.errors import InputError
from curvewright.problem.pose import assemble
from curvewright.problem.problem import Problem
from curvewright.problem.solving import solve_weighted, task_for
from curvewright.search.exchange import negativity
from curvewright.search.multistart import drawn_points
from curvewright.search.plain import plainest
from curvewright.search.spacing import Spacing
from curvewright.search.task import Task
from curvewright.solve.batch import SCORE

# For each round: series in the sample, series fitted alone, draws for each of those, descents.
_ROUNDS = ((32, 1, 0, 2), (32, 4, 0, 4), (128, 12, 12, 12))
_STEPS, _TOLERANCE = 40, 1e-8
_FEW = 32  # series, which are worth more than the first round
_SHARP = 0.25  # the largest relative error at which one series alone decides
_SAME = 1e-6
_ALIKE = 3  # standard errors, within which a series alone confirms the shared values


class Scouting:
    """`pool` holds whole points from which a series may take its own parameters, and
    `variances` are those that the single fits left."""

    def __init__(self, run: Run, numbers: np.ndarray, shared: np.ndarray) -> None:
        self.run, self.numbers, self.shared = run, numbers, shared
        self.pool = np.empty((0, len(run.layout.free)))
        self.tasks: list[Task] = []
        self.variances: list[float] = []
        self.verdicts: list[tuple[np.ndarray, np.ndarray]] = []

    def best(self) -> np.ndarray | None:
        """Candidates for every series, the first of which holds the shared values. None if the
        model was finite nowhere."""
        found = None
        for size, seeds, draws, descents in _ROUNDS[len(self.numbers) <= _FEW :]:
            team = Team(self.run, spread_over(self.numbers, size), self.shared)
            candidates = np.vstack([self.pool[: found is not None], *self._candidates(team, seeds)])
            drawn = [t.descend(drawn_points(t, draws), SCORE).theta for t in self.tasks if draws]
            candidates = np.vstack([candidates, *drawn])
            self.pool = np.vstack([self.pool, candidates])
            reached = sorted(self._descents(team, candidates, descents), key=lambda r: r[1].total)
            if not reached:
                continue
            team, found = min(
                (r for r in reached if _is_as_low(*r, reached[0][1])),
                key=lambda r: not r[1].converged,
            )
            found = self._plain(team, found)
            self.pool = np.vstack([found.theta[:32], self.pool])
            agreed = sum(_is_as_low(*each, found) for each in reached) == len(reached) > 1
            if found.converged and self._is_confirmed(found, agreed):
                break
        return None if found is None else self.pool

    def _is_confirmed(self, point: Point, agreed: bool) -> bool:
        """By a series that was searched alone. A vague one will do only if descents `agreed`."""
        values = point.theta[0, self.shared]
        return any(
            (abs(own - values) <= _ALIKE * error).all()
            and (agreed or (error < _SHARP * abs(own)).all())
            for own, error in self.verdicts
        )

    def _problems(self, team: Team, seeds: int) -> Iterator[Problem]:
        series, sst = self.run.series, team.gathered(lambda chunk, _: chunk.sst)
        able = team.n > len(self.run.layout.free)
        strong = able & (sst >= np.median(sst[able])) if able.sum() > 2 * seeds else able
        if seeds > 1 and not series.specified.model.opaque:  # which may not bear them joined
            with suppress(InputError):
                selection = series.together(team.numbers)
                del selection.columns[OWNER]
                yield assemble(series.specified, selection)
        for number in spread_over(team.numbers[strong], seeds).tolist():
            with suppress(InputError):
                yield series.problem(number)

    def _candidates(self, team: Team, seeds: int) -> Iterator[np.ndarray]:
        """A single fit puts like terms in order, but any of them may be the shared one."""
        self.tasks = []
        for problem in self._problems(team, seeds):
            weights = problem.first_weights()
            if problem.loss == "poisson":
                y, weights = stand_in(problem)
                problem = problem.as_squares._replace(y=y)
            self.tasks.append(task := task_for(problem, weights))
            with suppress(InputError):
                solution = solve_weighted(problem, weights)
                yield solution.theta
                noise = math.sqrt(solution.sse / max(problem.n - solution.rank, 1))
                if solution.converged and not solution.notes:
                    errors = noise * np.linalg.norm(solution.root, axis=1)
                    self.variances.append(noise**2)
                    errors += _SAME * abs(solution.theta)
                    self.verdicts.append((solution.theta[self.shared], errors[self.shared]))
                for like in task.anatomy.like_terms:
                    for one, other in combinations(like, 2):
                        swapped = solution.theta.copy()
                        swapped[[*one, *other]] = swapped[[*other, *one]]
                        yield task.descend(swapped[None], SCORE).theta[0]

    def _descents(
        self, team: Team, candidates: np.ndarray, count: int
    ) -> Iterator[tuple[Team, Point]]:
        """From the candidates that leave the fewest series undefined, and then the least total."""
        scored: list[tuple[int, float, int, np.ndarray, np.ndarray]] = []
        for values in candidates[np.isfinite(candidates).all(axis=1)]:
            theta, scores = team.chosen(values, np.vstack([values, self.pool[:47]]))
            defined = np.isfinite(scores)
            scored.append((-defined.sum(), scores[defined].sum(), len(scored), theta, defined))
        scored.sort()
        for fewest, _, _, theta, defined in scored[:count]:
            if fewest == scored[0][0] < 0:
                own = team if defined.all() else Team(self.run, team.numbers[defined], self.shared)
                point = own.descend(own.solved(theta[defined]), _STEPS, _TOLERANCE)
                if math.isfinite(point.total) and not self._is_aliased(point):
                    yield own, point

    def _is_aliased(self, point: Point) -> bool:
        task = next(iter(self.tasks), None)
        if not task or not task.anatomy.oscillations or self.run.series.choices.start:
            return False
        return bool(np.median(Spacing(task).speeds(point.theta).limit) > 1)

    def _plain(self, team: Team, point: Point) -> Point:
        """The plain form of every series, if that leaves the total as it was. Where a shared term
        cannot change places with a series' own, the order stays and only signs are turned."""
        run, shared = self.run, self.shared
        if is_plain(team, point):
            return point
        given = run.series.choices.starts(run.layout.free, team.numbers[:1]).reshape(-1)

        def plain(k: int, start: np.ndarray) -> np.ndarray:
            with suppress(InputError):
                return plainest(run.task(int(team.numbers[k])), point.theta[k], start)
            return np.asarray(point.theta[k])

        leader = int(team.gathered(lambda chunk, _: chunk.sst).argmax())
        old = point.theta[leader]
        curved = shared >= run.layout.linear_count
        for start in (given, np.where(np.isnan(given), abs(old), given)):
            new = plain(leader, start)
            if (np.where(curved, (new == old)[shared], (new * old >= 0)[shared])).all():
                break
            theta = np.array([plain(k, start) for k in range(len(team.numbers))])
            theta[:, shared] = new[shared]
            twin = team.descend(team.solved(theta), _STEPS, _TOLERANCE)
            if _is_as_low(team, twin, point) and twin.converged >= point.converged:
                return twin
        return point


def is_plain(team: Team, point: Point) -> bool:
    """Whether there is plainly no plainer form."""
    run = team.run
    anatomy = run.anatomy
    theta, given = point.theta[:, run.layout.linear_count :], run.series.choices.start
    ordered = all(
        (np.diff(point.theta[:, [term[0] for term in like]]) > 0).all()
        for like in anatomy.like_terms
    )
    upright = not negativity(anatomy, point.theta, run.known(team.numbers)).any()
    return bool(ordered and upright and not anatomy.waves and not given and (theta > 0).all())


def _is_as_low(team: Team, one: Point, other: Point) -> bool:
    return one.total <= other.total * (1 + _SAME) + 1e6 * team.rounding
