"""Places at which a fitted curve is asked for, in whatever form the user gives them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.problem.estimate import Estimate
from curvewright.problem.pose import NOISE
from curvewright.problem.problem import Problem
from curvewright.problem.signature import predictors_in
from curvewright.problem.units import differ, response_unit
from curvewright.tables.frames import Frame
from curvewright.tables.numbers import to_numbers
from curvewright.tables.quantities import differences, in_unit


class NewPoints(NamedTuple):
    """Flat columns, and the shape that the user gave them in."""

    columns: dict[str, np.ndarray]
    shape: tuple[int, ...]

    @property
    def count(self) -> int:  # type: ignore[override]
        return int(np.prod(self.shape))

    def curve(self, estimate: Estimate) -> Any:
        values = estimate.problem.to_measured(
            estimate.solution.curve.at(self.columns, self.count)[0]
        )
        return values.reshape(self.shape) if self.shape else float(values[0])


def called_points(problem: Problem, given: tuple[Any, ...], named: Mapping[str, Any]) -> NewPoints:
    """From the arguments of `fit(...)`. Predictors have no order that a user could rely on."""
    predictors = problem.model.predictors
    if len(given) > 1 and len(predictors) < 2:
        raise InputError("Give several places as one list, as in fit([1, 2]).")
    if predictors and not given and not named:
        raise InputError(f"Give the values of {listing(predictors)} at which the curve is wanted.")
    if len(given) > 1:
        raise _unnamed(predictors)
    return new_points(problem, given[0] if given else None, named)


def _unnamed(predictors: tuple[str, ...]) -> InputError:
    return InputError(
        f"This model has the predictors {listing(predictors)}. Give each by name, in a dict or a "
        "table."
    )


def new_points(
    problem: Problem, x: Any, named: Mapping[str, Any], extra: Iterable[str] = ()
) -> NewPoints:
    """`x` is the one predictor's values, or a table. `extra` columns are taken if present."""
    model = problem.model
    if (
        isinstance(x, Mapping)
        or hasattr(x, "columns")
        or getattr(getattr(x, "dtype", 0), "names", None)
    ):
        frame = Frame(x)
        columns = _matches(problem, frame, extra)
        for name, column in columns.items():
            if differ(own := frame.units.get(column), unit := problem.units.get(name)):
                raise InputError(f"{column} is in {own}, but was in {unit} in the fit. Convert it.")
        named = {column: frame.only(column) for column in columns.values()} | dict(named)
    elif x is not None and model.matrix is not None:
        parts = predictors_in(x, model.matrix)
        if len(parts) != len(model.matrix.names):
            raise InputError(
                f"x must hold {len(model.matrix.names)} predictors, laid out as in the fit, but "
                f"holds {len(parts)}."
            )
        named = {**dict(zip(model.matrix.names, parts, strict=True)), **named}
    elif x is not None:
        if len(model.predictors) > 1:
            raise _unnamed(model.predictors)
        named = {(*model.predictors, "x")[0]: x, **named}
    given = Frame(dict.fromkeys(named))
    found = _matches(problem, given, extra)
    for name in model.predictors:
        if name not in found:
            given.require(model.columns[name], "the prediction")
    arrays = {name: as_numbers(named[key], key, problem, name) for name, key in found.items()}
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = listing(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"The predictors do not have matching shapes: {shapes}.") from None
    flat = {name: np.broadcast_to(array, shape).ravel() for name, array in arrays.items()}
    if model.all_rows is not None:
        model.all_rows.refuse_unanswerable(flat)
    return NewPoints(flat, shape)


def _matches(problem: Problem, frame: Frame, extra: Iterable[str]) -> dict[str, str]:
    """A predictor may go by its name in the formula, or by its column's."""
    names = (*(problem.model.predictors or ["x"]), *extra)
    found = {n: frame.find(problem.model.columns.get(n, n)) or frame.find(n) for n in names}
    return {name: column for name, column in found.items() if column is not None}


def as_numbers(values: Any, label: str, problem: Problem, name: str) -> np.ndarray:
    """Values of any shape for the column `name`; times and quantities are counted as the fit
    counted them."""
    if (grouping := problem.model.grouping) and name == grouping.column:
        return grouping.coded(values)
    values = in_unit(values, problem.units.get(name), label, _in_fit(problem, name))
    clock = problem.clocks.get(name)
    if isinstance(values, list | tuple) and values and np.ndim(values[0]):
        values = np.array(values, object)
    shape = values.shape if hasattr(values, "shape") else np.shape(np.array(values, object))
    flat = values if len(shape) == 1 else np.ravel(values)
    numbers, used = to_numbers(flat, label, lambda row: f"position {row + 1}", clock)
    if used is not clock:
        raise InputError(f"{label} holds times, but the fit was made on plain numbers.")
    return numbers.reshape(shape)


def _in_fit(problem: Problem, name: str) -> str:
    return f"the fit's {problem.model.columns.get(name, name)}"


def new_noise(problem: Problem, sigma: Any, weights: Any) -> tuple[Any, Any]:
    """The sigma and weights of new readings, in the fit's own units."""
    unit, response = response_unit(problem.model, problem.units)
    return (
        differences(sigma, unit, "sigma", f"the fit's {response}"),
        in_unit(weights, problem.units.get(NOISE), "weights", "the fit's weighting"),
    )


def new_range(problem: Problem, within: Any) -> Any:
    """Limits on the one predictor, in its unit."""
    name = (*problem.model.predictors, "x")[0]
    return in_unit(within, problem.units.get(name), "within", _in_fit(problem, name))
