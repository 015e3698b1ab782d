"""Starts for a batch. A full search costs as much as thousands of descents, so few series get one.

1. A pilot sample is solved with much effort. Its optima become the candidates.
2. Every other series gets the cheapest first try that brought the pilot to its optima.
3. Every series' residuals are scanned. Dearer remedies go down the list of suspects in waves, each
   for as long as it still finds better fits.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from curvewright.batch.aiming import Aiming
from curvewright.batch.choices import Which, count_of, numbers_of
from curvewright.batch.chunk import Chunk
from curvewright.batch.ledger import Results, Status
from curvewright.batch.residuals import Residuals
from curvewright.batch.run import Run, spread_over
from curvewright.batch.suspects import Suspects
from curvewright.errors import InputError
from curvewright.formula.evaluate import evaluate
from curvewright.search.multistart import drawn_points
from curvewright.search.periodogram import Periodogram
from curvewright.search.spacing import PRICE_OF_SPEED, Spacing

_FEW = 4  # series, which are simply fitted alone
_PILOT, _SEEDS, _DRAWS = 256, 3, 96
_MOST_CANDIDATES, _EXAMPLES = 64, 3
_STEPS, _LATER_STEPS = 25, 80
_SCORES = 2**16  # held at once by a chunk
_WORTHWHILE = 0.001  # the share of a wave that must gain
_MOST_AIMS = 4


class _FirstTry(NamedTuple):
    """So many descents from the best of so many candidates, and perhaps of aimed starts."""

    candidates: int
    tries: int = 1
    aimed: bool = False


_FIRST_TRIES = (
    _FirstTry(3), _FirstTry(8), _FirstTry(24), _FirstTry(1, aimed=True), _FirstTry(64),
    _FirstTry(24, 2), _FirstTry(64, 4),
)  # fmt: skip


def search_batch(run: Run, which: Which, *, entered: bool) -> None:
    """Series that are not yet `entered` in the ledger are entered on the way."""
    sample = spread_over(which, _PILOT)
    if not entered:
        run.each(sample, lambda chunk, part: run.record_first(chunk, part, None))
    pilot = run.unsound(sample)
    if (
        count_of(which) > _PILOT and not entered and len(pilot) < _PILOT // 2
    ):  # most cannot be fitted
        run.each(which, lambda chunk, part: run.record_first(chunk, part, None))
        return search_batch(run, run.unsound(which), entered=True)
    return _search(run, which, sample, pilot, entered)


def search_again(run: Run, section: slice) -> None:
    """For series that have their fits, after their weights have changed."""
    sample = spread_over(section, _PILOT)
    pilot = sample[run.ledger.best.status[sample] <= Status.UNDEFINED]
    _search(run, section, sample, pilot, entered=True)


def _search(run: Run, which: Which, sample: np.ndarray, pilot: np.ndarray, entered: bool) -> None:
    if len(pilot) <= _FEW:
        run.alone(pilot)
        return
    scout = Scout(run, which, pilot)
    scout.solve_pilot()
    if count_of(which) > len(sample):
        scout.solve_rest(sample, entered)


class Scout:
    def __init__(self, run: Run, which: Which, pilot: np.ndarray) -> None:
        self.run, self.ledger, self.which, self.pilot = run, run.ledger, which, pilot
        strong = pilot[self.ledger.sst[pilot] >= np.median(self.ledger.sst[pilot])]
        self.seeds, self.draws = spread_over(strong, _SEEDS), np.empty((0, self.ledger.size))
        self.spacing: Spacing | None = None
        sidelobe = 0.0
        for seed in self.seeds.tolist():
            try:
                task = run.task(seed)
            except InputError:
                continue
            self.draws = np.vstack([self.draws, drawn_points(task, _DRAWS)])
            self.spacing = Spacing(task) if task.anatomy.oscillations else None
            for carrier in {wave.carrier for wave in task.anatomy.waves}:
                spectrum = Periodogram(evaluate(carrier, task.columns))
                sidelobe = max(sidelobe, spectrum.sidelobe(task.weights))
        self.suspects = Suspects(run, which, pilot, sidelobe)
        self.aiming = Aiming(run.anatomy, self.suspects.aliased)

    def solve_pilot(self) -> None:
        pilot = self.pilot
        self.run.probe(self.seeds[:2])
        self.attempt(pilot, np.vstack([self.optima(), self.draws]), 4)
        for _ in range(3):
            if not self.aim(pilot, self.examples()) + self.attempt(pilot, self.optima(), 3):
                break
        self.search_alone(pilot)

    def solve_rest(self, sample: np.ndarray, entered: bool) -> None:
        run, ledger, optima = self.run, self.ledger, self.optima()
        candidates, kept = optima if len(optima) else self.draws, ledger.best.rows(sample)
        plan, examples = self.cheapest(candidates), self.examples()

        def first_try(chunk: Chunk, part: Any) -> None:
            results = self.tried(chunk, part, plan, candidates, examples)
            if entered:
                ledger.offer(numbers_of(part), results)
            else:
                run.record_first(chunk, part, results)
            self.suspects.study(chunk, part)

        everyone = numbers_of(self.which)
        with run.progress.stage("fitting", len(everyone)):
            run.each(self.which, first_try, _SCORES // plan.candidates)
        ledger.offer(sample, kept)
        wave = max(256, len(everyone) // 100)
        if self.aiming:
            aim = partial(self.aim, examples=examples)
            in_waves(run, self.suspects.by_stake(everyone), aim, wave, "aiming")
        self.escalate(everyone, partial(self.attempt, candidates=optima, tries=3), wave, "checking")
        self.escalate(
            everyone, partial(self.attempt, candidates=self.draws, tries=4), 64, "drawing"
        )
        self.search_alone(everyone)

    def optima(self) -> np.ndarray:
        """The pilot's, a typical one first, and then each as unlike the earlier ones as can be.
        Those of pure noise are left out."""
        best = self.ledger.best.rows(self.pilot)
        sound = best.status <= Status.ON_BOUND
        kinds = (sound & self.ledger.has_signal(self.pilot), sound)
        thetas = best.theta[next(filter(np.any, kinds), best.status <= Status.NOT_CONVERGED)]
        ranks = thetas[:, self.run.layout.linear_count :].argsort(axis=0).argsort(axis=0)
        apart = ((ranks[:, None] - ranks) ** 2).sum(axis=2)
        order = apart.sum(axis=1).argsort()[:1].tolist()
        nearest = apart[order].min(axis=0, initial=np.iinfo(int).max)
        while len(order) < min(len(thetas), _MOST_CANDIDATES):
            order.append(int(nearest.argmax()))
            nearest = np.minimum(nearest, apart[order[-1]])
        return thetas[list(dict.fromkeys([*order, *range(len(thetas))]))]

    def examples(self) -> np.ndarray:
        return np.vstack([self.optima(), self.draws])[:_EXAMPLES]

    def cheapest(self, candidates: np.ndarray) -> _FirstTry:
        """The first that brings all of the pilot that has a signal to its best, but for a few
        series that show their failure. Or else the one that comes nearest for its cost."""
        examples, fewest = self.examples(), (np.inf, _FIRST_TRIES[0])

        def misses(plan: _FirstTry, chunk: Chunk, part: Any) -> int:
            reached, known = (
                self.tried(chunk, part, plan, candidates, examples),
                self.ledger.best.rows(part),
            )
            counts = (known.status <= Status.ON_BOUND) & self.ledger.has_signal(part)
            missed = ~(reached.objective <= known.objective * (1 + self.ledger.same))
            return int(np.sum(counts * missed * np.where(reached.status <= Status.ON_BOUND, 20, 1)))

        for plan in (plan for plan in _FIRST_TRIES if self.aiming or not plan.aimed):
            count = sum(self.run.each(self.pilot, partial(misses, plan)))
            if count < 20:
                return plan
            fewest = (count, plan) if count < fewest[0] / 2 else fewest
        return fewest[1]

    def tried(
        self,
        chunk: Chunk,
        part: Which,
        plan: _FirstTry,
        candidates: np.ndarray,
        examples: np.ndarray,
    ) -> Results:
        starts = candidates[: plan.candidates]
        if plan.aimed:
            left = Residuals(chunk, self.run.anatomy, chunk.projected(starts[0]))
            starts = self.aiming.starts(left, examples)
        return self.best_of(chunk, part, starts, plan.tries, _STEPS, near=plan.aimed)

    def attempt(self, which: np.ndarray, candidates: np.ndarray, tries: int) -> int:
        """Returns how many series gained."""

        def work(chunk: Chunk, part: Any) -> int:
            return self.offer(
                chunk, part, self.best_of(chunk, part, candidates, tries, _LATER_STEPS)
            )

        return sum(self.run.each(which, work, _SCORES // len(candidates))) if len(candidates) else 0

    def aim(self, which: np.ndarray, examples: np.ndarray) -> int:
        """Series that gain are aimed again, since another term may be out of place too."""
        best, gains = self.ledger.best, list[int]()

        def work(chunk: Chunk, part: Any) -> int:
            theta = np.where(np.isnan(best.theta[part]), examples[0], best.theta[part])
            starts = self.aiming.starts(Residuals(chunk, self.run.anatomy, theta), examples)
            return self.offer(
                chunk, part, self.best_of(chunk, part, starts, 2, _LATER_STEPS, near=True)
            )

        while self.aiming and len(examples) and len(which) and len(gains) < _MOST_AIMS:
            before = best.objective[which]
            gains.append(sum(self.run.each(which, work, _SCORES // 64)))
            which = which[
                best.objective[which] < np.nan_to_num(before, nan=np.inf) * (1 - self.ledger.same)
            ]
        return sum(gains)

    def offer(self, chunk: Chunk, part: np.ndarray, results: Results) -> int:
        if self.spacing is not None:  # a fast wave must pay to displace a slow one
            old = self.ledger.best.rows(part)
            fast, was_fast = (self.spacing.speeds(r.theta).usual > 1 for r in (results, old))
            price = np.exp(PRICE_OF_SPEED / np.maximum(self.ledger.dof[part], 1))
            results = results.replaced(
                old, fast & ~was_fast & (results.objective * price > old.objective)
            )
        gains = self.ledger.offer(part, results)
        self.suspects.study(chunk, part)
        return gains

    def best_of(
        self, chunk: Chunk, part: Which, candidates: np.ndarray, tries: int, steps: int,
        *, near: bool = False,
    ) -> Results:  # fmt: skip
        """Descend from the best candidate, from the next best, and from some further down. From
        `near` the optimum, plain steps do as well as projected ones, at half the cost."""
        given = self.run.series.choices.starts(self.run.layout.free, part)[..., None, :]
        starts = np.where(np.isnan(given), candidates, given)
        scores = np.nan_to_num(chunk.scores(starts), nan=np.inf, posinf=np.inf)
        ranked = scores.argmin(axis=1)[:, None] if tries == 1 else scores.argsort(axis=1)
        best = None
        for place in dict.fromkeys(min(k * k, starts.shape[-2] - 1) for k in range(tries)):
            chosen = ranked[:, place]
            start = starts[chosen] if starts.ndim == 2 else starts[np.arange(len(chosen)), chosen]
            results = chunk.descend(
                chunk.projected(start) if near else start, steps, project=not near
            )
            if self.spacing is not None:
                aliased = self.spacing.speeds(results.theta).limit > 1
                results.objective[aliased], results.status[aliased] = np.nan, Status.UNDEFINED
                results.theta[aliased] = results.errors[aliased] = np.nan
            best = results if best is None else best.replaced(results, best.is_beaten_by(results))
        assert best is not None
        return best

    def escalate(
        self, which: np.ndarray, remedy: Callable[[np.ndarray], int], wave: int, label: str
    ) -> None:
        in_waves(self.run, self.suspects.unsound(which), remedy, wave, label)
        in_waves(self.run, self.suspects.unusual(which), remedy, wave, label)

    def search_alone(self, which: np.ndarray) -> None:
        in_waves(self.run, self.suspects.clear(which), self.run.alone, 4, "searching")
        self.escalate(which, self.run.alone, 2, "searching")


def in_waves(
    run: Run, ranked: np.ndarray, remedy: Callable[[np.ndarray], int], wave: int, label: str
) -> None:
    """Down the list for as long as a wave gains. One that does is followed by a larger one."""
    size = wave
    with run.progress.stage(label, len(ranked)):
        while len(ranked) and remedy(np.sort(ranked[:size])) > _WORTHWHILE * size:
            ranked, size = ranked[size:], min(2 * size, 8 * wave)
