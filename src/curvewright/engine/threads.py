"""Running native work, which releases the GIL, on every core.

Ctrl-C can end any wait here while other threads are still at work. So work that hands addresses
to native code must itself hold what they point at.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_GLANCE = 0.1  # seconds; on Windows, Ctrl-C is heard only between waits


@cache
def core_count() -> int:
    """The cores that this process may use, unless CURVEWRIGHT_THREADS sets a number."""
    chosen = os.environ.get("CURVEWRIGHT_THREADS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(max(core_count(), 32), thread_name_prefix="curvewright")


if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def run_all(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> list[Result]:
    """`work(item)` for each item, in order. The caller works too, so it hears Ctrl-C."""
    helpers = min(threads or core_count(), len(items)) - 1
    if helpers < 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            for position in waiting:
                results[position] = work(items[position])
        finally:  # after an error or an interrupt, nobody takes another item
            for _ in waiting:
                pass

    futures = [_pool().submit(drain) for _ in range(helpers)]
    try:
        drain()
    finally:
        errors = [_awaited_error(future) for future in futures if not future.cancel()]
    for error in errors:
        if error is not None:
            raise error
    return results


def run_aside(work: Callable[[], Result], stop: Callable[[BaseException], None]) -> Result:
    """`work()` on a thread that gets no signals. After an interrupt, `stop` must make it end."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    try:
        _awaited_error(future := _pool().submit(copy_context().run, work))
    except BaseException as error:
        stop(error)
        raise
    return future.result()


def _awaited_error(future: Any) -> BaseException | None:
    while True:
        with suppress(TimeoutError):
            return future.exception(_GLANCE)
