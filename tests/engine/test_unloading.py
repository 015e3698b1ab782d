"""Machine code is kept while anything uses it, and for the last 500 formulas."""

import gc
import sys
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import curvewright as cw
from curvewright.engine import compiler, points, program, threads
from curvewright.formula.parser import parse_expression
from curvewright.solve import batch

X = np.linspace(0, 5, 30)
Y = 3 * np.exp(-X) + np.random.default_rng(0).normal(0, 0.01, 30)


def series(text, x=X, y=Y):
    found = program.program_for(parse_expression(text).expression, ("a",), 0, ())
    return points.Points(found, {"x": x}, (), y)


def run_new(number):
    """A program with code of its own."""
    new = series(f"a*x + {number}.25")
    assert new.values(np.array([2.0])).tolist() == (2 * X + (number + 0.25)).tolist()
    return new.program


def unload_all_unused():
    program.program_for.cache_clear()
    gc.collect()
    compiler.compile_function(lambda code, out: out.set(1.0), 1)


def test_the_last_500_formulas_are_kept():
    unload_all_unused()
    kernels = [weakref.ref(run_new(number).function("rows")) for number in range(520)]
    assert [kernel() is not None for kernel in kernels] == [False] * 20 + [True] * 500
    assert len(compiler._unused) <= 1


def test_a_dead_kernel_gives_up_its_engine():
    kernel = run_new(1000).function("rows")
    unload_all_unused()
    del kernel
    engines = list(compiler._unused)
    assert len(engines) == 2 and not any(engine.closed for engine in engines)
    run_new(1001)
    assert all(engine.closed for engine in engines)


if sys.platform == "linux":

    def test_formulas_in_use_take_few_memory_maps():
        before = len(Path("/proc/self/maps").read_text().splitlines())
        held = [run_new(number) for number in range(2000, 2200)]
        assert len(Path("/proc/self/maps").read_text().splitlines()) - before < 1.1 * len(held)


@pytest.mark.parametrize(
    ("make", "ask"),
    [
        (lambda m: cw.fit(m, X, Y), lambda fit: fit(X)),
        (lambda m: cw.fit(m, X, Y, sigma=0.01, sigma_x=0.01), lambda fit: fit(X)),
        (lambda m: cw.fit_many(m, X, [Y, 2 * Y]), lambda fits: fits[1](X)),
        (lambda m: cw.fit_many(m, X, [Y, 2 * Y], shared="b"), lambda fits: fits[1](X)),
    ],
    ids=["fit", "errors in x", "batch", "shared"],
)
def test_a_result_outlives_the_caches_and_then_lets_go(make, ask):
    make("a*exp(-b*x)")
    unload_all_unused()
    others = set(compiler._loaded)
    result = make("a*exp(-b*x) + 0.001953125")
    expected = ask(result)
    unload_all_unused()
    if isinstance(result, cw.Fit):  # a batch keeps no code, and loads what a question needs
        assert set(compiler._loaded) - others
    for number in range(3000, 3010):  # these would take over any memory that was freed
        run_new(number)
    assert ask(result).tolist() == expected.tolist()
    del result
    unload_all_unused()
    assert set(compiler._loaded) <= others


def test_threads_run_while_others_unload():
    def work(first):
        for number in range(first, first + 40):
            run_new(4000 + number % 16)
            program.program_for.cache_clear()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, 16, 4)))


@pytest.mark.parametrize("long", [False, True])
def test_a_thread_that_ctrl_c_leaves_behind_holds_its_code_and_arrays(long, monkeypatch):
    begun, go_on, ended, loop = *(threading.Event() for _ in range(3)), batch._native_loop()

    def held_up(*pointers):
        if threading.current_thread() is threading.main_thread():
            assert begun.wait(60)
            return
        begun.set()
        go_on.wait(60)
        loop(*pointers)
        ended.set()

    def interrupted(_):
        assert begun.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(batch, "_native_loop", lambda: held_up)
    monkeypatch.setattr(threads, "_awaited_error", interrupted)
    monkeypatch.setattr(threads, "core_count", lambda: 2)
    x = np.linspace(0, 5, points.LONG if long else 1000)
    given = [series("exp(-a*x) + 0.0625", x, np.exp(-x)), np.ones((64, 1))]
    held = [weakref.ref(each) for each in (*given, given[0].program)]
    with pytest.raises(KeyboardInterrupt) as caught:
        batch.descend(*given, None, batch.Plan(20, 1e-9))
    traceback.clear_frames(caught.tb)
    del given, caught
    unload_all_unused()
    assert all(each() is not None for each in held)
    go_on.set()
    assert ended.wait(60)
