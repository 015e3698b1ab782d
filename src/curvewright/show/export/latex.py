"""The model, the fitted equation and the parameters, for a document that loads amsmath."""

import re

from curvewright.formula.graph import Node, number, substitute
from curvewright.formula.parser import parse_formula
from curvewright.problem.estimate import Estimate
from curvewright.show import summary
from curvewright.show.export import remarks
from curvewright.show.export.form import form_of
from curvewright.show.latex import ascii_math, name_latex, number_latex, numeral_latex, to_latex
from curvewright.show.numbers import with_error

_READABLE = 1e-7  # of the curve's range, within which the equation's digits draw it


def write(estimate: Estimate) -> str:
    model, form = estimate.problem.model.original or estimate.problem.model, form_of(estimate)
    grouping, left = model.grouping, to_latex(model.response)
    sides: list[Node] = [grouping.expression if grouping else model.expression]
    if form.centred and not grouping:
        sides.append(substitute(form.expression, {n: number(v) for n, v in form.constants.items()}))
    elif not grouping:
        sides.append(parse_formula(summary.equation(estimate, _READABLE), printed=True).expression)
    rows = [f"{left} &= {to_latex(side)}" for side in sides]
    rows += [f"{name_latex(name)} &= {_value(estimate, name)}" for name in estimate.params]
    said = [
        f"{remarks.OPENING} It needs amsmath. Each value stands with its standard error.",
        *(remarks.described(estimate, name) for name in model.predictors),
        *remarks.cautions(estimate, form),
    ]
    lines = [f"% {remarks.inert(line)}" for line in said]
    body = ascii_math(" \\\\\n".join(f"  {row}" for row in rows))
    return "\n".join([*lines, r"\begin{align*}", body, r"\end{align*}", ""])


def _value(estimate: Estimate, name: str) -> str:
    value = estimate.params[name]
    if name in estimate.problem.fixed:
        return number_latex(value) + r" \quad \text{(fixed)}"
    shown = with_error(value, estimate.stderr[name]).replace("±", r"\pm")
    return re.sub(r"\S+e-?\d+", lambda numeral: numeral_latex(numeral[0]), shown)
