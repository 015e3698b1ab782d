"""Choosing how to solve a least-squares problem."""

import math
from functools import partial
from typing import NoReturn

import numpy as np

from curvewright.engine.opaque import OpaqueProgram, strict_solvers
from curvewright.engine.points import Points
from curvewright.engine.program import program_for
from curvewright.errors import InputError
from curvewright.formula.algebra import largest_parts, solve_for
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, number
from curvewright.formula.limits import with_limits
from curvewright.formula.parser import parse_expression
from curvewright.formula.printing import to_text
from curvewright.problem.direct import solve_directly
from curvewright.problem.following import until_steady
from curvewright.problem.functions import probe_values
from curvewright.problem.model import model_for
from curvewright.problem.nonlinear import solve_nonlinear
from curvewright.problem.origin import from_nearby, is_doubtful
from curvewright.problem.pose import refuse_undefined
from curvewright.problem.problem import Problem, limits_of
from curvewright.problem.sizes import LARGEST, RANGE, SMALLEST
from curvewright.problem.solution import Curve, Solution
from curvewright.search.multistart import drawn_points
from curvewright.search.task import Task

_OUT_OF_RANGE = (
    "The squares of the response do not fit in double precision. Use units, or weights, in which "
    f"its size lies {RANGE}."
)


def solve(problem: Problem) -> Solution:
    if problem.weighting.follows_fit:
        solution = until_steady(problem, solve_weighted)
    else:
        solution = solve_weighted(problem, problem.stated_weights())
    if solution.sse < SMALLEST**2:
        roots = problem.root_weights(solution.weights)
        if 0 < abs(problem.y if roots is None else problem.y * roots).max() < SMALLEST:
            raise InputError(_OUT_OF_RANGE)
    return solution


@np.errstate(all="ignore")  # an overflow shows in the verdict
def solve_weighted(problem: Problem, weights: np.ndarray | None) -> Solution:
    """Least squares with these weights, whatever the problem's own are."""
    if problem.model.opaque:  # it may not bear a moved origin
        with strict_solvers():
            solution = _attempt(problem, weights)
            if solution and (rows := problem.model.all_rows) and not rows.fitted:
                reached = dict(zip(problem.layout.free, solution.theta, strict=True))
                if rows.learn({**problem.fixed, **reached}, last=True):
                    solution = _attempt(problem, weights)
        return solution or _refuse_function(problem)
    solution = _attempt(problem, weights)
    if solution is None or is_doubtful(solution, searched=not problem.start):
        solution = from_nearby(
            problem,
            solution,
            partial(_attempt, weights=weights),
            partial(task_for, weights=weights),
        )
    return solution or _refuse(problem)


def _attempt(problem: Problem, weights: np.ndarray | None) -> Solution | None:
    """None if the model was not finite anywhere that was tried."""
    if problem.model.declared is not None and not problem.model.family:
        general, numbers = problem.model.general
        if numbers and general.layout({*problem.fixed, *numbers})[:2] == problem.layout[:2]:
            problem = problem._replace(model=general, fixed={**problem.fixed, **numbers})
    expression, (free, linear_count, _) = problem.model.expression, problem.layout
    if problem.model.opaque and not free:
        return _as_it_stands(task_for(problem, weights), weights)
    if linear_count == len(free):
        solution = solve_directly(problem, expression, weights)
        solution = solution or solve_directly(problem, _mended(problem), weights)
        if solution is None:
            return None
        values = dict(zip(free, solution.theta.tolist(), strict=True))
        if all(low <= values[name] <= high for name, (low, high) in problem.bounds.items()):
            return solution
        # The problem is convex, so a descent from anywhere finds the best point within the bounds.
        problem = problem._replace(start=values)
    elif problem.model.original is not None and not problem.fixed:
        if (start := _from_straight_line(problem, weights)) is None:
            return None
        problem = problem._replace(start=start)
    task = task_for(problem, weights)
    return solve_nonlinear(task, problem.start, weights)


def _as_it_stands(task: Task, weights: np.ndarray | None) -> Solution | None:
    points, theta, root = task.points, np.empty(0), np.empty((0, 0))
    sse = sum(float(rows[0] @ rows[0]) for rows in points.weighted_rows(theta))
    curve = Curve(points.program, tuple(points.givens), theta, root)
    return Solution(theta, root, curve, sse, 0, weights) if math.isfinite(sse) else None


def task_for(problem: Problem, weights: np.ndarray | None) -> Task:
    layout, bounds = problem.layout, None
    program = program_for(_mended(problem), *layout)
    givens = [problem.fixed[name] for name in layout.fixed]
    roots, poisson = problem.root_weights(weights), problem.loss == "poisson"
    points = Points(program, problem.columns, givens, problem.y, roots, poisson)
    if problem.bounds:
        bounds = limits_of(problem.bounds, layout.free)
    return Task(problem.model.expression, points, problem.columns, bounds)


def working_form(problem: Problem, solution: Solution) -> tuple[Curve, np.ndarray | None]:
    """The form in which to refit, and its bounds. A centred polynomial cannot take bounds."""
    if not problem.bounds:
        return solution.curve, None
    task = task_for(problem, solution.weights)
    program, givens = task.points.program, tuple(task.points.givens)
    return Curve(program, givens, solution.theta, solution.root), task.bounds


def _mended(problem: Problem) -> Node:
    return with_limits(problem.model.expression, problem.columns, problem.fixed)


def _from_straight_line(problem: Problem, weights: np.ndarray | None) -> dict[str, float] | None:
    """Fit the line itself, and read the family's parameters from its intercept and slope.
    None if the line is not defined, or a parameter is out of range."""
    assert problem.model.family and problem.model.family.straight_line
    _, abscissa, *coefficients = (
        parse_expression(t).expression for t in problem.model.family.straight_line
    )
    along = evaluate(abscissa, problem.columns)
    if not np.isfinite(along).all():
        return None
    line = problem._replace(
        model=model_for("line", ("x", "y"), None, None), columns={"x": along}, bounds={}
    )
    start: dict[str, float] = {}
    for coefficient, value in zip(coefficients, solve_weighted(line, weights).theta, strict=True):
        [name] = coefficient.names - start.keys()
        start[name] = float(
            evaluate(solve_for(coefficient, name, number(value)) or coefficient, start)
        )
    return start if all(map(math.isfinite, start.values())) else None


def _refuse(problem: Problem) -> NoReturn:
    """The model was finite nowhere: name the part, or else the row, that is most to blame."""
    model, free = problem.model, problem.layout.free
    values = {**problem.columns, **problem.fixed}
    is_direct = problem.layout.linear_count == len(free) or model.original is not None
    for part in largest_parts([model.expression], without=free):
        own = evaluate(part, values)
        if is_direct or np.isnan(own).any() or not np.ndim(own):
            _blame(problem, part, own + np.zeros_like(problem.y))
    task = task_for(problem, problem.first_weights())
    failed = np.array([~np.isfinite(task.points.values(theta)) for theta in drawn_points(task)])
    if failed.any(axis=1).all():
        failures = failed.sum(axis=0)
        _blame(problem, model.expression, np.where(failures == failures.max(), np.nan, 0))
    if not is_direct and task.points.y_length() < LARGEST:
        raise InputError(
            f"Near its best fit, {to_text(model.expression)} or its slope overflows double "
            "precision. Check that the model can take the shape of the data, or count the "
            "predictor from a value near its own."
        )
    raise InputError(_OUT_OF_RANGE)


def _refuse_function(problem: Problem) -> NoReturn:
    """If the function raised wherever it was tried, its own exception says most."""
    points = task_for(problem, None).points
    assert isinstance(points.program, OpaqueProgram)
    values = probe_values(problem.layout.free) | dict(problem.start)
    with np.errstate(all="ignore"):
        curve = points.program.curve(points, np.array([values[n] for n in problem.layout.free]))
    place = problem.rows.place(int(np.isfinite(curve).argmin()))
    raise InputError(
        f"No parameters were found at which the function is finite in every row. Look at {place}, "
        "or give a start."
    )


def _blame(problem: Problem, part: Node, values: np.ndarray) -> None:
    """Raise if `values` are not all finite. Leaving rows out is no help if all are at fault."""
    if problem.model.original is None and not np.isfinite(values).any():
        fixed = ", or the fixed values" * (not part.names.isdisjoint(problem.fixed))
        raise InputError(
            f"{to_text(part)} has no finite value in any row. Change the formula{fixed}."
        )
    refuse_undefined(part, values, problem.model, problem.columns, problem.rows)
