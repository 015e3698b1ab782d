"""A Python function as a model: its graph if a trace agrees with a real call, and else itself.

The function is traced anew for every fit, so nothing that it reads from outside can be stale.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.calling import Matrix, Opaque
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, apply, symbol, walk
from curvewright.formula.tracing import Trace
from curvewright.problem.choices import checked_choices
from curvewright.problem.model import Model
from curvewright.problem.signature import Arguments, sort_arguments
from curvewright.problem.source import Source
from curvewright.tables.arrays import as_array
from curvewright.tables.numbers import to_numbers

_MOST_CHECKED = 4_096  # rows, where the function does not depend on their number
_SAME = 1e-9  # of the curve's size; the graph spells a few functions in its own way
_FAR, _FAR_SAME = np.geomspace(1e-3, 1e6, 128), 1e-6  # spans from the data; of each value there


class Reading:
    """What one trace made of a function. `arrays` holds the values of the model's predictors.

    `values` has a number for each parameter and an array of `count` floats for each predictor.
    """

    def __init__(
        self, arguments: Arguments, values: dict[str, Any], count: int, measured: str = "y"
    ) -> None:
        self.arguments, self.measured = arguments, measured
        self.trace = trace = Trace(arguments.calling, values, count)
        self.arrays = arguments.arrays | {name: values[name] for name in trace.captured}
        if trace.obstacle is None:
            try:
                self.model = self._model(trace.expression, trace.captured)
            except InputError:
                trace.obstacle = "it is too long to write out"
        if trace.obstacle is not None:
            self._take_whole(trace.obstacle)

    def _model(self, expression: Node, captured: tuple[str, ...] = ()) -> Model:
        calling, parameters, columns, _ = self.arguments
        first = calling.positional[0]
        pairs = (*columns.items(), *zip(captured, captured, strict=True))
        build = _model if isinstance(expression.op, Opaque) else _remembered_model
        matrix = first if isinstance(first, Matrix) else None
        return build(expression, parameters, pairs, self.measured, matrix)

    def _take_whole(self, obstacle: str) -> None:
        calling, parameters, columns, self.arrays = self.arguments
        names = (*columns, *parameters)
        self.model = self._model(apply(Opaque(calling, obstacle), *map(symbol, names)))

    def confirm(
        self,
        parameters: Mapping[str, float],
        columns: Mapping[str, np.ndarray] | None = None,
        *,
        beyond: bool = True,
    ) -> bool:
        """Compare the graph with a real call, on the traced rows or on those of other `columns`,
        and `beyond` them.
        If they differ, the model becomes opaque."""
        trace, given, count = self.trace, self.trace.values, self.trace.count
        if columns is not None:
            given = {name: columns.get(name, value) for name, value in given.items()}
            count = len(next(iter(columns.values())))
            if trace.captured and count != trace.count:
                return True  # the function holds an array for all the rows, and takes no fewer
        step = 1 if trace.sized else 1 + count // _MOST_CHECKED
        values = {n: v[::step] if type(v) is np.ndarray else v for n, v in given.items()}
        values |= {name: np.float64(value) for name, value in parameters.items()}
        count = len(range(0, count, step))
        with np.errstate(all="ignore"):
            is_enough = trace.sized or not (beyond and trace.switches and self.arguments.columns)
            if self._agrees(values, count) and (is_enough or self._agrees_beyond(values)):
                return True
        cause = "so it keeps state, changes an array in place or tests its arguments' types"
        cause = f"which lost sight of an array{trace.converted}" if trace.converted else cause
        self._take_whole(f"a real call gives other values than the trace, {cause}")
        return False

    def confirm_on_fewer_rows(self, parameters: Mapping[str, float]) -> None:
        """What a function builds from len(x) would be frozen in the graph, though a series of a
        batch, or one that `where` picks, has another length."""
        count = self.trace.count // 2
        values = {
            n: v[-count:] if type(v) is np.ndarray else v for n, v in self.trace.values.items()
        }
        with np.errstate(all="ignore"), suppress(Exception):  # an array from outside has one length
            if count and not self._agrees(values | dict(parameters), count):
                self._take_whole("its values depend on the number of rows")

    def _agrees(self, values: Mapping[str, Any], count: int) -> bool:
        real = self.arguments.calling.at(values, count)
        drawn = evaluate(self.trace.expression, values)
        if (real == drawn).all():
            return True
        size = abs(real[np.isfinite(real)]).max(initial=0)
        return bool(np.isclose(drawn, real, rtol=0, atol=_SAME * size, equal_nan=True).all())

    def _agrees_beyond(self, values: Mapping[str, Any]) -> bool:
        """An edit that the trace missed can hide behind a condition that no row meets. So the
        check goes on far outside the data, and on both sides of every threshold."""
        numbers = [node.value for node in walk(*self.trace.switches) if node.op == "number"]
        marks = np.sort([0, *numbers, *(v for v in values.values() if type(v) is not np.ndarray)])
        marks = np.concatenate([marks * 0.999, marks * 1.001, (marks[1:] + marks[:-1]) / 2])
        count, probes = 2 * (len(_FAR) + len(marks)), dict(values)
        for k, name in enumerate(self.arguments.columns):
            low, high = np.fmin.reduce(values[name]), np.fmax.reduce(values[name])
            away = (high - low or 1.0) * _FAR
            places = np.concatenate([low - away, high + away, marks, -marks])
            # Several predictors go out one at a time, while the others take values of the data.
            if len(self.arguments.columns) > 1:
                places = np.concatenate([
                    places if j == k else np.resize(values[name], count)
                    for j in range(len(self.arguments.columns))
                ])  # fmt: skip
            probes[name] = places
        try:
            real = self.arguments.calling.at(probes, len(places))
        except Exception:  # it may refuse such places, as it would a prediction there
            return True
        drawn = evaluate(self.trace.expression, probes)
        # The first places lie next to the data, and give the curve's size.
        gaps, size = abs(real - drawn), np.nan_to_num(abs(real[[0, len(_FAR)]])).max()
        return not ((gaps > _FAR_SAME * (abs(real) + size)) & (gaps < np.inf)).any()


class ReadOnce:
    """A function that keeps its `reading`, for a caller who goes on to confirm that."""

    reading: Reading | None = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)


def _model(
    expression: Node,
    parameters: tuple[str, ...],
    columns: tuple[tuple[str, str], ...],
    measured: str,
    matrix: Matrix | None,
) -> Model:
    response = "y"
    while response in parameters or response in dict(columns):
        response += "_"
    named = {response: measured, **dict(columns)}
    return Model(symbol(response), expression, named, declared=parameters, matrix=matrix)


_remembered_model = lru_cache(maxsize=1024)(_model)


def probe_values(parameters: tuple[str, ...]) -> dict[str, Any]:
    """Ordinary numbers, no two alike."""
    return {name: np.float64(0.6 + 0.618 * k % 0.8) for k, name in enumerate(parameters, 1)}


def read_function(
    function: Callable[..., Any], source: Source, start: Any, bounds: Any, fixed: Any
) -> Reading:
    """The trace is checked at the start, or where there is none, at ordinary values."""
    if isinstance(once := function, ReadOnce):
        once.reading = once.reading or read_function(once.function, source, start, bounds, fixed)
        return once.reading
    arguments = sort_arguments(function, source, start, bounds, fixed)
    measured = source.y or source.frame.require("y", "the response (name it with y=)")
    if measured in arguments.columns.values():
        raise InputError(f"{measured} is the response, so it cannot also be a predictor.")
    values, count = probe_values(arguments.parameters), len(source.frame[measured])
    for name, given in arguments.arrays.items():
        values[name] = _floats(given, arguments.columns[name], source)
        if len(values[name]) != count:
            raise InputError(
                f"The columns must be equally long, but {arguments.columns[name]} has "
                f"{len(values[name])} and {measured} has {count} values."
            )
    reading = Reading(arguments, values, count, measured)
    if not reading.model.opaque:
        begun, limits, held = checked_choices(reading.model, start, bounds, fixed)
        inside = {name: float(np.clip(values[name], *ends)) for name, ends in limits.items()}
        if reading.confirm(inside | begun | held, beyond=False) and reading.trace.counted:
            reading.confirm_on_fewer_rows(inside | begun | held)
    return reading


def _floats(given: Any, label: str, source: Source) -> np.ndarray:
    """Rows that are no numbers may yet be left out by `where`; if not, they are refused later."""
    array = as_array(given, label)
    try:
        return to_numbers(array, label, source.frame.place)[0]
    except InputError:
        return np.linspace(1, 2, len(array))
