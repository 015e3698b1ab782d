"""Python functions that native code calls, such as passes in place of kernels."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from curvewright.engine.threads import run_aside

_PASS_TYPE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)


class Callbacks:
    """An exception cannot pass through native code. So it is kept as the `failure`, and from then
    on each call gets an answer that brings the native loop to its end."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self._kept_alive: list[object] = []

    def guarded(self, function: Callable[..., Any], ending: Callable[..., Any]) -> Any:
        """`function`, for which `ending` answers once anything has failed."""

        def call(*args: Any) -> Any:
            try:
                if self.failure is None:
                    return function(*args)
            except BaseException as error:
                self.failure = error
            return ending(*args)

        return call

    def address_of(self, fill: Callable[[int, int, np.ndarray], None], length: int) -> int:
        """`fill` gets the addresses of the parameters and their scales, and room for the sums.
        Sums of NaN end the loop."""

        def spoil(*pointers: int) -> np.ndarray:
            sums = doubles_at(pointers[-1], length)
            sums[:] = np.nan
            return sums

        def take_sums(_: int, theta: int, scale: int, out: int) -> None:
            fill(theta, scale, spoil(out))

        self._kept_alive.append(callback := _PASS_TYPE(self.guarded(take_sums, spoil)))
        return int(ctypes.cast(callback, ctypes.c_void_p).value or 0)

    def run(self, loop: Callable[[], Any]) -> Any:
        """Ctrl-C could strike a callback before its `try`. So the loop runs on a thread that gets
        none, and is told of one."""
        result = run_aside(loop, lambda error: setattr(self, "failure", error))
        self.raise_any_failure()
        return result

    def raise_any_failure(self) -> None:
        if self.failure is not None:
            raise self.failure


def doubles_at(address: int, count: int) -> np.ndarray:
    return np.frombuffer(memoryview((ctypes.c_double * count).from_address(address)))
