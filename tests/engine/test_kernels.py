"""Every compiled pass against the NumPy evaluator, and on other processors."""

import math
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
import pytest

from curvewright.engine.points import Points
from curvewright.engine.program import program_for
from curvewright.engine.record import address
from curvewright.formula.algebra import linear_parameters
from curvewright.formula.derivatives import gradient
from curvewright.formula.evaluate import evaluate
from curvewright.formula.functions import FUNCTIONS
from curvewright.formula.parser import parse_expression

CALLS = {
    **{
        name: f"{name}({', '.join(['b*x', 'b/2', 'x'][: f.arity])})"
        for name, f in FUNCTIONS.items()
    },
    "acosh": "acosh(1 + b*x)",
    "where": "where(b*x > 0.3 and not x >= b or x == b, b, x)",
    "^": "(b*x)^b*(b < x)*(b != x)",
}


def call(points, name, theta, scale, out):
    points.program.function(name)(points.record(), address(theta), address(scale), address(out))
    return out


def exact_sums(points, high, low):
    totals = np.zeros((1 + len(high), 2 * points.program.kernels.lanes))
    call(points, "exact_sums", np.concatenate([high, low]), high, totals)
    return [math.fsum(row) for row in totals]


def check_kernels(text, count, weighted):
    rng, node = np.random.default_rng(count), parse_expression(text).expression
    linear = linear_parameters(node, sorted(node.names - {"x"}))
    names = (*linear, *sorted(node.names - {"x", *linear}))
    size = len(names)
    x, y, roots = rng.uniform(0.1, 0.9, (3, count))
    theta, scale = rng.uniform(0.5, 1, (2, size))
    program = program_for(node, names, len(linear), ())
    points = Points(program, {"x": x}, (), y, roots if weighted else None)
    values = {"x": x, **dict(zip(names, theta, strict=True))}
    rows = np.array([evaluate(part, values) + 0 * x for part in (node, *gradient(node, names))])

    def check(computed, expected):
        np.testing.assert_allclose(computed, expected, rtol=1e-11, atol=1e-13, equal_nan=False)

    check(points.rows(theta, slice(0, count)), rows)
    weight = roots if weighted else 1
    residuals, jacobian = (y - rows[0]) * weight, rows[1:] * weight
    check(exact_sums(points, theta, 0 * theta), [residuals @ residuals, *jacobian @ residuals])
    for name, used in (("sums", size), ("linear_sums", len(linear))):
        out = call(points, name, theta, scale, np.zeros((1 + size) ** 2))
        scaled = (jacobian * scale[:, None])[:used]
        gram = (scaled @ scaled.T)[np.tril_indices(used)]
        check(out[: 1 + used], [residuals @ residuals, *scaled @ residuals])
        check(out[1 + size :][: len(gram)], gram)


@pytest.mark.parametrize("first", range(0, len(CALLS), 8))
def test_every_function(first):
    calls = list(CALLS.values())[first : first + 8]
    check_kernels(" + ".join(f"a{k}*{text}" for k, text in enumerate(calls)), 19, weighted=True)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("size", [1, 13, 100])
def test_every_length(size, weighted):
    text = " + ".join(["exp(-b*x)", *(f"a{k}*cos({k}*x)" for k in range(1, size))])
    for count in range(1, 21) if size < 100 else (1, 20):
        check_kernels(text, count, weighted)


def test_exact_sums_keep_what_doubles_lose():
    x, high, low = 1e4 + np.arange(5) / 3, np.array([0.1, 0.7]), np.array([1e-19, -1e-18])
    y = high[0] * x**2 + high[1] / 3
    program = program_for(parse_expression("a*x^2 + b/3").expression, ("a", "b"), 2, ())
    a, b = (Fraction(first) + Fraction(second) for first, second in zip(high, low, strict=True))
    residuals = [Fraction(v) - a * Fraction(u) ** 2 - b / 3 for u, v in zip(x, y, strict=True)]
    computed = exact_sums(Points(program, {"x": x}, (), y), high, low)[0]
    assert computed == pytest.approx(float(sum(r * r for r in residuals)), rel=1e-13, abs=0)


def in_fresh_process(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | environment,
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


CHECKS = """
import test_kernels, test_vector_math
test_kernels.test_every_length(13, True)
for name in test_vector_math.MOST_ULP:
    test_vector_math.test_vectors_over_the_whole_range(name)
test_vector_math.test_power_over_the_whole_range()
test_kernels.test_exact_sums_keep_what_doubles_lose()
"""
EIGHT_LANES = """
from curvewright.engine.compiler import target
object.__setattr__(target(), "lanes", 8)
"""


def test_eight_lanes():
    in_fresh_process(EIGHT_LANES + CHECKS)


def test_without_vector_features():
    is_x86 = llvm.get_process_triple().startswith("x86")
    in_fresh_process(CHECKS, CURVEWRIGHT_CPU="x86-64" if is_x86 else "generic")
