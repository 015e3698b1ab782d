"""The result of `compare`: which model its tests and scores favour, and the table that says so."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from curvewright.errors import listing
from curvewright.notes import Note
from curvewright.tables.table import Table

SIGNIFICANT = 0.05
_CLOSE = 2.0  # in AICc; Burnham and Anderson's "substantial support"
_TIED = 6  # decimals of AICc; two spellings of one model differ only beyond them


class NestedTest(NamedTuple):
    """The F test of the model at position `small` as a special case of that at `large`."""

    small: int
    large: int
    f: float
    pvalue: float

    @property
    def rejects(self) -> bool:
        return self.pvalue < SIGNIFICANT


class Comparison(Table):
    """A table with a row for each model. `tests` has one for each nested pair:
    `smaller, larger, f, pvalue`, with the models' rows counted from 1."""

    tests: Table
    _row_notes: Sequence[Sequence[Note]]

    def __init__(
        self,
        columns: Mapping[str, Any],
        tests: Sequence[NestedTest],
        row_notes: Sequence[Sequence[Note]],
        notes: Sequence[Note],
    ) -> None:
        super().__init__(columns, notes=[*notes, *_with_their_rows(row_notes)])
        pairs = {"smaller": [t.small + 1 for t in tests], "larger": [t.large + 1 for t in tests]}
        figures = {"f": [t.f for t in tests], "pvalue": [t.pvalue for t in tests]}
        vars(self).update(tests=Table(pairs | figures), _row_notes=row_notes)
        vars(self).update(_arguments=(tests, row_notes, notes))

    def to_dict(self) -> dict[str, list[Any]]:
        """With two more lists: for each model, its `tests` against its special cases, and its
        fit's `notes`."""
        tests: list[list[Any]] = [[] for _ in self._row_notes]
        for small, large, f, pvalue in zip(*self.tests.to_dict().values(), strict=True):
            tests[large - 1].append({"against": small, "f": f, "pvalue": pvalue})
        notes = [[note.to_dict() for note in own] for own in self._row_notes]
        return super().to_dict() | {"tests": tests, "notes": notes}

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparison, (dict(self), *vars(self)["_arguments"])


def _with_their_rows(row_notes: Sequence[Sequence[Note]]) -> list[Note]:
    """A note that several fits share is given once."""
    rows: dict[Note, list[str]] = {}
    for row, own in enumerate(row_notes, start=1):
        for note in own:
            rows.setdefault(note, []).append(str(row))
    return [
        Note(note.code, f"Row{'s' * (len(own) > 1)} {listing(own)}: {note}")
        for note, own in rows.items()
    ]


def verdicts(
    tests: Sequence[NestedTest],
    converged: Sequence[bool],
    aicc: Sequence[float],
    sizes: Sequence[int],
) -> list[str]:
    """The tests decide between nested models, and AICc among those that they leave. The order of
    the models plays no part. Of two with one AICc, that with the smaller size wins."""
    found = {row: "not converged" for row, is_sound in enumerate(converged) if not is_sound}
    tests = [test for test in tests if test.small not in found]
    found |= {test.small: "too simple" for test in tests if test.rejects}
    found = {test.large: "too complex" for test in tests if test.small not in found} | found
    left = [row for row in range(len(aicc)) if row not in found]
    if len(left) == 1:
        found[left[0]] = "preferred"
    elif left and not any(math.isnan(aicc[row]) for row in left):
        ranks = {row: (round(aicc[row], _TIED), sizes[row]) for row in left}
        best = min(ranks.values())
        for row, rank in ranks.items():
            is_close = rank[0] - best[0] < _CLOSE
            found[row] = "preferred" if rank == best else "close" if is_close else "worse"
    return [found.get(row, "undecided") for row in range(len(aicc))]
