"""Reading a Python function as a graph, by calling it with stand-ins that record what is done.

A stand-in has no value, so whatever needs one (a branch, a sum over the rows, compiled code) ends
the trace. That is remembered even if the function catches the exception.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NoReturn

import numpy as np

from curvewright.formula.calling import Calling, Matrix, user_frames, user_line
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import COMPARISONS, LOGIC, ONE, ZERO, Node, apply, number, symbol
from curvewright.formula.numpy_rules import ARRAY_FUNCTIONS, ufunc_rule
from curvewright.formula.parser import MAX_OPERATIONS

_NEUTRAL = {"+": ZERO, "*": ONE}
_TRUTHS, _KEEP_TRUTH = {*COMPARISONS, *LOGIC}, {"+", "*", "min", "max", "abs"}
_SWITCHES = {*COMPARISONS, "min", "max", "abs", "sign", "floor", "ceil", "where"}


class Untraceable(Exception):
    """The function did something that a graph cannot hold."""


class Trace:
    """One call of a function. It yields an `expression`, or else the `obstacle` to one.

    `values` holds every argument by name, and gains the arrays of `count` rows that the function
    took from elsewhere; `captured` names those. `sized` is whether `count` mattered to it,
    and `counted` whether it asked.
    `switches` are whatever it compared or clipped, be that in the expression or not.
    """

    expression: Node = ZERO
    obstacle: str | None = None
    converted: str | None = None  # the line that made an array of a stand-in
    captured: tuple[str, ...] = ()
    closed = sized = masked = counted = False
    operations = 0

    def __init__(self, calling: Calling, values: dict[str, Any], count: int) -> None:
        self.values, self.count = values, count
        self.switches: list[Node] = []
        stand_ins = {name: Traced(self, symbol(name)) for name in values}
        try:
            self.expression = self.node(calling.call(stand_ins, TracedMatrix))
        except Exception as error:  # if the fault is the function's own, a real call shows it
            self.obstacle = self.obstacle or f"it needs real numbers{user_line(error)}"
        finally:
            self.closed = True

    def refuse(self, reason: str) -> NoReturn:
        self.obstacle = self.obstacle or reason + user_line()
        raise Untraceable(self.obstacle)

    def node(self, value: Any) -> Node:
        if type(value) is Traced:
            return value.node if value.trace is self else self.node(value.real())
        if isinstance(value, (float, int)) and math.isfinite(value):
            return number(value)
        array = np.asarray(value)
        if array.dtype.kind == "O" and array.size == 1 and type(array.item()) is Traced:
            return self.node(array.item())
        if array.dtype.kind not in "fiub" or isinstance(value, np.ma.MaskedArray):
            self.refuse("it uses values that are not plain real numbers")
        if array.shape not in ((), (1,), (self.count,)):
            self.refuse(f"it uses an array of shape {array.shape}")
        self.sized |= array.size > 1
        if array.size > 1 and not (array == array.flat[0]).all():
            return symbol(self._capture(value, array))
        if not array.size or not np.isfinite(array.flat[0]):
            self.refuse("it uses a number that is not finite")
        return number(array.flat[0])

    def _capture(self, value: Any, array: np.ndarray) -> str:
        """The array becomes a column, under the name that the function knows it by."""
        for name in self.captured:
            if np.array_equal(self.values[name], array, equal_nan=True):
                return name
        scopes = [scope for frame in user_frames() for scope in (frame.f_locals, frame.f_globals)]
        names = (name for scope in scopes[:2] for name, held in scope.items() if held is value)
        name = next(names, f"array{len(self.captured) + 1}")
        while name in self.values:
            name += "_"
        self.values[name], self.captured = array.astype(float), (*self.captured, name)
        return name

    def result(self, node: Node, *operands: Any) -> Traced:
        """NumPy adds two arrays of truths as `or`, so the graph must too."""
        is_truth = node.op in _TRUTHS or (node.op in _KEEP_TRUTH and _are_truths(operands))
        if is_truth and node.op == "+":
            node = apply("or", *node.args)
        if node.op in _SWITCHES:
            self.switches.append(node)
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            self.refuse(f"it takes over {MAX_OPERATIONS:,} operations")
        return Traced(self, node, is_truth)

    def length(self) -> int:
        if self.masked:
            self.refuse("it counts a selection of the rows")
        self.sized = self.counted = True
        return self.count


def _are_truths(operands: tuple[Any, ...]) -> bool:
    return bool(operands) and all(
        each.is_truth if type(each) is Traced else np.asarray(each).dtype == bool
        for each in operands
    )


def _through(ufunc: np.ufunc, reflected: bool = False) -> Callable[..., Any]:
    return lambda *args: ufunc(*(args[::-1] if reflected else args))


def _operator(op: str, ufunc: np.ufunc, reflected: bool = False) -> Callable[[Traced, Any], Any]:
    """As `_through`, by a shorter way."""
    neutral = _NEUTRAL.get(op)

    def method(self: Traced, other: Any) -> Any:
        trace = self.trace
        if trace.closed:
            return ufunc(other, self.real()) if reflected else ufunc(self.real(), other)
        left, right = self.node, trace.node(other)
        if left is neutral or right is neutral:
            return Traced(trace, right if left is neutral else left, _are_truths((self, other)))
        return trace.result(
            apply(op, right, left) if reflected else apply(op, left, right), self, other
        )

    return method


def _needs_value(convert: Callable[[Any], Any], reason: str) -> Callable[[Traced], Any]:
    return lambda self: convert(self.real()) if self.trace.closed else self.trace.refuse(reason)


class Traced:
    """Stands for a parameter, a column, or what is computed from them. One that the function
    keeps after the trace acts as the numbers that it stood for, so that later calls still work."""

    __slots__ = ("is_truth", "node", "trace")
    __pandas_priority__ = 10_000  # a Series leaves the arithmetic to us
    dtype = np.dtype(float)

    def __init__(self, trace: Trace, node: Node, is_truth: bool = False) -> None:
        self.trace, self.node, self.is_truth = trace, node, is_truth

    def real(self) -> Any:
        return evaluate(self.node, self.trace.values)

    __add__, __radd__ = _operator("+", np.add), _operator("+", np.add, True)
    __sub__, __rsub__ = _operator("-", np.subtract), _operator("-", np.subtract, True)
    __mul__, __rmul__ = _operator("*", np.multiply), _operator("*", np.multiply, True)
    __truediv__, __rtruediv__ = _operator("/", np.divide), _operator("/", np.divide, True)
    __pow__, __rpow__ = _operator("^", np.power), _operator("^", np.power, True)
    __mod__, __rmod__ = _through(np.remainder), _through(np.remainder, True)
    __floordiv__, __rfloordiv__ = _through(np.floor_divide), _through(np.floor_divide, True)
    __lt__, __le__ = _through(np.less), _through(np.less_equal)
    __gt__, __ge__ = _through(np.greater), _through(np.greater_equal)
    __eq__, __ne__ = _through(np.equal), _through(np.not_equal)
    __and__ = __rand__ = _through(np.logical_and)
    __or__ = __ror__ = _through(np.logical_or)
    __invert__, __abs__ = _through(np.logical_not), _through(np.absolute)
    __neg__, __pos__ = _through(np.negative), _through(np.positive)
    __bool__ = _needs_value(bool, "it branches on a parameter or on the data")
    __float__ = _needs_value(float, "it needs a plain number, as the math module does,")
    __int__ = __index__ = _needs_value(int, "it needs a whole number")
    __iter__ = _needs_value(iter, "it loops over the rows")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        trace = self.trace
        if trace.closed:
            return getattr(ufunc, method)(*map(_settled, args), **options)
        rule = ufunc_rule(ufunc.__name__) if method == "__call__" else None
        # `total += term` asks for the result in `total`, but then takes whatever is returned.
        in_place = len(options) == 1 and options.get("out", [None])[0] is args[0]
        if rule is None or (options and not in_place):
            trace.refuse(f"it calls {ufunc.__name__}" + f".{method}" * (method != "__call__"))
        return trace.result(rule(*map(trace.node, args)), *args)

    def __array_function__(
        self, function: Callable[..., Any], _: Any, args: Any, options: Mapping[str, Any]
    ) -> Any:
        if self.trace.closed:
            return function(*map(_settled, args), **options)
        if function.__name__ in ("shape", "ndim", "size"):
            return getattr(self, function.__name__)
        if function.__name__ not in ARRAY_FUNCTIONS:
            self.trace.refuse(f"it calls {function.__name__}")
        value = ARRAY_FUNCTIONS[function.__name__](self.trace.node, *args, **options)
        return self.trace.result(value)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Arithmetic on an array that holds one object is done by that object."""
        if self.trace.closed:
            return np.asarray(self.real(), dtype)
        if dtype is not None and np.dtype(dtype).kind != "O":
            self.trace.refuse("it needs a real array")
        self.trace.converted = self.trace.converted or user_line()
        holder = np.empty((), object)
        holder[()] = self
        return holder

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in self.__slots__:
            raise AttributeError(name)
        if self.trace.closed:
            return getattr(self.real(), name)
        function: Any = getattr(np, name, None)
        # An array of objects looks for each ufunc as a method.
        if isinstance(function, np.ufunc) or name in ("copy", "ravel", "clip"):
            return partial(function, self)
        if hasattr(np.ndarray, name):
            self.trace.refuse(f"it uses .{name}")
        raise AttributeError(name)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if self.trace.closed or np.dtype(dtype) != self.dtype:
            return np.asarray(self, dtype)
        return Traced(self.trace, self.node)

    @property
    def ndim(self) -> int:
        return max((np.ndim(self.trace.values[name]) for name in self.node.names), default=1)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.trace.length(),) if self.ndim else ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("a number has no length")
        return self.trace.length()

    def __getitem__(self, rows: Any) -> Any:
        """Rows that a condition selects keep their places, to be put back under the same one."""
        if self.trace.closed:
            return self.real()[rows]
        self._condition(rows)
        return Traced(self.trace, self.node, self.is_truth)

    def __setitem__(self, rows: Any, value: Any) -> None:
        condition, new = self._condition(rows), self.trace.node(value)
        self.node = new if condition is ONE else apply("where", condition, new, self.node)

    def _condition(self, rows: Any) -> Node:
        if rows is ... or (isinstance(rows, slice) and rows == slice(None)):
            return ONE
        if type(rows) is not Traced:
            self.trace.refuse("it picks rows by their position")
        self.trace.masked = True
        return self.trace.node(rows)

    def __repr__(self) -> str:
        return repr(self.real())

    def __format__(self, spec: str) -> str:
        return format(self.real(), spec)


def _settled(value: Any) -> Any:
    return value.real() if type(value) is Traced and value.trace.closed else value


class TracedMatrix:
    """Stands for several predictors in one array, and can only be taken apart."""

    ndim = 2

    def __init__(self, columns: list[Traced], matrix: Matrix) -> None:
        self.columns, self.matrix, self.trace = columns, matrix, columns[0].trace

    @property
    def T(self) -> TracedMatrix:
        return TracedMatrix(self.columns, self.matrix._replace(axis=1 - self.matrix.axis))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.columns), self.trace.length())[:: -1 if self.matrix.axis else 1]

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Traced]:
        return (self[k] for k in range(len(self.columns)))

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key, ...)
        which, rows = keys[:: -1 if self.matrix.axis else 1]
        if not isinstance(which, int | np.integer):
            self.trace.refuse("it takes something other than one predictor from the array")
        return self.columns[which][rows]
