"""What a fit says of itself: its equation, its printed report, and the same as plain values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from curvewright.errors import listing
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, number, rewrite, substitute
from curvewright.formula.printing import name_text, to_text
from curvewright.infer.diagnostics import fit_notes
from curvewright.problem.estimate import Estimate
from curvewright.problem.losses import OBJECTIVES, ROBUST
from curvewright.problem.model import Model
from curvewright.show.numbers import branches_text, figure, json_ready, rounded, with_error
from curvewright.show.report import Report

if TYPE_CHECKING:
    from curvewright.infer.derive import Derived

# How closely an equation's text must reproduce the curve, as a share of the curve's range.
_EXACT, _READABLE = 1e-13, 1e-5
_SHOWN = 3  # series, of a joint fit that is not written out
_SHORTCUTS = ("not_profiled", "no_interval")  # notes on derived values that a print repeats
_KEYS = (
    "params", "stderr", "covariance", "n", "dof", "dropped", "sse", "sst", "residual_sd", "r2",
    "adjusted_r2", "r", "aicc", "bic", "objective", "chi2", "reduced_chi2", "pvalue", "converged",
)  # fmt: skip


def derived(estimate: Estimate, level: float = 0.95) -> dict[str, Derived]:
    family = estimate.problem.model.family
    if not family or not family.derived:
        return {}
    from curvewright.infer.quantities import quantities

    return quantities(estimate, level)


def is_approximate(quantity: Derived) -> bool:
    return any(note.code == "not_profiled" for note in quantity.notes)


def equation(estimate: Estimate, tolerance: float = _EXACT) -> str:
    model, exact = estimate.problem.model.original or estimate.problem.model, estimate.params
    if model.is_wide:
        return readable_equation(estimate, 17)
    if model.opaque:  # it may be defined only on its own rows
        return _filled(
            model, {n: rounded(v, 17 if tolerance <= _EXACT else 7) for n, v in exact.items()}
        )
    across = {name: np.linspace(*ends, 41) for name, ends in estimate.ranges.items()}
    curve = np.atleast_1d(evaluate(model.expression, across | exact))
    finite = np.isfinite(curve)
    allowed = tolerance * (np.ptp(curve[finite]) or abs(curve[finite][0])) if finite.any() else 0
    for digits in range(6, 18):
        values = {name: rounded(value, digits) for name, value in exact.items()}
        drawn = np.atleast_1d(evaluate(model.expression, across | values))
        if (abs(drawn[finite] - curve[finite]) <= allowed).all():
            break
    return _filled(model, values)


def readable_equation(estimate: Estimate, digits: int = 6) -> str:
    """In a joint fit, only the shared values are filled in."""
    model, exact = estimate.problem.model, estimate.params
    if (grouping := model.grouping) is None:
        return equation(estimate, _READABLE)
    common = {*grouping.parameters} - {*grouping.own}
    filled = substitute(grouping.expression, {n: number(rounded(exact[n], digits)) for n in common})
    return f"{to_text(model.response)} = {grouping.text(filled)}"


def _filled(model: Model, values: dict[str, float]) -> str:
    filled = substitute(model.expression, {name: number(value) for name, value in values.items()})
    return f"{to_text(model.response)} = {to_text(rewrite(filled, _settled))}"


def _settled(node: Node) -> Node:
    """Where the numbers alone choose a branch, only that one is shown."""
    if node.op != "where" or node.args[0].names:
        return node
    return node.args[1 if evaluate(node.args[0], {}) else 2]


def as_dict(estimate: Estimate) -> dict[str, Any]:
    model = estimate.problem.model
    keys = [key for key in _KEYS if key != "covariance" or not model.is_wide]
    return {
        "formula": (model.original or model).text,
        "columns": dict(model.columns),
        "equation": equation(estimate),
        **{key: json_ready(getattr(estimate, key)) for key in (*keys, *_own_keys(estimate))},
        "derived": {name: each.to_dict() for name, each in derived(estimate).items()},
        "notes": [note.to_dict() for note in fit_notes(estimate)],
    }


def _own_keys(estimate: Estimate) -> tuple[str, ...]:
    rows = bool(len(estimate.problem.y))
    if estimate.loss in ROBUST:
        return ("loss", "scale", "discounted")[: 2 + rows]
    return ("loss", "peaks")[: 1 + (rows and estimate.loss == "minimax")]


def report(estimate: Estimate) -> Report:
    values = [*_values(estimate), *_derived_values(estimate)]
    remarks = (note for each in derived(estimate).values() for note in each.notes)
    shortcuts = dict.fromkeys(note for note in remarks if note.code in _SHORTCUTS)
    return Report(
        _heading(estimate), values, goodness(estimate), (*fit_notes(estimate), *shortcuts)
    )


def _heading(estimate: Estimate) -> list[str]:
    problem, model = estimate.problem, estimate.problem.model

    def described(name: str) -> str:
        column, unit = model.columns[name], problem.units.get(name)
        return (
            name_text(name)
            + f" is {name_text(column)}" * (column != name)
            + f" ({unit})" * bool(unit)
        )

    renamed = any(name != column for name, column in model.columns.items())
    columns = ("; ".join if renamed else listing)(map(described, model.columns))
    lines = [
        f"Model    {(model.original or model).text}",
        f"Fit      {readable_equation(estimate)}",
        f"Columns  {columns}",
    ]
    response = to_text(model.response)
    if model.original is not None:
        lines.append(f"Method   the straight line {model.text}; the figures are on y's own scale")
    elif model.response.args:
        curve = f"in {name_text(model.measured)}" if model.measured and model.inverse else "too"
        lines.append(f"Scale    the figures are for {response}; the curve is given {curve}")
    if (formula := problem.weighting.formula) is not None:
        follows = ", at the fitted values" * problem.weighting.follows_fit
        lines.append(
            f"{'Sigma' if problem.weighting.known else 'Weights':9}{to_text(formula)}{follows}"
        )
    if problem.loss != "squares":
        lines.append(f"Loss     {problem.loss}")
    elif problem.x_sigma:
        lines.append(f"Loss     orthogonal distance, with errors in {listing(problem.x_sigma)}")
    if not estimate.converged:
        lines.append("Status   NOT CONVERGED")
    return lines


def _values(estimate: Estimate) -> list[tuple[str, str, str]]:
    errors, rows = estimate.stderr, []
    values = estimate.params
    if (grouping := estimate.problem.model.grouping) and not grouping.written_out:
        shown = (name for each in grouping.parameters for name in grouping.names(each)[:_SHOWN])
        values = {name: values[name] for name in shown}
    for name, value in values.items():
        if name in estimate.problem.fixed:
            rows.append((name_text(name), figure(value, 15), "(fixed)"))
        else:
            remark = "" if math.isfinite(errors[name]) else "(no standard error: see the notes)"
            rows.append((name_text(name), with_error(value, errors[name]), remark))
    hidden = len(errors) - len(rows)
    return rows + [("…", f"{hidden:,} more, in `params`", "")] * bool(hidden)


def _derived_values(estimate: Estimate) -> list[tuple[str, str, str]]:
    rows = []
    for name, each in derived(estimate).items():
        kind = "approximate " * is_approximate(each) + "95% interval"
        interval = f", {kind} {branches_text(each.branches)}" if each.lower < each.upper else ""
        rows.append((name, with_error(each.value, each.stderr), f"(derived{interval})"))
    return rows


def goodness(estimate: Estimate) -> list[tuple[str, str]]:
    labelled = {
        **({OBJECTIVES[estimate.loss]: estimate.objective} if estimate.loss != "squares" else {}),
        "robust scale": estimate.scale,
        "sum of squares, Sr": estimate.sse,
        "total squares, St": estimate.sst,
        "residual SD, s_y/x": estimate.residual_sd,
        "r²": estimate.r2,
        "adjusted r²": estimate.adjusted_r2,
        "r": estimate.r,
        "AICc": estimate.aicc,
        "BIC": estimate.bic,
        "χ²": estimate.chi2,
        "reduced χ²": estimate.reduced_chi2,
        "p-value of χ²": estimate.pvalue,
    }
    counted = [("points, n", f"{estimate.n:,}"), ("degrees of freedom", f"{estimate.dof:,}")]
    return counted + [(label, figure(v)) for label, v in labelled.items() if math.isfinite(v)]
