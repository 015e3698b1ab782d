"""A formula whose names have been sorted into columns and parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from curvewright.catalogue.families import MAX_PARAMETERS, TEXTBOOK, Family, families_of
from curvewright.catalogue.names import find_family, unknown_name
from curvewright.errors import InputError, listing
from curvewright.formula import graph
from curvewright.formula.algebra import linear_parameters, solve_for
from curvewright.formula.all_rows import AllRows
from curvewright.formula.calling import Matrix, Opaque
from curvewright.formula.graph import Node, apply, names_in_order, symbol
from curvewright.formula.parser import Formula, parse_expression, parse_formula, refuse_oversized
from curvewright.formula.printing import name_text, to_text
from curvewright.notes import Note
from curvewright.problem import ambiguity, naming
from curvewright.problem.grouping import Grouping
from curvewright.tables.frames import Frame

FITTED = "`fitted`"  # the model's value, in `Model.inverse`; no typed name holds a backtick


class Layout(NamedTuple):
    """The parameters as the engine takes them: the free ones, linear first, then the fixed."""

    free: tuple[str, ...]
    linear_count: int
    fixed: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Model:
    """`columns` maps each name that stands for data to the column that it stands for. A
    straight-line form has the model that it came from as its `original`. A Python function or
    a named model has `declared` the order of its parameters. A function may take its predictors as
    one `matrix`, and if it could not be traced it is tied to `all_rows` of its series. The joint
    model of several series has a `grouping`."""

    response: Node
    expression: Node
    columns: Mapping[str, str]
    family: Family | None = None
    original: Model | None = None
    declared: tuple[str, ...] | None = None
    matrix: Matrix | None = None
    grouping: Grouping | None = None
    all_rows: AllRows | None = None
    _layouts: dict[tuple[str, ...], Layout] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if len(self.parameters) > MAX_PARAMETERS:
            raise InputError(
                f"The formula has {len(self.parameters)} parameters; the limit is {MAX_PARAMETERS}."
            )
        refuse_oversized(self.response, self.expression)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        if (grouping := self.grouping) and grouping.written_out:
            return tuple(name for each in grouping.parameters for name in grouping.names(each))
        if self.declared is not None:
            return self.declared
        expression = (self.original or self).expression
        return tuple(name for name in names_in_order(expression) if name not in self.columns)

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return tuple(name for name in names_in_order(self.expression) if name in self.columns)

    @cached_property
    def measured(self) -> str | None:
        """The column that the response is a function of, if there is just one."""
        return next(iter(self.response.names)) if len(self.response.names) == 1 else None

    @cached_property
    def inverse(self) -> Node | None:
        """The measured column in terms of the fitted value, where the two are one-to-one."""
        return solve_for(self.response, self.measured, symbol(FITTED)) if self.measured else None

    @cached_property
    def text(self) -> str:
        grouping = self.grouping
        if grouping:
            return f"{to_text(self.response)} = {grouping.text(grouping.expression)}"
        return self.typed(self.expression)

    def typed(self, expression: Node, spell: Callable[[str], str] = name_text) -> str:
        """The formula with this right side, as it must be typed to mean the same."""
        right = ambiguity.unambiguous(expression, self.columns, spell)
        return f"{to_text(self.response, spell)} = {right}"

    @property
    def is_wide(self) -> bool:
        """Whether this stands for a joint model that is not written out."""
        return self.grouping is not None and not self.grouping.written_out

    def for_several(self, grouping: Grouping) -> Model:
        """The joint model of series that each have this one."""
        if grouping.written_out:
            columns = {
                **self.columns,
                **({grouping.column: grouping.column} if grouping.own else {}),
            }
            with suppress(InputError):  # too long
                return Model(self.response, grouping.spread(), columns, grouping=grouping)
        return replace(self, family=None, grouping=grouping._replace(written_out=False))

    @property
    def opaque(self) -> bool:
        """Whether this is a Python function that could not be traced."""
        return isinstance(self.expression.op, Opaque)

    @property
    def notes(self) -> tuple[Note, ...]:
        if not isinstance(op := self.expression.op, Opaque):
            return ()
        text = (
            f"The function could not be traced: {op.obstacle}. So it was fitted more slowly, with "
            "numerical derivatives, and a search for its start is less sure."
        )
        return (Note("not_traced", text),)

    def require_formula(self, purpose: str) -> None:
        if isinstance(op := self.expression.op, Opaque):
            raise InputError(
                f"{purpose} needs a formula, but the function could not be traced: {op.obstacle}. "
                "Write it with NumPy's elementwise functions, or type it as a formula."
            )

    @cached_property
    def general(self) -> tuple[Model, dict[str, float]]:
        """A function may read a number that differs in the next fit. This is the model with such
        numbers as parameters, to be fixed at these values, so that one compilation serves all."""
        names: dict[float, str] = {}

        def lifted(node: Node, position: int, arg: Node) -> Node:
            if arg.op != "number" or _is_structural(node, position, arg.value):
                return arg
            return symbol(names.setdefault(arg.value, f"number {len(names) + 1}"))

        def rule(node: Node) -> Node:
            args = (lifted(node, position, arg) for position, arg in enumerate(node.args))
            return apply(node.op, *args) if node.args else node

        expression = graph.rewrite(self.expression, rule)
        if not names or len(self.parameters) + len(names) > MAX_PARAMETERS:
            return self, {}
        declared = (*self.parameters, *names.values())
        model = _general_model(self.response, expression, tuple(self.columns.items()), declared)
        return model, {name: value for value, name in names.items()}

    def layout(self, fixed: Collection[str]) -> Layout:
        held = tuple(name for name in self.parameters if name in fixed) if fixed else ()
        if held not in self._layouts:
            free = [name for name in self.parameters if name not in held]
            linear = linear_parameters(self.expression, free)
            ordered = (*linear, *(name for name in free if name not in linear))
            self._layouts[held] = Layout(ordered, len(linear), held)
        return self._layouts[held]

    @cached_property
    def linearized(self) -> Model:
        form = self.family and self.family.straight_line
        if not form:
            able = listing(each.name for each in families_of(TEXTBOOK) if each.straight_line)
            raise InputError(
                f'method="linearized" needs a named model with a straight-line form: {able}. '
                "For another, transform the response yourself, as in ln(y) = a + b*x."
            )
        ordinate, abscissa, intercept, slope = (parse_expression(t).expression for t in form)
        return replace(
            self, response=ordinate, expression=intercept + slope * abscissa, original=self
        )


def _is_structural(node: Node, position: int, value: float) -> bool:
    """Whether the algebra or the compiler makes use of the number's value."""
    if node.op == "^":
        return value == 10 if position == 0 else (2 * value).is_integer() and abs(value) <= 32
    return abs(value) in (0, 0.5, 1, 2)


@lru_cache(maxsize=1024)
def _general_model(
    response: Node, expression: Node, columns: tuple[tuple[str, str], ...], names: tuple[str, ...]
) -> Model:
    return Model(response, expression, dict(columns), declared=names)


def read_formula(
    text: str, columns: Collection[str] = (), axes: Collection[str | None] = ()
) -> tuple[Formula, Family | None]:
    """In a sum, the name of a column is no model's name, unless it is one of the `axes`: the
    columns that x and y stand for."""
    if not isinstance(text, str):
        raise InputError(
            f"The model must be a formula or a name, as text, or a function, not {text!r:.60}. "
            "It comes first: fit(model, x, y)."
        )
    family = find_family(text, [name for name in columns if name not in axes])
    try:
        return parse_formula(family.formula if family else text), family
    except InputError as error:
        raise naming.unquoted_columns(text, columns) or unknown_name(text) or error from None


@lru_cache(maxsize=1024)
def model_for(text: str, names: tuple[str, ...], x: str | None, y: str | None) -> Model:
    """The model that `text` means beside columns of these `names`. `x` and `y` are the columns
    that those two letters stand for."""
    formula, family = read_formula(text, names, (x, y))
    frame = Frame(dict.fromkeys(names))
    response = formula.response or symbol("y")
    columns = _response_columns(response, frame, x, y)
    others = [name for name in names if name not in columns.values()]
    # A named model's parameters are its own, whatever the columns are called.
    candidates = formula.expression.names & {"x"} if family else formula.expression.names
    predictors = naming.predictor_columns(formula, candidates - columns.keys(), others, x)
    predictors |= {name: columns[name] for name in candidates & columns.keys()}
    if len(set(columns.values())) == 1 and (
        twice := set(columns.values()) & {*predictors.values(), x}
    ):
        raise InputError(f"{twice.pop()} is the response, so it cannot also be a predictor.")
    expression = with_euler(formula, predictors)
    declared = tuple(family.parameters) if family else None
    model = Model(response, expression, columns | predictors, family, declared=declared)
    if not family:
        ambiguity.refuse_ambiguous(formula, predictors, others)
    if not predictors:
        naming.refuse_without_predictor(formula, names)
    elif x is not None and x not in predictors.values():
        raise InputError(f"x names the column {x}, but the formula does not use x.")
    if not model.parameters:
        naming.refuse_list_of_terms(formula)
    return model


def _response_columns(response: Node, frame: Frame, x: str | None, y: str | None) -> dict[str, str]:
    if not response.names:
        raise InputError("The left side of the formula must name the measured column.")
    columns = {}
    for name in names_in_order(response):
        alias = {"x": x, "y": y}.get(name)
        if alias is None and len(response.names) == 1 and frame.find(name) is None:
            alias = y  # `rate = ...` beside plain x and y
        columns[name] = alias or frame.require(name, "the left side of the formula")
    if y is not None and y not in columns.values():
        raise InputError(
            f"y names the column {y}, but the formula's left side is {to_text(response)}."
        )
    return columns


def with_euler(formula: Formula, predictors: Collection[str]) -> Node:
    """The expression, with exp in place of each power of e if that is Euler's number."""
    e, expression = symbol("e"), formula.expression
    if not ambiguity.is_euler(expression, predictors) or formula.places["e"].kind != "name":
        return expression
    return graph.rewrite(expression, lambda n: apply("exp", n.args[1]) if e in n.args else n)
