"""From arrays whose last axis runs along each series to `Stacked`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from curvewright.batch.choices import typical
from curvewright.batch.series import Stacked
from curvewright.errors import InputError
from curvewright.formula.parser import parse_expression
from curvewright.problem.condition import chosen_rows
from curvewright.problem.pose import COUNTS, NOISE, specify, x_noise_key
from curvewright.problem.source import Source
from curvewright.tables.arrays import computed, unmasked
from curvewright.tables.numbers import row_place
from curvewright.tables.quantities import differences, magnitudes, unit_of, with_unit_of

ROW_OPTIONS = {"sigma": NOISE, "weights": NOISE, "counts": COUNTS, "sigma_x": ""}


def has_series(values: Any) -> bool:
    """Whether there is more than one axis."""
    if isinstance(values, list | tuple):
        return bool(values) and np.ndim(magnitudes(values[0], "A series")) > 0
    return len(getattr(values, "shape", ())) > 1


def stacked_series(
    model: Any,
    columns: Mapping[str, Any],
    axes: tuple[Any, Any] | None,
    options: Mapping[str, Any],
    labels: Sequence[Any] | None = None,
) -> Stacked:
    """`axes` are the names given for x and y beside a table; None if `columns` are x and y."""
    own = {name: _array(values, name) for name, values in columns.items() if has_series(values)}
    leader = "y" if axes is None else max(own, key=lambda name: own[name].size)
    shape = own[leader].shape
    if not math.prod(shape):
        raise InputError(f"There is nothing to fit: {leader} has the shape {shape}.")

    def spread(values: Any, name: str) -> Any:
        """The values with the batch's shape, if they differ from series to series."""
        if not has_series(values):
            values = magnitudes(values, name)
            if hasattr(values, "__len__") and not isinstance(values, str) and np.ndim(values):
                _check_shape(name, (len(values),), leader, shape, shared=True)
            return None
        array = own[name] if name in own and values is columns[name] else _array(values, name)
        _check_shape(name, array.shape, leader, shape, shared=False)
        return array if array.shape == shape else np.broadcast_to(unmasked(array), shape)

    def first(array: np.ndarray | None, given: Any) -> Any:
        return given if array is None else with_unit_of(given, array[(0,) * (len(shape) - 1)])

    table = {name: spread(values, name) for name, values in columns.items()}
    by_role = {role: spread(options.get(role), role) for role in (*ROW_OPTIONS, "where")}
    one = {name: first(table[name], values) for name, values in columns.items()}
    source = Source(one["x"], one["y"], None) if axes is None else Source(*axes, one)
    plain = typical(options) | {r: first(by_role[r], options.get(r)) for r in ROW_OPTIONS}
    where = plain.pop("where", None)
    specified = specify(model, source, **plain)
    arrays = {key: table.get(label) for key, (label, _) in specified.wanted.items()}
    arrays |= {key: by_role[role] for role, key in ROW_OPTIONS.items() if by_role[role] is not None}
    if "" in arrays:
        arrays[x_noise_key(specified.model.predictors[0])] = arrays.pop("")
    varying = {key: array for key, array in arrays.items() if array is not None}
    for key in varying.keys() & {NOISE, *map(x_noise_key, specified.x_noise)}:
        label, _ = specified.wanted[key]
        given = options[label] if by_role.get(label) is not None else columns[label]
        if unit_of(given):  # `specify` has converted the first series, and so can these be
            varying[key] = spread(differences(given, specified.units.get(key), label, ""), label)
    if varying.keys().isdisjoint(specified.model.response.names):
        raise InputError("The response must have a row for each series, but has only one axis.")
    keeps = None
    if where is not None:
        known = specified.model.columns
        keeps = _Condition(where, source, known, table, by_role["where"], varying)
    selection = source.select(specified.wanted, None, specified.model.columns)
    label_names = (
        ("series",) if len(shape) == 2 else tuple(f"axis{k}" for k in range(len(shape) - 1))
    )
    return Stacked(
        specified, selection, options, shape[:-1], labels, label_names, arrays=varying, keeps=keeps
    )


def _array(values: Any, name: str) -> np.ndarray:
    values = computed(magnitudes(values, name))
    try:
        if isinstance(values, list | tuple):  # NumPy would drop the masks of the series
            values = [unmasked(computed(series)) for series in values]
        array = np.asanyarray(values) if not isinstance(values, np.matrix) else np.asarray(values)
    except ValueError:
        raise InputError(f"The series of {name} differ in length, but those of y do not.") from None
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind in "Mm":
        raise InputError(f"{name} holds times that differ by series. Give a table, with by=.")
    try:
        if array.dtype.kind != "c":
            return array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    raise InputError(f"{name} is complex. Fit its real part, imaginary part or size.")


def _check_shape(
    name: str, own: tuple[int, ...], leader: str, shape: tuple[int, ...], shared: bool
) -> None:
    fits = len(own) <= len(shape) and all(
        mine in (1, theirs) for mine, theirs in zip(own[::-1], shape[::-1], strict=False)
    )
    if not fits or (shared and own != shape[-1:]):
        hint = ""
        if shared and own[0] in shape:
            axis = shape.index(own[0])
            hint = f" If the series run along axis {axis}, give np.moveaxis({leader}, {axis}, -1)."
        raise InputError(
            f"{name} has the shape {own}, but {leader} has {shape}. Each series runs along the "
            f"last axis, so {name} must have the shape {shape[-1:]} or {shape}.{hint}"
        )


class _Condition:
    """Tells the rows to use: 1, 0, or NaN where a value is missing. It adds the arrays that it
    needs to those that are `taken` for each series."""

    def __init__(
        self,
        where: Any,
        source: Source,
        known: Mapping[str, str],
        table: Mapping[str, np.ndarray | None],
        mask: np.ndarray | None,
        taken: dict[str, np.ndarray],
    ) -> None:
        self.where, self.listed, self.shared = (
            None if mask is not None else where,
            source.listed(),
            {},
        )
        self.keys = {} if mask is None else {"": "`where`"}
        if mask is not None:
            taken["`where`"] = mask
        elif isinstance(where, str):
            for name in parse_expression(where, condition=True).expression.names:
                if (column := known.get(name) or source.find(name)) is None:
                    continue
                if (array := table[column]) is None:
                    self.shared[name] = source.frame[column]
                else:
                    self.keys[name] = f"`where {name}`"
                    taken[self.keys[name]] = array

    def __call__(self, taken: dict[str, np.ndarray]) -> np.ndarray:
        columns = self.shared | {name: taken[key] for name, key in self.keys.items()}
        arrays = np.broadcast_arrays(*columns.values())
        flat = {name: array.reshape(-1) for name, array in zip(columns, arrays, strict=True)}
        where = flat[""] if self.where is None else self.where
        chosen, unknown = chosen_rows(
            where, flat.get, row_place, self.listed, [], is_part=bool(self.keys)
        )
        return np.where(unknown, np.nan, chosen).reshape(arrays[0].shape if arrays else -1)
