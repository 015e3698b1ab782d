"""The note that gives the other parameters with the same curve, where those are as plausible."""

from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.solving import task_for
from curvewright.problem.verdict import twin_note
from curvewright.search.anatomy import anatomy_of
from curvewright.search.exchange import exchanges_of
from curvewright.search.plain import exchanged_twin


def twin_notes(estimate: Estimate) -> list[Note]:
    problem, solution = estimate.problem, estimate.solution
    stands_alone = len(problem.y) and not (problem.model.grouping or hasattr(estimate, "is_share"))
    if not stands_alone or not solution.converged or solution.withheld:
        return []
    if not exchanges_of(anatomy_of(problem.model.expression, *problem.layout)):
        return []
    squares = estimate.as_squares
    twin = exchanged_twin(task_for(squares.problem, squares.solution.weights), solution.theta)
    return [] if twin is None else [twin_note(problem.layout.free, solution.theta, twin)]
