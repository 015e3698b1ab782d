"""From the checked content of a saved fit to its estimate. Nothing is refitted."""

from typing import Any

import numpy as np

from curvewright.catalogue.families import Family, Parameter, StraightLine
from curvewright.engine.program import program_for
from curvewright.formula.algebra import linear_parameters
from curvewright.formula.calling import Matrix
from curvewright.formula.parser import parse_expression, parse_formula
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.grouping import Grouping
from curvewright.problem.losses import checked_loss
from curvewright.problem.model import Model
from curvewright.problem.pose import response_values
from curvewright.problem.problem import Problem, Rows, Weighting
from curvewright.problem.sizes import refuse_extreme
from curvewright.problem.solution import Criterion, Curve, Solution
from curvewright.tables.clock import Clock


def restored(record: dict[str, Any]) -> Estimate:
    stated, data, figures = record["problem"], record["data"], record["figures"]
    model = _model(stated)
    data = data or {"columns": {name: [] for name in model.columns}}
    count = len(data["columns"][next(iter(model.columns))])

    def column(values: Any, kind: type = float) -> Any:
        return None if values is None else np.array(values, kind).reshape(count)

    columns = {name: column(data["columns"][name]) for name in (*model.columns, *data["columns"])}
    rows = Rows(column(data.get("positions"), int), column(data.get("lines"), int))
    text = stated["noise_formula"]
    formula = None if text is None else parse_expression(text, printed=True).expression
    noise = column(data.get("noise"))
    if not count and stated["noise_range"]:
        noise = np.array(stated["noise_range"], float)
    weighting = Weighting(noise, stated["known_noise"], formula, stated["noise_follows_fit"])
    problem = Problem(
        model, columns, response_values(model, columns, rows), weighting,
        column(data.get("counts")), stated["start"], stated["bounds"], stated["fixed"],
        rows, stated["dropped"],
        {name: Clock(**clock) for name, clock in stated["clocks"].items()},
        stated["units"], tuple(Note(**note) for note in stated["notes"]),
    )  # fmt: skip
    x_sigma = {name: column(data.get("x_sigma", {}).get(name, [])) for name in stated["x_errors"]}
    loss = checked_loss(stated["loss"], model, weighting, bool(x_sigma))
    problem = problem._replace(loss=loss, x_sigma=x_sigma or None)
    solution = _solution(record["solution"], problem, column(data.get("weights")))
    if (plain := record["solution"]["criterion"]) is not None:
        own = data.get("criterion", {})
        solution = solution._replace(
            criterion=Criterion(
                **plain,
                **{key: column(own.get(key)) for key in ("factors", "y", "weights")},
                marked=np.arange(count)[own.get("marked") or []],
                columns={name: column(v) for name, v in (own.get("columns") or {}).items()},
            )
        )
    _refuse_strange_names(record, problem)
    for name in model.predictors:
        refuse_extreme(name, columns[name])
    refuse_extreme("its response", problem.y)
    for clock in problem.clocks.values():
        clock.moments(0.0)  # raises if its origin is no date
    estimate = Estimate(problem, solution)
    if not count:
        vars(estimate).update(
            figures, notes=tuple(Note(**note) for note in record["results"]["notes"])
        )
    return estimate


def _refuse_strange_names(record: dict[str, Any], problem: Problem) -> None:
    model, solution, formula = problem.model, record["solution"], problem.weighting.formula
    parameters, predictors = {*model.parameters}, {*model.predictors}
    known = [
        (model.expression.names - predictors, parameters),
        ({*problem.start, *problem.bounds, *problem.fixed, *solution["withheld"]}, parameters),
        (solution["values"], {*problem.layout.free}),
        (predictors, record["figures"]["ranges"]),
        (record["figures"]["ranges"], predictors),
        (problem.x_sigma or (), predictors),
        (model.matrix.names if model.matrix else (), model.columns),
        (formula.names if formula and record["data"] else (), problem.columns),
    ]
    if family := model.family:
        texts = [*family.derived.values(), *(family.straight_line or ())[2:]]
        known += [(parse_expression(text).expression.names, parameters) for text in texts]
        known += [(parameters, family.parameters)]
    for used, defined in known:
        if strange := {*used} - {*defined}:
            raise ValueError(f"it uses the name {min(strange)} where that has no meaning")


def _family(record: dict[str, Any]) -> Family:
    """What was known of the model when it was fitted. Its natural bounds are among the fit's."""
    line = record["straight_line"]
    return Family(
        record["name"], record["formula"],
        {name: Parameter(meaning) for name, meaning in record["meanings"].items()},
        subject="", shape="", commonness=1, derived=record["derived"],
        straight_line=line and StraightLine(*line),
    )  # fmt: skip


def _model(stated: dict[str, Any]) -> Model:
    """From the formula as it was understood, so that no rule about names is applied twice."""
    formula, columns = parse_formula(stated["formula"], printed=True), dict(stated["columns"])
    if formula.response is None or not formula.response.names <= columns.keys():
        raise ValueError("its formula has no response")
    family, matrix = stated["family"] and _family(stated["family"]), stated["matrix"]
    model = Model(
        formula.response, formula.expression, columns, family,
        declared=stated["declared"], matrix=matrix and Matrix(*matrix),
    )  # fmt: skip
    if several := stated["grouping"]:
        return model.for_several(Grouping(**several, expression=model.expression, written_out=True))
    return model.linearized if stated["linearized"] else model


def _solution(record: dict[str, Any], problem: Problem, weights: np.ndarray | None) -> Solution:
    free, linear_count, fixed = problem.layout

    def matrix(rows: dict[str, Any]) -> np.ndarray:
        array = np.array([rows[name] for name in free], float)
        return array.reshape(len(free), -1 if array.size else 0)

    def arrays(part: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        theta = np.array([part["values"][name] for name in free])
        return theta, matrix(part["root"]), matrix(part["unfelt"]) if part["unfelt"] else None

    program = program_for(problem.model.expression, *problem.layout)
    curve = Curve(program, tuple(problem.fixed[name] for name in fixed), *arrays(record))
    if centred := record["curve"]:
        expression = parse_expression(centred["formula"], printed=True).expression
        givens = centred["givens"]
        if not expression.names <= {*free, *givens, *problem.model.predictors}:
            raise ValueError("its curve uses a name that it does not define")
        # The release that wrote this form may have taken other parameters for the linear ones.
        while len(linear_parameters(expression, free[:linear_count])) < linear_count:
            linear_count -= 1
        program = program_for(expression, free, linear_count, tuple(givens))
        curve = Curve(program, tuple(givens.values()), *arrays(centred))
    theta, root, unfelt = arrays(record)
    return Solution(
        theta, root, curve, record["sse"], record["rank"], weights,
        record["converged"], frozenset(record["withheld"]),
        tuple(Note(**note) for note in record["notes"]), unfelt,
    )  # fmt: skip
