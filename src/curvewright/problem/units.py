"""The units of a problem's columns, and what must agree with them.

A formula is fitted to the columns' plain numbers, so a parameter takes up any factor between two
units. Only where no parameter stands between two columns must their units be the same.
"""

from collections.abc import Mapping

from curvewright.errors import InputError
from curvewright.formula.graph import COMPARISONS, Node, apply, fold
from curvewright.formula.printing import to_text
from curvewright.problem.model import Model
from curvewright.tables.quantities import Unit

_ALIKE = ("+", "-", "neg", "abs", "min", "max", "hypot")  # these keep their arguments' unit
_OF_ANGLES = ("sin", "cos", "tan", "cot")
_DEGREES = ("degree", "deg")


def differ(one: str | None, other: str | None) -> bool:
    """Whether two units are known to differ. A file's headings may spell one in many ways."""
    if not one or not other or one == other:
        return False
    if isinstance(one, Unit) or isinstance(other, Unit):
        return True
    from curvewright.tables.prefixes import differ_in_prefix

    return differ_in_prefix(one, other)


def response_unit(model: Model, units: Mapping[str, str]) -> tuple[str | None, str]:
    """The unit in which sigma is counted, and the name of what has that unit."""
    response = (model.original or model).response
    name = model.columns[response.name] if response.name else to_text(response)
    return _unit(response, units) if response.args else units.get(response.name), name


def refuse_mixed_units(model: Model, units: Mapping[str, str]) -> None:
    model = model.original or model
    _unit(apply("-", model.response, model.expression), units)


def _unit(root: Node, units: Mapping[str, str]) -> str | None:
    def visit(node: Node, args: list[str | None]) -> str | None:
        """The name of a column whose unit the node must have."""
        known = [name for name in args if name]
        if node.op in _OF_ANGLES and known and _is_in_degrees(units[known[0]]):
            raise InputError(
                f"{known[0]} is in degrees, but {node.op} takes radians. Convert the column, or "
                f"write {known[0]}*pi/180."
            )
        if (
            node.op in _ALIKE + COMPARISONS
            and known
            and differ(*(units[known[k]] for k in (0, -1)))
        ):
            raise InputError(
                f"{known[0]} is in {units[known[0]]} and {known[-1]} is in {units[known[-1]]}, but "
                "the formula adds, compares or equates them. Convert one to the other's unit."
            )
        if node.op in _ALIKE:
            return known[0] if known else None
        return node.name if units.get(node.name) else None

    return units.get(fold([root], visit)[root] or "")


def _is_in_degrees(unit: str) -> bool:
    return isinstance(unit, Unit) and unit in _DEGREES
