"""What each point does to the fit, and the notes that come of it.

With h a point's leverage and e its weighted residual, the studentized residual is e/(s·√(1 - h)),
where s is estimated without that point; Cook's distance is how far the parameters would move
without it, in units of their joint standard error.
"""

import math

import numpy as np

from curvewright.engine.points import BLOCK
from curvewright.formula.all_rows import FunctionChanged
from curvewright.infer.reference import is_exact, obstacles, obstacles_to_testing
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.losses import ROBUST
from curvewright.problem.twins import twin_notes
from curvewright.tables.blocks import thinned_rows
from curvewright.tables.table import Table

_FORCED = 1 - 1e-10  # a leverage at which the curve must pass through the point
_RULING_LEVERAGE = 0.999
_LEAST_DOF = 5
_MOST_EXAMINED = 2**17  # rows
_TOO_SMALL_TO_MATTER = 1e-24  # of Σy²
_PATTERN = -3.5  # a normal deviate; pure noise passes it about once in a thousand fits

_FORCED_NOTE = Note(
    "forced_point", "The curve must pass through a point of leverage 1, so it cannot be judged."
)
_ONE_SPARE = Note(
    "no_dof", "Without any one point the fit is exact, so the residuals cannot be studentized."
)
_NO_COOKS = Note("no_cooks", "Cook's distance belongs to least squares, so it is withheld.")
_PATTERN_NOTE = Note(
    "residual_pattern",
    "The residuals run in a pattern: neighbours lie on the same side of the curve far more often "
    "than noise would. The model may miss a feature, or the errors may be correlated; either way "
    "the standard errors are too small. Plot the residuals, and try another model.",
)


class Influence:
    """Arrays with an entry for each row, which hold for each of its `counts` observations."""

    def __init__(self, estimate: Estimate) -> None:
        problem, solution, curve = estimate.problem, estimate.solution, estimate.solution.curve
        self.residual = problem.y - estimate.curve_values
        weights = 1.0 if solution.weights is None else solution.weights
        self.weighted, self.leverage = self.residual * np.sqrt(weights), np.empty(len(problem.y))
        for start in range(0, len(problem.y), BLOCK):
            block = slice(start, start + BLOCK)
            columns = {name: column[block] for name, column in problem.columns.items()}
            partials = curve.at(columns, len(problem.y[block]), partials=True)[1:]
            with np.errstate(all="ignore"):  # a fit that ran off may have an infinite error
                whitened = curve.root.T @ partials
            self.leverage[block] = np.einsum("ij,ij->j", whitened, whitened)
        self.leverage = np.minimum(self.leverage * weights, 1)
        with np.errstate(all="ignore"):
            spare = np.where(self.leverage < _FORCED, 1 - self.leverage, np.nan)
            squares = self.weighted**2 / (estimate.variance * spare)
            self.cooks = squares * self.leverage / (spare * max(solution.rank, 1))
            if not estimate.known_noise:
                rest = np.maximum(estimate.dof - squares, 0) if estimate.dof > 1 else np.nan
                squares = squares * (estimate.dof - 1) / rest
            self.studentized = np.copysign(np.sqrt(squares), estimate.residuals)


def diagnostics(estimate: Estimate) -> Table:
    if estimate.loss not in ("squares", "poisson"):
        return _resistant_diagnostics(estimate)
    influence, notes = Influence(estimate.as_squares), obstacles_to_testing(estimate)
    judged = {name: getattr(influence, name) for name in ("studentized", "leverage", "cooks")}
    if notes:
        lost = ["studentized", "cooks"] + ["leverage"] * (not estimate.converged)
        judged |= dict.fromkeys(lost, np.full(len(influence.residual), math.nan))
    notes += [_ONE_SPARE] * (not notes and estimate.dof == 1 and not estimate.known_noise)
    notes += [_FORCED_NOTE] * (not notes and bool((influence.leverage >= _FORCED).any()))
    return Table({"residual": estimate.residuals, **judged}, notes=notes)


def _resistant_diagnostics(estimate: Estimate) -> Table:
    """Residuals are set against the noise of ordinary points, which no outlier inflates."""
    equivalent, criterion = estimate.as_squares, estimate.solution.criterion
    assert criterion is not None and criterion.weights is not None
    leverage = np.zeros(len(estimate.residuals))
    leverage[criterion.weights > 0] = Influence(equivalent).leverage
    scale = math.nan if obstacles(estimate) else math.sqrt(criterion.noise)
    scale = 1.0 if estimate.known_noise and scale == scale else scale
    with np.errstate(all="ignore"):
        studentized = estimate.residuals * np.sqrt(estimate.weights / (1 - leverage)) / scale
    columns = {"residual": estimate.residuals, "studentized": studentized, "leverage": leverage}
    columns["cooks"] = np.full(len(leverage), math.nan)
    columns |= {"weight": estimate.robust_weights} if estimate.loss in ROBUST else {}
    return Table(columns, notes=[*obstacles(estimate), _NO_COOKS])


def fit_notes(estimate: Estimate) -> tuple[Note, ...]:
    try:
        return (*estimate.notes, *twin_notes(estimate), *residual_notes(estimate))
    except FunctionChanged as error:
        return (*estimate.notes, Note("function_changed", str(error)))


def residual_notes(estimate: Estimate) -> list[Note]:
    problem = estimate.problem
    if not len(problem.y) or not estimate.converged or estimate.dof < 3 or problem.model.is_wide:
        return []
    if estimate.loss == "minimax":  # its errors swing in a pattern by design
        return []
    # A row that holds a Poisson curve at zero is a bound, and no measurement.
    is_held = any(note.code == "touches_zero" for note in estimate.solution.notes)
    estimate = examined(estimate.as_squares)
    if is_exact(estimate, _TOO_SMALL_TO_MATTER):
        return []
    influence = Influence(estimate)
    patterned = any(_is_patterned(estimate, influence, name) for name in problem.model.predictors)
    return [_PATTERN_NOTE] * patterned + ([] if is_held else _ruling_point(estimate, influence))


def examined(estimate: Estimate, most: int = _MOST_EXAMINED) -> Estimate:
    """A long fit with some of its rows: an even share, and the extremes of each column."""
    problem, solution = estimate.problem, estimate.solution
    if len(problem.y) <= most:
        return estimate
    extremes = [find(c) for c in problem.columns.values() for find in (np.argmin, np.argmax)]
    rows = np.sort(np.append(thinned_rows(len(problem.y), most), extremes))
    rows = rows[np.diff(rows, prepend=-1) > 0]
    weights = None if solution.weights is None else solution.weights[rows]
    thinned = Estimate(problem.on_rows(rows), solution._replace(weights=weights))
    thinned.n = estimate.n
    return thinned


def _is_patterned(estimate: Estimate, influence: Influence, name: str) -> bool:
    """Von Neumann's ratio along a predictor, which is near 2 for noise. Replicates count as their
    mean, so that the order of the rows does not matter."""
    x, counts = estimate.problem.columns[name], estimate.problem.counts
    residuals = influence.weighted
    if not (x[1:] > x[:-1]).all() or counts is not None:
        place = np.unique(x, return_inverse=True)[1]
        totals = np.bincount(place, residuals * (1 if counts is None else counts))
        residuals = totals / np.sqrt(np.bincount(place, counts))
    count = len(residuals)
    if count - estimate.solution.rank < _LEAST_DOF or not residuals.any():
        return False
    steps = np.diff(residuals)
    ratio = float(steps @ steps / (residuals @ residuals))
    # A fit takes up the slowest waves, which raises the ratio that noise gives.
    waves = np.arange(min(estimate.solution.rank, count))
    usual = (2 * (count - 1) - np.sum(2 - 2 * np.cos(np.pi * waves / count))) / (count - len(waves))
    odds = (ratio / (4 - ratio)) / (usual / (4 - usual))
    return bool(odds <= 0 or math.log(odds) * math.sqrt(count - len(waves)) / 2 < _PATTERN)


def _ruling_point(estimate: Estimate, influence: Influence) -> list[Note]:
    """A point that alone sets a parameter, or that both moves the fit and is out of line."""
    place = estimate.problem.rows.place
    forced = np.flatnonzero(influence.leverage > _RULING_LEVERAGE)
    row = int(np.nan_to_num(influence.cooks).argmax())
    if len(forced) == 1:
        text = (
            f"The point in {place(int(forced[0]))} rules the fit: no other checks it, so the curve "
            "follows it wherever it lies. Measure more points near it."
        )
    elif influence.cooks[row] > 1 and _is_outlier(estimate, float(influence.studentized[row])):
        text = (
            f"The point in {place(row)} rules the fit: it is out of line with the others, and "
            f"moves the parameters (Cook's distance {influence.cooks[row]:.2g}). Check it, and see "
            "whether the conclusion holds without it."
        )
    else:
        return []
    return [Note("ruling_point", text)]


def _is_outlier(estimate: Estimate, studentized: float) -> bool:
    """At 1% for the whole data set. The tail of t is approximated, so that printing a fit does not
    wait for SciPy to load."""
    dof, deviate = estimate.dof - 1, abs(studentized)
    if not estimate.known_noise:
        deviate = (8 * dof + 1) / (8 * dof + 3) * math.sqrt(dof * math.log1p(deviate**2 / dof))
    return math.erfc(deviate / math.sqrt(2)) * estimate.n < 0.01
