"""The Python that repeats a result, with the rows that it used written in."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from curvewright.errors import InputError
from curvewright.formula.printing import to_text
from curvewright.problem.grouping import Grouping
from curvewright.problem.problem import Problem
from curvewright.tables.grid import printable
from curvewright.tables.times import time_text

MOST_ROWS = 20_000  # more would swell the page


class Call(NamedTuple):
    """`data` is the code that must run before the `text`."""

    text: str
    data: str = ""


class _Code(str):
    """Stands in a call as it is, unquoted."""


def literal(value: Any) -> str:
    if isinstance(value, _Code):
        return value
    if isinstance(value, np.ndarray | np.generic):
        is_time = value.dtype.kind in "Mm"
        return literal(time_text(np.atleast_1d(value)) if is_time else value.tolist())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, tuple | list):
        inner = ", ".join(map(literal, value))
        return f"({inner})" if isinstance(value, tuple) and len(value) > 1 else f"[{inner}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0") if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, str):
        return repr(str(value))
    if value is None or isinstance(value, int):
        return repr(value)
    return literal(np.asarray(value)) if hasattr(value, "__len__") else repr(str(value))


def _call(
    start: str, arguments: Sequence[Any], keywords: Mapping[str, Any],
    columns: Mapping[str, Any], end: str = "", remarks: Sequence[str] = (),
) -> Call:  # fmt: skip
    given = {"data": _Code("data")} | {k: v for k, v in keywords.items() if v is not None}
    words = [*map(literal, arguments), *(f"{key}={literal(v)}" for key, v in given.items())]
    text = f"{start}({', '.join(words)}){end}"
    if len(text) > 88:
        text = f"{start}(\n" + "".join(f"    {word},\n" for word in words) + f"){end}"
    if not 0 < max(map(len, columns.values()), default=0) <= MOST_ROWS:
        remarks = [
            f"data is your table of the rows used, with the columns {list(columns)}.",
            *remarks,
        ]
        data = ""
    else:
        lines = (f"    {name!r}: [\n{wrapped(each)}\n    ],\n" for name, each in columns.items())
        data = "data = {\n" + "".join(lines) + "}"
    comments = "".join(f"# {printable(remark)}\n" for remark in remarks)
    return Call(f"import curvewright as cw\n\n{comments}{text}", data)


def wrapped(column: np.ndarray) -> str:
    """Lines break between values, and never inside a label."""
    cells = time_text(column) if column.dtype.kind in "Mm" else column.tolist()
    text = " ".join(literal(cell).replace(" ", "\0") + "," for cell in cells)
    lines = textwrap.wrap(text, 80, break_long_words=False, break_on_hyphens=False)
    return "\n".join(" " * 8 + line.replace("\0", " ") for line in lines)


def _unused(name: str, names: Iterable[str]) -> str:
    taken = {each.casefold() for each in names}
    while name.casefold() in taken:
        name += "_"
    return name


def _stated(problem: Problem) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns and keywords that pose the problem's data again."""
    columns, weighting = dict(problem.columns), problem.weighting
    keywords: dict[str, Any] = {}

    def added(role: str, values: np.ndarray) -> str:
        name = _unused(role, [*columns, *problem.model.parameters])
        columns[name] = values
        return name

    role = "sigma" if weighting.known else "weights"
    if weighting.formula is not None:
        formula = weighting.formula
        keywords[role] = formula.value if formula.op == "number" else to_text(formula)
    elif weighting.values is not None:
        keywords[role] = added(role, weighting.values)
    if problem.counts is not None:
        keywords["counts"] = added("counts", problem.counts)
    if problem.x_sigma:
        keywords["sigma_x"] = {n: added(f"sigma_{n}", s) for n, s in problem.x_sigma.items()}
    keywords["method"] = "linearized" if problem.model.original else None
    keywords["loss"] = None if problem.loss == "squares" else problem.loss
    return columns, keywords


def _choices(problem: Problem) -> dict[str, Mapping[str, Any]]:
    bounds = {
        n: tuple(e if math.isfinite(e) else None for e in b) for n, b in problem.bounds.items()
    }
    return {"start": problem.start, "bounds": bounds, "fixed": problem.fixed}


def _model(problem: Problem) -> tuple[str, list[str]]:
    """The first argument, and what must be said about the call."""
    model = problem.model
    remarks = [
        f"{n} is counted in {c.describe()}."
        for n, c in problem.clocks.items()
        if n in model.columns
    ]
    if model.opaque:
        return _Code("function"), ["function is the Python function that was fitted.", *remarks]
    if model.grouping:
        return model.typed(model.grouping.expression), remarks
    return model.family.name if model.family else model.text, remarks


def _for_each(values: list[Any]) -> Any:
    """One value if the series agree on it, or else one for each."""
    if all(value == values[0] for value in values):
        return values[0]
    if isinstance(values[0], tuple):
        sides = zip(zip(*values, strict=True), (-math.inf, math.inf), strict=True)
        return tuple([far if end is None else end for end in ends] for ends, far in sides)
    return values


def fit_call(estimate: Any) -> Call:
    if whole := getattr(estimate, "whole", None):  # too wide to write out, or one series' share
        end = f"[{estimate.number}]" if hasattr(estimate, "is_share") else ".joint"
        problem, owner = whole.posed
        return _joint_call(problem, np.array(whole.grouping.labels)[owner], end)
    problem = estimate.problem
    if (grouping := problem.model.grouping) and grouping.own:
        return _joint_call(problem, grouping.labelled(problem.columns[grouping.column]), ".joint")
    (model, remarks), (columns, keywords) = _model(problem), _stated(problem)
    choices = {key: dict(each) or None for key, each in _choices(problem).items()}
    return _call("fit = cw.fit", [model], choices | keywords, columns, remarks=remarks)


def _joint_call(problem: Problem, labels: np.ndarray, end: str) -> Call:
    grouping: Grouping | None = problem.model.grouping
    assert grouping is not None
    (model, remarks), (columns, keywords) = _model(problem), _stated(problem)
    for key, given in _choices(problem).items():
        names = {name: grouping.names(name) for name in grouping.parameters}
        held = {n: each for n, each in names.items() if all(one in given for one in each)}
        keywords[key] = {n: _for_each([given[k] for k in each]) for n, each in held.items()} or None
    shared = [
        n for n in grouping.parameters if n not in (*grouping.own, *(keywords["fixed"] or ()))
    ]
    keywords = {"by": grouping.column, "shared": shared or None} | keywords
    columns[grouping.column] = labels
    return _call("fit = cw.fit_many", [model], keywords, columns, end, remarks)


def batch_call(fits: Any, labels: Sequence[str]) -> Call:
    """As a long table, whatever the shape that the series came in."""
    small = np.asarray(fits.n).sum() <= MOST_ROWS and len(fits) <= MOST_ROWS
    problems: dict[str, Problem] = {}
    for number, label in enumerate(labels):
        try:
            problems[label] = (
                fits._problem(number)
                if fits._problem
                else fits[number]._estimate.problem._replace(start={})
            )
        except InputError:  # its status says why
            continue
        if not small:
            break
    if not problems:
        return Call("")
    first, stated = next(iter(problems.values())), [_stated(each) for each in problems.values()]
    (model, remarks), keywords = _model(first), stated[0][1]
    columns = {n: np.concatenate([each[0][n] for each in stated]) for n in stated[0][0]}
    by = _unused("series", [*columns, *first.model.parameters])
    columns[by] = np.repeat(list(problems), [len(each.y) for each in problems.values()])
    choices = [_choices(each) for each in problems.values()]
    for key, given in choices[0].items():
        common = [name for name in given if all(name in each[key] for each in choices)]
        keywords[key] = {n: _for_each([each[key][n] for each in choices]) for n in common} or None
    keywords = {"by": by, "shared": list(fits.shared) or None} | keywords
    columns = columns if small else dict.fromkeys(columns, ())  # type: ignore[arg-type]
    return _call("fits = cw.fit_many", [model], keywords, columns, remarks=remarks)


def ranking_call(ranking: Any) -> Call:
    problem, asked = ranking._asked
    columns, keywords = _stated(problem)
    return _call(
        "ranking = cw.discover", ["x", "y"], keywords | asked, columns, remarks=_model(problem)[1]
    )


def _explored(start: str, variables: Sequence[Any], counts: Any, keywords: dict[str, Any]) -> Call:
    """The `variables` are columns of the package `explore`."""
    columns: dict[str, Any] = {}
    for each in variables:
        values = np.array(each.labels)[each.values] if each.labels else each.numbers()
        columns[each.name + "_" * (each.name in columns)] = each.shown(values)
    names = list(columns)
    if counts is not None:
        name = _unused("counts", columns)
        columns[name], keywords["counts"] = counts, name
    return _call(start, names, keywords, columns)


def ratio_call(ratio: Any) -> Call:
    pairs = ratio._pairs
    keywords = {"bins": pairs.bins, "level": None if ratio.level == 0.95 else ratio.level}
    return _explored(
        "ratio = cw.correlation_ratio", [pairs.classes.x, pairs.y], pairs.counts, keywords
    )


def description_call(description: Any) -> Call:
    column, counts = description._sample
    return _explored("description = cw.describe", [column], counts, {})


def interpolant_call(curve: Any) -> Call:
    keywords = {"method": curve.method, "extrapolate": curve.extrapolate or None}
    keywords["smoothing"] = curve.smoothing
    return _explored("curve = cw.interpolate", curve._given[:2], None, keywords)
