"""The whole working of a fit: the problem, the route to its answer, and the answer's worth."""

import math
from collections.abc import Iterator
from numbers import Real

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.algebra import linear_parameters
from curvewright.formula.graph import substitute, symbol
from curvewright.formula.parser import parse_formula
from curvewright.formula.printing import name_text, to_text
from curvewright.infer.diagnostics import fit_notes
from curvewright.problem.estimate import Estimate
from curvewright.problem.model import FITTED
from curvewright.show import summary
from curvewright.show.document import Block, Document, Heading, Paragraph
from curvewright.show.steps import notation as nt
from curvewright.show.steps.goodness import goodness_steps
from curvewright.show.steps.linear import linear_steps
from curvewright.show.steps.nonlinear import nonlinear_steps
from curvewright.show.steps.sheet import Sheet, on_bounds, sheet_for
from curvewright.show.steps.straight_line import straight_line_steps

_CURVE_TOLERANCE = 1e-5  # how closely the printed curve follows the fit, as a share of its range


def fit_steps(estimate: Estimate, base: float | str | None = None) -> Document:
    """The working, with logarithms to `base` (e or 10) in a straight-line form."""
    if not estimate.problem.is_plain:
        raise InputError("The working is that of least squares in y. This fit has another loss.")
    common = _is_common(base)
    estimate.require_data()
    estimate.problem.model.require_formula("Showing the working")
    sheet = sheet_for(estimate)
    # An overflow in a hand method is part of the story, and is told where it happens.
    with np.errstate(all="ignore"):
        blocks = [
            *_statement(estimate, sheet),
            *_route(estimate, sheet, common),
            *_curve(estimate),
            *goodness_steps(estimate, sheet),
        ]
    if notes := fit_notes(estimate):
        blocks += [Heading("Notes"), *(Paragraph(str(note)) for note in notes)]
    return Document(blocks)


def _is_common(base: object) -> bool:
    if base is None or (isinstance(base, Real | str) and base in ("e", math.e, 10, "10")):
        return base in (10, "10")
    raise InputError(
        f"base must be 10 or e, not {base!r:.40}. Leave it out for natural logarithms."
    )


def _statement(estimate: Estimate, sheet: Sheet) -> Iterator[Block]:
    problem = estimate.problem
    model = problem.model.original or problem.model
    yield Heading("The model")
    yield nt.equal(model.response, model.expression)
    if meanings := [
        f"{name_text(name)} is the column {column}" + (f" ({unit})." if unit else ".")
        for name, column in model.columns.items()
        if (unit := problem.units.get(name)) or column != name
    ]:
        yield Paragraph(" ".join(meanings))
    if problem.fixed:
        yield Paragraph("Fixed, and so not among the unknowns:")
        yield nt.assignments(problem.fixed)
    if bound := on_bounds(estimate):
        yield Paragraph(
            "The best fit within the bounds lies on a bound, where the derivative of Sr need not "
            "be zero. So the working holds this value, and solves for the other parameters:"
        )
        yield nt.assignments(bound)
    elif problem.bounds:
        yield Paragraph("The answer lies inside the bounds, so they do not change it.")
    if sheet.weights is not None:
        yield Paragraph(" ".join(_weights(estimate, sheet.letter("w").text)))


def _weights(estimate: Estimate, letter: str) -> Iterator[str]:
    weighting, counted = estimate.problem.weighting, estimate.problem.counts is not None
    sources = ["the number of times that it was observed"] * counted
    if weighting.known:
        sources.insert(0, "1/σ²")
    elif estimate.solution.weights is not None:
        sources.insert(0, to_text(weighting.formula) if weighting.formula else "the weight given")
    yield f"Each row has a weight {letter}, which is {' times '.join(sources)}."
    if weighting.follows_fit:
        yield (
            "In that formula the response stands for its fitted value, so the fit was repeated "
            "with new weights each time. The working uses the last weights throughout."
        )
    if estimate.is_linearized and estimate.problem.model.response.args:
        yield (
            "For the straight line, σ is carried through the transform: it is multiplied by "
            "|dY/dy|. The figures of fit use y's own σ."
            if weighting.known
            else "The straight line takes these weights unchanged."
        )
    if weighting.known:
        yield "With these weights Sr is χ²."


def _route(estimate: Estimate, sheet: Sheet, common: bool) -> Iterator[Block]:
    model, unknowns = estimate.problem.model, list(sheet.answer)
    form = model.family.straight_line if model.family else None
    # Where y is not transformed, the form is the direct fit, and adds only a change of base.
    rebased = common and form is not None and form.ordinate == "y" and form.abscissa != "x"
    if form and (model.response.args or rebased) and unknowns:
        yield from straight_line_steps(estimate, sheet, form, common)
        return
    if common:
        offer = ' For that, fit with method="linearized".' * bool(form and form.ordinate != "y")
        yield Paragraph(f"Base 10 applies only to the logarithms of a straight-line form.{offer}")
    if linear_parameters(sheet.expression, unknowns) == unknowns:
        yield from linear_steps(sheet, determined=estimate.solution.rank >= len(unknowns))
    else:
        yield from nonlinear_steps(sheet, estimate.problem)


def _curve(estimate: Estimate) -> Iterator[Block]:
    model = estimate.problem.model.original or estimate.problem.model
    filled = parse_formula(summary.equation(estimate, _CURVE_TOLERANCE), printed=True).expression
    yield Heading("The fitted curve")
    if not estimate.converged:
        yield Paragraph("The fit did not converge. These are the values at which it stopped.")
    if estimate.params:
        yield nt.assignments(estimate.params)
    yield nt.equal(model.response, filled)
    if model.response.args and model.measured and model.inverse:
        yield Paragraph("Transformed back:")
        yield nt.equal(symbol(model.measured), substitute(model.inverse, {FITTED: filled}))
