"""Running the native loop from Python: one series from many starts, or a stack of series."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from curvewright.engine.compiler import Kernel, compile_function
from curvewright.engine.ir import Code
from curvewright.engine.lockstep import Lockstep
from curvewright.engine.points import LONG, Points
from curvewright.engine.program import Program
from curvewright.engine.python_pass import PythonPasses
from curvewright.engine.record import address
from curvewright.engine.shared_pass import SharedPasses
from curvewright.engine.stack import Stack, aligned, group_stride, interleaved, separated
from curvewright.engine.threads import run_all
from curvewright.solve.levenberg import HEADER, JOB, Descent, Field, Wants

# Work is counted as rows × parameters × passes, of which a core does about one a nanosecond.
_WORTH_A_THREAD = 400_000
_LONGEST_CALL = 50_000_000  # between returns to Python, where Ctrl-C is heard
_USUAL_PASSES = 20
_MOST_UNROLLED = 6  # parameters; past this the passes dwarf the steps, and compiling is slow


class Plan(NamedTuple):
    """How far to go. A fit has converged when the next step promises to lower the sum of squares
    by less than `tolerance` times itself. A `frugal` plan projects with the whole pass, which is
    slower, but spares compiling another."""

    steps: int
    tolerance: float
    wants: Wants = Wants.POINT
    project: bool = True
    damping: float = 1e-3
    frugal: bool = False


SCORE = Plan(0, 0.0, Wants.SCORE)


class Outcome:
    """One row of results for each fit; or, as `outcome[i]`, those of one fit."""

    def __init__(self, table: np.ndarray, size: int) -> None:
        self.table, self.size = table, size

    def __getitem__(self, which: Any) -> "Outcome":
        return Outcome(self.table[which], self.size)

    def field(self, field: Field) -> Any:
        return self.table[..., field]

    @property
    def sse(self) -> Any:
        return self.table[..., Field.SSE]

    @property
    def theta(self) -> np.ndarray:
        return self.table[..., HEADER : HEADER + self.size]

    @property
    def errors(self) -> np.ndarray:
        """Standard errors for a noise level of 1."""
        return self.table[..., HEADER + self.size : HEADER + 2 * self.size]

    @property
    def root(self) -> np.ndarray:
        entries = self.table[..., HEADER + 2 * self.size :]
        return entries.reshape(*entries.shape[:-1], self.size, self.size)


@cache
def _native_loop(kind: type[Code] = Code, **fixed: Any) -> Kernel:
    recipe = ("descend", kind.__name__, fixed)
    return compile_function(lambda *args: Descent(*args, **fixed).trace(), 2, recipe, kind)


@cache
def no_bounds(size: int) -> np.ndarray:
    bounds = np.repeat([[-np.inf], [np.inf]], size, axis=1)
    bounds.flags.writeable = False
    return bounds


def holding(bounds: np.ndarray | None, theta: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Bounds that also pin the `held` parameters, for one point or for a row of them each."""
    limits = no_bounds(theta.shape[-1]) if bounds is None else bounds
    inside = np.clip(theta, limits[..., 0, :], limits[..., 1, :])
    return np.where(held[..., None, :], inside[..., None, :], limits)


def descend(points: Points, starts: np.ndarray, bounds: np.ndarray | None, plan: Plan) -> Outcome:
    """Fit from each row of `starts`. `bounds` holds a row of lower and a row of upper bounds,
    for all fits or for each. Equal bounds hold a parameter."""
    program, size, count = points.program, points.program.size, len(starts)
    starts = np.ascontiguousarray(starts, float)
    limits = no_bounds(size) if bounds is None else np.ascontiguousarray(bounds, float)
    if starts.shape != (count, size) or limits.shape not in ((2, size), (count, 2, size)):
        raise ValueError("the starts or bounds do not match the program")
    width = _result_width(size, plan)
    table = np.zeros((count, width))
    passes = PythonPasses if program.opaque else SharedPasses if points.count >= LONG else None
    shared = passes(points) if passes else None
    find = shared.address if shared else lambda name: program.address(name, **points.summing)
    job = (
        *_method(program, plan, find, points.poisson),
        address(starts), size, address(limits), 2 * size * (limits.ndim == 3), bounds is not None,
        0, 0, 0, 0, address(table), width, width,
    )  # fmt: skip
    loop, record = _native_loop(), points.record()

    # A thread may outlive this call, so it holds whatever the job points at.
    def run(first: int, last: int, _: object = (points, shared, starts, limits, table)) -> None:
        loop(JOB.pack(*job, first, last, 1), record)

    work = (points.count + 30) * (size + 2) * (1 + min(plan.steps, _USUAL_PASSES))
    if shared:
        shared.run(lambda: run(0, count))
    elif count == 1 or work * count < _WORTH_A_THREAD:
        run(0, count)
    else:
        share = max(1, min(count // 8, _LONGEST_CALL // work))
        run_all(lambda first: run(first, min(first + share, count)), range(0, count, share))
    return Outcome(table, size)


def descend_stack(
    stack: Stack, starts: np.ndarray, bounds: np.ndarray | None, plan: Plan, *, many: bool = False
) -> Outcome:
    """Fit each series, on the calling thread. `starts` and `bounds` are for all or for each.
    With `many` more stacks to come, it pays to compile the loop for this number of parameters."""
    table = _run_stack(stack, starts[..., None, :], bounds, plan, many)
    return Outcome(separated(table[:, 0], stack.series), stack.program.size)


def score_stack(
    stack: Stack, starts: np.ndarray, bounds: np.ndarray | None, *, many: bool = False
) -> np.ndarray:
    """For each series, the sum of squares at each of several starts, with the linear parameters
    solved for. The starts are the rows of one matrix for all, or of one for each."""
    return separated(_run_stack(stack, starts, bounds, SCORE, many)[:, :, Field.SSE], stack.series)


def _run_stack(
    stack: Stack, starts: np.ndarray, bounds: np.ndarray | None, plan: Plan, many: bool
) -> np.ndarray:
    """The results by group, start, field and lane."""
    program, size, (groups, _, lanes) = stack.program, stack.program.size, stack.y.shape
    limits, tries = no_bounds(size) if bounds is None else bounds, starts.shape[-2]
    for given, height in ((starts, tries), (limits, 2)):
        if given.shape not in ((height, size), (stack.series, height, size)):
            raise ValueError("the starts or bounds do not match the stack")
    starts, limits = (
        interleaved(given.reshape(*given.shape[:-2], given.shape[-2] * size))
        for given in (starts, limits)
    )
    table = aligned((groups, tries, _result_width(size, plan), lanes))
    table.fill(0.0)
    method = _method(
        program, plan, lambda name: program.address(name, **stack.variant), stack.poisson
    )
    job = JOB.pack(
        *method, address(starts), group_stride(starts), address(limits), group_stride(limits),
        bounds is not None, *stack.strides(), address(table), table[0].size, table.shape[2],
        0, groups, tries,
    )  # fmt: skip
    fixed = {"size": size, "linear_count": method[3], "bounded": bounds is not None}
    _native_loop(Lockstep, **fixed if many and size <= _MOST_UNROLLED else {})(job, stack.record())
    return table


def _result_width(size: int, plan: Plan) -> int:
    return HEADER + size * (1 + (plan.wants >= Wants.ERRORS) + size * (plan.wants > Wants.ERRORS))


def _method(
    program: Program, plan: Plan, find: Callable[[str], int], poisson: bool
) -> tuple[Any, ...]:
    """The fields with which a job begins."""
    linear_count = program.linear_count if plan.project and not poisson else 0
    scoring = plan.wants == Wants.SCORE
    projecting = "sums" if plan.frugal else "linear_sums"
    return (
        find("sums"), find(projecting) if linear_count or scoring else 0,
        program.size, linear_count, plan.steps, plan.tolerance, plan.damping, plan.wants,
    )  # fmt: skip
