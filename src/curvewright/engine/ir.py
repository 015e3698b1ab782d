"""Traced values: running ordinary Python arithmetic on them writes LLVM IR.

Arithmetic is plain IEEE, with no fast-math flags; a fused multiply-add is always asked for by
name. A scalar that meets a vector is broadcast. The IR is written as text, which is several
times quicker than building it from llvmlite's objects.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Operand: TypeAlias = "Value | float"

REAL, INT, BYTE, BOOL, POINTER = "double", "i64", "i8", "i1", "ptr"
NAME = "traced"
_LARGEST_STACK_ARRAY = 32_768  # bytes; threads on some systems have small stacks


def _operator(real: str, whole: str, *, swapped: bool = False) -> Callable[..., Value]:
    def method(self: Value, other: Operand) -> Value:
        left, right = self.code.alike(self, other)
        if swapped:
            left, right = right, left
        op = real if left.kind == REAL else whole
        kind = BOOL if "cmp" in op else left.kind
        return self.code.emit(kind, left.lanes, f"{op} {left}, {right.ref}")

    return method


class Value:
    """A scalar, or a vector of `lanes` of them. A pointer points at values like `item`."""

    __slots__ = ("code", "item", "kind", "lanes", "ref")

    def __init__(self, code: Code, kind: str, lanes: int, ref: str) -> None:
        self.code, self.kind, self.lanes, self.ref = code, kind, lanes, ref
        self.item = (REAL, 1)

    @property
    def type(self) -> str:
        return type_name(self.kind, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.ref}"

    def __bool__(self) -> bool:
        raise TypeError("a traced value has no truth in Python; use Code.when or Code.select")

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swapped=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", swapped=True)
    __and__, __or__, __xor__ = (_operator("", op) for op in ("and", "or", "xor"))
    __lshift__, __rshift__ = _operator("", "shl"), _operator("", "lshr")
    __lt__, __le__ = _operator("fcmp olt", "icmp slt"), _operator("fcmp ole", "icmp sle")
    __gt__, __ge__ = _operator("fcmp ogt", "icmp sgt"), _operator("fcmp oge", "icmp sge")
    equals, differs = _operator("fcmp oeq", "icmp eq"), _operator("fcmp une", "icmp ne")

    def __neg__(self) -> Value:
        return self.code.emit(REAL, self.lanes, f"fneg {self}")

    def __invert__(self) -> Value:
        return self ^ True

    def __abs__(self) -> Value:
        return self.code.intrinsic("fabs", self)

    def is_finite(self) -> Value:
        return abs(self) < float("inf")

    def bits_as(self, kind: str) -> Value:
        return self.code.emit(kind, self.lanes, f"bitcast {self} to {type_name(kind, self.lanes)}")

    def as_real(self) -> Value:
        return self.code.emit(REAL, self.lanes, f"sitofp {self} to {type_name(REAL, self.lanes)}")

    def with_lane(self, index: Operand, value: Value) -> Value:
        position = self.code.index(index)
        return self.code.emit(self.kind, self.lanes, f"insertelement {self}, {value}, {position}")

    def lane(self, index: Operand) -> Value:
        return self.code.emit(self.kind, 1, f"extractelement {self}, {self.code.index(index)}")

    def shuffle(self, order: list[int], other: Value | None = None) -> Value:
        """The lanes named by `order`, counting on through `other`."""
        mask = f"<{len(order)} x i32> <{', '.join(f'i32 {lane}' for lane in order)}>"
        second = self if other is None else other
        return self.code.emit(self.kind, len(order), f"shufflevector {self}, {second}, {mask}")

    def any(self) -> Value:
        name = f"llvm.vector.reduce.or.v{self.lanes}i1"
        return self if self.lanes == 1 else self.code.call(name, BOOL, self)

    def sum(self) -> Value:
        """The sum of the lanes, by halves."""
        if self.lanes == 2:
            return self.lane(0) + self.lane(1)
        half, order = self.lanes // 2, list(range(self.lanes))
        return (self.shuffle(order[:half]) + self.shuffle(order[half:])).sum()

    def pointing_at(self, kind: str, lanes: int = 1) -> Value:
        pointer = Value(self.code, POINTER, 1, self.ref)
        pointer.item = (kind, lanes)
        return pointer

    def offset(self, index: Operand) -> Value:
        """The pointer that lies `index` items further on."""
        step = f"getelementptr {type_name(*self.item)}, {self}, {self.code.index(index)}"
        return self.code.emit(POINTER, 1, step).pointing_at(*self.item)

    def __getitem__(self, index: Operand) -> Value:
        return self.offset(index).value

    def __setitem__(self, index: Operand, value: Operand) -> None:
        self.offset(index).set(value)

    @property
    def value(self) -> Value:
        """What the pointer points at. No alignment is assumed."""
        return self.code.emit(*self.item, f"load {type_name(*self.item)}, {self}, align 1")

    def set(self, value: Operand) -> None:
        self.code.store(self, value)


def type_name(kind: str, lanes: int) -> str:
    return kind if lanes == 1 else f"<{lanes} x {kind}>"


class Code:
    """The body of one function, as it is being written. Its variables have `width` lanes."""

    width = 1

    def __init__(self) -> None:
        self.declarations: set[str] = set()
        self.entry: list[str] = []
        self.lines: list[str] = []
        self.heap: list[Value] = []
        self.count = 0

    def label(self) -> str:
        self.count += 1
        return f"t{self.count}"

    def emit(self, kind: str, lanes: int, instruction: str) -> Value:
        ref = f"%{self.label()}"
        self.lines.append(f"{ref} = {instruction}")
        return Value(self, kind, lanes, ref)

    def cast(self, value: Operand, kind: str, lanes: int) -> Value:
        """A Python number as a constant, or a value repeated to fill the lanes."""
        if not isinstance(value, Value):
            text = f"0x{struct.pack('>d', value).hex()}" if kind == REAL else str(int(value))
            return Value(self, kind, lanes, text if lanes == 1 else f"splat ({kind} {text})")
        if value.lanes == lanes:
            return value
        if value.lanes > 1:
            return value.shuffle([lane % value.lanes for lane in range(lanes)])
        first = f"insertelement {type_name(kind, lanes)} poison, {value}, i64 0"
        return self.emit(kind, lanes, first).shuffle([0] * lanes)

    def index(self, value: Operand) -> Value:
        return self.cast(value, INT, 1)

    def alike(self, *operands: Operand, lanes: int = 1) -> list[Value]:
        traced = [operand for operand in operands if isinstance(operand, Value)]
        whole = all(isinstance(operand, int) for operand in operands)
        kind = traced[0].kind if traced else INT if whole else REAL
        lanes = max([lanes, *(value.lanes for value in traced)])
        return [self.cast(operand, kind, lanes) for operand in operands]

    def lane_numbers(self, lanes: int) -> Value:
        return Value(self, INT, lanes, f"<{', '.join(f'i64 {lane}' for lane in range(lanes))}>")

    def select(self, condition: Value, chosen: Operand, otherwise: Operand) -> Value:
        first, second = self.alike(chosen, otherwise, lanes=condition.lanes)
        result = self.emit(first.kind, first.lanes, f"select {condition}, {first}, {second}")
        result.item = first.item
        return result

    def at_least(self, value: Value, least: Operand) -> Value:
        """The larger of the two. A NaN `value` stays NaN."""
        return self.select(value < least, least, value)

    def at_most(self, value: Value, most: Operand) -> Value:
        return self.select(value > most, most, value)

    def call(self, target: str | Value, kind: str | None, *args: Value, lanes: int = 1) -> Any:
        """Call a function of the C library or of LLVM by name, or any function by pointer."""
        result = "void" if kind is None else type_name(kind, lanes)
        if isinstance(target, str):
            self.declarations.add(f"declare {result} @{target}({', '.join(a.type for a in args)})")
        callee = f"@{target}" if isinstance(target, str) else target.ref
        instruction = f"call {result} {callee}({', '.join(map(str, args))})"
        return (
            self.lines.append(instruction) if kind is None else self.emit(kind, lanes, instruction)
        )

    def intrinsic(self, name: str, *operands: Operand) -> Value:
        args = self.alike(*operands)
        lanes = args[0].lanes
        suffix = "f64" if lanes == 1 else f"v{lanes}f64"
        result: Value = self.call(f"llvm.{name}.{suffix}", REAL, *args, lanes=lanes)
        return result

    def multiply_add(self, left: Operand, right: Operand, addend: Operand) -> Value:
        """Fused where the CPU can do that, and two operations where it cannot."""
        return self.intrinsic("fmuladd", left, right, addend)

    def fused(self, left: Operand, right: Operand, addend: Operand) -> Value:
        """Rounded once on every CPU, for arithmetic that depends on it."""
        return self.intrinsic("fma", left, right, addend)

    def store(self, pointer: Value, value: Operand) -> None:
        self.lines.append(f"store {self.cast(value, *pointer.item)}, {pointer}, align 1")

    def array(self, length: Operand, kind: str = REAL, lanes: int | None = None) -> Value:
        """Uninitialised room until the function returns. Ask for it outside any loop or branch."""
        lanes = lanes or self.width
        if isinstance(length, int) and length * lanes * 8 <= _LARGEST_STACK_ARRAY:
            ref = f"%{self.label()}"
            self.entry.append(f"{ref} = alloca [{length} x {type_name(kind, lanes)}]")
            return Value(self, POINTER, 1, ref).pointing_at(kind, lanes)
        size = lanes * 8
        self.heap.append(self.call("malloc", POINTER, self.index((length + 1) * size)))
        padded = self.heap[-1].pointing_at(BYTE).offset(size - 1)
        aligned: Value = self.call("llvm.ptrmask.p0.i64", POINTER, padded, self.index(-size))
        return aligned.pointing_at(kind, lanes)

    def variable(self, initial: Operand, lanes: int | None = None) -> Value:
        """A pointer to a value that loops and branches may change."""
        [value] = self.alike(initial, lanes=lanes or self.width)
        pointer = self.array(1, value.kind, value.lanes)
        Code.store(self, pointer, value)
        return pointer

    def branch(self, condition: Value, otherwise: str) -> None:
        onward = self.label()
        self.lines.append(f"br {condition}, label %{onward}, label %{otherwise}\n{onward}:")

    @contextmanager
    def when(self, condition: Value | bool) -> Iterator[None]:
        after = self.label()
        self.branch(self.cast(condition, BOOL, 1), after)
        yield
        self.lines.append(f"br label %{after}\n{after}:")

    @contextmanager
    def loop(self) -> Iterator[Callable[[Value], None]]:
        """Repeat the block. The function that it yields leaves the loop if its argument is true."""
        top, after = self.label(), self.label()
        self.lines.append(f"br label %{top}\n{top}:")
        yield lambda condition: self.branch(~condition, after)
        self.lines.append(f"br label %{top}\n{after}:")

    def range(self, start: Operand, stop: Operand, step: int = 1) -> Iterator[Any]:
        """A counted loop. It is unrolled if both ends are Python integers."""
        if isinstance(start, int) and isinstance(stop, int):
            yield from range(start, stop, step)
            return
        counter = self.variable(self.index(start), lanes=1)
        with Code.loop(self) as leave_if:
            index = counter.value
            leave_if(index >= stop if step > 0 else index <= stop)
            yield index
            counter.set(index + step)


def function_text(body: Callable[..., None], pointers: int, kind: type[Code] = Code) -> str:
    """Trace `body(code, *pointers)` as a module of one function, `NAME`, which returns nothing.
    Its attributes, #0, are left for the compiler to define."""
    code = kind()
    args = [Value(code, POINTER, 1, f"%a{position}") for position in range(pointers)]
    body(code, *args)
    for block in code.heap:
        code.call("free", None, block)
    header = f"define void @{NAME}({', '.join(map(str, args))}) #0 {{"
    return "\n".join([*sorted(code.declarations), header, *code.entry, *code.lines, "ret void }"])
