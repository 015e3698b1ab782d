"""Batches in Dask arrays and xarray's, whose results come back in the same kind of array.

Each Dask chunk is one ordinary batch. What travels to a worker is the model as it was given, so
each compiles for its own processor.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from curvewright.batch.arrays import ROW_OPTIONS
from curvewright.errors import InputError, listing
from curvewright.fitting.fits import Fits
from curvewright.fitting.many import fit_batch
from curvewright.fitting.result import Fit
from curvewright.tables.arrays import computed, unmasked
from curvewright.tables.quantities import magnitudes, with_unit_of

_PER_ROW = ("x", "y", *ROW_OPTIONS, "where")
_PER_SERIES = ("start", "bounds", "fixed")
_MOST_LABELLED = 1_000_000  # series; more are known by their positions


def fit_elsewhere(
    model: Any,
    x: Any,
    y: Any,
    data: Any,
    by: Any,
    dim: str | None,
    options: Mapping[str, Any],
    threads: int | None,
    progress: bool | None,
) -> Fits:
    if data is not None or by is not None:
        raise InputError("dim, and Dask and xarray arrays, do not go with data= or by=.")
    if y is None and hasattr(x, "dims"):
        x, y = None, x
    if hasattr(y, "dims"):
        return _fit_labelled(model, {"x": x, "y": y, **options}, dim, threads, progress)
    if dim is not None:
        raise InputError("dim names an axis of an xarray DataArray, but y is none.")
    given = {"x": getattr(x, "data", x) if hasattr(x, "dims") else x, "y": y, **options}
    return _fit_plain(model, given, threads, progress)


def _converted(given: Mapping[str, Any], convert: Any) -> dict[str, Any]:
    """`convert(array, whether it runs along the rows)` in place of each array in the arguments."""

    def inner(value: Any) -> Any:
        if getattr(value, "ndim", 0):
            return convert(value, False)
        if isinstance(value, Mapping):
            return {name: inner(item) for name, item in value.items()}
        return [inner(item) for item in value] if isinstance(value, list | tuple) else value

    changed = {key: inner(given[key]) for key in _PER_SERIES}
    changed |= {
        key: convert(given[key], True) for key in _PER_ROW if getattr(given[key], "ndim", 0)
    }
    return {**given, **changed}


def _fit_labelled(
    model: Any, given: dict[str, Any], dim: str | None, threads: int | None, progress: bool | None
) -> Fits:
    y, x = given["y"], given["x"]
    if dim not in y.dims:
        raise InputError(
            f"dim must name the axis along which each series runs: {listing(map(str, y.dims))}."
        )
    y = y.transpose(..., dim)
    if x is None or isinstance(x, str):
        if (x or dim) not in y.coords:
            raise InputError(f"y has no coordinate {x or dim!r}. Give the values of x.")
        given["x"] = y.coords[x or dim]
    frame = y.isel({dim: 0}, drop=True)
    frame = frame.drop_vars([name for name in frame.coords if dim in y.coords[name].dims])

    def bare(array: Any, along_rows: bool) -> Any:
        if not hasattr(array, "dims"):
            return array
        import xarray

        like = y if along_rows else frame
        try:
            xarray.align(array, like, join="exact", copy=False)
            whole = (
                array if array.dims == (dim,) else array.broadcast_like(like).transpose(*like.dims)
            )
        except ValueError as error:
            raise InputError(
                f"An array with the axes {array.dims} does not match y: {error}"
            ) from None
        return whole.data

    fits = _fit_plain(model, _converted(given, bare), threads, progress)
    names, labels = frame.dims, None
    if frame.dims and frame.size <= _MOST_LABELLED:
        index = frame.coords.to_index()  # a stacked axis has a label for each of its levels
        names, labels = index.names, list(index if index.nlevels > 1 else index.get_level_values(0))
    return fits._with_arrays(
        (type(y)(array, frame.coords, frame.dims) for array in fits._arrays),
        _label_names=tuple(map(str, names)),
        _labels=labels,
    )


def _fit_plain(
    model: Any, given: dict[str, Any], threads: int | None, progress: bool | None
) -> Fits:
    if not hasattr(given["y"], "dask"):
        return _fit_block(model, _converted(given, lambda a, _: _in_memory(a)), threads, progress)
    if given["shared"] is not None and len(np.atleast_1d(given["shared"])):
        raise InputError(
            "shared does not go with a Dask array, whose chunks are fitted apart. Load the array "
            "with y.compute(); or find the shared values on a part of it, and give them as fixed."
        )
    import dask.array as da

    y = magnitudes(given["y"], "y")
    if np.isnan(y.shape).any():
        raise InputError("The shape of y is not known yet. Call y.compute_chunk_sizes() first.")
    if y.ndim < 2 or not y.size:
        raise InputError(f"y must have a row for each series, but has the shape {y.shape}.")
    # Selecting series can leave chunks that hold none.
    chunks = [tuple(size for size in sizes if size) for sizes in y.chunks[:-1]]
    parts: list[Any] = []

    def placeholder(array: Any, along_rows: bool) -> Any:
        """Arrays that differ by series are cut as y is; a shared one goes whole to every chunk."""
        if along_rows and array.ndim == 1:
            return _in_memory(array)
        plain = magnitudes(array, "An array")
        lazy = _without_masks(plain) if hasattr(plain, "dask") else da.asarray(unmasked(plain))
        shape, whole = (y.shape, lazy) if along_rows else ((*y.shape[:-1], 1), lazy[..., None])
        try:
            spread = da.broadcast_to(whole, shape)
        except ValueError:
            raise InputError(
                f"An array has the shape {array.shape}, but y has {y.shape}."
            ) from None
        parts.append(spread.rechunk((*chunks, -1)))
        return _Part(len(parts) - 1, along_rows, with_unit_of(array, 1.0))

    template = _converted(given, placeholder)
    # A stand-in of one series shows what is wrong with the call now, and not on some worker.
    stand_in = [np.ones((1,) * (y.ndim - 1) + part.shape[-1:]) for part in parts]
    stand_in[template["y"].number] *= np.nan
    loose = {"bounds": None} if any(part.shape[-1] == 1 for part in parts) else {}
    shell = _fit_block(model, _filled(template, stand_in) | loose, 1, False)
    width = len(shell._arrays)
    work = partial(_work, model, template, threads or 1)
    packed = da.map_blocks(work, *parts, chunks=(*chunks, (width,)), meta=np.empty((0,) * y.ndim))
    return shell._with_arrays(
        (packed[..., k].astype(array.dtype) for k, array in enumerate(shell._arrays)),
        _open=partial(_open, model, template, parts),
        _joint=None,
        _problem=None,
    )


def _in_memory(array: Any) -> Any:
    return with_unit_of(array, np.asanyarray(computed(magnitudes(array, "An array"))))


def _without_masks(array: Any) -> Any:
    """Dask drops masks as it broadcasts, and its chunks must agree in type when they are joined."""
    floats = array.astype(float) if array.dtype.kind in "iub" else array
    return floats.map_blocks(unmasked, meta=np.empty((0,) * array.ndim, floats.dtype))


class _Part(NamedTuple):
    """Stands for an array in the arguments, until a chunk's own block is put in its place."""

    number: int
    along_rows: bool
    one: Any  # in the array's unit
    ndim: int = 1


def _filled(template: Mapping[str, Any], blocks: Any) -> dict[str, Any]:
    def block(part: Any, _: bool) -> Any:
        if not isinstance(part, _Part):
            return part
        own = blocks[part.number]
        return with_unit_of(part.one, own if part.along_rows else own[..., 0])

    return _converted(template, block)


def _fit_block(
    model: Any, given: Mapping[str, Any], threads: int | None, progress: bool | None
) -> Fits:
    options = {key: value for key, value in given.items() if key not in ("x", "y")}
    return fit_batch(model, (given["x"], given["y"], None, None), options, threads, progress)


def _work(model: Any, template: Mapping[str, Any], threads: int, *blocks: np.ndarray) -> np.ndarray:
    return np.stack(_fit_block(model, _filled(template, blocks), threads, False)._arrays, axis=-1)


def _open(
    model: Any, template: Mapping[str, Any], parts: list[Any], fits: Fits, number: int
) -> Fit:
    """Only that series is read, and it is fitted afresh."""
    place = tuple(slice(k, k + 1) for k in np.unravel_index(number, fits.shape))
    blocks = [np.asarray(part[place]) for part in parts]
    return _fit_block(model, _filled(template, blocks), 1, False)[0]
