"""The columns that a model and its options need, and the unit that each is counted in."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.graph import Node, number, substitute, symbol
from curvewright.formula.parser import parse_expression
from curvewright.formula.printing import name_text
from curvewright.problem.model import Model
from curvewright.problem.source import Source, Wanted
from curvewright.problem.units import differ, refuse_mixed_units
from curvewright.tables.numbers import to_numbers
from curvewright.tables.quantities import differences, magnitudes, unit_of


class Needs:
    """`wanted` and `units` are by key: a name in a formula, or that of an option's own column.
    `arrays` are predictors that a function has in place of the source's columns."""

    def __init__(self, model: Model, source: Source, arrays: Mapping[str, Any]) -> None:
        self.model, self.source = model, source
        self.wanted: Wanted = {}
        self.units: dict[str, str] = {}
        for name, column in model.columns.items():
            self._add_column(name, column, arrays.get(name))
        if self.units:
            refuse_mixed_units(model, self.units)

    def _add(self, key: str, label: str, values: Any, heading: str | None = None) -> None:
        self.wanted[key] = (label, values)
        if unit := unit_of(values) or heading:
            self.units[key] = unit

    def _add_column(self, key: str, column: str, values: Any = None) -> None:
        frame = self.source.frame
        values = frame.only(column) if values is None else values
        self._add(key, column, values, frame.units.get(column))

    def option(self, given: Any, key: str, role: str) -> Node | None:
        """Add what an option needs, be it an array, a column, a number or a formula. The last two
        are returned as an expression."""
        model, frame = self.model, self.source.frame
        if not isinstance(given, str):
            self._add(key, role, given)
            if not isinstance(given, int | float) and getattr(given, "ndim", 1) > 0:
                return None
            del self.wanted[key]
            return number(to_numbers(np.reshape(magnitudes(given, role), 1), role)[0].item())
        column = frame.find(given)
        if column is not None and column not in (model.columns[name] for name in model.predictors):
            self._add_column(key, column)
            return None
        formula = parse_expression(given).expression if column is None else symbol(column)
        own_names = {column: name for name, column in model.columns.items()}
        renamed = {}
        for name in formula.names - model.columns.keys():
            if name == "y" and model.measured and "y" not in frame:
                renamed[name] = symbol(model.measured)
            elif (column := self.source.find(name) or frame.require(name, role)) in own_names:
                renamed[name] = symbol(own_names[column])
            else:
                self._add_column(name, column)
        return substitute(formula, renamed)

    def deviation(
        self, given: Any, key: str, role: str, unit: str | None, owner: str
    ) -> Node | None:
        """As `option`, for a standard deviation of `owner`, which is counted in that one's unit."""
        formula = self.option(differences(given, unit, role, owner), key, role)
        if formula is None:
            label, values = self.wanted[key]
            if unit_of(values) is not None:
                self.wanted[key] = (label, differences(values, unit, label, owner))
            elif differ(own := self.units.get(key), unit):
                raise InputError(
                    f"{label} is in {own}, but {owner} is in {unit}. Convert the column, or give "
                    f"{role} as a formula that multiplies {name_text(label)} by the right factor."
                )
        for name in formula.names - self.model.columns.keys() if formula else ():
            own = unit_of(self.wanted[name][1])
            if own and own != unit:
                raise InputError(
                    f"{role} uses {name}, which is in {own}, but {owner} "
                    f"{f'is in {unit}' if unit else 'has no unit'}. Work {role} out with its "
                    "units, and give the result."
                )
        self.units.pop(key, None)
        if unit:
            self.units[key] = unit
        return formula
