"""Numbers, dates and labels in a file."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.errors import InputError


@pytest.fixture
def column(read_text):
    def reader(cells, separator="\t", **options):
        rows = "".join(f"{i}{separator}{cell}\n" for i, cell in enumerate(cells))
        table = read_text(f"i{separator}value\n{rows}", **options)
        return table.to_dict()["value"], [note.code for note in table.notes]

    return reader


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.", ".5", "+1E3", "1D-2", "1e−2"], [1, 0.5, 1000, 0.01, 0.01]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234.5", "1,000,000"], [1234.5, 1e6]),
        (["1.234,5", "1 234,5", "1\u202f234", "1'234"], [1234.5, 1234.5, 1234, 1234]),
        (["1", "", "NA", "#N/A", "n/a", "-", "#DIV/0!", "NaN"], [1, *[None] * 7]),
        (["12.5%", "3 %"], [12.5, 3]),
        (["12.5%", "3", "4"], ["12.5%", "3", "4"]),
        (["Na", "None", "K", "007", "", "Ca", "Mg"], ["Na", "None", "K", "007", None, "Ca", "Mg"]),
        (["1958-03", "1958-04"], ["1958-03-01", "1958-04-01"]),
        (["13/04/2026", "3/4/2026", ""], ["2026-04-13", "2026-04-03", None]),
        (
            ["4/13/2026 12:05 AM", "3/4/2026 1:00:30 pm"],
            ["2026-04-13T00:05:00", "2026-03-04T13:00:30"],
        ),
        (["03.04.2026", "2026/4/5"], ["2026-04-03", "2026-04-05"]),
        (["3 Apr 2026", "April 4, 2026", "05-APR-2026"], [f"2026-04-0{d}" for d in (3, 4, 5)]),
        (["2026-04-03T12:00:00.5-02:30"], ["2026-04-03T14:30:00.500"]),
        (["0:00:22", "31:06:22,5", "75:30.25"], ["0:00:22.000", "31:06:22.500", "1:15:30.250"]),
    ],
)
def test_values(column, cells, expected):
    assert column(cells) == (expected, [])


@pytest.mark.parametrize(
    ("cells", "expected", "code"),
    [
        (["1,234", "0.5"], [1234, 0.5], "thousands_assumed"),
        (["1.234", "0,5"], [1234, 0.5], "thousands_assumed"),
        (["1/31/24"], ["2024-01-31"], "short_year"),
        (["12:30"], ["12:30:00"], "short_time"),
        (["23:59:00", "0:01:00"], ["23:59:00", "0:01:00"], "midnight_passed"),
    ],
)
def test_assumptions_are_said(column, cells, expected, code):
    assert column(cells) == (expected, [code])


@pytest.mark.parametrize(
    ("cell", "keyword", "readings"),
    [
        ("1,234", "decimal", {".": 1234, ",": 1.234}),
        ("1.234", "decimal", {".": 1.234, ",": 1234}),
        ("03/04/2026", "dates", {"dmy": "2026-04-03", "mdy": "2026-03-04"}),
    ],
)
def test_what_is_ambiguous_needs_a_keyword(column, cell, keyword, readings):
    with pytest.raises(InputError, match=rf"{cell} in line 2 .*{keyword}=.*--{keyword}"):
        column([cell], ";")
    for choice, expected in readings.items():
        assert column([cell], ";", **{keyword: choice}) == ([expected], [])


def test_one_column_settles_the_decimal_mark_of_another(read_text):
    assert read_text("x;y\n0,5;1,234\n").to_dict() == {"x": [0.5], "y": [1.234]}


finite = st.floats(allow_nan=False, allow_infinity=False)
styles = st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."])


@given(st.lists(st.tuples(finite, finite), min_size=1), styles, st.sampled_from(["", "Title\n"]))
def test_numbers_come_back_exactly(read_text, rows, style, title):
    separator, decimal = style
    lines = [
        separator.join(repr(v).replace(".", decimal) for v in row) for row in [(0.5, 0), *rows]
    ]
    table = read_text(f"{title}x{separator}y\n" + "\n".join(lines))
    assert list(zip(table["x"], table["y"], strict=True))[1:] == rows


PIECES = ["1", "2.5", "1,234", "x", "s", "NA", "#", '"', "1:30", "3/4/2026", "%", "Total", "-"]


@given(
    st.lists(st.sampled_from([*PIECES, *",,;\t \n\n\n"]), max_size=40),
    st.sampled_from([None, 0, 1, 2]),
)
def test_any_text_gives_a_table_or_an_input_error(read_text, pieces, header):
    with contextlib.suppress(InputError):
        assert repr(read_text("".join(pieces), header=header))


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_missing_duration_stays_missing(read_text, gap):
    times = read_text(f"y,t\n1,{gap}\n2,0:00:01.5\n3,{gap}\n4,1:00:00\n")["t"]
    np.testing.assert_array_equal(times / np.timedelta64(1, "s"), [np.nan, 1.5, np.nan, 3600])
