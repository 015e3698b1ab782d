"""What the report of each kind of result holds."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.printing import to_text
from curvewright.infer.predict import as_given
from curvewright.show import summary
from curvewright.show.document import Block, Equation, Heading, Paragraph
from curvewright.show.figures.many import label_texts
from curvewright.show.latex import to_latex
from curvewright.show.numbers import WITHHELD, branches_text, figure, with_error
from curvewright.show.report import Report
from curvewright.show.reports import calls
from curvewright.show.shown import Kind
from curvewright.tables.display import excerpt

_MOST_ROWS = 400  # of a table; a longer one shows its ends
_MOST_PROFILED = 40  # parameters; beyond that the intervals are Wald's
_LONGEST_EQUATION = 400  # characters; a longer one is left as text


class Listing(NamedTuple):
    """A table. `align` has < or > for each column."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    remark: str = ""


@dataclass
class Page:
    """`facts` and `figures` are (label, text). `appendix` holds tables that start folded."""

    title: str
    call: calls.Call
    warning: str = ""
    equation: Equation | None = None
    facts: Sequence[tuple[str, str]] = ()
    tables: list[Listing] = field(default_factory=list)
    figures: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()
    working: Sequence[Block] = ()
    appendix: list[Listing] = field(default_factory=list)


def listing_of(caption: str, table: Mapping[str, Any]) -> Listing:
    columns = {name: np.asarray(column) for name, column in table.items()}
    whole = max(map(len, columns.values())) <= _MOST_ROWS
    header, rows, align, size = excerpt(columns, getattr(table, "units", {}), whole)
    return Listing(caption, header, rows, align, "".join(size).strip("[]"))


def _facts(lines: Sequence[str]) -> list[tuple[str, str]]:
    """A printed heading has its labels set off by two spaces or more."""
    parts = (line.partition("  ") for line in lines)
    return [(label, text.strip()) for label, _, text in parts if text]


def _from_print(title: str, printed: Report, call: calls.Call) -> Page:
    return Page(
        title, call, facts=_facts(printed.heading), figures=printed.figures, notes=printed.notes
    )


def _working(result: Any) -> Sequence[Block]:
    try:
        blocks = list(result.steps().blocks)
    except InputError:  # not every result has a hand method
        return ()
    notes = Heading("Notes")  # the page has them already
    ends = [k for k, block in enumerate(blocks) if isinstance(block, Heading) and block == notes]
    tail = ends and all(isinstance(block, Paragraph) for block in blocks[ends[-1] + 1 :])
    return blocks[: ends[-1]] if tail else blocks


def _fit_page(fit: Any) -> Page:
    estimate = fit._estimate
    estimate.require_data()
    model = estimate.problem.model.original or estimate.problem.model
    title = f"Fit of {model.columns.get(model.measured) or to_text(model.response)}"
    title += f" against {', '.join(model.columns[n] for n in model.predictors)}" * bool(
        model.predictors
    )
    page = _from_print(title, summary.report(estimate), calls.fit_call(estimate))
    if not model.opaque and len(model.text) <= _LONGEST_EQUATION:
        right = model.grouping.expression if model.grouping else model.expression
        page.equation = Equation(model.text, f"{to_latex(model.response)} = {to_latex(right)}")
    if not fit.converged:
        page.warning = "The fit did not converge. These are the values at which it stopped."
    page.tables, remarks = _parameter_tables(fit)
    page.notes, page.working = list(dict.fromkeys([*page.notes, *remarks])), _working(fit)
    problem = estimate.problem
    columns = {"row": estimate.rows + 1} | {
        name: as_given(problem, name, values) for name, values in problem.columns.items()
    }
    scale = f" {to_text(model.response)}" * bool(model.response.args)
    columns |= {f"(fitted{scale})": estimate.fitted, "(residual)": estimate.residuals}
    page.appendix.append(listing_of("The points", columns))
    return page


def _value_cells(value: float, error: float, *branches: tuple[float, float]) -> list[str]:
    is_given = branches[0][0] < branches[-1][1]
    interval = branches_text(branches).replace("inf", "∞") if is_given else WITHHELD
    return [with_error(value, error), interval]


def _parameter_tables(fit: Any) -> tuple[list[Listing], Sequence[str]]:
    """With the notes on their intervals."""
    problem, errors, rows = fit._estimate.problem, fit.stderr, []
    family, method = problem.model.family, "Wald's formula"
    found = fit.intervals("wald")
    if len(errors) <= _MOST_PROFILED:
        with suppress(InputError):  # some criteria have no profile
            found, method = fit.intervals(), "profile"
    for name, value in list(fit.params.items())[:_MOST_ROWS]:
        cells = _value_cells(value, errors[name], found.get(name, (math.nan, math.nan)))
        cells = [figure(value, 15), "fixed"] if name in problem.fixed else cells
        rows.append([name, *cells, *([family.parameters[name].meaning] if family else [])])
    header = ["", "value ± standard error", "95% interval", *["meaning"] * bool(family)]
    remark = f"The intervals are by {method}."
    remark += f" The first {len(rows)} of {len(errors):,} are shown." * (len(rows) < len(errors))
    tables = [Listing("Parameters", header, rows, "<>><", remark)] * bool(rows)
    if derived := fit.derived:
        rows = [[n, *_value_cells(d.value, d.stderr, *d.branches)] for n, d in derived.items()]
        rough = [name for name, each in derived.items() if summary.is_approximate(each)]
        remark = f"The intervals of {listing(rough)} are approximate." * bool(rough)
        tables.append(Listing("Derived quantities", header[:3], rows, "<>>", remark))
    return tables, found.notes


def _batch_page(fits: Any) -> Page:
    fits = fits.compute()
    call = calls.batch_call(fits, label_texts(fits) if len(fits) <= calls.MOST_ROWS else "0")
    page = Page(
        f"Fits of {len(fits):,} series", call, facts=_facts(fits._heading()), notes=fits.notes
    )
    if failed := len(fits) - np.count_nonzero(fits.converged):
        page.warning = (
            f"{failed:,} of {len(fits):,} series have no converged fit; their status says why."
        )
    if fits.shared and np.any(fits.converged):
        joint = fits.joint
        printed, (page.tables, remarks) = summary.report(joint._estimate), _parameter_tables(joint)
        page.figures = printed.figures
        page.notes = list(dict.fromkeys([*fits.notes, *printed.notes, *remarks]))
    page.tables.append(listing_of("Each series", _compact(fits)))
    return page


def _compact(fits: Any) -> Mapping[str, Any]:
    """Each value beside its error, so that the status stays on the page."""
    table = fits.table()
    if len(fits) > _MOST_ROWS:
        return table
    names, columns = list(table), dict(table)
    for name in fits.params:
        label = names[names.index(f"{name}_stderr") - 1]
        pairs = zip(table[label].tolist(), columns.pop(f"{name}_stderr").tolist(), strict=True)
        columns[label] = [with_error(*pair) if pair[1] else figure(pair[0]) for pair in pairs]
    del columns[names[-2]]  # "converged", which the status tells too
    return columns


def _ranking_page(ranking: Any) -> Page:
    page = _fit_page(ranking.best)
    page.title = page.title.replace("Fit of", "Models for", 1)
    page.facts, page.call = [("Best", ranking.names[0]), *page.facts], calls.ranking_call(ranking)
    table = listing_of("Ranking", ranking._brief())
    formulas = listing_of("The models", {n: ranking.table()[n] for n in ("model", "formula")})
    remark = "The score is how far a model lies behind the best; the weight is its share of belief."
    best = [each._replace(caption=f"{each.caption} of {ranking.names[0]}") for each in page.tables]
    page.tables = [table._replace(remark=remark), formulas, *best]
    page.notes = list(dict.fromkeys([*ranking.notes, *page.notes]))
    if len(ranking.set_aside["model"]):
        page.appendix.append(listing_of("Models set aside", ranking.set_aside))
    return page


def _ratio_page(ratio: Any) -> Page:
    printed = ratio._report()
    page = _from_print(
        printed.heading[0], printed._replace(heading=printed.heading[1:]), calls.ratio_call(ratio)
    )
    page.tables, page.working = [listing_of("Class means", ratio.means)], _working(ratio)
    return page


def _description_page(sample: Any) -> Page:
    printed = sample._report()._replace(heading=())
    return _from_print(f"Description of {sample.name}", printed, calls.description_call(sample))


def _interpolant_page(curve: Any) -> Page:
    x, y, _ = curve._given
    title = f"Interpolation of {y.name} against {x.name}"
    page = _from_print(title, curve._report(), calls.interpolant_call(curve))
    page.appendix = [listing_of("The points", {"x": x.shown(x.values), "y": y.shown(y.values)})]
    return page


PAGES: dict[Kind, Callable[[Any], Page]] = {
    "fit": _fit_page,
    "batch": _batch_page,
    "ranking": _ranking_page,
    "ratio": _ratio_page,
    "description": _description_page,
    "interpolant": _interpolant_page,
}
