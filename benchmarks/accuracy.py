"""Digits on the reference sets, and the search record: `python -m benchmarks.accuracy [DRAWS]`."""

import sys
import warnings

import numpy as np

import curvewright as cw
from benchmarks import fresh_shapes, tuning_shapes
from benchmarks.shapes import problem
from tests import reference
from tests.reference import digits

DOUBTS = ("unconfirmed", "too_fast", "faster_wave", "residual_pattern")


def certified_digits():
    runs = [
        (c, cw.fit(c.formula, data=c.data, start=s))
        for c in reference.nist_nonlinear()
        for s in c.starts
    ]
    found = [digits(fit.params, case.params, 11) for case, fit in runs]
    errors = [digits(fit.stderr, c.stderr, 11) for c, fit in runs if c.name != "Lanczos1"]
    print(f"NIST nonlinear, {len(runs)} runs: least {min(found):.1f}, mean {np.mean(found):.2f}")
    print(f"  standard errors, Lanczos1 aside: least {min(errors):.1f}")
    found = [
        digits(cw.fit(c.formula, data=c.data).params, c.params, 15) for c in reference.nist_linear()
    ]
    print(f"NIST linear: least {min(found):.1f} digits, mean {np.mean(found):.1f}")


def optima_reached():
    sets = {name: reference.indexed(name) for name in ("awkward", "classic")}
    sets |= {"NIST nonlinear": reference.nist_nonlinear(), "published": reference.published()}
    for name, cases in sets.items():
        reached = sum(c.is_reached_by(cw.fit(c.formula, data=c.data, **c.options)) for c in cases)
        print(f"{name}, no start: {reached} of {len(cases)}")


def search_record(label, shapes, draws):
    missed = silent = doubted = 0
    for shape in shapes:
        for seed in range(draws):
            case = problem(shape, seed)
            fit = case.fit()
            warned = not fit.converged or any(note.code in DOUBTS for note in fit.notes)
            if case.is_solved_by(fit):
                doubted += warned and fit.converged
            else:
                missed, silent = missed + 1, silent + (not warned)
                print(
                    f"  missed: {shape.name}, seed {seed}, {case.excess(fit):.2%} above the optimum"
                )
    total = len(shapes) * draws
    print(
        f"{len(shapes)} {label} shapes: {total - missed} of {total} ({1 - missed / total:.2%}); "
        f"{silent} missed with no warning, {doubted} right but doubted by a note"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", cw.FitWarning)
    certified_digits()
    optima_reached()
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    search_record("fresh", fresh_shapes.SHAPES, count)
    search_record("tuning", tuning_shapes.SHAPES, count // 4)
    search_record("fresh demanding", fresh_shapes.DEMANDING, count // 4)
    search_record("tuning demanding", tuning_shapes.DEMANDING, count // 4)
