"""Telling from their text that two units differ in size, as mV and V do."""

import unicodedata

from curvewright.tables.units import is_unit

_PREFIXES = ("", *"pnumcdhkMG")


def differ_in_prefix(one: str, other: str) -> bool:
    def readings(unit: str) -> dict[str, str]:
        """Each unit that this may be a multiple of, with the prefix."""
        unit = unicodedata.normalize("NFKC", unit).replace("μ", "u")
        return {unit[len(prefix) :]: prefix for prefix in _PREFIXES if unit.startswith(prefix)}

    first, second = readings(one), readings(other)
    return any(first[base] != second[base] and is_unit(base) for base in first.keys() & second)
