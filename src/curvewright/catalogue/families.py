"""A named model, and reading the catalogue from its files: one for each subject."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from curvewright.formula.evaluate import evaluate
from curvewright.formula.parser import parse_expression

MAX_PARAMETERS = 200
TEXTBOOK = "textbook"
SUBJECTS = (
    TEXTBOOK, "algebraic", "broken lines", "decay", "growth", "dose-response",
    "binding and enzymes", "pharmacokinetics", "peaks", "waves", "adsorption",
    "rheology and mechanics", "heat and electricity", "yield and survival",
)  # fmt: skip


class StraightLine(NamedTuple):
    """`ordinate = intercept + slope*abscissa`, with the last two in the family's parameters."""

    ordinate: str
    abscissa: str
    intercept: str
    slope: str


class Parameter(NamedTuple):
    """Outside `lower` to `upper` it has no meaning. `example` is a range of ordinary values, for
    pictures and tests; no fit starts from it."""

    meaning: str
    example: tuple[float, float] = (1.0, 2.0)
    lower: float = -math.inf
    upper: float = math.inf


@dataclass(frozen=True, eq=False)
class Family:
    """A formula in x, with what people know about it.

    shape: the kind of curve, such as "peak", "decay", "sigmoid" or "wave".
    commonness: from 1, a law that everyone knows, to 3, a specialist's.
    has_offset: whether adding a constant would draw no new curve.
    domain: a condition on x, or "" if any x will do.
    derived: formulas of the parameters, by name.
    same_as: the model that draws the same curves, where this only writes them another way.
    set_units: which of "x" and "y" cannot be rescaled, as a pH or a fraction cannot.
    example_x, log_x: where the example is drawn, and whether on a logarithmic axis.
    """

    name: str
    formula: str
    parameters: Mapping[str, Parameter]
    subject: str
    shape: str
    commonness: int
    aliases: tuple[str, ...] = ()
    has_offset: bool = False
    domain: str = ""
    derived: Mapping[str, str] = field(default_factory=dict)
    same_as: str = ""
    set_units: str = ""
    example_x: tuple[float, float] = (0.0, 10.0)
    log_x: bool = False
    straight_line: StraightLine | None = None

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The natural bounds of those parameters that have any."""
        return {
            name: (float(parameter.lower), float(parameter.upper))
            for name, parameter in self.parameters.items()
            if math.isfinite(parameter.lower) or math.isfinite(parameter.upper)
        }

    @property
    def guards_domain(self) -> bool:
        """A textbook family is only its formula, and takes any x at which that is finite."""
        return bool(self.domain) and self.subject != TEXTBOOK

    def outside(self, x: np.ndarray) -> np.ndarray:
        """Which values of x lie outside the domain. A missing one does not."""
        if not self.domain:
            return np.zeros(np.shape(x), bool)
        return (evaluate(parse_expression(self.domain).expression, {"x": x}) == 0) & (x == x)


@cache
def families_of(subject: str) -> tuple[Family, ...]:
    import tomllib

    path = Path(__file__).with_name("data") / f"{subject.replace(' ', '-')}.toml"
    entries = tomllib.loads(path.read_text(encoding="utf-8"))
    return tuple(_family(name, subject, entry) for name, entry in entries.items())


def all_families() -> tuple[Family, ...]:
    """Every model of the catalogue, by subject. Polynomials and sums are made on request."""
    return tuple(family for subject in SUBJECTS for family in families_of(subject))


def _family(name: str, subject: str, entry: dict[str, Any]) -> Family:
    fields = _with_tuples(entry)
    fields["parameters"] = {k: Parameter(**_with_tuples(v)) for k, v in entry["parameters"].items()}
    if "straight_line" in entry:
        fields["straight_line"] = StraightLine(*entry["straight_line"])
    return Family(name=name, subject=subject, **fields)


def _with_tuples(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}
