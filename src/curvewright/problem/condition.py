"""Choosing rows: by a condition on columns, or by a Boolean array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from curvewright.errors import InputError, listing
from curvewright.formula.evaluate import OPERATIONS, evaluate_node
from curvewright.formula.graph import COMPARISONS, LOGIC, Node, fold, walk
from curvewright.formula.parser import parse_expression
from curvewright.formula.printing import to_text
from curvewright.notes import Note
from curvewright.tables.arrays import as_array
from curvewright.tables.numbers import to_numbers

_TRUTHS = {"true": 1.0, "false": 0.0}


def on_labels(where: Any, modelled: Callable[[str], bool]) -> str | None:
    """The part of a condition that uses no column of the model, and so may pick a series."""
    if not isinstance(where, str):
        return None
    clauses = walk(parse_expression(where, condition=True).expression, skip=lambda n: n.op != "and")
    own = [c for c in clauses if c.op != "and" and c.names and not any(map(modelled, c.names))]
    return " and ".join(f"({to_text(clause)})" for clause in own) or None


def chosen_rows(
    where: Any,
    column: Callable[[str], np.ndarray | None],
    place: Callable[[int], str],
    names: str,
    notes: list[Note],
    *,
    is_part: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are wanted, and which cannot be told because a value is missing.
    `column` fetches a column by name, and `names` lists them for an error. Doubts join `notes`.
    In what `is_part` of the data, the condition may well leave no row."""
    if not isinstance(where, str):
        flags = as_array(where, "where")
        missing = _is_missing(flags)
        if not np.isin(flags[~missing], (0, 1)).all():
            raise InputError("where must be a condition, or an array of True and False.")
        return np.asarray(flags == 1), missing
    formula = parse_expression(where, condition=True)
    values: dict[str, Any] = {}
    for name in formula.places:
        found = column(name)
        values[name] = _TRUTHS.get(name.lower()) if found is None else found
        if values[name] is None:
            message = f"There is no column {name}. {names} Put text in quotes: '{name}'."
            raise formula.error(name, message)
    arrays = [value for value in values.values() if np.ndim(value)]
    if not arrays:
        raise InputError(f"The condition {where!r} uses no column. {names}")
    if len({len(array) for array in arrays}) > 1:
        raise InputError(f"The columns in the condition {where!r} are not equally long.")

    def visit(node: Node, args: list[Any]) -> Any:
        if node.op == "text":
            return node.name
        if node.op in COMPARISONS and any(arg.op == "text" for arg in node.args):
            return _compare_with_text(node, args, place)
        if node.op in ("==", "!=") and all(np.asarray(a).dtype.kind in "OUM" for a in args):
            return OPERATIONS[node.op](*(np.asarray(arg).astype(str) for arg in args))
        numbers = [_numeric(part, arg, place) for part, arg in zip(node.args, args, strict=True)]
        return evaluate_node(node, numbers, values)

    root = formula.expression
    with np.errstate(all="ignore"):
        results = fold([root], visit)
        truth = _numeric(root, results[root], place)
    missing = np.logical_or.reduce([_is_missing(array) for array in arrays])
    if root.op not in (*COMPARISONS, *LOGIC) and not np.isin(truth[~missing], (0, 1)).all():
        raise InputError(f"{where!r} is not a condition. Compare something, as in: {where} > 0.")
    if not is_part and not np.any(truth == 1):
        labels = "".join(_labels(name, value) for name, value in values.items())
        raise InputError(f"No row meets the condition {where!r}.{labels}")
    _check_values_occur(results, notes)
    return truth == 1, missing


def _labels(name: str, column: Any) -> str:
    """A sentence, with a leading space, on what a column of text holds."""
    if not np.ndim(column) or column.dtype.kind not in "OU":
        return ""
    labels = dict.fromkeys(map(str, column[~_is_missing(column)]))
    return f" {name} holds {listing(map(repr, labels), 10) or 'no values'}."


def _check_values_occur(results: dict[Node, Any], notes: list[Note]) -> None:
    """A value that its column never holds is probably mistyped. Asking for such a label is an
    error; leaving it out, or asking for such a number, gets a note."""
    negated = set(walk(*(node for node in results if node.op == "not")))
    for node, truth in results.items():
        if node.op not in ("==", "!=") or np.any(truth == (node.op == "==")):
            continue
        value, column = sorted(node.args, key=lambda arg: bool(arg.names))
        if value.names or column.op != "symbol":
            continue
        name = to_text(column)
        text = f"{name} is never {to_text(value)}.{_labels(name, results[column])}"
        if value.op == "text" and node.op == "==" and node not in negated:
            raise InputError(f"{text} Correct the condition.")
        notes.append(Note("absent_value", f"{text} Check the condition."))


def _numeric(node: Node, value: Any, place: Callable[[int], str]) -> Any:
    if isinstance(value, str):
        raise InputError(f"The text {value!r} can only be compared with a column.")
    if np.ndim(value) and value.dtype.kind in "Mm":
        raise InputError(
            f"{to_text(node)} holds times. Compare it with one in quotes: '2024-03-01'."
        )
    return to_numbers(value, to_text(node), place)[0] if np.ndim(value) else value


def _compare_with_text(node: Node, args: list[Any], place: Callable[[int], str]) -> Any:
    position = int(node.args[0].op == "text")
    name, column, text = to_text(node.args[position]), args[position], args[1 - position]
    if not np.ndim(column):
        raise InputError(
            f"{to_text(node)} compares no column. Quote a column's name with backticks."
        )
    if column.dtype.kind in "OU":
        pair = [np.char.strip(column.astype(str)), text.strip()]
    else:
        numbers, clock = to_numbers(column, name, place)
        pair = [
            numbers,
            to_numbers([text], f"What {name} is compared with", lambda _: "it", clock)[0],
        ]
    return OPERATIONS[node.op](*(reversed(pair) if position else pair))


def _is_missing(column: np.ndarray) -> np.ndarray:
    return np.asarray((column != column) | (column.dtype.kind == "O" and np.equal(column, None)))  # type: ignore[call-overload]
