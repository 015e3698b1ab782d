"""The passes of a function that could not be traced.

Its values and numerical derivatives are the columns of its tangent plane, on which the ordinary
kernels take the sums. So every loss that the engine knows serves such a function too.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from curvewright.engine.callbacks import Callbacks, doubles_at
from curvewright.engine.kernels import triangle
from curvewright.engine.opaque import OpaqueProgram, strict_solvers
from curvewright.engine.points import Points
from curvewright.engine.program import Program, program_for
from curvewright.engine.record import address
from curvewright.formula.graph import symbol


@cache
def _tangent_plane(size: int) -> Program:
    steps = tuple(f"step {j}" for j in range(1, size + 1))
    slopes = (symbol(step) * symbol(str(j)) for j, step in enumerate(steps, 1))
    return program_for(sum(slopes, symbol("0")), steps, 0, ())


class PythonPasses(Callbacks):
    def __init__(self, points: Points) -> None:
        super().__init__()
        assert isinstance(points.program, OpaqueProgram)
        points.program.refuse_if_changed()
        self.points, self.program = points, points.program

    def address(self, name: str) -> int:
        points, size = self.points, self.program.size
        rows, origin = np.zeros((1 + size, points.count)), np.zeros(size)
        columns = {str(j): row for j, row in enumerate(rows)}
        plane = _tangent_plane(size)
        kernel = plane.function(name, poisson=points.poisson)

        def fill(theta: int, scale: int, sums: np.ndarray) -> None:
            found = self.program.rows(points, doubles_at(theta, size).copy(), name == "sums")
            rows[: len(found)] = found
            tangent = Points(plane, columns, (), points.y, points.root_weights)
            kernel(tangent.record(), address(origin), scale, address(sums))

        return self.address_of(fill, 1 + size + triangle(size * (name == "sums")))

    def run(self, loop: Callable[[], None]) -> None:
        """On the caller's own thread, where the function expects to be."""
        with np.errstate(all="ignore"), strict_solvers():
            loop()
        self.raise_any_failure()
