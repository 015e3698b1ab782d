"""The quantities that come with a named model, such as its half-life, each with its interval.

A profile refits dozens of times, which nobody who only prints a fit should wait for. So each way
to an interval is followed for a limited amount of work, and the next takes what is left.
"""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

from curvewright.errors import InputError
from curvewright.infer.derive import Derived, Method, derive
from curvewright.infer.effort import at_most
from curvewright.infer.intervals import needs_profile
from curvewright.infer.reference import obstacles
from curvewright.notes import Note
from curvewright.problem.estimate import Estimate

_MOST_ROWS_PROFILED = 20_000
_WORK: dict[Method, float] = {"profile": 3.5e8, "covariance": 2e8, "none": math.inf}

_NOT_PROFILED = Note(
    "not_profiled",
    "Profiling would take long, so some derived values have approximate intervals, from the "
    "covariance. derive gives any of them by profile.",
)
_LEFT_OUT = Note(
    "no_interval", "Some derived values have no interval, which would take long. derive gives it."
)
_known: WeakKeyDictionary[Estimate, dict[float, dict[str, Derived]]] = WeakKeyDictionary()


def quantities(estimate: Estimate, level: float) -> dict[str, Derived]:
    known = _known.setdefault(estimate, {})
    if level not in known:
        known[level] = _worked_out(estimate, level)
    return dict(known[level])


def _worked_out(estimate: Estimate, level: float) -> dict[str, Derived]:
    family = estimate.problem.model.family
    found: list[Derived] = []
    named = family.derived if family else {}
    for method, work in _WORK.items():
        if method != "profile" or len(estimate.problem.y) <= _MOST_ROWS_PROFILED:
            with at_most(work):
                for text in list(named.values())[len(found) :]:
                    found.append(_quantity(estimate, text, level, method))
    return dict(zip(named, found, strict=True))


def _quantity(estimate: Estimate, text: str, level: float, method: Method) -> Derived:
    try:
        found = derive(estimate, text, level, method)
    except InputError as error:
        nan = math.nan
        return Derived(text, nan, nan, nan, nan, (Note("undefined", str(error)),))
    if method == "none" and not obstacles(estimate):
        return replace(found, notes=(*found.notes, _LEFT_OUT))
    if method != "profile" and needs_profile(estimate):
        caution = _LEFT_OUT if math.isnan(found.lower) else _NOT_PROFILED
        return replace(found, notes=(*found.notes, caution))
    return found
