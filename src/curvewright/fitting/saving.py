"""A fit as a JSON file. Loading refits nothing and runs nothing: formulas are parsed as ever."""

import hashlib
import json
import math
import os
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from curvewright.catalogue.families import Family
from curvewright.errors import InputError
from curvewright.files import write_atomically
from curvewright.formula.printing import exact_name, to_text
from curvewright.problem.estimate import Estimate
from curvewright.problem.model import Model
from curvewright.problem.problem import Problem
from curvewright.problem.solution import Criterion, Curve, Solution
from curvewright.show import summary

FORMAT, VERSION = "curvewright fit", 1
MAX_BYTES = 2**31
_PER_ROW = ("marked", "factors", "y", "weights", "columns")
# Figures that cannot be worked out again without the data.
_KEPT = ("n", "sse", "sst", "deviance", "ranges", "lowest_standard")
_GROUPING = ("column", "labels", "codes", "parameters", "own")


def write_estimate(estimate: Estimate, path: str | os.PathLike[str], with_data: bool) -> None:
    problem = estimate.problem
    problem.model.require_formula("Saving")
    content = _plain(
        {
            "results": summary.as_dict(estimate),
            "problem": _problem_record(problem),
            "solution": _solution_record(estimate),
            "figures": {name: getattr(estimate, name) for name in _KEPT},
            "data": _data_record(estimate) if with_data and len(problem.y) else None,
        }
    )
    record = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content), **content}
    lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in record.items())
    text = f"{{\n{lines}\n}}\n".encode()
    try:
        _refuse_too_large(len(text))
        _opened(text)
    except InputError as error:
        raise InputError(f"The fit is not saved, since its file would not load: {error}") from None
    try:
        write_atomically(path, text)
    except OSError as error:
        raise InputError(f"The fit cannot be saved as {path}: {error.strerror}.") from error


def read_estimate(path: str | os.PathLike[str]) -> Estimate:
    try:
        _refuse_too_large(Path(path).stat().st_size)
        return _opened(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from error.__cause__


def _refuse_too_large(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES // 2**30} GB.")


def _opened(text: bytes) -> Estimate:
    from curvewright.fitting.restoring import restored
    from curvewright.fitting.saved_format import checked

    try:
        record = json.loads(text)
        if not isinstance(record, dict) or record.pop("format", None) != FORMAT:
            raise InputError("it is not a saved fit.")
        if (version := record.pop("version")) != VERSION:
            raise InputError(f"its format is version {version}, which needs a newer Curvewright.")
        if record.pop("checksum") != _checksum(record):
            raise InputError("it is damaged, or was edited: its checksum does not match.")
        return restored(checked(record))
    except InputError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"it is damaged, or is not a saved fit: {cause}.") from error


def is_saved_fit(path: str | os.PathLike[str]) -> bool:
    """Whether the file holds a fit, and nothing that was added or changed since."""
    with suppress(OSError, ValueError, KeyError, RecursionError), open(path, "rb") as file:
        if re.match(rb'\s*{\s*"format":\s*"%b"' % FORMAT.encode(), file.read(100)):
            record = json.loads(Path(path).read_bytes())
            del record["format"], record["version"]
            return bool(record.pop("checksum") == _checksum(record))
    return False


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    """JSON has no infinity or NaN, so those are written as text."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _problem_record(problem: Problem) -> dict[str, Any]:
    model, weighting, values = problem.model, problem.weighting, problem.weighting.values
    return {
        "formula": _formula(model),
        "grouping": model.grouping and {key: getattr(model.grouping, key) for key in _GROUPING},
        "family": model.family and _family_record(model.family),
        "columns": dict(model.columns),
        "declared": model.declared,
        "matrix": model.matrix,
        "linearized": model.original is not None,
        "start": problem.start,
        "bounds": problem.bounds,
        "fixed": problem.fixed,
        "known_noise": weighting.known,
        "noise_formula": weighting.formula and to_text(weighting.formula, exact_name),
        "noise_follows_fit": weighting.follows_fit,
        # Without the data, this tells whether one sigma or weight holds for a new reading.
        "noise_range": None if values is None else [float(values.min()), float(values.max())],
        "loss": problem.loss,
        "x_errors": list(problem.x_sigma or ()),
        "dropped": problem.dropped,
        "clocks": {name: asdict(clock) for name, clock in problem.clocks.items()},
        "units": problem.units,
        "notes": [note.to_dict() for note in problem.notes],
    }


def _family_record(family: Family) -> dict[str, Any]:
    return {
        "name": family.name,
        "formula": family.formula,
        "meanings": {name: parameter.meaning for name, parameter in family.parameters.items()},
        "derived": dict(family.derived),
        "straight_line": family.straight_line,
    }


def _formula(model: Model) -> str:
    """Of a joint model, that of one series."""
    model = model.original or model
    return model.typed((model.grouping or model).expression, exact_name)


def _solution_record(estimate: Estimate) -> dict[str, Any]:
    solution, curve = estimate.solution, estimate.solution.curve
    centred = curve.program.givens != estimate.problem.layout.fixed
    form = {
        "formula": to_text(curve.program.expression, exact_name),
        "givens": dict(zip(curve.program.givens, curve.givens, strict=True)),
    }

    def by_name(part: Solution | Curve) -> dict[str, Any]:
        names = curve.program.parameters
        arrays = {"values": part.theta, "root": part.root, "unfelt": part.unfelt}
        return {
            key: None if array is None else dict(zip(names, array.tolist(), strict=True))
            for key, array in arrays.items()
        }

    return {
        **by_name(solution),
        "curve": {**form, **by_name(curve)} if centred else None,
        "criterion": solution.criterion and _fields(solution.criterion, per_row=False),
        "sse": solution.sse,
        "rank": solution.rank,
        "converged": solution.converged,
        "withheld": sorted(solution.withheld),
        "notes": [note.to_dict() for note in solution.notes],
    }


def _fields(criterion: Criterion, per_row: bool) -> dict[str, Any]:
    return {k: v for k, v in criterion._asdict().items() if (k in _PER_ROW) == per_row}


def _data_record(estimate: Estimate) -> dict[str, Any]:
    problem, criterion = estimate.problem, estimate.solution.criterion
    return {
        "columns": problem.columns,
        "noise": problem.weighting.values,
        "weights": estimate.solution.weights,
        "x_sigma": problem.x_sigma,
        "criterion": criterion and _fields(criterion, per_row=True),
        "counts": problem.counts,
        "positions": problem.rows.positions,
        "lines": problem.rows.lines,
    }
