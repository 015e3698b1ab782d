"""Native code stays inside its arrays. Each lies against a page that cannot be touched, so a stray
read or write kills the process, which is therefore a child."""

import ctypes
import math
import mmap
import os
import platform
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from curvewright.engine import points, stack
from curvewright.engine.program import program_for
from curvewright.formula.parser import parse_expression
from curvewright.solve import batch, linear
from curvewright.solve.levenberg import Wants

PLAINEST_CPU = "x86-64" if platform.machine() in ("x86_64", "AMD64") else "generic"
ODD = np.array([np.nan, np.inf, -np.inf, 5e-324, -0.0, 1e308, -1.0])


def forbid(start, size):
    if os.name == "nt":
        no_access, earlier = 1, ctypes.c_ulong()
        assert ctypes.windll.kernel32.VirtualProtect(start, size, no_access, ctypes.byref(earlier))
    else:
        assert ctypes.CDLL(None).mprotect(start, size, 0) == 0


def guarded(shape, at_end=True, misplaced=0):
    size, page = 8 * math.prod(shape), mmap.PAGESIZE
    inner = (size + misplaced) // page * page + page
    region = mmap.mmap(-1, inner + 2 * page)
    start = ctypes.addressof(ctypes.c_char.from_buffer(region))
    for wall in (start, start + page + inner):
        forbid(ctypes.c_void_p(wall), ctypes.c_size_t(page))
    offset = page + (inner - size - misplaced if at_end else misplaced)
    return np.frombuffer(region, float, size // 8, offset).reshape(shape)


class GuardedNumPy:
    """NumPy, except that new arrays lie against a wall."""

    def __getattr__(self, name):
        if name in ("empty", "zeros"):
            return lambda shape: guarded(np.atleast_1d(shape).tolist())
        return getattr(np, name)


def exercise():
    points.np = batch.np = linear.np = GuardedNumPy()
    stack.aligned = batch.aligned = guarded
    random, plan = np.random.default_rng(0), batch.Plan(3, 1e-9, Wants.COVARIANCE)
    for size in (1, 3, 13, 100):
        names = (*(f"a{k}" for k in range(1, size)), "b")
        text = " + ".join(["x^b*exp(-b*x)", *(f"a{k}*x/(x + {k})" for k in range(1, size))])
        program = program_for(parse_expression(text).expression, names, size - 1, ())
        counts = (*range(1, 19), 31, 32, 33, 40, 65) if size < 100 else (1, 9)
        for count, at_end in product(counts, (True, False)):

            def placed(*shape, at_end=at_end, count=count):
                array = guarded(shape, at_end, misplaced=count % 3)
                array[...] = random.uniform(0.5, 2, shape)
                if count % 4 == 0:
                    array.flat[random.integers(array.size)] = random.choice(ODD)
                array.flags.writeable = count % 2
                return array

            roots, poisson = placed(count) if count % 3 else None, count % 5 == 0 and size < 100
            one = points.Points(program, {"x": placed(count)}, (), placed(count), roots, poisson)
            batch.descend(one, placed(2, size), np.array([[-9.0] * size, [9.0] * size]), plan)
            one.rows(placed(size), slice(0, count))
            series = count % 11 + 1
            y = placed(count, series).T if count % 2 else placed(series, 2 * count - 1)[::-1, ::2]
            many = stack.Stack(program, {"x": placed(series, count)}, (), y, roots, poisson)
            batch.descend_stack(many, placed(series, size), None, plan, many=size < 4)
            batch.score_stack(many, placed(3, size), None)
            many.values(placed(series, size))
    line = program_for(parse_expression("a + b*x").expression, ("a", "b"), 2, ())
    for count in (2, 7, 9, *(points.LONG + extra for extra in (0, 1, 7, 8, 33))):
        x, y = guarded((count,)), guarded((count,))
        x[:], y[:] = random.random((2, count))
        assert linear.solve_linear(points.Points(line, {"x": x}, (), y))


@pytest.mark.parametrize("cpu", ["", PLAINEST_CPU])
def test_no_stray_access(cpu):
    environment = os.environ | {"CURVEWRIGHT_CPU": cpu}
    done = subprocess.run([sys.executable, __file__], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_the_wall_is_real():
    script = (
        f"import ctypes, runpy; array = runpy.run_path({__file__!r})['guarded']((3,)); "
        "ctypes.string_at(array.ctypes.data, 25)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert b"access violation" in done.stderr if os.name == "nt" else done.returncode < 0


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        exercise()
