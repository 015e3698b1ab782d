"""The workers' answers, with no server between."""

import json

import pytest

from curvewright.web.answering import reply_to
from curvewright.web.asks import Ask, Data, Details, Model, Setup

# y is x in the first group of each column, and 10x in the second.
CONTENT = b"x,y,kind,dose,day\n" + b"".join(
    f"{x},{slope * x},{labels}\n".encode()
    for x in range(1, 7)
    for slope, labels in ((1, "b,2,2026-03-09"), (10, "a,0.5,2026-03-01"))
)


def answer(question, setup, formula="a*x", **details):
    ask = Ask(question, Data("0" * 64), setup, Model(formula), Details(**details))
    return json.loads(reply_to(ask, CONTENT).body)


@pytest.mark.parametrize(
    ("by", "labels"),
    [("kind", ["b", "a"]), ("dose", ["2", "0.5"]), ("day", ["2026-03-09", "2026-03-01"])],
)
def test_every_panel_speaks_of_the_group_shown(by, labels):
    setup = Setup("x", "y", by=by, left_out=(0,))  # the first group now appears second
    assert answer("curve", setup)["groups"] == labels
    for group, height in enumerate(["2.5", "25"]):
        predicted = answer("predict", setup, group=group, at={"x": "2.5"})["blocks"][0]
        read = answer("interpolate", setup, group=group, between="2.5")["blocks"][1]
        assert predicted["rows"][0][1] == read["rows"][0][1] == height


def test_the_data_are_drawn_whatever_is_wrong_with_the_fit():
    for setup, formula in ((Setup("x", "y"), "a*"), (Setup("x", "y", sigma="-1"), "a*x")):
        found = answer("curve", setup, formula)
        assert found["error"] and 12 in [len(trace["x"]) for trace in found["figure"]["data"]]


def test_a_comma_between_digits_is_not_guessed_at():
    assert "1,5" in answer("predict", Setup("x", "y"), at={"x": "1,5"})["error"]


def test_an_unknown_beyond_the_data_is_not_ok():
    found = answer("invert", Setup("x", "y", by="kind"), readings="3 9", within="0 20")["blocks"]
    assert [row[-1] for row in found[0]["rows"]] == ["ok", "above the range"]
    assert "beyond the data" in found[1]["text"]


def test_a_derived_value_with_a_pole_shows_both_branches():
    found = answer("intervals", Setup("x", "y"), "a + b*x", derive="1/b")["blocks"]
    [_, [[_, _, interval]]] = [block["rows"] for block in found if block["kind"] == "grid"]
    assert interval.startswith("-inf to -") and " or " in interval and interval.endswith("to inf")


def test_a_swinging_interpolant_says_so_once():
    details = Details(interpolant="cubic", between="4")
    ask = Ask("interpolate", Data("0" * 64), Setup("x", "y"), Model(""), details)
    assert reply_to(ask, b"x,y\n0,0\n1,1\n2,1.8\n2.02,2.3\n5,5\n").body.count(b"swings") == 1
