"""Sorting a Python function's arguments into columns and parameters."""

import inspect
from collections.abc import Callable, Collection, Sized
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.calling import Calling, Matrix
from curvewright.problem.source import Source
from curvewright.tables.quantities import unit_of

_Argument = inspect.Parameter


class Arguments(NamedTuple):
    """`columns` gives each predictor's column, and `arrays` its values as the user gave them."""

    calling: Calling
    parameters: tuple[str, ...]
    columns: dict[str, str]
    arrays: dict[str, Any]


def sort_arguments(
    function: Callable[..., Any], source: Source, start: Any, bounds: Any, fixed: Any
) -> Arguments:
    """The first argument is a predictor, and so is any other that names a column of `data`."""
    first, *others = _arguments(function)
    named = [name for given in (start, fixed, bounds) for name in _keys(given)]
    # A start in order says how many parameters there are, as SciPy's p0 does.
    counted = isinstance(start, Sized) and not hasattr(start, "keys")
    room = len(start) + len(_keys(fixed)) if counted else None
    column = source.x or source.frame.find(first.name) if source.is_table else None
    column = column or source.frame.find("x") or source.frame.require(first.name, "the function")
    columns = {first.name: column}
    positional: list[str | Matrix] = [first.name]
    parameters: list[str] = []
    keywords: list[str] = []
    by_position = True
    for argument in others:
        name, names = argument.name, [argument.name]
        if argument.kind in (_Argument.VAR_POSITIONAL, _Argument.VAR_KEYWORD):
            known = {first.name, *parameters, *(other.name for other in others)}
            names = [name for name in dict.fromkeys(named) if name not in known]
            if argument.kind is _Argument.VAR_POSITIONAL and room is not None:
                names = [f"{name}{k}" for k in range(room - len(parameters))]
            parameters += names
        elif source.is_table and name in source.frame:
            columns[name] = name
        elif _is_fitted(argument, named, room is None or len(parameters) < room):
            parameters.append(name)
        else:
            by_position = False
            continue
        by_position &= argument.kind < _Argument.KEYWORD_ONLY
        (positional if by_position else keywords).extend(names)
    if not parameters and any(other.kind is _Argument.VAR_POSITIONAL for other in others):
        raise InputError(
            "The function takes any number of parameters. Give a start with a value for each."
        )
    arrays = {name: source.frame.given(column) for name, column in columns.items()}
    if not source.is_table and (split := _split(first.name, arrays[first.name], source)):
        positional[0], arrays = split
        columns = {name: name for name in arrays}
    calling = Calling(function, tuple(positional), tuple(keywords))
    return Arguments(calling, tuple(parameters), columns, arrays)


def _arguments(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:  # np.vectorize keeps the function that it wraps as pyfunc
        arguments = list(
            inspect.signature(getattr(function, "pyfunc", function)).parameters.values()
        )
    except ValueError:
        arguments = []
    if not arguments or arguments[0].kind > _Argument.POSITIONAL_OR_KEYWORD:
        raise InputError(
            "The function must name its arguments, with the predictor first. Wrap it, as in "
            "lambda x, a, b: function(x, a, b)."
        )
    return arguments


def _keys(given: Any) -> list[Any]:
    return list(given.keys()) if hasattr(given, "keys") else []


def _is_fitted(argument: inspect.Parameter, named: Collection[str], has_room: bool) -> bool:
    default = argument.default
    if default is _Argument.empty or argument.name in named:
        return True
    is_number = isinstance(default, Real) and not isinstance(default, bool)
    return is_number and has_room and argument.kind is not _Argument.KEYWORD_ONLY


def _is_sequence(value: Any) -> bool:
    """NumPy cannot count the axes of a list of quantities."""
    return isinstance(value, list | tuple) or np.ndim(value) > 0


def _split(name: str, x: Any, source: Source) -> tuple[Matrix, dict[str, Any]] | None:
    is_nested = isinstance(x, list | tuple) and len(x) and _is_sequence(x[0])
    if not is_nested and getattr(x, "ndim", 1) != 2:
        return None
    lengths = {len(part) if _is_sequence(part) else 1 for part in x} if is_nested else ()
    if len(lengths) > 1:
        raise InputError(f"The parts of x differ in length: {listing(map(str, lengths))}.")
    count = len(source.frame["y"])
    if unit_of(x) is None:
        return split_matrix(name, np.asanyarray(x), count)
    matrix, arrays = split_matrix(name, np.empty((len(x), len(x[0]))), count)
    return matrix, dict(zip(arrays, predictors_in(x, matrix), strict=True))


def predictors_in(x: Any, matrix: Matrix) -> list[Any]:
    """Each predictor of an x that holds several. In a list, each may have its own unit."""
    if not isinstance(x, list | tuple) or unit_of(x) is None:
        return list(np.moveaxis(np.atleast_1d(x), -matrix.axis, 0))
    is_by_row = matrix.axis and _is_sequence(x[0])
    return list(zip(*x, strict=True)) if is_by_row else list(x)


def split_matrix(name: str, x: np.ndarray, count: int) -> tuple[Matrix, dict[str, Any]]:
    """A predictor to a row, as SciPy has it, unless only the columns are as long as y."""
    if x.ndim != 2 or count not in x.shape or not x.size:
        raise InputError(f"x has the shape {x.shape}, which does not match y's, {(count,)}.")
    axis = int(x.shape[1] != count)
    arrays = {f"{name}[{k}]": part for k, part in enumerate(x.T if axis else x)}
    return Matrix(tuple(arrays), axis), arrays
