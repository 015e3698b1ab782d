"""A limit on the work of a function at points that a search drew.

An explicit ODE solver that is given a rate of 1e12 would run for years. Work is counted in Python
calls, and not by a clock, so that the same fit always gives the same answer.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_FIRST = 8_000  # calls; an ordinary solve_ivp makes about a thousand


class _Exhausted(BaseException):
    """The function's own `except Exception` must not swallow it."""


class Budget:
    """`spent` is the work of the last call that came to its end."""

    def __init__(self) -> None:
        self.limit, self.spent, self.overruns = _FIRST, 0, 0

    def call(self, function: Callable[[], T]) -> T | None:
        """None if the function makes more calls than the limit."""
        left, earlier = self.limit, sys.gettrace()

        def count(*_: Any) -> None:
            nonlocal left
            left -= 1
            if left < 0:
                raise _Exhausted

        try:
            sys.settrace(count)
            result = function()
        except _Exhausted:
            self.overruns += 1
            return None
        finally:
            sys.settrace(earlier)
        self.spent = self.limit - left
        return result
