"""Bootstrap intervals: the same fit to many imitations of the data, as batches on the engine.

An imitation is the fitted curve plus weighted residuals drawn with replacement. Each is scaled by
a draw of σ/s, which is what makes t wider than the normal; without that, intervals from few points
are too short. Where sigma is known, the noise is drawn from it.
"""

import math

import numpy as np

from curvewright.engine.points import Points
from curvewright.engine.stack import Stack
from curvewright.engine.threads import run_all
from curvewright.errors import InputError
from curvewright.infer.reference import for_refits, noise_dof
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.solving import working_form
from curvewright.solve.batch import Outcome, Plan, descend, descend_stack
from curvewright.solve.levenberg import Field, Stop

MAX_RESAMPLES = 10_000_000
_CHUNK = 2**16  # numbers drawn at a time
_MOST_SPELLED_OUT = 10_000  # observations; past this, the mean of a row's draws is normal
_NOTICEABLE = 0.01
_SETTLED = 1e-3  # standard errors


def bootstrap_intervals(
    estimate: Estimate, level: float, resamples: int, seed: int
) -> tuple[np.ndarray, list[Note]]:
    least = math.ceil(2 / (1 - level) - 1e-9)
    if not isinstance(resamples, int | np.integer) or not least <= resamples <= MAX_RESAMPLES:
        raise InputError(
            f"At this level, resamples must be a whole number from {least:,} to "
            f"{MAX_RESAMPLES:,}, not {resamples!r}."
        )
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number that is not negative, not {seed!r}.")
    thetas, unsettled = _resampled(estimate, int(resamples), int(seed))
    # The k-th of B values stands for k/(B + 1). NumPy's default would make every interval short.
    ends = np.quantile(thetas, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull").T
    text = (
        f"{unsettled:.0%} of the resamples reached no minimum, so the far ends of these intervals "
        "may be too short. Profile intervals show which sides the data do not bound."
    )
    return ends, [Note("unsettled_resamples", text)] * (unsettled > _NOTICEABLE)


def _resampled(estimate: Estimate, resamples: int, seed: int) -> tuple[np.ndarray, float]:
    """The parameters of each imitation, and the share of them that did not converge."""
    estimate = for_refits(estimate)
    problem, solution, poisson = estimate.problem, estimate.solution, estimate.loss == "poisson"
    curve, bounds = working_form(problem, solution)
    program, givens, start, dof = curve.program, curve.givens, curve.theta, noise_dof(estimate)
    roots, fitted = problem.root_weights(solution.weights), estimate.curve_values
    pool = problem.y - fitted
    pool = pool if solution.weights is None else pool * np.sqrt(solution.weights)
    counts = problem.counts
    normal = estimate.known_noise or (counts is not None and problem.n > _MOST_SPELLED_OUT)
    if counts is not None and not normal:
        pool = np.repeat(pool, counts.astype(int))
    pool = pool - pool.mean()
    pool *= math.sqrt(estimate.variance) / (pool.std() or 1.0)
    chunk = max(8, _CHUNK // len(pool) // 8 * 8)
    plan = Plan(steps=60, tolerance=_SETTLED**2 / max(estimate.dof, 1), project=False, damping=1e-6)

    def refit(first: int) -> np.ndarray:
        random, count = np.random.default_rng([seed, first]), min(chunk, resamples - first)
        if normal:
            noise = random.normal(0, math.sqrt(estimate.variance), (count, len(fitted)))
        else:
            noise = pool.take(random.integers(len(pool), size=(count, len(pool)), dtype=np.int32))
            if counts is not None:
                firsts = (np.cumsum(counts) - counts).astype(int)
                noise = np.add.reduceat(noise, firsts, axis=1) / np.sqrt(counts)
        if not estimate.known_noise:
            noise *= np.sqrt(dof / random.chisquare(dof, (count, 1)))
        if roots is not None:
            noise /= roots
        noise += fitted
        if poisson:
            exposure = 1.0 if roots is None else roots**2
            noise = random.poisson(np.maximum(fitted, 0) * exposure, noise.shape) / exposure
        if program.opaque:
            series = (Points(program, problem.columns, givens, y, roots, poisson) for y in noise)
            tables = [descend(points, start[None], bounds, plan).table for points in series]
            outcome = Outcome(np.vstack(tables), program.size)
        else:
            stack = Stack(program, problem.columns, givens, noise, roots, poisson)
            outcome = descend_stack(stack, start, bounds, plan)
        return np.column_stack([outcome.field(Field.STOP), outcome.theta])

    chunks = range(0, resamples, chunk)  # a user's function may not be safe on two threads
    results = np.vstack(list(map(refit, chunks)) if program.opaque else run_all(refit, chunks))
    thetas = results[:, 1:]
    if not np.array_equal(curve.root, solution.root):
        # A polynomial is refitted in its centred form, which maps linearly to the typed one.
        thetas = solution.theta + (thetas - start) @ (solution.root @ np.linalg.pinv(curve.root)).T
    return thetas, float(np.mean(results[:, 0] != Stop.CONVERGED))
