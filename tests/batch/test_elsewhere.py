"""Dask and xarray arrays give results of their own kind, on any scheduler."""

import os
import time

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import curvewright as cw

X, MODEL = np.linspace(0, 10, 30), "a*exp(-x/t) + c"
TAU = np.random.default_rng(0).uniform(1, 3, (8, 6))
Y = 3 * np.exp(-X / TAU[..., None]) + 0.02 * np.random.default_rng(1).standard_normal((8, 6, 30))
START = {"a": 3, "t": TAU, "c": 0}


@pytest.mark.parametrize("scheduler", ["synchronous", "threads"])
def test_a_dask_array_is_fitted_lazily(scheduler):
    read = []
    y = da.from_array(Y, (3, 4, 10)).map_blocks(lambda b: read.append(1) or b, meta=np.empty(0))
    options = {"start": START, "sigma": 0.02 + 0 * Y, "bounds": {"t": (TAU / 2, None)}}
    fits = cw.fit_many(MODEL, X, y, **options)
    assert isinstance(fits.params["t"], da.Array) and "not yet" in repr(fits) and not read
    expected = cw.fit_many(MODEL, X, Y, **options)
    assert fits.compute(scheduler=scheduler).table() == expected.table()
    assert (fits.status.compute() == "ok").all() and fits.r2.mean().compute() > 0.99
    assert fits[2, 5].params == expected[2, 5].params


def test_a_mistake_shows_before_any_work():
    with pytest.raises(cw.InputError, match="k in start"):
        cw.fit_many(MODEL, X, da.from_array(Y), start={"k": 1})
    with pytest.raises(cw.InputError, match=r"\(29,\)"):
        cw.fit_many(MODEL, X[1:], da.from_array(Y))


@pytest.mark.parametrize("lazy", [False, True])
def test_xarray_keeps_its_axes(lazy):
    coords = {"row": list("ABCDEFGH"), "column": np.arange(1, 7), "time": X}
    y = xr.DataArray(Y, coords).transpose("time", "row", "column")
    start = {"t": xr.DataArray(TAU.mean(axis=0), {"column": coords["column"]})}
    fits = cw.fit_many(MODEL, y=y.chunk(row=3) if lazy else y, dim="time", start=start)
    assert fits.params["t"].dims == fits.status.dims == fits.r2.dims == ("row", "column")
    assert (fits.sse.chunks is not None) == lazy
    single = cw.fit(MODEL, X, Y[1, 2])
    assert float(fits.params["t"].sel(row="B", column=3)) == pytest.approx(single.params["t"], 1e-4)
    assert fits["B", 3].params == pytest.approx(single.params)
    assert list(fits.table())[:3] == ["row", "column", "a"]
    with pytest.raises(cw.InputError, match="time, row and column"):
        cw.fit_many(MODEL, X, y)


def masked(values, where):
    """With nonsense under the mask."""
    return np.ma.masked_array(np.where(where, 99, values).astype(values.dtype), where)


def assert_same_batch(fits, expected):
    table, right = fits.table(), expected.table()
    for name in ("n", "status"):
        assert list(table[name]) == list(right[name])
    assert table["t"] == pytest.approx(right["t"], rel=1e-4, nan_ok=True)


GAPS = np.random.default_rng(2).random(Y.shape) < 0.1
GAPS[:3] = False  # so that some chunks have nothing masked


@pytest.mark.parametrize("lazy_y", [True, False])
@pytest.mark.parametrize("role", ["y", "x", "sigma", "counts", "where"])
@pytest.mark.parametrize("gaps", [GAPS, GAPS[4], GAPS[4, 0]], ids=["each", "spread", "shared"])
@pytest.mark.parametrize("lazy", [True, False])
def test_a_masked_value_is_missing(lazy_y, role, gaps, lazy):
    gaps = np.broadcast_to(gaps, Y.shape) if role == "y" else gaps
    whole = {"y": Y, "x": X, "sigma": 0.02, "counts": 2, "where": True}[role]
    whole = np.broadcast_to(whole, gaps.shape)
    given = {"x": X, "y": da.from_array(Y, (3, 4, 10)) if lazy_y else Y}
    given[role] = da.from_array(masked(whole, gaps), 3) if lazy else masked(whole, gaps)
    fits = cw.fit_many(MODEL, **given)
    expected = cw.fit_many(MODEL, **{"x": X, "y": np.where(gaps, np.nan, Y)} | (
        {role: np.broadcast_to(whole, Y.shape)} if role != "y" else {}
    ))  # fmt: skip
    assert_same_batch(fits, expected)
    assert fits[7, 1].params == pytest.approx(expected[7, 1].params)


def test_masks_are_kept_in_one_series_a_list_and_a_labelled_array():
    y, expected = masked(Y, GAPS)[5], cw.fit_many(MODEL, X, np.where(GAPS, np.nan, Y)[5])
    lazy = da.from_array(y, (2, 10))
    assert_same_batch(cw.fit_many(MODEL, X, list(y)), expected)
    assert_same_batch(cw.fit_many(MODEL, data={"x": X, "y": lazy}), expected)
    assert_same_batch(cw.fit_many(MODEL, X, xr.DataArray(lazy, dims=("k", "t")), dim="t"), expected)
    for one in (lazy[0], xr.DataArray(lazy[0])):
        assert cw.fit(MODEL, X, one).params == pytest.approx(expected[0].params)


def test_chunks_that_hold_no_series():
    y = da.from_array(Y, ((0, 3, 0, 5), (6, 0), (10, 0, 20)))
    assert_same_batch(cw.fit_many(MODEL, X, y, start=START), cw.fit_many(MODEL, X, Y))
    chosen = da.from_array(Y[:, 0], (2, 30))[da.arange(8, chunks=2) > 3]
    with pytest.raises(cw.InputError, match="compute_chunk_sizes"):
        cw.fit_many(MODEL, X, chosen)
    fits = cw.fit_many(MODEL, X, chosen.compute_chunk_sizes())
    assert_same_batch(fits, cw.fit_many(MODEL, X, Y[4:, 0]))
    with pytest.raises(cw.InputError, match="a row for each series"):
        cw.fit_many(MODEL, X, y[:0])


BLANK = np.broadcast_to(np.arange(8)[:, None] < 3, TAU.shape)  # the whole of the first chunks


@pytest.mark.filterwarnings("ignore::curvewright.FitWarning")
@pytest.mark.parametrize(
    ("y", "options"),
    [
        (np.where(BLANK[..., None], np.nan, Y), {}),
        (np.where(BLANK[..., None], -1, Y), {"where": "y > 0"}),
        (Y, {"start": {"t": np.where(BLANK, np.nan, TAU)}, "bounds": {"t": (0.1, 9)}}),
        (Y, {"fixed": {"t": masked(TAU, BLANK)}, "bounds": {"t": (0.1, 9)}}),
    ],
)
def test_a_chunk_with_nothing_to_use_stops_no_other(y, options):
    fits = cw.fit_many(MODEL, X, da.from_array(y, (3, 6, 30)), **options).compute()
    assert_same_batch(fits, cw.fit_many(MODEL, X, y, **options))
    assert fits.converged[3:].all()
    assert fits.converged[:3].any() == ("start" in options)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("stacked", [("row", "column"), ("column",)])
def test_a_stacked_axis_gives_a_column_for_each_level(lazy, stacked):
    plain = xr.DataArray(Y, {"row": list("ABCDEFGH"), "column": np.arange(1, 7), "time": X})
    y = plain.stack(well=stacked)
    fits = cw.fit_many(MODEL, y=y.chunk(well=5) if lazy else y, dim="time")
    expected = cw.fit_many(MODEL, y=plain, dim="time")
    assert_same_batch(fits, expected)
    for name in ("row", "column"):
        assert fits.to_dict()["fits"][name] == list(expected.table()[name])
    assert fits["B", 3].params == pytest.approx(expected["B", 3].params)
    assert fits.params["t"].unstack().dims == ("row", "column")
    more = cw.fit_many(MODEL, y=y.expand_dims(day=[1, 2]), dim="time")
    assert list(more.table())[:4] == ["day", "row", "column", "a"]
    assert more[2, "B", 3].params == pytest.approx(expected["B", 3].params)


def test_a_stacked_axis_of_one_level():
    y = xr.DataArray(Y[0], {"column": np.arange(1, 7), "time": X}).stack(well=["column"])
    assert list(cw.fit_many(MODEL, y=y, dim="time").table()["column"]) == [1, 2, 3, 4, 5, 6]


@pytest.mark.filterwarnings("ignore")  # the cluster reports its loss, and its sockets
def test_a_cluster_survives_the_death_of_a_worker(tmp_path):
    marker = tmp_path / "killed"

    def dying_once(block, block_id=None):
        if block_id == (4, 0, 0) and not marker.exists():
            time.sleep(0.2)
            marker.touch()
            os._exit(1)
        return block

    y = da.from_array(Y, (1, 6, 30)).map_blocks(dying_once, meta=np.empty((0, 0, 0)))
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        local_directory=tmp_path, silence_logs=50,
    )  # fmt: skip
    with cluster, Client(cluster):
        fits = cw.fit_many(MODEL, X, y, start=START).compute()
    assert marker.exists()
    assert fits.table() == cw.fit_many(MODEL, X, Y, start=START).table()
