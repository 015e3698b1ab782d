"""Numbers to as many digits as they deserve, and as JSON can hold them."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from curvewright.formula.printing import number_text

WITHHELD = "not given"
_PLAIN_RANGE = range(-4, 7)  # powers of ten written without an exponent
_MOST_DIGITS = 15


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def figure(value: float, digits: int = 6) -> str:
    return WITHHELD if math.isnan(value) else number_text(rounded(value, digits))


def with_error(value: float, error: float) -> str:
    """The error to two digits and the value to the same place: 212.7 ± 6.9, (2.35 ± 0.12)e18."""
    if not (math.isfinite(value) and math.isfinite(error)):
        return figure(value)
    size = _power_of_ten(max(abs(value), error) or 1.0)
    last = _power_of_ten(rounded(error, 2)) - 1 if error else -math.inf
    if size - last >= _MOST_DIGITS:
        return f"{figure(value, _MOST_DIGITS)} ± {figure(error, 2)}"
    power = 0 if size in _PLAIN_RANGE else size
    place = Decimal(1).scaleb(int(last) - power)
    pair = " ± ".join(f"{Decimal(n).scaleb(-power).quantize(place):zf}" for n in (value, error))
    return f"({pair})e{power}" if power else pair


def interval_text(lower: float, upper: float) -> str:
    """Each end to enough digits that the width shows to two or three."""
    size, width = max(abs(lower), abs(upper)), upper - lower
    digits = 3 + (_power_of_ten(size) - _power_of_ten(width) if math.isfinite(width) else 0)
    digits = min(max(digits, 3), _MOST_DIGITS)
    return " to ".join(figure(e, digits) if math.isfinite(e) else str(e) for e in (lower, upper))


def branches_text(branches: Iterable[tuple[float, float]]) -> str:
    return " or ".join(interval_text(*branch) for branch in branches)


def _power_of_ten(value: float) -> int:
    return Decimal(repr(value)).adjusted()


def json_ready(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: json_ready(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return json_ready(value.tolist())
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
