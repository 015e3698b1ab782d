"""Version 1 of a saved fit, as far as loading reads it. Every later release must open it.

A file stands alone. It holds its own copy of a named model's entry, and every number is filed
under its parameter's name, so neither the catalogue nor the engine's order of parameters matters.
"""

import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Numbers = dict[str, float]
Ranges = dict[str, tuple[float, float]]
Columns = dict[str, list[float]]


class NoteRecord(TypedDict):
    code: str
    text: str


class FamilyRecord(TypedDict):
    name: str
    formula: str
    meanings: dict[str, str]
    derived: dict[str, str]
    straight_line: tuple[str, str, str, str] | None


class GroupingRecord(TypedDict):
    column: str
    labels: tuple[str, ...]
    codes: tuple[float, ...]
    parameters: tuple[str, ...]
    own: tuple[str, ...]


class ClockRecord(TypedDict):
    unit: Literal["days", "hours", "minutes", "seconds"]
    origin: str | None
    in_utc: bool


class ProblemRecord(TypedDict):
    formula: str
    grouping: GroupingRecord | None
    family: FamilyRecord | None
    columns: dict[str, str]
    declared: tuple[str, ...] | None
    matrix: tuple[tuple[str, ...], int] | None
    linearized: bool
    start: Numbers
    bounds: Ranges
    fixed: Numbers
    known_noise: bool
    noise_formula: str | None
    noise_follows_fit: bool
    noise_range: tuple[float, float] | None
    loss: str
    x_errors: list[str]
    dropped: Count
    clocks: dict[str, ClockRecord]
    units: dict[str, str]
    notes: list[NoteRecord]


class PointRecord(TypedDict):
    values: Numbers
    root: Columns
    unfelt: Columns | None


class CurveRecord(PointRecord):
    formula: str
    givens: Numbers


class CriterionRecord(TypedDict):
    objective: float
    variance: float
    dof: Count
    noise: float
    scale: float
    sse: float


class SolutionRecord(PointRecord):
    curve: CurveRecord | None
    criterion: CriterionRecord | None
    sse: float
    rank: Count
    converged: bool
    withheld: list[str]
    notes: list[NoteRecord]


class FiguresRecord(TypedDict):
    n: Count
    sse: float
    sst: float
    deviance: float
    ranges: Ranges
    lowest_standard: NotRequired[float]


class CriterionRows(TypedDict):
    marked: list[Count] | None
    factors: list[float] | None
    y: list[float] | None
    weights: list[float] | None
    columns: Columns | None


class DataRecord(TypedDict):
    columns: Columns
    noise: list[float] | None
    weights: list[float] | None
    x_sigma: Columns | None
    criterion: CriterionRows | None
    counts: list[float] | None
    positions: list[Count] | None
    lines: list[Count] | None


class ResultsRecord(TypedDict):
    notes: list[NoteRecord]


class Record(TypedDict):
    results: ResultsRecord
    problem: ProblemRecord
    solution: SolutionRecord
    figures: FiguresRecord
    data: DataRecord | None


def checked(content: Any) -> dict[str, Any]:
    """With "nan" and "inf" as numbers again. Raises ValueError for what no fit could have held."""
    try:
        record = msgspec.convert(content, Record, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    for part, sound in _soundness(record):
        if not sound:
            raise ValueError(f"its {part} cannot be right")
    return dict(record)


def _soundness(record: Record) -> Iterable[tuple[str, bool]]:
    stated, solution, figures = record["problem"], record["solution"], record["figures"]
    criterion, data = solution["criterion"], record["data"]
    sums: list[Any] = [solution["sse"], figures["sse"], figures["sst"], *(criterion or {}).values()]
    yield "sums of squares", not any(value < 0 for value in sums)
    yield (
        "rank",
        solution["rank"] <= min(len(solution["values"]), figures["n"]) and figures["n"] > 0,
    )
    yield "fixed values", _finite(stated["fixed"].values())
    if solution["converged"]:  # one that ran off may hold anything
        curve = solution["curve"] or solution
        roots = [value for row in curve["root"].values() for value in row]
        yield "values", not any(map(math.isnan, [*curve["values"].values(), *roots]))
    yield "bounds", all(lower < upper for lower, upper in stated["bounds"].values())
    yield "ranges", all(a <= b and _finite([a, b]) for a, b in figures["ranges"].values())
    yield (
        "criterion",
        (criterion is None) == (stated["loss"] == "squares" and not stated["x_errors"]),
    )
    yield "weights", bool(stated["noise_formula"]) or not stated["noise_follows_fit"]
    yield "sigma", stated["noise_range"] is not None or not stated["known_noise"]
    if several := stated["grouping"]:
        yield "series", 0 < len(several["labels"]) == len({*several["codes"]})
    if data is None:
        return
    lengths, counts = {len(column) for column in data["columns"].values()}, data["counts"] or []
    yield "data", len(lengths) == 1 and all(map(_finite, data["columns"].values()))
    yield "counts", figures["n"] == (sum(counts) or min(lengths))
    positive = (counts, data["noise"] or [], data["weights"] or [])
    yield "weights", all(0 < value < math.inf for column in positive for value in column)
    yield "sigma", (data["noise"] is None) == (stated["noise_range"] is None)
    if criterion:
        rows = data["criterion"]
        yield "criterion", rows is not None and None not in (rows["y"], rows["weights"])


def _finite(values: Iterable[float]) -> bool:
    return all(map(math.isfinite, values))
