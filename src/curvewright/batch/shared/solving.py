"""The stages in which a batch with shared parameters is solved."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from curvewright.batch.chunk import Chunk
from curvewright.batch.ledger import Ledger, Status
from curvewright.batch.losses import measure_squares
from curvewright.batch.progress import Progress
from curvewright.batch.run import Run
from curvewright.batch.series import Series
from curvewright.batch.shared.blocks import Blocks
from curvewright.batch.shared.starts import Scouting, is_plain
from curvewright.batch.shared.team import Point, Team, better_of
from curvewright.batch.solving import solve_batch
from curvewright.catalogue.families import MAX_PARAMETERS
from curvewright.errors import InputError, listing, suggestion
from curvewright.problem.losses import ROBUST
from curvewright.problem.poles import rows_on_pole

_STEPS = 200
_MOST_CHECKS = 4
_SAME = 1e-7
_MANY = 40  # series
_STRONG = 10  # the total squares, over those that are left
_OPEN = (-math.inf, math.inf)


class Joined(NamedTuple):
    """The `ledger` covers the whole batch, with errors for a noise level of 1. The series with
    these `numbers` took part, and are those of the `blocks`. `converged` is said of the shared
    parameters."""

    ledger: Ledger
    numbers: np.ndarray
    blocks: Blocks
    rank: int
    converged: bool


def checked_shared(series: Series, given: Any) -> tuple[str, ...]:
    """The shared parameters that are free, in the model's order."""
    model, choices = series.specified.model, series.choices
    names = [given] if isinstance(given, str) else given
    if not np.iterable(names) or hasattr(names, "items"):
        raise InputError(f"shared must be a list of parameters' names, not {given!r:.60}.")
    names = list(names)
    for name in names:
        if not isinstance(name, str) or name not in model.parameters:
            kind = "a column, not a parameter" if str(name) in model.columns else "no parameter"
            raise InputError(
                f"{name} in shared is {kind}. The parameters are "
                f"{listing(model.parameters) or 'none'}.{suggestion(str(name), model.parameters)}"
            )
        values = [
            choices.start.get(name, 0),
            choices.fixed.get(name, 0),
            *choices.bounds.get(name, ()),
        ]
        if any(np.ndim(value) for value in values):
            raise InputError(
                f"{name} is shared, so its start, bounds or fixed value cannot differ from series "
                "to series. Give one number."
            )
    if names and model.original is not None:
        raise InputError(
            'shared does not go with method="linearized". Leave the method out, or transform the '
            "response yourself, as in ln(y) = a + b*x."
        )
    return tuple(name for name in model.parameters if name in names and name not in choices.fixed)


def is_native(series: Series) -> bool:
    return series.specified.loss in ("squares", "poisson") and not series.specified.x_noise


def _run_for(series: Series, threads: int | None, progress: bool | None) -> Run:
    """Shared values are pinned by bounds, so every parameter gets some. Any criterion that the
    engine does not minimise itself gives way to least squares."""
    choices = series.choices
    bounds = dict.fromkeys(series.specified.model.layout(choices.fixed).free, _OPEN)
    bounded = series.choosing(
        start=choices.start, bounds=bounds | choices.bounds, fixed=choices.fixed
    )
    if not is_native(series):
        bounded.specified = bounded.specified._replace(loss="squares", x_noise={})
    return Run(bounded, threads, Progress(progress))


def solve_shared(
    series: Series, names: Sequence[str], threads: int | None, progress: bool | None
) -> Joined | Ledger:
    """Only the ledger, if no series can be fitted."""
    run = _run_for(series, threads, progress)
    shared = np.array([j for j, name in enumerate(run.layout.free) if name in names])
    with np.errstate(all="ignore"):
        team = Team(run, np.arange(series.count), shared, None)
        numbers = _enter(team)
        scouting = Scouting(run, numbers, shared)
        if not len(numbers):
            return run.ledger
        if len(numbers) < series.count or not run.is_plain:
            team = Team(run, numbers, shared)
        found = _first_descent(team, scouting)
        if found is None:
            return run.ledger
        team, point = found
        if not run.is_plain:
            if (found := _as_counts(team, point)) is None:
                return run.ledger
            team, point = found
        verdicts = np.full(len(team.numbers), Status.UNDETERMINED)
        is_sure = team.is_linear or _are_all_alike(team, point, scouting.variances)
        for _ in range(0 if is_sure else _MOST_CHECKS):
            checked, verdicts = _own_searched(team, point, progress)
            gained = checked.total < point.total * (1 - _SAME / len(numbers)) - team.rounding
            point = team.descend(checked, _STEPS)
            if not gained:
                break
        while series.specified.weighting.follows_fit and (lost := _on_poles(team, point)).any():
            run.ledger.withdraw(team.numbers[lost], Status.INFINITE_WEIGHTS)
            if lost.all():
                return run.ledger
            team, verdicts = Team(run, team.numbers[~lost], shared), verdicts[~lost]
            point = team.descend(team.solved(point.theta[~lost]), _STEPS)
        joined = _concluded(team, point, verdicts)
        if series.specified.loss in ("absolute", *ROBUST) and joined.rank <= MAX_PARAMETERS:
            run.ledger.best.theta[team.numbers] = _resistant_start(series, team, point.theta)
        return joined


def join_separate(series: Series, theta: np.ndarray, status: np.ndarray) -> Joined | None:
    """The series that were fitted one by one, with nothing shared. None if there are none."""
    run, numbers = _run_for(series, None, False), np.flatnonzero(status <= Status.NOT_CONVERGED)
    if not len(numbers):
        return None
    with np.errstate(all="ignore"):
        team = Team(run, np.arange(series.count), np.empty(0, int), None)
        _enter(team)
        team = team if len(numbers) == series.count else Team(run, numbers, team.shared, None)
        return _concluded(team, Point(team.solved(theta[numbers]).table, True), status[numbers])


def _enter(team: Team) -> np.ndarray:
    """The series that can take part. Each needs only enough points for its own parameters."""
    run, ledger, shared, own = team.run, team.run.ledger, team.shared, team.own
    for chunk, part in zip(team.chunks, team.places, strict=True):
        run.record_first(chunk, part, None)
        status, n = np.array(ledger.best.status[part]), ledger.n[part]
        short = np.isin(status, (Status.CONSTANT, Status.TOO_FEW_POINTS)) & (n >= len(own))
        shapeless = (chunk.sst == 0) & (n > len(own)) & (not team.is_linear)
        status[short] = np.where(shapeless, Status.CONSTANT, Status.UNDEFINED)[short]
        ledger.best.status[part] = status
    numbers = np.flatnonzero(ledger.best.status == Status.UNDEFINED)
    points, needed = ledger.n[numbers].sum(), len(shared) + len(own) * len(numbers)
    if len(numbers) and points < needed:
        raise InputError(
            f"Too few points: {points:,} can be used, and at least {needed:,} are needed for the "
            "shared parameters and each series' own. Share or fix more of them."
        )
    return numbers


def _first_descent(team: Team, scouting: Scouting) -> tuple[Team, Point] | None:
    """A start that gives every curved parameter is followed. If that fails, the search takes
    over."""
    run, numbers = team.run, team.numbers
    (free, linear_count, _), choices = run.layout, run.series.choices
    followed = None
    if all(name in choices.start for name in free[linear_count:]):
        given = np.nan_to_num(choices.starts(free, numbers[:1])).reshape(1, -1)
        followed = _descent_from(team, given)
        if run.is_linear or (followed and followed[1].converged and not _is_lost(*followed)):
            return followed
        run.series = run.series.choosing(start={}, bounds=choices.bounds, fixed=choices.fixed)
    pool = scouting.best()
    searched = None if pool is None else _descent_from(team, pool)
    found = [each for each in (followed, searched) if each]
    return min(found, key=lambda each: (-len(each[0].numbers), each[1].total), default=None)


def _is_lost(team: Team, point: Point) -> bool:
    return team.blocks(point).lost[0] > 0


def _descent_from(team: Team, pool: np.ndarray) -> tuple[Team, Point] | None:
    return _onward(team, team.solved(team.chosen(pool[0], pool)[0]), 0.0)


def _onward(team: Team, point: Point, lift: float | None) -> tuple[Team, Point] | None:
    """Series on which the model is not finite are left out."""
    with team.run.progress.stage("fitting together", _STEPS, "steps"):
        if not (defined := point.table.sse < math.inf).any():
            return None
        if not defined.all():
            team = Team(team.run, team.numbers[defined], team.shared, lift)
        return team, team.descend(Point(point.table[defined]), _STEPS)


def _as_counts(team: Team, point: Point) -> tuple[Team, Point] | None:
    """From least squares to the likelihood. A curve that dips below zero has none, so the counts
    are lifted ever higher until every series has a start."""
    run, numbers, shared = team.run, team.numbers, team.shared
    counted = Team(run, numbers, shared, None)
    found = [counted.solved(point.theta)]
    for lift in (0.1, 1, 10):
        if found[-1].total == math.inf:
            lifted = Team(run, numbers, shared, lift)
            found.append(counted.solved(lifted.descend(lifted.solved(point.theta), 30, 1e-6).theta))
    point = max(found, key=lambda each: np.count_nonzero(each.table.sse < math.inf))
    return _onward(counted, point, None)


def _are_all_alike(team: Team, point: Point, variances: list[float]) -> bool:
    """Whether no search could do better for any of many series: each has a strong signal, and
    leaves no more than the noise that was left by a series searched alone."""
    dof, sse = team.n - len(team.own), point.table.sse
    if len(dof) < _MANY or not variances or dof.min() < _MANY // 4 or not point.settled.all():
        return False
    variance, spread = float(np.median(sse / dof)), np.sqrt(2 / (9 * dof))
    # The cube root of χ² is close to normal.
    largest = ((np.cbrt(sse / dof / variance) - 1) / spread).max()
    usual = (np.cbrt(variance / min(variances)) - 1) / spread.mean()
    strong = (team.gathered(lambda chunk, _: chunk.sst) > _STRONG * sse).all()
    ordinary = largest < 1 + math.sqrt(2 * math.log(len(dof))) and usual < 3
    return bool(strong and ordinary and is_plain(team, point))


def _own_searched(team: Team, point: Point, progress: bool | None) -> tuple[Point, np.ndarray]:
    """With the shared values fixed, the series are an ordinary batch, whose search may find better
    or plainer values for their own parameters. Also returns the statuses that it gave."""
    theta, status = _own_fitted(team.run.series, team, point.theta, progress)
    return better_of(point, team.solved(theta), _SAME), status


def _own_fitted(
    series: Series, team: Team, theta: np.ndarray, progress: bool | None
) -> tuple[np.ndarray, np.ndarray]:
    choices, free = series.choices, team.run.layout.free
    held = {free[j]: float(theta[0, j]) for j in team.shared}
    start, bounds = (
        {name: value for name, value in given.items() if name not in held and value is not _OPEN}
        for given in (choices.start, choices.bounds)
    )
    batch = series.choosing(start=start, bounds=bounds, fixed=choices.fixed | held)
    best = solve_batch(batch, team.run.threads, progress).best.rows(team.numbers)
    places = [free.index(name) for name in batch.specified.model.layout(batch.choices.fixed).free]
    theta = theta.copy()
    theta[:, places] = np.where(np.isnan(best.theta), theta[:, places], best.theta)
    return theta, best.status


def _resistant_start(series: Series, team: Team, theta: np.ndarray) -> np.ndarray:
    """Outliers can carry least squares anywhere. So the shared values are the medians of the
    series' separate fits under the loss itself, where there are any."""
    best = solve_batch(series, team.run.threads, False).best
    if (sound := best.status <= Status.ON_BOUND).any():
        theta = theta.copy()
        theta[:, team.shared] = np.median(best.theta[sound], axis=0)[team.shared]
    return _own_fitted(series, team, theta, False)[0] if len(team.own) else theta


def _on_poles(team: Team, point: Point) -> np.ndarray:
    """The series whose weights grow without limit, which would spoil the others' errors too."""
    point, steady = team.steadied(point, _STEPS)

    def work(chunk: Chunk, places: np.ndarray) -> np.ndarray:
        fitted = chunk.values(point.theta[places])
        return np.asarray(
            rows_on_pole(chunk.problem, fitted, steady[places], chunk.used).any(axis=1)
        )

    return team.gathered(work)


def _concluded(team: Team, point: Point, verdicts: np.ndarray) -> Joined:
    """Normal equations cannot tell own parameters that the data do not determine from ones that
    run off, so the `verdicts` of the series' single fits decide."""
    ledger, numbers, steady = team.run.ledger, team.numbers, np.ones(len(team.numbers), bool)
    if team.run.series.specified.weighting.follows_fit:
        point, steady = team.steadied(point, _STEPS)
    blocks = team.blocks(point)
    (lost, own_lost), root = blocks.lost, blocks.rows("root")
    errors = np.sqrt(np.einsum("jkn,jkn->jn", root, root))
    unfelt = blocks.rows("unfelt").any(axis=1)
    errors[unfelt | blocks.held] = math.nan
    status = np.where(blocks.held.any(axis=0), Status.ON_BOUND, Status.OK)
    status[unfelt.any(axis=0)] = Status.UNDETERMINED
    adrift = ~(point.settled & steady) | ((own_lost > 0) & (verdicts != Status.UNDETERMINED))
    errors[team.own[:, None], adrift], status[adrift] = math.nan, Status.NOT_CONVERGED
    converged = point.converged and (team.run.is_linear or not lost) and bool(steady.any())
    if not converged:
        errors[:], status[:] = math.nan, Status.NOT_CONVERGED
    rank = len(team.shared) - lost * converged + len(team.own) * len(numbers)
    rank -= int(own_lost[~adrift].sum())
    best = ledger.best
    best.theta[numbers], best.errors[numbers] = point.theta, errors.T
    best.objective[numbers], best.status[numbers] = point.table.sse, status
    ledger.sst[numbers] = team.gathered(lambda chunk, _: chunk.sst)
    if not team.run.is_plain:
        ledger.sse = np.full(len(ledger.sst), math.nan)
        for chunk, places in zip(team.chunks, team.places, strict=True):
            measure_squares(ledger, chunk, numbers[places], alone=False)
    ledger.dof[:] = 0
    ledger.dof[numbers] = team.n.sum() - rank
    return Joined(ledger, numbers, blocks, rank, converged)
