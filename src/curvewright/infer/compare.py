"""Several models of the same data, side by side."""

import math
from collections.abc import Sequence

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.printing import name_text, number_text, to_text
from curvewright.infer.comparison import Comparison, NestedTest, verdicts
from curvewright.infer.diagnostics import fit_notes
from curvewright.infer.hypothesis import best_refit, rise_to
from curvewright.infer.reference import chance_of_f, is_exact, noise_dof, obstacles_to_testing
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.losses import ROBUST

_REPRODUCED = 1e-22  # of the curve's own sum of squares
_APPROACHED = 1e-13  # the same, in a limit: parameters that run off get half of the digits

_NO_WEIGHTS = Note(
    "no_aicc",
    "There are no weights, since AICc needs a likelihood, spare points and some scatter.",
)
_NO_TEST = Note("no_test", "The F test rests on sums of squares, so this loss has none.")


def compare(estimates: Sequence[Estimate]) -> Comparison:
    if len(estimates) < 2:
        raise InputError("Give at least two fits to compare.")
    for place, estimate in enumerate(estimates, start=1):
        estimate.require_data()
        if cause := _difference(estimates[0], estimate):
            raise InputError(f"Fits 1 and {place} cannot be compared: {cause}.")
    testable = estimates[0].loss not in ("absolute", "minimax")
    tests = _nested_tests(estimates) if testable else []
    shown = [_shown_in(row, tests) for row in range(len(estimates))]
    notes = _test_notes(shown, tests) if testable else [_NO_TEST]
    figures = {
        name: np.array([getattr(estimate, name) for estimate in estimates])
        for name in ("dof", "sse", "aicc", "bic")
    }
    exact = sum(not each.known_noise and is_exact(each) for each in estimates)
    scores = figures["aicc"] + (math.nan if exact > 1 else 0)  # rounding would choose between them
    with np.errstate(all="ignore"):
        support = np.exp((scores.min() - scores) / 2)
    notes += [_NO_WEIGHTS] * bool(np.isnan(support).any())
    notes += [
        Note("not_converged", f"The fit in row {place} did not converge.")
        for place, estimate in enumerate(estimates, start=1)
        if not estimate.converged
    ]
    sizes = [len(estimate.params) - len(estimate.problem.fixed) for estimate in estimates]
    columns = {
        "model": [_label(estimate) for estimate in estimates],
        **figures,
        "weight": support / support.sum(),
        "f": [test.f if test else math.nan for test in shown],
        "pvalue": [test.pvalue if test else math.nan for test in shown],
        "verdict": verdicts(tests, [each.converged for each in estimates], scores.tolist(), sizes),
    }
    return Comparison(columns, tests, [fit_notes(estimate) for estimate in estimates], notes)


def _nested_tests(estimates: Sequence[Estimate]) -> list[NestedTest]:
    return [
        NestedTest(j, k, *_f_test(small, large))
        for k, large in enumerate(estimates)
        if not obstacles_to_testing(large)
        for j, small in enumerate(estimates)
        if small.dof > large.dof and _is_nested(small, large)
    ]


def _shown_in(row: int, tests: list[NestedTest]) -> NestedTest | None:
    """The test against the nearest earlier row that is nested with this one. But where that speaks
    for this model, and another of its fullest special cases is not rejected, it is that one's."""
    earlier = [test for test in tests if max(test.small, test.large) == row]
    nearest = max(earlier, key=lambda test: min(test.small, test.large), default=None)
    if nearest is None or nearest.large != row or not nearest.rejects:
        return nearest
    cases = {test.small: test for test in tests if test.large == row}
    lesser = {test.small for test in tests if test.large in cases}
    standing = [test for small, test in cases.items() if small not in lesser and not test.rejects]
    return max(standing, key=lambda test: test.pvalue, default=nearest)


def _test_notes(shown: list[NestedTest | None], tests: list[NestedTest]) -> list[Note]:
    """Whom each row is tested against, and the tests that no row shows."""
    notes = []
    for row, test in enumerate(shown):
        if test and (other := test.small + test.large - row) != row - 1:
            text = f"The F test in row {row + 1} is against row {other + 1}."
            notes.append(Note("tested_against", text))
        own = [each for each in tests if each.large == row]
        if any(each not in shown for each in own):
            results = (f"row {each.small + 1} (p = {each.pvalue:.2g})" for each in own)
            text = f"Row {row + 1} is tested against each special case of it: {listing(results)}."
            notes.append(Note("tested_against", text))
        if row and not any(row in (each.small, each.large) for each in tests):
            text = (
                f"Row {row + 1} has no F test, which needs one model to be a special case of "
                "the other, and the larger to have converged with some scatter. Compare by AICc."
            )
            notes.append(Note("not_nested", text))
    return notes


def _label(estimate: Estimate) -> str:
    model, fixed = estimate.problem.model, estimate.problem.fixed
    held = "".join(f", {name_text(n)} = {number_text(value)}" for n, value in fixed.items())
    return (model.original or model).text + held


def _difference(first: Estimate, second: Estimate) -> str:
    one, other = first.problem, second.problem
    if one.loss != other.loss:
        return f"one has the loss {one.loss}, and the other {other.loss}. Use the same"
    errors = [np.array(list((problem.x_sigma or {}).values())) for problem in (one, other)]
    if not np.array_equal(errors[0], errors[1]):
        return "their sigma_x differ. Give both the same"
    if first.is_linearized != second.is_linearized:
        return "one is a straight-line form, and the other is not. Fit both in the same way"
    if not np.array_equal(one.y, other.y) or not _same(one.counts, other.counts):
        sides = [to_text(problem.model.response) for problem in (one, other)]
        if sides[0] != sides[1] and first.n == second.n:
            return f"one fits {sides[0]}, and the other {sides[1]}. Use the same left side"
        counted = f" ({first.n:,} and {second.n:,} points)" * (first.n != second.n)
        return f"they use different rows{counted}. Fit both to the same data"
    rules = one.weighting, other.weighting
    if rules[0].follows_fit and rules[1].follows_fit:
        same = rules[0].formula is rules[1].formula
    else:
        same = rules[0].follows_fit == rules[1].follows_fit and rules[0].known == rules[1].known
        same = same and _same(rules[0].values, rules[1].values)
    return "" if same else "their sigma or weights differ. Weight both in the same way"


def _same(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    return bool(np.all((1 if first is None else first) == (1 if second is None else second)))


def _is_nested(small: Estimate, large: Estimate) -> bool:
    """Whether the larger model can draw the smaller one's curve, however each was spelled."""
    if _shares_more(small, large):
        return not (small.problem.model.is_wide and large.problem.weighting.follows_fit)
    if small.problem.model.is_wide or large.problem.model.is_wide:
        return False
    curve = small.curve_values
    imitation = best_refit(large.problem._replace(y=curve), None, large.params | small.params)
    share = _REPRODUCED if imitation.converged else _APPROACHED
    return bool(imitation.sse <= share * (curve @ curve) * large.n / len(curve))


def _shares_more(small: Estimate, large: Estimate) -> bool:
    """Whether the two have one formula, and the smaller only shares or fixes more of it."""
    model, theirs = small.problem.model, large.problem.model.grouping
    mine = model.grouping or (theirs and theirs._replace(expression=model.expression, own=()))
    if not (mine and theirs and mine.labels == theirs.labels and {*mine.own} <= {*theirs.own}):
        return False
    limits = {**large.problem.bounds, **{n: (v, v) for n, v in large.problem.fixed.items()}}
    values = small.params
    return mine.text(mine.expression) == mine.text(theirs.expression) and all(
        low <= values[mine.name(parameter, series)] <= high
        for parameter in (theirs.parameters if limits else ())
        for series, name in enumerate(theirs.names(parameter))
        for low, high in [limits.get(name, (-math.inf, math.inf))]
    )


def _f_test(small: Estimate, large: Estimate) -> tuple[float, float]:
    rise, tested = small.objective - large.objective, small.dof - large.dof
    if large.problem.weighting.follows_fit or large.loss in ROBUST:
        rise = rise_to(large, small.problem, small.params)[0]
    ratio = max(rise, 0) / tested / large.variance
    return ratio, chance_of_f(ratio, tested, noise_dof(large))
