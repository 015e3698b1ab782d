"""Calling a user's Python function, and holding one in a graph whole."""

from __future__ import annotations

import linecache
import sys
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from curvewright.errors import InputError

if TYPE_CHECKING:
    from curvewright.formula.all_rows import AllRows

_LIBRARIES = ("curvewright", "numpy", "scipy", "pandas")


class Matrix(NamedTuple):
    """Predictors that make one argument. `axis` is the one along which they are counted."""

    names: tuple[str, ...]
    axis: int


class Calling(NamedTuple):
    """A function, and the names of the values that it takes by position and by keyword."""

    function: Callable[..., Any]
    positional: tuple[str | Matrix, ...]
    keywords: tuple[str, ...] = ()

    def call(self, values: Mapping[str, Any], join: Callable[[list[Any], Matrix], Any]) -> Any:
        args = [
            values[arg] if isinstance(arg, str) else join([values[n] for n in arg.names], arg)
            for arg in self.positional
        ]
        return self.function(*args, **{name: values[name] for name in self.keywords})

    def at(self, values: Mapping[str, Any], count: int) -> np.ndarray:
        """The function's value in each of `count` rows. It may spoil what it is given, and may
        reuse what it returns, so both are copies."""
        own = {name: v.copy() if type(v) is np.ndarray else v for name, v in values.items()}
        returned = self.call(own, lambda columns, matrix: np.stack(columns, matrix.axis))
        result = np.array(returned)
        if returned is None or result.dtype.kind not in "fiubO":
            raise InputError(f"The function must return real numbers, not {returned!r:.60}.")
        if result.shape != (count,):
            if result.size != 1 and np.squeeze(result).shape != (count,):
                raise InputError(
                    f"The function must return one value for each row, in the shape {(count,)}, "
                    f"but returned the shape {result.shape}."
                )
            result = np.broadcast_to(result.ravel(), count)
        return result.astype(float, copy=False)


class Opaque(str):
    """The `op` of a node that stands for a whole function, which the `obstacle` kept from being
    traced. It prints as the function's name, and equals only itself. Caches of expressions
    outlive a fit, so the reference to its `rows` is weak."""

    calling: Calling
    obstacle: str
    _rows: Callable[[], AllRows | None]

    def __new__(cls, calling: Calling, obstacle: str, rows: AllRows | None = None) -> Self:
        name = getattr(getattr(calling.function, "func", calling.function), "__name__", "")
        op = super().__new__(cls, name if name.isidentifier() else "f")
        op.calling, op.obstacle = calling, obstacle
        op._rows = (lambda: None) if rows is None else weakref.ref(rows)
        return op

    @property
    def rows(self) -> AllRows | None:
        return self._rows()

    def at(self, values: Mapping[str, Any], count: int) -> np.ndarray:
        return (self.rows or self.calling).at(values, count)

    def __reduce__(self) -> tuple[Any, ...]:
        return Opaque, (self.calling, self.obstacle, self.rows)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __hash__(self) -> int:
        return id(self)


def _is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in _LIBRARIES


def user_frames() -> Iterator[FrameType]:
    """The user's code that `Calling.call` is now running, from the innermost out."""
    frames: list[FrameType] = []
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code is Calling.call.__code__:
            return filter(_is_users, frames)
        frames.append(frame)
    return iter(())


def user_line(error: BaseException | None = None) -> str:
    """Words, with a leading space, for the user's line that raised `error` or is now running."""
    if error is None:
        places = [(frame, frame.f_lineno) for frame in user_frames()]
    else:
        places = [p for p in traceback.walk_tb(error.__traceback__) if _is_users(p[0])][::-1]
    if not places:
        return ""
    file, line = places[0][0].f_code.co_filename, places[0][1]
    text = linecache.getline(file, line).strip()
    return f" in line {line} of {Path(file).name}" + f" ({text:.100})" * bool(text)
