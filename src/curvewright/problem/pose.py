"""From the arguments of `fit` to a checked problem."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.all_rows import PLACE
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node
from curvewright.formula.printing import number_text, to_text
from curvewright.notes import Note
from curvewright.problem.binding import bound
from curvewright.problem.choices import Choices, checked_choices
from curvewright.problem.functions import Reading, read_function
from curvewright.problem.losses import checked_loss, in_units_of, x_sigmas
from curvewright.problem.model import Model, model_for, read_formula
from curvewright.problem.needs import Needs
from curvewright.problem.problem import Problem, Rows, Weighting
from curvewright.problem.sizes import LARGEST, RANGE, SMALLEST, refuse_extreme
from curvewright.problem.source import Selection, Source, Wanted, unmasked, without_gaps
from curvewright.problem.units import response_unit

Stated = str | Callable[..., Any] | Reading  # a model as it is given

METHODS = ("linearized",)
NOISE, COUNTS = "`noise`", "`counts`"  # no typed name holds a backtick
_MOST_COUNTS = 2.0**53
_RULES = {
    "sigma": "must be positive and finite",
    "weights": "must be finite and not negative",
    "sigma_x": "must be finite and not negative",
    "counts": "must be whole numbers, and not negative",
}


class Specification(NamedTuple):
    """Everything about a problem but its numbers, and the columns that are `wanted` for it."""

    model: Model
    choices: Choices
    weighting: Weighting
    count_formula: Node | None
    wanted: Wanted
    units: Mapping[str, str]
    loss: str
    x_noise: Mapping[str, Node | None]  # by predictor; None where it is one of the `wanted`


def pose(stated: Stated, source: Source, *, where: Any = None, **options: Any) -> Problem:
    specified = specify(stated, source, **options)
    return assemble(specified, selected(specified, source, where))


def selected(specified: Specification, source: Source, where: Any) -> Selection:
    """A function that could not be traced may need the rows that `where` leaves out."""
    model = specified.model
    chosen = source.select(specified.wanted, where, model.columns)
    if not model.opaque or where is None:
        return chosen
    predictors = {name: specified.wanted[name] for name in model.predictors}
    return source.with_masked_rows(chosen, predictors, where, model.columns)


def specify(
    stated: Stated,
    source: Source,
    *,
    start: Any = None,
    bounds: Any = None,
    fixed: Any = None,
    sigma: Any = None,
    weights: Any = None,
    counts: Any = None,
    method: str | None = None,
    loss: Any = None,
    sigma_x: Any = None,
) -> Specification:
    arrays: Mapping[str, Any] = {}
    if callable(stated):
        stated = read_function(stated, source, start, bounds, fixed)
    if isinstance(stated, Reading):
        model, arrays = stated.model, stated.arrays
    else:
        if not isinstance(stated, str):
            read_formula(stated)
        model = model_for(stated, source.frame.names, source.x, source.y)
    if method is not None:
        if not isinstance(method, str) or method not in METHODS:
            raise InputError(f"There is no method {method!r}. Leave it out, or use 'linearized'.")
        model = model.linearized
    if sigma is not None and weights is not None:
        raise InputError("Give sigma (known errors) or weights (relative ones), not both.")
    choices = checked_choices(model, start, bounds, fixed)

    needs = Needs(model, source, arrays)
    wanted, units = needs.wanted, needs.units
    formula = None
    if sigma is not None:
        formula = needs.deviation(sigma, NOISE, "sigma", *response_unit(model, units))
    elif weights is not None:
        formula = needs.option(weights, NOISE, "weights")
    count_formula = None if counts is None else needs.option(counts, COUNTS, "counts")
    follows = formula is not None and sigma is None and (model.measured or "y") in formula.names
    weighting = Weighting(None, sigma is not None, formula, follows)
    if not isinstance(loss, str) or loss != "squares" or sigma_x is not None:
        loss = checked_loss(loss, model, weighting, sigma_x is not None)
    has_y_noise = sigma is not None or weights is not None
    x_noise = {
        name: needs.deviation(
            given, x_noise_key(name), "sigma_x", units.get(name), model.columns[name]
        )
        for name, given in (
            {} if sigma_x is None else x_sigmas(sigma_x, model, has_y_noise)
        ).items()
    }
    return Specification(
        model, choices, weighting, count_formula, wanted, units, loss or "squares", x_noise
    )


def x_noise_key(predictor: str) -> str:
    return f"`noise in {predictor}`"


def assemble(specified: Specification, selection: Selection, *, alone: bool = True) -> Problem:
    """`selection` is used up. A series that is not fitted `alone` may have very few points."""
    model, choices, weighting, count_formula, wanted, units, loss, x_noise = specified
    if binds := model.opaque and not model.grouping:
        selection.columns[PLACE] = np.arange(
            len(selection.columns[next(iter(model.columns))]) + 0.0
        )
    every = selection
    selection = without_gaps(unmasked(selection), wanted)
    if NOISE in wanted or (weighting.formula is not None and not weighting.follows_fit):
        role = "sigma" if weighting.known else "weights"
        selection = _checked(selection, NOISE, weighting.formula, role)
    if COUNTS in wanted or count_formula is not None:
        selection = _checked(selection, COUNTS, count_formula, "counts")
    for name, formula in x_noise.items():
        selection = _checked(selection, x_noise_key(name), formula, "sigma_x")
    columns = selection.columns
    clocks, keys = selection.clocks, {name: x_noise_key(name) for name in x_noise}
    x_sigma = {
        n: in_units_of(clocks.get(n), columns.pop(k), clocks.get(k)) for n, k in keys.items()
    }
    if NOISE in columns:
        weighting = weighting._replace(values=columns.pop(NOISE))
    repeats = columns.pop(COUNTS, None)
    _refuse_outside_domain(model, columns, selection.rows)
    problem = Problem(
        model, columns, response_values(model, columns, selection.rows), weighting, repeats,
        *choices, selection.rows, selection.dropped, selection.clocks, units,
        (*model.notes, *selection.notes), loss, x_sigma or None,
    )  # fmt: skip
    for name in model.predictors:
        if name in columns:  # that which tells a joint fit's series apart comes later
            refuse_extreme(model.columns[name], columns[name])
    refuse_extreme("The response", problem.y)
    if alone:
        _refuse_too_few(problem)
    return bound(problem, every.columns, every.rows) if binds and len(problem.y) else problem


def _checked(selection: Selection, key: str, formula: Node | None, role: str) -> Selection:
    """Refuse impossible values of sigma, weights or counts. Rows that count for nothing go."""
    columns = selection.columns
    if formula is not None:
        columns[key] = evaluate(formula, columns) + np.zeros(len(next(iter(columns.values()))))
    values = columns[key]
    if not (fine := is_allowed(values, role)).all():
        row = int(fine.argmin())
        raise InputError(f"{_objection(role, values[row])} in {selection.rows.place(row)}.")
    if role == "sigma_x" or values.all():
        return selection
    if role == "weights":
        text = f"Rows of zero weight were left out ({np.count_nonzero(values == 0):,} in all)."
        selection.notes.append(Note("zero_weight", text))
    return selection.keeping(values > 0)


def refuse_impossible_constants(specified: Specification) -> None:
    """One value of sigma, weights or counts for every row is the call's fault, not a series'."""
    role = "sigma" if specified.weighting.known else "weights"
    for formula, its_role in (
        (specified.weighting.formula, role),
        (specified.count_formula, "counts"),
        *((each, "sigma_x") for each in specified.x_noise.values()),
    ):
        if formula is not None and not formula.names:
            value = evaluate(formula, {})
            if not is_allowed(value, its_role):
                raise InputError(f"{_objection(its_role, value)}.")


def _objection(role: str, value: Any) -> str:
    extreme = role == "sigma" and 0 < value < np.inf
    return f"{role} {f'must lie {RANGE}' if extreme else _RULES[role]}, but is {value:g}"


def is_allowed(values: np.ndarray, role: str) -> np.ndarray:
    if role == "counts":
        return (values >= 0) & (values < _MOST_COUNTS) & (values == np.floor(values))
    if role == "sigma":
        return (values >= SMALLEST) & (values <= LARGEST)
    return (values >= 0) & (values < np.inf)


def response_values(model: Model, columns: Mapping[str, np.ndarray], rows: Rows) -> np.ndarray:
    if not model.response.args:
        return columns[model.response.name]
    values = evaluate(model.response, columns)
    refuse_undefined(model.response, values, model, columns, rows)
    return np.asarray(values)


def refuse_undefined(
    part: Node, values: np.ndarray, model: Model, columns: Mapping[str, np.ndarray], rows: Rows
) -> None:
    """Raise, naming the first such row, if `values` of `part` are not all finite."""
    if np.isfinite(values).all():
        return
    row = int(np.isfinite(values).argmin())
    there = listing(
        f"{column} is {number_text(float(columns[name][row]))}"
        for name, column in model.columns.items()
        if name in part.names
    )
    way_out = "Leave such rows out with where, or change the formula."
    if model.original is not None:
        way_out = "The straight-line form cannot use such a row; a fit without that method may."
    raise InputError(
        f"{to_text(part)} has no finite value in {rows.place(row)}"
        f"{', where ' + there if there else ''}. {way_out}"
    )


def _refuse_outside_domain(model: Model, columns: Mapping[str, np.ndarray], rows: Rows) -> None:
    family = model.family
    if family and family.guards_domain and (outside := family.outside(columns["x"])).any():
        row = int(outside.argmax())
        raise InputError(
            f"The model {family.name} needs {family.domain}, but {model.columns['x']} is "
            f"{number_text(float(columns['x'][row]))} in {rows.place(row)}. Leave such rows out "
            f"with where, or type the formula itself: {family.formula}"
        )


def _refuse_too_few(problem: Problem) -> None:
    free = len(problem.model.parameters) - len(problem.fixed)
    if problem.n < max(free, 1):
        dropped = f" ({problem.dropped} more have a missing value)" * bool(problem.dropped)
        names = listing(name for name in problem.model.parameters if name not in problem.fixed)
        needs = f"at least {free} are needed to fit {names}" if free else "one is needed"
        raise InputError(f"Too few points: {problem.n} can be used{dropped}, and {needs}.")
