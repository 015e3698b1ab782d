"""The stages in which a batch is solved."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from curvewright.batch.chunk import Chunk
from curvewright.batch.ledger import Ledger, Results, Status
from curvewright.batch.losses import measure_squares, settle_weights, withdraw_on_poles
from curvewright.batch.plain import Tidying
from curvewright.batch.progress import Progress
from curvewright.batch.run import Run, results_of, spread_over
from curvewright.batch.scout import in_waves, search_again, search_batch
from curvewright.batch.series import Series
from curvewright.batch.sheet import Sheet
from curvewright.criteria.solving import solve
from curvewright.errors import InputError
from curvewright.problem.estimate import Estimate
from curvewright.problem.poles import PoleInWeights
from curvewright.search.jumps import edges_of

_SECTION = 2**19  # series that are solved together, which bounds the memory beside the results
_LONG = 2**15  # rows; a series this long keeps the engine busy by itself
_FIRST_STEPS, _SECOND_STEPS = 20, 300


def solve_batch(series: Series, threads: int | None, progress: bool | None) -> Ledger:
    """The ledger's errors come out as standard errors."""
    run, specified = Run(series, threads, Progress(progress)), series.specified
    ledger = run.ledger
    one_by_one = series.longest > _LONG or specified.model.opaque or not ledger.size
    one_by_one = one_by_one or specified.loss in ("absolute", "minimax") or bool(specified.x_noise)
    one_by_one = one_by_one or bool(edges_of(run.anatomy))  # a descent cannot move a jump
    apart = specified.model.original is not None or not run.is_plain
    if one_by_one or apart:
        ledger.sse = np.full(series.count, math.nan)
    if one_by_one:
        with run.progress.stage("fitting", series.count):
            for number in range(series.count):
                _solve_alone(run, number)
        return ledger
    for first in range(0, series.count, _SECTION):
        section = slice(first, min(first + _SECTION, series.count))
        _solve_section(run, section)
        with np.errstate(all="ignore"):
            if specified.weighting.follows_fit and run.is_plain and _is_searched(run):
                _search_under_final_weights(run, section)
            if not run.is_linear:
                Tidying(run, section).tidy()
            if specified.weighting.follows_fit and run.is_plain:
                _settle(run, section)
                in_waves(run, run.unsound(section), partial(_settle_alone, run), 4, "weighting")
            if apart:
                run.each(section, partial(measure_squares, ledger))
            if specified.weighting.follows_fit:
                run.each(section, partial(withdraw_on_poles, ledger))
            if run.form.undetermined:
                status = ledger.best.status[section]
                status[status < Status.UNDETERMINED] = Status.UNDETERMINED
                ledger.dof[section] = np.maximum(ledger.n[section] - run.rank, 0)
            if not specified.weighting.known and run.is_plain:
                dof = ledger.dof[section]
                noise = np.sqrt(ledger.best.objective[section] / np.where(dof > 0, dof, math.nan))
                ledger.best.errors[section] *= noise[:, None]
    return ledger


def _is_searched(run: Run) -> bool:
    free, linear_count, _ = run.layout
    return not all(name in run.series.choices.start for name in free[linear_count:])


def _settle(run: Run, section: slice) -> None:
    with run.progress.stage("weighting", section.stop - section.start):
        run.each(section, partial(settle_weights, run.ledger))


def _settle_alone(run: Run, which: np.ndarray) -> int:
    """A single fit damps a swing of the weights more patiently. Returns how many settled."""
    settled = []
    for number in which.tolist():
        with suppress(InputError):
            if (solution := solve(run.series.problem(number))).converged:
                run.ledger.write(np.array([number]), results_of(solution, run.layout.free))
                settled.append(number)
    run.each(np.array(settled, int), partial(settle_weights, run.ledger))
    return len(settled)


def _search_under_final_weights(run: Run, section: slice) -> None:
    """The first weights come from the measured values, and may favour another optimum."""
    _settle(run, section)
    best = run.ledger.best
    settled = np.full((run.series.count, run.ledger.size), np.nan)  # later sections have none
    sound = best.status[section, None] <= Status.UNDETERMINED
    settled[section] = np.where(sound, best.theta[section], np.nan)
    run.form = run.form._replace(weighed_at=settled)
    search_again(run, section)


def _solve_section(run: Run, section: slice) -> None:
    (free, linear_count, _), choices = run.layout, run.series.choices
    if _is_searched(run):
        search_batch(run, section, entered=False)
        return
    whole = all(name in choices.start for name in free)

    def starts(part: Any) -> np.ndarray:
        given = choices.starts(free, part)
        given[..., :linear_count] = 0 if run.is_linear else np.nan_to_num(given[..., :linear_count])
        return given

    def first_try(chunk: Chunk, part: Any) -> None:
        results = chunk.descend(
            starts(part), _FIRST_STEPS, project=not (whole or run.is_linear),
            damping=0.0 if run.is_linear else 1e-3,
        )  # fmt: skip
        run.record_first(chunk, part, results)

    def second_try(chunk: Chunk, part: Any) -> None:
        onward = chunk.descend(run.ledger.best.theta[part], _SECOND_STEPS, project=False)
        run.ledger.offer(part, onward)
        if (onward.status > Status.ON_BOUND).any():
            afresh = chunk.descend(starts(part), _SECOND_STEPS, project=True)
            failed = onward.status > Status.ON_BOUND
            run.ledger.offer(part[failed], afresh.rows(failed))

    with run.progress.stage("fitting", section.stop - (first := section.start)):
        run.each(section, first_try)
        unsound = run.unsound(section)
        if 2 * len(unsound) > section.stop - first and run.probe(spread_over(unsound, 3)):
            run.each(section, first_try)
    if run.is_linear:
        with run.progress.stage("refitting", len(unsound := run.unsound(section))):
            run.alone(unsound)
        return
    with run.progress.stage("refitting", len(unsound := run.unsound(section))):
        run.each(unsound, second_try)
    if len(unsound := run.unsound(section)):
        search_batch(run, unsound, entered=True)


def _solve_alone(run: Run, number: int) -> None:
    ledger, which, free = run.ledger, np.array([number]), run.layout.free
    with np.errstate(all="ignore"):
        sheet = Sheet(run.series, which)
        sheet.leave_out_gaps()
        [status] = sheet.hindrances(np.ptp(sheet.problem.y, axis=1) == 0)
    ledger.begin(which, status, sheet.n, math.nan)
    blank = np.full((1, len(free)), math.nan)
    ledger.write(which, Results(blank, blank, np.array([math.nan]), np.array([status])))
    try:
        if status == Status.UNDEFINED:
            problem = run.series.problem(number)
            estimate = Estimate(problem, solve(problem))
            errors = np.array([[estimate.stderr[name] for name in free]])
            ledger.write(which, results_of(estimate.solution, free)._replace(errors=errors))
            ledger.sse[number], ledger.sst[number] = estimate.sse, estimate.sst
            ledger.dof[number] = estimate.dof
    except PoleInWeights:
        ledger.withdraw(which, Status.INFINITE_WEIGHTS)
    except InputError:
        pass  # the model has no finite value on these rows, as its status says
    run.progress.advance(1)
