import dataclasses
import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from curvewright.errors import InputError
from curvewright.tables.numbers import Clock, to_numbers


def test_float64_is_not_copied():
    values = np.array([1.0, np.inf])
    assert to_numbers(values, "x")[0] is values


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (range(2), [0, 1]),
        ([True, None], [1, np.nan]),
        (np.array([0.5], np.float32), [0.5]),
        (["1.5", " 2e3 ", None, "", 4, "-inf"], [1.5, 2000, np.nan, np.nan, 4, -np.inf]),
        ([], []),
    ],
)
def test_numbers(values, expected):
    numbers, clock = to_numbers(values, "x")
    assert_array_equal(numbers, np.array(expected, float), strict=True)
    assert clock is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, "oops", 3], "y has 'oops' in row 2, which is not a number"),
        (["1_000"], "'1_000' in row 1"),
        (["soon", dt.date(2024, 1, 1)], "'soon' in row 1, which is not a date"),
        (["1", "2024-01-01", "3"], "row 2, which is not a number"),
        ([1j], "complex"),
        ([1j, None], "1j in row 1"),
        ([10**400], "too large"),
    ],
)
def test_refusals(values, message):
    with pytest.raises(InputError, match=message):
        to_numbers(values, "y")


@pytest.mark.parametrize(
    ("values", "expected", "description"),
    [
        ([dt.date(2024, 3, 5), None, dt.date(2024, 3, 1)], [4, np.nan, 0], "days since 2024-03-01"),
        (["2024-03-01T10:30", "2024-03-01 16:00"], [0, 5.5], "hours since 2024-03-01 10:30"),
        (np.array(["2024-01", "2024-03"], "M8[M]"), [0, 60], "days since 2024-01-01"),
        (pd.period_range("2024-01", periods=2, freq="M"), [0, 31], "days since 2024-01-01"),
        ([dt.timedelta(seconds=30), dt.timedelta(minutes=9), pd.NaT], [0.5, 9, np.nan], "minutes"),
        ([np.timedelta64("NaT", "s"), np.timedelta64(1500, "ms")], [np.nan, 1.5], "seconds"),
        ([dt.time(0, 0, 1), dt.time(0, 1)], [1, 60], "seconds"),
        (np.array(["1700", "2200"], "M8[ns]"), [0, 182621], "days since 1700-01-01"),
    ],
)
def test_times(values, expected, description):
    numbers, clock = to_numbers(values, "t")
    assert_array_equal(numbers, expected)
    assert clock.describe() == description
    assert Clock(**json.loads(json.dumps(dataclasses.asdict(clock)))) == clock


def test_nanoseconds_survive():
    moments = np.datetime64("2024-03-01T10:00:00.999999999") + np.array([0, 1, 7], "m8[ns]")
    numbers, clock = to_numbers(moments, "t")
    assert numbers.tolist() == [0, 1e-9, 7e-9]
    assert_array_equal(clock.moments(numbers), moments)


def test_a_given_clock_is_kept():
    clock = Clock("days", "2024-03-01")
    values = ["2024-03-03", 1.5, "7", dt.datetime(2024, 2, 29, 12), "2024-03-02T02:00+02:00"]
    assert to_numbers(values, "t", clock=clock)[0].tolist() == [2, 1.5, 7, -0.5, 1]
    assert to_numbers(["2024-03-02"], "t", clock=clock) == ([1], clock)
    assert np.isnat(clock.moments([np.nan, np.inf, 1e30])).all()
    with pytest.raises(InputError, match="holds durations, but needs dates"):
        to_numbers([dt.timedelta(1)], "t", clock=clock)


@given(st.lists(st.datetimes(dt.datetime(1990, 1, 1), dt.datetime(2020, 1, 1)), min_size=1))
def test_moments_come_back(moments):
    numbers, clock = to_numbers(moments, "t")
    assert_array_equal(clock.moments(numbers), np.array(moments, "M8[us]"))
