"""A formula made ready to run: its derivatives, the columns it reads, and its compiled passes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from curvewright.engine.compiler import Kernel, compile_function, target
from curvewright.engine.kernels import Kernels
from curvewright.engine.lowering import multiplied_power
from curvewright.formula.algebra import largest_parts, without_cancellation
from curvewright.formula.calling import Opaque
from curvewright.formula.derivatives import gradient
from curvewright.formula.graph import Node, walk

_MOST_KEPT = 500  # programs, with their machine code, beyond those that results hold


class Program:
    """`parameters` begin with the `linear_count` that enter linearly. `givens` are numbers that
    are supplied with the data, so one compilation serves all their values. Any other name is a
    column. Each pass is compiled when it is first used, and stays loaded while the program lives.
    """

    opaque = False  # whether the model is a Python function, which has no kernels
    blur = 0.0  # the relative error of the derivatives, beyond rounding

    def __init__(
        self, expression: Node, parameters: Sequence[str], linear_count: int, givens: Sequence[str]
    ) -> None:
        self.recipe = (expression, tuple(parameters), linear_count, tuple(givens))
        self.expression, self.parameters, self.linear_count, self.givens = self.recipe
        self.size = len(parameters)
        unknowns = {*parameters, *givens}
        value = without_cancellation(expression)
        partials = gradient(value, parameters, varying=expression.names - unknowns)
        self.columns = _stored_parts([value, *partials], unknowns)
        self.kernels = Kernels(
            value, partials, parameters, linear_count, givens, self.columns, target().lanes
        )
        self._passes: dict[tuple[object, ...], Kernel] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return program_for, self.recipe

    def function(self, name: str, **variant: Any) -> Kernel:
        """The pass of that name, with the fields of `Kernels` in `variant` changed."""
        key = (name, *variant.items())
        if key not in self._passes:
            kernels = replace(self.kernels, **variant)
            recipe = (name, kernels.recipe())
            self._passes[key] = compile_function(getattr(kernels, name), 4, recipe)
        return self._passes[key]

    def address(self, name: str, **variant: Any) -> int:
        return self.function(name, **variant).address


@lru_cache(maxsize=_MOST_KEPT)
def program_for(
    expression: Node, parameters: tuple[str, ...], linear_count: int, givens: tuple[str, ...]
) -> Program:
    if any(isinstance(node.op, Opaque) for node in (expression, *expression.args)):
        from curvewright.engine.opaque import OpaqueProgram

        return OpaqueProgram(expression, parameters, linear_count, givens)
    return Program(expression, parameters, linear_count, givens)


def _stored_parts(outputs: list[Node], unknowns: set[str]) -> list[Node]:
    """What depends on the data alone is computed once and stored, unless it is a few products."""

    def is_cheap(node: Node) -> bool:
        return node.op in ("+", "-", "*", "neg") or (multiplied_power(node) or 0) > 0

    parts = largest_parts(outputs, without=unknowns)
    leaves = walk(*parts, skip=lambda node: not is_cheap(node))
    return [node for node in leaves if node.names and not is_cheap(node)]
