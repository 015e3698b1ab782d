"""Dates and durations to and from their standard text: ISO 8601, and h:mm:ss."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

_ISO = re.compile(
    r"(\d{4}-\d\d(?:-\d\d)?)"
    r"(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?)?",
    re.ASCII,
)
_DURATION = re.compile(r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?", re.ASCII)
_NANOSECOND_YEARS = range(1678, 2262)


def parse_moment(text: str) -> np.datetime64 | None:
    """The moment that ISO text spells, in UTC if it has an offset; or None."""
    match = _ISO.fullmatch(text)
    if not match:
        return None
    date, time, sign, hours, minutes = match.groups()
    if time and int(date[:4]) not in _NANOSECOND_YEARS:
        time = time[: len("hh:mm:ss.ffffff")]
    try:
        moment = np.datetime64(f"{date}T{time}" if time else date)
    except ValueError:
        return None
    if sign:
        return moment - np.timedelta64(int(sign + hours) * 60 + int(sign + (minutes or "0")), "m")
    return moment


def parse_duration(text: str) -> np.timedelta64 | None:
    """The duration that h:mm or h:mm:ss spells; or None."""
    match = _DURATION.fullmatch(text)
    if not match:
        return None
    sign, hours, minutes, seconds, fraction = match.groups("")
    whole = int(hours) * 3600 + int(minutes) * 60 + int(seconds or 0)
    return np.timedelta64(int(f"{sign}{whole}{fraction.ljust(9, '0')}"), "ns")


def time_array(times: Sequence[np.datetime64 | np.timedelta64 | None], kind: str) -> np.ndarray:
    """Dates (kind "M") or durations ("m") in their finest unit, with NaT for None. NumPy 2.1 would
    turn a NaT in a list of durations into 0, where it changes its unit."""
    known = [time is not None for time in times]
    values = np.array([*compress(times, known)], None if any(known) else f"{kind}8[s]")
    array = np.full(len(times), "NaT", values.dtype)
    array[known] = values
    return array


def time_text(times: np.ndarray) -> list[str | None]:
    """Dates or durations as text with the digits that they need; None where missing."""
    known = times[~np.isnat(times)]
    kind = times.dtype.kind
    unit = next(
        (u for u in ("D", "s", "ms", "us") if (known.astype(f"{kind}8[{u}]") == known).all()), "ns"
    )
    if kind == "M":
        return [
            None if text == "NaT" else text
            for text in times.astype(f"M8[{unit}]").astype(str).tolist()
        ]
    unit = "s" if unit == "D" else unit
    digits = 3 * ("s", "ms", "us", "ns").index(unit)
    ticks = times.astype(f"m8[{unit}]").astype(np.int64).tolist()
    return [
        None if missing else _duration_text(count, digits)
        for count, missing in zip(ticks, np.isnat(times), strict=True)
    ]


def _duration_text(ticks: int, digits: int) -> str:
    seconds, fraction = divmod(abs(ticks), 10**digits)
    text = f"{'-' * (ticks < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:0{digits}}" if digits else text
