"""What solving a problem yields."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from curvewright.engine.opaque import OpaqueProgram
from curvewright.engine.points import Points
from curvewright.engine.program import Program, program_for
from curvewright.formula.limits import with_limits
from curvewright.notes import Note


class Curve(NamedTuple):
    """The fitted model in the form that is best to compute with, which for a polynomial is
    centred. `root`·`root`ᵀ is the covariance of `theta` for a noise level of 1. The columns of
    `unfelt`, if any, are directions in which `theta` can move without changing the fit."""

    program: Program
    givens: tuple[float, ...]
    theta: np.ndarray
    root: np.ndarray
    unfelt: np.ndarray | None = None

    def at(
        self,
        columns: Mapping[str, np.ndarray],
        count: int,
        *,
        partials: bool = False,
        limits: bool = True,
    ) -> np.ndarray:
        """A row of values and, if asked, a row for each partial derivative. Looking for `limits`
        where a value is NaN takes time."""

        def rows(program: Program) -> np.ndarray:
            points = Points(program, columns, self.givens, np.zeros(count))
            return points.rows(self.theta, slice(0, count), partials=partials)

        if not count:
            return np.empty((1 + partials * len(self.theta), 0))
        if isinstance(self.program, OpaqueProgram):
            self.program.refuse_if_changed()
        program, result = self.program, rows(self.program)
        if limits and not program.opaque and (undefined := np.isnan(result[0])).any():
            known = dict(
                zip(
                    (*program.parameters, *program.givens), (*self.theta, *self.givens), strict=True
                )
            )
            there = {name: column[undefined] for name, column in columns.items()}
            mended = with_limits(program.expression, there, known)
            if mended is not program.expression:
                result = rows(program_for(mended, *program.recipe[1:]))
        return result


class Criterion(NamedTuple):
    """What a fit by anything but plain least squares adds to its solution.

    `variance` multiplies root·rootᵀ and has `dof` degrees of freedom; `noise` is the variance of a
    new reading. `marked` rows were discounted by their `factors`, or are where the error peaks.
    `y`, `weights` and the changed `columns` make the equivalent least-squares problem, which has
    the same optimum and covariance, and whose sum of squares is `sse`.
    """

    objective: float
    variance: float
    dof: int = 0
    noise: float = 1.0
    scale: float = math.nan
    marked: np.ndarray | None = None
    factors: np.ndarray | None = None
    y: np.ndarray | None = None
    weights: np.ndarray | None = None
    columns: Mapping[str, np.ndarray] | None = None
    sse: float = math.nan


class Solution(NamedTuple):
    """`theta` and the rows of `root` and `unfelt` follow the layout's free parameters, in the
    user's units. `rank` of them are really fitted. `weights` are those of one observation in
    each row."""

    theta: np.ndarray
    root: np.ndarray
    curve: Curve
    sse: float
    rank: int
    weights: np.ndarray | None
    converged: bool = True
    withheld: frozenset[str] = frozenset()
    notes: tuple[Note, ...] = ()
    unfelt: np.ndarray | None = None
    criterion: Criterion | None = None
