"""The note that gives the other parameters with the same curve, where those are as plausible."""

import numpy as np

from curvewright.errors import listing
from curvewright.formula.printing import name_text
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate
from curvewright.problem.solving import task_for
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
    if twin is None:
        return []
    moved = ~np.isclose(twin, solution.theta, rtol=1e-5, atol=0)
    values = {name: v for name, v, m in zip(problem.layout.free, twin, moved, strict=True) if m}
    named = [f"{name_text(n)} = {values[n]:.4g}" for n in problem.model.parameters if n in values]
    text = (
        f"{listing(named)} draw the same curve, so the data cannot choose. Give them as the start "
        "if they are the ones that you mean."
    )
    return [Note("twin", text)]
