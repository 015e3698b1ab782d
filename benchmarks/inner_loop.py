"""The batch's pass beside the processor's limit: `python -m benchmarks.inner_loop`.

The limit is the measured rate of independent vector multiply-adds. A pass's own rate counts the
multiplications and multiply-adds in its loop; additions and divisions mostly run on other units.
The count is read from x86 assembly, for a loop that takes four vectors at a time.
"""

import re
from dataclasses import replace
from types import SimpleNamespace

import curvewright as cw
from benchmarks.batch_cases import GAUSSIAN, OTHERS, Batch
from benchmarks.timing import seconds
from curvewright.engine import compiler
from curvewright.engine.compiler import compile_function, target
from curvewright.engine.ir import REAL, function_text
from curvewright.engine.record import address
from curvewright.engine.stack import Stack, aligned, interleaved

CHAINS, TURNS, ROWS = 12, 100_000, 4096


def peak_rate():
    lanes, room = target().lanes, aligned((CHAINS, target().lanes))

    def chains(code, pointer):
        cells = pointer.pointing_at(REAL, lanes)
        totals, half = [code.variable(cells[k]) for k in range(CHAINS)], cells[0] * 0.5
        for _ in code.range(0, code.index(TURNS)):
            for total in totals:
                total.set(code.multiply_add(total.value, half, half))
        for k, total in enumerate(totals):
            cells[k] = total.value

    room[:] = 1.0
    run = compile_function(chains, 1)
    return CHAINS * TURNS / seconds(lambda: run(address(room)))[0]


def own_rate(shape):
    batch, lanes = Batch.of(shape, ROWS, 8), target().lanes
    curve = cw.fit(batch.formula, batch.x, batch.y[0])._estimate.solution.curve
    stack = Stack(curve.program, {"x": batch.x}, (), batch.y[:lanes])
    text = function_text(replace(curve.program.kernels, **stack.variant).sums, 4)
    machine = compiler._new_host_machine()
    listing = SimpleNamespace(
        **{name: getattr(machine, name) for name in ("triple", "target_data", "_as_parameter_")},
        emit_object=lambda module: machine.emit_assembly(module).encode(),
    )  # fmt: skip
    blocks = re.split(r"^\.LBB", compiler._object_code(text, listing).decode(), flags=re.M)
    each_row = max(len(re.findall(r"\bv(?:fn?m(?:add|sub)|mulpd)", block)) for block in blocks) / 4
    kernel, theta, sums = (
        curve.program.function("sums", **stack.variant),
        interleaved(curve.theta),
        aligned((99, lanes)),
    )
    arguments = (stack.record(), address(theta), 0, address(sums))
    return each_row, each_row * ROWS / seconds(lambda: kernel(*arguments))[0]


if __name__ == "__main__":
    peak = peak_rate()
    print(f"limit: {peak / 1e9:.2f} vector multiply-adds a nanosecond on one core")
    for case, _ in (GAUSSIAN, OTHERS[0], OTHERS[8]):
        count, rate = own_rate(case)
        print(
            f"{case.name}: {count:.0f} for each vector of rows, at {rate / peak:.0%} of the limit"
        )
