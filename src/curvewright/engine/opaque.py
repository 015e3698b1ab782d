"""A model that is a Python function, with derivatives by finite differences."""

import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from curvewright.engine.budget import Budget
from curvewright.engine.differences import GOOD_ENOUGH, slope
from curvewright.engine.program import Program
from curvewright.formula.all_rows import PLACE
from curvewright.formula.calling import Opaque
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, symbol

_MATH_ERRORS = ("math domain error", "expected a positive input", "expected a nonnegative input")
_filters_lock = threading.RLock()  # the filters of warnings belong to the whole process


@contextmanager
def strict_solvers() -> Iterator[None]:
    """Where odeint gives up it only warns, and returns uninitialised memory. That often holds an
    earlier solution, which a search would take for a good fit. Here it raises."""
    failure = getattr(sys.modules.get("scipy.integrate"), "ODEintWarning", None)
    if failure is None:
        yield
        return
    with _filters_lock:
        if warnings.filters[:1] == [("error", None, failure, None, 0)]:
            yield  # a change of filters would show every other warning once more
        else:
            with warnings.catch_warnings(action="error", category=failure):
                yield


class OpaqueProgram(Program):
    """The expression is an opaque node, or `where(column, formula, opaque node)`."""

    opaque = True
    accuracy, blur = GOOD_ENOUGH, 10 * GOOD_ENOUGH

    def __init__(
        self, expression: Node, parameters: Sequence[str], linear_count: int, givens: Sequence[str]
    ) -> None:
        self.recipe = (expression, tuple(parameters), linear_count, tuple(givens))
        self.expression, self.parameters, _, self.givens = self.recipe
        self.size, self.linear_count = len(parameters), 0
        self.op = next(n.op for n in (expression, *expression.args) if isinstance(n.op, Opaque))
        names = sorted(expression.names - {*parameters, *givens})
        self.columns = list(map(symbol, names if self.op.rows is None else [*names, PLACE]))

    @property
    def rowwise(self) -> bool:
        """Whether a sample of the rows is known to get the values that it has among all."""
        return self.op.rows is not None and not self.op.rows.linked

    def refuse_if_changed(self) -> None:
        if self.op.rows is not None:
            with np.errstate(all="ignore"):
                self.op.rows.refuse_if_changed()

    def curve(self, points: Any, theta: np.ndarray) -> np.ndarray:
        """The function's own values, and its own exceptions."""
        count, node = points.count, self.expression
        values: dict[str, Any] = {
            column.name: array[:count]
            for column, array in zip(self.columns, points.arrays, strict=False)
        }
        numbers = np.concatenate([theta, points.givens])
        values.update(zip((*self.parameters, *self.givens), numbers, strict=True))
        if node.op is self.op:
            return self.op.at(values, count)
        switch, formula, _ = node.args
        result, own = evaluate(formula, values) + np.zeros(count), values[switch.name] == 0
        theirs = {name: v[own] if np.ndim(v) else v for name, v in values.items()}
        result[own] = self.op.at(theirs, int(own.sum()))
        return result

    def values(self, points: Any, theta: np.ndarray, *, excused: bool = False) -> np.ndarray:
        """NaN where the math module raises and NumPy would not. At a point of our own choosing
        the function is `excused` any exception."""
        try:
            return self.curve(points, theta)
        except Exception as error:
            in_math = type(error) is ValueError and str(error).startswith(_MATH_ERRORS)
            gave_up = type(error).__name__ == "ODEintWarning"
            if (
                excused
                or in_math
                or gave_up
                or isinstance(error, OverflowError | ZeroDivisionError)
            ):
                return np.full(points.count, np.nan)
            raise

    def rows(self, points: Any, theta: np.ndarray, partials: bool) -> np.ndarray:
        out = np.zeros((1 + partials * self.size, points.count))
        with np.errstate(all="ignore"):
            out[0] = self.values(points, theta)
            usable = np.isfinite(out[0])
            rows = slice(None) if usable.all() else usable
            for j in range(self.size if partials and usable.any() else 0):

                def shifted(step: float, j: int = j) -> np.ndarray:
                    moved = theta.copy()
                    moved[j] += step
                    return self.values(points, moved, excused=True)[rows]

                out[1 + j, rows] = slope(shifted, out[0, rows], float(theta[j]), self.accuracy)
        return out


class RoughProgram(OpaqueProgram):
    """A function as a search descends on it: within a `budget`, with cheap derivatives, and in the
    logarithms of the parameters whose `signs` are not 0."""

    accuracy = 1e-4

    def __init__(self, program: OpaqueProgram, signs: np.ndarray, budget: Budget) -> None:
        super().__init__(*program.recipe)
        self.signs, self.budget = signs, budget

    def inner(self, theta: np.ndarray) -> np.ndarray:
        return np.where(self.signs, np.log(np.maximum(theta * self.signs, 0)), theta)

    def outer(self, theta: np.ndarray) -> np.ndarray:
        return np.where(self.signs, self.signs * np.exp(theta), theta)

    def rows(self, points: Any, theta: np.ndarray, partials: bool) -> np.ndarray:
        theta = self.outer(theta)
        out = super().rows(points, theta, partials)
        out[1:] *= np.where(self.signs, theta, 1)[: len(out) - 1, None]
        return out

    def values(self, points: Any, theta: np.ndarray, *, excused: bool = True) -> np.ndarray:
        found = self.budget.call(partial(super().values, points, theta, excused=True))
        return np.full(points.count, np.nan) if found is None else found
